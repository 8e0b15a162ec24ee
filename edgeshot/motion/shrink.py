"""Exact area averaging of a grey frame to any size."""

from __future__ import annotations

import numpy as np

from edgeshot.jit import kernel
from edgeshot.sparse.integers import isqrt

MIN_CELLS = 4  # along either side: one patch


@kernel
def grid(cells: int, width: int, height: int) -> tuple[int, int]:
    """The rows and columns of at most `cells` cells that are nearest to square on this frame."""
    columns = (isqrt(4 * cells * width // height) + 1) // 2
    columns = min(max(columns, MIN_CELLS), cells // MIN_CELLS)
    return cells // columns, columns


@kernel
def shrink(frame: np.ndarray, out: np.ndarray, strip: np.ndarray) -> None:
    """Each pixel of `out` becomes the rounded mean of the part of `frame` that it covers.

    Down a column, a source pixel is `rows` units tall and an output pixel `height`; across a
    row they are `columns` and `width` wide. So every overlap is a whole number.
    """
    height, width = frame.shape
    rows, columns = out.shape
    area = width * height
    for y in range(rows):
        upper, lower = y * height, (y + 1) * height
        target = out[y]
        x, room, total = 0, width, area // 2
        for start in range(0, width, len(strip)):
            count = min(len(strip), width - start)
            for index in range(count):
                strip[index] = 0
            for row in range(upper // rows, (lower + rows - 1) // rows):
                overlap = np.uint32(min(lower, (row + 1) * rows) - max(upper, row * rows))
                source = frame[row, start:]
                for index in range(count):
                    strip[index] += np.uint32(overlap * source[index])
            for index in range(count):
                rest = columns
                while rest >= room:
                    target[x] = np.uint64(total + room * strip[index]) // np.uint64(area)
                    rest -= room
                    x, room, total = x + 1, width, area // 2
                total += rest * strip[index]
                room -= rest
