"""Run each kind of export as Xtensa code, and count it beside RV32IMC, which stands in for it.

    python -m tools.xtensa

It needs Debian's gcc-xtensa-lx106, picolibc-xtensa-lx106-elf and qemu-user-static. That compiler is
for the ESP8266. An ESP32 also has a wide multiply, min, max and loops that cost nothing, so its own
compiler should need fewer instructions than are counted here.
"""

from __future__ import annotations

import re
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, NamedTuple

from elftools.elf.elffile import ELFFile

import edgeshot
from benchmarks.harness import print_table
from edgeshot.firmware import export
from edgeshot.firmware.device import HARNESS, Device
from edgeshot.firmware.emulation import Chip
from edgeshot.firmware.program import ExportOptions, part_for
from edgeshot.synthetic import figures, marks, meters
from firmware_sim import BOARDS
from firmware_sim.build import FLAGS, zig

READ, WRITE, CALL = range(3)  # as in served.c
REQUEST = struct.Struct("<6I")
SERVER, ARITHMETIC = (
    Path(__file__).with_name(name) for name in ("served.c", "xtensa_arithmetic.c")
)
BOARD = BOARDS["esp32"]
LARGEST_FRAME_BYTES = 1 << 20


class Processor(NamedTuple):
    compile: Callable[..., object]
    qemu: list[str]


XTENSA = Processor(
    lambda *arguments: subprocess.check_call(
        [
            "xtensa-lx106-elf-gcc",
            "-nostartfiles",
            "-mlongcalls",
            "-Wl,-Ttext=0x400000",
            ARITHMETIC,
            *arguments,
        ]
    ),
    ["qemu-xtensa-static", "-cpu", "dc233c", "-xtensa-abi-call0"],
)
RV32IMC = Processor(
    lambda *arguments: zig(
        *("-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m+c"),
        *("-Wl,--no-gc-sections", "-g", *arguments),
    ),
    ["qemu-riscv32-static"],
)


class Process:
    """A `Machine` that is a program under QEMU, whose log gives the instructions that it ran."""

    def __init__(self, processor: Processor, program: Path) -> None:
        with program.open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
            self._addresses = {symbol.name: symbol["st_value"] for symbol in symbols}
        self.storage, pipe = self.address("storage"), subprocess.PIPE
        command = [*processor.qemu, "-d", "in_asm,exec,nochain", str(program)]
        self._process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        log: Any = self._process.stderr
        self._count = ThreadPoolExecutor(1).submit(instructions_in, log)

    def address(self, symbol: str) -> int:
        return int(self._addresses[symbol])

    def call(self, function: str, *arguments: int) -> int:
        self._ask(CALL, self.address(function), *arguments)
        return int(struct.unpack("<i", self._process.stdout.read(4))[0])

    def read(self, address: int, size: int) -> bytes:
        self._ask(READ, address, size)
        return bytes(self._process.stdout.read(size))

    def write(self, address: int, data: bytes) -> None:
        self._ask(WRITE, address, len(data), data=data)

    def end(self) -> int:
        """Return the instructions that it ran."""
        self._process.stdin.close()
        count = self._count.result()
        with self._process:
            return count

    def _ask(self, *words: int, data: bytes = b"") -> None:
        self._process.stdin.write(REQUEST.pack(*(*words, 0, 0, 0, 0)[:6]) + data)
        self._process.stdin.flush()


def instructions_in(log: IO[bytes]) -> int:
    """QEMU lists a block's instructions once, just before the first line that says that it ran."""
    sizes: dict[bytes, int] = {}
    total = listed = 0
    for line in log:
        if line.startswith(b"Trace"):
            if listed:
                sizes[line], listed = listed, 0
            total += sizes[line]
        elif re.match(rb"0x[0-9a-f]+:", line):
            listed += 1
    return total


def run(chip: Chip, example: Any, processor: Processor) -> tuple[edgeshot.Prediction, int]:
    """The chip's answer on that processor, and the instructions from switching on until it."""
    blob_bytes = export.blob_bytes_of(chip.program)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export.write(chip.program, chip.options, folder)
        defines = [f"-DINCOMING_BYTES={LARGEST_FRAME_BYTES}", f"-DSTORAGE_BYTES={4 * blob_bytes}"]
        sources = [*sorted(folder.glob("src/*.c")), HARNESS, SERVER]
        flags = [flag for flag in FLAGS if flag != "-g0"]
        processor.compile(*flags, *defines, f"-I{folder / 'src'}", *sources, "-o", folder / "a")
        process = Process(processor, folder / "a")
        chip.device = Device(process, blob_bytes)  # whose first call waits for QEMU to load it
    return chip.predict(example), process.end()


def jobs() -> Iterator[tuple[Any, Any]]:
    """A model of each kind, and something to show it."""
    actions = edgeshot.ActionRecognizer(budget=BOARD.name)
    actions.enroll_many({move: [figures.render(move, 0)] for move in ("walk", "wave")})
    yield actions, figures.render("wave", 1)
    pictures = edgeshot.ImageRecognizer()
    pictures.enroll_many({mark: [marks.draw(mark, 0)] for mark in marks.MARKS})
    yield pictures, marks.draw("tick", 1)
    yield edgeshot.MeterReader(meters.drums(204_171), meters.marks(6), 6), meters.drums(385_692)


def compared(model: Any, example: Any) -> tuple[str | None, int, int]:
    """Its label, and its instructions as Xtensa and as RV32IMC. Every score must be the same."""
    chip = part_for(model, "emulation").CHIP.for_examples(model, BOARD, ExportOptions(), [example])
    emulated = chip.predict(example)
    (first, xtensa), (second, riscv) = (run(chip, example, each) for each in (XTENSA, RV32IMC))
    if not first == second == emulated:
        raise SystemExit(f"the processors disagree: {first}, {second}, {emulated}")
    return first.label, xtensa, riscv


def main() -> None:
    results = ((model.kind, *compared(model, example)) for model, example in jobs())
    print_table(
        ["Kind", "Label", "Xtensa, million instructions", "RV32IMC", "Ratio"],
        (
            [kind, label, f"{xtensa / 1e6:.1f}", f"{riscv / 1e6:.1f}", f"{xtensa / riscv:.2f}"]
            for kind, label, xtensa, riscv in results
        ),
    )


if __name__ == "__main__":
    main()
