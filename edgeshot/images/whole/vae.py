"""One class's variational autoencoder: its weights, and how well it reconstructs features.

The layers are dense: inputs -> hidden -> latent -> hidden -> inputs (the MoVAE paper, sections 2.2
and 4.1). The first `recipe.linear` hidden units on each side have no ReLU, which gives a linear
path from end to end. Training is in `training`, so that recognising does not load numba.
"""

from __future__ import annotations

import zlib
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edgeshot.images.recipe import Recipe

NO_MINIMUM = -1e9  # max(x, this) is x, which leaves a hidden unit linear
MIN_SQUARED_DEVIATION = 1e-3  # a floor on a row's summed squared deviations, for a constant row
CHUNK = 1024  # rows that are reconstructed at a time, which bounds the memory


class Layers(NamedTuple):
    """A VAE's four layers. Each is (its inputs + 1, its outputs), and the last row is the bias."""

    encoder: np.ndarray  # inputs -> hidden
    posterior: np.ndarray  # hidden -> the latent's means, followed by its log variances
    expander: np.ndarray  # latent -> hidden
    decoder: np.ndarray  # hidden -> inputs


def shapes(recipe: Recipe) -> list[tuple[int, int]]:
    """Return the shape of each layer, in the order of `Layers`."""
    return [
        (recipe.inputs + 1, recipe.hidden),
        (recipe.hidden + 1, 2 * recipe.latent),
        (recipe.latent + 1, recipe.hidden),
        (recipe.hidden + 1, recipe.inputs),
    ]


def weight_count(recipe: Recipe) -> int:
    """Return the number of weights in one VAE, biases included."""
    return sum(rows * columns for rows, columns in shapes(recipe))


def layers_of(weights: np.ndarray, recipe: Recipe) -> Layers:
    """Split a flat array, (weight_count,), into layers that are views of it."""
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes(recipe)]))
    return Layers(
        *(part.reshape(shape) for part, shape in zip(parts, shapes(recipe), strict=False))
    )


def activation_minimums(recipe: Recipe) -> np.ndarray:
    """Return m, (hidden,), so that max(x, m) is the activation: linear or a ReLU by unit."""
    return np.where(np.arange(recipe.hidden) < recipe.linear, NO_MINIMUM, 0).astype(np.float32)


def dense(inputs: np.ndarray, layer: np.ndarray) -> np.ndarray:
    """Apply a layer, (n + 1, m), to `inputs`, (rows, n), giving (rows, m)."""
    outputs = inputs @ layer[:-1]
    outputs += layer[-1]
    return outputs


class Sums(NamedTuple):
    """The sum of each row's values, and of their squares. Both are (..., rows, 1)."""

    total: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Sums:
        """Sum along the last axis of (..., rows, values)."""
        return cls(rows.sum(-1, keepdims=True), (rows * rows).sum(-1, keepdims=True))


def similarity(inputs: Sums, outputs: Sums, products: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Score rows against their reconstructions, from 0 to 1, as (..., rows, 1).

    This is the measure in equation 3 of the MoVAE paper, turned so that higher is closer: Pearson's
    correlation, or one minus the root mean squared error. `products` is the dot product of each row
    with its reconstruction. The ONNX graph is traced from this function too.
    """
    count = recipe.inputs
    if recipe.measure == "rmse":
        score = 1 - np.sqrt(np.maximum(inputs.squares - 2 * products + outputs.squares, 0) / count)
    else:
        input_spread, output_spread = (
            np.maximum(sums.squares - sums.total * sums.total / count, MIN_SQUARED_DEVIATION)
            for sums in (inputs, outputs)
        )
        joint_spread = products - inputs.total * outputs.total / count
        score = joint_spread / np.sqrt(input_spread * output_spread)
    return np.minimum(np.maximum(score, 0), 1)


class Network:
    """A trained VAE. It is never changed, so threads and models may share it."""

    def __init__(self, weights: np.ndarray, recipe: Recipe) -> None:
        self.weights, self.recipe = weights, recipe
        self.layers = layers_of(weights, recipe)
        self._minimums = activation_minimums(recipe)

    def __reduce__(self) -> tuple[type[Network], tuple[np.ndarray, Recipe]]:
        return Network, (self.weights, self.recipe)

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self.weights.data)

    def encode(self, features: np.ndarray) -> np.ndarray:
        """Map (rows, inputs) to the latent's mean, (rows, latent). Only training adds noise."""
        hidden = np.maximum(dense(features, self.layers.encoder), self._minimums)
        return dense(hidden, self.layers.posterior[:, : self.recipe.latent])

    def decode(self, latent: np.ndarray) -> np.ndarray:
        """Map (rows, latent) to reconstructions, (rows, inputs)."""
        outputs = dense(self._expand(latent), self.layers.decoder)
        return self.recipe.method.likelihood.mean(outputs)

    def errors(self, features: np.ndarray) -> np.ndarray:
        """Return the squared error of the reconstruction of each of (rows, inputs), (rows,)."""
        return np.square(self.decode(self.encode(features)) - features).sum(axis=1)

    def scores(self, features: np.ndarray, sums: Sums) -> np.ndarray:
        """Return the `similarity` of each of (rows, inputs) to its reconstruction, (rows,).

        `sums` is `Sums.of(features)`, which the caller computes once for all networks.
        """
        latent = self.encode(features)
        if self.recipe.method.likelihood.activation:
            outputs = self.decode(latent)
            products, output_sums = (features * outputs).sum(1, keepdims=True), Sums.of(outputs)
        else:
            # A linear output is hidden @ decoder, so its sums follow from the few hidden units
            # without computing it. The last column of ones picks up the bias.
            hidden = np.ones((len(features), self.recipe.hidden + 1), np.float32)
            hidden[:, :-1] = self._expand(latent)
            products = (hidden * (features @ self.layers.decoder.T)).sum(1, keepdims=True)
            totals, gram = self._decoder_sums
            output_sums = Sums(hidden @ totals, (hidden * (hidden @ gram)).sum(1, keepdims=True))
        return similarity(sums, output_sums, products, self.recipe)[:, 0]

    def _expand(self, latent: np.ndarray) -> np.ndarray:
        """Map (rows, latent) to the decoder's hidden units, (rows, hidden)."""
        return np.maximum(dense(latent, self.layers.expander), self._minimums)

    @cached_property
    def _decoder_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """The decoder's row sums, (hidden + 1, 1), and Gram matrix, (hidden + 1, hidden + 1)."""
        decoder = self.layers.decoder
        return decoder.sum(1, keepdims=True), decoder @ decoder.T


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    """Split an array along its first axis into views of at most CHUNK rows."""
    return np.split(rows, range(CHUNK, len(rows), CHUNK))


def scores_of(networks: list[Network], features: np.ndarray) -> np.ndarray:
    """Score `features`, (rows, inputs), with every network, giving (rows, networks)."""
    sums = Sums.of(features)
    scores = np.stack([network.scores(features, sums) for network in networks], axis=1)
    return scores * networks[0].recipe.method.score_factor(features)
