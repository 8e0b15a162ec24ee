"""A model of actions on an emulated chip."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from edgeshot.actions import work
from edgeshot.actions.core import Core
from edgeshot.actions.feed import Sender, as_footage
from edgeshot.errors import MediaError
from edgeshot.firmware.actions.blob import as_exported
from edgeshot.firmware.emulation import Chip
from edgeshot.firmware.program import ExportOptions
from edgeshot.media.clip import Footage, TimedFrame
from edgeshot.model import boards
from edgeshot.model.results import Prediction
from firmware_sim import Board


class ActionChip(Chip):
    """A build that only recognises takes a row at a time."""

    STAGES: ClassVar = {
        "shrink": ["shrink_tuned", "edgeshot", "watching", "pixels"],
        "movers": [
            "shake",
            "change",
            "blobs",
            "movers",
            "framing",
            "following",
            "views",
            "turns",
            "lending",
        ],
        "cut": ["window", "window_tuned"],
        "flow": ["flow", "flow_tuned"],
        "match": ["blocks_tuned"],
        "patches": ["patches", "zones", "bag", "codes", "batch_tuned", "stream"],
        "code": ["coder_tuned"],
        "network": ["lookback", "trail", "planes", "looking", "layers", "layers_tuned"],
        "score": [
            "agreement",
            "recognising",
            "verdicts",
            "histogram",
            "histogram_tuned",
            "examples",
            "mirroring",
            "spotting",
            "positions",
            "queries",
        ],
        "learn": [
            "learning",
            "enrolling",
            "teaching",
            "blob",
            "slots",
            "carrying",
            "carrying_examples",
        ],
    }

    def __init__(
        self, model: Any, board: Board, options: ExportOptions, incoming_bytes: int = 0
    ) -> None:
        super().__init__(model, board, options, incoming_bytes)
        self.device.by_rows, self._sender = options.recognise_only, _sender_of(model, options)
        # The emulator has no cache, so waits for PSRAM are priced from a core that runs beside it.
        self._twin = _core_of(model, options) if board.psram_bytes else None

    @classmethod
    def for_examples(
        cls, model: Any, board: Board, options: ExportOptions, examples: list[Any]
    ) -> Chip:
        sender = _sender_of(model, options)
        shapes = [shape for each in examples for shape in _first_shape(sender, as_footage(each))]
        if options.recognise_only:
            return cls(model, board, options, max((width for _, width in shapes), default=1))
        pixels = [height * width for height, width in shapes]
        return cls(model, board, options, max([sender.most_pixels, *pixels]))

    def show(self, example: Any) -> None:
        self.load.restart()
        self.emulator.take_counts()
        if self._twin:
            self._twin.begin(training=False)
        for time_ms, frame in _sent(self._sender, as_footage(example)):
            self.device.push(frame, time_ms)
            counts = self.emulator.take_counts()
            if self._twin:
                self._twin.push(frame, time_ms)
                counts[boards.PSRAM] = work.price(self._twin.take_work(), self.board)[boards.PSRAM]
            self.load.charge(time_ms, counts)
            self._last_ms = time_ms

    def predict(self, example: Any) -> Prediction:
        self.require_classes()
        self.device.call("begin_clip")
        self.show(example)
        prediction = self.device.end_clip(self.labels)
        ending = self.emulator.take_counts()
        if not self.program.settings["PRODUCTS_PER_SECOND"]:  # as `simulate` counts it
            self.load.charge(self._last_ms, ending)
        return prediction


CHIP = ActionChip


def _core_of(model: Any, options: ExportOptions) -> Core:
    return as_exported(model.snapshot("run on a microcontroller"), options).core


def _sender_of(model: Any, options: ExportOptions) -> Sender:
    return Sender.to(_core_of(model, options), model.crop)


def _sent(sender: Sender, footage: Footage) -> Iterator[TimedFrame]:
    first = None
    for time_ms, frame in sender.frames(footage):
        if frame.shape != (first := first or frame.shape):
            raise MediaError(f"{footage.name}: its frames change size, which a camera's do not")
        yield time_ms, frame


def _first_shape(sender: Sender, footage: Footage) -> list[tuple[int, ...]]:
    try:
        return [next(_sent(sender, footage))[1].shape]
    except MediaError:  # it is reported in its turn
        return []
