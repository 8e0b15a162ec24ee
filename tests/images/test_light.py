"""Pictures that share no scene, in bad light and between black bars."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgeshot
from benchmarks import troubles
from edgeshot import ImageRecognizer
from edgeshot.images.descriptors import bars, light
from edgeshot.images.recipe import Recipe
from edgeshot.images.whole import features
from tests.support import MARKS, marks

seeds = st.integers(0, 2**32 - 1)
SIDE = 56


def photo(mark, number=0):
    """A mark on grainy, yellowed paper."""
    ink = cv2.resize(marks(mark, 1, number)[0], (96, 96), interpolation=cv2.INTER_AREA)
    grain = np.random.default_rng(number).normal(0, 3, (96, 96, 1))
    return troubles.as_bytes(ink.reshape(96, 96, -1) * (0.7, 0.68, 0.6) + 30 + grain)


def solid(corners, colour, backdrop=(200, 200, 200)):
    return cv2.fillPoly(np.full((96, 96, 3), backdrop, np.uint8), [np.array(corners)], colour)


@pytest.fixture(scope="module")
def photos_model():
    model = ImageRecognizer()
    model.enroll_many({mark: [photo(mark)] for mark in MARKS})
    return model


@pytest.mark.parametrize("trouble", troubles.LIGHTS)
def test_a_photo_keeps_its_label_and_a_bare_wall_gets_none(photos_model, trouble):
    shown = [photo(mark, 1) for mark in MARKS] + [np.full((96, 96, 3), 170, np.uint8)]
    answers = photos_model.predict_many(map(troubles.LIGHTS[trouble], shown))
    assert [answer.label for answer in answers] == [*MARKS, None]


def test_a_black_and_white_example_is_known_under_a_warm_lamp():
    model = ImageRecognizer()
    model.enroll_many({mark: marks(mark, 1) for mark in MARKS})
    (grey,) = marks("tick", 1, 1)
    warm = troubles.LIGHTS["A warm cast"](grey)
    assert model.predict(warm).label == "tick"


def test_an_export_allows_for_the_light_too(photos_model, tmp_path):
    photos_model.export_onnx(tmp_path / "m.onnx", quantize=False)
    shown = [trouble(photo("tick", 1)) for trouble in troubles.LIGHTS.values()]
    answers = edgeshot.OnnxModel(tmp_path / "m.onnx").predict_many(shown)
    scores = [list(answer.scores.values()) for answer in answers]
    assert scores == pytest.approx(photos_model.scores(shown), abs=0.002)


def test_night_vision_does_not_turn_a_red_thing_into_a_black_one():
    square, blue_table = [(25, 25), (70, 25), (70, 70), (25, 70)], (170, 190, 230)
    red, black = (solid(square, colour, blue_table) for colour in ((150, 0, 0), (45, 45, 45)))
    model = ImageRecognizer()
    model.enroll_many({"red": [red], "black": [black]})
    shown = red, black, troubles.night_vision(red)
    assert [answer.label for answer in model.predict_many(shown)] == ["red", "black", None]


def test_solids_that_mirror_each_other_are_still_told_apart():
    left = solid([(15, 48), (50, 18), (50, 35), (80, 35), (80, 61), (50, 61), (50, 78)], (0, 0, 0))
    model = ImageRecognizer()
    model.enroll_many({"left": [left], "right": [left[:, ::-1]]})
    turned = cv2.warpAffine(
        left, cv2.getRotationMatrix2D((48, 48), 6, 0.8), (96, 96), borderValue=(200,) * 3
    )
    assert [each.label for each in model.predict_many([turned, turned[:, ::-1]])] == model.labels


def test_a_shutter_is_not_taken_for_a_lamps_bands():
    shutters = {
        f"{count} slats": np.where(np.arange(96)[:, None] * count // 96 % 2, 170, 90).repeat(96, 1)
        for count in (2, 7)
    }
    shown = {name: each.astype(np.uint8) for name, each in shutters.items()}
    model = ImageRecognizer()
    model.enroll_many({name: [each] for name, each in shown.items()})
    assert [answer.best for answer in model.predict_many(shown.values())] == model.labels


def test_full_symmetry_gives_a_solid_the_features_of_its_mirror_image():
    wedge = cv2.resize(solid([(15, 80), (80, 80), (80, 15)], (0, 0, 0)), (SIDE, SIDE))
    pair = np.stack([wedge, wedge[:, ::-1]])
    none, full = (np.dot(*features.of_pictures(pair, Recipe(symmetry=s))) for s in (0, 0.5))
    assert none < 0.8 < 0.9 < full


@given(seeds)
def test_a_slope_of_light_in_any_colour_is_taken_out(seed):
    level, right, down = np.random.default_rng(seed).uniform(-0.3, 0.3, (3, 1, 3, 1, 1))
    places = np.linspace(-1, 1, SIDE)
    lit = np.exp(level + right * places + down * places[:, None] - 1) - 0.06
    assert np.abs(light.evened(lit.astype(np.float32))).max() < 0.01


@given(seeds, st.integers(1, 13), st.booleans())
def test_equal_bars_go_and_nothing_else_does(seed, height, at_the_sides):
    picture = np.random.default_rng(seed).uniform(0.2, 1, (1, 3, SIDE, SIDE)).astype(np.float32)
    barred, one_bar, blob = picture.copy(), picture.copy(), 0 * picture
    barred[:, :, :height] = barred[:, :, -height:] = one_bar[:, :, :height] = 0
    blob[:, :, height:-height, 15:-15] = 0.5
    pictures = np.concatenate([barred, picture, one_bar, blob])
    pictures = pictures.swapaxes(2, 3) if at_the_sides else pictures
    result = bars.without_bars(pictures)
    assert result[0].min() > 0.19
    assert np.array_equal(result[1:], pictures[1:])
