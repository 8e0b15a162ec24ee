"""When each frame of a live source was taken, however late it is read."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from edgeshot.media.frame import Frame

log = logging.getLogger("edgeshot")
STALL_SECONDS = 4.0
USUAL_STEP = 0.04  # the seconds between frames that give no sign of their rate: 25 a second
SMALLEST_TIMESTAMP_STEP = 0.001  # timestamps that move by less have stuck
MIN_IDLE_SHARE = 1 / 3  # of the time between two frames, for the second to count as awaited
REMEMBERED_GAPS, MIN_AWAITED = 12, 3  # that set the rate, if so many of their frames were awaited
LONGEST_JITTER = 1.0  # seconds; a longer wait for a frame was a real gap in the picture
FRAMES_BEFORE_DOUBT = 50  # in a row, that are timed by a guess before the user is told


class Pace(NamedTuple):
    """How a sort of source delivers its frames. Times are in seconds."""

    patience: float = STALL_SECONDS  # it is lost once it has given no frame for this long
    slack: float = 0.0  # its frames are dropped, to keep up, once they are this far behind
    shortest_gap: float = 1 / 35  # frames that come closer together are not from a camera
    queued: int = 8  # the most frames that wait to be used


class Arrival(NamedTuple):
    """A frame that has come."""

    decode: Callable[[], Frame | None]  # None if it is damaged
    pace: Pace = Pace()
    timestamp: float | None = None  # in seconds, if the source has them
    stated_step: float | None = None  # from a rate that the stream names, but may not keep to
    idle: float = float("inf")  # how long its reader had nothing to do but wait for it


class Clock:
    """A stream's time, in seconds since it began.

    It follows timestamps; failing those, the given rate; and failing that, arrivals. Those count
    only while frames are being awaited: ones that lay in a buffer came as fast as they were read.
    """

    def __init__(self, name: str, fps: float | None) -> None:
        self.seconds, self.pace = 0.0, Pace()
        self._name, self._fps = name, fps
        self._arrived = time.monotonic()
        self._start: float | None = None  # the monotonic time of the stream's time 0
        self._timestamp: float | None = None
        self._gaps: deque[tuple[float, bool]] = deque(maxlen=REMEMBERED_GAPS)  # and if awaited
        self._step: float | None = None  # the mean gap, when that last showed a rate
        self._stuck = self._guessed = 0  # frames in a row

    @property
    def silence(self) -> float:
        """The seconds since the last frame."""
        return time.monotonic() - self._arrived

    @property
    def is_late(self) -> bool:
        return time.monotonic() - (self._start or 0) - self.seconds >= self.pace.slack

    def has_seen(self, arrival: Arrival) -> bool:
        """Whether a source that was reopened has gone back to frames that it gave before."""
        if arrival.timestamp is None or self._timestamp is None:
            return False
        return 0 <= self._timestamp - arrival.timestamp < arrival.pace.slack

    def note_wait_for_room(self) -> None:
        """The source was held up, so its next frame says nothing of its rate."""
        self._arrived = time.monotonic()
        self._gaps.clear()

    def advance(self, arrival: Arrival, after_loss: bool) -> None:
        """Move on to a frame that has just come. An outage counts for as long as it lasted."""
        gap, self._arrived, self.pace = self.silence, time.monotonic(), arrival.pace
        if after_loss or gap > arrival.pace.patience:
            self.seconds += gap
        elif self._start is not None:
            self.seconds += self._timestamp_step(arrival) or self._untimed_step(arrival, gap)
        if self._start is None:
            self._start = self._arrived - self.seconds
        self._timestamp = arrival.timestamp

    def _timestamp_step(self, arrival: Arrival) -> float | None:
        if arrival.timestamp is None or self._timestamp is None:
            return None
        step = arrival.timestamp - self._timestamp
        is_plausible = SMALLEST_TIMESTAMP_STEP <= step <= arrival.pace.patience
        self._stuck = 0 if is_plausible else self._stuck + 1
        if self._stuck == FRAMES_BEFORE_DOUBT:
            log.warning("%s: its timestamps have stuck, so its frames are timed here", self._name)
        return step if is_plausible else None

    def _untimed_step(self, arrival: Arrival, gap: float) -> float:
        if self._fps:
            return 1 / self._fps
        was_awaited = gap >= arrival.pace.shortest_gap and arrival.idle > MIN_IDLE_SHARE * gap
        if was_awaited and gap > LONGEST_JITTER:
            return gap
        self._gaps.append((gap, was_awaited))
        gaps, awaited = zip(*self._gaps, strict=True)
        if sum(awaited) >= MIN_AWAITED and fmean(gaps) >= arrival.pace.shortest_gap:
            self._step = fmean(gaps)
        if self._step:
            return self._step
        self._guessed += arrival.stated_step is None
        if self._guessed == FRAMES_BEFORE_DOUBT:
            log.warning(
                "%s: its frames do not show their rate, so it is taken as %d a second; give --fps",
                *(self._name, 1 / USUAL_STEP),
            )
        return arrival.stated_step or USUAL_STEP
