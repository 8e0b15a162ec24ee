"""Drawn photos of one room, with things, a lamp or a part in it."""

import cv2
import numpy as np

from benchmarks import troubles
from tests.support import marks

SPOTS = {"tick": (70, 80), "cross": (240, 90), "ring": (160, 170)}
LIGHTS = {
    "the same": lambda picture: picture,
    "dim on one side": lambda picture: picture * np.linspace(0.5, 0.9, 320)[:, None],
    "a warm cast": lambda picture: picture * (1.1, 0.9, 0.6),
    "the edge of a shadow": troubles.shadowed,
    "night vision": lambda picture: picture @ (0.3, 0.59, 0.11),
    "a lamp's bands": troubles.banded,
    "black bars": troubles.letterboxed,
    "nudged": lambda picture: np.roll(picture, (-12, 16), (0, 1)),
}


def room(seed=0):
    """Overlapping boxes of many colours, 320x240."""
    random, picture = np.random.default_rng(seed), np.zeros((240, 320, 3), np.uint8)
    for left, top, width, height in random.integers((-30, -30, 8, 8), (320, 240, 60, 60), (700, 4)):
        colour = random.integers(60, 150) + random.integers(0, 30, 3)
        cv2.rectangle(picture, (left, top), (left + width, top + height), colour.tolist(), -1)
    return picture


def another_place():
    """Unlike another `room`, it does not look like the first as a whole picture."""
    return cv2.resize(room(1)[:60, :80], (320, 240))


def showing(mark, at, scene=None):
    """The room, with a pale thing in it that has the shape of a mark."""
    picture, (x, y) = room() if scene is None else scene.copy(), at
    ink = cv2.erode(
        cv2.resize(marks(mark, 1)[0], (90, 90), interpolation=cv2.INTER_AREA), np.ones((7, 7))
    )
    picture[y - 45 : y + 45, x - 45 : x + 45][ink.reshape(90, 90, -1)[..., 0] < 128] = 225
    return picture


def box_at(x, y):
    """Of what `showing` puts there."""
    return (x - 40) / 320, (y - 40) / 240, 0.25, 1 / 3


def lamp(colour, radius=14):
    return cv2.circle(room(), (200, 100), radius, colour, -1)


def part(seed, flaw=None):
    """A bracket with two holes, which lies a little differently each time."""
    random, picture = np.random.default_rng(seed), np.full((200, 200, 3), 215, np.uint8)
    picture[60:140, 30 : 120 if flaw == "short" else 170] = 70, 110, 160
    for x in (60,) if flaw in ("hole", "short") else (60, 140):
        cv2.circle(picture, (x, 100), 12, (215, 215, 215), -1)
    if flaw == "stain":
        cv2.circle(picture, (100, 85), 6, (20, 10, 10), -1)
    move = cv2.getRotationMatrix2D((100, 100), random.uniform(-4, 4), 1)
    move[:, 2] += random.uniform(-8, 8, 2)
    picture = cv2.warpAffine(picture, move, (200, 200), borderMode=cv2.BORDER_REPLICATE)
    return troubles.as_bytes(
        picture * random.uniform(0.85, 1.1) + random.normal(0, 2, picture.shape)
    )
