"""`edgeshot info`: what a model holds."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import kib, say, say_cuts, say_json, say_table, settings_in_words
from edgeshot.model.kind import require

# The facts that have a value for each class, and what a class without one shows.
COLUMNS = {"examples": 0, "unlabelled": 0, "thresholds": 0, "false_events_a_day": "not known"}
NO_NETWORK = (
    "It lacks the network. Enroll its clips into a new model, which gives far fewer false events."
)
NO_MOVERS = (
    "It sees the whole frame as one mover: it needs one actor, at about the taught distance."
)
ENROLL_AGAIN = (
    "Enroll its clips into a new model, and they are recognised at any distance and beside other"
    " movers, with fewer wrong labels."
)


def info(
    path: options.Model,
    examples: Annotated[
        bool, typer.Option("--examples", help="List the examples, with their ids.")
    ] = False,
    plot: Annotated[
        Path | None, option("--plot", "FILE.png", "Draw each example's small picture.")
    ] = None,
    atoms: Annotated[Path | None, option("--atoms", "FILE.png", "Draw the dictionary.")] = None,
    json: options.Json = False,
) -> None:
    """Show a model's classes, its memory, and what its budget cut; or else its examples."""
    from edgeshot import store

    model: Any = edgeshot.load(path)
    if atoms:
        require(model, "dictionary", "--atoms")
    if plot or atoms:
        _draw(model, plot, atoms)
    if examples:
        _say_examples(model, json)
    else:
        _say_facts(model.describe() | {"format_version": store.version_in(path)}, json)


def _draw(model: Any, plot: Path | None, atoms: Path | None) -> None:
    from edgeshot.cli import plots

    for drawing in filter(None, (plot, atoms)):
        plots.check_path(drawing)
    if plot:
        plots.examples(model.examples(), plot)
    if atoms:
        plots.ATOM_DRAWERS[model.recipe_name](model.dictionary(), atoms)


def _say_examples(model: Any, json: bool) -> None:
    if json:
        for example in model.examples():
            say_json(example.as_json())
        return
    rows = (
        [
            str(example.id),
            "(background)" if example.label is None else example.label,
            f"{example.added.astimezone():%Y-%m-%d %H:%M}" if example.added else "not recorded",
        ]
        for example in model.examples()
    )
    say_table(["id", "class", "added"], rows)


def _say_facts(facts: dict[str, Any], json: bool) -> None:
    if json:
        say_json(facts)
        return
    could_follow_movers = facts.pop("could_follow_movers", False)
    settings = facts.pop("settings", ())
    for name, value in facts.items():
        if value not in (None, []) and not isinstance(value, dict) and name != "labels":
            shown = ", ".join(map(str, value)) if isinstance(value, list) else value
            shown = kib(value) if name.endswith("_bytes") else shown
            say(f"{name.removesuffix('_bytes').replace('_', ' '):<15} {shown}")
    columns = [name for name in COLUMNS if facts.get(name)]
    rows = (
        [label, *(facts[name].get(label, COLUMNS[name]) for name in columns)]
        for label in facts["labels"]
    )
    if facts["labels"]:
        say()
        say_table(["class", *(name.replace("_", " ") for name in columns)], rows)
    if settings:
        say()
    for own in settings:
        say(f"{own['label'] or 'The model'}: {settings_in_words(own)}")
    if facts.get("regions"):
        say()
        regions = facts["regions"].items()
        say_table(
            ["region", "x", "y", "width", "height"], ([name, *crop] for name, crop in regions)
        )
    if facts.get("cuts"):
        say_cuts("cut by the budget", facts["cuts"])
    if facts.get("movers") == 0:
        say()
        say(NO_MOVERS)
        say(ENROLL_AGAIN if could_follow_movers else "Its budget has no room to follow movers.")
    elif facts.get("network") is False and "board" not in facts:
        say()
        say(NO_NETWORK)
