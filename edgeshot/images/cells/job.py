"""What the jobs that run as kernels have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np

from edgeshot.errors import ModelFullError
from edgeshot.images.cells.state import FULL_SCORE, NO_CLASS, Learnt, Work
from edgeshot.images.cells.tables import Shapes, new_learnt, new_work
from edgeshot.images.job import JOBS, MOST_FRAMED, Answers, Job, Progress
from edgeshot.images.lessons import Frame, Lessons
from edgeshot.kernels.layout import dtype_of
from edgeshot.media.crop import Crop
from edgeshot.model.album import Album
from edgeshot.model.results import Prediction
from edgeshot.store import Contents

THRESHOLD = 0.5  # the kernels grade every score against what they have measured
MOST_BACKGROUND = 128
# New pictures of a class are simulated by this many copies of its examples, each moved by up to
# this share of the picture.
REPEATS, REPEAT_SHIFT = 12, 0.02
GOLDEN_RATIO = 0.618
FEWEST_BEFORE_BACKGROUND = 2.5  # examples of each class that a chip keeps before any background
SAVED_TABLES = "header", "rows", "weights", "centre", "grids"


class Explanation(NamedTuple):
    """A prediction, with where in the picture it came from."""

    prediction: Prediction
    picture: np.ndarray  # uint8 RGB: the model's crop, or the part of it that it looks at
    box: Crop | None  # in that picture
    heat: np.ndarray | None  # from 0 to 1, over that picture
    caption: str  # what the heat or the box shows


@dataclass(frozen=True)
class CellsJob(Job):
    """Its tables have a row for each example that it can learn from, and then for background."""

    shapes: ClassVar[Shapes]
    lessons: Lessons
    tables: Learnt

    @classmethod
    def learnt(cls, lessons: Lessons, before: Job | None, progress: Progress) -> Job:
        job = cls._from(lessons)
        if len(lessons.background) > MOST_BACKGROUND and lessons.classes:
            closeness = job.answers(job.views_of(lessons.background)).scores.max(axis=1)
            closeness += lessons.background.ids == lessons.empty_id
            furthest = np.argsort(-closeness, kind="stable")[MOST_BACKGROUND:]
            job = cls._from(lessons.without(lessons.background.ids[furthest]))
        progress(1)
        return job

    @classmethod
    @abstractmethod
    def _from(cls, lessons: Lessons) -> CellsJob: ...

    @classmethod
    def _require_room(cls, lessons: Lessons, most: int = MOST_FRAMED) -> None:
        if (examples := len(lessons.example_ids())) > most:
            raise ModelFullError(
                f"a model that looks for {JOBS[cls.name]} holds at most {most:,} examples, not"
                f" {examples:,}; `questions` picks those that are worth enrolling"
            )

    @classmethod
    def _tables_for(cls, lessons: Lessons, rows: list[tuple[int, int]]) -> Learnt:
        """Blank, but for each row's example id and class."""
        tables = new_learnt(
            cls.shapes.sizes(len(rows), cls.discriminants_for(len(lessons.classes)))
        )
        tables.header["classes"], tables.header["examples"] = len(lessons.classes), len(rows)
        for row, (example_id, class_id) in zip(tables.rows, rows, strict=False):
            row["example_id"], row["class_id"] = example_id, class_id
        return tables

    @classmethod
    def discriminants_for(cls, classes: int) -> int:
        return 0

    @staticmethod
    def _rows_of(lessons: Lessons) -> list[tuple[int, int]]:
        albums = [*enumerate(lessons.classes), (NO_CLASS, lessons.background)]
        return [(each, class_id) for class_id, album in albums for each in album.ids.tolist()]

    @classmethod
    def shapes_at(cls, finest: int) -> Shapes:
        """For a chip, which has room to search only from this level."""
        return cls.shapes

    def for_chip(self, most_rows: int, finest: int) -> CellsJob:
        if len(self.rows) <= most_rows:
            return self
        return self._from(self.lessons.without(self._rows_past(most_rows)))

    def _rows_past(self, most: int) -> np.ndarray:
        """The ids of the examples to do without. Each class keeps its first, and an even spread."""
        ranks = np.zeros(len(self.rows))
        for class_id in np.unique(self.rows["class_id"]):
            own = np.flatnonzero(self.rows["class_id"] == class_id)
            spread = np.argsort(np.argsort(np.arange(len(own)) * GOLDEN_RATIO % 1))
            ranks[own] = spread + FEWEST_BEFORE_BACKGROUND * (class_id == NO_CLASS)
        ids: np.ndarray = self.rows["example_id"][np.argsort(ranks, kind="stable")[most:]]
        return ids

    @property
    def rows(self) -> np.ndarray:
        """Those that are in use."""
        return self.tables.rows[: self.tables.header["examples"][0]]

    @abstractmethod
    def row_pictures(self) -> np.ndarray:
        """What `Learnt.pictures` holds, which a model file does not."""

    @abstractmethod
    def example_from(self, row: np.void, rgb: np.ndarray) -> Frame:
        """A frame from which it would get this row's picture. A chip keeps no more than that."""

    @cached_property
    def _work_dtype(self) -> np.dtype:
        return dtype_of(Work, self.shapes.sizes(max(len(self.rows), len(self.lessons.classes)) + 1))

    def new_work(self) -> Work:
        """Each call has its own, since threads may share the job."""
        return new_work(self._work_dtype)

    def views_of(self, album: Album) -> Iterable[np.ndarray]:
        return (self.view_of(each.pixels) for each in self.lessons.framed(album))

    def answers(self, views: Iterable[np.ndarray]) -> Answers:
        work, classes, scores, boxes = self.new_work(), len(self.lessons.classes), [], []
        for box in self._judged(views, work):
            scores.append(work.scores[:classes].copy())
            boxes.append(box)
        return Answers(np.array(scores, np.float32).reshape(-1, classes) / FULL_SCORE, boxes)

    @abstractmethod
    def _judged(self, views: Iterable[np.ndarray], work: Work) -> Iterator[Crop | None]:
        """Yield each view's box, while `work.scores` has its scores."""

    @property
    def thresholds(self) -> list[float]:
        return [THRESHOLD] * len(self.lessons.classes)

    def shares_kept(self, thresholds: list[float]) -> list[float]:
        pairs = enumerate(zip(self._scores_of_repeats, thresholds, strict=True))
        return [
            float(np.mean((scores.argmax(axis=1) == own) & (scores[:, own] >= needed)))
            for own, (scores, needed) in pairs
        ]

    def confusable_with(self, class_id: int, thresholds: list[float]) -> list[int]:
        usual = np.median(self._scores_of_repeats[class_id], axis=0)
        rivals = usual >= np.minimum(thresholds, usual[class_id] - THRESHOLD / 4)
        return [each for each in np.flatnonzero(rivals & (usual > 0)).tolist() if each != class_id]

    @cached_property
    def _scores_of_repeats(self) -> list[np.ndarray]:
        random = np.random.default_rng(self.lessons.seed)

        def moved(view: np.ndarray) -> np.ndarray:
            size = view.shape[1::-1]
            move = np.c_[np.eye(2), size * random.uniform(-REPEAT_SHIFT, REPEAT_SHIFT, 2)]
            return cv2.warpAffine(view, move, size, borderMode=cv2.BORDER_REPLICATE)

        albums = (album[np.arange(REPEATS) % len(album)] for album in self.lessons.classes)
        return [self.answers(map(moved, self.views_of(album))).scores for album in albums]

    def fingerprint(self) -> list[np.ndarray]:
        return [getattr(self.tables, name) for name in SAVED_TABLES]

    def contents(self) -> Contents:
        tables = {name: getattr(self.tables, name) for name in SAVED_TABLES}
        arrays = {f"tables.{name}": each.ravel().view(np.uint8) for name, each in tables.items()}
        return Contents({}, arrays)

    @classmethod
    def saved_in(cls, contents: Contents, lessons: Lessons) -> Job:
        """Kernels check no index, so whatever they index by is checked here."""
        possible, dtype = cls._rows_of(lessons), cls._tables_for(lessons, []).rows.dtype
        header = contents.array("tables.header", "u1", (None,)).view(
            new_learnt(cls.shapes.sizes(0)).header.dtype
        )
        rows = contents.array("tables.rows", "u1", (None,)).view(dtype)[: header["examples"].item()]
        used = rows[["example_id", "class_id"]].tolist()
        if len(set(used)) < len(used) or not set(used) <= set(possible):
            raise ValueError("its tables are not of its examples")
        tables = cls._tables_for(lessons, used)
        counts = tables.header[["classes", "examples"]].tolist()
        for name in SAVED_TABLES:
            own = getattr(tables, name).reshape(-1).view(np.uint8)
            own[:] = contents.array(f"tables.{name}", "u1", own.shape)
        job = cls(lessons, tables)._with_facts(contents.facts)
        if tables.header[["classes", "examples"]].tolist() != counts or not job._is_sound(possible):
            raise ValueError("its tables are out of range")
        return job

    def _with_facts(self, facts: dict[str, Any]) -> CellsJob:
        return self

    def _is_sound(self, possible: list[tuple[int, int]]) -> bool:
        return len(self.rows) == len(possible)
