"""One scale's way through a stream: which frames it looks at, and the order of the stages."""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import since, wide
from edgeshot.kernels.jit import inlined, kernel
from edgeshot.motion import flow, zones
from edgeshot.motion.patches import offer_patches
from edgeshot.motion.places import Window
from edgeshot.motion.shrink import grid, shrink
from edgeshot.motion.state import (
    CHANNELS,
    HISTORY,
    MAX_ALLOWANCE_MS,
    SUBPIXELS,
    TICK_MS,
    FrontEnd,
    Moments,
    Scale,
    ScaleState,
    Work,
)
from edgeshot.sparse.bag import limit_rate
from edgeshot.sparse.spotting import BREAK_MS
from edgeshot.sparse.state import Bag, Learnt, Scratch, Workspace

MS_PER_SECOND = 1000
MOMENT_GAP_MS = 160  # between the two moments of a patch, as nearly as the frames allow
DRIFT_SHARE = 128  # Q8: half of a mover's sideways drift stays, so that its direction shows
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
    use = take_frame(scale, frame, scale.fields.shape[1], time_ms, work)
    if use == RESTART:
        _restart(scale, time_ms)
    if use != COMPARE:
        return

    before, after = pixels_of(scale, state.reference), pixels_of(scale, 1 - state.reference)
    strengths = scale.strengths[: state.rows * state.columns].reshape(state.rows, state.columns)
    moving = flow.find_change(before, after, strengths)
    work.cells += strengths.size
    elapsed_ms = since(time_ms, state.moments.field_ms[state.moments.newest])
    if moving == 0 and elapsed_ms < REPEAT_MS:
        return
    state.reference = 1 - state.reference

    allowance_ms = min(elapsed_ms, MAX_ALLOWANCE_MS)
    matches = front_end.matches_per_second * allowance_ms // MS_PER_SECOND
    search = flow.Search(matches, front_end.reach, wide(SUBPIXELS), wide(DRIFT_SHARE), wide(0))
    later = _field(scale, next_moment(state.moments, time_ms))
    flow.find_flow(before, after, strengths, moving, search, later, work)
    zones.track(state.centre, later, elapsed_ms)
    if moving:
        quota = limit_rate(bag, front_end.patches_per_second) * allowance_ms // MS_PER_SECOND
        earlier, zoning = _field(scale, earlier_moment(state.moments)), zones.locate(state.centre)
        nowhere = Window(wide(0), wide(0), wide(0))
        offer_patches(
            learnt, scratch, workspace, bag, front_end, earlier, later, zoning, nowhere, quota
        )


@kernel
def take_frame(scale: Scale, frame: np.ndarray, cells: int, time_ms: int, work: Work) -> int:
    """Return a frame's use. Unless that is SKIP, shrink it to `cells`, beside the reference."""
    state = scale.state[0]
    rows, columns = grid(cells, frame.shape[1], frame.shape[0])
    use = _use_of_frame(state, rows, columns, time_ms)
    if use != SKIP:
        state.looked_ms, state.rows, state.columns = time_ms, rows, columns
        small = pixels_of(scale, 1 - state.reference)
        shrink(frame, small, scale.row_sums)
        if frame.shape == small.shape:
            work.copied_pixels += frame.size
        else:
            work.source_pixels += max(len(frame), len(small)) * frame.shape[1]
            work.shrunk_columns += max(len(frame), len(small)) * small.shape[1]
            work.shrunk_pixels += small.size
    return use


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
    restart_moments(state.moments, time_ms)
    scale.fields.fill(0)


@kernel
def restart_moments(moments: Moments, time_ms: int) -> None:
    for slot in range(HISTORY):
        moments.field_ms[slot] = time_ms


@kernel
def next_moment(moments: Moments, time_ms: int) -> int:
    """Give the oldest field's slot to one that ends now, and return it."""
    moments.newest = (moments.newest + 1) % HISTORY
    moments.field_ms[moments.newest] = time_ms
    return wide(moments.newest)


@kernel
def earlier_moment(moments: Moments) -> int:
    """Of the two older fields, the one that ended nearer to MOMENT_GAP_MS before the newest."""
    oldest, previous = (moments.newest + 1) % HISTORY, (moments.newest + 2) % HISTORY
    now_ms = moments.field_ms[moments.newest]
    oldest_error = abs(since(now_ms, moments.field_ms[oldest]) - MOMENT_GAP_MS)
    previous_error = abs(since(now_ms, moments.field_ms[previous]) - MOMENT_GAP_MS)
    return oldest if oldest_error <= previous_error else previous


@inlined
def pixels_of(scale: Scale, slot: int) -> np.ndarray:
    height, width = scale.state[0].rows * scale.cell_side, scale.state[0].columns * scale.cell_side
    return scale.pixels[slot, : height * width].reshape(height, width)


@inlined
def _field(scale: Scale, slot: int) -> np.ndarray:
    rows, columns = scale.state[0].rows, scale.state[0].columns
    return scale.fields[slot, : rows * columns].reshape(rows, columns, CHANNELS)
