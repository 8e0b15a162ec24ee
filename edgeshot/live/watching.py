"""The watch loop, which turns a source into events and reloads a model that changes on disk."""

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
RELOAD_CHECK_SECONDS = 0.25  # between checks of the model's file
CONFIRM_MS = 2500  # after a reload, an open event ends unless the new model starts it this soon


def watch(
    model: Recognizer | PathLike,
    source: PathLike | Clip,
    *,
    crops: Sequence[CropLike] = (),
    fps: float | None = None,
    size: tuple[int, int] | None = None,
    stop: threading.Event | None = None,
) -> Iterator[Event]:
    """Yield the events that `model` finds in `source`, until it ends or `stop` is set.

    `model` is a recognizer, or the path of one, which is then reloaded whenever its file changes.
    `source` is a file, a `Clip`, a URL, a webcam's number or device, or "-" for stdin. Each of
    `crops` is watched on its own. `fps` and `size` are as for `Video`.
    """
    if stop is not None and not hasattr(stop, "is_set"):
        raise InputError(f"`stop` is a threading.Event, not this {type(stop).__name__}")
    monitor = Monitor(model, crops)
    update = SourceUpdate(0)
    try:
        for update in open_source(source, fps, size):
            if stop and stop.is_set():
                break
            yield from monitor.process(update)
    except EdgeshotError:
        yield from monitor.close(update.time_ms)
        raise
    yield from monitor.close(update.time_ms)


class Monitor:
    """Runs one watcher for each crop, and pairs every start with an end.

    The pairing holds when the source is lost and when the model is reloaded. With `allow_untaught`,
    the model's file need not exist yet, or have any classes.
    """

    def __init__(
        self,
        model: Recognizer | PathLike,
        crops: Sequence[CropLike] = (),
        *,
        allow_untaught: bool = False,
    ) -> None:
        self.model: Recognizer | None = None
        self.watchers: list[Watcher] = []
        self.loss: str | None = None  # why the source is down, if it is
        self.open_events: dict[int, Event] = {}  # by watcher: the start that has no end yet
        self._crops = list(crops)
        self._confirm_by_ms: dict[int, int] = {}  # by watcher: the deadline after a reload
        self._path = None if isinstance(model, Recognizer) else as_path(model)
        self._signature, self._last_check = self._file_signature(), time.monotonic()
        if self._signature or not allow_untaught:
            self._use_model(model if isinstance(model, Recognizer) else load(model), allow_untaught)

    def process(self, update: SourceUpdate) -> list[Event]:
        """Take one update from the source, and return the events that it causes."""
        self._reload_if_changed(update.time_ms)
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
        for index, until_ms in list(self._confirm_by_ms.items()):
            if update.time_ms >= until_ms:
                events.append(self._end(index, update.time_ms))
        for index, watcher in enumerate(self.watchers):
            for event in watcher.push(update.frame, update.time_ms):
                events += self._track(index, event, update.time_ms)
        return events

    def close(self, time_ms: int) -> list[Event]:
        """End every open event at `time_ms`, and return the resulting events."""
        events = []
        for index, watcher in enumerate(self.watchers):
            for event in watcher.close(time_ms):
                events += self._track(index, event, time_ms)
        return events + [self._end(index, time_ms) for index in list(self.open_events)]

    def _track(self, index: int, event: Event, time_ms: int) -> list[Event]:
        """Record an event from watcher `index`, and return the events to report for it.

        After a reload, a start with the label of the open event continues that event and is not
        reported. A start with another label ends it first.
        """
        event = replace(event, crop=index if self._crops else None)
        unconfirmed = self._confirm_by_ms.pop(index, None) is not None
        if event.event == "end":
            del self.open_events[index]
            return [event]
        if unconfirmed and event.label == self.open_events[index].label:
            return []
        events = [self._end(index, time_ms), event] if unconfirmed else [event]
        self.open_events[index] = event
        return events

    def _end(self, index: int, time_ms: int) -> Event:
        """Close the open event of watcher `index`, and return its end."""
        self._confirm_by_ms.pop(index, None)
        return replace(self.open_events.pop(index), event="end", time=time_ms / 1000)

    def _reload_if_changed(self, time_ms: int) -> None:
        """Load the model's file if it has changed. If it cannot be read, keep the old model."""
        if not self._path or time.monotonic() - self._last_check < RELOAD_CHECK_SECONDS:
            return
        signature, self._last_check = self._file_signature(), time.monotonic()
        if signature == self._signature:
            return
        self._signature = signature
        try:
            self._use_model(load(self._path), allow_untaught=True)
        except EdgeshotError as error:
            log.warning("%s; going on with the model as it was", error)
        else:
            log.info("%s: reloaded", self._path)
            self._confirm_by_ms = dict.fromkeys(self.open_events, time_ms + CONFIRM_MS)

    def _use_model(self, model: Recognizer, allow_untaught: bool) -> None:
        if allow_untaught and not model.labels:
            self.watchers = []
        else:
            self.watchers = [model.watcher(crop=crop) for crop in self._crops or [None]]
        self.model = model

    def _file_signature(self) -> tuple[int, ...] | None:
        """Return a value that changes whenever the model's file does, or None without a file."""
        try:
            status = self._path.stat() if self._path else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)
