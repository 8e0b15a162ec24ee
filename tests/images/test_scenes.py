"""Models that cut their subject out of a scene: those of 0.2.0, and a lone class."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgeshot
from benchmarks import troubles
from edgeshot import ImageRecognizer
from edgeshot.images.scene import comparing, planes
from tests.images.rooms import LIGHTS, SPOTS, another_place, box_at, room, showing
from tests.pins import FIXTURES

seeds = st.integers(0, 2**32 - 1)
SHOWN = [*(showing(mark, (130, 110)) for mark in ("tick", "cross", "star")), room()]
LABELS = ["tick", "cross", None, None]
RELEASED_SCORES = [[0.9933, 0.7775], [0.7224, 0.9933], [0.7766, 0.813], [0.7496, 0.7097]]


@pytest.fixture
def released():
    return edgeshot.load(FIXTURES / "images-scene-v2.edgeshot")


def test_it_keeps_its_scores_through_a_file_and_an_export(released, tmp_path):
    released.save(tmp_path / "m")
    released.export_onnx(tmp_path / "m.onnx")
    exported = edgeshot.OnnxModel(tmp_path / "m.onnx")
    for model in released, edgeshot.load(tmp_path / "m"):
        assert model.describe()["looks_at"] == "what is new in its scene"
        assert model.scores(SHOWN) == pytest.approx(np.array(RELEASED_SCORES), abs=0.002)
    assert [each.label for each in exported.predict_many(SHOWN)] == LABELS
    (scores,) = exported.session.run(None, {"image": np.stack(SHOWN)})
    assert scores == pytest.approx(np.array(RELEASED_SCORES), abs=0.02)


@pytest.mark.parametrize("light", LIGHTS)
def test_a_thing_is_named_anywhere_and_nothing_else_is(released, light):
    answers = released.predict_many(troubles.as_bytes(LIGHTS[light](each)) for each in SHOWN)
    assert [answer.label for answer in answers] == LABELS


def test_it_learns_more_in_the_same_way(released):
    released.enroll("ring", showing("ring", SPOTS["ring"]))
    released.calibrate(showing("star", (250, 180)))
    assert (released.looks_for, released.predict(showing("ring", (99, 99))).label) == (
        "whole",
        "ring",
    )
    assert [each.label for each in released.predict_many(SHOWN)] == LABELS


@pytest.mark.parametrize("how", ["by name", "by a box"])
def test_it_can_be_made_to_look_for_things(released, how):
    if how == "by name":
        released.looks_for = "things"
    else:
        released.enroll("ring", showing("ring", SPOTS["ring"]), box=box_at(*SPOTS["ring"]))
    assert released.looks_for == "things"
    assert [each.label for each in released.predict_many(SHOWN)] == LABELS


def test_a_lone_class_with_no_ground_names_only_what_it_was_shown(tmp_path):
    model, example = ImageRecognizer(), showing("tick", (70, 80))
    model.enroll("tick", example)
    model.save(tmp_path / "m")
    model.export_onnx(tmp_path / "m.onnx")
    shown = LIGHTS["nudged"](example), room(), showing("star", (70, 80)), another_place()
    for each in model, edgeshot.load(tmp_path / "m"), edgeshot.OnnxModel(tmp_path / "m.onnx"):
        assert [answer.label for answer in each.predict_many(shown)] == ["tick", None, None, None]


@given(seeds, st.floats(-8, 8), st.floats(-8, 8))
def test_a_nudge_is_measured_to_a_fraction_of_a_pixel(seed, right, down):
    size = (planes.GRID,) * 2
    ground = cv2.resize(np.random.default_rng(seed).random((50, 50), np.float32), size)
    frame = cv2.warpAffine(ground, np.array([[1, 0, right], [0, 1, down]]), size, borderValue=0.5)
    found = comparing.find_shift(frame[None, None], ground[None, None])
    assert np.ravel(found) == pytest.approx([right, down], abs=0.3)


@given(seeds, st.sampled_from([1.0, 3.0, 4.0, 10.0]))
def test_a_blur_equals_opencvs_away_from_the_edge(seed, deviation):
    plane = np.random.default_rng(seed).random((planes.GRID,) * 2, np.float32)
    difference = planes.blur(plane, deviation) - cv2.GaussianBlur(plane, (0, 0), deviation)
    assert np.abs(difference[40:-40, 40:-40]).max() < 0.002
