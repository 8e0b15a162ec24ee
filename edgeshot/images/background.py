"""Reporting what calibrating with background, pictures of no class, gained and cost."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from edgeshot.images import features
from edgeshot.images.classes import PictureClass
from edgeshot.images.recipe import MAX_DISTORTIONS
from edgeshot.images.vae import scores_of
from edgeshot.results import Calibration

MAX_BACKGROUND = 1000  # the most background pictures that a model keeps
# New pictures of a class are simulated by this many copies of its examples, which are distorted
# DISTORTION_FACTOR times as much as in training.
REPEATS = 48
DISTORTION_FACTOR = 2


def report(
    labels: list[str], background: np.ndarray, before: list[PictureClass], after: list[PictureClass]
) -> Calibration:
    """Compare the classes before and after calibrating, when only their thresholds differ.

    The result counts the `background` pictures, uint8 (pictures, side, side, 3), that get a label,
    and estimates the fraction of each class's own pictures that pass its threshold.
    """
    networks = [each.network for each in after]
    scores = scores_of(networks, features.of_pictures(background, networks[0].recipe))
    repeats = [_scores_of_repeats(each) for each in after]

    def labelled(classes: list[PictureClass]) -> int:
        thresholds = np.array([each.threshold for each in classes])
        return int(np.sum(scores.max(axis=1) >= thresholds[scores.argmax(axis=1)]))

    def kept(classes: list[PictureClass]) -> dict[str, float]:
        rows = zip(labels, repeats, classes, strict=True)
        return {label: float(np.mean(own >= each.threshold)) for label, own, each in rows}

    return Calibration(len(scores), labelled(before), labelled(after), kept(before), kept(after))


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
