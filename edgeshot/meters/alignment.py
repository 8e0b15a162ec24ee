"""How the camera has moved since a meter's first photo, from landmarks around the digits.

Lengths are in pixels of a photo that has been shrunk to LONG_SIDE.
"""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.images.arrays import logarithm
from edgeshot.meters.row import Move, Row

LONG_SIDE = 320
NOISE_BLUR, LIGHT_BLUR = 1.0, 6.0  # detail is what lies between these, in the logarithm

CORNER_WINDOW = 5  # pixels, over which a corner's strength is measured
MAX_LANDMARKS, MIN_LANDMARKS = 40, 6  # with fewer, the face is too plain to align by
RADIUS = 10  # of the square patch around a landmark
MIN_CORNER = 0.02  # a landmark's strength as a corner, as a share of the strongest's
MIN_CONTRAST = 0.015  # the standard deviation of its detail

REACH = 32  # how far a landmark is sought
MIN_CORRELATION = 0.6
MAX_ERROR = 1.5  # a landmark agrees with a move that brings it this near
MIN_AGREEING, MIN_AGREEING_SHARE = 4, 0.25
MAX_TURN = 0.15  # how far `Move.turn` may be from 1: about 8 degrees, or a zoom of 15%


def shrunk(grey: np.ndarray) -> np.ndarray:
    """Resize a photo so that its long side is LONG_SIDE."""
    size = (max(round(side * LONG_SIDE / max(grey.shape)), 1) for side in grey.shape[::-1])
    return cv2.resize(grey, tuple(size), interpolation=cv2.INTER_AREA)


class Landmarks:
    """Patches of the first photo, which has been `shrunk`. The digits change, so they give none."""

    def __init__(self, reference: np.ndarray, row: Row) -> None:
        self.reference, detail = reference, _detail(reference)
        allowed = np.zeros_like(reference)
        allowed[RADIUS:-RADIUS, RADIUS:-RADIUS] = 1
        corners = row.corners().ravel() * reference.shape[1]
        outline = cv2.convexHull(np.c_[corners.real, corners.imag].astype(np.int32))
        cv2.fillConvexPoly(allowed, outline, (0,))
        cv2.polylines(allowed, [outline], True, (0,), 2 * RADIUS)
        found = cv2.goodFeaturesToTrack(
            detail, MAX_LANDMARKS, MIN_CORNER, 2 * RADIUS, mask=allowed, blockSize=CORNER_WINDOW
        )
        points = [] if found is None else found.reshape(-1, 2).astype(int).tolist()
        patches = {(x, y): _around(detail, x, y, RADIUS) for x, y in points}
        self._patches = {at: patch for at, patch in patches.items() if patch.std() >= MIN_CONTRAST}

    @property
    def points(self) -> list[tuple[int, int]]:
        return list(self._patches)

    @property
    def are_enough(self) -> bool:
        return len(self._patches) >= MIN_LANDMARKS

    def move_in(self, grey: np.ndarray) -> Move | None:
        """Return the move that enough landmarks agree on, or None if there is none."""
        detail, before, after = np.pad(_detail(shrunk(grey)), REACH), [], []
        for (x, y), patch in self._patches.items():
            area = _around(detail, x + REACH, y + REACH, RADIUS + REACH)
            if min(area.shape) >= len(patch):
                _, best, _, (right, down) = cv2.minMaxLoc(
                    cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED)
                )
                if best >= MIN_CORRELATION:
                    before.append((x, y))
                    after.append((x + right - REACH, y + down - REACH))
        needed = max(MIN_AGREEING, MIN_AGREEING_SHARE * len(self._patches))
        if len(before) < needed:
            return None
        pairs = np.array([before, after], np.float32) + 0.5  # the middles of the pixels
        matrix, agrees = cv2.estimateAffinePartial2D(
            pairs[0], pairs[1], ransacReprojThreshold=MAX_ERROR
        )
        if matrix is None or agrees.sum() < needed:
            return None
        move = Move(complex(*matrix[:, 0]), complex(*matrix[:, 2]) / self.reference.shape[1])
        return move if abs(move.turn - 1) <= MAX_TURN else None


def has_detail(grey: np.ndarray) -> bool:
    """Whether a photo shows anything, as one in the dark or through a misted lens does not."""
    return bool(_detail(shrunk(grey)).std() >= MIN_CONTRAST)


def _detail(grey: np.ndarray) -> np.ndarray:
    seen = logarithm(grey / np.float32(255))
    return cv2.GaussianBlur(seen, (0, 0), NOISE_BLUR) - cv2.GaussianBlur(seen, (0, 0), LIGHT_BLUR)


def _around(plane: np.ndarray, x: int, y: int, radius: int) -> np.ndarray:
    return plane[y - radius : y + radius + 1, x - radius : x + radius + 1]
