"""A seeded sample of benchmarks/actions_accuracy.py."""

import numpy as np
import pytest

from benchmarks.weizmann import FOUR, mean, random_draw
from tests.support import need_data


@pytest.mark.parametrize(
    ("labels", "options", "least"),
    [
        (FOUR, {"recipe": "paper"}, 0.70),
        (FOUR, {}, 0.94),
        ((), {}, 0.87),
        ((), {"budget": "stm32f411"}, 0.85),
    ],
)
def test_one_clip_a_class(labels, options, least):
    need_data("weizmann")
    assert np.mean([mean(random_draw(seed, 1, labels, options)) for seed in range(5)]) >= least
