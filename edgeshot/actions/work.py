"""The core's work in instructions: what it counted, and the most that it can be asked to do."""

from __future__ import annotations

from collections import Counter
from math import isqrt

import numpy as np

from edgeshot.actions import arena
from edgeshot.actions.recipe import CELL, GROUPS, PATCH_VALUES, SCORE_MS, TICK_MS, Recipe
from firmware_sim import Core

MAX_ALLOWANCE_MS = 100  # a tick may spend the matches and patches of this much video, at most

# Instructions of the C runtime for each thing counted, as `tools/fit_prices.py` prints them.
CORES = ("Cortex-M0+", "Cortex-M4", "Cortex-M7", "RV32IMC")
PRICES = {
    ("shrink", arena.SOURCE_PIXELS): (5.23, 4.55, 4.44, 5.27),
    ("shrink", arena.SHRUNK_COLUMNS): (35.5, 28.1, 28.8, 25.2),
    ("flow", arena.CELLS): (223, 171, 171, 162),
    ("flow", arena.MOVING_CELLS): (1990, 1000, 1020, 887),
    ("match", arena.WINDOWS): (411, 70.4, 71.0, 390),
    ("patches", arena.CORNERS): (111, 71.1, 71.1, 78.6),
    ("patches", arena.PATCHES): (2780, 1580, 1570, 1560),
    ("code", arena.PAIRED_DOTS): (379, 81.3, 81.8, 279),
    ("code", arena.SINGLE_DOTS): (392, 116, 116, 293),
    ("score", arena.BINS): (31.6, 18.0, 18.9, 17.9),
}
STAGES = list(dict.fromkeys(stage for stage, _ in PRICES))


def price(counts: np.ndarray, core: Core) -> Counter[str]:
    """Instructions by stage for the counters of `Scratch.work`.

    A core that runs Python is priced as a Cortex-M7, but with its own vector search.
    """
    column = CORES.index(core.name if core.name in CORES else "Cortex-M7")
    stages: Counter[str] = Counter()
    for (stage, counter), prices in PRICES.items():
        if stage == "code" and core.name not in CORES:
            stages[stage] += core.instructions(PATCH_VALUES * counts[counter])
        else:
            stages[stage] += round(prices[column] * counts[counter])
    return stages


def worst_second(recipe: Recipe, capacity: int) -> np.ndarray:
    """Counters that no second of video exceeds, with a full model and all moving that can.

    It covers enrolling, which runs every scale, and watching, which scores often. Frames may be
    up to twice as wide as they are tall.
    """
    ticks = 1000 // TICK_MS + 1
    seconds = 1 + MAX_ALLOWANCE_MS / 1000
    patches = recipe.patches_per_second * seconds
    windows = (2 * recipe.reach + 1) * (recipe.reach // 2 * 2 + 1) + 1

    counts = np.zeros(arena.COUNTERS)
    for cells in recipe.scale_cells():
        pixels = cells * CELL * CELL
        across = 1.05 * isqrt(recipe.frame_pixels * pixels)  # one's rows by the other's columns
        counts[arena.SOURCE_PIXELS] += ticks * (recipe.frame_pixels + across)
        counts[arena.SHRUNK_COLUMNS] += ticks * (pixels + across)
        counts[arena.CELLS] += ticks * cells
        counts[arena.MOVING_CELLS] += ticks * cells / 2  # the median cell is taken as still
        counts[arena.CORNERS] += ticks * cells
        counts[arena.WINDOWS] += recipe.matches_per_second * seconds * windows
        counts[arena.PATCHES] += patches
        counts[arena.PAIRED_DOTS] += patches * (2 * GROUPS if recipe.probes else recipe.atoms)
        counts[arena.SINGLE_DOTS] += patches * recipe.probes * recipe.atoms // (2 * GROUPS)
    window, scorings = min(patches, 3 * recipe.sample // 8 * seconds), 1000 // SCORE_MS + 1
    sorting = window * recipe.sample.bit_length()
    counts[arena.BINS] = scorings * (sorting + capacity * recipe.scales * (window + recipe.bins))
    return counts
