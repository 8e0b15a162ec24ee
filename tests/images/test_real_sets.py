"""A seeded sample of benchmarks/images_accuracy.py."""

import pytest

from benchmarks.pictures import folder_draw, idx_draw, official_run
from edgeshot import ImageRecognizer
from tests.support import need_data


@pytest.mark.parametrize(("name", "least"), [("coil-20", 0.87), ("meter-digits", 0.6)])
def test_five_photographs_a_class(name, least):
    need_data(name)
    assert folder_draw(0, name, 5).labelled >= least


def test_generalizing_on_mnist():
    need_data("mnist")
    result = idx_draw(0, "mnist", 5, "clean")
    assert result.labelled >= 0.93
    assert result.generalized >= 0.97


def test_omniglot():
    need_data("omniglot")
    assert sum(official_run(run).labelled for run in range(3)) / 3 >= 0.88


def test_cars_are_seldom_taken_for_an_empty_space_that_was_taught_beside_a_van():
    spaces = need_data("parking-spaces")
    empty, (van, *cars) = (
        sorted(spaces.glob(f"{each}/space01_*")) for each in ("empty", "occupied")
    )
    model = ImageRecognizer(looks_for="states")
    model.enroll_many({"empty": empty[:1], "occupied": [van]})
    assert {each.label for each in model.predict_many(empty)} == {"empty"}
    assert sum(each.label == "empty" for each in model.predict_many(cars)) <= 1
