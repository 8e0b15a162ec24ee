"""Footage -> the frames that a board's camera would hand a learner."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edgeshot.actions.frame_rate import FrameRateCheck
from edgeshot.actions.learner import Learner
from edgeshot.errors import InputError
from edgeshot.media.clip import Footage, TimedFrame
from edgeshot.media.crop import Crop
from edgeshot.media.frame import Frame, Origin, as_frame, lazy_frames_of
from edgeshot.media.picture import at_most
from edgeshot.model.results import Prediction

Source = Footage | str | os.PathLike[str]
ALL_TIME = range(-(1 << 62), 1 << 62)


def as_footage(source: object) -> Footage:
    if isinstance(source, str | os.PathLike):
        from edgeshot.media.video import Video  # PyAV is slow to load, and a Clip does without

        return Video(source)
    if not isinstance(source, Footage):
        raise InputError(
            "an example of an action is a video's path or edgeshot.Clip(frames, fps),"
            f" not {type(source).__name__}"
        )
    return source


class Sender(NamedTuple):
    """Turns frames into the grey pixels that a board's camera would send."""

    crop: Crop | None
    most_pixels: int  # 0 is no limit
    takes_luma: bool  # see `Learner.takes_luma`

    @classmethod
    def to(cls, learner: Learner, crop: Crop | None) -> Sender:
        return cls(crop, learner.recipe.frame_pixels, learner.takes_luma)

    def frames(self, footage: Footage, gap_ms: int = 0) -> Iterator[TimedFrame]:
        for time_ms, frame in lazy_frames_of(footage, gap_ms):
            yield time_ms, self.pixels(frame)

    def pixels(self, frame: Frame) -> np.ndarray:
        crop = self.crop
        if self.takes_luma:
            grey = frame.luma(crop)
        else:
            grey = crop.of(frame.grey()) if crop else frame.grey()
        return at_most(grey, self.most_pixels)


def feed(
    learner: Learner,
    footage: Footage,
    crop: Crop | None,
    *,
    training: bool = False,
    during_ms: range = ALL_TIME,
) -> Iterator[TimedFrame]:
    """Begin a clip and push its frames, pausing after each."""
    learner.begin(training=training)
    rate, origin = FrameRateCheck(), Origin(footage.name)
    for time_ms, frame in Sender.to(learner, crop).frames(footage, learner.GAP_MS):
        if time_ms >= during_ms.stop:
            break
        rate.add(frame, time_ms, origin)
        if time_ms >= during_ms.start:
            learner.push(frame, time_ms)
            yield time_ms, frame
    rate.end()


class LiveFeed:
    """Gives a watcher's learner the pixels that `feed` would, a frame at a time."""

    def __init__(self, learner: Learner, crop: Crop | None) -> None:
        self._sender, self._gap_ms = Sender.to(learner, crop), learner.GAP_MS
        self._rate, self._origin = FrameRateCheck(), Origin()
        self._taken: TimedFrame | None = None  # the last frame that was converted

    def pixels(self, frame: Frame | np.ndarray, time_ms: int) -> np.ndarray:
        """Return the grey pixels to push at `time_ms`.

        A frame that comes too soon for the learner is not converted. The last pixels stand in for
        it, so that the learner still hears of the time.
        """
        frame = as_frame(frame, self._origin)
        if self._taken and 0 <= time_ms - self._taken[0] < self._gap_ms:
            return self._taken[1]
        pixels = self._sender.pixels(frame)
        self._rate.add(pixels, time_ms, frame.origin)
        self._taken = time_ms, pixels
        return pixels

    def end(self) -> None:
        """End the stream, and be ready for one that starts afresh."""
        self._rate.end()
        self._taken = None


class Conclusion(NamedTuple):
    prediction: Prediction
    mover: int | None  # the id of the one that it is for; None if nothing moved


def conclude(learner: Learner, labels: list[str]) -> Conclusion:
    """End the clip that `learner` has been fed."""
    if not learner.saw_motion():
        return Conclusion(Prediction.of_nothing(labels), None)
    answer = learner.answer()
    return Conclusion(Prediction.of(labels, answer.scores, known=answer.is_known), answer.mover)
