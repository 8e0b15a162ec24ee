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
    corner_mean,
    gradients,
    plane_sums,
    unit_length,
)
from edgeshot.images.descriptors import light
from edgeshot.images.descriptors.bars import without_bars
from edgeshot.images.descriptors.colour import colours
from edgeshot.images.descriptors.warp import centres

# The backdrop.
CORNER_SIDE = 2  # pixels along the side of each corner square
# Plainness is 0.5 when the subject has this many times the corners' energy. A picture that is not
# plain has its light evened under `Recipe.any_light`, and then only the plainest gain by being so.
HALF_PLAIN_RATIO, HALF_PLAIN_RATIO_IN_ANY_LIGHT = 120, 3000
EVENED_GAIN = 0.3  # brings a logarithm to the scale of a brightness
POLARITY_GAIN = 10  # polarity = plainness x tanh(this x skewness)

# The window.
NOISE_FRACTION = 0.1  # this fraction of a typical edge's gradient is subtracted as noise
BUSY_DEVIATION = 0.55  # the standard deviation of the Gaussian that weighs a photo's edges
MIN_VARIANCE = 1e-3  # added to the edges' variances, so that a thin line's window has a width
WINDOW_DEVIATIONS = 2.3  # the window's half side, in standard deviations of the edges' positions
BUSY_SHRINK = 0.15  # a photo's window is smaller by this fraction
ASPECT_KEPT = 0.7  # 1 keeps the subject's aspect ratio, and 0 stretches the subject to a square
SLANT_REMOVED = 0.6  # the fraction of a mark's slant that the window straightens

# Solidity.
MASK_GAIN = 25  # the subject's soft mask is tanh(this x a pixel's energy / the subject's energy)
THICKEST_STROKE = 0.058  # the thickness (area / outline / window size) that counts as half solid
SOLID_GAIN = 3  # how sharply a stroke turns into a solid at that thickness
CONTRAST_RADIANS = 2  # a solid's contrast, from 0 to 1, is encoded as an angle from 0 to this
SOLIDITY_WEIGHT = 0.3  # relative to edge features of length 1
# The last three features. Only the cosine can be negative, and cos(CONTRAST_RADIANS) > -0.5.
SOLIDITY_LOWER_BOUNDS = (0, -SOLIDITY_WEIGHT / 2, 0)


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
    plainness: np.ndarray  # from 0 for a busy photo to 1 for a mark on a plain backdrop
    polarity: np.ndarray  # 1 if brighter than the backdrop, -1 if darker, and 0 if unsure
    solidity: np.ndarray  # from 0 for strokes or a busy photo to 1 for a solid on a plain backdrop
    appearance: np.ndarray  # (pictures, features): those of colour, and then those of solidity


def find_subject(rgb: np.ndarray, any_light: bool) -> Subject:
    """Measure the subjects of float pictures from 0 to 1, (pictures, 3, side, side)."""
    rgb = without_bars(rgb) if any_light else rgb
    sharp = _principal_channel(rgb - corner_mean(rgb, CORNER_SIDE))
    plane = _blur(sharp)
    energy = plane * plane
    # Weighting the energy by itself gives a typical subject pixel's, whatever the subject's size.
    subject_energy = plane_sums(energy * energy) / (plane_sums(energy) + TINY)
    skewness = plane_sums(energy * plane) / (plane_sums(energy) * np.sqrt(subject_energy) + TINY)
    clutter = corner_mean(sharp * sharp, CORNER_SIDE) / (subject_energy + TINY)
    half_plain_ratio = HALF_PLAIN_RATIO_IN_ANY_LIGHT if any_light else HALF_PLAIN_RATIO
    plainness = 1 / (1 + np.square(half_plain_ratio * clutter))
    if any_light:
        evened = EVENED_GAIN * _blur(_principal_channel(light.evened(rgb)))
        plane = evened + plainness * (plane - evened)

    x, y, half_width, half_height, slant = _window(plane, plainness)
    polarity = plainness * np.tanh(POLARITY_GAIN * skewness)
    # Solidity means nothing in a photo, so it fades out with the plainness.
    solid, solidity_features = _solidity(energy, subject_energy, half_width * half_height)
    parts = [
        colours(rgb, (x, y, half_width, half_height), plainness * solid, with_neutral=any_light),
        SOLIDITY_WEIGHT * plainness.reshape(-1, 1) * solidity_features,
    ]
    window = x, y, half_width, half_height, slant
    return Subject(plane, *window, plainness, polarity, plainness * solid, np.concatenate(parts, 1))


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

    A photo has edges everywhere, so its window is central and covers most of it. Returns x, y, the
    half width, the half height and the slant, each (pictures, 1, 1).
    """
    edges = gradients(plane).magnitude
    noise = NOISE_FRACTION * plane_sums(edges * edges) / (plane_sums(edges) + TINY)
    edges = np.maximum(edges - noise, 0) + TINY
    positions = centres(plane.shape[-1])[1:-1]
    powers = np.stack([positions**0, positions, positions**2])
    powers = powers * centre_weights(positions**2, plainness, BUSY_DEVIATION)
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
    deviations = WINDOW_DEVIATIONS * (1 - BUSY_SHRINK + BUSY_SHRINK * plainness)
    scale = deviations * ((x_variance + y_variance) / 2) ** (ASPECT_KEPT / 2)
    half_width = scale * x_variance ** ((1 - ASPECT_KEPT) / 2)
    half_height = scale * y_variance ** ((1 - ASPECT_KEPT) / 2)
    return x, y, half_width, half_height, slant


def _solidity(
    energy: np.ndarray, subject_energy: np.ndarray, area: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far each subject is a solid and not strokes, and that as features, (pictures, 3).

    Strokes give (1, 0, 0). A solid gives (0, cos, sin) of an angle that grows with its contrast
    against the backdrop. `area` is the window's half width times its half height.
    """
    mask = np.tanh(MASK_GAIN * energy / (subject_energy + TINY))
    scaled_outline = plane_sums(gradients(mask).magnitude) * np.sqrt(area) * mask.shape[-1]
    thickness = plane_sums(mask) / (scaled_outline + TINY)
    solid = 0.5 + 0.5 * np.tanh(SOLID_GAIN * (thickness / THICKEST_STROKE - 1))
    angle = CONTRAST_RADIANS * np.sqrt(subject_energy)
    parts = [1 - solid, solid * np.cos(angle), solid * np.sin(angle)]
    return solid, np.concatenate(parts, 1).reshape(-1, 3)


def _blur(planes: np.ndarray) -> np.ndarray:
    """Apply a 3x3 binomial filter to (pictures, side, side), which drops the outermost pixels."""
    planes = planes[:, :-2] + planes[:, 2:] + 2 * planes[:, 1:-1]
    return (planes[:, :, :-2] + planes[:, :, 2:] + 2 * planes[:, :, 1:-1]) / 16
