"""One class's variational autoencoder: its weights, and how well it reconstructs a picture.

inputs -> hidden -> latent -> hidden -> inputs, all dense. The first `recipe.linear` hidden units
on each side have no ReLU, which gives a linear path from end to end.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from edgeshot.images.recipe import Recipe


NO_MINIMUM = -1e9
OUTPUT_VARIANCE = (
    0.001  # the variance of the default's Gaussian output: what is not worth reconstructing
)
CHUNK = 1024  # rows that are reconstructed at a time, which bounds the memory


class Likelihood(NamedTuple):
    """The decoder's output distribution, p(x|z) in equation 2 of the MoVAE paper.

    The activation must be the distribution's canonical one: none for a Gaussian, or a sigmoid for
    a Bernoulli. The gradient of the loss with respect to the last layer's outputs is then
    (reconstruction - input) / dispersion.
    """

    activation: Callable[[np.ndarray], np.ndarray] | None  # None leaves the output linear
    dispersion: float  # a Gaussian's variance; 1 for a Bernoulli

    def mean(self, outputs: np.ndarray) -> np.ndarray:
        """Turn the last layer's outputs into the reconstruction, of the same shape."""
        return self.activation(outputs) if self.activation else outputs


class Layers(NamedTuple):
    """Each is inputs x outputs, with the bias as one more row."""

    encoder: np.ndarray
    posterior: np.ndarray  # to the latent's mean, then its log variance
    expander: np.ndarray
    decoder: np.ndarray


def shapes(recipe: Recipe) -> list[tuple[int, int]]:
    return [
        (recipe.inputs + 1, recipe.hidden),
        (recipe.hidden + 1, 2 * recipe.latent),
        (recipe.latent + 1, recipe.hidden),
        (recipe.hidden + 1, recipe.inputs),
    ]


def weight_count(recipe: Recipe) -> int:
    return sum(rows * columns for rows, columns in shapes(recipe))


def layers_of(weights: np.ndarray, recipe: Recipe) -> Layers:
    """Views of one flat array."""
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes(recipe)]))
    return Layers(
        *(part.reshape(shape) for part, shape in zip(parts, shapes(recipe), strict=False))
    )


def activation_minimums(recipe: Recipe) -> np.ndarray:
    """The least that each hidden unit gives."""
    return np.where(np.arange(recipe.hidden) < recipe.linear, NO_MINIMUM, 0).astype(np.float32)


def dense(inputs: np.ndarray, layer: np.ndarray) -> np.ndarray:
    outputs = inputs @ layer[:-1]
    outputs += layer[-1]
    return outputs


class Sums(NamedTuple):
    """Of each row's values, and of their squares."""

    total: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Sums:
        return cls(rows.sum(-1, keepdims=True), (rows * rows).sum(-1, keepdims=True))


def similarity(inputs: Sums, outputs: Sums, products: np.ndarray, recipe: Recipe) -> np.ndarray:
    """From 0 to 1: Pearson's correlation, or one less the root mean squared error."""
    count = recipe.inputs
    if recipe.measure == "rmse":
        score = 1 - np.sqrt(np.maximum(inputs.squares - 2 * products + outputs.squares, 0) / count)
    else:
        one, other = (
            np.maximum(s.squares - s.total * s.total / count, 1e-3) for s in (inputs, outputs)
        )
        score = (products - inputs.total * outputs.total / count) / np.sqrt(one * other)
    return np.minimum(np.maximum(score, 0), 1)


class Network:
    """Never changed once it is trained."""

    def __init__(self, weights: np.ndarray, recipe: Recipe) -> None:
        self.weights, self.recipe = weights, recipe
        self.layers = layers_of(weights, recipe)
        self._minimums = activation_minimums(recipe)

    def __reduce__(self) -> tuple[type[Network], tuple[np.ndarray, Recipe]]:
        return Network, (self.weights, self.recipe)

    def encode(self, features: np.ndarray) -> np.ndarray:
        """The latent's mean. Only training samples around it."""
        hidden = np.maximum(dense(features, self.layers.encoder), self._minimums)
        return dense(hidden, self.layers.posterior[:, : self.recipe.latent])

    def decode(self, latent: np.ndarray) -> np.ndarray:
        outputs = dense(self._expand(latent), self.layers.decoder)
        return self.recipe.method.likelihood.mean(outputs)

    def errors(self, features: np.ndarray) -> np.ndarray:
        """Each row's squared distance from its reconstruction."""
        return np.square(self.decode(self.encode(features)) - features).sum(axis=1)

    def scores(self, features: np.ndarray, sums: Sums) -> np.ndarray:
        """Each row against its reconstruction. `sums` are those of `features`."""
        latent = self.encode(features)
        if self.recipe.method.likelihood.activation:
            outputs = self.decode(latent)
            products, output_sums = (features * outputs).sum(1, keepdims=True), Sums.of(outputs)
        else:  # the output is linear, so its sums follow without writing it out
            hidden = np.ones((len(features), self.recipe.hidden + 1), np.float32)
            hidden[:, :-1] = self._expand(latent)
            products = (hidden * (features @ self.layers.decoder.T)).sum(1, keepdims=True)
            totals, gram = self._decoder_sums
            output_sums = Sums(hidden @ totals, (hidden * (hidden @ gram)).sum(1, keepdims=True))
        return similarity(sums, output_sums, products, self.recipe)[:, 0]

    def _expand(self, latent: np.ndarray) -> np.ndarray:
        return np.maximum(dense(latent, self.layers.expander), self._minimums)

    @cached_property
    def _decoder_sums(self) -> tuple[np.ndarray, np.ndarray]:
        decoder = self.layers.decoder
        return decoder.sum(1, keepdims=True), decoder @ decoder.T


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    """Split an array along its first axis into views of at most CHUNK rows."""
    return np.split(rows, range(CHUNK, len(rows), CHUNK))


def scores_of(networks: list[Network], features: np.ndarray) -> np.ndarray:
    """Pictures x networks."""
    sums = Sums.of(features)
    return np.stack([network.scores(features, sums) for network in networks], axis=1)
