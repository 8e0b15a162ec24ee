"""A meter's pointer dials: their size, tilt and direction, from two marks on each."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from edgeshot.errors import InputError
from edgeshot.media.fractions import four_fractions
from edgeshot.meters.boxes import Box
from edgeshot.meters.networks import Viewer

MIN_RADIUS_PIXELS = 6  # from a dial's centre to its other mark
# Fitting starts from boxes of these sides, in distances between the marks, and then follows the
# network's advice. It never goes past the last two.
SIDES, SMALLEST_SIDE, LARGEST_SIDE = (1.7, 2.4, 3.4), 1.2, 5
ROUNDS = 3
TILT_PRIOR = 1  # a face that is not tilted counts as this many dials
# Numerals are sought at these distances from the centre and with these heights, in box sides.
NUMERAL_RADII, NUMERAL_HEIGHTS, NUMERAL_ASPECT = (0.27, 0.33, 0.39, 0.45), (0.19, 0.28), 1.4
NUMERAL_FLOOR = 0.1  # keeps one that the pointer covers from deciding
MARGIN = 3  # the log odds by which numerals must say that a dial is anticlockwise, or mirrored
WAYS = {
    "cw": False,
    "clockwise": False,
    "ccw": True,
    "anticlockwise": True,
    "counterclockwise": True,
}
FORM = "a dial is four numbers, CX,CY,ZX,ZY, and then perhaps cw or ccw"


class DialMarks(NamedTuple):
    """In fractions of the photo."""

    centre_x: float
    centre_y: float
    zero_x: float  # a point towards its zero
    zero_y: float
    way: str | None = None  # a key of WAYS; with none, its numerals say


class Dial(NamedTuple):
    box: Box  # whose top is its zero
    is_anticlockwise: bool
    lead: int = 0  # see `state.Part`


def as_dial_marks(value: Any) -> DialMarks:
    way = None
    if isinstance(value, str):
        if named := re.fullmatch(r"(.*[\d%)\]])[\s,;]+([a-z]+)[\s)\]]*", value, re.IGNORECASE):
            value, way = named.groups()
    elif isinstance(value, Sequence) and len(value) == len(DialMarks._fields):
        *value, way = value
    numbers = four_fractions(value, FORM)
    if way is not None and str(way).lower() not in WAYS:
        raise InputError(f"{FORM}, not {way!r}")
    if not all(0 <= each <= 1 for each in numbers):
        raise InputError(
            "a dial is its centre and a point towards its zero, in fractions of the picture from 0"
            f" to 1, not {value!r}; divide pixels by the picture's width and height"
        )
    return DialMarks(*numbers, way and way.lower())


def _advice(viewer: Viewer, box: Box) -> tuple[float, complex]:
    """The logarithm of the zoom that a box needs, and its stretch.

    A stretch is a complex number s, by which a point p of the photo becomes p + s * conj(p).
    """
    views = [Box(box.centre, box.across * 1j**turn, box.down * 1j**turn) for turn in range(4)]
    seen = viewer.dials(views)
    stretches = seen.fit[:, 1] + 1j * seen.fit[:, 2] * (-1 if box.is_mirrored else 1)
    turns = np.array([view.across / abs(view.across) for view in views])
    return (
        float(seen.fit[:, 0].mean()),
        complex(np.mean(stretches * turns**2)),
    )


def _sized(viewer: Viewer, centre: complex, up: complex, way: int) -> Box:
    """A square box that fits the dial. `way` is -1 in a mirrored photo."""

    def box_of(side: float) -> Box:
        return Box(centre, 1j * up * side * way, -up * side)

    def advised(side: float) -> float:
        zoom = _advice(viewer, box_of(side))[0]
        return float(np.clip(side * np.exp(zoom), SMALLEST_SIDE, LARGEST_SIDE))

    sides = list(SIDES)
    for _ in range(ROUNDS):
        sides = [advised(side) for side in sides]
    return box_of(float(np.median(sides)))


def _tilted(box: Box, stretch: complex) -> Box:
    """The box around an ellipse, whose top stays where it was."""
    round_down = (box.down - stretch * box.down.conjugate()) / (1 - abs(stretch) ** 2)
    turn = round_down / box.down / abs(round_down / box.down)
    across, down = (
        side + stretch * side.conjugate() for side in (box.across * turn, box.down * turn)
    )
    return Box(box.centre, across, down)


def _numerals(viewer: Viewer, box: Box) -> tuple[float, float]:
    """How well the numerals fit a dial that turns clockwise, and one that does not."""
    evidence = np.zeros(2)
    for digit in (1, 2, 3, 4, 6, 7, 8, 9):
        towards = -1j * np.exp(0.2j * np.pi * digit)
        tried = product(NUMERAL_RADII, NUMERAL_HEIGHTS)
        cells = (box.shifted(r * towards).resized(h / NUMERAL_ASPECT, h) for r, h in tried)
        evidence += np.log(
            NUMERAL_FLOOR + viewer.cells(cells).digits().max(axis=0)[[digit, -digit]]
        )
    return evidence[0], evidence[1]


def marked(viewer: Viewer, marks: Sequence[DialMarks], is_mirrored: bool | None) -> list[Dial]:
    """If no row has told whether the photo `is_mirrored`, the numerals do."""
    boxes = []
    for number, own in enumerate(marks, 1):
        centre = viewer.point(own.centre_x, own.centre_y)
        up = viewer.point(own.zero_x, own.zero_y) - centre
        if (pixels := abs(up) * viewer.photo.width) < MIN_RADIUS_PIXELS:
            raise InputError(
                f"the marks of dial {number} are {pixels:.0f} pixels apart, and need"
                f" {MIN_RADIUS_PIXELS}; mark its centre and its zero, or take the photo from nearer"
            )
        boxes.append(_sized(viewer, centre, up, -1 if is_mirrored else 1))
    stretch = sum(_advice(viewer, box)[1] for box in boxes) / (len(boxes) + TILT_PRIOR)
    boxes = [_tilted(box, stretch) for box in boxes]
    numerals = [_numerals(viewer, box) for box in boxes]
    if is_mirrored is None:
        flipped = [box.resized(-1, 1) for box in boxes]
        others = [_numerals(viewer, box) for box in flipped]
        if sum(map(max, others)) > sum(map(max, numerals)) + MARGIN:
            boxes, numerals = flipped, others
    return [
        Dial(box, WAYS[own.way] if own.way else bool(anticlockwise > clockwise + MARGIN))
        for box, own, (clockwise, anticlockwise) in zip(boxes, marks, numerals, strict=True)
    ]
