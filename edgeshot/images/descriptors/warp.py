"""Reading a picture between its pixels, and the random grids that augment one.

Coordinates run from -1 to 1 between a picture's outer edges.
"""

from __future__ import annotations

from functools import singledispatch
from typing import Any

import numpy as np

from edgeshot.images.hyperparameters import Hyperparameters

Grid = tuple[np.ndarray, np.ndarray]  # x and y, which broadcast to (pictures, rows, columns)

# The elastic warp moves KNOTS x KNOTS points at random, and spreads each move with a Gaussian.
KNOTS = 4
KNOT_DEVIATION = 0.6  # the Gaussian's standard deviation, in distances between knots
SPAN = 2  # a picture's side in these coordinates; a recipe's distances are fractions of it
JITTER_SHIFT = 0.7  # the largest shift in these coordinates, for a zoom of up to 1


def centres(count: int) -> np.ndarray:
    """Return the coordinates of the centres of `count` pixels in a row, (count,)."""
    return (2 * np.arange(count, dtype=np.float32) + 1) / count - 1


@singledispatch
def sample(planes: Any, x: Any, y: Any) -> np.ndarray:
    """Interpolate `planes`, (pictures, side, side), bilinearly, with zero outside them.

    `x` and `y` broadcast to (pictures, rows, columns), which is the shape of the result.
    `graph.tracing` registers the version that writes a GridSample node.
    """
    count, side = planes.shape[:2]
    # A border of zeros, with one more after it for the right and lower neighbours of its pixels.
    stride = side + 3
    padded = np.zeros((count, stride, stride), np.float32)
    padded[:, 1:-2, 1:-2] = planes
    x, y = (np.clip(axis * (side / 2) + (side + 1) / 2, 0, side + 1) for axis in (x, y))
    left, top = np.floor(x), np.floor(y)
    index = (top * stride + left).astype(np.intp) + np.arange(count)[:, None, None] * stride**2
    upper_left, upper_right, lower_left, lower_right = (
        padded.ravel()[offset:].take(index) for offset in (0, 1, stride, stride + 1)
    )
    x -= left
    upper = upper_left + x * (upper_right - upper_left)
    lower = lower_left + x * (lower_right - lower_left)
    return upper + (y - top) * (lower - upper)


def random_grids(
    points: np.ndarray, count: int, recipe: Hyperparameters, random: np.random.Generator
) -> Grid:
    """Distort a square grid in `count` random ways, within the recipe's limits.

    `points`, (n,), are the grid's coordinates along each axis. Returns x and y, each (count, n, n).
    """
    draws = random.uniform(-1, 1, (7, count, 1, 1)).astype(np.float32)
    rotation, shear, zoom_x, flip, zoom_y, shift_x, shift_y = draws
    angle, slant = rotation * float(np.radians(recipe.rotation)), shear * recipe.shear
    x = points * (1 + recipe.zoom * zoom_x) * (np.sign(flip) if recipe.flip else 1)
    y = points[:, None] * (1 + recipe.zoom * zoom_y)
    grid = (
        x * np.cos(angle) + (SPAN * recipe.shift * shift_x - y * np.sin(angle + slant)),
        x * np.sin(angle) + (SPAN * recipe.shift * shift_y + y * np.cos(angle + slant)),
    )
    if recipe.elastic:
        weights = knot_weights(len(points))
        for axis in grid:
            moves = random.uniform(-SPAN, SPAN, (count, KNOTS, KNOTS)).astype(np.float32)
            axis += weights @ (recipe.elastic * moves) @ weights.T
    return grid


def knot_weights(points: int) -> np.ndarray:
    """Return how far each of a line's points follows each knot, (points, KNOTS)."""
    distances = np.linspace(0, KNOTS - 1, points)[:, None] - np.arange(KNOTS)
    weights = np.exp(-np.square(distances) / (2 * KNOT_DEVIATION**2))
    return (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)


def eased(grid: Grid, undistorted: Grid, shares: np.ndarray) -> Grid:
    """Take back each picture's share, (pictures, 1, 1), of its grid's distortion."""
    x, y = (axis + shares * (own - axis) for axis, own in zip(grid, undistorted, strict=True))
    return x, y


def jittered(grid: Grid, limits: np.ndarray, random: np.random.Generator) -> Grid:
    """Zoom and shift each picture's grid at random, by up to its limit, (pictures, 1, 1)."""
    zoom, right, down = limits * random.uniform(-1, 1, (3, *limits.shape)).astype(np.float32)
    x, y = grid
    return x * (1 + zoom) + JITTER_SHIFT * right, y * (1 + zoom) + JITTER_SHIFT * down


def distorted(
    planes: np.ndarray, recipe: Hyperparameters, random: np.random.Generator
) -> np.ndarray:
    """Warp each of (pictures, channels, side, side) at random, repeating the pixels at its edge."""
    points = centres(planes.shape[-1])
    grid = random_grids(points, len(planes), recipe, random)
    x, y = (np.clip(axis, points[0], points[-1]) for axis in grid)
    return np.stack([sample(channel, x, y) for channel in planes.swapaxes(0, 1)], axis=1)
