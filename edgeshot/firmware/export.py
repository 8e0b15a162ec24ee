"""A model as a C library: the runtime's files, and those generated for the model."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from edgeshot import store
from edgeshot.common.checks import PathLike, as_path
from edgeshot.errors import BudgetError, EmptyModelError, InputError
from edgeshot.firmware import prefix as prefixes
from edgeshot.firmware.generated import (
    ARDUINO_PROPERTIES,
    CONFIG,
    NOTICE,
    NOTICE_START,
    blob_bytes_of,
    files_for,
)
from edgeshot.firmware.program import (
    PACKAGE,
    SHARED_SOURCES,
    ExportOptions,
    Program,
    board_of,
    part_for,
)
from edgeshot.model import boards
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
    psram_bytes: int = 0  # of `ram`, those that lie outside the chip

    @classmethod
    def of(cls, program: Program, options: ExportOptions) -> Exported:
        blob_bytes = 0 if options.recognise_only else blob_bytes_of(program)
        needs = program.ram, program.flash_bytes, blob_bytes, program.frame_size
        return cls(*needs, program.cuts, program.costs, boards.psram_of(program.ram, program.board))

    @property
    def ram_bytes(self) -> int:
        """Inside the chip."""
        return sum(self.ram.values()) - self.psram_bytes


def export_c(
    model: Any,
    folder: PathLike,
    *,
    board: str | Board | None = None,
    capacity: int | None = None,
    recognise_only: bool = False,
    camera_crops: bool = False,
    prefix: str | None = None,
) -> Exported:
    """Write the library to a new folder, or over the `src/` of an earlier export.

    With `board`, the library is fitted to its budget, and the model stays as it is. `capacity` is
    room for examples. With `recognise_only`, the model stays in flash and cannot change. With
    `camera_crops`, frames arrive with the model's crop already applied. A `prefix` such as "gate"
    goes before every name, as in `gate_edgeshot_init`.
    """
    folder = as_path(folder)
    options = ExportOptions.checked(board, capacity)._replace(
        recognise_only=recognise_only, camera_crops=camera_crops
    )
    program = program_of(model, options)
    write(program, options, folder, prefixes.checked(prefix))
    return Exported.of(program, options)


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
    rules = [*model.rules()[: len(program.labels)], model.usual_rule()]
    return replace(program, rules=rules, board=board_of(model, options))


def sources_of(program: Program, options: ExportOptions) -> dict[str, str]:
    """The text of each of the library's C files, by its name."""
    paths = *SHARED_SOURCES, *program.sources, *sorted(LIBRARY.glob("src/*.[ch]"))
    return files_for(program, options) | {path.name: NOTICE + path.read_text() for path in paths}


def write(program: Program, options: ExportOptions, folder: Path, prefix: str = "") -> None:
    is_export = (folder / "src" / f"{prefix}{CONFIG}").is_file()
    if folder.exists() and not is_export and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            f"{folder} holds other files; give a new folder, or an export with the same prefix"
        )

    def placed(files: dict[Path, str]) -> dict[Path, str]:
        return {
            folder / path: prefixes.renamed(path.name, text, prefix) for path, text in files.items()
        }

    sources = sources_of(program, options)
    files = {Path("src", prefix + name): text for name, text in sources.items()}
    write_files(placed(files | {Path("library.properties"): ARDUINO_PROPERTIES}), placed(_extras()))


def _extras() -> dict[Path, str]:
    """The library's examples and build files, which a user may change."""
    paths = (path.relative_to(LIBRARY) for path in sorted(LIBRARY.rglob("*")) if path.is_file())
    return {
        path: (LIBRARY / path).read_text()
        for path in paths
        if not {"src", "__pycache__"} & {*path.parts}
    }


def write_files(files: dict[Path, str], unless_there: dict[Path, str]) -> None:
    """Beside the first of them, delete any other C that an earlier export wrote."""
    folder = next(iter(files)).parent
    shipped = {
        path.name
        for path in PACKAGE.rglob("*.[ch]")
        if not {"library", "component"} & {*path.relative_to(PACKAGE).parts}
    }
    try:
        wanted = {path: text for path, text in unless_there.items() if not path.exists()}
        for path, text in (files | wanted).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            store.write(path, text.encode())
        for stale in {*folder.glob("*.[ch]")} - files.keys():
            if (
                stale.name in shipped
                or RETIRED.fullmatch(stale.name)
                or stale.read_bytes().startswith(NOTICE_START.encode())
            ):
                stale.unlink()
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot write: {error.strerror}") from None
