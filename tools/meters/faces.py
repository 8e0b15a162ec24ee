"""Parts of whole faces, for the network that spots digits and dials among print and clutter."""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.meters import spotting
from edgeshot.meters.spotting import AXIS, CHANNELS, DIAL, DIGIT, STRIDE, USUAL_SIZE
from tools.meters import camera, dials, lessons, rows, typefaces
from tools.meters.typefaces import Random

SIDE = 128
GRID = SIDE // STRIDE
UPRIGHT_SHARE = 0.6
FAINTEST = 5  # grey levels of deviation, under which a digit or a dial need not be seen
SIZES = 14, 34  # of a pitch or a radius, in pixels


def _matrix(turn: complex, source: complex, target: complex) -> np.ndarray:
    shift = target - turn * source
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def _warped(picture: np.ndarray, turn: complex, source: complex, target: complex) -> np.ndarray:
    if abs(turn) < 0.7:
        picture = cv2.blur(picture, (2, 2))
        source += 0.5 + 0.5j
    return cv2.warpAffine(
        picture, _matrix(turn, source - 0.5 - 0.5j, target - 0.5 - 0.5j), (SIDE, SIDE)
    )


def _anywhere(random: Random) -> complex:
    return complex(*random.uniform(0.1, 0.9, 2) * SIDE)


def _add_repeats(picture: np.ndarray, turn: complex, random: Random) -> None:
    """One shape again and again, along a line or an arc: ticks, pins, rivets or keys."""
    pitch, at, bend = (
        random.uniform(6, 36),
        _anywhere(random),
        random.normal(0, 0.08) * random.integers(2),
    )
    width, height = pitch * random.uniform(0.05, 0.45), pitch * random.uniform(0.2, 0.9)
    corners = np.exp(2j * np.pi * (np.arange(sides := random.choice([4, 12])) + 0.5) / sides)
    shape, levels = corners.real * width + 1j * corners.imag * height, random.random(2)
    shares, way = (1, random.uniform(0, 0.7) * random.integers(2)), turn * random.choice([1, 1j])
    at -= 6 * pitch * way
    for index in range(14):
        at, way = at + pitch * way, way * np.exp(1j * bend)
        for share, level in zip(shares, levels, strict=True):
            outline = at + share * way * shape * (1 + 0.4 * (index % 5 == 0) * (bend != 0))
            cv2.fillPoly(picture, [np.c_[outline.real, outline.imag].astype(np.int32)], (level,))


def _clutter(face: float, turn: complex, random: Random) -> np.ndarray:
    """A plate with print, and things that are no dials: screws, star wheels, rims and cables."""
    picture = np.full((SIDE, SIDE), face, np.float32)
    if random.random() < 0.35:
        for _ in range(random.integers(1, 25)):
            corners = _anywhere(random) + np.exp(random.uniform(1.5, 5)) * (
                random.normal(size=(4, 2)) @ (1, 1j)
            )
            cv2.fillPoly(
                picture, [np.c_[corners.real, corners.imag].astype(np.int32)], (random.random(),)
            )
        picture += 0.15 * random.random() * camera.clouds(picture, random.uniform(1.5, 12), random)
    if random.random() < 0.2:  # the grain of wood
        grain = cv2.resize(
            random.standard_normal((random.integers(3, 12), random.integers(20, 90)), np.float32),
            (2 * SIDE,) * 2,
            interpolation=cv2.INTER_CUBIC,
        )
        picture += random.uniform(0.01, 0.1) * _warped(
            grain, turn * random.choice([1, 1j]), SIDE * (1 + 1j), SIDE / 2 * (1 + 1j)
        )
    for _ in range(random.poisson(0.5)):
        _add_repeats(picture, turn, random)
    if random.random() < 0.75:
        pen = random.uniform(0, 0.35) if face > 0.5 else random.uniform(0.6, 1)
        sheet = typefaces.print_of((340, 340), random, has_numbers=True)
        zoom = random.uniform(0.55, 1.3)
        picture += _warped(sheet, turn * zoom, 170 + 170j, SIDE / 2 * (1 + 1j)) * (pen - picture)
    for _ in range(random.poisson(0.8)):
        at, radius, spokes = (
            _anywhere(random),
            np.exp(random.uniform(2, 3.6)),
            random.integers(3, 9),
        )
        angles = np.linspace(0, 2 * np.pi, 96)
        for share in (1, random.uniform(0.2, 0.9)):
            depth = random.choice([0, 0, random.uniform(0.2, 0.7)])
            reach = radius * share * (1 - depth * (np.sin(spokes * angles + radius) > 0))
            outline = at + reach * np.exp(1j * angles)
            cv2.fillPoly(
                picture, [np.c_[outline.real, outline.imag].astype(np.int32)], (random.random(),)
            )
    return picture


def _note(answers: np.ndarray, kind: int, centre: complex, size: complex) -> None:
    """Its own square has the heat 1. Those beside it may fire too, and so are told where it is."""
    y, x = np.indices((GRID, GRID))
    offsets = centre / STRIDE - (x + 0.5 + 1j * (y + 0.5))
    distances = np.maximum(np.abs(offsets.real), np.abs(offsets.imag))
    answers[distances <= 0.9, kind] = np.nan
    answers[distances <= 0.5, kind] = 1
    near, axis = distances <= 0.9, (size / abs(size)) ** 2
    answers[near, kind + 1], answers[near, kind + 2] = (
        offsets.real[near] / 2,
        offsets.imag[near] / 2,
    )
    answers[near, kind + 3] = np.log(abs(size) / USUAL_SIZE)
    if kind == DIGIT:
        answers[near, AXIS : AXIS + 2] = axis.real / 2, axis.imag / 2


def of_faces(random: Random) -> lessons.Lessons:
    angle = random.normal(0, 0.12) if random.random() < UPRIGHT_SHARE else random.uniform(0, 7)
    face, turn = random.uniform(0.05, 1), complex(np.exp(1j * angle))
    picture = _clutter(face, turn, random)
    answers = np.full((GRID, GRID, CHANNELS), np.nan, np.float16)
    answers[..., [DIGIT, DIAL]], kind = 0, random.random()
    size, at = np.exp(random.uniform(*np.log(SIZES))), _anywhere(random)
    if kind < 0.55:
        places = int(random.integers(3, 9))
        lit = lessons.lit_segments(places, random, letters=0)
        if is_display := random.random() < lessons.DISPLAY_SHARE:
            register = rows.display(lit, face, random, random)
        else:
            register = rows.drums(lessons.positions(places, random, 0.12), face, random, 0.5)
        own_turn, middle = turn * size / rows.PITCH, random.choice(register.centres)
        cover = _warped(register.cover, own_turn, middle, at)
        picture += cover * (_warped(register.picture, own_turn, middle, at) - picture)
        for centre, segments in zip(register.centres, lit[1:], strict=True):
            if len(segments) > 1 or not is_display:
                _note(answers, DIGIT, at + own_turn * (centre - middle), turn * size)
    elif kind < 0.72:
        drawn = cv2.cvtColor(dials.dial(10 * random.random(), random), cv2.COLOR_RGB2GRAY)
        y, x = np.indices(drawn.shape, np.float32) - dials.SIDE / 2
        disc = np.clip((1.3 * dials.RADIUS - np.hypot(x, y)) / 8, 0, 1)
        own_turn, middle = turn * size / dials.RADIUS, dials.SIDE / 2 * (1 + 1j)
        drawn *= max(face, 0.3) / np.median(drawn[disc > 0]).clip(0.3)
        picture += _warped(disc, own_turn, middle, at) * (
            _warped(drawn, own_turn, middle, at) - picture
        )
        _note(answers, DIAL, at, size)
    photo = camera.photographed(camera.lit(camera.soiled(picture, random), random), 1.6, random)
    blocks = photo.reshape(GRID, STRIDE, GRID, STRIDE).std(axis=(1, 3)).astype(np.float32)
    answers[
        (cv2.blur(blocks, (3, 3)) < FAINTEST) & (answers[..., [DIGIT, DIAL]] == 1).any(axis=2)
    ] = np.nan
    yield spotting.detail_of(photo)[..., None], answers
