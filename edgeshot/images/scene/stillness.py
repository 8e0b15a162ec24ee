"""Noticing when a stream has come to rest, so that what stays can be taken for the ground."""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.images.arrays import logarithm
from edgeshot.media.picture import stretched

STAY_MS = 2000
SIDE = 32  # frames are compared at this size, which averages their noise away
MIN_CHANGE = 0.1  # of the logarithm of a pixel's brightness
MIN_CHANGED_PIXELS = 8  # a thing of a sixth of the frame's height covers about 20


class StillnessDetector:
    """Picks a stream's first frame, and then one frame of each view that stays for STAY_MS."""

    def __init__(self) -> None:
        self._view: np.ndarray | None = None  # as it was when it last changed,
        self._since_ms = 0  # which was then
        self._is_picked = True

    def picks(self, pixels: np.ndarray, time_ms: int) -> bool:
        view = logarithm(cv2.cvtColor(stretched(pixels, SIDE), cv2.COLOR_RGB2GRAY) / 255)
        if self._view is None:
            self._view = view
            return True
        if np.count_nonzero(np.abs(view - self._view) > MIN_CHANGE) >= MIN_CHANGED_PIXELS:
            self._view, self._since_ms, self._is_picked = view, time_ms, False
        elif not self._is_picked and time_ms - self._since_ms >= STAY_MS:
            self._is_picked = True
            return True
        return False
