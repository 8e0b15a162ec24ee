"""What the sources of single photos share: snapshots from a URL, and a drop folder."""

from __future__ import annotations

import time
from collections.abc import Iterator

from edgeshot.live.sources.clock import Arrival, Pace
from edgeshot.media.frame import Origin, PhotoFrame

MAX_PICTURE_BYTES = 128 << 20
TOO_LARGE = f"a picture is over {MAX_PICTURE_BYTES >> 20} MiB"
NAP_SECONDS = 0.1  # so that a long pause does not delay a shutdown


def pace_of(patience: float) -> Pace:
    """No photo is dropped to keep up. Its source waits, with only the next one in memory."""
    return Pace(patience, slack=float("inf"), queued=1)


def arrival_of(data: bytes, name: str, origin: Origin, patience: float) -> Arrival:
    """Raises `MediaError` unless `data` is a whole picture."""
    origin.is_stills = True
    frame = PhotoFrame(data, name, origin)
    return Arrival(lambda: frame, pace_of(patience), time.monotonic())


def until(due: float) -> Iterator[None]:
    while (left := due - time.monotonic()) > 0:
        time.sleep(min(left, NAP_SECONDS))
        yield None
