"""A model of pictures on an emulated chip."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from math import prod
from typing import Any, ClassVar

from edgeshot.errors import MediaError
from edgeshot.firmware.device import CameraFrame
from edgeshot.firmware.emulation import Chip
from edgeshot.images.chip import layout
from edgeshot.images.job import JOBS, THINGS
from edgeshot.images.regions import cut_from
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.media.picture import resized, shown_pixels
from edgeshot.model import boards
from edgeshot.model.chip import QVGA, ROW_PIXELS
from edgeshot.model.results import Outcome, Prediction, Simulation

MOST_PIXELS = prod(QVGA)  # a larger picture is sent at FRAME_SIDE


class PictureChip(Chip):
    """It is sent a picture's own pixels, a row at a time; or a `CameraFrame`, whole."""

    STAGES: ClassVar = {
        "shrink": ["shrink_tuned", "edgeshot", "seeing", "frames", "pixels"],
        "scene": ["comparing", "planes", "view"],
        "features": [
            "bars",
            "light",
            "smoothing",
            "subject",
            "colour",
            "warp",
            "gradients",
            "edges",
            "sampling",
            "describing",
        ],
        "score": ["vae", "entries", "watching", "judging", "searching", "patches", *JOBS],
        "learn": [
            "pca",
            "enrolling",
            "teaching",
            "rows",
            "discriminant",
            "templates",
            "locating",
            "blob",
            "slots",
            "carrying",
            "carrying_rows",
            "carrying_entries",
        ],
    }

    def show(self, example: Any) -> None:
        self.emulator.take_counts()
        self.device.by_rows = not isinstance(example, CameraFrame)
        if self.device.by_rows:
            example = shown_pixels(example, self.model.crop, layout.SIDE)
            height, width = example.shape[:2]
            if height * width > MOST_PIXELS or width > ROW_PIXELS:
                example = resized(example, *self._size_for(width / height))
        self.device.push(example, 0)

    def _size_for(self, aspect: float) -> tuple[int, int]:
        """Only a search for things minds a picture's aspect."""
        if self.model.looks_for != THINGS:
            return FRAME_SIDE, FRAME_SIDE
        return round(FRAME_SIDE * min(aspect, 1)), round(FRAME_SIDE / max(aspect, 1))

    def predict(self, example: Any) -> Prediction:
        self.load.restart()
        return self._look_at(example)

    def outcomes(self, example: Any) -> list[Outcome]:
        """A frame's load is that of all its regions."""
        if not (regions := self.model.regions):
            return super().outcomes(example)
        self.load.restart()
        try:
            return [self._look_at(part) for part in cut_from([example], regions)]
        except MediaError as error:
            return [error] * len(regions)

    def _look_at(self, example: Any) -> Prediction:
        self.require_classes()
        self.device.call("begin_clip")
        self.show(example)
        prediction = self.device.end_clip(self.labels)
        waits = Counter({boards.PSRAM: self.board.psram_waits(self.program.moved_bytes)})
        self.load.charge(0, self.emulator.take_counts() + waits)
        return prediction

    def measured(self, outcomes: list[Outcome]) -> Simulation:
        """What it was taught is in flash too, in both slots."""
        result = super().measured(outcomes)
        slots = 2 * len(self.device.save()) if self.longest_enrollment else 0
        return replace(result, flash_bytes=result.flash_bytes + slots, period="a picture")


CHIP = PictureChip
