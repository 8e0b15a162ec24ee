"""`ImageRecognizer` as a scikit-learn classifier."""

from __future__ import annotations

import copy
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import isqrt, prod
from typing import Any

import numpy as np
from PIL import Image

from edgeshot.errors import EdgeshotError, EmptyModelError, InputError, missing_extra
from edgeshot.images.job import WHOLE
from edgeshot.images.recipe import Recipe
from edgeshot.images.recognizer import ImageRecognizer
from edgeshot.media.picture import Picture

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import validate_data
except ImportError:
    raise missing_extra("ImageClassifier", "sklearn") from None

UNLABELLED = (-1, "-1")  # numpy turns -1 into text when the other labels are text
# A flat row this short is too small to be a flattened oblong or colour picture (a 3x5 font has 15
# values, and 2x2 RGB has 12), so it is read as one line of pixels. scikit-learn's checks use these.
MAX_LINE_LENGTH = 10
FITTED_ATTRIBUTES = (
    "model_",
    "classes_",
    "names_",
    "white_",
    "n_features_in_",
    "feature_names_in_",
)


class _InputTypeError(InputError, TypeError):
    """An `InputError` for the cases in which scikit-learn's callers expect a `TypeError`."""


class _NotFittedError(EmptyModelError, NotFittedError):
    """An `EmptyModelError` that scikit-learn's callers recognise."""


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """Classifies pictures with an `ImageRecognizer`, and always answers with the closest class.

    X holds paths, pictures of any size, or flat rows of pixels. `shape` is the (height, width) or
    (height, width, 3) of a flat row; without it, a row is a grey square. Numbers that are not
    uint8 are scaled so that 0 is black and the largest one in the first fit is white. A label of
    -1 marks an unlabelled picture to generalize from.

    Attributes after fitting:
        model_: The `ImageRecognizer`.
        classes_: The labels, sorted.
        names_: Each label's name in `model_`.
        white_: The value that is white. It is set only by numbers that are not uint8.
        n_features_in_: The length of a flat row. It is set only by flat rows.
    """

    def __init__(
        self, recipe: str | Recipe = "default", seed: int = 0, shape: tuple[int, ...] | None = None
    ) -> None:
        self.recipe, self.seed, self.shape = recipe, seed, shape

    def fit(self, X: Any, y: Any) -> ImageClassifier:
        """Learn from X and y alone. If that fails, the previous fit is kept."""
        with self._restored_on_failure():
            for name in FITTED_ATTRIBUTES:
                self.__dict__.pop(name, None)
            self._learn(X, y)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> ImageClassifier:
        """Add X and y to what was learnt, all or none.

        `classes` is ignored, because a new class may appear in any call.
        """
        with self._restored_on_failure():
            self._learn(X, y)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the scores, (pictures, classes).

        With two classes, return the second's score minus the first's, (pictures,).
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of the closest class for each picture."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        # scikit-learn measures accuracy on points in a plane, which are not pictures.
        tags.classifier_tags.poor_score = True
        return tags

    @contextmanager
    def _restored_on_failure(self) -> Iterator[None]:
        """Put every attribute back if the block raises."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _learn(self, X: Any, y: Any) -> None:
        """Enroll the labelled pictures, then generalize from the unlabelled ones."""
        labelled: dict[Any, list[Picture]] = {}
        unlabelled: list[Picture] = []
        with _as_input_errors():
            pictures = self._pictures(X, fitting=True)
            y = column_or_1d(y, warn=True)
            assert_all_finite(y, input_name="y")
            check_consistent_length(pictures, y)
            for picture, label in zip(pictures, y.tolist(), strict=True):
                group = unlabelled if label in UNLABELLED else labelled.setdefault(label, [])
                group.append(picture)
            # The keys are the labels' values, so 1 and 1.0 are one class.
            names = {label: repr(label) for label in labelled} | getattr(self, "names_", {})
            classes = _sorted_classes(list(names))
        if unlabelled and len(classes) < 2:
            raise InputError(
                "the label -1 marks an unlabelled picture, and learning from those needs at least"
                " two other classes; if -1 is a class, give it another label"
            )

        if not hasattr(self, "model_"):
            model = ImageRecognizer(looks_for=WHOLE, recipe=self.recipe, seed=self.seed)
        elif labelled and unlabelled:  # each step is all or none, but the second could fail alone
            model = copy.deepcopy(self.model_)
        else:
            model = self.model_
        model.enroll_many({names[label]: examples for label, examples in labelled.items()})
        if unlabelled:
            model.generalize(unlabelled)
        self.model_: ImageRecognizer = model
        self.names_: dict[Any, str] = names
        self.classes_: np.ndarray = classes

    def _scores(self, X: Any) -> np.ndarray:
        """Return the scores, (pictures, classes), in the order of `classes_`."""
        if not hasattr(self, "model_"):
            raise _NotFittedError("this ImageClassifier is not fitted yet; call fit first")
        with _as_input_errors():
            pictures = self._pictures(X, fitting=False)
        columns = {label: column for column, label in enumerate(self.model_.labels)}
        class_order = [columns[self.names_[label]] for label in self.classes_.tolist()]
        # BLAS rounds a row differently at different places in a batch. Scoring in an order that
        # the pictures decide makes the scores the same to the last bit however X is shuffled.
        order = np.argsort([_checksum(picture) for picture in pictures], kind="stable")
        scores = self.model_.scores([pictures[index] for index in order])
        if len(scores) != len(pictures):
            raise InputError("each path in X must be one picture, not a folder of them")
        return scores[np.argsort(order)][:, class_order]

    def _pictures(self, X: Any, fitting: bool) -> list[Picture]:
        """Validate X, and return one path, Pillow image or uint8 array for each sample."""
        if isinstance(X, str | os.PathLike):
            raise InputError("that is one path, where many are wanted; put it in a list")
        if _holds_whole_pictures(X):
            pictures = [each if _is_path_or_image(each) else _checked_pixels(each) for each in X]
        else:
            first_rows = fitting and not hasattr(self, "n_features_in_")
            rows = validate_data(self, X, reset=first_rows)
            shape = self._shape_of_row(rows.shape[1])
            pictures = [row.reshape(shape) for row in rows]

        if fitting and not hasattr(self, "white_"):
            unscaled = list(filter(_needs_scaling, pictures))
            if unscaled:
                self.white_ = max(float(pixels.max()) for pixels in unscaled)
        return [self._as_uint8(each) if _needs_scaling(each) else each for each in pictures]

    def _shape_of_row(self, length: int) -> tuple[int, ...]:
        """Return the shape of the picture that a flat row of `length` values holds."""
        if self.shape is not None:
            if np.ndim(self.shape) != 1 or prod(self.shape) != length:
                raise InputError(f"rows of {length} values do not have the shape {self.shape}")
            return self.shape
        side = isqrt(length)
        if side * side == length:
            return side, side
        if length <= MAX_LINE_LENGTH:
            return 1, length
        raise InputError(
            f"rows of {length} values are not grey squares; give their shape, as"
            " shape=(height, width) or shape=(height, width, 3)"
        )

    def _as_uint8(self, pixels: np.ndarray) -> np.ndarray:
        """Scale 0..`white_` to 0..255. If no fit set `white_`, use the picture's largest value."""
        white = self.white_ if hasattr(self, "white_") else float(pixels.max())
        levels = np.clip(pixels / (white if white > 0 else 1), 0, 1)
        return np.rint(levels * 255).astype(np.uint8)


@contextmanager
def _as_input_errors() -> Iterator[None]:
    """Turn the errors of scikit-learn's validation into edgeshot's, with the same words."""
    try:
        yield
    except EdgeshotError:
        raise
    except ValueError as error:
        raise InputError(" ".join(str(error).split())) from None
    except TypeError as error:
        raise _InputTypeError(" ".join(str(error).split())) from None


def _sorted_classes(labels: list[Any]) -> np.ndarray:
    """Return distinct `labels` as a sorted array, unless they are continuous or of mixed types."""
    # Each is given twice, or scikit-learn would warn that one example a class looks continuous.
    check_classification_targets(np.repeat(labels, 2))
    classes = np.unique(labels)
    if set(classes.tolist()) != set(labels):
        raise InputError("the labels must be all text or all numbers, apart from -1")
    return classes


def _holds_whole_pictures(X: Any) -> bool:
    """Return whether X's samples are paths or pictures, as against the rows of a table."""
    if len(getattr(X, "shape", ())) == 2:
        return False
    try:
        first = next(iter(X))
    except (TypeError, StopIteration):  # `validate_data` says what is wrong with these
        return False
    if iter(X) is X:
        raise InputError("X must be a list or an array, not an iterator")
    return _is_path_or_image(first) or np.ndim(first) >= 2


def _is_path_or_image(sample: Any) -> bool:
    return isinstance(sample, str | os.PathLike | Image.Image)


def _checked_pixels(picture: Any) -> np.ndarray:
    """Return one picture as an array of numbers, unless it is empty or not finite."""
    return check_array(picture, allow_nd=True, input_name="X")


def _needs_scaling(picture: Any) -> bool:
    return isinstance(picture, np.ndarray) and picture.dtype != np.uint8


def _checksum(picture: Picture) -> int:
    """Return the CRC of an array or of a path. Pillow images, which may not be read yet, give 0."""
    if isinstance(picture, np.ndarray):
        return zlib.crc32(picture.tobytes())
    return zlib.crc32(os.fsencode(picture)) if isinstance(picture, str | os.PathLike) else 0
