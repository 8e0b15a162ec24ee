"""Pointer dials, as float32 RGB. A point is x + y * 1j, in radii from the dial's centre.

As in `rows`, the same seed gives the same dial with its pointer elsewhere.
"""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from tools.meters import typefaces
from tools.meters.typefaces import Random

SIDE, RADIUS = 112, 30  # in pixels; the radius reaches the outside of the scale
SCALES = 3000
Colour = tuple[float, ...]


def _pixels(points: np.ndarray, zoom: int = 1) -> np.ndarray:
    """With four bits of fraction."""
    at = zoom * (np.c_[points.real, points.imag] * RADIUS + SIDE / 2) - 0.5
    return np.rint(16 * at).astype(np.int32)


def _arc(radius: float, first: float = 0, last: float = 360) -> np.ndarray:
    return radius * np.exp(1j * np.radians(np.linspace(first, last, 28)))


@cache
def _scale(seed: int) -> np.ndarray:
    """The ink of a ring, ticks and numerals."""
    random, ink = np.random.default_rng(seed), np.zeros((2 * SIDE, 2 * SIDE), np.uint8)

    def line(points: np.ndarray, thickness: int) -> None:
        cv2.polylines(ink, [_pixels(points, 2)], False, (255,), thickness, cv2.LINE_AA, 4)

    height, tick = random.uniform(0.2, 0.42), random.uniform(0.04, 0.22)
    are_ticks_outside, thickness = random.random() < 0.7, int(random.integers(1, 5))
    if are_ticks_outside and random.random() < 0.75:
        line(_arc(1), int(random.integers(1, 4)))
    outer, ticks = 1 if are_ticks_outside else 0.95 - height, random.choice([10, 10, 20, 20, 50])
    for index in range(ticks):
        length = tick * (1 if index % (ticks // 10) == 0 else 0.55)
        line(
            -1j * np.exp(2j * np.pi * index / ticks) * np.array([outer, outer - length]), thickness
        )
    rows = round(2 * RADIUS * height)
    numerals = typefaces.digits(round(rows * random.uniform(0.5, 0.75)), rows, random)
    radius = 1 - height / 2 - (tick + 0.03) * are_ticks_outside
    way, every = random.choice([1, 1, -1]), random.choice([1] * 8 + [2, 5])
    for digit in range(0, 10, every):
        at = _pixels(np.array([-1j * radius * np.exp(0.2j * np.pi * way * digit)]), 2)[0] // 16
        left, top = at - np.array(numerals.shape[:0:-1]) // 2
        part = ink[top : top + rows, left : left + numerals.shape[2]]
        part[:] = np.maximum(part, 255 * numerals[digit])
    return cv2.resize(ink, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _outline(*half: complex) -> np.ndarray:
    """A shape that is symmetric about the pointer's axis, which is the real one."""
    return np.array([*half, *np.conj(half[::-1])])


def _pointer(paint: Colour, random: Random) -> list[tuple[np.ndarray, Colour]]:
    """Its parts from the lowest up, pointing right."""
    between, kind = random.uniform, random.choice(7, p=[0.22, 0.18, 0.15, 0.1, 0.07, 0.1, 0.18])
    length, hub = between(0.62, 1.05), between(0.2, 0.48)
    tip = length + 1j * between(0, 0.05)
    if kind == 0:  # a drop
        neck = [length * between(0.5, 0.7) + 1j * hub * between(0.3, 0.55)] * random.integers(2)
        shapes = [_outline(tip, *neck, 1j * hub * between(0.7, 1)), _arc(hub)]
    elif kind == 1:  # a needle, perhaps with a tail
        hub, waist, tail = between(0.1, 0.3), between(0.04, 0.16), between(0, 0.45)
        shapes = [_outline(tip, 1j * waist, -tail + 1j * waist * between(0.5, 1.5)), _arc(hub)]
    elif kind == 2:  # a shield or a wedge
        hub, back = between(0.2, 0.38), between(0.2, 0.5)
        shoulder = length * between(0.35, 0.8) + 1j * hub * between(0.5, 0.9)
        shapes = [_outline(tip, shoulder, -back * between(0, 0.9) + 1j * hub, -back + 0.7j * hub)]
    elif kind == 3:  # a keyhole
        hub, length, waist = between(0.2, 0.36), between(0.5, 0.9), between(0.05, 0.13)
        shapes = [_outline(length, length * between(0.85, 1) + 1j * waist, 1j * waist), _arc(hub)]
    elif kind == 4:  # an arrow, or a bar with a blunt point
        waist, head = between(0.06, 0.24), length - between(0.15, 0.4)
        barb = head + 1j * waist * between(1, 2)
        shapes = [_outline(tip, barb, head + 1j * waist, -between(0.1, 0.5) + 1j * waist)]
        shapes.append(_arc(hub := between(0.1, 0.35)))
    elif kind == 5:  # a wedge with a broad tail, which carries a magnet or a mirror
        back, width, length = between(0.55, 1), between(0.18, 0.38), between(0.55, 0.95)
        shoulder = length * between(0, 0.6) + 1j * width * between(0.45, 1)
        wedge = _outline(
            length + 1j * between(0, 0.07), shoulder, 0.2 - back + 1j * width, -back + 0.6j * width
        )
        size, level = width * between(0.45, 0.85), between(0.3, 1)
        magnet = size * _outline(1 + 1j, -1 + 1j) if random.random() < 0.5 else _arc(size)
        under = tuple(np.array(paint) * between(0.6, 1))
        parts = [(wedge, under), (_outline(length, -0.2 + 0.8j * width), paint)]
        return [*parts, *[(magnet + 1.3 * size - back, (level,) * 3)] * (random.random() < 0.8)]
    else:  # a spike before a plate, which a sensor counts
        hub, opening = between(0.15, 0.35), between(50, 125)
        plate = np.append(_arc(between(0.55, 1), opening, 360 - opening), 0)
        shapes = [_outline(tip, 1j * hub * between(0.6, 1.5)), _arc(hub)]
        metal = tuple(between(0.2, 1.1) * between(0.85, 1.1, 3))
        parts = [(each, paint) for each in shapes]
        if random.random() < 0.3:
            return [(plate, metal), *parts][:: random.choice([1, -1])]
        inlay = _outline(-between(0.05, 0.3) + 1j * (w := between(0.25, 0.55)), -0.75 + 1j * w)
        if random.random() < 0.6:
            inner = _arc(between(0.1, 0.3), 360 - opening, opening)
            inlay = np.append(_arc(between(0.45, 0.75), opening, 360 - opening), inner)
        return [(plate, paint), *parts, *[(inlay, metal)] * (random.random() < 0.75)]
    parts = [(each, paint) for each in shapes]
    shade = tuple(np.array(paint) * between(0.3, 1.3) + between(0, 0.5) * random.random())
    if random.random() < 0.5:  # a cap
        parts.append((_arc(hub * between(0.2, 1.05)), shade))
    return parts


def dial(position: float | None, random: Random) -> np.ndarray:
    """Its pointer is at `position`, in tenths of a turn clockwise from the top; or is missing."""
    between, is_dark = random.uniform, random.random() < 0.1
    paper = (between(0.03, 0.3) if is_dark else between(0.5, 1)) * between(0.92, 1.05, 3)
    red = np.array([between(0.5, 1), (green := between(0.02, 0.3)), green + between(-0.03, 0.1)])
    plain = np.full(3, between(0.7, 1) if is_dark else between(0, 0.25))
    pen = paper + between(0.35, 1) * ((red if random.random() < 0.15 else plain) - paper)
    paint = red if random.random() < 0.72 else plain
    paint = paint + between(0, 0.7) * random.random() * (paper - paint)

    y, x = (np.indices((SIDE, SIDE), np.float32) + 0.5 - SIDE / 2) / RADIUS
    ink = typefaces.print_of(x.shape, random, True) * (x * x + y * y > between(1.1, 2.2))
    ink = np.maximum(
        ink * random.integers(2), _scale(int(random.integers(SCALES))) / np.float32(255)
    )
    neighbours = [between(1.4, 2.3) * np.exp(2j * np.pi * random.random()) for _ in range(2)]
    neighbours = neighbours[: random.choice([0, 0, 1, 2])]
    for at in neighbours:
        move = np.array([[1, 0, RADIUS * at.real], [0, 1, RADIUS * at.imag]])
        other = cv2.warpAffine(_scale(int(random.integers(SCALES))), move, (SIDE, SIDE))
        ink = np.maximum(ink, other / np.float32(255))
    picture = cv2.merge(
        [(200 * (a + (b - a) * ink)).astype(np.uint8) for a, b in zip(paper, pen, strict=True)]
    )

    def lay(parts: list[tuple[np.ndarray, Colour]], at: complex, turn: complex) -> None:
        for shape, colour in parts:
            levels = [200 * each for each in colour]
            cv2.fillPoly(picture, [_pixels(at + turn * shape)], levels, cv2.LINE_AA, 4)

    if random.random() < 0.3:  # the rim of the face
        far, way = between(3, 8), np.exp(2j * np.pi * random.random())
        rim = far * np.exp(1j * np.linspace(-0.9, 0.9, 20)) - far + between(1.05, 1.7)
        lay([(np.append(rim, [9 + 9j, 9 - 9j]), tuple([random.random()] * 3))], 0, way)
    parts, height = _pointer(tuple(paint), random), complex(*random.normal(0, 0.05, 2))
    for at in neighbours:
        lay(_pointer(tuple(paint), random), at, np.exp(2j * np.pi * random.random()))
    hole, shadow = between(-0.9, 0.45), complex(*random.normal(0, 0.07, 2))
    lay([(_arc(max(hole, 0)), tuple(paper * between(0.1, 0.7)))], 0, 1)
    for _ in range(random.poisson(2) * (random.random() < 0.2)):  # gears behind a clear plate
        corners = complex(*random.normal(0, 0.35, 2)) + random.normal(0, 0.25, (5, 2)) @ (1, 1j)
        lay([(corners, tuple(paper * between(0.2, 0.9)))], 0, 1)
    shaded, edged = tuple(paper * between(0.45, 1)), tuple(paint * between(0.5, 1.15))
    if position is not None:
        turn = -1j * np.exp(0.2j * np.pi * position)
        lay([(shape, shaded) for shape, _ in parts], height + shadow, turn)
        lay([(shape, edged) for shape, _ in parts], height + shadow / 3, turn)
        lay(parts, height, turn)
    return picture / np.float32(200)
