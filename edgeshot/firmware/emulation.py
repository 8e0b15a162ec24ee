"""Running a model's C export on a board's own instruction set, and measuring it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from edgeshot import boards
from edgeshot.actions import work
from edgeshot.actions.arena import STACK_BYTES
from edgeshot.actions.feed import Sender, as_footage
from edgeshot.actions.recognizer import ActionRecognizer
from edgeshot.checks import require_model
from edgeshot.errors import BudgetError, EmptyModelError, MediaError, missing_extra
from edgeshot.firmware.blob import from_blob
from edgeshot.firmware.device import Device
from edgeshot.firmware.export import export_c
from edgeshot.media.clip import Footage, TimedFrame
from edgeshot.media.examples import each_of
from edgeshot.results import Outcome, Prediction, Simulation, outcome_of
from firmware_sim import Board, Meter

try:
    from firmware_sim.build import TARGETS, build
    from firmware_sim.emulator import Emulator
except ImportError:
    raise missing_extra("--emulate", "emulator") from None

HARNESS = Path(__file__).with_name("harness.c")
STAGES = {  # the source files whose instructions each stage is charged for
    "shrink": ["shrink", "edgeshot"],
    "movers": ["shake", "change", "blobs", "movers", "framing", "following", "views"],
    "cut": ["window"],
    "flow": ["flow"],
    "match": ["blocks"],
    "patches": ["patches", "zones", "bag", "stream"],
    "code": ["coder"],
    "score": ["histogram", "examples", "mirroring", "spotting", "places", "rigour"],
    "learn": ["learning", "enrolling", "blob", "slots"],
}


class Chip:
    """A model's firmware on an emulated board, with room for frames of `frame_pixels`.

    A build that only recognises takes a row at a time, so `frame_pixels` is then their width.
    """

    def __init__(
        self,
        model: ActionRecognizer,
        board: Board,
        frame_pixels: int,
        *,
        recognise_only: bool = False,
    ) -> None:
        if board.core.name not in TARGETS:
            raise BudgetError(
                f"{board.name} runs Python itself; only microcontrollers are emulated"
            )
        self.model, self.board, self.labels = model, board, model.labels
        self.meter = Meter()
        self.longest_ending = 0  # instructions, of an enrollment
        defines = [f"INCOMING_BYTES={frame_pixels}"]
        with tempfile.TemporaryDirectory() as folder:
            export_c(model, folder, recognise_only=recognise_only, camera_crops=True)
            sources = [*sorted(Path(folder, "src").glob("*.c")), HARNESS]
            self.image = build(sources, board.core, defines, STAGES, STACK_BYTES)
        self.emulator = Emulator(self.image, board)
        self.device = Device(self.emulator, by_rows=recognise_only)

    def enroll(self, label: str, footage: Footage) -> None:
        self.device.begin_enrolling()
        self._feed(footage)
        self.device.end_enrolling(label)
        self.longest_ending = max(self.longest_ending, self.emulator.take_counts().total())
        self.labels = self.taught().labels

    def predict(self, footage: Footage) -> Prediction:
        if not self.labels:
            raise EmptyModelError("the model has no classes; enroll one first")
        self.device.call("begin_clip")
        last_ms = self._feed(footage)
        prediction = self.device.end_clip(self.labels)
        self.meter.charge(last_ms, self.emulator.take_counts())
        return prediction

    def watch(self, footage: Footage) -> None:
        """Only to measure it."""
        self.device.call("begin_watching")
        self._feed(footage)

    def taught(self) -> ActionRecognizer:
        """The model as the chip now has it."""
        return from_blob(self.model, self.device.save())

    def measured(self, outcomes: list[Outcome]) -> Simulation:
        sizes = {name: self.image.symbols[name].size for name in ("arena", "incoming")}
        buffers = {"arena": sizes["arena"], "incoming frame": sizes["incoming"]}
        buffers["other statics"] = self.image.static_bytes - sum(sizes.values())
        buffers["stack, at its deepest"] = self.emulator.deepest_stack()
        busiest = self.meter.busiest
        stages = {stage: busiest[stage] for stage in work.STAGES}
        return Simulation.of(
            self.board, buffers, len(self.image.flash), stages, outcomes, emulated=True
        )

    def _feed(self, footage: Footage) -> int:
        self.meter.restart()
        self.emulator.take_counts()
        for time_ms, frame in _sent(self.model, footage):
            self.device.push(frame, time_ms)
            self.meter.charge(time_ms, self.emulator.take_counts())
        return time_ms


def emulate(
    model: ActionRecognizer,
    examples: Iterable[Any],
    board: str | Board,
    *,
    enroll: Mapping[str, Iterable[Any]] | None = None,
    recognise_only: bool = False,
) -> Simulation:
    """`model.simulate`, measured. `enroll` is taught on the chip first; `model` does not change."""
    require_model(model, "actions", "run on a microcontroller")
    clips = [as_footage(example) for example in each_of(examples)]
    enrollments = [
        (label, as_footage(e)) for label, each in (enroll or {}).items() for e in each_of(each)
    ]
    if enrollments and recognise_only:
        raise BudgetError("a build that only recognises cannot enroll")
    shapes = [
        shape
        for clip in clips + [clip for _, clip in enrollments]
        for shape in _first_shape(model, clip)
    ]
    room = max((width if recognise_only else height * width for height, width in shapes), default=1)
    room = max(room, 0 if recognise_only else model.recipe.frame_pixels)
    chip = Chip(model, boards.find(board), room, recognise_only=recognise_only)
    for enrollment in enrollments:
        chip.enroll(*enrollment)
    return chip.measured([outcome_of(chip.predict, clip) for clip in clips])


def _sent(model: ActionRecognizer, footage: Footage) -> Iterator[TimedFrame]:
    sender, first = Sender(model.crop, model.recipe.frame_pixels, model.takes_luma), None
    for time_ms, frame in sender.frames(footage):
        if frame.shape != (first := first or frame.shape):
            raise MediaError(f"{footage.name}: its frames change size, which a camera's do not")
        yield time_ms, frame


def _first_shape(model: ActionRecognizer, footage: Footage) -> list[tuple[int, ...]]:
    try:
        return [next(_sent(model, footage))[1].shape]
    except MediaError:  # it is reported in its turn
        return []
