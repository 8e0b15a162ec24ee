"""The watch loop: a source in, events out, and the model reloaded when its file changes."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from edgeshot.checks import PathLike, as_path
from edgeshot.errors import EdgeshotError, InputError
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.opening import open_source
from edgeshot.media.clip import Clip
from edgeshot.media.crop import CropLike
from edgeshot.models import load
from edgeshot.recognizer import Recognizer, Watcher
from edgeshot.results import Event

log = logging.getLogger("edgeshot")
CHECK_SECONDS = 0.25  # between looks at the model's file
CARRY_MS = 2500  # an event outlives a reload for this long, for the new model to confirm it


def watch(
    model: Recognizer | PathLike,
    source: PathLike | Clip,
    *,
    crops: Sequence[CropLike] = (),
    fps: float | None = None,
    size: tuple[int, int] | None = None,
    stop: threading.Event | None = None,
) -> Iterator[Event]:
    """Events, until the source ends or `stop` is set. Give a model's path to follow its changes.

    `source` is a file, a `Clip`, a URL, a webcam's number or device, or "-" for stdin.
    """
    if stop is not None and not hasattr(stop, "is_set"):
        raise InputError(f"`stop` is a threading.Event, not this {type(stop).__name__}")
    lookout = Lookout(model, crops)
    update = SourceUpdate(0)
    try:
        for update in open_source(source, fps, size):
            if stop and stop.is_set():
                break
            yield from lookout.see(update)
    except EdgeshotError:
        yield from lookout.close(update.time_ms)
        raise
    yield from lookout.close(update.time_ms)


class Lookout:
    """A watcher for each crop. With `patient`, the model's file need not exist or have classes."""

    def __init__(
        self, model: Recognizer | PathLike, crops: Sequence[CropLike] = (), *, patient: bool = False
    ) -> None:
        self.model: Recognizer | None = None
        self.watchers: list[Watcher] = []
        self.loss: str | None = None
        self.open: dict[int, Event] = {}  # by watcher: the start that has no end yet
        self._crops = list(crops)
        self._carried_until: dict[int, int] = {}
        self._path = None if isinstance(model, Recognizer) else as_path(model)
        self._stamp, self._checked = self._stamp_now(), time.monotonic()
        if self._stamp or not patient:
            self._adopt(model if isinstance(model, Recognizer) else load(model), patient)

    def see(self, update: SourceUpdate) -> list[Event]:
        self._refresh(update.time_ms)
        events = []
        if update.loss and not self.loss:
            log.warning("%s", update.loss)
            events = [
                *self.close(update.time_ms),
                Event("source_lost", None, None, update.time_ms / 1000),
            ]
            self.loss = update.loss
        if update.frame is None:
            return events
        if self.loss:
            events.append(Event("source_back", None, None, update.time_ms / 1000))
            self.loss = None
        for index, until_ms in list(self._carried_until.items()):
            if update.time_ms >= until_ms:
                events.append(self._end(index, update.time_ms))
        for index, watcher in enumerate(self.watchers):
            for event in watcher.push(update.frame, update.time_ms):
                events += self._note(index, event, update.time_ms)
        return events

    def close(self, time_ms: int) -> list[Event]:
        events = []
        for index, watcher in enumerate(self.watchers):
            for event in watcher.close(time_ms):
                events += self._note(index, event, time_ms)
        return events + [self._end(index, time_ms) for index in list(self.open)]

    def _note(self, index: int, event: Event, time_ms: int) -> list[Event]:
        event = replace(event, crop=index if self._crops else None)
        carried = self._carried_until.pop(index, None) is not None
        if event.event == "end":
            del self.open[index]
            return [event]
        if carried and event.label == self.open[index].label:
            return []
        events = [self._end(index, time_ms), event] if carried else [event]
        self.open[index] = event
        return events

    def _end(self, index: int, time_ms: int) -> Event:
        self._carried_until.pop(index, None)
        return replace(self.open.pop(index), event="end", time=time_ms / 1000)

    def _refresh(self, time_ms: int) -> None:
        if not self._path or time.monotonic() - self._checked < CHECK_SECONDS:
            return
        stamp, self._checked = self._stamp_now(), time.monotonic()
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            self._adopt(load(self._path), patient=True)
        except EdgeshotError as error:
            log.warning("%s; going on with the model as it was", error)
        else:
            log.info("%s: reloaded", self._path)
            self._carried_until = dict.fromkeys(self.open, time_ms + CARRY_MS)

    def _adopt(self, model: Recognizer, patient: bool) -> None:
        if patient and not model.labels:
            self.watchers = []
        else:
            self.watchers = [model.watcher(crop=crop) for crop in self._crops or [None]]
        self.model = model

    def _stamp_now(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat() if self._path else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)
