"""`ImageRecognizer` as a scikit-learn classifier."""

from __future__ import annotations

import os
from math import isqrt
from typing import Any

import numpy as np

from edgeshot.errors import InputError, missing_extra
from edgeshot.images.recipe import Recipe
from edgeshot.images.recognizer import ImageRecognizer

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d
except ImportError:
    raise missing_extra("ImageClassifier", "sklearn") from None

UNLABELLED = (-1, "-1")  # numpy makes it text among labels that are text


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """X holds paths, pictures, or flat rows of `shape` (by default, a grey square).

    Numbers that are not uint8 are scaled so that the largest in the first fit is white. A label
    of -1 marks a picture to generalize from. `predict` always gives the closest class.
    """

    def __init__(
        self, recipe: str | Recipe = "default", seed: int = 0, shape: tuple[int, ...] | None = None
    ) -> None:
        self.recipe, self.seed, self.shape = recipe, seed, shape

    def fit(self, X: Any, y: Any) -> ImageClassifier:
        for fitted in ("model_", "classes_", "names_", "white_"):
            self.__dict__.pop(fitted, None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> ImageClassifier:
        """Classes may appear at any time, so `classes` is not needed."""
        check_consistent_length(X, y)
        pictures, y = self._pictures(X), column_or_1d(y)
        groups: dict[Any, list[Any]] = {}
        for picture, label in zip(pictures, y.tolist(), strict=True):
            groups.setdefault(None if label in UNLABELLED else label, []).append(picture)
        unlabelled = groups.pop(None, [])

        model = getattr(self, "model_", None) or ImageRecognizer(recipe=self.recipe, seed=self.seed)
        names = {label: repr(label) for label in groups} | getattr(self, "names_", {})
        model.enroll_many({names[label]: examples for label, examples in groups.items()})
        self.model_: ImageRecognizer = model
        self.names_: dict[Any, str] = names  # by value, so that 1 and 1.0 are one class
        self.classes_: np.ndarray = np.unique(list(names))
        if unlabelled:
            model.generalize(unlabelled)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's score; for two classes, the second's lead."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        columns = {label: column for column, label in enumerate(self.model_.labels)}
        order = [columns[self.names_[label]] for label in self.classes_.tolist()]
        return self.model_.scores(self._pictures(X))[:, order]

    def _pictures(self, X: Any) -> list[Any]:
        if isinstance(X, str | os.PathLike):
            raise InputError("that is one path, where many are wanted; put it in a list")
        rows = X.to_numpy() if hasattr(X, "to_numpy") else X
        if not len(rows) or not np.ndim(rows[0]):
            return list(rows)
        rows = [np.asarray(row) for row in rows]
        if rows[0].dtype != np.uint8:
            white = self.__dict__.setdefault("white_", max(row.max() for row in rows) or 1)
            rows = [np.rint(np.clip(row / white, 0, 1) * 255).astype(np.uint8) for row in rows]
        if rows[0].ndim > 1:
            return rows
        shape = self.shape or (isqrt(rows[0].size),) * 2
        if np.prod(shape) != rows[0].size:
            raise InputError(f"rows of {rows[0].size} values are not {shape}; give their shape")
        return [row.reshape(shape) for row in rows]
