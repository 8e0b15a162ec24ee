"""The commands that change a model."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, say, say_json
from edgeshot.cli.sources import Reader, files_of
from edgeshot.errors import InputError
from edgeshot.media import folders


def enroll(
    path: options.Model,
    label: Annotated[str | None, typer.Argument(metavar="LABEL", help="The class.")] = None,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE...", help="Files or folders.")
    ] = None,
    folder: Annotated[Path | None, option("--from", "DIR", "A folder a class.")] = None,
    one_way: Annotated[
        bool, typer.Option("--one-way", help="The class's mirror image never counts.")
    ] = False,
    recipe: Annotated[str | None, option("--recipe", "NAME", "default or paper.")] = None,
    seed: Annotated[int | None, option("--seed", "N", "For all that is random.")] = None,
    capacity: Annotated[int | None, option("--capacity", "N", "Examples it can hold.")] = None,
    crop: options.OneCrop = None,
    board: options.BoardName = None,
    ram: options.Ram = None,
    mhz: options.Mhz = None,
    borrow: Annotated[
        Path | None, option("--borrow", "MODEL", "Start from this model's dictionary.")
    ] = None,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Add examples to a class, creating MODEL if need be. If one fails, nothing changes."""
    if folder and label is None:
        classes: dict[str, Any] = folders.classes_in(folder)
    elif label is not None and sources and not folder:
        classes = {label: files_of(sources)}
    else:
        raise typer.BadParameter("give LABEL SOURCE..., or --from DIR")
    asked = {
        "recipe": recipe,
        "seed": seed,
        "crop": crop,
        "budget": options.budget(board, ram, mhz),
    }
    asked = {name: value for name, value in asked.items() if value is not None}
    lender: Any = borrow and edgeshot.load(borrow)
    made = []

    def create() -> edgeshot.Recognizer:
        made.append(True)
        return edgeshot.ActionRecognizer(capacity=capacity, borrow=lender, **asked)

    reader, total = Reader(fps, size), sum(map(len, classes.values()))
    model: Any
    with edgeshot.editing(path, create) as model, reader.progress("Enrolling", total):
        if not made:
            _require_same(model, path, asked | ({"borrow": borrow} if borrow else {}))
        if capacity is not None:
            model.capacity = capacity
        model.require_room(total)
        for name, files in classes.items():
            model.enroll(name, [reader.open(file) for file in files], one_way=one_way)

    counts = model.example_counts()
    for name, files in classes.items():
        held = counts[model.labels[model.index_of(name)]]
        if json:
            say_json({"label": name, "added": len(files), "examples": held})
        else:
            say(f"{name}: enrolled {count(len(files), 'example')}, {held} in all")


def _require_same(model: Any, path: Path, asked: dict[str, Any]) -> None:
    """What is fixed when a model is created may be repeated later, but not changed."""
    fixed = {"recipe": model.recipe_name, "seed": model.seed, "crop": model.crop}
    fixed["budget"] = model.board
    for name, value in asked.items():
        if value != fixed.get(name):
            raise InputError(
                f"{path} exists, and a model's {name} is set only when it is created;"
                " leave that option out, or enroll into a new file"
            )


def forget(
    path: options.Model,
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The class.")],
    json: options.Json = False,
) -> None:
    """Erase a class and its examples."""
    with edgeshot.editing(path) as model:
        model.forget(label)
    if json:
        say_json({"forgot": label, "labels": model.labels})
    else:
        say(f"{label}: forgotten, {count(len(model.labels), 'class')} left")
