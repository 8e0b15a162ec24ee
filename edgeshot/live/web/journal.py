"""The page's recent events, each with what was seen. They are kept in a folder beside the model."""

from __future__ import annotations

import json
import logging
import os
import threading
import time
import zipfile
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from edgeshot.errors import InputError
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.recording import JPEG_QUALITY, MAX_WIDTH, Recording, as_jpeg
from edgeshot.model.results import Event
from edgeshot.motion.state import TICK_MS

log = logging.getLogger("edgeshot")
MAX_EVENTS = 20
CLIP_MS, CLIP_WIDTH, CLIP_QUALITY = 3000, 640, 85  # of the footage before an action's event
THUMBNAIL_WIDTH = 160
FACTS, THUMBNAIL = "event.json", "thumbnail.jpg"  # in an event's file; its frames are "MS.jpg"
UNREADABLE = (OSError, ValueError, KeyError, zipfile.BadZipFile)


def folder_beside(model: Path) -> Path:
    return model.with_name(f".{model.name}.events")


class Journal:
    """Each event is a zip file, named by its id.

    That is the time in microseconds, or more if the clock has been set back, so ids always rise.
    """

    def __init__(self, model: Path) -> None:
        self._folder, self._lock = folder_beside(model), threading.Lock()
        self._footage: deque[tuple[int, bytes]] = deque()
        entries = []
        for path in self._folder.glob("*.zip"):
            with suppress(*UNREADABLE), zipfile.ZipFile(path) as kept:
                entries.append(json.loads(kept.read(FACTS)) | {"id": str(int(path.stem))})
        entries.sort(key=lambda entry: -int(entry["id"]))
        self.entries: list[dict[str, Any]] = entries[:MAX_EVENTS]  # newest first
        self._last_id = int(entries[0]["id"]) if entries else 0
        with suppress(OSError):
            self._erase_all_but(self.entries)

    def remember(self, update: SourceUpdate) -> None:
        """Keep the last few seconds in memory, since an action is over before its event."""
        footage, now = self._footage, update.time_ms
        if update.frame and (not footage or now - footage[-1][0] >= TICK_MS):
            footage.append((now, as_jpeg(update.frame.shown(), CLIP_WIDTH, CLIP_QUALITY)))
        while footage and now - footage[0][0] > CLIP_MS:
            footage.popleft()

    def add(self, event: Event, update: SourceUpdate, is_clip: bool) -> None:
        last = next((each for each in self.entries if each["event"] == "reading"), None)
        if event.event == "reading" and last and last["value"] == event.value:
            return  # a model that is loaded again gives its first reading again
        facts = event.as_json() | {"clock": time.time()}
        files = {FACTS: json.dumps(facts).encode()}
        if event.label is not None and update.frame:
            pixels = update.frame.shown()
            frames = (
                list(self._footage) if is_clip else [(0, as_jpeg(pixels, MAX_WIDTH, JPEG_QUALITY))]
            )
            files |= {f"{time_ms}.jpg": jpeg for time_ms, jpeg in frames}
            files[THUMBNAIL] = as_jpeg(pixels, THUMBNAIL_WIDTH, CLIP_QUALITY)
        with self._lock:
            self._last_id = max(time.time_ns() // 1000, self._last_id + 1)
            older, path = self.entries[: MAX_EVENTS - 1], self._path_of(str(self._last_id))
            try:
                self._erase_all_but(older)  # first, so that a full disk gets room
                self._folder.mkdir(0o700, exist_ok=True)
                with zipfile.ZipFile(path, "w") as kept:
                    for name, data in files.items():
                        kept.writestr(name, data)
            except OSError as error:
                log.warning("%s: the event was not kept: %s", self._folder, error.strerror)
                with suppress(OSError):
                    path.unlink()
            self.entries = [facts | {"id": path.stem}, *older]

    def drop(self, event_id: object = None) -> None:
        """Erase one event, or else all. What could not be erased stays listed, and raises."""
        with self._lock:
            kept = [each for each in self.entries if event_id not in (None, each["id"])]
            try:
                self._erase_all_but(kept)
            except OSError as error:
                raise InputError(f"What was seen could not be erased: {error.strerror}.") from None
            finally:
                self.entries = [
                    each
                    for each in self.entries
                    if each in kept or os.path.lexists(self._path_of(each["id"]))
                ]

    def entry(self, event_id: object) -> dict[str, Any]:
        for each in self.entries:
            if each["id"] == event_id:
                return each
        raise InputError("That event is no longer kept.")

    def thumbnail(self, event_id: object) -> bytes | None:
        with (
            suppress(*UNREADABLE),
            zipfile.ZipFile(self._path_of(self.entry(event_id)["id"])) as kept,
        ):
            return kept.read(THUMBNAIL)
        return None

    def recording(self, event_id: object) -> Recording:
        recording, path = Recording(), self._path_of(self.entry(event_id)["id"])
        with suppress(*UNREADABLE), zipfile.ZipFile(path) as kept:
            for name in (each for each in kept.namelist() if each not in (FACTS, THUMBNAIL)):
                recording.add_jpeg(kept.read(name), int(Path(name).stem))
            if recording.frame_count:
                return recording
        raise InputError("What was seen then is no longer kept.")

    def _path_of(self, event_id: str) -> Path:
        return self._folder / f"{event_id}.zip"

    def _erase_all_but(self, entries: list[dict[str, Any]]) -> None:
        with suppress(FileNotFoundError):  # there is no folder yet
            found = {path for path in self._folder.iterdir() if path.suffix == ".zip"}
            for path in found - {self._path_of(each["id"]) for each in entries}:
                path.unlink(missing_ok=True)
