"""Footage of none of the classes, kept as examples that compete with theirs."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from edgeshot.actions.core import Core, Summary
from edgeshot.actions.feed import sent_frames
from edgeshot.errors import ModelFullError
from edgeshot.media.clip import Footage
from edgeshot.media.crop import Crop
from edgeshot.results import Calibration
from edgeshot.sparse.examples import TYPICAL_SIMILARITY
from edgeshot.sparse.state import NO_CLASS

PASSAGE_MS = 4000  # of footage, in each background example
# A passage adds nothing if its similarity to the background already kept is this many times both
# a typical match and its own best class.
COVERED_RATIO = 1.25
# The last passages are judged only at the end, since the example that answers one may be replaced.
RECOUNTED_PASSAGES = 1000


def room_in(core: Core) -> int:
    """The examples that background may take: at most half the capacity."""
    enrolled = int(np.count_nonzero(core.class_ids != NO_CLASS))
    if enrolled == core.capacity:
        raise ModelFullError(
            "the model is full, and background needs room too; raise its capacity with"
            f" --capacity {2 * core.capacity} (in Python, model.capacity = {2 * core.capacity})"
        )
    return min(core.capacity - enrolled, (core.capacity + 1) // 2)


def calibrate(
    core: Core, labels: list[str], clips: Iterable[Footage], crop: Crop | None
) -> Calibration:
    """Keep the passages of `clips` that are most like a class, as far as there is room."""
    room, before, kept_before = room_in(core), core.copy(), _shares_kept(core, labels)
    threats = [_threat(core, example) for example in np.flatnonzero(core.class_ids == NO_CLASS)]
    seen = labelled_before = labelled_after = 0
    recent: deque[Summary] = deque()
    for _ in _passages(core, clips, crop):
        seen += 1
        if not core.saw_motion():
            continue
        passage = core.end_clip()
        labelled_before += _is_labelled(before, passage)
        _consider(core, passage, threats, room)
        recent.append(Summary([passage.histograms[0].copy()], passage.coverage))
        if len(recent) > RECOUNTED_PASSAGES:
            labelled_after += _is_labelled(core, recent.popleft())
    labelled_after += sum(_is_labelled(core, passage) for passage in recent)
    kept_after = _shares_kept(core, labels)
    return Calibration(seen, labelled_before, labelled_after, kept_before, kept_after)


def _passages(core: Core, clips: Iterable[Footage], crop: Crop | None) -> Iterator[None]:
    """Feed the core, pausing after each passage."""
    for clip in clips:
        core.begin(training=True)
        start_ms = 0
        for time_ms, frame in sent_frames(clip, crop, core.recipe.frame_pixels, core.GAP_MS):
            if time_ms - start_ms >= PASSAGE_MS:
                yield
                core.begin(training=True)
                start_ms = time_ms
            core.push(frame, time_ms)
        yield


def _consider(core: Core, passage: Summary, threats: list[int], room: int) -> None:
    """Keep a passage if it is worth its room. `threats` has one for each background example."""
    similarities = core.compare(passage)
    threat = int(similarities.classes.max())
    if similarities.background >= COVERED_RATIO * max(TYPICAL_SIMILARITY, threat):
        return
    if len(threats) >= room:
        mildest = threats.index(min(threats))
        if threats[mildest] >= threat:
            return
        example = np.flatnonzero(core.class_ids == NO_CLASS)[mildest]
        core.remove(np.arange(len(core.class_ids)) == example)
        del threats[mildest]
    core.keep(NO_CLASS, passage)
    threats.append(_threat(core, len(core.class_ids) - 1))


def _threat(core: Core, example: int | np.integer) -> int:
    """A background example's similarity to the closest class."""
    return int(core.compare_example(example).classes.max())


def _is_labelled(core: Core, passage: Summary) -> bool:
    return core.compare(passage).label != NO_CLASS


def _shares_kept(core: Core, labels: list[str]) -> dict[str, float]:
    """For each class, an estimate of the share of its new occurrences that will get its label.

    Each scale of each example stands in for one. It would have about the typical similarity to its
    class, so it is lost if it is more like the background than that.
    """
    outcomes: dict[str, list[bool]] = {label: [] for label in labels}
    for example in np.flatnonzero(core.class_ids != NO_CLASS):
        for scale in range(core.recipe.scales):
            background = core.compare_example(example, scale).background
            outcomes[labels[core.class_ids[example]]].append(background < TYPICAL_SIMILARITY)
    return {label: float(np.mean(kept)) for label, kept in outcomes.items()}
