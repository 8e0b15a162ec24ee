"""The VAEs as a model file holds them. See docs/format.md."""

from __future__ import annotations

import numpy as np

from edgeshot.common.checks import whole_number
from edgeshot.errors import ModelFullError
from edgeshot.images.lessons import Lessons
from edgeshot.images.recipe import Recipe
from edgeshot.images.whole.classes import PictureClass
from edgeshot.images.whole.vae import Network, weight_count
from edgeshot.store import MAX_UNPACKED_BYTES, Contents

FIXED = "fixed."  # begins the name of each of the method's own arrays
MAX_ADOPTED = 1 << 62  # so that sums of counts fit 64 bits
LARGEST_WEIGHT = 1e4  # far above a trained one, and low enough that no score overflows


def require_room(recipe: Recipe, classes: int, examples: int) -> None:
    """Refuse a model that would be too large to save, before the work of training it."""
    counted = recipe.method.weights_must_fit_file
    weights = np.float32().nbytes * weight_count(recipe) * classes if counted else 0
    if 3 * recipe.side**2 * examples + weights > MAX_UNPACKED_BYTES:
        raise ModelFullError(
            f"{examples:,} examples of {classes:,} classes are over the limit of"
            f" {MAX_UNPACKED_BYTES >> 20:,} MiB a model; enroll fewer, and generalize"
        )


def contents_of(recipe: Recipe, classes: list[PictureClass], pooled: np.ndarray) -> Contents:
    arrays = {FIXED + name: each for name, each in recipe.method.fixed_weights().items()}
    arrays["pooled"] = pooled
    for index, each in enumerate(classes):
        arrays[f"{index}.network"] = each.network.weights
        if each.teacher and each.teacher is not each.network:
            arrays[f"{index}.teacher"] = each.teacher.weights
    facts = {
        "adopted": [each.adopted for each in classes],
        "thresholds": [each.threshold for each in classes],
    }
    return Contents(facts, arrays)


def classes_in(contents: Contents, lessons: Lessons) -> list[PictureClass]:
    """Raises ValueError, or the like, unless they are sound."""
    (facts, arrays), recipe, classes = contents, lessons.recipe, []
    fixed = {name.removeprefix(FIXED): a for name, a in arrays.items() if name.startswith(FIXED)}
    recipe.method.adopt_fixed_weights(fixed)
    rows = zip(lessons.classes, lessons.seeds, facts["adopted"], facts["thresholds"], strict=True)
    for index, (album, seed, adopted, threshold) in enumerate(rows):
        adopted = whole_number("adopted", adopted, range(MAX_ADOPTED))
        if not 0 <= threshold <= 1:
            raise ValueError("a class's threshold is no score")
        network = teacher = _network(arrays[f"{index}.network"], recipe)
        if f"{index}.teacher" in arrays:
            teacher = _network(arrays[f"{index}.teacher"], recipe)
        classes.append(
            PictureClass(
                album, seed, network, teacher if adopted else None, adopted, float(threshold)
            )
        )
    return classes


def _network(array: np.ndarray, recipe: Recipe) -> Network:
    weights = array.astype(np.float32)  # a copy, and so aligned
    if weights.shape != (weight_count(recipe),) or not np.abs(weights).max() < LARGEST_WEIGHT:
        raise ValueError("weights that cannot be a network's")
    return Network(weights, recipe)
