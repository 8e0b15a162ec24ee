"""Choosing which class, if any, learns from each unlabelled picture."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from edgeshot.images.blas import one_thread
from edgeshot.images.classes import Generalized, Progress, TrainingSet, train_all
from edgeshot.images.pca import principal_components
from edgeshot.images.vae import Network, chunks

DIMENSIONS = 96  # of the pool's own principal components, in which the rounds work
SHORTLIST = 10  # classes that a picture may go to: its nearest, to begin with
FIRST_QUOTA, GROWTH = 40, 1.22  # a class's pictures in the first round, and by round
MAX_FAIR_SHARE = 0.9
FOREIGN_ERROR = 0.3  # with one example a class, a picture rebuilt this badly is of no class
MIN_MARGIN = 0.05  # the log of the second class's error over the first's
CUTOFF_FRACTION = 0.7  # of the margin at which the quotas together would be full


def self_train(
    training_sets: list[TrainingSet], networks: list[Network], pool: np.ndarray, progress: Progress
) -> Generalized:
    """The default. A class that takes nothing keeps its network."""
    with one_thread():
        taken = _choose(training_sets, networks, pool, lambda share: progress(0.8 * share))
    takers = [c for c, indices in enumerate(taken) if len(indices)]
    jobs = ((training_sets[c], pool[taken[c]]) for c in takers)
    trained = train_all(jobs, lambda done: progress(0.8 + 0.2 * done / len(takers)))
    changed = dict(zip(takers, trained, strict=True))
    networks = [changed.get(c, old) for c, old in enumerate(networks)]
    return Generalized(networks, [len(indices) for indices in taken])


def _choose(
    training_sets: list[TrainingSet], networks: list[Network], pool: np.ndarray, progress: Progress
) -> list[np.ndarray]:
    """Each round, every class takes afresh a growing quota of the pictures that it is surest of.

    The rounds refit only a linear stand-in for each network. Three things keep a class from
    drifting: it never takes what all the first networks rebuilt badly; their opinion keeps a
    say that grows with the examples; and all classes share one bar for the margin, so a class
    that is rare in the pool is not made to fill its quota.
    """
    recipe, shots = (
        training_sets[0].recipe,
        fmean(len(training_set.examples) for training_set in training_sets),
    )
    shortlists, first_errors = _shortlists(networks, pool)
    eligible = first_errors.min(axis=1) < FOREIGN_ERROR * min(shots, 20) ** -0.2
    anchor_weight = 0.6 * (1 - shots**-0.5)

    random = np.random.default_rng(training_sets[0].seed[0])
    means = np.stack([network.layers.decoder[-1] for network in networks])
    spanning = np.concatenate([pool[:: len(pool) // 4000 + 1], means])
    axes = principal_components(spanning, DIMENSIONS, random)[1]
    points = pool @ axes
    surrogates = [_LinearSurrogate.of(training_set, axes) for training_set in training_sets]
    listed = [np.nonzero(shortlists == c) for c in range(len(training_sets))]

    errors, first_costs = first_errors.copy(), np.log(first_errors + 0.01)
    most = max(MAX_FAIR_SHARE * len(pool) / len(training_sets), 1)
    for done in range(recipe.rounds):
        quota = int(min(min(FIRST_QUOTA, most / 8 + 1) * GROWTH**done, most))
        costs = (1 - anchor_weight) * np.log(errors + 0.01) + anchor_weight * first_costs
        nearest = shortlists[np.arange(len(pool)), costs.argmin(axis=1)]
        margins = np.diff(np.sort(costs, axis=1)[:, :2])[:, 0]
        surest = np.argsort(-margins, kind="stable")
        min_margin = max(
            CUTOFF_FRACTION * margins[surest[: quota * len(training_sets)][-1]], MIN_MARGIN
        )
        surest = surest[(eligible & (margins >= min_margin))[surest]]
        taken = [surest[nearest[surest] == c][:quota] for c in range(len(training_sets))]
        rank = min(2 + quota // 200, recipe.latent)
        for surrogate, own, (rows, places) in zip(surrogates, taken, listed, strict=True):
            errors[rows, places] = surrogate.errors(points[own], rank, points[rows])
        progress((done + 1) / recipe.rounds)
    return taken


def _shortlists(networks: list[Network], pool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each picture, its nearest classes and their errors."""
    classes, errors = [], []
    for chunk in chunks(pool):
        every = np.stack([network.errors(chunk) for network in networks], axis=1)
        classes.append(np.argsort(every, axis=1, kind="stable")[:, :SHORTLIST].copy())
        errors.append(np.take_along_axis(every, classes[-1], axis=1))
    return np.concatenate(classes), np.concatenate(errors)


@dataclass(frozen=True)
class _LinearSurrogate:
    """A class's lesson, as the weight and first two moments of its points."""

    weight: float
    mean: np.ndarray
    products: np.ndarray

    @classmethod
    def of(cls, training_set: TrainingSet, axes: np.ndarray) -> _LinearSurrogate:
        points = training_set.feature_rows() @ axes
        weight = (
            max(20 * len(training_set.examples) ** 0.5, len(training_set.examples))
            + training_set.adopted
        )
        return cls(weight, points.mean(axis=0), points.T @ points / len(points))

    def errors(self, own: np.ndarray, rank: int, points: np.ndarray) -> np.ndarray:
        """Of `points`, under probabilistic PCA of the lesson and the class's `own` points."""
        total = self.weight + len(own)
        mean = (self.weight * self.mean + own.sum(axis=0)) / total
        spread = (self.weight * self.products + own.T @ own) / total - np.outer(mean, mean)
        variances, axes = (part[..., -rank:] for part in np.linalg.eigh(spread))
        offsets, variances = points - mean, np.maximum(variances, 0)
        explained = np.square(offsets @ axes) @ (variances / (variances + 0.0005))
        return np.maximum(np.einsum("ij,ij->i", offsets, offsets) - explained, 0)
