"""The core's work in instructions: what it counted, and the most that it can be asked to do."""

from __future__ import annotations

from collections import Counter
from math import isqrt

import numpy as np

from edgeshot.actions import arena
from edgeshot.actions.recipe import CELL, GROUPS, PATCH_VALUES, SCORE_MS, TICK_MS, Recipe
from firmware_sim import Core

MAX_ALLOWANCE_MS = 100  # a tick may spend the matches and patches of this much video, at most

# counter: (stage, steps for each thing counted). A step is about one multiply-add with its
# loads. These are read off the kernels' loops; only the search was counted on the cores.
PRICES = {
    arena.SOURCE_PIXELS: ("shrink", 2),
    arena.SHRUNK_COLUMNS: ("shrink", 6),
    arena.CELLS: ("change", 60),
    arena.MOVING_CELLS: ("flow", 200),
    arena.WINDOWS: ("match", 75),
    arena.PATCHES: ("patches", 300),
    arena.DOTS: ("code", PATCH_VALUES),
    arena.BINS: ("score", 5),
}


def price(counts: np.ndarray, core: Core) -> Counter[str]:
    """Instructions by stage for the counters of `Scratch.work`."""
    stages: Counter[str] = Counter()
    for counter, (stage, steps) in PRICES.items():
        stages[stage] += core.instructions(steps * counts[counter], tuned=counter == arena.DOTS)
    return stages


def worst_second(recipe: Recipe, capacity: int) -> np.ndarray:
    """Counters that no second of video exceeds, with every cell moving and a full model.

    It covers enrolling, which runs every view, and watching, which scores often. Frames may be
    up to twice as wide as they are tall.
    """
    ticks = 1000 // TICK_MS + 1
    seconds = 1 + MAX_ALLOWANCE_MS / 1000
    patches = recipe.patches_per_second * seconds
    searched = 2 * GROUPS + recipe.probes * recipe.atoms // (2 * GROUPS)
    windows = (2 * recipe.reach + 1) * (recipe.reach // 2 * 2 + 1) + 1

    counts = np.zeros(len(PRICES))
    for cells in recipe.view_cells():
        pixels = cells * CELL * CELL
        counts[arena.SOURCE_PIXELS] += ticks * recipe.frame_pixels
        counts[arena.SHRUNK_COLUMNS] += ticks * (1.1 * isqrt(recipe.frame_pixels * pixels) + pixels)
        counts[arena.CELLS] += ticks * cells
        counts[arena.MOVING_CELLS] += ticks * cells
        counts[arena.WINDOWS] += recipe.matches_per_second * seconds * windows
        counts[arena.PATCHES] += patches
        counts[arena.DOTS] += patches * (searched if recipe.probes else recipe.atoms)
    window, scorings = min(patches, 3 * recipe.sample // 8 * seconds), 1000 // SCORE_MS + 1
    sorting = window * recipe.sample.bit_length()
    counts[arena.BINS] = scorings * (sorting + capacity * recipe.views * (window + recipe.bins))
    return counts
