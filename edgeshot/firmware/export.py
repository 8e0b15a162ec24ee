"""A model as a C library: the runtime's files, and those generated for the model."""

from __future__ import annotations

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from edgeshot import chip, settings, store
from edgeshot.checks import PathLike, as_path
from edgeshot.errors import BudgetError, EmptyModelError, InputError
from edgeshot.firmware import blob, c_source
from edgeshot.firmware.program import KINDS, PACKAGE, SHARED_SOURCES, Program, Wishes, part_for
from edgeshot.layout import dtype_of
from edgeshot.media.crop import WHOLE
from firmware_sim import Board

LIBRARY = Path(__file__).with_name("library")
CONFIG = "edgeshot_config.h"
NOTICE = "/* Written by `edgeshot export`, which will replace it. */\n"
SAVED_ANCESTORS = 2  # that a chip's own blob names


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
    wishes = Wishes.checked(board, capacity)._replace(
        recognise_only=recognise_only, camera_crops=camera_crops
    )
    program = program_of(model, wishes)
    write(program, wishes, folder)
    blob_bytes = 0 if recognise_only else blob_bytes_of(program)
    return Exported(
        program.ram,
        program.flash_bytes,
        blob_bytes,
        program.frame_size,
        program.cuts,
        program.costs,
    )


def program_of(model: Any, wishes: Wishes) -> Program:
    program: Program = part_for(model, "program").program_of(model, wishes)
    if wishes.recognise_only and model.has_classes and not program.labels:
        raise EmptyModelError("the model has no classes, and such a chip cannot learn; enroll one")
    flash = wishes.board.flash_bytes if wishes.board and wishes.capacity else None
    needed = program.flash_bytes + 2 * blob_bytes_of(program) * (not wishes.recognise_only)
    if flash and needed > flash:
        raise BudgetError(
            f"with two slots of that capacity it needs {needed // 1024}K of flash, and the board"
            f" has {flash // 1024}K"
        )
    return replace(program, rules=[*model.rules()[: len(program.labels)], model.settings().rule()])


def write(program: Program, wishes: Wishes, folder: Path) -> None:
    switches = {"RECOGNISE_ONLY": wishes.recognise_only, "CAMERA_CROPS": wishes.camera_crops}
    state = _state(program, wishes.recognise_only)
    constants = c_source.defines(
        {**c_source.constants_of([chip, blob, settings]), **program.constants}
    )
    generated = {
        CONFIG: _config(program, switches, state),
        "edgeshot_constants.h": c_source.header(
            "edgeshot_constants.h", "The Python modules explain these.", constants
        ),
        "edgeshot_state.h": state,
        "edgeshot_model.c": _model(program, wishes.camera_crops),
    }
    files = {name: NOTICE + text for name, text in generated.items()}
    files |= {path.name: path.read_text() for path in [*SHARED_SOURCES, *program.sources]}
    try:
        _write(files, folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror}") from None


def blob_bytes_of(program: Program) -> int:
    """The most that a chip's save writes."""
    longest = max([chip.LABEL_BYTES - 1, *(len(blob.encoded(each)) for each in program.labels)])
    labels = program.sizes["CAPACITY"] * (blob.LABEL_LENGTH.size + longest)
    learnt = dtype_of(program.arena, program.sizes)["learnt"].itemsize
    words = (SAVED_ANCESTORS + 1) * blob.CHECKSUM.size
    return blob.HEAD.itemsize + words + learnt + labels + program.trailer_room


def _write(sources: dict[str, str], folder: Path) -> None:
    is_export = (folder / "src" / CONFIG).is_file()
    if folder.exists() and not is_export and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds other files; give a new folder, or an earlier export")
    files = {folder / "src" / name: text for name, text in sources.items()}
    for source in sorted(path for path in LIBRARY.rglob("*") if path.is_file()):
        name = source.relative_to(LIBRARY)
        is_wanted = name.is_relative_to("src") or not (folder / name).exists()
        if is_wanted and "__pycache__" not in name.parts:
            files[folder / name] = source.read_text()
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        store.write(path, text.encode())
    kernels = {
        folder / "src" / path.name
        for path in PACKAGE.rglob("*.[ch]")
        if LIBRARY not in path.parents
    }
    for of_another_kind in kernels - files.keys():
        of_another_kind.unlink(missing_ok=True)


def _config(program: Program, switches: dict[str, bool], state: str) -> str:
    layout = zlib.crc32(repr((program.sizes, switches, state)).encode())
    sections: dict[str, Any] = {
        "The model's kind.": {kind.upper(): int(kind == program.kind) for kind in KINDS.values()},
        "The camera's mode that was planned for.": dict(
            zip(("FRAME_WIDTH", "FRAME_HEIGHT"), program.frame_size, strict=True)
        ),
        "The most that a save writes.": {"BLOB_BYTES": blob_bytes_of(program)},
        "The lengths of the arena's arrays.": program.sizes,
        "The model's settings.": {**program.settings, "CROPS": len(program.crops)},
        "What was exported, by which a blob is known to suit it.": {
            "EXPORTED_CLASSES": len(program.labels),
            "MODEL_ID": program.model_id,
            "EXPORTED_STATE": program.state.checksum,
            "EXPORTED_SEQUENCE": program.state.sequence,
        },
        "Only a library built for this very arena has a function of this name.": {
            "LINK_CHECK": f"edgeshot_rebuild_all_with_one_export_{layout:08x}"
        },
    }
    parts = [_switch(name, is_on) for name, is_on in switches.items()]
    parts += [f"/* {title} */\n{c_source.defines(v, 'EDGESHOT_')}" for title, v in sections.items()]
    return c_source.header(CONFIG, "All that depends on the model.", "\n".join(parts))


def _switch(name: str, is_on: bool) -> str:
    """Every file then agrees on it. One that differed would have another idea of the arena."""
    macro, option = f"EDGESHOT_{name}", "--" + name.lower().replace("_", "-")
    if is_on:
        return f"#undef {macro}\n#define {macro} 1 /* exported with {option} */\n"
    return (
        f'#ifdef {macro}\n#error "Do not define {macro}. Export with {option} instead."\n#endif\n'
    )


def _state(program: Program, recognise_only: bool) -> str:
    includes = f'#include <stddef.h>\n#include <stdint.h>\n\n#include "{CONFIG}"\n'
    structs = c_source.typedefs(program.arena, program.sizes, learning=not recognise_only)
    body = "\n".join([includes, *structs, *c_source.typedefs(blob.BlobHead, {}, learning=True)])
    purpose = "The arena. It is here so that its size is a constant; its fields are private."
    return c_source.header("edgeshot_state.h", purpose, body)


def _model(program: Program, camera_crops: bool) -> str:
    texts = [(c_source.string(text), len(text)) for text in map(blob.encoded, program.labels)]
    labels = "".join(
        f"    {c_source.braced([*text, c_source.braced(rule)])},\n"
        for text, rule in zip([*texts, ("NULL", 0)], program.rules, strict=True)
    )
    regions = ""
    for name, crop in program.crops.items():
        edges = (WHOLE if camera_crops else crop or WHOLE).in_millionths()
        text = "NULL" if name is None else c_source.string(blob.encoded(name))
        regions += f"    {c_source.braced([text, *edges])},\n"
    return (
        f"{program.tables}\n"
        f"const es_exported_label edgeshot_exported_labels[] = {{\n{labels}}};\n\n"
        f"const es_region edgeshot_regions[] = {{\n{regions}}};\n\n"
        f"const es_learnt edgeshot_exported =\n{c_source.initialiser(program.learnt)};\n"
    )
