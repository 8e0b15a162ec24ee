"""A small drawing to know an example of an action by. It is made of motion, never of a frame."""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.motion.zones import ZONES_ACROSS

SIDE = 56  # pixels
FRAMING_SHARE = 0.1  # the drawing is framed around the cells with this share of the most motion
DIRECTIONS = 8
ARROW_COLOUR = (255, 213, 0)
ARROW_HEAD = 0.4  # of its length


class MotionHistory:
    """Where a clip moved, as brightness, and when, as a colour from blue (early) to red (late)."""

    def __init__(self) -> None:
        self._amounts = self._timed_amounts = np.zeros((0, 0))
        self._moments = 0

    def add(self, motion: np.ndarray) -> None:
        """Take in one `Sighting`'s motion."""
        amounts = np.abs(motion, dtype=float).sum(axis=2)
        if amounts.shape != self._amounts.shape:
            self._amounts, self._timed_amounts = np.zeros((2, *amounts.shape))
            self._moments = 0
        if amounts.any():  # stillness before and after takes none of the colours
            self._amounts += amounts
            self._timed_amounts += (self._moments + 0.5) * amounts
            self._moments += 1

    def drawing(self) -> np.ndarray:
        """uint8, SIDE x SIDE x 3 RGB."""
        if not self._moments:
            return blank()
        shares = self._amounts / self._amounts.max()
        times = self._timed_amounts / np.maximum(self._amounts, 1) / self._moments
        colours = cv2.applyColorMap((255 * times).astype(np.uint8), cv2.COLORMAP_JET)[..., ::-1]
        image = (colours * np.sqrt(shares)[..., None]).astype(np.uint8)

        left, top, width, height = cv2.boundingRect((shares >= FRAMING_SHARE).astype(np.uint8))
        zoom = SIDE / (max(width, height) + 2)  # with a cell's margin on each side
        x, y = ((SIDE - 1) - zoom * (2 * np.array([left, top]) + (width, height) - 1)) / 2
        return cv2.warpAffine(image, np.array([[zoom, 0, x], [0, zoom, y]]), (SIDE, SIDE))


def blank() -> np.ndarray:
    return np.zeros((SIDE, SIDE, 3), np.uint8)


def flow_by_zone(zones: np.ndarray, flows: np.ndarray) -> np.ndarray:
    """A star of arrows in each zone, each as long as the flow there in its direction.

    `flows` are complex, rightward + 1j x downward, with a row for each of `zones`.
    """
    turns = np.rint(np.angle(flows) / (2 * np.pi) * DIRECTIONS).astype(int) % DIRECTIONS
    totals = np.zeros((ZONES_ACROSS**2, DIRECTIONS))
    np.add.at(totals, (zones[:, None] % len(totals), turns), np.abs(flows))
    image, width = blank(), SIDE / ZONES_ACROSS
    for (zone, turn), share in np.ndenumerate(totals / max(totals.max(), 1)):
        row, column = divmod(zone, ZONES_ACROSS)
        centre = complex(column + 0.5, row + 0.5) * width
        tip = centre + np.sqrt(share) * width / 2 * np.exp(2j * np.pi * turn / DIRECTIONS)
        start, end = ((round(point.real), round(point.imag)) for point in (centre, tip))
        cv2.arrowedLine(image, start, end, ARROW_COLOUR, 1, cv2.LINE_AA, tipLength=ARROW_HEAD)
    return image
