"""Learning one example, and noticing footage that will make a poor one."""

from __future__ import annotations

import logging

import numpy as np

from edgeshot.actions.drawing import MotionHistory
from edgeshot.actions.feed import feed
from edgeshot.actions.learner import Learner
from edgeshot.errors import NoMotionError
from edgeshot.media.clip import Footage
from edgeshot.media.crop import Crop

log = logging.getLogger("edgeshot")
PARTS_ACROSS = 3  # to tell a shake, the frame is cut into this many parts each way
WIDESPREAD_PARTS = 7  # one mover seldom reaches so many of them, and a shake does


def teach(learner: Learner, class_id: int, clip: Footage, crop: Crop | None) -> np.ndarray:
    """Add `clip` to a class, and return a drawing of its motion."""
    history, moving_frames, widespread_frames = MotionHistory(), 0, 0
    for _ in feed(learner, clip, crop, training=True):
        history.add(motion := learner.motion())
        parts = _moving_parts(motion)
        moving_frames += parts > 0
        widespread_frames += parts >= WIDESPREAD_PARTS
    if not learner.saw_motion():
        raise NoMotionError(f"{clip.name}: there is no motion in it, and so no action to learn")
    if 2 * widespread_frames > moving_frames:
        log.warning(
            "%s: the whole picture moves, and that is learnt too; rest the camera on something,"
            " and let the mover fill less than half of the frame",
            clip.name,
        )
    learner.learn(class_id)
    return history.drawing()


def _moving_parts(motion: np.ndarray) -> int:
    cells = np.argwhere(motion.any(axis=2))
    return len({*map(tuple, (PARTS_ACROSS * cells // motion.shape[:2]).tolist())})
