"""Cuts of a mover's window -> the planes that the network sees: what changed, and which way.

A step of a look has the changes between four frames in a row, so that three seconds cost the
network eight pictures and not twenty-four.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np

from edgeshot.kernels.annotations import Shape
from edgeshot.kernels.integers import LARGEST_INT8, clamp, signed
from edgeshot.kernels.jit import kernel

LOOK_STEPS, STEP_TICKS = 8, 3
PLANE_SIDE = 32
CUT_SIDE = 2 * PLANE_SIDE + 2  # a plane's cell is 2 x 2 pixels, and gradients need a border
# A step's cuts: its own frames, oldest first, and then the two ends of the whole look-back.
OLDEST_CUT, NEWEST_CUT, CUTS = STEP_TICKS + 1, STEP_TICKS + 2, STEP_TICKS + 3

# The planes of each tick of a step. ARRIVING is positive where the picture leaves its oldest state.
CHANGED, PUSHED_RIGHT, PUSHED_DOWN, ARRIVING = range(4)
TICK_PLANES = 4
# Those of the step's last frame, which follow.
UNLIKE_OLDEST, UNLIKE_NEWEST, EDGES_ACROSS, EDGES_DOWN = range(12, 16)
PLANES = 16

FULL_CHANGE = 31  # of a pixel, so that four add up to an int8
STEEP_BITS = 4  # a gradient of this many bits shows a direction in full
SAMPLED_EVERY = 3  # pixels, each way, when estimating exposure and grain
STILL_LEVELS = 20  # a pixel that differs by less is taken for background, whose exposure may vary
MOST_GRAIN = 8  # grey levels; a larger difference counts as this towards the grain
GAIN_BITS = 12

Cut = Annotated[np.ndarray, Shape("u1", "CUT_SIDE", "CUT_SIDE")]
Cuts = Annotated[np.ndarray, Shape("u1", "CUTS", "CUT_SIDE", "CUT_SIDE")]
Planes = Annotated[np.ndarray, Shape("i1", "PLANE_SIDE", "PLANE_SIDE", "PLANES")]


@kernel
def match_exposure(cut: Cut, model: Cut) -> None:
    """Undo a webcam's change of exposure, which would otherwise light up the whole window."""
    own = wanted = 1
    for y in range(1, CUT_SIDE, SAMPLED_EVERY):
        for x in range(1, CUT_SIDE, SAMPLED_EVERY):
            is_still = signed(abs(signed(cut[y, x]) - model[y, x]) < STILL_LEVELS)
            own, wanted = own + is_still * cut[y, x], wanted + is_still * model[y, x]
    gain = min((wanted << GAIN_BITS) // own, 2 << GAIN_BITS)
    pixels = cut.reshape(CUT_SIDE * CUT_SIDE)
    for index in range(len(pixels)):
        pixels[index] = min(gain * pixels[index] + (1 << GAIN_BITS - 1) >> GAIN_BITS, 255)


@kernel
def fill_planes(cuts: Cuts, planes: Planes) -> None:
    planes.fill(0)
    grain = 0
    for tick in range(STEP_TICKS):  # a slow camera repeats some frames, and those show no grain
        grain = max(grain, _grain_between(cuts[tick], cuts[tick + 1]))
    for tick in range(STEP_TICKS):
        _add_change(cuts[tick], cuts[tick + 1], cuts[OLDEST_CUT], grain, planes, tick * TICK_PLANES)
    _add_stills(cuts[STEP_TICKS], cuts[OLDEST_CUT], cuts[NEWEST_CUT], grain, planes)


@kernel
def _grain_between(before: Cut, after: Cut) -> int:
    """The difference, in grey levels, up to which a pixel has not changed."""
    total = count = 0
    for y in range(1, CUT_SIDE, SAMPLED_EVERY):
        for x in range(1, CUT_SIDE, SAMPLED_EVERY):
            total += min(abs(signed(after[y, x]) - before[y, x]), MOST_GRAIN)
            count += 1
    return 2 + total // count


@kernel
def _saturated(levels: int) -> int:
    """Rises steeply at first, so that an arm before a wall of its own shade counts too."""
    return clamp(min(2 * levels, 12 + (levels >> 1)), 0, FULL_CHANGE)


@kernel
def _add_change(
    before: Cut, after: Cut, oldest: Cut, grain: int, planes: Planes, first: int
) -> None:
    steep = 1 << STEEP_BITS
    for y in range(1, CUT_SIDE - 1):
        for x in range(1, CUT_SIDE - 1):
            old, new = signed(before[y, x]), signed(after[y, x])
            if abs(new - old) <= grain:
                continue
            change, cell = _saturated(abs(new - old) - grain), planes[y - 1 >> 1, x - 1 >> 1]
            by_x = signed(before[y, x + 1]) + after[y, x + 1] - before[y, x - 1] - after[y, x - 1]
            by_y = signed(before[y + 1, x]) + after[y + 1, x] - before[y - 1, x] - after[y - 1, x]
            push, half = change if new < old else -change, steep // 2
            is_arriving = abs(new - oldest[y, x]) > abs(old - oldest[y, x])
            cell[first + CHANGED] += change
            cell[first + PUSHED_RIGHT] += (
                push * clamp(by_x >> 1, -steep, steep) + half >> STEEP_BITS
            )
            cell[first + PUSHED_DOWN] += push * clamp(by_y >> 1, -steep, steep) + half >> STEEP_BITS
            cell[first + ARRIVING] += change if is_arriving else -change


@kernel
def _add_stills(now: Cut, oldest: Cut, newest: Cut, grain: int, planes: Planes) -> None:
    """What a held pose leaves: where the picture is unlike its ends, and its outlines."""
    for row in range(PLANE_SIDE):
        for column in range(PLANE_SIDE):
            y, x, cell = 2 * row + 1, 2 * column + 1, planes[row, column]
            own = _square(now, y, x)
            across = abs(_square(now, y, x + 1) - _square(now, y, x - 1))
            down = abs(_square(now, y + 1, x) - _square(now, y - 1, x))
            cell[UNLIKE_OLDEST] = _cell_value(abs(own - _square(oldest, y, x)), grain)
            cell[UNLIKE_NEWEST] = _cell_value(abs(own - _square(newest, y, x)), grain)
            cell[EDGES_ACROSS] = _cell_value(across >> 1, 1)
            cell[EDGES_DOWN] = _cell_value(down >> 1, 1)


@kernel
def _square(cut: Cut, y: int, x: int) -> int:
    return signed(cut[y, x]) + cut[y, x + 1] + cut[y + 1, x] + cut[y + 1, x + 1]


@kernel
def _cell_value(of_four_pixels: int, grain: int) -> int:
    return min(4 * _saturated((of_four_pixels >> 2) - grain), LARGEST_INT8)
