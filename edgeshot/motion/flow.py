"""Two working frames -> a flow field: for each cell, where it moved and how surely.

Block matching finds whole-pixel displacements, which tell a run from a skip. It loses a thin,
slow arm against a textured wall, so the brightness gradient's estimate is added to it.
"""

from __future__ import annotations

import numpy as np

from edgeshot.actions.arena import MOVING_CELLS, WINDOWS
from edgeshot.actions.recipe import CELL
from edgeshot.jit import kernel
from edgeshot.motion.blocks import WINDOW, block_distance
from edgeshot.sparse.integers import divide, is_picked, isqrt, wide

RIGHT, DOWN, STRENGTH = range(3)  # the channels of a field
UNIT = 16  # of displacement, to a pixel

# A cell's change is half the sum of its 9 absolute differences: 4.5 to a grey level.
QUIET_CHANGE = 4  # this, and 2.5 times the frame's median, is noise
MIN_STRENGTH = 5  # change above the noise at which a cell moves,
FULL_STRENGTH = 40  # and at which it counts fully

DISTANCE_COST = 7  # for each pixel of displacement, so that flat blocks stay where they are
GRADIENT_GAIN = 4  # pixels of displacement for a normal flow of 1
GRADIENT_DAMPING = 3600  # a squared gradient of 25 in each pixel, in the units of `_normal_flow`


@kernel
def find_change(before: np.ndarray, after: np.ndarray, change: np.ndarray) -> int:
    """Write each cell's strength, 0 where it is still, to `change`. Returns how many move.

    The noise is read from the frame itself, so that grain, key frames and a change of
    exposure raise the bar everywhere at once.
    """
    rows, columns = change.shape
    for row in range(rows):
        for column in range(columns):
            total = 0
            for y in range(CELL):
                old = before[row * CELL + y, column * CELL :]
                new = after[row * CELL + y, column * CELL :]
                for x in range(CELL):
                    total += abs(wide(new[x]) - old[x])
            change[row, column] = min(total >> 1, 255)
    levels = change.reshape(rows * columns)
    noise = QUIET_CHANGE + 5 * _median(levels) // 2
    moving = 0
    for index in range(len(levels)):
        strength = min(levels[index] - noise, FULL_STRENGTH)
        levels[index] = strength if strength >= MIN_STRENGTH else 0
        moving += strength >= MIN_STRENGTH
    return moving


@kernel
def _median(levels: np.ndarray) -> int:
    """The upper median of uint8 values, found bit by bit."""
    median = 0
    for bit in range(7, -1, -1):
        trial = median | 1 << bit
        below = 0
        for index in range(len(levels)):
            below += levels[index] < trial
        if 2 * below <= len(levels):
            median = trial
    return median


@kernel
def find_flow(
    before: np.ndarray,
    after: np.ndarray,
    strengths: np.ndarray,
    moving: int,
    matches: int,
    reach: int,
    field: np.ndarray,
    work: np.ndarray,
) -> None:
    """Fill `field` (rows x columns x 3). Past `matches`, cells reuse the last displacement."""
    rows, columns = strengths.shape
    index = right = down = drift = weight = 0
    for row in range(rows):
        for column in range(columns):
            cell, strength = field[row, column], wide(strengths[row, column])
            cell[RIGHT], cell[DOWN], cell[STRENGTH] = 0, 0, strength
            if strength == 0:
                continue
            if is_picked(index, matches, moving, 0):
                right, down = _match(before, after, row * CELL, column * CELL, reach, work)
            index += 1
            fine_right, fine_down = _normal_flow(before, after, row * CELL, column * CELL)
            cell[RIGHT] = min(max(right * UNIT + fine_right, -127), 127)
            cell[DOWN] = down * UNIT + fine_down
            drift += strength * strength * cell[RIGHT]
            weight += strength * strength
    work[MOVING_CELLS] += moving
    if moving:
        # Removing half of the mover's sideways drift brings out what its limbs do, and leaves
        # the direction of something that moves as a whole.
        _compress(field, divide(drift, 2 * weight))


@kernel
def _match(
    before: np.ndarray, after: np.ndarray, y: int, x: int, reach: int, work: np.ndarray
) -> tuple[int, int]:
    """How far right and down the block around the cell at (y, x) has moved."""
    height, width = after.shape
    top = min(max(y - (WINDOW - CELL) // 2, 0), height - WINDOW)
    left = min(max(x - (WINDOW - CELL) // 2, 0), width - WINDOW)
    downs = range(max(-(reach // 2), top + WINDOW - height), min(reach // 2, top) + 1)
    rights = range(max(-reach, left + WINDOW - width), min(reach, left) + 1)
    work[WINDOWS] += len(downs) * len(rights) + 1

    best = block_distance(after, top, left, before, top, left)
    best_right = best_down = 0
    for down in downs:
        for right in rights:
            cost = block_distance(after, top, left, before, top - down, left - right)
            cost += DISTANCE_COST * (abs(down) + abs(right))
            if cost < best:
                best, best_right, best_down = cost, right, down
    return best_right, best_down


@kernel
def _normal_flow(before: np.ndarray, after: np.ndarray, top: int, left: int) -> tuple[int, int]:
    """-It * grad / (|grad|^2 + It^2 + damping) over a cell; the derivatives are all times 4."""
    height, width = after.shape
    right = down = 0
    energy = GRADIENT_DAMPING
    for y in range(top, top + CELL):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(left, left + CELL):
            west, east = max(x - 1, 0), min(x + 1, width - 1)
            across = _both(before, after, y, east) - _both(before, after, y, west)
            along = _both(before, after, below, x) - _both(before, after, above, x)
            in_time = 4 * (wide(after[y, x]) - before[y, x])
            right -= in_time * across
            down -= in_time * along
            energy += across * across + along * along + in_time * in_time
    return divide(GRADIENT_GAIN * UNIT * right, energy), divide(GRADIENT_GAIN * UNIT * down, energy)


@kernel
def _both(before: np.ndarray, after: np.ndarray, y: int, x: int) -> int:
    return wide(before[y, x]) + after[y, x]


@kernel
def _compress(field: np.ndarray, drift: int) -> None:
    """Take the root of each vector's length, so that slow parts count, times its strength."""
    for row in range(field.shape[0]):
        for column in range(field.shape[1]):
            cell = field[row, column]
            right, down = cell[RIGHT] - drift, wide(cell[DOWN])
            root = isqrt(isqrt(right * right + down * down) << 8) if cell[STRENGTH] else 0
            scale = max(root, 1) * FULL_STRENGTH
            cell[RIGHT] = divide(128 * cell[STRENGTH] * right, scale)
            cell[DOWN] = divide(128 * cell[STRENGTH] * down, scale)
