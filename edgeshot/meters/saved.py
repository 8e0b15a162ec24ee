"""What a meter has been taught, and how a model file holds that. See docs/format.md."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgeshot.meters.alignment import LONG_SIDE
from edgeshot.meters.face import Face
from edgeshot.meters.network import WEIGHTS
from edgeshot.meters.row import Row
from edgeshot.meters.scale import Scale
from edgeshot.model.album import Album
from edgeshot.model.lineage import State
from edgeshot.store import NOTES, Contents
from edgeshot.synthetic.cells import HEIGHT, WIDTH

THUMBNAIL_SIDE = 112
MAX_ROW_LENGTH = 1000  # in widths of the photo; a row in a sound file is far shorter
MARKING = f"{NOTES}marking"


@dataclass(frozen=True)
class Taught:
    """It is never changed, so copies of a model may share it."""

    weights: np.ndarray
    album: Album  # a small picture of each photo whose reading was typed,
    class_ids: np.ndarray  # that reading's place among the model's labels,
    cells: np.ndarray  # and its cells: uint8, (photos, places, HEIGHT, WIDTH)
    unlabelled: np.ndarray  # the cells that `generalize` adopted: uint8, (cells, HEIGHT, WIDTH)

    @classmethod
    def nothing(cls, weights: np.ndarray, places: int) -> Taught:
        cells = np.empty((0, places, HEIGHT, WIDTH), np.uint8)
        return cls(weights, Album.empty(THUMBNAIL_SIDE), np.empty(0, "<i8"), cells, cells[:, 0])


class Marking(NamedTuple):
    """When the row was last marked, from which a watcher starts afresh."""

    at_ns: int = 0  # in Unix time
    next_id: int = 0  # of the first example that is typed after it
    reading: int | None = None  # of its photo, as a count


class Snapshot(NamedTuple):
    """All that a chip is given."""

    face: Face
    weights: np.ndarray
    scale: Scale
    seed: int
    states: list[State]  # oldest first; the last is the present


def arrays_of(face: Face, taught: Taught, marking: Marking) -> dict[str, np.ndarray]:
    return taught.album.arrays("examples") | {
        MARKING: np.array([each for each in marking if each is not None], "<i8"),
        "reference": face.landmarks.reference,
        "weights": taught.weights.astype("<f2"),
        "class_ids": taught.class_ids,
        "cells": taught.cells,
        "unlabelled": taught.unlabelled,
    }


def numbers_of(row: Row) -> list[float]:
    points = np.array([row.first, row.last, row.across], complex)
    return [*points.view(float).tolist(), float(row.height)]


def face_in(contents: Contents, places: int) -> Face:
    """Raises ValueError, or the like, unless it is sound."""
    reference, numbers = (
        contents.array("reference", "u1", (None, None)),
        np.array(contents.facts["row"], float),
    )
    *coordinates, height = numbers
    first, last, across = np.array(coordinates).view(complex).tolist()
    is_sound = np.abs(numbers).max() < MAX_ROW_LENGTH and height > 0 and abs(across) > 0
    if not is_sound or max(reference.shape) != LONG_SIDE or not reference.size:
        raise ValueError("its row or its first photo is not sound")
    return Face(
        reference.copy(),
        Row(first, last, places, across, float(height)),
        bool(contents.facts["is_white"]),
    )


def marking_in(contents: Contents) -> Marking:
    is_noted = MARKING in contents.arrays  # it is not in a file of 0.2.0
    return Marking(*contents.array(MARKING, "<i8", (None,)).tolist()) if is_noted else Marking()


def taught_in(contents: Contents, places: int) -> Taught:
    """Raises ValueError, or the like, unless it is sound."""
    album = Album.saved_in(contents, "examples", THUMBNAIL_SIDE)
    taught = Taught(
        contents.array("weights", "<f2", (WEIGHTS,)).astype(np.float32),
        album,
        contents.array("class_ids", "<i8", (len(album),)).copy(),
        contents.array("cells", "u1", (len(album), places, HEIGHT, WIDTH)).copy(),
        contents.array("unlabelled", "u1", (None, HEIGHT, WIDTH)).copy(),
    )
    if set(taught.class_ids.tolist()) != set(range(len(contents.facts["labels"]))):
        raise ValueError("a reading has no photo, or a photo no reading")
    if not np.isfinite(taught.weights).all():
        raise ValueError("weights that cannot be a network's")
    return taught
