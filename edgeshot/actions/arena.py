"""Every byte of the action core: its buffers, and where they lie in the one arena."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np

from edgeshot.actions.recipe import CELL, GROUPS, MINI_BATCH, PATCH_VALUES, Recipe

STACK_BYTES = 2048  # reserved for a microcontroller's calls; no kernel recurses
LABEL_BYTES = 24  # that the C runtime keeps for each class
ALIGNMENT = 8
HISTORY = 3  # flow fields: the newest, and the two that a patch's earlier moment may come from
STRIP = 256  # source columns shrunk at a time
BATCH = 16  # patches coded at a time, each beside its mirror image

SPANS = 8  # of SCORE_MS: a window's worth, and the one being closed
NO_CLASS = 0xFFFF  # in place of a class: no label, or the class_id of background

HEADER = np.dtype([("examples", "<u2"), ("classes", "<u2"), ("random", "<u4")])
CLASS = np.dtype(
    [
        ("one_way", "<u2"),  # 1 if its mirror image never counts
        ("twin", "<u2"),  # the other class that its mirror image is most like,
        ("twin_similarity", "<u2"),  # and how much
        ("runner_up", "<u2"),  # its greatest similarity to any other class, that pairing aside
    ]
)
SCALE_STATE = np.dtype(
    [
        ("looked_ms", "<i8"),  # when a frame was last looked at
        ("field_ms", "<i8", HISTORY),  # when each flow field ended
        ("mass", "<i8"),  # decaying sums over moving cells: of strength,
        ("mass_x", "<i8"),  # strength * x,
        ("mass_y", "<i8"),  # strength * y
        ("mass_yy", "<i8"),  # and strength * y * y, in half cells
        ("rows", "<i4"),  # of cells; 0 before the first frame
        ("columns", "<i4"),
        ("reference", "<i4"),  # the slot of `pixels` that the next frame is compared with
        ("newest", "<i4"),  # the slot of `fields` last written
        ("seen", "<i4"),  # patches offered to the sample
        ("kept", "<i4"),  # entries in the sample
        ("random", "<u4"),
    ],
    align=True,
)
WATCH = np.dtype(
    [
        ("scored_ms", "<i8"),  # when the window was last scored,
        ("moved_ms", "<i8"),  # last gained a code,
        ("strong_ms", "<i8"),  # last bore out the open event,
        ("candidate_ms", "<i8"),  # and first gave its present label
        ("span_ms", "<i8", SPANS),
        ("span_codes", "<u2", SPANS),
        ("spans", "<u2"),
        ("candidate", "<u2"),
        ("open", "<u2"),  # the class whose event has started and not ended
        ("peak", "<u2"),  # its best similarity so far
        ("ended_peak", "<u2"),
    ],
    align=True,
)
# What `Scratch.work` counts; `work.py` prices it.
SOURCE_PIXELS, SHRUNK_COLUMNS, CELLS, MOVING_CELLS, WINDOWS = range(5)
CORNERS, PATCHES, PAIRED_DOTS, SINGLE_DOTS, BINS, COUNTERS = range(5, 11)


class Learnt(NamedTuple):
    """What a model has learnt: one little-endian block at the start of the arena."""

    header: np.ndarray
    atoms: np.ndarray
    centroids: np.ndarray
    weights: np.ndarray  # the diagonal of A
    classes: np.ndarray
    class_ids: np.ndarray  # each example's class, or NO_CLASS
    self_similarity: np.ndarray  # how like itself each example is, across its scales
    lengths: np.ndarray  # the bins in use of each histogram
    histograms: np.ndarray


class Scale(NamedTuple):
    """The stream as seen at one size."""

    state: np.ndarray
    pixels: np.ndarray  # the reference working frame and the new one
    fields: np.ndarray  # for each cell: rightward flow, downward flow, strength
    sample: np.ndarray  # a fair sample of the clip's codes; at its end, its histogram


class Scratch(NamedTuple):
    """Shared by the scales."""

    work: np.ndarray
    strip: np.ndarray
    change: np.ndarray  # of each cell since the reference frame
    batch: np.ndarray
    pending: np.ndarray  # for each patch of the batch: its slot in the sample, its zone
    keys: np.ndarray  # the coder's answers
    target: np.ndarray  # an atom's column of B
    training_patches: np.ndarray
    similarity: np.ndarray  # of the clip to each class; in the last place, to the background
    watch: np.ndarray


class Buffer(NamedTuple):
    name: str
    dtype: np.dtype
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        """In bytes, with the padding that aligns the next buffer."""
        return -(-self.dtype.itemsize * prod(self.shape) // ALIGNMENT) * ALIGNMENT


def _buffer(name: str, dtype: str | np.dtype, *shape: int) -> Buffer:
    return Buffer(name, np.dtype(dtype), shape)


def layout(recipe: Recipe, capacity: int) -> list[list[Buffer]]:
    """The buffers of `Learnt`, of `Scratch` and of each `Scale`, in the arena's order."""
    stored = recipe.atoms // 2
    learnt = [
        _buffer("header", HEADER, 1),
        _buffer("atoms", "i1", stored, PATCH_VALUES),
        _buffer("centroids", "i1", GROUPS, PATCH_VALUES),
        _buffer("weights", "<u4", stored),
        _buffer("classes", CLASS, capacity),
        _buffer("class_ids", "<u2", capacity),
        _buffer("self_similarity", "<u2", capacity),
        _buffer("lengths", "<u2", capacity, recipe.scales),
        _buffer("histograms", "<u4", capacity, recipe.scales, recipe.bins),
    ]
    scratch = [
        _buffer("work", "<i8", COUNTERS),
        _buffer("strip", "<u4", STRIP),
        _buffer("change", "u1", max(recipe.scale_cells())),
        _buffer("batch", "i1", 2 * BATCH, PATCH_VALUES),
        _buffer("pending", "<u2", BATCH, 2),
        _buffer("keys", "<i4", MINI_BATCH),
        _buffer("target", "<i8", PATCH_VALUES),
        _buffer(
            "training_patches", "i1", min(recipe.training_patches, recipe.sample), PATCH_VALUES
        ),
        _buffer("similarity", "<u2", capacity + 1),
        _buffer("watch", WATCH, 1),
    ]
    scales = [
        [
            _buffer("state", SCALE_STATE, 1),
            _buffer("pixels", "u1", 2, cells * CELL * CELL),
            _buffer("fields", "i1", HISTORY, cells, 3),
            _buffer("sample", "<u4", recipe.sample),
        ]
        for cells in recipe.scale_cells()
    ]
    return [learnt, scratch, *scales]


def ledger(recipe: Recipe, capacity: int) -> dict[str, int]:
    """The arena's bytes, buffer by buffer, summed over the scales."""
    sizes: dict[str, int] = {}
    for part in layout(recipe, capacity):
        for buffer in part:
            sizes[buffer.name] = sizes.get(buffer.name, 0) + buffer.size
    return sizes


def ram_ledger(recipe: Recipe, capacity: int, frame_pixels: int) -> dict[str, int]:
    """Everything that the core needs of a board's RAM."""
    labels = LABEL_BYTES * capacity
    return {
        **ledger(recipe, capacity),
        "labels": labels,
        "stack": STACK_BYTES,
        "incoming frame": frame_pixels,
    }


def learnt_bytes(recipe: Recipe, capacity: int) -> int:
    return sum(buffer.size for buffer in layout(recipe, capacity)[0])


class Arena:
    """Named arrays over one run of bytes: the caller's `memory`, or else its own."""

    def __init__(self, recipe: Recipe, capacity: int, memory: bytearray | None = None) -> None:
        if memory is None:
            memory = bytearray(sum(ledger(recipe, capacity).values()))
        offset = 0
        parts = []
        for part in layout(recipe, capacity):
            arrays = {}
            for buffer in part:
                arrays[buffer.name] = np.ndarray(buffer.shape, buffer.dtype, memory, offset)
                offset += buffer.size
            parts.append(arrays)
        self.learnt = Learnt(**parts[0])
        self.scratch = Scratch(**parts[1])
        self.scales = [Scale(**part) for part in parts[2:]]
