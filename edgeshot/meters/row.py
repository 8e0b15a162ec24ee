"""A meter's row of digits: where its cells are, from the two ends that were marked."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgeshot.errors import InputError
from edgeshot.media.fractions import four_fractions
from edgeshot.meters.boxes import Box
from edgeshot.meters.kernels import outputs as o
from edgeshot.meters.kernels.sampling import contrast_of
from edgeshot.meters.networks import Seen, Viewer
from edgeshot.meters.scale import PLACES

log = logging.getLogger("edgeshot")
CELL_HEIGHT, CELL_WIDTH = 64, 40  # in pixels, of a cell that is kept to learn from
MIN_PITCH_PIXELS = 8  # from one digit to the next

# Fitting starts from cells of these heights, and then follows the network's advice.
HEIGHTS = 1.1, 1.8, 2.9  # in pitches
LONE_HEIGHTS = 0.1, 0.2, 0.4, 0.8, 1.5  # with one digit, in widths of the photo
USUAL_ASPECT, WIDEST = 1.6, 1.45  # a cell's height over its width; and its width in pitches
ROUNDS = 4
MARKS_WEIGHT = 0.3  # a mark counts as this much of a digit that says where the row is
FURTHEST_SHIFT = 0.45  # from a mark, in cells
# A row's evidence is the sum, over its digits, of the logarithm of their probability over CHANCE.
CHANCE, FLOOR = 0.3, 0.03
CLEAR = 0.6  # the probability that each digit needs, for a row to overrule the user's marks,
MARGIN = 1.5  # and the evidence by which it must beat theirs

Marks = tuple[float, float, float, float]  # X1, Y1, X2, Y2, in fractions of the photo


class Row(NamedTuple):
    """Evenly spaced cells."""

    first: complex  # the centre of the first cell
    last: complex
    places: int
    across: complex  # from a cell's left edge to its right
    height: float  # negative in a mirrored photo

    @property
    def pitch(self) -> complex:
        """From one cell to the next."""
        return (self.last - self.first) / (self.places - 1) if self.places > 1 else self.across

    @property
    def down(self) -> complex:
        return 1j * self.across / abs(self.across) * self.height

    def box_at(self, place: float) -> Box:
        return Box(self.first + place * self.pitch, self.across, self.down)

    @property
    def boxes(self) -> list[Box]:
        return [self.box_at(place) for place in range(self.places)]


class Fitted(NamedTuple):
    row: Row
    chances: np.ndarray  # that each place is sound
    evidence: float
    is_display: bool

    @property
    def is_clear(self) -> bool:
        return bool(self.chances[: max(self.row.places - 1, 1)].min() >= CLEAR)


def as_marks(value: Sequence[float] | str) -> Marks:
    """Check four fractions, or the text "X1,Y1,X2,Y2"."""
    x1, y1, x2, y2 = four_fractions(value, "a row is four numbers, X1,Y1,X2,Y2")
    if not all(0 <= each <= 1 for each in (x1, y1, x2, y2)):
        raise InputError(
            "a row is the centres of the first and last digit, in fractions of the picture from 0"
            f" to 1, not {value!r}; divide pixels by the picture's width and height"
        )
    return x1, y1, x2, y2


def strongest_in(viewer: Viewer, row: Row) -> int:
    """The contrast of its strongest cell."""
    return max(contrast_of(box.cut(viewer.photo, o.CELL_ROWS, o.CELL_COLUMNS)) for box in row.boxes)


def _seen(viewer: Viewer, row: Row) -> Seen:
    return viewer.cells(row.boxes, strongest_in(viewer, row))


def judged(viewer: Viewer, row: Row) -> Fitted:
    """A display's leading blanks and its sign are sound, and are no evidence either way."""
    seen = _seen(viewer, row)
    chances, unlit = seen.sureness(), seen.outcomes[:, [o.BLANK, o.MINUS]].sum(axis=1)
    is_display = bool(chances @ seen.outputs[:, o.HAS_SEGMENTS] > 0)
    leading = int(np.cumprod(unlit[:-1] > 0.5).sum()) * is_display
    evidence = np.log((chances[leading:] + FLOOR) / CHANCE).sum()
    return Fitted(row, np.append(unlit[:leading], chances[leading:]), float(evidence), is_display)


def _advised(viewer: Viewer, row: Row, marked: Row) -> Row:
    """The size and the line that its digits ask for, which stays near the `marked` one."""
    seen = _seen(viewer, row)
    weights = np.square(seen.sureness()) + FLOOR**2
    width, height = np.exp(np.average(seen.fit[:, 2:], axis=0, weights=weights))
    weights *= seen.digits().max(axis=1)  # a drum that is turning does not say where the row is
    if row.places > 2 and seen.outputs[-1, o.HAS_SEGMENTS] < 0:
        weights[-1] *= FLOOR  # and a last one seldom rests
    wanted = [box.at(complex(*fit[:2])) for box, fit in zip(row.boxes, seen.fit, strict=True)]
    shares = np.append(np.linspace(0, 1, row.places), (0, 1))
    roots = np.sqrt(np.append(weights, [MARKS_WEIGHT] * 2))
    terms, targets = np.c_[1 - shares, shares], np.array([*wanted, marked.first, marked.last])
    ends = np.linalg.lstsq(terms * roots[:, None], targets * roots, rcond=None)[0]
    shifts = ends - (marked.first, marked.last)
    reach = FURTHEST_SHIFT * min(abs(row.across), abs(row.pitch))
    first, last = (ends - shifts * (1 - reach / np.maximum(np.abs(shifts), reach))).tolist()
    if row.places == 1:
        return Row(first, first, 1, row.across * width, row.height * height)
    pitch = (last - first) / (row.places - 1)
    across = pitch * min(abs(row.across / pitch) * width, WIDEST)
    return Row(first, last, row.places, across, row.height * height)


def fitted(viewer: Viewer, first: complex, last: complex, places: int, way: int = 1) -> Fitted:
    """Find the cells' size, and correct the ends a little. `way` is -1 in a mirrored photo."""
    if places == 1:
        first = last = (first + last) / 2
        starts = [Row(first, last, 1, each / USUAL_ASPECT, way * each) for each in LONE_HEIGHTS]
    else:
        pitch = (last - first) / (places - 1)
        starts = [
            Row(first, last, places, pitch * min(each / USUAL_ASPECT, 1.2), way * each * abs(pitch))
            for each in HEIGHTS
        ]
    marked = starts[0]
    row = max(
        (judged(viewer, _advised(viewer, each, marked)) for each in starts), key=_evidence
    ).row
    for _ in range(ROUNDS - 1):
        row = _advised(viewer, row, marked)
    return judged(viewer, row)


def _evidence(own: Fitted) -> float:
    return own.evidence


def oriented(viewer: Viewer, first: complex, last: complex, places: int) -> Fitted:
    """As it was marked, unless it is plainly mirrored or back to front."""
    own = fitted(viewer, first, last, places)
    if places == 1 or own.evidence + MARGIN > places * np.log((1 + FLOOR) / CHANCE):
        return own
    ways = (first, last, places, -1), (last, first, places, -1), (last, first, places, 1)
    for other in (fitted(viewer, *each) for each in ways):
        if other.is_clear and other.evidence > own.evidence + MARGIN:
            own = other
    return own


def marked(viewer: Viewer, marks: Marks, places: int | None) -> Row:
    """With no count of `places` it takes the clearest, and it refuses one that is plainly wrong."""
    first, last = viewer.point(*marks[:2]), viewer.point(*marks[2:])
    pixels = abs(last - first) * viewer.photo.width
    counts = [n for n in PLACES[1:] if pixels / (n - 1) >= MIN_PITCH_PIXELS]
    if places != 1 and (not counts or (places and places not in counts)):
        raise InputError(
            f"the digits are {pixels / ((places or 2) - 1):.0f} pixels apart, and need"
            f" {MIN_PITCH_PIXELS}; check the row and the number of digits, or take the photo"
            " from nearer"
        )
    own = oriented(viewer, first, last, places) if places else None
    if own and own.is_clear:  # only a row with digits between these could be clearer
        counts = [
            n for n in counts if n > own.row.places > 1 and (n - 1) % (own.row.places - 1) == 0
        ]
    others = (oriented(viewer, first, last, count) for count in counts if count != places)
    best = max((each for each in others if each.is_clear), key=_evidence, default=None)
    if not (chosen := own or best):
        raise InputError("it cannot count the digits between those marks; say how many there are")
    if best and best.evidence > chosen.evidence + MARGIN:
        raise InputError(f"there are {best.row.places} digits between those marks, not {places}")
    if chosen.row.height < 0:
        log.warning("the photo is mirrored, and is read as such")
    elif abs(chosen.row.first - first) > abs(chosen.row.last - first):
        log.warning(
            "the row was marked from its last digit to its first, and is read the right way"
        )
    return chosen.row
