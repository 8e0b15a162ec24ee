"""Sources of single photos, such as a folder into which a camera drops them."""

from __future__ import annotations

import errno
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgeshot.errors import MediaError
from edgeshot.live.sources.address import USUAL_EVERY, Address
from edgeshot.live.sources.clock import Arrival, Pace
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.media.picture import SUFFIXES, pixels_in

log = logging.getLogger("edgeshot")
NAP_SECONDS = 0.1  # so that a long pause does not delay a shutdown
MAX_LISTING_SHARE = 0.05  # of the time, that is spent on listing a large folder
STALE_SECONDS = 600  # a picture that appears later than this after it was stored came with a mount
REMEMBERED_FILES = 10_000  # that have gone, and may come back
SLACK_SECONDS = 30.0
SHORTEST_STEP = 0.2  # photos that come together are spaced by this, so that none is passed over
Versions = dict[str, tuple[int, int]]  # by each file's path, when it was written and its size


def arrival_of(pixels: np.ndarray, origin: Origin, patience: float) -> Arrival:
    origin.is_stills = True
    frame = ArrayFrame(pixels, origin)
    return Arrival(lambda: frame, Pace(patience, SLACK_SECONDS), time.monotonic())


def until(due: float) -> Iterator[None]:
    while (left := due - time.monotonic()) > 0:
        time.sleep(min(left, NAP_SECONDS))
        yield None


class DropFolder:
    """Gives each picture that is added to a folder or its subfolders, or is written again.

    Those that were there before are passed over, since acting on them would be late.
    """

    def __init__(self, address: Address) -> None:
        self._folder, self._every = address.location, address.every or USUAL_EVERY
        self._given = self._listing()

    def arrivals(self, origin: Origin) -> Iterator[Arrival | None]:
        before = self._given
        while True:
            began, now = time.monotonic(), self._listing()
            due = began + max(self._every, (time.monotonic() - began) / MAX_LISTING_SHARE)
            if len(self._given) > 2 * len(now) + REMEMBERED_FILES:
                self._given = {path: own for path, own in self._given.items() if path in now}
            # One that has changed since the last listing may still be being written.
            new = [p for p in now if now[p] == before.get(p) and now[p] != self._given.get(p)]
            for path in sorted(new, key=now.__getitem__):
                self._given[path] = now[path]
                try:
                    if time.time() - Path(path).stat().st_ctime > STALE_SECONDS:
                        raise MediaError(f"{path}: it was stored long ago, and is passed over")
                    pixels = pixels_in(Path(path).read_bytes(), path)
                except (MediaError, FileNotFoundError) as error:
                    log.warning("%s", error)
                else:
                    yield arrival_of(pixels, origin, float("inf"))
                    yield from until(time.monotonic() + SHORTEST_STEP)
            before = now
            yield from until(due)

    def _listing(self) -> Versions:
        if not Path(self._folder).is_dir():
            raise OSError(errno.ENOENT, "the folder has gone")
        versions = {}
        for folder, inner, names in os.walk(self._folder):
            inner[:] = [name for name in inner if not name.startswith((".", "@"))]
            for path in (Path(folder, name) for name in names if not name.startswith(".")):
                if path.suffix.lower() in SUFFIXES and (version := _version_of(path)):
                    versions[str(path)] = version
        return versions


def _version_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:  # it has just been removed
        return None
    return status.st_mtime_ns, status.st_size
