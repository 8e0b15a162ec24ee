"""Fitting a VAE: its starting weights, the gradient of its loss, and RMSProp."""

from __future__ import annotations

import numpy as np

from edgeshot.images import vae
from edgeshot.images.pca import principal_components
from edgeshot.images.recipe import Recipe
from edgeshot.images.vae import OUTPUT_VARIANCE, Layers, Network, dense, layers_of
from edgeshot.jit import kernel

RHO = 0.9
EPSILON = 1e-8


def train(
    features: np.ndarray, recipe: Recipe, random: np.random.Generator, start: Network | None = None
) -> Network:
    weights = start.weights.copy() if start else initial_weights(features, recipe, random)
    gradients, squares = np.zeros_like(weights), np.zeros_like(weights)
    layers, gradient_layers = layers_of(weights, recipe), layers_of(gradients, recipe)
    steps, step = recipe.epochs * -(-len(features) // recipe.batch), 0
    for _ in range(recipe.epochs):
        order = random.permutation(len(features))
        for first in range(0, len(features), recipe.batch):
            batch = features[order[first : first + recipe.batch]]
            noise = random.standard_normal((len(batch), recipe.latent), np.float32)
            backpropagate(layers, batch, noise, recipe, gradient_layers)
            step += 1
            rate = recipe.learning_rate * recipe.method.learning_rate_factor(step, steps)
            _rmsprop(weights, gradients, squares, np.float32(rate))
    return Network(weights, recipe)


def initial_weights(
    features: np.ndarray, recipe: Recipe, random: np.random.Generator
) -> np.ndarray:
    """Glorot's, with the linear path, if there is one, set to probabilistic PCA.

    That is the best that a linear VAE can do, so training starts from there.
    """
    weights = np.zeros(vae.weight_count(recipe), np.float32)
    encoder, posterior, expander, decoder = layers = layers_of(weights, recipe)
    for layer in layers:
        limit = np.sqrt(6 / (len(layer) - 1 + layer.shape[1]))
        layer[:-1] = random.uniform(-limit, limit, layer[:-1].shape)
    if linear := recipe.linear:
        mean, axes, variances = principal_components(features, linear, random)
        encoder[:-1, :linear] = axes
        encoder[-1] = -mean @ encoder[:-1]
        posterior[:] = expander[:, :linear] = decoder[:] = 0
        posterior[:linear, :linear] = np.diag(np.sqrt(variances) / (variances + OUTPUT_VARIANCE))
        posterior[-1, recipe.latent :][:linear] = np.log(
            OUTPUT_VARIANCE / (variances + OUTPUT_VARIANCE)
        )
        expander[:linear, :linear] = np.diag(np.sqrt(variances))
        decoder[:linear], decoder[-1] = axes.T, mean
    return weights


def backpropagate(
    layers: Layers, batch: np.ndarray, noise: np.ndarray, recipe: Recipe, gradients: Layers
) -> None:
    """Write to `gradients` the gradient of the batch's mean reconstruction error plus KL divergence.

    The error is the summed cross-entropy for the paper, else the squared error over 2 * NOISE.
    """
    minimums = vae.activation_minimums(recipe)
    hidden = np.maximum(dense(batch, layers.encoder), minimums)
    posterior = dense(hidden, layers.posterior)
    mean, deviation = posterior[:, : recipe.latent], np.exp(0.5 * posterior[:, recipe.latent :])
    latent = mean + deviation * noise
    expanded = np.maximum(dense(latent, layers.expander), minimums)
    outputs = dense(expanded, layers.decoder)

    likelihood = recipe.method.likelihood
    error = likelihood.mean(outputs)
    error -= batch
    error *= 1 / len(batch) / likelihood.dispersion
    error = _back(expanded, error, layers.decoder, gradients.decoder) * (expanded > minimums)
    error = _back(latent, error, layers.expander, gradients.expander)
    by_mean = error + mean / len(batch)
    by_log_variance = 0.5 * (error * noise * deviation + (deviation * deviation - 1) / len(batch))
    error = np.concatenate([by_mean, by_log_variance], axis=1)
    error = _back(hidden, error, layers.posterior, gradients.posterior) * (hidden > minimums)
    _write_gradients(batch, error, gradients.encoder)


def _back(
    inputs: np.ndarray, error: np.ndarray, layer: np.ndarray, gradients: np.ndarray
) -> np.ndarray:
    _write_gradients(inputs, error, gradients)
    return error @ layer[:-1].T


def _write_gradients(inputs: np.ndarray, error: np.ndarray, gradients: np.ndarray) -> None:
    np.matmul(inputs.T, error, out=gradients[:-1])
    error.sum(axis=0, out=gradients[-1])


@kernel
def _rmsprop(
    weights: np.ndarray, gradients: np.ndarray, squares: np.ndarray, rate: np.float32
) -> None:
    keep, fresh, epsilon = np.float32(RHO), np.float32(1 - RHO), np.float32(EPSILON)
    for index in range(len(weights)):
        gradient = gradients[index]
        # Epsilon squared keeps a dead unit's sum from sinking into slow, subnormal numbers.
        squares[index] = keep * squares[index] + fresh * gradient * gradient + epsilon * epsilon
        weights[index] -= rate * gradient / (np.sqrt(squares[index]) + epsilon)
