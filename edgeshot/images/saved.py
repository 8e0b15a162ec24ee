"""Classes of pictures as a model file holds them. See docs/format.md."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from edgeshot.checks import whole_number
from edgeshot.images.classes import PictureClass
from edgeshot.images.recipe import Recipe
from edgeshot.images.vae import Network, weight_count
from edgeshot.store import Contents

LARGEST_WEIGHT = 1e4  # far above a trained one, and low enough that no score overflows


def contents_of(recipe: Recipe, classes: list[PictureClass], background: np.ndarray) -> Contents:
    arrays = {"background": background}
    for index, each in enumerate(classes):
        arrays[f"{index}.examples"] = each.examples
        arrays[f"{index}.network"] = each.network.weights
        if each.teacher and each.teacher is not each.network:
            arrays[f"{index}.teacher"] = each.teacher.weights
    facts = {
        "choices": asdict(recipe),
        "adopted": [each.adopted for each in classes],
        "thresholds": [each.threshold for each in classes],
    }
    return Contents(facts, arrays)


def classes_in(contents: Contents, recipe: Recipe) -> tuple[list[PictureClass], np.ndarray]:
    """The classes and the background. Raises ValueError, or the like, unless they are sound."""
    facts, arrays = contents
    classes = []
    rows = zip(facts["labels"], facts["adopted"], facts["thresholds"], strict=True)
    for index, (_, adopted, threshold) in enumerate(rows):
        adopted = whole_number("adopted", adopted, range(1 << 62))
        if not 0 <= threshold <= 1:
            raise ValueError("a threshold that is no score")
        examples = _pictures(arrays[f"{index}.examples"], 1, recipe)
        network = teacher = _network(arrays[f"{index}.network"], recipe)
        if f"{index}.teacher" in arrays:
            teacher = _network(arrays[f"{index}.teacher"], recipe)
        classes.append(
            PictureClass(examples, network, teacher if adopted else None, adopted, float(threshold))
        )
    return classes, _pictures(arrays["background"], 0, recipe)


def _network(array: np.ndarray, recipe: Recipe) -> Network:
    weights = array.astype(np.float32)  # a copy, and so aligned
    if weights.shape != (weight_count(recipe),) or not np.abs(weights).max() < LARGEST_WEIGHT:
        raise ValueError("weights that cannot be a network's")
    return Network(weights, recipe)


def _pictures(array: np.ndarray, least: int, recipe: Recipe) -> np.ndarray:
    shape = max(len(array), least), recipe.side, recipe.side, 3
    if (array.dtype, array.shape) != (np.uint8, shape):
        raise ValueError("pictures that are not at the working size")
    return array.copy()
