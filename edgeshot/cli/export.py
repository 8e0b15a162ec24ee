"""The commands that take a model to where it runs, and bring one back."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, kib, say, say_cuts, say_json, tell
from edgeshot.common.checks import CAPACITIES
from edgeshot.errors import InputError
from edgeshot.model.kind import require
from firmware_sim import BOARDS, Board

if TYPE_CHECKING:
    from edgeshot.firmware.export import Exported

MOST_BLOB_BYTES = 64 << 20  # more than any blob has; the rest of a larger dump is not read


def export(
    path: options.Model,
    onnx: Annotated[Path | None, option("--onnx", "FILE", "Pictures: one int8 graph.")] = None,
    as_float: Annotated[bool, typer.Option("--float", help="With --onnx: unquantized.")] = False,
    folder: Annotated[Path | None, option("--c", "DIR", "A C99 library.")] = None,
    esphome: Annotated[
        Path | None, option("--esphome", "DIR", "An ESPHome configuration, for a --board.")
    ] = None,
    prefix: Annotated[
        str | None, option("--prefix", "NAME", "With --c: put this before every name in it.")
    ] = None,
    recognise_only: Annotated[
        bool, typer.Option("--recognise-only", help="On a chip: leave the model in flash.")
    ] = False,
    camera_crops: Annotated[
        bool, typer.Option("--camera-crops", help="With --c: frames arrive already cropped.")
    ] = False,
    board: options.BoardName = None,
    ram: options.Ram = None,
    mhz: options.Mhz = None,
    capacity: Annotated[
        int | None,
        option("--capacity", "N", "On a chip: room for examples.", options.within(CAPACITIES)),
    ] = None,
    json: options.Json = False,
) -> None:
    """Write a model in a form that runs without edgeshot. With a board, the C is cut to fit it."""
    targets = [each for each in (onnx, folder, esphome) if each]
    if len(targets) != 1 or (as_float and not onnx):
        raise typer.BadParameter(
            "give --onnx FILE, with or without --float; or --c DIR; or --esphome DIR"
        )
    target, budget = targets[0], options.budget(board, ram, mhz)
    is_for_c = camera_crops or prefix is not None
    if onnx and (is_for_c or recognise_only or budget or capacity):
        raise typer.BadParameter("only --float goes with --onnx; the other options go with --c DIR")
    if esphome and (is_for_c or budget != board):
        raise typer.BadParameter("only --board, --capacity and --recognise-only go with --esphome")
    model: Any = edgeshot.load(path)
    if onnx:
        require(model, "onnx", "--onnx")
        model.export_onnx(onnx, quantize=not as_float)
        size = onnx.stat().st_size
        if json:
            say_json({"path": str(onnx), "bytes": size})
        else:
            say(f"{onnx}: written, {kib(size)}")
        return
    if esphome:
        if not (budget := budget or model.board):
            raise typer.BadParameter("--esphome needs --board esp32, or --board esp32s3")
        chosen = {"capacity": capacity, "recognise_only": recognise_only}
        _export_esphome(model, esphome, BOARDS.get(budget.name, budget), path.stem, chosen, json)
        return
    switches = {"recognise_only": recognise_only, "camera_crops": camera_crops}
    exported = edgeshot.export_c(
        model, target, board=budget, capacity=capacity, prefix=prefix, **switches
    )
    if json:
        _say_as_json(exported, target, target / "src")
        return
    say(f"{target}: written")
    _say_needs(exported, budget or model.board)
    if (exported.cuts or exported.costs) and not (capacity or recognise_only):
        say("`simulate --fit` gives its answers for your own examples.")


def _export_esphome(
    model: Any, folder: Path, board: Board, name: str, chosen: dict[str, Any], json: bool
) -> None:
    from edgeshot.firmware.esphome.configuration import CAMERA_BOARDS
    from edgeshot.firmware.esphome.export import device_name

    name = device_name(name)
    yaml = folder / f"{name}.yaml"
    was_there = yaml.exists()
    exported = edgeshot.export_esphome(model, folder, board=board, name=name, **chosen)
    if json:
        _say_as_json(exported, folder, folder / "components" / name / "edgeshot")
        return
    say(f"{folder}: written")
    _say_needs(exported, replace(board, flash_bytes=CAMERA_BOARDS[board.name].flash_bytes))
    say()
    if was_there:
        say(f"{yaml} is kept. For another board or kind of model, move it and export again.")
        say(f"Update the board with: esphome run {yaml}")
    else:
        say(f"Put your Wi-Fi in {folder / 'secrets.yaml'}, and then: esphome run {yaml}")


def _say_as_json(exported: Exported, target: Path, sources: Path) -> None:
    size = sum(file.stat().st_size for file in sources.iterdir() if file.is_file())
    facts = {"path": str(target), "bytes": size, "ram_bytes": exported.ram_bytes}
    say_json(facts | exported._asdict())


def _say_needs(exported: Exported, board: Board | None) -> None:
    def of(limit: int | None) -> str:
        return f" of {kib(limit)}" if limit else ""

    ram, flash = (board.ram_bytes, board.flash_bytes) if board else (None, None)
    frame = "{}x{}".format(*exported.frame_size)
    frame = f"with a frame of {frame}" if exported.ram["incoming frame"] else "and your frame"
    if exported.psram_bytes:
        say(f"RAM    {kib(exported.ram_bytes)}{of(ram)}")
        say(f"PSRAM  {kib(exported.psram_bytes)}, {frame}")
    else:
        say(f"RAM    {kib(exported.ram_bytes)}{of(ram)}, {frame}")
    saves = f", and two slots of {kib(exported.blob_bytes)} for saves" * bool(exported.blob_bytes)
    say(f"Flash  {kib(exported.flash_bytes)}{of(flash)}{saves}")
    if exported.cuts:
        say_cuts("cut to fit", exported.cuts)
    if exported.cuts or exported.costs:
        say()
    elif not board:
        say("To fit it to a board, add --board NAME.")
    if exported.costs:
        say(" ".join(exported.costs))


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
