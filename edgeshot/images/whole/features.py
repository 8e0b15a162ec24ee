"""Turning pictures into the rows of features that the VAEs see, by the recipe's method."""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import to_float_rgb
from edgeshot.images.recipe import Recipe

CHUNK = 16  # pictures at a time, so that the work stays in the processor's cache


def of_pictures(pictures: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Turn uint8 pictures, (pictures, side, side, 3), into float32 (pictures, inputs)."""
    features = np.empty((len(pictures), recipe.inputs), np.float32)
    for start in range(0, len(pictures), CHUNK):
        rgb = to_float_rgb(pictures[start : start + CHUNK])
        features[start : start + CHUNK] = recipe.method.features(rgb)
    return features


def augmented(pictures: np.ndarray, recipe: Recipe, random: np.random.Generator) -> np.ndarray:
    """Return the features of uint8 pictures, followed by those of randomly distorted copies.

    The pictures are copied in turn, so the result is (max(pictures, recipe.samples), inputs).
    """
    originals = of_pictures(pictures, recipe)
    if len(pictures) >= recipe.samples:
        return originals
    distorted = recipe.method.augmenter(pictures, random)
    parts = [originals]
    for start in range(len(pictures), recipe.samples, CHUNK):
        indices = np.arange(start, min(start + CHUNK, recipe.samples)) % len(pictures)
        parts.append(distorted(indices))
    return np.concatenate(parts)
