"""From each cell's probabilities to a reading that is right, or to none.

A drum's offset is how far it has turned past its digit: at 3.4, the digit is 3 and the offset 0.4.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from edgeshot.images.arrays import TINY, logarithm, ramp
from edgeshot.meters.network import BLANK, MINUS, POSITIONS, STEPS, offsets_from
from edgeshot.model.results import Prediction

MIN_CONFIDENCE = 0.75  # the probability that a digit needs
VIEW_SHARPNESS = 6  # a view's weight is the probability of its own answer, to this power
OFFSETS = offsets_from(np.arange(10))  # (digits, positions)

# The offsets at which a drum shows its digit.
PLAY = 0.35  # a drum at rest, or one that turns with its neighbour, is at most this far off
# A drum may turn as far as EARLY_OFFSET once its neighbour shows EARLY_NEIGHBOUR or more.
EARLY_NEIGHBOUR, EARLY_OFFSET = 6, 0.65
WITHIN_PLAY = np.abs(offsets_from(POSITIONS)) < PLAY  # (positions, positions)
# The last drum has no neighbour, and one that is a little short of a digit looks like one that sits
# low in its window. So it shows each digit a little early.
LOWEST_LAST_OFFSET, HIGHEST_LAST_OFFSET = -0.22, 0.78
WHOLE_OFFSET = 0.15  # a digit is whole, for `clarity`, within this
CLARITY_FLOOR = 0.05  # keeps one unreadable place from deciding a row's clarity
# A blank has the brightness of the display around the digits, which a digit that glare or dirt has
# wiped out has not. Its inside has little of their contrast, though it may show an unlit 8.
BLANK_TOLERANCE = 0.2  # of the logarithm
MAX_BLANK_CONTRAST, BLANK_WIDTH = 0.33, 0.2
ALL_SEGMENTS = 8  # the digit that an unlit place may look like
INSIDE_TOP, INSIDE_LEFT = 14, 5
INSIDE = np.s_[:, INSIDE_TOP:-INSIDE_TOP, INSIDE_LEFT:-INSIDE_LEFT]
TAIL_PERCENT = 3  # of a cell's pixels, at each end, are left out of its contrast
# Glare is a white square of this side inside a cell. It turns an 8 into a 0, so it hides the cell.
GLARE_SIDE, WHITE = 7, 250


@dataclass(frozen=True)
class Digit:
    """One place of a reading."""

    label: str | None  # "0" to "9", or "-"; None if it is unsure
    best: str  # the likeliest, even then
    score: float  # the probability of that
    offset: float = 0.0  # how far its drum has turned past it

    def hidden(self) -> Digit:
        """The same place, if its cell cannot be trusted."""
        return Digit(None, self.best, 0.0)


@dataclass(frozen=True)
class Reading(Prediction):
    """A meter's answer. `label` is the digits with leading zeros, and `score` their lowest."""

    value: float | None  # the number, or None with the label
    digits: list[Digit]  # from the left
    problem: str | None  # why there is no label

    @classmethod
    def of_digits(cls, digits: list[Digit], decimals: int) -> Reading:
        signs, score = "".join(each.best for each in digits), min(each.score for each in digits)
        best = "-" + signs.replace("-", "") if "-" in signs else signs
        unsure = [str(place) for place, each in enumerate(digits, 1) if each.label is None]
        if unsure:
            problem = f"unsure of digit{'s' * (len(unsure) > 1)} {', '.join(unsure)}"
            return cls(None, best, score, {best: score}, None, digits, problem)
        return cls(best, best, score, {best: score}, value_of(best, decimals), digits, None)

    @classmethod
    def of_problem(cls, problem: str, places: int) -> Reading:
        """For a photo in which the row was not found."""
        return cls(None, None, 0.0, {}, None, [Digit(None, "0", 0.0)] * places, problem)

    def in_words(self) -> str:
        closest = f"; closest is {self.best}" if self.best else ""
        return f"unknown ({self.problem}{closest})" if self.problem else super().in_words()


def value_of(label: str, decimals: int) -> float:
    return int(label) / 10**decimals if decimals else int(label)


def clarity(probabilities: np.ndarray) -> np.ndarray:
    """Return how clearly rows, (..., places, OUTCOMES), show whole digits, as a logarithm."""
    whole = probabilities[..., : len(POSITIONS)] @ (np.abs(OFFSETS) < WHOLE_OFFSET).T
    return np.log(CLARITY_FLOOR + whole.max(axis=-1)).sum(axis=-1)


def combined(views: np.ndarray) -> np.ndarray:
    """Turn probabilities, (views, places, OUTCOMES), into one set. The decided views count most."""
    near_one = views[..., : len(POSITIONS)] @ WITHIN_PLAY
    decided = np.maximum(near_one.max(axis=-1), views[..., [BLANK, MINUS]].max(axis=-1))
    weights = decided[..., None] ** VIEW_SHARPNESS + TINY
    return (weights * views).sum(axis=0) / weights.sum(axis=0)


def digits_of(probabilities: np.ndarray, cells: np.ndarray) -> list[Digit]:
    """Read a row from its cells, (places, HEIGHT, WIDTH), and their probabilities."""
    leading = blanks_in(probabilities, cells)
    if len(leading) < len(cells) - 1 and probabilities[len(leading)].argmax() == MINUS:
        leading.append(_digit("-", probabilities[len(leading), MINUS]))
    digits: list[Digit] = []
    lowest, highest = LOWEST_LAST_OFFSET, HIGHEST_LAST_OFFSET
    for positions in probabilities[len(leading) :, : len(POSITIONS)][::-1]:
        shows = _between(OFFSETS, lowest, highest)
        # The likeliest digit counts every position, so that an unsure one still has a best guess.
        nearest = _between(OFFSETS, (lowest + highest - 1) / 2, (lowest + highest + 1) / 2)
        digit = int((nearest @ positions).argmax())
        offset = float(np.average(OFFSETS[digit], weights=nearest[digit] * positions))
        digits.insert(0, _digit(str(digit), shows[digit] @ positions, offset))
        lowest, highest = _offsets_left_of(digit, offset)
    return leading + digits


def _between(offsets: np.ndarray, lowest: float, highest: float) -> np.ndarray:
    """Return the share of each position's step that lies between two offsets."""
    return ramp(offsets, lowest, 1 / STEPS) - ramp(offsets, highest, 1 / STEPS)


def _offsets_left_of(digit: int, offset: float) -> tuple[float, float]:
    """Return the lowest and highest offset of a drum whose right neighbour stands like this.

    A drum turns to its next digit while its neighbour turns from 9 to 0.
    """
    if digit == 9:
        carried = min(max(offset, 0), 1)
        return carried - PLAY, max(carried + PLAY, EARLY_OFFSET)
    return -PLAY, EARLY_OFFSET if digit >= EARLY_NEIGHBOUR else PLAY


def glare_in(cells: np.ndarray) -> np.ndarray:
    """Return whether each of (places, HEIGHT, WIDTH) has a patch that is burnt out."""
    square = np.ones((GLARE_SIDE, GLARE_SIDE), np.uint8)
    eroded = np.stack([cv2.erode(cell, square) for cell in cells])
    return eroded[INSIDE].max(axis=(1, 2)) >= WHITE


def blanks_in(probabilities: np.ndarray, cells: np.ndarray) -> list[Digit]:
    """Read the blanks before a display's first digit, as zeros."""
    darkest, brightest = np.percentile(cells[INSIDE], (TAIL_PERCENT, 100 - TAIL_PERCENT), (1, 2))
    contrasts = (brightest - darkest) / (np.max(brightest - darkest) + TINY)
    faintness = 1 - ramp(contrasts, MAX_BLANK_CONTRAST, BLANK_WIDTH)
    levels = logarithm(np.median(cells, axis=(1, 2)) / 255)
    is_display = np.abs(levels - levels[contrasts.argmax()]) < BLANK_TOLERANCE
    outcomes = probabilities.argmax(axis=1)
    could_be_unlit = (outcomes >= len(POSITIONS)) | (np.rint(outcomes / STEPS) == ALL_SEGMENTS)
    is_blank = (outcomes == BLANK) | (
        could_be_unlit & (outcomes != MINUS) & is_display & (faintness > 0)
    )
    count = int(np.cumprod(is_blank[:-1]).sum())
    return [_digit("0", score) for score in (faintness * is_display)[:count]]


def _digit(best: str, score: float, offset: float = 0.0) -> Digit:
    return Digit(
        best if score >= MIN_CONFIDENCE else None, best, min(float(score), 1.0), round(offset, 2)
    )
