"""The order of the stages that turn a frame of the scene into each mover's patches."""

from __future__ import annotations

from edgeshot.kernels.annotations import U32, host_only
from edgeshot.kernels.integers import Q8_ONE, clamp, isqrt, signed, since
from edgeshot.kernels.jit import kernel
from edgeshot.motion import change, flow, movers, stream, turns, window
from edgeshot.motion.blobs import find_blobs
from edgeshot.motion.blocks import match_all
from edgeshot.motion.framing import reframe
from edgeshot.motion.patches import offer_patches
from edgeshot.motion.positions import Window, assign_zones
from edgeshot.motion.queries import query_of
from edgeshot.motion.scene import TILE, WIDE_GAP_MS, Box, Scene
from edgeshot.motion.shake import stabilise
from edgeshot.motion.state import (
    CELL,
    CHANNELS,
    MAX_ALLOWANCE_MS,
    MIN_SIDE,
    SUBPIXELS,
    Frame,
    FrontEnd,
    Grid,
    Scale,
    Work,
)
from edgeshot.motion.stream import COMPARE, MS_PER_SECOND, REPEAT_MS, RESTART
from edgeshot.motion.zones import Zoning
from edgeshot.sparse import bag as bags
from edgeshot.sparse import examples, spotting
from edgeshot.sparse.histogram import summarise
from edgeshot.sparse.state import NO_CLASS, Bag, Learnt, Scratch, Spotters, Workspace

WINDOW_DRIFT_SHARE = 160  # Q8: of a mover's drift, which is removed from its flow
BODY_SHIFT = 10  # pixels of the window: how far a whole mover is looked for, beyond a cell's reach
# Frames further apart than WIDE_GAP_MS are searched further, and their displacements are scaled to
# what USUAL_MS would have shown. Past TOO_SLOW_MS, no flow can be trusted.
USUAL_MS = 80
TOO_SLOW_MS = 240

# A mover's sliding window, and its `spotting.Timing`.
MOVER_WINDOW_MS = 2000
MOVER_HOLD_MS = 450
SEEN_MS = 1100
PAUSE_MS = 300


@kernel
def begin(scene: Scene) -> None:
    """Forget every mover, and all that the scene has done."""
    scene.state[0].last_id = scene.state[0].turn = scene.state[0].is_looking = 0
    scene.persistent_motion.fill(0)
    for track in range(len(scene.movers)):
        movers.forget(scene.movers[track])


@kernel
def push(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    all_bags: tuple[Bag, ...],
    front_end: FrontEnd,
    scene: Scene,
    scale: Scale,
    frame: Frame,
    time_ms: U32,
) -> None:
    """Take in one grey frame, and offer each mover's patches to its bag."""
    cells = tiles_for(scene, frame.size)
    stream.take_frame(scale, frame, cells, time_ms, front_end.work[0])
    elapsed_ms = find_movers(scene, scratch.spotters, front_end, scale)
    for track in range(len(all_bags)):
        if elapsed_ms and scene.movers[track].id:
            bag = all_bags[track]
            sample_window(
                learnt, scratch, workspace, bag, front_end, scene, scale, track, elapsed_ms
            )


@kernel
def tiles_for(scene: Scene, pixels: int) -> int:
    """The most tiles for a frame. One that is smaller than the scene is not enlarged."""
    return clamp(pixels // (TILE * TILE), MIN_SIDE * MIN_SIDE, len(scene.heat))


@kernel
def find_movers(scene: Scene, spotters: Spotters, front_end: FrontEnd, scale: Scale) -> int:
    """Move each mover's window, by the frame just shrunk.

    Returns the milliseconds since the frame that it was compared with, or 0 if it was not.
    """
    state, work = scene.state[0], front_end.work[0]
    use, time_ms = scale.state[0].use, scale.state[0].looked_ms
    state.has_time_to_look = 1
    if use == RESTART:
        scale.state[0].reference = 1 - scale.state[0].reference
        state.compared_ms, state.flashes = time_ms, 0
        movers.regrid(scene, scale.state[0].rows, scale.state[0].columns)
        scene.heat.fill(0)
        scene.marks.fill(change.CHANGED_NOW)  # with no past to ask, only one frame goes unconfirmed
    if use != COMPARE:
        return 0

    reference, rows, columns = scale.state[0].reference, scale.state[0].rows, scale.state[0].columns
    before, after = stream.pixels_of(scale, reference), stream.pixels_of(scale, 1 - reference)
    tiles = stream.strengths_of(scale)
    shake = stabilise(before, after, front_end)
    state.shake_right, state.shake_down = shake.right, shake.down
    was_stabilised = shake.right != 0 or shake.down != 0
    gain = change.faint_gain(tiles.size) if front_end.products_per_second else Q8_ONE
    state.noise = change.find_strengths(before, after, was_stabilised, tiles, gain)
    _count_work(tiles, work)
    elapsed_ms = since(time_ms, state.compared_ms)
    if state.noise == 0 and elapsed_ms < REPEAT_MS and not _count_moving(tiles):
        return 0
    scale.state[0].reference, state.compared_ms = 1 - reference, time_ms

    change.drop_flashes(scene, tiles, elapsed_ms)
    change.subtract_persistent_motion(scene, tiles, elapsed_ms)
    change.add_to_heat(scene, tiles, elapsed_ms)
    find_blobs(scene, rows, columns)
    movers.follow(scene, spotters, time_ms)
    for track in range(len(scene.movers)):
        mover = scene.movers[track]
        if mover.id and mover.motion == 0:  # it is new
            stream.restart_ring(mover.ring, time_ms)
            scene.fields[track].fill(0)
            spotting.begin_spotter(spotters[track], time_ms)
        if spotters[track].open != NO_CLASS:
            _unmask(scene, rows, columns, mover.box)
        if mover.id:
            reframe(mover, tiles, time_ms, elapsed_ms)
    turns.share_out(scene, front_end.windows, was_stabilised)
    return elapsed_ms


@kernel
def _count_moving(tiles: Grid) -> int:
    moving = 0
    for row in range(len(tiles)):
        for column in range(tiles.shape[1]):
            moving += tiles[row, column] > 0
    return moving


@host_only
@kernel
def _count_work(tiles: Grid, work: Work) -> None:
    work.tiles += tiles.size
    work.moving_tiles += _count_moving(tiles)


@kernel
def _unmask(scene: Scene, rows: int, columns: int, box: Box) -> None:
    """Keep a recognised mover out of the persistent-motion mask."""
    for row in range(box.top, min(box.bottom, rows)):
        for column in range(box.left, min(box.right, columns)):
            scene.persistent_motion[row * columns + column] = 0


@kernel
def sample_window(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    front_end: FrontEnd,
    scene: Scene,
    scale: Scale,
    track: int,
    elapsed_ms: int,
) -> None:
    """After `find_movers`: find the flow in one mover's window, and offer its patches to `bag`.

    The movers that have a turn share the matches and patches of a second equally.
    """
    mover, state, work = scene.movers[track], scale.state[0], front_end.work[0]
    if bag.state[0].mover_id != mover.id:
        bags.empty_for(bag, mover.id)
    if mover.is_active and not mover.has_turn:
        return
    across, fields = isqrt(len(scene.strengths)), scene.fields[track]
    newest = stream.next_field(mover.ring, scene.state[0].compared_ms)
    later = fields[newest].reshape(across, across, CHANNELS)
    if not mover.is_active or elapsed_ms > TOO_SLOW_MS:
        later.fill(0)
        return

    side, noise, sums = across * CELL, scene.state[0].noise, scale.row_sums
    before, after = scene.pixels[0].reshape(side, side), scene.pixels[1].reshape(side, side)
    window.cut_mover(stream.pixels_of(scale, 1 - state.reference), mover, noise, before, sums, work)
    window.cut_mover(stream.pixels_of(scale, state.reference), mover, noise, after, sums, work)
    strengths = scene.strengths.reshape(across, across)
    moving = window.find_moving_cells(before, after, mover, stream.strengths_of(scale), strengths)
    work.window_cells += across * across

    active = 0
    for other in range(len(scene.movers)):
        active += scene.movers[other].has_turn
    allowance_ms = min(elapsed_ms, MAX_ALLOWANCE_MS)
    span_ms = elapsed_ms if elapsed_ms > WIDE_GAP_MS else USUAL_MS
    shift = match_all(before, after, strengths, moving, BODY_SHIFT * span_ms // USUAL_MS, work)
    window.slide(before, shift, work)
    search = flow.Search(
        matches=front_end.matches_per_second * allowance_ms // (MS_PER_SECOND * active),
        reach=front_end.reach * span_ms // USUAL_MS,
        step=SUBPIXELS * USUAL_MS // span_ms,
        drift_share=WINDOW_DRIFT_SHARE,
        shift=shift,
    )
    flow.find_flow(before, after, strengths, moving, search, later, work)
    if moving:
        rate = bags.limit_rate(bag, front_end.patches_per_second // active)
        older = stream.earlier_field(mover.ring)
        earlier = fields[older].reshape(across, across, CHANNELS)
        quota = rate * elapsed_ms // MS_PER_SECOND
        unzoned = Zoning(0, 0, 0)
        where = Window(mover.left - signed(mover.travel), signed(mover.top), signed(mover.side))
        offer_patches(
            learnt,
            scratch,
            workspace,
            bag,
            front_end,
            earlier,
            later,
            strengths,
            unzoned,
            where,
            quota,
        )


@kernel
def spot(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    scene: Scene,
    track: int,
    time_ms: U32,
) -> None:
    """After each frame, while watching: score one mover's last seconds, and decide its events."""
    if score(learnt, scratch, workspace, bag, scene, track, time_ms):
        timing = spotting.Timing(MOVER_HOLD_MS, SEEN_MS, PAUSE_MS)
        spotting.decide(learnt, scratch, track, timing, time_ms)


@kernel
def score(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    scene: Scene,
    track: int,
    time_ms: U32,
) -> bool:
    """If a scoring is due, write a mover's similarities. Returns whether it was."""
    if not spotting.advance(scratch.spotters[track], bag, MOVER_WINDOW_MS, time_ms):
        return False
    kept, zoned = signed(bag.state[0].kept), scene.zoned
    if kept < spotting.MIN_WINDOW_PATCHES:
        examples.clear_similarities(scratch, track)
    else:
        assign_zones(bag.codes[:kept], bag.positions, zoned)
        bins = summarise(workspace, zoned[:kept])
        coverage = examples.coverage_of(kept, bins)
        mover = scene.movers[track]
        # The window still holds a walk for a while after the walker has stopped.
        age_ms = spotting.median_age(scratch.spotters[track], kept, time_ms)
        is_travelling = movers.was_travelling(mover, time_ms, age_ms)
        query = query_of(learnt, workspace, mover, zoned[:bins], coverage, is_travelling)
        examples.compare(learnt, scratch, workspace, track, zoned[:bins], query)
    return True
