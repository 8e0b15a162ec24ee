"""What the default core and the paper's method have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

MIN_PATCHES = 8  # a clip with fewer has no motion


class Learner(ABC):
    """`begin`, `push` each frame, and then either `learn` or `scores`.

    A learner knows classes by number and does no I/O.
    """

    recipe: Any
    capacity: int
    seed: int
    learnt: Any  # a named tuple of arrays, with `header`, `atoms`, `weights` and `owners`

    @abstractmethod
    def begin(self, *, teaching: bool) -> None: ...

    @abstractmethod
    def push(self, frame: np.ndarray, time_ms: int) -> None:
        """Take in a contiguous uint8 grey frame."""

    @abstractmethod
    def patches(self) -> int:
        """How many of the clip's patches it holds."""

    @abstractmethod
    def motion(self) -> np.ndarray:
        """What moved last: rows x columns x (rightward, downward), or x (amount,)."""

    @abstractmethod
    def learn(self, owner: int) -> None:
        """End the clip as an example of class `owner`. There must be room for it."""

    @abstractmethod
    def scores(self) -> list[float]:
        """End the clip, and give each class's score."""

    @abstractmethod
    def forget(self, owner: int) -> None:
        """Erase a class's examples. The classes after it move down by one."""

    @abstractmethod
    def dictionary(self) -> np.ndarray:
        """Every atom, one a row."""

    @property
    def owners(self) -> np.ndarray:
        """The class of each example."""
        return self.learnt.owners[: self.learnt.header["examples"][0]]

    def saw_motion(self) -> bool:
        return self.patches() >= MIN_PATCHES

    def tables(self) -> dict[str, np.ndarray]:
        """All that has been learnt, as live views of its bytes."""
        return {name: table.ravel().view(np.uint8) for name, table in self.learnt._asdict().items()}

    def fill(self, tables: Mapping[str, np.ndarray]) -> None:
        """Take over `tables`, which may be those of another capacity if the examples fit."""
        for name, table in self.tables().items():
            table[: len(tables[name])] = tables[name][: len(table)]

    def is_sound(self, classes: int) -> bool:
        """Whether tables from outside keep the kernels, which check nothing, in bounds."""
        header = self.learnt.header[0]
        return bool(
            header["examples"] <= self.capacity
            and header["classes"] == classes
            and set(self.owners.tolist()) == set(range(classes))
        )

    def _drop(self, owner: int, *tables: np.ndarray) -> None:
        """Remove a class from `owners`, and its rows from `tables`."""
        owners, kept = self.learnt.owners, np.flatnonzero(self.owners != owner)
        for table in (owners, *tables):
            table[: len(kept)] = table[kept]
            table[len(kept) :] = 0
        owners[owners > owner] -= 1
        self.learnt.header["examples"] = len(kept)
        self.learnt.header["classes"] -= 1
