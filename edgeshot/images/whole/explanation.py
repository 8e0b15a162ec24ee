"""A prediction, with each class's reconstruction of the picture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.images.whole import features
from edgeshot.images.whole.classes import PictureClass
from edgeshot.model.results import Prediction


class Explanation(NamedTuple):
    """A prediction, with what the networks were given and what they made of it."""

    prediction: Prediction
    picture: np.ndarray  # uint8, (side, side, 3)
    features: np.ndarray  # (inputs,)
    reconstructions: dict[str, np.ndarray]  # each label's reconstruction of them, (inputs,)
    are_edges: bool  # whether the features begin with the histograms of `edges`


def explain(
    classes: list[PictureClass], prediction: Prediction, picture: np.ndarray
) -> Explanation:
    """Add to a working picture's prediction its features, and each class's reconstruction."""
    networks, recipe = [each.network for each in classes], classes[0].network.recipe
    rows = features.of_pictures(picture[None], recipe)
    outputs = (network.decode(network.encode(rows))[0] for network in networks)
    reconstructions = dict(zip(prediction.scores, outputs, strict=True))
    return Explanation(prediction, picture, rows[0], reconstructions, recipe.method.sees_edges)
