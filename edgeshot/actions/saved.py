"""A model of actions as a file holds it, and as a chip is given it. See docs/format.md."""

from __future__ import annotations

from dataclasses import asdict
from typing import NamedTuple

from edgeshot.actions import drawing
from edgeshot.actions.core import Core
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import RECIPES, AnyRecipe
from edgeshot.media.crop import Crop
from edgeshot.model import lineage
from edgeshot.model.album import Album
from edgeshot.store import NOTES, Contents
from firmware_sim import Board

DRAWINGS = f"{NOTES}drawings"


class Snapshot(NamedTuple):
    """A model at one moment. Later changes to the model do not reach it."""

    core: Core
    labels: list[str]
    album: Album  # a row for each of the core's examples
    states: list[lineage.State]  # oldest first; the last is the present
    next_id: int
    crop: Crop | None
    board: Board | None


def contents_of(learner: Learner, album: Album) -> Contents:
    facts = {
        "recipe": learner.recipe.name,
        "choices": asdict(learner.recipe),
        "capacity": learner.capacity,
    }
    return Contents(facts, learner.arrays() | album.arrays(DRAWINGS))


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
