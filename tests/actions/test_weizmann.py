"""A seeded sample of benchmarks/actions_accuracy.py."""

import numpy as np
import pytest

from benchmarks import actions_troubles
from benchmarks.trials import as_stream, starts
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


@pytest.mark.parametrize(("fps", "least_found"), [(5, 0.5), (25 / 3, 0.75)])
def test_a_slow_camera_seldom_gives_a_wrong_event(fps, least_found):
    need_data("weizmann")
    model, tested = actions_troubles.drawn(0)
    seen = [
        (label, set(starts(model, as_stream(actions_troubles.at_rate(clip, fps)))))
        for label, clips in tested.items()
        for clip in clips
    ]
    assert np.mean([label in events for label, events in seen]) >= least_found
    assert np.mean([bool(events - {label}) for label, events in seen]) <= 0.15


@pytest.mark.parametrize(("other", "both"), [("walk", False), ("bend", True)])
def test_two_movers_share_the_networks_looks(other, both):
    need_data("weizmann")
    [(_, fired, _)] = actions_troubles.side_by_side([0], other, both)
    assert float(fired) >= 75
