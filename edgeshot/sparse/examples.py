"""The enrolled examples: keeping them, scoring against them, and when a mirror image counts."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgeshot.actions.arena import BINS, NO_CLASS, Learnt, Scratch
from edgeshot.jit import inlined, kernel
from edgeshot.sparse.histogram import WHOLE, intersect, keep_largest, normalise
from edgeshot.sparse.integers import isqrt, wide

# A small or quick mover gives a noisy histogram, which intersects little even with its own kind.
# So a similarity is an intersection divided by how repeatable the two histograms are.
ALIKE = 4096  # the similarity of two people doing the same; it is a score of one half
THRESHOLD = 7 * ALIKE // 10  # under this, a clip is unknown
LEAST_COVERAGE = 64
LEAST_SELF_SIMILARITY = WHOLE // 8

# A mirror image counts in full, so that walking left matches walking right, unless it is itself
# another class: much more like that class than this one is like anything else. As that lead
# grows from LEAD_NONE to LEAD_TWIN, the mirror image's weight falls to LEAST_MIRROR. In 256ths.
RUNNER_UP_SHARE = 141
LEAD_NONE = 154
LEAD_TWIN = 192
LEAST_MIRROR = 128


@inlined
def stored(learnt: Learnt, example: int, scale: int) -> np.ndarray:
    return learnt.histograms[example, scale, : learnt.lengths[example, scale]]


@kernel
def store(learnt: Learnt, scale: int, histogram: np.ndarray) -> None:
    """Keep a scale of the next example, which `add` then completes."""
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
    _compare_with_earlier(learnt, example)


@kernel
def _self_similarity(learnt: Learnt, example: int, coverage: int) -> int:
    """How like its other scales it is. With none, that is foretold well by its coverage."""
    others = learnt.lengths.shape[1] - 1
    total = 0
    for scale in range(others):
        total += intersect(stored(learnt, example, 0), stored(learnt, example, scale + 1))[0]
    return max(total // others, LEAST_SELF_SIMILARITY) if others else (52 + coverage // 2) << 8


@kernel
def compare_afresh(learnt: Learnt) -> None:
    for class_id in range(learnt.header[0].classes):
        record = learnt.classes[class_id]
        record.twin = record.twin_similarity = record.runner_up = 0
    for example in range(learnt.header[0].examples):
        _compare_with_earlier(learnt, example)


@kernel
def _compare_with_earlier(learnt: Learnt, example: int) -> None:
    class_id = learnt.class_ids[example]
    for other in range(example):
        rival = learnt.class_ids[other]
        if rival != class_id and rival != NO_CLASS and class_id != NO_CLASS:
            direct, mirrored = intersect(stored(learnt, example, 0), stored(learnt, other, 0))
            self_similarity = wide(learnt.self_similarity[example]) + learnt.self_similarity[other]
            direct, mirrored = 512 * direct // self_similarity, 512 * mirrored // self_similarity
            _note(learnt.classes[class_id], rival, direct, mirrored)
            _note(learnt.classes[rival], class_id, direct, mirrored)


@kernel
def _note(record: Any, rival: int, direct: int, mirrored: int) -> None:
    record.runner_up = max(record.runner_up, direct)
    if rival != record.twin:
        record.runner_up = max(record.runner_up, min(mirrored, record.twin_similarity))
    if mirrored > record.twin_similarity:
        record.twin, record.twin_similarity = rival, mirrored


@kernel
def mirror_weight(record: Any) -> int:
    """Of a class, in 256ths."""
    if record.one_way:
        return 0
    lead = record.twin_similarity - (RUNNER_UP_SHARE * wide(record.runner_up) >> 8)
    lead = min(max(lead, LEAD_NONE), LEAD_TWIN)
    return 256 - (256 - LEAST_MIRROR) * (lead - LEAD_NONE) // (LEAD_TWIN - LEAD_NONE)


@kernel
def cover(patches: int, bins: int) -> int:
    """The share of a clip's patches that fell in a bin already used, in 256ths."""
    return max(256 * (patches - bins) // patches, LEAST_COVERAGE)


@kernel
def rate(learnt: Learnt, scratch: Scratch, histogram: np.ndarray, coverage: int) -> None:
    """A class's similarity is that of the best scale of its best example."""
    similarity = scratch.similarity
    similarity.fill(0)
    for example in range(learnt.header[0].examples):
        class_id = wide(learnt.class_ids[example])
        weight = 256 if class_id == NO_CLASS else mirror_weight(learnt.classes[class_id])
        shared = 0
        for scale in range(learnt.lengths.shape[1]):
            direct, mirrored = intersect(stored(learnt, example, scale), histogram)
            shared = max(shared, direct, mirrored * weight >> 8)
            scratch.work[BINS] += learnt.lengths[example, scale] + len(histogram)
        repeatable = isqrt(wide(learnt.self_similarity[example])) * coverage
        place = min(class_id, len(similarity) - 1)
        similarity[place] = max(similarity[place], shared * ALIKE // repeatable)


@kernel
def label(learnt: Learnt, scratch: Scratch) -> int:
    """After `rate`: the closest class, if it passes the threshold and the background."""
    best, bar = NO_CLASS, max(wide(scratch.similarity[-1]), THRESHOLD - 1)
    for class_id in range(learnt.header[0].classes):
        if scratch.similarity[class_id] > bar:
            best, bar = wide(class_id), wide(scratch.similarity[class_id])
    return best


def score_of(similarity: int) -> int:
    """From 0 to WHOLE."""
    return WHOLE * similarity**2 // (similarity**2 + ALIKE**2)
