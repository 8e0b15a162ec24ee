import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, cross_val_score

from edgeshot import ImageClassifier
from tests.support import marks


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
