"""Events from a stream of frames, by a core of its own."""

from __future__ import annotations

import numpy as np

from edgeshot.actions.core import Core
from edgeshot.actions.feed import LiveFeed
from edgeshot.actions.learner import Box
from edgeshot.common.checks import milliseconds
from edgeshot.media.crop import WHOLE, Crop
from edgeshot.media.frame import Frame
from edgeshot.model.results import Event
from edgeshot.sparse.examples import fractional_score
from edgeshot.sparse.state import NO_CLASS

BOX_DECIMALS = 4
WARM_UP_FRAMES, WARM_UP_SIDE = 4, 32


class ActionWatcher:
    def __init__(self, core: Core, labels: list[str], crop: Crop | None) -> None:
        self._core, self._labels, self._crop = core, labels, crop
        self._spotters, self._feed = core.scratch.spotters, LiveFeed(core, crop)
        core.begin_watching()
        for tick in range(WARM_UP_FRAMES):  # compile now, not while frames queue up
            core.watch(np.tri(WARM_UP_SIDE, k=tick, dtype=np.uint8) * 255, tick * core.GAP_MS)
        core.view.warm_up()
        fractional_score(0)
        core.begin_watching()

    @property
    def scores(self) -> dict[str, float]:
        return dict(zip(self._labels, self._core.latest_scores(), strict=True))

    def boxes(self) -> list[Box]:
        """Of the movers that moved in the last frame, in fractions of the whole frame."""
        return [self._uncropped(each.box) for each in self._core.sightings()]

    def push(self, frame: Frame | np.ndarray, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        self._core.watch(self._feed.pixels(frame, time_ms), time_ms)
        ended = self._events("end", "ended", "ended_peak", time_ms)
        return ended + self._events("start", "started", "open_peak", time_ms)

    def close(self, time_ms: float) -> list[Event]:
        time_ms = milliseconds(time_ms)
        self._core.view.finish()
        events = self._events("start", "started", "open_peak", time_ms)
        events += self._events("end", "open", "open_peak", time_ms)
        self._feed.end()
        self._core.begin_watching()
        return events

    def _events(self, kind: str, class_field: str, peak_field: str, time_ms: int) -> list[Event]:
        """One for each spotter that has a class in this field."""
        events = []
        for track, class_id in enumerate(self._spotters[class_field].tolist()):
            if class_id == NO_CLASS:
                continue
            spotter, (mover, box) = self._spotters[track], self._core.view.mover_at(track)
            label, score = self._labels[class_id], fractional_score(spotter[peak_field])
            events.append(
                Event(kind, label, score, time_ms / 1000, mover=mover, box=self._uncropped(box))
            )
        return events

    def _uncropped(self, box: Box) -> Box:
        """In fractions of the whole frame."""
        crop, (x, y, width, height) = self._crop or WHOLE, box
        x, y = crop.x + x * crop.width, crop.y + y * crop.height
        x, y, width, height = (
            round(value, BOX_DECIMALS) for value in (x, y, width * crop.width, height * crop.height)
        )
        return x, y, width, height
