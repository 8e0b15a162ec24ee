"""Models saved in each format version open, whole. Never remake these files."""

from pathlib import Path

import pytest

import edgeshot
from edgeshot.synthetic.marks import draw
from tests.support import figure

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.parametrize("name", ["actions-v1", "actions-paper-v1"])
def test_a_model_of_actions(name):
    model = edgeshot.load(FIXTURES / f"{name}.edgeshot")
    assert model.example_counts() == {"walk": 1, "wave": 1}
    assert model.crop == (0, 0, 1, 0.95)
    for move in model.labels:
        result = model.predict(figure(move))
        assert result.best == move
        assert result.score > 0.7
    model.enroll("bend", figure("bend"))
    assert model.predict(figure("bend")).best == "bend"


def test_a_model_of_pictures():
    model = edgeshot.load(FIXTURES / "images-v1.edgeshot")
    facts = model.describe()
    assert (facts["examples"], facts["background"]) == ({"tick": 2, "ring": 1}, 1)
    assert facts["unlabelled"].keys() == {"tick"}
    assert [model.predict(draw(mark)).label for mark in ("tick", "ring", "star")] == [
        "tick",
        "ring",
        None,
    ]
    model.undo_generalize()
    assert model.predict(draw("tick")).label == "tick"
