"""How much a class's mirror image counts as that class.

It counts in full, so that walking left matches walking right, unless it is itself another class:
the mirror class. The evidence for that is the lead, by which the mirror image is more like that
class than this one is like anything else. All numbers here are Q8.
"""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import Q8_ONE, clamp, signed
from edgeshot.kernels.jit import kernel
from edgeshot.sparse.histogram import Shared, intersect, stored
from edgeshot.sparse.state import NO_CLASS, Learnt, Mirroring

RUNNER_UP_SHARE = 141  # lead = the mirror class's similarity - 0.55 x the runner-up's
DOUBTFUL_LEAD = 154  # up to this lead, 0.60, the mirror image counts in full
CERTAIN_LEAD = 192  # from this lead, 0.75, it counts at MIN_MIRROR_WEIGHT
MIN_MIRROR_WEIGHT = 128


@kernel
def mirror_weight(record: Mirroring, given_lead: int) -> int:
    """The share of an intersection with this class's mirror image that counts."""
    if record.one_way:
        return 0
    lead = record.mirror_similarity - RUNNER_UP_SHARE * signed(record.runner_up) // Q8_ONE
    excess = clamp(lead + given_lead, DOUBTFUL_LEAD, CERTAIN_LEAD) - DOUBTFUL_LEAD
    return Q8_ONE - (Q8_ONE - MIN_MIRROR_WEIGHT) * excess // (CERTAIN_LEAD - DOUBTFUL_LEAD)


@kernel
def compare_all(learnt: Learnt) -> None:
    """Find every class's mirror class afresh."""
    for class_id in range(learnt.header[0].classes):
        record = learnt.classes[class_id]
        record.mirror_class = record.mirror_similarity = record.runner_up = 0
    for example in range(learnt.header[0].examples):
        compare_with_earlier(learnt, example)


@kernel
def compare_with_earlier(learnt: Learnt, example: int) -> None:
    """Update the records from an example's similarity to each earlier one of another class."""
    class_id = learnt.class_ids[example]
    for other in range(example):
        rival = learnt.class_ids[other]
        if rival != class_id and rival != NO_CLASS and class_id != NO_CLASS:
            alike = _similarities(learnt, example, other)
            _note_rival(learnt.classes[class_id], rival, alike.direct, alike.mirrored)
            _note_rival(learnt.classes[rival], class_id, alike.direct, alike.mirrored)


@kernel
def mark_dependent(learnt: Learnt, unwanted: np.ndarray, is_stale: np.ndarray) -> None:
    """Mark each class whose record may come from one of the examples that are about to go.

    A record holds maxima, so it stands unless one of those examples reaches them.
    """
    for example in range(len(unwanted)):
        class_id = learnt.class_ids[example]
        for other in range(len(unwanted) if unwanted[example] and class_id != NO_CLASS else 0):
            rival = learnt.class_ids[other]
            if rival in (signed(class_id), NO_CLASS) or (is_stale[rival] and is_stale[class_id]):
                continue
            direct, mirrored = _similarities(learnt, max(example, other), min(example, other))
            is_stale[rival] |= _reaches(learnt.classes[rival], class_id, direct, mirrored)
            is_stale[class_id] |= _reaches(learnt.classes[class_id], rival, direct, mirrored)


@kernel
def compare_afresh(learnt: Learnt, class_id: int, own: np.ndarray, may_rise: bool) -> None:
    """Find one class's mirror class again. `own` lists its examples.

    It takes the pairs in the order of enrollment. Unless the record `may_rise`, it stops once that
    is as it was.
    """
    record, earlier_own = learnt.classes[class_id], 0
    mirror_similarity, runner_up = record.mirror_similarity, record.runner_up
    record.mirror_class = record.mirror_similarity = record.runner_up = 0
    for example in range(own[0], learnt.header[0].examples):
        is_own = learnt.class_ids[example] == class_id
        for index in range(example if is_own else earlier_own):
            other = index if is_own else own[index]
            rival = learnt.class_ids[other if is_own else example]
            if rival not in (class_id, NO_CLASS):
                direct, mirrored = _similarities(learnt, example, other)
                _note_rival(record, rival, direct, mirrored)
                has_best = record.mirror_similarity == mirror_similarity
                if has_best and record.runner_up == runner_up and not may_rise:
                    return
        earlier_own += is_own


@kernel
def _similarities(learnt: Learnt, example: int, other: int) -> Shared:
    """Their first scales' intersection, over their mean self-similarity."""
    shared = intersect(stored(learnt, example, 0), stored(learnt, other, 0))
    both = signed(learnt.self_similarity[example]) + learnt.self_similarity[other]
    return Shared(2 * Q8_ONE * shared.direct // both, 2 * Q8_ONE * shared.mirrored // both)


@kernel
def _reaches(record: Mirroring, rival: int, direct: int, mirrored: int) -> bool:
    needed = record.mirror_similarity if rival == record.mirror_class else record.runner_up
    return direct >= record.runner_up or mirrored >= min(needed, record.mirror_similarity)


@kernel
def _note_rival(record: Mirroring, rival: int, direct: int, mirrored: int) -> None:
    record.runner_up = max(record.runner_up, direct)
    if rival != record.mirror_class:  # of two candidates for that, the loser is a runner-up
        record.runner_up = max(record.runner_up, min(mirrored, record.mirror_similarity))
    if mirrored > record.mirror_similarity:
        record.mirror_class, record.mirror_similarity = rival, mirrored
