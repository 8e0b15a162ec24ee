"""`edgeshot enroll`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, say, say_json, tell
from edgeshot.cli.sources import (
    files_of,
    is_recorded,
    kind_for,
    progress_bar,
    reading,
    recording_of,
)
from edgeshot.common.checks import SEEDS, as_path, label_key
from edgeshot.errors import InputError
from edgeshot.media import folders
from edgeshot.model import boards
from edgeshot.model.kind import has, require

RECORDING_SECONDS = 3
MOST_COMPARED = 100  # when more classes than this are enrolled at once, look-alikes are not sought


def _as_box(text: str) -> Any:
    from edgeshot.media.crop import as_crop

    return as_crop(text, "box")


def enroll(
    path: options.Model,
    label: Annotated[str | None, typer.Argument(metavar="LABEL", help="The class.")] = None,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help="Files, folders, or a camera.")
    ] = None,
    folder: Annotated[
        Path | None, option("--from", "DIR", "One folder for each class.", as_path)
    ] = None,
    kind: options.Kind = None,
    recipe: Annotated[
        str | None, option("--recipe", "NAME", "default, pretrained, or a paper's.")
    ] = None,
    seed: Annotated[
        int | None, option("--seed", "N", "Seeds every random choice.", options.within(SEEDS))
    ] = None,
    looks_for: options.LooksFor = None,
    box: Annotated[
        Any, option("--box", "X,Y,W,H", "Pictures: where the thing is, in fractions.", _as_box)
    ] = None,
    crop: options.OneCrop = None,
    regions: options.Regions = None,
    one_way: Annotated[
        bool, typer.Option("--one-way", help="Actions: the class's mirror image never counts.")
    ] = False,
    capacity: options.Capacity = None,
    board: options.BoardName = None,
    ram: options.Ram = None,
    mhz: options.Mhz = None,
    borrow: Annotated[
        Path | None, option("--borrow", "MODEL", "Actions: start from its dictionary.")
    ] = None,
    seconds: options.Seconds = None,
    countdown: options.Countdown = None,
    ca_file: options.Certificate = None,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Add examples to a class, creating MODEL if need be. If one fails, nothing changes."""
    from edgeshot import store
    from edgeshot.model import loading

    classes: dict[str, Any] = {}
    if folder and label is None:
        classes = folders.classes_in(folder)
    elif label is None or not sources or folder:
        raise typer.BadParameter("give LABEL SOURCE..., or --from DIR")
    elif Path(label).suffix and os.path.isfile(label):  # noqa: PTH113  (never raises)
        raise typer.BadParameter(f"{label!r} is a file, where a label goes: MODEL LABEL SOURCE...")
    elif not is_recorded(sources, seconds):
        classes = {label: files_of(sources)}
    first = next(iter(classes.values()))[0] if classes else (sources or [])[0]

    asked = {"recipe": recipe, "seed": seed, "crop": crop}
    asked |= {"budget": options.budget(board, ram, mhz), "borrow": borrow and edgeshot.load(borrow)}
    asked = {name: value for name, value in asked.items() if value is not None}

    def create() -> edgeshot.Recognizer:
        if not kind and not classes and not Path(first).is_file():
            raise typer.BadParameter("a new model needs --kind actions or --kind images to record")
        sized = {"capacity": capacity} if capacity else {}
        return loading.create(kind or kind_for(first), **asked, **sized)

    def prepare(model: edgeshot.Recognizer) -> None:
        if one_way:
            require(model, "mirroring", "--one-way")
        if regions:
            require(model, "regions", "--region")
        if box:
            require(model, "jobs", "--box")
        set_job(model, looks_for)
        if path.exists():
            _require_same(model, path, asked | {"kind": kind or model.kind})
        resize(model, capacity)

    if not classes:  # refuse now what would be refused after the recording
        label_key(label)
        with store.locked(path):
            prepare(trial := edgeshot.load(path) if path.exists() else create())
        recording = recording_of(
            first, seconds or RECORDING_SECONDS, countdown, fps=fps, size=size, ca_file=ca_file
        )
        classes = {str(label): trial.examples_in(recording)}

    model: Any
    with edgeshot.editing(path, create) as model:
        prepare(model)
        flags = {"one_way": one_way, "regions": regions, "box": box}
        flags = {name: value for name, value in flags.items() if value}
        if has(model, "training"):
            with progress_bar("Enrolling") as show:
                model.enroll_many(classes, progress=show, **flags)
        else:
            total = sum(map(len, classes.values()))
            with reading("Enrolling", total, model, fps, size) as open_file:
                model.enroll_many({k: map(open_file, v) for k, v in classes.items()}, **flags)
    _report(
        model,
        {name: len(files) * (len(set(regions or ())) or 1) for name, files in classes.items()},
        json,
    )


def resize(model: Any, capacity: int | None) -> None:
    if capacity:
        require(model, "capacity", "--capacity")
        model.capacity = capacity


def set_job(model: Any, name: str | None) -> None:
    if name:
        require(model, "jobs", "--looks-for")
        model.looks_for = None if name == options.ANY_JOB else name


def say_job(model: Any) -> None:
    from edgeshot.images.job import JOBS

    say(f"It looks for {JOBS[model.looks_for]}.")


def _require_same(model: Any, path: Path, asked: dict[str, Any]) -> None:
    """What is fixed when a model is created may be repeated later, but not changed."""
    fixed = {"kind": model.kind, "recipe": model.recipe_name, "seed": model.seed}
    fixed |= {"crop": model.crop}
    if boards.is_same(asked.get("budget"), model.board):
        fixed["budget"] = asked.get("budget")
    for name, value in asked.items():
        if value != fixed.get(name):
            raise InputError(
                f"{path} exists, and a model's {name} is set only when it is created;"
                " leave that option out, or enroll into a new file"
            )


def _report(model: Any, added: dict[str, int], json: bool) -> None:
    counts = {label_key(label): held for label, held in model.example_counts().items()}
    job = {"looks_for": model.looks_for} if has(model, "jobs") else {}
    for label, number in added.items():
        held = counts[model.label_of(label)]
        alike = model.confusable_with(label) if len(added) <= MOST_COMPARED else []
        noisy = {"noisy": model.is_noisy(label)} if has(model, "clips") else {}
        if json:
            facts = {"label": label, "added": number, "examples": held, "confusable": alike}
            say_json(facts | noisy | job)
        else:
            say(f"{label}: enrolled {count(number, 'example')}, {held} in all")
        if alike:
            tell(f"{label} is easily confused with {', '.join(alike)}; more examples may help")
        if noisy.get("noisy"):
            tell(
                f"{label} is much like daily life, so it needs a close match and may fire by"
                " mistake; a movement that repeats, or that uses both arms, is quieter, and so is"
                " one that follows a wake gesture (`set --after`)"
            )
    if job and not json:
        say_job(model)
