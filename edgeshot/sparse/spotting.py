"""Spotting actions in an endless stream: a sliding window of codes, and when an event fires."""

from __future__ import annotations

from typing import Any

from edgeshot.actions.arena import NO_CLASS, Learnt, Scale, Scratch
from edgeshot.actions.recipe import SCORE_MS
from edgeshot.jit import kernel
from edgeshot.motion import stream
from edgeshot.sparse import examples
from edgeshot.sparse.integers import wide

WINDOW_MS = 950
LEAST_PATCHES = 40  # in a window that is worth scoring
HOLD_MS = 450  # a label that has held this long starts an event;
RELEASE_MS = 750  # one that has been weak, or still, this long ends it
WEAK = 180  # in 256ths of the threshold, or of the best rival


@kernel
def begin(scratch: Scratch) -> None:
    watch = scratch.watch[0]
    watch.spans = watch.scored_ms = 0
    watch.candidate = watch.open = NO_CLASS
    scratch.similarity.fill(0)


@kernel
def step(learnt: Learnt, scratch: Scratch, scale: Scale, time_ms: int) -> tuple[int, int]:
    """After a push: the class whose event ended, and the one whose event began, or NO_CLASS."""
    watch = scratch.watch[0]
    waited = time_ms - watch.scored_ms
    if 0 <= waited < SCORE_MS:
        return NO_CLASS, NO_CLASS
    watch.scored_ms = time_ms
    broken = waited < 0 or waited > stream.BREAK_MS
    _slide(watch, scale, time_ms, broken)

    kept, half = wide(scale.state[0].kept), len(scale.sample) // 2
    if kept < LEAST_PATCHES:
        scratch.similarity.fill(0)
    else:
        for index in range(kept):
            scale.sample[half + index] = scale.sample[index]
        length = stream.summarise(scratch, scale.sample[half : half + kept])
        examples.rate(
            learnt, scratch, scale.sample[half : half + length], examples.cover(kept, length)
        )
    return _decide(learnt, scratch, time_ms, broken)


@kernel
def _slide(watch: Any, scale: Scale, time_ms: int, broken: bool) -> None:
    """The window is the codes of the last few spans, oldest first. Close one, and drop the old."""
    state = scale.state[0]
    fresh = wide(state.kept)
    for span in range(watch.spans):
        fresh -= watch.span_codes[span]
    if fresh:
        watch.moved_ms = time_ms
    watch.span_ms[watch.spans], watch.span_codes[watch.spans] = time_ms, fresh
    watch.spans += 1

    stale = broken or time_ms - watch.moved_ms >= RELEASE_MS
    old = dropped = 0
    while old < watch.spans and (stale or time_ms - watch.span_ms[old] >= WINDOW_MS):
        dropped += watch.span_codes[old]
        old += 1
    watch.spans -= old
    for span in range(watch.spans):
        watch.span_ms[span], watch.span_codes[span] = (
            watch.span_ms[span + old],
            watch.span_codes[span + old],
        )
    state.kept -= dropped
    for index in range(state.kept):
        scale.sample[index] = scale.sample[index + dropped]


@kernel
def _decide(learnt: Learnt, scratch: Scratch, time_ms: int, broken: bool) -> tuple[int, int]:
    watch, similarity = scratch.watch[0], scratch.similarity
    label = examples.label(learnt, scratch)
    if label != watch.candidate:
        watch.candidate, watch.candidate_ms = label, time_ms

    ended = NO_CLASS
    if watch.open != NO_CLASS:
        strongest = examples.THRESHOLD
        for rival in range(len(similarity)):
            strongest = max(strongest, similarity[rival])
        if 256 * wide(similarity[watch.open]) >= WEAK * strongest:
            watch.strong_ms = time_ms
        watch.peak = max(watch.peak, similarity[watch.open])
        if broken or time_ms - min(watch.strong_ms, watch.moved_ms) >= RELEASE_MS:
            ended, watch.ended_peak = wide(watch.open), watch.peak
            watch.open = NO_CLASS
    if watch.open != NO_CLASS or label == NO_CLASS or time_ms - watch.candidate_ms < HOLD_MS:
        return ended, NO_CLASS
    watch.open, watch.strong_ms, watch.peak = label, time_ms, similarity[label]
    return ended, label
