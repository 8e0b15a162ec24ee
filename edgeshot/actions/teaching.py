"""Learning one example, and noticing footage that will make a poor one."""

from __future__ import annotations

import logging

import numpy as np

from edgeshot.actions.core import Core
from edgeshot.actions.feed import feed
from edgeshot.actions.learner import Learner
from edgeshot.errors import NoMotionError
from edgeshot.media.clip import Footage
from edgeshot.media.crop import Crop

log = logging.getLogger("edgeshot")
WIDESPREAD = 7  # of a frame's 3 x 3 parts: one mover seldom reaches so many, and a shake does


def teach(learner: Learner, class_id: int, clip: Footage, crop: Crop | None) -> None:
    moments = widespread = 0
    for _ in feed(learner, clip, crop, teaching=True):
        parts = _moving_parts(learner.motion()) if isinstance(learner, Core) else 0
        moments += parts > 0
        widespread += parts >= WIDESPREAD
    if not learner.saw_motion():
        raise NoMotionError(f"{clip.name}: no motion, so no action to learn")
    if 2 * widespread > moments:
        log.warning(
            "%s: the whole picture moves, and that is learnt too; rest the camera on something,"
            " and let the mover fill less than half of the frame",
            clip.name,
        )
    learner.learn(class_id)


def _moving_parts(motion: np.ndarray) -> int:
    rows, columns = np.nonzero(motion.any(axis=2))
    return len(set((3 * (3 * rows // motion.shape[0]) + 3 * columns // motion.shape[1]).tolist()))
