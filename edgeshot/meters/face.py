"""One meter before one camera: its first photo and its marks, as the kernels' tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from edgeshot.errors import InputError
from edgeshot.kernels.layout import dtype_of, new_record, tables_in
from edgeshot.media.clip import to_grey
from edgeshot.media.picture import Picture, WorkingPicture, shown_pixels
from edgeshot.meters import landmarks
from edgeshot.meters.boxes import Box, as_photo
from edgeshot.meters.dials import Dial
from edgeshot.meters.kernels import reading, sampling, seeing, state
from edgeshot.meters.kernels.alignment import Move, pose_of
from edgeshot.meters.kernels.outputs import PATCH_SIDE
from edgeshot.meters.kernels.sampling import Q16_ONE
from edgeshot.meters.kernels.settling import DRUM_PLAY, LARGEST_LEAD, WHOLE
from edgeshot.meters.networks import Viewer, new_seeing
from edgeshot.meters.reading import DARK, LOST, Pointer, Reading
from edgeshot.meters.row import CELL_HEIGHT, CELL_WIDTH, Row, judged, strongest_in
from edgeshot.nets.state import Network

BELIEVED_LEAD = 0.7  # of what one photo shows; the rest is likelier its noise
UNMOVED = Move(Q16_ONE, 0, 0, 0)


class Traits(NamedTuple):
    """What the first photo showed. `state.Layout` explains each."""

    contrast: int = 0
    is_display: int = 0
    points: int = state.POINTS_IGNORED
    blanks: int = 0
    beside: int = 0
    gearing: int = state.GEARING_UNKNOWN
    lead: int = 0


class Detection(NamedTuple):
    """What was found in one photo."""

    answer: Any  # a `state.Answer`
    parts: np.ndarray  # a `state.Digit` for each
    boxes: list[Box]  # as in the first photo, if they were not found
    places: int

    @property
    def reading(self) -> Reading:
        return Reading.of_records(self.answer, self.parts, self.places)

    @property
    def is_lost(self) -> bool:
        return int(self.answer["problem"]) in LOST

    def cells_in(self, pixels: np.ndarray) -> np.ndarray:
        """uint8, (places, CELL_HEIGHT, CELL_WIDTH)."""
        photo, boxes = as_photo(pixels), self.boxes[: self.places]
        cells = [box.cut(photo, CELL_HEIGHT, CELL_WIDTH) for box in boxes]
        return np.array(cells, np.uint8).reshape(-1, CELL_HEIGHT, CELL_WIDTH)


@dataclass(frozen=True)
class Face:
    reference: np.ndarray  # the first photo, in grey and small
    row: Row | None
    dials: Sequence[Dial]
    looks: np.ndarray  # each part's surroundings in that photo
    traits: Traits
    decimals: int = 0  # of a count

    @classmethod
    def surveyed(cls, viewer: Viewer, row: Row | None, dials: Sequence[Dial]) -> Face:
        """Raises InputError if there is nothing to see."""
        dials = [dial._replace(lead=0) for dial in dials]
        looks = [
            Box.of(seeing.surroundings(box.pose, is_dial)).cut(viewer.photo, PATCH_SIDE, PATCH_SIDE)
            for is_dial, boxes in (
                (False, row.boxes if row else []),
                (True, [d.box for d in dials]),
            )
            for box in boxes
        ]
        face = cls(
            landmarks.reference_of(to_grey(viewer.pixels)), row, dials, np.array(looks), Traits()
        )
        face = replace(face, dials=_with_leads(dials, face.detect_unmoved(viewer).reading.dials))
        if not row:
            return face
        is_display = int(judged(viewer, row).is_display)
        points = state.POINT_UNLIT if is_display and not dials else state.POINTS_IGNORED
        face = replace(face, traits=Traits(strongest_in(viewer, row), is_display, points))
        answer, work = face.detect_unmoved(viewer).answer, new_seeing(face.parts)
        arguments = face.tables, viewer.network, viewer.photo, UNMOVED, face.traits.contrast
        beside = sum(reading.has_digit_beside(*arguments, side, work) << side for side in (0, 1))
        points = {0: points, 1: state.POINT_LIT}.get(int(answer["points"]), state.POINTS_IGNORED)
        gearing, lead = int(answer["gearing"]), int(answer["lead"])
        if gearing == state.SNAPS or abs(lead) > LARGEST_LEAD:
            gearing, lead = state.SNAPS, 0
        traits = Traits(
            face.traits.contrast, is_display, points, int(answer["blanks"]), beside, gearing, lead
        )
        return replace(face, traits=traits)

    def require_detail(self) -> None:
        if max(map(sampling.contrast_of, self.looks)) < reading.LEAST_DETAIL:
            raise InputError(f"nothing shows at those marks, or {DARK}")

    @property
    def places(self) -> int:
        return self.row.places if self.row else 0

    @property
    def parts(self) -> int:
        return self.places + len(self.dials)

    @property
    def boxes(self) -> list[Box]:
        return [*(self.row.boxes if self.row else ()), *(dial.box for dial in self.dials)]

    @cached_property
    def _landmarks(self) -> tuple[np.ndarray, np.ndarray]:
        return landmarks.chosen(self.reference, self.boxes)

    @property
    def landmark_count(self) -> int:
        return len(self._landmarks[0])

    @property
    def sizes(self) -> dict[str, int]:
        """The lengths that the fields of `state` name."""
        rows, columns = landmarks.shrunk_shape(self.reference)
        return {
            "PARTS": self.parts,
            "PARTS_AND_SPARE": self.parts + 1,
            "LANDMARKS": max(self.landmark_count, 1),
            "SHRUNK_ROWS": rows,
            "SHRUNK_COLUMNS": columns,
        }

    @cached_property
    def tables(self) -> state.Face:
        tables = tables_in(state.Face, np.zeros((), dtype_of(state.Face, self.sizes)))
        pitch = Box(self.row.pitch if self.row else 0, 0, 0).pose
        layout = self.traits._asdict() | {
            "places": self.places,
            "parts": self.parts,
            "landmarks": self.landmark_count,
            "rows": len(self.reference),
            "columns": self.reference.shape[1],
            "pitch_x": pitch.x,
            "pitch_y": pitch.y,
            "decimals": self.decimals,
        }
        for name in tables.layout.dtype.names or ():
            tables.layout[name] = layout[name]
        extras = [(0, self.traits.lead)] * self.places + [dial[1:] for dial in self.dials]
        tables.parts[:] = [
            (*box.pose, *extra) for box, extra in zip(self.boxes, extras, strict=True)
        ]
        for index, (corner, patch) in enumerate(zip(*self._landmarks, strict=True)):
            tables.corners[index], tables.patches[index] = tuple(corner), patch
        tables.looks[:] = self.looks
        return tables

    @cached_property
    def _types(self) -> tuple[np.dtype, ...]:
        structs = state.Aligning, state.Seeing, state.Digit, state.Answer
        return tuple(dtype_of(struct, self.sizes) for struct in structs)

    def detect(
        self, pixels: np.ndarray, network: Network, gearing: int = state.GEARING_UNKNOWN
    ) -> Detection:
        """A `gearing` that later photos have proved goes before the first photo's."""
        aligning, work, digit, answer = self._types
        scratch = (
            tables_in(state.Aligning, np.empty((), aligning)),
            tables_in(state.Seeing, np.empty((), work)),
        )
        parts, own = np.zeros(self.parts, digit), np.zeros(1, answer)[0]
        move = reading.read(self.tables, network, as_photo(pixels), gearing, *scratch, parts, own)
        return Detection(
            own, parts, [Box.of(pose_of(each, move)) for each in self.tables.parts], self.places
        )

    def detect_unmoved(self, viewer: Viewer) -> Detection:
        parts, own = np.zeros(self.parts, dtype_of(state.Digit)), new_record(state.Answer)[0]
        reading.clear(self.tables, parts, own)
        arguments = self.tables, viewer.network, viewer.photo, state.GEARING_UNKNOWN, UNMOVED
        reading.read_in_place(*arguments, new_seeing(self.parts), parts, own)
        return Detection(own, parts, self.boxes, self.places)


def _with_leads(dials: Sequence[Dial], pointers: list[Pointer]) -> list[Dial]:
    """A pointer is seldom mounted true, nor its zero marked so. The first photo shows how far."""
    settled = []
    for dial, own, finer in zip(dials, pointers, pointers[1:], strict=False):
        lead = WHOLE * (own.offset - (int(finer.best) + finer.offset) / 10)
        is_telling = None not in (own.position, finer.position) and abs(lead) <= DRUM_PLAY
        settled.append(dial._replace(lead=round(BELIEVED_LEAD * lead * is_telling)))
    return [*settled, *dials[-1:]]


def photo_of(picture: Picture) -> np.ndarray:
    """Read a picture as uint8, grey or RGB, with ample detail."""
    if isinstance(picture, WorkingPicture):
        return picture.pixels
    return shown_pixels(picture, None, landmarks.LONG_SIDE)


def grey_of(picture: Picture) -> np.ndarray:
    return to_grey(photo_of(picture))
