"""Events from a stream of frames, by a core of its own."""

from __future__ import annotations

import numpy as np

from edgeshot.actions.core import Core
from edgeshot.actions.feed import as_sent
from edgeshot.checks import milliseconds
from edgeshot.media.clip import MAX_FRAME_PIXELS, check_pixels, to_grey
from edgeshot.media.crop import Crop
from edgeshot.results import Event
from edgeshot.sparse.examples import score_of
from edgeshot.sparse.state import NO_CLASS


class ActionWatcher:
    def __init__(self, core: Core, labels: list[str], crop: Crop | None) -> None:
        self._core, self._labels, self._crop = core, labels, crop
        self._spotter = core.scratch.spotter[0]  # a live view
        core.begin_watching()
        core.watch(np.zeros((1, 1), np.uint8), 0)  # compile now, not while frames queue up
        core.begin_watching()

    @property
    def scores(self) -> dict[str, float]:
        return dict(zip(self._labels, self._core.latest_scores(), strict=True))

    def push(self, frame: np.ndarray, time_ms: float) -> list[Event]:
        time_ms, spotter = milliseconds(time_ms), self._spotter
        check_pixels(frame, "frame", MAX_FRAME_PIXELS)
        self._core.watch(
            as_sent(to_grey(frame), self._crop, self._core.recipe.frame_pixels), time_ms
        )
        return [
            *self._event("end", spotter["ended"], spotter["ended_peak"], time_ms),
            *self._event("start", spotter["started"], spotter["open_peak"], time_ms),
        ]

    def close(self, time_ms: float) -> list[Event]:
        spotter = self._spotter
        events = self._event("end", spotter["open"], spotter["open_peak"], milliseconds(time_ms))
        self._core.begin_watching()
        return events

    def _event(self, kind: str, class_id: int, similarity: int, time_ms: int) -> list[Event]:
        """One event, or none for NO_CLASS."""
        if class_id == NO_CLASS:
            return []
        return [Event(kind, self._labels[class_id], score_of(similarity), time_ms / 1000)]
