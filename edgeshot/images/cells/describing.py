"""A picture -> a grid of cells, each with its edges in four orientations, its light and its colour.

An edge's strength is measured against the light there, so night changes it little. Faint edges are
never scaled up to full strength, since an empty place is known by having few.
"""

from __future__ import annotations

from edgeshot.images.cells.sampling import chroma_of, cut, luma_of
from edgeshot.images.cells.state import (
    ACROSS,
    BRIGHTNESS,
    CELL,
    CHANNELS,
    DOWN,
    FALLING,
    FULL_SCORE,
    ORIENTATIONS,
    RED,
    RISING,
    Grid,
    Picture,
    Size,
    Totals,
    Work,
)
from edgeshot.kernels.integers import LARGEST_INT8, Q8_ONE, clamp, divide, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose

TAPS, TAP_SUM = 2 * CELL, 32  # a cell pools this many pixels each way, by weights 1, 3, 5, 7, 7...
DARK_LEVELS = 16  # added to the light, so that the noise of a dark place is no edge
HALF_CONTRAST = 60  # Q8: a gradient of this share of the light has half of the full energy
BRIGHTNESS_GAIN = 7  # its channel is this times the root of the light
CHROMA_GAIN, GREY_CHROMA = 450, 128  # their channels are this times the chroma over the light
STEEPEST_GRADE = 16


@kernel
def describe(picture: Picture, size: Size, pose: Pose, work: Work, grid: Size, out: Grid) -> None:
    """Make the grid of a part of the picture."""
    pixels = Size(CELL * grid.rows, CELL * grid.columns)
    cut(picture, size, pose, work.sampled, pixels)
    luma = luma_of(work.sampled, pixels)
    for row in range(grid.rows):
        for channel in range(ORIENTATIONS + 1):
            work.sums[channel, : pixels.columns].fill(0)
        for tap in range(TAPS):
            y = clamp(CELL * row - CELL // 2 + tap, 0, pixels.rows - 1)
            above, below = luma[max(y - 1, 0)], luma[min(y + 1, pixels.rows - 1)]
            _add_row(above, luma[y], below, _tap_weight(tap), work)
        _finish_row(work, pixels, row, out)


@kernel
def _tap_weight(tap: int) -> int:
    return 2 * min(tap, TAPS - 1 - tap) + 1


@kernel
def _add_row(above: Picture, here: Picture, below: Picture, weight: int, work: Work) -> None:
    """A gradient is the sum of one along an axis and one along a diagonal. Each adds its square."""
    left, right, upper, lower = here[0:], here[2:], above[1:], below[1:]
    across, down = work.sums[ACROSS, 1:], work.sums[DOWN, 1:]
    falling, rising = work.sums[FALLING, 1:], work.sums[RISING, 1:]
    for x in range(len(here) - 2):
        by_x, by_y = signed(right[x]) - left[x], signed(lower[x]) - upper[x]
        lead, shared = abs(by_x) - abs(by_y), min(abs(by_x), abs(by_y))
        on_axis, on_diagonal = weight * lead * lead, 2 * weight * shared * shared
        across[x] += on_axis if lead > 0 else 0
        down[x] += 0 if lead > 0 else on_axis
        falling[x] += on_diagonal if by_x ^ by_y >= 0 else 0
        rising[x] += 0 if by_x ^ by_y >= 0 else on_diagonal
    light = work.sums[BRIGHTNESS]
    for x in range(len(here)):
        light[x] += weight * here[x]


@kernel
def _finish_row(work: Work, pixels: Size, row: int, out: Grid) -> None:
    columns, sums = pixels.columns // CELL, work.sums
    cells = columns * (pixels.rows // CELL)
    for channel in range(ORIENTATIONS + 1):
        _pool(sums[channel, : pixels.columns])
    for column in range(columns):
        at, light = row * columns + column, sums[BRIGHTNESS, column] // (TAP_SUM * TAP_SUM)
        half = HALF_CONTRAST * (light + DARK_LEVELS) * TAP_SUM // Q8_ONE
        energy = half * half
        for channel in range(ORIENTATIONS):
            energy += sums[channel, column]
        gain = (LARGEST_INT8 << 16) // isqrt(energy)
        for channel in range(ORIENTATIONS):
            out[channel * cells + at] = gain * isqrt(sums[channel, column]) >> 16
        out[BRIGHTNESS * cells + at] = isqrt(BRIGHTNESS_GAIN * BRIGHTNESS_GAIN * light)
        gain = (CHROMA_GAIN << 10) // (light + 2 * DARK_LEVELS)
        for index in range(2):
            plane, x, y = chroma_of(work.sampled, pixels, index), 2 * column, 2 * row
            total = signed(plane[y, x]) + plane[y, x + 1] + plane[y + 1, x] + plane[y + 1, x + 1]
            chroma = gain * (total - 4 * GREY_CHROMA) + (1 << 11) >> 12
            out[(RED + index) * cells + at] = clamp(chroma, -LARGEST_INT8, LARGEST_INT8)


@kernel
def _pool(sums: Totals) -> None:
    """In place: from a sum for each pixel to one for each cell."""
    carried = 4 * sums[0]  # from the pixels left of the cell, where the first ones repeat
    for column in range(len(sums) // CELL):
        x = CELL * column
        a, b, c, d = sums[x], sums[x + 1], sums[x + 2], sums[x + 3]
        after = 3 * sums[x + 4] + sums[x + 5] if x + CELL < len(sums) else 4 * d
        sums[column] = carried + 5 * (a + d) + 7 * (b + c) + after
        carried = c + 3 * d


@kernel
def blend(cells: Grid, grid: Size, own: int, around: int, out: Grid) -> None:
    """Add shares (Q8) of each value and of a 3x3 blur there, to smooth a grid or to sharpen it."""
    rows, columns = grid.rows, grid.columns
    for line in range(CHANNELS * rows):
        row, start = line % rows, line * columns
        above = cells[start - (columns if row else 0) :]
        below = cells[start + (columns if row < rows - 1 else 0) :]
        here, target = cells[start:], out[start:]
        left = middle = signed(above[0]) + 2 * here[0] + below[0]
        for x in range(columns):
            ahead = min(x + 1, columns - 1)
            right = signed(above[ahead]) + 2 * here[ahead] + below[ahead]
            value = 16 * own * here[x] + around * (left + 2 * middle + right) + (1 << 11) >> 12
            target[x] = clamp(value, -LARGEST_INT8, LARGEST_INT8)
            left = middle
            middle = right


@kernel
def remove_means(cells: Grid, first_channel: int) -> None:
    """From that channel on. It undoes a change in the strength or the colour of the light."""
    count = len(cells) // CHANNELS
    for channel in range(first_channel, CHANNELS):
        plane, total = cells[channel * count :], 0
        for index in range(count):
            total += plane[index]
        mean = divide(total + (count // 2 if total > 0 else -(count // 2)), count)
        for index in range(count):
            plane[index] = clamp(plane[index] - mean, -LARGEST_INT8, LARGEST_INT8)


@kernel
def squared_distance(one: Grid, other: Grid) -> int:
    total = 0
    for index in range(len(one)):
        difference = signed(one[index]) - other[index]
        total += difference * difference
    return total


@kernel
def grade(value: int, needed: int) -> int:
    """A score that is one half where `value` is `needed`: r**4 / (1 + r**4), for their ratio r."""
    ratio = min(wide(Q8_ONE) * max(value, 0) // max(needed, 1), STEEPEST_GRADE * Q8_ONE)
    one = wide(Q8_ONE * Q8_ONE) * (Q8_ONE * Q8_ONE)
    return FULL_SCORE - signed(FULL_SCORE * one // (ratio * ratio * ratio * ratio + one))
