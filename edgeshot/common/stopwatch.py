"""Time in a stream whose clock may be set back."""

from __future__ import annotations


class Stopwatch:
    """Counts the milliseconds that pass from frame to frame. A step back counts as none."""

    def __init__(self) -> None:
        self._last_ms: int | None = None
        self._passed_ms = 0

    def at(self, time_ms: int) -> int:
        """Take the next frame's time, and return the time since the first."""
        self._passed_ms += 0 if self._last_ms is None else max(time_ms - self._last_ms, 0)
        self._last_ms = time_ms
        return self._passed_ms
