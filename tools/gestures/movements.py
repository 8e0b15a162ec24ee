"""Made-up movements, and one person's way of doing each.

A movement is what two doings have in common. All that `perform` draws afresh is what the network
learns to ignore.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from tools.gestures import body as b
from tools.gestures.body import ARM, FEET, HAND_BEND, HIPS, POSE

LEFT_WRIST, RIGHT_WRIST = slice(0, 3), slice(ARM, ARM + 3)
ARMS = slice(0, 2 * ARM)
STANDING = np.zeros(POSE)
STANDING[ARMS] = 2 * [0.1, -0.98, 0.05, 0.4, 0, 0, 0]
STANDING[[b.CADENCE, b.LEG_LAG, b.BOUNCES]] = 0.9, 1, 2
# How much each number of a key pose differs from one doing to the next.
LATITUDE = np.zeros(POSE)
LATITUDE[ARMS] = 2 * [0.085, 0.1, 0.085, 0.22, 0.25, 0.25, 0.25]

# Speed, heading, cadence, stride, lift, the legs' lag, bounce, the arms' swing, and bounces.
GAITS = {
    "walk": (1.8, 0, 0.83, 0.52, 0.14, 1, 0.02, 0.28, 2),
    "run": (2.8, 0, 1.2, 0.5, 0.43, 1, -0.05, 0.2, 2),
    "bound": (1.9, 0, 1.7, 0.22, 0.08, 0, 0.16, 0.1, 1),
    "hop": (2.2, 0, 1.9, 0.26, 0.08, 0, 0.09, 0.12, 1),
    "gallop": (2.1, np.pi / 2, 1.45, 0.36, 0.06, 0.7, 0.12, 0, 1),
    "bounce": (0, 0, 1.8, 0, 0.06, 0, 0.17, 0, 1),
    "straddle": (0, np.pi / 2, 0.85, 0.22, 0.03, 1, -0.12, 0, 2),
    "march": (0, 0, 1.1, 0.1, 0.5, 1, 0.03, 0.3, 2),
}


@dataclass(frozen=True)
class Movement:
    keys: np.ndarray  # the poses that it passes through
    swing: np.ndarray  # 2 x POSE: an oscillation around them, by its sine and cosine
    hertz: float
    facing: float  # radians from the camera
    pitch: float  # of the camera, downwards
    family: str
    repeats: bool = False  # whether it goes round its keys again and again
    is_one_sided: bool = True  # whether its mirror image looks different
    gait: str = ""


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) + 1e-6)


def _pick(random: Generator, *shares: float) -> int:
    return int(np.searchsorted(np.cumsum(shares), random.random() * sum(shares)))


def _arm(random: Generator) -> np.ndarray:
    """Somewhere to hold an arm: straight, before the chest, by the face, or with the elbow low."""
    wrist = [
        lambda: _unit(random.normal((0.5, 0.25, 0.25), (0.5, 0.75, 0.4))),
        lambda: random.uniform((-0.5, -0.6, 0.25), (0.2, 0.1, 0.8)),
        lambda: random.uniform((-0.35, 0, 0.15), (0.55, 0.7, 0.55)),
        lambda: random.uniform((0.15, -0.65, 0.1), (0.75, 0.2, 0.6)),
    ][_pick(random, 0.34, 0.26, 0.22, 0.18)]()
    return np.r_[wrist, random.uniform(0.05, 1.1), random.normal((0, 0.15, 0), 0.3)]


def _arm_swing(random: Generator) -> np.ndarray:
    """2 x ARM: along a line or round a circle, of the forearm or of the hand alone."""
    first = _unit(np.eye(3)[_pick(random, 0.4, 0.3, 0.3)] + random.normal(0, 0.22, 3))
    second = _unit(np.cross(first, random.normal(size=3))) * (random.random() < 0.25)
    swing, axes = np.zeros((2, ARM)), np.array([first, second])
    swing[:, :3] = axes * (random.uniform(0.06, 0.3) if random.random() < 0.8 else 0.03)
    swing[:, HAND_BEND:] = axes * random.uniform(0.3, 1)
    return swing


def _view(random: Generator, spread: float, overhead: float) -> tuple[float, float]:
    """A facing and a pitch. `overhead` is the share of cameras that are on the ceiling."""
    if random.random() < overhead:
        return random.uniform(-np.pi, np.pi), random.uniform(0.8, 1.5)
    return random.normal(0, spread), random.normal(0.05, 0.1) + 0.35 * (random.random() < 0.15)


def gesture(random: Generator) -> Movement:
    """A movement of the arms, by someone who means the camera to see it."""
    count, arms = 1 + _pick(random, 0.68, 0.26, 0.06), _pick(random, 0.55, 0.36, 0.09)
    keys, swing = np.tile(STANDING, (count, 1)), np.zeros((2, POSE))
    keys[:, :ARM] = [_arm(random) for _ in range(count)]
    if random.random() < (0.55 if count == 1 else 0.1):
        swing[:, :ARM] = _arm_swing(random)
    is_sweep = random.random() < 0.09
    if is_sweep:  # of a nearly straight arm, there and back
        angles = random.uniform(0.2, 2) - np.array([0, random.uniform(0.7, 1.8)])
        keys, swing = np.tile(STANDING, (2, 1)), 0 * swing
        ahead = 1.4 * random.random() ** 3  # radians; most sweeps are beside the body
        way = np.array([[np.cos(ahead), 0, np.sin(ahead)], [0, 1, 0]])
        keys[:, :3] = (
            np.transpose([np.cos(angles), np.sin(angles)]) @ way * random.uniform(0.85, 1.1)
        )
    if arms == 1:
        keys[:, ARM : 2 * ARM] = keys[:, :ARM]
        swing[:, ARM : 2 * ARM] = swing[:, :ARM] * (1 if random.random() < 0.75 else -1)
        keys[:, b.SHRUG] = 0.1 * (random.random() < 0.25)
    elif arms == 2:
        keys[:, ARM : 2 * ARM] = _arm(random)
    view = _view(random, 0.05 if random.random() < 0.88 else 1, overhead=0.03)
    repeats = is_sweep or (count == 2 and random.random() < 0.4)
    hertz = random.uniform(0.55, 1.3) if repeats else random.uniform(1, 2.6)
    return Movement(keys, swing, hertz, *view, "gesture", repeats, is_one_sided=arms != 1)


# What idle hands do: a wrist from its shoulder, how far out the elbow is, the share of people who
# use both hands, and the share who rub or scratch there.
FIDGETS = {
    "hand on hip": ((0.02, -0.68, 0.05), 1.5, 0.6, 0),
    "arms folded": ((-0.45, -0.42, 0.3), 0.3, 1, 0),
    "behind the head": ((-0.15, 0.35, -0.1), 1.9, 0.6, 0.4),
    "in the hair": ((-0.12, 0.42, 0.15), 1.1, 0.25, 0.6),
    "stretching": ((-0.12, 0.97, 0.05), 1.3, 1, 0),
    "in a pocket": ((-0.05, -0.8, 0.12), 1.1, 0.6, 0.2),
    "behind the back": ((-0.22, -0.78, -0.3), 1.1, 0.7, 0.2),
    "a phone or a watch": ((-0.25, -0.42, 0.45), 0.6, 0.6, 0.1),
    "at the face": ((-0.24, 0.06, 0.27), 0.3, 0.15, 0.4),
    "at the other arm": ((-0.6, -0.3, 0.25), 0.3, 0, 0.6),
    "at the clothes": ((-0.15, -0.62, 0.27), 0.8, 0.6, 0.6),
}


def fidget(random: Generator) -> Movement:
    """What someone does who faces the camera, and means nothing by it."""
    wrist, elbow, both, rubs = list(FIDGETS.values())[random.integers(len(FIDGETS))]
    keys, swing = np.tile(STANDING, (2, 1)), np.zeros((2, POSE))
    keys[0, :ARM] = random.normal((*wrist, elbow, -0.3, 0, 0), LATITUDE[:ARM] / 2)
    if random.random() < rubs:
        swing[:, :ARM] = 0.3 * _arm_swing(random)
    if has_both := random.random() < both:
        keys[0, ARM : 2 * ARM], swing[:, ARM : 2 * ARM] = keys[0, :ARM], -swing[:, :ARM]
    if random.random() < 0.25:
        keys[0, [b.TURN, b.TIP, b.NOD, HIPS]] = random.normal(0, (0.6, 0.08, 0.5, 0.12))
        has_both = False
    view, hertz = _view(random, 0.15, overhead=0), random.uniform(1.5, 3)
    if random.random() < 0.25:  # the hands come down again
        return Movement(keys, 0 * swing, hertz, *view, "ending", is_one_sided=not has_both)
    return Movement(keys[:1], swing, hertz, *view, "gesture", is_one_sided=not has_both)


def _posture(random: Generator) -> np.ndarray:
    """Bending, squatting, sitting, kicking, leaning, turning or falling."""
    pose, kind = STANDING.copy(), _pick(random, 3, 2, 2, 1.5, 1, 1, 1)
    if kind == 0:
        pose[b.LEAN] = lean = random.uniform(0.6, 1.9)
        pose[HIPS + 1 : HIPS + 3] = -random.uniform(0, 0.3), -0.2
        pose[LEFT_WRIST] = pose[RIGHT_WRIST] = 0.05, -np.cos(lean), np.sin(lean)
    elif kind in (1, 2):
        pose[HIPS + 1 : HIPS + 3] = -random.uniform(0.5, 1), -0.35 * kind
        pose[b.LEAN] = random.uniform(0.3, 0.7) / kind
    elif kind == 3:
        pose[FEET : FEET + 3] = random.uniform((0, 0.4, 0), (0.8, 1.1, 1.1))
    else:
        pose[(b.TIP, b.TURN, b.FALL)[kind - 4]] = (0.55, 2.2, 1.45)[kind - 4] * random.choice(
            (-1, 1)
        )
    return pose


def exercise(random: Generator) -> Movement:
    """A movement of the whole body, in one place."""
    keys = np.array([_posture(random), STANDING])
    if random.random() < 0.3:
        keys[0, ARMS] = np.tile(_arm(random), 2)
    form = _pick(random, 0.55, 0.2, 0.25)  # into the posture; out of it; again and again
    view, hertz = _view(random, 1.1, overhead=0.08), random.uniform(0.4, 0.9)
    keys, family = keys[: 2 if form else 1], "ending" if form == 1 else "exercise"
    return Movement(keys, np.zeros((2, POSE)), hertz, *view, family, form == 2, abs(view[0]) > 0.6)


def gait(random: Generator) -> Movement:
    name = list(GAITS)[_pick(random, 1.2, 1.3, 1.1, 1.3, 1.1, 0.6, 0.6, 0.3)]
    across = np.pi / 2 if random.random() < 0.85 else random.uniform(0, np.pi)
    keys = np.tile(STANDING, (2, 1))
    keys[:, b.SPEED :] = GAITS[name]
    if name in ("run", "hop"):
        keys[:, b.LEAN] = 0.07
    if name == "hop":  # on one leg
        keys[:, FEET + 1 : FEET + 3] = 0.35, -0.55
    if keys[0, b.HEADING]:  # the feet meet, and never cross
        keys[:, [FEET, FEET + 3]] = 0.6 * keys[0, b.STRIDE]
    if name == "straddle" or random.random() < 0.04:
        keys[0, ARMS] = np.tile(
            _arm(random) if random.random() < 0.4 else (0.2, 1, 0, 1, 0, 0, 0), 2
        )
    facing, pitch = _view(random, 0.2, overhead=0.03)
    if speed := keys[0, b.SPEED]:
        facing = across - keys[0, b.HEADING]
    hertz = keys[0, b.CADENCE]
    return Movement(keys, np.zeros((2, POSE)), hertz, facing, pitch, "gait", True, speed > 0, name)


def _busy_arm(random: Generator) -> np.ndarray:
    """Hanging, handling something, reaching for it, or at the head."""
    low, high = [
        ((0, -1, -0.1), (0.25, -0.8, 0.3)),
        ((-0.4, -0.7, 0.25), (0.15, -0.15, 0.65)),
        ((-0.3, -0.6, 0.6), (0.5, 0.7, 0.95)),
        ((-0.35, 0.1, 0), (-0.05, 0.45, 0.3)),
    ][_pick(random, 0.3, 0.4, 0.17, 0.13)]
    return np.r_[random.uniform(low, high), random.uniform(0.1, 1), random.normal(0, 0.3, 3)]


def chore(random: Generator) -> Movement:
    """Daily life, in which arms, trunk and feet all drift from one thing to the next."""
    keys, vigour = np.tile(STANDING, (4, 1)), random.choice((0.15, 0.5, 1, 1))
    base = _posture(random) if random.random() < 0.4 else STANDING
    walks = base is STANDING and random.random() < 0.5
    for index, key in enumerate(keys):
        key[:] = _posture(random) if random.random() < 0.12 * vigour else base
        for arm in (slice(0, ARM), slice(ARM, 2 * ARM)):
            stays = index and random.random() < 0.45
            key[arm] = keys[index - 1, arm] if stays else _busy_arm(random)
        key[b.LEAN : b.FALL] += vigour * random.normal((0.12, 0, 0, 0), (0.17, 0.08, 0.3, 0.55))
        key[[HIPS, HIPS + 2, b.NOD]] += vigour * random.normal(0, (0.1, 0.1, 0.4))
        if walks and random.random() < 0.6:
            pace = random.uniform(0.2, 1)
            key[[b.SPEED, b.STRIDE, b.LIFT, b.ARM_SWING]] = pace * np.array([2, 0.55, 0.15, 0.1])
    swing = np.zeros((2, POSE))
    if random.random() < 0.3:  # wiping, stirring or sweeping
        swing[:, :ARM] = 0.6 * _arm_swing(random)
        swing[0, [b.LEAN, b.TWIST]] = random.normal(0, 0.06, 2)
    view = _view(random, 0.3 if random.random() < 0.25 else 2, overhead=0.2)
    return Movement(keys, swing, random.uniform(0.6, 2), *view, "chore")


def handiwork(random: Generator) -> Movement:
    """Folding, reading, eating or typing: both hands are busy before a body that stays put."""
    keys = np.tile(_posture(random) if random.random() < 0.4 else STANDING, (4, 1))
    keys[:, b.NOD], keys[:, b.LEAN] = random.uniform(0, 0.7), keys[0, b.LEAN] / 2 + 0.1
    swing, place = np.zeros((2, POSE)), random.uniform((-0.25, -0.65, 0.35), (0.05, -0.15, 0.8))
    for wrist in (LEFT_WRIST, RIGHT_WRIST):
        keys[:, wrist] = random.normal(place, random.uniform(0.02, 0.2), (4, 3))
        swing[:, wrist.start : wrist.start + ARM] = random.random() ** 2 * _arm_swing(random)
    facing = random.choice((-1, 1)) * random.uniform(0.5, 2.2)
    return Movement(keys, swing, random.uniform(0.5, 1.8), facing, random.uniform(0, 0.7), "chore")


FAMILIES: dict[Callable[[Generator], Movement], float] = {
    gesture: 0.51,
    fidget: 0.08,
    exercise: 0.05,
    gait: 0.16,
    chore: 0.14,
    handiwork: 0.06,
}


def movement(random: Generator) -> Movement:
    return list(FAMILIES)[_pick(random, *FAMILIES.values())](random)


def near_miss(plan: Movement, random: Generator) -> Movement:
    """Another movement, which for a gesture differs in one thing only."""
    if plan.family != "gesture":
        other = {"gait": gait, "chore": chore}.get(plan.family, exercise)(random)
        return replace(other, pitch=plan.pitch)
    keys, swing = plan.keys.copy(), plan.swing.copy()
    change, both = _pick(random, 0.36, 0.36, 0.28), not plan.is_one_sided
    if change == 0:
        keys[random.integers(len(keys)), :ARM] = _arm(random)
    elif change == 1:
        swing[:, :ARM] = 0 if swing.any() and random.random() < 0.5 else _arm_swing(random)
    else:
        both = not both
        keys[:, ARM : 2 * ARM], swing[:, ARM : 2 * ARM] = STANDING[:ARM], 0
    if both:
        keys[:, ARM : 2 * ARM], swing[:, ARM : 2 * ARM] = keys[:, :ARM], swing[:, :ARM]
    return replace(plan, keys=keys, swing=swing, is_one_sided=not both)


def _through(
    poses: np.ndarray, knots: np.ndarray, times: np.ndarray, bow: np.ndarray
) -> np.ndarray:
    """Ease from pose to pose. A wrist goes round by `bow`, and not through its own shoulder."""
    stage = np.interp(times, knots, np.arange(len(knots))).clip(0, len(knots) - 1.0001)
    index, share = stage.astype(int), (1 - np.cos(np.pi * (stage % 1)))[:, None] / 2
    step = poses[index + 1] - poses[index]
    result = poses[index] + share * step
    for wrist in (LEFT_WRIST, RIGHT_WRIST):
        result[:, wrist] += share * (1 - share) * step[:, wrist][:, 1:2] ** 2 * bow
    return result


def _wander(random: Generator, times: np.ndarray, size: np.ndarray) -> np.ndarray:
    hertz, phase = random.uniform(0.1, 0.8, POSE), random.uniform(0, 2 * np.pi, POSE)
    return size * np.sin(2 * np.pi * hertz * times[:, None] + phase)


def _own_keys(plan: Movement, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """This person's pose at rest, and their keys."""
    rest = STANDING.copy()
    if plan.family == "gesture" and random.random() < 0.15:  # hands folded, or on a desk
        rest[LEFT_WRIST] = rest[RIGHT_WRIST] = random.uniform((-0.25, -0.8, 0.3), (0, -0.55, 0.6))
    if plan.family == "gesture" and random.random() < 0.15:  # seated
        rest[HIPS + 1 : HIPS + 3] = -0.75, -0.7
    if plan.family == "gait":
        bent = random.random() ** (0.4 if plan.keys[0, b.LEAN] else 3)
        rest[LEFT_WRIST] = rest[RIGHT_WRIST] = 0.1, -0.98 + 0.45 * bent, 0.05 + 0.25 * bent
    is_used = plan.keys != STANDING
    for arm in (slice(0, ARM), slice(ARM, 2 * ARM)):
        is_used[:, arm] = is_used[:, arm].any(axis=1, keepdims=True)
    noise = random.normal(size=POSE)
    noise[ARM : 2 * ARM] = 0.85 * noise[:ARM] + 0.5 * noise[ARM : 2 * ARM]
    keys = plan.keys + LATITUDE * noise * random.uniform(0.5, 1.2)
    keys[:, FEET:] *= random.lognormal(0, 0.17, POSE - FEET)
    keys[:, [b.HEADING, b.LEG_LAG, b.BOUNCES]] = plan.keys[:, [b.HEADING, b.LEG_LAG, b.BOUNCES]]
    if plan.family == "gait":
        keys[:, [b.LIFT, b.BOUNCE, b.ARM_SWING]] *= random.lognormal(-0.1, (0.25, 0.2, 0.5))
        keys[:, b.SPEED] *= random.lognormal(0, 0.17)
        keys[:, b.LEG_LAG] += random.normal(0, 0.14 if plan.gait == "gallop" else 0.04)
        keys[:, FEET + 1 : FEET + 3] *= random.lognormal(0, 0.25, 2)
        is_bound = plan.gait == "bound"  # for which people crouch, each in their own way
        keys[:, b.LEAN] += random.normal(0.03, 0.06) + is_bound * random.exponential(0.06)
        keys[:, HIPS + 1] -= random.exponential(0.012 + 0.03 * is_bound)
        keys[:, b.LEG_LAG] += is_bound * random.normal(0, 0.06)
    keys[:, b.CADENCE] = plan.keys[:, b.CADENCE] * random.lognormal(0, 0.12)
    is_used[:, FEET:] |= plan.family == "gait"
    return rest, np.where(is_used, keys, rest)


def _schedule(plan: Movement, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The poses that a doing passes through, and when. Three seconds from 0 are seen."""
    rest, keys = _own_keys(plan, random)
    if plan.family == "chore":
        return keys, random.uniform(-0.8, 0.2) + np.cumsum([0, *random.uniform(0.7, 1.5, 3)])
    slowness = 1 if plan.family == "gesture" else 1.7
    rise, fall = slowness * random.uniform(0.35, 0.85, 2)
    if plan.family == "ending":
        return keys, random.uniform(0, 1.8) + np.array([0, rise])
    if plan.repeats:
        hertz = (
            keys[0, b.CADENCE] if plan.family == "gait" else plan.hertz * random.lognormal(0, 0.2)
        )
        keys = np.tile(keys, (12 if plan.family == "gait" else int(random.integers(2, 5)), 1))
        gaps = np.full(len(keys) - 1, 0.5 / hertz)
    else:
        gaps = slowness * random.uniform(0.35, 0.7, len(keys) - 1)
    goes_on = plan.repeats or plan.swing.any()
    hold = random.uniform(0.9, 2.6) if plan.swing.any() else random.uniform(0.1, 2) * (not goes_on)
    needed = rise + min(gaps.sum(), 1.3) + 0.7 * plan.swing.any()  # to tell what it is
    begin = random.uniform(-0.3 if goes_on else -0.05, max(2.95 - needed, 0))
    if goes_on and random.random() < (0.95 if plan.family == "gait" else 0.2):
        begin, hold = -rise - random.random(), hold + 1.5
    before = rest
    if plan.family == "gesture" and random.random() < 0.15:  # they walk up, or were busy
        before = chore(random).keys[0]
        before[HIPS + 1 : HIPS + 3], before[b.FALL] = rest[HIPS + 1 : HIPS + 3], 0
    settled = random.uniform(0, 0.6)
    spans = [0.8, settled, rise, *gaps, hold + 0.01, fall]
    poses = np.array([before, rest, rest, *keys, keys[-1], rest])
    return poses, begin - 0.8 - settled + np.cumsum([0, *spans])


def perform(plan: Movement, random: Generator, times: np.ndarray) -> np.ndarray:
    """Return a pose for each of the times."""
    schedule, knots = _schedule(plan, random)
    way = random.uniform(0, np.pi / 2) * (0.4 if schedule[:, 0].max() > 0.6 else 1)
    bow = random.uniform(0.35, 1) * np.array([np.cos(way) ** 2, 0, np.sin(way)])
    poses = _through(schedule, knots, times, bow)
    if plan.family == "chore":  # the arms keep no time with the body, nor with each other
        for arm in (slice(0, ARM), slice(ARM, 2 * ARM)):
            poses[:, arm] = _through(schedule, knots + random.normal(0, 0.25), times, bow)[:, arm]
    if plan.swing.any():
        phase = 2 * np.pi * (plan.hertz * random.lognormal(0, 0.2) * times + random.random())
        held = (
            1.0 if plan.family == "chore" else np.interp(times, knots[[2, 3, -2, -1]], (0, 1, 1, 0))
        )
        size = held**3 * random.lognormal(0, 0.3)
        poses += (size * np.array([np.sin(phase), np.cos(phase)])).T @ plan.swing

    unrest = np.zeros(POSE)
    unrest[ARMS] = 0.02 if plan.family != "chore" else random.uniform(0.02, 0.1)
    unrest[[HIPS, b.LEAN, b.TIP, b.TWIST, b.NOD]] = random.exponential(
        (0.02, 0.015, 0.012, 0.04, 0.06)
    )
    unrest[HIPS:] *= 1 + (random.random() < 0.2)
    # The trunk gives way to an arm that rises.
    lopsided = poses[:, 1] - poses[:, ARM + 1]
    poses[:, b.TIP] += lopsided * random.normal(0.025, 0.03)
    poses[:, b.TWIST] += lopsided * random.normal(0, 0.08)
    poses[:, b.LEAN] += (poses[:, 1] + 1) * random.normal(0, 0.03)
    if plan.family == "gesture" and random.random() < 0.35:  # some put their whole body into it
        effort = np.minimum(np.linalg.norm(poses[:, LEFT_WRIST] - STANDING[LEFT_WRIST], axis=1), 1)
        parts = [HIPS, HIPS + 1, b.LEAN, b.TWIST, b.NOD, b.SHRUG]
        poses[:, parts] += effort[:, None] * random.normal(0, (0.05, 0.025, 0.06, 0.12, 0.2, 0.03))
    return poses + _wander(random, times, unrest)
