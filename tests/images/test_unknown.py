"""When a picture gets no label, and what calibrating and generalizing again must not undo."""

import numpy as np
import pytest

from benchmarks import troubles
from edgeshot import ImageRecognizer, Prediction
from edgeshot.images.whole import background
from tests.support import MARKS, marks, state


def taught():
    model = ImageRecognizer()
    model.enroll_many({mark: marks(mark, 1) for mark in MARKS})
    return model


def pool(first, count=10):
    return [picture for mark in MARKS for picture in marks(mark, count, first)]


@pytest.mark.parametrize(
    ("scores", "label"), [([0.9, 0.5], "a"), ([0.9, 0.88], None), ([0.7, 0.1], None), ([0.9], "a")]
)
def test_a_label_needs_its_threshold_and_a_margin(scores, label):
    answer = Prediction.by_thresholds("ab"[: len(scores)], scores, [0.8, 0.8], 0.25)
    assert (answer.label, answer.best) == (label, "a")


def test_nothing_gets_no_label_even_from_a_class_that_was_taught_it():
    random, model = np.random.default_rng(0), ImageRecognizer()
    model.enroll("noise", random.integers(0, 256, (20, 20), np.uint8))
    model.enroll("static", troubles.nothing(random)[1])
    shown = [picture for _ in range(10) for picture in troubles.nothing(random)]
    assert {answer.label for answer in model.predict_many(shown)} == {None}


def test_calibrating_never_lets_through_what_it_once_stopped(monkeypatch):
    monkeypatch.setattr(background, "MAX_BACKGROUND", 20)
    model, look_alikes = taught(), marks("ring", 8, 50)
    report = model.calibrate(look_alikes)
    assert (report.labelled_before, report.labelled_after) == (8, 0)
    thresholds = model.thresholds
    model.calibrate(list(np.random.default_rng(0).integers(0, 256, (200, 8, 8), np.uint8)))
    assert model.describe()["background"] == 20
    assert np.all(np.array(model.thresholds) >= thresholds)
    assert {answer.label for answer in model.predict_many(look_alikes)} == {None}


def test_generalizing_from_the_same_pool_again_changes_nothing():
    model = taught()
    taken = model.generalize(pool(2))
    once = state(model)
    assert model.generalize(pool(2)) == taken
    assert state(model) == once


def test_a_grown_pool_replaces_the_old_and_another_adds_to_it():
    grown, direct = taught(), taught()
    grown.generalize(pool(2))
    assert grown.generalize(pool(2, 15)) == direct.generalize(pool(2, 15))
    assert state(grown) == state(direct)

    before = sum(grown.describe()["unlabelled"].values())
    assert not any(grown.generalize(pool(2, 3)).values())
    added = sum(grown.generalize(pool(40)).values())
    assert added > 0
    assert sum(grown.describe()["unlabelled"].values()) == before + added
