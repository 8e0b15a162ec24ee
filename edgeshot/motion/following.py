"""The order of the stages that turn a frame of the scene into each mover's patches."""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import clamp, isqrt, since, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion import change, flow, movers, stream, window
from edgeshot.motion.blobs import find_blobs
from edgeshot.motion.blocks import match_all
from edgeshot.motion.framing import reframe
from edgeshot.motion.patches import offer_patches
from edgeshot.motion.places import Window, assign_zones
from edgeshot.motion.rigour import query_of
from edgeshot.motion.scene import TILE, WIDE_GAP_MS, Box, Scene
from edgeshot.motion.shake import steady
from edgeshot.motion.state import (
    CELL,
    CHANNELS,
    MAX_ALLOWANCE_MS,
    MIN_SIDE,
    SUBPIXELS,
    FrontEnd,
    Scale,
)
from edgeshot.motion.stream import COMPARE, MS_PER_SECOND, REPEAT_MS, RESTART
from edgeshot.motion.zones import Zoning
from edgeshot.sparse import bag as bags
from edgeshot.sparse import examples, spotting
from edgeshot.sparse.state import NO_CLASS, Bag, Learnt, Scratch, Workspace

WINDOW_DRIFT_SHARE = 160  # Q8: of a mover's drift, which is removed from its flow
BODY_SHIFT = 10  # pixels of the window: how far a whole mover is looked for, beyond a cell's reach
# Frames further apart than WIDE_GAP_MS are searched further, and their displacements are scaled to
# what USUAL_MS would have shown. Past TOO_SLOW_MS, no flow can be trusted.
USUAL_MS = 80
TOO_SLOW_MS = 240

# A mover's `spotting.Timing`.
MOVER_WINDOW_MS = 2000
MOVER_HOLD_MS = 450
SEEN_MS = 1100
PAUSE_MS = 300


@kernel
def begin(scene: Scene) -> None:
    """Forget every mover, and all that the scene has done."""
    scene.state[0].last_id = 0
    scene.habits.fill(0)
    for place in range(len(scene.movers)):
        movers.forget(scene.movers[place])


@kernel
def push(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    all_bags: tuple[Bag, ...],
    front_end: FrontEnd,
    scene: Scene,
    scale: Scale,
    frame: np.ndarray,
    time_ms: int,
) -> None:
    """Take in one grey frame, and offer each mover's patches to its bag."""
    elapsed_ms = find_movers(scene, scratch.spotters, front_end, scale, frame, time_ms)
    for place in range(len(all_bags)):
        if elapsed_ms and scene.movers[place].id:
            look_at(
                learnt,
                scratch,
                workspace,
                all_bags[place],
                front_end,
                scene,
                scale,
                place,
                elapsed_ms,
            )


@kernel
def find_movers(
    scene: Scene,
    spotters: np.ndarray,
    front_end: FrontEnd,
    scale: Scale,
    frame: np.ndarray,
    time_ms: int,
) -> int:
    """Take in one grey frame, and move each mover's window.

    Returns the milliseconds since the frame that it was compared with, or 0 if it was not.
    """
    state, work = scene.state[0], front_end.work[0]
    # A frame that is smaller than the scene is not enlarged.
    most = clamp(frame.size // (TILE * TILE), MIN_SIDE * MIN_SIDE, len(scene.heat))
    use = stream.take_frame(scale, frame, most, time_ms, work)
    if use == RESTART:
        scale.state[0].reference = 1 - scale.state[0].reference
        state.compared_ms, state.flashes = time_ms, 0
        movers.regrid(scene, wide(scale.state[0].rows), wide(scale.state[0].columns))
        scene.heat.fill(0)
        scene.marks.fill(change.CHANGED_NOW)  # with no past to ask, only one frame goes unconfirmed
    if use != COMPARE:
        return 0

    reference, rows, columns = scale.state[0].reference, scale.state[0].rows, scale.state[0].columns
    before, after = stream.pixels_of(scale, reference), stream.pixels_of(scale, 1 - reference)
    tiles = scale.strengths[: rows * columns].reshape(rows, columns)
    was_steadied = steady(before, after, front_end.votes, work)
    state.noise = change.find_strengths(before, after, was_steadied, tiles)
    moving = _count_moving(tiles)
    work.tiles += rows * columns
    work.moving_tiles += moving
    elapsed_ms = since(time_ms, state.compared_ms)
    if state.noise == 0 and moving == 0 and elapsed_ms < REPEAT_MS:
        return 0
    scale.state[0].reference, state.compared_ms = 1 - reference, time_ms

    change.drop_flashes(scene, tiles, elapsed_ms)
    change.drop_habits_and_warm(scene, tiles, elapsed_ms)
    find_blobs(scene, wide(rows), wide(columns))
    movers.follow(scene, spotters, time_ms)
    for place in range(len(scene.movers)):
        mover = scene.movers[place]
        if mover.id and mover.motion == 0:  # it is new
            stream.restart_moments(mover.moments, time_ms)
            scene.fields[place].fill(0)
            spotting.begin_spotter(spotters[place], time_ms)
        if spotters[place].open != NO_CLASS:
            _break_habits(scene.habits[: rows * columns].reshape(rows, columns), mover.box)
        if mover.id:
            reframe(mover, tiles, time_ms, elapsed_ms)
    return elapsed_ms


@kernel
def _count_moving(tiles: np.ndarray) -> int:
    moving = 0
    for row in range(len(tiles)):
        for column in range(tiles.shape[1]):
            moving += tiles[row, column] > 0
    return moving


@kernel
def _break_habits(habits: np.ndarray, box: Box) -> None:
    """What has a label is no curtain, however long it goes on."""
    for row in range(box.top, min(box.bottom, len(habits))):
        habits[row, box.left : box.right].fill(0)


@kernel
def look_at(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    front_end: FrontEnd,
    scene: Scene,
    scale: Scale,
    place: int,
    elapsed_ms: int,
) -> None:
    """After `find_movers`: find the flow in one mover's window, and offer its patches to `bag`.

    The active movers share the matches and patches of a second equally.
    """
    mover, state, work = scene.movers[place], scale.state[0], front_end.work[0]
    if bag.state[0].mover_id != mover.id:
        bags.hand_over(bag, wide(mover.id))
    across = isqrt(len(scene.strengths))
    fields = scene.fields[place]
    later = fields[stream.next_moment(mover.moments, scene.state[0].compared_ms)]
    if not mover.is_active or elapsed_ms > TOO_SLOW_MS:
        later.fill(0)
        return

    before, after = (
        scene.pixels[0].reshape(across * CELL, across * CELL),
        scene.pixels[1].reshape(across * CELL, across * CELL),
    )
    noise = wide(scene.state[0].noise)
    window.cut(
        stream.pixels_of(scale, 1 - state.reference), mover, noise, before, scale.row_sums, work
    )
    window.cut(stream.pixels_of(scale, state.reference), mover, noise, after, scale.row_sums, work)
    tiles = scale.strengths[: state.rows * state.columns].reshape(state.rows, state.columns)
    strengths = scene.strengths.reshape(across, across)
    moving = window.find_moving_cells(before, after, mover, tiles, strengths)
    work.window_cells += across * across

    active = 0
    for other in range(len(scene.movers)):
        active += scene.movers[other].is_active
    allowance_ms = min(elapsed_ms, MAX_ALLOWANCE_MS)
    span_ms = elapsed_ms if elapsed_ms > WIDE_GAP_MS else USUAL_MS
    shift = match_all(before, after, strengths, moving, BODY_SHIFT * span_ms // USUAL_MS, work)
    window.slide(before, shift, work)
    search = flow.Search(
        matches=front_end.matches_per_second * allowance_ms // (MS_PER_SECOND * active),
        reach=front_end.reach * span_ms // USUAL_MS,
        step=SUBPIXELS * USUAL_MS // span_ms,
        drift_share=wide(WINDOW_DRIFT_SHARE),
        shift=shift,
    )
    field = later.reshape(across, across, CHANNELS)
    flow.find_flow(before, after, strengths, moving, search, field, work)
    if moving:
        rate = bags.limit_rate(bag, front_end.patches_per_second // active)
        earlier = fields[stream.earlier_moment(mover.moments)].reshape(across, across, CHANNELS)
        quota = rate * elapsed_ms // MS_PER_SECOND
        unzoned = Zoning(wide(0), wide(0), wide(0))
        where = Window(mover.left - wide(mover.travel), wide(mover.top), wide(mover.side))
        offer_patches(
            learnt, scratch, workspace, bag, front_end, earlier, field, unzoned, where, quota
        )


@kernel
def spot(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    scene: Scene,
    place: int,
    time_ms: int,
) -> None:
    """After each frame, while watching: score one mover's last seconds, and decide its events."""
    timing = spotting.Timing(MOVER_WINDOW_MS, MOVER_HOLD_MS, SEEN_MS, PAUSE_MS)
    if not spotting.advance(scratch.spotters[place], bag, timing, time_ms):
        return
    kept, zoned = wide(bag.state[0].kept), scene.zoned
    if kept < spotting.MIN_WINDOW_PATCHES:
        examples.clear_similarities(scratch, place)
    else:
        assign_zones(bag.codes[:kept], bag.places, zoned)
        bins = bags.summarise(workspace, zoned[:kept])
        coverage = examples.coverage_of(kept, bins)
        mover = scene.movers[place]
        # The window still holds a walk for a while after the walker has stopped.
        age_ms = spotting.median_age(scratch.spotters[place], kept, time_ms)
        is_travelling = movers.was_travelling(mover, time_ms, age_ms)
        query = query_of(learnt, workspace, mover, zoned[:bins], coverage, is_travelling)
        examples.compare(learnt, scratch, workspace, place, zoned[:bins], query)
    spotting.decide(learnt, scratch, place, timing, time_ms)
