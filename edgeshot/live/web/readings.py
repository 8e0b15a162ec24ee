"""A meter's recent readings, for the page's graph. They are kept with its events."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from pathlib import Path

from edgeshot import store
from edgeshot.errors import ModelFileError

MAX_POINTS, FEWEST_THINNED = 2016, 100  # a week of them, if the meter never rests
POINT_SECONDS = 300  # once there are FEWEST_THINNED, it keeps one in this long, and the newest
SAVE_SECONDS = 600
Point = tuple[float, float, str | None]  # its time in Unix seconds, its value, and its unit


class Readings:
    def __init__(self, folder: Path) -> None:
        self._path, self._saved = folder / "readings.json", 0.0
        self._points: list[Point] = []
        with suppress(OSError, ValueError, TypeError):
            points = json.loads(self._path.read_bytes())[-MAX_POINTS:]
            self._points = [(float(at), float(value), unit) for at, value, unit in points]

    def points(self, unit: str | None) -> list[tuple[float, float]]:
        return [(at, value) for at, value, own in self._points if own == unit]

    def add(self, value: float, unit: str | None) -> None:
        points, now = self._points, round(time.time(), 1)
        if len(points) > FEWEST_THINNED and points[-1][0] - points[-2][0] < POINT_SECONDS:
            points = points[:-1]
        self._points = [*points[1 - MAX_POINTS :], (now, value, unit)]
        if not self._saved or time.monotonic() - self._saved >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """The journal tells of a disk that cannot be written."""
        if self._points:
            self._saved = time.monotonic()
            with suppress(ModelFileError):
                store.write(self._path, json.dumps(self._points).encode())

    def erase(self) -> None:
        self._points = []
        with suppress(OSError):
            self._path.unlink()
