"""A learner of actions as a model file holds it. See docs/format.md."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from edgeshot import boards
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import RECIPES, AnyRecipe
from edgeshot.store import Contents
from firmware_sim import Board


def contents_of(learner: Learner, board: Board | None) -> Contents:
    facts = {
        "recipe": learner.recipe.name,
        "choices": asdict(learner.recipe),
        "capacity": learner.capacity,
        "board": board and asdict(board),
    }
    return Contents(facts, learner.arrays())


def recipe_in(contents: Contents) -> AnyRecipe:
    return contents.choices_as(type(RECIPES[contents.facts["recipe"]]))


def board_in(facts: dict[str, Any]) -> Board | None:
    return None if facts["board"] is None else boards.rebuild(facts["board"])


def fill(learner: Learner, contents: Contents) -> None:
    """Raises ValueError, or the like, unless the tables are sound."""
    for name, array in learner.arrays().items():
        contents.array(name, array.dtype, array.shape)
    learner.fill(contents.arrays)
    if not learner.is_sound(len(contents.facts["labels"])):
        raise ValueError("its tables disagree with each other")
