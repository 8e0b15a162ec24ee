"""Calling the functions of a firmware image on an emulated core, and counting what they run."""

from __future__ import annotations

import ctypes
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv
from unicorn.unicorn_py3.unicorn import uclib

from firmware_sim.boards import Board
from firmware_sim.build import FLASH, RAM, Image, zig
from firmware_sim.machine import OutOfRamError

STORAGE, STORAGE_BYTES = 0x6000_0000, 32 << 20
PAINT = b"\xa5"  # fills the stack at the start; what is overwritten shows how deep it went
ARM_MODELS = {
    "Cortex-M0+": arm.UC_CPU_ARM_CORTEX_M0,
    "Cortex-M4": arm.UC_CPU_ARM_CORTEX_M4,
    "Cortex-M7": arm.UC_CPU_ARM_CORTEX_M7,
    "Cortex-M33": arm.UC_CPU_ARM_CORTEX_M33,
}


class _Counter(ctypes.Structure):
    """The struct `counter` of counter.c."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("flash", "stages", "known", "totals")),
        *((name, ctypes.c_uint32) for name in ("base", "is_thumb", "stage")),
    )


class Emulator:
    """Only the board's RAM is mapped, so that an access outside it faults.

    An image too large for the board gets what it needs, so that its work can still be counted.
    """

    storage = STORAGE  # outside the budget, as external flash would be

    def __init__(self, image: Image, board: Board) -> None:
        self.image, self._thumb = image, board.core.name in ARM_MODELS
        if self._thumb:
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._cpu.ctl_set_cpu_model(ARM_MODELS[board.core.name])
            self._arguments = (
                arm.UC_ARM_REG_R0,
                arm.UC_ARM_REG_R1,
                arm.UC_ARM_REG_R2,
                arm.UC_ARM_REG_R3,
            )
            self._stack, self._link = arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR
        else:
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self._arguments = (
                riscv.UC_RISCV_REG_A0,
                riscv.UC_RISCV_REG_A1,
                riscv.UC_RISCV_REG_A2,
                riscv.UC_RISCV_REG_A3,
            )
            self._stack, self._link = riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_RA
        page = 1024 if self._thumb else 4096  # unicorn maps whole pages of this size
        ram = max(min(board.ram_bytes, STORAGE - RAM), image.stack_bytes + image.static_bytes)
        flash = max(board.flash_bytes or 0, len(image.flash))
        for start, size, access in (
            (FLASH, flash, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC),
            (RAM, ram, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE),
            (STORAGE, STORAGE_BYTES, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE),
        ):
            self._cpu.mem_map(start, -(-size // page) * page, access)
        self.write(FLASH, image.flash)
        self.write(RAM, PAINT * image.stack_bytes)
        self._start_counting()

    def address(self, symbol: str) -> int:
        return self.image.symbols[symbol].address

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._cpu.mem_write(address, data)

    def call(self, function: str, *arguments: int) -> int:
        """Up to four words in, and a signed one out."""
        for register, value in zip(self._arguments, arguments, strict=False):
            self._cpu.reg_write(register, value & 0xFFFFFFFF)
        self._cpu.reg_write(self._stack, RAM + self.image.stack_bytes)
        self._cpu.reg_write(self._link, FLASH | self._thumb)
        try:
            self._cpu.emu_start(self.address(function), FLASH)
        except unicorn.UcError as error:
            raise OutOfRamError(f"{function} faulted: {error}") from None
        return ctypes.c_int32(self._cpu.reg_read(self._arguments[0])).value

    def take_counts(self) -> Counter[str]:
        """Instructions by stage, since this was last called."""
        counts = Counter(dict(zip(self.image.stages, self._totals[1:], strict=True)))
        ctypes.memset(self._totals, 0, ctypes.sizeof(self._totals))
        return counts

    def deepest_stack(self) -> int:
        return len(self.read(RAM, self.image.stack_bytes).lstrip(PAINT))

    def _start_counting(self) -> None:
        halfwords = self.image.code_bytes // 2 + 1
        stages = (ctypes.c_uint8 * halfwords)()
        for index, code in enumerate(self.image.stages.values(), 1):
            first, count = (code.start - FLASH) // 2, len(code) // 2
            stages[first : first + count] = [index] * count
        self._totals = (ctypes.c_uint64 * (len(self.image.stages) + 1))()
        flash = ctypes.create_string_buffer(self.image.flash)
        tables: tuple[Any, ...] = flash, stages, (ctypes.c_uint32 * halfwords)(), self._totals
        self._tables = tables  # kept alive for the hook
        self._counter = _Counter(*map(ctypes.addressof, tables), FLASH, self._thumb, 1)
        span = ctypes.c_uint64(FLASH), ctypes.c_uint64(FLASH + self.image.code_bytes - 1)
        # unicorn's Python layer takes only Python callbacks, so its C call is made directly.
        status = uclib.uc_hook_add(
            self._cpu._uch,
            ctypes.byref(ctypes.c_size_t()),
            unicorn.UC_HOOK_BLOCK,
            ctypes.cast(_counter_library().count_block, ctypes.c_void_p),
            ctypes.byref(self._counter),
            *span,
        )
        if status:
            raise unicorn.UcError(status)


@cache
def _counter_library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        library = Path(folder, "counter.so")
        zig(
            "-O2",
            "-shared",
            "-nostdlib",
            "-ffreestanding",
            Path(__file__).with_name("counter.c"),
            "-o",
            library,
        )
        return ctypes.CDLL(str(library))
