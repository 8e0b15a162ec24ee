"""Learning one example: finding the action in a clip, and noticing poor footage."""

from __future__ import annotations

import logging
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgeshot.actions.drawing import Drawing, MotionHistory
from edgeshot.actions.feed import ALL_TIME, feed
from edgeshot.actions.learner import Learner, Sighting
from edgeshot.errors import NoMotionError
from edgeshot.media.clip import Footage
from edgeshot.media.crop import Crop

log = logging.getLogger("edgeshot")
PARTS_ACROSS = 3  # to tell a shake, the frame is cut into this many parts each way
WIDESPREAD_PARTS = 8  # one mover seldom reaches so many of them, and a shake does

# Someone walked to an action, or away from it, if a clip has a stay, and travel outside the stay's
# place. A stay is a segment this long in one place, which moves this share as much as travel does.
MIN_STAY_MS = 1300
MIN_STAY_MOTION_SHARE = 0.1
MIN_WALK_MS = 1000  # an arm that is flung out passes for travel too, but not for this long
SWING_SHARE = 1 / 3  # of a stay's width: how far past it an arm may swing, and pass for travel
FIRST_STEP_MS = 650  # the end of a stay is already a walk's first step, before that shows as travel


@dataclass
class _Segment:
    """Frames in which the most active mover either travels or stays."""

    start_ms: int = 0
    end_ms: int = 0
    moving_ms: int = 0
    amount: float = 0.0  # of motion, summed over its milliseconds
    left: float = 1.0  # of all its boxes, as a fraction of the frame
    right: float = 0.0

    def add(self, time_ms: int, elapsed_ms: int, sighting: Sighting) -> None:
        self.end_ms = time_ms
        self.moving_ms += elapsed_ms
        self.amount += _amount_of(sighting) * elapsed_ms
        x, _, width, _ = sighting.box
        self.left, self.right = min(self.left, x), max(self.right, x + width)

    @property
    def motion_rate(self) -> float:
        return self.amount / max(self.moving_ms, 1)

    def reaches_past(self, other: _Segment) -> bool:
        margin = SWING_SHARE * (other.right - other.left)
        return self.left < other.left - margin or self.right > other.right + margin


class _ClipAnalysis:
    """What one pass over a clip showed."""

    def __init__(
        self, learner: Learner, clip: Footage, crop: Crop | None, during_ms: range = ALL_TIME
    ) -> None:
        self.histories: dict[int, MotionHistory] = defaultdict(MotionHistory)  # by mover
        self._travel = _Segment()  # all of it
        self._stay = _Segment()  # the longest
        self._moving_frames = self._widespread_frames = 0
        self.moved = _Segment()  # from the first motion to the last
        stay, last_ms = _Segment(), 0
        for time_ms, _ in feed(learner, clip, crop, training=True, during_ms=during_ms):
            elapsed_ms, last_ms = time_ms - last_ms, time_ms
            sightings = [each for each in learner.sightings() if each.motion.any()]
            if not sightings:
                continue
            if not self._moving_frames:
                self.moved.start_ms = time_ms - elapsed_ms
            self.moved.end_ms = time_ms
            self._note(sightings, learner.mover_ids())
            most_active = max(sightings, key=_amount_of)
            if most_active.is_travelling:
                self._travel.add(time_ms, elapsed_ms, most_active)
                stay.end_ms -= FIRST_STEP_MS
                stay = _Segment(start_ms=time_ms)
            else:
                stay.add(time_ms, elapsed_ms, most_active)
                self._stay = max(self._stay, stay, key=lambda segment: segment.moving_ms)

    def action_between_walks(self) -> _Segment | None:
        stay, travel = self._stay, self._travel
        moves_enough = stay.motion_rate >= MIN_STAY_MOTION_SHARE * travel.motion_rate
        is_action = moves_enough and stay.moving_ms >= MIN_STAY_MS
        is_walk = travel.moving_ms >= MIN_WALK_MS and travel.reaches_past(stay)
        return stay if is_action and is_walk else None

    def everything_moved(self) -> bool:
        return 2 * self._widespread_frames > self._moving_frames

    def _note(self, sightings: list[Sighting], followed: set[int]) -> None:
        for gone in self.histories.keys() - followed:
            del self.histories[gone]
        for each in sightings:
            self.histories[each.mover].add(each.motion)
        self._moving_frames += 1
        self._widespread_frames += max(map(_parts_reached, sightings)) >= WIDESPREAD_PARTS


class Kept(NamedTuple):
    """What was learnt from a clip."""

    drawing: Drawing  # of its motion
    seconds: tuple[float, float]  # from when, and to when


def teach(learner: Learner, class_id: int, clip: Footage, crop: Crop | None) -> Kept:
    """Add the action in `clip` to a class."""
    seen = _ClipAnalysis(learner, clip, crop)
    if action := seen.action_between_walks():
        log.info(
            "%s: learning seconds %.1f to %.1f, and not the walk to or from them",
            *(clip.name, action.start_ms / 1000, action.end_ms / 1000),
        )
        seen = _ClipAnalysis(learner, clip, crop, range(action.start_ms, action.end_ms))
    if not learner.saw_motion():
        raise NoMotionError(f"{clip.name}: no motion was found in it, and so no action to learn")
    if seen.everything_moved():
        log.warning(
            "%s: the whole picture moves, and that is learnt too; rest the camera on something",
            clip.name,
        )
    span = action or seen.moved
    return Kept(
        seen.histories[learner.learn(class_id)].drawing(),
        (span.start_ms / 1000, span.end_ms / 1000),
    )


def _amount_of(sighting: Sighting) -> float:
    return float(np.abs(sighting.motion, dtype=float).sum())


def _parts_reached(sighting: Sighting) -> int:
    cells = np.argwhere(sighting.motion.any(axis=2))
    rows, columns = (PARTS_ACROSS * cells // sighting.motion.shape[:2]).T
    return len(np.unique(PARTS_ACROSS * rows + columns))
