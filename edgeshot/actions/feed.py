"""Footage -> the frames that a board's camera would hand a learner."""

from __future__ import annotations

import os
from collections.abc import Iterator
from math import sqrt

import cv2
import numpy as np

from edgeshot.actions.frame_rate import FrameRateCheck
from edgeshot.actions.learner import Learner
from edgeshot.errors import InputError
from edgeshot.media.clip import Footage, TimedFrame, to_grey
from edgeshot.media.crop import Crop
from edgeshot.media.frame import Frame, Origin, as_frame, lazy_frames_of
from edgeshot.results import Prediction

Source = Footage | str | os.PathLike[str]
EVER = range(-(1 << 62), 1 << 62)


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


def feed(
    learner: Learner,
    footage: Footage,
    crop: Crop | None,
    *,
    training: bool = False,
    during_ms: range = EVER,
) -> Iterator[TimedFrame]:
    """Begin a clip and push its frames, pausing after each."""
    learner.begin(training=training)
    rate, origin = FrameRateCheck(), Origin(footage.name)
    for time_ms, frame in sent_frames(
        footage, crop, learner.recipe.frame_pixels, learner.GAP_MS, luma=learner.takes_luma
    ):
        rate.add(frame, time_ms, origin)
        if during_ms.start <= time_ms < during_ms.stop:
            learner.push(frame, time_ms)
            yield time_ms, frame
    rate.end()


class LiveFeed:
    """Gives a watcher's learner the pixels that `feed` would, a frame at a time."""

    def __init__(self, learner: Learner, crop: Crop | None) -> None:
        self._learner, self._crop = learner, crop
        self._rate, self._origin = FrameRateCheck(), Origin()
        self._taken: TimedFrame | None = None  # the last frame that was converted

    def pixels(self, frame: Frame | np.ndarray, time_ms: int) -> np.ndarray:
        """Return the grey pixels to push at `time_ms`.

        A frame that comes too soon for the learner is not converted. The last pixels stand in for
        it, so that the learner still hears of the time.
        """
        learner, frame = self._learner, as_frame(frame, self._origin)
        if self._taken and 0 <= time_ms - self._taken[0] < learner.GAP_MS:
            return self._taken[1]
        if learner.takes_luma:
            pixels = as_sent(frame.luma(self._crop), None, learner.recipe.frame_pixels)
        else:
            pixels = as_sent(to_grey(frame.shown()), self._crop, learner.recipe.frame_pixels)
        self._rate.add(pixels, time_ms, frame.origin)
        self._taken = time_ms, pixels
        return pixels

    def end(self) -> None:
        """End the stream, and be ready for one that starts afresh."""
        self._rate.end()
        self._taken = None


def conclude(learner: Learner, labels: list[str]) -> Prediction:
    """End the clip that `learner` has been fed."""
    if not learner.saw_motion():
        return Prediction.of_nothing(labels)
    answer = learner.answer()
    return Prediction.of(labels, answer.scores, known=answer.is_known)


def sent_frames(
    footage: Footage, crop: Crop | None, pixels: int, gap_ms: int = 0, *, luma: bool = False
) -> Iterator[TimedFrame]:
    """Yield each frame `as_sent`, with its time. `luma` is the learner's `takes_luma`."""
    if luma:
        for time_ms, lazy in lazy_frames_of(footage, gap_ms):
            yield time_ms, as_sent(lazy.luma(crop), None, pixels)
    else:
        for time_ms, frame in footage.timed_frames(gap_ms):
            yield time_ms, as_sent(frame, crop, pixels)


def as_sent(frame: np.ndarray, crop: Crop | None, pixels: int) -> np.ndarray:
    """The frame as a camera would send it: cropped, and within `pixels` unless that is 0."""
    frame = crop.of(frame) if crop else frame
    if not 0 < pixels < frame.size:
        return frame
    height = min(max(int(frame.shape[0] * sqrt(pixels / frame.size)), 1), pixels)
    width = min(max(round(frame.shape[1] * height / frame.shape[0]), 1), pixels // height)
    return cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
