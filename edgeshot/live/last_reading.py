"""Each camera's last reading of a meter, in a small file beside the model, to survive a restart.

It is not in the model, whose every change makes each watcher load it again.
"""

from __future__ import annotations

import hashlib
import json
import logging
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from edgeshot import store
from edgeshot.errors import ModelFileError
from edgeshot.live.sources.address import Address, is_folder, is_live

log = logging.getLogger("edgeshot")
MAX_CAMERAS = 128  # that the file remembers; the one that was saved longest ago makes way
SAVE_SECONDS = 600  # while the reading stands still, so that the file says when it was last seen
RETRY_SECONDS = 5  # after a save has failed
UNKNOWN_GAP_SECONDS = 3600  # is taken to have passed, if the clock has been set back
KEY_CHARACTERS = 16
DAMAGED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Camera(NamedTuple):
    key: str = ""  # under which its reading is kept
    filmed_at: float | None = None  # when its file was written, if it is recorded footage

    @classmethod
    def of(cls, name: str | None, source: object) -> Camera:
        file = (
            isinstance(source, Address) and not is_live(source.location) and Path(source.location)
        )
        return cls(_key(name, source), file.stat().st_mtime if file and file.is_file() else None)


def _key(name: str | None, source: object) -> str:
    """A camera is known by its name, or else by its source. All recorded footage counts as one."""
    if name:
        return f"named {name}"
    if not isinstance(source, Address):
        return "recorded"
    if is_folder(place := source.location):
        place = str(Path(place).resolve())
    elif not is_live(place):
        return "recorded"
    without_login = re.sub(r"//[^/]*@", "//", place).encode(errors="surrogateescape")
    return hashlib.sha256(without_login).hexdigest()[:KEY_CHARACTERS]  # its query may be secret too


UNNAMED = Camera()


class LastReading:
    """Hands a meter's memory from each watcher to the next. Without a path, it keeps no file.

    Footage that is no newer than what the camera has already shown is a replay. It is judged on its
    own, and leaves the camera's count alone.
    """

    def __init__(self, model_path: Path | None, camera: Camera) -> None:
        self._path, self._camera = model_path and path_beside(model_path), camera.key
        self._filmed_at, self._is_replay = camera.filmed_at, False
        if camera.filmed_at is not None:
            with suppress(*DAMAGED):
                self._is_replay = camera.filmed_at <= self._read()[camera.key]["filmed_at"]
        if self._is_replay:
            self._path = None
        self._watcher: Any = None
        self._published: tuple[float, float] | None = None
        self._due, self._has_failed = time.monotonic() + SAVE_SECONDS, False

    def attach(self, watcher: Any) -> None:
        """Have a meter's new watcher go on from the last."""
        if self._watcher:
            watcher.resume(self._watcher.memory(), 0)
        else:
            with suppress(*DAMAGED):
                saved = self._read()[self._camera]
                gap = time.time() - saved["at"]
                watcher.resume(saved, round(1000 * (gap if gap >= 0 else UNKNOWN_GAP_SECONDS)))
        self._watcher = watcher
        self.carry_on(self._published)

    def carry_on(self, published: tuple[float, float] | None) -> None:
        """Take the reading and the total that a broker holds, in case the file has been lost."""
        self._published = published
        if self._watcher and published and not self._is_replay:
            self._watcher.carry_on(*published)

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """A failure is told once, and the save is tried again until it works."""
        if not (self._path and self._watcher):
            return
        try:
            with store.locked(self._path):
                others = [each for each in self._read().items() if each[0] != self._camera]
                times = {"at": time.time(), "filmed_at": self._filmed_at or time.time()}
                own = self._camera, self._watcher.memory() | times
                store.write(self._path, json.dumps(dict([*others, own][-MAX_CAMERAS:])).encode())
        except ModelFileError as error:
            if not self._has_failed:
                log.warning("%s; until it can, the last reading will not survive a restart", error)
            self._due, self._has_failed = time.monotonic() + RETRY_SECONDS, True
        else:
            self._due, self._has_failed = time.monotonic() + SAVE_SECONDS, False

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, *DAMAGED):
            return dict(json.loads(self._path.read_bytes())) if self._path else {}
        return {}


def path_beside(model_path: Path) -> Path:
    return model_path.with_name(f".{model_path.name}.reading")
