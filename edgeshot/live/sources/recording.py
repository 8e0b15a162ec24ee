"""Footage from a live source: a few seconds in a temporary file, or hours as they come."""

from __future__ import annotations

import os
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from math import ceil
from typing import Any

import cv2
import numpy as np

from edgeshot.errors import InputError, MediaError
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.media.clip import TimedFrame, drop_close_frames, to_grey
from edgeshot.media.frame import Frame
from edgeshot.motion.state import TICK_MS

MAX_SECONDS = 300
ON_DISK = "/var/tmp"  # unlike /tmp, which is often in RAM
MAX_WIDTH = 1280  # wider frames are shrunk to this many pixels
JPEG_QUALITY = 95
PICTURES_PER_SECOND = 2  # at most; frames that are closer together are near copies
FIRST_FRAME_SECONDS = 10  # how long a source that is down is waited for, before its first frame


def as_jpeg(frame: np.ndarray, width: int, quality: int) -> bytes:
    """Encode an RGB frame as a JPEG, shrinking it first if it is wider than `width`."""
    if frame.shape[1] > width:
        size = width, max(round(frame.shape[0] * width / frame.shape[1]), 1)
        frame = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
    bgr = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


class Recording:
    """Frames from a source, kept as JPEGs. It is `Footage`, so it can be enrolled as a clip."""

    name = "the recording"

    def __init__(self) -> None:
        self._frames: list[tuple[int, slice]] = []  # each one's time, and its place in the file
        folder = ON_DISK if os.access(ON_DISK, os.W_OK) else None
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    @property
    def seconds(self) -> float:
        """The time from the first frame to the last."""
        return (self._frames[-1][0] - self._frames[0][0]) / 1000 if self._frames else 0

    @property
    def frame_count(self) -> int:
        return len(self._frames)

    def add(self, frame: Frame, time_ms: int) -> None:
        """Keep a frame, unless it follows the last one sooner than a model would use it."""
        if not self._frames or time_ms - self._frames[-1][0] >= TICK_MS:
            self.add_jpeg(as_jpeg(frame.shown(), MAX_WIDTH, JPEG_QUALITY), time_ms)

    def add_jpeg(self, jpeg: bytes, time_ms: int) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._frames.append((time_ms, slice(start, start + self._file.write(jpeg))))

    def keep_first(self, count: int) -> None:
        del self._frames[count:]

    def timed_frames(self, gap_ms: int = 0) -> Iterator[TimedFrame]:
        """Yield grey frames at least `gap_ms` apart, with their times from the first."""
        self._require_frames()
        for time_ms, place in drop_close_frames(self._frames, gap_ms):
            yield time_ms - self._frames[0][0], to_grey(self._decoded(place))

    def pictures(self, most: int) -> Iterator[np.ndarray]:
        """Return up to `most` RGB frames, spread evenly over the recording."""
        self._require_frames()
        count = min(most, 1 + int(PICTURES_PER_SECOND * self.seconds), len(self._frames))
        picks = (np.arange(count) + 0.5) * len(self._frames) // count
        return (self._decoded(self._frames[int(pick)][1]) for pick in picks)

    def _decoded(self, place: slice) -> np.ndarray:
        self._file.seek(place.start)
        jpeg = np.frombuffer(self._file.read(place.stop - place.start), np.uint8)
        bgr: Any = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)

    def _require_frames(self) -> None:
        if not self._frames:
            raise MediaError("the recording is empty: no frames came")


def _from_first_frame(updates: Iterator[SourceUpdate]) -> Iterator[SourceUpdate]:
    deadline = time.monotonic() + FIRST_FRAME_SECONDS
    for update in updates:
        if update.frame is not None:
            return chain([update], updates)
        if update.loss and time.monotonic() > deadline:
            raise MediaError(update.loss)
    return iter(())


def record(
    updates: Iterator[SourceUpdate],
    seconds: float,
    countdown: float,
    announce: Callable[[str], object],
) -> Recording:
    """Count down, record `seconds` of `updates`, close them, and return the recording.

    `announce` is called with each line to show the user. The countdown starts at the first frame,
    so the camera is known to work by then. A source that is lost raises `MediaError`.
    """
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"a recording lasts from 0 to {MAX_SECONDS} seconds, not {seconds:g}")
    recording, start, announced = Recording(), None, None
    with closing(updates):  # type: ignore[type-var]
        for update in _from_first_frame(updates):
            if update.loss:
                raise MediaError(update.loss)
            if update.frame is None:
                continue
            start = update.time_ms / 1000 + countdown if start is None else start
            left = max(ceil(start - update.time_ms / 1000), 0)
            if left != announced:
                announce(f"{left}..." if left else f"Recording for {seconds:g} s")
                announced = left
            if not left:
                recording.add(update.frame, update.time_ms)
                if update.time_ms / 1000 - start >= seconds:
                    break
    return recording


class Listening:
    """A source as `Footage` that is used as it comes, and kept nowhere. It waits out a loss."""

    name = "the source"

    def __init__(self, updates: Iterator[SourceUpdate], seconds: float) -> None:
        if not seconds > 0:
            raise InputError(f"it must listen for more than 0 seconds, not {seconds:g}")
        self._updates, self._seconds = updates, seconds
        self.is_stopped = False  # set it to end early

    def lazy_frames(self, gap_ms: int = 0) -> Iterator[tuple[int, Frame]]:
        return drop_close_frames(self._frames(), gap_ms)

    def timed_frames(self, gap_ms: int = 0) -> Iterator[TimedFrame]:
        return ((time_ms, frame.grey()) for time_ms, frame in self.lazy_frames(gap_ms))

    def _frames(self) -> Iterator[tuple[int, Frame]]:
        start_ms = None
        with closing(self._updates):  # type: ignore[type-var]
            for update in _from_first_frame(self._updates):
                start_ms = update.time_ms if start_ms is None else start_ms
                if update.frame is not None:
                    yield update.time_ms - start_ms, update.frame
                is_over = update.time_ms - start_ms >= 1000 * self._seconds
                if self.is_stopped or is_over:
                    break
