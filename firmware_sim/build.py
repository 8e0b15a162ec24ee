"""Cross-compiling C for a core, with zig."""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import ziglang  # noqa: F401  (it is run, not called; without it, fail here)
from elftools.elf.elffile import ELFFile

from firmware_sim.boards import Core

FLASH, RAM = 0x1000_0000, 0x2000_0000
TARGETS = {
    "Cortex-M0+": ("thumb-freestanding-eabi", "cortex_m0plus"),
    "Cortex-M4": ("thumb-freestanding-eabi", "cortex_m4"),
    "Cortex-M7": ("thumb-freestanding-eabi", "cortex_m7"),
    "Cortex-M33": ("thumb-freestanding-eabi", "cortex_m33+dsp"),
    "RV32IMC": ("riscv32-freestanding-none", "generic_rv32+m+c"),
}
FLAGS = [
    "-std=c99",
    "-O2",
    "-g0",
    "-ffreestanding",
    "-ffunction-sections",
    "-fomit-frame-pointer",
    "-fno-unwind-tables",
    "-fno-unroll-loops",
]


class Symbol(NamedTuple):
    address: int
    size: int


@dataclass(frozen=True)
class Image:
    flash: bytes
    code_bytes: int
    stack_bytes: int  # at the bottom of RAM, so that an overflow leaves it and faults
    static_bytes: int  # all zero at the start
    symbols: dict[str, Symbol]
    stages: dict[str, range]  # the addresses of each one's code


def zig(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "ziglang", "cc", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"the cross-compiler failed: {done.stderr.strip()}")


def build(
    sources: Sequence[Path],
    core: Core,
    defines: Sequence[str],
    stages: Mapping[str, Sequence[str]],
    stack_bytes: int,
) -> Image:
    """Headers lie beside the first source. `stages` groups the sources, by their stems."""
    triple, cpu = TARGETS[core.emulated_as]
    flags = ["-target", triple, f"-mcpu={cpu}", *FLAGS]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        folder = Path(name)
        objects = [folder / f"{source.stem}.o" for source in sources]
        options = [*flags, f"-I{sources[0].parent}", *(f"-D{define}" for define in defines)]
        list(pool.map(lambda source, out: zig(*options, "-c", source, "-o", out), sources, objects))
        (folder / "map.ld").write_text(_linker_script(stages, stack_bytes))
        zig(
            *flags, *objects, f"-Wl,-T,{folder / 'map.ld'}", "-Wl,-e,_start", "-o", folder / "image"
        )
        elf = ELFFile(io.BytesIO((folder / "image").read_bytes()))

    table = elf.get_section_by_name(".symtab").iter_symbols()
    symbols = {each.name: Symbol(each["st_value"], each["st_size"]) for each in table}
    at = {name: symbol.address for name, symbol in symbols.items()}
    return Image(
        flash=elf.get_section_by_name(".text").data(),
        code_bytes=at["_end_text"] - FLASH,
        stack_bytes=stack_bytes,
        static_bytes=at["_end_ram"] - RAM - stack_bytes,
        symbols=symbols,
        stages={stage: range(at[f"_begin_{stage}"], at[f"_end_{stage}"]) for stage in stages},
    )


def _linker_script(stages: Mapping[str, Sequence[str]], stack_bytes: int) -> str:
    """Nothing calls the entry points, so all but the compiler's own library is kept."""
    placed = ""
    for stage, stems in stages.items():
        files = " ".join(f"KEEP(*/{stem}.o(.text*))" for stem in stems)
        placed += f"_begin_{stage} = .; {files} _end_{stage} = .;\n"
    return f"""SECTIONS {{
        .text {FLASH} : {{
            _start = .; . += 4;
            {placed}
            KEEP(*/harness.o(.text*)) *(.text*) _end_text = .;
            *(.rodata* .srodata*)
        }}
        .bss {RAM} (NOLOAD) : {{
            . += {stack_bytes}; KEEP(*/harness.o(.bss* .sbss*)) *(.bss* .sbss* COMMON) _end_ram = .;
        }}
        /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .eh_frame*) }}
    }}"""
