"""Reading a picture between its pixels, and the random grids that augment one.

Coordinates run from -1 to 1 between a picture's outer edges.
"""

from __future__ import annotations

from functools import singledispatch
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from edgeshot.images.recipe import Recipe


Grid = tuple[np.ndarray, np.ndarray]  # x and y, each pictures x rows x columns
KNOTS = 4  # along a side, of the elastic warp


def centres(count: int) -> np.ndarray:
    """Of that many pixels in a row."""
    return (2 * np.arange(count, dtype=np.float32) + 1) / count - 1


@singledispatch
def sample(planes: Any, x: Any, y: Any) -> np.ndarray:
    """Bilinear, with zero outside. `planes` are square, one for each grid."""
    count, side = planes.shape[:2]
    stride = side + 3
    padded = np.zeros((count, stride, stride), np.float32)
    padded[:, 1:-2, 1:-2] = planes
    x, y = (np.clip(at * (side / 2) + (side + 1) / 2, 0, side + 1) for at in (x, y))
    left, top = np.floor(x), np.floor(y)
    corner = (top * stride + left).astype(np.intp) + np.arange(count)[:, None, None] * stride**2
    a, b, c, d = (padded.ravel()[offset:].take(corner) for offset in (0, 1, stride, stride + 1))
    x -= left
    upper, lower = a + x * (b - a), c + x * (d - c)
    return upper + (y - top) * (lower - upper)


def random_grids(at: np.ndarray, count: int, recipe: Recipe, random: np.random.Generator) -> Grid:
    """The square grid with coordinates `at`, distorted in `count` ways."""
    draws = random.uniform(-1, 1, (7, count, 1, 1)).astype(np.float32)
    turn, slant = draws[0] * float(np.radians(recipe.rotation)), draws[1] * recipe.shear
    x = at * (1 + recipe.zoom * draws[2]) * (np.sign(draws[3]) if recipe.flip else 1)
    y = at[:, None] * (1 + recipe.zoom * draws[4])
    grid = (
        x * np.cos(turn) + (2 * recipe.shift * draws[5] - y * np.sin(turn + slant)),
        x * np.sin(turn) + (2 * recipe.shift * draws[6] + y * np.cos(turn + slant)),
    )
    if recipe.elastic:
        bumps = np.exp(
            -np.square(np.linspace(0, KNOTS - 1, len(at))[:, None] - np.arange(KNOTS)) / 0.72
        )
        bumps = (bumps / np.linalg.norm(bumps, axis=1, keepdims=True)).astype(np.float32)
        for axis in grid:
            pushes = random.uniform(-2, 2, (count, KNOTS, KNOTS)).astype(np.float32)
            axis += bumps @ (recipe.elastic * pushes) @ bumps.T
    return grid
