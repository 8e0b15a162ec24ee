"""Watches a source for the web page, and carries out what the page asks of it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2

from edgeshot.errors import EdgeshotError, InputError, MediaError
from edgeshot.images.watcher import PictureWatcher
from edgeshot.live.last_reading import UNNAMED, Camera
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.opening import is_file, open_source, replay
from edgeshot.live.sources.recording import Recording, as_jpeg
from edgeshot.live.watching import Monitor
from edgeshot.live.web.boxes import Boxes
from edgeshot.live.web.editor import Editor, NeedsConfirmationError, can_grow
from edgeshot.live.web.journal import MAX_EVENTS, Journal
from edgeshot.live.web.takes import NO_PICTURES, Recorder
from edgeshot.meters.reading import MIRRORED, MOVED, RESHAPED
from edgeshot.meters.watcher import MeterWatcher
from edgeshot.model.album import Example
from edgeshot.model.kind import has, kinds
from edgeshot.model.recognizer import Recognizer, Watcher
from edgeshot.model.results import Event

PREVIEW_WIDTH, ZOOMED_WIDTH, PREVIEW_JPEG_QUALITY = 640, 1920, 80
IDLE_SECONDS = 0.1  # between checks of the model's file, once the source has ended
MAX_LISTED_EXAMPLES = 60  # of one class: the newest


class PageController:
    """`run` has a thread to itself, and the server's threads call the other methods.

    `options` are the arguments with which a model is made, if `path` has none. `camera` is as for
    `Monitor`.
    """

    def __init__(
        self, path: Path, source: Address, options: dict[str, Any], camera: Camera = UNNAMED
    ) -> None:
        self.path, self.journal = path, Journal(path)
        self.editor = Editor(path, options, on_new=self.journal.drop)
        self.monitor = Monitor(path, camera=camera, allow_untaught=True)
        self._updates = replay(source) if is_file(source) else open_source(source)
        self._latest, self._recorder = SourceUpdate(0), Recorder()
        self._unconfirmed: tuple[object, Recording] | None = None  # a recording, by its take's id
        self._learning = threading.Lock()
        self._boxes = Boxes()
        self._described: tuple[Recognizer | None, Any, list[Example]] = None, None, []

    @property
    def model(self) -> Recognizer | None:
        """The model that is being watched."""
        return self.monitor.model

    def run(self, stop: threading.Event, on_event: Callable[[Event], object]) -> None:
        """Watch until `stop` is set. If the source ends first, the page says so and stays up."""
        loss = "the source has ended"
        try:
            for update in self._updates:
                if stop.is_set():
                    break
                self._process(update, on_event)
        except EdgeshotError as error:
            loss = str(error)
        while not stop.is_set():
            self._process(SourceUpdate(self._latest.time_ms, loss=loss), on_event)
            stop.wait(IDLE_SECONDS)
        for event in self.monitor.close(self._latest.time_ms):
            on_event(event)

    # Showing

    def state(self) -> dict[str, Any]:
        """Return everything that the page shows except its pictures, ready to be sent as JSON."""
        monitor = self.monitor
        facts, examples = self._facts()
        scores: dict[str, float] = {}
        for watcher in monitor.watchers:
            scores |= {k: max(score, scores.get(k, 0)) for k, score in watcher.scores.items()}
        seeing = sorted(monitor.in_view, key=lambda start: -scores.get(str(start.label), 0))
        signature = self.path.stat() if self.path.exists() else None
        return {
            "name": self.path.name,
            "model": None if monitor.trouble else facts,
            "kinds": [kind.as_json() for kind in kinds().values()],
            "trouble": monitor.trouble and ("unreadable" if signature else "gone"),
            "file_bytes": signature.st_size if signature else 0,
            "newest_example": examples[-1].id if examples else 0,
            "loss": monitor.loss,
            "scores": list(scores.items()),
            "seeing": list(dict.fromkeys((start.label, start.region) for start in seeing)),
            "reading": self._reading(),
            "boxes": self._boxes.viewed(),
            "events": self.journal.entries,
            "is_learning": self._learning.locked(),
            "undo": self.editor.history.offer,
            "has_empty_scene": self.editor.empty_scene is not None,
        }

    def picture(self, is_zoomed: bool = False) -> bytes | None:
        """Return the newest frame as a JPEG, or None if there has been none."""
        frame, width = self._latest.frame, ZOOMED_WIDTH if is_zoomed else PREVIEW_WIDTH
        return as_jpeg(frame.shown(), width, PREVIEW_JPEG_QUALITY) if frame else None

    def subject(self) -> bytes | None:
        """Return what a model of pictures makes out in the newest frame, as a PNG."""
        frame, watcher = self._latest.frame, self._first_watcher()
        if not frame or not isinstance(watcher, PictureWatcher):
            return None
        model: Any = watcher.model
        seen = model.explain(frame.shown())
        found = seen.prediction.label and getattr(seen, "box", None)
        return _as_png(found.of(seen.picture) if found else seen.picture)

    def examples(self, label: str | None) -> list[dict[str, Any]]:
        own = [each for each in self._facts()[1] if each.label == label]
        return [each.as_json() for each in own[-MAX_LISTED_EXAMPLES:]]

    def example_picture(self, example_id: int) -> bytes | None:
        return next((_as_png(e.picture) for e in self._facts()[1] if e.id == example_id), None)

    # Teaching. Each gives a message, or else fields of the answer.

    def start(self) -> dict[str, str]:
        if self._learning.locked():
            raise InputError("It is still learning. Wait a moment.")
        self._require_pictures()
        return {"take": self._recorder.start(self._latest), "message": "Recording…"}

    def cancel(self, take: str) -> str:
        self._recorder.end(take)
        return "Nothing was recorded."

    def finish(
        self,
        take: str,
        seconds: float,
        label: str | None,
        region: str | None = None,
        confirmed: bool = False,
    ) -> str:
        """Learn a take: as this class, or with no label as background."""
        waiting, self._unconfirmed = self._unconfirmed, None
        recording = waiting[1] if waiting and waiting[0] == take else self._finished(take, seconds)
        try:
            return self._learn(recording, label, region, confirmed)
        except NeedsConfirmationError:
            self._unconfirmed = take, recording
            raise

    def correct(self, event: str, label: str | None, confirmed: bool = False) -> str:
        """The same for what was seen at an event."""
        region = self.journal.entry(event).get("region")
        message = self._learn(self.journal.recording(event), label, region, confirmed)
        self.journal.drop(event)
        return message

    def clear_events(self) -> str:
        self.journal.drop()
        return "Erased the events, and what was seen."

    def mark_meter(self, row: Any, scale: Any, confirmed: bool = False) -> str:
        photo = self._require_pictures().shown()
        with self._learning:
            return self.editor.mark_meter(photo, row, scale, confirmed)

    def _learn(self, recording: Recording, label: str | None, region: Any, confirmed: bool) -> str:
        if not isinstance(region, str | None):
            raise InputError("A region's name is text.")
        with self._learning:
            if label is None:
                return self.editor.ignore(recording, region, confirmed)
            return self.editor.learn(recording, label, region, confirmed)

    def _finished(self, take: str, seconds: float) -> Recording:
        frame = self._latest.frame
        recording = self._recorder.finish(take, seconds, bool(frame and frame.origin.is_stills))
        self._require_pictures()
        return recording

    def _require_pictures(self) -> Any:
        if self.monitor.loss or not self._latest.frame:
            raise MediaError(NO_PICTURES)
        return self._latest.frame

    def _first_watcher(self) -> Watcher | None:
        return next(iter(self.monitor.watchers), None)

    def _reading(self) -> dict[str, Any] | None:
        """What a meter's newest photo reads, or why it has no reading."""
        model: Any = self.model
        watcher = self._first_watcher()
        is_meter = has(model, "readings")
        if not (is_meter and isinstance(watcher, MeterWatcher) and (reading := watcher.reading)):
            return None
        digits = "".join(each.label or "?" for each in (*reading.digits, *reading.dials))
        remedy = ". If it stays so, tap the row again" * (
            reading.problem in (MOVED, RESHAPED, MIRRORED)
        )
        problem = reading.problem and reading.problem + remedy
        if held_back := watcher.held_back:
            problem = f"held back, since {held_back.replace('enroll', 'teach')}"
        return {
            "shown": model.scale.shown(reading.label or digits, reading.decimals),
            "problem": problem,
        }

    def _facts(self) -> tuple[Any, list[Example]]:
        """The model's description and its examples, which are worked out once for each model."""
        if (model := self.model) and model is not self._described[0]:
            facts = model.describe() | {"can_grow": can_grow(model)}
            self._described = model, facts, model.examples()
        return self._described[1:]

    def _process(self, update: SourceUpdate, on_event: Callable[[Event], object]) -> None:
        if update.frame is not None:
            self._latest = update
            self._recorder.add(update)
        events = self.monitor.process(update)
        for event in events:
            on_event(event)
        if is_clip := has(self.model, "clips"):
            self.journal.remember(update)
        self._boxes.follow(self.model, self.monitor.watchers, update)
        for event in [each for each in events if each.event != "end"][-MAX_EVENTS:]:
            self.journal.add(event, self._latest, is_clip)


def _as_png(rgb: Any) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
