"""Painting a room, and a person in it as shaded, patterned capsules."""

from __future__ import annotations

import cv2
import numpy as np
from numba import njit
from numpy.random import Generator

from tools.gestures import body as b

# The columns of an outfit, which has a row for each capsule. Radii are in arms.
FROM, TO, FROM_RADIUS, TO_RADIUS, SHARE, GREY, PATTERN, NEARER = range(8)
PATTERN_SIDE = 32  # a power of two


def outfit(random: Generator, wall: float) -> np.ndarray:
    """SHARE is how much of its bone a capsule covers. NEARER puts a sleeve before its arm."""
    shirt, trousers, skin, hair, shoes = random.uniform((5, 5, 60, 5, 5), (245, 190, 215, 130, 200))
    if random.random() < 0.3:  # bare arms are often as grey as the wall
        skin = max(random.normal(wall, 15), 40)
    shirt *= 0.3 if random.random() < 0.25 else 1
    girth, cloth = random.uniform(0.72, 1.28), random.exponential(9)
    sleeves, has_shorts = random.choice((0, 0.6, 0.6, 2, 2)), random.random() < 0.25
    rows: list[tuple[float, ...]] = [
        (b.CROWN, b.CHIN, 0.165, 0.13 + 0.07 * random.random(), 1, hair, 6, 0),
        (b.FACE, b.CHIN, 0.125, 0.1, 1, skin, 14, 0),
        (b.NECK, b.CHIN, 0.09, 0.08, 1, 0.85 * skin, 3, -0.1),
        (b.CHEST, b.PELVIS, 0.24 * girth, 0.23 * girth, 1, shirt, 1.5 * cloth, 0.05),
        (b.SHOULDER, b.SIDE_JOINTS + b.SHOULDER, 0.1, 0.1, 1, shirt, cloth, 0),
    ]
    for side in (0, b.SIDE_JOINTS):
        forearm, shin = shirt if sleeves > 1 else skin, skin if has_shorts else trousers
        loose = 1.2 if sleeves > 1 else 1
        limbs = [
            (b.SHOULDER, b.HIP, 0.09, 0.14 * girth, 0.95, shirt, cloth, 0),
            (b.SHOULDER, b.ELBOW, 0.085 * girth, 0.07 * girth, 1, forearm, 4, 0.12),
            (b.ELBOW, b.WRIST_JOINT, 0.07 * girth * loose, 0.047 * loose, 1, forearm, 4, 0.2),
            (b.WRIST_JOINT, b.PALM, 0.05, 0.075, 1, skin * random.uniform(0.9, 1.2), 8, 0.22),
            (b.PALM, b.FINGERS, 0.07, random.uniform(0.03, 0.08), 1, skin, 14, 0.22),
            (b.HIP, b.KNEE, 0.16 * girth, 0.11 * girth, 1, trousers, 5, -0.05),
            (b.KNEE, b.ANKLE, 0.11 * girth, 0.07, 1, shin, 5, -0.05),
            (b.ANKLE, b.TOE, 0.07, 0.06, 1, shoes, 5, 0),
        ]
        if sleeves:
            radii = 0.1 * girth, 0.09 * girth
            limbs.append((b.SHOULDER, b.ELBOW, *radii, min(sleeves, 1), shirt, cloth, 0.13))
        rows += [(first + side, last + side, *rest) for first, last, *rest in limbs]
    if random.random() < 0.15:  # a skirt, or a coat
        rows.append((b.PELVIS, b.KNEE, 0.26 * girth, 0.28, 0.9, shirt, cloth, 0.15))
    return np.array(rows)


def carried(random: Generator) -> np.ndarray:
    """A row of an outfit: a cup or a broom in one hand, or a book or a cloth between both."""
    (first, last), grey = random.uniform(0.03, 0.3, 2), random.uniform(10, 245)
    if random.random() < 0.4:
        return np.array([b.PALM, b.SIDE_JOINTS + b.FINGERS, first, last, 1.3, grey, 25, 0.2])
    return np.array([b.PALM, b.FINGERS, first, last, random.uniform(0.5, 8), grey, 15, 0.2])


def room(random: Generator, level: float, height: int, width: int) -> np.ndarray:
    """Overlapping shapes of every size, with a few long lines, under uneven light."""
    contrast = random.uniform(4, 75)
    picture = np.full((height, width), level, np.float32)
    count = int(110 * random.random() ** 1.4 * width / height)
    sizes = -np.sort(-(random.uniform(0.08, 0.75, count) ** 2.5)) * height
    halves = (sizes[:, None] * random.lognormal(0, 0.8, (count, 2))).astype(int).tolist()
    places = (random.random((count, 2)) * (width, height)).astype(int).tolist()
    greys, kinds = random.normal(level, contrast, count).tolist(), random.random(count).tolist()
    for (x, y), (right, down), grey, kind in zip(places, halves, greys, kinds, strict=True):
        if kind < 0.7:
            cv2.rectangle(picture, (x - right, y - down), (x + right, y + down), grey, -1)
        elif kind < 0.85:
            cv2.ellipse(picture, (x, y), (right, down), 1200 * kind, 0, 360, grey, -1)
        else:
            cv2.line(picture, (x - 9 * right, y - down), (x + 9 * right, y + down), grey)
    if random.random() < 0.25:  # a window, often with blinds
        (top, left), slats = random.integers((height // 2, width)), random.integers(1, 5)
        tall, broad = random.integers(height // 6, (height // 2, width))
        picture[top : top + tall : slats, max(left - broad, 0) : left + broad] = 255
    light = random.normal(1, 0.13, (3, 3)).astype(np.float32)
    grain = random.standard_normal((height, width), np.float32) * random.exponential(5)
    return (picture * cv2.resize(light, (width, height)) + grain).clip(3, 255)


@njit(cache=True, fastmath=True)
def _capsule(
    frame: np.ndarray,
    ends: np.ndarray,
    look: np.ndarray,
    pattern: np.ndarray,
    softness: float,
    light: np.ndarray,
) -> None:
    """`ends` has a row of x, y, radius and smear for each end. A GREY under 0 is a shadow."""
    (x0, y0, radius0, smear0), (x1, y1, radius1, smear1) = ends[0], ends[1]
    along_x, along_y = x1 - x0, y1 - y0
    length = np.sqrt(along_x**2 + along_y**2) + 1e-3
    margin = max(radius0 + smear0 / 2, radius1 + smear1 / 2) + softness / 2
    texel, grey, patterned = 4 / (radius0 + radius1 + 1), look[GREY], look[PATTERN]
    for y in range(
        max(int(min(y0, y1) - margin), 0), min(int(max(y0, y1) + margin) + 1, len(frame))
    ):
        row = frame[y]
        for x in range(
            max(int(min(x0, x1) - margin), 0), min(int(max(x0, x1) + margin) + 1, len(row))
        ):
            share = min(max(((x - x0) * along_x + (y - y0) * along_y) / length**2, 0), 1)
            right, down = x - x0 - share * along_x, y - y0 - share * along_y
            if right**2 + down**2 > margin**2:
                continue
            radius = radius0 + share * (radius1 - radius0)
            blur = softness + smear0 + share * (smear1 - smear0)
            cover = min((radius - np.sqrt(right**2 + down**2)) / blur + 0.5, 1, 2.5 * radius / blur)
            if cover <= 0:
                continue
            if grey < 0:
                row[x] *= 1 + cover * grey
                continue
            u = int(share * length * texel + grey) & PATTERN_SIDE - 1
            v = int((right * along_y - down * along_x) / length * texel + 16) & PATTERN_SIDE - 1
            shade = 1 + (right * light[0] + down * light[1]) / (radius + blur)
            shade += light[2] * along_y / length
            row[x] += cover * (grey * shade + patterned * pattern[u, v] - row[x])


@njit(cache=True, fastmath=True)
def paint(
    frames: np.ndarray,
    joints: np.ndarray,
    clothes: np.ndarray,
    pattern: np.ndarray,
    softness: float,
    light: np.ndarray,
) -> None:
    """`joints` is frames x JOINTS x (x, y, nearness, pixels to an arm, smear)."""
    ends, nearness = np.zeros((2, 4)), np.zeros(len(clothes))
    for index, frame in enumerate(frames):
        at = joints[index]
        for row, look in enumerate(clothes):
            nearness[row] = (at[int(look[FROM]), 2] + at[int(look[TO]), 2]) / 2 + look[NEARER]
        for row in np.argsort(nearness):
            look = clothes[row]
            first, last = at[int(look[FROM])], at[int(look[TO])]
            for column, source in ((0, 0), (1, 1), (3, 4)):
                ends[0, column] = first[source]
                ends[1, column] = first[source] + look[SHARE] * (last[source] - first[source])
            ends[1, 3] = last[4]
            ends[0, 2], ends[1, 2] = look[FROM_RADIUS] * first[3], look[TO_RADIUS] * last[3]
            _capsule(frame, ends, look, pattern, softness, light)
