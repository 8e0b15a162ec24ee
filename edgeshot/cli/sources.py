"""The sources named on a command line, read behind a progress bar."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from edgeshot.cli.output import tell
from edgeshot.common.text import is_url, without_secrets
from edgeshot.errors import InputError
from edgeshot.media import folders
from edgeshot.model.kind import has, kinds

COUNTDOWN_SECONDS = 3


def files_of(sources: Iterable[str]) -> list[str]:
    """The files that these files and folders stand for, each spelt as it was given."""
    files: list[str] = []
    for source in sources:
        if is_url(source) or source == "-":
            raise InputError(f"{without_secrets(source)}: this takes files; `watch` takes streams")
        files += map(str, folders.files_of(source))
    return files


def kind_for(file: str | Path) -> str:
    """The kind of a new model whose first example is this file."""
    from edgeshot.media.photo import is_picture

    is_clip = not is_picture(file)
    return next(name for name in kinds("classes") if (name in kinds("clips")) == is_clip)


def is_recorded(sources: list[str], seconds: float | None) -> bool:
    """Whether they stand for one recording, and not for whole files."""
    from edgeshot.live.sources.address import is_live

    recorded = seconds is not None or any(map(is_live, sources))
    if recorded and len(sources) > 1:
        raise InputError("record from one source at a time")
    return recorded


def _updates_of(source: str, settings: dict[str, Any]) -> Iterator[Any]:
    from edgeshot.live.sources import address, opening

    if address.is_folder(source):
        raise InputError(f"{source}: a folder's files are used whole, so leave out --seconds")
    return opening.open_source(address.Address(source, **settings))


def recording_of(source: str, seconds: float, countdown: float | None, **settings: Any) -> Any:
    """Record from a source. A file, or a pipe that nobody is watching, has no default countdown."""
    from edgeshot.live.sources import address, recording

    if countdown is None:
        attended = sys.stderr.isatty() if address.is_pipe(source) else address.is_live(source)
        countdown = COUNTDOWN_SECONDS * attended
    return recording.record(_updates_of(source, settings), seconds, countdown, tell)


@contextmanager
def listening_to(source: str, seconds: float, **settings: Any) -> Iterator[Any]:
    """Gives a source as footage. Ctrl-C or SIGTERM ends it early, and is no error."""
    from edgeshot.live.sources import recording

    footage = recording.Listening(_updates_of(source, settings), seconds)
    tell(f"Listening for {seconds:g} s. Ctrl-C stops early, and keeps what was heard.")
    usual = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for each, handler in usual.items():
            signal.signal(each, handler)

    def stop(*_: object) -> None:
        footage.is_stopped = True
        restore()  # so that a second one ends a source that is stuck

    for each in usual:
        signal.signal(each, stop)
    try:
        yield footage
    finally:
        restore()


def snapshot_of(url: str, ca_file: str | None) -> Any:
    from edgeshot.live.sources import address, web

    return web.snapshot(address.Address(url, ca_file=ca_file))


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done. Only a terminal shows it."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda share: bar.update(task, completed=share)


@contextmanager
def reading(
    doing: str, total: int, model: object, fps: Any, size: Any
) -> Iterator[Callable[[Any], Any]]:
    """Gives a function that opens each of `total` files for a model, and moves a progress bar."""
    indices = count()

    def open_file(file: Any) -> Any:
        index = next(indices)
        if has(model, "clips") and isinstance(file, str | Path):
            from edgeshot.media.video import Video

            return Video(file, fps, size, lambda share: show((index + share) / total))
        show(index / total)
        return file

    with progress_bar(doing) as show:
        yield open_file
