"""A learner of actions as a model file holds it. See docs/format.md."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from edgeshot import boards
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import RECIPES, PaperRecipe, Recipe
from edgeshot.store import Contents
from firmware_sim import Board


def contents_of(recipe_name: str, learner: Learner, board: Board | None) -> Contents:
    facts = {
        "recipe": recipe_name,
        "choices": asdict(learner.recipe),
        "capacity": learner.capacity,
        "board": board and asdict(board),
    }
    return Contents(facts, learner.tables())


def recipe_in(facts: dict[str, Any]) -> Recipe | PaperRecipe:
    return type(RECIPES[facts["recipe"]])(**facts["choices"])


def board_in(facts: dict[str, Any]) -> Board | None:
    return None if facts["board"] is None else boards.rebuild(facts["board"])


def fill(learner: Learner, contents: Contents) -> None:
    """Raises ValueError, or the like, unless the tables are sound."""
    facts, tables = contents
    if any(tables[name].shape != table.shape for name, table in learner.tables().items()):
        raise ValueError("a table of the wrong size")
    learner.fill(tables)
    if not learner.is_sound(len(facts["labels"])):
        raise ValueError("tables that disagree")
