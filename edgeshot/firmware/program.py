"""What each kind of model gives the export, and what a user may ask of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from edgeshot.common.checks import CAPACITIES, whole_number
from edgeshot.errors import InputError
from edgeshot.media.crop import Crop
from edgeshot.model import boards
from edgeshot.model.kind import kind_of
from edgeshot.model.lineage import State
from edgeshot.model.recognizer import Recognizer
from edgeshot.model.settings import Rule
from firmware_sim import BOARDS, Board

PACKAGE = Path(__file__).parents[1]
# The C that every kind has, besides the library's own.
SHARED_SOURCES = [
    PACKAGE / name
    for name in (
        "kernels/edgeshot_port.h",
        "kernels/edgeshot_integers.h",
        "kernels/integers.c",
        "media/edgeshot_frame.h",
        "media/edgeshot_pixels.h",
        "media/pixels.c",
        "motion/shrink_tuned.c",
    )
]


class ExportOptions(NamedTuple):
    """The options of an export."""

    board: Board | None = None  # that the model is fitted to
    capacity: int | None = None  # of actions, all examples; otherwise, those taught on the chip
    recognise_only: bool = False
    camera_crops: bool = False
    runs_on: Board | None = None  # whose memory it is laid out for, if it is fitted to none
    slot_bytes: int | None = None  # the most flash that a blob of pictures may take

    @classmethod
    def checked(cls, board: str | Board | None, capacity: int | None) -> ExportOptions:
        return cls(
            None if board is None else boards.find(board),
            None if capacity is None else whole_number("capacity", capacity, CAPACITIES),
        )


@dataclass(frozen=True)
class Program:
    """One model's firmware, before it is written."""

    kind: str  # its `Kind.firmware`
    sources: list[Path]
    constants: Mapping[str, int]  # private to the library
    arena: type  # a struct of `layout`
    sizes: Mapping[str, int]  # the lengths that its fields name
    settings: Mapping[str, object]  # what else the C is told of the model
    learnt: Mapping[str, Any]  # the fields of `es_learnt`
    tables: str  # C: the kind's constant data
    crops: Mapping[str | None, Crop | None]  # by the name of the region, if there is one
    labels: list[str]
    model_id: int
    states: Sequence[State]  # the last is the one that is exported
    trailer_room: int  # the most bytes that a blob's trailer has
    frame_size: tuple[int, int]  # that was planned for
    ram: dict[str, int]  # bytes, by what they hold
    flash_bytes: int
    frame_ms: int = 1000  # from one planned frame to the next
    fast_bytes: int = 0  # if the arena lies in PSRAM, those that it is lent inside the chip
    moved_bytes: int = 0  # if so, those that a look at a picture moves to or from it
    board: Board | None = None
    # What fitting it to a board gave up: values, as `budget.cuts` has them, and sentences.
    cuts: dict[str, dict[str, int]] = field(default_factory=dict)
    costs: list[str] = field(default_factory=list)
    kernels: Callable[..., dict[str, str]] = lambda **options: {}  # gives their C files, by name
    rules: Sequence[Rule] = ()  # each label's, and then the whole model's


def part_for(model: Any, module: str) -> Any:
    """A module of the model's own kind. Only that kind's dependencies are loaded."""
    package = kind_of(model).firmware
    if not isinstance(model, Recognizer):
        raise InputError("an ONNX export cannot go to a chip; use the model that it was made from")
    return import_module(f"edgeshot.firmware.{package}.{module}")


def board_of(model: Any, options: ExportOptions) -> Board | None:
    """The one that an export is for. A saved model may have older figures for its memory."""
    if options.board or options.runs_on or not (own := model.board):
        return options.board or options.runs_on
    today = BOARDS.get(own.name, own)
    return replace(today, mhz=own.mhz) if today.psram_bytes else own


def crops_of(model: Any, options: ExportOptions) -> dict[str | None, Crop | None]:
    """What is left for the chip to crop, by the name of each region if the model has any."""
    crops = {**getattr(model, "regions", {})} or {None: model.crop}
    return dict.fromkeys(crops) if options.camera_crops else crops


def sources_in(*folders: str) -> list[Path]:
    return sorted(path for folder in folders for path in (PACKAGE / folder).glob("*.[ch]"))
