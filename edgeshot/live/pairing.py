"""Pairs each start from a watcher with an end, even when the watcher is replaced in between."""

from __future__ import annotations

from dataclasses import replace
from math import dist

from edgeshot.common.stopwatch import Stopwatch
from edgeshot.media.crop import WHOLE
from edgeshot.model.results import Event

CONFIRM_MS = 2500  # after a reload, an open event ends unless the new model starts it this soon


class Pairing:
    """The open events of one crop, of which there is at most one for each mover.

    An end is reported with the mover's id that its start was reported with, and no two open events
    share an id. A new watcher numbers its movers afresh, so its ids are shifted past those of the
    events that it inherits.
    """

    def __init__(self) -> None:
        self._open: dict[int | None, Event] = {}  # the reported starts, by the watcher's own id
        self._inherited: list[Event] = []  # starts that the present watcher has yet to confirm
        self._hold_ms = 0
        self._waited = Stopwatch()  # since the new watcher's first frame
        self._id_shift = 0

    @property
    def starts(self) -> list[Event]:
        """The start of each open event."""
        return [*self._inherited, *self._open.values()]

    @property
    def confirmed(self) -> list[Event]:
        """Those of them that the present watcher has seen too."""
        return list(self._open.values())

    def track(self, event: Event, time_ms: int) -> list[Event]:
        """Take a start or an end from the watcher, and return the events to report for it.

        A start continues the nearest inherited event that has its label, and is then not reported.
        Failing that, it first ends any inherited event of the same mover.
        """
        if event.event == "end":
            return [replace(event, mover=self._open.pop(event.mover).mover)]
        alike = [start for start in self._inherited if start.label == event.label]
        if alike:
            nearest = min(alike, key=lambda start: dist(_centre(start), _centre(event)))
            self._inherited.remove(nearest)
            self._open[event.mover] = nearest
            return []
        superseded = [start for start in self._inherited if _is_same_mover(start, event)]
        self._inherited = [start for start in self._inherited if start not in superseded]
        shifted = None if event.mover is None else event.mover + self._id_shift
        self._open[event.mover] = replace(event, mover=shifted)
        return [*_ends(superseded, time_ms), self._open[event.mover]]

    def hand_over(self, hold_ms: int) -> None:
        """Leave the open events to a new watcher, to start again within its hold and CONFIRM_MS."""
        self._inherited, self._open = self.starts, {}
        self._hold_ms, self._waited = hold_ms, Stopwatch()
        ids = [start.mover for start in self._inherited if start.mover is not None]
        self._id_shift = max(ids, default=-1) + 1

    def expire(self, time_ms: int, is_still: bool) -> list[Event]:
        """After a frame: end the inherited events if their time is up. One photo is enough."""
        if self._waited.at(time_ms) < self._hold_ms + (0 if is_still else CONFIRM_MS):
            return []
        expired, self._inherited = self._inherited, []
        return _ends(expired, time_ms)

    def close(self, time_ms: int) -> list[Event]:
        """End every open event, and return the ends."""
        starts, self._inherited, self._open = self.starts, [], {}
        return _ends(starts, time_ms)


def _ends(starts: list[Event], time_ms: int) -> list[Event]:
    return [replace(start, event="end", time=time_ms / 1000) for start in starts]


def _centre(event: Event) -> tuple[float, float]:
    x, y, width, height = event.box or WHOLE
    return x + width / 2, y + height / 2


def _is_same_mover(old: Event, new: Event) -> bool:
    """Return whether `new` is centred in the box of `old`, or either is about the whole view."""
    if old.mover is None or new.mover is None:
        return True
    if old.box is None or new.box is None:
        return False
    (left, top, width, height), (x, y) = old.box, _centre(new)
    return left <= x <= left + width and top <= y <= top + height
