"""The commands that change what has been enrolled."""

from __future__ import annotations

from typing import Annotated

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, say, say_json


def forget(
    path: options.Model,
    label: Annotated[str | None, typer.Argument(metavar="LABEL", help="The class.")] = None,
    example_ids: Annotated[
        list[int] | None,
        option("--example", "ID", "Only this example, from `info --examples`. It may be repeated."),
    ] = None,
    json: options.Json = False,
) -> None:
    """Erase a class and its examples, or single examples."""
    if (label is None) == (not example_ids):
        raise typer.BadParameter("give LABEL, or --example ID")
    removed = list(dict.fromkeys(example_ids or []))
    with edgeshot.editing(path) as model:
        before = model.labels
        if label is not None:
            model.forget(label)
        for example_id in removed:
            model.remove(example_id)
    if json:
        say_json(
            ({"removed": removed} if removed else {"forgot": label}) | {"labels": model.labels}
        )
        return
    for example_id in removed:
        say(f"Example {example_id}: removed")
    left = set(model.labels)
    for gone in (each for each in before if each not in left):
        say(f"{gone}: forgotten, {count(len(left), 'class')} left")


def rename(
    path: options.Model,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The class's label.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A new label, or another class's.")],
    json: options.Json = False,
) -> None:
    """Give a class another label. If a class has that label already, the two become one."""
    with edgeshot.editing(path) as model:
        classes_before = len(model.labels)
        model.rename(old, new)
    merged = len(model.labels) < classes_before
    if json:
        say_json({"old": old, "new": new, "merged": merged, "labels": model.labels})
    else:
        say(f"{old}: {'merged into' if merged else 'renamed to'} {new}")
