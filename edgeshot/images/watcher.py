"""A stream of pictures as states, which change only when they hold."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from edgeshot.checks import milliseconds
from edgeshot.results import Event, Prediction

LOOK_MS = 100
HOLD_MS = 500  # for a label to become the state
RELEASE_MS = 1000  # for the state to be lost to unknowns or a flicker of others
STICKY = 0.01  # a state survives scoring this much under its threshold, or under a rival


class PictureWatcher:
    def __init__(
        self, predict: Callable[[np.ndarray], Prediction], thresholds: dict[str, float]
    ) -> None:
        self._predict, self._thresholds = predict, thresholds
        self._open: str | None = None
        self._candidate: str | None = None
        self._looked_ms: int | None = None
        self._peak = 0.0
        self.close(0)

    def push(self, frame: np.ndarray, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        if self._looked_ms is not None and 0 <= time_ms - self._looked_ms < LOOK_MS:
            return []
        self._looked_ms = time_ms
        seen = self._predict(frame)
        self.scores, label = seen.scores, seen.label
        if self._open is not None:
            score = seen.scores[self._open]
            self._peak = max(self._peak, score)
            if score + STICKY >= max(seen.score, self._thresholds[self._open]):
                label, self._held_ms = self._open, time_ms
        if label != self._candidate:
            self._candidate, self._candidate_ms = label, time_ms

        events = []
        arrived = label not in (None, self._open) and time_ms - self._candidate_ms >= HOLD_MS
        if self._open is not None and (arrived or time_ms - self._held_ms >= RELEASE_MS):
            events += self._end(time_ms)
        if arrived:
            self._open, self._peak, self._held_ms = label, seen.score, time_ms
            events.append(Event("start", label, seen.score, time_ms / 1000))
        return events

    def close(self, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        self.scores = dict.fromkeys(self._thresholds, 0.0)
        self._looked_ms = self._candidate = None
        self._candidate_ms = self._held_ms = time_ms
        return [] if self._open is None else self._end(time_ms)

    def _end(self, time_ms: int) -> list[Event]:
        label, self._open = self._open, None
        return [Event("end", label, self._peak, time_ms / 1000)]
