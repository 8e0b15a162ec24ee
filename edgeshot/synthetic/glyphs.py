"""The shapes of digits, as strokes in typefaces that are made up at random.

A point is x + y * 1j in a box from 0 to 1, with y downward. The numbers here are only shapes.
"""

from __future__ import annotations

import cv2
import numpy as np

Strokes = list[np.ndarray]
ARC_POINTS, SUBPIXEL_BITS = 20, 4

# Of a seven-segment display: each segment's two ends, and the segments that each sign lights.
SEGMENTS = {
    "a": (0, 1),
    "b": (1, 1 + 0.5j),
    "c": (1 + 0.5j, 1 + 1j),
    "d": (1j, 1 + 1j),
    "e": (0.5j, 1j),
    "f": (0, 0.5j),
    "g": (0.5j, 1 + 0.5j),
}
LIT = {
    "0": ["abcdef"],
    "1": ["bc"],
    "2": ["abged"],
    "3": ["abgcd"],
    "4": ["fgbc"],
    "5": ["afgcd"],
    "6": ["afgecd"],
    "7": ["abc", "abc", "fabc"],
    "8": ["abcdefg"],
    "9": ["abfgcd", "abfgcd", "abfgc"],
    "-": ["g"],
    " ": [""],
}
# What fault codes and words are spelt with: A, b, C, c, d, E, F, G, H, h, J, L, N, n, o, P, r, t,
# U, u and y. A 6 with no top cannot be told from a b.
LETTERS = (
    *("abcefg", "cdefg", "adef", "deg", "bcdeg", "adefg", "aefg", "acdef", "bcefg", "cefg", "bcde"),
    *("def", "abcef", "ceg", "cdeg", "abefg", "eg", "defg", "bcdef", "cde", "bcdfg"),
)


def ink_strokes(canvas: np.ndarray, strokes: Strokes, thickness: float) -> None:
    """Draw strokes whose points are in pixels."""
    points = [
        np.rint(np.c_[s.real, s.imag] * (1 << SUBPIXEL_BITS)).astype(np.int32) for s in strokes
    ]
    cv2.polylines(
        canvas, points, False, (255,), max(round(thickness), 1), cv2.LINE_AA, SUBPIXEL_BITS
    )


def segments(sign: str, gap: float, random: np.random.Generator) -> Strokes:
    """Return a digit, "-" or " " in seven segments, each shortened by `gap` of it at both ends."""
    lit = LIT[sign][random.integers(len(LIT[sign]))]
    ends = (SEGMENTS[name] for name in lit)
    return [np.array([a + gap * (b - a), b + gap * (a - b)], complex) for a, b in ends]


def printed(digit: int, random: np.random.Generator) -> Strokes:
    """Return a digit as a drum might bear it."""
    if digit == 9:
        return [1 + 1j - stroke for stroke in printed(6, random)]
    pen = _Pen(random)
    forms = (
        pen.zero,
        pen.one,
        pen.two,
        pen.three,
        pen.four,
        pen.five,
        pen.six,
        pen.seven,
        pen.eight,
    )
    return [np.hstack(parts).astype(complex) for parts in forms[digit]()]


Parts = list[list[complex | np.ndarray]]  # for each stroke, the points and arcs that it joins


class _Pen:
    """One made-up typeface. Where typefaces differ in a digit's form, each call picks one."""

    def __init__(self, random: np.random.Generator) -> None:
        self._between = random.uniform
        self._roundness = random.choice([1, 1, 0.85, 0.7, 0.5])  # 1 is an ellipse, and 0 a box

    def _chance(self, share: float) -> bool:
        return self._between() < share

    def _arc(self, box: tuple[float, ...], first: float = 0, last: float = 360) -> np.ndarray:
        """Part of the oval in (left, top, right, bottom). Degrees run anticlockwise from east."""
        left, top, right, bottom = box
        angles = np.radians(np.linspace(first, last, ARC_POINTS))
        x, y = (np.sign(v) * np.abs(v) ** self._roundness for v in (np.cos(angles), np.sin(angles)))
        return (left + right + x * (right - left) + 1j * (top + bottom - y * (bottom - top))) / 2

    def zero(self) -> Parts:
        if self._chance(0.5):
            return [[self._arc((0, 0, 1, 1))]]
        cap = self._between(0.4, 0.7)
        return [
            [
                self._arc((0, 0, 1, cap), 0, 180),
                self._arc((0, 1 - cap, 1, 1), 180, 360),
                1 + cap / 2 * 1j,
            ]
        ]

    def one(self) -> Parts:
        x = self._between(0.5, 0.75)
        tip = x - self._between(0.25, 0.7) + 1j * self._between(0.02, 0.36)
        stem: Parts = [[tip, x, x + 1j] if self._chance(0.85) else [x, x + 1j]]
        if self._chance(0.3):  # a flag that is a filled wedge
            stem.append([tip, x + 1j * tip.imag / 2])
        return [*stem, [x - 0.4 + 1j, x + 0.4 + 1j]] if self._chance(0.15) else stem

    def two(self) -> Parts:
        bowl = self._arc((0.03, 0, 0.97, self._between(0.42, 0.6)), self._between(150, 190), -35)
        bend = [0.15 + 0.75j] if self._chance(0.3) else []
        return [[bowl, *bend, 1j, 1 + 1j]]

    def three(self) -> Parts:
        waist = self._between(0.38, 0.5)
        bowl = self._arc((0, waist, 1, 1), 100, self._between(-175, -130))
        if self._chance(0.35):
            return [[0.05, 0.92, 0.35 + 1j * (waist + 0.02), bowl]]
        return [[self._arc((0.05, 0, 0.93, waist), self._between(130, 175), -100)], [bowl]]

    def four(self) -> Parts:
        x, bar = self._between(0.68, 0.82), 1j * self._between(0.64, 0.8)
        if self._chance(0.5):
            return [[x + 1j, x, bar, 1.05 + bar]]
        stem_top = x + 1j * self._between(0.2, 0.52)
        return [[self._between(0.2, 0.6), bar, 1.05 + bar], [stem_top, x + 1j]]

    def five(self) -> Parts:
        waist, left = self._between(0.33, 0.44), self._between(0.05, 0.22)
        bowl = self._arc((-0.05, waist, 1, 1), self._between(115, 140), self._between(-170, -120))
        return [[0.9, left, 0.07 + 1j * (waist + 0.08), bowl]]

    def six(self) -> Parts:
        top = self._between(0.34, 0.48)
        bowl, side = self._arc((0, top, 1, 1)), (top + 1) / 2 * 1j
        if self._chance(0.3):
            return [[bowl], [self._between(0.5, 0.75), 0.08 + side - 0.15j, side]]
        if self._chance(0.35):
            return [[bowl], [self._arc((0, 0, self._between(1.4, 1.8), 1.25), 92, 180), side]]
        return [
            [bowl],
            [self._arc((0, 0, 1, self._between(0.5, 0.9)), self._between(20, 60), 180), side],
        ]

    def seven(self) -> Parts:
        foot = self._between(0.2, 0.5)
        serif = [1j * self._between(0.1, 0.2)] if self._chance(0.25) else []
        middle = (1 + foot) / 2 - self._between(0, 0.12) + 0.5j
        return [[*serif, 0, 1, middle, foot + 1j]]

    def eight(self) -> Parts:
        waist, inset = self._between(0.42, 0.5), self._between(0, 0.12)
        return [[self._arc((inset, 0, 1 - inset, waist))], [self._arc((0, waist, 1, 1))]]
