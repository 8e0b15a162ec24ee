"""The arena: the one block of memory that the action core runs in, here and on a chip."""

from __future__ import annotations

import numpy as np

from edgeshot.actions.recipe import Recipe
from edgeshot.kernels.layout import Sizes, dtype_of, field
from edgeshot.model.boards import IN_PSRAM
from edgeshot.model.chip import LOAN_BYTES, ROW_PIXELS, Shell
from edgeshot.motion.lookback import LookBack
from edgeshot.motion.scene import TILE, Scene
from edgeshot.motion.state import CELL, Pools, longest_row
from edgeshot.motion.trail import TICKS
from edgeshot.sparse.state import (
    DICTIONARY,
    GROUPS,
    MAX_SCREENS,
    VECTOR_VALUES,
    Bag,
    Learnt,
    Scratch,
    Update,
)

STACK_BYTES = 3712  # set aside on a microcontroller for the library's calls and for interrupts


class Hot:
    """What is read over and over, and so belongs in the chip's own RAM."""

    alignment: int = field("<i8", doc="Unused. It aligns this alike, whichever fields are absent.")
    scratch: Scratch = field(Scratch, doc="The latest scores and events.")
    scenes: Scene = field(Scene, "SCENES", doc="One if it follows movers, and else none.")
    lookbacks: LookBack = field(LookBack, "NETWORKS", doc="One if it has the network.")


class Arena(Shell):
    """All the state there is. An application owns one, and leaves its fields to the library."""

    learnt: Learnt = field(Learnt, doc="The model.", for_learning=True)
    hot: Hot = field(Hot, doc="Unused if other memory has been lent for it.")
    loan: np.ndarray = field("u1", "LOAN_BYTES", doc="C only: where that memory is.")
    bags: Bag = field(Bag, "BAGS", doc="The clip so far, for each mover or at each scale.")
    pools: Pools = field(Pools, doc="The recent frames and their flow, at each scale.")
    taught: int = field("<u4", doc="C only: its last examples that are its own.", for_learning=True)
    update: Update = field(Update, "UPDATES", doc="C only: how far it has got.", for_learning=True)
    grey_row: np.ndarray = field("u1", "ROW_PIXELS", doc="C only: a row that came in colour.")


def sizes_of(
    recipe: Recipe, capacity: int, recognise_only: bool = False, has_psram: bool = False
) -> dict[str, int]:
    """The lengths that the arena's fields name. Only enrolling runs the scales after the first.

    A dictionary that never learns takes no room here: it stays in flash.
    """
    live = recipe.cells_by_scale()[: 1 if recognise_only else None]
    cell_side, learns = TILE if recipe.movers else CELL, recipe.passes > 0
    networks = int(recipe.lookback > 0)
    return {
        "CAPACITY": capacity,
        "STORED_ATOMS": recipe.atoms // 2,
        "LEARNING_ATOMS": recipe.atoms // 2 * learns,
        "LEARNING_GROUPS": GROUPS * learns,
        "UPDATES": int(learns),
        "LOAN_BYTES": LOAN_BYTES * has_psram,
        "ROW_PIXELS": ROW_PIXELS,
        "SCALES": recipe.scales,
        "BINS": recipe.bins,
        "SAMPLE": recipe.sample,
        "TRAINING_PATCHES": min(recipe.training_patches, recipe.sample) * learns,
        "LIVE_SCALES": len(live),
        "ALL_CELLS": sum(live),
        "MOST_CELLS": max(live),
        "LONGEST_ROWS": longest_row(sum(live), cell_side),
        "CELL_PIXELS": cell_side**2,
        "FLOW_CELLS": 0 if recipe.movers else sum(live),
        "SCENES": min(recipe.movers, 1),
        "BAGS": recipe.movers or len(live),
        "MOVERS_SEEN": recipe.movers or 1,
        "POSITIONS": recipe.sample if recipe.movers else 0,
        "WINDOW_CELLS": recipe.window**2,
        "NETWORKS": networks,
        "PAST_FRAMES": TICKS * networks,
        "VERDICTS": (recipe.movers + 1) * (recipe.products_per_second > 0),
        "PEAKS": recipe.movers * (recipe.products_per_second > 0),
        "LOOKBACK_PIXELS": min(recipe.lookback, recipe.cells * cell_side**2),
        "EMBEDDING": VECTOR_VALUES * networks,
        "SCREENS": MAX_SCREENS * networks,
    }


def arena_dtype(recipe: Recipe, capacity: int) -> np.dtype:
    return dtype_of(Arena, sizes_of(recipe, capacity))


def hot_bytes(sizes: Sizes, recognise_only: bool) -> int:
    return dtype_of(Hot, sizes, learning=not recognise_only).itemsize


def ram_ledger(
    recipe: Recipe,
    capacity: int,
    frame_pixels: int,
    recognise_only: bool = False,
    has_psram: bool = False,
) -> dict[str, int]:
    """Every byte of a board's memory that the core needs, by what it holds."""
    sizes = sizes_of(recipe, capacity, recognise_only, has_psram)
    arena = dtype_of(Arena, sizes)
    learnt, hot, pools = arena["learnt"], arena["hot"], arena["pools"]
    for_learning = {
        "dictionary": [learnt[name] for name in DICTIONARY],
        "histograms": [learnt["histograms"]],
        "labels": [arena["labels"]],
        "training patches": [hot["scratch"]["training_patches"]],
    }
    tables = ({} if recognise_only else for_learning) | {
        "sampled codes": [arena["bags"]],
        "working frames": [pools["pixels"], pools["row_sums"]],
        "flow fields": [pools["fields"], pools["strengths"]],
        "finding movers": [hot["scenes"]],
    }
    if recipe.lookback:
        tables |= {"past frames": [pools["past"]], "the network": [hot["lookbacks"]]}
    ledger = {name: sum(table.itemsize for table in group) for name, group in tables.items()}
    total = dtype_of(Arena, sizes, learning=not recognise_only).itemsize
    if has_psram:  # the whole arena lies there, and its hot part again inside the chip
        cold = sum(size for name, size in ledger.items() if name in IN_PSRAM)
        ledger["other cold state"] = total - cold
        total += hot_bytes(sizes, recognise_only)
    ledger["other state"] = total - sum(ledger.values())
    return ledger | {"stack": STACK_BYTES, "incoming frame": frame_pixels}
