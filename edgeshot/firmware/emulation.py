"""Running a model's C export on a board's own instruction set, and measuring it."""

from __future__ import annotations

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from edgeshot.errors import BudgetError, EmptyModelError, InputError, missing_extra
from edgeshot.firmware import export
from edgeshot.firmware.blob import from_blob
from edgeshot.firmware.device import HARNESS, Device
from edgeshot.firmware.program import ExportOptions, part_for
from edgeshot.media.examples import each_of
from edgeshot.model import boards
from edgeshot.model.kind import has
from edgeshot.model.results import Outcome, Prediction, Simulation, outcome_of
from firmware_sim import Board, LoadCounter

try:
    from firmware_sim.build import TARGETS, build
    from firmware_sim.emulator import Emulator
except ImportError:
    raise missing_extra("--emulate", "emulator") from None


class Chip(ABC):
    """A model's firmware on an emulated board, with `incoming_bytes` for a frame or a row."""

    STAGES: ClassVar[dict[str, list[str]]]  # the source files that each stage is charged for

    def __init__(
        self, model: Any, board: Board, options: ExportOptions, incoming_bytes: int = 0
    ) -> None:
        if board.core.emulated_as not in TARGETS:
            raise BudgetError(
                f"{board.name} runs Python itself; only microcontrollers are emulated"
            )
        options = options._replace(camera_crops=True)
        self.model, self.board, self.options = model, board, options
        self.program = program = export.program_of(model, options._replace(runs_on=board))
        self.labels, self.load = list(program.labels), LoadCounter()
        self.longest_enrollment = 0  # instructions, from its last frame until it has been saved
        self.longest_slice = 0  # of one call among those
        defines = [f"INCOMING_BYTES={max(incoming_bytes or program.ram['incoming frame'], 1)}"]
        with tempfile.TemporaryDirectory() as folder:
            export.write(program, options, Path(folder))
            sources = [*sorted(Path(folder, "src").glob("*.c")), HARNESS]
            self.image = build(sources, board.core, defines, self.STAGES, program.ram["stack"])
        self.emulator = Emulator(self.image, board)
        self.device = Device(self.emulator, export.blob_bytes_of(program))

    @classmethod
    def for_examples(
        cls, model: Any, board: Board, options: ExportOptions, examples: list[Any]
    ) -> Chip:
        """One that has room to be shown these."""
        return cls(model, board, options)

    @abstractmethod
    def show(self, example: Any) -> None:
        """Push an example's frames, and charge `load` with their work."""

    @abstractmethod
    def predict(self, example: Any) -> Prediction: ...

    def outcomes(self, example: Any) -> list[Outcome]:
        """One, unless it looks at several regions."""
        return [outcome_of(self.predict, example)]

    def enroll(self, label: str, example: Any, box: Sequence[float] | None = None) -> None:
        self.device.begin_enrolling()
        self.show(example)
        if box:
            self.device.point_at(box)
        self.emulator.take_counts()
        self.device.stop_enrolling(label)
        slices = [self.emulator.take_counts().total()]
        while True:
            is_more = self.device.call("learn_slice")
            slices.append(self.emulator.take_counts().total())
            if not is_more:
                break
        self.device.save_to_slots()
        self.longest_slice = max(self.longest_slice, *slices)
        total = sum(slices) + self.emulator.take_counts().total()
        self.longest_enrollment = max(self.longest_enrollment, total)
        if self.device.call("class_count") > len(self.labels):
            self.labels.append(label)

    def calibrate(self, example: Any) -> None:
        """Show it the empty scene."""
        if not has(self.model, "classes"):
            raise InputError("a meter needs no background")
        self.device.begin_empty_scene()
        self.show(example)
        self.device.end_background()
        self.device.save_to_slots()

    def taught(self) -> Any:
        """The model as the chip now has it."""
        return from_blob(self.model, self.device.save())

    def measured(self, outcomes: list[Outcome]) -> Simulation:
        sizes = {name: self.image.symbols[name].size for name in ("arena", "incoming")}
        buffers = {"arena": sizes["arena"], "incoming frame": sizes["incoming"]}
        if self.program.fast_bytes:
            buffers["cold arena"], buffers["arena"] = sizes["arena"], self.program.fast_bytes
        buffers["other statics"] = (
            self.image.static_bytes - sum(sizes.values()) - self.program.fast_bytes
        )
        buffers["stack, at its deepest"] = self.emulator.deepest_stack()
        stages = dict.fromkeys(self.STAGES, 0) | self.load.busiest
        result = Simulation.of(self.board, buffers, len(self.image.flash), stages, outcomes)
        return replace(
            result, emulated=True, enrolling_instructions=self.longest_enrollment or None
        )

    def require_classes(self) -> None:
        if not self.labels:
            raise EmptyModelError("the model has no classes; enroll one first")


def emulate(
    model: Any,
    examples: Iterable[Any],
    board: str | Board,
    *,
    enroll: Mapping[str, Iterable[Any]] | None = None,
    background: Iterable[Any] = (),
    recognise_only: bool = False,
    fit: bool = False,
) -> Simulation:
    """`model.simulate`, measured. The model does not change.

    The chip is first shown `background`, the empty scene, and then taught `enroll`. With `fit`, it
    runs what `export_c` writes for this board.
    """
    kind: type[Chip] = part_for(model, "emulation").CHIP
    board, shown, empty = boards.find(board), list(each_of(examples)), list(each_of(background))
    enrollments = [
        (model.label_of(label), e) for label, each in (enroll or {}).items() for e in each_of(each)
    ]
    if (enrollments or empty) and recognise_only:
        raise BudgetError("a build that only recognises cannot enroll")
    if (enrollments or empty) and model.regions:
        raise InputError("an emulated chip is not taught regions; enroll in the model itself")
    room = 0 if has(model, "capacity") else len(enrollments) + len(empty)
    options = ExportOptions(board if fit else None, room or None, recognise_only)
    chip = kind.for_examples(model, board, options, shown + empty + [e for _, e in enrollments])
    for example in empty:
        chip.calibrate(example)
    for enrollment in enrollments:
        chip.enroll(*enrollment)
    return chip.measured([each for example in shown for each in chip.outcomes(example)])
