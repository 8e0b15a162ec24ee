"""The sparse core's fixed sizes, and every table that its kernels read or write.

A Q8 number is a fraction times 256, and a Q16 number a fraction times 65,536, or for
histograms 65,535.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from edgeshot.kernels.annotations import OWN_LENGTH, Shape, host_only, implicit
from edgeshot.kernels.layout import field, new_record

PATCH_VALUES = 64  # int8 values in a patch, and in an atom
VECTOR_VALUES = 64  # int8 values in an embedding
MAX_SCREENS, FRAME_PARTS = 4, 255
ATOMS = 1024  # in a full dictionary; half are stored, and the rest are their mirror images
GROUPS = 16  # equal runs of the stored atoms, each with a centroid
MINI_BATCH = 50  # patches in one step of the online update
SLICE_PATCHES = 10  # that a chip codes in one slice of it
MAX_PASSES = 10  # of the update over one example's patches
NO_CLASS = 0xFFFF  # as an example's class, it is background; as an answer, there is no label
SPANS = 16  # that a sliding window is made of: enough for its length, and one being closed
PAIRS_AT_ONCE = 16  # patches that the vector search takes together, each with its mirror image
TABLE_BYTES = 2 * PATCH_VALUES * (GROUPS + 1) * ATOMS // 2 // GROUPS  # at 16 bits a value
CACHE_LINE_BYTES = 64
INDEX_BITS = 10  # a search's key is |dot| << INDEX_BITS | (ATOMS - 1 - atom): the largest is best

Patch = Annotated[np.ndarray, Shape("i1", "PATCH_VALUES")]  # or an atom
Vector = Annotated[np.ndarray, Shape("i1", "VECTOR_VALUES")]  # an embedding
Patches = Annotated[np.ndarray, Shape("i1", OWN_LENGTH, "PATCH_VALUES")]
Pair = Annotated[np.ndarray, Shape("i1", 2, "PATCH_VALUES")]  # a patch, then its mirror image
Words = Annotated[np.ndarray, Shape("u4", OWN_LENGTH)]  # a histogram's entries, positions or sums
Integers = Annotated[np.ndarray, Shape("i4", OWN_LENGTH)]
Target = Annotated[np.ndarray, Shape("i8", "PATCH_VALUES")]  # one atom's column of the update's B


class Header:
    """The counts of what has been learnt."""

    examples: int = field("<u2", doc="The examples held, background included.")
    classes: int = field("<u2", doc="The classes; each has at least one example.")
    random: int = field("<u4", doc="The generator that rounds the dictionary's updates.")
    surplus_updates: int = field("<u4", doc="The dictionary's updates whose examples are gone.")


class Mirroring:
    """What decides whether a class's mirror image counts as that class."""

    one_way: int = field("<u2", doc="1 if the user has said that it never counts.")
    mirror_class: int = field("<u2", doc="The other class that is most like its mirror image.")
    mirror_similarity: int = field(
        "<u2", doc="Its mirror image's similarity to the mirror class, Q8."
    )
    runner_up: int = field("<u2", doc="Its greatest similarity to another class otherwise, Q8.")


class Thresholds:
    """The similarity that an example's label needs. Its class takes the highest of them all."""

    drawn: int = field("<u2", doc="To keep out drawn daily life.")
    heard: int = field("<u2", doc="To keep out what `calibrate` has heard, or 0.")


class Screen:
    """A part of the frame whose movers get no event. Its edges are in FRAME_PARTS."""

    left: int = field("u1", doc="All four are 0 if it is not in use.")
    top: int = field("u1", doc="The same.")
    right: int = field("u1", doc="The same.")
    bottom: int = field("u1", doc="The same.")


class Learnt(NamedTuple):
    """All that a model has learnt. A chip's blob holds these bytes as they lie here."""

    header: np.ndarray = field(Header, doc="The counts.")
    atoms: np.ndarray = field("i1", "LEARNING_ATOMS", PATCH_VALUES, doc="The dictionary.")
    centroids: np.ndarray = field("i1", "LEARNING_GROUPS", PATCH_VALUES, doc="One for each group.")
    weights: np.ndarray = field("<u4", "LEARNING_ATOMS", doc="The diagonal of the update's A.")
    histograms: np.ndarray = field(
        "<u4", "CAPACITY", "SCALES", "BINS", doc="Each example's histogram at each scale."
    )
    classes: np.ndarray = field(Mirroring, "CAPACITY", doc="One for each class.")
    class_ids: np.ndarray = field("<u2", "CAPACITY", doc="Each example's class, or NO_CLASS.")
    self_similarity: np.ndarray = field(
        "<u2", "CAPACITY", doc="Each example's, Q16: measured across scales, or estimated."
    )
    lengths: np.ndarray = field("<u2", "CAPACITY", "SCALES", doc="Each histogram's bins in use.")
    # Only a model with the network has room for the rest.
    thresholds: np.ndarray = field(Thresholds, "CAPACITY", "NETWORKS", doc="Each example's.")
    embeddings: np.ndarray = field("i1", "CAPACITY", "EMBEDDING", doc="The same; of length 127.")
    screens: np.ndarray = field(Screen, "SCREENS", doc="The televisions in view.")


DICTIONARY = ("atoms", "centroids", "weights")  # of its tables


class BagState:
    """How a bag fills, and how far it has."""

    mode: int = field("<i4", doc="SAMPLING, TRAINING or SLIDING.")
    mover_id: int = field("<u4", doc="The id of the mover whose codes these are, or 0.")
    offered: int = field("<i4", doc="The patches offered since it was emptied.")
    kept: int = field("<i4", doc="The codes that it holds.")
    random: int = field("<u4", doc="The generator that picks the sample.")


class Bag(NamedTuple):
    """A bounded sample of one mover's sparse codes."""

    state: np.ndarray = field(BagState, doc="Its mode and counts.")
    codes: np.ndarray = field("<u4", "SAMPLE", doc="One a patch; at a clip's end, the histogram.")
    positions: np.ndarray = field("<u4", "POSITIONS", doc="Of the codes, if they have no zones.")


class Spotter:
    """The sliding window over one mover, and its events. Times are in milliseconds."""

    scored_ms: int = field("<u4", doc="When the window was last scored.")
    moved_ms: int = field("<u4", doc="When the window last gained a code.")
    strong_ms: int = field("<u4", doc="When the open event's class last scored well.")
    candidate_ms: int = field("<u4", doc="Since when `candidate` has been the label.")
    span_ms: np.ndarray = field("<u4", SPANS, doc="When each span of the window closed.")
    span_codes: np.ndarray = field("<u2", SPANS, doc="The codes in each span.")
    is_broken: int = field("<u2", doc="1 if the stream broke before the last scoring.")
    spans: int = field("<u2", doc="The spans in the window.")
    candidate: int = field("<u2", doc="The window's label, or NO_CLASS.")
    open: int = field("<u2", doc="The class whose event has started and not ended, or NO_CLASS.")
    started: int = field("<u2", doc="The class whose event the last frame started, or NO_CLASS.")
    ended: int = field("<u2", doc="The class whose event the last frame ended, or NO_CLASS.")
    open_peak: int = field("<u2", doc="The open event's best similarity so far.")
    ended_peak: int = field("<u2", doc="The best similarity of the event that ended last.")


Spotters = Annotated[np.ndarray, Shape(Spotter, OWN_LENGTH)]


class ClassSettings:
    """When one class gets its label and its event. See `examples.obey`."""

    threshold: int = field("<u2", doc="The similarity that its label needs.")
    hold_ms: int = field("<u2", doc="How long its label must last to start an event, or 0.")
    cooldown_ms: int = field("<u4", doc="From one start, before it can start again.")
    wake: int = field("<u4", doc="The class whose event it must follow, or NO_CLASS.")


class ClassTimers:
    """When one class last fired."""

    started_ms: int = field("<u4", doc="While it cools, its start with the low bit set; or 0.")
    open_ms: int = field("<u4", doc="The same for its last open moment, while it wakes others.")


class Scratch(NamedTuple):
    """What the bags share, and a model does not save."""

    spotters: np.ndarray = field(Spotter, "MOVERS_SEEN", doc="One for each mover, while watching.")
    settings: np.ndarray = field(ClassSettings, "CAPACITY", doc="One for each class.")
    timers: np.ndarray = field(ClassTimers, "CAPACITY", doc="One for each class.")
    similarity: np.ndarray = field("<u2", "MOVERS_SEEN", "CAPACITY", doc="Of each to each class.")
    background_similarity: np.ndarray = field(
        "<u2", "MOVERS_SEEN", doc="Of each to the background, which a label must beat."
    )
    training_patches: np.ndarray = field(
        "i1", "TRAINING_PATCHES", PATCH_VALUES, doc="For the next update.", for_learning=True
    )


class Update:
    """How far the dictionary's update has got. A chip makes it in slices, between frames."""

    captured: int = field("<i8", doc="The patches' energy less their squared error, in this pass.")
    previous: int = field("<i8", doc="The same in the pass before, or -1.")
    count: int = field("<i4", doc="The training patches.")
    passes: int = field("<i4", doc="The passes over them that are finished.")
    start: int = field("<i4", doc="The first patch of the present mini-batch.")
    coded: int = field("<i4", doc="How many of that have their keys.")
    keys: np.ndarray = field("<i4", MINI_BATCH, doc="The coder's answers for them.")


@host_only
class Work:
    """Counts of what the kernels have done, from which a board's load is estimated."""

    patches: int = field("<i8", doc="Patches coded.")
    paired_dots: int = field("<i8", doc="Dot products taken for a patch and its mirror together.")
    single_dots: int = field("<i8", doc="Dot products taken alone.")
    bins: int = field("<i8", doc="Steps of sorting and intersecting histograms.")


@implicit
class Workspace(NamedTuple):
    """What C keeps on its stack or has as a constant. A kernel cannot allocate, so it is given."""

    probes: int  # groups searched for a patch; 0 searches every atom
    work: Annotated[np.ndarray, Shape(Work)]
    target: Target
    # The rest is for the vector search, which a chip lacks.
    waiting: Integers  # one count: of the pairs that are not coded yet
    pairs: Patches  # 2 * PAIRS_AT_ONCE: each patch, then its mirror image
    destinations: Annotated[np.ndarray, Shape("i8", "PAIRS_AT_ONCE", 4)]  # a `bag.Destination` each
    keys: Integers  # MINI_BATCH answers of the coder
    table: Annotated[np.ndarray, Shape("u1", OWN_LENGTH)]  # the dictionary as `probing` reads it


def new_workspace(probes: int = 0) -> Workspace:
    return Workspace(
        probes=int(probes),
        work=new_record(Work),
        waiting=np.zeros(1, np.int32),
        pairs=np.zeros((2 * PAIRS_AT_ONCE, PATCH_VALUES), np.int8),
        destinations=np.zeros((PAIRS_AT_ONCE, 4), np.int64),
        keys=np.zeros(MINI_BATCH, np.int32),
        target=np.zeros(PATCH_VALUES, np.int64),
        table=_aligned_bytes(TABLE_BYTES if probes else 0),
    )


def _aligned_bytes(count: int) -> np.ndarray:
    memory = np.zeros(count + CACHE_LINE_BYTES, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE_BYTES :][:count]
