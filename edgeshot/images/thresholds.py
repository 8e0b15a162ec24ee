"""The score under which a picture is not of a class."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from edgeshot.images import features
from edgeshot.images.classes import PictureClass
from edgeshot.images.network import Network, scores_of

ONE_EXAMPLE_SLACK = 0.19  # how far below 1 another mark of its class may score,
SCENE_SLACK = 0.16  # and how much further, where there is no plain ground
BACKGROUND_MARGIN = 0.005
MOST_BACKGROUND = 1000  # pictures kept
REPEATS = 48


def threshold_of(each: PictureClass, background: np.ndarray) -> float:
    """From how much the class has seen, raised above nearly all `background` features."""
    recipe, threshold = each.network.recipe, 0.0
    if not recipe.paper and recipe.measure == "pearson":
        plain = features.plainness(each.examples[:: len(each.examples) // 64 + 1]).mean()
        seen = min(len(each.examples) + each.adopted / 20, 60)
        threshold = 1 - (ONE_EXAMPLE_SLACK + SCENE_SLACK * (1 - plain)) * seen**-0.23
    if len(background):
        nearest = np.quantile(scores_of([each.network], background), 0.99, method="higher")
        threshold = max(threshold, min(nearest + BACKGROUND_MARGIN, 1))
    return round(float(threshold), 4)


def repeats_kept(each: PictureClass) -> float:
    """Copies distorted twice as much as in training stand in for new pictures of the class."""
    network: Network = each.network
    amounts = ("rotation", "shift", "zoom", "shear", "elastic")
    harder: dict[str, Any] = {
        name: min(2 * getattr(network.recipe, name), 0.9 if name != "rotation" else 180)
        for name in amounts
    }
    examples = each.examples[:REPEATS]
    recipe = replace(network.recipe, samples=len(examples) + REPEATS, **harder)
    copies = features.augmented(examples, recipe, np.random.default_rng(0))[len(examples) :]
    return float(np.mean(scores_of([network], copies) >= each.threshold))
