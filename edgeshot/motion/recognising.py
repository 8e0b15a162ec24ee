"""The order of the stages in a model that has the network, after those of `following`."""

from __future__ import annotations

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import copy, signed
from edgeshot.kernels.jit import kernel
from edgeshot.motion import agreement, following, looking, movers, verdicts
from edgeshot.motion.lookback import WHOLE, LookBack
from edgeshot.motion.looking import LOOKED_HOLD_MS
from edgeshot.motion.queries import STATIONARY_MIRROR_CLASS_LEAD, TRAVELLING_MIRROR_CLASS_LEAD
from edgeshot.motion.scene import Box, Scene
from edgeshot.motion.state import FrontEnd, Scale
from edgeshot.motion.stream import SKIP
from edgeshot.motion.trail import TICKS, keep_time
from edgeshot.nets.state import Network
from edgeshot.sparse import examples, spotting
from edgeshot.sparse.spotting import MIN_WINDOW_PATCHES
from edgeshot.sparse.state import FRAME_PARTS, NO_CLASS, Bag, Learnt, Scratch, Workspace

# Under this similarity by the core, no cosine would be likely to earn a label, and a look is saved.
WORTH_A_LOOK = 1640


@kernel
def follow_clip(
    network: Network, lookback: LookBack, bag: Bag, scale: Scale, front_end: FrontEnd, track: int
) -> None:
    """After each frame of a clip, for each mover."""
    has_moved = bag.state[0].kept >= MIN_WINDOW_PATCHES
    if scale.state[0].use == SKIP:
        return
    if looking.is_outgrown(lookback, track) or looking.takes_turn(lookback, track, has_moved):
        looking.pool(network, lookback, track, scale, front_end)


@kernel
def spot(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    network: Network,
    lookback: LookBack,
    bag: Bag,
    scene: Scene,
    scale: Scale,
    front_end: FrontEnd,
    track: int,
    time_ms: U32,
) -> None:
    """`following.spot`, with the network's say."""
    if not _score(learnt, scratch, workspace, lookback, bag, scene, track, time_ms):
        return
    closest = examples.highest(scratch.similarity[track])
    is_wanted = agreement.on_core_scale(closest, front_end) >= WORTH_A_LOOK
    timing = spotting.Timing(LOOKED_HOLD_MS, following.SEEN_MS, following.PAUSE_MS)
    if len(lookback.verdicts):
        if verdicts.begin(lookback, scratch, track, is_wanted):
            looking.look(network, lookback, track, 0, scale, front_end)
        timing = verdicts.recall(lookback, scratch, track, is_wanted)
    elif looking.takes_turn(lookback, track, is_wanted):
        looking.look(network, lookback, track, 0, scale, front_end)
    elif not is_wanted and looking.is_due(lookback, track):
        lookback.sights[track].embedding.fill(0)
    _join(learnt, scratch, workspace, lookback, scene, front_end, track, time_ms)
    spotting.decide(learnt, scratch, track, timing, time_ms)


@kernel
def conclude(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    network: Network,
    lookback: LookBack,
    bag: Bag,
    scene: Scene,
    scale: Scale,
    front_end: FrontEnd,
    track: int,
    time_ms: U32,
) -> None:
    """At a stream's end, where looks take time: make a last look's label the candidate."""
    spotter, verdict = scratch.spotters[track], lookback.verdicts[len(lookback.sights)]
    if lookback.current[0].mover_id != lookback.sights[track].mover_id or verdict.extent != WHOLE:
        spotter.scored_ms = time_ms - spotting.SCORE_MS
        _score(learnt, scratch, workspace, lookback, bag, scene, track, time_ms)
        looking.look(network, lookback, track, 0, scale, front_end)
    else:
        copy(scratch.similarity[track], verdict.similarity)
        scratch.background_similarity[track] = verdict.background
    looking.carry_on(network, lookback, True, scale, front_end)
    _join(learnt, scratch, workspace, lookback, scene, front_end, track, time_ms)
    spotter.candidate = examples.label(learnt, scratch, track)


@kernel
def _score(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    lookback: LookBack,
    bag: Bag,
    scene: Scene,
    track: int,
    time_ms: U32,
) -> bool:
    """`following.score`, which gives nothing to a reflection or a television."""
    if not following.score(learnt, scratch, workspace, bag, scene, track, time_ms):
        return False
    if _is_reflection(scratch, lookback, track):
        # Its motion is spent, or it would start an event as soon as the other's had ended.
        scratch.spotters[track].spans = bag.state[0].kept = 0
        if len(lookback.verdicts):
            verdicts.spend(lookback, track)
    if not bag.state[0].kept or _is_on_screen(learnt, scene, scene.movers[track].box):
        examples.clear_similarities(scratch, track)
    if len(lookback.peaks):
        verdicts.hold_peak(lookback, scratch, track)
    return True


@kernel
def _join(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    lookback: LookBack,
    scene: Scene,
    front_end: FrontEnd,
    track: int,
    time_ms: U32,
) -> None:
    """Add the say of a mover's embedding, unless the core sees nothing in it."""
    if examples.highest(scratch.similarity[track]):
        is_travelling = movers.is_travelling(scene.movers[track], time_ms)
        lead = TRAVELLING_MIRROR_CLASS_LEAD if is_travelling else STATIONARY_MIRROR_CLASS_LEAD
        embedding = lookback.sights[track].embedding
        agreement.join(learnt, scratch, workspace, front_end, lookback, track, embedding, lead)


@kernel
def _is_reflection(scratch: Scratch, lookback: LookBack, track: int) -> bool:
    """Whether it has no event, and keeps time with another mover that has one."""
    sights, oldest = lookback.sights, (lookback.state[0].newest + 1) % TICKS
    if scratch.spotters[track].open != NO_CLASS:
        return False
    for other in range(len(sights)):
        has_event = scratch.spotters[other].open != NO_CLASS
        if has_event and keep_time(sights[track].trail, sights[other].trail, oldest):
            return True
    return False


@kernel
def _is_on_screen(learnt: Learnt, scene: Scene, box: Box) -> bool:
    """Whether it lies within a television that `calibrate` has found, give or take two tiles."""
    rows, columns = signed(scene.state[0].rows), signed(scene.state[0].columns)
    for index in range(len(learnt.screens)):
        screen = learnt.screens[index]
        if (
            screen.right > 0
            and (box.left + 2) * FRAME_PARTS > screen.left * columns
            and (box.right - 2) * FRAME_PARTS < screen.right * columns
            and (box.top + 2) * FRAME_PARTS > screen.top * rows
            and (box.bottom - 2) * FRAME_PARTS < screen.bottom * rows
        ):
            return True
    return False
