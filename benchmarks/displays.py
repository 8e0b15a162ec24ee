"""Drawn seven-segment displays, and what gets between a camera and a meter.

The networks were trained on other drawings than these. Pictures are uint8 RGB.
"""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from benchmarks import data, troubles
from edgeshot.meters.face import photo_of
from edgeshot.synthetic.glyphs import LIT, SEGMENTS

Random = np.random.Generator
LETTERS = {"A": "abcefg", "b": "cdefg", "C": "adef", "d": "bcdeg", "E": "adefg", "F": "aefg"}
LETTERS |= {
    "H": "bcefg",
    "L": "def",
    "n": "ceg",
    "o": "cdeg",
    "P": "abefg",
    "r": "eg",
    "U": "bcdef",
}
SIGNS = {sign: forms[0] for sign, forms in LIT.items()} | LETTERS


@cache
def _plate() -> np.ndarray:
    """Real print, to go around a display."""
    return photo_of(data.folder("meter-faces") / "530.07077.jpg")


def _photographed(picture: np.ndarray, random: Random) -> np.ndarray:
    noise = 2 * random.standard_normal((*picture.shape[:2], 1), np.float32)
    soft = troubles.as_bytes(cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8) + noise)
    jpeg = cv2.imencode(".jpg", soft, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def row_of(places: int) -> tuple[float, ...]:
    """The marks for `lcd` with this many places."""
    return (345 - 25 * places) / 640, 0.5, (295 + 25 * places) / 640, 0.5


def lcd(text: str, random: Random, *, is_led: bool = False, has_sign: bool = False) -> np.ndarray:
    """A slanted display at 640x480. A "." lights the point, and the sign lies left of the row."""
    places = len(text.replace(".", ""))
    ground, ink = ((25, 12, 12), (240, 60, 45)) if is_led else ((150, 165, 145), (30, 35, 35))
    face, left = _plate().copy(), 320 - 25 * places
    cv2.rectangle(face, (left - 45, 175), (left + 50 * places + 25, 295), ground, -1)
    if has_sign:
        cv2.line(face, (left - 26, 240), (left - 6, 240), ink, 6, cv2.LINE_AA)
    x = left - 50
    for character in text:
        if character == ".":
            cv2.circle(face, (x + 46, 269), 4, ink, -1, cv2.LINE_AA)
            continue
        x += 50
        for ends in (np.array(SEGMENTS[name], complex) for name in SIGNS[character]):
            a, b = x + 11 + 28 * ends.real + 6 * (0.5 - ends.imag) + 1j * (212 + 56 * ends.imag)
            step = (b - a) / abs(b - a)
            shape = np.array([a, a, b, b, b, a]) + step * np.array(
                [1, 4 + 3.3j, -4 + 3.3j, -1, -4 - 3.3j, 4 - 3.3j]
            )
            cv2.fillPoly(
                face, [(16 * np.c_[shape.real, shape.imag]).astype(np.int32)], ink, cv2.LINE_AA, 4
            )
    return _photographed(face, random)


def _from(photo: np.ndarray, at: complex) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.indices(photo.shape[:2], np.float32)
    return np.asarray(x) - float(at.real), np.asarray(y) - float(at.imag)


def bubble(photo: np.ndarray, at: complex, random: Random) -> np.ndarray:
    """An air bubble under the glass, centred on the pixel `at`."""
    (x, y), radius = _from(photo, at), random.uniform(30, 70)
    distance = np.hypot(x, y) / radius
    bend = np.where(distance < 1, 1.15 + 0.25 * distance**4, 1).astype(np.float32)
    bent = cv2.remap(
        photo, np.float32(at.real) + x * bend, np.float32(at.imag) + y * bend, cv2.INTER_LINEAR
    )
    dark = 1 - 0.5 * np.exp(-(((distance - 1) * radius / 3) ** 2))
    bright = 18 * (distance < 1) + 60 * np.exp(-(((distance - 0.9) * radius / 2) ** 2))
    return _photographed(bent * dark[..., None] + bright[..., None], random)


def reflection(photo: np.ndarray, at: complex, random: Random) -> np.ndarray:
    """A small one, of the camera's own lamp."""
    x, y = _from(photo, at)
    spot = np.exp(-(x * x + y * y) / (2 * random.uniform(6, 14) ** 2))
    return _photographed(photo + random.uniform(100, 220) * spot[..., None], random)


def torn(photo: np.ndarray, at: complex, random: Random) -> np.ndarray:
    """A frame that has slipped sideways from about `at` down, as when JPEG data is lost."""
    photo, row = photo.copy(), max(8 * (int(at.imag) // 8 + random.integers(-5, 6)), 0)
    photo[row:] = np.roll(photo[row:], 16 * random.choice([-4, -3, -2, -1, 1, 2, 3, 4]), axis=1)
    return photo


TROUBLES = {"Bubble": bubble, "Reflection": reflection, "Torn frame": torn}
