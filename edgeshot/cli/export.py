"""The commands that take a model to where it runs, and bring one back."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import kinds, options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, kib, say, say_json, tell
from edgeshot.errors import InputError

MOST_BLOB_BYTES = 64 << 20  # more than any blob has; the rest of a larger dump is not read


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
    from edgeshot.store.atomic import reporting

    exported: Any = edgeshot.load(path)
    if new.exists():
        raise InputError(f"{new} exists, and will not be replaced")
    with reporting(blob, "read"), blob.open("rb") as file:
        dump = file.read(MOST_BLOB_BYTES)
    model = edgeshot.from_blob(exported, dump)
    model.save(new)
    _tell_left_out(exported, model, path, new)
    if json:
        say_json({"path": str(new), "labels": model.labels})
    else:
        say(f"{new}: {', '.join(model.labels)}")


def _tell_left_out(exported: Any, imported: Any, path: Path, new: Path) -> None:
    """The chip may have forgotten them, or its blob may not say when it was exported."""
    kept = {example.id for example in imported.examples()}
    left_out = [example for example in exported.examples() if example.id not in kept]
    if left_out:
        labels = dict.fromkeys(example.label or "(background)" for example in left_out)
        tell(
            f"{new} lacks {count(len(left_out), 'example')} that {path} has and the chip does not,"
            f" of {', '.join(labels)}; enroll again any that you want"
        )
