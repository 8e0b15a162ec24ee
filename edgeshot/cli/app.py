"""The `edgeshot` command. Its modules import nothing heavy until a command runs."""

from __future__ import annotations

import sys

import typer

from edgeshot.cli import demo, inspect, recognise, teach
from edgeshot.cli.output import complain
from edgeshot.errors import EdgeshotError

app = typer.Typer(
    help="Show a small device one example; it recognises the next.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    teach.enroll,
    recognise.predict,
    recognise.evaluate,
    teach.forget,
    inspect.info,
    inspect.simulate,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):  # a label need not fit the terminal's encoding
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(arguments, prog_name="edgeshot")
    except (EdgeshotError, OSError) as error:
        complain(error)
        sys.exit(1)
