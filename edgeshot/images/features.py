"""What a recipe's networks see of pictures: edges by default, and pixels for the paper."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from edgeshot.images.recipe import Recipe

CHUNK = 16  # pictures at a time, so that the work stays in the processor's cache


def of_pictures(pictures: np.ndarray, recipe: Recipe) -> np.ndarray:
    """From uint8 pictures x side x side x 3."""
    features = np.empty((len(pictures), recipe.inputs), np.float32)
    for start in range(0, len(pictures), CHUNK):
        rgb = to_float_rgb(pictures[start : start + CHUNK])
        features[start : start + CHUNK] = recipe.method.features(rgb)
    return features


def of_batches(
    batches: Iterable[np.ndarray], count: int, recipe: Recipe, progress: Callable[[float], object]
) -> np.ndarray:
    """Of `count` pictures in all, only a batch of which is in memory at a time."""
    features, filled = np.empty((count, recipe.inputs), np.float32), 0
    for batch in batches:
        features[filled : filled + len(batch)] = of_pictures(batch, recipe)
        filled += len(batch)
        progress(filled / count)
    return features


def augmented(pictures: np.ndarray, recipe: Recipe, random: np.random.Generator) -> np.ndarray:
    """The pictures' features, then those of distorted copies, up to `recipe.samples` in all."""
    originals = of_pictures(pictures, recipe)
    if len(pictures) >= recipe.samples:
        return originals
    distorted = recipe.method.augmenter(pictures, recipe, random)
    parts = [originals]
    for start in range(len(pictures), recipe.samples, CHUNK):
        parts.append(
            distorted(np.arange(start, min(start + CHUNK, recipe.samples)) % len(pictures))
        )
    return np.concatenate(parts)


def to_float_rgb(pictures: np.ndarray) -> np.ndarray:
    return np.divide(pictures.transpose(0, 3, 1, 2), np.float32(255), dtype=np.float32, order="C")
