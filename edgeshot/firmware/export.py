"""A model of actions as a C library: the runtime's files, and two that hold the model."""

from __future__ import annotations

import textwrap
from pathlib import Path

import numpy as np

from edgeshot import store
from edgeshot.actions.core import Core
from edgeshot.actions.recognizer import ActionRecognizer
from edgeshot.checks import PathLike, as_path, require_model
from edgeshot.errors import InputError
from edgeshot.firmware import blob
from edgeshot.media.crop import WHOLE, Crop
from edgeshot.sparse.integers import random_state

LIBRARY = Path(__file__).with_name("library")
CONFIG = "src/edgeshot_config.h"
NOTICE = "/* Written by `edgeshot export`, which will replace it. */\n"
MOST_CELLS = 2048  # past this, the largest scale no longer fits EDGESHOT_MAX_SIDE


def export_c(model: ActionRecognizer, folder: PathLike) -> None:
    """Exporting again replaces `src/`, and leaves the other files as the user has them."""
    require_model(model, "actions", "be exported to C")
    folder = as_path(folder)
    core, labels = model.snapshot("be exported to C")
    if core.recipe.cells > MOST_CELLS:
        raise InputError(f"the C runtime takes a recipe of at most {MOST_CELLS:,} cells")
    files = {
        CONFIG: _config(core, labels, model.crop or WHOLE),
        "src/edgeshot_model.c": _model(core, labels),
    }
    try:
        _write(files, folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror}") from None


def _write(generated: dict[str, str], folder: Path) -> None:
    is_export = (folder / CONFIG).is_file()
    if folder.exists() and not is_export and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds other files; give a new folder, or an earlier export")
    files = {folder / name: text for name, text in generated.items()}
    for source in sorted(path for path in LIBRARY.rglob("*") if path.is_file()):
        name = source.relative_to(LIBRARY)
        if name.parts[0] == "src" or not (folder / name).exists():
            files[folder / name] = source.read_text()
    for kernel in LIBRARY.parents[1].glob("[sm]*/*.c"):
        files[folder / "src" / kernel.name] = kernel.read_text()
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        store.write(path, text.encode())


def _config(core: Core, labels: list[str], crop: Crop) -> str:
    recipe, cells = core.recipe, core.recipe.scale_cells()
    ends = dict(zip(("LEFT", "TOP", "RIGHT", "BOTTOM"), crop.in_millionths(), strict=True))
    values = {
        "CAPACITY": core.capacity,
        "EXPORTED_CLASSES": len(labels),
        "SCALES": recipe.scales,
        "SCALE_CELLS": _braced(np.array(cells)),
        "CELLS": cells[0],
        "ALL_CELLS": sum(cells),
        "MOST_CELLS": max(cells),
        "PLANNED_FRAME_PIXELS": f"{recipe.frame_pixels} /* by its budget; 0 if it has none */",
        "REACH": recipe.reach,
        "MATCHES_PER_SECOND": recipe.matches_per_second,
        "PATCHES_PER_SECOND": recipe.patches_per_second,
        "STORED_ATOMS": recipe.atoms // 2,
        "PROBES": recipe.probes,
        "SAMPLE": recipe.sample,
        "BINS": recipe.bins,
        "TRAINING_PATCHES": len(core.scratch.training_patches),
        "PASSES": recipe.passes,
        "RANDOM_STATE": f"{random_state(core.seed)}u",
        "RECIPE": f"{blob.fingerprint(recipe)}u",
        **{f"CROP_{side}": f"{end}u /* millionths */" for side, end in ends.items()},
    }
    return NOTICE + "".join(f"#define EDGESHOT_{name} {value}\n" for name, value in values.items())


def _model(core: Core, labels: list[str]) -> str:
    examples, classes, random = core.learnt.header[0].tolist()
    fields = [f".examples = {examples}", f".class_count = {classes}", f".random = {random}u"]
    for name in blob.TABLES[1:]:
        table = getattr(core.learnt, name)
        if name in (*core.BY_EXAMPLE, "classes"):  # the rest is zero
            table = table[: max(examples, 1)]
        fields.append(f".{name} = {_braced(np.array(table.tolist()))}")
    body = textwrap.fill(", ".join(fields), 100, initial_indent="    ", subsequent_indent="    ")
    encoded = [label.encode(errors="surrogatepass") for label in labels]
    names = "".join(f'    {{"{_escaped(label)}", {len(label)}}},\n' for label in encoded)
    return (
        f'{NOTICE}#include "edgeshot_internal.h"\n\n'
        f"const es_label edgeshot_exported_labels[] = {{\n{names}    {{NULL, 0}}}};\n\n"
        f"const edgeshot_learnt edgeshot_exported = {{\n{body}}};\n"
    )


def _braced(table: np.ndarray) -> str:
    items = map(_braced, table) if table.ndim > 1 else map(str, table.tolist())
    return "{" + ", ".join(items) + "}"


def _escaped(label: bytes) -> str:
    """Octal, which unlike hex has a fixed length, for all but letters, digits and spaces."""
    return "".join(
        chr(b) if b < 128 and (chr(b).isalnum() or b == 32) else f"\\{b:03o}" for b in label
    )
