"""A stream of photos -> the readings that can be trusted, and the meter's total."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, astuple, replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from edgeshot.common.checks import milliseconds
from edgeshot.common.durations import HOUR_MS
from edgeshot.media.frame import Frame
from edgeshot.media.picture import Picture
from edgeshot.meters.face import MOVED, RESHAPED
from edgeshot.meters.guard import (
    MOST_PHOTOS,
    SCREEN_CYCLE_MS,
    Guard,
    Limits,
    Track,
    Verdict,
)
from edgeshot.meters.ledger import Ledger
from edgeshot.meters.reading import Reading
from edgeshot.meters.saved import Marking
from edgeshot.meters.scale import Scale
from edgeshot.meters.units import converted
from edgeshot.model.results import Event

log = logging.getLogger("edgeshot")
INTERVAL_MS = 100  # frames of video that come sooner than this after the last one read are skipped

CERTAIN = 0.94  # a reading with a lower score must be read twice running
CERTAIN_MID_TURN = 0.97  # two half digits are easier to mistake, and the same way twice

# A last drum that turns evenly can stop just short of a digit, which looks like just past it. So
# its readings wait until it is WELL_PAST. It turns evenly once it has been MID_TURN for EVEN_SHARE
# of the last REMEMBERED_COUNTS different readings, and until that falls to SNAPPING_SHARE.
WELL_PAST, MID_TURN = 0.25, 0.3
EVEN_SHARE, SNAPPING_SHARE, REMEMBERED_COUNTS = 0.3, 0.1, 32

LOST_PHOTOS = 5  # a warning comes after this many in a row in which the meter is not found
RETELL_MS = HOUR_MS  # each reason for holding a reading back is logged at most this often
REASONS = {
    Verdict.SELF_TEST: "it looks like the display's self-test",
    Verdict.SETTLING: "it is a large step from {}, so it must last a little first",
    Verdict.IMPOSSIBLE: "the meter cannot have come to it from {}; if it is right, enroll it",
}


class Typed(NamedTuple):
    """The newest reading that the user has enrolled."""

    id: int  # of its example
    reading: int  # as a count


class MeterWatcher:
    """Gives a `reading` event at each change, unless it does not continue the count."""

    def __init__(
        self,
        read: Callable[[Picture], Reading],
        scale: Scale,
        marking: Marking,
        typed: Typed | None = None,
    ) -> None:
        self.scores: dict[str, float] = {}
        self.reading: Reading | None = None  # of the last photo, even if it was held back
        self.held_back: str | None = None  # why it was
        self._read, self._scale, self._marking, self._typed = read, scale, marking, typed
        self._limits, self._ledger = Limits(scale), Ledger()
        self._guard, self._clarity = Guard(self._limits), _Clarity()
        if typed:
            self._guard.trust(typed.reading)
        self._follows_ledger = False  # whether the trusted track leads on from the ledger's count
        self._blind_ms = 0  # since a photo last had any reading
        self._given: int | None = None
        self._read_ms: int | None = None
        self._lost = 0
        self._told_ms: dict[Verdict, int] = {}

    def push(self, frame: Frame | np.ndarray, time_ms: float) -> list[Event]:
        """Take a `Frame` or a uint8 array, grey or RGB, and return any `reading` event."""
        time_ms = milliseconds(time_ms)
        waited = None if self._read_ms is None else time_ms - self._read_ms
        is_still = isinstance(frame, Frame) and frame.origin.is_stills
        if not is_still and waited is not None and 0 <= waited < INTERVAL_MS:
            return []
        self._read_ms = time_ms
        self._wait(max(waited or 0, 0))
        reading = self._read(frame.picture() if isinstance(frame, Frame) else frame)
        self.reading, self.scores, self.held_back = reading, reading.scores, None
        self._lost = self._lost + 1 if reading.problem in (MOVED, RESHAPED) else 0
        if self._lost == LOST_PHOTOS:
            log.warning("no reading: %s", reading.problem)
        if reading.label is None:
            return []
        count, blind_ms, self._blind_ms = int(reading.label), self._blind_ms, 0
        if (is_clear := self._clarity.is_clear(count, reading)) and self._began_astray(count):
            self._guard.trusted = None
        verdict = self._guard.judge(count, is_clear)
        if verdict not in (Verdict.CONTINUES, Verdict.REPLACES):
            self._explain(reading.label, verdict, time_ms)
            return []
        self._book(count, verdict, blind_ms)
        if count == self._given:
            return []
        self._given = count
        event = Event("reading", reading.label, reading.score, time_ms / 1000, value=reading.value)
        return [replace(event, total=self._total())]

    def close(self, time_ms: float) -> list[Event]:
        """A reading has no end, and the last one still stands when the stream starts afresh."""
        return []

    def memory(self) -> dict[str, Any]:
        """Return what a later watcher needs to go on from here, ready for JSON."""
        total, trusted = self._ledger.total, self._guard.trusted
        return {
            "scale": list(astuple(self._scale)),
            "marking": self._marking.at_ns,
            "typed": self._typed and list(self._typed),
            "trusted": trusted and asdict(trusted),
            "ledger": asdict(self._ledger) | {"total": total if total is None else str(total)},
            "follows_ledger": self._follows_ledger,
            "blind_ms": self._blind_ms,
        }

    def resume(self, memory: dict[str, Any], gap_ms: int) -> None:
        """Go on from a `memory` that is `gap_ms` old. One that is damaged raises, and is not used.

        The total always goes on. The trusted count does not, once the user has marked the row again
        or typed a reading.
        """
        books, is_same_scale = memory["ledger"], memory["scale"] == list(astuple(self._scale))
        ledger, old_unit = Ledger(), Scale(*memory["scale"]).unit
        if books["total"] is not None:
            ledger.total = converted(Decimal(books["total"]), old_unit, self._scale.unit)
        if is_same_scale and books["count"] is not None:
            ledger.count, ledger.largest_step = int(books["count"]), int(books["largest_step"])
        trusted = memory["trusted"] and Track(**{k: int(v) for k, v in memory["trusted"].items()})
        old, new = memory["typed"] and Typed(*memory["typed"]), self._typed
        is_newly_typed = new and new != old and (not old or new.id >= old.id)
        follows_ledger, self._blind_ms = bool(memory["follows_ledger"]), int(memory["blind_ms"])
        self._ledger = ledger
        if is_same_scale and memory["marking"] == self._marking.at_ns and not is_newly_typed:
            self._guard.trusted, self._follows_ledger = trusted, follows_ledger
        self._wait(gap_ms)

    def carry_on(self, value: float, total: float) -> None:
        """If it has no total, go on from the reading and the total that were last published."""
        if self._ledger.total is None:
            self._ledger = Ledger(Decimal(str(total)), round(value * 10**self._scale.decimals))
            self._blind_ms = HOUR_MS  # at a guess

    def _began_astray(self, count: int) -> bool:
        """Whether the first readings were of another screen than the one that was marked.

        It is so if this count can have come from the marked photo's, and the trusted one cannot.
        """
        trusted, marked, limits = self._guard.trusted, self._marking.reading, self._limits
        if self._typed or not trusted or marked is None:
            return False
        if trusted.photos >= MOST_PHOTOS and trusted.seen_ms >= SCREEN_CYCLE_MS:
            return False
        age_ms = max((time.time_ns() - self._marking.at_ns) // 10**6, HOUR_MS)
        new, old = (limits.can_step(limits.step(marked, c), age_ms) for c in (count, trusted.count))
        return new and not old and not limits.is_usual(trusted, limits.step(trusted.count, count))

    def _wait(self, time_ms: int) -> None:
        self._guard.wait(time_ms)
        self._blind_ms += time_ms

    def _book(self, count: int, verdict: Verdict, blind_ms: int) -> None:
        if self._follows_ledger or self._ledger.count is None:
            is_use = verdict is Verdict.CONTINUES
        else:
            is_use = self._limits.can_step(self._limits.step(self._ledger.count, count), blind_ms)
        self._ledger.book(count, is_use, self._limits, self._scale.decimals)
        self._follows_ledger = True

    def _total(self) -> float | None:
        if (total := self._ledger.total) is None or not self._scale.is_total:
            return None
        return float(total) if self._scale.decimals or total % 1 else int(total)

    def _explain(self, label: str, verdict: Verdict, time_ms: int) -> None:
        if verdict not in REASONS:
            return
        count = self._guard.trusted.count if self._guard.trusted else 0
        self.held_back = REASONS[verdict].format(self._scale.shown(f"{count:0{len(label)}}"))
        if not 0 <= time_ms - self._told_ms.get(verdict, time_ms - RETELL_MS) < RETELL_MS:
            self._told_ms[verdict] = time_ms
            log.warning("%s is held back: %s", self._scale.shown(label), self.held_back)


class _Clarity:
    """Judges whether a photo was read clearly enough to trust."""

    def __init__(self) -> None:
        self._latest: int | None = None
        self._mid_turn: deque[bool] = deque(maxlen=REMEMBERED_COUNTS)
        self._turns_evenly = False

    def is_clear(self, count: int, reading: Reading) -> bool:
        offset, is_repeat, self._latest = reading.digits[-1].offset, count == self._latest, count
        if not is_repeat:
            self._mid_turn.append(offset > MID_TURN)
        share = SNAPPING_SHARE if self._turns_evenly else EVEN_SHARE
        self._turns_evenly = sum(self._mid_turn) > max(share * len(self._mid_turn), 1)
        if self._turns_evenly and offset < WELL_PAST:
            return False
        if offset > MID_TURN:
            return reading.score >= CERTAIN_MID_TURN
        return reading.score >= CERTAIN or is_repeat
