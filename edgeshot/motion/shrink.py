"""Exact area averaging of a grey frame to any size. `shrink_tuned.c` takes a row at a time."""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import copy
from edgeshot.kernels.jit import kernel


@kernel
def shrink(frame: np.ndarray, out: np.ndarray, sums: np.ndarray) -> None:
    """Make each pixel of `out` the rounded mean of the part of `frame` that it covers.

    Down a column, a source pixel is `rows` units tall and an output pixel `height`; across a
    row they are `columns` and `width` wide. So every overlap is a whole number. `sums` is uint32
    scratch of any length: that many source columns are summed downwards at a time.
    """
    height, width = frame.shape
    rows, columns = out.shape
    if frame.shape == out.shape:
        copy(out.reshape(out.size), frame.reshape(frame.size))
        return
    area = width * height
    inverse = (
        1 / area
    )  # a sum is far below 2**52, so with half added, its product has the right floor
    for y in range(rows):
        upper, lower = y * height, (y + 1) * height
        target = out[y]
        x, lacking, total = 0, width, area // 2  # the output pixel, its width to come, and its sum
        for start in range(0, width, len(sums)):
            count = min(len(sums), width - start)
            for index in range(count):
                sums[index] = 0
            for row in range(upper // rows, (lower + rows - 1) // rows):
                overlap = np.uint32(min(lower, (row + 1) * rows) - max(upper, row * rows))
                source = frame[row, start:]
                for index in range(count):
                    sums[index] += np.uint32(overlap * source[index])
            for index in range(count):
                unused = columns  # of this source column's width
                while unused >= lacking:
                    target[x] = int((total + lacking * sums[index] + 0.5) * inverse)
                    unused -= lacking
                    x, lacking, total = x + 1, width, area // 2
                total += unused * sums[index]
                lacking -= unused
