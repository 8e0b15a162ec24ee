"""Where a part of a meter is in a photo.

A point is x + y * 1j, with y downward. Points and lengths are in widths of the photo, so that they
hold at any resolution.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.kernels.pose import Pose
from edgeshot.meters.kernels import sampling
from edgeshot.meters.kernels.sampling import GREY_FORMAT, LUMA, Q16_ONE, RGB_FORMAT, Photo


class Box(NamedTuple):
    """A parallelogram. In a mirrored photo, its sides have the other handedness."""

    centre: complex
    across: complex  # from its left edge to its right
    down: complex  # from its top edge to its bottom

    @classmethod
    def of(cls, pose: Pose) -> Box:
        return cls(*(np.array(pose, float) / Q16_ONE).view(complex).tolist())

    @property
    def pose(self) -> Pose:
        return Pose(*(round(Q16_ONE * part) for z in self for part in (z.real, z.imag)))

    @property
    def is_mirrored(self) -> bool:
        return (self.down / self.across).imag < 0

    def at(self, point: complex | np.ndarray) -> np.ndarray:
        """Where a point of its own is, whose x and y run from -0.5 to 0.5 between its edges."""
        return np.asarray(self.centre + np.real(point) * self.across + np.imag(point) * self.down)

    def corners(self) -> np.ndarray:
        """Clockwise from its top left."""
        return self.at(np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2)

    def shifted(self, by: complex) -> Box:
        """In shares of its own sides."""
        return self._replace(centre=complex(self.at(by)))

    def resized(self, width: float, height: float) -> Box:
        return Box(self.centre, self.across * width, self.down * height)

    def cut(self, photo: Photo, rows: int, columns: int, channel: int = LUMA) -> np.ndarray:
        plane = np.empty((rows, columns), np.uint8)
        sampling.cut(photo, self.pose, channel, plane)
        return plane


def as_photo(pixels: np.ndarray) -> Photo:
    """From uint8, grey or RGB."""
    rows = np.require(pixels, requirements=["C", "W"]).reshape(len(pixels), -1)
    return Photo(rows, pixels.shape[1], GREY_FORMAT if pixels.ndim == 2 else RGB_FORMAT)
