"""A photo, and whatever marks the user has given -> a meter's face and its scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgeshot.common.checks import whole_number
from edgeshot.errors import InputError
from edgeshot.meters import dials, finding, row
from edgeshot.meters.dials import Dial, as_dial_marks
from edgeshot.meters.face import Face
from edgeshot.meters.kernels import state
from edgeshot.meters.networks import Viewer
from edgeshot.meters.row import Row, as_marks
from edgeshot.meters.scale import PLACES, Scale

ZERO_SHARE = 0.4  # of a dial's box, from its centre to its zero
RowLike = Sequence[float] | str | None
DialsLike = Sequence[Sequence[Any] | str] | None


def parts_of(
    viewer: Viewer, ends: RowLike, digits: int | None, centres: DialsLike
) -> tuple[Row | None, list[Dial]]:
    """With neither a row nor dials, it finds them. With `centres` empty, it finds only the row."""
    if centres is not None and not isinstance(centres, list | tuple):
        raise InputError("dials are a list, with four numbers for each: [(CX, CY, ZX, ZY), ...]")
    marks = [as_dial_marks(each) for each in centres or ()]
    whole_number("the number of dials", len(marks), range(PLACES.stop))
    if marks and ends is None:
        if digits not in (None, 0, len(marks)):
            raise InputError("with dials and no row, the meter has only dials; mark its row too")
        return None, dials.marked(viewer, marks, None)
    digits = None if digits is None else whole_number("digits", digits, PLACES)
    if ends is None:
        return finding.found(viewer, digits, wants_dials=centres is None)
    own = row.marked(viewer, as_marks(ends), digits)
    return own, dials.marked(viewer, marks, own.height < 0) if marks else []


def parts_again(
    face: Face, viewer: Viewer, ends: RowLike, digits: int | None, centres: DialsLike
) -> tuple[Row | None, list[Dial]]:
    """Like `parts_of`, but marks that are left out are carried over from an earlier `face`."""
    carried = _carried(face, viewer)
    if ends is not None:
        if centres is None and face.dials and not carried:
            raise InputError("the camera has moved too far to keep the dials; mark them again too")
        own_row, own_dials = parts_of(viewer, ends, digits or face.places or None, centres)
        return own_row, carried[1] if carried and centres is None else own_dials
    if not carried:
        if centres and face.row:
            raise InputError("the camera has moved too far to keep the row; mark it again too")
        own_row, own_dials = parts_of(
            viewer, None, digits or face.places or None, centres if face.dials else centres or ()
        )
        if centres is None and len(own_dials) != len(face.dials):
            raise InputError(f"it found {len(own_dials)} of the {len(face.dials)} dials; mark them")
        return own_row, own_dials
    own_row, own_dials = carried
    if own_row and (digits not in (None, face.places) or centres):
        marks = (*viewer.fractions(own_row.first), *viewer.fractions(own_row.last))
        own_row, new_dials = parts_of(
            viewer, np.clip(marks, 0, 1).tolist(), digits or face.places, centres
        )
        return own_row, own_dials if centres is None else new_dials
    if centres:
        return parts_of(viewer, None, digits, centres)
    return own_row, own_dials if centres is None else []


def _carried(face: Face, viewer: Viewer) -> tuple[Row | None, list[Dial]] | None:
    """The parts of an earlier face in a new photo, if that can be aligned to it."""
    found = face.detect(viewer.pixels, viewer.network)
    if found.is_lost:
        return None
    moved = [
        dial._replace(box=box)
        for dial, box in zip(face.dials, found.boxes[face.places :], strict=True)
    ]
    if not (old := face.row):
        return None, moved
    first, last = found.boxes[0], found.boxes[face.places - 1]
    height = old.height * abs(first.across / old.across)
    return Row(first.centre, last.centre, old.places, first.across, height), moved


def marks_of(face: Face) -> dict[str, Any]:
    def fractions(*points: complex) -> list[float]:
        aspect = face.reference.shape[1] / len(face.reference)
        return np.clip([(p.real, p.imag * aspect) for p in points], 0, 1).round(3).ravel().tolist()  # type: ignore[no-any-return]

    return {
        "row": face.row and fractions(face.row.first, face.row.last),
        "digits": face.places,
        "dials": [
            [
                *fractions(box.centre, box.centre - ZERO_SHARE * box.down),
                "ccw" if is_anticlockwise else "cw",
            ]
            for box, is_anticlockwise, _ in face.dials
        ],
    }


def face_and_scale(
    viewer: Viewer, own_row: Row | None, own_dials: list[Dial], choices: dict[str, Any]
) -> tuple[Face, Scale]:
    """`choices` are for `Scale.checked`. With no decimals, a point that is lit says."""
    face = Face.surveyed(viewer, own_row, own_dials)
    face.require_detail()
    if choices["decimals"] is None and face.traits.points == state.POINT_LIT:
        choices = choices | {"decimals": int(face.detect_unmoved(viewer).answer["decimals"])}
    scale = Scale.checked(**dict[str, Any](choices, digits=face.places, dials=len(own_dials)))
    return replace(face, decimals=scale.fraction), scale
