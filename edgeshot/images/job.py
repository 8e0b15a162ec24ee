"""What each job gives `ImageRecognizer`. The jobs are in whole/, states/, things/ and defects/."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np

from edgeshot.errors import InputError
from edgeshot.images.lessons import Lessons
from edgeshot.media.crop import Crop
from edgeshot.model.album import Album
from edgeshot.model.results import Prediction
from edgeshot.store import Contents

WHOLE, STATES, THINGS, DEFECTS = "whole", "states", "things", "defects"
JOBS = {  # in the words that follow "it looks for"
    STATES: "states of one place",
    THINGS: "things, anywhere in the picture",
    DEFECTS: "defects",
    WHOLE: "whole pictures",
}
MOST_STATES = 32
MOST_FRAMED = 256  # examples, where each keeps a frame of 147 KiB
Progress = Callable[[float], object]  # called with the fraction of the work that is done


class Answers(NamedTuple):
    scores: np.ndarray  # float32, pictures x classes
    boxes: list[Crop | None]  # in each picture: the closest thing, or the worst patch


class Job(ABC):
    """What has been learnt from some lessons. It is never changed, so models may share it.

    A view is a picture as its `view_of` gives it.
    """

    name: ClassVar[str]
    lessons: Lessons

    @classmethod
    @abstractmethod
    def learnt(cls, lessons: Lessons, before: Job | None, progress: Progress) -> Job:
        """It may keep what `before` has learnt. Its own `lessons` lack what it has no use for."""

    @property
    def needs_frames(self) -> bool:
        """Whether its examples' small pictures are too coarse to learn from."""
        return False

    @abstractmethod
    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        """From uint8, grey or RGB, of any size."""

    @abstractmethod
    def views_of(self, album: Album) -> Iterable[np.ndarray]:
        """Of some of its lessons."""

    @abstractmethod
    def answers(self, views: Iterable[np.ndarray]) -> Answers: ...

    @property
    @abstractmethod
    def thresholds(self) -> list[float]:
        """The score that each class's label needs."""

    @property
    def margin(self) -> float:
        """See `Prediction.by_thresholds`."""
        return 0

    def doubts(self, scores: np.ndarray) -> np.ndarray:
        """For each row of scores, how much its label would teach. Only their order counts."""
        return -np.abs((scores - self.thresholds).max(axis=1))

    @abstractmethod
    def shares_kept(self, thresholds: list[float]) -> list[float]:
        """Estimate from distorted copies how many of each class's pictures get its label."""

    @abstractmethod
    def confusable_with(self, class_id: int, thresholds: list[float]) -> list[int]: ...

    @abstractmethod
    def explain(self, view: np.ndarray, prediction: Prediction) -> Any: ...

    @abstractmethod
    def described(self) -> dict[str, Any]:
        """For `info`. It includes "looks_at"."""

    def is_ready(self, class_id: int) -> bool:
        """Whether it has been shown enough ever to give that class's label."""
        return not self.lacks(class_id)

    def require_ready(self, labels: list[str]) -> None:
        for class_id, label in enumerate(labels):
            if not self.is_ready(class_id):
                raise InputError(f"{label}: {self.lacks(class_id)}")

    def lacks(self, class_id: int) -> str | None:
        """Why some of a class's examples cannot yet give its label, and what to do."""
        return None

    @abstractmethod
    def fingerprint(self) -> list[np.ndarray]:
        """Arrays that change with whatever a chip is given."""

    @abstractmethod
    def contents(self) -> Contents:
        """For the model file, besides its lessons."""

    @classmethod
    @abstractmethod
    def saved_in(cls, contents: Contents, lessons: Lessons) -> Job:
        """Raises ValueError, or the like, unless `contents` are sound."""


def job_named(name: str) -> type[Job]:
    """Only then is its code imported."""
    if name not in JOBS:
        raise ValueError("it has no job that this version knows")
    job: type[Job] = resolve_name(f"edgeshot.images.{name}.job:JOB")
    return job
