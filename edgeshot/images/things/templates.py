"""An example of a thing -> its template, and the correlation that its label needs."""

from __future__ import annotations

from edgeshot.images.cells.describing import remove_means
from edgeshot.images.cells.sampling import cut, halve
from edgeshot.images.cells.state import (
    CHANNELS,
    NO_CLASS,
    UNIT,
    Grid,
    Learnt,
    Picture,
    Row,
    Size,
    Work,
)
from edgeshot.images.things.isolating import BOX_SHARE, SIDE, isolate
from edgeshot.images.things.searching import (
    LEVELS,
    QUIET_ENERGY,
    cells_at,
    grid_at,
    sharp_grid,
)
from edgeshot.kernels.integers import LARGEST_INT8, Q8_ONE, clamp, divide, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose

MOST_CELLS = 56  # a template is made at the finest level at which its box has no more
FEWEST_ACROSS, MOST_ACROSS, TEMPLATE_CELLS = 3, 24, 80  # the last allows for rounding
COPIES = 4  # of which a template is the mean, each a quarter of a cell off and a little stretched
STRETCH = 16  # Q8
# A threshold is at least the sum of three parts, in UNITs. Anything may correlate with a template
# of n cells by CHANCE over the root of n; other objects do by a share (Q8) of what a plain shape
# does; and each further template of the class is another try. `benchmarks.jobs` measures them.
CHANCE, PLAIN_SHARE, ANOTHER_TRY, MOST_TRIES = 30700, 80, 170, 9
CLEARANCE = 18  # Q8: it also closes this share of a rival's gap to 1
# An example's frame may show another thing of a class besides the one in its box. Whatever matches
# as closely as this there is taken for one, and is no rival.
SURELY_ONE = 9830  # 0.6
DARK, LIGHT, GREY = 70, 170, 128  # of a plain shape's backdrop, of the shape, and of their chroma
RIVAL_SHIFT = 7  # a chip's row of background has its correlations with the rows before it, as int8


@kernel
def cut_out(frame: Picture, size: Size, work: Work, row: Row, out: Picture) -> None:
    """Make a row's picture from the frame that has its `box`."""
    box, shrunk, target = row.box, Size(size.rows, size.columns), Size(SIDE, SIDE)
    row.aspect = Q8_ONE * size.columns // size.rows
    width, height = box.width * UNIT // BOX_SHARE, box.height * UNIT // BOX_SHARE
    pose = Pose(box.left + box.width // 2, box.top + box.height // 2, width, 0, 0, height)
    if min(width * size.columns, height * size.rows) < 2 * SIDE * UNIT:
        cut(frame, size, pose, out, target)
    else:
        shrunk = halve(frame, size, work.halved)
        cut(work.halved, shrunk, pose, out, target)


@kernel
def make(learnt: Learnt, work: Work, example: int) -> None:
    """From its picture."""
    row, template, level = learnt.rows[example], learnt.grids[example], learnt.header[0].finest
    area = signed(row.box.width) * row.box.height // UNIT
    while level < LEVELS - 1 and area * cells_at(level) > MOST_CELLS * UNIT:
        level += 1
    grid = grid_at(level, signed(row.aspect))
    rows = clamp(((grid.rows - 2) * row.box.height + UNIT // 2) // UNIT, FEWEST_ACROSS, MOST_ACROSS)
    columns = ((grid.columns - 2) * row.box.width + UNIT // 2) // UNIT
    columns = clamp(columns, FEWEST_ACROSS, min(MOST_ACROSS, TEMPLATE_CELLS // rows))
    row.level, row.rows, row.columns = level, rows, columns

    count, totals = CHANNELS * rows * columns, work.totals[0]
    isolate(learnt.pictures[example], work, work.halved)
    totals[:count].fill(0)
    for copy in range(COPIES):
        _view(work.halved, row, work, copy % 2 * 2 - 1, copy // 2 * 2 - 1)
        for index in range(count):
            totals[index] += work.cells[1, index]
    template.fill(0)
    for index in range(count):
        template[index] = divide(totals[index], COPIES)
    remove_means(template[:count], 0)
    row.length = isqrt(_dot(template[:count], template)) + 1
    row.plainness = 0
    for shape in range(2):
        _draw_plain(work.halved, shape == 1)
        _view(work.halved, row, work, 0, 0)
        seen = work.cells[1, :count]
        norms = row.length * isqrt(_dot(seen, seen) + QUIET_ENERGY * rows * columns)
        row.plainness = max(
            row.plainness, signed(wide(UNIT) * max(_dot(seen, template), 0) // norms)
        )


@kernel
def _draw_plain(picture: Picture, is_round: bool) -> None:
    """A square or a disc that fills the box."""
    radius = SIDE * BOX_SHARE // UNIT  # in half pixels
    picture[SIDE * SIDE : SIDE * SIDE * 3 // 2].fill(GREY)
    for y in range(SIDE):
        for x in range(SIDE):
            across, down = abs(2 * x + 1 - SIDE), abs(2 * y + 1 - SIDE)
            distance = isqrt(across * across + down * down) if is_round else max(across, down) + 2
            picture[y * SIDE + x] = LIGHT if distance <= radius else DARK


@kernel
def _view(picture: Picture, row: Row, work: Work, right: int, down: int) -> None:
    """Leave in `work.cells[1]` the box of any row's picture, in the shape of this row's template.

    `right` and `down` are -1, 0 or 1, and choose a copy.
    """
    rows, columns = signed(row.rows), signed(row.columns)
    wide_cell, tall_cell = BOX_SHARE // columns, BOX_SHARE // rows
    pose = Pose(
        UNIT // 2 + right * (wide_cell // 4),
        UNIT // 2 + down * (tall_cell // 4),
        (columns + 2) * wide_cell * (Q8_ONE + STRETCH * down) // Q8_ONE,
        0,
        0,
        (rows + 2) * tall_cell * (Q8_ONE + STRETCH * right) // Q8_ONE,
    )
    size, grid = Size(SIDE, SIDE), Size(rows + 2, columns + 2)
    sharp_grid(picture, size, pose, work, grid)
    for line in range(CHANNELS * rows):
        start = (line // rows * (rows + 2) + line % rows + 1) * (columns + 2) + 1
        for x in range(columns):
            work.cells[1, line * columns + x] = work.cells[0, start + x]


@kernel
def _dot(one: Grid, other: Grid) -> int:
    total = 0
    for index in range(len(one)):
        total += signed(one[index]) * other[index]
    return total


@kernel
def note_rivals(learnt: Learnt, work: Work, background: int) -> None:
    """After `search`: keep its correlations in a row of background."""
    for example in range(background):
        learnt.grids[background, example] = min(work.marks[example] >> RIVAL_SHIFT, LARGEST_INT8)


@kernel
def measure_thresholds(learnt: Learnt) -> None:
    for example in range(signed(learnt.header[0].examples)):
        row = learnt.rows[example]
        if row.class_id == NO_CLASS:
            continue
        rival, tries = signed(row.rival), 0
        for other in range(signed(learnt.header[0].examples)):
            if learnt.rows[other].class_id == NO_CLASS and other > example:
                rival = max(rival, max(signed(learnt.grids[other, example]) + 1, 0) << RIVAL_SHIFT)
            tries += learnt.rows[other].class_id == row.class_id and other != example
        least = 16 * CHANCE // isqrt(256 * row.rows * row.columns)
        least += PLAIN_SHARE * row.plainness // Q8_ONE
        least += ANOTHER_TRY * isqrt(256 * min(tries, MOST_TRIES)) // 16
        row.threshold = min(max(least, rival + CLEARANCE * (UNIT - rival) // Q8_ONE), UNIT)


@kernel
def is_sound(row: Row) -> bool:
    """Whether a row from a file keeps the kernels, which check no index, in bounds."""
    box = row.box
    if min(box.left, box.top) < 0 or min(box.width, box.height) < 1:
        return False
    if max(box.left + box.width, box.top + box.height) > UNIT + 1 or row.aspect == 0:
        return False
    if row.class_id == NO_CLASS:
        return True
    if (
        min(row.rival, row.plainness) < 0
        or max(row.rival, row.plainness) > UNIT
        or min(row.length, row.threshold) < 1
    ):
        return False
    return min(row.rows, row.columns) >= FEWEST_ACROSS and row.rows * row.columns <= TEMPLATE_CELLS
