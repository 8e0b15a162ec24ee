"""A model of pictures on a microcontroller: its records and its arena.

A class is a mean and some axes at right angles, in int8. An exported class also has its VAE's inner
layers, which turn the amounts of the axes in a picture into those of its reconstruction.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.descriptors.edges import CELLS, FEATURES, ORIENTATIONS
from edgeshot.images.recipe import Recipe
from edgeshot.kernels.layout import Overlaid, field
from edgeshot.model.chip import Shell

RECIPE = Recipe()  # the one that the C follows
SIDE, INPUTS, HIDDEN, LINEAR_UNITS = RECIPE.side, RECIPE.inputs, RECIPE.hidden, RECIPE.linear
APPEARANCE_FEATURES = INPUTS - FEATURES
LAYERS = 3
EXPORTED_AXES = 30  # of the decoder's HIDDEN; so many keep a class under 32 KiB
TAUGHT_AXES = 12  # that a chip has the RAM to find
TAUGHT_SAMPLES = 192  # the picture and its distorted copies, from which it finds them
# With so few axes, a picture falls about an eighth further short of a score of 1. This undoes that.
TAUGHT_GAP_SHARE = 0.88

# The scene. A frame is compared with the ground at SCENE_SIDE, and its light has one value a cell.
SCENE_SIDE, CELLS_ACROSS = 96, 16
MAX_LIGHT = 3  # the logarithm of the most that the light may have changed by
MAX_BOX_REACH = 2
DETAIL_LIMIT = 12  # Q8: of the logarithm; a stronger edge counts no more in finding a shift
MIN_GROUND_DETAIL = 12  # its mean square, under which the ground is too bare to be recognised
MISALIGNMENT = 0.5  # the share of the ground's detail that is not taken for change
GREY_LEVELS = 3  # of chroma, which noise alone gives

CLASS_ENTRY, BACKGROUND_ENTRY, GROUND_ENTRY, PROVISIONAL_ENTRY = range(4)
SHOWS_THING, SHOWS_GROUND = 1, 2
NO_CLASS, IN_BLOB = 0xFFFF, 0xFFFFFFFF


class Centre:
    """The mean of a class's features, or a background picture's own."""

    mean: np.ndarray = field("<i2", INPUTS, doc="Q15.")


class Axis:
    """A direction of unit length in which a class's features vary."""

    step: int = field("<u2", doc="What one unit of `values` is worth, Q22.")
    gain: int = field("<u2", doc="The share of a picture's amount of it that is kept, Q16.")
    at_mean: int = field("<i2", doc="The amount of it in the class's mean, Q15.")
    total: int = field("<i2", doc="The sum of its values, Q10.")
    values: np.ndarray = field(
        "i1", INPUTS, doc="The direction, with the middle two of each four swapped."
    )


class Layer:
    """A dense layer of an exported class."""

    fraction_bits: int = field("<u4", doc="Of each weight.")
    weights: np.ndarray = field("<i2", HIDDEN, HIDDEN + 1, doc="By output; the last is its bias.")


class ExportedClass:
    """A VAE's record."""

    centre: Centre = field(Centre, doc="The decoder's bias.")
    axes: Axis = field(Axis, EXPORTED_AXES, doc="They span the decoder's weights.")
    layers: Layer = field(Layer, LAYERS, doc="The encoder, the middle, and the decoder.")


class Thumbnail:
    """What a chip was taught, as JPEG has its colours."""

    luma: np.ndarray = field("u1", SIDE, SIDE, doc="The view's brightness.")
    chroma: np.ndarray = field("u1", 2, SIDE // 2, SIDE // 2, doc="Red's, and then blue's.")


class SceneFrame:
    """A frame of a scene, as JPEG has its colours. It is also the record of a ground."""

    luma: np.ndarray = field("u1", SCENE_SIDE, SCENE_SIDE, doc="Its brightness.")
    chroma: np.ndarray = field("u1", 2, SCENE_SIDE // 2, SCENE_SIDE // 2, doc="Red's and blue's.")


class AxesOrScratch(Overlaid):
    """The end of a new record, and the work that is done there first."""

    planes: np.ndarray = field("<i2", 3, SIDE, SIDE, doc="While the subject is found.")
    basis: np.ndarray = field("<i2", TAUGHT_AXES, INPUTS, doc="While the axes are found, Q15.")
    axes: Axis = field(Axis, TAUGHT_AXES, doc="Once they have been. Background has none.")


class Taught:
    """The record of a picture that a chip was taught."""

    thumbnail: Thumbnail = field(Thumbnail, doc="For `edgeshot import`.")
    centre: Centre = field(Centre, doc="The mean of its distorted copies.")
    rest: AxesOrScratch = field(AxesOrScratch, doc="Its axes.")


class Entry:
    """Says what one record is, and where."""

    example_id: int = field("<u4", doc="Of its class's first example, if it came from Python.")
    flash_offset: int = field("<u4", doc="Where it is among those in flash, or IN_BLOB.")
    class_id: int = field("<u2", doc="Its class, or NO_CLASS.")
    threshold: int = field("<u2", doc="The score that a label needs, before background; Q16.")
    kind: int = field("u1", doc="CLASS_ENTRY, or one of the others.")
    is_taught: int = field("u1", doc="1 if the chip made it.")
    shows: int = field("<u2", doc="SHOWS_THING, SHOWS_GROUND or both.")


class Header:
    """The counts of what has been learnt."""

    entries: int = field("<u2", doc="The entries in use.")
    classes: int = field("<u2", doc="The classes; each has at least one entry.")
    window: np.ndarray = field("<i4", 4, doc="A scene's centre and size in pixels, Q16; or zeros.")


class Learnt:
    """All that a model has learnt but its records. A blob holds these bytes as they lie here."""

    header: Header = field(Header, doc="The counts.")
    entries: Entry = field(Entry, "CAPACITY", doc="In the order in which they were learnt.")


class Subject:
    """`subject.Subject`, in Q16."""

    x: int = field("<i4", doc="The window's centre, rightward.")
    y: int = field("<i4", doc="The window's centre, downward.")
    half_width: int = field("<i4", doc="Of the window.")
    half_height: int = field("<i4", doc="Of the window.")
    slant: int = field("<i4", doc="How far the window shifts rightward for each unit downward.")
    plainness: int = field("<i4", doc="From 0 for a busy photo to 1.")
    polarity: int = field("<i4", doc="1 if brighter than the backdrop, and -1 if darker.")
    solidity: int = field("<i4", doc="From 0 for strokes to 1.")
    appearance: np.ndarray = field("<i4", APPEARANCE_FEATURES, doc="Of colour, then of solidity.")
    plane: np.ndarray = field("<i2", SIDE, SIDE, doc="Q14, with a border of zeros.")


class Describing:
    """The work of making features, and of scoring them."""

    histograms: np.ndarray = field("<u4", ORIENTATIONS, CELLS, CELLS, doc="Q27.")
    features: np.ndarray = field("<i2", INPUTS, doc="Q15.")
    centre: Centre = field(Centre, doc="Read from a record.")
    axis: Axis = field(Axis, doc="Read from a record.")
    layer: Layer = field(Layer, doc="Read from a record.")


class Grids:
    """Planes of half a scene's side."""

    frame: np.ndarray = field("u1", SCENE_SIDE // 2, SCENE_SIDE // 2, doc="The frame's luma.")
    ground: np.ndarray = field("u1", SCENE_SIDE // 2, SCENE_SIDE // 2, doc="The ground's.")
    first: np.ndarray = field("i1", SCENE_SIDE // 2, SCENE_SIDE // 2, doc="Scratch.")
    second: np.ndarray = field("i1", SCENE_SIDE // 2, SCENE_SIDE // 2, doc="Scratch.")


class ViewOverlay(Overlaid):
    """The view, and what is there before it and after it."""

    grids: Grids = field(Grids, doc="While a frame is compared with the ground.")
    view: np.ndarray = field("u1", 3, SIDE, SIDE, doc="What the classes see of the frame.")
    describing: Describing = field(Describing, doc="Once its subject has been found.")


class Shrinking:
    """The work of taking rows."""

    sums: np.ndarray = field("<u4", 3, SCENE_SIDE, doc="Towards one row of each plane.")
    rows: np.ndarray = field("u1", 3, "ROW_PIXELS", doc="The row that has come, by plane.")


class RowsOrGround(Overlaid):
    """What lies beside a scene's frame."""

    shrinking: Shrinking = field(Shrinking, doc="While the frame arrives.")
    ground: SceneFrame = field(SceneFrame, doc="Afterwards. Its luma becomes the subject's mask.")


class Finding:
    """The work from a frame's rows to its view."""

    frame: SceneFrame = field(SceneFrame, doc="The frame, if the model has a scene.")
    other: RowsOrGround = field(RowsOrGround, doc="Its rows, and then the ground.")
    light: np.ndarray = field("<i4", CELLS_ACROSS, CELLS_ACROSS, doc="As a logarithm, Q16.")
    errors: np.ndarray = field("<i4", CELLS_ACROSS, CELLS_ACROSS, doc="Weighted sums, by cell.")
    weights: np.ndarray = field("<i4", CELLS_ACROSS, CELLS_ACROSS, doc="Their weights.")
    gains: np.ndarray = field("<u2", CELLS_ACROSS, CELLS_ACROSS, doc="The light itself, Q10.")


class Seen:
    """The work from a view onward."""

    subject: Subject = field(Subject, doc="The view's.")
    taught: Taught = field(Taught, doc="A new record.")


class FindingOrSeen(Overlaid):
    """Most of the arena."""

    finding: Finding = field(Finding, doc="Until there is a view.")
    seen: Seen = field(Seen, doc="From then on.")


class Pca:
    """How far the finding of a new class's axes has got."""

    energies: np.ndarray = field("<i8", TAUGHT_AXES, doc="Of the copies along each axis, Q30.")
    samples: int = field("<i4", doc="The copies that it has seen.")
    random: int = field("<u4", doc="The generator that distorts them.")


class Watch:
    """`watcher.PictureWatcher`. Times are in milliseconds, and -1 is no class."""

    looked_ms: int = field("<u4", doc="When a frame was last recognised.")
    now_ms: int = field("<u4", doc="That on a stopwatch, which gives the other times.")
    candidate_ms: int = field("<u4", doc="Since when `candidate` has been the label.")
    labelled_ms: int = field("<u4", doc="When a frame last had the state's label.")
    confirmed_ms: int = field("<u4", doc="When a frame last confirmed the state.")
    has_looked: int = field("<u4", doc="1 once `looked_ms` is set.")
    state: int = field("<i4", doc="The class whose event has started and not ended.")
    candidate: int = field("<i4", doc="The label of the last frame.")
    started: int = field("<i4", doc="The class whose event the last frame started.")
    ended: int = field("<i4", doc="The class whose event the last frame ended.")
    started_ms: np.ndarray = field(
        "<u4", "CAPACITY", doc="Each class's start, while it cools; or 0."
    )


class Arena(Shell):
    """All the state there is. An application owns one, and leaves its fields to the library."""

    pca: Pca = field(Pca, doc="A new class.", for_learning=True)
    learnt: Learnt = field(Learnt, doc="The model.", for_learning=True)
    offsets: np.ndarray = field("<u4", "CAPACITY", doc="In the blob's trailer.", for_learning=True)
    small: ViewOverlay = field(ViewOverlay, doc="Work.")
    large: FindingOrSeen = field(FindingOrSeen, doc="More work.")
    watch: Watch = field(Watch, doc="The events.")
    needed: np.ndarray = field("<i4", "CAPACITY", doc="The score that each class's label needs.")
    scores: np.ndarray = field("<u2", "CAPACITY", doc="Each class's for the last frame, Q16.")
    thresholds: np.ndarray = field("<u2", "CAPACITY", doc="Each entry's, Q16.")
    is_skipping: int = field("u1", doc="1 if the frame that is arriving came too soon.")
    is_of_scene: int = field("u1", doc="1 if it goes to `Finding.frame`.")
    has_frame: int = field("u1", doc="1 if it has come whole, and has not been used up.")
    is_empty: int = field("u1", doc="1 if it showed only the ground.")
