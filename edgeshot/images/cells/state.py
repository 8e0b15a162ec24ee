"""The tables of a model of states, things or defects, which are the same here and on a chip.

A picture is one run of bytes: its luma, and then its red and its blue chroma at half the size.
A grid is one run of int8: CHANNELS planes, each with a value for every cell.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from edgeshot.kernels.annotations import OWN_LENGTH, Shape
from edgeshot.kernels.layout import field

CELL = 4  # pixels along a cell's side
# The channels. The first four are edges, named by the way in which the brightness changes.
ACROSS, DOWN, FALLING, RISING, BRIGHTNESS, RED, BLUE = range(7)
ORIENTATIONS, CHANNELS = 4, 7
NO_CLASS = 0xFFFF  # the class of background
NO_EXAMPLE = -1
FULL_SCORE = 0xFFFF
UNIT_BITS = 14  # of fractions of a picture, and of correlations
UNIT = 1 << UNIT_BITS

Picture = Annotated[np.ndarray, Shape("u1", OWN_LENGTH)]
Grid = Annotated[np.ndarray, Shape("i1", OWN_LENGTH)]
Totals = Annotated[np.ndarray, Shape("<i4", OWN_LENGTH)]


class Size(NamedTuple):
    """Of a picture in pixels, which are even; or of a grid in cells."""

    rows: int
    columns: int


class Area:
    """A rectangle of a frame, in UNITs of its width and its height."""

    left: int = field("<i2", doc="Its left edge.")
    top: int = field("<i2", doc="Its top edge.")
    width: int = field("<i2", doc="Its width; 0 if there is none.")
    height: int = field("<i2", doc="Its height.")


class Header:
    """How full the tables are, and what holds for all their rows."""

    classes: int = field("<u2", doc="The classes in use.")
    examples: int = field("<u2", doc="The rows in use.")
    finest: int = field("<i4", doc="Things: the first level that is searched.")
    limit: int = field("<i4", doc="How unlike its examples a picture may be.")
    colour_limit: int = field("<i4", doc="States: the same for its colours; 0 is no limit.")


class Row:
    """What is known of one example, or one picture of background."""

    example_id: int = field("<u4", doc="Its id in the model; 0 if the chip was taught it.")
    class_id: int = field("<u2", doc="Its class, or NO_CLASS.")
    aspect: int = field("<u2", doc="Things: its frame's width over its height, Q8.")
    box: Area = field(Area, doc="Things: where it was.")
    level: int = field("<i2", doc="Things: the level at which it was as large as its template.")
    rows: int = field("<i2", doc="Things: of its template.")
    columns: int = field("<i2", doc="The same.")
    length: int = field("<i2", doc="Things: the root of its template's squares.")
    plainness: int = field("<i2", doc="Things: its template's correlation with a plain shape.")
    rival: int = field("<i2", doc="Things: the best correlation of anything else in the frames.")
    threshold: int = field("<i2", doc="Things: the correlation that its label needs.")


class Learnt(NamedTuple):
    """The model."""

    header: np.ndarray = field(Header, doc="The counts.")
    rows: np.ndarray = field(Row, "CAPACITY", doc="In the order of enrollment.")
    weights: np.ndarray = field(
        "<i4", "DISCRIMINANTS", "WEIGHTS", doc="States: for each class, and then for background."
    )
    centre: np.ndarray = field("i1", "GRID_VALUES", doc="States: the mean of the classes' grids.")
    grids: np.ndarray = field(
        "i1", "CAPACITY", "GRID_VALUES", doc="Each row's own, or its template."
    )
    pictures: np.ndarray = field(
        "u1", "CAPACITY", "PICTURE_BYTES", doc="Each row's.", for_learning=True
    )


class Lesson:
    """How far learning has got."""

    spread: int = field("<i8", doc="The sum of each copy's squared distance from its example.")
    energy: int = field("<i4", doc="The mean squared distance of an example from the centre.")
    step: int = field("<i4", doc="The next one.")
    steps: int = field("<i4", doc="In all.")
    random: int = field("<u4", doc="The state of `next_random`.")


class Work(NamedTuple):
    """Scratch, and the answer for the last picture."""

    lesson: np.ndarray = field(Lesson, doc="While it learns.")
    sums: np.ndarray = field("<i4", ORIENTATIONS + 1, "WIDEST", doc="Down a row of cells.")
    totals: np.ndarray = field("<i4", 2, "TOTALS", doc="Whatever is being added up.")
    marks: np.ndarray = field("<i4", "CAPACITY", doc="A number for each row, or for each class.")
    areas: np.ndarray = field(Area, "CAPACITY", doc="Where each row, or class, was found.")
    scores: np.ndarray = field("<u2", "CAPACITY", doc="Each class's. A label needs one half.")
    cells: np.ndarray = field("i1", 2, "CELL_VALUES", doc="Grids.")
    sampled: np.ndarray = field("u1", "SAMPLED_BYTES", doc="The picture that is being described.")
    halved: np.ndarray = field("u1", "HALVED_BYTES", doc="Things: a frame at a smaller size.")
