"""The page's last change to a model, which only the tab that made it can take back."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import IO, NamedTuple

from edgeshot import store
from edgeshot.errors import InputError
from edgeshot.model import loading
from edgeshot.store.atomic import reporting

asking_tab: ContextVar[str | None] = ContextVar("asking_tab", default=None)  # set for each request


OnTurn = Callable[[bool], object]  # is told whether a change is now undone, or done again


class _Change(NamedTuple):
    what: str  # such as "teaching wave"
    is_undone: bool  # if so, taking it back does it again
    before: IO[bytes]  # a nameless copy of the file
    signature: object  # of the file just after the change
    tab: str | None
    on_turn: OnTurn


class History:
    """Its callers hold the model's lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._last: _Change | None = None

    @property
    def offer(self) -> str | None:
        """What the asking tab's button says, if it can take a change back."""
        last = self._own()
        return last and f"{'Redo' if last.is_undone else 'Undo'} {last.what}"

    def copy_of_file(self) -> IO[bytes]:
        """To be taken just before a change is saved."""
        with reporting(self._path, "write"), self._path.open("rb") as file:
            copy = tempfile.TemporaryFile(dir=self._path.parent)  # noqa: SIM115
            shutil.copyfileobj(file, copy)
            copy.flush()
        return copy

    def note(self, what: str, before: IO[bytes], on_turn: OnTurn, is_undone: bool = False) -> None:
        signature = store.signature_of(self._path)
        self._last = _Change(what, is_undone, before, signature, asking_tab.get(), on_turn)
        on_turn(is_undone)

    def take_back(self) -> str:
        if not (last := self._own()):
            raise InputError("The model has been changed since, so there is nothing to undo.")
        last.before.seek(0)
        earlier, before = loading.from_packed(last.before.read(), self._path), self.copy_of_file()
        earlier.continue_lineage_of(loading.load(self._path))
        earlier.save(self._path, overwrite=True)
        self.note(last.what, before, last.on_turn, not last.is_undone)
        return f"{'Redid' if last.is_undone else 'Undid'} {last.what}."

    def _own(self) -> _Change | None:
        last, present = self._last, store.signature_of(self._path)
        return last if last and (last.signature, last.tab) == (present, asking_tab.get()) else None
