"""Classes of pictures as a model file holds them. See docs/format.md."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from edgeshot.album import Album
from edgeshot.checks import whole_number
from edgeshot.images.classes import PictureClass
from edgeshot.images.recipe import Recipe
from edgeshot.images.vae import Network, weight_count
from edgeshot.store import Contents

MAX_ADOPTED = 1 << 62  # so that sums of counts fit 64 bits
LARGEST_WEIGHT = 1e4  # far above a trained one, and low enough that no score overflows


def contents_of(recipe: Recipe, classes: list[PictureClass], background: Album) -> Contents:
    arrays = background.arrays("background")
    arrays["seeds"] = np.array([each.seed for each in classes], "<u8")
    for index, each in enumerate(classes):
        arrays |= each.album.arrays(f"{index}.examples")
        arrays[f"{index}.network"] = each.network.weights
        if each.teacher and each.teacher is not each.network:
            arrays[f"{index}.teacher"] = each.teacher.weights
    facts = {
        "choices": asdict(recipe),
        "adopted": [each.adopted for each in classes],
        "thresholds": [each.threshold for each in classes],
    }
    return Contents(facts, arrays)


def classes_in(contents: Contents, recipe: Recipe) -> tuple[list[PictureClass], Album]:
    """The classes and the background. Raises ValueError, or the like, unless they are sound."""
    facts, arrays = contents
    seeds = contents.array("seeds", "<u8", (len(facts["labels"]),)).tolist()
    classes = []
    rows = zip(seeds, facts["adopted"], facts["thresholds"], strict=True)
    for index, (seed, adopted, threshold) in enumerate(rows):
        adopted = whole_number("adopted", adopted, range(MAX_ADOPTED))
        album = Album.saved_in(contents, f"{index}.examples", recipe.side)
        if not len(album) or not 0 <= threshold <= 1:
            raise ValueError("a class has no example, or its threshold is no score")
        network = teacher = _network(arrays[f"{index}.network"], recipe)
        if f"{index}.teacher" in arrays:
            teacher = _network(arrays[f"{index}.teacher"], recipe)
        classes.append(
            PictureClass(
                album, seed, network, teacher if adopted else None, adopted, float(threshold)
            )
        )
    return classes, Album.saved_in(contents, "background", recipe.side)


def _network(array: np.ndarray, recipe: Recipe) -> Network:
    weights = array.astype(np.float32)  # a copy, and so aligned
    if weights.shape != (weight_count(recipe),) or not np.abs(weights).max() < LARGEST_WEIGHT:
        raise ValueError("weights that cannot be a network's")
    return Network(weights, recipe)
