"""Seeded samples of the scripts in tools/."""

import pytest

from tools import fuzz_models, kills


def test_a_kill_leaves_the_old_model_or_the_new(tmp_path):
    outcomes = kills.kill_many(8, tmp_path)
    assert outcomes["old"] + outcomes["new"] == 8


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_resealed_file_is_refused_or_works(tmp_path):
    assert 0 < sum(fuzz_models.try_one(seed, tmp_path) for seed in range(400)) < 400
