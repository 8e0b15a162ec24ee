"""A model's examples under a smaller recipe, without their clips.

Histograms keep their meaning under every cut but the loss of the movers. For that, a core that
follows movers also keeps a spare of each example, as the whole-frame view saw it.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from edgeshot.actions import budget
from edgeshot.actions.core import Core
from edgeshot.actions.recipe import Recipe
from edgeshot.actions.saved import Snapshot
from edgeshot.actions.views import Summary
from edgeshot.errors import BudgetError
from edgeshot.sparse import examples, mirroring
from edgeshot.sparse.state import DICTIONARY, NO_CLASS
from firmware_sim import Board

SPARE_ROWS = 4  # that a chip is left room to be taught, if its budget allows


def fitted(
    model: Snapshot, board: Board, capacity: int | None = None, *, recognise_only: bool = False
) -> Snapshot:
    """The model within a board's budget. It keeps its states, so that a blob leads back to it."""
    core, held = model.core, max(len(model.album), 1)
    own = budget.Plan(core.recipe, capacity or core.capacity, recognise_only)
    if core.recipe.frame_pixels and own.fits(board):
        return refitted(model, own.recipe, own.capacity)._replace(board=board)

    def plan_for(least: int) -> budget.Plan:
        exact = held if recognise_only else capacity
        return budget.fit(core.recipe, exact, board, least=least, recognise_only=recognise_only)

    plan = plan_for(held)
    with suppress(BudgetError):
        plan = plan_for(held + SPARE_ROWS)
    return refitted(model, plan.recipe, plan.capacity)._replace(board=board)


def refitted(model: Snapshot, recipe: Recipe, capacity: int) -> Snapshot:
    """`recipe` must be a cut of the model's own. An example that it cannot see is left out."""
    old = model.core
    if recipe == old.recipe:
        return model._replace(core=old.copy(capacity))
    uses_spares = old.recipe.movers and not recipe.movers
    rows = np.arange(len(model.album))
    if uses_spares:
        rows = rows[old.spares["length"][rows] > 0]
    if lost := set(range(len(model.labels))) - set(old.class_ids[rows].tolist()):
        raise BudgetError(
            "this board sees the whole frame as one mover, and then the model has no example of"
            f" {', '.join(model.labels[each] for each in sorted(lost))}; enroll a clip from nearer"
        )
    core = Core(recipe, capacity, old.seed)
    for name in () if uses_spares else DICTIONARY:
        getattr(core.learnt, name)[:] = getattr(old.learnt, name)
    core.learnt.header["classes"] = len(model.labels)
    for new, row in enumerate(rows.tolist()):
        if uses_spares:
            spare = old.spares[row]
            histograms = [spare["histogram"][: spare["length"]]]
            self_similarity = spare["self_similarity"]
        else:
            histograms = [old.histogram(row, scale) for scale in range(recipe.scales)]
            self_similarity = old.learnt.self_similarity[row]
        clip = Summary(histograms, 0, examples.plain_query(0), 1, old.learnt.embeddings[row])
        core.keep(int(old.class_ids[row]), clip)
        core.learnt.self_similarity[new] = max(self_similarity, examples.MIN_SELF_SIMILARITY)
    if recipe.movers:
        core.spares[: len(rows)] = old.spares[rows]
    if recipe.lookback:
        core.learnt.thresholds[: len(rows)] = old.learnt.thresholds[rows]
        core.learnt.screens[:], core.heard[: len(rows)] = old.learnt.screens, old.heard[rows]
    for class_id in old.one_way():
        core.make_one_way(class_id)
    mirroring.compare_all(core.learnt)
    return model._replace(core=core, album=model.album[rows])


def is_cut_of(recipe: Recipe, own: Recipe) -> bool:
    """Whether `refitted` can make the one from the other."""
    if own.movers and not recipe.movers:
        own = replace(own.without_movers(), scales=1)
    is_same_view = bool(recipe.movers) == bool(own.movers) and recipe.lookback <= own.lookback
    return is_same_view and recipe.atoms == own.atoms and recipe.scales <= own.scales


def costs(before: Snapshot, after: Snapshot) -> list[str]:
    """What fitting gave up, in sentences."""
    old, new, said = before.core, after.core, []
    if old.recipe.movers and not new.recipe.movers:
        said.append(
            "It now sees the whole frame as one mover, so it needs one actor, at about the taught"
            " distance, and gives more wrong labels."
        )
    if old.recipe.lookback and not new.recipe.lookback:
        said.append("It lacks the network and its thresholds, and so gives more false events.")
    if new.recipe.movers and new.recipe.window < old.recipe.window:
        said.append("Its window is coarser than its examples', so more actions are unknown.")
    if old.recipe.passes and not new.recipe.passes:
        said.append("Its dictionary stays in flash, and no longer adapts.")
    if lost := len(before.album) - len(after.album):
        background = sum(old.class_ids == NO_CLASS) - sum(new.class_ids == NO_CLASS)
        said.append(f"It lacks {lost} of its examples, {background} of them background.")
    return said
