"""The colour features of a subject's window. This uses only what `graph.tracing.Tensor` has.

The constants are empirical, and `benchmarks.images_accuracy` and `benchmarks.bad_light` measure
their effect. Changing one changes what saved models see.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import LUMA, TINY, corner_mean, cosines, plane_sums, ramp, unit_length
from edgeshot.images.descriptors.warp import centres

HUES = 6
HUE_FILTERS = np.stack([cosines(HUES, channel / 3) for channel in range(3)], axis=1)  # (HUES, RGB)
FALLOFF = 3  # a pixel at the window's edge counts exp(-this) as much as one at its centre
MIN_CHROMA = 0.1  # subtracted from every hue, because so little may be the colour of the light
HALF_CHROMA = 0.04  # the chroma above the backdrop's at which a subject is half way to having a hue
GREY_CHROMA, GREY_WIDTH = 0.03, 0.045  # in a picture with less than this everywhere, all is grey

# Weights are relative to edge features of length 1.
HUE_WEIGHT = 0.3
WEIGHT_WITH_NEUTRAL, SOLID_BONUS = 0.25, 0.14  # a solid's hue is surely its own
TONE_WEIGHT = 0.1  # of the window's mean hues and brightness, backdrop included


def feature_count(with_neutral: bool) -> int:
    return HUES + 2 + with_neutral


def colours(
    rgb: np.ndarray, window: tuple[np.ndarray, ...], solidity: np.ndarray, with_neutral: bool
) -> np.ndarray:
    """Return the features of each window, which is its x, y, half width and half height.

    A hue counts strongly as far as the window has more of it than the backdrop, and weakly in any
    case. Then come the mean brightness and one minus it.

    `with_neutral` adds a last feature for a subject of no hue in a colour picture. Night vision
    then takes as much from a black thing as from a red one, and so favours neither.
    """
    (x, y, half_width, half_height), side = window, rgb.shape[-1] // 2
    pixels = rgb[:, :, ::2, ::2].reshape(-1, 3, side * side)
    across, down = (
        np.exp(-FALLOFF * np.square((centres(side) - centre) / half_size)) + TINY
        for centre, half_size in ((x, half_width), (y, half_height))
    )
    weights = down.transpose(0, 2, 1) * across
    weights = (weights / plane_sums(weights)).reshape(-1, side * side, 1)

    chroma = HUE_FILTERS @ pixels
    hues = np.maximum(chroma - MIN_CHROMA, 0)
    inside = (hues @ weights).reshape(-1, HUES)
    backdrop = corner_mean(hues.reshape(-1, HUES, side, side), 1).reshape(-1, HUES)
    excess = np.maximum(inside - backdrop, 0)
    brightness = (LUMA.T @ (pixels @ weights)).reshape(-1, 1)
    tones = TONE_WEIGHT * np.concatenate([inside, brightness, 1 - brightness], 1)
    if not with_neutral:
        own = HUE_WEIGHT * excess / (excess + HALF_CHROMA)
        return np.concatenate([own + tones[:, :HUES], tones[:, HUES:]], 1)
    has_colour = ramp(chroma.max((1, 2), keepdims=True), GREY_CHROMA, GREY_WIDTH).reshape(-1, 1)
    own = unit_length(np.concatenate([excess, 0 * brightness + HALF_CHROMA], 1))
    own = (WEIGHT_WITH_NEUTRAL + SOLID_BONUS * solidity.reshape(-1, 1)) * has_colour * own
    return np.concatenate([own[:, :HUES] + tones[:, :HUES], tones[:, HUES:], own[:, HUES:]], 1)
