"""A model as a C library: the runtime's files, and those generated for the model."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from edgeshot import store
from edgeshot.common.checks import PathLike, as_path
from edgeshot.errors import BudgetError, EmptyModelError, InputError
from edgeshot.firmware.generated import (
    ARDUINO_PROPERTIES,
    CONFIG,
    NOTICE_START,
    blob_bytes_of,
    files_for,
)
from edgeshot.firmware.program import (
    PACKAGE,
    SHARED_SOURCES,
    ExportOptions,
    Program,
    part_for,
)
from edgeshot.model.kind import has
from firmware_sim import Board

LIBRARY = Path(__file__).with_name("library")
# An export of 0.2.0 had these files, with no notice. Left beside today's, they would not compile.
RETIRED = re.compile(
    r"(bag|blobs|blocks|change|coder|examples|flow|following|framing|histogram|learning|mirroring"
    r"|movers|patches|places|rigour|shake|shrink|spotting|stream|window|zones"
    r"|alignment|face|features|guard|network|reading|row|watcher)\.c"
    r"|edgeshot_(meter|motion|movers|sparse)\.h"
)


class Exported(NamedTuple):
    """What an export needs, in bytes, and what fitting it to a board gave up."""

    ram: dict[str, int]  # by what it holds; the incoming frame is 0 if none was planned for
    flash_bytes: int
    blob_bytes: int  # the most that one save writes; 0 if it only recognises
    frame_size: tuple[int, int]
    cuts: dict[str, dict[str, int]]  # each value, "from" and "to"
    costs: list[str]  # in sentences

    @property
    def ram_bytes(self) -> int:
        return sum(self.ram.values())


def export_c(
    model: Any,
    folder: PathLike,
    *,
    board: str | Board | None = None,
    capacity: int | None = None,
    recognise_only: bool = False,
    camera_crops: bool = False,
) -> Exported:
    """Write the library to a new folder, or over the `src/` of an earlier export.

    With `board`, the library is fitted to its budget, and the model stays as it is. `capacity` is
    room for examples. With `recognise_only`, the model stays in flash and cannot change. With
    `camera_crops`, frames arrive with the model's crop already applied.
    """
    folder = as_path(folder)
    options = ExportOptions.checked(board, capacity)._replace(
        recognise_only=recognise_only, camera_crops=camera_crops
    )
    program = program_of(model, options)
    write(program, options, folder)
    blob_bytes = 0 if recognise_only else blob_bytes_of(program)
    return Exported(
        program.ram,
        program.flash_bytes,
        blob_bytes,
        program.frame_size,
        program.cuts,
        program.costs,
    )


def program_of(model: Any, options: ExportOptions) -> Program:
    program: Program = part_for(model, "program").program_of(model, options)
    if options.recognise_only and has(model, "classes") and not program.labels:
        raise EmptyModelError("the model has no classes, and such a chip cannot learn; enroll one")
    flash = options.board.flash_bytes if options.board and options.capacity else None
    needed = program.flash_bytes + 2 * blob_bytes_of(program) * (not options.recognise_only)
    if flash and needed > flash:
        raise BudgetError(
            f"with two slots of that capacity it needs {needed // 1024}K of flash, and the board"
            f" has {flash // 1024}K"
        )
    return replace(program, rules=[*model.rules()[: len(program.labels)], model.usual_rule()])


def write(program: Program, options: ExportOptions, folder: Path) -> None:
    files = files_for(program, options)
    files |= {path.name: path.read_text() for path in [*SHARED_SOURCES, *program.sources]}
    try:
        _write(files, folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror}") from None


def _write(sources: dict[str, str], folder: Path) -> None:
    is_export = (folder / "src" / CONFIG).is_file()
    if folder.exists() and not is_export and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds other files; give a new folder, or an earlier export")
    files = {folder / "src" / name: text for name, text in sources.items()}
    files[folder / "library.properties"] = ARDUINO_PROPERTIES
    for source in sorted(path for path in LIBRARY.rglob("*") if path.is_file()):
        name = source.relative_to(LIBRARY)
        is_wanted = name.is_relative_to("src") or not (folder / name).exists()
        if is_wanted and "__pycache__" not in name.parts:
            files[folder / name] = source.read_text()
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        store.write(path, text.encode())
    shipped = {path.name for path in PACKAGE.rglob("*.[ch]") if LIBRARY not in path.parents}
    for stale in {*(folder / "src").glob("*.[ch]")} - files.keys():
        if (
            stale.name in shipped
            or RETIRED.fullmatch(stale.name)
            or stale.read_bytes().startswith(NOTICE_START.encode())
        ):
            stale.unlink()
