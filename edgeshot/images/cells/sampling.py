"""Cutting one picture out of another: moved, scaled and turned.

A Pose is in UNITs of the picture's width and its height.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np

from edgeshot.images.cells.state import UNIT, UNIT_BITS, Picture, Size
from edgeshot.kernels.annotations import Shape
from edgeshot.kernels.integers import Q8_ONE, clamp, divide, signed
from edgeshot.kernels.jit import inlined, kernel
from edgeshot.kernels.pose import Pose

PIXEL_BITS = 16  # of a position's fraction of a pixel

Source = Annotated[np.ndarray, Shape("u1", "height", "width")]
Target = Annotated[np.ndarray, Shape("u1", "rows", "columns")]


@kernel
def upright(width: int, height: int) -> Pose:
    """A rectangle in the middle."""
    return Pose(UNIT // 2, UNIT // 2, width, 0, 0, height)


@inlined
def luma_of(picture: Picture, size: Size) -> Source:
    return picture[: size.rows * size.columns].reshape(size.rows, size.columns)


@inlined
def chroma_of(picture: Picture, size: Size, index: int) -> Source:
    """The red one is 0, and the blue one 1."""
    rows, columns = size.rows // 2, size.columns // 2
    start = (4 + index) * rows * columns
    return picture[start : start + rows * columns].reshape(rows, columns)


@kernel
def cut(picture: Picture, size: Size, pose: Pose, out: Picture, out_size: Size) -> None:
    """Past the picture's edge, its last pixels repeat. Halve first, to shrink by over two."""
    _sample(luma_of(picture, size), pose, luma_of(out, out_size))
    for index in range(2):
        _sample(chroma_of(picture, size, index), pose, chroma_of(out, out_size, index))


@kernel
def _sample(source: Source, pose: Pose, target: Target) -> None:
    """Bilinear interpolation."""
    height, width = source.shape
    rows, columns = target.shape
    x_scale, y_scale = width << PIXEL_BITS - UNIT_BITS, height << PIXEL_BITS - UNIT_BITS
    x_across = divide(pose.across_x * x_scale, columns)
    y_across = divide(pose.across_y * y_scale, columns)
    x_down, y_down = divide(pose.down_x * x_scale, rows), divide(pose.down_y * y_scale, rows)
    half = 1 << PIXEL_BITS - 1
    left = pose.x * x_scale - half - (x_across * (columns - 1) + x_down * (rows - 1) >> 1)
    top = pose.y * y_scale - half - (y_across * (columns - 1) + y_down * (rows - 1) >> 1)
    for row in range(rows):
        x, y = left + row * x_down, top + row * y_down
        if y_across:
            for column in range(columns):
                v = _within(y + column * y_across, height)
                u = _within(x + column * x_across, width)
                target[row, column] = _between(source[v >> 8], source[(v >> 8) + 1], u, v & 255)
        else:  # the same, for a row that lies level
            level = _within(y, height)
            upper, lower = source[level >> 8], source[(level >> 8) + 1]
            for column in range(columns):
                at = _within(x + column * x_across, width)
                target[row, column] = _between(upper, lower, at, level & 255)


@kernel
def _within(position: int, pixels: int) -> int:
    """Q8, and short of the last pixel."""
    return clamp(position >> PIXEL_BITS - 8, 0, (pixels - 1) * Q8_ONE - 1)


@kernel
def _between(upper: Picture, lower: Picture, at: int, down: int) -> int:
    x, right = at >> 8 & 0xFFFF, at & 255  # the mask tells the compiler that it is not negative
    above = Q8_ONE * signed(upper[x]) + right * (signed(upper[x + 1]) - upper[x])
    below = Q8_ONE * signed(lower[x]) + right * (signed(lower[x + 1]) - lower[x])
    return Q8_ONE * above + down * (below - above) + (1 << 15) >> 16


@kernel
def halve(picture: Picture, size: Size, out: Picture) -> Size:
    """Its sides must be multiples of four. `out` may be the picture itself."""
    half = Size(size.rows // 2, size.columns // 2)
    _halve_plane(luma_of(picture, size), luma_of(out, half))
    for index in range(2):
        _halve_plane(chroma_of(picture, size, index), chroma_of(out, half, index))
    return half


@kernel
def _halve_plane(source: Source, target: Target) -> None:
    for y in range(len(target)):
        upper, lower, out = source[2 * y], source[2 * y + 1], target[y]
        for x in range(len(out)):
            total = signed(upper[2 * x]) + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            out[x] = total + 2 >> 2
