"""Reads a live source on a thread of its own, so that its consumer never falls behind."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from edgeshot.errors import MediaError
from edgeshot.live.sources import drop_folder, stills, streams, tls
from edgeshot.live.sources.address import Address, is_folder
from edgeshot.live.sources.clock import Arrival, Clock
from edgeshot.live.sources.failures import FAILURES, OPEN_SECONDS, REFUSALS, cause_of
from edgeshot.media.frame import Frame, Origin

# The pause before a lost source is reopened doubles from the first to the longest.
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 10.0
REFUSED_RETRY_SECONDS = 600  # a camera locks an account that keeps giving a wrong password
UPDATE_SECONDS = 0.1  # the longest that the consumer waits for an update
FULL_QUEUE_POLL_SECONDS = 0.02  # how often a reader that is ahead of the clock checks the clock
READER_EXIT_SECONDS = 0.5  # a reader that is blocked on its source is abandoned after this long
STALLED = "no frames are coming"
# Opens a source, and yields its frames. It yields None whenever it has been busy without one.
Connect = Callable[[Origin], Iterator[Arrival | None]]


class SourceUpdate(NamedTuple):
    """The next frame of a source, or the news that there is none.

    With neither a `frame` nor a `loss`, the source is up and its next frame has not come yet.
    """

    time_ms: int  # since the source began
    frame: Frame | None = None
    loss: str | None = None  # why the source is down, if it is
    at: float | None = None  # for a live source, when the frame or the news came, in Unix seconds


class Camera:
    """A webcam, a network camera, a pipe or a folder.

    Iterating yields a `SourceUpdate` at least every `UPDATE_SECONDS`. A source that fails is
    reopened for ever. A pipe ends the iteration, with `MediaError` if it could not be read.
    `dropped` counts the frames that were discarded because the consumer was too slow.
    """

    def __init__(self, address: Address) -> None:
        tls.check_settings(address)
        self.address, self.dropped = address, 0
        self._origin, self._clock = Origin(address.name), Clock(address.name, address.fps)
        self._queue: deque[tuple[Arrival, SourceUpdate]] = deque()
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._ended, self._loss, self._can_reopen = False, "", address.can_reopen
        self._fault: BaseException | None = (
            None  # that ended the reader, and is no source's failure
        )
        self._connect: Connect = partial(streams.arrivals, address)
        if address.scheme in ("http", "https"):
            from edgeshot.live.sources import web  # aiohttp is slow to load

            self._connect = partial(web.arrivals, address)
        elif is_folder(address.location):
            self._connect = drop_folder.DropFolder(address.location).arrivals
            self._clock.pace = stills.pace_of(drop_folder.PATIENCE)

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
                if self._fault:
                    raise self._fault
                if self._ended and self._loss:
                    raise MediaError(f"{self.address.name}: {self._loss}")
                return None if self._ended else self._news()
            self._changed.notify_all()
            arrival, update = self._queue.popleft()
        return update._replace(frame=arrival.decode())

    def _news(self) -> SourceUpdate:
        silence = self._clock.silence
        loss = self._loss or (STALLED if silence > self._clock.pace.patience else None)
        seconds = self._clock.seconds + (silence if loss else 0)
        return SourceUpdate(round(1000 * seconds), None, loss, time.time())

    def _read(self) -> None:
        """Run the reader thread: read the source, and reopen it whenever it stops."""
        pause = FIRST_RETRY_SECONDS
        try:
            while not self._closed.is_set():
                before, was_refused = self._clock.seconds, False
                try:
                    self._read_until_it_stops()
                    self._loss = "the stream ended" if self._can_reopen else ""
                except FAILURES as error:
                    was_refused = isinstance(error, REFUSALS)
                    wait = f"; trying again in {REFUSED_RETRY_SECONDS // 60} minutes" * was_refused
                    self._loss = cause_of(error) + wait
                if not self._can_reopen:
                    return
                pause = FIRST_RETRY_SECONDS if self._clock.seconds > before else 2 * pause
                pause = min(pause, LONGEST_RETRY_SECONDS)
                self._closed.wait(REFUSED_RETRY_SECONDS if was_refused else pause)
        except Exception as error:  # or the source would seem to have ended well
            self._fault = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _read_until_it_stops(self) -> None:
        """Open the source once, and queue its frames until it ends, fails or stalls."""
        arrivals: Any = self._connect(self._origin)
        first_due = time.monotonic() + OPEN_SECONDS + self._clock.pace.patience
        with closing(arrivals):
            for arrival in arrivals:
                if self._closed.is_set():
                    return
                if arrival and not (self._loss and self._clock.has_seen(arrival)):
                    self._enqueue(arrival)
                    first_due = 0
                is_stalled = self._clock.silence > self._clock.pace.patience
                if is_stalled and self._can_reopen and time.monotonic() > first_due:
                    raise OSError(0, STALLED)

    def _enqueue(self, arrival: Arrival) -> None:
        """Queue a frame for the consumer, making room if the queue is full.

        A source that is ahead of real time, such as a piped file, waits for room. Otherwise the
        oldest frame is dropped.
        """
        with self._changed:
            self._clock.advance(arrival, after_loss=bool(self._loss))
            while len(self._queue) >= arrival.pace.queued and not self._closed.is_set():
                if self._clock.is_late:
                    self._queue.popleft()
                    self.dropped += 1
                else:
                    self._changed.wait(FULL_QUEUE_POLL_SECONDS)
                    self._clock.note_wait_for_room()
            update = SourceUpdate(round(1000 * self._clock.seconds), at=time.time())
            self._queue.append((arrival, update))
            self._loss, self._origin.has_begun = "", True
            self._changed.notify_all()
