"""Drawn cells of meters: one place of a drum or a display, as a poor camera sees it.

Lengths are shares of the cell, and brightness runs from 0 to 1. Each range is meant to be wider
than real meters are, since a reader knows only these before it sees its own.
"""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.synthetic import glyphs

WIDTH, HEIGHT = 40, 64  # in pixels
SUBPIXEL_BITS = 4
_ACROSS = np.linspace(0, 1, WIDTH, dtype=np.float32)
_DOWN = np.linspace(0, 1, HEIGHT, dtype=np.float32)[:, None]
Random = np.random.Generator


def ink_strokes(
    canvas: np.ndarray, strokes: glyphs.Strokes, thickness: float, level: int = 255
) -> None:
    """Draw strokes whose points are in pixels."""
    points = [
        np.rint(np.c_[s.real, s.imag] * (1 << SUBPIXEL_BITS)).astype(np.int32) for s in strokes
    ]
    cv2.polylines(
        canvas, points, False, (level,), max(round(thickness), 1), cv2.LINE_AA, SUBPIXEL_BITS
    )


class _Type:
    """The size, weight and place of a cell's digits."""

    def __init__(self, random: Random, slant: float, wander: float) -> None:
        self.height, self.width = random.uniform(0.38, 0.82), random.uniform(0.27, 0.7)
        self.thickness = self.width * WIDTH * random.uniform(0.07, 0.33)
        self.centre = 0.5 + np.clip(random.normal(0, 0.1), -0.24, 0.24) + 1j * (0.5 + wander)
        self._slant, self._turn = slant, np.exp(1j * random.normal(0, 0.035))

    def draw(
        self, canvas: np.ndarray, strokes: glyphs.Strokes, moved: complex = 0, level: int = 255
    ) -> None:
        def placed(stroke: np.ndarray) -> np.ndarray:
            x, y = (stroke.real - 0.5) * self.width, (stroke.imag - 0.5) * self.height
            point = (x - self._slant * y + moved.real) * WIDTH + 1j * (y + moved.imag) * HEIGHT
            return point * self._turn + self.centre.real * WIDTH + 1j * self.centre.imag * HEIGHT

        ink_strokes(canvas, [placed(each) for each in strokes], self.thickness, level)


def drum(position: float, random: Random) -> np.ndarray:
    """A drum at `position`, from 0 to 10. At 3.5, the 3 is half gone upwards and the 4 half in."""
    ink, style = (
        np.zeros((HEIGHT, WIDTH), np.uint8),
        _Type(random, random.normal(0, 0.03), random.normal(0, 0.035)),
    )
    pitch, nearest = style.height * random.uniform(1.2, 1.6), round(position)
    for digit in (nearest - 1, nearest, nearest + 1):
        style.draw(ink, glyphs.printed(digit % 10, random), 1j * pitch * (digit - position))
    if random.random() < 0.15:  # the scale beside a last drum
        left = round(WIDTH * random.uniform(0.78, 0.92))
        ink[(np.arange(HEIGHT) + random.integers(9)) % random.integers(5, 10) < 3, left:] = 255
    _add_neighbours(ink, style, glyphs.printed(int(random.integers(10)), random), random)
    return _photographed(ink, style, random)


def display(sign: str, random: Random) -> np.ndarray:
    """A digit, "-" or " " on a seven-segment display."""
    ink = np.zeros((HEIGHT, WIDTH), np.uint8)
    style = _Type(random, random.uniform(-0.03, 0.3), random.normal(0, 0.05))
    gap = random.uniform(0.03, 0.24)
    if random.random() < 0.45:  # unlit segments show faintly
        style.draw(ink, glyphs.segments("8", gap, random), level=int(random.integers(8, 64)))
    centred = -style.width / 2 * random.random() * (sign == "1")
    style.draw(ink, glyphs.segments(sign, gap, random), centred)
    if random.random() < 0.2:  # a decimal point
        style.draw(ink, [np.full(2, random.choice([-0.3, 1.3]) + 1j)])
    _add_neighbours(ink, style, glyphs.segments(str(random.integers(10)), gap, random), random)
    return _photographed(ink, style, random)


def junk(random: Random) -> np.ndarray:
    """No digit: scribbles, the gap between two places, or a digit that glare has mostly hidden."""
    ink, style, kind = np.zeros((HEIGHT, WIDTH), np.uint8), _Type(random, 0, 0), random.integers(5)
    if kind == 0:
        count = random.integers(2, 7)
        style.draw(ink, list(random.uniform(-0.8, 1.8, (count, 2, 2)) @ (1, 1j)))
    elif kind == 1:
        for side in (-1, 1):
            style.draw(
                ink,
                glyphs.printed(int(random.integers(10)), random),
                side * random.uniform(0.48, 0.62),
            )
    else:
        digit, is_lit = int(random.integers(10)), random.random() < 0.3
        style.draw(
            ink,
            glyphs.segments(str(digit), 0.1, random) if is_lit else glyphs.printed(digit, random),
        )
        cell = _photographed(ink, style, random) / 255
        return _as_bytes(cell + _hidden(style, random) * (random.choice([0, 1, 1, 1]) - cell))
    return _photographed(ink, style, random)


def _hidden(style: _Type, random: Random) -> np.ndarray:
    """From 0 to 1: half of a digit or more, or a soft spot over its middle."""
    x, y = (_ACROSS - style.centre.real) / style.width, (_DOWN - 0.5) / style.height
    if random.random() < 0.5:
        across = np.exp(2j * np.pi * random.random())
        return _soft(across.real * x + across.imag * y + random.uniform(0, 0.35), 0.1)
    right, down = random.normal(0, 0.2, 2)
    distance = np.hypot((x - right) / 1.5, y - down)
    return _soft(random.uniform(0.3, 0.55) - distance, random.uniform(0.1, 0.4))


def _add_neighbours(ink: np.ndarray, style: _Type, strokes: glyphs.Strokes, random: Random) -> None:
    for side in (-1, 1):
        if random.random() < 0.2:
            style.draw(ink, strokes, side * (style.width + random.uniform(0.25, 0.5)))


def _soft(distance: np.ndarray, width: float) -> np.ndarray:
    return np.clip(distance / width + 0.5, 0, 1)


def _photographed(ink: np.ndarray, style: _Type, random: Random) -> np.ndarray:
    """Put ink behind a window, in some light, before a camera. Returns uint8."""
    dark = max(random.uniform(-0.06, 0.65), 0.01)
    light = dark + random.uniform(0.1, 1) * (1 - dark)
    paper, pen = (dark, light) if random.random() < 0.5 else (light, dark)
    cell = paper + (pen - paper) / 255 * ink.astype(np.float32)
    cell *= 1 - random.uniform(0, 1.5) * random.random() * np.square(
        _DOWN - random.uniform(0.3, 0.7)
    )

    # The window's four sides, each perhaps with a bright or dark rim.
    frame = random.uniform(0, 1.2)
    reaches = style.width / 2 + 0.1, max(style.height / 2, 0.28)
    middles = style.centre.real, 0.5
    for places, middle, reach in zip((_ACROSS, _DOWN), middles, reaches, strict=True):
        for side in (places - middle, middle - places):
            edge = random.uniform(reach, 0.62)
            if edge < 0.52:
                level = frame if random.random() < 0.6 else random.random()
                cell += _soft(side - edge, random.uniform(0.01, 0.08)) * (level - cell)
                if random.random() < 0.4:
                    cell += (np.abs(side - edge) < random.uniform(0.01, 0.04)) * (
                        random.random() - cell
                    )

    for _ in range(random.poisson(1.3)):  # glints and dirt
        x, y = random.uniform(0.08, 0.92, 2)
        wide, tall = np.exp(random.uniform(-3.8, -1.8)), np.exp(random.uniform(-4.5, -2.5))
        spot = np.exp(-np.square((_ACROSS - x) / wide)) * np.exp(-np.square((_DOWN - y) / tall))
        cell += spot * random.uniform(-0.5, 1) * (light - dark)
    if random.random() < 0.15:  # overexposed
        cell *= 1 / (light - random.uniform(0, 0.3) * (light - dark))
    return worn(cell, light - dark, random)


def worn(cell: np.ndarray, contrast: float, random: Random) -> np.ndarray:
    """Add a shadow, haze, blur, halos and noise to a cell's brightness, and return uint8."""
    across = np.exp(2j * np.pi * random.random())
    past = across.real * (_ACROSS - 0.5) + across.imag * (_DOWN - 0.5) + random.uniform(-0.5, 0.5)
    shade = _soft(past, np.exp(random.uniform(-2.5, 0.5))) * random.random() ** 2
    cell = cell * (1 - 0.6 * shade) if random.random() < 0.6 else cell + 0.7 * shade * (1 - cell)
    cell = cv2.GaussianBlur(cell.astype(np.float32), (0, 0), random.uniform(0.4, 1.9))
    if random.random() < 0.25:  # a camera that sharpens
        cell += random.uniform(0, 2) * (cell - cv2.GaussianBlur(cell, (0, 0), 2))
    grain = random.standard_normal((HEIGHT // 2, WIDTH // 2), np.float32)
    noise = cv2.resize(grain, (WIDTH, HEIGHT)) * contrast * 0.12 * random.random() ** 2
    return _as_bytes(cell + noise + 0.004 * random.standard_normal(cell.shape, np.float32))


def _as_bytes(brightness: np.ndarray) -> np.ndarray:
    return np.rint(255 * np.clip(brightness, 0, 1)).astype(np.uint8)
