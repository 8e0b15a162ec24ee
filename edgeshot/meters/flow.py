"""How fast a meter is running, and whether its water has stopped at all lately."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from edgeshot.common.durations import HOUR_MS, MINUTE_MS

WINDOW_MS = MINUTE_MS  # a rate is the mean of at least this long
MISSED_COUNTS = 3  # it has stopped once it should have gone on by this many, and has not
PAUSE_MS = 5 * MINUTE_MS  # water that is seen to stand still for this long is not leaking
LONGEST_GAP_MS = HOUR_MS + PAUSE_MS  # between photos; in a longer one, it may well have stopped


class Flow(NamedTuple):
    rate: float | None = None  # in `Scale.rate_unit`; None until it is known
    is_leaking: bool | None = None  # None, unless it is a meter of water that has been read


class FlowMeter:
    """Tell it how time passes, and each time that the trusted count is seen."""

    def __init__(self) -> None:
        self.counts_an_hour: float | None = None
        self.running_ms = 0  # since it last paused
        self._changes: deque[tuple[int, int]] = (
            deque()
        )  # each one's time, and the counts until then
        self._now_ms = self._seen_ms = 0

    def wait(self, time_ms: int) -> None:
        self._now_ms += time_ms

    def note(self, step: int, still_ms: int) -> None:
        """It has gone on by `step` counts, and has then stood still for that long."""
        seen_ms, self._seen_ms, changes = self._seen_ms, self._now_ms, self._changes
        if self._now_ms - seen_ms <= LONGEST_GAP_MS:
            self.running_ms += self._now_ms - seen_ms
        if still_ms >= PAUSE_MS:
            self.running_ms = 0
        if not changes:
            changes.append((self._now_ms, 0))
        elif step:
            self._note_step(step, seen_ms)
        elif (idle_ms := self._now_ms - changes[-1][0]) >= WINDOW_MS:
            overdue = abs(self.counts_an_hour or 0) * idle_ms / HOUR_MS
            if not 0 < overdue < MISSED_COUNTS:
                self.counts_an_hour = 0

    def _note_step(self, step: int, seen_ms: int) -> None:
        """One count may have taken since the last change. More began after the last photo."""
        changes, (changed_ms, counts) = self._changes, self._changes[-1]
        if abs(step) > 1 and seen_ms - changed_ms >= WINDOW_MS:
            changes = self._changes = deque([(seen_ms, counts)])
        changes.append((self._now_ms, counts + step))
        while len(changes) > 2 and self._now_ms - changes[1][0] >= WINDOW_MS:
            changes.popleft()
        if (span_ms := self._now_ms - changes[0][0]) >= WINDOW_MS or len(changes) > MISSED_COUNTS:
            self.counts_an_hour = (counts + step - changes[0][1]) * HOUR_MS / max(span_ms, 1)
