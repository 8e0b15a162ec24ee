"""Spotting actions in an endless stream: a sliding window of codes, and when an event fires.

The window lies in the first half of a SLIDING bag, oldest first, as spans of about SCORE_MS each.
It is copied to the second half to be sorted and scored.
"""

from __future__ import annotations

from edgeshot.jit import kernel
from edgeshot.sparse import examples
from edgeshot.sparse.bag import summarise
from edgeshot.sparse.integers import Q8_ONE, since, wide
from edgeshot.sparse.state import NO_CLASS, Bag, Learnt, Scratch, Spotter, Workspace

SCORE_MS = 150  # between scorings
WINDOW_MS = 950
MIN_WINDOW_PATCHES = 40  # a window with fewer is not scored
HOLD_MS = 450  # a label that has held this long starts an event
RELEASE_MS = 750  # an event ends when its class has been weak, or nothing has moved, this long
WEAK_SHARE = 180  # Q8: a class is weak under 0.7 of the threshold, or of the best similarity
BREAK_MS = 2000  # a longer gap between frames, or a step back in time, breaks the stream


@kernel
def begin(scratch: Scratch) -> None:
    """Start with an empty window, and no event."""
    spotter = scratch.spotter[0]
    spotter.spans = spotter.scored_ms = spotter.moved_ms = 0
    spotter.candidate = spotter.open = spotter.started = spotter.ended = NO_CLASS


@kernel
def step(learnt: Learnt, scratch: Scratch, workspace: Workspace, bag: Bag, time_ms: int) -> None:
    """After each frame: score the window if that is due, and set `started` and `ended`."""
    spotter = scratch.spotter[0]
    spotter.started = spotter.ended = NO_CLASS
    waited = since(time_ms, spotter.scored_ms)
    if 0 <= waited < SCORE_MS:
        return
    spotter.scored_ms = time_ms
    broken = waited < 0 or waited > BREAK_MS
    _slide(spotter, bag, time_ms, broken)

    kept, copy = wide(bag.state[0].kept), bag.codes[len(bag.codes) // 2 :]
    if kept < MIN_WINDOW_PATCHES:
        examples.clear_similarities(scratch)
    else:
        for index in range(kept):
            copy[index] = bag.codes[index]
        bins = summarise(workspace, copy[:kept])
        examples.compare(learnt, scratch, workspace, copy[:bins], examples.coverage_of(kept, bins))
    _decide(learnt, scratch, time_ms, broken)


@kernel
def _slide(spotter: Spotter, bag: Bag, time_ms: int, broken: bool) -> None:
    """Close a span with the codes that came since the last, and drop the spans that are old."""
    state = bag.state[0]
    fresh = wide(state.kept)
    for span in range(spotter.spans):
        fresh -= spotter.span_codes[span]
    if fresh:
        spotter.moved_ms = time_ms
    spotter.span_ms[spotter.spans], spotter.span_codes[spotter.spans] = time_ms, fresh
    spotter.spans += 1

    all_old = broken or since(time_ms, spotter.moved_ms) >= RELEASE_MS
    old = dropped = 0
    while old < spotter.spans and (all_old or since(time_ms, spotter.span_ms[old]) >= WINDOW_MS):
        dropped += spotter.span_codes[old]
        old += 1
    spotter.spans -= old
    for span in range(spotter.spans):
        spotter.span_ms[span] = spotter.span_ms[span + old]
        spotter.span_codes[span] = spotter.span_codes[span + old]
    state.kept -= dropped
    for index in range(state.kept):
        bag.codes[index] = bag.codes[index + dropped]


@kernel
def _decide(learnt: Learnt, scratch: Scratch, time_ms: int, broken: bool) -> None:
    """End the open event if it has faded; then start one if a label has held."""
    spotter, similarity = scratch.spotter[0], scratch.similarity
    label = examples.label(learnt, scratch)
    if label != spotter.candidate:
        spotter.candidate, spotter.candidate_ms = label, time_ms

    if spotter.open != NO_CLASS:
        strongest = max(examples.THRESHOLD, wide(scratch.background_similarity[0]))
        for rival in range(learnt.header[0].classes):
            strongest = max(strongest, similarity[rival])
        if Q8_ONE * wide(similarity[spotter.open]) >= WEAK_SHARE * strongest:
            spotter.strong_ms = time_ms
        spotter.open_peak = max(spotter.open_peak, similarity[spotter.open])
        faded_ms = max(since(time_ms, spotter.strong_ms), since(time_ms, spotter.moved_ms))
        if broken or faded_ms >= RELEASE_MS:
            spotter.ended, spotter.ended_peak = spotter.open, spotter.open_peak
            spotter.open = NO_CLASS

    has_held = label != NO_CLASS and since(time_ms, spotter.candidate_ms) >= HOLD_MS
    if has_held and spotter.open == NO_CLASS:
        spotter.open = spotter.started = label
        spotter.strong_ms, spotter.open_peak = time_ms, similarity[label]
