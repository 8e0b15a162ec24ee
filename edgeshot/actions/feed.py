"""Footage -> the frames that a board's camera would hand a learner."""

from __future__ import annotations

import os
from collections.abc import Iterator
from math import sqrt

import cv2
import numpy as np

from edgeshot.actions.learner import Learner
from edgeshot.errors import InputError
from edgeshot.media.clip import Footage, TimedFrame
from edgeshot.media.crop import Crop
from edgeshot.results import Prediction

Source = Footage | str | os.PathLike[str]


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
    learner: Learner, footage: Footage, crop: Crop | None, *, training: bool = False
) -> Iterator[TimedFrame]:
    """Begin a clip and push its frames, pausing after each."""
    learner.begin(training=training)
    for time_ms, frame in sent_frames(footage, crop, learner.recipe.frame_pixels, learner.GAP_MS):
        learner.push(frame, time_ms)
        yield time_ms, frame


def conclude(learner: Learner, labels: list[str]) -> Prediction:
    """End the clip that `learner` has been fed."""
    if not learner.saw_motion():
        return Prediction.of_nothing(labels)
    answer = learner.answer()
    return Prediction.of(labels, answer.scores, known=answer.is_known)


def sent_frames(
    footage: Footage, crop: Crop | None, pixels: int, gap_ms: int = 0
) -> Iterator[TimedFrame]:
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
