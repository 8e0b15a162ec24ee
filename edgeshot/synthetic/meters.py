"""Drawn photos of a meter, for the demo, the manual and the tests."""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.synthetic import glyphs
from edgeshot.synthetic.cells import ink_strokes

# In pixels.
SIZE = 640, 480
CENTRE = 320 + 200j  # of the row
PITCH, WINDOW_HEIGHT = 52, 72
DIGIT_SIZE, DRUM_PITCH, STROKE = (24, 42), 58, 5
PRINT = ((190, 120), "WATER"), ((250, 300), "Qn 2.5  PN 16"), ((200, 370), "No. 20417 B")


def positions_of(count: float, places: int) -> list[float]:
    """Return where each drum stands, from 0 to 10, once the last has turned by `count` digits.

    A drum turns to its next digit while its right neighbour turns from 9 to 0.
    """
    positions = [count % 10]
    for place in range(1, places):
        positions.insert(0, count // 10**place % 10 + max(positions[0] - 9, 0))
    return positions


def marks(places: int, degrees: float = 0) -> tuple[float, ...]:
    """Return the centres of the first and the last digit, as `MeterReader` takes them."""
    half = np.exp(-1j * np.radians(degrees)) * PITCH * (places - 1) / 2
    ends = CENTRE - half, CENTRE + half
    return tuple(float(each) for end in ends for each in (end.real / SIZE[0], end.imag / SIZE[1]))


def drums(count: float, places: int = 6, degrees: float = 0, shift: complex = 0) -> np.ndarray:
    """An RGB photo of a meter with drums, turned anticlockwise and then shifted."""
    windows = [np.zeros((WINDOW_HEIGHT, PITCH), np.uint8) for _ in range(places)]
    for window, position in zip(windows, positions_of(count, places), strict=True):
        for digit in range(int(position) - 1, int(position) + 3):
            strokes = glyphs.printed(digit % 10, np.random.default_rng(digit % 10))
            _write(window, strokes, DRUM_PITCH * (digit - position))
        window[:, :2] = window[:, -2:] = 70
    return _photo(30 + 0.8 * np.hstack(windows), degrees, shift)


def display(signs: str, degrees: float = 0, shift: complex = 0) -> np.ndarray:
    """The same with a seven-segment display, which shows digits, "-" and " "."""
    windows = [np.zeros((WINDOW_HEIGHT, PITCH), np.uint8) for _ in signs]
    for window, sign in zip(windows, signs, strict=True):
        _write(window, glyphs.segments(sign, 0.15, np.random.default_rng(1)), 0)
    return _photo(160 - 0.5 * np.hstack(windows), degrees, shift)


def _write(window: np.ndarray, strokes: glyphs.Strokes, down: float) -> None:
    (width, height), middle = DIGIT_SIZE, PITCH / 2 + 1j * (WINDOW_HEIGHT / 2 + down)
    ink_strokes(
        window,
        [middle + width * (s.real - 0.5) + 1j * height * (s.imag - 0.5) for s in strokes],
        STROKE,
    )


def _photo(row: np.ndarray, degrees: float, shift: complex) -> np.ndarray:
    face = np.full((SIZE[1], SIZE[0], 3), (60, 70, 90), np.uint8)
    cv2.circle(face, (320, 240), 235, (215, 215, 205), -1, cv2.LINE_AA)
    for at, words in PRINT:
        cv2.putText(face, words, at, cv2.FONT_HERSHEY_SIMPLEX, 1, (40, 40, 60), 2, cv2.LINE_AA)
    for spot in (320 + 240j + 205 * np.exp(1j * np.radians(range(20, 380, 45)))).tolist():
        cv2.circle(face, (round(spot.real), round(spot.imag)), 8, (120, 90, 60), -1, cv2.LINE_AA)
    left, top = int(CENTRE.real) - row.shape[1] // 2, int(CENTRE.imag) - len(row) // 2
    face[top : top + len(row), left : left + row.shape[1]] = row[..., None]
    move = cv2.getRotationMatrix2D((CENTRE.real, CENTRE.imag), degrees, 1)
    move[:, 2] += np.array([shift.real, shift.imag])
    moved = cv2.warpAffine(face, move, SIZE, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(moved, (0, 0), 1)
