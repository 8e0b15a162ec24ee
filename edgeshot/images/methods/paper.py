"""MoVAE as published, on 28x28 grey pixels.

The paper is Mocanu and Mocanu, "One-Shot Learning using Mixture of Variational Autoencoders: a
Generalization Learning approach" (AAMAS 2018). docs/method.md lists what it leaves open.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import LUMA, to_float_rgb
from edgeshot.images.descriptors import warp
from edgeshot.images.methods.method import Augmenter, Likelihood, Method


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Return the logistic function, written with tanh so that it cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


class PaperMethod(Method):
    """Pixels in, and a sigmoid output with the summed cross-entropy as its loss."""

    side = 28
    inputs = side * side
    likelihood = Likelihood(activation=sigmoid, dispersion=1)
    max_pool_repeats = 1
    weights_must_fit_file = False  # its networks are large, and experiments often never save them
    finds_scenes = False
    widest_margin = 0.0

    def features(self, rgb: np.ndarray) -> np.ndarray:
        """Return the grey level of each pixel."""
        return (LUMA.T @ rgb.reshape(-1, 3, self.inputs)).reshape(-1, self.inputs)

    def lower_bounds(self) -> np.ndarray:
        """Return zeros, which are black."""
        return np.zeros(self.inputs, np.float32)

    def augmenter(self, pictures: np.ndarray, random: np.random.Generator) -> Augmenter:
        """Warp the whole picture. Outside it, repeat the nearest pixel, as Keras does."""
        planes = self.features(to_float_rgb(pictures)).reshape(-1, 1, self.side, self.side)

        def distorted(indices: np.ndarray) -> np.ndarray:
            return warp.distorted(planes[indices], self.recipe, random).reshape(len(indices), -1)

        return distorted

    def learning_rate_factor(self, step: int, steps: int) -> float:
        """Keep the rate constant."""
        return 1

    def uncalibrated_threshold(self, examples: np.ndarray, adopted: int, is_strict: bool) -> float:
        """Accept every score: the paper always answers with the closest class (equation 3)."""
        return 0.0
