"""The protocols on pictures. Each takes a seed, and gives accuracies by the closest label."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from benchmarks import data
from edgeshot import ImageRecognizer
from edgeshot.common.batches import BATCH, stacked
from edgeshot.images.recipe import RECIPES, Recipe
from edgeshot.images.whole import features
from edgeshot.images.whole.vae import scores_of
from edgeshot.media.picture import shown_pixels, stretched

DEFAULT = RECIPES["default"]
DIRTY_POOL = 10_000


class Seen(NamedTuple):
    """Test pictures as features, so that they are worked out once for many draws."""

    features: np.ndarray
    classes: np.ndarray


class Result(NamedTuple):
    labelled: float
    neighbour: float  # of the nearest example, on the same features
    generalized: float = np.nan


def batches(pictures: Iterable[np.ndarray], side: int) -> Iterator[np.ndarray]:
    return stacked(stretched(shown_pixels(picture, None, side), side) for picture in pictures)


def seen(pictures: Iterable[np.ndarray], classes: Any, recipe: Recipe) -> Seen:
    parts = [features.of_pictures(batch, recipe) for batch in batches(pictures, recipe.side)]
    return Seen(np.concatenate(parts), np.asarray(classes))


@cache
def test_set(name: str, paper: bool) -> Seen:
    pictures, classes = (
        data.folder_set(name) if name in data.FOLDER_SETS else data.idx_set(name, "t10k")
    )
    return seen(pictures, classes, RECIPES["paper"] if paper else DEFAULT)


def taught(examples: Sequence[Any], recipe: Recipe, seed: int) -> ImageRecognizer:
    model = ImageRecognizer(recipe=recipe, seed=seed)
    model.enroll_many({str(index): list(pictures) for index, pictures in enumerate(examples)})
    return model


def _chunks(test: Seen) -> list[np.ndarray]:
    return np.split(test.features, range(2 * BATCH, len(test.features), 2 * BATCH))


def accuracy(model: ImageRecognizer, test: Seen) -> float:
    best = [scores_of(model.networks, chunk).argmax(axis=1) for chunk in _chunks(test)]
    return float(np.mean(np.concatenate(best) == test.classes))


def neighbour_accuracy(examples: Sequence[Any], test: Seen, recipe: Recipe) -> float:
    classes = np.repeat(np.arange(len(examples)), [len(pictures) for pictures in examples])
    known = seen((picture for pictures in examples for picture in pictures), classes, recipe)
    halves = np.square(known.features).sum(axis=1) / 2
    nearest = [(chunk @ known.features.T - halves).argmax(axis=1) for chunk in _chunks(test)]
    return float(np.mean(classes[np.concatenate(nearest)] == test.classes))


def trial(
    examples: Sequence[Any], test: Seen, recipe: Recipe, seed: int, pool: Any = None
) -> Result:
    model = taught(examples, recipe, seed)
    result = Result(accuracy(model, test), neighbour_accuracy(examples, test, recipe))
    if pool is None:
        return result
    model.generalize(list(pool))
    return result._replace(generalized=accuracy(model, test))


def draw_examples(seed: int, name: str, shots: int | None) -> tuple[list[np.ndarray], np.ndarray]:
    """Each class's examples (all, if `shots` is None), and the other training pictures' indices."""
    random = np.random.default_rng(seed)
    pictures, classes = (
        data.folder_set(name) if name in data.FOLDER_SETS else data.idx_set(name, "train")
    )
    picks = [random.permutation(np.flatnonzero(classes == c))[:shots] for c in np.unique(classes)]
    rest = random.permutation(np.setdiff1d(np.arange(len(classes)), np.concatenate(picks)))
    return [pictures[pick] for pick in picks], rest


def idx_draw(
    seed: int, name: str, shots: int | None, pool: str = "", recipe: Recipe = DEFAULT
) -> Result:
    """Examples and pool come from the training set; the standard test set is tested."""
    examples, rest = draw_examples(seed, name, shots)
    pictures, classes = data.idx_set(name, "train")
    half, unlabelled = DIRTY_POOL // 2, None
    if pool == "clean":
        unlabelled = pictures[rest]
    elif pool == "unbalanced":
        common, absent = np.random.default_rng(seed).permutation(10)[:2]
        others = rest[~np.isin(classes[rest], (common, absent))]
        unlabelled = pictures[np.append(rest[classes[rest] == common][:half], others[:half])]
    elif pool == "half foreign":
        foreign = data.idx_set("fashion-mnist" if name == "mnist" else "mnist", "train")[0]
        unlabelled = np.concatenate([pictures[rest[:half]], foreign[rest[-half:]]])
    return trial(examples, test_set(name, recipe.paper), recipe, seed, unlabelled)


def folder_draw(seed: int, name: str, shots: int, pool: str = "") -> Result:
    """All other pictures are tested; or half are the pool, and the other half are tested."""
    examples, rest = draw_examples(seed, name, shots)
    unlabelled, tested = np.array_split(rest, 2) if pool else (None, rest)
    test = Seen(*(part[tested] for part in test_set(name, False)))
    return trial(
        examples, test, DEFAULT, seed, data.folder_set(name)[0][unlabelled] if pool else None
    )


def omniglot_draw(seed: int, ways: int, shots: int, recipe: Recipe = DEFAULT) -> Result:
    """Characters from all 1,623; each one's other drawings are tested."""
    random = np.random.default_rng(seed)
    characters = random.permutation(len(data.omniglot()))[:ways]
    drawings = [data.omniglot()[character][random.permutation(20)] for character in characters]
    if recipe.paper:  # white on black, as MNIST is
        drawings = [255 - each for each in drawings]
    tested = (picture for each in drawings for picture in each[shots:])
    test = seen(tested, np.repeat(np.arange(ways), 20 - shots), recipe)
    return trial([each[:shots] for each in drawings], test, recipe, seed)


def official_run(seed: int) -> Result:
    examples, tested = data.omniglot_run(seed + 1)
    return trial(list(examples[:, None]), seen(tested, range(20), DEFAULT), DEFAULT, seed)
