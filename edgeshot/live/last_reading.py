"""A meter's last good reading, in a small file beside its model, so that it survives a restart.

It is not in the model, whose every change makes each watcher load it again.
"""

from __future__ import annotations

import logging
import re
from contextlib import suppress
from pathlib import Path

from edgeshot import store
from edgeshot.errors import ModelFileError

log = logging.getLogger("edgeshot")
MAX_BYTES = 32


class LastReading:
    """If the file cannot be written, that is said once, and the reading is still kept in memory."""

    def __init__(self, model_path: Path | None) -> None:
        self._path = model_path and path_beside(model_path)
        self.label: str | None = None
        with suppress(OSError):
            if self._path:
                with self._path.open("rb") as file:
                    found = re.fullmatch(rb"(-?\d+)\n", file.read(MAX_BYTES))
                self.label = found[1].decode() if found else None

    def keep(self, label: str) -> None:
        self.label = label
        try:
            if self._path:
                with store.locked(self._path):
                    store.write(self._path, f"{label}\n".encode())
        except ModelFileError as error:
            log.warning("%s; the last reading will not survive a restart", error)
            self._path = None


def path_beside(model_path: Path) -> Path:
    return model_path.with_name(f".{model_path.name}.reading")
