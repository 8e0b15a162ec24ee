"""A pose -> where each joint is in the room.

Lengths are in arms, from shoulder to wrist. x is the person's left, y is up and z is forward. The
right limbs' numbers are mirrored, so that two limbs with equal numbers are symmetric.
"""

from __future__ import annotations

import numpy as np
from numba import njit

# A pose is a vector. It starts with the left arm, and then the right.
WRIST, ELBOW_OUT, HAND_BEND, ARM = 0, 3, 4, 7  # a wrist is given from its shoulder
FEET = 2 * ARM  # each foot's x, y and z from where it stands
HIPS = FEET + 6  # x, y and z
LEAN, TIP, TWIST, TURN, FALL, NOD, SHRUG = range(HIPS + 3, HIPS + 10)
# The gait. LEG_LAG is 1 for legs that alternate; HEADING is the way of travel, from straight ahead.
SPEED, HEADING, CADENCE, STRIDE, LIFT, LEG_LAG, BOUNCE, ARM_SWING = range(SHRUG + 1, SHRUG + 9)
BOUNCES = ARM_SWING + 1  # in one cycle of the legs
POSE = BOUNCES + 1

# The joints: the left side's, the right side's, and then those in the middle.
SHOULDER, ELBOW, WRIST_JOINT, PALM, FINGERS, HIP, KNEE, ANKLE, TOE, SIDE_JOINTS = range(10)
NECK, CROWN, CHIN, FACE, CHEST, PELVIS, JOINTS = range(2 * SIDE_JOINTS, 2 * SIDE_JOINTS + 7)


@njit(cache=True, fastmath=True)
def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt((vector * vector).sum()) + 1e-6)


@njit(cache=True, fastmath=True)
def _turn(points: np.ndarray, angle: float, first: int, second: int) -> None:
    """Rotate in place, from the first axis towards the second."""
    cosine, sine = np.cos(angle), np.sin(angle)
    for point in points:
        a, b = point[first], point[second]
        point[first], point[second] = cosine * a - sine * b, sine * a + cosine * b


@njit(cache=True, fastmath=True)
def _bend(end: np.ndarray, hint: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the middle joint and the end of a limb of two equal bones, bent towards `hint`."""
    along = _unit(end)
    reach = min(max(np.sqrt((end * end).sum()), 0.25 * length), 0.995 * length)
    across = _unit(hint - along * (along * hint).sum())
    return along * reach / 2 + across * np.sqrt(length**2 - reach**2) / 2, along * reach


@njit(cache=True, fastmath=True)
def _upper_body(pose: np.ndarray, build: np.ndarray, cycle: float, joints: np.ndarray) -> None:
    half_width, trunk = build[0], build[1]
    for side in range(2):
        arm, own = pose[side * ARM : (side + 1) * ARM], joints[side * SIDE_JOINTS :]
        wrist = arm[WRIST : WRIST + 3].copy()
        wrist[2] -= pose[ARM_SWING] * np.sin(cycle + np.pi * pose[LEG_LAG] * side)
        out = arm[ELBOW_OUT]
        elbow, wrist = _bend(wrist, np.array([np.sin(out), -np.cos(out), -0.4]), 1.0)
        hand = _unit(_unit(wrist - elbow) + arm[HAND_BEND : HAND_BEND + 3])
        raised = 0.1 * max(elbow[1] + 0.3, 0) + pose[SHRUG]
        own[SHOULDER] = np.array([half_width, trunk - 0.07 + raised, 0.0])
        own[ELBOW], own[WRIST_JOINT] = own[SHOULDER] + elbow, own[SHOULDER] + wrist
        own[PALM] = own[WRIST_JOINT] + 0.14 * hand
        own[FINGERS] = own[PALM] + build[3] * _unit(hand + 0.7 * arm[HAND_BEND : HAND_BEND + 3])
        own[:HIP, 0] *= 1 - 2 * side
    head = np.array([[0, 0.36, 0.02], [0, 0.2, 0.06], [0, 0.26, 0.1]])
    _turn(head, pose[NOD], 1, 2)
    joints[NECK] = np.array([0.0, trunk, 0.0])
    joints[CROWN : FACE + 1] = joints[NECK] + head
    joints[CHEST], joints[PELVIS] = np.array([0.0, trunk - 0.25, 0.0]), np.array([0.0, 0.08, 0.0])
    _turn(joints, pose[TWIST], 0, 2)
    _turn(joints, pose[LEAN], 1, 2)
    _turn(joints, pose[TIP], 0, 1)


@njit(cache=True, fastmath=True)
def _legs(pose: np.ndarray, build: np.ndarray, cycle: float, joints: np.ndarray) -> None:
    leg = build[2]
    ahead = np.array([np.sin(pose[HEADING]), 0.0, np.cos(pose[HEADING])])
    # Going sideways, the body is highest as the feet meet, which is a quarter of a cycle sooner.
    rise = pose[BOUNCE] * np.cos(pose[BOUNCES] * (cycle + pose[HEADING]))
    hips = pose[HIPS : HIPS + 3] + np.array([0.0, rise, 0.0])
    for side in range(2):
        own, sign, phase = joints[side * SIDE_JOINTS :], 1 - 2 * side, cycle
        phase += np.pi * pose[LEG_LAG] * side
        foot = pose[FEET + 3 * side : FEET + 3 * side + 3] * np.array([sign, 1, 1]) - hips
        foot += ahead * pose[STRIDE] * np.sin(phase)
        foot[1] += pose[LIFT] * max(np.cos(phase + 0.85), 0) - leg
        knee, ankle = _bend(foot, np.array([0.15 * sign, 0.2, 1.0]), leg)
        own[HIP] = np.array([0.5 * build[0] * sign, 0.0, 0.0])
        own[KNEE], own[ANKLE] = own[HIP] + knee, own[HIP] + ankle
        own[TOE] = own[ANKLE] + np.array([0.05 * sign, -0.06, 0.25])
    joints += hips


@njit(cache=True, fastmath=True)
def joints_of(
    poses: np.ndarray, times: np.ndarray, build: np.ndarray, facing: float, cycle: float
) -> np.ndarray:
    """Return times x JOINTS x 3. `build` is half the shoulders, and a trunk, leg and finger."""
    result, place = np.zeros((len(poses), JOINTS, 3)), np.zeros(3)
    middle = place.copy()
    for index, pose in enumerate(poses):
        elapsed, joints = times[index] - times[max(index - 1, 0)], result[index]
        cycle += 2 * np.pi * pose[CADENCE] * elapsed
        _upper_body(pose, build, cycle, joints)
        _legs(pose, build, cycle, joints)
        joints[:, 1] += build[2]
        _turn(joints, pose[FALL], 1, 2)
        joints[:, 1] -= build[2]
        _turn(joints, facing + pose[TURN], 2, 0)
        way = facing + pose[TURN] + pose[HEADING]
        place += pose[SPEED] * elapsed * np.array([np.sin(way), 0.0, np.cos(way)])
        joints += place
        middle += place / len(poses)
    return result - middle
