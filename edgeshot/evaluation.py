"""Scoring a model on examples whose classes are known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgeshot.errors import InputError, MediaError
from edgeshot.media.folders import classes_in
from edgeshot.recognizer import PathLike, Recognizer


@dataclass(frozen=True)
class Evaluation:
    labels: list[str]
    confusion: np.ndarray  # true class x predicted label, with a last column for no label
    strangers: list[str]  # the classes that are not enrolled
    errors: list[MediaError]  # of the files that could not be read

    @property
    def accuracy(self) -> float:
        """The share of the enrolled classes' examples that got their label."""
        return float(self.confusion.trace() / max(self.confusion.sum(), 1))


def evaluate(model: Recognizer, classes: PathLike | Mapping[str, Iterable[Any]]) -> Evaluation:
    """`classes` is a folder with a folder a class, or each label's examples."""
    if not isinstance(classes, Mapping):
        classes = classes_in(Path(classes))
    labels = model.labels
    rows = {name: model.index_of(name) for name in classes}
    strangers = [name for name, row in rows.items() if row is None]
    if len(strangers) == len(classes):
        raise InputError(f"none of the classes is enrolled; the model has {labels}")

    columns = {label: column for column, label in enumerate([*labels, None])}
    confusion = np.zeros((len(labels), len(columns)), int)
    errors = []
    for name, examples in classes.items():
        for example in examples if rows[name] is not None else ():
            try:
                confusion[rows[name], columns[model.predict(example).label]] += 1
            except MediaError as error:
                errors.append(error)
    return Evaluation(labels, confusion, strangers, errors)
