"""The enrolled examples: keeping them, scoring against them, and when a mirror image counts."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgeshot.actions.arena import BINS, Learnt, Scratch
from edgeshot.actions.histogram import WHOLE, intersect, keep_largest, normalise
from edgeshot.actions.integers import wide
from edgeshot.jit import inlined, kernel

# Two examples' likeness is their intersection over their steadiness, in 256ths, as the weights
# are. A small or quick mover gives a noisy histogram, which this puts on a par with a gait's.
ONE_VIEW_STEADINESS = WHOLE // 2

# A mirror image counts in full, so that walking left matches walking right, unless it is itself
# another class: much more like that class than this one is like anything else. As that lead
# grows from LEAD_NONE to LEAD_TWIN, the mirror image's weight falls to LEAST_MIRROR.
RUNNER_UP_SHARE = 141
LEAD_NONE = 154
LEAD_TWIN = 192
LEAST_MIRROR = 128


@inlined
def stored(learnt: Learnt, example: int, view: int) -> np.ndarray:
    return learnt.histograms[example, view, : learnt.lengths[example, view]]


@kernel
def store(learnt: Learnt, view: int, histogram: np.ndarray) -> None:
    """Keep a view of the next example, which `add` then completes."""
    example = learnt.header[0].examples
    learnt.lengths[example, view] = keep_largest(histogram, learnt.histograms[example, view])
    normalise(stored(learnt, example, view))


@kernel
def add(learnt: Learnt, owner: int) -> None:
    """Give the stored example to a class: one that exists, or the next."""
    header = learnt.header[0]
    example = wide(header.examples)
    learnt.owners[example] = owner
    learnt.steadiness[example] = _steadiness(learnt, example)
    header.examples += 1
    header.classes = max(header.classes, owner + 1)
    _compare_with_earlier(learnt, example)


@kernel
def _steadiness(learnt: Learnt, example: int) -> int:
    others = learnt.lengths.shape[1] - 1
    total = 0
    for view in range(others):
        total += intersect(stored(learnt, example, 0), stored(learnt, example, view + 1))[0]
    return max(total // others, WHOLE // 8) if others else ONE_VIEW_STEADINESS


@kernel
def compare_afresh(learnt: Learnt) -> None:
    for owner in range(learnt.header[0].classes):
        record = learnt.classes[owner]
        record.twin = record.likeness = record.runner_up = 0
    for example in range(learnt.header[0].examples):
        _compare_with_earlier(learnt, example)


@kernel
def _compare_with_earlier(learnt: Learnt, example: int) -> None:
    owner = learnt.owners[example]
    for other in range(example):
        rival = learnt.owners[other]
        if rival != owner:
            direct, mirrored = intersect(stored(learnt, example, 0), stored(learnt, other, 0))
            steadiness = wide(learnt.steadiness[example]) + learnt.steadiness[other]
            direct, mirrored = 512 * direct // steadiness, 512 * mirrored // steadiness
            _note(learnt.classes[owner], rival, direct, mirrored)
            _note(learnt.classes[rival], owner, direct, mirrored)


@kernel
def _note(record: Any, rival: int, direct: int, mirrored: int) -> None:
    record.runner_up = max(record.runner_up, direct)
    if rival != record.twin:
        record.runner_up = max(record.runner_up, min(mirrored, record.likeness))
    if mirrored > record.likeness:
        record.twin, record.likeness = rival, mirrored


@kernel
def mirror_weight(record: Any) -> int:
    """Of a class, in 256ths."""
    if record.one_way:
        return 0
    lead = record.likeness - (RUNNER_UP_SHARE * wide(record.runner_up) >> 8)
    lead = min(max(lead, LEAD_NONE), LEAD_TWIN)
    return 256 - (256 - LEAST_MIRROR) * (lead - LEAD_NONE) // (LEAD_TWIN - LEAD_NONE)


@kernel
def score(learnt: Learnt, scratch: Scratch, histogram: np.ndarray) -> None:
    """A class's score is the best intersection with any view of any of its examples."""
    scratch.scores.fill(0)
    for example in range(learnt.header[0].examples):
        owner = wide(learnt.owners[example])
        weight = mirror_weight(learnt.classes[owner])
        for view in range(learnt.lengths.shape[1]):
            direct, mirrored = intersect(stored(learnt, example, view), histogram)
            scratch.scores[owner] = max(scratch.scores[owner], direct, mirrored * weight >> 8)
            scratch.work[BINS] += learnt.lengths[example, view] + len(histogram)
