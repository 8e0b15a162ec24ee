"""The core's work in instructions: what it counted, and the most that it can be asked to do."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from math import isqrt, prod
from pathlib import Path
from typing import NamedTuple

from edgeshot.actions.recipe import Recipe
from edgeshot.kernels.integers import Q8_ONE
from edgeshot.model.boards import PSRAM
from edgeshot.model.chip import QQVGA
from edgeshot.motion.blocks import SHARED_BLOCKS
from edgeshot.motion.following import BODY_SHIFT, MOVER_WINDOW_MS, TOO_SLOW_MS
from edgeshot.motion.lookback import LOOKBACK_TICK_MS
from edgeshot.motion.looking import CROWD_LOOK_MS, CUT_PRODUCTS, PAIR, PAIR_LOOK_MS, STEP_PRODUCTS
from edgeshot.motion.planes import CUT_SIDE, CUTS, LOOK_STEPS, STEP_TICKS
from edgeshot.motion.queries import ATOM_STEPS
from edgeshot.motion.scene import TILE
from edgeshot.motion.shake import SAMPLE_STEP, SHAKE_STEPS
from edgeshot.motion.state import CELL, MAX_ALLOWANCE_MS, SUBPIXELS, TICK_MS
from edgeshot.motion.stream import MS_PER_SECOND
from edgeshot.motion.window import GRAINY_BLUR
from edgeshot.sparse.bag import SLIDING_RATE
from edgeshot.sparse.spotting import SCORE_MS
from edgeshot.sparse.state import GROUPS, PATCH_VALUES, VECTOR_VALUES
from firmware_sim import Board

# By core, stage and counter of a `Work`: the C library's instructions for each count.
# `python -m tools.fit_prices` writes the file. A change can alter what a budget cuts.
PRICES_FILE = Path(__file__).with_name("prices.json")
PRICES: dict[str, dict[str, dict[str, float]]] = json.loads(PRICES_FILE.read_bytes())
# For each count, the bytes that the cache moves. Two frames overfill it, so each sweep of a frame
# is counted afresh, and one that writes is counted twice. A tile has its share of the look-back.
PSRAM_BYTES = {
    "copied_pixels": 3,
    "source_pixels": 1,
    "shrunk_pixels": 2,
    "tiles": 3.5 * TILE * TILE,
    "cells": 2 * CELL * CELL,
    "shake_samples": 2 * SAMPLE_STEP**2,
    "stabilised_pixels": 2,
    "cut_columns": 0.35,
    "bins": 1,
}
VECTOR_STEP = 4_300_000  # instructions for a step of a look, where NEON makes every product
# Measured: a step of the network makes this few for a blank window, and this many for noise.
FEWEST_STEP_PRODUCTS, MOST_STEP_PRODUCTS = 1_100_000, 2_300_000
GRID_SLACK = 1.05  # whole rows and columns of cells make the working frame's aspect this far off
TICKS, SCORINGS = MS_PER_SECOND // TICK_MS + 1, MS_PER_SECOND // SCORE_MS + 1  # in a second
# A second's first tick may spend an allowance from before it.
ALLOWED_SECONDS = 1 + MAX_ALLOWANCE_MS / MS_PER_SECOND
Counts = dict[str, float]


def price(counts: Mapping[str, float], board: Board) -> Counter[str]:
    """The instructions that each stage takes for these counts.

    A core that runs Python is priced as a Cortex-M4, but with its own vector search and network.
    """
    stages: Counter[str] = Counter()
    for stage, prices in PRICES[board.core.priced_as(PRICES)].items():
        for counter, each in prices.items():
            if stage == "code" and not board.is_microcontroller:
                stages[stage] += board.core.instructions(PATCH_VALUES * counts[counter])
            elif stage == "network" and not board.is_microcontroller:
                stages[stage] += round(VECTOR_STEP * counts[counter] * (counter == "steps"))
            else:
                stages[stage] += round(each * counts[counter])
    if board.psram_bytes:
        stages[PSRAM] = board.psram_waits(sum(n * counts[name] for name, n in PSRAM_BYTES.items()))
    return stages


def stages_on(board: Board) -> list[str]:
    return list(price(defaultdict(float), board))


class Shares(NamedTuple):
    """How a second is spent, in shares of its frames."""

    shaken: bool
    windows: float  # over 1 if a frame has several
    looking: float


# The extremes of `turns.share_out` with one window. Any other second is a mixture of them.
IN_TURNS = Shares(False, 1, 0), Shares(False, 0, 1), Shares(True, 0.5, 0), Shares(True, 0, 0.5)


def worst_seconds(recipe: Recipe, capacity: int, recognise_only: bool = False) -> list[Counts]:
    """Counts of which no second of video exceeds all, with a full model and all moving that can.

    They cover enrolling, which runs every scale, and watching, which scores often. Frames may be
    up to twice as wide as they are tall.
    """
    running, seconds = replace(recipe, scales=1) if recognise_only else recipe, []
    together = Shares(True, min(recipe.windows or recipe.movers, recipe.movers), 1)
    for shares in IN_TURNS if recipe.windows == 1 else [together]:
        counts: Counts = defaultdict(float)
        if recipe.movers:
            _add_scene(counts, running, shares.shaken)
            _add_windows(counts, running, shares.windows)
        else:
            _add_whole_frames(counts, running)
        _add_coding(counts, recipe, capacity)
        if recipe.lookback:
            _add_looks(counts, recipe, capacity, shares.looking)
        seconds.append(counts)
    return seconds


def _add_coding(counts: Counts, recipe: Recipe, capacity: int) -> None:
    """And scoring the codes."""
    patches = counts["patches"]
    counts["paired_dots"] = patches * (2 * GROUPS if recipe.probes else recipe.atoms)
    counts["single_dots"] = patches * recipe.probes * recipe.atoms // (2 * GROUPS)
    sorting = counts["scored_codes"] * recipe.sample.bit_length()
    weighing = counts["scored_codes"] * ATOM_STEPS if recipe.movers else 0
    comparing = recipe.scales * (counts["scored_codes"] + (recipe.movers or 1) * recipe.bins)
    counts["bins"] = SCORINGS * (sorting + weighing + capacity * comparing)


def _add_looks(counts: Counts, recipe: Recipe, capacity: int, share: float) -> None:
    """In windows that fill the frame, and that travel, so that no two steps share a cut."""
    gap_ms = CROWD_LOOK_MS if recipe.movers > PAIR else PAIR_LOOK_MS
    steps: float = (MS_PER_SECOND // gap_ms + 1) * LOOK_STEPS
    products = steps * MOST_STEP_PRODUCTS
    cuts = CUTS
    if recipe.products_per_second:  # what it overspends, the next second repays
        credit, rest = share * recipe.products_per_second, STEP_PRODUCTS + STEP_TICKS * CUT_PRODUCTS
        if (paced := credit / (rest + FEWEST_STEP_PRODUCTS)) < steps:
            steps, products, cuts = paced, paced * FEWEST_STEP_PRODUCTS, STEP_TICKS
        else:
            products = min(products, credit - steps * rest)
    counts["steps"], counts["products"] = steps, products
    scene_pixels = recipe.cells * TILE * TILE
    pixels = min(recipe.lookback, scene_pixels)
    _add_cuts(counts, steps * cuts, pixels, CUT_SIDE, CUT_SIDE, 1)
    if pixels < scene_pixels:  # each frame is shrunk on its way into the ring
        stored = MS_PER_SECOND // LOOKBACK_TICK_MS + 1
        _add_cuts(counts, stored, scene_pixels, isqrt(pixels // 2), isqrt(2 * pixels), 1)
    counts["bins"] += SCORINGS * recipe.movers * capacity * VECTOR_VALUES


def _add_cuts(counts: Counts, cuts: float, pixels: int, rows: int, columns: int, blur: int) -> None:
    """From frames of so many `pixels`. A row of a cut sums its share of theirs, or `blur` of them.

    Either way, it may touch one more.
    """
    width = isqrt(2 * pixels)
    counts["cut_columns"] += cuts * (max(pixels, blur * rows * width) + rows * width)
    counts["cut_pixels"] += cuts * rows * columns
    counts["cut_sums"] += cuts * rows * width


def _add_whole_frames(counts: Counts, recipe: Recipe) -> None:
    for cells in recipe.cells_by_scale():
        _add_shrinking(counts, recipe, cells * CELL * CELL)
        counts["cells"] += TICKS * cells
        counts["moving_cells"] += TICKS * cells / 2  # the median cell is taken as still
        counts["corners"] += TICKS * cells
        counts["blocks"] += recipe.matches_per_second * ALLOWED_SECONDS * _blocks(recipe.reach)
        counts["patches"] += recipe.patches_per_second * ALLOWED_SECONDS
    sliding_rate = min(recipe.patches_per_second, SLIDING_RATE * recipe.sample // Q8_ONE)
    counts["scored_codes"] = sliding_rate * ALLOWED_SECONDS


def _add_scene(counts: Counts, recipe: Recipe, is_shaken: bool) -> None:
    pixels = recipe.cells * TILE * TILE
    _add_shrinking(counts, recipe, pixels)
    counts["tiles"] = TICKS * recipe.cells
    counts["moving_tiles"] = counts["tiles"] / 2  # the median tile is taken as still
    counts["shake_samples"] = TICKS * (SHAKE_STEPS if is_shaken else 1) * pixels / SAMPLE_STEP**2
    counts["stabilised_pixels"] = TICKS * pixels * is_shaken
    counts["scored_codes"] = min(
        recipe.patches_per_second * (MOVER_WINDOW_MS + SCORE_MS) / MS_PER_SECOND,
        recipe.movers * recipe.sample,
    )


def _add_windows(counts: Counts, recipe: Recipe, in_a_frame: float) -> None:
    """A slow camera is searched further, but saves more than that on its fewer frames."""
    windows, across, share = TICKS * in_a_frame, recipe.window * CELL, min(in_a_frame, 1)
    pixels, blur = recipe.cells * TILE * TILE, GRAINY_BLUR // SUBPIXELS
    _add_cuts(counts, 2 * windows, pixels, across, across, blur)
    counts["window_cells"] = counts["corners"] = windows * recipe.window**2
    counts["moving_cells"] = counts["window_cells"] / 2
    counts["blocks"] = share * recipe.matches_per_second * ALLOWED_SECONDS * _blocks(recipe.reach)
    counts["blocks"] += windows * SHARED_BLOCKS * (2 * BODY_SHIFT + 2)
    counts["stabilised_pixels"] += windows * across * across / 2
    counts["patches"] = share * recipe.patches_per_second * (1 + TOO_SLOW_MS / MS_PER_SECOND)


def _add_shrinking(counts: Counts, recipe: Recipe, pixels: int) -> None:
    incoming = max(recipe.frame_pixels, prod(QQVGA))  # a camera has no smaller mode
    swept = GRID_SLACK * isqrt(incoming * pixels)
    counts["source_pixels"] += TICKS * max(swept, incoming)
    counts["shrunk_columns"] += TICKS * max(swept, pixels)
    counts["shrunk_pixels"] += TICKS * pixels


def _blocks(reach: int) -> int:
    """That one match compares."""
    return (2 * reach + 1) * (reach // 2 * 2 + 1) + 1
