"""What a recipe's networks see of pictures: edges by default, and pixels for the paper."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from edgeshot.images import edges, warp
from edgeshot.images.arrays import LUMA
from edgeshot.images.recipe import Recipe
from edgeshot.images.subject import LEAST_BUILD, Subject, find_subject

CHUNK = 16  # pictures at a time, so that the work stays in the processor's cache


def of_levels(levels: np.ndarray, recipe: Recipe) -> np.ndarray:
    """From float pictures x 3 x side x side, 0 to 1. The ONNX graph is traced from this."""
    if recipe.paper:
        return (LUMA.T @ levels.reshape(-1, 3, recipe.inputs)).reshape(-1, recipe.inputs)
    return edges.describe(find_subject(levels))


def of_pictures(pictures: np.ndarray, recipe: Recipe) -> np.ndarray:
    """From uint8 pictures x side x side x 3."""
    features = np.empty((len(pictures), recipe.inputs), np.float32)
    for start in range(0, len(pictures), CHUNK):
        features[start : start + CHUNK] = of_levels(
            _levels(pictures[start : start + CHUNK]), recipe
        )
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
    subject = None if recipe.paper else find_subject(_levels(pictures))
    parts = [originals]
    for start in range(len(pictures), recipe.samples, CHUNK):
        sources = np.arange(start, min(start + CHUNK, recipe.samples)) % len(pictures)
        if subject:
            grid = warp.random_grids(edges.AT, len(sources), recipe, random)
            parts.append(edges.describe(Subject(*(part[sources] for part in subject)), grid))
        else:
            at = warp.centres(recipe.side)
            grid = warp.random_grids(at, len(sources), recipe, random)
            planes = originals[sources].reshape(-1, recipe.side, recipe.side)
            nearest = (np.clip(axis, at[0], at[-1]) for axis in grid)  # as Keras fills the edges
            parts.append(warp.sample(planes, *nearest).reshape(len(sources), -1))
    return np.concatenate(parts)


def least(recipe: Recipe) -> np.ndarray:
    """A floor under each feature."""
    floor = np.zeros(recipe.inputs, np.float32)
    if not recipe.paper:
        floor[-len(LEAST_BUILD) :] = LEAST_BUILD
    return floor


def plainness(pictures: np.ndarray) -> np.ndarray:
    """1 for a mark on a plain ground, 0 for a scene."""
    return find_subject(_levels(pictures)).plain


def _levels(pictures: np.ndarray) -> np.ndarray:
    return np.divide(pictures.transpose(0, 3, 1, 2), np.float32(255), dtype=np.float32, order="C")
