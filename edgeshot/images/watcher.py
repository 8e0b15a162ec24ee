"""A stream of pictures as states, which change only when they hold."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from edgeshot.checks import milliseconds
from edgeshot.results import Event, Prediction

INTERVAL_MS = 100
HOLD_MS = 500  # for a label to become the state
RELEASE_MS = 1000  # for the state to be lost to unknowns or a flicker of others
HYSTERESIS = 0.01  # a state survives scoring this much under its threshold, or under a rival


class PictureWatcher:
    def __init__(
        self, predict: Callable[[np.ndarray], Prediction], thresholds: dict[str, float]
    ) -> None:
        self._predict, self._thresholds = predict, thresholds
        self._state: str | None = None
        self._candidate: str | None = None
        self._predicted_ms: int | None = None
        self._peak = 0.0
        self.close(0)

    def push(self, frame: np.ndarray, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        if self._predicted_ms is not None and 0 <= time_ms - self._predicted_ms < INTERVAL_MS:
            return []
        self._predicted_ms = time_ms
        prediction = self._predict(frame)
        self.scores, label = prediction.scores, prediction.label
        if self._state is not None:
            score = prediction.scores[self._state]
            self._peak = max(self._peak, score)
            if score + HYSTERESIS >= max(prediction.score, self._thresholds[self._state]):
                label, self._confirmed_ms = self._state, time_ms
        if label != self._candidate:
            self._candidate, self._candidate_ms = label, time_ms

        events = []
        established = label not in (None, self._state) and time_ms - self._candidate_ms >= HOLD_MS
        if self._state is not None and (established or time_ms - self._confirmed_ms >= RELEASE_MS):
            events += self._end(time_ms)
        if established:
            self._state, self._peak, self._confirmed_ms = label, prediction.score, time_ms
            events.append(Event("start", label, prediction.score, time_ms / 1000))
        return events

    def close(self, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        self.scores = dict.fromkeys(self._thresholds, 0.0)
        self._predicted_ms = self._candidate = None
        self._candidate_ms = self._confirmed_ms = time_ms
        return [] if self._state is None else self._end(time_ms)

    def _end(self, time_ms: int) -> list[Event]:
        label, self._state = self._state, None
        return [Event("end", label, self._peak, time_ms / 1000)]
