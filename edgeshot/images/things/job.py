"""A model that searches a picture for things."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from math import ceil, sqrt
from typing import Any

import cv2
import numpy as np

from edgeshot.errors import MediaError
from edgeshot.images.cells.job import CellsJob, Explanation
from edgeshot.images.cells.state import CHANNELS, NO_CLASS, UNIT, Area, Size, Work
from edgeshot.images.cells.tables import Shapes, area_of, box_of, pictures_of
from edgeshot.images.job import THINGS
from edgeshot.images.lessons import Frame, Lessons
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.things import searching, templates
from edgeshot.images.things.isolating import BOX_SHARE, SIDE
from edgeshot.images.things.searching import FINEST_CELLS, WIDEST_ASPECT
from edgeshot.images.things.templates import SURELY_ONE, TEMPLATE_CELLS
from edgeshot.kernels.integers import Q8_ONE
from edgeshot.kernels.layout import new_record
from edgeshot.media.crop import Crop
from edgeshot.media.picture import resized
from edgeshot.model.album import Album
from edgeshot.model.results import Prediction

USUAL_ASPECT = 4 / 3  # of a frame from a model file that did not record one
FRAME_LEVEL = 2  # a frame is searched with this level's pixels, which is what examples keep
# A pieced scene is smudged where the things overlap, so the true one may match this much better.
PIECED_DOUBT = 1.25
NO_BOX = "give its box (--box), or show the model the empty scene (calibrate)"


@cache
def shapes_for(finest: int) -> Shapes:
    """With room for this level of a frame of any aspect."""
    cells = FINEST_CELLS >> finest // 2
    longest, shortest = (ceil(sqrt(cells * WIDEST_ASPECT**power)) + 3 for power in (1, -1))
    most = longest * shortest
    totals = (longest + 1) * (shortest + 1)
    return Shapes(SIDE, CHANNELS * TEMPLATE_CELLS, most, longest, totals, CHANNELS * most)


@dataclass(frozen=True)
class Things(CellsJob):
    """Only an example that has a box has a row."""

    name = THINGS
    shapes = shapes_for(0)
    needs_frames = True

    @classmethod
    def _from(cls, lessons: Lessons, finest: int = 0, whole: Lessons | None = None) -> Things:
        """If `lessons` are only some of the `whole`, boxes and the empty scene come from that."""
        cls._require_room(lessons)
        boxes = _boxes_in(whole := whole or lessons)
        rows = [row for row in cls._rows_of(lessons) if row[0] in boxes]
        job = cls(lessons, cls._tables_for(lessons, rows))
        tables, work = job.tables, job.new_work()
        tables.header["finest"] = finest
        for row in job.rows:
            row["box"] = area_of(boxes[row["example_id"]])
        tables.pictures[: len(rows)] = job.row_pictures()
        for example in range(len(rows)):
            templates.make(tables, work, example)
        job._find_rivals(work, whole)
        templates.measure_thresholds(tables)
        return job

    @classmethod
    def shapes_at(cls, finest: int) -> Shapes:
        return shapes_for(finest)

    def for_chip(self, most_rows: int, finest: int) -> Things:
        """Its background has no rows, and so all of that counts."""
        return self._from(self.lessons.without(self._rows_past(most_rows)), finest, self.lessons)

    def _find_rivals(self, work: Work, whole: Lessons) -> None:
        """Search all that it has been shown. Only a row's own box is no rival of its class."""
        rows, lessons = self.rows, self.lessons
        for album in lessons.classes:
            for example_id, view in zip(album.ids, self.views_of(album), strict=True):
                for own in rows[rows["example_id"] == example_id]:
                    matches = self._matches(view, work, own["box"])
                    rows["rival"] = np.maximum(rows["rival"], matches * (matches < SURELY_ONE))
        for view in self.views_of(lessons.background):
            rows["rival"] = np.maximum(rows["rival"], self._matches(view, work, NOWHERE))
        is_found = ~np.isin(rows["example_id"], list(whole.boxes))
        if is_found.any() and whole.empty_id is None and whole.empty_scene is not None:
            view = self._at_aspect(whole.empty_scene, self.aspect)
            doubted = np.minimum(PIECED_DOUBT * self._matches(view, work, NOWHERE), UNIT)
            rows["rival"] = np.maximum(rows["rival"], doubted * is_found)

    def _matches(self, view: np.ndarray, work: Work, avoided: Any) -> np.ndarray:
        picture = pictures_of(view[None])[0]
        searching.search(self.tables, work, picture, Size(*view.shape[:2]), avoided)
        return work.marks[: len(self.rows)]

    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        return self._at_aspect(pixels, pixels.shape[1] / len(pixels))

    def views_of(self, album: Album) -> Iterable[np.ndarray]:
        frames = self.lessons.framed(album)
        return (self._at_aspect(each.pixels, each.aspect or self.aspect) for each in frames)

    def _at_aspect(self, pixels: np.ndarray, aspect: float) -> np.ndarray:
        width, height = self.size_for(aspect)
        if len(pixels) > 2 * height:  # the mean of 4x4 samples, in a tenth of the time of them all
            pixels = cv2.resize(pixels, (2 * width, 2 * height))
        return resized(pixels, width, height)

    def size_for(self, aspect: float) -> tuple[int, int]:
        """The width and the height at which a frame is searched."""
        if not 1 / WIDEST_ASPECT <= aspect <= WIDEST_ASPECT:
            raise MediaError(
                f"things are searched for in pictures whose aspect is up to {WIDEST_ASPECT}:1, and"
                f" this one's is {max(aspect, 1 / aspect):.1f}:1"
            )
        level = max(self.tables.header["finest"][0], FRAME_LEVEL)
        rows, columns = searching.size_at(int(level), round(Q8_ONE * aspect))
        return columns, rows

    @property
    def aspect(self) -> float:
        """Of its first picture that has one."""
        aspects = (
            each.aspect for _, each in sorted(self.lessons.frames.items(), key=lambda p: p[0])
        )
        return next(filter(None, aspects), USUAL_ASPECT)

    def row_pictures(self) -> np.ndarray:
        pictures, rows = np.zeros_like(self.tables.pictures[: len(self.rows)]), self.rows
        work = self.new_work()
        for album in self.lessons.classes:
            for example_id, view in zip(album.ids, self.views_of(album), strict=True):
                for at in np.flatnonzero(rows["example_id"] == example_id):
                    frame, size = pictures_of(view[None])[0], Size(*view.shape[:2])
                    templates.cut_out(frame, size, work, rows[at], pictures[at])
        return pictures

    def example_from(self, row: np.void, rgb: np.ndarray) -> Frame:
        left, top, width, height = np.array(row["box"].item()) * FRAME_SIDE / UNIT
        scales = np.array([width, height]) * UNIT / BOX_SHARE / SIDE
        centre = np.array([left + width / 2, top + height / 2]) - 0.5
        move = np.c_[np.diag(scales), centre - scales * (SIDE - 1) / 2]
        pixels = cv2.warpAffine(rgb, move, (FRAME_SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE)
        return Frame(
            pixels, float(np.clip(row["aspect"] / Q8_ONE, 1 / WIDEST_ASPECT, WIDEST_ASPECT))
        )

    def _judged(self, views: Iterable[np.ndarray], work: Work) -> Iterator[Crop | None]:
        for view in views:
            self._matches(view, work, NOWHERE)
            best = searching.grade_classes(self.tables, work)
            yield box_of(work.areas[best]) if work.marks[best] else None

    def explain(self, view: np.ndarray, prediction: Prediction) -> Explanation:
        return Explanation(prediction, view, self.answers([view]).boxes[0], None, "The best match")

    def described(self) -> dict[str, Any]:
        boxes = {str(row["example_id"]): list(box_of(row["box"]) or ()) for row in self.rows}
        return {"looks_at": "every part of the picture", "boxes": boxes}

    def is_ready(self, class_id: int) -> bool:
        return class_id in self.rows["class_id"]

    def lacks(self, class_id: int) -> str | None:
        ids = self.lessons.classes[class_id].ids
        if not (missing := np.count_nonzero(~np.isin(ids, self.rows["example_id"]))):
            return None
        which = "it" if len(ids) == 1 else f"{missing} of its {len(ids)} examples"
        return f"it is not known where the thing is in {which}; {NO_BOX}"

    def _is_sound(self, possible: list[tuple[int, int]]) -> bool:
        rows = self.rows
        is_searched = np.all(rows["class_id"] != NO_CLASS) and not self.tables.header["finest"]
        return bool(is_searched) and all(map(templates.is_sound, rows))


NOWHERE = new_record(Area)[0]


def _boxes_in(lessons: Lessons) -> dict[int, Crop]:
    """Those that were given, and those that the empty scene shows."""
    boxes = {
        each: lessons.boxes.get(each) or lessons.found_box(each) for each in lessons.example_ids()
    }
    return {each: box for each, box in boxes.items() if box}


JOB = Things
