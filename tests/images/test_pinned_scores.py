"""Scores that must not move unless the method is meant to change.

The tolerance allows only for another processor's float32 rounding.
"""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import edgeshot
from benchmarks.data import ROOT
from edgeshot.images.recipe import RECIPES
from tests.support import MARKS, marks

ROUNDING = 2e-4  # without AVX, the scores below move by up to 7e-5
SMALL_PAPER = replace(
    RECIPES["paper"],
    hidden=32,
    latent=8,
    samples=100,
    epochs=10,
    rounds=2,
    psi=9,
    rotation=20,
    shift=0.1,
)

# A row for each of `pictures()`, and a column for each class.
SCORES = {
    "images-v1": [
        [0.98733, 0.50524],
        [0.44214, 0.4044],
        [0.42083, 0.96288],
        [0.25018, 0.45936],
        [0.27797, 0.41408],
    ],
    "default, enrolled": [
        [0.98782, 0.66688, 0.69736],
        [0.60238, 0.59035, 0.58794],
        [0.67623, 0.18643, 0.97843],
        [0.41796, 0.15366, 0.56697],
        [0.21781, 0.13517, 0.20088],
    ],
    "default, generalized and calibrated": [
        [0.9941, 0.66657, 0.69141],
        [0.59789, 0.60738, 0.58139],
        [0.66958, 0.17793, 0.98571],
        [0.41925, 0.17158, 0.57333],
        [0.21771, 0.14015, 0.19969],
    ],
    "paper, enrolled": [
        [0.0, 0.03652, 0.02317],
        [0.0, 0.106, 0.07338],
        [0.00028, 0.0, 0.0],
        [0.0, 0.13118, 0.06116],
        [0.017, 0.0054, 0.10357],
    ],
    "paper, generalized and calibrated": [
        [0.2518, 0.23251, 0.16538],
        [0.30902, 0.41365, 0.23484],
        [0.0, 0.0, 0.0],
        [0.62273, 0.66482, 0.29068],
        [0.02743, 0.06123, 0.0],
    ],
}
THRESHOLDS = {
    "images-v1": [0.8415, 0.81],
    "default, enrolled": [0.8495, 0.8495, 0.8477],
    "default, generalized and calibrated": [0.8705, 0.8705, 0.8689],
    "paper, enrolled": [0.0, 0.0, 0.0],
    "paper, generalized and calibrated": [0.4063, 0.5203, 0.209],
}
TAKEN = {"default": [10, 10, 10], "paper": [4, 3, 6]}


def eigh_with_fixed_signs(matrix, eigh=np.linalg.eigh):
    """Rounding decides an eigenvector's sign, which changes the noise that training draws."""
    values, vectors = eigh(matrix)
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
    return values, vectors * np.sign(largest)


def pictures():
    """Two marks, a mark that is light on dark, a coloured solid, and that solid in a scene."""
    rows, columns = np.indices((96, 128))
    scene = np.stack([rows * 2, columns * 2, (rows // 12 + columns // 16) % 2 * 200], axis=2)
    grounds = np.full_like(scene, 128), scene
    discs = [cv2.circle(each.astype(np.uint8), (60, 50), 24, (210, 30, 30), -1) for each in grounds]
    return [*marks("tick", 1, 100), *marks("star", 1, 100), 255 - marks("ring", 1, 100)[0], *discs]


def assert_pinned(model, name):
    assert model.scores(pictures()) == pytest.approx(np.array(SCORES[name]), abs=ROUNDING)
    assert model.thresholds == pytest.approx(THRESHOLDS[name], abs=ROUNDING)


def test_a_version_1_file():
    assert_pinned(edgeshot.load(ROOT / "tests" / "fixtures" / "images-v1.edgeshot"), "images-v1")


@pytest.mark.parametrize(("name", "recipe"), [("default", "default"), ("paper", SMALL_PAPER)])
def test_a_new_model(name, recipe, monkeypatch):
    monkeypatch.setattr(np.linalg, "eigh", eigh_with_fixed_signs)
    model = edgeshot.ImageRecognizer(recipe=recipe)
    model.enroll_many({mark: marks(mark, 1) for mark in MARKS})
    assert_pinned(model, f"{name}, enrolled")
    taken = model.generalize(picture for mark in MARKS for picture in marks(mark, 12, 2))
    assert list(taken.values()) == TAKEN[name]
    model.calibrate(marks("arrow", 4))
    assert_pinned(model, f"{name}, generalized and calibrated")
