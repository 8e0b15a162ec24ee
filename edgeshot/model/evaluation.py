"""Scoring a model on examples whose classes are known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgeshot.common.checks import PathLike, as_path, label_indices, label_key
from edgeshot.errors import InputError, MediaError
from edgeshot.media.folders import classes_in
from edgeshot.model.kind import kind_of
from edgeshot.model.recognizer import Recognizer


@dataclass(frozen=True)
class Evaluation:
    labels: list[str]
    confusion: np.ndarray  # true class x predicted label, with a last column for no label
    closest_accuracy: float  # as `accuracy`, if nothing were unknown
    strangers: list[str]  # the classes that are not enrolled
    stranger_examples: int  # how many examples those have
    strangers_rejected: int  # how many of them rightly got no label
    errors: list[MediaError]  # of the files that could not be read

    @property
    def accuracy(self) -> float:
        """The share of the enrolled classes' examples that got their label."""
        return float(self.confusion.trace() / max(self.confusion.sum(), 1))

    def mistakes(self) -> list[tuple[str, str | None, int]]:
        """(true class, the label given, how often), the commonest first."""
        given = [*self.labels, None]
        cells = [(row, column) for row, column in np.argwhere(self.confusion) if row != column]
        cells.sort(key=lambda cell: -self.confusion[cell])
        return [(self.labels[r], given[c], int(self.confusion[r, c])) for r, c in cells]


def evaluate(model: Recognizer, classes: PathLike | Mapping[str, Iterable[Any]]) -> Evaluation:
    """`classes` is a folder with one subfolder for each class, or each label's examples."""
    if "classes" not in kind_of(model).abilities:
        raise InputError("a meter has no classes to evaluate; `predict` reads a folder of photos")
    if not isinstance(classes, Mapping):
        classes = classes_in(as_path(classes))
    labels = model.labels
    indices = label_indices(labels)
    rows = {name: indices.get(label_key(name), len(labels)) for name in classes}

    columns = {label: column for column, label in enumerate([*labels, None])}
    counts = np.zeros((len(columns), len(columns)), int)  # the last row is the strangers'
    errors, closest = [], 0
    for name, examples in classes.items():
        for result in model.outcomes(examples):
            if isinstance(result, MediaError):
                errors.append(result)
                continue
            counts[rows[name], columns[result.label]] += 1
            closest += result.best is not None and columns[result.best] == rows[name]
    return Evaluation(
        labels,
        counts[:-1],
        closest / max(int(counts[:-1].sum()), 1),
        [name for name, row in rows.items() if row == len(labels)],
        int(counts[-1].sum()),
        int(counts[-1, -1]),
        errors,
    )
