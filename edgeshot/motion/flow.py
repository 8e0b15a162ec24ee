"""Two working frames -> a flow field: for each cell, where it moved and how surely.

Block matching finds whole-pixel displacements, which tell a run from a skip. It loses a thin,
slow arm against a textured wall, so the brightness gradient's estimate is added to it.
"""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.annotations import tuned
from edgeshot.kernels.integers import (
    LARGEST_INT8,
    Q8_BITS,
    Q8_ONE,
    clamp,
    divide,
    is_picked,
    isqrt,
    signed,
    wide,
)
from edgeshot.kernels.jit import kernel
from edgeshot.motion.blocks import match
from edgeshot.motion.state import (
    CELL,
    CHANNELS,
    DOWN,
    RIGHT,
    STRENGTH,
    SUBPIXELS,
    Bytes,
    Cells,
    Field,
    Frame,
    Grid,
    Shift,
    Work,
)

# A cell's change is half the sum of its 9 absolute differences, so a grey level is 4.5 of it.
MAX_CHANGE = 255
NOISE_FLOOR = 4  # noise = NOISE_FLOOR + NOISE_HALF_MEDIANS / 2 x the frame's median change
NOISE_HALF_MEDIANS = 5
MIN_STRENGTH = 5  # the change above the noise at which a cell moves
FULL_STRENGTH = 40  # the change above the noise at which it counts fully

DERIVATIVE_SCALE = 4  # a central difference over the sum of two frames is 4 x the gradient
GRADIENT_GAIN = 4  # pixels of displacement for a normal flow of 1
GRADIENT_DAMPING = 3600  # a squared gradient of 25 in each of 9 pixels, at DERIVATIVE_SCALE

FLOW_GAIN = 128  # of `_compress`: a displacement of one pixel, at full strength, comes out as 32


class Search(NamedTuple):
    """How to find a field's flow."""

    matches: int  # the cells that are block matched; each other reuses the match before it
    reach: int  # pixels that a match looks sideways, and half that vertically
    step: int  # the subpixels of flow that a pixel of a match stands for
    drift_share: int  # Q8: of the mean sideways flow, which is removed to bring out the limbs
    shift: int  # pixels right that the whole mover went, and `before` has been moved already


@kernel
def find_change(before: Frame, after: Frame, strengths: Grid) -> int:
    """Write each cell's strength, 0 where it is still, to `strengths`. Returns how many move.

    The noise is read from the frame itself, so that grain, key frames and a change of
    exposure raise the threshold everywhere at once.
    """
    noise = NOISE_FLOOR + NOISE_HALF_MEDIANS * measure_change(before, after, strengths) // 2
    changes, moving = strengths.reshape(strengths.size), 0
    for index in range(len(changes)):
        strength = min(changes[index] - noise, FULL_STRENGTH)
        changes[index] = strength if strength >= MIN_STRENGTH else 0
        moving += strength >= MIN_STRENGTH
    return moving


@tuned("changes")
@kernel
def measure_change(before: Frame, after: Frame, changes: Grid) -> int:
    """Write each cell's change, and return the median."""
    rows, columns = changes.shape
    for row in range(rows):
        for column in range(columns):
            total = 0
            for y in range(CELL):
                old = before[row * CELL + y, column * CELL :]
                new = after[row * CELL + y, column * CELL :]
                for x in range(CELL):
                    total += abs(signed(new[x]) - old[x])
            changes[row, column] = min(total // 2, MAX_CHANGE)
    return median(changes.reshape(rows * columns))


@tuned()
@kernel
def median(values: Bytes) -> int:
    """The upper median of uint8 values, found bit by bit from the top."""
    found = 0
    for bit in range(7, -1, -1):
        trial = found | 1 << bit
        below = 0
        for index in range(len(values)):
            below += values[index] < trial
        if 2 * below <= len(values):
            found = trial
    return found


@kernel
def find_flow(
    before: Frame,
    after: Frame,
    strengths: Grid,
    moving: int,
    search: Search,
    field: Field,
    work: Work,
) -> None:
    """Fill `field`, rows x columns x CHANNELS, from the strengths of its `moving` cells."""
    columns = strengths.shape[1]
    all_strengths, cells = (
        strengths.reshape(strengths.size),
        field.reshape(strengths.size, CHANNELS),
    )
    index = drift_right = drift_down = weight = 0
    whole = Shift(0, 0)
    cells.fill(0)
    for at in range(len(cells)):
        strength = signed(all_strengths[at])
        if strength == 0:
            continue
        y, x = at // columns * CELL, at % columns * CELL
        if is_picked(index, search.matches, moving, 0):
            whole = match(before, after, y, x, search.reach, work)
        index += 1
        cell, fine = cells[at], _normal_flow(before, after, y, x)
        cell[RIGHT] = clamp(whole.right * search.step + fine.right, -LARGEST_INT8, LARGEST_INT8)
        cell[DOWN] = whole.down * search.step + fine.down  # with half the reach, it always fits
        cell[STRENGTH] = strength
        drift_right += strength * strength * cell[RIGHT]
        drift_down += strength * strength * cell[DOWN]
        weight += strength * strength
    work.moving_cells += moving
    if not moving:
        return
    kept_shift = divide((Q8_ONE - search.drift_share) * search.shift * search.step, Q8_ONE)
    drift_right = _share_of_mean(search.drift_share, drift_right, weight) - kept_shift
    # Up and down is the action itself, unless the mover is on its way, as it is on a slope.
    drift_down = _share_of_mean(search.drift_share, drift_down, weight) if search.shift else 0
    _compress(cells, drift_right, drift_down)


@kernel
def _share_of_mean(share: int, total: int, weight: int) -> int:
    """`share` is Q8."""
    return divide(wide(share) * total, wide(weight) * Q8_ONE)


@kernel
def _normal_flow(before: Frame, after: Frame, top: int, left: int) -> Shift:
    """A cell's flow along its gradient: -It x grad / (|grad|^2 + It^2 + damping), in subpixels."""
    height, width = after.shape
    right = down = 0
    energy = GRADIENT_DAMPING
    # At the frame's edge, a pixel stands in for the neighbour that it lacks.
    west, east = max(left - 1, 0), min(left + CELL, width - 1)
    for y in range(top, top + CELL):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for step in range(CELL):
            x = left + step
            by_x = _sum_at(before, after, y, x + 1 if step < CELL - 1 else east)
            by_x -= _sum_at(before, after, y, x - 1 if step else west)
            by_y = _sum_at(before, after, below, x) - _sum_at(before, after, above, x)
            by_time = DERIVATIVE_SCALE * (signed(after[y, x]) - before[y, x])
            right -= by_time * by_x
            down -= by_time * by_y
            energy += by_x * by_x + by_y * by_y + by_time * by_time
    gain = GRADIENT_GAIN * SUBPIXELS
    return Shift(divide(gain * right, energy), divide(gain * down, energy))


@kernel
def _sum_at(before: Frame, after: Frame, y: int, x: int) -> int:
    return signed(before[y, x]) + after[y, x]


@kernel
def _compress(cells: Cells, drift_right: int, drift_down: int) -> None:
    """Subtract the drift, and make each vector's length its root times its strength.

    The root lets the slow parts of a mover count beside the fast.
    """
    for at in range(len(cells)):
        cell = cells[at]
        if not cell[STRENGTH]:
            continue
        right, down = cell[RIGHT] - drift_right, cell[DOWN] - drift_down
        length = isqrt(right * right + down * down)
        divisor = max(isqrt(length << Q8_BITS), 1) * FULL_STRENGTH
        right = divide(FLOW_GAIN * cell[STRENGTH] * right, divisor)
        cell[RIGHT] = clamp(right, -LARGEST_INT8, LARGEST_INT8)
        cell[DOWN] = divide(FLOW_GAIN * cell[STRENGTH] * down, divisor)
