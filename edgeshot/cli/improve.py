"""The commands that take examples without labels."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.output import count, place_of, record_of, say, say_json, say_table, tell
from edgeshot.cli.sources import (
    files_of,
    is_recorded,
    listening_to,
    progress_bar,
    reading,
    recording_of,
)
from edgeshot.cli.teach import resize
from edgeshot.model.kind import has, kind_of, require
from edgeshot.model.results import Calibration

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


def questions(
    path: options.Model,
    sources: options.Sources,
    number: Annotated[int, options.option("--count", "N", "How many to pick.", int)] = 10,
    json: options.Json = False,
) -> None:
    """Pick the pictures whose labels would teach it most. Enroll those."""
    model: Any = edgeshot.load(path)
    require(model, "jobs", "questions")
    files = files_of(sources)
    with reading("Looking", len(files), model, None, None) as open_file:
        picks = model.questions(map(open_file, files), number)
    for file in (files[each] for each in picks):
        answers = model.predict_regions(file) or {None: model.predict(file)}
        region = min(answers, key=lambda name: answers[name].score)
        tags = {"region": region} if region else {}
        if json:
            say_json(record_of(file, answers[region]) | tags)
        else:
            say(f"{file}{place_of(tags)}: {answers[region].in_words()}")
    if not picks:
        tell("it holds all of those pictures already")


def calibrate(
    path: options.Model,
    sources: Sources = None,
    undo: Annotated[bool, typer.Option("--undo", help="Forget all background.")] = False,
    as_examples: Annotated[
        bool, typer.Option("--as-examples", help="Actions: keep it as examples of no class.")
    ] = False,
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
    settings = {"fps": fps, "size": size, "ca_file": ca_file}
    trial: Any = edgeshot.load(path)  # refuse now what would be refused after the wait
    resize(trial, capacity)
    trial.check_can_calibrate(as_examples)
    is_live = is_recorded(sources, seconds)
    listens = has(trial, "clips") and trial.has_network and not as_examples
    files: list[Any] = [] if is_live else files_of(sources)
    if listens:  # which may take days, and so does not lock the model
        if is_live:
            with listening_to(sources[0], seconds or BACKGROUND_SECONDS, **settings) as footage:
                heard = trial.listen(footage)
        else:
            with reading("Listening", len(files), trial, fps, size) as open_file:
                heard = trial.listen(map(open_file, files))
        with edgeshot.editing(path) as model:
            resize(model, capacity)
            result = model.calibrate(heard)
    else:
        if is_live:
            recording = recording_of(
                sources[0], seconds or BACKGROUND_SECONDS, countdown, **settings
            )
            files = trial.examples_in(recording, BACKGROUND_PICTURES)
        with (
            edgeshot.editing(path) as model,
            reading("Calibrating", len(files), model, fps, size) as open_file,
        ):
            resize(model, capacity)
            result = model.ignore(map(open_file, files))
    if json:
        say_json(asdict(result))
    elif listens:
        _say_heard(result)
    else:
        _say_kept(model, result)


def _say_heard(result: Calibration) -> None:
    say(
        f"That footage gave {count(result.labelled_before, 'false event')}, and now gives"
        f" {result.labelled_after}. It has heard {_duration(result.hours)} in all."
    )
    if result.screens:
        say(f"It found {count(result.screens, 'screen')}, and will ignore what moves there.")
    say()
    rates = result.false_events_a_day
    rows = (
        [label, f"{share:.0%}", f"{result.kept_after[label]:.0%}", _at_most(rates.get(label))]
        for label, share in result.kept_before.items()
    )
    say_table(["class", "found before", "found now", "false events a day"], rows)
    if result.hours_to_know:
        say()
        more = _duration(result.hours_to_know)
        say(f"To know whether they come to under one a day, let it listen for {more} more.")
    if min(result.kept_after.values()) < MIN_KEPT_SHARE:
        tell("If a class was itself done while it listened, start again with `calibrate --undo`.")


def _duration(hours: float) -> str:
    if hours >= 2:
        return count(round(hours), "hour")
    return (
        count(round(60 * hours), "minute")
        if 60 * hours >= 2
        else count(round(3600 * hours), "second")
    )


def _at_most(rate: float | None) -> str:
    return "not known" if rate is None else f"up to {rate:,.{int(rate < 10)}f}"


def _say_kept(model: Any, result: Calibration) -> None:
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
