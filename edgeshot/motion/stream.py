"""One scale's way through a stream: which frames it looks at, and the order of the stages."""

from __future__ import annotations

from math import gcd

import numpy as np

from edgeshot.jit import inlined, kernel
from edgeshot.motion import flow, zones
from edgeshot.motion.patches import offer_patches
from edgeshot.motion.shrink import grid, shrink
from edgeshot.motion.state import (
    CELL,
    CHANNELS,
    HISTORY,
    MAX_ALLOWANCE_MS,
    TICK_MS,
    FrontEnd,
    Scale,
    ScaleState,
)
from edgeshot.sparse.bag import limit_rate
from edgeshot.sparse.integers import since
from edgeshot.sparse.spotting import BREAK_MS
from edgeshot.sparse.state import Bag, Learnt, Scratch, Workspace

MS_PER_SECOND = 1000
MOMENT_GAP_MS = 160  # between the two moments of a patch, as nearly as the frames allow
REPEAT_MS = 200  # for this long, an unchanged frame may be a recorder's repeat, and is passed over

# What a frame is used for.
SKIP = 0  # it came too soon after the last
RESTART = 1  # it does not follow from the last, so it only becomes the reference
COMPARE = 2


@kernel
def begin(scale: Scale) -> None:
    """Forget the frames so far."""
    scale.state[0].rows = scale.state[0].columns = 0


@kernel
def push(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    front_end: FrontEnd,
    scale: Scale,
    frame: np.ndarray,
    time_ms: int,
) -> None:
    """Take in one grey frame, and offer the patches of its motion to `bag`."""
    state, work = scale.state[0], front_end.work[0]
    rows, columns = grid(scale.fields.shape[1], frame.shape[1], frame.shape[0])
    use = _use_of_frame(state, rows, columns, time_ms)
    if use == SKIP:
        return
    state.looked_ms, state.rows, state.columns = time_ms, rows, columns
    before, after = _pixels(scale, state.reference), _pixels(scale, 1 - state.reference)
    shrink(frame, after, scale.row_sums)
    overlaps = len(frame) + len(after) - gcd(len(frame), len(after))  # of rows in with rows out
    work.source_pixels += overlaps * frame.shape[1]
    work.shrunk_columns += overlaps * after.shape[1]
    if use == RESTART:
        _restart(scale, time_ms)
        return

    strengths = scale.strengths[: rows * columns].reshape(rows, columns)
    moving = flow.find_change(before, after, strengths)
    work.cells += rows * columns
    elapsed_ms = since(time_ms, state.field_ms[state.newest])
    if moving == 0 and elapsed_ms < REPEAT_MS:
        return
    state.reference = 1 - state.reference
    state.newest = (state.newest + 1) % HISTORY
    state.field_ms[state.newest] = time_ms

    allowance_ms = min(elapsed_ms, MAX_ALLOWANCE_MS)
    matches = front_end.matches_per_second * allowance_ms // MS_PER_SECOND
    later = _field(scale, state.newest)
    flow.find_flow(before, after, strengths, moving, matches, front_end.reach, later, work)
    zones.track(state.centre, later, elapsed_ms)
    if moving:
        quota = limit_rate(bag, front_end.patches_per_second) * allowance_ms // MS_PER_SECOND
        earlier, mover = _field(scale, _earlier_moment(state)), zones.locate(state.centre)
        offer_patches(learnt, scratch, workspace, bag, front_end, earlier, later, mover, quota)


@kernel
def _use_of_frame(state: ScaleState, rows: int, columns: int, time_ms: int) -> int:
    waited = since(time_ms, state.looked_ms)
    if rows != state.rows or columns != state.columns or not 0 <= waited <= BREAK_MS:
        return RESTART
    return SKIP if waited < TICK_MS else COMPARE


@kernel
def _restart(scale: Scale, time_ms: int) -> None:
    """Make the frame just shrunk the reference, with a still past."""
    state = scale.state[0]
    state.reference = 1 - state.reference
    centre = state.centre
    centre.mass = centre.mass_x = centre.mass_y = centre.mass_yy = 0
    for slot in range(HISTORY):
        state.field_ms[slot] = time_ms
    scale.fields.fill(0)


@kernel
def _earlier_moment(state: ScaleState) -> int:
    """Of the two older fields, the one that ended nearer to MOMENT_GAP_MS before the newest."""
    oldest, previous = (state.newest + 1) % HISTORY, (state.newest + 2) % HISTORY
    now_ms = state.field_ms[state.newest]
    oldest_error = abs(since(now_ms, state.field_ms[oldest]) - MOMENT_GAP_MS)
    previous_error = abs(since(now_ms, state.field_ms[previous]) - MOMENT_GAP_MS)
    return oldest if oldest_error <= previous_error else previous


@inlined
def _pixels(scale: Scale, slot: int) -> np.ndarray:
    height, width = scale.state[0].rows * CELL, scale.state[0].columns * CELL
    return scale.pixels[slot, : height * width].reshape(height, width)


@inlined
def _field(scale: Scale, slot: int) -> np.ndarray:
    rows, columns = scale.state[0].rows, scale.state[0].columns
    return scale.fields[slot, : rows * columns].reshape(rows, columns, CHANNELS)
