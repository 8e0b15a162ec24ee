"""The C library's calls, made on an emulated chip or on any stand-in for one."""

from __future__ import annotations

import struct
from enum import IntEnum
from typing import Protocol

import numpy as np

from edgeshot.actions.arena import LABEL_BYTES
from edgeshot.errors import EdgeshotError, InputError, ModelFileError, ModelFullError, NoMotionError
from edgeshot.firmware.blob import CHECKSUM, HEAD, head_of
from edgeshot.results import Prediction
from edgeshot.sparse.histogram import TOTAL_MASS


class Status(IntEnum):
    """The values of `edgeshot_error`."""

    OK = 0
    BAD_ARGUMENT = 1
    BAD_ORDER = 2
    NO_MOTION = 3
    FULL = 4
    IO_FAILED = 5
    BAD_BLOB = 6
    OLD_BLOB = 7


ERRORS: dict[int, tuple[type[EdgeshotError], str]] = {
    Status.BAD_ARGUMENT: (
        InputError,
        f"a new label has 1 to {LABEL_BYTES - 1} bytes and is not blank, and a frame has at most"
        " 8 megapixels",
    ),
    Status.BAD_ORDER: (InputError, "a call came out of order"),
    Status.NO_MOTION: (NoMotionError, "there was no motion, and so no action to learn"),
    Status.FULL: (ModelFullError, "the model is full; export one of a larger capacity"),
    Status.IO_FAILED: (ModelFileError, "its storage failed"),
    Status.BAD_BLOB: (ModelFileError, "the blob is damaged, or another model's"),
    Status.OLD_BLOB: (
        ModelFileError,
        "the blob is from an earlier export; import it, and export the result",
    ),
}


class Machine(Protocol):
    """Runs harness.c and the library."""

    storage: int  # the address of memory outside the chip's budget

    def address(self, symbol: str) -> int: ...
    def call(self, function: str, *arguments: int) -> int: ...
    def read(self, address: int, size: int) -> bytes: ...
    def write(self, address: int, data: bytes) -> None: ...


class Device:
    """With `by_rows`, it needs room for one row of a frame, not all of it."""

    def __init__(self, machine: Machine, *, by_rows: bool = False) -> None:
        self.machine, self._by_rows = machine, by_rows
        self._arena, self._incoming = machine.address("arena"), machine.address("incoming")
        self.call("init")

    def call(self, name: str, *arguments: int) -> int:
        return self.machine.call(f"edgeshot_{name}", self._arena, *arguments)

    def push(self, frame: np.ndarray, time_ms: int) -> tuple[int, int]:
        """Returns the classes whose events ended and started, or -1."""
        arguments = frame.shape[1], frame.shape[0], time_ms % (1 << 32)
        if self._by_rows:
            _check(self.call("begin_frame", *arguments))
            for row in frame:
                self.machine.write(self._incoming, row.tobytes())
                self.call("push_row", self._incoming)
        else:
            self.machine.write(self._incoming, frame.tobytes())
            _check(self.machine.call("push", *arguments))
        return self.call("ended"), self.call("started")

    def begin_enrolling(self) -> None:
        _check(self.call("begin_enrolling"))

    def end_enrolling(self, label: str) -> None:
        self.machine.write(self.machine.storage, label.encode(errors="surrogatepass") + b"\0")
        _check(self.call("end_enrolling", self.machine.storage))

    def scores(self) -> list[float]:
        return [
            (self.call("score", i) & TOTAL_MASS) / TOTAL_MASS
            for i in range(self.call("class_count"))
        ]

    def end_clip(self, labels: list[str]) -> Prediction:
        answer = self.machine.address("clip_label")
        if self.call("end_clip", answer) == Status.NO_MOTION:
            return Prediction.of_nothing(labels)
        known = struct.unpack("<i", self.machine.read(answer, 4))[0] >= 0
        return Prediction.of(labels, self.scores(), known=known)

    def save(self) -> bytes:
        _check(self.machine.call("save_to", self.machine.storage))
        size = head_of(self.machine.read(self.machine.storage, HEAD.itemsize)).size
        return self.machine.read(self.machine.storage, size + CHECKSUM.size)

    def restore(self, blob: bytes) -> None:
        self.machine.write(self.machine.storage, blob)
        _check(self.machine.call("restore_from", self.machine.storage))


def _check(status: int) -> None:
    if status:
        kind, cause = ERRORS[status]
        raise kind(f"on the chip: {cause}")
