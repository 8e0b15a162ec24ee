"""Spotting actions in an endless stream: a sliding window of codes, and when an event fires.

The window lies in a SLIDING bag, oldest first, as spans of about SCORE_MS each. For each frame and
mover, the caller asks `advance`; and if a scoring is due, it compares a copy of the codes with
the examples, and calls `decide`.
"""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import Q8_ONE, copy, signed, since
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import examples
from edgeshot.sparse.histogram import summarise
from edgeshot.sparse.state import (
    NO_CLASS,
    Bag,
    ClassSettings,
    ClassTimers,
    Learnt,
    Scratch,
    Spotter,
    Spotters,
    Workspace,
)

SCORE_MS = 150  # between scorings
MIN_WINDOW_PATCHES = 40  # a window with fewer is not scored
RELEASE_MS = 750  # an event ends when its class has been weak, or nothing has moved, this long
WEAK_SHARE = 180  # Q8: a class is weak under 0.7 of the threshold, or of the best similarity
AWAKE_MS = 8000  # from a wake gesture's end: five seconds to begin the next, and three to see it
BREAK_MS = 2000  # a longer gap between frames, or a step back in time, breaks the stream


class Timing(NamedTuple):
    """When a label becomes an event."""

    hold_ms: int  # the label must have held this long,
    seen_ms: int  # and the window must hold this much motion,
    pause_ms: int  # unless the motion has stopped for this long, and so has been seen whole


# For the whole frame. A pause as long as RELEASE_MS empties the window, and so starts no event.
WINDOW_MS = 950
HOLD_MS = 450


@kernel
def begin_spotter(spotter: Spotter, time_ms: U32) -> None:
    """Start with an empty window, and no event."""
    spotter.scored_ms = spotter.moved_ms = time_ms
    spotter.spans = 0
    spotter.candidate = spotter.open = spotter.started = spotter.ended = NO_CLASS


@kernel
def clear_events(spotters: Spotters) -> None:
    """Before each frame."""
    for track in range(len(spotters)):
        spotters[track].started = spotters[track].ended = NO_CLASS


@kernel
def step(learnt: Learnt, scratch: Scratch, workspace: Workspace, bag: Bag, time_ms: U32) -> None:
    """All of a frame's spotting, for a single bag whose codes have their zones."""
    timing = Timing(HOLD_MS, 0, RELEASE_MS)
    if not advance(scratch.spotters[0], bag, WINDOW_MS, time_ms):
        return
    kept = signed(bag.state[0].kept)
    if kept < MIN_WINDOW_PATCHES:
        examples.clear_similarities(scratch, 0)
    else:
        window = bag.codes[len(bag.codes) // 2 :][:kept]
        copy(window, bag.codes)
        bins = summarise(workspace, window)
        query = examples.plain_query(examples.coverage_of(kept, bins))
        examples.compare(learnt, scratch, workspace, 0, window[:bins], query)
    decide(learnt, scratch, 0, timing, time_ms)


@kernel
def is_due(scored_ms: U32, time_ms: U32) -> bool:
    return not 0 <= since(time_ms, scored_ms) < SCORE_MS


@kernel
def advance(spotter: Spotter, bag: Bag, window_ms: int, time_ms: U32) -> bool:
    """Whether a scoring is due. If it is, the window has been slid up to now."""
    if not is_due(spotter.scored_ms, time_ms):
        return False
    waited = since(time_ms, spotter.scored_ms)
    spotter.scored_ms, spotter.is_broken = time_ms, waited < 0 or waited > BREAK_MS
    _slide(spotter, bag, window_ms, time_ms)
    return True


@kernel
def _slide(spotter: Spotter, bag: Bag, window_ms: int, time_ms: U32) -> None:
    """Close a span with the codes that came since the last, and drop the spans that are old."""
    state = bag.state[0]
    fresh = signed(state.kept)
    for span in range(spotter.spans):
        fresh -= spotter.span_codes[span]
    if fresh:
        spotter.moved_ms = time_ms
    spotter.span_ms[spotter.spans], spotter.span_codes[spotter.spans] = time_ms, fresh
    spotter.spans += 1

    all_old = spotter.is_broken != 0 or since(time_ms, spotter.moved_ms) >= RELEASE_MS
    old = dropped = 0
    while old < spotter.spans and (all_old or since(time_ms, spotter.span_ms[old]) >= window_ms):
        dropped += spotter.span_codes[old]
        old += 1
    spotter.spans -= old
    for span in range(spotter.spans):
        spotter.span_ms[span] = spotter.span_ms[span + old]
        spotter.span_codes[span] = spotter.span_codes[span + old]
    state.kept -= dropped
    for index in range(state.kept):
        bag.codes[index] = bag.codes[index + dropped]
        if len(bag.positions):
            bag.positions[index] = bag.positions[index + dropped]


@kernel
def median_age(spotter: Spotter, codes: int, time_ms: U32) -> int:
    """In milliseconds, of the window's codes. `codes` is their number."""
    span, so_far = 0, signed(spotter.span_codes[0])
    while 2 * so_far < codes:
        span += 1
        so_far += spotter.span_codes[span]
    return since(time_ms, spotter.span_ms[span])


@kernel
def decide(learnt: Learnt, scratch: Scratch, track: int, timing: Timing, time_ms: U32) -> None:
    """End a mover's open event if it has faded; then start one if a label has held.

    A frame has at most one start and one end, so that firmware needs no queue. Another mover's
    waits for its next scoring.
    """
    spotter, similarity = scratch.spotters[track], scratch.similarity[track]
    label = examples.label(learnt, scratch, track)
    for class_id in range(learnt.header[0].classes):
        _cool(scratch.timers[class_id], scratch.settings[class_id], time_ms)
    if label != spotter.candidate:
        spotter.candidate, spotter.candidate_ms = label, time_ms
    may_start = may_end = True
    for other in range(len(scratch.spotters)):
        may_start &= scratch.spotters[other].started == NO_CLASS
        may_end &= scratch.spotters[other].ended == NO_CLASS

    if spotter.open != NO_CLASS:
        scratch.timers[spotter.open].open_ms = time_ms | 1
        threshold = signed(scratch.settings[spotter.open].threshold)
        strongest = max(threshold, signed(scratch.background_similarity[track]))
        for rival in range(learnt.header[0].classes):
            strongest = max(strongest, similarity[rival])
        if Q8_ONE * signed(similarity[spotter.open]) >= WEAK_SHARE * strongest:
            spotter.strong_ms = time_ms
        spotter.open_peak = max(spotter.open_peak, similarity[spotter.open])
        faded_ms = max(since(time_ms, spotter.strong_ms), since(time_ms, spotter.moved_ms))
        if may_end and (spotter.is_broken or faded_ms >= RELEASE_MS):
            spotter.ended, spotter.ended_peak = spotter.open, spotter.open_peak
            spotter.open = NO_CLASS

    if (
        may_start
        and label != NO_CLASS
        and spotter.open == NO_CLASS
        and not is_blocked(spotter, scratch, time_ms)
        and _has_held(spotter, scratch.settings[label], timing, time_ms)
    ):
        spotter.open = spotter.started = label
        spotter.strong_ms, spotter.open_peak = time_ms, similarity[label]
        scratch.timers[label].started_ms = time_ms | 1


@kernel
def is_blocked(spotter: Spotter, scratch: Scratch, time_ms: U32) -> bool:
    """Whether the user's hold, wake gesture or cooldown keeps the candidate from starting."""
    settings = scratch.settings[spotter.candidate]
    if settings.hold_ms and since(time_ms, spotter.candidate_ms) < settings.hold_ms:
        return True
    if settings.wake != NO_CLASS and scratch.timers[settings.wake].open_ms == 0:
        return True
    return scratch.timers[spotter.candidate].started_ms != 0


@kernel
def _cool(timers: ClassTimers, settings: ClassSettings, time_ms: U32) -> None:
    """Forget each time once it has no more effect, or the clock would wrap round to it."""
    if not 0 <= since(time_ms | 1, timers.started_ms) < signed(settings.cooldown_ms):
        timers.started_ms = 0
    if not 0 <= since(time_ms | 1, timers.open_ms) < AWAKE_MS:
        timers.open_ms = 0


@kernel
def _has_held(spotter: Spotter, settings: ClassSettings, timing: Timing, time_ms: U32) -> bool:
    """Whether the candidate has lasted long enough. The user's hold replaces this test."""
    if settings.hold_ms or since(time_ms, spotter.moved_ms) >= timing.pause_ms:
        return True
    has_lasted = since(time_ms, spotter.candidate_ms) >= timing.hold_ms
    return has_lasted and motion_ms(spotter) >= timing.seen_ms


@kernel
def motion_ms(spotter: Spotter) -> int:
    """From the window's oldest code to its last scoring."""
    first = 0
    while first < spotter.spans - 1 and spotter.span_codes[first] == 0:
        first += 1
    return since(spotter.scored_ms, spotter.span_ms[first])
