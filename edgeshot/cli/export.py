"""`edgeshot export`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import kib, say, say_json
from edgeshot.errors import InputError


def export(
    path: options.Model,
    onnx: Annotated[Path | None, option("--onnx", "FILE", "Pictures: one int8 graph.")] = None,
    as_float: Annotated[bool, typer.Option("--float", help="With --onnx: unquantized.")] = False,
    folder: Annotated[Path | None, option("--c", "DIR", "Actions: a C99 library.")] = None,
    json: options.Json = False,
) -> None:
    """Write a model in a form that runs without edgeshot."""
    target = onnx or folder
    if not target or (folder and (onnx or as_float)):
        raise typer.BadParameter("give --onnx FILE, with or without --float, or else --c DIR")
    model: Any = edgeshot.load(path)
    if (model.kind == "images") != bool(onnx):
        raise InputError(f"{path} is a model of {model.kind}; pictures take --onnx, actions --c")
    if onnx:
        model.export_onnx(onnx, quantize=not as_float)
        size = onnx.stat().st_size
    else:
        size = edgeshot.export_c(model, target)
    if json:
        say_json({"path": str(target), "bytes": size})
    else:
        say(f"{target}: {kib(size)}" + ("" if onnx else " of arena"))
