"""Models saved in each format version open, whole. Never remake these files."""

from pathlib import Path

import pytest

import edgeshot
from edgeshot import store
from edgeshot.store.migrations import migrate
from edgeshot.synthetic.marks import draw
from edgeshot.synthetic.meters import drums, with_dials
from tests.support import figure, state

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


@pytest.mark.parametrize("name", ["images-v1", "images-v2"])
def test_a_model_of_pictures(name):
    model = edgeshot.load(FIXTURES / f"{name}.edgeshot")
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


def test_a_model_of_actions_that_has_listened():
    model = edgeshot.load(FIXTURES / "actions-v3.edgeshot")
    assert model.describe()["false_events_a_day"].keys() == {"walk", "wave"}
    assert (model.has_network, model.settings("walk").after) == (True, "wave")
    assert not edgeshot.load(FIXTURES / "actions-v2.edgeshot").has_network


def test_a_meter():
    model = edgeshot.load(FIXTURES / "meter-v2.edgeshot")
    reading = model.predict(drums(385_692))
    assert (model.example_counts(), model.scale.unit) == ({"204171": 1}, "kWh")
    assert (reading.value, reading.score) == (3856.92, pytest.approx(1, abs=0.02))


def test_a_meter_with_dials():
    model = edgeshot.load(FIXTURES / "meter-v3.edgeshot")
    assert (model.example_counts(), model.scale.unit) == ({"204171234": 1}, "m³")
    assert model.predict(with_dials(38_569.5678)).value == pytest.approx(38_569.5678, abs=1e-4)


def test_the_blobs_of_pictures_and_of_a_meter():
    def imported(name):
        exported = edgeshot.load(FIXTURES / f"{name}.edgeshot")
        return edgeshot.from_blob(exported, (FIXTURES / f"{name}.blob").read_bytes())

    assert imported("images-v2").predict(draw("arrow", 1)).best == "arrow"
    assert imported("meter-v2").example_counts() == {"204171": 1, "385692": 1}


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.edgeshot")), ids=lambda path: path.stem)
def test_saving_it_again_loses_nothing(path, tmp_path):
    model = edgeshot.load(path)
    model.save(tmp_path / "m")
    again = edgeshot.load(tmp_path / "m")
    assert (state(again), again.examples()) == (state(model), model.examples())


@pytest.mark.parametrize(
    ("name", "field", "value"), [("actions-v1", "reach", 6), ("images-v1", "zoom", 0.12)]
)
def test_a_field_that_version_1_lacks_takes_the_value_that_it_had_then(name, field, value):
    contents = store.unpack((FIXTURES / f"{name}.edgeshot").read_bytes())
    del contents.facts["choices"][field]
    assert migrate(1, contents).facts["choices"][field] == value


def test_a_script_that_wrote_a_version_1_file_can_write_it_again(tmp_path):
    (tmp_path / "m").write_bytes((FIXTURES / "actions-v1.edgeshot").read_bytes())
    model = edgeshot.load(FIXTURES / "actions-v1.edgeshot")
    model.save(tmp_path / "m")
    assert store.version_in(tmp_path / "m") == store.FORMAT_VERSION
