"""The commands that take a model to where it runs, and bring one back."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import kinds, options
from edgeshot.cli.options import option
from edgeshot.cli.output import kib, say, say_json
from edgeshot.errors import InputError

MOST_BLOB_BYTES = 64 << 20


def export(
    path: options.Model,
    onnx: Annotated[Path | None, option("--onnx", "FILE", "Pictures: one int8 graph.")] = None,
    as_float: Annotated[bool, typer.Option("--float", help="With --onnx: unquantized.")] = False,
    folder: Annotated[Path | None, option("--c", "DIR", "Actions: a C99 library.")] = None,
    recognise_only: Annotated[
        bool, typer.Option("--recognise-only", help="With --c: leave the model in flash.")
    ] = False,
    camera_crops: Annotated[
        bool, typer.Option("--camera-crops", help="With --c: frames arrive already cropped.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Write a model in a form that runs without edgeshot."""
    target = onnx or folder
    if not target or (folder and (onnx or as_float)):
        raise typer.BadParameter("give --onnx FILE, with or without --float, or else --c DIR")
    if onnx and (recognise_only or camera_crops):
        raise typer.BadParameter("--recognise-only and --camera-crops go with --c DIR")
    model: Any = edgeshot.load(path)
    kinds.require(model, "--onnx" if onnx else "--c")
    if onnx:
        model.export_onnx(onnx, quantize=not as_float)
    else:
        edgeshot.export_c(model, target, recognise_only=recognise_only, camera_crops=camera_crops)
    size = sum(file.stat().st_size for file in (target, *target.glob("src/*")) if file.is_file())
    if json:
        say_json({"path": str(target), "bytes": size})
    else:
        say(f"{target}: written, {kib(size)}")


def import_blob(
    path: options.Model,
    blob: Annotated[Path, typer.Argument(metavar="BLOB", help="What edgeshot_save wrote.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The model file to create.")],
    json: options.Json = False,
) -> None:
    """Make a model file of what a chip has learnt since MODEL was exported to it.

    Examples that MODEL has gained since then are kept too.
    """
    exported: Any = edgeshot.load(path)
    if new.exists():
        raise InputError(f"{new} exists, and will not be replaced")
    with blob.open("rb") as file:
        model = edgeshot.from_blob(exported, file.read(MOST_BLOB_BYTES))
    model.save(new)
    if json:
        say_json({"path": str(new), "labels": model.labels})
    else:
        say(f"{new}: {', '.join(model.labels)}")
