"""A look: the network turns one mover's last three seconds into an embedding."""

from __future__ import annotations

from edgeshot.kernels.integers import (
    LARGEST_INT8,
    Q8_ONE,
    clamp,
    copy,
    divide,
    isqrt,
    signed,
    since,
    wide,
)
from edgeshot.kernels.jit import kernel
from edgeshot.motion import window
from edgeshot.motion.framing import MAX_WINDOW, MAX_WINDOW_SHARE, MIN_WINDOW
from edgeshot.motion.lookback import PLANE_VALUES, STEP_FEATURES, LookBack, frame_in
from edgeshot.motion.planes import (
    CUT_SIDE,
    LOOK_STEPS,
    NEWEST_CUT,
    OLDEST_CUT,
    PLANE_SIDE,
    PLANES,
    STEP_TICKS,
    fill_planes,
    match_exposure,
)
from edgeshot.motion.positions import Window
from edgeshot.motion.state import SUBPIXELS, FrontEnd, Scale, Work
from edgeshot.motion.trail import TICKS, Shot, keep_time, left_at, shot_of, with_other_arm
from edgeshot.nets import layers
from edgeshot.nets.state import Network
from edgeshot.sparse.state import VECTOR_VALUES, Integers, Vector, Words

STEP_LAYERS = 5  # of the network, which see one step at a time; the rest see all steps together
LOOK_MS = 450  # between two looks at one mover, at least
# Between any two looks, so that a crowd costs little more than a pair does. A chip follows only a
# pair, and has time for three looks a second.
CROWD_LOOK_MS, PAIR_LOOK_MS, PAIR = 260, 335, 2
FADING_SHIFT = 10  # a clip's sums lose a 1,024th at each look, and so never overflow


@kernel
def look(
    network: Network, lookback: LookBack, track: int, scale: Scale, front_end: FrontEnd
) -> None:
    """Write a mover's `embedding`, which is blank if it has not moved."""
    sight, memory, work = lookback.sights[track], lookback.memory, front_end.work[0]
    shot = _shot_at(lookback, track)
    sight.looked_ms = lookback.state[0].looked_ms = lookback.state[0].taken_ms
    if not shot.side:
        sight.embedding.fill(0)
        return
    planes = memory[:PLANE_VALUES].reshape(PLANE_SIDE, PLANE_SIDE, PLANES)
    for step in range(LOOK_STEPS):
        _cut_step(lookback, shot, step, scale.row_sums, work)
        fill_planes(lookback.cuts, planes)
        at = layers.run(network, 0, STEP_LAYERS, memory, lookback.patch, lookback.sums)
        copy(lookback.features[step], memory[at:])
    copy(
        memory[: LOOK_STEPS * STEP_FEATURES], lookback.features.reshape(LOOK_STEPS * STEP_FEATURES)
    )
    at = layers.run(
        network, STEP_LAYERS, len(network.layers), memory, lookback.patch, lookback.sums
    )
    work.looks += 1

    for index in range(VECTOR_VALUES):
        lookback.outputs[index] = memory[at + index]
    _normalise(lookback.outputs, sight.embedding)


@kernel
def is_due(lookback: LookBack, track: int) -> bool:
    return not 0 <= since(lookback.state[0].taken_ms, lookback.sights[track].looked_ms) < LOOK_MS


@kernel
def takes_turn(lookback: LookBack, track: int, is_wanted: bool) -> bool:
    """Whether to look at this mover now. Of those that want a look, the longest without wins."""
    state, sights = lookback.state[0], lookback.sights
    sights[track].is_waiting = is_wanted and is_due(lookback, track)
    if not sights[track].is_waiting:
        return False
    gap_ms = CROWD_LOOK_MS if len(sights) > PAIR else PAIR_LOOK_MS
    if 0 <= since(state.taken_ms, state.looked_ms) < gap_ms:
        return False
    for other in range(len(sights)):
        if sights[other].is_waiting and since(sights[track].looked_ms, sights[other].looked_ms) > 0:
            return False
    sights[track].is_waiting = 0
    return True


@kernel
def _shot_at(lookback: LookBack, track: int) -> Shot:
    """In subpixels of the scene. Its size is bounded, and so the work of cutting it."""
    state, sights = lookback.state[0], lookback.sights
    oldest = (state.newest + 1) % TICKS
    shot = shot_of(sights[track].trail, oldest)
    if not shot.side:
        return shot
    for other in range(len(sights)):
        if other != track and keep_time(sights[track].trail, sights[other].trail, oldest):
            partner = shot_of(sights[other].trail, oldest)
            shot = with_other_arm(shot, partner)
    largest = MAX_WINDOW_SHARE * max(state.height, state.width) * SUBPIXELS // state.share
    side = clamp(shot.side, MIN_WINDOW, min(largest, MAX_WINDOW))
    inset = shot.side - side >> 1
    return Shot(shot.left + inset, shot.top + inset, side, shot.speed)


@kernel
def _cut_step(lookback: LookBack, shot: Shot, step: int, sums: Words, work: Work) -> None:
    """Fill `lookback.cuts`. A window that has not moved keeps those that the last step shares."""
    cuts, left = lookback.cuts, left_at(shot, step)
    if step and left == left_at(shot, step - 1):
        last = cuts[STEP_TICKS].reshape(CUT_SIDE * CUT_SIDE)
        copy(cuts[0].reshape(CUT_SIDE * CUT_SIDE), last)
    else:
        _cut(lookback, shot, left, TICKS - 1, NEWEST_CUT, sums, work)
        _cut(lookback, shot, left, 0, OLDEST_CUT, sums, work)
        _cut(lookback, shot, left, step * STEP_TICKS, 0, sums, work)
    for tick in range(1, STEP_TICKS + 1):
        _cut(lookback, shot, left, step * STEP_TICKS + tick, tick, sums, work)


@kernel
def _cut(
    lookback: LookBack, shot: Shot, left: int, tick: int, index: int, sums: Words, work: Work
) -> None:
    """Cut the window from the frame of a tick, counted from the oldest. Past its edge is black."""
    state, out = lookback.state[0], lookback.cuts[index]
    slot = (state.newest + 1 + tick) % TICKS
    # The same pixels are black in every frame, or a shake would show as motion along the edge.
    height, width = _extent(state.height, state.share), _extent(state.width, state.share)
    top, bottom = _pixels_to(-shot.top, shot), _pixels_to(height - shot.top, shot)
    first, end = _pixels_to(-left, shot), _pixels_to(width - left, shot)
    upper = shot.top + top * shot.side // CUT_SIDE
    where = Window(
        divide((left - lookback.shakes[slot, 0]) * state.share, Q8_ONE),
        divide((upper - lookback.shakes[slot, 1]) * state.share, Q8_ONE),
        max(shot.side * state.share // Q8_ONE, 1),
    )
    window.cut(frame_in(lookback, slot), where, SUBPIXELS, out[top:bottom], sums, work)
    for y in range(CUT_SIDE):
        out[y, : first if top <= y < bottom else CUT_SIDE].fill(0)
        out[y, end:].fill(0)
    if index != NEWEST_CUT:
        match_exposure(out, lookback.cuts[NEWEST_CUT])


@kernel
def _extent(pixels: int, share: int) -> int:
    """A side of the ring's frames, in subpixels of the scene."""
    return pixels * SUBPIXELS * Q8_ONE // share


@kernel
def _pixels_to(subpixels: int, shot: Shot) -> int:
    """Of a cut, from its edge to a place in the scene."""
    return clamp(subpixels, 0, shot.side) * CUT_SIDE // shot.side


@kernel
def _normalise(values: Integers, embedding: Vector) -> None:
    energy = wide(1)
    for index in range(VECTOR_VALUES):
        energy += wide(values[index]) * values[index]
    length = isqrt(energy)
    for index in range(VECTOR_VALUES):
        size = signed((wide(2 * LARGEST_INT8) * abs(values[index]) + length) // (2 * wide(length)))
        embedding[index] = -size if values[index] < 0 else size


@kernel
def end_clip(
    network: Network, lookback: LookBack, track: int, scale: Scale, front_end: FrontEnd
) -> None:
    """Make a mover's `embedding` that of the whole clip."""
    sight = lookback.sights[track]
    pool(network, lookback, track, scale, front_end)
    _normalise(sight.sums, sight.embedding)


@kernel
def pool(
    network: Network, lookback: LookBack, track: int, scale: Scale, front_end: FrontEnd
) -> None:
    """Add a look to the clip's sums, weighted by (its motion / the most so far) to the fourth."""
    sight, mass = lookback.sights[track], 0
    for tick in range(TICKS):
        mass += sight.trail[tick].mass
    if 2 * mass <= sight.heaviest:  # it would hardly count
        return
    look(network, lookback, track, scale, front_end)
    most = max(mass, sight.heaviest)
    kept, weight = _weight_of(signed(sight.heaviest), most), _weight_of(mass, most)
    for index in range(VECTOR_VALUES):
        faded = signed(divide(wide(sight.sums[index]) * kept, Q8_ONE))
        sight.sums[index] = faded - (faded >> FADING_SHIFT) + weight * sight.embedding[index]
    sight.heaviest = most


@kernel
def _weight_of(mass: int, most: int) -> int:
    share = signed(wide(Q8_ONE) * mass // most)
    return (share * share // Q8_ONE) * (share * share // Q8_ONE) // Q8_ONE
