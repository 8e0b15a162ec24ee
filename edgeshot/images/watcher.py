"""Turning a stream of frames into events, without flicker."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from edgeshot.checks import milliseconds
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.scene.staying import Stillness
from edgeshot.media.crop import Crop
from edgeshot.media.frame import Frame
from edgeshot.media.picture import shown_pixels
from edgeshot.results import Event, Prediction
from edgeshot.settings import Rule

INTERVAL_MS = 100  # frames that come sooner than this after the last prediction are skipped
HOLD_MS = 500  # a label becomes the state once it has been predicted for this long without a break
RELEASE_MS = 1000  # the state ends once no frame has confirmed it for this long
HYSTERESIS = 0.01  # the state may score this far under its threshold, or under the best other class


class Model(Protocol):
    """What a watcher needs of a recognizer."""

    @property
    def labels(self) -> list[str]: ...

    @property
    def thresholds(self) -> list[float]: ...

    @property
    def crop(self) -> Crop | None: ...

    def rules(self) -> list[Rule]: ...

    def predict(self, example: np.ndarray) -> Prediction: ...


class PictureWatcher:
    """Tracks which one label is in view, the state, and reports when that starts and ends.

    `learn_ground` is given the model's crop of each view that stays.
    """

    def __init__(
        self, model: Model, learn_ground: Callable[[np.ndarray], None] | None = None
    ) -> None:
        self.model, self._learn_ground = model, learn_ground
        self._state: str | None = None  # the label whose event has started and not ended
        self._candidate: str | None = None  # the label predicted ever since `_candidate_ms`
        self._predicted_ms: int | None = None
        self._rules: dict[str | None, Rule] = dict(zip(model.labels, model.rules(), strict=True))
        self._peak = 0.0  # the state's highest score
        self.close(0)

    def push(self, frame: Frame | np.ndarray, time_ms: float) -> list[Event]:
        """Take a `Frame` or a uint8 array, grey or RGB, and return the events that it causes."""
        time_ms = milliseconds(time_ms)
        if self._predicted_ms is not None and 0 <= time_ms - self._predicted_ms < INTERVAL_MS:
            return []
        self._predicted_ms = time_ms
        pixels = frame.shown() if isinstance(frame, Frame) else frame
        if self._learn_ground:
            part = shown_pixels(pixels, self.model.crop, FRAME_SIDE)
            if self._stillness.picks(part, time_ms):
                self._learn_ground(part)
        prediction = self.model.predict(pixels)
        self.scores, label = prediction.scores, prediction.label
        if self._state is not None:
            score = prediction.scores[self._state]
            self._peak = max(self._peak, score)
            threshold = self.model.thresholds[self.model.labels.index(self._state)]
            if score + HYSTERESIS >= max(prediction.score, threshold):
                label, self._confirmed_ms = self._state, time_ms
        if label != self._candidate:
            self._candidate, self._candidate_ms = label, time_ms

        events = []
        is_still = isinstance(frame, Frame) and frame.origin.is_stills
        hold_ms, release_ms = (0, 1) if is_still else (HOLD_MS, RELEASE_MS)
        rule = self._rules.get(label, Rule())
        established = (
            label not in (None, self._state)
            and time_ms - self._candidate_ms >= (rule.hold_ms or hold_ms)
            and not rule.is_cooling(self._started_ms.get(label), time_ms)
        )
        if self._state is not None and (established or time_ms - self._confirmed_ms >= release_ms):
            events += self._end(time_ms)
        if established:
            self._state, self._peak, self._confirmed_ms = label, prediction.score, time_ms
            self._started_ms[label] = time_ms
            events.append(Event("start", label, prediction.score, time_ms / 1000))
        return events

    def close(self, time_ms: float) -> list[Event]:
        """End any open event, and be ready for a stream that starts afresh."""
        time_ms = milliseconds(time_ms)
        self.scores = dict.fromkeys(self.model.labels, 0.0)
        self._started_ms: dict[str | None, int] = {}  # by label
        self._stillness: Stillness = Stillness()
        self._predicted_ms = self._candidate = None
        self._candidate_ms = self._confirmed_ms = time_ms
        return [] if self._state is None else self._end(time_ms)

    def _end(self, time_ms: int) -> list[Event]:
        """Clear the state, and return its end event, which carries its highest score."""
        label, self._state = self._state, None
        return [Event("end", label, self._peak, time_ms / 1000)]
