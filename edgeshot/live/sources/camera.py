"""A live source, read on a thread of its own so that whoever uses it never lags."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av
import numpy as np

from edgeshot.errors import MediaError
from edgeshot.live.sources.address import Address
from edgeshot.media.clip import check_fps
from edgeshot.media.containers import as_shown, lacks_timestamps, packets_of, video_stream_of
from edgeshot.media.decoder import Decoder

QUEUE = 8  # frames
STALL_SECONDS = 4.0  # without a frame, after which the source is lost
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 10.0
BACKLOG_SECONDS = 0.004  # frames that come closer together than this were held up on the way
USUAL_FRAME_SECONDS = 0.04
WHAT_PIPES_TAKE = "a pipe takes y4m, MJPEG, H.264 or raw frames, and an MP4 is given by its path"


class SourceUpdate(NamedTuple):
    """A frame; or none, if there is no new one yet or, with a `loss`, the source is down."""

    time_ms: int
    frame: np.ndarray | None = None  # RGB
    loss: str | None = None  # its cause


class Camera:
    """Iterating gives a `SourceUpdate` at least ten times a second, until a pipe ends."""

    def __init__(self, source: str, fps: float | None, size: tuple[int, int] | None) -> None:
        self.address = Address(source, size)
        self.dropped = 0
        self._fps = None if fps is None else check_fps(fps)
        self._queue: deque[tuple[float, av.VideoFrame, object]] = deque()
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._ended, self._loss = False, ""
        self._seconds = 0.0  # into the source, of the newest frame,
        self._arrival = time.monotonic()  # when that came,
        self._origin: float | None = None  # and when the first did

    def __iter__(self) -> Iterator[SourceUpdate]:
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            while update := self._next():
                yield update
        finally:
            self._closed.set()
            reader.join(0.5)

    def _next(self) -> SourceUpdate | None:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._ended, 0.1)
            if not self._queue:
                if self._ended and self._loss:
                    raise MediaError(f"{self.address.name}: {self._loss}; {WHAT_PIPES_TAKE}")
                silence = time.monotonic() - self._arrival
                stalled = "no frames are coming" if silence > STALL_SECONDS else None
                loss = self._loss or stalled
                now = self._seconds + (silence if loss else 0)
                return None if self._ended else SourceUpdate(round(1000 * now), None, loss)
            seconds, frame, aspect = self._queue.popleft()
            self._changed.notify_all()
        return SourceUpdate(round(1000 * seconds), as_shown(frame, aspect, colour=True))

    def _read(self) -> None:
        pause = FIRST_RETRY_SECONDS
        try:
            while not self._closed.is_set():
                before = self._seconds
                try:
                    self._read_until_it_stops()
                    self._loss = "" if self.address.is_pipe else "the stream ended"
                except (av.FFmpegError, OSError, ValueError) as error:
                    # Not the whole error: that names the URL, with its password.
                    self._loss = getattr(error, "strerror", None) or "it cannot be read"
                if self.address.is_pipe:
                    return
                pause = FIRST_RETRY_SECONDS if self._seconds > before else 2 * pause
                self._closed.wait(pause := min(pause, LAST_RETRY_SECONDS))
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _read_until_it_stops(self) -> None:
        with self.address.open() as container:
            stream = video_stream_of(container)
            # A pipe is retimed as a file is. A camera's own timestamps keep it in real time.
            retimed = self.address.is_pipe and self._fps is not None
            use_timestamps = not lacks_timestamps(container) and not retimed
            decoder = Decoder(stream)
            previous: Any = None
            for packet in packets_of(container, stream):
                if self._closed.is_set():
                    return
                with suppress(av.InvalidDataError):  # one bad frame is no reason to reconnect
                    for frame in () if packet.is_corrupt else decoder.decode(packet):
                        timed = use_timestamps and frame.time is not None and previous is not None
                        self._advance(frame.time - previous if timed else None)
                        self._offer(frame, stream.sample_aspect_ratio)
                        previous = frame.time

    def _advance(self, stated: float | None) -> None:
        """By the stream's timestamps, or else by the given rate, or else by the frame's arrival."""
        now = time.monotonic()
        waited = now - self._arrival
        if self._origin is None:
            self._seconds = waited if self._loss or waited > STALL_SECONDS else 0
            self._origin = now - self._seconds
        elif self._loss or waited > STALL_SECONDS:
            self._seconds += waited
        elif stated is not None and 0 <= stated <= STALL_SECONDS:
            self._seconds += stated
        elif self._fps:
            self._seconds += 1 / self._fps
        else:
            self._seconds += waited if waited > BACKLOG_SECONDS else USUAL_FRAME_SECONDS

    def _offer(self, frame: av.VideoFrame, aspect: object) -> None:
        """A source ahead of the clock, such as a piped file, waits. Else the oldest frame goes."""
        with self._changed:
            while len(self._queue) >= QUEUE and not self._closed.is_set():
                if self._seconds > time.monotonic() - (self._origin or 0):
                    self._changed.wait(0.02)
                else:
                    self._queue.popleft()
                    self.dropped += 1
            self._queue.append((self._seconds, frame, aspect))
            self._loss, self._arrival = "", time.monotonic()
            self._changed.notify_all()
