"""The part of a frame to look at."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgeshot.errors import InputError
from edgeshot.media.fractions import four_fractions

MILLION = 1_000_000
ROUNDING_TOLERANCE = 1e-6  # in floating point, fractions that add up to 1 may exceed it


class Crop(NamedTuple):
    """A rectangle in fractions of the frame, measured from its top left corner."""

    x: float
    y: float
    width: float
    height: float

    def __str__(self) -> str:
        return ",".join(f"{value:g}" for value in self)

    def of(self, frame: np.ndarray) -> np.ndarray:
        """Return a contiguous copy of this part of `frame`."""
        left, top, right, bottom = self.box(frame.shape[1], frame.shape[0])
        return frame[top:bottom, left:right].copy()

    def box(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Return (left, top, right, bottom) in a frame of this size. It has at least one pixel."""
        left, top, right, bottom = self.in_millionths()
        (left, right), (top, bottom) = _span(left, right, width), _span(top, bottom, height)
        return left, top, right, bottom

    def around(self, part: Sequence[float]) -> Crop:
        """Return a part of this crop in fractions of the frame."""
        own = np.multiply(part, self[2:] * 2) + np.array([self.x, self.y, 0, 0])
        return Crop(*own.round(6).tolist())

    def in_millionths(self) -> list[int]:
        """Return the left, top, right and bottom edges in millionths of the frame.

        The C library is given these integers, so that it picks the same pixels as Python.
        """
        ends = self.x, self.y, self.x + self.width, self.y + self.height
        return [min(round(MILLION * end), MILLION) for end in ends]


WHOLE = Crop(0, 0, 1, 1)

CropLike = Sequence[float] | str | None


def as_crop(value: CropLike, noun: str = "crop") -> Crop | None:
    """Return a checked `Crop` from four numbers or the text "X,Y,W,H", or None for None."""
    if value is None:
        return None
    crop = Crop(*four_fractions(value, f"a {noun} is four numbers, X,Y,W,H"))
    for start, length in ((crop.x, crop.width), (crop.y, crop.height)):
        if not (start >= 0 and length > 0 and start + length <= 1 + ROUNDING_TOLERANCE):
            raise InputError(
                f"the {noun} {crop} is not inside the frame; X,Y,W,H are fractions from 0 to 1,"
                " or percentages such as 25%"
            )
    return crop


def _span(start: int, end: int, pixels: int) -> tuple[int, int]:
    """Convert two edges from millionths to a range of pixels that is not empty."""
    first, last = ((pixels * millionths + MILLION // 2) // MILLION for millionths in (start, end))
    first = min(first, pixels - 1)
    return first, max(last, first + 1)
