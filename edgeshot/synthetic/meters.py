"""Drawn photos of a meter, for the demo, the manual and the tests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from edgeshot.synthetic import glyphs

# In pixels.
SIZE = 640, 480
CENTRE = 320 + 200j  # of the row
PITCH, WINDOW_HEIGHT = 52, 72
DIGIT_SIZE, DRUM_PITCH, STROKE = (24, 42), 58, 5
PRINT = ((190, 120), "WATER"), ((250, 300), "Qn 2.5  PN 16"), ((200, 370), "No. 20417 B")
DIALS, DIAL_RADIUS = (470 + 300j, 375 + 385j, 265 + 385j, 170 + 300j), 48  # from the tenths down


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
    return _fractions((CENTRE - half, CENTRE + half))


def drums(count: float, places: int = 6, degrees: float = 0, shift: complex = 0) -> np.ndarray:
    """An RGB photo of a meter with drums, turned anticlockwise and then shifted."""
    return _photo(_face(PRINT), _drums(count, places), degrees, shift)


def _drums(count: float, places: int) -> np.ndarray:
    windows = [np.zeros((WINDOW_HEIGHT, PITCH), np.uint8) for _ in range(places)]
    for window, position in zip(windows, positions_of(count, places), strict=True):
        for digit in range(int(position) - 1, int(position) + 3):
            strokes = glyphs.printed(digit % 10, np.random.default_rng(digit % 10))
            _write(window, strokes, DRUM_PITCH * (digit - position))
        window[:, :2] = window[:, -2:] = 70
    return 30 + 0.8 * np.hstack(windows)


def dial_marks(degrees: float = 0) -> list[tuple[float, ...]]:
    """Return each dial's centre and its zero, as `MeterReader` takes them."""
    turn, zero = np.exp(-1j * np.radians(degrees)), -0.8j * DIAL_RADIUS
    pairs = ([CENTRE + turn * (each + step - CENTRE) for step in (0, zero)] for each in DIALS)
    return [_fractions(pair) for pair in pairs]


def _fractions(points: Iterable[complex]) -> tuple[float, ...]:
    return tuple(float(each) for at in points for each in (at.real / SIZE[0], at.imag / SIZE[1]))


def with_dials(
    value: float,
    places: int = 5,
    degrees: float = 0,
    shift: complex = 0,
    *,
    snaps: bool = False,
    ways: Sequence[int] = (1, 1, 1, 1),
) -> np.ndarray:
    """A meter whose four decimals are on dials. A way of -1 is anticlockwise.

    Its last drum turns evenly; or if it `snaps`, only while the first dial goes from 9 to 0.
    """
    face = _face(PRINT[:1])
    for index, (centre, way) in enumerate(zip(DIALS, ways, strict=True)):
        _draw_dial(face, centre, value * 10 ** (index + 1) % 10, way)
    count = int(value) + max(10 * (value % 1) - 9, 0) if snaps else value
    return _photo(face, _drums(count, places), degrees, shift)


def _draw_dial(face: np.ndarray, centre: complex, position: float, way: int) -> None:
    ink = np.zeros(face.shape[:2], np.uint8)
    ring = centre + DIAL_RADIUS * np.exp(np.linspace(0, 2j * np.pi, 60))
    glyphs.ink_strokes(ink, [ring], 1)
    for digit in range(10):
        towards = -1j * DIAL_RADIUS * np.exp(0.2j * np.pi * way * digit)
        strokes = glyphs.printed(digit, np.random.default_rng(digit))
        numeral = [
            centre + 0.72 * towards + 7 * (s.real - 0.5) + 12j * (s.imag - 0.5) for s in strokes
        ]
        glyphs.ink_strokes(ink, [*numeral, centre + towards * np.array([0.92, 1])], 1)
    face[:] = face + ink[..., None] / 255 * (30.0 - face)
    drop = np.append(0.27 * np.exp(1j * np.linspace(1.2, 2 * np.pi - 1.2, 16)), 0.7)
    outline = centre - 1j * DIAL_RADIUS * np.exp(0.2j * np.pi * way * position) * drop
    points = np.rint(16 * np.c_[outline.real, outline.imag]).astype(np.int32)
    cv2.fillPoly(face, [points], (200, 40, 40), cv2.LINE_AA, 4)


def display(signs: str, degrees: float = 0, shift: complex = 0) -> np.ndarray:
    """The same with a seven-segment display, which shows digits, "-" and " ". A "." is a point."""
    places = signs.replace(".", "")
    windows = [np.zeros((WINDOW_HEIGHT, PITCH), np.uint8) for _ in places]
    for window, sign in zip(windows, places, strict=True):
        _write(window, glyphs.segments(sign, 0.15, np.random.default_rng(1)), 0)
    row = np.hstack(windows)
    if "." in signs:
        at = PITCH * signs.index("."), (WINDOW_HEIGHT + DIGIT_SIZE[1]) // 2
        cv2.circle(row, at, STROKE - 1, (255,), -1, cv2.LINE_AA)
    return _photo(_face(PRINT), 160 - 0.5 * row, degrees, shift)


def _write(window: np.ndarray, strokes: glyphs.Strokes, down: float) -> None:
    (width, height), middle = DIGIT_SIZE, PITCH / 2 + 1j * (WINDOW_HEIGHT / 2 + down)
    glyphs.ink_strokes(
        window,
        [middle + width * (s.real - 0.5) + 1j * height * (s.imag - 0.5) for s in strokes],
        STROKE,
    )


def _face(lines: Sequence[tuple[tuple[int, int], str]]) -> np.ndarray:
    face = np.full((SIZE[1], SIZE[0], 3), (60, 70, 90), np.uint8)
    cv2.circle(face, (320, 240), 235, (215, 215, 205), -1, cv2.LINE_AA)
    for at, words in lines:
        cv2.putText(face, words, at, cv2.FONT_HERSHEY_SIMPLEX, 1, (40, 40, 60), 2, cv2.LINE_AA)
    for spot in (320 + 240j + 205 * np.exp(1j * np.radians(range(20, 380, 45)))).tolist():
        cv2.circle(face, (round(spot.real), round(spot.imag)), 8, (120, 90, 60), -1, cv2.LINE_AA)
    return face


def _photo(face: np.ndarray, row: np.ndarray, degrees: float, shift: complex) -> np.ndarray:
    left, top = int(CENTRE.real) - row.shape[1] // 2, int(CENTRE.imag) - len(row) // 2
    face[top : top + len(row), left : left + row.shape[1]] = row[..., None]
    move = cv2.getRotationMatrix2D((CENTRE.real, CENTRE.imag), degrees, 1)
    move[:, 2] += np.array([shift.real, shift.imag])
    moved = cv2.warpAffine(face, move, SIZE, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(moved, (0, 0), 1)
