"""What a model answers with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from edgeshot.errors import MediaError
from edgeshot.model import boards
from firmware_sim import Board


@dataclass(frozen=True)
class Prediction:
    """Scores run from 0 to 1, and higher is closer."""

    label: str | None  # None when it is nothing that was enrolled
    best: str | None  # the closest label, even then; None only when there was nothing to see
    score: float  # of `best`
    scores: dict[str, float]
    # Where the closest thing is, or the worst defect: x, y, width and height, in fractions of the
    # whole picture even if there is a crop.
    box: tuple[float, float, float, float] | None = field(default=None, kw_only=True)

    @classmethod
    def of(cls, labels: Sequence[str], scores: Sequence[float], *, known: bool) -> Prediction:
        by_label = dict(zip(labels, scores, strict=True))
        best = max(by_label, key=by_label.__getitem__)
        return cls(best if known else None, best, by_label[best], by_label)

    @classmethod
    def by_thresholds(
        cls,
        labels: Sequence[str],
        scores: Sequence[float],
        thresholds: Sequence[float],
        margin: float,
    ) -> Prediction:
        """The best must reach its threshold, and close `margin` of the next one's gap to 1."""
        *_, runner_up, score = sorted([0.0, *scores])
        needed = max(thresholds[scores.index(score)], runner_up + margin * (1 - runner_up))
        return cls.of(labels, scores, known=score >= needed)

    @classmethod
    def of_nothing(cls, labels: Sequence[str]) -> Prediction:
        return cls(None, None, 0.0, dict.fromkeys(labels, 0.0))

    def in_words(self) -> str:
        """As `edgeshot predict` prints it."""
        if self.best is None:
            return "no motion"
        where = " at " + ",".join(f"{each:.2f}" for each in self.box) if self.box else ""
        if self.label is None:
            return f"unknown (closest is {self.best}, {self.score:.2f}){where}"
        return f"{self.label} ({self.score:.2f}){where}"


Outcome = Prediction | MediaError


def outcome_of(predict: Callable[[Any], Prediction], example: Any) -> Outcome:
    """For one example among many, where a bad file must not stop the rest."""
    try:
        return predict(example)
    except MediaError as error:
        return error


OPTIONAL_EVENT_KEYS = ("value", "total", "rate", "leak", "crop", "region", "mover", "box", "at")


@dataclass(frozen=True)
class Event:
    event: str  # "start", "end", "reading", "source_lost" or "source_back"
    label: str | None  # None for the source's events, as the score is
    score: float | None  # at a start, the label's score then; at an end, its best of the event
    time: float  # seconds into the source, when it was decided
    crop: int | None = None  # its index, if crops were given
    mover: int | None = None  # an id, if the model follows movers; an end has that of its start
    # The mover's or the thing's x, y, width and height, in fractions of the whole frame.
    box: tuple[float, float, float, float] | None = None
    at: float | None = None  # the wall-clock time in Unix seconds, if the source is live
    region: str | None = None  # its name, if the model has regions
    value: float | None = None  # a meter's reading as a number
    total: float | None = None  # for a meter of use: its first reading, plus all the use since
    rate: float | None = None  # of that use, lately
    leak: bool | None = None  # for a meter of water: whether it has run for too long with no pause

    def as_json(self) -> dict[str, object]:
        """Return the fields by name, without the optional ones that are None."""
        return {
            key: value
            for key, value in vars(self).items()
            if key not in OPTIONAL_EVENT_KEYS or value is not None
        }


@dataclass(frozen=True)
class Calibration:
    """What the background gained, and what it cost."""

    background: int  # the pictures, or passages of footage, that it was shown
    labelled_before: int  # how many of those got a label before
    labelled_after: int  # how many still do
    kept_before: dict[str, float]  # by class: the estimated share of new examples given its label
    kept_after: dict[str, float]  # the same, now
    # The rest come only from a model of actions that has the network, and so listens.
    hours: float = 0  # that it has heard in all
    false_events_a_day: dict[str, float] = field(default_factory=dict)  # by class, cautiously
    hours_to_know: float = 0  # more, before it could show that they are under one a day
    screens: int = 0  # the televisions that it found


@dataclass(frozen=True)
class Simulation:
    board: Board
    buffers: dict[str, int]  # bytes of RAM
    flash_bytes: int
    stages: dict[str, int]  # instructions in the `period`
    predictions: list[Outcome]  # for each source, and each of its regions; none if RAM ran out
    errors: list[MediaError]
    emulated: bool = False  # if so, the figures are measured; if not, they are estimated
    period: str = "the busiest second"  # or "a picture", or "a reading": the costliest of them
    seconds: float = 1  # that the load allows for each
    enrolling_instructions: int | None = None  # the most that ending and saving an enrollment took

    @classmethod
    def of(
        cls,
        board: Board,
        buffers: dict[str, int],
        flash_bytes: int,
        stages: dict[str, int],
        outcomes: list[Outcome],
    ) -> Simulation:
        ran = boards.fullness(buffers, board) <= 1
        # The regions of a bad file share one error.
        errors = list(dict.fromkeys(each for each in outcomes if isinstance(each, MediaError)))
        return cls(board, buffers, flash_bytes, stages, outcomes if ran else [], errors)

    @property
    def ram_bytes(self) -> int:
        return boards.ram_of(self.buffers, self.board)

    @property
    def psram_bytes(self) -> int:
        return boards.psram_of(self.buffers, self.board)

    @property
    def instructions(self) -> int:
        return sum(self.stages.values())

    @property
    def cpu_load(self) -> float:
        return self.board.cpu_load(self.instructions / self.seconds)

    @property
    def is_counted(self) -> bool:
        """Whether the instructions were counted on the board's own instruction set."""
        return self.emulated and self.board.core.emulated_as == self.board.core.name

    @property
    def shortages(self) -> list[str]:
        short = {
            "RAM": self.ram_bytes > self.board.ram_bytes,
            "PSRAM": self.psram_bytes > self.board.psram_bytes,
            "flash": self.flash_bytes > (self.board.flash_bytes or self.flash_bytes),
            "CPU": self.cpu_load > 1,
        }
        return [resource for resource, is_short in short.items() if is_short]

    @property
    def fits(self) -> bool:
        return not self.shortages
