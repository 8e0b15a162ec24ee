"""The `edgeshot` command. Its modules import nothing heavy until a command runs."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stderr
from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import (
    demo,
    export,
    improve,
    info,
    live,
    manage,
    marking,
    recognise,
    simulate,
    teach,
)
from edgeshot.cli.arguments import Command
from edgeshot.cli.output import complain, say, tell
from edgeshot.common.text import could_hold_secret, printable, without_secrets
from edgeshot.errors import EdgeshotError

app = typer.Typer(
    help="Show a small device one example; it recognises the next.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo.demo,
    "enroll": teach.enroll,
    "meter": marking.meter,
    "region": marking.region,
    "predict": recognise.predict,
    "evaluate": recognise.evaluate,
    "generalize": improve.generalize,
    "questions": improve.questions,
    "calibrate": improve.calibrate,
    "forget": manage.forget,
    "rename": manage.rename,
    "set": manage.set_settings,
    "info": info.info,
    "export": export.export,
    "import": export.import_blob,
    "simulate": simulate.simulate,
    "watch": live.watch,
    "serve": live.serve,
    "run": live.run,
}
for name, command in COMMANDS.items():
    app.command(name, cls=Command)(command)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"edgeshot {edgeshot.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Typer takes the options that come before a command from this signature."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"edgeshot: {record.getMessage()}")


class _RedactedStream:
    """stderr, without any argument that could hold a secret: a usage error may quote one."""

    def __init__(self, arguments: list[str]) -> None:
        self._stream = sys.stderr
        values = [text.partition("=")[2] if text.startswith("--") else text for text in arguments]
        urls = [each.strip() for each in values if not os.path.lexists(each)]
        self._safe = {
            form: without_secrets(url)
            for url in sorted(filter(could_hold_secret, urls), key=len, reverse=True)
            for form in (url, repr(url)[1:-1], printable(url), str(Path(url)))
        }

    def write(self, text: str) -> int:
        for url, safe in self._safe.items():
            text = text.replace(url, safe)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # writing to it would bypass the redaction
            raise AttributeError(name)
        return getattr(self._stream, name)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):  # a label need not fit the terminal's encoding
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log = logging.getLogger("edgeshot")
    log.handlers, log.level = [_Messages()], logging.INFO
    with redirect_stderr(_RedactedStream(arguments)):  # type: ignore[type-var]
        try:
            app(arguments, prog_name="edgeshot")
        except (EdgeshotError, OSError, MemoryError) as error:
            complain("there is not enough memory" if isinstance(error, MemoryError) else error)
            sys.exit(1)
        finally:
            _flush_or_discard()


def _flush_or_discard() -> None:
    """Flush stdout, or discard it if its reader has gone: Python would complain as it exits."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
