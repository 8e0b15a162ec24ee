"""MoVAE as published, on 28x28 grey pixels.

The paper is Mocanu and Mocanu, "One-Shot Learning using Mixture of Variational Autoencoders: a
Generalization Learning approach" (AAMAS 2018). docs/method.md lists what it leaves open.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images import features, warp
from edgeshot.images.arrays import LUMA
from edgeshot.images.classes import Generalized, PictureClass, Progress, TrainingSet, train_all
from edgeshot.images.method import Augmenter, Method
from edgeshot.images.vae import Likelihood, Network, chunks, scores_of


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Return the logistic function, written with tanh so that it cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


class PaperMethod(Method):
    """Pixels in, a sigmoid output with the summed cross-entropy as its loss, and Algorithm 1."""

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
        planes = features.of_pictures(pictures, self.recipe).reshape(-1, 1, self.side, self.side)

        def distorted(indices: np.ndarray) -> np.ndarray:
            return warp.distorted(planes[indices], self.recipe, random).reshape(len(indices), -1)

        return distorted

    def learning_rate_factor(self, step: int, steps: int) -> float:
        """Keep the rate constant."""
        return 1

    def uncalibrated_threshold(self, picture_class: PictureClass, is_strict: bool) -> float:
        """Accept every score: the paper always answers with the closest class (equation 3)."""
        return 0.0

    def generalize(
        self,
        training_sets: list[TrainingSet],
        networks: list[Network],
        pool: np.ndarray,
        progress: Progress,
    ) -> Generalized:
        """Run lines 8 to 21 of Algorithm 1."""
        recipe, classes = self.recipe, range(len(training_sets))
        unconsidered, taken = np.arange(len(pool)), [np.empty(0, int) for _ in classes]
        for done in range(recipe.rounds):
            if not len(unconsidered):
                break
            # Lines 9 to 13: each class ranks the pictures. `best` is (classes, psi).
            scores = [scores_of(networks, pool[chunk]) for chunk in chunks(unconsidered)]
            best = np.argsort(-np.concatenate(scores).T, axis=1, kind="stable")[:, : recipe.psi]
            # Lines 14 to 19: it takes its best psi / classes, except any in another's best psi.
            claims = np.bincount(best.ravel(), minlength=len(unconsidered))
            considered = best[:, : max(recipe.psi // len(classes), 1)]
            for c, picks in enumerate(considered):
                taken[c] = np.append(taken[c], unconsidered[picks[claims[picks] == 1]])
            unconsidered = np.delete(unconsidered, considered.ravel())
            # Lines 20 and 21: it is retrained, from its present weights.
            jobs = ((training_sets[c], pool[taken[c]], networks[c]) for c in classes)
            networks = train_all(jobs, lambda _: None)
            progress((done + 1) / recipe.rounds)
        return Generalized(networks, [len(indices) for indices in taken])
