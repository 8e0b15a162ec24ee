"""Uneven light: taking it out of a picture, and putting it into copies to train on.

`evened` uses only what `graph.tracing.Tensor` has. Lengths are in pixels of the working picture.
The constants are empirical, and `benchmarks.bad_light` measures their effect.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from edgeshot.images.arrays import gaussian, logarithm
from edgeshot.images.descriptors.warp import centres

LIGHT_BLUR = 9  # what varies more slowly than this is taken for light
# A flickering lamp gives each row its own light, which is read from this many pixels at each end.
MARGIN = 6
BAND_BLUR = 1.5  # an edge across the picture that is sharper than this is kept, like a shutter's

# The ranges that `randomly_relit` draws from. Its positions run from -1 to 1 across the picture.
SHADOW_DEPTH, SHADOW_OFFSET = (0.2, 0.65), (-0.6, 0.6)
LOG_SHADOW_STEEPNESS = 0.5, 2.8  # from a slope over the whole picture to an edge of a few pixels
BAND_DEPTH, BAND_FREQUENCY = (0.1, 0.25), (3, 18)
VIGNETTING = 0.1, 0.3
NOISE = 4 / 255


def evened(rgb: np.ndarray) -> np.ndarray:
    """Return the logarithm of (pictures, 3, side, side), less that of the light in each colour."""
    side, seen = rgb.shape[-1], logarithm(rgb)
    ends = np.zeros((side, 1), np.float32)
    ends[:MARGIN] = ends[-MARGIN:] = 0.5 / MARGIN
    bands, light = smoothers(side)
    seen = seen - bands @ (seen @ ends)
    return seen - light @ seen @ light.T


@cache
def smoothers(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices that smooth a line of pixels into its bands, and into its light.

    The second fits a straight line around each pixel. A plain blur would bend a slope at the
    picture's edge, and so draw a frame on a bare wall.
    """
    pixels = np.arange(side, dtype=np.float32)
    weights = gaussian(pixels, pixels, LIGHT_BLUR)
    mean = weights @ pixels[:, None]
    offsets = pixels - mean
    variance = (weights * offsets**2).sum(axis=1, keepdims=True)
    line_fit = weights * (1 + offsets * (pixels[:, None] - mean) / variance)
    return gaussian(pixels, pixels, BAND_BLUR), line_fit


def randomly_relit(rgb: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Put each of (pictures, 3, side, side) into the next of four bad lights, drawn at random."""
    across, draw = centres(rgb.shape[-1]), random.uniform
    down = across[:, None]

    def shadowed(picture: np.ndarray) -> np.ndarray:
        angle = draw(0, 2 * np.pi)
        past_edge = np.cos(angle) * across + np.sin(angle) * down + draw(*SHADOW_OFFSET)
        shade = (1 + np.tanh(np.exp(draw(*LOG_SHADOW_STEEPNESS)) * past_edge)) / 2
        return picture * (1 - draw(*SHADOW_DEPTH) * shade)

    def dim(picture: np.ndarray) -> np.ndarray:
        lens = 1 - draw(*VIGNETTING) * (across**2 + down**2)
        return picture * lens + random.normal(0, NOISE, lens.shape)

    def banded(picture: np.ndarray) -> np.ndarray:
        wave = np.sin(draw(*BAND_FREQUENCY) * down + draw(0, 2 * np.pi))
        return picture * (1 - draw(*BAND_DEPTH) * (1 + wave))

    lights = shadowed, shadowed, dim, banded
    copies = [lights[index % len(lights)](picture) for index, picture in enumerate(rgb)]
    return np.clip(copies, 0, 1).astype(np.float32)
