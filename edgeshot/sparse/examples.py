"""The enrolled examples: keeping their histograms, and scoring a clip against them.

A small or quick mover gives a noisy histogram, which intersects little even with its own kind. So
a similarity is an intersection divided by how repeatable the two histograms are.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from edgeshot.kernels.annotations import OWN_LENGTH, U32, Shape
from edgeshot.kernels.integers import Q8_BITS, Q8_ONE, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import mirroring
from edgeshot.sparse.histogram import TOTAL_MASS, intersect, keep_largest, normalise, stored
from edgeshot.sparse.state import NO_CLASS, Learnt, Scratch, Words, Workspace

TYPICAL_SIMILARITY = 4096  # of two people doing the same thing; it gives a score of one half
THRESHOLD = 7 * TYPICAL_SIMILARITY // 10  # without the network, a clip under this is unknown
MAX_SIMILARITY = 0xFFFF

# Floors under the two divisors, so that noise is never magnified into a match.
MIN_COVERAGE = Q8_ONE // 4
MIN_SELF_SIMILARITY = TOTAL_MASS // 8

# With one scale, self-similarity is estimated as 0.20 + 0.5 x coverage; both numbers are Q8. That
# is close to the least-squares line through what three scales measure on the drawn figures, and is
# off by 0.05 on average. tests/actions/test_recognizer.py holds it to that.
SELF_SIMILARITY_BASE = 52
SELF_SIMILARITY_SLOPE = 128

Similarities = Annotated[np.ndarray, Shape("u2", OWN_LENGTH)]  # one for each class


class Query(NamedTuple):
    """How to compare one histogram with the examples. All its numbers are Q8."""

    repeatability: int  # its intersections are divided by this, which grows with its coverage
    mirror_limit: int  # the most that an intersection with a mirror image counts
    mirror_class_lead: int  # added to the evidence that a class has a mirror class; see `mirroring`
    background_weight: int  # what an intersection with background counts
    runner_up_weight: int  # the second closest class counts this much as background; usually 0


@kernel
def plain_query(coverage: int) -> Query:
    """For a histogram of the whole frame."""
    return Query(coverage, Q8_ONE, 0, Q8_ONE, 0)


@kernel
def coverage_of(patches: int, bins: int) -> int:
    """Coverage, Q8: the share of a clip's patches that fell in a bin that was already in use."""
    return max(Q8_ONE * (patches - bins) // patches, MIN_COVERAGE)


@kernel
def store(learnt: Learnt, scale: int, histogram: Words) -> None:
    """Keep the largest bins of `histogram` as one scale of the next example, for `add`."""
    example = learnt.header[0].examples
    learnt.lengths[example, scale] = keep_largest(histogram, learnt.histograms[example, scale])
    normalise(stored(learnt, example, scale))


@kernel
def add(learnt: Learnt, class_id: int, coverage: int) -> None:
    """Give the stored example to a class: one that exists, the next, or NO_CLASS."""
    header = learnt.header[0]
    example = signed(header.examples)
    learnt.class_ids[example] = class_id
    learnt.self_similarity[example] = _self_similarity(learnt, example, coverage)
    header.examples += 1
    if class_id != NO_CLASS:
        header.classes = max(header.classes, class_id + 1)
    mirroring.compare_with_earlier(learnt, example)


@kernel
def _self_similarity(learnt: Learnt, example: int, coverage: int) -> int:
    """Q16: the mean intersection of an example's first scale with its others, or an estimate."""
    others = learnt.lengths.shape[1] - 1
    if not others:
        return (SELF_SIMILARITY_BASE + SELF_SIMILARITY_SLOPE * coverage // Q8_ONE) << Q8_BITS
    total = 0
    for scale in range(1, others + 1):
        total += intersect(stored(learnt, example, 0), stored(learnt, example, scale)).direct
    return max(total // max(others, 1), MIN_SELF_SIMILARITY)


@kernel
def clear_similarities(scratch: Scratch, track: int) -> None:
    scratch.similarity[track].fill(0)
    scratch.background_similarity[track] = 0


@kernel
def compare(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    track: int,
    histogram: Words,
    query: Query,
) -> None:
    """Write a histogram's similarity to each class, and to the background, at a mover's `track`.

    A class's is that of its best example, at that example's best scale.
    """
    clear_similarities(scratch, track)
    of_classes, of_background = scratch.similarity[track], 0
    for example in range(learnt.header[0].examples):
        class_id = signed(learnt.class_ids[example])
        is_background = class_id == NO_CLASS
        weight, shared = query.mirror_limit, 0
        if not is_background:
            weight = min(
                weight, mirroring.mirror_weight(learnt.classes[class_id], query.mirror_class_lead)
            )
        for scale in range(learnt.lengths.shape[1]):
            both = intersect(stored(learnt, example, scale), histogram)
            shared = max(shared, both.direct, both.mirrored * weight // Q8_ONE)
            workspace.work[0].bins += learnt.lengths[example, scale] + len(histogram)
        if is_background:
            shared = shared * query.background_weight // Q8_ONE
        repeatability = isqrt(signed(learnt.self_similarity[example])) * query.repeatability
        similarity = min(shared * TYPICAL_SIMILARITY // repeatability, MAX_SIMILARITY)
        if is_background:
            of_background = max(of_background, similarity)
        else:
            of_classes[class_id] = max(of_classes[class_id], similarity)
    runner_up = _second_largest(of_classes[: learnt.header[0].classes])
    of_background = max(of_background, runner_up * query.runner_up_weight // Q8_ONE)
    scratch.background_similarity[track] = min(of_background, MAX_SIMILARITY)


@kernel
def highest(similarities: Similarities) -> int:
    largest = 0
    for index in range(len(similarities)):
        largest = max(largest, signed(similarities[index]))
    return largest


@kernel
def _second_largest(similarities: Similarities) -> int:
    largest = second = 0
    for index in range(len(similarities)):
        similarity = signed(similarities[index])
        second = max(second, min(largest, similarity))
        largest = max(largest, similarity)
    return second


@kernel
def measure_thresholds(learnt: Learnt, scratch: Scratch) -> None:
    """Give each class the highest of its examples' thresholds, or THRESHOLD if they have none."""
    for class_id in range(learnt.header[0].classes):
        scratch.settings[class_id].threshold = 0 if learnt.thresholds.size else THRESHOLD
    if learnt.thresholds.size:
        for example in range(learnt.header[0].examples):
            if learnt.class_ids[example] != NO_CLASS:
                own, settings = (
                    learnt.thresholds[example, 0],
                    scratch.settings[learnt.class_ids[example]],
                )
                settings.threshold = max(settings.threshold, own.drawn, own.heard)


@kernel
def obey(
    scratch: Scratch, class_id: int, leniency: int, hold_ms: int, cooldown_ms: U32, wake: int
) -> None:
    """After `measure_thresholds`: take the user's settings for one class. `leniency` is Q8."""
    settings, timers = scratch.settings[class_id], scratch.timers[class_id]
    settings.threshold = min(Q8_ONE * signed(settings.threshold) // leniency, MAX_SIMILARITY)
    settings.hold_ms, settings.cooldown_ms, settings.wake = hold_ms, cooldown_ms, wake
    timers.started_ms = timers.open_ms = 0


@kernel
def label(learnt: Learnt, scratch: Scratch, track: int) -> int:
    """After `compare`: the closest class, or NO_CLASS if the threshold or background beats it."""
    best, to_beat = NO_CLASS, signed(scratch.background_similarity[track])
    for class_id in range(learnt.header[0].classes):
        if scratch.similarity[track, class_id] > to_beat:
            best, to_beat = signed(class_id), signed(scratch.similarity[track, class_id])
    return best if best != NO_CLASS and to_beat >= scratch.settings[best].threshold else NO_CLASS


@kernel
def best_track(learnt: Learnt, scratch: Scratch) -> int:
    """That of the mover which is most like a class. One with a label comes before all others."""
    best, best_rank = 0, 0
    for track in range(len(scratch.similarity)):
        rank = highest(scratch.similarity[track, : learnt.header[0].classes])
        rank += TOTAL_MASS if label(learnt, scratch, track) != NO_CLASS else 0
        if rank > best_rank:
            best, best_rank = track, rank
    return best


@kernel
def score_of(similarity: int) -> int:
    """A similarity squeezed into 0 to TOTAL_MASS."""
    squared = wide(similarity) * similarity
    return TOTAL_MASS * squared // (squared + TYPICAL_SIMILARITY * TYPICAL_SIMILARITY)


def fractional_score(similarity: int) -> float:
    return score_of(int(similarity)) / TOTAL_MASS
