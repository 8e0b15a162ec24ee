"""The core's work in instructions: what it counted, and the most that it can be asked to do."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from math import isqrt
from pathlib import Path

from edgeshot.actions.recipe import Recipe
from edgeshot.kernels.integers import Q8_ONE
from edgeshot.motion.blocks import SHARED_BLOCKS
from edgeshot.motion.following import BODY_SHIFT, MOVER_WINDOW_MS, TOO_SLOW_MS
from edgeshot.motion.framing import MAX_WINDOW_SHARE
from edgeshot.motion.lookback import LOOKBACK_TICK_MS
from edgeshot.motion.looking import CROWD_LOOK_MS, PAIR, PAIR_LOOK_MS
from edgeshot.motion.planes import CUT_SIDE, CUTS, LOOK_STEPS
from edgeshot.motion.queries import ATOM_STEPS
from edgeshot.motion.scene import TILE
from edgeshot.motion.shake import SAMPLE_STEP, SHAKE_STEPS
from edgeshot.motion.state import CELL, MAX_ALLOWANCE_MS, TICK_MS
from edgeshot.motion.stream import MS_PER_SECOND
from edgeshot.sparse.bag import SLIDING_RATE
from edgeshot.sparse.spotting import SCORE_MS
from edgeshot.sparse.state import GROUPS, PATCH_VALUES, VECTOR_VALUES
from firmware_sim import Core

# By core, stage and counter of a `Work`: the C library's instructions for each count.
# `python -m tools.fit_prices` writes the file. A change can alter what a budget cuts.
PRICES_FILE = Path(__file__).with_name("prices.json")
PRICES: dict[str, dict[str, dict[str, float]]] = json.loads(PRICES_FILE.read_bytes())
STAGES = list(PRICES["Cortex-M4"])
VECTOR_NETWORK_SHARE = 0.5  # of a Cortex-M4's instructions; NEON takes twice the values at once
GRID_SLACK = 1.05  # whole rows and columns of cells make the working frame's aspect this far off
TICKS, SCORINGS = MS_PER_SECOND // TICK_MS + 1, MS_PER_SECOND // SCORE_MS + 1  # in a second
# A second's first tick may spend an allowance from before it.
ALLOWED_SECONDS = 1 + MAX_ALLOWANCE_MS / MS_PER_SECOND


def price(counts: Mapping[str, float], core: Core) -> Counter[str]:
    """The instructions that each stage takes for these counts.

    A core that runs Python is priced as a Cortex-M4, but with its own vector search.
    """
    stages: Counter[str] = Counter()
    for stage, prices in PRICES[core.priced_as(PRICES)].items():
        for counter, each in prices.items():
            if stage == "code" and core.name.startswith("Cortex-A"):
                stages[stage] += core.instructions(PATCH_VALUES * counts[counter])
            elif stage == "network" and core.name.startswith("Cortex-A"):
                stages[stage] += round(VECTOR_NETWORK_SHARE * each * counts[counter])
            else:
                stages[stage] += round(each * counts[counter])
    return stages


def worst_second(recipe: Recipe, capacity: int, recognise_only: bool = False) -> dict[str, float]:
    """Counts that no second of video exceeds, with a full model and all moving that can.

    It covers enrolling, which runs every scale, and watching, which scores often. Frames may be
    up to twice as wide as they are tall.
    """
    counts: dict[str, float] = defaultdict(float)
    running = replace(recipe, scales=1) if recognise_only else recipe
    (_add_movers if recipe.movers else _add_whole_frames)(counts, running)
    patches = counts["patches"]
    counts["paired_dots"] = patches * (2 * GROUPS if recipe.probes else recipe.atoms)
    counts["single_dots"] = patches * recipe.probes * recipe.atoms // (2 * GROUPS)
    sorting = counts["scored_codes"] * recipe.sample.bit_length()
    weighing = counts["scored_codes"] * ATOM_STEPS if recipe.movers else 0
    comparing = recipe.scales * (counts["scored_codes"] + (recipe.movers or 1) * recipe.bins)
    counts["bins"] = SCORINGS * (sorting + weighing + capacity * comparing)
    if recipe.lookback:
        _add_looks(counts, recipe, capacity)
    return counts


def _add_looks(counts: dict[str, float], recipe: Recipe, capacity: int) -> None:
    """In windows that fill the frame, and that travel, so that no two steps share a cut."""
    gap_ms = CROWD_LOOK_MS if recipe.movers > PAIR else PAIR_LOOK_MS
    looks = counts["looks"] = MS_PER_SECOND // gap_ms + 1
    scene_pixels = recipe.cells * TILE * TILE
    pixels = min(recipe.lookback, scene_pixels)
    _add_whole_cuts(counts, looks * LOOK_STEPS * CUTS, pixels, CUT_SIDE * CUT_SIDE)
    if pixels < scene_pixels:  # each frame is shrunk on its way into the ring
        _add_whole_cuts(counts, MS_PER_SECOND // LOOKBACK_TICK_MS + 1, scene_pixels, pixels)
    counts["bins"] += SCORINGS * recipe.movers * capacity * VECTOR_VALUES


def _add_whole_cuts(counts: dict[str, float], cuts: int, pixels: int, cut_pixels: int) -> None:
    """Each row of a cut sums its share of the frame's rows, and at most one more."""
    summed = isqrt(2 * pixels // cut_pixels) + 2
    counts["cut_columns"] += cuts * (pixels + isqrt(2 * pixels * cut_pixels))
    counts["cut_pixels"] += cuts * cut_pixels * summed


def _add_whole_frames(counts: dict[str, float], recipe: Recipe) -> None:
    for cells in recipe.cells_by_scale():
        _add_shrinking(counts, recipe, cells * CELL * CELL)
        counts["cells"] += TICKS * cells
        counts["moving_cells"] += TICKS * cells / 2  # the median cell is taken as still
        counts["corners"] += TICKS * cells
        counts["blocks"] += recipe.matches_per_second * ALLOWED_SECONDS * _blocks(recipe.reach)
        counts["patches"] += recipe.patches_per_second * ALLOWED_SECONDS
    sliding_rate = min(recipe.patches_per_second, SLIDING_RATE * recipe.sample // Q8_ONE)
    counts["scored_codes"] = sliding_rate * ALLOWED_SECONDS


def _add_movers(counts: dict[str, float], recipe: Recipe) -> None:
    """A slow camera is searched further, but saves more than that on its fewer frames."""
    pixels = recipe.cells * TILE * TILE
    _add_shrinking(counts, recipe, pixels)
    counts["tiles"] = TICKS * recipe.cells
    counts["moving_tiles"] = counts["tiles"] / 2  # the median tile is taken as still
    counts["shake_samples"] = TICKS * SHAKE_STEPS * pixels / SAMPLE_STEP**2
    counts["stabilised_pixels"] = TICKS * pixels

    width, across = isqrt(2 * pixels), recipe.window * CELL
    summed = width * MAX_WINDOW_SHARE // Q8_ONE // across + 2  # scene pixels along a window's one
    windows = TICKS * recipe.movers
    counts["cut_columns"] = 2 * windows * across * summed * width
    counts["cut_pixels"] = 2 * windows * across * across * summed
    counts["window_cells"] = counts["corners"] = windows * recipe.window**2
    counts["moving_cells"] = counts["window_cells"] / 2
    counts["blocks"] = recipe.matches_per_second * ALLOWED_SECONDS * _blocks(recipe.reach)
    counts["blocks"] += windows * SHARED_BLOCKS * (2 * BODY_SHIFT + 2)
    counts["stabilised_pixels"] += windows * across * across / 2
    counts["patches"] = recipe.patches_per_second * (1 + TOO_SLOW_MS / MS_PER_SECOND)
    counts["scored_codes"] = min(
        recipe.patches_per_second * (MOVER_WINDOW_MS + SCORE_MS) / MS_PER_SECOND,
        recipe.movers * recipe.sample,
    )


def _add_shrinking(counts: dict[str, float], recipe: Recipe, pixels: int) -> None:
    swept = GRID_SLACK * isqrt(recipe.frame_pixels * pixels)
    counts["source_pixels"] += TICKS * max(swept, recipe.frame_pixels)
    counts["shrunk_columns"] += TICKS * max(swept, pixels)
    counts["shrunk_pixels"] += TICKS * pixels


def _blocks(reach: int) -> int:
    """That one match compares."""
    return (2 * reach + 1) * (reach // 2 * 2 + 1) + 1
