"""The enrolled examples: keeping their histograms, and scoring a clip against them.

A small or quick mover gives a noisy histogram, which intersects little even with its own kind. So
a similarity is an intersection divided by how repeatable the two histograms are.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.kernels.integers import Q8_BITS, Q8_ONE, isqrt, wide
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import mirroring
from edgeshot.sparse.histogram import TOTAL_MASS, intersect, keep_largest, normalise, stored
from edgeshot.sparse.state import NO_CLASS, Learnt, Scratch, Workspace

TYPICAL_SIMILARITY = 4096  # of two people doing the same thing; it gives a score of one half
THRESHOLD = 7 * TYPICAL_SIMILARITY // 10  # under this similarity, a clip is unknown

# Floors under the two divisors, so that noise is never magnified into a match.
MIN_COVERAGE = Q8_ONE // 4
MIN_SELF_SIMILARITY = TOTAL_MASS // 8

# With one scale, self-similarity is estimated as 0.20 + 0.5 x coverage; both numbers are Q8. That
# is close to the least-squares line through what three scales measure on the drawn figures, and is
# off by 0.05 on average. tests/actions/test_recognizer.py holds it to that.
SELF_SIMILARITY_BASE = 52
SELF_SIMILARITY_SLOPE = 128


class Query(NamedTuple):
    """How to compare one histogram with the examples. All its numbers are Q8."""

    repeatability: int  # its intersections are divided by this, which grows with its coverage
    mirror_limit: int  # the most that an intersection with a mirror image counts
    twin_lead: int  # added to the evidence that a class has a twin; see `mirroring`
    background_weight: int  # what an intersection with background counts
    runner_up_weight: int  # the second closest class counts this much as background; usually 0


@kernel
def plain_query(coverage: int) -> Query:
    """For a histogram of the whole frame."""
    return Query(coverage, wide(Q8_ONE), wide(0), wide(Q8_ONE), wide(0))


@kernel
def coverage_of(patches: int, bins: int) -> int:
    """Coverage, Q8: the share of a clip's patches that fell in a bin that was already in use."""
    return max(Q8_ONE * (patches - bins) // patches, MIN_COVERAGE)


@kernel
def store(learnt: Learnt, scale: int, histogram: np.ndarray) -> None:
    """Keep the largest bins of `histogram` as one scale of the next example, for `add`."""
    example = learnt.header[0].examples
    learnt.lengths[example, scale] = keep_largest(histogram, learnt.histograms[example, scale])
    normalise(stored(learnt, example, scale))


@kernel
def add(learnt: Learnt, class_id: int, coverage: int) -> None:
    """Give the stored example to a class: one that exists, the next, or NO_CLASS."""
    header = learnt.header[0]
    example = wide(header.examples)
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
    if others == 0:
        return (SELF_SIMILARITY_BASE + SELF_SIMILARITY_SLOPE * coverage // Q8_ONE) << Q8_BITS
    total = 0
    for scale in range(1, others + 1):
        direct, _ = intersect(stored(learnt, example, 0), stored(learnt, example, scale))
        total += direct
    return max(total // others, MIN_SELF_SIMILARITY)


@kernel
def clear_similarities(scratch: Scratch, place: int) -> None:
    scratch.similarity[place].fill(0)
    scratch.background_similarity[place] = 0


@kernel
def compare(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    place: int,
    histogram: np.ndarray,
    query: Query,
) -> None:
    """Write a histogram's similarity to each class, and to the background, at a mover's `place`.

    A class's is that of its best example, at that example's best scale.
    """
    clear_similarities(scratch, place)
    of_classes, of_background = scratch.similarity[place], scratch.background_similarity[place:]
    for example in range(learnt.header[0].examples):
        class_id = wide(learnt.class_ids[example])
        is_background = class_id == NO_CLASS
        weight, shared = query.mirror_limit, 0
        if not is_background:
            weight = min(weight, mirroring.mirror_weight(learnt.classes[class_id], query.twin_lead))
        for scale in range(learnt.lengths.shape[1]):
            direct, mirrored = intersect(stored(learnt, example, scale), histogram)
            shared = max(shared, direct, mirrored * weight // Q8_ONE)
            workspace.work[0].bins += learnt.lengths[example, scale] + len(histogram)
        if is_background:
            shared = shared * query.background_weight // Q8_ONE
        repeatability = isqrt(wide(learnt.self_similarity[example])) * query.repeatability
        best = of_background if is_background else of_classes[class_id:]
        best[0] = max(best[0], shared * TYPICAL_SIMILARITY // repeatability)
    runner_up = _second_largest(of_classes[: learnt.header[0].classes])
    of_background[0] = max(of_background[0], runner_up * query.runner_up_weight // Q8_ONE)


@kernel
def _second_largest(similarities: np.ndarray) -> int:
    largest = second = 0
    for similarity in similarities:
        second = max(second, min(largest, wide(similarity)))
        largest = max(largest, wide(similarity))
    return second


@kernel
def threshold_of(scratch: Scratch, class_id: int) -> int:
    return THRESHOLD + wide(scratch.conduct[class_id].threshold_shift)


@kernel
def label(learnt: Learnt, scratch: Scratch, place: int) -> int:
    """After `compare`: the closest class, or NO_CLASS if the threshold or background beats it."""
    best, to_beat = NO_CLASS, wide(scratch.background_similarity[place])
    for class_id in range(learnt.header[0].classes):
        if scratch.similarity[place, class_id] > to_beat:
            best, to_beat = wide(class_id), wide(scratch.similarity[place, class_id])
    return best if best != NO_CLASS and to_beat >= threshold_of(scratch, best) else NO_CLASS


@kernel
def best_place(learnt: Learnt, scratch: Scratch) -> int:
    """That of the mover which is most like a class. One with a label comes before all others."""
    best, best_rank = 0, 0
    for place in range(len(scratch.similarity)):
        rank = 0
        for class_id in range(learnt.header[0].classes):
            rank = max(rank, wide(scratch.similarity[place, class_id]))
        rank += TOTAL_MASS if label(learnt, scratch, wide(place)) != NO_CLASS else 0
        if rank > best_rank:
            best, best_rank = wide(place), rank
    return best


def score_of(similarity: int) -> float:
    """A similarity squeezed into 0 to 1, in the steps of 1 / 65,535 that a chip gives."""
    squared = int(similarity) ** 2
    return TOTAL_MASS * squared // (squared + TYPICAL_SIMILARITY**2) / TOTAL_MASS
