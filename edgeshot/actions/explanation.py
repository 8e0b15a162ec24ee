"""A prediction, with the motion that led to it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.actions.feed import Source, as_footage, conclude, feed
from edgeshot.actions.learner import Learner
from edgeshot.media.crop import Crop
from edgeshot.results import Prediction


class Explanation(NamedTuple):
    prediction: Prediction
    frame: np.ndarray  # the grey frame in which most moved
    motion: np.ndarray  # how that frame moved, as `Learner.motion` gives it
    trail: np.ndarray  # how much moved in each cell over the whole clip


def explain(learner: Learner, labels: list[str], source: Source, crop: Crop | None) -> Explanation:
    trail, most = np.zeros((0, 0)), -1.0
    for _, frame in feed(learner, as_footage(source), crop):
        motion = learner.motion().astype(float)
        amounts = np.linalg.norm(motion, axis=2)
        trail = trail + amounts if trail.shape == amounts.shape else amounts
        if amounts.sum() > most:
            most, busiest = amounts.sum(), (frame.copy(), motion)
    return Explanation(conclude(learner, labels), *busiest, trail)
