"""Synthetic clips of a jointed figure, for the demo, the prior dictionary and the tests."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import cos, pi, sin

import cv2
import numpy as np

from edgeshot.media.clip import Clip

Limb = tuple[float, float]  # the upper and the lower bone, in radians from hanging straight down
OVERSAMPLE = 2  # drawn larger, then shrunk, so that edges move by less than a pixel


@dataclass(frozen=True)
class Pose:
    """A figure at one moment. Lengths are in body heights; positive is rightwards or upwards."""

    arms: tuple[Limb, Limb] = ((-0.15, -0.1), (0.15, 0.1))
    legs: tuple[Limb, Limb] = ((-0.08, -0.05), (0.08, 0.05))
    lean: float = 0.0
    travel: float = 0.0
    lift: float = 0.0


Move = Callable[[float], Pose]  # seconds from the middle of the clip -> pose


def _swing(seconds: float, period: float) -> float:
    return sin(2 * pi * seconds / period)


def _ease(seconds: float, duration: float) -> float:
    """From 0 to 1, smoothly, in `duration` around the middle of the clip."""
    return 0.5 + 0.5 * sin(pi * min(max(seconds / duration, -0.5), 0.5))


def _gait(
    period: float, stride: float, knee: float, elbow: float, speed: float, hop: float
) -> Move:
    """Walking or running, with two steps in each `period` of seconds.

    `stride`, `knee` and `elbow` are angles in radians. `speed`, a second, and `hop` are in body
    heights.
    """

    def pose(seconds: float) -> Pose:
        swing = stride * _swing(seconds, period)
        forward = _swing(seconds + period / 4, period)
        return Pose(
            arms=((-swing, elbow - swing), (swing, elbow + swing)),
            legs=(
                (swing, swing - knee * (0.2 + max(forward, 0))),
                (-swing, -swing - knee * (0.2 + max(-forward, 0))),
            ),
            lean=0.15 * speed,
            travel=speed * seconds,
            lift=hop * (1 - abs(forward)),
        )

    return pose


def _wave(seconds: float) -> Pose:
    swing = _swing(seconds, 1.1)
    return Pose(arms=((-0.15, -0.1), (2.0 + 0.5 * swing, 2.5 + 0.8 * swing)))


def _jack(seconds: float) -> Pose:
    spread = 0.5 + 0.5 * _swing(seconds, 1.0)
    arm, leg = 0.2 + 2.5 * spread, 0.05 + 0.35 * spread
    return Pose(
        arms=((-arm, -1.1 * arm), (arm, 1.1 * arm)),
        legs=((-leg, -leg), (leg, leg)),
        lift=0.05 * abs(_swing(seconds + 0.25, 1.0)),
    )


def _bend(seconds: float) -> Pose:
    depth = _ease(seconds + 0.5, 0.9) - _ease(seconds - 0.5, 0.9)
    leg = (0.3 * depth, -0.2 * depth)
    return Pose(arms=((0.1, 0.2), (0.2, 0.3)), legs=(leg, leg), lean=1.6 * depth)


def _hop(seconds: float) -> Pose:
    swing = _swing(seconds, 0.55)
    leg = (0.4 * max(-swing, 0), -0.4 * max(-swing, 0))
    return Pose(legs=(leg, leg), lift=0.1 * max(swing, 0))


def _sit(seconds: float) -> Pose:
    depth = _ease(seconds, 1.4)
    leg = (1.5 * depth, -0.1 * depth)
    return Pose(legs=(leg, leg), lean=0.6 * sin(pi * depth), travel=-0.22 * depth)


def _swipe(seconds: float) -> Pose:
    across = 2 * _ease(seconds, 1.2) - 1
    return Pose(arms=((-0.15, -0.1), (0.9 * across, pi - 1.2 * across)))


MOVES: dict[str, Move] = {
    "walk": _gait(period=1.1, stride=0.42, knee=0.7, elbow=0.25, speed=0.6, hop=0.0),
    "run": _gait(period=0.7, stride=0.65, knee=1.4, elbow=1.5, speed=1.2, hop=0.06),
    "wave": _wave,
    "jack": _jack,
    "bend": _bend,
    "hop": _hop,
    "sit": _sit,
    "swipe": _swipe,
}


def render(
    move: str | Move,
    seed: int = 0,
    *,
    seconds: float = 2.0,
    fps: float = 25.0,
    size: tuple[int, int] = (180, 144),
    stature: float = 0.5,
) -> Clip:
    """Film one figure doing `move`. The seed decides its build, clothes, pace and backdrop.

    `size` is (width, height); `stature` is the figure's share of the frame's height, give or
    take a tenth.
    """
    pose_at = MOVES[move] if isinstance(move, str) else move
    random = np.random.default_rng(seed)
    width, height = size[0] * OVERSAMPLE, size[1] * OVERSAMPLE
    body = height * stature * random.uniform(0.9, 1.1)
    pace = random.uniform(0.88, 1.12)
    girth = random.uniform(0.85, 1.25)
    ground = np.array([width * random.uniform(0.42, 0.58), (height + body) * 0.52])
    wall = random.uniform(110, 170)
    clothes = wall + random.choice([-1, 1], 3, p=[0.75, 0.25]) * random.uniform(35, 85, 3)
    blotches = random.normal(wall, 7, (12, 15))
    backdrop = cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)

    count = round(seconds * fps)
    frames = np.empty((count, size[1], size[0]), np.uint8)
    for index in range(count):
        canvas = backdrop.astype(np.uint8)
        _draw(canvas, pose_at(pace * (index / fps - seconds / 2)), ground, body, girth, clothes)
        frame = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
        frames[index] = np.clip(frame + random.normal(0.5, 1.2, frame.shape), 0, 255)
    return Clip(frames, fps=fps)


def _draw(
    canvas: np.ndarray,
    pose: Pose,
    ground: np.ndarray,
    body: float,
    girth: float,
    clothes: np.ndarray,
) -> None:
    skin, shirt, trousers = clothes

    def bone(
        start: np.ndarray, angle: float, length: float, wide: float, grey: float
    ) -> np.ndarray:
        """Draw a bone, with its length and width in body heights, and return its far end."""
        end = start + body * length * np.array([sin(angle), cos(angle)])
        ends = [(round(x), round(y)) for x, y in (start, end)]
        cv2.line(canvas, ends[0], ends[1], float(grey), max(1, round(body * wide * girth)))
        return end

    hip_height = max(0.25 * (cos(thigh) + cos(shin)) for thigh, shin in pose.legs)
    hip = ground + body * np.array([pose.travel, -hip_height - pose.lift])
    for thigh, shin in pose.legs:
        bone(bone(hip, thigh, 0.25, 0.085, trousers), shin, 0.25, 0.06, trousers)
    shoulder = bone(hip, pi - pose.lean, 0.28, 0.16, shirt)
    bone(bone(shoulder, pi - pose.lean, 0.13, 0.05, skin), pi - pose.lean, 0.03, 0.1, skin)
    for upper, lower in pose.arms:
        bone(bone(shoulder, upper, 0.19, 0.06, shirt), lower, 0.2, 0.045, skin)
