"""Watching with looks that take time, as they do on a chip.

By a look's end the core's window has slid on, and may be empty. So what the core made of the mover
is kept from the look's start, and the network's answer joins that.
"""

from __future__ import annotations

from edgeshot.kernels.integers import LARGEST_INT32, copy, since
from edgeshot.kernels.jit import kernel
from edgeshot.motion import looking
from edgeshot.motion.following import PAUSE_MS
from edgeshot.motion.lookback import BLANK, PARTIAL, SPENT, WHOLE, LookBack
from edgeshot.motion.looking import LOOKED_HOLD_MS
from edgeshot.sparse.examples import highest
from edgeshot.sparse.spotting import Timing, motion_ms
from edgeshot.sparse.state import NO_CLASS, Scratch

NEVER_MS = LARGEST_INT32
UNSEEN_MS = 300  # of a gesture's end, which a look may miss and still have seen it whole
PEAK_MS = 1000  # a look sees this much further back than the core's window does
# Until a mover pauses, it must have moved this long to get a look. An earlier one would see too
# little for a label, and take half of the core's frames.
FIRST_LOOK_MS = 1500


@kernel
def hold_peak(lookback: LookBack, scratch: Scratch, track: int) -> None:
    """After a scoring: replace a mover's similarities with its best of the last PEAK_MS.

    By the pause that begins a look, the core's window may hold only the tail of a long gesture.
    """
    peak, similarity = lookback.peaks[track], scratch.similarity[track]
    now_ms = scratch.spotters[track].scored_ms
    is_recent = 0 <= since(now_ms, peak.scored_ms) < PEAK_MS
    if is_recent and 0 < highest(similarity) < highest(peak.similarity):
        copy(similarity, peak.similarity)
        scratch.background_similarity[track] = peak.background
    else:
        copy(peak.similarity, similarity)
        peak.scored_ms, peak.background = now_ms, scratch.background_similarity[track]


@kernel
def begin(lookback: LookBack, scratch: Scratch, track: int, is_wanted: bool) -> bool:
    """At a scoring: whether a look must begin. If so, the core's similarities are kept for it.

    A pause is the moment to look, and so it cuts short any look at an unfinished gesture.
    """
    spotter, busy_with = scratch.spotters[track], lookback.current[0].mover_id
    is_own, last = busy_with == lookback.sights[track].mover_id, len(lookback.sights)
    waiting, newest = lookback.verdicts[last], lookback.verdicts[last if is_own else track]
    has_paused = since(spotter.scored_ms, spotter.moved_ms) >= PAUSE_MS
    is_seen = (
        has_paused
        and newest.extent != BLANK
        and since(spotter.moved_ms, newest.began_ms) <= UNSEEN_MS
    )
    extent = SPENT if spotter.open != NO_CLASS else WHOLE if has_paused else PARTIAL
    if extent == SPENT:
        spend(lookback, track)
    elif is_seen and newest.extent == PARTIAL:
        newest.extent, newest.is_fresh = WHOLE, 1

    has_enough = has_paused or motion_ms(spotter) >= FIRST_LOOK_MS
    wants_look = is_wanted and has_enough and not is_seen
    may_cut_in = is_own or busy_with == 0 or waiting.extent != WHOLE
    is_urgent = wants_look and extent == WHOLE and may_cut_in
    if not (looking.takes_turn(lookback, track, wants_look) or is_urgent):
        return False
    lookback.sights[track].is_waiting = 0
    waiting.extent, waiting.began_ms = extent, spotter.scored_ms
    waiting.background = scratch.background_similarity[track]
    copy(waiting.similarity, scratch.similarity[track])
    return True


@kernel
def recall(lookback: LookBack, scratch: Scratch, track: int, is_wanted: bool) -> Timing:
    """Put back the similarities that go with a mover's embedding. Returns what may start an event.

    That is a look at a whole gesture, or one that agrees with the look before it.
    """
    verdict, sight = lookback.verdicts[track], lookback.sights[track]
    if not (verdict.is_fresh or is_wanted or lookback.current[0].mover_id == sight.mover_id):
        verdict.extent = BLANK
    if verdict.extent == BLANK:
        verdict.similarity.fill(0)
    copy(scratch.similarity[track], verdict.similarity)
    scratch.background_similarity[track] = verdict.background
    may_start = verdict.is_fresh != 0 and verdict.extent != SPENT
    verdict.is_fresh = 0
    return Timing(
        LOOKED_HOLD_MS if may_start else NEVER_MS,
        0,
        0 if may_start and verdict.extent == WHOLE else NEVER_MS,
    )


@kernel
def spend(lookback: LookBack, track: int) -> None:
    """Let no look that has begun at this mover start an event."""
    if lookback.verdicts[track].extent != BLANK:
        lookback.verdicts[track].extent = SPENT
    if lookback.current[0].mover_id == lookback.sights[track].mover_id:
        lookback.verdicts[len(lookback.sights)].extent = SPENT
