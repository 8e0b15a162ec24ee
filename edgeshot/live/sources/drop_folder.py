"""A folder into which a camera drops its photos."""

from __future__ import annotations

import errno
import logging
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edgeshot.errors import MediaError
from edgeshot.live.sources import stills
from edgeshot.live.sources.clock import Arrival
from edgeshot.live.sources.folder_changes import Change, FolderChanges, Version
from edgeshot.media.frame import Origin

log = logging.getLogger("edgeshot")
PATIENCE = float("inf")  # many cameras drop a photo only when something moves
# Between two looks it rests for REST_FACTOR times as long as the look took, within these limits.
SHORTEST_REST_SECONDS, LONGEST_REST_SECONDS, REST_FACTOR = 0.1, 2.0, 10
RECENT_FILES = 16  # are checked at every look, since a camera may write to one name again and again
UNFINISHED_SECONDS = 2.0  # a file that is not whole is reported once it has not grown for this long


class DropFolder:
    """Gives each picture that is added to a folder or its subfolders, or is written again.

    Those that were there before are passed over, since acting on them would be late.
    """

    def __init__(self, folder: str) -> None:
        self._changes = FolderChanges(folder)
        self._recent: dict[str, int] = {}  # each one's checksum, oldest first
        self._unfinished: dict[
            str, tuple[float, str]
        ] = {}  # when to report each, and in what words
        for path in self._changes.newest(RECENT_FILES):
            with suppress(OSError):
                self._recent[path] = zlib.crc32(_read(path))
        if self._recent:
            log.info("%s: waiting for new pictures; `predict` reads those that are there", folder)

    def arrivals(self, origin: Origin) -> Iterator[Arrival | None]:
        while True:
            began = time.monotonic()
            changes = self._changes.look([*self._recent, *self._unfinished])
            rest = min(REST_FACTOR * (time.monotonic() - began), LONGEST_REST_SECONDS)
            self._report_unfinished({change.path for change in changes})
            for change in changes:
                yield self._arrival_of(change, origin)
            yield from stills.until(time.monotonic() + max(rest, SHORTEST_REST_SECONDS))

    def _arrival_of(self, change: Change, origin: Origin) -> Arrival | None:
        """None if it is no new picture, or not yet a whole one. Its next change brings it back."""
        path = change.path
        is_new = self._unfinished.pop(path, None) or change.is_written
        if not is_new and path not in self._recent:
            return None
        try:
            checksum = zlib.crc32(data := _read(path))
            if not is_new and checksum == self._recent[path]:
                return None
            if Version.of(path) not in (change.version, None):
                raise MediaError(f"{path}: it changed while it was read")
            arrival = stills.arrival_of(data, path, origin, PATIENCE)
        except (MediaError, OSError) as error:
            words = f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)
            self._unfinished[path] = time.monotonic() + UNFINISHED_SECONDS, words
            return None
        self._recent.pop(path, None)
        self._recent = dict([*self._recent.items(), (path, checksum)][-RECENT_FILES:])
        return arrival

    def _report_unfinished(self, changed: set[str]) -> None:
        for path, (due, words) in list(self._unfinished.items()):
            if path not in changed and time.monotonic() > due:
                log.warning("%s", words)
                del self._unfinished[path]


def _read(path: str) -> bytes:
    file = Path(path)
    if not file.is_file():  # opening a named pipe would wait for ever
        raise OSError(errno.ENOENT, "it has gone, or is no file")
    if file.stat().st_size > stills.MAX_PICTURE_BYTES:
        raise OSError(errno.EFBIG, stills.TOO_LARGE)
    return file.read_bytes()
