"""The score under which a picture is not of a class."""

from __future__ import annotations

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.images.arrays import TINY
from edgeshot.images.whole import features
from edgeshot.images.whole.classes import PictureClass
from edgeshot.images.whole.vae import scores_of
from edgeshot.model.settings import USUAL_LENIENCY

BACKGROUND_MARGIN = 0.005  # a threshold lies this far above the background's highest score
MIN_GROUND_COSINE = (
    0.99  # an example whose features have this cosine with the empty scene's is of it
)
GROUND_CLEARANCE = 0.4  # any other class must close this share of the empty scene's gap to 1
SAME_VIEW_TOLERANCE = 0.02  # allows for an export's rounding
# A VAE knows a new picture better than any one example does, so a share of that gap is enough.
LEFT_OUT_SHARE, WIDEST_TOLERANCE = 0.55, 0.3
MOST_LEFT_OUT = 64  # examples; among more, the nearest is so close that it would change nothing
DECIMALS = 4


def threshold_of(
    picture_class: PictureClass,
    background: np.ndarray,
    ground: np.ndarray,
    *,
    is_strict: bool,
    cuts_out: bool,
) -> float:
    """The method's threshold, lowered if the examples vary, and raised over what is no class.

    `background` is the features of pictures of no class, and `ground` those of the empty scene.
    Both are (pictures, inputs), and may have no pictures. A model `cuts_out` its scene's subjects.
    """
    network = picture_class.network
    threshold = network.recipe.method.uncalibrated_threshold(
        picture_class.examples, picture_class.adopted, is_strict
    )
    if not is_strict and threshold > 0:
        threshold = min(threshold, 1 - _left_out_tolerance(picture_class))
    if len(background):
        score = scores_of([network], background).max()
        threshold = max(threshold, min(score + BACKGROUND_MARGIN, 1))
    if len(ground):
        is_ground, score = are_of_ground(picture_class, ground), scores_of([network], ground).max()
        if not is_ground.any():
            threshold = max(threshold, score + GROUND_CLEARANCE * (1 - score))
        elif cuts_out and is_ground.all():  # a frame with no subject is seen as the very ground
            threshold = max(threshold, score - SAME_VIEW_TOLERANCE)
    return round(float(threshold), DECIMALS)


def _left_out_tolerance(picture_class: PictureClass) -> float:
    """From how closely each example, when it is left out, correlates with the nearest other."""
    examples = picture_class.examples
    if len(examples) < 2 or len(examples) > MOST_LEFT_OUT:
        return 0
    with one_thread():
        rows = features.of_pictures(examples, picture_class.network.recipe)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + TINY
    nearest = (rows @ rows.T - 2 * np.eye(len(rows))).max(axis=1)
    return min(LEFT_OUT_SHARE * (1 - float(np.median(nearest))), WIDEST_TOLERANCE)


def with_leniency(threshold: float, leniency: int) -> float:
    """Return a threshold whose gap to 1 is widened or narrowed by the user's sensitivity."""
    return round(max(1 - (1 - threshold) * leniency / USUAL_LENIENCY, 0), DECIMALS)


def are_of_ground(picture_class: PictureClass, ground: np.ndarray) -> np.ndarray:
    """Return whether each of a class's examples is of the empty scene, which has these features."""
    examples = features.of_pictures(picture_class.examples, picture_class.network.recipe)
    return examples @ ground.T >= MIN_GROUND_COSINE
