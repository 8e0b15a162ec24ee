"""The score under which a picture is not of a class."""

from __future__ import annotations

import numpy as np

from edgeshot.images.classes import PictureClass
from edgeshot.images.vae import scores_of

BACKGROUND_QUANTILE = 0.99  # a threshold rejects at least this fraction of the background
BACKGROUND_MARGIN = 0.005  # and lies this far above the score at that quantile
DECIMALS = 4


def threshold_of(picture_class: PictureClass, background: np.ndarray) -> float:
    """Return the method's threshold for the class, raised if need be to reject the background.

    `background` is the features of pictures of no class, (pictures, inputs), and may be empty.
    """
    network = picture_class.network
    threshold = network.recipe.method.uncalibrated_threshold(picture_class)
    if len(background):
        score = np.quantile(scores_of([network], background), BACKGROUND_QUANTILE, method="higher")
        threshold = max(threshold, min(score + BACKGROUND_MARGIN, 1))
    return round(float(threshold), DECIMALS)
