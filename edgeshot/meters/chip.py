"""A meter on a microcontroller: its arena, its landmarks, and what they cost."""

from __future__ import annotations

from collections import Counter
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from edgeshot.errors import BudgetError
from edgeshot.images.arrays import logarithm
from edgeshot.kernels.layout import Overlaid, dtype_of, field
from edgeshot.meters.alignment import RADIUS
from edgeshot.meters.face import VIEWS, Face
from edgeshot.meters.features import COLUMNS, FEATURES, ORIENTATIONS, ZONE_COLUMNS, ZONE_ROWS
from edgeshot.meters.network import OUTCOMES, WEIGHTS
from edgeshot.meters.row import SHIFTS
from edgeshot.meters.scale import PLACES
from edgeshot.model.chip import QVGA, ROW_PIXELS, Shell
from edgeshot.synthetic.cells import HEIGHT, WIDTH
from firmware_sim import Board

PATCH_SIDE = RADIUS + 1  # of a landmark, at half of Python's size
BOX_REACH = 5  # the light is the mean of the square that reaches this far
DETAIL_BITS = 7
MOST_TRIED_PLACES = 3  # by which a row on a plain face is centred
VIEWS_BESIDE = 2  # from which the places beside it are then classified
TEXT_BYTES = 4 * ceil(PLACES.stop / 4)  # for a reading, with its final zero

DEFAULT_CAPACITY = 4  # photos that a chip has room in its blob to be taught
FRAME_SIZE = QVGA
FRAME_BYTES = FRAME_SIZE[0] * FRAME_SIZE[1]  # as grey
PLANNED_SECONDS = 10  # from one photo to the next
# A clock that shows under SHORTEST_SLEEP_MS since before the chip slept has been restarted with it.
SHORTEST_SLEEP_MS, ASSUMED_SLEEP_MS = 1000, 60_000
STACK_BYTES = 3584
FLASH_BYTES = 48 * 1024 + WEIGHTS
# Instructions on each core, from `benchmarks.chip_stills`: to find the detail of a photo of
# FRAME_SIZE; to find one landmark; and to judge one view of one cell.
PRICES = {
    "Cortex-M0+": (4_000_000, 700_000, 2_400_000),
    "Cortex-M4": (2_000_000, 300_000, 1_030_000),
    "RV32IMC": (2_000_000, 430_000, 1_290_000),
}


class Digit:
    """One place of a reading."""

    offset: int = field("<i4", doc="How far its drum has turned past it, in 65,536ths of a digit.")
    score: int = field("<u2", doc="The probability of `best`, up to EDGESHOT_FULL_SCORE.")
    best: bytes = field(
        "S1", doc="The likeliest of '0' to '9' and '-'; 0 if the row was not found."
    )
    is_sure: int = field("u1", doc="1 if that can be trusted.")


class Track:
    """`guard.Track`."""

    count: int = field("<i8", doc="The latest, in units of the last digit.")
    step: int = field("<i8", doc="The last change; at first, the leap from the count before it.")
    seen_ms: int = field("<u4", doc="From its first photo to its last.")
    steady_ms: int = field("<u4", doc="How much of that is since the last change.")
    unseen_ms: int = field("<u4", doc="Since its last photo.")
    photos: int = field("u1", doc="Up to LONGEST_RUN.")
    large_steps: int = field("u1", doc="Since it last paused, up to PROVING_STEPS.")
    unused: int = field("<u2", doc="So that it has no padding.")


class History:
    """`guard.Guard`, and what tells whether a reading is clear."""

    trusted: Track = field(Track, doc="It ends with the last reading that was given, or taught.")
    rival: Track = field(Track, doc="Readings that do not continue that one.")
    latest: int = field("<i8", doc="The last count that was read, given or not.")
    watched_ms: int = field("<u4", doc="The time of the last photo that was watched.")
    is_rival_possible: int = field("<u4", doc="1 if the meter could have reached the rival.")
    mid_turn: int = field("<u4", doc="A bit for each of the last different readings.")
    counts: int = field("u1", doc="How many of those there are.")
    has_rival: int = field("u1", doc="1 while `rival` is set.")
    turns_evenly: int = field("u1", doc="1 if the last drum does.")
    has_trusted: int = field("u1", doc="1 once `trusted` is set.")


class Doubts:
    """The rest of `guard.Guard`, which a blob does not keep."""

    former: Track = field(Track, doc="Which the count left by a large step; else its step is 0.")
    screens: Track = field(Track, 2, doc="The nearest other one below the count, and above it.")


class Header:
    """The counts of what has been taught."""

    photos: int = field("<u2", doc="In the blob's trailer.")
    classes: int = field("<u2", doc="Always 0.")
    has_tracks: int = field("<u4", doc="0 if only the trusted count of the history is in use.")


class Learnt:
    """What a meter keeps. A blob holds these bytes as they lie here."""

    header: Header = field(Header, doc="The counts.")
    history: History = field(History, doc="The readings so far.")


class Photo:
    """The record of a photo that a chip was taught."""

    reading: np.ndarray = field("S1", TEXT_BYTES, doc="As it was typed.")
    cells: np.ndarray = field("u1", "DIGITS", HEIGHT, WIDTH, doc="Its row.")


class Aligning:
    """The work of finding how the camera has moved."""

    sums: np.ndarray = field("<i4", "DETAIL_COLUMNS", doc="For each column.")
    grey_row: np.ndarray = field("u1", "ROW_PIXELS", doc="A row that came in colour.")
    ring: np.ndarray = field(
        "u1", BOX_REACH + 1, "DETAIL_COLUMNS", doc="The last rows, as they were."
    )
    detail: np.ndarray = field("i1", "DETAIL_ROWS", "DETAIL_COLUMNS", doc="See `detail_of`.")


class Classifying:
    """The work of classifying one cell."""

    histograms: np.ndarray = field("<u4", ORIENTATIONS, ZONE_ROWS, ZONE_COLUMNS, doc="Q26.")
    units: np.ndarray = field("<i2", 2, FEATURES, doc="Each layer's inputs, in turn.")
    narrowed: np.ndarray = field("<i2", HEIGHT, COLUMNS + 2, doc="Blurred along its rows, Q12.")
    cell: np.ndarray = field("u1", HEIGHT, WIDTH, doc="Its pixels.")


class Place:
    """What was seen in one place of the row."""

    outcomes: np.ndarray = field("<i4", OUTCOMES, doc="Their probabilities, Q16.")
    contrast: int = field("<i4", doc="Of the cell's inside, in grey levels.")
    level: int = field("<i4", doc="The logarithm of its median, Q16.")
    has_glare: int = field("<i4", doc="1 if a patch of it is burnt out.")


class Reading:
    """The work of reading the row."""

    classifying: Classifying = field(Classifying, doc="One cell.")
    places: Place = field(Place, "DIGITS", doc="From the left.")
    photo: Photo = field(Photo, doc="In case it is taught.", for_learning=True)


class Work(Overlaid):
    """Most of the arena."""

    aligning: Aligning = field(Aligning, doc="First.")
    reading: Reading = field(Reading, doc="Then.")


class Arena(Shell):
    """All the state there is. An application owns one, and leaves its fields to the library."""

    own_history: History = field(History, "OWN_HISTORIES", doc="If it has no `learnt`.")
    doubts: Doubts = field(Doubts, doc="About other screens.")
    learnt: Learnt = field(Learnt, doc="What a blob keeps.", for_learning=True)
    work: Work = field(Work, doc="Work.")
    digits: Digit = field(Digit, "DIGITS", doc="Of the last photo.")
    text: np.ndarray = field("S1", TEXT_BYTES, doc="Its reading.")
    problem: int = field("u1", doc="An `edgeshot_problem`.")
    has_looked: int = field("u1", doc="1 once a photo has been read.")
    has_watched: int = field("u1", doc="1 once one has been watched, since the chip was started.")
    has_given: int = field("u1", doc="1 once a reading has been announced.")
    is_news: int = field("u1", doc="1 if the last photo's is.")


def detail_of(reference: np.ndarray) -> np.ndarray:
    """Return the first photo's detail as a chip finds it: halved, and as int8 with DETAIL_BITS."""
    rows, columns = detail_shape(reference)
    seen = logarithm(cv2.resize(reference, (columns, rows), interpolation=cv2.INTER_AREA) / 255)
    light = cv2.blur(seen, (2 * BOX_REACH + 1,) * 2, borderType=cv2.BORDER_REPLICATE)
    return np.rint((seen - light) * (1 << DETAIL_BITS)).clip(-127, 127).astype(np.int8)


def detail_shape(reference: np.ndarray) -> tuple[int, int]:
    return max(reference.shape[0] // 2, 1), max(reference.shape[1] // 2, 1)


class Plan(NamedTuple):
    """All that decides what a meter costs on a chip."""

    face: Face
    capacity: int = DEFAULT_CAPACITY
    recognise_only: bool = False

    def sizes(self) -> dict[str, int]:
        rows, columns = detail_shape(self.face.landmarks.reference)
        return {
            "CAPACITY": self.capacity,
            "DIGITS": self.face.row.places,
            "DETAIL_ROWS": rows,
            "DETAIL_COLUMNS": columns,
            "ROW_PIXELS": ROW_PIXELS,
            "OWN_HISTORIES": int(self.recognise_only),
        }

    def ram_usage(self) -> dict[str, int]:
        arena = dtype_of(Arena, self.sizes(), learning=not self.recognise_only)
        work = arena["work"].itemsize
        usage = {"landmarks and cells": work, "other state": arena.itemsize - work}
        return usage | {"stack": STACK_BYTES, "incoming frame": FRAME_BYTES}

    def stages(self, board: Board) -> Counter[str]:
        """The instructions of one reading."""
        shrink, landmark, view = PRICES[board.core.priced_as(PRICES)]
        landmarks, places = self.face.landmarks, self.face.row.places
        tried = 2 * (len(SHIFTS) * min(places, MOST_TRIED_PLACES) + VIEWS_BESIDE)
        finding = (
            shrink + landmark * len(landmarks.points) if landmarks.are_enough else view * tried
        )
        return Counter({"align": finding, "read": view * places * len(VIEWS)})

    def require_fit(self, board: Board) -> None:
        ram = sum(self.ram_usage().values())
        if ram > board.ram_bytes or (board.flash_bytes or FLASH_BYTES) < FLASH_BYTES:
            raise BudgetError(
                f"this meter does not fit {board.name}; it needs {ceil(ram / 1024)}K of RAM and"
                f" {ceil(FLASH_BYTES / 1024)}K of flash"
            )
