"""Sliding each thing's template over a frame, at every place and at several sizes.

A level is the frame as a grid, each with half the cells of the one two before it. Grids are
sharpened, which takes out what neighbouring cells of any scene share, and a match is the
correlation of a template with the cells under it.
"""

from __future__ import annotations

from edgeshot.images.cells.describing import blend, describe, grade
from edgeshot.images.cells.sampling import halve, upright
from edgeshot.images.cells.state import (
    CELL,
    CHANNELS,
    NO_CLASS,
    UNIT,
    Area,
    Grid,
    Learnt,
    Picture,
    Row,
    Size,
    Totals,
    Work,
)
from edgeshot.kernels.integers import Q8_ONE, clamp, divide, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose

FINEST_CELLS, LEVELS = 4800, 15  # the first level of a 4:3 frame has 80 x 60 cells
ROOT_HALF = 181  # Q8
LEVELS_EACH_WAY = 3  # so a thing is found from 0.6 to 1.7 times as large as it was
WIDEST_ASPECT = 4
SHARPENING = 225  # Q8: the share of the blurred grid that is taken away
QUIET_ENERGY = 100  # added for each cell, so that the noise of a plain wall matches nothing
SECOND_SHARE = 102  # Q8: a thing matches several examples of its class, and a stranger often one
SIDE_STEP = 8  # a frame's sides are multiples of this, so that it can be halved twice
MOST_OVERLAP = 64  # Q8: a match with more of a thing's width and height in common is of that thing


@kernel
def cells_at(level: int) -> int:
    return (ROOT_HALF * FINEST_CELLS // Q8_ONE if level % 2 else FINEST_CELLS) >> level // 2


@kernel
def grid_at(level: int, aspect: int) -> Size:
    """It has a cell more on each side, for a thing that is partly out of view. `aspect` is Q8."""
    columns = isqrt(4 * cells_at(level) * aspect // Q8_ONE) + 1 >> 1
    rows = isqrt(4 * cells_at(level) * Q8_ONE // aspect) + 1 >> 1
    return Size(rows + 2, columns + 2)


@kernel
def size_at(level: int, aspect: int) -> Size:
    """Of a frame that has about the pixels of a level, and no more."""
    grid, step = grid_at(level, aspect), SIDE_STEP // CELL
    rows = max((grid.rows - 1) // step, 1)
    columns = clamp(divide(2 * rows * aspect + Q8_ONE, 2 * Q8_ONE), 1, (grid.columns - 1) // step)
    return Size(SIDE_STEP * min(rows, WIDEST_ASPECT * columns), SIDE_STEP * columns)


@kernel
def sharp_grid(picture: Picture, size: Size, pose: Pose, work: Work, grid: Size) -> None:
    """Into `work.cells[0]`."""
    describe(picture, size, pose, work, grid, work.cells[1])
    blend(work.cells[1], grid, Q8_ONE, -SHARPENING, work.cells[0])


@kernel
def search(learnt: Learnt, work: Work, frame: Picture, size: Size, avoided: Area) -> None:
    """Write each row's best correlation outside `avoided` to `work.marks`, and where that is."""
    work.marks.fill(0)
    aspect, shrunk = Q8_ONE * size.columns // size.rows, Size(size.rows, size.columns)
    for level in range(learnt.header[0].finest, LEVELS):
        is_described, grid = False, grid_at(level, aspect)
        for example in range(signed(learnt.header[0].examples)):
            row = learnt.rows[example]
            is_near = row.class_id != NO_CLASS and abs(row.level - level) <= LEVELS_EACH_WAY
            if not is_near or row.rows > grid.rows or row.columns > grid.columns:
                continue
            if not is_described:
                while is_too_fine(shrunk, grid):
                    shrunk = halved_again(frame, size, shrunk, work)
                if shrunk.rows == size.rows:
                    _describe_level(frame, size, work, grid)
                else:
                    _describe_level(work.halved, shrunk, work, grid)
                is_described = True
            _correlate(learnt.grids[example], row, work.cells[0], grid, work.totals[0])
            _keep_best(row, work, example, grid, avoided)


@kernel
def is_too_fine(size: Size, grid: Size) -> bool:
    """Whether a frame should be halved, and can be, before it is described."""
    return size.columns >= 2 * CELL * (grid.columns - 2) and (size.rows | size.columns) & 3 == 0


@kernel
def halved_again(frame: Picture, size: Size, shrunk: Size, work: Work) -> Size:
    """Into `work.halved`, which has the frame at `shrunk` unless that is its own size."""
    if shrunk.rows == size.rows:
        return halve(frame, size, work.halved)
    return halve(work.halved, shrunk, work.halved)


@kernel
def _describe_level(frame: Picture, size: Size, work: Work, grid: Size) -> None:
    """Also sum the cells' energies, from the top left corner to each, into `work.totals[1]`."""
    rows, columns = grid.rows, grid.columns
    pose = upright(UNIT * columns // (columns - 2), UNIT * rows // (rows - 2))
    sharp_grid(frame, size, pose, work, grid)
    cells, summed = work.cells[0], work.totals[1]
    summed[: columns + 1].fill(0)
    for y in range(rows):
        so_far = summed[(y + 1) * (columns + 1)] = 0
        for x in range(columns):
            so_far += QUIET_ENERGY
            for channel in range(CHANNELS):
                value = signed(cells[(channel * rows + y) * columns + x])
                so_far += value * value
            at = y * (columns + 1) + x + 1
            summed[at + columns + 1] = summed[at] + so_far


@kernel
def _correlate(template: Grid, row: Row, cells: Grid, grid: Size, products: Totals) -> None:
    """For every corner at once, in the order of the grid's cells, which suits vector units."""
    count, plane = row.rows * row.columns, grid.rows * grid.columns
    out = products[: (grid.rows - row.rows) * grid.columns + grid.columns - row.columns + 1]
    out.fill(0)
    for index in range(count):
        start = index // row.columns * grid.columns + index % row.columns
        _add_products(template[index:], count, cells[start:], plane, out)


@kernel
def _add_products(weights: Grid, count: int, cells: Grid, plane: int, out: Totals) -> None:
    """Of one cell of a template. Its channels lie `count` apart, and the grid's `plane` apart."""
    a, b, c = signed(weights[0]), signed(weights[count]), signed(weights[2 * count])
    d, e, f = signed(weights[3 * count]), signed(weights[4 * count]), signed(weights[5 * count])
    g = signed(weights[6 * count])
    second, third, fourth = cells[plane:], cells[2 * plane :], cells[3 * plane :]
    fifth, sixth, seventh = cells[4 * plane :], cells[5 * plane :], cells[6 * plane :]
    for at in range(len(out)):
        edges = a * cells[at] + b * second[at] + c * third[at] + d * fourth[at]
        out[at] += edges + e * fifth[at] + f * sixth[at] + g * seventh[at]


@kernel
def _keep_best(row: Row, work: Work, example: int, grid: Size, avoided: Area) -> None:
    products, summed, pitch = work.totals[0], work.totals[1], grid.columns + 1
    width, height = UNIT * row.columns // (grid.columns - 2), UNIT * row.rows // (grid.rows - 2)
    for y in range(grid.rows - row.rows + 1):
        upper, lower = summed[y * pitch :], summed[(y + row.rows) * pitch :]
        for x in range(grid.columns - row.columns + 1):
            product = wide(products[y * grid.columns + x])
            if product <= 0:
                continue
            energy = lower[x + row.columns] - lower[x] - upper[x + row.columns] + upper[x]
            to_beat = wide(work.marks[example]) * row.length >> 14
            if product * product < to_beat * to_beat * energy:  # which spares most their root
                continue
            match = signed(min(UNIT * product // (row.length * isqrt(energy)), UNIT))
            left = UNIT * x // (grid.columns - 2) - UNIT // (grid.columns - 2)
            top = UNIT * y // (grid.rows - 2) - UNIT // (grid.rows - 2)
            is_avoided = _overlaps(left, width, avoided.left, avoided.width) and _overlaps(
                top, height, avoided.top, avoided.height
            )
            if match > work.marks[example] and not is_avoided:
                work.marks[example] = match
                area = work.areas[example]
                area.left, area.top = max(left, 0), max(top, 0)
                area.width = min(left + width, UNIT) - area.left
                area.height = min(top + height, UNIT) - area.top


@kernel
def _overlaps(start: int, length: int, other_start: int, other_length: int) -> bool:
    shared = min(start + length, other_start + other_length) - max(start, other_start)
    return Q8_ONE * shared > MOST_OVERLAP * min(length, other_length)


@kernel
def grade_classes(learnt: Learnt, work: Work) -> int:
    """After `search`: score each class by its two best rows. Returns the best class's best row."""
    best = highest = 0
    for class_id in range(signed(learnt.header[0].classes)):
        first, second, own = -1, -1, 0  # correlations over their thresholds, Q8
        for example in range(signed(learnt.header[0].examples)):
            row = learnt.rows[example]
            if row.class_id == class_id:
                ratio = Q8_ONE * work.marks[example] // row.threshold
                second = max(second, min(first, ratio))
                own = example if ratio > first else own
                first = max(first, ratio)
        if second >= 0:
            first -= SECOND_SHARE * (first - second) // Q8_ONE
        work.scores[class_id] = grade(first, Q8_ONE)
        if first > highest:
            best, highest = own, first
    return best
