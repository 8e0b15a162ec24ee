"""Reads a live source on a thread of its own, so that its consumer never falls behind."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av

from edgeshot.errors import MediaError
from edgeshot.live.sources.address import Address
from edgeshot.media.clip import check_fps
from edgeshot.media.containers import lacks_timestamps, packets_of, video_stream_of
from edgeshot.media.decoded_frame import DecodedFrame
from edgeshot.media.decoder import Decoder
from edgeshot.media.frame import Frame, Origin

MAX_QUEUED_FRAMES = 8
STALL_SECONDS = 4.0  # a source that gives no frame for this long is lost
# The pause before a lost source is reopened doubles from the first to the longest.
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 10.0
BACKLOG_SECONDS = 0.004  # frames that arrive closer together than this were buffered on the way
USUAL_FRAME_SECONDS = 0.04  # the interval assumed between such frames: 25 a second
UPDATE_SECONDS = 0.1  # the longest that the consumer waits for an update
FULL_QUEUE_POLL_SECONDS = 0.02  # how often a reader that is ahead of the clock checks the clock
READER_EXIT_SECONDS = 0.5  # a reader that is blocked on its source is abandoned after this long
PIPE_FORMATS_HINT = "a pipe takes y4m, MJPEG, H.264 or raw frames, and an MP4 is given by its path"


class SourceUpdate(NamedTuple):
    """The next frame of a source, or the news that there is none.

    With neither a `frame` nor a `loss`, the source is up and its next frame has not come yet.
    """

    time_ms: int  # since the source began
    frame: Frame | None = None
    loss: str | None = None  # why the source is down, if it is
    at: float | None = None  # for a live source, when the frame or the news came, in Unix seconds


class Camera:
    """A webcam, a network stream or a pipe.

    Iterating yields a `SourceUpdate` at least every `UPDATE_SECONDS`. A webcam or stream that fails
    is reopened for ever. A pipe ends the iteration, with `MediaError` if it could not be read.
    `dropped` counts the frames that were discarded because the consumer was too slow.
    """

    def __init__(self, source: str, fps: float | None, size: tuple[int, int] | None) -> None:
        self.address = Address(source, size)
        self.dropped = 0
        self._fps = None if fps is None else check_fps(fps)
        self._origin = Origin(self.address.name)
        self._queue: deque[SourceUpdate] = deque()
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._ended, self._loss = False, ""
        self._stream_seconds = 0.0  # the time of the newest frame, within the stream
        self._last_arrival = time.monotonic()  # when the newest frame arrived
        self._clock_start: float | None = None  # the monotonic time of the stream's time 0

    def __iter__(self) -> Iterator[SourceUpdate]:
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            while update := self._next():
                yield update
        finally:
            self._closed.set()
            reader.join(READER_EXIT_SECONDS)

    def _next(self) -> SourceUpdate | None:
        """Wait briefly for a frame, and return an update, or None once the source has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._ended, UPDATE_SECONDS)
            if not self._queue:
                if self._ended and self._loss:
                    raise MediaError(f"{self.address.name}: {self._loss}; {PIPE_FORMATS_HINT}")
                silence = time.monotonic() - self._last_arrival
                stalled = "no frames are coming" if silence > STALL_SECONDS else None
                loss = self._loss or stalled
                now = self._stream_seconds + (silence if loss else 0)
                news = SourceUpdate(round(1000 * now), None, loss, time.time())
                return None if self._ended else news
            self._changed.notify_all()
            return self._queue.popleft()

    def _read(self) -> None:
        """Run the reader thread: read the source, and reopen it whenever it stops."""
        pause = FIRST_RETRY_SECONDS
        try:
            while not self._closed.is_set():
                before = self._stream_seconds
                try:
                    self._read_until_it_stops()
                    self._loss = "" if self.address.is_pipe else "the stream ended"
                except (av.FFmpegError, OSError, ValueError) as error:
                    # The full message is left out because it has the URL, with its password.
                    self._loss = getattr(error, "strerror", None) or "it cannot be read"
                if self.address.is_pipe:
                    return
                pause = FIRST_RETRY_SECONDS if self._stream_seconds > before else 2 * pause
                self._closed.wait(pause := min(pause, LONGEST_RETRY_SECONDS))
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _read_until_it_stops(self) -> None:
        """Open the source once, and queue its frames until it ends or fails."""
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
                        self._advance_clock(frame.time - previous if timed else None)
                        self._enqueue(frame, stream.sample_aspect_ratio)
                        previous = frame.time

    def _advance_clock(self, timestamp_step: float | None) -> None:
        """Move the stream's time on to a frame that has just been decoded.

        `timestamp_step` is the seconds since the previous frame by the stream's timestamps, if it
        has any. Failing a plausible one, the given frame rate is used, and failing that the time
        between arrivals. An outage always counts for as long as it really lasted.
        """
        now = time.monotonic()
        waited = now - self._last_arrival
        if self._clock_start is None:
            self._stream_seconds = waited if self._loss or waited > STALL_SECONDS else 0
            self._clock_start = now - self._stream_seconds
        elif self._loss or waited > STALL_SECONDS:
            self._stream_seconds += waited
        elif timestamp_step is not None and 0 <= timestamp_step <= STALL_SECONDS:
            self._stream_seconds += timestamp_step
        elif self._fps:
            self._stream_seconds += 1 / self._fps
        else:
            self._stream_seconds += waited if waited > BACKLOG_SECONDS else USUAL_FRAME_SECONDS

    def _enqueue(self, frame: av.VideoFrame, aspect: object) -> None:
        """Queue a frame for the consumer, making room if the queue is full.

        A source that is ahead of real time, such as a piped file, waits for room. Otherwise the
        oldest frame is dropped.
        """
        with self._changed:
            while len(self._queue) >= MAX_QUEUED_FRAMES and not self._closed.is_set():
                if self._stream_seconds > time.monotonic() - (self._clock_start or 0):
                    self._changed.wait(FULL_QUEUE_POLL_SECONDS)
                else:
                    self._queue.popleft()
                    self.dropped += 1
            time_ms = round(1000 * self._stream_seconds)
            lazy = DecodedFrame(frame, aspect, self._origin)
            self._queue.append(SourceUpdate(time_ms, lazy, at=time.time()))
            self._loss, self._last_arrival = "", time.monotonic()
            self._changed.notify_all()
