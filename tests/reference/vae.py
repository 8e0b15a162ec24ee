"""A VAE's loss and score, one picture at a time."""

import numpy as np


def _layer(values, layer, linear=None):
    outputs = np.append(values, 1) @ layer
    if linear is not None:
        outputs[linear:] = np.maximum(outputs[linear:], 0)
    return outputs


def forward(layers, picture, noise, recipe):
    posterior = _layer(_layer(picture, layers.encoder, recipe.linear), layers.posterior)
    mean, log_variance = np.split(posterior, 2)
    latent = mean + np.exp(log_variance / 2) * noise
    reconstruction = _layer(_layer(latent, layers.expander, recipe.linear), layers.decoder)
    return mean, log_variance, 1 / (1 + np.exp(-reconstruction)) if recipe.paper else reconstruction


def loss(layers, batch, noises, recipe, output_variance):
    total = 0
    for picture, noise in zip(batch, noises, strict=True):
        mean, log_variance, reconstruction = forward(layers, picture, noise, recipe)
        if recipe.paper:
            total -= np.sum(picture * np.log(reconstruction))
            total -= np.sum((1 - picture) * np.log(1 - reconstruction))
        else:
            total += np.sum((picture - reconstruction) ** 2) / (2 * output_variance)
        total -= np.sum(1 + log_variance - mean**2 - np.exp(log_variance)) / 2
    return total / len(batch)


def score(layers, picture, recipe):
    reconstruction = forward(layers, picture, 0, recipe)[2]
    if recipe.measure == "rmse":
        return 1 - np.sqrt(np.mean((picture - reconstruction) ** 2))
    return max(np.corrcoef(picture, reconstruction)[0, 1], 0)
