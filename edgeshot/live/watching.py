"""The watch loop, which turns a source into events and reloads a model that changes on disk."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from edgeshot import store
from edgeshot.common.checks import PathLike, as_path
from edgeshot.common.stopwatch import Stopwatch
from edgeshot.errors import EdgeshotError, InputError
from edgeshot.live.last_reading import UNNAMED, Camera, LastReading
from edgeshot.live.pairing import Pairing
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.opening import open_source
from edgeshot.media.clip import Clip
from edgeshot.media.crop import CropLike
from edgeshot.media.frame import Frame
from edgeshot.model.kind import has
from edgeshot.model.loading import load
from edgeshot.model.recognizer import Recognizer, Watcher
from edgeshot.model.results import Event

log = logging.getLogger("edgeshot")
RELOAD_CHECK_SECONDS = 0.25  # between checks of the model's file
VERDICT_MS = 1000  # of video, by when a thing that was in view from the start has its event
AT_DECIMALS = 3  # an event's wall-clock time is given to the millisecond
OnLoad = Callable[[Recognizer], object]


def watch(
    model: Recognizer | PathLike,
    source: PathLike | Clip,
    *,
    crops: Sequence[CropLike] = (),
    fps: float | None = None,
    size: tuple[int, int] | None = None,
    every: float | None = None,
    ca_file: PathLike | None = None,
    stop: threading.Event | None = None,
    on_load: OnLoad = lambda model: None,
) -> Iterator[Event]:
    """Yield the events that `model` finds in `source`, until it ends or `stop` is set.

    `model` is a recognizer, or the path of one, which is then reloaded whenever its file changes.
    `source` is a file, a `Clip`, a URL, a folder, a webcam's number or device, or "-" for stdin.
    Each of `crops`, or else of the model's regions, is watched on its own.
    `fps` and `size` are as for `Video`. `every` is the seconds between two snapshots, and `ca_file`
    is a camera's own certificate.
    `on_load` is given the model, and each one that replaces it.
    """
    if stop is not None and not hasattr(stop, "is_set"):
        raise InputError(f"`stop` is a threading.Event, not this {type(stop).__name__}")
    opened: Clip | Address
    if isinstance(source, Clip):
        opened = source
    else:
        location = str(source if isinstance(source, int | str) else as_path(source))
        opened = Address(location, fps, size, every, ca_file and as_path(ca_file))
    monitor = Monitor(model, crops, camera=Camera.of(None, opened), on_load=on_load)
    yield from monitor.events_in(opened, stop)


class _Part(NamedTuple):
    """What tells one watcher's events from another's."""

    crop: int | None = None
    region: str | None = None


class Monitor:
    """Runs one watcher for each crop or region, and pairs every start with an end.

    The pairing holds when the source is lost and when the model is reloaded. With `allow_untaught`,
    the model's file need not exist yet, be sound, or have any classes. A meter's last reading is
    kept under `camera`.
    """

    def __init__(
        self,
        model: Recognizer | PathLike,
        crops: Sequence[CropLike] = (),
        *,
        camera: Camera = UNNAMED,
        allow_untaught: bool = False,
        on_load: OnLoad = lambda model: None,
    ) -> None:
        self.model: Recognizer | None = None
        self.loss: str | None = None  # why the source is down, if it is
        self.trouble: EdgeshotError | None = None  # why its file, as it now is, is not in use
        self.on_load, self._crops = on_load, list(crops)
        self._watchers: dict[_Part, Watcher] = {}
        self._pairings: dict[_Part, Pairing] = {}  # they outlast the watchers
        self._causes_told: set[str] = set()  # of the present loss
        # Is told when having no open event stops, or starts, meaning that nothing is in view.
        self.on_doubt: Callable[[bool], object] = lambda is_in_doubt: None
        self.on_flow: Callable[[Any], object] = lambda flow: None  # is told when a meter's changes
        self._flow: object = None
        self.broker_state: Callable[[], dict[str, Any] | None] = lambda: None  # if it has one
        self._is_in_doubt, self._has_verdict, self._longest_hold_ms = True, False, 0
        self._seen_for = Stopwatch()  # since the first frame, or the first after a loss
        self._is_live = False
        self._last_still: Frame | None = None
        self._path = None if isinstance(model, Recognizer) else as_path(model)
        self.last_reading = LastReading(self._path, camera)
        self._signature = self._path and store.signature_of(self._path)
        self._last_check = time.monotonic()
        if not allow_untaught:
            self._use_model(model if isinstance(model, Recognizer) else load(model), allow_untaught)
        elif self._signature:
            self._load()

    @property
    def watchers(self) -> list[Watcher]:
        return list(self._watchers.values())

    @property
    def by_region(self) -> dict[str | None, Watcher]:
        return {part.region: watcher for part, watcher in self._watchers.items()}

    @property
    def in_view(self) -> list[Event]:
        """The starts that have no end yet, less any that only an earlier model has seen."""
        return [start for pairing in self._pairings.values() for start in pairing.confirmed]

    def events_in(self, source: Address | Clip, stop: threading.Event | None) -> Iterator[Event]:
        update = SourceUpdate(0)
        try:
            for update in open_source(source):
                if stop and stop.is_set():
                    break
                yield from self.process(update)
        except EdgeshotError:
            yield from self.close(update.time_ms)
            raise
        yield from self.close(update.time_ms)

    def process(self, update: SourceUpdate) -> list[Event]:
        """Take one update from the source, and return the events that it causes."""
        time_ms, events = update.time_ms, []
        self._is_live |= update.at is not None
        if self._has_verdict and self._is_in_doubt:  # whose events have now been reported
            self._set_doubt(False)
        frame, model = update.frame, self.model
        self._reload_if_changed()
        if frame:
            self._last_still = frame if frame.origin.is_stills else None
        elif self.model is not model and not update.loss and not self.loss:
            frame = self._last_still  # for the new model, since the next may be an hour away
        if update.loss:
            if not self.loss:
                events = [*self.close(time_ms), Event("source_lost", None, None, time_ms / 1000)]
                self._causes_told.clear()
            if update.loss not in self._causes_told:
                log.warning("%s", update.loss)
                self._causes_told.add(update.loss)
            self.loss = update.loss
        if frame is not None:
            if self.loss:
                events.append(Event("source_back", None, None, time_ms / 1000))
                self.loss = None
            events += self._seen_in(frame, time_ms)
        self.last_reading.save_if_due()
        return self._dated(events, update.at)

    def _seen_in(self, frame: Frame, time_ms: int) -> list[Event]:
        events, is_still = [], frame.origin.is_stills
        for part, watcher in self._watchers.items():
            events += self._track(part, watcher.push(frame, time_ms), time_ms)
            if (flow := getattr(watcher, "flow", None)) != self._flow:
                self._flow = flow
                self.on_flow(flow)
        for pairing in self._pairings.values():
            events += pairing.expire(time_ms, is_still)
        needed_ms = self._longest_hold_ms + (0 if is_still else VERDICT_MS)
        self._has_verdict = self._seen_for.at(time_ms) >= needed_ms
        return events

    def close(self, time_ms: int) -> list[Event]:
        """End every open event at `time_ms`, and return the resulting events."""
        events, self._seen_for, self._has_verdict = [], Stopwatch(), False
        self.last_reading.save()
        self._set_doubt(True)
        for part, watcher in self._watchers.items():
            events += self._track(part, watcher.close(time_ms), time_ms)
        events += [end for pairing in self._pairings.values() for end in pairing.close(time_ms)]
        return self._dated(events, None)

    def _set_doubt(self, is_in_doubt: bool) -> None:
        if is_in_doubt != self._is_in_doubt:
            self._is_in_doubt = is_in_doubt
            self.on_doubt(is_in_doubt)

    def _track(self, part: _Part, events: list[Event], time_ms: int) -> list[Event]:
        """Record the events from one watcher, and return those to report for them."""
        reported = []
        for event in events:
            if event.event == "reading":
                self.last_reading.save()
                reported.append(event)
            else:
                tagged = replace(event, crop=part.crop, region=part.region)
                reported += self._pairings[part].track(tagged, time_ms)
        return reported

    def _dated(self, events: list[Event], at: float | None) -> list[Event]:
        """Give the events of a live source the wall-clock time `at`, or else the present time."""
        if not self._is_live:
            return events
        at = time.time() if at is None else at
        return [replace(event, at=round(at, AT_DECIMALS)) for event in events]

    def _reload_if_changed(self) -> None:
        """Load the model's file if it has changed. If it cannot be read, keep the old model."""
        if not self._path or time.monotonic() - self._last_check < RELOAD_CHECK_SECONDS:
            return
        signature, self._last_check = store.signature_of(self._path), time.monotonic()
        if signature == self._signature:
            return
        self._signature = signature
        if self._load():
            log.info("%s: reloaded", self._path)
            for pairing in self._pairings.values():
                pairing.hand_over(self._longest_hold_ms)

    def _load(self) -> bool:
        """Returns whether the model's file is now in use."""
        try:
            self._use_model(load(as_path(self._path)), allow_untaught=True)
            self.trouble = None
        except EdgeshotError as error:
            log.warning(
                "%s; going on with %s", error, "the model as it was" if self.model else "none"
            )
            self.trouble = error
        return not self.trouble

    def _use_model(self, model: Recognizer, allow_untaught: bool) -> None:
        crops: dict[_Part, CropLike] = {
            _Part(index): crop for index, crop in enumerate(self._crops)
        }
        crops = crops or {_Part(region=name): crop for name, crop in model.regions.items()}
        watchers = {}
        if model.labels or not (allow_untaught and has(model, "classes")):
            watchers = {
                part: model.watcher(crop=crop) for part, crop in (crops or {_Part(): None}).items()
            }
        if has(model, "readings"):
            for watcher in watchers.values():
                self.last_reading.attach(watcher)
        self._watchers = watchers
        self._pairings = {part: Pairing() for part in watchers} | self._pairings
        self.model = model
        self._longest_hold_ms = max((rule.hold_ms for rule in model.rules()), default=0)
        self.on_load(model)
