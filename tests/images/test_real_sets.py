"""A seeded sample of benchmarks/images_accuracy.py."""

import pytest

from benchmarks.pictures import folder_draw, idx_draw, official_run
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
