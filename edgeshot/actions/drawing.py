"""A small drawing to know an example of an action by. It is made of motion, never of a frame."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from edgeshot.motion.zones import ZONES_ACROSS

SIDE = 56  # pixels
FRAMING_SHARE = 0.1  # the drawing is framed around the cells with this share of the most motion
MOVEMENT_SHAPE, MOST_PARTS = (16, 24, 24), 32  # its frames; and the parts that they are picked from
TRAIL, EARLIEST_COLOUR = 0.4, 40
DIRECTIONS = 8
ARROW_COLOUR = (255, 213, 0)
ARROW_HEAD = 0.4  # of its length


class Drawing(NamedTuple):
    picture: np.ndarray  # uint8, SIDE x SIDE x 3 RGB
    movement: np.ndarray  # uint8, MOVEMENT_SHAPE: how much moved where, in each part of the clip


class MotionHistory:
    """Where a clip moved, as brightness, and when, as a colour from blue (early) to red (late)."""

    def __init__(self) -> None:
        self._start(0, 0)

    def _start(self, *shape: int) -> None:
        self._amounts, self._timed_amounts = np.zeros((2, *shape))
        self._moments, self._moments_a_part = 0, 1
        self._parts: list[np.ndarray] = []  # the amounts of each run of moments

    def add(self, motion: np.ndarray) -> None:
        """Take in one `Sighting`'s motion."""
        amounts = np.abs(motion, dtype=float).sum(axis=2)
        if amounts.shape != self._amounts.shape:
            self._start(*amounts.shape)
        if not amounts.any():  # stillness before and after takes none of the colours
            return
        self._amounts += amounts
        self._timed_amounts += (self._moments + 0.5) * amounts
        if self._moments == MOST_PARTS * self._moments_a_part:
            self._parts = [a + b for a, b in zip(self._parts[::2], self._parts[1::2], strict=True)]
            self._moments_a_part *= 2
        if self._moments % self._moments_a_part:
            self._parts[-1] += amounts
        else:
            self._parts.append(amounts.astype(np.float32))
        self._moments += 1

    def drawing(self) -> Drawing:
        if not self._moments:
            return Drawing(blank(), np.zeros(MOVEMENT_SHAPE, np.uint8))
        shares = self._amounts / self._amounts.max()
        times = self._timed_amounts / np.maximum(self._amounts, 1) / self._moments
        image = (_colours_of(times) * np.sqrt(shares)[..., None]).astype(np.uint8)

        left, top, width, height = cv2.boundingRect((shares >= FRAMING_SHARE).astype(np.uint8))

        def framed(plane: np.ndarray, side: int) -> np.ndarray:
            zoom = side / (max(width, height) + 2)  # with a cell's margin on each side
            x, y = ((side - 1) - zoom * (2 * np.array([left, top]) + (width, height) - 1)) / 2
            return cv2.warpAffine(plane, np.array([[zoom, 0, x], [0, zoom, y]]), (side, side))

        count, side, _ = MOVEMENT_SHAPE
        picks = ((np.arange(count) + 0.5) * len(self._parts) / count).astype(int)
        parts = np.array([framed(self._parts[each], side) for each in picks])
        movement = 255 * np.sqrt(parts / max(parts.max(), 1e-6))
        return Drawing(framed(image, SIDE), movement.astype(np.uint8))


def _colours_of(times: np.ndarray) -> np.ndarray:
    """From 0 to 1. The darkest blue and red are left out, since they hardly show on black."""
    levels = (EARLIEST_COLOUR + (255 - 2 * EARLIEST_COLOUR) * times).astype(np.uint8)
    return cv2.applyColorMap(levels, cv2.COLORMAP_JET)[..., ::-1]


def frames_of(movement: np.ndarray) -> np.ndarray:
    """RGB, in the drawing's colours. Each leaves a short trail."""
    colours = _colours_of(np.linspace(0, 1, len(movement))[:, None])[:, None]
    frames = colours * (movement[..., None] / 255)
    for index in range(1, len(frames)):
        frames[index] = np.maximum(frames[index], TRAIL * frames[index - 1])
    return np.asarray(frames, np.uint8)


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
