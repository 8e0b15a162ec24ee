"""The files named on a command line, read behind a progress bar."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from edgeshot.errors import InputError
from edgeshot.media import folders

if TYPE_CHECKING:
    from edgeshot.media.video import Video


def files_of(sources: Iterable[str]) -> list[str]:
    """A file keeps the spelling that it was given in."""
    return [
        str(file)
        for source in sources
        for file in (folders.files_in(Path(source)) if Path(source).is_dir() else [source])
    ]


class Reader:
    """Opens `total` files, and shows on a terminal how far through them the reading is."""

    def __init__(self, fps: float | None, size: tuple[int, int] | None) -> None:
        self._fps, self._size = fps, size
        self._opened = 0
        self._show = lambda done: None

    def open(self, file: str | Path) -> Video:
        from edgeshot.media.video import Video

        index = self._opened
        self._opened += 1
        return Video(file, self._fps, self._size, lambda share: self._show(index + share))

    @contextmanager
    def progress(self, doing: str, total: int) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True, soft_wrap=True)
        with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task(doing, total=total)
            self._show = lambda done: bar.update(task, completed=done)
            yield


def check_output(path: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work, an output that cannot be made or would replace what matters."""
    from edgeshot import store

    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: cannot write: not a file in a folder that exists")
    if path.is_file() and (
        store.is_model(path) or any(Path(file).exists() and path.samefile(file) for file in inputs)
    ):
        raise InputError(f"{path} is an input or a model, and will not be replaced")
