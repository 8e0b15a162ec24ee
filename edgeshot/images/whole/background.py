"""Background, pictures of no class: which to keep, and what calibrating with it gains and costs."""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import replace
from typing import Any

import numpy as np

from edgeshot.images.hyperparameters import MAX_DISTORTIONS
from edgeshot.images.whole import features
from edgeshot.images.whole.classes import PictureClass
from edgeshot.images.whole.vae import scores_of
from edgeshot.model.album import Album

MAX_BACKGROUND = 1000  # the most background pictures that a model keeps
# New pictures of a class are simulated by this many copies of its examples, which are distorted
# DISTORTION_FACTOR times as much as in training.
REPEATS = 48
DISTORTION_FACTOR = 2


def worth_keeping(background: Album, classes: list[PictureClass], framed: Container[int]) -> Album:
    """Return at most MAX_BACKGROUND pictures, so chosen that no threshold falls.

    First come each class's closest, then those whose ids are in `framed`, which may show the
    scene, and then the closest to any class.
    """
    if len(background) <= MAX_BACKGROUND:
        return background
    scores = _scores(classes, background.pictures)
    priority = scores.max(axis=1) + [each in framed for each in background.ids.tolist()]
    priority[scores.argmax(axis=0)] = np.inf
    return background[np.sort(np.argsort(-priority, kind="stable")[:MAX_BACKGROUND])]


def closest_first(
    background: Album, rows: np.ndarray, classes: list[PictureClass], framed: Collection[int]
) -> list[int]:
    """Return the background's ids that are in `framed`, by closeness. `rows` are its features."""
    has_frame = np.isin(background.ids, list(framed))
    if not classes or not has_frame.any():
        return []
    scores = scores_of([each.network for each in classes], rows[has_frame])
    places = np.argsort(np.argsort(-scores, axis=0), axis=0)  # in each class's own ranking
    return background.ids[has_frame][np.argsort(places.min(axis=1), kind="stable")].tolist()


def shares_kept(
    labels: list[str], classes: list[PictureClass], thresholds: list[float]
) -> dict[str, float]:
    """Estimate the fraction of each class's own pictures that pass its threshold."""
    rows = zip(labels, classes, thresholds, strict=True)
    return {label: float(np.mean(_scores_of_repeats(c) >= least)) for label, c, least in rows}


def _scores(classes: list[PictureClass], pictures: np.ndarray) -> np.ndarray:
    networks = [each.network for each in classes]
    return scores_of(networks, features.of_pictures(pictures, networks[0].recipe))


def _scores_of_repeats(picture_class: PictureClass) -> np.ndarray:
    """Return the class's scores for simulated new pictures of itself, (REPEATS, 1)."""
    recipe, examples = picture_class.network.recipe, picture_class.examples[:REPEATS]
    harder: dict[str, Any] = {
        name: min(DISTORTION_FACTOR * getattr(recipe, name), limit)
        for name, limit in MAX_DISTORTIONS.items()
    }
    recipe = replace(recipe, samples=len(examples) + REPEATS, **harder)
    copies = features.augmented(examples, recipe, np.random.default_rng(0))[len(examples) :]
    return scores_of([picture_class.network], copies)
