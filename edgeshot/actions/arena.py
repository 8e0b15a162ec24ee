"""The arena: the one block of memory that the action core runs in, here and on a chip."""

from __future__ import annotations

import numpy as np

from edgeshot.actions.recipe import Recipe
from edgeshot.layout import dtype_of, field
from edgeshot.motion.scene import TILE, Scene
from edgeshot.motion.state import CELL, Pools, longest_row
from edgeshot.sparse.state import Bag, Learnt, Scratch

STACK_BYTES = 3712  # set aside on a microcontroller for the library's calls and for interrupts
LABEL_BYTES = 22  # for the label of a class that is first enrolled on a chip, with its final zero
NOT_EXPORTED = 0xFFFF


class Label:
    """A class's label on a chip."""

    exported: int = field("<u2", doc="Its index among the labels in flash, or NOT_EXPORTED.")
    text: np.ndarray = field("S1", LABEL_BYTES, doc="The label, if it is not in flash.")


class Frame:
    """The frame that is arriving on a chip, a row at a time."""

    time_ms: int = field("<u4", doc="When it was taken.")
    next_row: int = field("<i4", doc="The row that comes next.")
    rows_left: int = field("<i4", doc="The rows still to come; 0 between frames.")
    left: int = field("<i4", doc="The crop's first column.")
    top: int = field("<i4", doc="The crop's first row.")
    width: int = field("<i4", doc="The crop's width.")
    height: int = field("<i4", doc="The crop's height.")


class Arena:
    """All the state there is. An application owns one, and leaves its fields to the library."""

    learnt: Learnt = field(Learnt, doc="The model.", for_learning=True)
    scratch: Scratch = field(Scratch, doc="The latest scores and events.")
    bags: Bag = field(Bag, "BAGS", doc="The clip so far, for each mover or at each scale.")
    pools: Pools = field(Pools, doc="The recent frames and their flow, at each scale.")
    scenes: Scene = field(Scene, "SCENES", doc="One if it follows movers, and else none.")
    labels: Label = field(Label, "CAPACITY", doc="C only: one for each class.", for_learning=True)
    frame: Frame = field(Frame, doc="C only: the frame that is arriving.")
    sequence: int = field("<u4", doc="C only: of the next blob.", for_learning=True)
    base_state: int = field(
        "<u4", doc="C only: the model's last state before the chip changed it.", for_learning=True
    )
    ready: int = field("<u4", doc="C only: a mark that `edgeshot_init` has been called.")


def sizes_of(recipe: Recipe, capacity: int, *, recognise_only: bool = False) -> dict[str, int]:
    """The lengths that the arena's fields name. Only enrolling runs the scales after the first."""
    live = recipe.cells_by_scale()[: 1 if recognise_only else None]
    cell_side = TILE if recipe.movers else CELL
    return {
        "CAPACITY": capacity,
        "STORED_ATOMS": recipe.atoms // 2,
        "SCALES": recipe.scales,
        "BINS": recipe.bins,
        "SAMPLE": recipe.sample,
        "TRAINING_PATCHES": min(recipe.training_patches, recipe.sample),
        "LIVE_SCALES": len(live),
        "ALL_CELLS": sum(live),
        "MOST_CELLS": max(live),
        "LONGEST_ROWS": longest_row(sum(live), cell_side),
        "CELL_PIXELS": cell_side**2,
        "FLOW_CELLS": 0 if recipe.movers else sum(live),
        "SCENES": min(recipe.movers, 1),
        "BAGS": recipe.movers or len(live),
        "MOVERS_SEEN": recipe.movers or 1,
        "PLACES": recipe.sample if recipe.movers else 0,
        "WINDOW_CELLS": recipe.window**2,
    }


def arena_dtype(recipe: Recipe, capacity: int) -> np.dtype:
    return dtype_of(Arena, sizes_of(recipe, capacity))


def ram_ledger(recipe: Recipe, capacity: int, frame_pixels: int) -> dict[str, int]:
    """Every byte of a board's RAM that the core needs, by what it holds."""
    arena = arena_dtype(recipe, capacity)
    learnt, scratch, pools = arena["learnt"], arena["scratch"], arena["pools"]
    tables = {
        "dictionary": [learnt["atoms"], learnt["centroids"], learnt["weights"]],
        "histograms": [learnt["histograms"]],
        "labels": [arena["labels"]],
        "training patches": [scratch["training_patches"]],
        "sampled codes": [arena["bags"]],
        "working frames": [pools["pixels"], pools["row_sums"]],
        "flow fields": [pools["fields"], pools["strengths"]],
        "finding movers": [arena["scenes"]],
    }
    ledger = {name: sum(table.itemsize for table in group) for name, group in tables.items()}
    ledger["other state"] = arena.itemsize - sum(ledger.values())
    return ledger | {"stack": STACK_BYTES, "incoming frame": frame_pixels}
