"""The commands that change what has been enrolled."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import count, say, say_json, settings_in_words, tell
from edgeshot.cli.teach import say_job, set_job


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
        wakes = {each: model.settings(each).after for each in before}
        if label is None:
            model.remove(*removed)
        else:
            model.forget(label)
    for each in model.labels:
        if wakes[each] and not model.settings(each).after:
            tell(f"{each} came only after {wakes[each]}, and now counts at any time")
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


def set_settings(
    path: options.Model,
    label: Annotated[str | None, option("--label", "LABEL", "Only for this class.")] = None,
    sensitivity: Annotated[
        float | None,
        option("--sensitivity", "S", "From 0 to 1; more gives more labels. Usually 0.5."),
    ] = None,
    hold: Annotated[
        float | None, option("--hold", "SECONDS", "A label must last this long to start an event.")
    ] = None,
    cooldown: Annotated[
        float | None, option("--cooldown", "SECONDS", "From one start of a label to its next.")
    ] = None,
    closest: Annotated[
        bool | None,
        typer.Option("--closest/--no-closest", help="Pictures: always give the closest label."),
    ] = None,
    after: Annotated[
        str | None, option("--after", "WAKE", "Actions: count only just after this wake gesture.")
    ] = None,
    looks_for: options.LooksFor = None,
    reset: Annotated[bool, typer.Option("--reset", help="First go back to the defaults.")] = False,
    json: options.Json = False,
) -> None:
    """Set how readily it gives a label and an event, and show the settings that result."""
    with edgeshot.editing(path) as model:
        set_job(model, looks_for)
        if reset:
            model.reset_settings(label)
        model.set(
            label,
            sensitivity=sensitivity,
            hold=hold,
            cooldown=cooldown,
            closest=closest,
            after=after,
        )
        shown = asdict(model.settings(label))
    if json:
        say_json({"label": label} | shown)
    else:
        say(f"{label or 'The model'}: {settings_in_words(shown)}")
        if looks_for:
            say_job(model)
