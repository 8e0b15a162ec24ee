"""Finding a television by its cuts: one rectangle that changes all at once, again and again.

No threshold could keep its actors out, since they make real gestures.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from edgeshot.media.crop import WHOLE, Crop
from edgeshot.sparse.state import FRAME_PARTS

SIDE = 85  # of the thumbnails that are compared; it divides FRAME_PARTS
CHANGED_LEVELS = 14
LEAST_AREA, MOST_AREA = 0.006, 0.5  # of the frame; more is a lamp, or the camera's exposure
CUT_FILL = 0.6  # of its rectangle changes in a cut,
CALM_FILL = 0.25  # and under this much in the frames before and after
LEAST_CUTS = 4  # in one place, which make a screen
EDGE_SLACK = 2  # pixels of a thumbnail, by which those may differ
MOST_CANDIDATES = 32


class ScreenFinder:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._changes: deque[np.ndarray] = deque(maxlen=3)
        self._cuts: dict[tuple[int, ...], int] = {}  # by left, top, right and bottom

    def add(self, frame: np.ndarray) -> bool:
        """Take the next grey frame. Returns whether it has shown a cut."""
        small = cv2.resize(frame, (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
        if self._last is not None:
            self._changes.append((cv2.absdiff(small, self._last) >= CHANGED_LEVELS).view(np.uint8))
        self._last = small
        if len(self._changes) < 3 or not (edges := _cut_in(*self._changes)):
            return False
        near = (each for each in self._cuts if np.abs(np.subtract(each, edges)).max() <= EDGE_SLACK)
        edges = next(near, edges)
        if edges not in self._cuts and len(self._cuts) == MOST_CANDIDATES:
            del self._cuts[min(self._cuts, key=self._cuts.__getitem__)]
        self._cuts[edges] = self._cuts.get(edges, 0) + 1
        return True

    def screens(self) -> np.ndarray:
        """A row of edges for each, in FRAME_PARTS."""
        found = [edges for edges, cuts in self._cuts.items() if cuts >= LEAST_CUTS]
        return np.array(found, int).reshape(-1, 4) * (FRAME_PARTS // SIDE)

    def covers(self, box: Sequence[float]) -> bool:
        """Whether a mover's box lies on one of them."""
        x, y, width, height = box
        edges = FRAME_PARTS * np.array([x, y, x + width, y + height])
        return any(_is_within(edges, screen) for screen in self.screens())


def keep_screens(table: np.ndarray, found: np.ndarray) -> None:
    """Add those that are new to `Learnt.screens`, as far as it has room."""
    kept = [np.array(each) for each in table.tolist() if any(each)]
    for edges in sorted(found, key=lambda each: -np.prod(each[2:] - each[:2])):
        if len(kept) < len(table) and not any(_is_within(edges, each) for each in kept):
            table[len(kept)] = tuple(edges)
            kept.append(edges)


def recrop(table: np.ndarray, old: Crop | None, new: Crop | None) -> None:
    """Give `Learnt.screens` in parts of another crop. One that lies outside it is dropped."""
    was, now = (np.reshape(each or WHOLE, (2, 2)) for each in (old, new))
    corners = np.reshape(table.tolist(), (-1, 2, 2)) / FRAME_PARTS * was[1] + was[0]
    corners = np.rint(FRAME_PARTS * ((corners - now[0]) / now[1]).clip(0, 1)).astype(int)
    table[:] = [(*near, *far) if all(near < far) else (0, 0, 0, 0) for near, far in corners]


def _is_within(edges: np.ndarray, screen: np.ndarray) -> bool:
    return bool(((screen - edges) * (1, 1, -1, -1)).max() <= EDGE_SLACK * FRAME_PARTS / SIDE)


def _cut_in(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> tuple[int, ...] | None:
    if not LEAST_AREA * CUT_FILL * now.size <= cv2.countNonZero(now):
        return None
    joined = cv2.morphologyEx(now, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    blobs = cv2.connectedComponentsWithStats(joined)[2][1:]
    for x, y, width, height, _ in blobs.tolist():
        if LEAST_AREA <= width * height / now.size <= MOST_AREA:
            fills = [each[y : y + height, x : x + width].mean() for each in (before, now, after)]
            if fills[1] >= CUT_FILL and max(fills[0], fills[2]) < CALM_FILL:
                return x, y, x + width, y + height
    return None
