"""The arena: the one block of memory that the action core runs in, here and on a chip."""

from __future__ import annotations

import numpy as np

from edgeshot.actions.recipe import Recipe
from edgeshot.kernels.layout import dtype_of, field
from edgeshot.model.chip import ROW_PIXELS, Shell
from edgeshot.motion.lookback import LookBack
from edgeshot.motion.scene import TILE, Scene
from edgeshot.motion.state import CELL, Pools, longest_row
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


class Arena(Shell):
    """All the state there is. An application owns one, and leaves its fields to the library."""

    learnt: Learnt = field(Learnt, doc="The model.", for_learning=True)
    scratch: Scratch = field(Scratch, doc="The latest scores and events.")
    bags: Bag = field(Bag, "BAGS", doc="The clip so far, for each mover or at each scale.")
    pools: Pools = field(Pools, doc="The recent frames and their flow, at each scale.")
    scenes: Scene = field(Scene, "SCENES", doc="One if it follows movers, and else none.")
    lookbacks: LookBack = field(LookBack, "NETWORKS", doc="One if it has the network.")
    update: Update = field(Update, "UPDATES", doc="C only: how far it has got.", for_learning=True)
    grey_row: np.ndarray = field("u1", "ROW_PIXELS", doc="C only: a row that came in colour.")


def sizes_of(recipe: Recipe, capacity: int, recognise_only: bool = False) -> dict[str, int]:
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
        "LOOKBACK_PIXELS": min(recipe.lookback, recipe.cells * cell_side**2),
        "EMBEDDING": VECTOR_VALUES * networks,
        "SCREENS": MAX_SCREENS * networks,
    }


def arena_dtype(recipe: Recipe, capacity: int) -> np.dtype:
    return dtype_of(Arena, sizes_of(recipe, capacity))


def ram_ledger(
    recipe: Recipe, capacity: int, frame_pixels: int, recognise_only: bool = False
) -> dict[str, int]:
    """Every byte of a board's RAM that the core needs, by what it holds."""
    sizes = sizes_of(recipe, capacity, recognise_only)
    arena = dtype_of(Arena, sizes)
    learnt, scratch, pools = arena["learnt"], arena["scratch"], arena["pools"]
    for_learning = {
        "dictionary": [learnt[name] for name in DICTIONARY],
        "histograms": [learnt["histograms"]],
        "labels": [arena["labels"]],
        "training patches": [scratch["training_patches"]],
    }
    tables = ({} if recognise_only else for_learning) | {
        "sampled codes": [arena["bags"]],
        "working frames": [pools["pixels"], pools["row_sums"]],
        "flow fields": [pools["fields"], pools["strengths"]],
        "finding movers": [arena["scenes"]],
    }
    if recipe.lookback:
        tables["the network"] = [arena["lookbacks"]]
    ledger = {name: sum(table.itemsize for table in group) for name, group in tables.items()}
    total = dtype_of(Arena, sizes, learning=not recognise_only).itemsize
    ledger["other state"] = total - sum(ledger.values())
    return ledger | {"stack": STACK_BYTES, "incoming frame": frame_pixels}
