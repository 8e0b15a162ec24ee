"""What users know an example by: its id, its date and a small picture."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

import numpy as np

from edgeshot.store import NOTES, Contents

UNKNOWN_TIME = -1
LATEST_TIME_MS = 1 << 47  # in the year 6429; `datetime` cannot hold much later


@dataclass(frozen=True)
class Example:
    """One enrolled clip or picture, or one piece of background."""

    id: int  # it never changes, and the model never uses it again
    label: str | None  # None for background
    added: datetime | None  # in UTC; None if a chip, or a file of version 1, did not record it
    picture: np.ndarray = field(compare=False, repr=False)  # uint8, side x side x 3 RGB
    # Of an action: uint8, frames x rows x columns, for how much moved there.
    movement: np.ndarray | None = field(default=None, compare=False, repr=False)

    def as_json(self) -> dict[str, Any]:
        added = self.added and self.added.isoformat(timespec="seconds")
        return {"id": self.id, "label": self.label, "added": added}


@dataclass(frozen=True)
class Album:
    """A row for each of some examples. It is never changed, so copies of a model may share it."""

    ids: np.ndarray  # int64
    added_ms: np.ndarray  # int64: Unix time, or UNKNOWN_TIME
    pictures: np.ndarray  # uint8, examples x side x side x 3

    @classmethod
    def empty(cls, side: int) -> Album:
        return cls.numbered(0, [], side)

    @classmethod
    def numbered(
        cls, first_id: int, pictures: Sequence[np.ndarray] | np.ndarray, side: int
    ) -> Album:
        """New examples, dated now."""
        ids = np.arange(first_id, first_id + len(pictures), dtype=np.int64)
        return cls(ids, np.full_like(ids, round(1000 * time.time())), stack_of(pictures, side))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: np.ndarray | list[int]) -> Album:
        """The rows that a mask, or a list of indices, picks."""
        return Album(self.ids[rows], self.added_ms[rows], self.pictures[rows])

    def __add__(self, other: Album) -> Album:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Album(*map(np.concatenate, pairs))

    def in_order(self) -> Album:
        """In the order of enrollment."""
        return self[np.argsort(self.ids)]

    def examples(self, labels: Iterable[str | None]) -> Iterator[Example]:
        """`labels` gives one for each row. The pictures are read-only views."""
        pictures = self.pictures.view()
        pictures.flags.writeable = False
        rows = zip(self.ids.tolist(), labels, self.added_ms.tolist(), pictures, strict=False)
        for example_id, label, added_ms, picture in rows:
            known = added_ms != UNKNOWN_TIME
            added = datetime.fromtimestamp(added_ms / 1000, timezone.utc) if known else None
            yield Example(example_id, label, added, picture)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """For a model file: the pictures under `name`, and the rest among the notes."""
        ids, added = _note_names(name)
        return {name: self.pictures, ids: self.ids, added: self.added_ms}

    @classmethod
    def saved_in(cls, contents: Contents, name: str, side: int) -> Album:
        """The inverse of `arrays`. Raises ValueError, or the like, unless it is sound."""
        pictures = contents.array(name, "u1", (None, side, side, 3))
        ids, added = (contents.array(note, "<i8", (len(pictures),)) for note in _note_names(name))
        if not np.all((added >= UNKNOWN_TIME) & (added < LATEST_TIME_MS)):
            raise ValueError("an example's date is out of range")
        return cls(ids.copy(), added.copy(), pictures.copy())


def stack_of(pictures: Sequence[np.ndarray] | np.ndarray, side: int) -> np.ndarray:
    """Return uint8, pictures x side x side x 3, even if there are none."""
    return np.asarray(pictures, np.uint8).reshape(len(pictures), side, side, 3)


def _note_names(name: str) -> tuple[str, str]:
    stem = NOTES + name.removeprefix(NOTES)
    return f"{stem}.ids", f"{stem}.added_ms"
