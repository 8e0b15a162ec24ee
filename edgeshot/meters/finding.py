"""Finding a meter's row and its dials in a photo with no marks. If in doubt, it finds none."""

from __future__ import annotations

import logging

import numpy as np

from edgeshot.errors import InputError
from edgeshot.media.clip import to_grey
from edgeshot.meters import dials, spotting
from edgeshot.meters.dials import Dial, DialMarks
from edgeshot.meters.face import Face
from edgeshot.meters.networks import Viewer
from edgeshot.meters.row import CLEAR, MARGIN, Fitted, Row, fitted, judged, strongest_in
from edgeshot.meters.scale import PLACES
from edgeshot.meters.spotting import Spot

log = logging.getLogger("edgeshot")
HOT = 0.5  # a spot that may start a row
# A row goes on to a spot that is up to this many pitches off, and of a size within this factor.
NEXT_SPOT, LIKE_SIZE = 0.35, 1.4
FEWEST_DIGITS, FEWEST_DIALS = 3, 2  # that are found, unless the user has said how many
MOST_CHAINS = 10  # that are read
# The mean heat of a row's spots, and that of a row which cannot be passed over.
LEAST_HEAT, SURE_HEAT = 0.55, 0.9
TALLEST_DRUM = 2.2  # a cell's height in pitches; closer digits are print
RIVAL_SHARE = 0.6  # a second row with this much of the best one's weight leaves it in doubt
# The probability of a digit just past a row's end, at which it joins the row; and before its start,
# at which the row is in doubt.
FURTHER_DIGIT, DOUBTFUL_DIGIT = 0.8, 0.4
SURE_DIAL, DOUBTFUL_DIAL = 0.8, 0.3  # in heat
CLOSE_FIT = 0.08  # in digits; dials in a wrong order are 0.25 out on average
DIAL_SIZES = 2.5  # a spot that is this much larger or smaller than most is the glass, or a screw
NOT_FOUND = "mark the centres of its first and last digit, as its row"
Chain = dict[int, Spot]  # by their places


def _heat_of(chain: Chain) -> float:
    return float(np.mean([each.heat for each in chain.values()]))


def _weight_of(chain: Chain) -> float:
    """A meter's own digits are as a rule the largest on its face."""
    return sum(each.heat * abs(each.size) for each in chain.values())


def _chain(seed: Spot, spots: list[Spot]) -> Chain:
    """The spots that are evenly spaced along its axis, by their place. One may be missed out."""
    chain = {0: seed}
    alike = [each for each in spots if 1 / LIKE_SIZE < abs(each.size / seed.size) < LIKE_SIZE]
    for way in (1, -1):
        place = way
        while (
            abs(place - (end := max(chain) if way > 0 else min(chain))) <= 2
            and len(chain) < PLACES[-1]
        ):
            first, last = min(chain), max(chain)
            pitch = (chain[last].centre - chain[first].centre + seed.size) / (last - first + 1)
            expected = chain[end].centre + (place - end) * pitch
            nearest = min(alike, key=lambda each, at=expected: abs(each.centre - at))  # type: ignore[misc]
            if abs(nearest.centre - expected) < NEXT_SPOT * abs(pitch):
                chain[place] = nearest
            place += way
    return chain


def _chains(spots: list[Spot]) -> list[Chain]:
    chains, left = [], list(spots)
    while left and left[0].heat >= HOT:
        chains.append(chain := _chain(left[0], left))
        left = [each for each in left if each not in chain.values()]
    chains = [each for each in chains if len(each) > 1 and _heat_of(each) >= LEAST_HEAT]
    return sorted(chains, key=_weight_of, reverse=True)[:MOST_CHAINS]


def _part_of(row: Row, first: int, last: int) -> Row:
    ends = row.box_at(first).centre, row.box_at(last).centre
    return row._replace(first=ends[0], last=ends[1], places=int(last - first) + 1)


def _upright(viewer: Viewer, chain: Chain) -> Fitted:
    """A photo is taken to be upright, and not mirrored, unless its digits say otherwise."""
    places, centres = np.array(list(chain)), np.array([each.centre for each in chain.values()])
    ends = np.polyval(np.polyfit(places, centres, 1), [places.min(), places.max()]).tolist()
    first, last = sorted(ends, key=lambda end: end.real)
    ways = (first, last, 1, 0), (last, first, 1, 1), (last, first, -1, 1), (first, last, -1, 2)
    count = int(np.ptp(places)) + 1
    tried = [(fitted(viewer, a, b, count, way), oddness) for a, b, way, oddness in ways]
    return max(tried, key=lambda each: each[0].evidence - MARGIN * each[1])[0]


def _chance_at(viewer: Viewer, row: Row, place: int) -> float:
    """Of a digit there, or a little to either side, since perspective changes the pitch."""
    boxes = [row.box_at(place + each) for each in (-NEXT_SPOT / 3, 0, NEXT_SPOT / 3)]
    is_inside = all(0 < each < 1 for each in viewer.fractions(boxes[1].centre))
    return float(viewer.cells(boxes, strongest_in(viewer, row)).sureness().max()) * is_inside


def _refitted(viewer: Viewer, row: Row, first: int, last: int) -> Fitted:
    part = _part_of(row, first, last)
    return fitted(viewer, part.first, part.last, part.places, int(np.sign(row.height)))


def _completed(viewer: Viewer, own: Fitted) -> Fitted:
    """Without what is no digit at its ends, and with any digits beyond them."""
    sound = np.flatnonzero(own.chances >= CLEAR)
    if len(sound) < 2:
        return own
    if np.ptp(sound) + 1 < own.row.places:
        own = _refitted(viewer, own.row, sound[0], sound[-1])
    while (row := own.row).places < PLACES[-1]:
        if _chance_at(viewer, row, -1) > FURTHER_DIGIT:
            own = _refitted(viewer, row, -1, row.places - 1)
        elif _chance_at(viewer, row, row.places) > FURTHER_DIGIT:
            own = _refitted(viewer, row, 0, row.places)
        else:
            break
    return own


def _is_a_register(viewer: Viewer, own: Fitted, fewest: int) -> bool:
    """And not print, nor the ticks of a scale, which pass for a row of ones."""
    row = own.row
    is_print = not own.is_display and abs(row.height / row.pitch) > TALLEST_DRUM
    are_ticks = set(viewer.cells(row.boxes).digits(0.5).argmax(axis=1)) == {1}
    return row.places >= fewest and own.is_clear and not is_print and not are_ticks


def _row_in(viewer: Viewer, spots: list[Spot], digits: int | None) -> Row | None:
    best, weight = None, 0.0
    for chain in _chains(spots):
        if _weight_of(chain) < RIVAL_SHARE * weight:
            break
        own = _completed(viewer, _upright(viewer, chain))
        if not _is_a_register(viewer, own, digits or FEWEST_DIGITS):
            if not best and len(chain) >= FEWEST_DIGITS and _heat_of(chain) >= SURE_HEAT:
                return None  # what is left is likelier a serial number
        elif not best:
            best, weight = own.row, _weight_of(chain)
        elif _is_apart(best, own.row):
            raise InputError(f"it found more than one row of digits; {NOT_FOUND}")
    if best and _chance_at(viewer, best, -1) > DOUBTFUL_DIGIT:
        raise InputError(f"it is not sure where the row begins; {NOT_FOUND}")
    return best and _part_of(best, 0, (digits or best.places) - 1)


def _is_apart(row: Row, other: Row) -> bool:
    return all(
        abs(a.centre - b.centre) > abs(row.pitch) / 2 for a in row.boxes for b in other.boxes
    )


def _misfit(viewer: Viewer, order: list[Dial]) -> tuple[float, bool]:
    """How far each pointer is from where the next puts it, in digits; and whether they are read."""
    reading = Face.surveyed(viewer, None, order).detect_unmoved(viewer).reading
    pairs = zip(order, reading.dials, strict=True)
    shown = np.array([(e.position or 0) * (-1) ** dial.is_anticlockwise % 10 for dial, e in pairs])
    return np.abs((shown[:-1] - shown[1:] / 10 + 0.5) % 1 - 0.5).mean(), not reading.problem


def _dials_in(viewer: Viewer, spots: list[Spot], row: Row | None) -> list[Dial]:
    """They have their zeros at the top, and count down along their arc, usually clockwise."""
    hot = [each for each in spots if each.heat >= HOT]
    size = np.median([abs(each.size) for each in hot if each.heat >= SURE_DIAL] or [np.inf])
    hot = [each for each in hot if size / DIAL_SIZES < abs(each.size) < size * DIAL_SIZES]
    if not FEWEST_DIALS <= len(hot) <= PLACES[-1] - (row.places if row else 0):
        return []
    up = -row.down / abs(row.down) if row else -1j
    middle = np.mean([each.centre for each in hot])
    middle = (middle + (row.first + row.last) / 2) / 2 if row else middle - up * abs(hot[0].size)
    start = (row.first + row.last) / 2 - middle if row else -up
    way = -1 if row and row.height < 0 else 1
    hot.sort(key=lambda each: way * np.angle((each.centre - middle) / start) % (2 * np.pi))
    marks = [
        DialMarks(
            *viewer.fractions(each.centre), *viewer.fractions(each.centre + up * abs(each.size))
        )
        for each in hot
    ]
    found = dials.marked(viewer, marks, row and row.height < 0)
    alike = (
        e for e in spots if e not in hot and 1 / LIKE_SIZE < abs(e.size / hot[0].size) < LIKE_SIZE
    )
    if all(each.heat < DOUBTFUL_DIAL for each in alike):
        (usual, is_read), (other, is_other_read) = (
            _misfit(viewer, e) for e in (found, found[::-1])
        )
        if is_read and usual < other + CLOSE_FIT:
            return found
        if is_other_read and other < CLOSE_FIT < usual - other:
            return found[::-1]
    log.warning(
        "it saw dials, but is not sure of them all or of their order; to read them, correct %s",
        " ".join("--dial " + ",".join(f"{value:.3f}" for value in each[:4]) for each in marks),
    )
    return []


def found(viewer: Viewer, digits: int | None, wants_dials: bool) -> tuple[Row | None, list[Dial]]:
    """Of a row with more than so many `digits`, it takes the first."""
    digit_spots, dial_spots = spotting.digits_and_dials(to_grey(viewer.pixels))
    row = _row_in(viewer, digit_spots, digits)
    is_last = not row or not (
        judged(viewer, row).is_display or _chance_at(viewer, row, row.places) > FURTHER_DIGIT
    )
    own_dials = _dials_in(viewer, dial_spots, row) if wants_dials and is_last else []
    if not row and (
        digits or not own_dials or any(len(each) >= FEWEST_DIGITS for each in _chains(digit_spots))
    ):
        raise InputError(
            f"it found no row of {digits or FEWEST_DIGITS} digits or more; {NOT_FOUND}"
        )
    return row, own_dials
