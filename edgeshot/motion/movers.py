"""Blobs -> movers: which blobs are one body, and which mover of the last frame that body is."""

from __future__ import annotations

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import Q8_ONE, since, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion.blobs import absorb, are_near, copy_box
from edgeshot.motion.scene import MAX_BLOBS, Box, Mover, Movers, Scene, Spread
from edgeshot.sparse.state import NO_CLASS, Spotters

NO_MOVER = -1
BODY_REACH = 128  # Q8: blobs this share of the taller one's height apart are one body's limbs
MIN_LIMB_HEAT = 60  # Q8: a blob apart from the body with less of its heat is only noise near it
FOLLOWING_REACH = 64  # Q8: a body this share of its height from a mover's last box is that mover
TRAVELLING_MS = 400  # a mover that travelled within this long is still travelling


@kernel
def follow(scene: Scene, spotters: Spotters, time_ms: U32) -> None:
    """Give each body in `scene.blobs` to a mover. A new one has a box, and no `motion` yet."""
    _join_limbs(scene, time_ms)
    movers = scene.movers
    for index in range(MAX_BLOBS):
        body = scene.blobs[index]
        track = _mover_near(movers, body) if body.heat else NO_MOVER
        if track != NO_MOVER and movers[track].seen_ms == time_ms:
            absorb(movers[track].box, body)
        elif track != NO_MOVER:
            copy_box(movers[track].box, body)
            movers[track].seen_ms, body.heat = time_ms, 0
    for index in range(MAX_BLOBS):
        body = scene.blobs[index]
        track = _track_for(movers, spotters, body, time_ms) if body.heat else NO_MOVER
        if track != NO_MOVER:
            scene.state[0].last_id += 1
            _start(movers[track], scene.state[0].last_id, body, time_ms)


@kernel
def _join_limbs(scene: Scene, time_ms: U32) -> None:
    """Let each blob join the first heavier one that is near, unless one is passing the other."""
    blobs = scene.blobs
    for index in range(1, MAX_BLOBS):
        limb = blobs[index]
        for earlier in range(index):
            body = blobs[earlier]
            if not (limb.heat and body.heat and are_near(body, limb, BODY_REACH)):
                continue
            if _are_passing(scene.movers, body, limb, time_ms):
                continue
            if are_near(body, limb, 0) or Q8_ONE * limb.heat >= MIN_LIMB_HEAT * body.heat:
                absorb(body, limb)
            limb.heat = 0


@kernel
def _are_passing(movers: Movers, one: Box, other: Box, time_ms: U32) -> bool:
    """Whether these blobs are two different movers, of which one is travelling."""
    first, second = _mover_near(movers, one), _mover_near(movers, other)
    if min(first, second) == NO_MOVER or first == second:
        return False
    return is_travelling(movers[first], time_ms) or is_travelling(movers[second], time_ms)


@kernel
def is_travelling(mover: Mover, time_ms: U32) -> bool:
    return _has_travelled_within(mover, time_ms, TRAVELLING_MS)


@kernel
def has_mostly_travelled(mover: Mover) -> bool:
    return 2 * mover.travelling_ms > mover.moving_ms


@kernel
def was_travelling(mover: Mover, time_ms: U32, age_ms: int) -> bool:
    """Whether its motion of `age_ms` ago was travel. A gesture may travel too, but briefly."""
    lapse_ms = TRAVELLING_MS + (age_ms if has_mostly_travelled(mover) else 0)
    return _has_travelled_within(mover, time_ms, lapse_ms)


@kernel
def _has_travelled_within(mover: Mover, time_ms: U32, last_ms: int) -> bool:
    return mover.travelling_ms > 0 and 0 <= since(time_ms, mover.travelled_ms) <= last_ms


@kernel
def _mover_near(movers: Movers, body: Box) -> int:
    """The mover that has moved most of late among those that touch `body`, or else are near it."""
    best, best_claim = NO_MOVER, wide(-1)
    for track in range(len(movers)):
        mover = movers[track]
        if mover.id and are_near(mover.box, body, FOLLOWING_REACH):
            claim = _overlap(mover.box, body) * mover.lasting.mass
            if claim > best_claim:
                best, best_claim = track, claim
    return best


@kernel
def _overlap(one: Box, other: Box) -> int:
    """The share of `one` that lies in `other`, Q8."""
    across = min(one.right, other.right) - max(one.left, other.left)
    down = min(one.bottom, other.bottom) - max(one.top, other.top)
    area = (one.right - one.left) * (one.bottom - one.top)
    return Q8_ONE * max(across, 0) * max(down, 0) // area


@kernel
def _track_for(movers: Movers, spotters: Spotters, body: Box, time_ms: U32) -> int:
    """The track of the resting mover that has moved least, or else of a cooler one.

    A mover whose event is open keeps its track.
    """
    resting = coolest = NO_MOVER
    for track in range(len(movers)):
        mover = movers[track]
        if spotters[track].open != NO_CLASS:
            continue
        if not mover.id or mover.seen_ms != time_ms:
            if resting == NO_MOVER or mover.motion < movers[resting].motion:
                resting = track
        elif coolest == NO_MOVER or mover.box.heat < movers[coolest].box.heat:
            coolest = track
    if resting != NO_MOVER or coolest == NO_MOVER:
        return resting
    return coolest if body.heat >= movers[coolest].box.heat else NO_MOVER


@kernel
def _start(mover: Mover, mover_id: U32, body: Box, time_ms: U32) -> None:
    forget(mover)
    mover.id, mover.seen_ms = mover_id, time_ms
    copy_box(mover.box, body)


@kernel
def regrid(scene: Scene, rows: int, columns: int) -> None:
    """If the frames have changed size, carry each mover's box over to the new grid of tiles."""
    state = scene.state[0]
    if rows == state.rows and columns == state.columns:
        return
    for track in range(len(scene.movers)):
        mover = scene.movers[track]
        if mover.id:
            box = mover.box
            box.left, box.top = box.left * columns // state.columns, box.top * rows // state.rows
            box.right = (box.right * columns - 1) // state.columns + 1
            box.bottom = (box.bottom * rows - 1) // state.rows + 1
            mover.settled_x = mover.settled_x * columns // state.columns
            _clear(mover.lasting)
            _clear(mover.recent)
    state.rows, state.columns = rows, columns
    scene.persistent_motion.fill(0)


@kernel
def forget(mover: Mover) -> None:
    """Free its track."""
    mover.id = mover.motion = mover.travel = mover.travelling_ms = mover.moving_ms = (
        mover.slow_ms
    ) = 0
    mover.is_active = 0
    _clear(mover.lasting)
    _clear(mover.recent)


@kernel
def _clear(spread: Spread) -> None:
    spread.mass = spread.x = spread.y = spread.xx = spread.yy = 0
    spread.centre_xx = 0
