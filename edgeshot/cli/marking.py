"""The commands that say where in a picture to look."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, record_of, say, say_json, tell
from edgeshot.errors import EdgeshotError
from edgeshot.model.kind import require


def _row(text: str) -> tuple[float, ...]:
    from edgeshot.meters.row import as_marks

    return as_marks(text)


def _dial(text: str) -> str:
    from edgeshot.meters.dials import as_dial_marks

    as_dial_marks(text)
    return text


def meter(
    path: options.Model,
    picture: Annotated[Path, typer.Argument(metavar="PICTURE", help="A photo of the meter.")],
    row: Annotated[
        Any,
        option("--row", "X1,Y1,X2,Y2", "The first and last digit's centres, in fractions.", _row),
    ] = None,
    digits: Annotated[int | None, option("--digits", "N", "How many the row has.")] = None,
    dials: Annotated[
        list[str] | None,
        option("--dial", "CX,CY,ZX,ZY", "Its centre and its zero; the coarsest first.", _dial),
    ] = None,
    no_dials: Annotated[bool, typer.Option("--no-dials", help="Read only the row.")] = False,
    decimals: Annotated[int | None, option("--decimals", "N", "How many follow the point.")] = None,
    unit: Annotated[str | None, option("--unit", "UNIT", "Such as kWh, m3 or L.")] = None,
    measures: Annotated[str | None, option("--measures", "WHAT", "For m3: water or gas.")] = None,
    may_fall: Annotated[
        bool | None, typer.Option("--may-fall/--only-rises", help="Whether it can go down.")
    ] = None,
    leak_hours: Annotated[
        float | None, option("--leak-hours", "H", "Water that runs for this long is a leak.")
    ] = None,
    explain: Annotated[Path | None, option("--explain", "FILE.png", "Draw what it found.")] = None,
    board: options.BoardName = None,
    json: options.Json = False,
) -> None:
    """Make a model that reads a meter, finding what is not marked; or mark one again."""
    if dials and no_dials:
        raise typer.BadParameter("give --dial or --no-dials, not both")
    if explain:
        _plots_for(explain, picture)
    given = {
        **{"digits": digits, "dials": [] if no_dials else dials or None, "decimals": decimals},
        **{"unit": unit, "measures": measures, "may_fall": may_fall, "leak_hours": leak_hours},
    }
    choices: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    is_new = not path.exists()
    model: Any
    with edgeshot.editing(
        path, lambda: edgeshot.MeterReader(picture, row, budget=board, **choices)
    ) as model:
        if not is_new:
            require(model, "readings", "meter")
            model.mark(picture, row, **choices)
            model.board = model.fitted(board).board if board else model.board
    seen, is_found = model.explain(picture), not (row or dials)
    if json:
        say_json(record_of(str(picture), seen.prediction) | {"marks": model.marks})
    else:
        say(f"{picture}: {seen.prediction.in_words()}")
        _advise(model, seen.prediction.shown, is_found, may_fall)
    if explain or is_found:
        drawing = explain or path.with_name(f"{path.name}.png")
        try:
            _plots_for(drawing, picture).explain_meter(seen, drawing)
            tell(f"{drawing} shows what it found.")
        except EdgeshotError as error:
            tell(f"It cannot draw what it found: {error}")


def _plots_for(drawing: Path, picture: Path) -> Any:
    from edgeshot.cli import plots

    plots.check_path(drawing, [picture])
    return plots


def _advise(model: Any, shown: str | None, is_found: bool, may_fall: bool | None) -> None:
    def typed(marks: list[Any]) -> str:
        return ",".join(map(str, marks))

    if is_found:
        marks = model.marks
        words = [f"--row {typed(marks['row'])} --digits {marks['digits']}"] if marks["row"] else []
        tell(" ".join(["Its marks are", *words, *(f"--dial {typed(d)}" for d in marks["dials"])]))
    if shown:
        tell(f"Compare {shown} with the meter. If it differs, correct the marks, or `enroll` it.")
    else:
        tell("Check the marks; --explain draws them. If they are right, `enroll` the reading.")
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
