"""Digits in many typefaces, and sheets of the print that surrounds them on a meter.

Ink is float32, from 0 to 1.
"""

from __future__ import annotations

import os
import string
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from edgeshot.synthetic import glyphs

Random = np.random.Generator
FONTS = Path(os.environ.get("FONTS", "/usr/share/fonts"))
NOT_FOR_METERS = "ital", "obli", "symbol", "d050", "z003", "thin", "light"  # in a font's name
GLYPH_WIDTH, GLYPH_HEIGHT = 48, 72
TYPEFACES, PRINTED_SHARE = 1500, 0.5  # the others are made up from strokes
SHEETS, SHEET_SIDE = 10, 1024
UNITS = "m3", "kWh", "Qn", "PN", "Hz", "imp/kWh", "MPa", "CE", "M", "No.", "x", "V", "°C", "bar"


@cache
def fonts() -> list[Path]:
    paths = sorted(FONTS.rglob("*.[ot]tf"))
    return [each for each in paths if not any(w in each.name.lower() for w in NOT_FOR_METERS)]


@cache
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


def _any_font(size: int, random: Random) -> ImageFont.FreeTypeFont:
    return _font(fonts()[random.integers(len(fonts()))], size)


def _printed(random: Random) -> list[np.ndarray]:
    font, digits = _any_font(96, random), []
    for digit in string.digits:
        page = Image.new("L", (144, 144))
        ImageDraw.Draw(page).text((72, 108), digit, 255, font, "ms")
        digits.append(np.asarray(page))
    return digits


def _boxy(stroke: np.ndarray) -> np.ndarray:
    """Pushed towards the sides of its box, which squares its curves."""
    return np.asarray(
        np.clip(1.25 * stroke.real, -0.5, 0.5) + 1j * np.clip(1.12 * stroke.imag, -0.5, 0.5)
    )


def _stroked(random: Random) -> list[np.ndarray]:
    size, thickness = random.uniform(30, 48) + 70j, random.uniform(3, 14)
    is_boxy = random.random() < 0.15
    digits = [np.zeros((144, 144), np.uint8) for _ in range(10)]
    for digit, page in enumerate(digits):
        strokes = [each - 0.5 - 0.5j for each in glyphs.printed(digit, random)]
        if digit == 4 and random.random() < 0.25:  # an open one, with a stub of a stem
            bar = 1j * random.uniform(0.2, 0.35)
            strokes = [np.array([random.uniform(-0.1, 0.2) - 0.5j, bar - 0.5, bar + 0.5])]
            strokes.append(random.uniform(0.1, 0.3) + np.array([bar - 0.15j, 0.5j]))
        elif is_boxy:
            strokes = [_boxy(each) for each in strokes]
        placed = [72 + 72j + size.real * s.real + 1j * size.imag * s.imag for s in strokes]
        glyphs.ink_strokes(page, placed, thickness)
    return digits


@cache
def _typeface(seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    digits = (_printed if random.random() < PRINTED_SHARE else _stroked)(random)
    nib = np.ones(random.choice([1, 1, 1, 2, 3, 5], 2), np.uint8)
    digits = [cv2.dilate(each, nib) for each in digits]
    left, top, width, height = cv2.boundingRect(np.max(digits, axis=0))
    boxes = (each[top : top + height, left : left + width] for each in digits)
    size = GLYPH_WIDTH, GLYPH_HEIGHT
    return np.stack([cv2.resize(box, size, interpolation=cv2.INTER_AREA) for box in boxes])


def digits(width: int, height: int, random: Random) -> np.ndarray:
    """The ten of one typeface, (10, height, width)."""
    column = _typeface(int(random.integers(TYPEFACES))).reshape(-1, GLYPH_WIDTH)
    resized = cv2.resize(column, (width, 10 * height), interpolation=cv2.INTER_AREA)
    return resized.reshape(10, height, width) / np.float32(255)


def _words(has_numbers: bool, random: Random) -> str:
    if has_numbers and random.random() < 0.5:  # such as a serial number
        return "".join(random.choice(list(string.digits), random.integers(3, 11)))
    letters = "ABCDEFGHKLMNPRTUVWXYacdefhkmnprtuvwxy   -./" + string.digits * has_numbers
    word = "".join(random.choice(list(letters), random.integers(2, 14)))
    return str(random.choice(UNITS)) if random.random() < 0.2 else word


@cache
def _sheet(seed: int, has_numbers: bool) -> np.ndarray:
    random, page, y = np.random.default_rng(seed), Image.new("L", (SHEET_SIDE, SHEET_SIDE)), 0
    pen = ImageDraw.Draw(page)
    while y < SHEET_SIDE:
        size, x = int(np.exp(random.uniform(2.2, 4))), 0
        while x < SHEET_SIDE:
            text, font, kind = _words(has_numbers, random), _any_font(size, random), random.random()
            right = x + int(font.getlength(text)) + 4
            if kind < 0.07:  # a bar code, or a row of pins
                step = int(random.integers(3, 14))
                for bar in range(x, right, step):
                    pen.rectangle((bar, y, bar + int(random.integers(step - 1)), y + size), 255)
            elif kind < 0.11:
                pen.ellipse((x, y, x + size, y + size), 255 * (kind < 0.09), 255, size // 10 + 1)
            elif kind < 0.85:
                is_reversed = kind < 0.17
                if kind < 0.3:
                    box = x - 5, y - 2, right + 2, y + size * 1.2
                    pen.rectangle(box, 255 * is_reversed, 255, int(random.integers(1, 4)))
                pen.text((x, y), text, 255 * (not is_reversed), font)
            x = right + int(random.exponential(1.5 * size))
        y += int(size * random.uniform(1.05, 1.9))
    return np.asarray(page) / np.float32(255)


def print_of(shape: tuple[int, ...], random: Random, has_numbers: bool = False) -> np.ndarray:
    """Lines of words, boxes and bars."""
    top, left = (random.integers(SHEET_SIDE - side) for side in shape[:2])
    sheet = _sheet(int(random.integers(SHEETS * (1 + 3 * has_numbers))), has_numbers)
    return sheet[top : top + shape[0], left : left + shape[1]]
