import warnings

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.data import ROOT
from edgeshot import EdgeshotError, ImageClassifier, InputError
from tests.support import marks, state

CANNOT_APPLY = {
    "check_classifiers_classes": "Its last case uses -1 as a class, and here -1 means unlabelled."
}
ROWS, DIGITS = (part[:6] for part in load_digits(n_class=3, return_X_y=True))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks_pass_but_for_those_that_the_manual_lists():
    results = check_estimator(ImageClassifier(), expected_failed_checks=CANNOT_APPLY)
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "xfail"
    }
    assert failed.keys() == CANNOT_APPLY.keys()
    assert "the label -1 marks" in str(failed["check_classifiers_classes"])
    assert all(name in (ROOT / "docs" / "pictures.md").read_text() for name in CANNOT_APPLY)


def test_it_works_in_cross_validation_and_grid_search():
    X, y = load_digits(n_class=3, return_X_y=True)
    assert cross_val_score(ImageClassifier(), X[:90], y[:90], cv=2).mean() > 0.9
    assert (
        GridSearchCV(ImageClassifier(), {"seed": [0, 1]}, cv=2).fit(X[:60], y[:60]).best_score_
        > 0.9
    )


def test_partial_fit_adds_classes_and_minus_one_is_unlabelled():
    classifier = ImageClassifier().fit(marks("tick", 1) + marks("ring", 1), ["tick", "ring"])
    assert classifier.decision_function(marks("tick", 2)).min() > 0
    classifier.partial_fit(np.array(marks("cross", 1) + marks("ring", 20)), ["cross"] + [-1] * 20)
    assert classifier.classes_.tolist() == ["cross", "ring", "tick"]
    assert classifier.model_.describe()["unlabelled"].keys() == {"'ring'"}
    assert classifier.decision_function(marks("tick", 2)).argmax(axis=1).tolist() == [2, 2]
    assert classifier.predict(marks("cross", 2, first=9)).tolist() == ["cross"] * 2


def test_equal_labels_are_one_class():
    classifier = ImageClassifier().fit(marks("tick", 1) + marks("ring", 1), [0, 1])
    classifier.partial_fit(marks("tick", 1, first=5) + marks("cross", 1), [0.0, 2.0])
    assert list(classifier.model_.example_counts().values()) == [2, 1, 1]
    assert classifier.predict(marks("ring", 1, first=9)).tolist() == [1]


def test_paths_and_pictures_of_any_size_and_type_may_be_mixed(tmp_path):
    [tick], [ring], [cross] = (marks(mark, 1) for mark in ("tick", "ring", "cross"))
    Image.fromarray(tick).save(tmp_path / "tick.png")
    X = [ring[::2, ::2, 0] / 255, tmp_path / "tick.png", Image.fromarray(cross), tick]
    classifier = ImageClassifier().fit(X, np.array(["ring", "tick", "cross", -1], object))
    assert classifier.predict(X).tolist() == ["ring", "tick", "cross", "tick"]
    assert not hasattr(classifier, "n_features_in_")


@pytest.mark.parametrize("shape", [(96, 128), (96, 96, 3), (5, 3), (2, 2, 3)])
def test_flat_oblong_or_colour_pictures_need_their_shape(shape):
    pictures = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    rows = pictures.reshape(2, -1)
    with pytest.raises(InputError, match="give their shape"):
        ImageClassifier().fit(rows, [0, 1])
    flat = ImageClassifier(shape=shape).fit(rows, [0, 1])
    assert flat.n_features_in_ == rows.shape[1]
    assert state(flat.model_) == state(ImageClassifier().fit(pictures, [0, 1]).model_)


def test_one_example_of_many_classes_is_not_taken_for_a_regression():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        ImageClassifier().fit(ROWS.repeat(4, 0), range(24))


def test_predicting_changes_nothing_and_needs_a_fit():
    with pytest.raises(EdgeshotError, match="call fit first"):
        ImageClassifier().predict(ROWS)
    classifier = ImageClassifier().fit(marks("tick", 1) + marks("ring", 1), [0, 1])
    before = dict(vars(classifier))
    assert classifier.predict([marks("ring", 1)[0] / 255]).tolist() == [1]
    assert vars(classifier).keys() == before.keys()


MISUSES = {
    "NaN in a row": lambda c: c.fit(ROWS * np.nan, DIGITS),
    "NaN in a picture": lambda c: c.partial_fit([np.full((9, 7), np.nan)], [0]),
    "NaN to predict": lambda c: c.predict(np.full((1, 9, 7, 3), np.nan)),
    "NaN as a label": lambda c: c.fit(ROWS, DIGITS * np.nan),
    "no samples": lambda c: c.fit([], []),
    "no pictures": lambda c: c.predict(np.empty((0, 8, 8), np.uint8)),
    "no X": lambda c: c.fit(None, DIGITS),
    "no y": lambda c: c.fit(ROWS, None),
    "an iterator": lambda c: c.predict(iter(marks("tick", 2))),
    "not numbers": lambda c: c.predict(np.full((1, 64), {})),
    "too few labels": lambda c: c.fit(ROWS[:, :16], DIGITS[1:]),
    "continuous labels": lambda c: c.partial_fit(ROWS, DIGITS + 0.5),
    "text after numbers": lambda c: c.partial_fit(ROWS[:1], ["seven"]),
    "another width to fit": lambda c: c.partial_fit(ROWS[:, :49], DIGITS),
    "another width to predict": lambda c: c.predict(ROWS[:, :49]),
    "only unlabelled": lambda c: c.fit(ROWS, [-1] * 6),
    "a missing example": lambda c: c.fit(["missing.png"], [0]),
    "a missing unlabelled": lambda c: c.partial_fit([*marks("tick", 1), "missing.png"], [7, -1]),
}


@pytest.mark.parametrize("misuse", MISUSES)
def test_misuse_is_an_edgeshot_error_and_loses_nothing(misuse):
    classifier = ImageClassifier().fit(ROWS[:2], DIGITS[:2])
    attributes, model = dict(vars(classifier)), state(classifier.model_)
    with pytest.raises(EdgeshotError):
        MISUSES[misuse](classifier)
    assert vars(classifier).keys() == attributes.keys()
    assert all(getattr(classifier, name) is value for name, value in attributes.items())
    assert state(classifier.model_) == model
