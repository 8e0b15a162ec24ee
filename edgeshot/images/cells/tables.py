"""The kernels' tables on this machine, and RGB as their pictures."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

from edgeshot.images.cells.state import CELL, CHANNELS, UNIT, Learnt, Work
from edgeshot.kernels.layout import dtype_of, tables_in
from edgeshot.media.crop import Crop


class Shapes(NamedTuple):
    """What sizes a job's tables."""

    side: int  # of a row's picture
    grid_values: int  # that a row keeps
    most_cells: int  # of a grid that is worked on
    most_columns: int
    totals: int
    halved_bytes: int = 0

    def sizes(self, capacity: int, discriminants: int = 0) -> dict[str, int]:
        return {
            "CAPACITY": max(capacity, 1),
            "DISCRIMINANTS": discriminants,
            "WEIGHTS": self.grid_values + 1,
            "GRID_VALUES": self.grid_values,
            "PICTURE_BYTES": bytes_of(self.side**2),
            "WIDEST": CELL * self.most_columns,
            "TOTALS": self.totals,
            "CELL_VALUES": CHANNELS * self.most_cells,
            "SAMPLED_BYTES": bytes_of(CELL * CELL * self.most_cells),
            "HALVED_BYTES": self.halved_bytes,
        }


def bytes_of(pixels: int) -> int:
    return pixels * 3 // 2


def new_learnt(sizes: dict[str, int]) -> Learnt:
    return tables_in(Learnt, np.zeros((), dtype_of(Learnt, sizes)))


def new_work(dtype: np.dtype) -> Work:
    return tables_in(Work, np.zeros((), dtype))


def pictures_of(rgb: np.ndarray) -> np.ndarray:
    """From uint8 (pictures, rows, columns, 3), whose sides are even, to a run of bytes for each."""
    count, rows, columns, _ = rgb.shape
    luma, *chroma = cv2.split(cv2.cvtColor(rgb.reshape(-1, columns, 3), cv2.COLOR_RGB2YCrCb))
    half = columns // 2, count * rows // 2
    planes = [luma, *(cv2.resize(each, half, interpolation=cv2.INTER_AREA) for each in chroma)]
    return np.concatenate([each.reshape(count, -1) for each in planes], axis=1)


def rgb_of(picture: np.ndarray, side: int) -> np.ndarray:
    """The inverse, for one square picture."""
    luma, chroma = picture[: side * side], picture[side * side :].reshape(2, side // 2, -1)
    planes = [luma.reshape(side, side), *(cv2.resize(each, (side, side)) for each in chroma)]
    return cv2.cvtColor(np.dstack(planes), cv2.COLOR_YCrCb2RGB)


def area_of(box: Crop) -> tuple[int, ...]:
    """The fields of a `state.Area`."""
    left, top, width, height = (round(UNIT * each) for each in box)
    return left, top, max(width, 1), max(height, 1)


def box_of(area: Any) -> Crop | None:
    return Crop(*(round(each / UNIT, 4) for each in area.item())) if area["width"] else None
