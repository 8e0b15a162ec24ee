"""These functions draw what real cameras and rooms do to clean footage.

Frames are uint8, T x H x W, at 25 a second. Each drawing is one example of a kind of trouble, and
a fix should hold for the kind.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import cycle

import cv2
import numpy as np

CURTAIN_WIDTH, CURTAIN_GREY, CURTAIN_CONTRAST = 60, 128, 60
STRIPE_PIXELS = 2  # for each radian of the stripes
SWAY_RATE, SHAKE_RATE_X, SHAKE_RATE_Y = 0.25, 0.55, 0.37  # radians a frame
DROPS = 10  # in each frame
DROP_SLANT, DROP_LENGTH, DROP_OVERHANG = 2, 14, 10  # pixels
DROP_GREY = 70
SHADOW_START, SHADOW_SPEED, SHADOW_EDGE = -100, 3, 16  # pixels, and pixels a frame
SHADOW_DEPTH = 0.4  # the share of the light that is lost
MOTH_START, MOTH_HOME = (60.0, 50.0), (70.0, 50.0)
MOTH_INERTIA, MOTH_FLUTTER, MOTH_PULL = 0.85, 0.8, 0.01
MOTH_RADIUS, MOTH_GREY = 3, 250
SCREEN = 0.66, 0.08, 0.32, 0.32
SUBPIXEL_BITS = 4


def as_bytes(values: np.ndarray) -> np.ndarray:
    """Clip the values to the range of a byte, and drop their fractions."""
    return values.clip(0, 255).astype(np.uint8)


def _warped(frame: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(frame, matrix, frame.shape[::-1], borderMode=cv2.BORDER_REFLECT)


def farther(frames: np.ndarray, times: float) -> np.ndarray:
    """Mirror the still scene outwards, until the picture is `times` as high and as wide."""
    height, width = frames.shape[1:]
    above, aside = (round(side * (times - 1) / 2) for side in (height, width))
    scene = np.pad(as_bytes(np.median(frames, axis=0)), [(above,) * 2, (aside,) * 2], "symmetric")
    result = np.tile(scene, (len(frames), 1, 1))
    result[:, above : above + height, aside : aside + width] = frames
    return result


def beside(frames: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Put a second mover on the right, who goes forwards and backwards until the first is done."""
    there_and_back = [*range(len(other)), *range(len(other) - 2, 0, -1)]
    return np.dstack([frames, other[np.resize(there_and_back, len(frames))]])


def curtain(frames: np.ndarray, pixels: float = 4) -> np.ndarray:
    """Hang a striped cloth on the right, whose hem sways by `pixels`."""
    count, height, _ = frames.shape
    times, rows, columns = np.ogrid[:count, :height, :CURTAIN_WIDTH]
    sway = pixels * np.sin(SWAY_RATE * times) * rows / height
    cloth = CURTAIN_GREY + CURTAIN_CONTRAST * np.sin((columns + sway) / STRIPE_PIXELS)
    return np.dstack([frames, as_bytes(cloth)])


def shaken(frames: np.ndarray, pixels: float = 1.5) -> np.ndarray:
    """Shake the camera by `pixels` sideways, and by half as much vertically."""
    result, move = np.empty_like(frames), np.eye(2, 3, dtype=np.float32)
    for time, frame in enumerate(frames):
        move[:, 2] = pixels * np.sin(SHAKE_RATE_X * time), pixels / 2 * np.sin(SHAKE_RATE_Y * time)
        result[time] = _warped(frame, move)
    return result


def tilted(frames: np.ndarray, degrees: float = 15) -> np.ndarray:
    """Turn the camera about the centre of its picture."""
    height, width = frames.shape[1:]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return np.stack([_warped(frame, turn) for frame in frames])


def dim(
    frames: np.ndarray, random: np.random.Generator, light: float = 0.3, noise: float = 4
) -> np.ndarray:
    """Leave a share of the light, and add the sensor's noise in grey levels."""
    return as_bytes(light * frames + random.normal(0, noise, frames.shape))


def rain(frames: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add bright streaks, which are somewhere else in each frame."""
    result, (height, width) = np.empty_like(frames), frames.shape[1:]
    for time, frame in enumerate(frames):
        drops = np.zeros_like(frame)
        for x, y in random.integers((0, -DROP_OVERHANG), (width, height), (DROPS, 2)).tolist():
            cv2.line(drops, (x, y), (x + DROP_SLANT, y + DROP_LENGTH), DROP_GREY, 1, cv2.LINE_AA)
        result[time] = cv2.add(frame, drops)
    return result


def cloud(frames: np.ndarray) -> np.ndarray:
    """Sweep the soft edge of a shadow across the scene from the left."""
    edges = SHADOW_START + SHADOW_SPEED * np.arange(len(frames))
    ahead = np.arange(frames.shape[2]) - edges[:, None, None]
    return as_bytes(frames * (1 - SHADOW_DEPTH / 2 * (1 - np.tanh(ahead / SHADOW_EDGE))))


def moth(scene: np.ndarray, random: np.random.Generator, count: int = 500) -> np.ndarray:
    """Fly a bright insect for `count` frames before a still scene, at half of its light."""
    frames, unit = np.tile(scene // 2, (count, 1, 1)), 1 << SUBPIXEL_BITS
    place, speed = np.array(MOTH_START), np.zeros(2)
    for frame in frames:
        flutter, pull = random.normal(0, MOTH_FLUTTER, 2), MOTH_PULL * (MOTH_HOME - place)
        speed = MOTH_INERTIA * speed + flutter + pull
        place += speed
        centre = [int(unit * each) for each in place]
        cv2.circle(frame, centre, unit * MOTH_RADIUS, MOTH_GREY, -1, cv2.LINE_AA, SUBPIXEL_BITS)
    return frames


def mirror(frames: np.ndarray, share: float = 0.8) -> np.ndarray:
    """Hang a mirror on the right, which shows all of the scene, at a share of its size."""
    smaller = np.array([cv2.resize(each[:, ::-1], None, None, share, share) for each in frames])
    margin = frames.shape[1] - smaller.shape[1]
    return np.dstack([frames, np.pad(smaller, [(0, 0), (0, margin), (0, 0)])])


def television(
    frames: np.ndarray, shots: Sequence[np.ndarray], place: tuple[float, ...] = SCREEN
) -> np.ndarray:
    """Show the shots in turn on a screen, every other one darker. `place` is as a crop is given."""
    result, (height, width) = frames.copy(), frames.shape[1:]
    x, y, across, down = np.rint(np.multiply(place, (width, height) * 2)).astype(int).tolist()
    shown = (each * (0.6, 1)[index % 2] for index, shot in enumerate(shots) for each in shot)
    for frame, picture in zip(result, cycle(shown), strict=False):
        frame[y : y + down, x : x + across] = cv2.resize(
            picture, (across, down), None, 0, 0, cv2.INTER_AREA
        )
    return result


# Pictures


def placed(
    scene: np.ndarray, thing: np.ndarray | None, random: np.random.Generator, side: int = 80
) -> np.ndarray:
    """Set a grey thing on black, or nothing, somewhere in a grey 320x240 scene, in a new light.

    Its side is within 15% of `side`. It casts no shadow.
    """
    picture = scene.astype(np.float32)
    if thing is not None:
        size = round(side * random.uniform(0.85, 1.15))
        outline = cv2.morphologyEx((thing > 12).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9)))
        layers = np.dstack([thing, outline]).astype(np.float32)
        grey, cover = cv2.split(cv2.resize(layers, (size, size), interpolation=cv2.INTER_AREA))
        top, left = random.integers((80, 90), (161, 231)) - size // 2
        behind = picture[top : top + size, left : left + size]
        behind[:] = cover * grey + (1 - cover) * behind
    light = random.uniform(0.7, 1.15) + np.linspace(-1, 1, 320) * random.uniform(-0.12, 0.12)
    return as_bytes(light * picture + random.normal(0, 2, picture.shape))


def nudged(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Move the camera by up to a twentieth of the frame each way."""
    size = np.array(picture.shape[1::-1])
    move = np.column_stack([np.eye(2), size * random.uniform(-0.05, 0.05, 2)])
    return cv2.warpAffine(picture, move, size.tolist(), borderMode=cv2.BORDER_REFLECT)


def with_a_box(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Leave a taped carton, of 5% to 10% of a grey 320x240 scene, in one of its lower corners."""
    width, height = random.integers((70, 55), (100, 75))
    left, grey = random.choice((4, 316 - width)), random.integers(60, 200)
    picture = picture.copy()
    carton = picture[-height - 4 : -4, left : left + width]
    carton[:] = grey
    carton[: height // 4], carton[:, width // 2 - 4 : width // 2 + 4] = grey + 40, grey - 40
    return picture


def shadowed(picture: np.ndarray) -> np.ndarray:
    """Halve the light beyond a soft, slanting edge across a colour picture."""
    down, across = (np.linspace(0, 1, length) for length in picture.shape[:2])
    shade = (1 + np.tanh(20 * across + 10 * down[:, None] - 15)) / 4
    return as_bytes(picture * (1 - shade[..., None]))


def banded(picture: np.ndarray) -> np.ndarray:
    """A flickering lamp under a rolling shutter: three dark bands, as of a rectified sine."""
    wave = np.abs(np.sin(np.linspace(0.4, 0.4 + 3 * np.pi, len(picture))))
    return as_bytes(picture * (0.65 + 0.35 * wave)[:, None, None])


def night_vision(picture: np.ndarray) -> np.ndarray:
    """Grey, with red the brightest, lit from the middle, and noisy."""
    down, across = (np.linspace(-1, 1, length) for length in picture.shape[:2])
    grey = 255 * (picture @ (0.5, 0.3, 0.2) / 255) ** 0.8
    noise = np.random.default_rng(0).normal(0, 3, grey.shape)
    return np.dstack([as_bytes(grey * (0.8 - 0.15 * (across**2 + down[:, None] ** 2)) + noise)] * 3)


def letterboxed(picture: np.ndarray) -> np.ndarray:
    """With the bars that fit 16:9 into 4:3."""
    return np.pad(picture, ((len(picture) // 6,) * 2, (0, 0), (0, 0)))


LIGHTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {  # each takes a colour picture
    "As taught": lambda picture: picture,
    "A shadow's edge": shadowed,
    "A lamp's bands": banded,
    "A warm cast": lambda picture: as_bytes(picture * (1.1, 0.9, 0.6)),
    "Night vision": night_vision,
    "Black bars": letterboxed,
}


def in_a_row(
    scene: np.ndarray, crops: list[np.ndarray], degrees: float, shift: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Set 40x64 crops 44 pixels apart in a 640x480 scene, and turn and shift it all.

    Returns the photo, and the centres of the first and last crop in fractions of it, (2, 2).
    """
    photo, centres = scene.copy(), 320 + 22 * np.arange(1 - len(crops), len(crops), 2)
    for x, crop in zip(centres, crops, strict=True):
        photo[240 - 32 : 240 + 32, x - 20 : x + 20] = crop
    move = cv2.getRotationMatrix2D((320, 240), degrees, 1) + np.c_[np.zeros((2, 2)), shift]
    ends = cv2.transform(np.array([[(x, 240.0) for x in centres[[0, -1]]]]), move)[0]
    return cv2.warpAffine(photo, move, (640, 480), borderMode=cv2.BORDER_REFLECT), ends / (640, 480)


def glared(photo: np.ndarray, at: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A lamp's reflection, up to three digits wide, about a place in fractions of the photo."""
    (x, y), radius = at * photo.shape[1::-1] + random.normal(0, 15, 2), random.uniform(10, 60)
    across, down = (
        np.exp(-np.square((np.arange(n) - c) / radius)) for n, c in ((640, x), (480, y))
    )
    return as_bytes(photo + (random.uniform(150, 500) * down[:, None] * across)[..., None])


def nothing(random: np.random.Generator) -> list[np.ndarray]:
    """A covered lens as a JPEG, static, and a bare wall that is lit from one side."""
    shape = 120, 160, 3
    grain = as_bytes(random.normal(random.integers(5, 250), 4, shape))
    _, packed = cv2.imencode(".jpg", grain, [cv2.IMWRITE_JPEG_QUALITY, 60])
    slope = 40 * np.exp(1j * random.uniform(0, 2 * np.pi))
    wall = (
        128 + slope.real * np.linspace(-1, 1, 160) + slope.imag * np.linspace(-1, 1, 120)[:, None]
    )
    static = random.integers(0, 256, shape, np.uint8)
    return [
        np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR)),
        static,
        as_bytes(random.normal(wall, 1)),
    ]
