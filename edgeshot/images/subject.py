"""Finding the subject of a picture: a window around it, its colours, and how solid it is.

The backdrop is whatever lies behind the subject, and is estimated from the picture's four corners.
Positions run from -1 to 1 across the picture. The constants are empirical, and
`benchmarks.images_accuracy` measures their effect. Changing one changes what saved models see.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.images.arrays import (
    LUMA,
    TINY,
    centre_weights,
    cosines,
    gradients,
    plane_sums,
    unit_length,
)
from edgeshot.images.warp import centres

# The backdrop.
CORNER_SIDE = 2  # pixels along the side of each corner square
HALF_PLAIN_RATIO = 120  # plainness is 0.5 when the subject has this many times the corners' energy
POLARITY_GAIN = 10  # polarity = plainness x tanh(this x skewness)

# The window.
NOISE_FRACTION = 0.1  # this fraction of a typical edge's gradient is subtracted as noise
SCENE_DEVIATION = 0.55  # the standard deviation of the Gaussian that weighs a scene's edges
MIN_VARIANCE = 1e-3  # added to the edges' variances, so that a thin line's window has a width
WINDOW_DEVIATIONS = 2.3  # the window's half side, in standard deviations of the edges' positions
SCENE_SHRINK = 0.15  # a scene's window is smaller by this fraction
ASPECT_KEPT = 0.7  # 1 keeps the subject's aspect ratio, and 0 stretches the subject to a square
SLANT_REMOVED = 0.6  # the fraction of a mark's slant that the window straightens

# Colour.
HUES = 6
HUE_FILTERS = np.stack([cosines(HUES, channel / 3) for channel in range(3)], axis=1)  # (HUES, RGB)
COLOUR_FALLOFF = 3  # a pixel at the window's edge counts exp(-this) as much as one at its centre
MIN_CHROMA = 0.1  # subtracted from every hue, because so little may be the colour of the light
HALF_CHROMA = 0.04  # the chroma above the backdrop's at which a hue gets half of HUE_WEIGHT
HUE_WEIGHT = 0.3  # like the other weights, it is relative to edge features of length 1
TONE_WEIGHT = 0.1  # the weight of the window's mean hues and brightness, backdrop included

# Solidity.
MASK_GAIN = 25  # the subject's soft mask is tanh(this x a pixel's energy / the subject's energy)
THICKEST_STROKE = 0.058  # the thickness (area / outline / window size) that counts as half solid
SOLID_GAIN = 3  # how sharply a stroke turns into a solid at that thickness
CONTRAST_RADIANS = 2  # a solid's contrast, from 0 to 1, is encoded as an angle from 0 to this
SOLIDITY_WEIGHT = 0.3
# The last three features. Only the cosine can be negative, and cos(CONTRAST_RADIANS) > -0.5.
SOLIDITY_LOWER_BOUNDS = (0, -SOLIDITY_WEIGHT / 2, 0)

# The hues, the brightness and its complement, and the solidity.
APPEARANCE_FEATURES = HUES + 2 + len(SOLIDITY_LOWER_BOUNDS)


class Subject(NamedTuple):
    """What is measured once in each picture, however often the picture is then augmented.

    A field is (pictures, 1, 1) unless its shape is given.
    """

    plane: np.ndarray  # (pictures, side - 2, side - 2): one blurred channel, the backdrop at zero
    x: np.ndarray  # the window's centre, rightward
    y: np.ndarray  # the window's centre, downward
    half_width: np.ndarray
    half_height: np.ndarray
    slant: np.ndarray  # how far the window shifts rightward for each unit downward
    plainness: np.ndarray  # from 0 for a busy scene to 1 for a mark on a plain backdrop
    polarity: np.ndarray  # 1 if brighter than the backdrop, -1 if darker, and 0 if unsure
    appearance: np.ndarray  # (pictures, APPEARANCE_FEATURES): the colour and solidity features


def find_subject(rgb: np.ndarray) -> Subject:
    """Measure the subjects of float pictures from 0 to 1, (pictures, 3, side, side)."""
    sharp = _principal_channel(rgb - _corner_mean(rgb))
    plane = _blur(sharp)
    energy = plane * plane
    # Weighting the energy by itself gives a typical subject pixel's, whatever the subject's size.
    subject_energy = plane_sums(energy * energy) / (plane_sums(energy) + TINY)
    clutter = HALF_PLAIN_RATIO * _corner_mean(sharp * sharp) / (subject_energy + TINY)
    plainness = 1 / (1 + np.square(clutter))
    skewness = plane_sums(energy * plane) / (plane_sums(energy) * np.sqrt(subject_energy) + TINY)
    x, y, half_width, half_height, slant = _window(plane, plainness)
    # Solidity means nothing in a scene, so it fades out with the plainness.
    weight = SOLIDITY_WEIGHT * plainness.reshape(-1, 1)
    solidity = weight * _solidity(energy, subject_energy, half_width * half_height)
    colours = _colours(rgb, x, y, half_width, half_height)
    polarity = plainness * np.tanh(POLARITY_GAIN * skewness)
    appearance = np.concatenate([colours, solidity], 1)
    return Subject(plane, x, y, half_width, half_height, slant, plainness, polarity, appearance)


def _principal_channel(offsets: np.ndarray) -> np.ndarray:
    """Project (pictures, 3, side, side) onto the mix of red, green and blue that varies most.

    Unlike grey, this keeps an edge between two colours of equal brightness. The mix comes from two
    steps of power iteration, starting at grey. Returns (pictures, side, side), from -1 to 1.
    """
    side = offsets.shape[-1]
    offsets = offsets.reshape(-1, 3, side * side)
    scatter = offsets @ offsets.transpose(0, 2, 1)
    mix = unit_length((scatter @ LUMA).reshape(-1, 3)).reshape(-1, 1, 3) @ scatter
    mix = unit_length(mix.reshape(-1, 3)).reshape(-1, 1, 3) / 3**0.5  # white's length is sqrt(3)
    return (mix @ offsets).reshape(-1, side, side)


def _window(plane: np.ndarray, plainness: np.ndarray) -> tuple[np.ndarray, ...]:
    """Place a window from the first and second moments of the gradient's magnitude.

    A scene has edges everywhere, so its window is central and covers most of it. Returns x, y, the
    half width, the half height and the slant, each (pictures, 1, 1).
    """
    edges = gradients(plane).magnitude
    noise = NOISE_FRACTION * plane_sums(edges * edges) / (plane_sums(edges) + TINY)
    edges = np.maximum(edges - noise, 0) + TINY
    positions = centres(plane.shape[-1])[1:-1]
    powers = np.stack([positions**0, positions, positions**2])
    powers = powers * centre_weights(positions**2, plainness, SCENE_DEVIATION)
    moments = (powers @ edges @ powers.transpose(0, 2, 1)).reshape(-1, 1, 9)

    def mean(x_power: int, y_power: int) -> np.ndarray:
        index = 3 * y_power + x_power
        return moments[:, :, index : index + 1] / moments[:, :, :1]

    x, xx, y, xy, yy = mean(1, 0), mean(2, 0), mean(0, 1), mean(1, 1), mean(0, 2)
    x_variance = xx - x * x + MIN_VARIANCE
    covariance = xy - x * y
    y_variance = yy - y * y + MIN_VARIANCE
    slant = SLANT_REMOVED * plainness * covariance / y_variance
    x_variance = x_variance - 2 * slant * covariance + slant * slant * y_variance  # once upright
    deviations = WINDOW_DEVIATIONS * (1 - SCENE_SHRINK + SCENE_SHRINK * plainness)
    scale = deviations * ((x_variance + y_variance) / 2) ** (ASPECT_KEPT / 2)
    half_width = scale * x_variance ** ((1 - ASPECT_KEPT) / 2)
    half_height = scale * y_variance ** ((1 - ASPECT_KEPT) / 2)
    return x, y, half_width, half_height, slant


def _colours(
    rgb: np.ndarray, x: np.ndarray, y: np.ndarray, half_width: np.ndarray, half_height: np.ndarray
) -> np.ndarray:
    """Return the window's colour features, (pictures, HUES + 2), from every second pixel.

    A hue counts strongly as far as the window has more of it than the backdrop, and weakly in any
    case. The last two features are the mean brightness and one minus it.
    """
    side = rgb.shape[-1] // 2
    pixels = rgb[:, :, ::2, ::2].reshape(-1, 3, side * side)
    across, down = (
        np.exp(-COLOUR_FALLOFF * np.square((centres(side) - centre) / half_size)) + TINY
        for centre, half_size in ((x, half_width), (y, half_height))
    )
    weights = down.transpose(0, 2, 1) * across
    weights = (weights / plane_sums(weights)).reshape(-1, side * side, 1)

    hues = np.maximum(HUE_FILTERS @ pixels - MIN_CHROMA, 0)
    inside = (hues @ weights).reshape(-1, HUES)
    backdrop = _corner_mean(hues.reshape(-1, HUES, side, side), CORNER_SIDE // 2).reshape(-1, HUES)
    excess = np.maximum(inside - backdrop, 0)
    brightness = (LUMA.T @ (pixels @ weights)).reshape(-1, 1)
    tone_features = TONE_WEIGHT * np.concatenate([brightness, 1 - brightness], 1)
    hue_features = HUE_WEIGHT * excess / (excess + HALF_CHROMA) + TONE_WEIGHT * inside
    return np.concatenate([hue_features, tone_features], 1)


def _solidity(energy: np.ndarray, subject_energy: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Return whether each subject is strokes or a solid, as (pictures, 3).

    Strokes give (1, 0, 0). A solid gives (0, cos, sin) of an angle that grows with its contrast
    against the backdrop. `area` is the window's half width times its half height.
    """
    mask = np.tanh(MASK_GAIN * energy / (subject_energy + TINY))
    scaled_outline = plane_sums(gradients(mask).magnitude) * np.sqrt(area) * mask.shape[-1]
    thickness = plane_sums(mask) / (scaled_outline + TINY)
    solid = 0.5 + 0.5 * np.tanh(SOLID_GAIN * (thickness / THICKEST_STROKE - 1))
    angle = CONTRAST_RADIANS * np.sqrt(subject_energy)
    parts = [1 - solid, solid * np.cos(angle), solid * np.sin(angle)]
    return np.concatenate(parts, 1).reshape(-1, 3)


def _corner_mean(planes: np.ndarray, corner_side: int = CORNER_SIDE) -> np.ndarray:
    """Average the four corner squares of (..., side, side), giving (..., 1, 1)."""
    ends = np.zeros((1, planes.shape[-1]), np.float32)
    ends[:, :corner_side] = ends[:, -corner_side:] = 0.5 / corner_side
    return ends @ planes @ ends.T


def _blur(planes: np.ndarray) -> np.ndarray:
    """Apply a 3x3 binomial filter to (pictures, side, side), which drops the outermost pixels."""
    planes = planes[:, :-2] + planes[:, 2:] + 2 * planes[:, 1:-1]
    return (planes[:, :, :-2] + planes[:, :, 2:] + 2 * planes[:, :, 1:-1]) / 16
