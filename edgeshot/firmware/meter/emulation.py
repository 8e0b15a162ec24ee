"""A meter on an emulated chip."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from edgeshot.firmware.device import Device
from edgeshot.firmware.emulation import Chip
from edgeshot.kernels.layout import dtype_of
from edgeshot.media.picture import at_most
from edgeshot.meters import chip, face
from edgeshot.meters.reading import Digit, Reading
from edgeshot.meters.scale import Scale
from edgeshot.model.results import Outcome, Simulation

PROBLEMS = {2: face.MOVED, 3: face.DARK, 4: face.RESHAPED}  # by `edgeshot_problem`


class MeterChip(Chip):
    """It is sent each photo in grey, with no more pixels than it was planned for."""

    STAGES: ClassVar = {
        "align": ["shrink_tuned", "alignment", "edgeshot", "pixels"],
        "cut": ["row", "face"],
        "features": ["features", "smoothing", "gradients"],
        "network": ["network"],
        "read": ["reading", "watcher", "guard", "meter", "enrolling", "blob", "slots"],
    }

    def show(self, example: Any) -> None:
        self.emulator.take_counts()
        self.device.push(at_most(face.grey_of(example), chip.FRAME_BYTES), 0)

    def predict(self, example: Any) -> Reading:
        self.device.call("begin_watching")
        self.show(example)
        self.load.restart()
        self.load.charge(0, self.emulator.take_counts())
        return reading_of(self.device, self.model.scale)

    def measured(self, outcomes: list[Outcome]) -> Simulation:
        return replace(super().measured(outcomes), period="a reading", seconds=chip.PLANNED_SECONDS)


CHIP = MeterChip


def reading_of(device: Device, scale: Scale) -> Reading:
    """Of the last photo that was pushed."""
    if problem := PROBLEMS.get(device.call("reading_problem")):
        return Reading.of_problem(problem, scale.digits)
    machine, dtype = device.machine, dtype_of(chip.Digit)
    machine.call("copy_digits", machine.storage)
    rows = np.frombuffer(machine.read(machine.storage, scale.digits * dtype.itemsize), dtype)
    digits = [
        Digit(
            best.decode() if is_sure else None,
            best.decode(),
            score / 0xFFFF,
            round(offset / 0x10000, 2),
        )
        for offset, score, best, is_sure in rows.tolist()
    ]
    return Reading.of_digits(digits, scale.decimals)
