"""One scale's way through a stream: which frames it looks at, and the order of the stages."""

from __future__ import annotations

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import clamp, isqrt, signed, since
from edgeshot.kernels.jit import inlined, kernel
from edgeshot.motion import flow, zones
from edgeshot.motion.patches import offer_patches
from edgeshot.motion.positions import Window
from edgeshot.motion.shrink import shrink
from edgeshot.motion.state import (
    CHANNELS,
    HISTORY,
    MAX_ALLOWANCE_MS,
    MIN_SIDE,
    SUBPIXELS,
    TICK_MS,
    Field,
    FieldRing,
    Frame,
    FrontEnd,
    Grid,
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
def begin(state: ScaleState) -> None:
    """Forget the frames so far."""
    state.rows = state.columns = 0


@kernel
def push(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    front_end: FrontEnd,
    scale: Scale,
    frame: Frame,
    time_ms: U32,
) -> None:
    """Take in one grey frame, and offer the patches of its motion to `bag`."""
    take_frame(scale, frame, scale.fields.shape[1], time_ms, front_end.work[0])
    end_frame(learnt, scratch, workspace, bag, front_end, scale)


@kernel
def take_frame(scale: Scale, frame: Frame, cells: int, time_ms: U32, work: Work) -> None:
    """Begin a frame and, unless it is skipped, shrink it. A chip does that as the rows arrive."""
    begin_frame(scale.state[0], cells, frame.shape[1], frame.shape[0], time_ms)
    if scale.state[0].use == SKIP:
        return
    small = pixels_of(scale, 1 - scale.state[0].reference)
    shrink(frame, small, scale.row_sums)
    if len(frame) == len(small) and frame.size == small.size:
        work.copied_pixels += frame.size
    else:
        work.source_pixels += max(len(frame), len(small)) * frame.shape[1]
        work.shrunk_columns += max(len(frame), len(small)) * small.shape[1]
        work.shrunk_pixels += small.size


@kernel
def begin_frame(state: ScaleState, cells: int, width: int, height: int, time_ms: U32) -> None:
    """Decide a frame's use, and its grid: up to `cells` cells that are nearest to square."""
    twice_columns = isqrt(4 * cells * width // height)
    columns = clamp((twice_columns + 1) // 2, MIN_SIDE, cells // MIN_SIDE)
    rows, waited = cells // columns, since(time_ms, state.looked_ms)
    if rows != state.rows or columns != state.columns or not 0 <= waited <= BREAK_MS:
        state.use = RESTART
    else:
        state.use = SKIP if waited < TICK_MS else COMPARE
    if state.use != SKIP:
        state.looked_ms, state.rows, state.columns = time_ms, rows, columns


@kernel
def end_frame(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    front_end: FrontEnd,
    scale: Scale,
) -> None:
    """Offer the patches of the motion in the frame just shrunk to `bag`."""
    state, work = scale.state[0], front_end.work[0]
    time_ms = state.looked_ms
    if state.use == RESTART:
        _restart(scale, time_ms)
    if state.use != COMPARE:
        return

    before, after = pixels_of(scale, state.reference), pixels_of(scale, 1 - state.reference)
    strengths = strengths_of(scale)
    moving = flow.find_change(before, after, strengths)
    work.cells += strengths.size
    elapsed_ms = since(time_ms, state.ring.field_ms[state.ring.newest])
    if moving == 0 and elapsed_ms < REPEAT_MS:
        return
    state.reference = 1 - state.reference

    allowance_ms = min(elapsed_ms, MAX_ALLOWANCE_MS)
    matches = front_end.matches_per_second * allowance_ms // MS_PER_SECOND
    search = flow.Search(matches, front_end.reach, SUBPIXELS, DRIFT_SHARE, 0)
    newest = next_field(state.ring, time_ms)
    later = _field(scale, newest)
    flow.find_flow(before, after, strengths, moving, search, later, work)
    zones.update_centre(state.centre, later, elapsed_ms)
    if moving:
        quota = limit_rate(bag, front_end.patches_per_second) * allowance_ms // MS_PER_SECOND
        older, zoning = earlier_field(state.ring), zones.locate(state.centre)
        earlier, nowhere = _field(scale, older), Window(0, 0, 0)
        offer_patches(
            learnt,
            scratch,
            workspace,
            bag,
            front_end,
            earlier,
            later,
            strengths,
            zoning,
            nowhere,
            quota,
        )


@kernel
def _restart(scale: Scale, time_ms: U32) -> None:
    """Make the frame just shrunk the reference, with a still past."""
    state = scale.state[0]
    state.reference = 1 - state.reference
    centre = state.centre
    centre.mass = centre.mass_x = centre.mass_y = centre.mass_yy = 0
    restart_ring(state.ring, time_ms)
    scale.fields.fill(0)


@kernel
def restart_ring(ring: FieldRing, time_ms: U32) -> None:
    for slot in range(HISTORY):
        ring.field_ms[slot] = time_ms


@kernel
def next_field(ring: FieldRing, time_ms: U32) -> int:
    """Give the oldest field's slot to one that ends now, and return it."""
    ring.newest = (ring.newest + 1) % HISTORY
    ring.field_ms[ring.newest] = time_ms
    return signed(ring.newest)


@kernel
def earlier_field(ring: FieldRing) -> int:
    """Of the two older fields, the one that ended nearer to MOMENT_GAP_MS before the newest."""
    oldest, previous = (ring.newest + 1) % HISTORY, (ring.newest + 2) % HISTORY
    now_ms = ring.field_ms[ring.newest]
    oldest_error = abs(since(now_ms, ring.field_ms[oldest]) - MOMENT_GAP_MS)
    previous_error = abs(since(now_ms, ring.field_ms[previous]) - MOMENT_GAP_MS)
    return oldest if oldest_error <= previous_error else previous


@inlined
def pixels_of(scale: Scale, slot: int) -> Frame:
    state, side = scale.state[0], scale.cell_side
    height, width = state.rows * side, state.columns * side
    return scale.pixels[slot, : height * width].reshape(height, width)


@inlined
def strengths_of(scale: Scale) -> Grid:
    rows, columns = scale.state[0].rows, scale.state[0].columns
    return scale.strengths[: rows * columns].reshape(rows, columns)


@inlined
def _field(scale: Scale, slot: int) -> Field:
    rows, columns = scale.state[0].rows, scale.state[0].columns
    return scale.fields[slot, : rows * columns].reshape(rows, columns, CHANNELS)
