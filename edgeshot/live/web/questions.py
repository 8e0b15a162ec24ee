"""The few pictures or moments that a model was least sure of, for the user to name."""

from __future__ import annotations

import json
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgeshot import store
from edgeshot.errors import ModelFileError
from edgeshot.images.watcher import PictureWatcher
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.web.journal import Footage, Journal, footage_of
from edgeshot.media.crop import WHOLE
from edgeshot.media.picture import stretched
from edgeshot.model.recognizer import Watcher

MAX_QUESTIONS, COUNTED_ANSWERS = 5, 10
LOOK_MS = 1500  # between the pictures that are considered; a view must have lasted from the last
# Two views are alike unless some part of their sketches differs by this, in the logarithm.
SKETCH_SIDE, UNLIKE = 12, 0.12
REMEMBERED = 30  # views that were asked about, and are not asked about again
NEAR_SHARE = 0.7  # of its threshold: a score from which a movement is worth a question
MOMENT_END_MS, AFTER_PEAK_MS = 1500, 500  # with no higher score; and of the footage that is kept


class Moment(NamedTuple):
    """The highest point so far of one movement."""

    share: float  # of its class's threshold
    label: str
    time_ms: int
    footage: Footage


def _sketch_of(pixels: np.ndarray) -> np.ndarray:
    values = np.log(stretched(pixels, SKETCH_SIDE).ravel() + np.float32(32))
    return values - values.mean()


def _is_among(sketch: np.ndarray, others: Any) -> bool:
    return any(np.abs(sketch - each).max() < UNLIKE for each in others)


class Questions:
    """Each is an entry of `kept`, with the model's `guess` and its `doubt`."""

    def __init__(self, folder: Path) -> None:
        self.kept, self._tally_path = (
            Journal(folder / "questions", MAX_QUESTIONS),
            folder / "answers.json",
        )
        self.were_right: list[bool] = []  # for the last answers, oldest first
        with suppress(OSError, ValueError, TypeError):
            self.were_right = list(map(bool, json.loads(self._tally_path.read_bytes())))
        self._asked: deque[np.ndarray] = deque(maxlen=REMEMBERED)
        self._taught: list[np.ndarray] = []
        self._thresholds: dict[str, float] = {}
        self._last: dict[str | None, np.ndarray] = {}  # each region's view
        self._looked_ms: int | None = None
        self._moment: Moment | None = None
        self._share = 0.0  # the last frame's highest, of its threshold

    def follow(self, model: Any) -> None:
        """Take a new state of the model. What it has been taught is no question."""
        self._thresholds, self._moment = model.describe().get("thresholds", {}), None
        self._taught = [_sketch_of(each.picture) for each in model.examples()]

    def tally(self, were_right: list[bool]) -> None:
        self.were_right = were_right[-COUNTED_ANSWERS:]
        with suppress(OSError, ModelFileError):
            self._tally_path.parent.mkdir(0o700, exist_ok=True)
            store.write(self._tally_path, json.dumps(self.were_right).encode())

    def consider_picture(self, watchers: dict[str | None, Watcher], update: SourceUpdate) -> None:
        """Of several regions, only the most doubtful that is new."""
        frame, now = update.frame, update.time_ms
        is_soon = self._looked_ms is not None and 0 <= now - self._looked_ms < LOOK_MS
        if not frame or (is_soon and not frame.origin.is_stills):
            return
        self._looked_ms, pixels, last, self._last = now, frame.shown(), self._last, {}
        own = {
            k: each
            for k, each in watchers.items()
            if isinstance(each, PictureWatcher) and each.prediction
        }
        candidates = []
        for region, watcher in own.items():
            sketch = self._last[region] = _sketch_of((watcher.model.crop or WHOLE).of(pixels))
            is_steady = frame.origin.is_stills or _is_among(sketch, [last.get(region, np.inf)])
            if (
                (prediction := watcher.prediction)
                and is_steady
                and not _is_among(sketch, (*self._taught, *self._asked))
            ):
                candidates.append(
                    (watcher.model.doubt_of(prediction), sketch, region, watcher, prediction)
                )
        if candidates:
            doubt, sketch, region, watcher, prediction = max(candidates, key=lambda each: each[0])
            facts = {
                "guess": prediction.label,
                "doubt": doubt,
                "region": region,
                "box": prediction.box,
            }
            facts["crop"] = watcher.model.crop
            if self._has_room_for(doubt):
                self._asked.append(sketch)
                self._keep(facts, footage_of(pixels))

    def consider_moment(self, scores: dict[str, float], footage: Footage, time_ms: int) -> None:
        """`footage` is the last few seconds."""
        shares = {
            label: scores.get(label, 0) / own for label, own in self._thresholds.items() if own
        }
        label, moment = max(shares, key=shares.__getitem__, default=None), self._moment
        before, self._share = self._share, shares[label] if label else 0  # which lingers afterwards
        if label and self._share > (moment.share if moment else max(NEAR_SHARE, before)):
            self._moment = Moment(shares[label], label, time_ms, list(footage))
        elif moment and 0 <= time_ms - moment.time_ms <= AFTER_PEAK_MS:
            self._moment = moment._replace(footage=list(footage))
        elif moment and abs(time_ms - moment.time_ms) > MOMENT_END_MS:
            doubt, self._moment = -abs(moment.share - 1), None
            if self._has_room_for(doubt):
                self._keep(
                    {"guess": moment.label if moment.share >= 1 else None, "doubt": doubt},
                    moment.footage,
                )

    def _has_room_for(self, doubt: float) -> bool:
        entries = self.kept.entries
        return len(entries) < MAX_QUESTIONS or doubt > min(each["doubt"] for each in entries)

    def _keep(self, facts: dict[str, Any], footage: Footage) -> None:
        entries = self.kept.entries
        surest = (
            min(entries, key=lambda each: each["doubt"]) if len(entries) >= MAX_QUESTIONS else None
        )
        self.kept.keep(facts, footage, replacing=surest)
