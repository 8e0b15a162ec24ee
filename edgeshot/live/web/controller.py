"""The web page's state, and its actions: recording examples and changing the model's file."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from edgeshot import store
from edgeshot.checks import label_key
from edgeshot.errors import EdgeshotError, InputError
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.opening import is_file, open_source, replay
from edgeshot.live.sources.recording import Recording, as_jpeg
from edgeshot.live.watching import Monitor, OnLoad
from edgeshot.media.crop import CropLike, as_crop
from edgeshot.models import create, editing
from edgeshot.recognizer import Recognizer
from edgeshot.results import Event

MAX_RECORDING_SECONDS = 30  # a recording stops growing at this length
PREVIEW_WIDTH, PREVIEW_JPEG_QUALITY = 640, 80
RECENT_EVENTS = 12  # listed on the page
IDLE_SECONDS = 0.1  # between checks of the model's file, once the source has ended


class NeedsConfirmationError(EdgeshotError):
    """A change would make the examples useless, so the page must ask the user first."""


class PageController:
    """Watches a source for the web page, and carries out what the page asks for.

    `run` has a thread to itself, and the server's threads call the other methods. Each action
    returns a message for the user. Every change to the model locks, reloads, changes and saves its
    file, so that other writers' changes are kept.
    """

    def __init__(self, path: Path, source: Address, options: dict[str, Any]) -> None:
        """`options` are the arguments with which `create` makes a model if `path` has none."""
        self.path, self._options = path, options
        with store.locked(path):  # fail now if it could never be saved
            pass
        self._monitor = Monitor(path, allow_untaught=True)
        self._updates = replay(source) if is_file(source) else open_source(source)
        self._latest = SourceUpdate(0)
        self._events: deque[dict[str, Any]] = deque(maxlen=RECENT_EVENTS)
        self._recording: Recording | None = None
        self._end_reason: str | None = None
        self._lock = threading.Lock()

    @property
    def model(self) -> Recognizer | None:
        """The model that is being watched."""
        return self._monitor.model

    def run(
        self,
        stop: threading.Event,
        on_event: Callable[[Event], object],
        on_load: OnLoad = lambda model: None,
        on_doubt: Callable[[bool], object] = lambda is_in_doubt: None,
    ) -> None:
        """Watch until `stop` is set. If the source ends first, the page says so and stays up."""
        self._monitor.on_load, self._monitor.on_doubt = on_load, on_doubt
        try:
            for update in self._updates:
                if stop.is_set():
                    break
                self._process(update, on_event)
            self._end_reason = "the source has ended"
        except EdgeshotError as error:
            self._end_reason = str(error)
        while not stop.is_set():
            self._process(SourceUpdate(self._latest.time_ms, loss=self._end_reason), on_event)
            stop.wait(IDLE_SECONDS)
        for event in self._monitor.close(self._latest.time_ms):
            on_event(event)

    def state(self) -> dict[str, Any]:
        """Return everything that the page shows except the picture, ready to be sent as JSON."""
        monitor = self._monitor
        watchers, starts = monitor.watchers, monitor.open_events
        return {
            "name": self.path.name,
            "model": monitor.model and monitor.model.describe(),
            "file_bytes": self.path.stat().st_size if self.path.exists() else 0,
            "loss": monitor.loss,
            "scores": list(watchers[0].scores.items()) if watchers else [],
            "seeing": list(dict.fromkeys(start.label for start in starts)) or self._readings(),
            "events": list(self._events),
        }

    def picture(self) -> bytes | None:
        """Return the newest frame as a JPEG, or None if there has been none."""
        frame = self._latest.frame
        if frame is None:
            return None
        return as_jpeg(frame.shown(), PREVIEW_WIDTH, PREVIEW_JPEG_QUALITY)

    def create(self, kind: str) -> str:
        """Make a model of this kind, unless the file already holds one."""
        with editing(self.path, lambda: create(kind, **self._options)) as model:
            if model.kind != kind:
                raise InputError(f"{self.path.name} is a model of {model.kind} already")
        return f"Made a model of {kind}."

    def start_recording(self, label: str) -> str:
        """Check that `label` is valid, and start recording from the frame that is on show."""
        label_key(label)
        with self._lock:
            self._recording = Recording()
            if self._latest.frame is not None and not self._monitor.loss:
                self._recording.add(self._latest.frame, self._latest.time_ms)
        return "Recording…"

    def cancel_recording(self) -> str:
        """Discard the recording."""
        self._recording = None
        return "Nothing was recorded."

    def finish_recording(self, label: str) -> str:
        """Stop recording, and enroll what was recorded under `label`."""
        with self._lock:
            recording, self._recording = self._recording, None
        if not recording:
            raise InputError("nothing was being recorded")
        with editing(self.path) as model:
            model.enroll(label, model.examples_in(recording))
        alike = model.confusable_with(label)
        return f"Learnt {label}." + (
            f" It is easily confused with {', '.join(alike)}." if alike else ""
        )

    def forget(self, label: str) -> str:
        """Remove the class `label` from the model."""
        with editing(self.path) as model:
            model.forget(label)
        return f"Forgot {label}."

    def move_crop(self, crop: CropLike, confirmed: bool = False) -> str:
        """Set the model's crop. If the model has classes, a change must be `confirmed`."""
        with editing(self.path) as model:
            if model.regions:
                raise InputError(
                    "this model looks at its regions; move them with `edgeshot region`"
                )
            if model.labels and as_crop(crop) != model.crop and confirmed is not True:
                raise NeedsConfirmationError(
                    "The examples were taught in the old crop, and will no longer match."
                )
            model.crop = crop
        return "Saved the crop."

    def _readings(self) -> list[str]:
        """A meter's newest reading, or nothing."""
        return [each["label"] for each in list(self._events) if each["event"] == "reading"][:1]

    def _process(self, update: SourceUpdate, on_event: Callable[[Event], object]) -> None:
        if update.frame is not None:
            with self._lock:
                self._latest = update
                if self._recording and self._recording.seconds < MAX_RECORDING_SECONDS:
                    self._recording.add(update.frame, update.time_ms)
        for event in self._monitor.process(update):
            self._events.appendleft(event.as_json() | {"clock": time.time()})
            on_event(event)
