from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeshot.images.descriptors import warp
from edgeshot.images.methods.method import OUTPUT_VARIANCE
from edgeshot.images.recipe import RECIPES
from edgeshot.images.whole import pca, training, vae
from tests.reference import vae as reference

SMALL = [
    replace(RECIPES["default"], hidden=6, linear=3, latent=4),
    replace(RECIPES["paper"], hidden=6, latent=4),
]


@pytest.mark.parametrize("recipe", SMALL, ids=["default", "paper"])
def test_gradients_match_finite_differences(recipe):
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.05, vae.weight_count(recipe))
    batch, noise = random.random((3, recipe.inputs)), random.standard_normal((3, recipe.latent))
    layers, gradients = (vae.layers_of(each, recipe) for each in (weights, weights * 0))
    training.backpropagate(layers, batch, noise, recipe, gradients)
    for layer, gradient in zip(layers, gradients, strict=True):
        places = [
            (-1, 0),
            *zip(*(random.integers(size, size=25) for size in layer.shape), strict=True),
        ]
        for place in places:
            losses = []
            for step in (1e-5, -2e-5):
                layer[place] += step
                losses.append(reference.loss(layers, batch, noise, recipe, OUTPUT_VARIANCE))
            layer[place] += 1e-5
            assert gradient[place] == pytest.approx(
                (losses[0] - losses[1]) / 2e-5, rel=1e-4, abs=1e-4
            )


@pytest.mark.parametrize("measure", ["pearson", "rmse"])
@pytest.mark.parametrize("recipe", SMALL, ids=["default", "paper"])
def test_scores_equal_the_reference(recipe, measure):
    recipe, random = replace(recipe, measure=measure, epochs=20), np.random.default_rng(0)
    rows = (0.1 * random.random(recipe.inputs) * random.random((20, 1))).astype(np.float32)
    rows += 0.02 * random.random(rows.shape, np.float32)
    trained = training.train(rows, recipe, random)
    expected = [reference.score(trained.layers, row, recipe) for row in rows]
    assert trained.scores(rows, vae.Sums.of(rows)) == pytest.approx(expected, abs=1e-4)


def test_the_optimizer_is_rmsprop():
    weights, gradients, squares = np.random.default_rng(0).random((3, 50), np.float32)
    expected = weights - 0.001 * gradients / np.sqrt(0.9 * squares + 0.1 * gradients**2)
    training._rmsprop(weights, gradients, squares, np.float32(0.001))
    assert weights == pytest.approx(expected, abs=1e-6)


def test_principal_components_match_the_svd():
    random = np.random.default_rng(0)
    rows = (random.standard_normal((200, 40)) * 0.6 ** np.arange(40)).astype(np.float32)
    mean, axes, variances = pca.principal_components(rows, 5, random)
    _, sizes, directions = np.linalg.svd(rows - mean, full_matrices=False)
    assert variances == pytest.approx(sizes[:5] ** 2 / 200, rel=1e-3)
    assert np.abs(directions[:5] @ axes) == pytest.approx(np.eye(5), abs=1e-2)


@given(st.integers(0, 2**32 - 1))
def test_sampling_is_bilinear_with_zero_outside(seed):
    random = np.random.default_rng(seed)
    planes = random.random((2, 8, 8), np.float32)
    x, y = random.uniform(-1.6, 1.6, (2, 2, 5, 5)).astype(np.float32)
    expected = [
        cv2.remap(p, 4 * u + 3.5, 4 * v + 3.5, cv2.INTER_LINEAR)
        for p, u, v in zip(planes, x, y, strict=True)
    ]
    assert warp.sample(planes, x, y) == pytest.approx(np.array(expected), abs=0.04)
