"""The small network that says what a cell shows, and its training.

A drum may stand anywhere between two digits, so the outcomes are its position in tenths, from 0.0
to 9.9, and then a blank, a minus sign and junk. A display's digit counts as a drum at rest.
"""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path

import numpy as np

from edgeshot.images.whole.vae import dense
from edgeshot.meters.features import FEATURES

LOWEST_LOGIT = -30  # below the largest; any lower would give slow denormal floats
STEPS = 10  # positions from one digit to the next
POSITIONS = np.arange(10 * STEPS) / STEPS
BLANK, MINUS, JUNK = range(len(POSITIONS), len(POSITIONS) + 3)
OUTCOMES = JUNK + 1
SHAPES = [(inputs + 1, outputs) for inputs, outputs in pairwise((FEATURES, 256, 128, OUTCOMES))]
WEIGHTS = sum(rows * columns for rows, columns in SHAPES)
PRIOR = Path(__file__).with_name("prior.npy")  # float16 weights, from tools/make_digits.py
TYPICAL_FEATURE = 0.2  # is subtracted from each, which speeds training

BATCH = 256
MOMENTUM, SQUARES_MOMENTUM, EPSILON = 0.9, 0.995, 1e-7  # of Adam
WEIGHT_DECAY = 0.05
DROPOUT = 0.08  # the share of the features that training hides
WARM_UP = 0.05  # the share of the steps over which the learning rate rises; it then falls to zero


def offsets_from(digit: float | np.ndarray) -> np.ndarray:
    """Return how far each position is past `digit`, from -5 to 5, as (..., positions)."""
    return (POSITIONS - np.asarray(digit)[..., None] + 5) % 10 - 5


def layers_of(weights: np.ndarray) -> list[np.ndarray]:
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in SHAPES])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, SHAPES, strict=True)]


def _activations(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """Return each layer's inputs, and then the outcomes' probabilities."""
    stages = [inputs]
    for layer in layers[:-1]:
        stages.append(np.maximum(dense(stages[-1], layer), 0))
    logits = dense(stages[-1], layers[-1])
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), LOWEST_LOGIT))
    return [*stages, odds / odds.sum(axis=1, keepdims=True)]


def probabilities(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Turn (cells, FEATURES) into (cells, OUTCOMES)."""
    return _activations(layers_of(weights), features - TYPICAL_FEATURE)[-1]


def initial_weights(random: np.random.Generator) -> np.ndarray:
    """Return He's initialisation, (WEIGHTS,)."""
    weights = np.zeros(WEIGHTS, np.float32)
    for layer in layers_of(weights):
        layer[:-1] = random.normal(0, (2 / len(layer)) ** 0.5, layer[:-1].shape)
    return weights


def gradient(weights: np.ndarray, inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the gradient of the mean cross-entropy with `targets`, (cells, OUTCOMES)."""
    layers, result = layers_of(weights), np.empty_like(weights)
    *stages, outcome = _activations(layers, inputs)
    error = (outcome - targets) / len(inputs)
    for layer, own, stage in reversed(list(zip(layers, layers_of(result), stages, strict=True))):
        own[:-1], own[-1] = stage.T @ error, error.sum(axis=0)
        if stage is not inputs:
            error = (error @ layer[:-1].T) * (stage > 0)
    return result


def trained(
    start: np.ndarray,
    features: np.ndarray,
    targets: np.ndarray,
    epochs: int,
    rate: float,
    random: np.random.Generator,
) -> np.ndarray:
    """Return new weights, fitted by AdamW from `start`."""
    weights, mean, squares = start.copy(), np.zeros_like(start), np.zeros_like(start)
    order = np.concatenate([random.permutation(len(features)) for _ in range(epochs)])
    batches = np.array_split(order, max(len(order) // BATCH, 1))
    for step, batch in enumerate(batches, 1):
        is_shown = random.random((len(batch), FEATURES), np.float32) > DROPOUT
        inputs = (features[batch].astype(np.float32) - TYPICAL_FEATURE) * is_shown / (1 - DROPOUT)
        slope = gradient(weights, inputs, targets[batch])
        mean += (1 - MOMENTUM) * (slope - mean)
        squares += (1 - SQUARES_MOMENTUM) * (slope * slope + EPSILON**2 - squares)
        done = step / len(batches)
        now = rate * min(done / WARM_UP, 1 - done)
        weights *= 1 - now * WEIGHT_DECAY
        weights -= (
            now * (1 - SQUARES_MOMENTUM**step) ** 0.5 * (mean + EPSILON**2) / np.sqrt(squares)
        )
    return weights
