"""The default method: edge features, and a VAE that starts as PCA."""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import ramp, to_float_rgb
from edgeshot.images.descriptors import colour, edges, light, warp
from edgeshot.images.descriptors.subject import SOLIDITY_LOWER_BOUNDS, Subject, find_subject
from edgeshot.images.methods.method import OUTPUT_VARIANCE, Augmenter, Likelihood, Method

# threshold = 1 - (plain_tolerance + busy_tolerance x (1 - plainness)) / n**TOLERANCE_DECAY
# where n is the effective number of examples. The constants are empirical, and `benchmarks.unknown`
# measures their effect.
TOLERANCE_DECAY = 0.37
UNLABELLED_PER_EXAMPLE = 20  # this many unlabelled pictures add one to n
MAX_EFFECTIVE_EXAMPLES = 10
PLAINNESS_SAMPLE = 64  # the plainness is averaged over at most this many examples
LIGHTS = 8  # how many bad lights a class's copies are shared among

# A covered lens, static and a bare wall have an `edges.structure` of under 0.19. Of the barest
# things that were measured, empty parking spaces, 99% have over 0.2.
MIN_STRUCTURE, STRUCTURE_WIDTH = 0.19, 0.01
BLANK_SCORE_FACTOR = (
    0.5  # the share of its scores that such a picture gets, which no threshold passes
)


class DefaultMethod(Method):
    """Edge and colour features of the subject, and a linear output with a squared-error loss."""

    side = 56
    likelihood = Likelihood(activation=None, dispersion=OUTPUT_VARIANCE)
    max_pool_repeats = 4
    weights_must_fit_file = True
    finds_scenes = has_jobs = sees_edges = True
    widest_margin = 0.345
    plain_tolerance, busy_tolerance = 0.15, 0.18

    @property
    def inputs(self) -> int:
        colours = colour.feature_count(with_neutral=self.recipe.any_light)
        return edges.FEATURES + colours + len(SOLIDITY_LOWER_BOUNDS)

    def features(self, rgb: np.ndarray) -> np.ndarray:
        """Find the subject, and describe its edges and colours."""
        return edges.describe(find_subject(rgb, self.recipe.any_light), self.recipe.symmetry)

    def lower_bounds(self) -> np.ndarray:
        """Return zeros, except for the one solidity feature that can be negative."""
        bounds = np.zeros(self.inputs, np.float32)
        bounds[-len(SOLIDITY_LOWER_BOUNDS) :] = SOLIDITY_LOWER_BOUNDS
        return bounds

    def score_factor(self, features: np.ndarray) -> np.ndarray:
        """Halve the scores of a picture that shows nothing. Its closest class stays the same."""
        is_something = ramp(self.structure(features), MIN_STRUCTURE, STRUCTURE_WIDTH)
        return BLANK_SCORE_FACTOR + (1 - BLANK_SCORE_FACTOR) * is_something

    def structure(self, features: np.ndarray) -> np.ndarray:
        """Return each picture's `edges.structure`."""
        return edges.structure(features)

    def augmenter(self, pictures: np.ndarray, random: np.random.Generator) -> Augmenter:
        """Find each subject once in each light, and distort only the grid of its window."""
        recipe, rgb = self.recipe, to_float_rgb(pictures)
        if recipe.relit:
            rgb = np.concatenate(
                [rgb, light.randomly_relit(rgb[np.arange(LIGHTS) % len(rgb)], random)]
            )
        subjects = find_subject(rgb, recipe.any_light)

        def distorted(indices: np.ndarray) -> np.ndarray:
            count = len(indices)
            if recipe.relit:
                relit = len(pictures) + random.integers(LIGHTS, size=count)
                indices = np.where(random.random(count) < recipe.relit, relit, indices)
            subject = Subject(*(field[indices] for field in subjects))
            grid = warp.random_grids(edges.SAMPLE_POINTS, count, recipe, random)
            grid = warp.eased(grid, edges.UNDISTORTED, recipe.rigidity * subject.solidity)
            if recipe.jitter:
                grid = warp.jittered(grid, recipe.jitter * (1 - subject.plainness), random)
            return edges.describe(subject, recipe.symmetry, grid)

        return distorted

    def learning_rate_factor(self, step: int, steps: int) -> float:
        """Rise from 0 to 1 and fall back, so that the first steps do not spoil the PCA start."""
        return 2 * min(step, steps - step) / steps

    def uncalibrated_threshold(self, examples: np.ndarray, adopted: int, is_strict: bool) -> float:
        """Return a threshold that rises with the examples, and is lower for busy photos.

        The formula is for Pearson's correlation. With another measure, every score is accepted.
        """
        if self.recipe.measure != "pearson":
            return 0.0
        tolerance = self.plain_tolerance
        if not is_strict:
            sample = to_float_rgb(examples[:: len(examples) // PLAINNESS_SAMPLE + 1])
            plainness = find_subject(sample, self.recipe.any_light).plainness.mean()
            tolerance += self.busy_tolerance * (1 - plainness)
        effective = len(examples) + adopted / UNLABELLED_PER_EXAMPLE
        return 1 - tolerance * min(effective, MAX_EFFECTIVE_EXAMPLES) ** -TOLERANCE_DECAY
