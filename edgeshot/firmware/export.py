"""A model of actions as a C library: the runtime's files, and those generated for the model."""

from __future__ import annotations

import zlib
from importlib import import_module
from math import isqrt
from pathlib import Path
from typing import Any

from edgeshot import store
from edgeshot.actions import arena, learner
from edgeshot.actions.core import Core
from edgeshot.actions.recognizer import ActionRecognizer
from edgeshot.actions.saved import Snapshot
from edgeshot.checks import PathLike, as_path, require_model
from edgeshot.errors import EmptyModelError, InputError
from edgeshot.firmware import blob, c_source
from edgeshot.media.crop import WHOLE
from edgeshot.motion import scene
from edgeshot.sparse.integers import random_state

LIBRARY = Path(__file__).with_name("library")
KERNEL_FOLDERS = [LIBRARY.parents[1] / package for package in ("sparse", "motion")]
CONFIG = "edgeshot_config.h"
NOTICE = "/* Written by `edgeshot export`, which will replace it. */\n"


def export_c(
    model: ActionRecognizer,
    folder: PathLike,
    *,
    recognise_only: bool = False,
    camera_crops: bool = False,
) -> None:
    """Write the library to a new folder, or over the `src/` of an earlier export.

    With `recognise_only`, the model stays in flash and cannot change. With `camera_crops`, frames
    arrive with the model's crop already applied.
    """
    require_model(model, "actions", "be exported to C")
    folder = as_path(folder)
    snapshot = model.snapshot("be exported to C")
    if recognise_only and not snapshot.labels:
        raise EmptyModelError("the model has no classes, and such a chip cannot learn; enroll one")
    switches = {"RECOGNISE_ONLY": recognise_only, "CAMERA_CROPS": camera_crops}
    state = _state(snapshot.core, recognise_only)
    generated = {
        CONFIG: _config(snapshot, switches, state),
        "edgeshot_constants.h": _constants(),
        "edgeshot_state.h": state,
        "edgeshot_model.c": _model(snapshot.core, snapshot.labels),
    }
    try:
        _write({name: NOTICE + text for name, text in generated.items()}, folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror}") from None


def _write(generated: dict[str, str], folder: Path) -> None:
    is_export = (folder / "src" / CONFIG).is_file()
    if folder.exists() and not is_export and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds other files; give a new folder, or an earlier export")
    files = {folder / "src" / name: text for name, text in generated.items()}
    files |= {folder / "src" / source.name: source.read_text() for source in _kernels("*.[ch]")}
    for source in sorted(path for path in LIBRARY.rglob("*") if path.is_file()):
        name = source.relative_to(LIBRARY)
        if name.is_relative_to("src") or not (folder / name).exists():
            files[folder / name] = source.read_text()
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        store.write(path, text.encode())


def _kernels(pattern: str) -> list[Path]:
    return sorted(path for folder in KERNEL_FOLDERS for path in folder.glob(pattern))


def _config(model: Snapshot, switches: dict[str, bool], state: str) -> str:
    core, recipe, recognise_only = model.core, model.core.recipe, switches["RECOGNISE_ONLY"]
    crop = WHOLE if switches["CAMERA_CROPS"] else model.crop or WHOLE
    sizes = arena.sizes_of(recipe, core.capacity, recognise_only=recognise_only)
    layout = zlib.crc32(repr((sizes, switches, state)).encode())
    crop_names = (f"CROP_{side}" for side in ("LEFT", "TOP", "RIGHT", "BOTTOM"))
    sections: dict[str, dict[str, Any]] = {
        "The lengths of the arena's arrays.": sizes,
        "The model's recipe.": {
            "CELLS_BY_SCALE": c_source.braced(recipe.cells_by_scale()),
            "WINDOW": recipe.window,
            "CELL_SIDE": isqrt(sizes["CELL_PIXELS"]),
            "REACH": recipe.reach,
            "MATCHES_PER_SECOND": recipe.matches_per_second,
            "PATCHES_PER_SECOND": recipe.patches_per_second,
            "PROBES": recipe.probes,
            "PASSES": recipe.passes,
            "RANDOM_STATE": random_state(core.seed),
        },
        "The frame size that the model's budget planned for; 0 if it has none.": {
            "PLANNED_FRAME_PIXELS": recipe.frame_pixels
        },
        "The part of a frame to look at, in millionths of its sides.": dict(
            zip(crop_names, crop.in_millionths(), strict=True)
        ),
        "What was exported, by which a blob is known to suit it.": {
            "EXPORTED_CLASSES": len(model.labels),
            "MODEL_ID": blob.model_id_of(model),
            "EXPORTED_STATE": model.states[-1].checksum,
            "EXPORTED_SEQUENCE": model.states[-1].sequence,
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


def _constants() -> str:
    """Those of each module that has a twin in C."""
    twins = [f"edgeshot.{path.parent.name}.{path.stem}" for path in _kernels("*.c")]
    states = [f"edgeshot.{folder.name}.state" for folder in KERNEL_FOLDERS]
    modules = [*map(import_module, states + twins), scene, arena, learner, blob]
    body = c_source.defines(c_source.constants_of(modules))
    return c_source.header("edgeshot_constants.h", "The Python modules explain these.", body)


def _state(core: Core, recognise_only: bool) -> str:
    sizes = arena.sizes_of(core.recipe, core.capacity, recognise_only=recognise_only)
    includes = f'#include <stddef.h>\n#include <stdint.h>\n\n#include "{CONFIG}"\n'
    structs = c_source.typedefs(arena.Arena, sizes, learning=not recognise_only)
    body = "\n".join([includes, *structs, *c_source.typedefs(blob.BlobHead, sizes, learning=True)])
    purpose = "The arena. It is here so that its size is a constant; its fields are private."
    return c_source.header("edgeshot_state.h", purpose, body)


def _model(core: Core, labels: list[str]) -> str:
    tables = core.learnt._asdict() | {"header": core.learnt.header[0]}
    for name in (*core.EXAMPLE_TABLES, "classes"):  # C fills the unused rows with zeros
        tables[name] = tables[name][: max(len(core.class_ids), 1)]
    encoded = [label.encode(errors="surrogatepass") for label in labels]
    rows = "".join(f"    {{{c_source.string(label)}, {len(label)}}},\n" for label in encoded)
    return (
        '#include "edgeshot_internal.h"\n\n'
        f"const es_exported_label edgeshot_exported_labels[] = {{\n{rows}    {{NULL, 0}}}};\n\n"
        f"const es_learnt edgeshot_exported =\n{c_source.initialiser(tables)};\n"
    )
