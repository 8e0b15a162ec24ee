"""The order of the stages in a model that has the network, after those of `following`."""

from __future__ import annotations

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import signed
from edgeshot.kernels.jit import kernel
from edgeshot.motion import agreement, following, looking, movers
from edgeshot.motion.lookback import LookBack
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
LOOKED_HOLD_MS = 750  # it spans two looks, since a wave begins as a raised arm does


@kernel
def follow_clip(
    network: Network, lookback: LookBack, bag: Bag, scale: Scale, front_end: FrontEnd, track: int
) -> None:
    """After each frame of a clip, for each mover."""
    has_moved = bag.state[0].kept >= MIN_WINDOW_PATCHES
    if scale.state[0].use != SKIP and looking.takes_turn(lookback, track, has_moved):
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
    if not following.score(learnt, scratch, workspace, bag, scene, track, time_ms):
        return
    if _is_reflection(scratch, lookback, track):
        # Its motion is spent, or it would start an event as soon as the other's had ended.
        scratch.spotters[track].spans = bag.state[0].kept = 0
    if not bag.state[0].kept or _is_on_screen(learnt, scene, scene.movers[track].box):
        examples.clear_similarities(scratch, track)
    closest, embedding = 0, lookback.sights[track].embedding
    for class_id in range(learnt.header[0].classes):
        closest = max(closest, signed(scratch.similarity[track, class_id]))
    if looking.takes_turn(lookback, track, closest >= WORTH_A_LOOK):
        looking.look(network, lookback, track, scale, front_end)
    elif closest < WORTH_A_LOOK and looking.is_due(lookback, track):
        embedding.fill(0)
    if closest:
        is_travelling = movers.is_travelling(scene.movers[track], time_ms)
        lead = TRAVELLING_MIRROR_CLASS_LEAD if is_travelling else STATIONARY_MIRROR_CLASS_LEAD
        agreement.join(learnt, scratch, workspace, lookback, track, embedding, lead)
    timing = spotting.Timing(LOOKED_HOLD_MS, following.SEEN_MS, following.PAUSE_MS)
    spotting.decide(learnt, scratch, track, timing, time_ms)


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
