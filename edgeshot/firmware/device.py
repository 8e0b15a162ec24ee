"""The C library's calls, made on an emulated chip or on any stand-in for one."""

from __future__ import annotations

import struct
from typing import Protocol

import numpy as np

from edgeshot.errors import EdgeshotError, InputError, ModelFileError, ModelFullError, NoMotionError
from edgeshot.firmware.blob import CHECKSUM, HEAD, head_of
from edgeshot.results import Prediction
from edgeshot.sparse.histogram import TOTAL_MASS

NO_MOTION = 3
# By the values of `edgeshot_error`.
ERRORS: dict[int, tuple[type[EdgeshotError], str]] = {
    1: (
        InputError,
        "a new label has 1 to 21 bytes and is not blank; a frame has at most 8 megapixels",
    ),
    2: (InputError, "a call out of order"),
    NO_MOTION: (NoMotionError, "no motion, so no action to learn"),
    4: (ModelFullError, "the model is full; export one of a larger capacity"),
    5: (ModelFileError, "its storage failed"),
    6: (ModelFileError, "the blob is damaged, or another model's"),
    7: (ModelFileError, "the blob is from an earlier export; import it, and export the result"),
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
        if self.call("end_clip", answer) == NO_MOTION:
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
