"""Results to stdout; progress and messages to stderr. Users' text is printed as text."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from edgeshot.common.text import printable
from edgeshot.model.results import Outcome

UNLIMITED_WIDTH = 1 << 20  # columns, so that rich never wraps a table


def say(line: object = "") -> None:
    print(printable(str(line)), flush=True)


def tell(message: object) -> None:
    print(printable(str(message)), file=sys.stderr, flush=True)


def complain(error: object) -> None:
    tell(f"edgeshot: {error}")


def say_json(record: dict[str, Any]) -> None:
    print(json.dumps(record), flush=True)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column is flush left. No cell is wrapped or shortened."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(Text(printable(title)), justify="right" if index else "left")
    for row in rows:
        table.add_row(*(Text(printable(f"{c:,}" if isinstance(c, int) else str(c))) for c in row))
    Console(width=UNLIMITED_WIDTH).print(table)


def say_cuts(title: str, cuts: dict[str, dict[str, int]]) -> None:
    rows = ([name.replace("_", " "), cut["from"], cut["to"]] for name, cut in cuts.items())
    say()
    say_table([title, "from", "to"], rows)


def settings_in_words(settings: dict[str, Any]) -> str:
    forms = {
        "sensitivity": "sensitivity {:g}",
        "hold": "hold {:g} s",
        "cooldown": "cooldown {:g} s",
        "after": "only after {}",
    }
    words = [form.format(settings[k]) for k, form in forms.items() if settings.get(k) is not None]
    return ", ".join(words + ["always the closest"] * bool(settings.get("closest"))) or "as usual"


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def kib(size: int) -> str:
    return f"{size / 1024:,.1f} KiB"


def record_of(source: str, result: Outcome) -> dict[str, Any]:
    if isinstance(result, Exception):
        return {"source": source, "error": str(result)}
    return {"source": source} | {k: v for k, v in asdict(result).items() if k != "box" or v}


def place_of(tags: dict[str, Any]) -> str:
    """What follows a source or an event, given its keys `crop` and `region`."""
    if "region" in tags:
        return f" [{tags['region']}]"
    return f" [crop {tags['crop']}]" if "crop" in tags else ""
