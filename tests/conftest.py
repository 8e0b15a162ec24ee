import copy
import os

import pytest
from hypothesis import settings

import edgeshot
from edgeshot.synthetic.marks import draw
from tests.support import MARKS, MOVES, figure, write_video

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _taught():
    model = edgeshot.ActionRecognizer()
    for move in MOVES:
        model.enroll(move, figure(move))
    return model


@pytest.fixture
def model(_taught):
    """One clip each of walk, wave and bend."""
    return copy.deepcopy(_taught)


@pytest.fixture(scope="session")
def _shown():
    model = edgeshot.ImageRecognizer()
    model.enroll_many({mark: [draw(mark)] for mark in MARKS})
    return model


@pytest.fixture
def picture_model(_shown):
    """One picture each of a tick, a cross and a ring."""
    return copy.deepcopy(_shown)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "room.edgeshot")
    return tmp_path / "room.edgeshot"


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """A folder a class, with two figures that `model` has not seen in each."""
    root = tmp_path_factory.mktemp("videos")
    for move in MOVES:
        (root / move).mkdir()
        for seed in (1, 2):
            write_video(root / move / f"{seed}.mkv", figure(move, seed).frames)
    return root
