"""Pictures of none of the classes: what keeping them gained, and what it cost."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from edgeshot.images import features
from edgeshot.images.classes import PictureClass
from edgeshot.images.recipe import MAX_DISTORTIONS
from edgeshot.images.vae import scores_of
from edgeshot.results import Calibration

MAX_BACKGROUND = 1000  # pictures kept
REPEATS = 48


def report(
    labels: list[str], background: np.ndarray, before: list[PictureClass], after: list[PictureClass]
) -> Calibration:
    """`before` and `after` differ only in their thresholds."""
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


def _scores_of_repeats(each: PictureClass) -> np.ndarray:
    """Copies distorted twice as much as in training stand in for new pictures of the class."""
    recipe, examples = each.network.recipe, each.examples[:REPEATS]
    harder: dict[str, Any] = {
        name: min(2 * getattr(recipe, name), most) for name, most in MAX_DISTORTIONS.items()
    }
    recipe = replace(recipe, samples=len(examples) + REPEATS, **harder)
    copies = features.augmented(examples, recipe, np.random.default_rng(0))[len(examples) :]
    return scores_of([each.network], copies)
