"""What a meter has been taught, and how a model file holds that. See docs/format.md."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from edgeshot.common.checks import whole_number
from edgeshot.meters import learning, networks
from edgeshot.meters.boxes import Box
from edgeshot.meters.dials import Dial
from edgeshot.meters.face import Face, Traits
from edgeshot.meters.kernels import state
from edgeshot.meters.kernels.outputs import PATCH_SIDE
from edgeshot.meters.landmarks import LONG_SIDE
from edgeshot.meters.row import CELL_HEIGHT, CELL_WIDTH, Row
from edgeshot.meters.scale import PLACES, Scale
from edgeshot.model.album import Album
from edgeshot.model.lineage import State
from edgeshot.nets.state import Network
from edgeshot.store import NOTES, Contents

THUMBNAIL_SIDE = 112
MAX_LENGTH = 100  # in widths of the photo; any in a sound file is far shorter
MAX_HEAD_WEIGHT = 1000
TRAIT_RANGES = *map(range, (1 << 17, 2, 3, PLACES.stop, 4, 3)), range(-100, 100)  # in their order
MARKING = f"{NOTES}marking"


@dataclass(frozen=True)
class Taught:
    """It is never changed, so copies of a model may share it."""

    album: Album  # a small picture of each photo whose reading was typed,
    class_ids: np.ndarray  # that reading's place among the model's labels,
    decimals: np.ndarray  # how many of its digits followed the point,
    cells: np.ndarray  # and its cells: uint8, (photos, places, CELL_HEIGHT, CELL_WIDTH)
    unlabelled: np.ndarray  # those that `generalize` adopted: (cells, CELL_HEIGHT, CELL_WIDTH)
    head: np.ndarray | None = None  # that was learnt from them all

    @classmethod
    def nothing(cls, places: int) -> Taught:
        cells, none = np.empty((0, places, CELL_HEIGHT, CELL_WIDTH), np.uint8), np.empty(0, "<i8")
        return cls(
            Album.empty(THUMBNAIL_SIDE), none, none, cells, cells.reshape(0, *cells.shape[2:])
        )

    @cached_property
    def network(self) -> Network:
        return learning.network_with(self.head)


class Marking(NamedTuple):
    """When the meter was last marked, from which a watcher starts afresh."""

    at_ns: int = 0  # in Unix time
    next_id: int = 0  # of the first example that is typed after it
    reading: int | None = None  # of its photo, as a count


class Snapshot(NamedTuple):
    """All that a chip is given."""

    face: Face
    network: Network
    scale: Scale
    seed: int
    states: list[State]  # oldest first; the last is the present


def facts_of(face: Face) -> dict[str, Any]:
    row = face.row
    return {
        "row": row and [*_numbers(row.first, row.last, row.across), float(row.height)],
        "dials": [[*_numbers(*dial.box), int(dial.is_anticlockwise)] for dial in face.dials],
        "leads": [dial.lead for dial in face.dials],
        "traits": face.traits._asdict(),
        "network": learning.prior_checksum(),
    }


def _numbers(*points: complex) -> list[float]:
    numbers: list[float] = np.array(points, complex).view(float).tolist()
    return numbers


def _points_and_last(numbers: list[float]) -> tuple[list[complex], float]:
    values = np.array(numbers, float)
    if values.shape != (7,) or not np.abs(values).max() < MAX_LENGTH:
        raise ValueError("its marks are not sound")
    return values[:-1].view(complex).tolist(), float(values[-1])


def arrays_of(face: Face, taught: Taught, marking: Marking) -> dict[str, np.ndarray]:
    return taught.album.arrays("examples") | {
        MARKING: np.array([each for each in marking if each is not None], "<i8"),
        "reference": face.reference,
        "looks": face.looks,
        "head": learning.prior()[:0].astype("<f2") if taught.head is None else taught.head,
        "class_ids": taught.class_ids,
        "decimals": taught.decimals,
        "cells": taught.cells,
        "unlabelled": taught.unlabelled,
    }


def face_in(contents: Contents, scale: Scale) -> Face:
    """Raises ValueError, or the like, unless it is sound."""
    facts, reference, row = (
        contents.facts,
        contents.array("reference", "u1", (None, None)).copy(),
        None,
    )
    if scale.digits:
        (first, last, across), height = _points_and_last(facts["row"])
        row = Row(first, last, scale.digits, across, height)
    dials = [
        Dial(Box(*points), bool(way), whole_number("lead", lead, TRAIT_RANGES[-1]))
        for (points, way), lead in zip(
            map(_points_and_last, facts["dials"]), facts["leads"], strict=True
        )
    ]
    is_sound = len(dials) == scale.dials and (not row or (row.height and row.across))
    if not is_sound or max(reference.shape) != LONG_SIDE or not reference.size:
        raise ValueError("its marks or its first photo are not sound")
    if facts["traits"] is None:
        return _surveyed_again(reference, row, scale)
    ranges = zip(Traits._fields, TRAIT_RANGES, strict=True)
    traits = Traits(*(whole_number(name, facts["traits"][name], own) for name, own in ranges))
    looks = contents.array("looks", "u1", (scale.parts, PATCH_SIDE, PATCH_SIDE)).copy()
    return Face(reference, row, dials, looks, traits, scale.fraction)


def _surveyed_again(reference: np.ndarray, row: Row | None, scale: Scale) -> Face:
    """For a file of version 2. A point that would change its count is left unread."""
    viewer = networks.Viewer(reference, networks.shipped())
    face = replace(Face.surveyed(viewer, row, []), decimals=scale.fraction)
    if face.detect_unmoved(viewer).answer["decimals"] == scale.fraction:
        return face
    return replace(face, traits=face.traits._replace(points=state.POINTS_IGNORED))


def marking_in(contents: Contents) -> Marking:
    is_noted = MARKING in contents.arrays  # it is not in a file of 0.2.0
    return Marking(*contents.array(MARKING, "<i8", (None,)).tolist()) if is_noted else Marking()


def taught_in(contents: Contents, places: int) -> Taught:
    """Raises ValueError, or the like, unless it is sound. Another network's head is left out."""
    album = Album.saved_in(contents, "examples", THUMBNAIL_SIDE)
    taught = Taught(
        album,
        contents.array("class_ids", "<i8", (len(album),)).copy(),
        contents.array("decimals", "<i8", (len(album),)).copy(),
        contents.array("cells", "u1", (len(album), places, CELL_HEIGHT, CELL_WIDTH)).copy(),
        contents.array("unlabelled", "u1", (None, CELL_HEIGHT, CELL_WIDTH)).copy(),
    )
    if set(taught.class_ids.tolist()) != set(range(len(contents.facts["labels"]))):
        raise ValueError("a reading has no photo, or a photo no reading")
    if not set(taught.decimals.tolist()) <= set(range(PLACES.stop)):
        raise ValueError("a reading has too many decimals")
    if contents.facts["network"] != learning.prior_checksum() or not contents.arrays["head"].size:
        return taught
    head = contents.array("head", "<f2", learning.prior().shape).copy()
    if not np.abs(head).max() < MAX_HEAD_WEIGHT:
        raise ValueError("weights that cannot be a network's")
    return replace(taught, head=head)
