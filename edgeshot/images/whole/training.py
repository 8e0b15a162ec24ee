"""Fitting a VAE: its starting weights, the gradient of its loss, and RMSProp."""

from __future__ import annotations

from math import ceil

import numpy as np

from edgeshot.images.methods.method import OUTPUT_VARIANCE
from edgeshot.images.recipe import Recipe
from edgeshot.images.whole import vae
from edgeshot.images.whole.pca import principal_components
from edgeshot.images.whole.vae import Layers, Network, dense, layers_of
from edgeshot.kernels.jit import kernel

RHO = 0.9  # how much of its running mean of squared gradients RMSProp keeps at each step
EPSILON = 1e-8  # added to the root of that mean before dividing by it


def train(
    features: np.ndarray, recipe: Recipe, random: np.random.Generator, start: Network | None = None
) -> Network:
    """Fit a VAE to `features`, (rows, inputs), by RMSProp on shuffled mini-batches.

    This is lines 6 and 21 of the MoVAE paper's Algorithm 1. It begins from a copy of `start`'s
    weights, or else from `initial_weights`.
    """
    weights = start.weights.copy() if start else initial_weights(features, recipe, random)
    gradients, mean_squares = np.zeros_like(weights), np.zeros_like(weights)
    layers, gradient_layers = layers_of(weights, recipe), layers_of(gradients, recipe)
    steps, step = recipe.epochs * ceil(len(features) / recipe.batch), 0
    for _ in range(recipe.epochs):
        order = random.permutation(len(features))
        for first in range(0, len(features), recipe.batch):
            batch = features[order[first : first + recipe.batch]]
            noise = random.standard_normal((len(batch), recipe.latent), np.float32)
            backpropagate(layers, batch, noise, recipe, gradient_layers)
            step += 1
            rate = recipe.learning_rate * recipe.method.learning_rate_factor(step, steps)
            _rmsprop(weights, gradients, mean_squares, np.float32(rate))
    return Network(weights, recipe)


def initial_weights(
    features: np.ndarray, recipe: Recipe, random: np.random.Generator
) -> np.ndarray:
    """Return the weights, (weight_count,), from which to train on `features`, (rows, inputs).

    They are Glorot-uniform. If the recipe has linear units, those are set to the probabilistic PCA
    of the features, which is the best that a linear VAE can do.
    """
    weights = np.zeros(vae.weight_count(recipe), np.float32)
    encoder, posterior, expander, decoder = layers = layers_of(weights, recipe)
    for layer in layers:
        limit = np.sqrt(6 / (len(layer) - 1 + layer.shape[1]))
        layer[:-1] = random.uniform(-limit, limit, layer[:-1].shape)
    if linear := recipe.linear:
        mean, axes, variances = principal_components(features, linear, random)
        total_variances = variances + OUTPUT_VARIANCE
        # The encoder centres its input, and its linear units project that onto the axes.
        encoder[:-1, :linear] = axes
        encoder[-1] = -mean @ encoder[:-1]
        # The ReLU units start with no effect on the output.
        posterior[:] = expander[:, :linear] = decoder[:] = 0
        # The exact posterior of probabilistic PCA: its means, then its constant log variances.
        posterior[:linear, :linear] = np.diag(np.sqrt(variances) / total_variances)
        posterior[-1, recipe.latent :][:linear] = np.log(OUTPUT_VARIANCE / total_variances)
        # The decoder scales the latent back, and adds the mean.
        expander[:linear, :linear] = np.diag(np.sqrt(variances))
        decoder[:linear], decoder[-1] = axes.T, mean
    return weights


def backpropagate(
    layers: Layers, batch: np.ndarray, noise: np.ndarray, recipe: Recipe, gradients: Layers
) -> None:
    """Write the gradient of the mean loss of `batch`, (rows, inputs), into `gradients`.

    The loss is the negative of equation 2 in the MoVAE paper: the reconstruction loss of the
    method's likelihood, plus the KL divergence of the posterior from a standard normal. `noise`,
    (rows, latent), is the standard normal draw of the reparametrization trick (section 2.2.2).
    """
    minimums = vae.activation_minimums(recipe)
    hidden = np.maximum(dense(batch, layers.encoder), minimums)
    posterior = dense(hidden, layers.posterior)
    mean, deviation = posterior[:, : recipe.latent], np.exp(0.5 * posterior[:, recipe.latent :])
    latent = mean + deviation * noise
    expanded = np.maximum(dense(latent, layers.expander), minimums)
    outputs = dense(expanded, layers.decoder)

    # Going backwards, `error` is the gradient of the loss with respect to each stage in turn.
    likelihood = recipe.method.likelihood
    error = likelihood.mean(outputs)
    error -= batch
    error *= 1 / len(batch) / likelihood.dispersion
    error = _through_layer(expanded, error, layers.decoder, gradients.decoder) * (
        expanded > minimums
    )
    error = _through_layer(latent, error, layers.expander, gradients.expander)
    # The second term of each is the gradient of the KL divergence.
    by_mean = error + mean / len(batch)
    by_log_variance = 0.5 * (error * noise * deviation + (deviation * deviation - 1) / len(batch))
    error = np.concatenate([by_mean, by_log_variance], axis=1)
    error = _through_layer(hidden, error, layers.posterior, gradients.posterior) * (
        hidden > minimums
    )
    _write_gradients(batch, error, gradients.encoder)


def _through_layer(
    inputs: np.ndarray, error: np.ndarray, layer: np.ndarray, gradients: np.ndarray
) -> np.ndarray:
    """Write a layer's gradients, and carry `error` back from its outputs to its inputs."""
    _write_gradients(inputs, error, gradients)
    return error @ layer[:-1].T


def _write_gradients(inputs: np.ndarray, error: np.ndarray, gradients: np.ndarray) -> None:
    """Write a layer's gradients, (n + 1, m), from `inputs`, (rows, n), and `error`, (rows, m)."""
    np.matmul(inputs.T, error, out=gradients[:-1])
    error.sum(axis=0, out=gradients[-1])


@kernel
def _rmsprop(
    weights: np.ndarray, gradients: np.ndarray, mean_squares: np.ndarray, rate: np.float32
) -> None:
    """Take one RMSProp step, updating `weights` and `mean_squares` in place. All are flat."""
    old_share, new_share, epsilon = np.float32(RHO), np.float32(1 - RHO), np.float32(EPSILON)
    for index in range(len(weights)):
        gradient = gradients[index]
        # Epsilon squared keeps a dead unit's mean from sinking into slow, subnormal numbers.
        mean_square = old_share * mean_squares[index] + new_share * gradient * gradient
        mean_squares[index] = mean_square + epsilon * epsilon
        weights[index] -= rate * gradient / (np.sqrt(mean_squares[index]) + epsilon)
