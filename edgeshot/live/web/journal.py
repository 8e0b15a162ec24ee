"""The page's recent events or questions, each with what was seen, in a folder beside the model."""

from __future__ import annotations

import io
import json
import logging
import os
import threading
import time
import zipfile
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from edgeshot.errors import InputError
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.recording import JPEG_QUALITY, MAX_WIDTH, Recording, as_jpeg
from edgeshot.motion.state import TICK_MS

log = logging.getLogger("edgeshot")
MAX_EVENTS = 20
CLIP_MS, CLIP_WIDTH, CLIP_QUALITY = 3000, 640, 85  # of the footage before an action's event
THUMBNAIL_WIDTH = 160
FACTS, THUMBNAIL = "event.json", "thumbnail.jpg"  # in an event's file; its frames are "MS.jpg"
UNREADABLE = (OSError, ValueError, KeyError, zipfile.BadZipFile)
Footage = Sequence[tuple[int, bytes]]  # JPEGs, with their times in milliseconds


def folder_beside(model: Path) -> Path:
    return model.with_name(f".{model.name}.events")


def footage_of(pixels: np.ndarray) -> Footage:
    return [(0, as_jpeg(pixels, MAX_WIDTH, JPEG_QUALITY))]


class RecentFootage:
    """The last few seconds, in memory, since an action is over before its event."""

    def __init__(self) -> None:
        self.frames: deque[tuple[int, bytes]] = deque()

    def add(self, update: SourceUpdate) -> None:
        frames, now = self.frames, update.time_ms
        if update.frame and (not frames or now - frames[-1][0] >= TICK_MS):
            frames.append((now, as_jpeg(update.frame.shown(), CLIP_WIDTH, CLIP_QUALITY)))
        while frames and now - frames[0][0] > CLIP_MS:
            frames.popleft()


class Journal:
    """Each entry is a zip file, named by its id.

    That is the time in microseconds, or more if the clock has been set back, so ids always rise.
    """

    def __init__(self, folder: Path, most: int = MAX_EVENTS) -> None:
        self._folder, self._most, self._lock = folder, most, threading.RLock()
        self._aside: tuple[dict[str, Any], bytes] | None = None  # an entry, and its file
        entries = []
        for path in self._folder.glob("*.zip"):
            with suppress(*UNREADABLE), zipfile.ZipFile(path) as kept:
                entries.append(json.loads(kept.read(FACTS)) | {"id": str(int(path.stem))})
        entries.sort(key=lambda entry: -int(entry["id"]))
        self.entries: list[dict[str, Any]] = entries[:most]  # newest first
        self._last_id = int(entries[0]["id"]) if entries else 0
        with suppress(OSError):
            self._erase_all_but(self.entries)

    def keep(
        self,
        facts: dict[str, Any],
        footage: Footage = (),
        thumbnail: np.ndarray | None = None,
        replacing: dict[str, Any] | None = None,
    ) -> None:
        """If it is full, the oldest entry makes way, unless another is named."""
        facts, file = facts | {"clock": time.time()}, io.BytesIO()
        with zipfile.ZipFile(file, "w") as kept:
            kept.writestr(FACTS, json.dumps(facts))
            for time_ms, jpeg in footage:
                kept.writestr(f"{time_ms}.jpg", jpeg)
            if thumbnail is not None:
                kept.writestr(THUMBNAIL, as_jpeg(thumbnail, THUMBNAIL_WIDTH, CLIP_QUALITY))
        with self._lock:
            self._last_id = max(time.time_ns() // 1000, self._last_id + 1)
            self.entries = [each for each in self.entries if each is not replacing]
            self._add(facts | {"id": str(self._last_id)}, file.getvalue())

    def _add(self, entry: dict[str, Any], file: bytes) -> None:
        older, path = self.entries[: self._most - 1], self._path_of(entry["id"])
        try:
            self._erase_all_but(older)  # first, so that a full disk gets room
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(0o700, exist_ok=True)
            path.write_bytes(file)
        except OSError as error:
            log.warning("%s: what was seen was not kept: %s", self._folder, error.strerror)
            with suppress(OSError):
                path.unlink()
        self.entries = sorted([entry, *older], key=lambda each: -int(each["id"]))

    def set_aside(self, event_id: object) -> None:
        """Erase one entry, but hold it in memory until the next is, in case that is undone."""
        with self._lock, suppress(InputError, OSError):  # newer ones may have pushed it out
            entry = self.entry(event_id)
            self._aside = entry, self._path_of(entry["id"]).read_bytes()
            self.drop(event_id)

    def put_back(self, event_id: object) -> None:
        with self._lock:
            if self._aside and self._aside[0]["id"] == event_id:
                self._add(*self._aside)
                self._aside = None

    def drop(self, event_id: object = None) -> None:
        """Erase one event, or else all. What could not be erased stays listed, and raises."""
        with self._lock:
            self._aside = None if event_id is None else self._aside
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

    def footage(self, event_id: object) -> Footage:
        path = self._path_of(self.entry(event_id)["id"])
        with suppress(*UNREADABLE), zipfile.ZipFile(path) as kept:
            if names := [each for each in kept.namelist() if each not in (FACTS, THUMBNAIL)]:
                return [(int(Path(name).stem), kept.read(name)) for name in names]
        raise InputError("What was seen then is no longer kept.")

    def recording(self, event_id: object) -> Recording:
        recording = Recording()
        for time_ms, jpeg in self.footage(event_id):
            recording.add_jpeg(jpeg, time_ms)
        return recording

    def _path_of(self, event_id: str) -> Path:
        return self._folder / f"{event_id}.zip"

    def _erase_all_but(self, entries: list[dict[str, Any]]) -> None:
        with suppress(FileNotFoundError):  # there is no folder yet
            found = {path for path in self._folder.iterdir() if path.suffix == ".zip"}
            for path in found - {self._path_of(each["id"]) for each in entries}:
                path.unlink(missing_ok=True)
