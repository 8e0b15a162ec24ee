"""Rows of drums, and seven-segment displays. Brightness is float32, from 0 to 1.

Each range is meant to be wider than real meters are. Nothing that a row shows changes what is
drawn from `random`, so the same seed gives the same meter with another reading.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edgeshot.synthetic import glyphs
from tools.meters import typefaces
from tools.meters.typefaces import Random

PITCH, HEIGHT, MARGIN = 32, 160, 2  # in pixels, and then in pitches at each end
_DOWN = np.arange(HEIGHT, dtype=np.float32)[:, None] + 0.5 - HEIGHT / 2


class Register(NamedTuple):
    """A row in its surround."""

    picture: np.ndarray
    cover: np.ndarray  # 1 where it hides the face
    centres: np.ndarray  # of its places, as x + y * 1j
    size: complex  # of a digit
    drum_pitch: float = 0  # from one digit to the next around a drum
    slant: float = 0
    has_flag: bool = False  # whether its 1 differs from its own mirror image


def _within(distance: np.ndarray, reach: float, softness: float = 1) -> np.ndarray:
    return np.clip((reach - np.abs(distance)) / np.float32(softness) + 0.5, 0, 1)


def _lay(picture: np.ndarray, cover: np.ndarray, level: float | np.ndarray) -> None:
    picture += cover * (level - picture)


def _stamp(ink: np.ndarray, glyph: np.ndarray, x: float, y: float) -> None:
    """Centred there, as far as it fits above and below."""
    left, top = round(x - glyph.shape[1] / 2), round(y - len(glyph) / 2)
    part = ink[max(top, 0) : max(top + len(glyph), 0), left : left + glyph.shape[1]]
    np.maximum(part, glyph[max(-top, 0) :][: len(part), : part.shape[1]], out=part)


def two_levels(random: Random) -> tuple[float, float]:
    """Of paper and of ink, either of which may be the darker."""
    dark = random.uniform(0.02, 0.5)
    light = dark + random.uniform(0.25, 1) * (1 - dark)
    return (dark, light) if random.random() < 0.5 else (light, dark)


def _blank(places: int) -> tuple[np.ndarray, np.ndarray]:
    """A picture, and each column's distance from its middle."""
    width = PITCH * (places + 2 * MARGIN)
    return np.zeros((HEIGHT, width), np.float32), np.arange(width, dtype=np.float32) - width / 2


def drums(positions: np.ndarray, face: float, random: Random, shortest: float = 0.62) -> Register:
    """At 3.5, the 3 is half gone upwards and the 4 half in.

    `face` is the brightness around it, and `shortest` the least height of a digit, in pitches.
    """
    picture, across = _blank(places := len(positions))
    height = round(PITCH * random.uniform(shortest, 1.4))
    width = round(min(height * random.uniform(0.4, 0.78), 0.78 * PITCH))
    typeface, drum_pitch = (
        typefaces.digits(width, height, random),
        height * random.uniform(1.12, 1.6),
    )
    (paper, pen), rim, rim_width = two_levels(random), random.random(), random.uniform(-2, 2.5)
    surround = (
        face if random.random() < 0.5 else paper if random.random() < 0.4 else random.random()
    )
    window_width = random.uniform(width + 3, PITCH + 2) / 2
    window_height = height * random.uniform(0.56, 1) + 1
    tall = _within(_DOWN - random.normal(0, 0.04) * height, window_height, random.uniform(1, 4))
    rim_tall = _within(_DOWN, window_height + rim_width)
    lit = 1 - random.uniform(0, 0.9) * random.random() * np.minimum(
        np.square(_DOWN / window_height + random.uniform(-0.5, 0.5)), 1
    )
    decimals, red = random.choice([0, 0, 1, 1, 2, 3]), random.integers(4)
    has_notches, has_scale = random.random() < 0.15, random.random() < 0.35
    ticks, tick_width = random.choice([5, 5, 10]), random.uniform(0.15, 0.45)
    columns = np.arange(2 * PITCH) - PITCH
    is_scale = (np.abs(columns) if random.random() < 0.3 else columns) > width / 2 + random.uniform(
        -2, 3
    )
    centres = PITCH * (np.arange(places) + MARGIN + 0.5) + random.normal(0, 0.5, places)
    picture += surround
    for place, (position, x) in enumerate(zip(positions, centres, strict=True)):
        own_paper, own_pen, own_rim = paper + random.normal(0, 0.025), pen, rim
        if place >= places - decimals:  # red: the ink, the drum, both changing sides, or the frame
            middle = paper + random.uniform(0.3, 0.65) * (pen - paper)
            own_paper, own_pen = [(paper, middle), (middle, pen), (middle, paper), (paper, pen)][
                red
            ]
            own_rim = 0.4 if red == 3 else rim
        ink, nearest = np.zeros((HEIGHT, 2 * PITCH), np.float32), round(position)
        for digit in (nearest - 1, nearest, nearest + 1):
            _stamp(ink, typeface[digit % 10], PITCH, HEIGHT / 2 + drum_pitch * (digit - position))
        turned = (_DOWN[:, 0] / drum_pitch + position) % 1
        if has_scale and place == places - 1:
            ink[np.ix_(turned * ticks % 1 < tick_width, is_scale)] = 1
        elif has_notches:
            ink[turned * 2 % 1 < 0.5, PITCH + width // 2 + 3 :] = 0.8
        part = picture[:, round(x) - PITCH : round(x) + PITCH]
        sideways = np.arange(2 * PITCH, dtype=np.float32) + 0.5 - PITCH + random.normal(0, 0.7)
        if rim_width > 0:
            _lay(part, rim_tall * _within(sideways, window_width + rim_width), own_rim)
        drum = (np.float32(own_paper) + np.float32(own_pen - own_paper) * ink) * lit
        _lay(part, tall * _within(sideways, window_width), drum)
    if random.random() < 0.06:  # a line on the glass, by which the drums are read
        _lay(
            picture,
            _within(_DOWN, 0.4)
            * (np.abs((across + PITCH * places / 2) % PITCH - PITCH / 2) > width / 2),
            pen,
        )
    reach = PITCH * (places / 2 + random.uniform(0.1, 1.2))
    cover = _within(_DOWN, window_height + random.uniform(2, 22)) * _within(across, reach)
    has_flag = bool(np.abs(typeface[1] - typeface[1, ::-1]).sum() > 0.5 * typeface[1].sum())
    middles = np.rint(centres) + HEIGHT / 2 * 1j
    return Register(picture, cover, middles, complex(width, height), drum_pitch, 0, has_flag)


def _segments(size: complex, slant: float, random: Random) -> np.ndarray:
    """The seven, and then the point and a lone minus: (9, HEIGHT, 2 * PITCH), about the middle."""
    half = min(size.imag * random.uniform(0.025, 0.095), size.real / 6)
    gap, taper = random.uniform(-0.01, 0.065) * size.imag, random.uniform(0, 1.5) * half
    width, height = size.real - 2 * half, size.imag - 2 * half
    gap = min(gap, width / 6)
    shapes = []
    for ends in glyphs.SEGMENTS.values():
        a, b = (width * (end.real - 0.5) + 1j * height * (end.imag - 0.5) for end in ends)
        step = (b - a) / abs(b - a)
        a, b, side = a + gap * step, b - gap * step, 1j * step * half
        inner_a, inner_b = (
            end + way * min(taper, abs(b - a) / 4) * step for end, way in ((a, 1), (b, -1))
        )
        shapes.append([a, inner_a + side, inner_b + side, b, inner_b - side, inner_a - side])
    radius = max(half * random.uniform(0.75, 1.4), 1.3)
    point = PITCH * random.uniform(0.38, 0.6) + 1j * (height / 2 + random.uniform(-0.3, 1.8) * half)
    outline = np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8)
    outline[2] += random.choice([0, 0, 0, 0, -0.7 + 1.5j])  # a comma
    shapes.append(list(point + slant * point.imag * random.random() + radius * outline))
    box = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    minus = box.real * width * random.uniform(0.3, 0.55) + 1j * box.imag * half
    shapes.append(list(minus + PITCH * random.uniform(-0.1, 0.3)))
    masks = np.zeros((len(shapes), HEIGHT, 2 * PITCH), np.uint8)
    for mask, shape in zip(masks, map(np.array, shapes), strict=True):
        points = np.c_[shape.real - slant * shape.imag + PITCH, shape.imag + HEIGHT / 2] - 0.5
        cv2.fillPoly(mask, [np.rint(16 * points).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    return masks / np.float32(255)


def display(lit: Sequence[str], face: float, random: Random, symbols: Random) -> Register:
    """`lit` is the segments of the place left of the row, and then of each place.

    A "." is the point after it, and a "-" a lone minus. `symbols` draws what else the glass shows.
    """
    picture, across = _blank(places := len(lit) - 1)
    width = PITCH * random.uniform(0.5, 0.9)
    size = complex(width, min(width * random.uniform(1.5, 2.7), 1.9 * PITCH))
    slant = 0 if random.random() < 0.3 else random.uniform(0.03, 0.27)
    masks, ink = _segments(size, slant, random), np.zeros_like(picture)
    if random.random() < 0.3:  # thinner than a polygon can be drawn, and rounded at the ends
        masks[:7] = [
            np.clip(2 * cv2.GaussianBlur(each, (0, 0), 1) - 0.6, 0, 1) for each in masks[:7]
        ]
        masks[:7] /= masks[:7].max(axis=(1, 2), keepdims=True) + 0.01
    paper, pen = two_levels(random)
    if is_led := paper < pen:
        paper, pen = paper * random.random(), pen * random.uniform(1, 1.6)
    ghost = random.uniform(0, 0.3) * random.random() * (random.random() < 0.5)
    for place, names in enumerate(lit):
        levels = [ghost * (place > 0)] * 8 + [0]
        weights = [1 if n in names else g for n, g in zip("abcdefg.-", levels, strict=True)]
        uneven = weights * random.uniform(0.7, 1.05, len(weights))
        glyph = np.tensordot(uneven.astype(np.float32), masks, 1)
        _stamp(ink, np.minimum(glyph, 1), PITCH * (place + MARGIN - 0.5), HEIGHT / 2)
    reach = PITCH * (places / 2 + random.uniform(0.1, 1.7)) + PITCH * ("-" in lit[0])
    tall = size.imag * random.uniform(0.58, 1.3)
    if random.random() < 0.6:  # units, and a battery's bars
        is_clear = _within(_DOWN, 0.62 * size.imag) * _within(across + 16, PITCH * places / 2 + 20)
        ink = np.maximum(ink, typefaces.print_of(ink.shape, symbols) * (1 - is_clear))
    if random.random() < 0.5:  # an LED's glow, or the shadow of an LCD's segments
        halo = cv2.GaussianBlur(ink, (0, 0), random.uniform(1, 5 if is_led else 2))
        halo = np.roll(halo, random.integers(-3, 4, 2) * (not is_led), (0, 1))
        ink = np.maximum(ink, halo * random.uniform(0.1, 1.1 if is_led else 0.45))
    picture += (
        face if random.random() < 0.4 else paper if random.random() < 0.3 else random.random()
    )
    shade = 1 - random.uniform(0, 0.6) * random.random() * (-tall * random.uniform(0.3, 1) > _DOWN)
    glass = (np.float32(paper) + np.float32(pen - paper) * ink) * shade.astype(np.float32)
    _lay(picture, _within(_DOWN, tall) * _within(across, reach), glass)
    bezel = random.uniform(0, 16)
    cover = _within(_DOWN, tall + bezel) * _within(across, reach + bezel)
    centres = PITCH * (np.arange(places) + MARGIN + 0.5) + HEIGHT / 2 * 1j
    return Register(picture, cover, centres, size, 0, slant)


def on_a_face(register: Register, face: float, random: Random) -> np.ndarray:
    """Among print."""
    pen = random.uniform(0, 0.3) if face > 0.5 else random.uniform(0.6, 1)
    ink = typefaces.print_of(register.picture.shape, random) * (random.random() < 0.7)
    picture = np.float32(face) + np.float32(pen - face) * ink
    _lay(picture, register.cover, register.picture)
    return picture
