"""A stream of photos -> the readings that can be trusted.

Steps are in counts of the last digit.
"""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgeshot.checks import milliseconds
from edgeshot.media.frame import Frame
from edgeshot.meters.face import MOVED, RESHAPED
from edgeshot.meters.reading import Reading
from edgeshot.results import Event

log = logging.getLogger("edgeshot")
INTERVAL_MS = 100  # frames that come sooner than this after the last one read are skipped

# A step is likely if it is at most SMALL_STEP, or else STEP_FACTOR times the meter's pace: the
# largest step that it has kept up SUSTAINED times running, in its last REMEMBERED_STEPS.
SMALL_STEP, STEP_FACTOR = 5, 3
SUSTAINED, REMEMBERED_STEPS = 3, 16

CERTAIN = 0.94  # a reading with a lower score must be read twice running
CERTAIN_MID_TURN = 0.97  # two half digits are easier to mistake, and the same way twice
AGREEING = 4  # after a fall or a leap, this many in a row must follow one another by likely steps

# A last drum that turns evenly can stop just short of a digit, which looks like just past it. So
# its readings wait until it is WELL_PAST. It turns evenly once it has been MID_TURN for EVEN_SHARE
# of the last REMEMBERED_COUNTS different readings, and until that falls to SNAPPING_SHARE.
WELL_PAST, MID_TURN = 0.25, 0.3
EVEN_SHARE, SNAPPING_SHARE, REMEMBERED_COUNTS = 0.3, 0.1, 32

LOST_PHOTOS = 5  # a warning comes after this many in a row in which the meter is not found


class MeterWatcher:
    """Gives a `reading` event at each change, and holds back one that is unlikely."""

    def __init__(self, read: Callable[[np.ndarray], Reading], may_fall: bool) -> None:
        self.scores: dict[str, float] = {}
        self.reading: Reading | None = None  # of the last photo, even if it was held back
        self._read, self._may_fall = read, may_fall
        self._trusted: int | None = None  # the last reading that was given, even before a restart
        self._has_given = False
        self._latest: int | None = None  # the last that was read, given or not
        self._agreeing = 0  # how many readings up to that one have followed by likely steps
        self._steps = deque([0] * REMEMBERED_STEPS, REMEMBERED_STEPS)
        self._mid_turn: deque[bool] = deque(maxlen=REMEMBERED_COUNTS)
        self._turns_evenly = False
        self._read_ms: int | None = None
        self._lost = 0

    def resume(self, label: str) -> None:
        """Go on from the last reading of an earlier watcher."""
        self._trusted = int(label)

    def push(self, frame: Frame | np.ndarray, time_ms: float) -> list[Event]:
        """Take a `Frame` or a uint8 array, grey or RGB, and return any `reading` event."""
        time_ms = milliseconds(time_ms)
        if self._read_ms is not None and 0 <= time_ms - self._read_ms < INTERVAL_MS:
            return []
        self._read_ms = time_ms
        reading = self._read(frame.shown() if isinstance(frame, Frame) else frame)
        self.reading, self.scores = reading, reading.scores
        self._lost = self._lost + 1 if reading.problem in (MOVED, RESHAPED) else 0
        if self._lost == LOST_PHOTOS:
            log.warning("no reading: %s", reading.problem)
        if reading.label is None or not self._accepts(int(reading.label), reading):
            return []
        return [Event("reading", reading.label, reading.score, time_ms / 1000, value=reading.value)]

    def close(self, time_ms: float) -> list[Event]:
        """A reading has no end, and the last one still stands when the stream starts afresh."""
        self._read_ms = None
        return []

    def _accepts(self, count: int, reading: Reading) -> bool:
        """Take note of a reading, and return whether to give it."""
        self._agreeing = self._agreeing + 1 if self._is_likely(self._latest, count) else 1
        offset = reading.digits[-1].offset
        if offset > MID_TURN:
            is_clear = reading.score >= CERTAIN_MID_TURN
        else:
            is_clear = reading.score >= CERTAIN or count == self._latest
        if count != self._latest:
            self._mid_turn.append(offset > MID_TURN)
        share = SNAPPING_SHARE if self._turns_evenly else EVEN_SHARE
        self._turns_evenly = sum(self._mid_turn) > max(share * len(self._mid_turn), 1)
        if self._turns_evenly:
            is_clear = is_clear and offset >= WELL_PAST
        is_borne_out = self._agreeing >= AGREEING or self._is_likely(self._trusted, count)
        if self._latest is not None:
            self._steps.append(self._step(self._latest, count))
        self._latest = count
        if not (is_clear and is_borne_out):
            return False
        is_news = not self._has_given or count != self._trusted
        self._trusted, self._has_given = count, True
        return is_news

    def _is_likely(self, before: int | None, count: int) -> bool:
        if before is None:
            return True
        pace = sliding_window_view(np.array(self._steps), SUSTAINED).min(axis=1).max()
        return bool(0 <= self._step(before, count) <= max(SMALL_STEP, STEP_FACTOR * pace))

    def _step(self, before: int, count: int) -> int:
        return abs(count - before) if self._may_fall else count - before
