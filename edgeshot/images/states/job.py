"""A model that tells the states of one place apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import cv2
import numpy as np

from edgeshot.common.batches import stacked
from edgeshot.errors import ModelFullError
from edgeshot.images.cells.job import CellsJob, Explanation
from edgeshot.images.cells.state import CHANNELS, Work
from edgeshot.images.cells.tables import Shapes, pictures_of
from edgeshot.images.job import MOST_STATES, STATES
from edgeshot.images.lessons import Frame, Lessons
from edgeshot.images.scene.places import window_on_differences
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.states import discriminant, judging
from edgeshot.images.states.discriminant import CELLS, SIDE, VALUES
from edgeshot.kernels.integers import LARGEST_INT32, random_state
from edgeshot.media.crop import WHOLE, Crop, as_crop
from edgeshot.media.picture import stretched
from edgeshot.model.album import Album
from edgeshot.model.results import Prediction
from edgeshot.store import Contents

MOST_EXAMPLES = 4096
MOST_SPARE_FRAMES = 64  # that it keeps in case its job changes


@dataclass(frozen=True)
class States(CellsJob):
    name = STATES
    shapes = Shapes(SIDE, VALUES, ceil(VALUES / CHANNELS), CELLS, VALUES)
    window: Crop | None = None  # the part of the crop in which they differ, if that is small

    @classmethod
    def _from(cls, lessons: Lessons) -> States:
        if len(lessons.classes) > MOST_STATES:
            raise ModelFullError(f"a model has at most {MOST_STATES} states")
        window = _window_for(lessons)
        cls._require_room(lessons) if window else cls._require_room(lessons, MOST_EXAMPLES)
        if not window and len(lessons.frames) > MOST_SPARE_FRAMES:
            lessons = lessons.with_frames([*lessons.first_ids(), lessons.empty_id])
        job = cls(lessons, cls._tables_for(lessons, cls._rows_of(lessons)), window)
        if lessons.classes:
            tables, work = job.tables, job.new_work()
            tables.pictures[:] = job.row_pictures()
            discriminant.begin(tables, work, random_state(lessons.seed))
            discriminant.advance(tables, work, LARGEST_INT32)
            judging.measure_limits(tables, work)
        return job

    @classmethod
    def discriminants_for(cls, classes: int) -> int:
        return classes + 1

    @property
    def needs_frames(self) -> bool:
        return self.window is not None

    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        part = self.window.of(stretched(pixels, FRAME_SIDE)) if self.window else pixels
        return stretched(part, self.lessons.recipe.side)

    def views_of(self, album: Album) -> Iterable[np.ndarray]:
        return super().views_of(album) if self.window else album.pictures

    def row_pictures(self) -> np.ndarray:
        albums = *self.lessons.classes, self.lessons.background
        views = (view for album in albums for view in self.views_of(album))
        return np.concatenate([self.tables.pictures[:0], *map(_pictures_of, stacked(views))])

    def example_from(self, row: np.void, rgb: np.ndarray) -> Frame:
        if not self.window:
            return Frame(stretched(rgb, FRAME_SIDE), 0)
        first = self.lessons.frames[self.lessons.first_ids()[0]]
        pixels, (left, top, right, bottom) = first.pixels.copy(), self.window.box(*[FRAME_SIDE] * 2)
        pixels[top:bottom, left:right] = cv2.resize(rgb, (right - left, bottom - top))
        return first._replace(pixels=pixels)

    def _judged(self, views: Iterable[np.ndarray], work: Work) -> Iterator[None]:
        for batch in stacked(views):
            for picture in _pictures_of(batch):
                yield judging.judge(self.tables, work, picture)

    def doubts(self, scores: np.ndarray) -> np.ndarray:
        return -scores.max(axis=1)

    def explain(self, view: np.ndarray, prediction: Prediction) -> Explanation:
        work, best = self.new_work(), int(np.argmax(list(prediction.scores.values())))
        next(self._judged([view], work))
        offsets = work.cells[0, :VALUES].astype(float) - self.tables.centre
        votes = (self.tables.weights[best, :VALUES] * offsets).reshape(-1, CELLS, CELLS)
        heat = np.maximum(votes.sum(axis=0), 0)
        return Explanation(prediction, view, None, heat / max(heat.max(), 1), "What speaks for it")

    def described(self) -> dict[str, Any]:
        where = f"where its states differ, {self.window}" if self.window else "the whole picture"
        return {"looks_at": where}

    def fingerprint(self) -> list[np.ndarray]:
        return [*super().fingerprint(), np.array(self.window or WHOLE, float)]

    def contents(self) -> Contents:
        return super().contents()._replace(facts={"part": self.window})

    def _with_facts(self, facts: dict[str, Any]) -> States:
        return replace(self, window=as_crop(facts["part"]))

    def _is_sound(self, possible: list[tuple[int, int]]) -> bool:
        has_frame = not self.window or self.lessons.first_ids()[0] in self.lessons.frames
        return has_frame and super()._is_sound(possible)


def _window_for(lessons: Lessons) -> Crop | None:
    """It follows from each class's first example, or from a lone class's and its background."""
    ids = lessons.first_ids() + [lessons.empty_id] * (len(lessons.classes) == 1)
    if len(ids) < 2 or not lessons.frames.keys() >= {*ids, *lessons.example_ids()}:
        return None
    return window_on_differences([lessons.frames[each].pixels for each in ids if each])


def _pictures_of(views: np.ndarray) -> np.ndarray:
    tall = cv2.resize(
        np.concatenate(views), (SIDE, len(views) * SIDE), interpolation=cv2.INTER_AREA
    )
    return pictures_of(tall.reshape(-1, SIDE, SIDE, 3))


JOB = States
