"""A model that gives its one label only to a picture with nothing wrong in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgeshot.errors import InputError
from edgeshot.images.cells.job import CellsJob, Explanation
from edgeshot.images.cells.state import Work
from edgeshot.images.cells.tables import Shapes, box_of, bytes_of, pictures_of
from edgeshot.images.defects import patches
from edgeshot.images.defects.patches import CELLS, FEWEST_GOOD, PATCH, PLACES, SIDE, VALUES
from edgeshot.images.job import DEFECTS
from edgeshot.images.lessons import Frame, Lessons
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.media.crop import Crop
from edgeshot.media.picture import stretched
from edgeshot.model.results import Prediction

MOST_GOOD = 64  # each is compared with every other


@dataclass(frozen=True)
class Defects(CellsJob):
    """Its background is bad pictures, which lower its limit."""

    name = DEFECTS
    shapes = Shapes(SIDE, VALUES, CELLS * CELLS, CELLS, CELLS * CELLS)
    needs_frames = True

    @classmethod
    def _from(cls, lessons: Lessons) -> Defects:
        if len(lessons.classes) > 1:
            raise InputError(
                "a model of defects has one label, for good pictures; calibrate with bad ones"
            )
        cls._require_room(lessons, MOST_GOOD)
        job = cls(lessons, cls._tables_for(lessons, cls._rows_of(lessons)))
        if lessons.classes:
            job.tables.pictures[:] = job.row_pictures()
            patches.measure_limit(job.tables, job.new_work())
        return job

    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        return stretched(pixels, FRAME_SIDE)

    def row_pictures(self) -> np.ndarray:
        albums = *self.lessons.classes, self.lessons.background
        pictures = [_picture_of(view) for album in albums for view in self.views_of(album)]
        return np.array(pictures, np.uint8).reshape(-1, bytes_of(SIDE * SIDE))

    def example_from(self, row: np.void, rgb: np.ndarray) -> Frame:
        return Frame(stretched(rgb, FRAME_SIDE), 0)

    def _judged(self, views: Iterable[np.ndarray], work: Work) -> Iterator[Crop | None]:
        for view in views:
            patches.judge(self.tables, work, _picture_of(view))
            yield box_of(work.areas[0])

    def explain(self, view: np.ndarray, prediction: Prediction) -> Explanation:
        work = self.new_work()
        box = next(self._judged([view], work))
        distances = np.sqrt(work.totals[0, : PLACES * PLACES]).reshape(PLACES, PLACES)
        heat = (distances / max(self.tables.header["limit"][0], 1) - 0.5).clip(0, 1)
        box = None if prediction.label else box
        return Explanation(prediction, view, box, np.pad(heat, PATCH // 2), "Unlike any good one")

    def described(self) -> dict[str, Any]:
        return {"looks_at": "each patch of the picture"}

    def lacks(self, class_id: int) -> str | None:
        more = FEWEST_GOOD - len(self.lessons.classes[class_id])
        return f"it needs {more} more good picture{'s' * (more > 1)}" if more > 0 else None


def _picture_of(view: np.ndarray) -> np.ndarray:
    picture: np.ndarray = pictures_of(stretched(view, SIDE)[None])[0]
    return picture


JOB = Defects
