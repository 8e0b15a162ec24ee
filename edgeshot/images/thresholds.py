"""The score under which a picture is not of a class."""

from __future__ import annotations

import numpy as np

from edgeshot.images import features
from edgeshot.images.classes import PictureClass
from edgeshot.images.vae import scores_of

ONE_EXAMPLE_SLACK = 0.19  # how far below 1 another mark of its class may score,
SCENE_SLACK = 0.16  # and how much further, where there is no plain ground
BACKGROUND_MARGIN = 0.005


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
