"""Boards, and what work costs on their cores."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB
SEARCH_MULTIPLY_ADDS = 64 * 1024  # in the search that `Core.search_instructions` was counted on
# No compiler for Xtensa comes with the emulator, so the nearest simple core is run in its place.
STAND_INS = {"Xtensa LX6": "RV32IMC", "Xtensa LX7": "RV32IMC"}


@dataclass(frozen=True)
class Core:
    name: str
    search_instructions: int  # for the best of 1,024 dot products of 64 int8 values
    cycles_per_instruction: float  # an assumption: loads, branches and flash waits take longer

    @property
    def emulated_as(self) -> str:
        return STAND_INS.get(self.name, self.name)

    def priced_as(self, cores: Container[str]) -> str:
        """Which of these its work is priced as. Arm's larger cores run much the M4's code."""
        return self.emulated_as if self.emulated_as in cores else "Cortex-M4"

    def instructions(self, multiply_adds: float) -> int:
        """The instructions that so many int8 multiply-adds take in tuned code, loads included."""
        return round(multiply_adds * self.search_instructions / SEARCH_MULTIPLY_ADDS)


CORTEX_M0 = Core("Cortex-M0+", 371_000, 1.5)
CORTEX_M4 = Core("Cortex-M4", 80_000, 1.5)
CORTEX_M33 = Core("Cortex-M33", 80_000, 1.4)
CORTEX_M7 = Core("Cortex-M7", 80_000, 1.0)
RV32IMC = Core("RV32IMC", 250_000, 1.4)
# Their cycles are for each of the stand-in's instructions, and allow one and a half of Xtensa's for
# it. `tools/xtensa.py` counts somewhat more, with a compiler that lacks some of an ESP32's.
XTENSA_LX6, XTENSA_LX7 = (Core(name, 250_000, 2.1) for name in STAND_INS)
# NEON's smlal does 3.6 multiply-adds an instruction.
CORTEX_A53, CORTEX_A57, CORTEX_A72 = (Core(f"Cortex-A{n}", 18_200, 1.0) for n in (53, 57, 72))


@dataclass(frozen=True)
class Board:
    """A budget. Its RAM is the largest block that the vendor's SDK leaves; the manual says why.

    `flash_bytes` is None where storage is no limit, as with an SD card.
    """

    name: str
    core: Core
    mhz: float
    ram_bytes: int
    flash_bytes: int | None
    psram_bytes: int = 0  # a second, slower RAM, behind a cache
    psram_mb_per_second: float = 0  # that the cache moves to or from it

    @property
    def is_microcontroller(self) -> bool:
        return not self.core.name.startswith("Cortex-A")

    def cpu_load(self, instructions_per_second: float) -> float:
        """The share of one core that this rate takes; 1 is all of it."""
        return instructions_per_second * self.core.cycles_per_instruction / (self.mhz * 1e6)

    def psram_waits(self, moved_bytes: float) -> int:
        """The instructions that could have run while the cache moved so many bytes."""
        if not self.psram_bytes:
            return 0
        cycles = moved_bytes * self.mhz / self.psram_mb_per_second
        return round(cycles / self.core.cycles_per_instruction)


BOARDS = {
    board.name: board
    for board in (
        Board("rp2040", CORTEX_M0, 125, 240 * KIB, 2 * MIB),
        Board("rp2350", CORTEX_M33, 150, 480 * KIB, 4 * MIB),
        Board("nrf52840", CORTEX_M4, 64, 192 * KIB, 1 * MIB),
        Board("stm32f411", CORTEX_M4, 100, 112 * KIB, 512 * KIB),
        Board("stm32h743", CORTEX_M7, 480, 480 * KIB, 2 * MIB),
        Board("openmv-h7", CORTEX_M7, 480, 192 * KIB, 1664 * KIB),
        Board("esp32", XTENSA_LX6, 240, 108 * KIB, 4 * MIB, 2 * MIB, 20),
        Board("esp32s3", XTENSA_LX7, 240, 192 * KIB, 4 * MIB, 2 * MIB, 45),
        Board("esp32c3", RV32IMC, 160, 192 * KIB, 4 * MIB),
        Board("esp32p4", RV32IMC, 360, 376 * KIB, 16 * MIB, 8 * MIB, 45),
        Board("pi-zero2", CORTEX_A53, 1000, 512 * MIB, None),
        Board("pi4", CORTEX_A72, 1500, 1 * GIB, None),  # the smallest variant
        Board("jetson-nano", CORTEX_A57, 1430, 4 * GIB, None),
    )
}


def custom_board(ram_bytes: int, mhz: float) -> Board:
    """A Cortex-M4 with this RAM and clock."""
    return Board("custom", CORTEX_M4, mhz, ram_bytes, None)
