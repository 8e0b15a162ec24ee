"""The commands that say where in a picture to look."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, record_of, say, say_json, tell
from edgeshot.model.kind import require


def _row(text: str) -> tuple[float, ...]:
    from edgeshot.meters.row import as_marks

    return as_marks(text)


def meter(
    path: options.Model,
    picture: Annotated[Path, typer.Argument(metavar="PICTURE", help="A photo of the meter.")],
    row: Annotated[
        Any,
        option("--row", "X1,Y1,X2,Y2", "The first and last digit's centres, in fractions.", _row),
    ],
    digits: Annotated[int, option("--digits", "N", "How many there are, decimals included.")],
    decimals: Annotated[int | None, option("--decimals", "N", "How many follow the point.")] = None,
    unit: Annotated[str | None, option("--unit", "UNIT", "Such as kWh, m3 or L.")] = None,
    measures: Annotated[str | None, option("--measures", "WHAT", "For m3: water or gas.")] = None,
    may_fall: Annotated[
        bool | None, typer.Option("--may-fall/--only-rises", help="Whether it can go down.")
    ] = None,
    board: options.BoardName = None,
    json: options.Json = False,
) -> None:
    """Make a model that reads a meter; or mark its row again, keeping what it has learnt."""
    given = {"decimals": decimals, "unit": unit, "measures": measures, "may_fall": may_fall}
    scale: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    is_new = not path.exists()
    model: Any
    with edgeshot.editing(
        path, lambda: edgeshot.MeterReader(picture, row, digits, budget=board, **scale)
    ) as model:
        if not is_new:
            require(model, "readings", "meter")
            model.mark(picture, row, digits=digits, **scale)
            model.board = model.fitted(board).board if board else model.board
    reading = model.predict(picture)
    if json:
        say_json(record_of(str(picture), reading))
        return
    say(f"{picture}: {reading.in_words()}")
    tell(
        "Compare that with the meter. If it differs, check the boxes with `predict --explain`, and"
        " then `enroll` this photo's reading."
    )
    if may_fall is None and not model.scale.may_fall and not model.scale.measures:
        tell("It is taken for a counter that only rises. If it can go down, add --may-fall.")


def region(
    path: options.Model,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as 'left door'.")],
    edges: Annotated[
        list[str] | None,
        typer.Argument(metavar="X,Y,W,H", help="Where, in fractions of the frame."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop looking there.")] = False,
    recipe: Annotated[str, option("--recipe", "NAME", "For a new model.")] = "default",
    json: options.Json = False,
) -> None:
    """Name a part of the frame for a model of pictures to look at, creating MODEL if need be."""
    if remove == bool(edges):
        raise typer.BadParameter("give X,Y,W,H, or --remove")
    model: Any
    with edgeshot.editing(
        path, None if remove else lambda: edgeshot.ImageRecognizer(recipe=recipe)
    ) as model:
        require(model, "regions", "region")
        before = model.boxes
        if remove:
            model.remove_region(name)
        else:
            model.set_region(name, " ".join(edges or ()))
    if model.labels and before.isdisjoint(model.boxes):
        tell("Its examples were taught in another box, and may no longer match; enroll some here.")
    if json:
        say_json({"regions": model.regions})
    else:
        regions = count(len(model.regions), "region")
        say(f"{name}: {'removed' if remove else 'set'}, {regions} in all")
