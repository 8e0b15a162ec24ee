"""Flow fields -> patches, and where each lies on the mover.

A patch is 2 moments x 4 x 4 cells x (rightward, downward) flow. There is one at each corner
between four cells, so they overlap.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from edgeshot.jit import kernel
from edgeshot.motion.flow import DOWN, RIGHT, STRENGTH
from edgeshot.sparse.integers import isqrt, wide

SIDE = 4
MIN_CENTRE_STRENGTH = 48  # summed over the four middle cells, at both moments
FINE = 16  # the centre of motion is placed to this fraction of a half cell
MIDDLE_HALF_WIDTH = 3 * FINE  # of the middle column of zones: a cell and a half


@kernel
def is_patch(earlier: np.ndarray, later: np.ndarray, row: int, column: int) -> bool:
    """Whether the corner above and left of this cell has motion to code.

    It must show at both moments, which a flash or a switched light does not.
    """
    centre = 0
    for y in range(row - 1, row + 1):
        for x in range(column - 1, column + 1):
            centre += earlier[y, x, STRENGTH] + later[y, x, STRENGTH]
    if centre < MIN_CENTRE_STRENGTH:
        return False
    return _moves(earlier, row, column) and _moves(later, row, column)


@kernel
def _moves(field: np.ndarray, row: int, column: int) -> bool:
    for y in range(max(row - 2, 0), min(row + 2, field.shape[0])):
        for x in range(max(column - 2, 0), min(column + 2, field.shape[1])):
            if field[y, x, RIGHT] or field[y, x, DOWN]:
                return True
    return False


@kernel
def gather(earlier: np.ndarray, later: np.ndarray, row: int, column: int, out: np.ndarray) -> None:
    """Write the patch at this corner. Cells outside the frame are still."""
    rows, columns = later.shape[:2]
    index = 0
    for field in (earlier, later):
        for y in range(row - 2, row + 2):
            for x in range(column - 2, column + 2):
                inside = 0 <= y < rows and 0 <= x < columns
                out[index] = field[y, x, RIGHT] if inside else 0
                out[index + 1] = field[y, x, DOWN] if inside else 0
                index += 2


@kernel
def mirror(patch: np.ndarray, out: np.ndarray) -> None:
    """The patch, or atom, that the same movement makes when left and right are swapped."""
    for cell in range(2 * SIDE * SIDE):
        opposite = cell ^ (SIDE - 1)
        out[2 * cell] = -patch[2 * opposite]
        out[2 * cell + 1] = patch[2 * opposite + 1]


@kernel
def track(state: Any, field: np.ndarray, elapsed_ms: int) -> None:
    """Add a field to the sums that locate the mover; they fade in about a quarter second."""
    keep = max(256 - elapsed_ms, 0)
    state.mass = state.mass * keep >> 8
    state.mass_x = state.mass_x * keep >> 8
    state.mass_y = state.mass_y * keep >> 8
    state.mass_yy = state.mass_yy * keep >> 8
    for row in range(field.shape[0]):
        for column in range(field.shape[1]):
            mass = wide(field[row, column, STRENGTH]) ** 2
            state.mass += mass
            state.mass_x += mass * (2 * column + 1)
            state.mass_y += mass * (2 * row + 1)
            state.mass_yy += mass * (2 * row + 1) ** 2


@kernel
def locate(state: Any) -> tuple[int, int, int]:
    """The mover's centre (x, y), and half the standard deviation of its height."""
    mass = max(state.mass, 1)
    x, y = state.mass_x * FINE // mass, state.mass_y * FINE // mass
    variance = state.mass_yy * FINE * FINE // mass - y * y
    return x, y, isqrt(max(variance, FINE * FINE)) // 2


@kernel
def zone(mover: tuple[int, int, int], row: int, column: int) -> int:
    """One of 3 x 3 zones around the mover, numbered in reading order."""
    x, y, half_height = mover
    across, down = 2 * FINE * column - x, 2 * FINE * row - y
    side = 1 + int(across > MIDDLE_HALF_WIDTH) - int(across < -MIDDLE_HALF_WIDTH)
    return 3 * (1 + int(down > half_height) - int(down < -half_height)) + side


@kernel
def bin_of(zone: int, atom: int, negative: bool, mirrored: int) -> int:
    """A patch's bin, 15 bits. The zone is taken as the stored atom would see it."""
    if mirrored:
        zone += 2 - 2 * (zone % 3)
    return zone << 11 | atom << 2 | negative << 1 | mirrored
