"""Where a thing stands in a frame, by how that differs from the empty scene. A chip uses this.

Python has `scene.places.box_of_thing`, which also allows for a nudged camera.
"""

from __future__ import annotations

from edgeshot.images.cells.sampling import upright
from edgeshot.images.cells.state import CELL, CHANNELS, UNIT, Area, Picture, Size, Totals, Work
from edgeshot.images.things.searching import sharp_grid
from edgeshot.kernels.integers import Q8_ONE, signed
from edgeshot.kernels.jit import kernel

LEAST_CHANGE = 1200  # the squared distance between two cells that differ
FEWEST_CELLS = 6  # that differ, in a thing
THIN_SHARE = 48  # Q8: a line of cells with less of the fullest one's change is outside the thing


@kernel
def locate(frame: Picture, empty: Picture, size: Size, work: Work, box: Area) -> None:
    """Write `box`, unless nothing is new."""
    grid, whole = Size(size.rows // CELL, size.columns // CELL), upright(UNIT, UNIT)
    count, before = grid.rows * grid.columns, work.halved
    sharp_grid(empty, size, whole, work, grid)
    for index in range(CHANNELS * count):
        before[index] = work.cells[0, index] + 128
    sharp_grid(frame, size, whole, work, grid)
    by_row, by_column, changed = work.totals[0, : grid.rows], work.totals[1, : grid.columns], 0
    by_row.fill(0)
    by_column.fill(0)
    for cell in range(count):
        change = 0
        for channel in range(CHANNELS):
            at = channel * count + cell
            difference = signed(before[at]) - 128 - work.cells[0, at]
            change += difference * difference
        if change >= LEAST_CHANGE:
            by_row[cell // grid.columns] += 1
            by_column[cell % grid.columns] += 1
            changed += 1
    if changed >= FEWEST_CELLS:
        top, left = _edge(by_row, -1), _edge(by_column, -1)
        box.top, box.height = top, _edge(by_row, 1) - top
        box.left, box.width = left, _edge(by_column, 1) - left


@kernel
def _edge(counts: Totals, way: int) -> int:
    """In UNITs: where the run of changed lines around the fullest one ends. It may skip a line."""
    fullest = 0
    for line in range(len(counts)):
        fullest = line if counts[line] > counts[fullest] else fullest
    last, at = fullest, fullest + way
    while 0 <= at < len(counts) and abs(at - last) <= 2:
        last = at if Q8_ONE * counts[at] > THIN_SHARE * counts[fullest] else last
        at += way
    return UNIT * (4 * last + 2 + way) // (4 * len(counts))
