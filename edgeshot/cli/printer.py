"""Prints on a thread of its own, so that a reader who stops reading does not stop the watching."""

from __future__ import annotations

import logging
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from edgeshot.cli.output import complain

MAX_WAITING_LINES = 1000


class Line(NamedTuple):
    text: str
    is_live: bool  # if so, it is dropped when too many are waiting; a file's lines wait their turn


class Printer:
    """For the length of a `with` block, at whose end every line has been printed."""

    def __init__(self, write: Callable[[str], object], on_closed: Callable[[], object]) -> None:
        self._lines: queue.Queue[str | None] = queue.Queue(MAX_WAITING_LINES)
        self._thread = threading.Thread(target=self._print_all, daemon=True)
        self._write, self._on_closed, self._dropped = write, on_closed, 0
        self._failure: OSError | None = None

    def __enter__(self) -> Printer:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._lines.put(None)
        self._thread.join()
        if self._failure and not isinstance(self._failure, BrokenPipeError):
            raise self._failure

    def add(self, line: Line) -> None:
        try:
            self._lines.put(line.text, block=not line.is_live)
        except queue.Full:
            self._dropped += 1

    def _print_all(self) -> None:
        while (text := self._lines.get()) is not None:
            try:
                self._write(text)
                if dropped := self._dropped:
                    self._dropped = 0
                    complain(f"{dropped:,} lines were not printed, since nothing was reading them")
            except OSError as error:
                self._failure = error
                self._on_closed()


@contextmanager
def messages_in_background() -> Iterator[None]:
    """Print what edgeshot logs in the same way, since stderr may be stuck too."""

    def divert(record: logging.LogRecord) -> bool:
        printer.add(Line(record.getMessage(), is_live=True))
        return False

    handlers = logging.getLogger("edgeshot").handlers
    with Printer(complain, on_closed=lambda: None) as printer:
        for handler in handlers:
            handler.addFilter(divert)
        try:
            yield
        finally:
            for handler in handlers:
                handler.removeFilter(divert)
