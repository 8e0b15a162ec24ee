"""From each part's probabilities to its digit. Each is settled by the next finer one.

An offset is how far a drum or a pointer has turned past its digit, in hundredths: at 3.4, the digit
is 3 and the offset 40.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from edgeshot.kernels.annotations import OWN_LENGTH, Shape
from edgeshot.kernels.integers import clamp, divide
from edgeshot.kernels.jit import kernel
from edgeshot.meters.kernels import state as s
from edgeshot.meters.kernels.outputs import BLANK, MINUS, POSITIONS, STEPS
from edgeshot.meters.kernels.sampling import Q16_ONE
from edgeshot.meters.kernels.state import Answer, Digit, Face, Outcomes, Seeing

WHOLE, STEP = 100, 10  # the offsets from one digit to the next, and from one position to the next
ZERO_SIGN, MINUS_SIGN = 48, 45  # in ASCII
LEAST_SCORE = 49152  # the probability that a digit needs: 0.75
LEAST_CHECKED_SCORE = 39322  # and a dial that the one before it checks: 0.6

DRUM_PLAY = 35  # a drum at rest, or one that turns with its neighbour, is at most this far off
DIAL_PLAY = 45  # and so is a pointer, from where the next dial puts it
# A drum may turn as far as EARLY_OFFSET once its neighbour shows EARLY_NEIGHBOUR or more.
EARLY_NEIGHBOUR, EARLY_OFFSET = 6, 65
# A drum that ends the reading has no neighbour, and one that is a little short of a digit looks
# like one that sits low in its window. It has arrived once it is no further short than the row's
# other drums are out, or than RESTING_PLAY, which is two standard deviations of real drums at rest.
LOWEST_LAST_OFFSET, HIGHEST_LAST_OFFSET, RESTING_PLAY, RESTING_MARGIN = -22, 78, 11, 3
GEARING_PLAY, RULED_OUT = 17, 6554  # a gearing fits within this, and is out if less probable
LARGEST_LEAD = 45  # of a drum that turns evenly, over the first dial

Digits = Annotated[np.ndarray, Shape(Digit, OWN_LENGTH)]


class Turned(NamedTuple):
    """Where a drum or a pointer stands."""

    digit: int
    offset: int
    score: int


@kernel
def offset_of(position: int, digit: int) -> int:
    """From -5 digits up to 5."""
    return (position * STEP - digit * WHOLE + 15 * WHOLE) % (10 * WHOLE) - 5 * WHOLE


@kernel
def _share(offset: int, lowest: int, highest: int) -> int:
    """How much of the STEP around an offset lies between two others."""
    return clamp(offset - lowest + STEP // 2, 0, STEP) - clamp(
        offset - highest + STEP // 2, 0, STEP
    )


@kernel
def chance_of(outcomes: Outcomes, digit: int, lowest: int, highest: int) -> int:
    """That it stands between two offsets of a digit."""
    total = 0
    for position in range(POSITIONS):
        total += outcomes[position] * _share(offset_of(position, digit), lowest, highest)
    return total // STEP


@kernel
def turned_within(outcomes: Outcomes, lowest: int, highest: int) -> Turned:
    """The likeliest digit counts every position, so that an unsure part still has a best guess."""
    start, digit, most, moment = lowest + highest - WHOLE >> 1, 0, 0, 0
    for each in range(10):
        chance = chance_of(outcomes, each, start, start + WHOLE)
        if chance > most:
            digit, most = each, chance
    for position in range(POSITIONS):
        offset = offset_of(position, digit)
        moment += outcomes[position] * _share(offset, start, start + WHOLE) * offset
    return Turned(
        digit, divide(moment, max(most, 1) * STEP), chance_of(outcomes, digit, lowest, highest)
    )


@kernel
def pointing(outcomes: Outcomes) -> Turned:
    """Of a part with no neighbour to heed. Its offset is never negative."""
    likeliest = 0
    for position in range(POSITIONS):
        if outcomes[position] > outcomes[likeliest]:
            likeliest = position
    middle = likeliest % STEPS * STEP
    near = turned_within(outcomes, middle - DIAL_PLAY, middle + DIAL_PLAY)
    hundredths = (near.digit * WHOLE + near.offset + 10 * WHOLE) % (10 * WHOLE)
    return Turned(hundredths // WHOLE, hundredths % WHOLE, near.score)


@kernel
def _tenths_of(finer: Turned) -> int:
    """How far a part that turns evenly with the `finer` one should have got."""
    return divide(finer.digit * WHOLE + finer.offset, 10)


@kernel
def _carried_by(finer: Turned) -> int:
    """The same for a drum that turns only while the `finer` part goes from 9 to 0."""
    return clamp(finer.offset, 0, WHOLE) if finer.digit == 9 else 0


@kernel
def _drum_beside(outcomes: Outcomes, finer: Turned) -> Turned:
    carried = _carried_by(finer)
    furthest = EARLY_OFFSET if finer.digit >= EARLY_NEIGHBOUR else 0
    return turned_within(outcomes, carried - DRUM_PLAY, max(carried + DRUM_PLAY, furthest))


@kernel
def _drum_by_dial(
    outcomes: Outcomes, dial: Turned, lead: int, gearing: int, answer: Answer
) -> Turned:
    """With the dial near 9, one gearing's drum at rest looks like the other's about to arrive."""
    evenly, carried = _tenths_of(dial) + lead, _carried_by(dial)
    even = turned_within(outcomes, evenly - DRUM_PLAY, evenly + DRUM_PLAY)
    snapped = _drum_beside(outcomes, dial)
    fits_even = chance_of(outcomes, even.digit, evenly - GEARING_PLAY, evenly + GEARING_PLAY)
    fits_snap = chance_of(outcomes, snapped.digit, carried - GEARING_PLAY, carried + GEARING_PLAY)
    answer.lead = even.offset - _tenths_of(dial)
    if fits_even >= LEAST_SCORE and fits_snap < RULED_OUT:
        answer.gearing = s.TURNS_EVENLY
    if fits_snap >= LEAST_SCORE and fits_even < RULED_OUT:
        answer.gearing = s.SNAPS
    known = answer.gearing if gearing == s.GEARING_UNKNOWN else gearing
    is_even = even.score > snapped.score
    if even.digit != snapped.digit and known != s.GEARING_UNKNOWN:
        is_even = known == s.TURNS_EVENLY
    chosen = Turned(snapped.digit, snapped.offset, snapped.score)
    if is_even:
        chosen = even
    if even.digit != snapped.digit and known == s.GEARING_UNKNOWN:
        return Turned(chosen.digit, chosen.offset, abs(even.score - snapped.score))
    return chosen


@kernel
def _reverse(outcomes: Outcomes) -> None:
    for position in range(1, POSITIONS // 2):
        own = outcomes[position]
        other = outcomes[POSITIONS - position]
        outcomes[position], outcomes[POSITIONS - position] = other, own


@kernel
def _is_likeliest(outcomes: Outcomes, outcome: int) -> bool:
    return 2 * outcomes[outcome] > Q16_ONE


@kernel
def _note(digit: Digit, sign: int, offset: int, score: int) -> None:
    digit.best, digit.offset = sign, divide(offset * Q16_ONE, WHOLE)
    digit.score = min(score, s.FULL_SCORE)
    digit.doubt = s.READ if score >= LEAST_SCORE else s.UNSURE


@kernel
def _note_leading(face: Face, work: Seeing, digits: Digits, answer: Answer) -> int:
    """Read a display's blanks as zeros, and its sign. Returns how many places they fill."""
    layout, has_sign = face.layout[0], False
    for place in range(layout.places - 1 if layout.is_display else 0):
        outcomes = work.outcomes[place]
        if _is_likeliest(outcomes, BLANK):
            _note(digits[place], ZERO_SIGN, 0, outcomes[BLANK])
            answer.blanks += not has_sign
        elif _is_likeliest(outcomes, MINUS) and not has_sign:
            _note(digits[place], MINUS_SIGN, 0, outcomes[MINUS])
            has_sign = True
        else:
            return place
    return layout.places - 1 if layout.is_display else 0


@kernel
def _widest_rest(digits: Digits) -> int:
    """How far out the drums before the last are, of those that rest."""
    widest = 0
    for part in range(len(digits) - 1):
        offset = abs(digits[part].offset) * WHOLE // Q16_ONE
        widest = max(widest, offset if offset < DRUM_PLAY else 0)
    return widest


@kernel
def settle(face: Face, work: Seeing, gearing: int, digits: Digits, answer: Answer) -> int:
    """Returns the first place that has a digit."""
    layout, finer = face.layout[0], Turned(0, 0, 0)
    if gearing == s.GEARING_UNKNOWN:
        gearing = layout.gearing
    first = _note_leading(face, work, digits, answer)
    for part in range(layout.parts - 1, first - 1, -1):
        outcomes, digit, is_last = work.outcomes[part], digits[part], part == layout.parts - 1
        alone = pointing(outcomes)
        if part >= layout.places:
            if alone.score >= (LEAST_CHECKED_SCORE if part > layout.places else LEAST_SCORE):
                digit.position = (alone.digit * WHOLE + alone.offset) * Q16_ONE // WHOLE
            if face.parts[part].is_anticlockwise:
                _reverse(outcomes)
            tenths = _tenths_of(finer) + face.parts[part].lead
            if is_last:
                finer = pointing(outcomes)
            else:
                finer = turned_within(outcomes, tenths - DIAL_PLAY, tenths + DIAL_PLAY)
        elif layout.is_display:
            finer = turned_within(outcomes, -DRUM_PLAY, DRUM_PLAY)
            answer.has_hole |= _is_likeliest(outcomes, BLANK)
        elif is_last:
            finer = turned_within(outcomes, LOWEST_LAST_OFFSET, HIGHEST_LAST_OFFSET)
            answer.last_offset = finer.offset
        elif part == layout.places - 1:
            finer = _drum_by_dial(outcomes, finer, face.parts[part].lead, gearing, answer)
        else:
            finer = _drum_beside(outcomes, finer)
        _note(digit, ZERO_SIGN + finer.digit, finer.offset, finer.score)
        if part > layout.places and finer.score >= LEAST_CHECKED_SCORE:
            digit.doubt = s.READ
        if digit.doubt and digit.position != s.NO_POSITION and not digits[part + 1].doubt:
            digit.doubt = s.DISAGREES
    if answer.last_offset < -max(RESTING_PLAY, _widest_rest(digits) + RESTING_MARGIN):
        digits[layout.parts - 1].doubt, digits[layout.parts - 1].score = s.UNSURE, 0
    return first
