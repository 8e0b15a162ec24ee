"""Two flow fields -> patches, offered to a bag.

A patch is 2 moments x 4 x 4 cells x (rightward, downward) flow. There is one at each corner
between four cells, so they overlap. A corner has the row and column of the cell below and right.
"""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import is_picked
from edgeshot.kernels.jit import kernel
from edgeshot.motion import places, zones
from edgeshot.motion.state import DOWN, RIGHT, STRENGTH, FrontEnd
from edgeshot.sparse import bag as bags
from edgeshot.sparse.state import Bag, Learnt, Scratch, Workspace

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
    earlier: np.ndarray,
    later: np.ndarray,
    zoning: zones.Zoning,
    window: places.Window,
    quota: int,
) -> None:
    """Offer up to `quota` of the patches of two fields, evenly spread, to `bag`.

    A bag that has places gets each patch's place in `window`, and any other its zone by `zoning`.
    """
    rows, columns, pair = later.shape[0], later.shape[1], front_end.pair
    front_end.work[0].corners += rows * columns
    total = 0
    for row in range(1, rows):
        for column in range(1, columns):
            total += is_patch(earlier, later, row, column)

    index, phase = 0, bag.state[0].random & PHASE_MASK
    for row in range(1, rows):
        for column in range(1, columns):
            if not is_patch(earlier, later, row, column):
                continue
            index += 1
            if not is_picked(index, quota, total, phase):
                continue
            slot = bags.choose_slot(bag, workspace)
            if slot == bags.NO_SLOT:
                continue
            gather(earlier, later, row, column, pair[0])
            mirror(pair[0], pair[1])
            zone = mirrored_zone = place = 0
            if len(bag.places):
                place = places.place_of(window, row, column, columns)
            else:
                zone = zones.zone_of(zoning, row, column)
                mirrored_zone = zones.mirror_zone(zone)
            bags.offer(learnt, scratch, workspace, bag, slot, pair, zone, mirrored_zone, place)
    bags.flush(learnt, scratch, workspace, bag)


@kernel
def is_patch(earlier: np.ndarray, later: np.ndarray, row: int, column: int) -> bool:
    """Whether this corner has motion to code.

    The motion must show at both moments, which a flash or a switched light does not.
    """
    centre = 0
    for y in range(row - 1, row + 1):
        for x in range(column - 1, column + 1):
            centre += earlier[y, x, STRENGTH] + later[y, x, STRENGTH]
    if centre < MIN_CENTRE_STRENGTH:
        return False
    return _has_flow(earlier, row, column) and _has_flow(later, row, column)


@kernel
def _has_flow(field: np.ndarray, row: int, column: int) -> bool:
    for y in range(max(row - PATCH_REACH, 0), min(row + PATCH_REACH, field.shape[0])):
        for x in range(max(column - PATCH_REACH, 0), min(column + PATCH_REACH, field.shape[1])):
            if field[y, x, RIGHT] or field[y, x, DOWN]:
                return True
    return False


@kernel
def gather(earlier: np.ndarray, later: np.ndarray, row: int, column: int, out: np.ndarray) -> None:
    """Write the patch at this corner to `out`. Cells outside the frame are still."""
    rows, columns = later.shape[:2]
    index = 0
    for field in (earlier, later):
        for y in range(row - PATCH_REACH, row + PATCH_REACH):
            for x in range(column - PATCH_REACH, column + PATCH_REACH):
                inside = 0 <= y < rows and 0 <= x < columns
                out[index + RIGHT] = field[y, x, RIGHT] if inside else 0
                out[index + DOWN] = field[y, x, DOWN] if inside else 0
                index += 2


@kernel
def mirror(patch: np.ndarray, out: np.ndarray) -> None:
    """Write the patch, or atom, that the same movement makes when left and right are swapped."""
    for cell in range(2 * PATCH_SIDE * PATCH_SIDE):
        opposite = cell ^ (PATCH_SIDE - 1)  # as far from the other end of the same row
        out[2 * cell + RIGHT] = -patch[2 * opposite + RIGHT]
        out[2 * cell + DOWN] = patch[2 * opposite + DOWN]
