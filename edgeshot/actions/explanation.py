"""A prediction, with the motion that led to it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.actions.feed import Source, as_footage, conclude, feed
from edgeshot.actions.learner import Box, Learner, Sighting
from edgeshot.media.crop import Crop
from edgeshot.model.results import Prediction


class Explanation(NamedTuple):
    """All but the prediction and the boxes is of the mover that the prediction is for."""

    prediction: Prediction
    frame: np.ndarray  # the grey frame in which it moved most
    motion: np.ndarray  # how it moved there, as in a `Sighting`
    trail: np.ndarray  # how much it moved in each cell over the whole clip
    mover: int | None  # its id; None if nothing moved
    boxes: dict[int, Box]  # by id, of each mover in that frame


class _Record(NamedTuple):
    """One mover so far: its trail, and the frame in which it has moved most."""

    trail: np.ndarray
    amount: float  # of its motion in that frame
    frame: np.ndarray
    motion: np.ndarray
    boxes: dict[int, Box]


def explain(learner: Learner, labels: list[str], source: Source, crop: Crop | None) -> Explanation:
    records: dict[int, _Record] = {}
    for _, frame in feed(learner, as_footage(source), crop):
        sightings, followed = learner.sightings(), learner.mover_ids()
        records = {mover: record for mover, record in records.items() if mover in followed}
        for each in sightings:
            records[each.mover] = _updated(records.get(each.mover), each, frame, sightings)
    prediction, mover = conclude(learner, labels)
    if mover is None:
        still = np.zeros((1, 1, 1))
        return Explanation(prediction, frame.copy(), still, still[0], None, {})
    seen = records[mover]
    return Explanation(prediction, seen.frame, seen.motion, seen.trail, mover, seen.boxes)


def _updated(
    record: _Record | None, own: Sighting, frame: np.ndarray, everyone: list[Sighting]
) -> _Record:
    motion = own.motion.astype(float)
    amounts = np.linalg.norm(motion, axis=2)
    trail = record.trail + amounts if record and record.trail.shape == amounts.shape else amounts
    if record and record.amount >= amounts.sum():
        return record._replace(trail=trail)
    boxes = {each.mover: each.box for each in everyone}
    return _Record(trail, amounts.sum(), frame.copy(), motion, boxes)
