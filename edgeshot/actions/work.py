"""The core's work in instructions: what it counted, and the most that it can be asked to do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import isqrt

from edgeshot.actions.recipe import Recipe
from edgeshot.motion.state import CELL, MAX_ALLOWANCE_MS, TICK_MS
from edgeshot.sparse.bag import SLIDING_RATE
from edgeshot.sparse.integers import Q8_ONE
from edgeshot.sparse.spotting import SCORE_MS
from edgeshot.sparse.state import GROUPS, PATCH_VALUES
from firmware_sim import Core

# For each stage, and each counter of a `Work` that it is charged for: the C library's instructions
# on each of CORES. `tools/fit_prices.py` fits them. A change can alter what a budget cuts.
CORES = ("Cortex-M0+", "Cortex-M4", "Cortex-M7", "RV32IMC")
PRICES = {
    ("shrink", "source_pixels"): (5.23, 4.55, 4.44, 5.27),
    ("shrink", "shrunk_columns"): (35.5, 28.1, 28.8, 25.2),
    ("flow", "cells"): (223, 171, 171, 162),
    ("flow", "moving_cells"): (1990, 1000, 1020, 887),
    ("match", "blocks"): (411, 70.4, 71.0, 390),
    ("patches", "corners"): (111, 71.1, 71.1, 78.6),
    ("patches", "patches"): (2780, 1580, 1570, 1560),
    ("code", "paired_dots"): (379, 81.3, 81.8, 279),
    ("code", "single_dots"): (392, 116, 116, 293),
    ("score", "bins"): (31.6, 18.0, 18.9, 17.9),
}
STAGES = list(dict.fromkeys(stage for stage, _ in PRICES))
GRID_SLACK = 1.05  # whole rows and columns of cells make the working frame's aspect this far off


def price(counts: Mapping[str, float], core: Core) -> Counter[str]:
    """The instructions that each stage takes for these counts.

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


def worst_second(recipe: Recipe, capacity: int) -> dict[str, float]:
    """Counts that no second of video exceeds, with a full model and all moving that can.

    It covers enrolling, which runs every scale, and watching, which scores often. Frames may be
    up to twice as wide as they are tall.
    """
    ticks, scorings = 1000 // TICK_MS + 1, 1000 // SCORE_MS + 1
    seconds = 1 + MAX_ALLOWANCE_MS / 1000  # the first tick may spend an allowance from before
    patches = recipe.patches_per_second * seconds
    blocks_a_match = (2 * recipe.reach + 1) * (recipe.reach // 2 * 2 + 1) + 1

    counts: dict[str, float] = defaultdict(float)
    for cells in recipe.cells_by_scale():
        pixels = cells * CELL * CELL
        # A row that straddles two of the other frame's is added twice.
        straddling = GRID_SLACK * isqrt(recipe.frame_pixels * pixels)
        counts["source_pixels"] += ticks * (recipe.frame_pixels + straddling)
        counts["shrunk_columns"] += ticks * (pixels + straddling)
        counts["cells"] += ticks * cells
        counts["moving_cells"] += ticks * cells / 2  # the median cell is taken as still
        counts["corners"] += ticks * cells
        counts["blocks"] += recipe.matches_per_second * seconds * blocks_a_match
        counts["patches"] += patches
        counts["paired_dots"] += patches * (2 * GROUPS if recipe.probes else recipe.atoms)
        counts["single_dots"] += patches * recipe.probes * recipe.atoms // (2 * GROUPS)
    window = min(patches, SLIDING_RATE * recipe.sample // Q8_ONE * seconds)
    sorting = window * recipe.sample.bit_length()
    counts["bins"] = scorings * (sorting + capacity * recipe.scales * (window + recipe.bins))
    return counts
