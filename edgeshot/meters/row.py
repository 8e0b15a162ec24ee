"""Where a meter's digits are in a photo, and cutting their cells out of it.

A point is x + y * 1j, with y downward. Points and lengths are in widths of the photo, so that they
hold at any resolution.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from edgeshot.errors import InputError
from edgeshot.media.fractions import four_fractions
from edgeshot.synthetic.cells import HEIGHT, WIDTH

MIN_PITCH_PIXELS = 8  # from one digit to the next
MAX_SHRINK = 1.3  # a photo with more pixels than this to one of a cell is first averaged down

# The cells that fitting tries. A width is in pitches, and an aspect is height over width.
WIDTHS = 0.5, 0.62, 0.75, 0.9, 1.05, 1.25
LONE_WIDTHS = 0.1, 0.16, 0.25, 0.4, 0.55, 0.75, 1.0  # with one digit, in widths of the photo
ASPECTS = 1.1, 1.3, 1.6, 1.9, 2.3
SHIFTS = -0.3, -0.15, 0, 0.15, 0.3  # in cells, along the row and across it
# What is expected before the digits are seen: a mean and a standard deviation.
USUAL_LOG_WIDTH, USUAL_LOG_ASPECT = (-0.1, 0.12), (0.47, 0.15)
MARKS_DEVIATION = 0.09  # in cells

Marks = tuple[float, float, float, float]  # X1, Y1, X2, Y2, in fractions of the photo
# Takes cells, (rows, places, HEIGHT, WIDTH), and says how clearly each row shows digits: the
# logarithm of a probability, (rows,).
Clarity = Callable[[np.ndarray], np.ndarray]


class Move(NamedTuple):
    """A camera's move: a point p of the first photo is now at turn * p + shift."""

    turn: complex = 1
    shift: complex = 0


class Row(NamedTuple):
    """Evenly spaced cells."""

    first: complex  # the centre of the first cell
    last: complex
    places: int
    across: complex  # from a cell's left edge to its right
    height: float

    @property
    def down(self) -> complex:
        """From a cell's top edge to its bottom."""
        return 1j * self.across / abs(self.across) * self.height

    @property
    def pitch(self) -> complex:
        """From one cell to the next."""
        return (self.last - self.first) / (self.places - 1) if self.places > 1 else self.across

    @property
    def centres(self) -> np.ndarray:
        return np.linspace(self.first, self.last, self.places)

    def corners(self) -> np.ndarray:
        """Return each cell's, clockwise from the top left: (places, 4)."""
        across, down = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) / 2
        return self.centres[:, None] + across * self.across + down * self.down

    def moved(self, move: Move) -> Row:
        first, last = (move.turn * end + move.shift for end in (self.first, self.last))
        return Row(first, last, self.places, move.turn * self.across, abs(move.turn) * self.height)

    def shifted(self, right: float, down: float) -> Row:
        """By these shares of a cell."""
        return self.moved(Move(1, right * self.across + down * self.down))

    def scaled(self, width: float, height: float) -> Row:
        return self._replace(across=self.across * width, height=self.height * height)

    def is_inside(self, grey: np.ndarray) -> bool:
        x, y = self.centres.real, self.centres.imag * grey.shape[1] / len(grey)
        return bool(np.all((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)))


def as_marks(value: Sequence[float] | str) -> Marks:
    """Check four fractions, or the text "X1,Y1,X2,Y2"."""
    x1, y1, x2, y2 = four_fractions(value, "a row is four numbers, X1,Y1,X2,Y2")
    if not all(0 <= each <= 1 for each in (x1, y1, x2, y2)):
        raise InputError(
            "a row is the centres of the first and last digit, in fractions of the picture from 0"
            f" to 1, not {value!r}; divide pixels by the picture's width and height"
        )
    return x1, y1, x2, y2


def cells_of(grey: np.ndarray, rows: Sequence[Row]) -> np.ndarray:
    """Cut the cells of similar rows upright from a uint8 photo: (rows, places, HEIGHT, WIDTH)."""
    photo_width = grey.shape[1]
    shrink = min(row.height for row in rows) * photo_width / HEIGHT
    if shrink > MAX_SHRINK:
        grey = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    scale = photo_width / shrink if shrink > MAX_SHRINK else photo_width
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP

    def cell(row: Row, corner: complex) -> np.ndarray:
        right, down = scale * row.across / WIDTH, scale * row.down / HEIGHT
        axes = np.array([right, down, scale * corner + (right + down - 1 - 1j) / 2])
        matrix = np.stack([axes.real, axes.imag])
        return cv2.warpAffine(grey, matrix, (WIDTH, HEIGHT), None, flags, cv2.BORDER_REPLICATE)

    return np.array([[cell(row, corner) for corner in row.corners()[:, 0]] for row in rows])


def fitted(grey: np.ndarray, marks: Marks, places: int, clarity: Clarity) -> Row:
    """Find the size of the cells, and correct the marks a little."""
    height, width = grey.shape
    first, last = (complex(x, y * height / width) for x, y in (marks[:2], marks[2:]))
    if places == 1:
        first = last = (first + last) / 2
    pitch = (last - first) / (places - 1) if places > 1 else 1
    if abs(pitch) * width < MIN_PITCH_PIXELS:
        raise InputError(
            f"the digits are {abs(pitch) * width:.0f} pixels apart, and need {MIN_PITCH_PIXELS};"
            " check the row and the number of digits, or take the photo from nearer"
        )
    square = Row(first, last, places, pitch, abs(pitch))
    widths = WIDTHS if places > 1 else LONE_WIDTHS
    shapes = np.log(list(product(widths, ASPECTS)))
    expected = _log_normal(shapes[:, 1], *USUAL_LOG_ASPECT)
    expected += _log_normal(shapes[:, 0], *USUAL_LOG_WIDTH) * (places > 1)
    candidates = [square.scaled(each, each * aspect) for each, aspect in np.exp(shapes)]
    each, aspect = np.exp(_likeliest(shapes, expected + clarity(cells_of(grey, candidates))))
    return centred(grey, square.scaled(each, each * aspect), clarity, MARKS_DEVIATION)


def centred(grey: np.ndarray, row: Row, clarity: Clarity, deviation: float = np.inf) -> Row:
    """Shift a row to where its digits are clearest. `deviation` is how far off it may be."""
    shifts = np.array(list(product(SHIFTS, SHIFTS)))
    expected = _log_normal(shifts, 0, deviation).sum(axis=1)
    seen = clarity(cells_of(grey, [row.shifted(*each) for each in shifts]))
    return row.shifted(*_likeliest(shifts, expected + seen))


def _log_normal(values: np.ndarray, mean: float, deviation: float) -> np.ndarray:
    return -np.square((values - mean) / deviation) / 2


def _likeliest(settings: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Return the posterior mean: where many settings are clear, the middle one is best."""
    return np.average(settings, axis=0, weights=np.exp(log_odds - log_odds.max()))
