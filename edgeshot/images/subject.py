"""Finding the subject of a picture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.images.arrays import (
    LUMA,
    TINY,
    centre_weights,
    cosines,
    gradients,
    plane_sums,
    unit_length,
)
from edgeshot.images.warp import centres

HUES = 6
CORNER_SIDE = 2  # pixels along the side of the four squares that show the ground
HALF_PLAIN_RATIO = 120  # the ground is half plain when the subject's energy is this times its own
NOISE_FRACTION = 0.1  # gradients under this share of a typical edge's do not place the window
WINDOW_DEVIATIONS = 2.3  # the window's half side, in standard deviations of where the edges lie
ASPECT_KEPT = 0.7  # 1 keeps the subject's aspect; 0 stretches it to a square
SLANT_REMOVED = 0.6
MIN_CHROMA = 0.1  # chroma under this may be a cast of the light
HALF_CHROMA = 0.04  # the mean chroma at which a hue counts half
HUE_WEIGHT = 0.3
TONE_WEIGHT = 0.1
THICKEST_STROKE = 0.058  # area over outline, relative to the window
SOLIDITY_WEIGHT = 0.3
SOLIDITY_LOWER_BOUNDS = (
    0,
    -SOLIDITY_WEIGHT / 2,
    0,
)  # the last features; only their cosine can be negative
HUE_FILTERS = np.stack([cosines(HUES, channel / 3) for channel in range(3)], axis=1)


class Subject(NamedTuple):
    """What is measured once in a picture, however often it is then augmented."""

    plane: np.ndarray  # one channel, with the ground at zero
    x: np.ndarray  # the window's centre,
    y: np.ndarray
    half_width: np.ndarray  # size
    half_height: np.ndarray
    slant: np.ndarray  # and slant
    plainness: np.ndarray  # 1 for a mark on a plain ground, 0 for a scene
    polarity: np.ndarray  # 1 if surely above the ground, -1 if surely below
    appearance: np.ndarray  # the features that augmenting leaves alone: colours and build


def find_subject(rgb: np.ndarray) -> Subject:
    """From pictures x 3 x side x side, 0 to 1."""
    sharp = _best_channel(rgb - _in_corners(rgb))
    plane = _blur(sharp)
    energy = plane * plane
    peak = plane_sums(energy * energy) / (plane_sums(energy) + TINY)
    plainness = 1 / (1 + np.square(HALF_PLAIN_RATIO * _in_corners(sharp * sharp) / (peak + TINY)))
    skew = plane_sums(energy * plane) / (plane_sums(energy) * np.sqrt(peak) + TINY)
    x, y, width, height, slant = _window(plane, plainness)
    solidity = SOLIDITY_WEIGHT * plainness.reshape(-1, 1) * _solidity(energy, peak, width * height)
    appearance = [_colours(rgb, x, y, width, height), solidity]
    polarity = plainness * np.tanh(10 * skew)
    return Subject(
        plane, x, y, width, height, slant, plainness, polarity, np.concatenate(appearance, 1)
    )


def _best_channel(offsets: np.ndarray) -> np.ndarray:
    """The mix of red, green and blue that varies most, so that a colour's edge is not lost."""
    side = offsets.shape[-1]
    offsets = offsets.reshape(-1, 3, side * side)
    spread = offsets @ offsets.transpose(0, 2, 1)
    mix = unit_length((spread @ LUMA).reshape(-1, 3)).reshape(-1, 1, 3) @ spread
    return (unit_length(mix.reshape(-1, 3)).reshape(-1, 1, 3) / 3**0.5 @ offsets).reshape(
        -1, side, side
    )


def _window(plane: np.ndarray, plainness: np.ndarray) -> tuple[np.ndarray, ...]:
    """From the moments of the edges. A scene's fill it, so its window is about all of it."""
    size = gradients(plane)[2]
    size = (
        np.maximum(size - NOISE_FRACTION * plane_sums(size * size) / (plane_sums(size) + TINY), 0)
        + TINY
    )
    at = centres(plane.shape[-1])[1:-1]
    powers = np.stack([at**0, at, at**2]) * centre_weights(at**2, plainness, 0.55)
    sums = (powers @ size @ powers.transpose(0, 2, 1)).reshape(-1, 1, 9)
    x, xx, y, xy, yy = (sums[:, :, i : i + 1] / sums[:, :, :1] for i in (1, 2, 3, 4, 6))
    xx, xy, yy = xx - x * x + 1e-3, xy - x * y, yy - y * y + 1e-3
    slant = SLANT_REMOVED * plainness * xy / yy
    xx = xx - 2 * slant * xy + slant * slant * yy
    scale = WINDOW_DEVIATIONS * (0.85 + 0.15 * plainness) * ((xx + yy) / 2) ** (ASPECT_KEPT / 2)
    width, height = (scale * variance ** ((1 - ASPECT_KEPT) / 2) for variance in (xx, yy))
    return x, y, width, height, slant


def _colours(
    rgb: np.ndarray, x: np.ndarray, y: np.ndarray, width: np.ndarray, height: np.ndarray
) -> np.ndarray:
    """The hues that the window has more of than the ground; and, faintly, all its hues and tone."""
    side = rgb.shape[-1] // 2
    pixels = rgb[:, :, ::2, ::2].reshape(-1, 3, side * side)
    across, down = (
        np.exp(-3 * np.square((centres(side) - at) / reach)) + TINY
        for at, reach in ((x, width), (y, height))
    )
    weights = down.transpose(0, 2, 1) * across
    weights = (weights / plane_sums(weights)).reshape(-1, side * side, 1)

    hues = np.maximum(HUE_FILTERS @ pixels - MIN_CHROMA, 0)
    inside = (hues @ weights).reshape(-1, HUES)
    backdrop = _in_corners(hues.reshape(-1, HUES, side, side), CORNER_SIDE // 2).reshape(-1, HUES)
    extra = np.maximum(inside - backdrop, 0)
    tone = (LUMA.T @ (pixels @ weights)).reshape(-1, 1)
    faint = TONE_WEIGHT * np.concatenate([tone, 1 - tone], 1)
    return np.concatenate(
        [HUE_WEIGHT * extra / (extra + HALF_CHROMA) + TONE_WEIGHT * inside, faint], 1
    )


def _solidity(energy: np.ndarray, peak: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Whether a mark is strokes or a solid, and how far a solid's tone is from the ground's."""
    ink = np.tanh(25 * energy / (peak + TINY))
    outline = plane_sums(gradients(ink)[2]) * np.sqrt(area) * ink.shape[-1]
    solid = 0.5 + 0.5 * np.tanh(3 * (plane_sums(ink) / (outline + TINY) / THICKEST_STROKE - 1))
    tone = 2 * np.sqrt(peak)
    return np.concatenate([1 - solid, solid * np.cos(tone), solid * np.sin(tone)], 1).reshape(-1, 3)


def _in_corners(planes: np.ndarray, corner: int = CORNER_SIDE) -> np.ndarray:
    ends = np.zeros((1, planes.shape[-1]), np.float32)
    ends[:, :corner] = ends[:, -corner:] = 0.5 / corner
    return ends @ planes @ ends.T


def _blur(plane: np.ndarray) -> np.ndarray:
    plane = plane[:, :-2] + plane[:, 2:] + 2 * plane[:, 1:-1]
    return (plane[:, :, :-2] + plane[:, :, 2:] + 2 * plane[:, :, 1:-1]) / 16
