"""How much a class's mirror image counts as that class.

It counts in full, so that walking left matches walking right, unless it is itself another class:
the twin. The evidence for that is the lead, by which the mirror image is more like the twin than
the class is like anything else. All numbers here are Q8.
"""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import Q8_ONE, clamp, wide
from edgeshot.kernels.jit import kernel
from edgeshot.sparse.histogram import intersect, stored
from edgeshot.sparse.state import NO_CLASS, Learnt, Mirroring

RUNNER_UP_SHARE = 141  # lead = the twin's similarity - 0.55 x the runner-up's
LEAD_OF_NO_TWIN = 154  # up to this lead, 0.60, the mirror image counts in full
LEAD_OF_SURE_TWIN = 192  # from this lead, 0.75, it counts at MIN_MIRROR_WEIGHT
MIN_MIRROR_WEIGHT = 128


@kernel
def mirror_weight(record: Mirroring, given_lead: int) -> int:
    """The share of an intersection with this class's mirror image that counts."""
    if record.one_way:
        return 0
    lead = record.twin_similarity - RUNNER_UP_SHARE * wide(record.runner_up) // Q8_ONE
    excess = clamp(lead + given_lead, LEAD_OF_NO_TWIN, LEAD_OF_SURE_TWIN) - LEAD_OF_NO_TWIN
    return Q8_ONE - (Q8_ONE - MIN_MIRROR_WEIGHT) * excess // (LEAD_OF_SURE_TWIN - LEAD_OF_NO_TWIN)


@kernel
def compare_all(learnt: Learnt) -> None:
    """Find every class's twin afresh."""
    for class_id in range(learnt.header[0].classes):
        record = learnt.classes[class_id]
        record.twin = record.twin_similarity = record.runner_up = 0
    for example in range(learnt.header[0].examples):
        compare_with_earlier(learnt, example)


@kernel
def compare_with_earlier(learnt: Learnt, example: int) -> None:
    """Update the twins from an example's similarity to each earlier one of another class."""
    class_id = learnt.class_ids[example]
    for other in range(example):
        rival = learnt.class_ids[other]
        if rival != class_id and rival != NO_CLASS and class_id != NO_CLASS:
            direct, mirrored = _similarities(learnt, example, other)
            _note_rival(learnt.classes[class_id], rival, direct, mirrored)
            _note_rival(learnt.classes[rival], class_id, direct, mirrored)


@kernel
def mark_dependent(learnt: Learnt, unwanted: np.ndarray, is_stale: np.ndarray) -> None:
    """Mark each class whose record may come from one of the examples that are about to go.

    A record holds maxima, so it stands unless one of those examples reaches them.
    """
    for example in range(len(unwanted)):
        class_id = learnt.class_ids[example]
        for other in range(len(unwanted) if unwanted[example] and class_id != NO_CLASS else 0):
            rival = learnt.class_ids[other]
            if rival in (wide(class_id), NO_CLASS) or (is_stale[rival] and is_stale[class_id]):
                continue
            direct, mirrored = _similarities(learnt, max(example, other), min(example, other))
            is_stale[rival] |= _reaches(learnt.classes[rival], class_id, direct, mirrored)
            is_stale[class_id] |= _reaches(learnt.classes[class_id], rival, direct, mirrored)


@kernel
def compare_afresh(learnt: Learnt, class_id: int, own: np.ndarray, may_rise: bool) -> None:
    """Find one class's twin again. `own` lists its examples.

    It takes the pairs in the order of enrollment. Unless the record `may_rise`, it stops once that
    is as it was.
    """
    record, earlier_own = learnt.classes[class_id], 0
    twin_similarity, runner_up = record.twin_similarity, record.runner_up
    record.twin = record.twin_similarity = record.runner_up = 0
    for example in range(own[0], learnt.header[0].examples):
        is_own = learnt.class_ids[example] == class_id
        for index in range(example if is_own else earlier_own):
            other = index if is_own else own[index]
            rival = learnt.class_ids[other if is_own else example]
            if rival not in (class_id, NO_CLASS):
                direct, mirrored = _similarities(learnt, example, other)
                _note_rival(record, rival, direct, mirrored)
                is_regained = (record.twin_similarity, record.runner_up) == (
                    twin_similarity,
                    runner_up,
                )
                if is_regained and not may_rise:
                    return
        earlier_own += is_own


@kernel
def _similarities(learnt: Learnt, example: int, other: int) -> tuple[int, int]:
    """Direct and mirrored: their first scales' intersection, over their mean self-similarity."""
    direct, mirrored = intersect(stored(learnt, example, 0), stored(learnt, other, 0))
    both = wide(learnt.self_similarity[example]) + learnt.self_similarity[other]
    return 2 * Q8_ONE * direct // both, 2 * Q8_ONE * mirrored // both


@kernel
def _reaches(record: Mirroring, rival: int, direct: int, mirrored: int) -> bool:
    needed = record.twin_similarity if rival == record.twin else record.runner_up
    return direct >= record.runner_up or mirrored >= min(needed, record.twin_similarity)


@kernel
def _note_rival(record: Mirroring, rival: int, direct: int, mirrored: int) -> None:
    record.runner_up = max(record.runner_up, direct)
    if rival != record.twin:  # of two candidates for the twin, the loser is a runner-up
        record.runner_up = max(record.runner_up, min(mirrored, record.twin_similarity))
    if mirrored > record.twin_similarity:
        record.twin, record.twin_similarity = rival, mirrored
