"""One doing of a movement -> the planes that the network would get of it from a real camera."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.random import Generator

from edgeshot.kernels.layout import dtype_of
from edgeshot.motion import planes as p
from edgeshot.motion.planes import CUT_SIDE, LOOK_STEPS, STEP_TICKS
from edgeshot.motion.trail import TICKS, Footprint, left_at, shot_of
from tools.gestures import body as b
from tools.gestures import painting
from tools.gestures.movements import Movement, chore, perform
from tools.gestures.painting import FROM, FROM_RADIUS, GREY, PATTERN_SIDE, TO

TICK_SECONDS = 0.125
FRAME_RATES = (5, 7.5, 10, 10, 12.5, 15, 15, 15)  # at which the core takes frames in
UNITS = 1000  # of a footprint, in an arm
WIDEST_CANVAS = 4 * CUT_SIDE
FOOTPRINT = dtype_of(Footprint)
# The joints whose places the network also guesses while it trains, each with its mirror image.
GUESSED = [side + j for j in (b.ELBOW, b.PALM, b.ANKLE) for side in (0, b.SIDE_JOINTS)]
GUESSED += [b.CROWN] * 2


class Take(NamedTuple):
    planes: np.ndarray  # LOOK_STEPS x PLANE_SIDE x PLANE_SIDE x PLANES
    joints: np.ndarray  # LOOK_STEPS x GUESSED x (x, y), in arms from the chest
    frames: np.ndarray  # TICKS x CUT_SIDE x the canvas's width


@cache
def _noise() -> np.ndarray:
    """Runs of this serve as fresh noise, which would be slow to draw."""
    return np.random.default_rng(0).standard_normal(1 << 22, np.float32)


def _fresh(random: Generator, *shape: int) -> np.ndarray:
    count = int(np.prod(shape))
    return _noise()[random.integers(len(_noise()) - count) :][:count].reshape(shape)


def _frame_times(random: Generator, plan: Movement) -> tuple[np.ndarray, np.ndarray]:
    """When the camera took its frames, and which of them each tick holds."""
    fps, ticks = random.choice(FRAME_RATES), TICK_SECONDS * np.arange(TICKS)
    # A clip may have begun a moment ago, in the middle of what goes on.
    if plan.family in ("gait", "chore") and random.random() < 0.4:
        ticks = ticks.clip(random.uniform(0, 1.7))
    elif (plan.repeats or plan.swing.any()) and random.random() < 0.25:
        ticks = ticks.clip(random.uniform(0, 1.3))
    if plan.family != "gesture" and random.random() < 0.15:
        ticks = ticks.clip(None, random.uniform(2.3, 3))
    late = random.random()
    numbers, held = np.unique(np.ceil(ticks * fps - late), return_inverse=True)
    return (numbers + late) / fps, held


def _seen(random: Generator, plan: Movement, times: np.ndarray) -> np.ndarray:
    """Frames x JOINTS x (x, y, nearness, magnification), in arms."""
    build = random.uniform((0.26, 0.8, 1.35, 0.04), (0.37, 1.02, 1.7, 0.17))
    facing = plan.facing + random.normal(0, 0.2)
    joints = b.joints_of(perform(plan, random, times), times, build, facing, random.uniform(0, 7))
    pitch = plan.pitch + random.normal(0, 0.1)
    roll = random.normal(0, 0.05 if random.random() < 0.75 else 0.22)
    pitching = [[1, 0, 0], [0, np.cos(pitch), np.sin(pitch)], [0, -np.sin(pitch), np.cos(pitch)]]
    rolling = [[np.cos(roll), -np.sin(roll), 0], [-np.sin(roll), -np.cos(roll), 0], [0, 0, 1]]
    seen = (joints - (0, random.uniform(0, 1), 0)) @ (np.array(pitching) @ rolling)
    distance = 2.3 * 7 ** random.random() + 2 * np.ptp(seen[:, b.PELVIS], axis=0).max()
    zoom = distance / (distance - seen[..., 2:]).clip(1.2)
    return np.concatenate([seen[..., :2] * zoom, seen[..., 2:], zoom], axis=2)


def _view(random: Generator, seen: np.ndarray, plan: Movement) -> np.ndarray:
    """The left, top, right and bottom past which a desk or the frame's edge hides the person."""
    view, (x, y) = np.array([-99.0, -99, 99, 99]), seen[-1, b.CHEST, :2]
    if random.random() < {"gesture": 0.6, "chore": 0.4}.get(plan.family, 0.08):
        view[3] = y + 0.05 + 1.45 * random.random() ** 1.6  # most often from the chest up
    if plan.family in ("gesture", "ending"):  # the hand must come into view
        view[3] = max(view[3], seen[:, b.PALM, 1].min() + 0.15)
    if plan.family != "gait" and random.random() < 0.22:
        view[1] = y - random.uniform(0.65, 1.3)
    if plan.family == "gait" and random.random() < 0.5:
        view[[0, 2]] = seen[:, b.CHEST, 0].mean() + random.uniform(2.5, 5.5, 2) * (-1, 1)
    elif random.random() < 0.15:
        side = random.integers(2)
        view[2 * side] = x + (2 * side - 1) * random.uniform(0.8, 1.6)
    return view


def _trail(
    random: Generator, seen: np.ndarray, held: np.ndarray, clothes: np.ndarray, view: np.ndarray
) -> np.ndarray:
    """The footprints that the core would find, from the limbs' own speeds and not from pixels."""
    first, last = (seen[held][:, clothes[:, end].astype(int), :2] for end in (FROM, TO))
    dots = np.concatenate([0.75 * first + 0.25 * last, 0.25 * first + 0.75 * last], axis=1)
    radii = np.tile(clothes[:, FROM_RADIUS], 2)
    lengths = np.tile(np.linalg.norm(last - first, axis=2), 2) + radii
    moved = np.linalg.norm(np.diff(dots, axis=0, prepend=dots[:1]), axis=2)
    weights = (moved - random.uniform(0.005, 0.04)).clip(0, 0.12) * lengths
    # An arm may hardly show against the wall, while a dark shirt's outline shows every sway.
    contrasts = random.lognormal(0, 0.7, 256)[clothes[:, GREY].astype(int).clip(0, 255)]
    weights *= np.tile(random.uniform(0.3, 1, len(clothes)) * contrasts, 2)
    weights *= ((dots > view[:2]) & (dots < view[2:])).all(axis=2)
    masses = weights.sum(axis=1)
    shares = weights[..., None] / (masses[:, None, None] + 1e-9)
    means = (shares * dots).sum(axis=1)
    variances = (shares * ((dots - means[:, None]) ** 2 + radii[:, None] ** 2)).sum(axis=1)
    trail = np.zeros(TICKS, FOOTPRINT)
    trail["mass"] = 1e4 * masses
    trail["x"], trail["y"] = UNITS * (means.T + 100)
    trail["variance_x"], trail["variance_y"] = UNITS**2 * (variances.T + 0.004)
    return trail


def _add_person(
    random: Generator, frames: np.ndarray, at: np.ndarray, clothes: np.ndarray, softness: float
) -> None:
    """`at` is `_seen` in pixels."""
    speed = np.linalg.norm(np.gradient(at[..., :2], axis=0), axis=2, keepdims=True)
    joints = np.concatenate([at, speed.clip(0, 30) * 0.45 * random.random() ** 3], axis=2)
    grain = random.choice((6, 10, 16, 32))
    pattern = cv2.resize(_fresh(random, grain, grain), (PATTERN_SIDE, PATTERN_SIDE))
    light = random.normal(0, (0.22, 0.22, 0.08))
    if random.random() < 0.25:
        shadow, offset = clothes.copy(), np.r_[random.normal(0, 0.4, 2) * at[0, 0, 3], 0, 0, 0]
        shadow[:, GREY] = -random.uniform(0.02, 0.12)
        painting.paint(frames, joints + offset, shadow, pattern, random.uniform(2, 6), light)
    painting.paint(frames, joints, clothes, pattern, softness, light)


def _add_weather(random: Generator, frames: np.ndarray) -> None:
    """Rain, snow or dust, which is somewhere else in each frame."""
    count, height, width = frames.shape
    drops = int(random.uniform(1, 12) * width / height)
    places = (random.random((count, drops, 2)) * (width, height)).astype(int)
    ends = places + (random.uniform(0, 14) * np.array([random.normal(0, 0.2), 1])).astype(int)
    grey = random.uniform(8, 70)
    for frame, lines in zip(frames, np.stack([places, ends], axis=2).astype(np.int32), strict=True):
        frame += grey * cv2.polylines(np.zeros(frame.shape, np.uint8), list(lines), False, 1)


def _add_damage(random: Generator, frames: np.ndarray) -> None:
    """A frame that a lost packet has left partly stale, or smeared."""
    index, row = random.integers(1, len(frames)), random.integers(frames.shape[1])
    frames[index, row:] = frames[index - 1, row:] if random.random() < 0.5 else frames[index, row]


@njit(cache=True, fastmath=True)
def _expose(
    frames: np.ndarray, noise: np.ndarray, levels: np.ndarray, shakes: np.ndarray
) -> np.ndarray:
    """`levels` has each frame's gain, offset and noise; `shakes` its shift, of under a pixel."""
    result = np.zeros(frames.shape, np.uint8)
    height, width = frames.shape[1:]
    for index, frame in enumerate(frames):
        gain, offset, grain = levels[index, 0], levels[index, 1], levels[index, 2]
        right, down = shakes[index, 0], shakes[index, 1]
        for y in range(height):
            row, below, out = frame[y], frame[min(y + 1, height - 1)], result[index, y]
            speckle = noise[index, y]
            for x in range(width - 1):
                value = row[x] + right * (row[x + 1] - row[x]) + down * (below[x] - row[x])
                out[x] = min(max(gain * value + offset + grain * speckle[x], 0), 255)
            out[width - 1] = out[width - 2]
    return result


def _through_camera(random: Generator, frames: np.ndarray, softness: float) -> np.ndarray:
    count, is_dim = len(frames), random.random() < 0.09
    drifts = np.cumsum(random.normal(0, 1, (count, 4)), axis=0)
    levels = np.empty((count, 3), np.float32)
    gain = random.uniform(0.2, 0.5) if is_dim else random.uniform(0.55, 1.15)
    levels[:, 0] = gain * np.exp(drifts[:, 0] * random.exponential(0.004))
    if random.random() < 0.15:  # the exposure steps
        levels[random.integers(count) :, 0] *= random.lognormal(0, 0.07)
    levels[:, 1] = 0.5 + drifts[:, 1] * random.exponential(0.15)
    levels[:, 2] = random.uniform(1, 4) if is_dim else random.exponential(0.6)
    if random.random() < 0.2:  # a codec's key frames
        levels[random.integers(4) :: random.integers(4, 12), 2] += random.uniform(0.5, 2)
    shakes = (drifts[:, 2:] * random.exponential(0.012 if random.random() < 0.9 else 0.15)).clip(
        -1, 1
    )
    noise = _fresh(random, *frames.shape)
    if softness > 1.6:  # a far mover's pixels are enlarged, and so is their noise
        noise = 2 * cv2.blur(noise.reshape(-1, frames.shape[2]), (2, 2)).reshape(frames.shape)
    return _expose(frames, noise, levels, shakes.astype(np.float32))


@njit(cache=True)
def _planes(frames: np.ndarray, lefts: np.ndarray) -> np.ndarray:
    """As `looking.look` does, from frames that are already at the window's scale."""
    result = np.zeros((LOOK_STEPS, p.PLANE_SIDE, p.PLANE_SIDE, p.PLANES), np.int8)
    cuts = np.zeros((p.CUTS, CUT_SIDE, CUT_SIDE), np.uint8)
    for step, left in enumerate(lefts):
        for slot in range(p.CUTS - 1, -1, -1):
            tick = step * STEP_TICKS + slot
            tick = TICKS - 1 if slot == p.NEWEST_CUT else 0 if slot == p.OLDEST_CUT else tick
            for y in range(CUT_SIDE):
                source, target = frames[tick, y, left:], cuts[slot, y]
                for x in range(CUT_SIDE):
                    target[x] = source[x]
            p.match_exposure(cuts[slot], cuts[p.NEWEST_CUT])
        p.fill_planes(cuts, result[step])
    return result


def film(plan: Movement, random: Generator) -> Take:
    times, held = _frame_times(random, plan)
    wall = random.uniform(50, 200)
    seen, clothes = _seen(random, plan, times), painting.outfit(random, wall)
    if plan.family == "chore" and random.random() < 0.55:
        clothes = np.vstack([clothes, painting.carried(random)])
    view = _view(random, seen, plan)
    # In daily life a mover is often a mere scrap of someone, such as a leg or what they hold.
    is_scrap = plan.family == "chore" and random.random() < 0.3
    followed = (
        clothes[[random.choice([-1, int(random.integers(len(clothes)))])]] if is_scrap else clothes
    )
    shot = shot_of(_trail(random, seen, held, followed, view), 0)
    if not shot.side:
        return film(plan, random)

    # A window that is found in pixels is a little off, in size and in place.
    side = max(shot.side / UNITS, 0.9) * (random.uniform(0.5, 1) if is_scrap else 1)
    side *= random.lognormal(0.2 if plan.gait else 0.06, 0.19)
    scale = CUT_SIDE / side
    lefts = np.array([left_at(shot, step) for step in range(LOOK_STEPS)]) / UNITS - 100
    corner = np.array([lefts.min(), shot.top / UNITS - 100]) + (shot.side / UNITS - side) / 2
    corner += random.normal(0, 0.035 * side, 2)
    lefts = ((lefts - lefts.min()) * scale).astype(int).clip(0, WIDEST_CANVAS - CUT_SIDE)
    width, softness = CUT_SIDE + lefts.max(), 0.9 + 2 * random.random() ** 3

    def in_pixels(joints: np.ndarray) -> np.ndarray:
        return (joints - (*corner, 0, 0)) * (scale, scale, 1, scale)

    room = cv2.GaussianBlur(painting.room(random, wall, CUT_SIDE, width), (0, 0), 0.4 * softness)
    frames = np.repeat(room[None], len(times), axis=0)
    if random.random() < 0.07:  # someone else, further back
        other = _seen(random, chore(random), times) * random.uniform(0.3, 0.9)
        other[..., :2] += seen[-1, b.CHEST, :2] + (random.choice((-1, 1)) * random.uniform(1, 2), 0)
        _add_person(random, frames, in_pixels(other), painting.outfit(random, wall), softness)
    _add_person(random, frames, in_pixels(seen), clothes, softness)

    left, top, right, bottom = ((view - np.tile(corner, 2)) * scale).clip(0).astype(int)
    is_desk = random.random() < 0.3
    if is_desk:
        frames[:, bottom:] = room[::-1][bottom:]
    if random.random() < (0.15 if plan.gait else 0.05):
        _add_weather(random, frames)
    if random.random() < 0.04:
        _add_damage(random, frames)
    video = _through_camera(random, frames, softness)[held]
    video[:, :top] = video[:, :, :left] = video[:, :, right:] = 0
    if not is_desk:
        video[:, bottom:] = 0
    steps = seen[held[2::STEP_TICKS]]
    joints = steps[:, GUESSED, :2] - steps[:, b.CHEST, None, :2]
    return Take(_planes(video, lefts), joints.astype(np.float32), video)
