"""Choosing the patches of a meter's first photo by which later ones are aligned to it."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from edgeshot.kernels.integers import LARGEST_INT8
from edgeshot.meters.boxes import Box, as_photo
from edgeshot.meters.kernels import alignment
from edgeshot.meters.kernels.state import LANDMARK_RADIUS, LANDMARK_SIDE

LONG_SIDE = 320  # of the first photo as it is kept. Photos are aligned at half of that.
MAX_LANDMARKS, MIN_LANDMARKS = 40, 6  # with fewer, the face is too plain to align by
CORNER_WINDOW = 3  # pixels, over which a corner's strength is measured
MIN_CORNER = 0.01  # a landmark's strength as a corner, as a share of the strongest's
MIN_CONTRAST = 3  # its standard deviation, in grey levels
NEAR = 0.25  # in widths of the photo: a corner this far from every part counts half
DARKNESS = 30  # grey levels that are added before the logarithm, so that noise makes no corner


def reference_of(grey: np.ndarray) -> np.ndarray:
    """Resize a photo so that its long side is LONG_SIDE."""
    size = (max(round(side * LONG_SIDE / max(grey.shape)), 1) for side in grey.shape[::-1])
    return cv2.resize(grey, tuple(size), interpolation=cv2.INTER_AREA)


def shrunk_shape(reference: np.ndarray) -> tuple[int, int]:
    rows, columns = (max(side // 2, LANDMARK_SIDE) for side in reference.shape)
    return rows, columns


def chosen(reference: np.ndarray, parts: Sequence[Box]) -> tuple[np.ndarray, np.ndarray]:
    """Each one's top left, and its patch. The parts change, so they give none."""
    shrunk = np.empty(shrunk_shape(reference), np.uint8)
    alignment.shrink(as_photo(reference), shrunk)
    is_free, reach = np.zeros_like(shrunk), LANDMARK_RADIUS
    is_free[reach:-reach, reach:-reach] = 1
    for corners in (part.corners() * shrunk.shape[1] for part in parts):
        outline = np.c_[corners.real, corners.imag].astype(np.int32)
        cv2.fillConvexPoly(is_free, outline, (0,))
        cv2.polylines(is_free, [outline], True, (0,), reach)
    logarithm = np.log(shrunk + np.float32(DARKNESS))
    found = cv2.goodFeaturesToTrack(
        logarithm, 0, MIN_CORNER, 2 * reach, mask=is_free, blockSize=CORNER_WINDOW
    )
    x, y = np.empty((2, 0), int) if found is None else found.reshape(-1, 2).T.astype(int)
    apart = np.abs((x + 1j * y)[:, None] / shrunk.shape[1] - [part.centre for part in parts]).min(
        axis=1
    )
    worth = cv2.cornerMinEigenVal(logarithm, CORNER_WINDOW)[y, x] ** 0.5 / (1 + (apart / NEAR) ** 2)
    patches = np.lib.stride_tricks.sliding_window_view(shrunk, (LANDMARK_SIDE,) * 2)[
        y - reach, x - reach
    ]
    order = np.argsort(-worth, kind="stable")
    order = order[patches[order].std(axis=(1, 2)) >= MIN_CONTRAST][:MAX_LANDMARKS]
    order = order[: len(order) * (len(order) >= MIN_LANDMARKS)]
    return np.c_[x, y][order] - reach, np.array(
        [_centred(each) for each in patches[order]], np.int8
    )


def _centred(patch: np.ndarray) -> np.ndarray:
    """It fills int8, and its sum is exactly zero, so that a photo's brightness has no say."""
    values = patch - patch.mean()
    sums = np.rint(np.cumsum(values * (LARGEST_INT8 - 1) / np.abs(values).max()))
    return np.diff(sums, prepend=0).reshape(patch.shape)
