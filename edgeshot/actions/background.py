"""Footage of none of the classes, kept as examples that compete with theirs."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from edgeshot.actions.arena import NO_CLASS
from edgeshot.actions.core import Core
from edgeshot.actions.feed import sent_frames
from edgeshot.errors import ModelFullError
from edgeshot.media.clip import Footage
from edgeshot.media.crop import Crop
from edgeshot.results import Calibration
from edgeshot.sparse import examples

STRETCH_MS = 4000  # of footage, in each background example
FAMILIAR = 5 * examples.ALIKE // 4  # background this like what is kept already adds nothing
RECOUNTED = 1000  # the last stretches, judged at the end, since what answers them may make way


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
    """Once its room is used up, the background least like any class makes way."""
    room, before, kept_before = room_in(core), core.copy(), _repeats_kept(core, labels)
    threats = [_threat(core, example) for example in np.flatnonzero(core.class_ids == NO_CLASS)]
    seen = labelled_before = labelled_after = 0
    recent: deque[tuple[np.ndarray, int]] = deque()
    for _ in _stretches(core, clips, crop):
        seen += 1
        if not core.saw_motion():
            continue
        histograms, coverage = core.end_scales()
        labelled_before += _is_labelled(before, histograms[0], coverage)
        _offer(core, histograms, coverage, threats, room)
        recent.append((histograms[0].copy(), coverage))
        if len(recent) > RECOUNTED:
            labelled_after += _is_labelled(core, *recent.popleft())
    labelled_after += sum(_is_labelled(core, *stretch) for stretch in recent)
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


def _offer(
    core: Core, histograms: list[np.ndarray], coverage: int, threats: list[int], room: int
) -> None:
    """Keep a stretch if it is worth its room. `threats` are those of the background kept."""
    similarity = core.rate(histograms[0], coverage)
    threat = similarity[:-1].max()
    if similarity[-1] >= max(FAMILIAR, 1.25 * threat):
        return
    if len(threats) >= room:
        least = threats.index(min(threats))
        if threats[least] >= threat:
            return
        core.remove(
            np.arange(len(core.class_ids)) == np.flatnonzero(core.class_ids == NO_CLASS)[least]
        )
        del threats[least]
    core.keep(NO_CLASS, histograms, coverage)
    threats.append(_threat(core, len(core.class_ids) - 1))


def _threat(core: Core, example: int | np.integer) -> int:
    """Its similarity to the closest class."""
    return int(core.rate_example(example)[:-1].max())


def _is_labelled(core: Core, histogram: np.ndarray, coverage: int) -> bool:
    core.rate(histogram, coverage)
    return core.label() != NO_CLASS


def _repeats_kept(core: Core, labels: list[str]) -> dict[str, float]:
    """A repeat is about ALIKE its example, so is lost where the background is more so."""
    outcomes: dict[str, list[bool]] = {label: [] for label in labels}
    for example in np.flatnonzero(core.class_ids != NO_CLASS):
        for scale in range(core.recipe.scales):
            background = core.rate_example(example, scale)[-1]
            outcomes[labels[core.class_ids[example]]].append(background < examples.ALIKE)
    return {label: float(np.mean(kept)) for label, kept in outcomes.items()}
