"""One meter before one camera: a photo -> its row's cells -> their probabilities."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.errors import InputError
from edgeshot.media.clip import to_grey
from edgeshot.media.picture import Picture, WorkingPicture, shown_pixels
from edgeshot.meters import features, network
from edgeshot.meters.alignment import LONG_SIDE, Landmarks, has_detail, shrunk
from edgeshot.meters.reading import blanks_in, clarity, combined, glare_in
from edgeshot.meters.row import Marks, Row, cells_of, centred, fitted
from edgeshot.synthetic.cells import HEIGHT, WIDTH

# A cell is classified from several views, of which the first is the cell itself. Each is a shift
# along the row, a width and a height, in cells.
VIEWS = [
    (0, 1, 1),
    *((shift, 0.8, 1) for shift in (-0.08, 0, 0.08)),
    *((shift, 0.88, 0.9) for shift in (-0.16, 0, 0.16)),
]
MAX_ASPECT_CHANGE = 0.03
# On a plain face, a new digit this likely beside the row means that the camera has moved.
DIGIT_BESIDE = 0.6

MOVED = "the camera has moved too far, or the meter is hidden"
DARK = "the photo is too dark or too blurred"
RESHAPED = "the photo has another shape than the first"


class Detection(NamedTuple):
    """What was found in one photo."""

    row: Row
    views: np.ndarray  # uint8, (len(VIEWS), places, HEIGHT, WIDTH)
    problem: str | None = None  # if so, the row is the first photo's, and has no cells
    is_hidden: tuple[bool, ...] = ()  # for each place, by glare

    @property
    def cells(self) -> np.ndarray:
        return self.views[0]

    def usable_cells(self, weights: np.ndarray) -> np.ndarray:
        """Return the cells to learn from: those that are neither hidden nor leading blanks."""
        if self.problem:
            return self.cells
        blanks = len(blanks_in(combined(classified(self.views, weights)), self.cells))
        return self.cells[blanks:][np.logical_not(self.is_hidden[blanks:])]


class Face:
    """The row in the first photo, and the landmarks by which to find it in others."""

    def __init__(self, reference: np.ndarray, row: Row, is_white: bool) -> None:
        """It `is_white` if its cells were burnt out already, so that glare cannot be told."""
        self.row, self.landmarks, self.is_white = row, Landmarks(reference, row), is_white

    @classmethod
    def marked(cls, grey: np.ndarray, marks: Marks, places: int, weights: np.ndarray) -> Face:
        found = fitted(grey, marks, places, lambda cells: clarity(classified(cells, weights)))
        cells = cells_of(grey, [found])[0]
        if not has_detail(np.hstack(list(cells))):
            raise InputError(f"no digits show between those marks, or {DARK}")
        return cls(shrunk(grey), found, bool(glare_in(cells).any()))

    def detect(self, grey: np.ndarray, weights: np.ndarray) -> Detection:
        """Find the row in a photo, or say why it cannot be found."""
        (height, width), (own_height, own_width) = grey.shape, self.landmarks.reference.shape
        if abs(height / width * own_width - own_height) > MAX_ASPECT_CHANGE * own_height + 1:
            return self._lost(RESHAPED)
        if not self.landmarks.are_enough:
            found = centred(grey, self.row, lambda cells: clarity(classified(cells, weights)))
            before = digits_beside(self.landmarks.reference, self.row, weights)
            if np.any(digits_beside(grey, found, weights) & ~before):
                return self._lost(MOVED)
        elif (move := self.landmarks.move_in(grey)) is None:
            return self._lost(MOVED if has_detail(grey) else DARK)
        else:
            found = self.row.moved(move)
        if not found.is_inside(grey):
            return self._lost(MOVED)
        views = views_of(grey, found)
        glare = glare_in(views[0])
        is_glare_telling = not (self.is_white or glare.all())
        return Detection(found, views, None, tuple(glare & is_glare_telling))

    def _lost(self, problem: str) -> Detection:
        return Detection(self.row, np.empty((len(VIEWS), 0, HEIGHT, WIDTH), np.uint8), problem)


def digits_beside(grey: np.ndarray, row: Row, weights: np.ndarray) -> np.ndarray:
    """Return whether there is a digit just before the row, and just after it."""
    beside = row._replace(first=row.first - row.pitch, last=row.last + row.pitch, places=2)
    seen = combined(classified(views_of(grey, beside), weights))
    return clarity(seen[:, None]) > np.log(DIGIT_BESIDE)


def views_of(grey: np.ndarray, row: Row) -> np.ndarray:
    """Return uint8 (len(VIEWS), places, HEIGHT, WIDTH)."""
    return cells_of(grey, [row.shifted(shift, 0).scaled(*size) for shift, *size in VIEWS])


def views_of_cell(cell: np.ndarray) -> np.ndarray:
    """The same for a picture that is one cell."""
    height = len(cell) / cell.shape[1]
    middle = complex(1, height) / 2
    return views_of(cell, Row(middle, middle, 1, 1, height))


def photo_of(picture: Picture) -> np.ndarray:
    """Read a picture as uint8, grey or RGB, with ample detail."""
    if isinstance(picture, WorkingPicture):
        return picture.pixels
    return shown_pixels(picture, None, LONG_SIDE)


def grey_of(picture: Picture) -> np.ndarray:
    return to_grey(photo_of(picture))


def classified(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Turn cells, (..., HEIGHT, WIDTH), into probabilities, (..., OUTCOMES)."""
    with one_thread():
        rows = features.of_cells(cells.reshape(-1, *cells.shape[-2:]))
        return network.probabilities(weights, rows).reshape(*cells.shape[:-2], -1)
