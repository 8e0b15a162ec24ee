"""The scene's last three seconds, at eight frames a second, for the network to look back over.

The frames lie in a ring, `Scale.past`, with the other frames; a board may keep those in PSRAM.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import Q8_ONE, clamp, copy, isqrt, signed, since, wide
from edgeshot.kernels.jit import inlined, kernel
from edgeshot.kernels.layout import field
from edgeshot.motion import stream, window
from edgeshot.motion.following import TOO_SLOW_MS
from edgeshot.motion.framing import mark_footprint
from edgeshot.motion.planes import CUT_SIDE, CUTS, LOOK_STEPS, PLANE_SIDE, PLANES
from edgeshot.motion.positions import Window
from edgeshot.motion.scene import Scene
from edgeshot.motion.state import SUBPIXELS, Frame, FrontEnd, Scale, Work
from edgeshot.motion.stream import MS_PER_SECOND, RESTART, SKIP
from edgeshot.motion.trail import TICKS, Footprint
from edgeshot.nets.state import MOST_OUTPUTS
from edgeshot.sparse.state import VECTOR_VALUES

LOOKBACK_TICK_MS = 125
PLANE_VALUES = PLANE_SIDE * PLANE_SIDE * PLANES
NETWORK_BYTES = PLANE_VALUES + PLANE_VALUES // 2  # the first layer's input and output
STEP_FEATURES = 128  # what the network makes of one step
LONGEST_KERNEL = 1024  # the most values that one output is made from
MOST_SHAKE = 100 * SUBPIXELS  # that is remembered of a camera which pans
# What a look has seen: there was none; a gesture that went on; one that had paused; or one that
# has had its event.
BLANK, PARTIAL, WHOLE, SPENT = range(4)


class RingState:
    """How far the ring of frames has turned."""

    taken_ms: int = field("<u4", doc="When the last frame came.")
    looked_ms: int = field("<u4", doc="When the network last looked at any mover.")
    owed_ms: int = field("<i4", doc="From the last tick to the last frame.")
    newest: int = field("<i4", doc="The slot that was last written.")
    share: int = field("<i4", doc="Its frames' size, as a share of the scene's, Q8.")
    height: int = field("<i4", doc="Of its frames.")
    width: int = field("<i4", doc="The same.")


class Sight:
    """What the network has seen of one mover."""

    motion: int = field("<i8", doc="The mover's, at the last tick.")
    trail: np.ndarray = field(Footprint, TICKS, doc="One for each frame of the ring.")
    mover_id: int = field("<u4", doc="Whose it is.")
    looked_ms: int = field("<u4", doc="When the network last looked at it.")
    is_waiting: int = field("<i4", doc="1 if it wants a look, and has not had its turn.")
    heaviest: int = field("<i4", doc="In a clip: the most motion that one look has had.")
    sums: np.ndarray = field("<i4", VECTOR_VALUES, doc="In a clip: its looks' weighted vectors.")
    embedding: np.ndarray = field("i1", VECTOR_VALUES, doc="Of its last look, or its whole clip.")


class Look:
    """A look that is under way. On a chip it is spread over many frames."""

    mover_id: int = field("<u4", doc="Whose it is; 0 if there is none.")
    track: int = field("<i4", doc="That mover's.")
    step: int = field("<i4", doc="The next.")
    first_slot: int = field("<i4", doc="Of the ring, which held the oldest frame as it began.")
    lost_ticks: int = field("<i4", doc="Of its oldest frames, those that the ring has since lost.")
    left: int = field("<i4", doc="Of its `Shot`.")
    top: int = field("<i4", doc="The same.")
    side: int = field("<i4", doc="The same.")
    speed: int = field("<i4", doc="The same.")
    shake: np.ndarray = field("<i4", 2, doc="How far the scene has moved since it began.")
    mass: int = field("<i4", doc="In a clip: the motion that it sees. While watching, 0.")
    credit: int = field("<i4", doc="The products that may yet be made in this frame.")


class Verdict:
    """What the core made of a mover as a look at it began."""

    began_ms: int = field("<u4", doc="When that was.")
    extent: int = field("u1", doc="BLANK, PARTIAL, WHOLE or SPENT.")
    is_fresh: int = field("u1", doc="1 from the look's end until the next scoring.")
    background: int = field("<u2", doc="Its similarity to the background.")
    similarity: np.ndarray = field("<u2", "CAPACITY", doc="To each class.")


class Peak:
    """A mover's best recent scoring by the core."""

    scored_ms: int = field("<u4", doc="When that was.")
    background: int = field("<u2", doc="Its similarity to the background.")
    similarity: np.ndarray = field("<u2", "CAPACITY", doc="To each class.")


class LookBack(NamedTuple):
    """All the memory that the network needs, but for the frames."""

    sights: np.ndarray = field(Sight, "BAGS", doc="One for each mover.")
    state: np.ndarray = field(RingState, doc="Of the ring.")
    sums: np.ndarray = field("<i4", MOST_OUTPUTS, doc="Scratch for the network.")
    outputs: np.ndarray = field("<i4", VECTOR_VALUES, doc="The same.")
    patch: np.ndarray = field("i1", LONGEST_KERNEL, doc="The same.")
    memory: np.ndarray = field("i1", NETWORK_BYTES, doc="Its layers' inputs and outputs.")
    features: np.ndarray = field("i1", LOOK_STEPS, STEP_FEATURES, doc="Of each step of a look.")
    cuts: np.ndarray = field("u1", CUTS, CUT_SIDE, CUT_SIDE, doc="Of one step.")
    shakes: np.ndarray = field("<i2", TICKS, 2, doc="How far the scene has moved since each frame.")
    agreement: np.ndarray = field("<i2", "CAPACITY", doc="Of one mover with each class.")
    current: np.ndarray = field(Look, doc="The look that is under way.")
    verdicts: np.ndarray = field(
        Verdict, "VERDICTS", doc="If looks take time: each mover's last, and then that look's."
    )
    peaks: np.ndarray = field(Peak, "PEAKS", doc="If looks take time: one for each mover.")


@kernel
def remember(lookback: LookBack, scene: Scene, scale: Scale, front_end: FrontEnd) -> None:
    """After `find_movers`: put the frame in the ring, for each tick that has passed."""
    state, use, time_ms = lookback.state[0], scale.state[0].use, scale.state[0].looked_ms
    if use == SKIP:
        return
    frame = stream.pixels_of(scale, scale.state[0].reference)
    if use == RESTART:
        _restart(lookback, scale, frame, front_end.work[0])
        return
    for slot in range(TICKS):
        shake = lookback.shakes[slot]
        shake[0] = clamp(shake[0] + scene.state[0].shake_right, -MOST_SHAKE, MOST_SHAKE)
        shake[1] = clamp(shake[1] + scene.state[0].shake_down, -MOST_SHAKE, MOST_SHAKE)
    look = lookback.current[0]
    look.shake[0] = clamp(look.shake[0] + scene.state[0].shake_right, -MOST_SHAKE, MOST_SHAKE)
    look.shake[1] = clamp(look.shake[1] + scene.state[0].shake_down, -MOST_SHAKE, MOST_SHAKE)
    for track in range(len(scene.movers)):
        if lookback.sights[track].mover_id != scene.movers[track].id:
            _begin_sight(lookback, track, scene.movers[track].id, time_ms)
    elapsed_ms = since(time_ms, state.taken_ms)
    _earn_credit(look, scene, front_end, elapsed_ms)
    state.owed_ms += elapsed_ms
    state.taken_ms = time_ms
    while state.owed_ms >= LOOKBACK_TICK_MS:
        state.owed_ms -= LOOKBACK_TICK_MS
        state.newest = (state.newest + 1) % TICKS
        look.lost_ticks = min(look.lost_ticks + 1, TICKS)
        _store(lookback, signed(state.newest), scale, frame, front_end.work[0])
        for track in range(len(scene.movers)):
            mover, sight = scene.movers[track], lookback.sights[track]
            sight.trail[state.newest].mass = 0
            if mover.motion != sight.motion and mover.recent.mass:
                mark_footprint(sight.trail[state.newest], mover)
            sight.motion = mover.motion


@kernel
def _earn_credit(look: Look, scene: Scene, front_end: FrontEnd, elapsed_ms: int) -> None:
    """What a frame leaves unspent is lost, and what it overspends is owed."""
    earned = front_end.products_per_second // MS_PER_SECOND * min(elapsed_ms, TOO_SLOW_MS)
    look.credit = min(look.credit, 0) + (earned if scene.state[0].has_time_to_look else 0)
    scene.state[0].is_looking = look.mover_id != 0 and look.mass == 0  # a clip's look can wait


@kernel
def begin(lookback: LookBack) -> None:
    """Forget every mover."""
    lookback.current[0].mover_id = lookback.current[0].credit = 0
    for track in range(len(lookback.sights)):
        _begin_sight(lookback, track, 0, 0)


@kernel
def _begin_sight(lookback: LookBack, track: int, mover_id: U32, time_ms: U32) -> None:
    if len(lookback.verdicts):
        lookback.verdicts[track].extent = BLANK
        lookback.peaks[track].similarity.fill(0)
    sight = lookback.sights[track]
    sight.mover_id, sight.looked_ms = mover_id, time_ms
    sight.motion = sight.heaviest = sight.is_waiting = 0
    sight.sums.fill(0)
    sight.embedding.fill(0)
    _clear_trail(sight)


@kernel
def _clear_trail(sight: Sight) -> None:
    for slot in range(TICKS):
        sight.trail[slot].mass = 0


@kernel
def _restart(lookback: LookBack, scale: Scale, frame: Frame, work: Work) -> None:
    """Fill the ring with this frame, as if nothing had moved before it."""
    state, room = lookback.state[0], scale.past.shape[1]
    state.share = min(isqrt(wide(Q8_ONE * Q8_ONE) * room // frame.size), Q8_ONE)
    state.height = len(frame) * state.share // Q8_ONE
    state.width = frame.shape[1] * state.share // Q8_ONE
    state.taken_ms = state.looked_ms = scale.state[0].looked_ms
    state.owed_ms = state.newest = lookback.current[0].mover_id = 0
    _store(lookback, 0, scale, frame, work)
    for slot in range(1, TICKS):
        copy(scale.past[slot, : state.height * state.width], scale.past[0])
    lookback.shakes.fill(0)
    for track in range(len(lookback.sights)):
        _clear_trail(lookback.sights[track])


@kernel
def _store(lookback: LookBack, slot: int, scale: Scale, frame: Frame, work: Work) -> None:
    state = lookback.state[0]
    lookback.shakes[slot].fill(0)
    if state.share == Q8_ONE:
        copy(scale.past[slot, : frame.size], frame.reshape(frame.size))
        return
    whole = Window(0, 0, state.width * SUBPIXELS * Q8_ONE // state.share)
    window.cut(frame, whole, SUBPIXELS, frame_in(lookback, scale, slot), scale.row_sums, work)


@inlined
def frame_in(lookback: LookBack, scale: Scale, slot: int) -> Frame:
    height, width = lookback.state[0].height, lookback.state[0].width
    return scale.past[slot, : height * width].reshape(height, width)
