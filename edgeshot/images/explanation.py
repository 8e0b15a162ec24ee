"""A prediction, with each class's reconstruction of the picture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.images import features
from edgeshot.images.classes import PictureClass
from edgeshot.images.vae import scores_of
from edgeshot.media.crop import Crop
from edgeshot.media.picture import Picture, working_picture
from edgeshot.results import Prediction


class Explanation(NamedTuple):
    prediction: Prediction
    picture: np.ndarray  # at working size
    features: np.ndarray
    reconstructions: dict[str, np.ndarray]  # of the features, by each class


def explain(
    classes: list[PictureClass], labels: list[str], source: Picture, crop: Crop | None
) -> Explanation:
    networks, recipe = [each.network for each in classes], classes[0].network.recipe
    picture = working_picture(source, crop, recipe.side)
    seen = features.of_pictures(picture[None], recipe)
    scores, thresholds = scores_of(networks, seen)[0].tolist(), [each.threshold for each in classes]
    prediction = Prediction.by_thresholds(labels, scores, thresholds)
    rebuilt = (network.decode(network.encode(seen))[0] for network in networks)
    return Explanation(prediction, picture, seen[0], dict(zip(labels, rebuilt, strict=True)))
