"""A prediction, with the motion that led to it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgeshot.actions.feed import Source, as_footage, feed
from edgeshot.actions.learner import Box, Learner, Sighting
from edgeshot.media.crop import Crop
from edgeshot.results import Prediction


class Explanation(NamedTuple):
    """All but the prediction and the boxes is of the mover that the prediction is for."""

    prediction: Prediction
    frame: np.ndarray  # the grey frame in which it moved most
    motion: np.ndarray  # how it moved there, as in a `Sighting`
    trail: np.ndarray  # how much it moved in each cell over the whole clip
    mover: int | None  # its id; None if nothing moved
    boxes: dict[int, Box]  # by id, of each mover in that frame


@dataclass
class _Record:
    """One mover so far."""

    trail: np.ndarray
    most: float = -1.0  # of its motion in one frame, which these three are of:
    frame: np.ndarray | None = None
    motion: np.ndarray | None = None
    boxes: dict[int, Box] | None = None

    def add(self, own: Sighting, frame: np.ndarray, everyone: list[Sighting]) -> None:
        amounts = np.linalg.norm(own.motion.astype(float), axis=2)
        self.trail = self.trail + amounts if self.trail.shape == amounts.shape else amounts
        if amounts.sum() > self.most:
            self.most, self.frame, self.motion = (
                amounts.sum(),
                frame.copy(),
                own.motion.astype(float),
            )
            self.boxes = {each.mover: each.box for each in everyone}


def explain(learner: Learner, labels: list[str], source: Source, crop: Crop | None) -> Explanation:
    records: dict[int, _Record] = {}
    for _, frame in feed(learner, as_footage(source), crop):
        sightings, followed = learner.sightings(), learner.mover_ids()
        records = {mover: record for mover, record in records.items() if mover in followed}
        for each in sightings:
            records.setdefault(each.mover, _Record(np.zeros((0, 0)))).add(each, frame, sightings)
    if not learner.saw_motion():
        still = np.zeros((1, 1, 1))
        return Explanation(Prediction.of_nothing(labels), frame.copy(), still, still[0], None, {})
    answer = learner.answer()
    seen = records[answer.mover]
    assert seen.frame is not None and seen.motion is not None  # noqa: PT018
    prediction = Prediction.of(labels, answer.scores, known=answer.is_known)
    return Explanation(
        prediction, seen.frame, seen.motion, seen.trail, answer.mover, seen.boxes or {}
    )
