"""Light, a poor camera, and what gets between it and a meter. Pictures are float32, grey or RGB."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from tools.meters.typefaces import Random


class Trouble(NamedTuple):
    picture: np.ndarray
    harm: np.ndarray  # from 0 to 1: how much of each pixel is lost, or is out of its place
    displaces: bool


def _like(picture: np.ndarray, plane: np.ndarray) -> np.ndarray:
    return plane if picture.ndim == 2 else cv2.merge([plane] * 3)


def _grid(picture: np.ndarray, at: complex) -> tuple[np.ndarray, np.ndarray]:
    """Each column's x and each row's y, from a point."""
    x, y = (np.arange(side, dtype=np.float32) for side in picture.shape[1::-1])
    return x - np.float32(at.real), y[:, None] - np.float32(at.imag)


def _anywhere(picture: np.ndarray, random: Random) -> complex:
    return complex(*random.random(2) * picture.shape[1::-1])


def clouds(picture: np.ndarray, size: float, random: Random) -> np.ndarray:
    """Smooth noise of about unit strength."""
    coarse = random.standard_normal(
        [int(side / size) + 2 for side in picture.shape[:2]], np.float32
    )
    return cv2.resize(coarse, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _half_plane(picture: np.ndarray, at: complex, angle: float, softness: float) -> np.ndarray:
    x, y = _grid(picture, at)
    right, down = (np.array([np.cos(angle), np.sin(angle)]) / softness).tolist()
    return np.clip(right * x + (down * y + 0.5), 0, 1)


def soiled(picture: np.ndarray, random: Random) -> np.ndarray:
    """With specks, glints and scratches, none of which hides a digit."""
    marks = np.zeros(picture.shape[:2], np.uint8)
    for _ in range(random.poisson(marks.size / 900 * random.random() ** 2)):
        at, size = _anywhere(picture, random), np.exp(random.uniform((-0.5, -1), (2, 0.5)))
        axes, angle = tuple(size.astype(int).tolist()), random.choice([0, random.uniform(0, 180)])
        level = random.uniform(30, 255)
        cv2.ellipse(marks, (int(at.real), int(at.imag)), axes, angle, 0, 360, (level,), -1)
    cover = _like(picture, marks * np.float32(random.uniform(0.2, 0.9) / 255))
    return picture + cover * (np.float32(random.random() < 0.6) - picture)


def lit(picture: np.ndarray, random: Random) -> np.ndarray:
    """Unevenly, with a shadow or a wide reflection, and through haze."""
    light = np.exp(clouds(picture, random.uniform(25, 120), random) * (0.35 * random.random() ** 2))
    angle, softness = random.uniform(0, 7), np.exp(random.uniform(1, 5))
    edge = _half_plane(picture, _anywhere(picture, random), angle, softness) * random.random() ** 2
    if random.random() < 0.55:
        return picture * _like(picture, light * (1 - 0.7 * edge))
    haze = _like(picture, 0.6 * edge + 0.35 * random.random() ** 2)
    return (picture + haze * (1 - picture)) * _like(picture, light)


def photographed(picture: np.ndarray, coarsest: float, random: Random) -> np.ndarray:
    """Return uint8 of the same shape, which has been shrunk by up to `coarsest` on the way."""
    size = picture.shape[1::-1]
    shrink = coarsest ** (random.random() ** 1.5)
    small = cv2.resize(
        picture, [round(side / shrink) for side in size], interpolation=cv2.INTER_AREA
    )
    blur = 0.3 + random.random() ** 3 * 0.45 * coarsest / shrink
    small = cv2.GaussianBlur(small, (0, 0), blur, sigmaY=blur * random.uniform(0.7, 1.4))
    if random.random() < 0.3:  # a camera that sharpens
        small += random.uniform(0, 1.8) * (small - cv2.GaussianBlur(small, (0, 0), 1.5))
    exposure = np.exp(random.normal(-0.1, 0.2)) * (0.35 if random.random() < 0.1 else 1)
    if picture.ndim == 3:
        tint = np.exp(random.normal(0, 0.2 * random.random(), 3))
        saturation = random.uniform(0.3, 1.3)
        mixing = saturation * np.eye(3) + (1 - saturation) / 3
        small = cv2.transform(small, tint[:, None] * mixing)
    noise = random.standard_normal(small.shape[:2], np.float32) * (
        0.003 + 0.05 * random.random() ** 3
    )
    small = np.maximum(small * np.float32(exposure) + _like(small, noise * np.float32(exposure)), 0)
    photo = cv2.convertScaleAbs(cv2.pow(small, random.uniform(0.7, 1.3)), alpha=255)
    if random.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 90))]
        photo = cv2.imdecode(cv2.imencode(".jpg", photo, quality)[1], cv2.IMREAD_UNCHANGED)
    return cv2.resize(photo, size)


def _bubble(picture: np.ndarray, at: complex, size: float, random: Random) -> Trouble:
    """Or a drop. It is a lens with a rim."""
    x, y = _grid(picture, at)
    radius = size * random.uniform(0.3, 1.7)
    distance = np.hypot(x, y * np.float32(random.uniform(0.75, 1.3))) / np.float32(radius)
    inside, power = (
        (distance < 1).astype(np.float32),
        random.choice([-0.6, 1]) * random.uniform(0.1, 0.5),
    )
    bend = 1 + inside * np.float32(power) * (1 + random.uniform(0, 2) * distance**4) / 1.5
    to_x, to_y = np.float32(at.real) + x * bend, np.float32(at.imag) + y * bend
    bent = cv2.remap(picture, to_x, to_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    width = random.uniform(0.8, 3.5) / radius
    dark = 1 - random.uniform(0.15, 0.8) * np.exp(-np.square((distance - 1) / width))
    glint = random.uniform(0, 0.4) * np.exp(-np.square((distance - 1) / width + 1.5))
    bright = glint + random.uniform(-0.02, 0.12) * inside
    return Trouble(bent * _like(picture, dark) + _like(picture, bright), inside, True)


def reflection(picture: np.ndarray, at: complex, size: float, random: Random) -> Trouble:
    """Of a lamp."""
    x, y = _grid(picture, at)
    wide, tall = (size * np.exp(random.uniform(-2.1, -0.6) + random.normal(0, 0.25, 2))).tolist()
    spot = np.exp(-np.square(x / wide)) * np.exp(-np.square(y / tall))
    spot *= np.float32(np.exp(random.uniform(-1.1, 1.2)))
    return Trouble(picture + _like(picture, spot), np.clip(3 * spot - 0.3, 0, 1), False)


def _cover(picture: np.ndarray, at: complex, size: float, random: Random) -> Trouble:
    """Dirt, an insect, a label or a finger."""
    x, y = _grid(picture, at)
    wide, tall = (size * np.exp(random.uniform(-1.7, 0.2) + random.normal(0, 0.4, 2))).tolist()
    if random.random() < 0.35:
        distance = np.maximum(np.abs(x / wide), np.abs(y / tall))
    else:
        distance = np.hypot(x / wide, y / tall) + 0.15 * clouds(picture, float(wide), random)
    cover = np.clip((1 - distance) * random.uniform(2, 20) + 0.5, 0, 1)
    level = np.clip(random.uniform(-0.2, 1.4), 0, 1.2) + 0.04 * clouds(picture, 6, random)
    change = _like(picture, cover) * (_like(picture, level.astype(np.float32)) - picture)
    return Trouble(picture + change, cover, False)


def _mist(picture: np.ndarray, at: complex, size: float, random: Random) -> Trouble:
    x, y = _grid(picture, at)
    cover = np.clip(3 - 3 * np.hypot(x, y) / np.float32(size * random.uniform(0.6, 2.5)), 0, 1)
    misted = cv2.blur(picture, (int(size * random.uniform(0.4, 0.9)),) * 2)
    misted = misted + random.uniform(0, 0.4) * (1 - misted)
    return Trouble(picture + _like(picture, cover) * (misted - picture), cover, False)


def _tear(picture: np.ndarray, at: complex, size: float, random: Random) -> Trouble:
    """Past a line at any angle to the row, the frame has slipped along it or is lost."""
    angle = random.choice([0, np.pi]) + random.normal(0, 0.6 * random.integers(2))
    slip = random.choice([-1, 1]) * size * random.uniform(0.22, 2) * np.exp(1j * angle)
    past = _half_plane(picture, at, angle + np.pi / 2, 0.1)
    other = np.roll(picture, (round(slip.imag), round(slip.real)), (0, 1))
    other = other * (random.random() < 0.85) + np.float32(
        random.normal(0, 0.1) * random.integers(2)
    )
    return Trouble(picture + _like(picture, past) * (other - picture), past, True)


def troubled(picture: np.ndarray, at: complex, size: float, random: Random) -> Trouble:
    """With one trouble about `at`. `size` is that of a digit's place, or a dial's radius."""
    kinds = (
        _bubble,
        _bubble,
        _bubble,
        reflection,
        reflection,
        reflection,
        _cover,
        _cover,
        _tear,
        _tear,
        _mist,
    )
    trouble = kinds[random.integers(len(kinds))](picture, at, float(size), random)
    return trouble._replace(picture=trouble.picture.astype(np.float32))
