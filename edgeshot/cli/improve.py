"""The commands that learn from examples without labels."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.output import count, say, say_json, say_table, tell
from edgeshot.cli.sources import files_of, is_recorded, progress_bar, reading, recording_of
from edgeshot.cli.teach import resize
from edgeshot.model.kind import has, kind_of, require

BACKGROUND_SECONDS = 30
BACKGROUND_PICTURES = 30  # from a recording
MIN_KEPT_SHARE = 0.5  # if a class would keep its label less often, the user is told how to undo
Sources = Annotated[list[str] | None, typer.Argument(metavar="SOURCE", help="Files or folders.")]


def generalize(
    path: options.Model,
    sources: Sources = None,
    undo: Annotated[bool, typer.Option("--undo", help="Return to the labelled examples.")] = False,
    json: options.Json = False,
) -> None:
    """Improve a model of pictures, or a meter, from unlabelled pictures."""
    if undo == bool(sources):
        raise typer.BadParameter("give SOURCE..., or --undo")
    files, taken = files_of(sources or []), {}
    model: Any
    with edgeshot.editing(path) as model, progress_bar("Generalizing") as show:
        require(model, "generalization", "generalize")
        if undo:
            model.undo_generalize()
        else:
            taken = model.generalize(files, progress=show)
    if json:
        say_json({"pictures": len(files), "taken": taken})
    elif undo:
        say("Back to the labelled examples alone.")
    elif has(model, "readings"):
        say_table(["digit", "cells kept"], taken.items())
    else:
        say_table(["class", "pictures taken"], taken.items())
        say()
        pool = count(len(files) * (len(model.regions) or 1), "picture")
        say(f"It took {sum(taken.values()):,} of {pool}, and left the rest.")


def calibrate(
    path: options.Model,
    sources: Sources = None,
    undo: Annotated[bool, typer.Option("--undo", help="Forget all background.")] = False,
    capacity: options.Capacity = None,
    seconds: options.Seconds = None,
    countdown: options.Countdown = None,
    ca_file: options.Certificate = None,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Show it background, none of the classes, so that what is like that gets no label."""
    if undo == bool(sources):
        raise typer.BadParameter("give SOURCE..., or --undo")
    if not sources:
        with edgeshot.editing(path) as taught:
            taught.forget_background()
        if json:
            say_json({"background": 0})
        else:
            say("The background is forgotten.")
        return
    files: list[Any]
    if is_recorded(sources, seconds):
        trial = edgeshot.load(path)  # refuse now what would be refused after the recording
        resize(trial, capacity)
        trial.check_can_calibrate()
        recording = recording_of(
            sources[0],
            seconds or BACKGROUND_SECONDS,
            countdown,
            fps=fps,
            size=size,
            ca_file=ca_file,
        )
        files = trial.examples_in(recording, BACKGROUND_PICTURES)
    else:
        files = files_of(sources)
    with (
        edgeshot.editing(path) as model,
        reading("Calibrating", len(files), model, fps, size) as open_file,
    ):
        resize(model, capacity)
        result = model.calibrate(map(open_file, files))
    if json:
        say_json(asdict(result))
        return
    seen = count(result.background, kind_of(model).words.background)
    say(
        f"Of {seen} of background, {result.labelled_before} got a label;"
        f" now {result.labelled_after} do."
    )
    say("The cost, as the estimated share of a class's new examples that keep their label:")
    say()
    rows = (
        [label, f"{share:.0%}", f"{result.kept_after[label]:.0%}"]
        for label, share in result.kept_before.items()
    )
    say_table(["class", "before", "now"], rows)
    if min(result.kept_after.values()) < MIN_KEPT_SHARE:
        tell(
            "If the background showed a class itself, remove that part with"
            " `forget --example`, or all of it with `calibrate --undo`."
        )
