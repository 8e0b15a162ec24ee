"""Background, pictures of no class: which to keep, and what calibrating with it gains and costs."""

from __future__ import annotations

from collections.abc import Container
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


def share_kept(picture_class: PictureClass, threshold: float) -> float:
    """Estimate the fraction of the class's own pictures that pass a threshold."""
    return float(np.mean(_scores_of_repeats(picture_class) >= threshold))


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
