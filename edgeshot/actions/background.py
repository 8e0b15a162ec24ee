"""Footage of none of the classes, kept as examples that compete with theirs."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edgeshot.actions.core import Core
from edgeshot.actions.drawing import Drawing, MotionHistory
from edgeshot.actions.feed import Sender
from edgeshot.actions.views import Summary
from edgeshot.media.clip import Footage
from edgeshot.media.crop import Crop
from edgeshot.model.results import Calibration
from edgeshot.sparse.examples import TYPICAL_SIMILARITY
from edgeshot.sparse.state import NO_CLASS

PASSAGE_MS = 4000  # of footage, in each background example
# A passage adds nothing if its similarity to the background already kept is this many times both
# a typical match and its own best class.
COVERED_RATIO = 1.25
# The last passages are judged only at the end, since the example that answers one may be replaced.
RECOUNTED_PASSAGES = 1000


def _room_in(core: Core) -> int:
    """The examples that background may take: at most half the capacity."""
    enrolled = int(np.count_nonzero(core.class_ids != NO_CLASS))
    return min(core.capacity - enrolled, (core.capacity + 1) // 2)


class Calibrated(NamedTuple):
    """What `calibrate` did. The core's examples are now those of `old_rows`, then the new ones."""

    report: Calibration
    old_rows: list[int]
    drawings: list[Drawing]  # one for each new example


class _Kept(NamedTuple):
    """A background example that the core holds."""

    threat: int  # its similarity to the closest class
    old_row: int | None = None  # if it was there before this calibration
    drawing: Drawing | None = None  # if it was not


def calibrate(
    core: Core, labels: list[str], clips: Iterable[Footage], crop: Crop | None
) -> Calibrated:
    """Keep the passages of `clips` that are most like a class, as far as there is room."""
    room, before, shares_before = _room_in(core), core.copy(), _shares_kept(core, labels)
    before.scratch.settings[:] = core.scratch.settings
    is_background = core.class_ids == NO_CLASS
    kept = [_Kept(_threat(core, row), row) for row in np.flatnonzero(is_background).tolist()]
    seen = labelled_before = labelled_after = 0
    recent: deque[list[Summary]] = deque()
    for histories in _passages(core, clips, crop):
        seen += 1
        movers = core.end_clip()
        labelled_before += _any_labelled(before, movers)
        for mover in movers:
            if _make_room_for(core, mover, kept, room):
                core.keep(NO_CLASS, mover)
                threat = _threat(core, len(core.class_ids) - 1)
                kept.append(_Kept(threat, None, histories[mover.mover].drawing()))
        recent.append([each._replace(histograms=[each.histograms[0].copy()]) for each in movers])
        if len(recent) > RECOUNTED_PASSAGES:
            labelled_after += _any_labelled(core, recent.popleft())
    labelled_after += sum(_any_labelled(core, movers) for movers in recent)

    shares = shares_before, _shares_kept(core, labels)
    old_rows = [each.old_row for each in kept if each.old_row is not None]
    return Calibrated(
        Calibration(seen, labelled_before, labelled_after, *shares),
        sorted(old_rows + np.flatnonzero(~is_background).tolist()),
        [each.drawing for each in kept if each.drawing is not None],
    )


def _passages(
    core: Core, clips: Iterable[Footage], crop: Crop | None
) -> Iterator[dict[int, MotionHistory]]:
    """Feed the core, pausing after each passage with each mover's history, by its id."""
    for clip in clips:
        core.begin(training=True)
        histories: dict[int, MotionHistory] = defaultdict(MotionHistory)
        start_ms = 0
        for time_ms, frame in Sender.to(core, crop).frames(clip, core.GAP_MS):
            if time_ms - start_ms >= PASSAGE_MS:
                yield histories
                core.begin(training=True)
                histories, start_ms = defaultdict(MotionHistory), time_ms
            core.push(frame, time_ms)
            for sighting in core.sightings():
                histories[sighting.mover].add(sighting.motion)
        yield histories


def _make_room_for(core: Core, passage: Summary, kept: list[_Kept], room: int) -> bool:
    """Whether a passage is worth keeping. If it is and there is no room, the mildest one goes."""
    similarities = core.compare(passage)
    threat = int(similarities.classes.max())
    if similarities.background >= COVERED_RATIO * max(TYPICAL_SIMILARITY, threat):
        return False
    if len(kept) >= room:
        mildest = min(range(len(kept)), key=lambda index: kept[index].threat)
        if kept[mildest].threat >= threat:
            return False
        row = np.flatnonzero(core.class_ids == NO_CLASS)[mildest]
        core.remove(np.arange(len(core.class_ids)) == row)
        del kept[mildest]
    return True


def _threat(core: Core, example: int | np.integer) -> int:
    """A background example's similarity to the closest class."""
    return int(core.compare(core.as_clip(example)).classes.max())


def _any_labelled(core: Core, movers: list[Summary]) -> bool:
    return any(core.compare(mover).label != NO_CLASS for mover in movers)


def _shares_kept(core: Core, labels: list[str]) -> dict[str, float]:
    """For each class, an estimate of the share of its new occurrences that will get its label.

    Each scale of each example stands in for one. It would have about the typical similarity to its
    class, so it is lost if it is more like the background than that.
    """
    outcomes: dict[str, list[bool]] = {label: [] for label in labels}
    of_background = core.copy()  # so that the examples are not each compared with all the others
    of_background.remove(core.class_ids != NO_CLASS)
    for example in np.flatnonzero(core.class_ids != NO_CLASS):
        for scale in range(core.recipe.scales):
            background = of_background.compare(core.as_clip(example, scale)).background
            outcomes[labels[core.class_ids[example]]].append(background < TYPICAL_SIMILARITY)
    return {label: float(np.mean(kept)) for label, kept in outcomes.items()}
