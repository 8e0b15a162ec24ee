"""What the reader's networks are shown in training, and the right answers.

Each function draws one meter and yields (input, answers) for some of its parts. An answer that is
NaN is not known, and is not trained.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import cv2
import numpy as np

from edgeshot.meters.boxes import Box, as_photo
from edgeshot.meters.kernels import outputs as o
from edgeshot.meters.kernels import sampling
from edgeshot.meters.kernels.sampling import LUMA, Q16_ONE, REDNESS
from edgeshot.synthetic.glyphs import LETTERS, LIT
from tools.meters import camera, dials, rows
from tools.meters.rows import PITCH, Register
from tools.meters.typefaces import Random

Lessons = Iterator[tuple[np.ndarray, np.ndarray]]
UNKNOWN = np.nan
# Of the answers. An outcome under POSITIONS is a position, and may have a fraction.
OUTCOME, POINT, SEGMENTS, FIT, ANSWERS = 0, 1, 2, 3, 7

DIGIT_WIDTH, DIGIT_HEIGHT = 0.55, 0.62  # of a cell that fits it
DIAL_BOX = 2.1  # in radii
DISPLAY_SHARE, TURNING_SHARE, TROUBLED_SHARE, FLIPPED_SHARE = 0.4, 0.4, 0.3, 0.07
FAINT = 0.14  # junk with less than this of its row's contrast is a blank
GLINTING_SHARE = 0.12  # of the places of displays, where one reflection can change a digit
POINT_SHARE = 0.35  # of the gaps of displays
PATCHWORK_SHARE = 0.25  # of pairs of drums
SMALLEST_DIGIT, SMALLEST_DIAL = 11, 12  # in pixels of the camera: a height and a radius
# The mean harm over a part: under the first it is in plain view, and over the second it is hidden.
UNHARMED, HARMED = 0.004, 0.025
# By flipping across, down, or both: the printed digits that then look like no digit, and what each
# segment becomes.
UNLIKE_FLIPPED = {(-1, 1): "2345679", (1, -1): "245679", (-1, -1): "23457"}
FLIPPED_SEGMENTS = {(-1, 1): "afedcbg", (1, -1): "dcbafeg", (-1, -1): "defabcg"}
DIGIT_OF = {frozenset(lit): sign for sign, forms in LIT.items() for lit in forms}


def _answers(outcome: float, **others: float) -> np.ndarray:
    answers = np.full(ANSWERS, UNKNOWN, np.float32)
    answers[OUTCOME] = outcome
    answers[POINT], answers[SEGMENTS] = (
        others.get("point", UNKNOWN),
        others.get("segments", UNKNOWN),
    )
    return answers


def positions(places: int, random: Random, turning: float = TURNING_SHARE) -> np.ndarray:
    resting = random.integers(10, size=places) + random.normal(0, 0.06, places)
    return np.where(random.random(places) < turning, 10 * random.random(places), resting) % 10


def lit_segments(places: int, random: Random, letters: float = 0.22) -> list[str]:
    """For `rows.display`."""

    def any_sign() -> str:
        if random.random() < letters:
            scrambled = "".join(each for each in "abcdefg" if random.random() < 0.55)
            return str(random.choice([*LETTERS, *[scrambled] * 6]))
        return str(random.choice(LIT[str(random.integers(10))]))

    lit = ["", *(any_sign() + "." * (random.random() < POINT_SHARE) for _ in range(places))]
    blanks = int(random.integers(places)) * (random.random() < 0.4)
    lit[1 : blanks + 1] = [""] * blanks
    if random.random() < 0.3:
        lit[blanks] = "g" if blanks else "-"
    return lit


def _outcome_of(segments: str) -> float:
    sign = DIGIT_OF.get(frozenset(segments) - {"."}, "-" if segments == "-" else "?")
    return o.STEPS * int(sign) if sign.isdigit() else {" ": o.BLANK, "-": o.MINUS}.get(sign, o.JUNK)


def _slip(random: Random) -> tuple[Box, float]:
    """How a row's cells are out, as a change of the box that fits; and how wildly they differ."""
    spread = random.choice([0.4, 1, 1.15])
    width, height = np.exp(np.clip(random.normal(0, 0.24 * spread, 2), -0.48, 0.6))
    turn, shear = np.exp(1j * random.normal(0, 0.04)), random.normal(0, 0.06 * random.exponential())
    return Box(0, turn * width, turn * (1j + np.clip(shear, -0.3, 0.3)) * height), spread


def _box(register: Register, centre: complex, slip: Box) -> Box:
    width = register.picture.shape[1]
    across, down = register.size.real / DIGIT_WIDTH, register.size.imag / DIGIT_HEIGHT
    return Box(centre / width, slip.across * across / width, slip.down * down / width)


def _harm_in(harm: np.ndarray, centre: complex, size: complex) -> float:
    return float(
        cv2.getRectSubPix(harm, (int(size.real), int(size.imag)), (centre.real, centre.imag)).mean()
    )


def _maybe_troubled(
    picture: np.ndarray, near: complex, size: float, share: float, random: Random
) -> camera.Trouble:
    if random.random() < share:
        return camera.troubled(
            picture, near + size * complex(*random.normal(0, 0.5, 2)), size, random
        )
    return camera.Trouble(picture, np.zeros(picture.shape[:2], np.float32), False)


def _flipped_outcome(shown: float | str, flip: tuple[int, int], register: Register) -> float:
    """JUNK, unless it could pass for a digit."""
    if isinstance(shown, str):
        lit = shown.translate(str.maketrans("abcdefg", FLIPPED_SEGMENTS[flip]))
        leans_back = register.slant > 0.08 and flip != (-1, -1) and len(shown) > 1
        is_junk = leans_back or (_outcome_of(lit) == o.JUNK and len(shown) > 3)
    else:
        is_junk = str(round(shown) % 10) in UNLIKE_FLIPPED[flip] + "1" * register.has_flag
        is_junk &= abs(shown - round(shown)) < 0.2
    return o.JUNK if is_junk else UNKNOWN


def of_digits(random: Random) -> Lessons:
    places, face, is_display = 6, random.uniform(0.05, 1), random.random() < DISPLAY_SHARE
    lit, turned = lit_segments(places, random), positions(places, random)
    register = (
        rows.display(lit, face, random, random) if is_display else rows.drums(turned, face, random)
    )
    picture = camera.soiled(rows.on_a_face(register, face, random), random)
    for centre in register.centres[random.random(places) < GLINTING_SHARE * is_display]:
        on_a_segment = complex(
            *random.uniform(-0.5, 0.5, 2) * (register.size.real, register.size.imag)
        )
        picture = camera.reflection(picture, centre + on_a_segment, 0.7 * PITCH, random).picture
    trouble = _maybe_troubled(
        picture, random.choice(register.centres), PITCH, TROUBLED_SHARE, random
    )
    coarsest = register.size.imag / SMALLEST_DIGIT
    photo = as_photo(camera.photographed(camera.lit(trouble.picture, random), coarsest, random))
    (slip, spread), cuts = _slip(random), []

    def add(
        centre: complex, answers: np.ndarray, shift: complex, flip: tuple[int, int] = (1, 1)
    ) -> None:
        box = _box(register, centre, slip).resized(*np.exp(random.normal(0, 0.05, 2)))
        harm = _harm_in(trouble.harm, centre, register.size)
        if answers[OUTCOME] < o.POSITIONS:
            fitting = _box(register, centre, Box(0, 1, 1j))
            answers[FIT + 2 :] = np.log(np.abs(fitting[1:]) / np.abs(box[1:]))
        if harm > (0.3 if trouble.displaces else 0.85):  # one that is moved whole looks sound
            answers = _answers(UNKNOWN if trouble.displaces and harm > 0.85 else o.JUNK)
        cuts.append(
            (box.shifted(shift).resized(*flip).cut(photo, o.CELL_ROWS, o.CELL_COLUMNS), answers)
        )

    height = register.size.imag / DIGIT_HEIGHT * abs(slip.down)
    contents: Any = lit[1:] if is_display else turned
    for centre, shown in zip(register.centres, contents, strict=True):
        shift = complex(*np.clip(random.normal(0, spread, 2) * (0.13, 0.1), -0.28, 0.28))
        if is_display:
            answers, above = _answers(_outcome_of(shown)), 0.0
        else:  # a cell that lies low sees a drum that has turned on, but for a small error
            position = shown + (shift.imag + random.normal(0, 0.015)) * height / register.drum_pitch
            answers, offset = _answers(o.STEPS * position % o.POSITIONS), shown - round(shown)
            above = offset * register.drum_pitch / height if abs(offset) < 0.25 else UNKNOWN
        if answers[OUTCOME] < o.POSITIONS:
            answers[SEGMENTS], answers[FIT : FIT + 2] = (
                is_display,
                (-shift.real, -shift.imag - above),
            )
        add(centre, answers, shift)
        if random.random() < FLIPPED_SHARE:
            flip = list(UNLIKE_FLIPPED)[random.integers(3)]
            add(centre, _answers(_flipped_outcome(shown, flip, register)), shift, flip)
    strongest = max(sampling.contrast_of(plane) for plane, _ in cuts)
    for place in random.choice(places - 1, 3 if is_display else random.integers(2), replace=False):
        point = float("." in lit[1 + place]) if is_display else UNKNOWN
        is_between = not is_display or (len(lit[1 + place]) > 3 and len(lit[2 + place]) > 3)
        answers = _answers(o.JUNK if is_between else UNKNOWN, point=point)
        shift = complex(*random.normal(0, 0.06 * spread + 0.02, 2))
        add(register.centres[place] + PITCH / 2, answers, shift)
    if is_display or random.random() < 0.3:
        beside = _answers(o.MINUS if is_display and lit[0] else o.JUNK)
        if is_display and not lit[0] and register.cover[rows.HEIGHT // 2, PITCH] > 0.5:
            beside = _answers(o.BLANK)
        add(register.centres[0] - PITCH, beside, complex(*random.normal(0, 0.06, 2)))
    if random.random() < 0.3:  # the print above or below
        away = 1j * random.choice([-1, 1]) * random.uniform(1.4, 1.8) * register.size.imag
        if abs(away) < rows.HEIGHT / 2 - 15:
            add(random.choice(register.centres) + away, _answers(o.JUNK), 0)
    for plane, answers in cuts:
        if answers[OUTCOME] == o.JUNK and sampling.contrast_of(plane) < FAINT * strongest:
            answers[OUTCOME] = o.BLANK
        values = np.empty(plane.size, np.int8)
        sampling.standardise(plane, sampling.gain_of(plane, strongest), values, 1)
        yield values.reshape(*plane.shape, 1), answers


def _dial_box(random: Random, spread: float) -> tuple[Box, np.ndarray, float]:
    """A box that is out, the fit that would mend it, and the angle by which it is turned."""
    fit = np.clip(random.normal(0, spread, 3) * (0.24, 0.09, 0.09), -0.5, 0.5)
    zoom, stretch, diagonal = -fit
    size, angle = DIAL_BOX * dials.RADIUS / dials.SIDE * np.exp(zoom), random.normal(0, 0.25)
    across, down = complex(1 + stretch, diagonal), complex(diagonal, 1 - stretch)
    centre = 0.5 + 0.5j + complex(*random.normal(0, 0.075 * spread, 2)) * dials.RADIUS / dials.SIDE
    return Box(centre, *(size * np.exp(1j * angle) * side for side in (across, down))), fit, angle


def of_dials(random: Random) -> Lessons:
    position, middle = 10 * random.random(), dials.SIDE / 2 * (1 + 1j)
    is_missing = random.random() < 0.04
    picture = camera.soiled(dials.dial(None if is_missing else position, random), random)
    trouble = _maybe_troubled(picture, middle, dials.RADIUS, TROUBLED_SHARE / 3, random)
    pixels = camera.photographed(
        camera.lit(trouble.picture, random), dials.RADIUS / SMALLEST_DIAL, random
    )
    if random.random() < 0.25:  # the photo ends at the dial
        rim = round(dials.SIDE / 2 - dials.RADIUS * random.uniform(0.8, 1.15))
        pixels = cv2.copyMakeBorder(
            pixels[rim:-rim, rim:-rim], rim, rim, rim, rim, cv2.BORDER_REPLICATE
        )
    for spread in (0.5, 1, 1):
        photo = as_photo(
            cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if random.random() < 0.25 else pixels
        )
        box, fit, _ = _dial_box(random, spread)
        pointing = -1j * np.exp(0.2j * np.pi * position)
        sides = np.array([[box.across.real, box.down.real], [box.across.imag, box.down.imag]])
        x, y = np.linalg.solve(sides, [pointing.real, pointing.imag])
        answers = _answers(
            o.JUNK if is_missing else np.arctan2(x, -y) / (2 * np.pi) % 1 * o.POSITIONS
        )
        answers[FIT : FIT + 3] = fit
        values = np.empty((o.PATCH_SIDE, o.PATCH_SIDE, 2), np.int8)
        luma, redness = (box.cut(photo, o.PATCH_SIDE, o.PATCH_SIDE, c) for c in (LUMA, REDNESS))
        sampling.show_dial(luma, redness, values.ravel())
        yield values, answers


def _patch_over(picture: np.ndarray, register: Register, reach: float, random: Random) -> None:
    """Give each window another look and light, as drums differ and catch the lamp as they turn."""
    half = round(reach * register.size.imag)
    others = [rows.drums(positions(3, random, 0.2), random.random(), random) for _ in range(2)]
    for x in register.centres.real.astype(int):
        other = [register, *others][random.integers(3)]
        size = other.size.real / random.uniform(0.45, 0.75), 2 * reach * other.size.imag
        at = random.choice(other.centres) + complex(*random.normal(0, 0.07, 2) * size)
        cell = cv2.getRectSubPix(other.picture, (int(size[0]), int(size[1])), (at.real, at.imag))
        cell = cv2.resize(cell, (PITCH, 2 * half), interpolation=cv2.INTER_AREA)
        cell = cell * np.exp(random.normal(-0.2, 0.4)) + abs(random.normal(0, 0.2))
        middle = rows.HEIGHT // 2
        picture[middle - half : middle + half, x - PITCH // 2 : x + PITCH // 2] = cell


def _row_twice(random: Random) -> tuple[list[np.ndarray], list[tuple[Box, complex]], float]:
    """One meter with two readings; the surroundings and the size of each part; and its scale."""
    places, face, is_display = 5, random.uniform(0.05, 1), random.random() < DISPLAY_SHARE
    style, paper, pictures = (*random.spawn(2), [])
    symbols, reach = random.spawn(1)[0], random.uniform(0.62, 0.9)
    is_patchwork = not is_display and random.random() < PATCHWORK_SHARE
    for _ in range(2):
        if is_display:
            shown = deepcopy(symbols) if random.random() < 0.6 else random
            register = rows.display(lit_segments(places, random), face, deepcopy(style), shown)
        else:
            register = rows.drums(positions(places, random, 0.25), face, deepcopy(style))
        pictures.append(
            camera.soiled(rows.on_a_face(register, face, deepcopy(paper)), deepcopy(paper))
        )
        if is_patchwork:
            _patch_over(pictures[-1], register, reach, random)
    slip, around = _slip(random)[0], np.array([o.AROUND_CELL_WIDTH, o.AROUND_CELL_HEIGHT]) / Q16_ONE
    size = complex(PITCH if is_display else 1.2 * register.size.real, 1.1 * register.size.imag)
    parts = [(_box(register, centre, slip).resized(*around), size) for centre in register.centres]
    return pictures, parts, PITCH


def _dial_twice(random: Random) -> tuple[list[np.ndarray], list[tuple[Box, complex]], float]:
    style = random.spawn(1)[0]
    drawn = (dials.dial(10 * random.random(), deepcopy(style)) for _ in range(2))
    pictures = [camera.soiled(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), deepcopy(style)) for p in drawn]
    around = [_dial_box(random, 0.6)[0].resized(*[o.AROUND_DIAL / Q16_ONE] * 2) for _ in range(2)]
    return pictures, [(box, dials.RADIUS * (1.3 + 1.3j)) for box in around], 1.2 * dials.RADIUS


def of_changes(random: Random) -> Lessons:
    (first, now), parts, size = (_dial_twice if random.random() < 0.35 else _row_twice)(random)
    width, light = first.shape[1], random.spawn(1)[0]
    near = parts[random.integers(len(parts))][0].centre * width
    if random.random() < 0.15:  # a trouble that was always there is part of the face
        lasting = random.spawn(1)[0]
        first, now = (
            _maybe_troubled(p, near, size, 1, deepcopy(lasting)).picture for p in (first, now)
        )
    trouble = _maybe_troubled(now, near, size, 0.6, random)
    now = camera.soiled(trouble.picture, random) if random.random() < 0.2 else trouble.picture
    is_same_light = random.random() < 0.5
    first, now = (
        camera.lit(first, deepcopy(light)),
        camera.lit(now, light if is_same_light else random),
    )
    photos = (
        as_photo(camera.photographed(now, 2.5, random)),
        as_photo(camera.photographed(first, 4, random)),
    )
    for box, own_size in parts:
        harm = _harm_in(trouble.harm, box.centre * width, own_size)
        if not UNHARMED <= harm <= HARMED:
            moved = box.shifted(complex(*random.normal(0, 0.02 * random.random(), 2)))
            later, earlier = (
                b.cut(p, o.PATCH_SIDE, o.PATCH_SIDE)
                for b, p in zip((moved, box), photos, strict=True)
            )
            values = np.empty((o.PATCH_SIDE, o.PATCH_SIDE, 2), np.int8)
            sampling.show_change(later, earlier, values.ravel())
            yield values, np.array([harm > HARMED], np.float32)
