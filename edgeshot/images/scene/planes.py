"""Blurring, moving and resizing planes, each as a product of matrices.

Like `images.arrays`, this uses only what `graph.tracing.Tensor` has. A plane is (..., rows,
columns), and positions are in its pixels, from the middle of the first.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from edgeshot.images.arrays import gaussian, ramp

FRAME_SIDE = 224  # a frame is stretched to this square
GRID = FRAME_SIDE // 2  # and compared with the ground at this one
POSITIONS = np.arange(GRID, dtype=np.float32)
WIDE_BLUR = 4
FILL_PIXELS = 1.5  # a hole has this much of the mask on each of its four sides
_UP_TO = np.tri(GRID, dtype=np.float32)  # sums each line up to each of its pixels
HALVING = np.repeat(np.eye(GRID, dtype=np.float32), 2, axis=1) / 2  # (GRID, FRAME_SIDE)


def halved(frames: np.ndarray) -> np.ndarray:
    """From FRAME_SIDE to GRID."""
    return HALVING @ frames @ HALVING.T


def doubled(planes: np.ndarray) -> np.ndarray:
    """From GRID to FRAME_SIDE."""
    return (2 * HALVING.T) @ planes @ (2 * HALVING)


def blur(planes: np.ndarray, deviation: float) -> np.ndarray:
    """Take the Gaussian mean around each pixel of the grid."""
    for weights in _gaussian_factors(deviation):
        planes = weights @ planes @ weights.T
    return planes


@cache
def _gaussian_factors(deviation: float) -> list[np.ndarray]:
    """A wide blur is two narrower ones, with only a few points between them, which is quicker."""
    if deviation < WIDE_BLUR:
        return [gaussian(POSITIONS, POSITIONS, deviation)]
    each = deviation / 2**0.5
    points = np.linspace(0, GRID - 1, int(GRID / each) + 2, dtype=np.float32)
    return [gaussian(points, POSITIONS, each), gaussian(POSITIONS, points, each)]


def detail(planes: np.ndarray, deviation: float) -> np.ndarray:
    """Return what a blur of this deviation takes away."""
    return planes - blur(planes, deviation)


def filled(mask: np.ndarray) -> np.ndarray:
    """Fill the holes of a mask on the grid, which runs from 0 to 1."""
    vertically = np.minimum(_UP_TO @ mask, _UP_TO.T @ mask)
    sideways = np.minimum(mask @ _UP_TO, mask @ _UP_TO.T)
    return np.maximum(mask, ramp(np.minimum(vertically, sideways), FILL_PIXELS, 1))
