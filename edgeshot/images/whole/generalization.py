"""The default way to learn from unlabelled pictures: self-training, with guards against drift.

It replaces lines 8 to 21 of the MoVAE paper's Algorithm 1. The pool is the features of the
unlabelled pictures, and an error is the squared distance from a row to its reconstruction. The
constants are empirical, and `benchmarks.images_accuracy` measures their effect.
"""

from __future__ import annotations

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.images.job import Progress
from edgeshot.images.whole.classes import Generalized, TrainingSet, train_all
from edgeshot.images.whole.pca import principal_components
from edgeshot.images.whole.vae import Network, chunks, scores_of

CHOOSING_SHARE = 0.8  # the part of the reported progress that goes to choosing, before training

# Limits on the work.
DIMENSIONS = 96  # the rounds work in this many principal components of the pool
MAX_PCA_ROWS = 4000  # those components are found from at most this many of its rows
SHORTLIST = 10  # a picture can go only to this many classes: those that were closest at the start

# The quota is the most pictures that one class may take in a round.
FIRST_QUOTA = 40
FIRST_QUOTA_DIVISOR = 8  # in a small pool, the first quota is instead the largest over this, plus 1
QUOTA_GROWTH = 1.22  # the quota is multiplied by this in each round
MAX_FAIR_SHARE = 0.9  # the largest quota, as a fraction of pictures / classes

# A picture is an outlier, and is never taken, if its error under every starting network is at least
# OUTLIER_ERROR x min(shots, OUTLIER_MAX_SHOTS) ** -OUTLIER_DECAY. `shots` is the mean number of
# examples in a class.
OUTLIER_ERROR = 0.3
OUTLIER_MAX_SHOTS = 20
OUTLIER_DECAY = 0.2

# A picture's cost under a class is log(error + ERROR_OFFSET), blended between the class's present
# surrogate and its starting network. Its margin is its second-lowest cost minus its lowest.
ERROR_OFFSET = 0.01  # keeps an error near zero from giving a huge margin
MAX_ANCHOR_WEIGHT = 0.6  # the starting network's part of the blend is this x (1 - 1 / sqrt(shots))
MIN_MARGIN = 0.05
CUTOFF_FRACTION = 0.7  # a picture also needs this fraction of the margin that would fill all quotas
# `propagation` must agree in this share of the rounds. It must in the rest too, if it does about
# CLEAR_CLUSTERS of the pool; where classes overlap, it would keep them narrow.
GRAPH_SHARE = 0.75
CLEAR_CLUSTERS = 0.88

# The linear surrogates.
EXAMPLE_WEIGHT = 20  # n examples count as max(this x sqrt(n), n) unlabelled pictures
MIN_RANK = 2  # a surrogate has this many components,
PICTURES_PER_RANK = 200  # and one more for each this many pictures of the quota
SURROGATE_VARIANCE = 0.0005  # the variance of the noise in its probabilistic PCA


def self_train(
    training_sets: list[TrainingSet], networks: list[Network], pool: np.ndarray, progress: Progress
) -> Generalized:
    """Share out the pool, (pictures, inputs), and train each class afresh with what it took.

    The two lists have one entry for each class. A class that takes nothing keeps its network.
    """
    with one_thread():
        taken = _choose(training_sets, networks, pool, lambda done: progress(CHOOSING_SHARE * done))
    takers = [c for c, indices in enumerate(taken) if len(indices)]
    trained = train_all(
        ((training_sets[c], pool[taken[c]]) for c in takers),
        lambda count: progress(CHOOSING_SHARE + (1 - CHOOSING_SHARE) * count / len(takers)),
    )
    changed = dict(zip(takers, trained, strict=True))
    networks = [changed.get(c, old) for c, old in enumerate(networks)]
    return Generalized(networks, [len(indices) for indices in taken])


def _choose(
    training_sets: list[TrainingSet], networks: list[Network], pool: np.ndarray, progress: Progress
) -> list[np.ndarray]:
    """Return, for each class, the indices of the pool's rows that it should learn from.

    In each round every class chooses afresh, up to a growing quota, the pictures that it wins by
    the widest margin. Only a linear surrogate of its network is then refitted. Four guards keep a
    class from drifting:

    - A picture that all the starting networks reconstruct badly, or of nothing, is never taken.
    - The starting networks' errors stay in the cost, and weigh more with more examples.
    - All classes share one minimum margin, so a class that is rare in the pool leaves its quota
      unfilled.
    - A class takes only pictures that its label also spreads to, from neighbour to neighbour.
    """
    from edgeshot.images.whole.propagation import favoured  # so that only training loads numba

    recipe, classes = training_sets[0].recipe, len(training_sets)
    shots = fmean(len(each.examples) for each in training_sets)
    shortlists, first_errors = _shortlists(networks, pool)
    outlier_error = OUTLIER_ERROR * min(shots, OUTLIER_MAX_SHOTS) ** -OUTLIER_DECAY
    shows_something = (
        np.concatenate([recipe.method.score_factor(each) for each in chunks(pool)]) == 1
    )
    eligible = (first_errors.min(axis=1) < outlier_error) & shows_something[:, 0]
    anchor_weight = MAX_ANCHOR_WEIGHT * (1 - shots**-0.5)

    axes = _pool_axes(networks, pool, training_sets[0].seed.model)
    points = pool @ axes
    surrogates = [_LinearSurrogate.of(each, axes) for each in training_sets]
    shortlisted_at = [np.nonzero(shortlists == c) for c in range(classes)]

    errors, first_costs = first_errors.copy(), np.log(first_errors + ERROR_OFFSET)
    is_favoured = favoured(points, shortlists, first_costs, classes)
    max_quota = max(MAX_FAIR_SHARE * len(pool) / classes, 1)
    first_quota = min(FIRST_QUOTA, max_quota / FIRST_QUOTA_DIVISOR + 1)
    for done in range(recipe.rounds):
        quota = int(min(first_quota * QUOTA_GROWTH**done, max_quota))
        costs = (1 - anchor_weight) * np.log(errors + ERROR_OFFSET) + anchor_weight * first_costs
        at_lowest = np.arange(len(pool)), costs.argmin(axis=1)
        winners = shortlists[at_lowest]
        lowest, second_lowest = np.sort(costs, axis=1)[:, :2].T
        margins = second_lowest - lowest
        agrees = is_favoured[at_lowest]
        if done < GRAPH_SHARE * recipe.rounds or agrees.mean() >= CLEAR_CLUSTERS:
            margins *= agrees

        ranking = np.argsort(-margins, kind="stable")
        last_to_fit = ranking[: quota * classes][-1]
        min_margin = max(CUTOFF_FRACTION * margins[last_to_fit], MIN_MARGIN)
        ranking = ranking[(eligible & (margins >= min_margin))[ranking]]
        taken = [ranking[winners[ranking] == c][:quota] for c in range(classes)]

        rank = min(MIN_RANK + quota // PICTURES_PER_RANK, recipe.latent)
        for surrogate, own, (rows, columns) in zip(surrogates, taken, shortlisted_at, strict=True):
            errors[rows, columns] = surrogate.errors(points[own], rank, points[rows])
        progress((done + 1) / recipe.rounds)
    return taken


def _shortlists(networks: list[Network], pool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each picture's closest classes and their errors, both (pictures, up to SHORTLIST)."""
    classes, errors = [], []
    for chunk in chunks(pool):
        all_errors = np.stack([network.errors(chunk) for network in networks], axis=1)
        classes.append(np.argsort(all_errors, axis=1, kind="stable")[:, :SHORTLIST].copy())
        errors.append(np.take_along_axis(all_errors, classes[-1], axis=1))
    return np.concatenate(classes), np.concatenate(errors)


def _pool_axes(networks: list[Network], pool: np.ndarray, seed: int) -> np.ndarray:
    """Return the principal axes of the pool and the classes' means, (inputs, DIMENSIONS)."""
    class_means = np.stack([network.layers.decoder[-1] for network in networks])  # output biases
    rows = np.concatenate([pool[:: len(pool) // MAX_PCA_ROWS + 1], class_means])
    return principal_components(rows, DIMENSIONS, np.random.default_rng(seed)).axes


@dataclass(frozen=True)
class _LinearSurrogate:
    """A probabilistic PCA that replaces a class's VAE during the rounds, as it is quick to refit.

    It holds the class's training set as moments, projected onto the pool's principal axes.
    """

    weight: float  # how many unlabelled pictures the training set counts as
    mean: np.ndarray  # (DIMENSIONS,)
    second_moments: np.ndarray  # (DIMENSIONS, DIMENSIONS), about zero

    @classmethod
    def of(cls, training_set: TrainingSet, axes: np.ndarray) -> _LinearSurrogate:
        """Summarise a training set along `axes`, (inputs, DIMENSIONS)."""
        points, examples = training_set.feature_rows() @ axes, len(training_set.examples)
        weight = max(EXAMPLE_WEIGHT * examples**0.5, examples) + training_set.adopted
        return cls(weight, points.mean(axis=0), points.T @ points / len(points))

    def errors(self, taken: np.ndarray, rank: int, points: np.ndarray) -> np.ndarray:
        """Fit `rank` components to the training set and `taken`, and return each point's error.

        `taken` and `points` are both (pictures, DIMENSIONS). The result is (len(points),).
        """
        total = self.weight + len(taken)
        mean = (self.weight * self.mean + taken.sum(axis=0)) / total
        second_moments = (self.weight * self.second_moments + taken.T @ taken) / total
        variances, axes = np.linalg.eigh(second_moments - np.outer(mean, mean))  # smallest first
        variances, axes = np.maximum(variances[-rank:], 0), axes[:, -rank:]
        offsets = points - mean
        explained = np.square(offsets @ axes) @ (variances / (variances + SURROGATE_VARIANCE))
        return np.maximum(np.einsum("ij,ij->i", offsets, offsets) - explained, 0)


def algorithm_1(
    training_sets: list[TrainingSet], networks: list[Network], pool: np.ndarray, progress: Progress
) -> Generalized:
    """Lines 8 to 21 of the MoVAE paper's Algorithm 1, which the paper's recipes use instead."""
    recipe, classes = training_sets[0].recipe, range(len(training_sets))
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
