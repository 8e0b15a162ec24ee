"""A stream of photos -> the readings that can be trusted, the meter's total, and its flow."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, astuple, replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from edgeshot.common.checks import milliseconds
from edgeshot.common.durations import DAY_MS, HOUR_MS
from edgeshot.kernels.layout import new_record
from edgeshot.media.frame import Frame
from edgeshot.meters.flow import Flow, FlowMeter
from edgeshot.meters.kernels import clarity, guard
from edgeshot.meters.kernels.history import Doubts, History
from edgeshot.meters.ledger import Ledger
from edgeshot.meters.reading import MENDED_BY_MARKING, Reading
from edgeshot.meters.saved import Marking
from edgeshot.meters.scale import Scale
from edgeshot.meters.units import converted
from edgeshot.model.results import Event

log = logging.getLogger("edgeshot")
INTERVAL_MS = 100  # frames of video that come sooner than this after the last one read are skipped
OLDEST_MARKING_MS = 365 * DAY_MS  # an older one counts as this old
RATE_FIGURES = 4

LOST_PHOTOS = 5  # a warning comes after this many in a row in which the meter is not found
RETELL_MS = HOUR_MS  # each reason for holding a reading back is logged at most this often
REASONS = {
    guard.SELF_TEST: "it looks like the display's self-test",
    guard.SETTLING: "it is a large step from {}, so it must last a little first",
    guard.IMPOSSIBLE: "the meter cannot have come to it from {}; if it is right, enroll it",
}
# Reads a picture, given the gearing that is known. Returns its `state.Answer` too.
Read = Callable[[Any, int], tuple[Reading, Any]]


class Typed(NamedTuple):
    """The newest reading that the user has enrolled."""

    id: int  # of its example
    reading: int  # as a count


class MeterWatcher:
    """Gives a `reading` event at each change, unless it does not continue the count."""

    def __init__(
        self, read: Read, scale: Scale, blanks: int, marking: Marking, typed: Typed | None = None
    ) -> None:
        """The first photo had so many leading `blanks`."""
        self.scores: dict[str, float] = {}
        self.reading: Reading | None = None  # of the last photo, even if it was held back
        self.held_back: str | None = None  # why it was
        self._read, self._scale, self._blanks = read, scale, blanks
        self._marking, self._typed = marking, typed
        self._limits, self._ledger, self._flow = scale.limits(), Ledger(), FlowMeter()
        self._history, self._doubts = new_record(History)[0], new_record(Doubts)[0]
        self._trusted = self._history["trusted"]
        if typed:
            guard.trust(self._history, self._doubts, typed.reading)
        self._follows_ledger = False  # whether the trusted track leads on from the ledger's count
        self._blind_ms = 0  # since a photo last had any reading
        self._given: tuple[str | None, int] | None = None  # its label and its decimals
        self._read_ms: int | None = None
        self._lost = 0
        self._told_ms: dict[int, int] = {}

    def push(self, frame: Frame | np.ndarray, time_ms: float) -> list[Event]:
        """Take a `Frame` or a uint8 array, grey or RGB, and return any `reading` event."""
        time_ms = milliseconds(time_ms)
        waited = None if self._read_ms is None else time_ms - self._read_ms
        is_still = isinstance(frame, Frame) and frame.origin.is_stills
        if not is_still and waited is not None and 0 <= waited < INTERVAL_MS:
            return []
        self._read_ms, history = time_ms, self._history
        self._wait(max(waited or 0, 0))
        picture = frame.picture() if isinstance(frame, Frame) else frame
        reading, answer = self._read(picture, int(history["gearing"]))
        self.reading, self.scores, self.held_back = reading, reading.scores, None
        self._lost = self._lost + 1 if reading.problem in MENDED_BY_MARKING else 0
        if self._lost == LOST_PHOTOS:
            log.warning("no reading: %s", reading.problem)
        if not clarity.is_whole(history, self._blanks, answer):
            return []
        count, blind_ms, self._blind_ms = int(answer["count"]), self._blind_ms, 0
        if (is_clear := clarity.is_clear(history, answer)) and self._began_astray(count):
            history["has_trusted"] = 0
        verdict = guard.judge(history, self._doubts, self._limits, count, is_clear)
        if verdict > guard.REPLACES:
            self._explain(reading, verdict, time_ms)
            return []
        self._book(int(self._trusted["count"]), verdict, blind_ms)
        is_wobble = count != self._trusted["count"] and self._given is not None
        if is_wobble or (reading.label, reading.decimals) == self._given:
            return []
        self._given = reading.label, reading.decimals
        rate, is_leaking = self.flow
        event = Event("reading", reading.label, reading.score, time_ms / 1000, value=reading.value)
        return [replace(event, total=self._total(), rate=rate, leak=is_leaking)]

    @property
    def flow(self) -> Flow:
        """It changes with no event when the meter stops."""
        scale, counts = self._scale, self._flow.counts_an_hour
        if not scale.is_total or self._given is None:
            return Flow()
        rate = None if counts is None else float(f"{scale.rate_of(counts):.{RATE_FIGURES}g}")
        is_leaking = self._flow.running_ms >= scale.leak_hours * HOUR_MS
        return Flow(rate, is_leaking if scale.measures == "water" else None)

    def close(self, time_ms: float) -> list[Event]:
        """A reading has no end, and the last one still stands when the stream starts afresh."""
        return []

    def memory(self) -> dict[str, Any]:
        """Return what a later watcher needs to go on from here, ready for JSON."""
        total = self._ledger.total
        trusted = dict(zip(self._trusted.dtype.names, self._trusted.item(), strict=True))
        return {
            "scale": list(astuple(self._scale)),
            "marking": self._marking.at_ns,
            "typed": self._typed and list(self._typed),
            "trusted": trusted if self._history["has_trusted"] else None,
            "ledger": asdict(self._ledger) | {"total": total if total is None else str(total)},
            "follows_ledger": self._follows_ledger,
            "blind_ms": self._blind_ms,
            "running_ms": self._flow.running_ms,
        }

    def resume(self, memory: dict[str, Any], gap_ms: int) -> None:
        """Go on from a `memory` that is `gap_ms` old. One that is damaged raises, and is not used.

        The total always goes on. The trusted count does not, once the user has marked the row again
        or typed a reading.
        """
        books, old_scale, ledger = memory["ledger"], Scale(*memory["scale"]), Ledger()
        is_same_scale = replace(old_scale, leak_hours=self._scale.leak_hours) == self._scale
        if books["total"] is not None:
            ledger.total = converted(Decimal(books["total"]), old_scale.unit, self._scale.unit)
        if is_same_scale and books["count"] is not None:
            ledger.count, ledger.largest_step = (
                int(np.int64(books["count"])),
                int(books["largest_step"]),
            )
        trusted = np.zeros_like(self._trusted)
        for name, value in (memory["trusted"] or {}).items():
            trusted[name] = int(value)
        old, new = memory["typed"] and Typed(*memory["typed"]), self._typed
        is_newly_typed = new and new != old and (not old or new.id >= old.id)
        follows_ledger, self._blind_ms = bool(memory["follows_ledger"]), int(memory["blind_ms"])
        self._ledger, self._flow.running_ms = ledger, int(memory.get("running_ms", 0))
        if is_same_scale and memory["marking"] == self._marking.at_ns and not is_newly_typed:
            self._history["trusted"], self._history["has_trusted"] = (
                trusted,
                bool(memory["trusted"]),
            )
            self._follows_ledger = follows_ledger
        self._wait(gap_ms)

    def carry_on(self, value: float, total: float) -> None:
        """If it has no total, go on from the reading and the total that were last published."""
        if (
            self._ledger.total is None
            and abs(count := round(value * 10**self._scale.fraction)) < self._limits["counts"]
        ):
            self._ledger = Ledger(Decimal(str(total)), count)
            self._blind_ms = HOUR_MS  # at a guess

    def _began_astray(self, count: int) -> bool:
        """Whether the first readings were of another screen than the one that was marked.

        It is so if this count can have come from the marked photo's, and the trusted one cannot.
        """
        trusted, marked = self._trusted, self._marking.reading
        if self._typed or not self._history["has_trusted"] or marked is None:
            return False
        if trusted["photos"] >= guard.MOST_PHOTOS and trusted["seen_ms"] >= guard.SCREEN_CYCLE_MS:
            return False
        age_ms = max((time.time_ns() - self._marking.at_ns) // 10**6, HOUR_MS)
        new, old = (self._can_step(marked, each, age_ms) for each in (count, trusted["count"]))
        step = guard.step_of(self._limits, trusted["count"], count)
        return new and not old and not guard.is_usual(self._limits, trusted, step)

    def _can_step(self, before: int, count: int, time_ms: int) -> bool:
        step = guard.step_of(self._limits, before, count)
        return guard.can_step(self._limits, step, min(time_ms, OLDEST_MARKING_MS))

    def _wait(self, time_ms: int) -> None:
        guard.wait(self._history, self._doubts, min(time_ms, guard.LONGEST_UNSEEN_MS))
        self._flow.wait(time_ms)
        self._blind_ms += time_ms

    def _book(self, count: int, verdict: int, blind_ms: int) -> None:
        if self._follows_ledger or self._ledger.count is None:
            is_use = verdict == guard.CONTINUES
        else:
            is_use = self._can_step(self._ledger.count, count, blind_ms)
        step = self._ledger.book(count, is_use, self._limits, self._scale.fraction)
        self._flow.note(step * is_use, int(self._trusted["steady_ms"]))
        self._follows_ledger = True

    def _total(self) -> float | None:
        if (total := self._ledger.total) is None or not self._scale.is_total:
            return None
        return float(total) if self._scale.fraction or total % 1 else int(total)

    def _explain(self, reading: Reading, verdict: int, time_ms: int) -> None:
        if verdict not in REASONS:
            return
        scale = self._scale
        self.held_back = REASONS[verdict].format(
            scale.shown(f"{self._trusted['count']:0{scale.parts}}")
        )
        if not 0 <= time_ms - self._told_ms.get(verdict, time_ms - RETELL_MS) < RETELL_MS:
            self._told_ms[verdict] = time_ms
            shown = scale.shown(str(reading.label), reading.decimals)
            log.warning("%s is held back: %s", shown, self.held_back)
