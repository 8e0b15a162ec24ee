"""`edgeshot simulate`: what a model costs on a board."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import complain, kib, place_of, record_of, say, say_json, say_table
from edgeshot.cli.sources import files_of, reading
from edgeshot.common.checks import as_path
from edgeshot.media import folders
from edgeshot.model.results import Simulation


def simulate(
    path: options.Model,
    sources: options.Sources,
    board: options.BoardName = None,
    ram: options.Ram = None,
    mhz: options.Mhz = None,
    emulate: Annotated[
        bool, typer.Option("--emulate", help="Run the firmware, and measure.")
    ] = False,
    enroll: Annotated[
        Path | None,
        option("--enroll", "DIR", "With --emulate: first teach the chip these classes.", as_path),
    ] = None,
    background: Annotated[
        str | None,
        option("--background", "SOURCE", "With --emulate: first show it the empty scene."),
    ] = None,
    fit: Annotated[
        bool, typer.Option("--fit", help="First fit the model to the board, as `export` does.")
    ] = False,
    recognise_only: Annotated[
        bool, typer.Option("--recognise-only", help="With --emulate: leave the model in flash.")
    ] = False,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Recognise the sources within a board's RAM, and count the work."""
    budget = options.budget(board, ram, mhz)
    if (enroll or background or recognise_only) and not emulate:
        raise typer.BadParameter("--enroll, --background and --recognise-only need --emulate")
    model: Any = edgeshot.load(path)
    if not (budget := budget or model.board):
        raise typer.BadParameter("give --board NAME, or --ram and --mhz")
    files = files_of(sources)
    classes = folders.classes_in(enroll) if enroll else {}
    empty = files_of([background]) if background else []
    total = len(files) + len(empty) + sum(map(len, classes.values()))
    with reading("Simulating", total, model, fps, size) as open_file:
        to_enroll = {label: [*map(open_file, each)] for label, each in classes.items()}
        clips = map(open_file, files)
        if emulate:
            result = edgeshot.emulate(
                model,
                clips,
                budget,
                enroll=to_enroll,
                background=[*map(open_file, empty)],
                recognise_only=recognise_only,
                fit=fit,
            )
        else:
            result = (model.fitted(budget) if fit else model).simulate(clips, budget)
    tags = [{"region": name} for name in model.regions] or [{}]
    outcomes = list(zip(product(files, tags), result.predictions, strict=False))
    if json:
        say_json(
            {
                "board": result.board.name,
                "emulated": result.emulated,
                "fits": result.fits,
                "ram_bytes": result.ram_bytes,
                "ram_limit": result.board.ram_bytes,
                "psram_bytes": result.psram_bytes,
                "flash_bytes": result.flash_bytes,
                "flash_limit": result.board.flash_bytes,
                "instructions_per_video_second": result.instructions,
                "instructions_are_counted": result.is_counted,
                "instructions_to_enroll": result.enrolling_instructions,
                "cpu_load": result.cpu_load,
                "buffers": result.buffers,
                "stages": result.stages,
                "predictions": [record_of(file, each) | tag for (file, tag), each in outcomes],
            }
        )
    else:
        say_table(["buffer", "bytes"], result.buffers.items())
        say()
        say_table(["stage", f"instructions in {result.period}"], result.stages.items())
        say()
        for (file, tag), prediction in outcomes:
            if not isinstance(prediction, Exception):
                say(f"{file}{place_of(tag)}: {prediction.in_words()}")
        say_fit(result)
    for error in result.errors:
        complain(error)
    raise typer.Exit(int(bool(result.errors)))


def say_fit(result: Simulation) -> None:
    board, core = result.board, result.board.core
    say(f"RAM    {kib(result.ram_bytes)} of {kib(board.ram_bytes)}")
    if result.psram_bytes:
        say(f"PSRAM  {kib(result.psram_bytes)} of {kib(board.psram_bytes)}")
    if board.flash_bytes:
        say(f"Flash  {kib(result.flash_bytes)} of {kib(board.flash_bytes)}")
    how = "counted" if result.is_counted else "estimated"
    how += f" from an {core.emulated_as}" * (core.emulated_as != core.name)
    pace = "" if result.period.endswith("second") else f", at one every {result.seconds:g} s"
    say(
        f"CPU    {result.cpu_load:.0%} of a {board.mhz:g} MHz {core.name}{pace}:"
        f" {result.instructions / 1e6:,.1f} million instructions in {result.period}, {how}"
    )
    if enrolling := result.enrolling_instructions:
        say(f"Ending an enrollment takes {enrolling / 1e6:,.1f} million instructions.")
    if result.fits:
        say(f"It fits {board.name}.")
    else:
        how = f"--board {board.name}" if board.name in options.BOARDS else "--ram and --mhz"
        say(
            f"It does not fit {board.name}: too little {' and '.join(result.shortages)}."
            f" `export` with {how} cuts it to fit if it can, and --fit tries that here."
        )
