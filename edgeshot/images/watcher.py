"""Turning a stream of frames into events, without flicker."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from edgeshot.common.checks import milliseconds
from edgeshot.common.stopwatch import Stopwatch
from edgeshot.media.crop import Crop
from edgeshot.media.frame import Frame
from edgeshot.media.photo import Photo
from edgeshot.model.results import Event, Prediction
from edgeshot.model.settings import Rule

INTERVAL_MS = 100  # frames that come sooner than this after the last prediction are skipped
HOLD_MS = 500  # a label becomes the state once it has been predicted for this long without a break
RELEASE_MS = 1000  # the state ends once no frame has confirmed it for this long
# A near miss is a frame whose closest class is the state, with a score this little short of its
# threshold. Near misses keep a state from flickering, but only for GRACE_MS after its last label.
NEAR_MISS, GRACE_MS = 0.01, 2000


class Model(Protocol):
    """What a watcher needs of a recognizer."""

    @property
    def labels(self) -> list[str]: ...

    @property
    def thresholds(self) -> list[float]: ...

    @property
    def crop(self) -> Crop | None: ...

    def doubt_of(self, prediction: Prediction) -> float: ...

    def rules(self) -> list[Rule]: ...

    def predict(self, example: np.ndarray | Photo) -> Prediction: ...


class PictureWatcher:
    """Tracks which one label is in view, the state, and reports when that starts and ends."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._state: str | None = None  # the label whose event has started and not ended
        self._candidate: str | None = None  # the label predicted ever since `_candidate_ms`
        self._predicted_ms: int | None = None
        self._rules: dict[str | None, Rule] = dict(zip(model.labels, model.rules(), strict=True))
        self.prediction: Prediction | None = None  # of the last frame
        self._peak = 0.0  # the state's highest score
        self.close(0)

    def push(self, frame: Frame | np.ndarray, time_ms: float) -> list[Event]:
        """Take a `Frame` or a uint8 array, grey or RGB, and return the events that it causes."""
        time_ms = milliseconds(time_ms)
        is_still = isinstance(frame, Frame) and frame.origin.is_stills
        waited = None if self._predicted_ms is None else time_ms - self._predicted_ms
        if not is_still and waited is not None and 0 <= waited < INTERVAL_MS:
            return []
        self._predicted_ms, now = time_ms, self._stopwatch.at(time_ms)
        picture = frame.picture() if isinstance(frame, Frame) else frame
        prediction = self.prediction = self.model.predict(picture)
        self.scores, label = prediction.scores, prediction.label
        if label != self._candidate:
            self._candidate, self._candidate_ms = label, now
        rule = self._rules.get(label, Rule())
        is_established = (
            label not in (None, self._state)
            and now - self._candidate_ms >= (rule.hold_ms or (0 if is_still else HOLD_MS))
            and not rule.is_cooling(self._started_ms.get(label), now)
        )

        events = []
        if self._state is not None:
            self._peak = max(self._peak, prediction.scores[self._state])
            is_confirmed = label == self._state if is_still else self._is_confirmed(prediction, now)
            if is_established or not is_confirmed:
                events += self._end(time_ms)
        if is_established:
            self._state, self._peak, self._started_ms[label] = label, prediction.score, now
            self._labelled_ms = self._confirmed_ms = now
            events.append(
                Event("start", label, prediction.score, time_ms / 1000, box=prediction.box)
            )
        return events

    def _is_confirmed(self, prediction: Prediction, now: int) -> bool:
        """Take note of a frame of video, and return whether the state still stands."""
        if prediction.label == self._state:
            self._labelled_ms = self._confirmed_ms = now
        elif prediction.best == self._state and now - self._labelled_ms < GRACE_MS:
            threshold = self.model.thresholds[self.model.labels.index(str(self._state))]
            if prediction.score + NEAR_MISS >= threshold:
                self._confirmed_ms = now
        return now - self._confirmed_ms < RELEASE_MS

    def close(self, time_ms: float) -> list[Event]:
        """End any open event, and be ready for a stream that starts afresh."""
        time_ms = milliseconds(time_ms)
        self.scores = dict.fromkeys(self.model.labels, 0.0)
        self.prediction = None
        self._started_ms: dict[str | None, int] = {}  # by label
        self._stopwatch: Stopwatch = Stopwatch()  # the times of the state and the candidate are its
        self._predicted_ms = self._candidate = None
        self._candidate_ms = self._labelled_ms = self._confirmed_ms = 0
        return [] if self._state is None else self._end(time_ms)

    def _end(self, time_ms: int) -> list[Event]:
        """Clear the state, and return its end event, which carries its highest score."""
        label, self._state = self._state, None
        return [Event("end", label, self._peak, time_ms / 1000)]
