"""A model of actions as a file holds it, and as a chip is given it. See docs/format.md."""

from __future__ import annotations

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from edgeshot.actions import drawing
from edgeshot.actions.core import Core
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import RECIPES, AnyRecipe
from edgeshot.media.crop import Crop
from edgeshot.model import lineage
from edgeshot.model.album import Album
from edgeshot.store import NOTES, Contents
from firmware_sim import Board

DRAWINGS, MOVEMENTS = f"{NOTES}drawings", f"{NOTES}movements"
Movements = dict[int, np.ndarray]  # by their examples' ids; an old example, or a chip's, has none


class Snapshot(NamedTuple):
    """A model at one moment. Later changes to the model do not reach it."""

    core: Core
    labels: list[str]
    album: Album  # a row for each of the core's examples
    states: list[lineage.State]  # oldest first; the last is the present
    next_id: int
    crop: Crop | None
    board: Board | None
    movements: Movements


def contents_of(learner: Learner, album: Album, movements: Movements) -> Contents:
    facts = {
        "recipe": learner.recipe.name,
        "choices": asdict(learner.recipe),
        "capacity": learner.capacity,
    }
    own = np.zeros((len(album), *drawing.MOVEMENT_SHAPE), np.uint8)
    for row, example_id in enumerate(album.ids.tolist()):
        own[row] = movements.get(example_id, 0)
    return Contents(facts, learner.arrays() | album.arrays(DRAWINGS) | {MOVEMENTS: own})


def movements_in(contents: Contents, album: Album) -> Movements:
    if MOVEMENTS not in contents.arrays:
        return {}
    own = contents.array(MOVEMENTS, "u1", (len(album), *drawing.MOVEMENT_SHAPE))
    return {k: each.copy() for k, each in zip(album.ids.tolist(), own, strict=True) if each.any()}


def recipe_in(contents: Contents) -> AnyRecipe:
    return contents.choices_as(type(RECIPES[contents.facts["recipe"]]))


def fill(learner: Learner, contents: Contents) -> Album:
    """Fill `learner`, and return its examples' album. Raises ValueError unless both are sound."""
    for name, array in learner.arrays().items():
        contents.array(name, array.dtype, array.shape)
    learner.fill(contents.arrays)
    album = Album.saved_in(contents, DRAWINGS, drawing.SIDE)
    if not learner.is_sound(len(contents.facts["labels"])) or len(album) != len(learner.class_ids):
        raise ValueError("its tables disagree with each other")
    return album
