"""The recording that one phone at a time makes from the page."""

from __future__ import annotations

import secrets
import threading
import time
from numbers import Real

from edgeshot.errors import InputError, MediaError
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.recording import Recording

SHORTEST_SECONDS, LONGEST_SECONDS = 0.7, 30
ABANDONED_SECONDS = 5  # a take whose tab has not been heard from for this long lets another record
LONGEST_SILENCE = 1.5  # seconds at a take's end, without a frame, that mean the camera has stopped
TOO_SHORT = "Too short. Hold the button for as long as you show it."
NO_PICTURES = "The camera sent no pictures, so nothing was learnt."


class Take:
    def __init__(self, tab: str | None) -> None:
        self.id, self.recording, self.tab = secrets.token_hex(8), Recording(), tab
        self.began = self.heard = time.monotonic()
        self.arrivals: list[float] = []  # of its frames, in seconds since it began

    @property
    def age(self) -> float:
        return time.monotonic() - self.began


class Recorder:
    """Threads may share it."""

    def __init__(self) -> None:
        self._take: Take | None = None
        self._lock = threading.Lock()

    def start(self, latest: SourceUpdate, tab: str | None = None) -> str:
        """Returns the take's id. Only a source of snapshots lends it the frame that is on show."""
        with self._lock:
            other = self._take if self._take and (not tab or self._take.tab != tab) else None
            if other and time.monotonic() - other.heard < ABANDONED_SECONDS:
                raise InputError("Someone else is recording. Wait for them, and try again.")
            self._take = take = Take(tab)
        if latest.frame and latest.frame.origin.is_stills:
            self.add(latest)
        return take.id

    @property
    def is_recording(self) -> bool:
        return bool(self._take and time.monotonic() - self._take.heard < ABANDONED_SECONDS)

    def hear_from(self, tab: str | None) -> None:
        if (take := self._take) and take.tab == tab and take.age <= LONGEST_SECONDS:
            take.heard = time.monotonic()

    def add(self, update: SourceUpdate) -> None:
        with self._lock:
            take = self._take
            if take and update.frame and take.age <= LONGEST_SECONDS:
                take.recording.add(update.frame, update.time_ms)
                take.arrivals += [take.age] * (take.recording.frame_count - len(take.arrivals))

    def end(self, take_id: object) -> Take | None:
        with self._lock:
            take = self._take
            if not take or take.id != take_id:
                return None
            self._take = None
            return take

    def finish(self, take_id: object, seconds: object, is_stills: bool) -> Recording:
        """`seconds` is how long the phone held its button; its release may have come much later."""
        if not (take := self.end(take_id)):
            raise InputError("That recording is over. Try again.")
        if not isinstance(seconds, Real) or not float(seconds) >= SHORTEST_SECONDS:
            raise InputError(TOO_SHORT)
        if float(seconds) > LONGEST_SECONDS:
            raise InputError(f"Too long. A recording lasts at most {LONGEST_SECONDS} seconds.")
        meant = [arrival for arrival in take.arrivals if arrival <= float(seconds)]
        end = min(float(seconds), take.age)
        if not meant or (not is_stills and end - meant[-1] > LONGEST_SILENCE):
            raise MediaError(NO_PICTURES)
        take.recording.keep_first(len(meant))
        return take.recording
