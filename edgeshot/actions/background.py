"""Footage of none of the classes, kept as examples that compete with theirs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from edgeshot.actions import examples
from edgeshot.actions.arena import NOBODY
from edgeshot.actions.core import Core
from edgeshot.actions.feed import sent_frames
from edgeshot.errors import ModelFullError
from edgeshot.media.clip import Footage
from edgeshot.media.crop import Crop
from edgeshot.results import Calibration

STRETCH_MS = 4000  # of footage, in each background example
FAMILIAR = 5 * examples.ALIKE // 4  # background this like what is kept already adds nothing


def room_in(core: Core) -> int:
    """The examples that background may take: at most half the capacity."""
    enrolled = int(np.count_nonzero(core.owners != NOBODY))
    if enrolled == core.capacity:
        raise ModelFullError(
            "the model is full, and background needs room too; raise its capacity with"
            f" --capacity {2 * core.capacity} (in Python, model.capacity = {2 * core.capacity})"
        )
    return min(core.capacity - enrolled, (core.capacity + 1) // 2)


def calibrate(
    core: Core, labels: list[str], clips: Iterable[Footage], crop: Crop | None
) -> Calibration:
    """Once its room is used up, the background least like any class makes way."""
    room = room_in(core)
    before, kept_before = core.copy(), _repeats_kept(core, labels)
    seen = labelled_before = labelled_after = 0
    for _ in _stretches(core, clips, crop):
        seen += 1
        if not core.saw_motion():
            continue
        histograms, coverage = core.end_views()
        before.rate(histograms[0], coverage)
        labelled_before += before.label() != NOBODY
        _keep(core, histograms, coverage, room)
        core.rate(histograms[0], coverage)
        labelled_after += core.label() != NOBODY
    return Calibration(
        seen, labelled_before, labelled_after, kept_before, _repeats_kept(core, labels)
    )


def _stretches(core: Core, clips: Iterable[Footage], crop: Crop | None) -> Iterator[None]:
    """Feed the core, pausing after each stretch."""
    for clip in clips:
        core.begin(teaching=True)
        start_ms = 0
        for time_ms, frame in sent_frames(clip, crop, core.recipe.frame_pixels, core.GAP_MS):
            if time_ms - start_ms >= STRETCH_MS:
                yield
                core.begin(teaching=True)
                start_ms = time_ms
            core.push(frame, time_ms)
        yield


def _keep(core: Core, histograms: list[np.ndarray], coverage: int, room: int) -> None:
    likeness = core.rate(histograms[0], coverage)
    threat = likeness[:-1].max()
    if likeness[-1] >= max(FAMILIAR, 1.25 * threat):
        return
    held = np.flatnonzero(core.owners == NOBODY)
    if len(held) >= room:
        threats = [core.rate_example(example)[:-1].max() for example in held]
        if min(threats) >= threat:
            return
        core.remove(np.arange(len(core.owners)) == held[np.argmin(threats)])
    core.keep(NOBODY, histograms, coverage)


def _repeats_kept(core: Core, labels: list[str]) -> dict[str, float]:
    """A repeat is about ALIKE its example, so is lost where the background is more so."""
    outcomes: dict[str, list[bool]] = {label: [] for label in labels}
    for example in np.flatnonzero(core.owners != NOBODY):
        for view in range(core.recipe.views):
            background = core.rate_example(example, view)[-1]
            outcomes[labels[core.owners[example]]].append(background < examples.ALIKE)
    return {label: float(np.mean(kept)) for label, kept in outcomes.items()}
