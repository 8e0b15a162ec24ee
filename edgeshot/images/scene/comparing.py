"""Where a frame differs from the ground, once a shift and a change of light are allowed for.

This uses only what `graph.tracing.Tensor` has. Planes are (frames, 1 or 3, GRID, GRID), and lengths
are in pixels of the grid. The constants are empirical, and `benchmarks.scenes` measures them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.images.arrays import TINY, grey, logarithm, ramp, resampler
from edgeshot.images.scene.planes import GRID, POSITIONS, blur, detail, doubled, filled

# A shift is found by phase correlation, over the lower frequencies.
MAX_SHIFT = 9
BORDER_WIDTH = 0.1  # a pixel that is more than this share outside the ground is not compared
SHIFTS = np.linspace(-MAX_SHIFT, MAX_SHIFT, 8 * MAX_SHIFT + 1, dtype=np.float32)
FREQUENCIES = np.arange(-GRID // 3 + 1, GRID // 3, dtype=np.float32) * np.float32(2 * np.pi / GRID)
PEAK_SHARPNESS = 40  # a shift counts exp(this x (its correlation / the highest - 1))
_TAPER = np.sqrt(np.hanning(GRID)).astype(np.float32)

# The light is a mean of the log ratio around each place, outside any outline. Each step has a blur,
# and a tolerance past which a pixel hardly counts.
LIGHT_STEPS = ((40.0, 1.0), (16.0, 0.5), (8.0, 0.25), (5.0, 0.12), (5.0, 0.08))
SHARP_BLUR, MIN_SHARP, SHARP_TOLERANCE = 2.0, 0.06, 0.6  # see `_outlined`
OUTLINE_BLUR, OUTLINE_SHARE = 3.0, 0.1
LIGHT_DAMPING = 0.05  # where less than this share agrees with the last estimate, that one stands
BLOWN_OUT, BLOWN_OUT_WIDTH = 0.93, 0.06  # a brightness that may have been clipped

EDGE_TOLERANCE = 0.25  # of the ground's own detail, which a slight misalignment turns into change
CHROMA_WEIGHT = 0.7
CAST_BLUR = 40.0  # a change of colour that is as wide as this is the light's
CAST_TOLERANCE = 0.2  # a pixel whose colour has changed by more hardly counts towards that
FADE_TOLERANCE = 0.7  # nor, past this, towards how far the colours have faded
MIN_CHANGE, CHANGE_WIDTH = 0.09, 0.06  # a difference of logarithms, and how softly it begins
# In the dark, rounding alone makes a large ratio. RGB565 has steps of 8 levels of 255.
MIN_STEP, STEP_WIDTH = 7 / 255, 4 / 255

# A frame is of the ground's scene if enough of the ground's detail correlates with its own.
DETAIL_BLUR = 2.0  # detail is the logarithm of the brightness, less this blur of it
MIN_DETAIL = 0.012  # its standard deviation
MATCH_BLUR, MIN_MATCH, MATCH_WIDTH = 5.0, 0.5, 0.2
MIN_MATCHED_SHARE = 0.25


class Comparison(NamedTuple):
    """Of some frames with the ground."""

    changed: np.ndarray  # from 0 to 1
    light: np.ndarray  # for each colour, the logarithm of the frame's light over the ground's
    right: np.ndarray  # (frames, 1, 1, 1): how far the scene has moved in the frame
    down: np.ndarray

    def relit(self, frames: np.ndarray) -> np.ndarray:
        """Return the same frames, at FRAME_SIDE, as they would be in the ground's light."""
        return np.minimum(frames / np.exp(doubled(self.light)), 1)


def compare(frames: np.ndarray, ground: np.ndarray) -> Comparison:
    """Compare frames with one ground. Both are RGB from 0 to 1."""
    right, down = find_shift(logarithm(grey(frames)), logarithm(grey(ground)))
    inside = moved(np.ones((1, 1, GRID, GRID), np.float32), right, down)
    ground = _faded(moved(ground, right, down) / (inside + TINY), frames)
    inside = ramp(inside, 1 - BORDER_WIDTH / 2, BORDER_WIDTH)
    is_blown_out = ramp(grey(ground), BLOWN_OUT, BLOWN_OUT_WIDTH)
    seen = logarithm(frames)
    light = _light(seen, ground, inside * (1 - is_blown_out))
    expected = _lit(ground, light)

    # What was too bright to measure may be anything that is brighter than expected.
    brighter = grey(seen - expected)
    brightness = np.abs(brighter) - is_blown_out * np.maximum(brighter, 0)
    texture = blur(np.abs(detail(grey(expected), 1)), 1)
    change = brightness + CHROMA_WEIGHT * _chroma_change(seen, expected)
    changed = ramp(change - EDGE_TOLERANCE * texture, MIN_CHANGE, CHANGE_WIDTH)
    step = np.abs(np.exp(seen) - np.exp(expected)).sum(1, keepdims=True) / 3
    changed = changed * ramp(step, MIN_STEP, STEP_WIDTH)
    return Comparison(changed * inside, light, right, down)


def is_elsewhere(frames: np.ndarray, ground: np.ndarray, seen: Comparison) -> np.ndarray:
    """Return 1 for a frame that does not show the ground's scene, and otherwise 0."""
    new, old = (detail(logarithm(grey(each)), DETAIL_BLUR) for each in (frames, ground))
    old = moved(old, seen.right, seen.down)
    own, grounds = (np.sqrt(blur(each * each, MATCH_BLUR)) for each in (new, old))
    matches = ramp(blur(new * old, MATCH_BLUR) / (own * grounds + TINY), MIN_MATCH, MATCH_WIDTH)
    has_detail = ramp(grounds, MIN_DETAIL, MIN_DETAIL)
    matched_share = total(matches * has_detail) / (total(has_detail) + TINY)
    return np.rint(ramp(MIN_MATCHED_SHARE - matched_share, 0, 1))


def total(planes: np.ndarray) -> np.ndarray:
    """Sum each plane, keeping its axes."""
    return planes.sum((2, 3), keepdims=True)


def moved(planes: np.ndarray, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Shift planes. What comes in from outside is zero."""
    by_row, by_column = (
        resampler(POSITIONS.reshape(1, 1, -1, 1) - by, 1, POSITIONS) for by in (down, right)
    )
    return by_row @ planes @ by_column.transpose(0, 1, 3, 2)


def find_shift(frames: np.ndarray, ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how far right and down the ground lies in each grey frame."""
    (a, b), (c, d) = _spectrum(frames), _spectrum(ground)
    real, imaginary = a * c + b * d, b * c - a * d
    size = np.sqrt(real * real + imaginary * imaginary) + TINY
    correlation, _ = _transform(real / size, imaginary / size, SHIFTS[:, None] * FREQUENCIES)
    weights = peak_of(correlation, PEAK_SHARPNESS)
    return total(weights * SHIFTS), total(weights * SHIFTS[:, None])


def peak_of(planes: np.ndarray, sharpness: float) -> np.ndarray:
    """Return weights that sum to 1, and lie at each plane's highest value, if that is positive."""
    highest = np.maximum(planes.max((2, 3), keepdims=True), TINY)
    weights = np.exp(sharpness * (np.maximum(planes, 0) / highest - 1))
    return weights / total(weights)


def _spectrum(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    planes = (planes - total(planes) / GRID**2) * (_TAPER * _TAPER[:, None])
    return _transform(planes, 0 * planes, -FREQUENCIES[:, None] * POSITIONS)


def _transform(
    real: np.ndarray, imaginary: np.ndarray, angles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A Fourier transform along both axes by exp(i x angles), in real numbers."""
    cos, sin = np.cos(angles), np.sin(angles)
    real, imaginary = cos @ real - sin @ imaginary, sin @ real + cos @ imaginary
    return real @ cos.T - imaginary @ sin.T, real @ sin.T + imaginary @ cos.T


def _light(seen: np.ndarray, ground: np.ndarray, usable: np.ndarray) -> np.ndarray:
    light = total((seen - logarithm(ground)) * usable) / (total(usable) + TINY)
    usable = usable * (1 - _outlined(grey(seen), grey(_lit(ground, light)), usable))
    for deviation, tolerance in LIGHT_STEPS:
        error = seen - _lit(ground, light)
        weights = usable / np.square(1 + grey(error * error) / tolerance**2)
        light = light + blur(error * weights, deviation) / (
            blur(weights, deviation) + LIGHT_DAMPING
        )
    return light


def _outlined(seen: np.ndarray, expected: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """New edges, and what they enclose. A thing has them, and soft light has not."""
    texture = blur(np.abs(detail(expected, SHARP_BLUR)), 1)
    sharp = np.abs(detail(seen - expected, SHARP_BLUR)) - SHARP_TOLERANCE * texture
    edges = usable * ramp(sharp, MIN_SHARP, MIN_SHARP / 2)
    return filled(ramp(blur(edges, OUTLINE_BLUR), OUTLINE_SHARE, OUTLINE_SHARE))


def _lit(ground: np.ndarray, light: np.ndarray) -> np.ndarray:
    """The logarithm of what the camera would make of the ground in this light."""
    return logarithm(np.minimum(ground * np.exp(light), 1))


def _faded(ground: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Fade the ground's colours as far as each frame's have faded, as they do in night vision."""
    new, old = _chroma(logarithm(frames)), _chroma(logarithm(ground))
    old = old - total(old) / GRID**2
    weights = _agreement(new - old - total(new) / GRID**2, FADE_TOLERANCE)
    old = old - total(weights * old) / total(weights)
    shared, own = (total(weights * each * old).sum(1, keepdims=True) for each in (new, old))
    return ground - (1 - ramp(shared / (own + TINY), 0.5, 1)) * _chroma(ground)


def _chroma_change(frames: np.ndarray, ground: np.ndarray) -> np.ndarray:
    difference = _chroma(frames - ground)
    weights = _agreement(difference, CAST_TOLERANCE)
    difference = difference - blur(weights * difference, CAST_BLUR) / (
        blur(weights, CAST_BLUR) + TINY
    )
    return np.sqrt((difference * difference).sum(1, keepdims=True))


def _agreement(difference: np.ndarray, tolerance: float) -> np.ndarray:
    """Weights that keep a thing of a strong colour from passing for a change of the light."""
    return 1 / np.square(1 + (difference * difference).sum(1, keepdims=True) / tolerance**2)


def _chroma(planes: np.ndarray) -> np.ndarray:
    return planes - grey(planes)
