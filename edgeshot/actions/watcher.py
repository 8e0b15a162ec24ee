"""Events from a stream of frames, by a core of its own."""

from __future__ import annotations

import numpy as np

from edgeshot.actions.arena import NO_CLASS
from edgeshot.actions.core import Core
from edgeshot.actions.feed import as_sent
from edgeshot.checks import milliseconds
from edgeshot.media.clip import MAX_FRAME_PIXELS, check_pixels, to_grey
from edgeshot.media.crop import Crop
from edgeshot.results import Event


class ActionWatcher:
    def __init__(self, core: Core, labels: list[str], crop: Crop | None) -> None:
        self._core, self._labels, self._crop = core, labels, crop
        core.begin_watching()
        core.watch(np.zeros((8, 8), np.uint8), 0)  # compile now, not while frames queue up
        core.begin_watching()

    @property
    def scores(self) -> dict[str, float]:
        return dict(zip(self._labels, self._core.latest_scores(), strict=True))

    def push(self, frame: np.ndarray, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        check_pixels(frame, "frame", MAX_FRAME_PIXELS)
        sent = as_sent(to_grey(frame), self._crop, self._core.recipe.frame_pixels)
        ended, started = self._core.watch(sent, time_ms)
        changes = (("end", ended, "ended_peak"), ("start", started, "peak"))
        return [self._event(*change, time_ms) for change in changes if change[1] != NO_CLASS]

    def close(self, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        class_id = int(self._core.scratch.watch["open"][0])
        events = [] if class_id == NO_CLASS else [self._event("end", class_id, "peak", time_ms)]
        self._core.begin_watching()
        return events

    def _event(self, kind: str, class_id: int, peak: str, time_ms: int) -> Event:
        score = self._core.as_score(self._core.scratch.watch[peak][0])
        return Event(kind, self._labels[class_id], score, time_ms / 1000)
