"""The score under which a picture is not of a class."""

from __future__ import annotations

import numpy as np

from edgeshot.images.classes import PictureClass
from edgeshot.images.vae import scores_of

BACKGROUND_MARGIN = 0.005


def threshold_of(each: PictureClass, background: np.ndarray) -> float:
    """From how much the class has seen, raised above nearly all `background` features."""
    threshold = each.network.recipe.method.uncalibrated_threshold(each)
    if len(background):
        nearest = np.quantile(scores_of([each.network], background), 0.99, method="higher")
        threshold = max(threshold, min(nearest + BACKGROUND_MARGIN, 1))
    return round(float(threshold), 4)
