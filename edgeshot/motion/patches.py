"""Two flow fields -> patches, offered to a bag.

A patch is 2 moments x 4 x 4 cells x (rightward, downward) flow. There is one at each corner
between four cells, so they overlap. A corner has the row and column of the cell below and right.
"""

from __future__ import annotations

from edgeshot.kernels.integers import is_picked
from edgeshot.kernels.jit import kernel
from edgeshot.motion import positions, zones
from edgeshot.motion.state import DOWN, RIGHT, STRENGTH, Field, FrontEnd, Grid
from edgeshot.sparse import batch
from edgeshot.sparse.bag import NO_SLOT, Destination, choose_slot
from edgeshot.sparse.state import PATCH_VALUES, Bag, Learnt, Patch, Scratch, Workspace

PATCH_SIDE = 4  # cells
PATCH_REACH = PATCH_SIDE // 2  # cells on each side of the corner
MIN_CENTRE_STRENGTH = 48  # summed over the four middle cells, at both moments
PHASE_MASK = 0xFFFF  # the bits of the bag's generator that shift which patches a quota picks


@kernel
def offer_patches(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    front_end: FrontEnd,
    earlier: Field,
    later: Field,
    marks: Grid,
    zoning: zones.Zoning,
    window: positions.Window,
    quota: int,
) -> None:
    """Offer up to `quota` of the patches of two fields, evenly spread, to `bag`.

    A bag that has `positions` gets each patch's position in `window`, and any other its zone by
    `zoning`. `marks` is scratch.
    """
    rows, columns, pair = later.shape[0], later.shape[1], front_end.pair
    front_end.work[0].corners += rows * columns
    total = mark_patches(earlier, later, marks)
    index, phase = 0, bag.state[0].random & PHASE_MASK
    for row in range(1, rows):
        for column in range(1, columns):
            if not marks[row, column]:
                continue
            index += 1
            if not is_picked(index, quota, total, phase):
                continue
            slot = choose_slot(bag, batch.waiting(workspace))
            if slot == NO_SLOT:
                continue
            gather(earlier, later, row, column, pair[0])
            mirror(pair[0], pair[1])
            if len(bag.positions):
                to = Destination(slot, 0, 0, positions.position_of(window, row, column, columns))
            else:
                zone = zones.zone_of(zoning, row, column)
                to = Destination(slot, zone, zones.mirror_zone(zone), 0)
            batch.offer(learnt, scratch, workspace, bag, pair, to)
    batch.flush(learnt, scratch, workspace, bag)


@kernel
def mark_patches(earlier: Field, later: Field, marks: Grid) -> int:
    """Mark the corners that have motion to code, and return how many do.

    The motion must show at both moments, which a flash or a switched light does not.
    """
    rows, columns = marks.shape
    total = 0
    for row in range(1, rows):
        on_left = _strength_beside(earlier, later, row, 0)
        for column in range(1, columns):
            on_right = _strength_beside(earlier, later, row, column)
            marks[row, column] = 0
            if on_left + on_right >= MIN_CENTRE_STRENGTH:
                is_patch = _has_flow(earlier, row, column) and _has_flow(later, row, column)
                marks[row, column], total = is_patch, total + is_patch
            on_left = on_right
    return total


@kernel
def _strength_beside(earlier: Field, later: Field, row: int, column: int) -> int:
    """Of this cell and the one above it, at both moments."""
    above = earlier[row - 1, column, STRENGTH] + later[row - 1, column, STRENGTH]
    return above + earlier[row, column, STRENGTH] + later[row, column, STRENGTH]


@kernel
def _has_flow(field: Field, row: int, column: int) -> bool:
    if field[row, column, RIGHT] or field[row, column, DOWN]:  # which is the usual case
        return True
    for y in range(max(row - PATCH_REACH, 0), min(row + PATCH_REACH, field.shape[0])):
        for x in range(max(column - PATCH_REACH, 0), min(column + PATCH_REACH, field.shape[1])):
            if field[y, x, RIGHT] or field[y, x, DOWN]:
                return True
    return False


@kernel
def gather(earlier: Field, later: Field, row: int, column: int, out: Patch) -> None:
    """Write the patch at this corner to `out`. Cells outside the frame are still."""
    out.fill(0)
    rows, columns = later.shape[0], later.shape[1]
    top, left = row - PATCH_REACH, column - PATCH_REACH
    for y in range(max(top, 0), min(top + PATCH_SIDE, rows)):
        for x in range(max(left, 0), min(left + PATCH_SIDE, columns)):
            at = 2 * ((y - top) * PATCH_SIDE + x - left)
            out[at + RIGHT], out[at + DOWN] = earlier[y, x, RIGHT], earlier[y, x, DOWN]
            at += PATCH_VALUES // 2
            out[at + RIGHT], out[at + DOWN] = later[y, x, RIGHT], later[y, x, DOWN]


@kernel
def mirror(patch: Patch, out: Patch) -> None:
    """Write the patch, or atom, that the same movement makes when left and right are swapped."""
    for line in range(0, PATCH_VALUES, 2 * PATCH_SIDE):  # a row of cells at one moment
        for cell in range(PATCH_SIDE):
            own, opposite = line + 2 * cell, line + 2 * (PATCH_SIDE - 1 - cell)
            out[own + RIGHT], out[own + DOWN] = -patch[opposite + RIGHT], patch[opposite + DOWN]
