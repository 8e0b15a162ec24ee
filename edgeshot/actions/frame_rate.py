"""Telling the user when a source has too few frames a second for actions to be recognised."""

from __future__ import annotations

import logging
from collections import deque
from statistics import median

import cv2
import numpy as np

from edgeshot.media.frame import Origin

log = logging.getLogger("edgeshot")
MIN_FPS = 5
JITTER_MS = 35  # a camera at exactly the floor may be this late with a frame
SLOW_GAP_MS = 1000 // MIN_FPS + JITTER_MS  # a longer gap between two frames is a slow one
SLOW_GAPS = 4  # so many in a row, with movement across each, are more than a moment
THUMBNAIL_SIZE = 80, 60  # frames are compared at this width and height, which averages noise away
MOVED_LEVELS, MOVED_PIXELS = 16, 6  # movement changes this many of those pixels by this much


class FrameRateCheck:
    """Warns, once for each `Origin`, when things move while frames come too seldom.

    Long gaps alone prove nothing, since a file of variable rate has them wherever the picture
    stands still. Such a file returns to its full rate as soon as something moves.
    """

    def __init__(self) -> None:
        self._slow_gaps_ms: deque[int] = deque(maxlen=SLOW_GAPS)  # the latest run, with movement
        self._origin = Origin()
        self._last_ms: int | None = None
        self._thumbnail: np.ndarray | None = None  # of the last frame, unless it came in time
        self._slow_gap_ms = 0.0  # the usual gap of the latest run, or 0 if there has been none
        self._was_ever_quick = False

    def add(self, frame: np.ndarray, time_ms: int, origin: Origin) -> None:
        """Take the next grey frame. Its pixels are read only if it is the first, or comes late."""
        gap_ms = None if self._last_ms is None else time_ms - self._last_ms
        before, self._thumbnail = self._thumbnail, None
        self._last_ms, self._origin = time_ms, origin
        if gap_ms is not None and gap_ms <= SLOW_GAP_MS:
            self._was_ever_quick = True
            self._slow_gaps_ms.clear()
            return
        self._thumbnail = cv2.resize(frame, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
        if gap_ms is None or before is None or not _moved(before, self._thumbnail):
            self._slow_gaps_ms.clear()
            return
        self._slow_gaps_ms.append(gap_ms)
        self._slow_gap_ms = median(self._slow_gaps_ms)
        if len(self._slow_gaps_ms) == SLOW_GAPS:
            self._warn()

    def end(self) -> None:
        """End the stream, and be ready for another. One that was slow throughout may be short."""
        if self._slow_gap_ms and not self._was_ever_quick:
            self._warn()
        self._last_ms, self._slow_gap_ms, self._was_ever_quick = None, 0.0, False

    def _warn(self) -> None:
        if not self._origin.is_known_slow:
            log.warning(
                "%s: it has only %.2g frames a second, and actions need at least %d; raise the"
                " camera's frame rate, or give the true rate with --fps if this one is wrong",
                self._origin.name,
                1000 / self._slow_gap_ms,
                MIN_FPS,
            )
        self._origin.is_known_slow = True


def _moved(before: np.ndarray, after: np.ndarray) -> bool:
    return int(np.count_nonzero(cv2.absdiff(before, after) >= MOVED_LEVELS)) >= MOVED_PIXELS
