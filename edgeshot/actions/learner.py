"""What the default core and the paper's method have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from edgeshot.actions.arena import NO_CLASS
from edgeshot.sparse import learning

MIN_PATCHES = 8  # a clip with fewer has no motion


class Learner(ABC):
    """`begin`, `push` each frame, and then either `learn` or `scores`.

    A learner knows classes by number and does no I/O.
    """

    recipe: Any
    capacity: int
    seed: int
    GAP_MS = 0  # it ignores a frame that comes sooner than this after the last one
    BY_EXAMPLE: tuple[str, ...]  # the tables with a row for each
    learnt: Any  # a named tuple of arrays, with `header`, `atoms`, `weights` and `class_ids`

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
    def learn(self, class_id: int) -> None:
        """End the clip as an example of class `class_id`. There must be room for it."""

    @abstractmethod
    def scores(self) -> tuple[list[float], bool]:
        """End the clip. Gives each class's score, and whether the best earns its label."""

    @abstractmethod
    def dictionary(self) -> np.ndarray:
        """Every atom, one a row."""

    @property
    def class_ids(self) -> np.ndarray:
        """The class of each example, or NO_CLASS for background."""
        return self.learnt.class_ids[: self.learnt.header["examples"][0]]

    def update_dictionary(self, patches: np.ndarray, keys: np.ndarray, target: np.ndarray) -> None:
        """`keys` and `target` are scratch."""
        learnt, passes = self.learnt, self.recipe.passes
        random = int(learnt.header["random"][0])
        _, learnt.header["random"] = learning.learn(
            learnt.atoms, learnt.weights, patches, passes, keys, target, random
        )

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
            and set(self.class_ids.tolist()) - {NO_CLASS} == set(range(classes))
        )

    def remove(self, unwanted: np.ndarray) -> None:
        """Erase the examples that this mask picks."""
        kept = np.flatnonzero(~unwanted)
        for table in (getattr(self.learnt, name) for name in self.BY_EXAMPLE):
            table[: len(kept)] = table[kept]
            table[len(kept) :] = 0
        self.learnt.header["examples"] = len(kept)

    def forget(self, class_id: int) -> None:
        """Erase a class. Those after it move down by one."""
        self.remove(self.class_ids == class_id)
        self.class_ids[(self.class_ids > class_id) & (self.class_ids != NO_CLASS)] -= 1
        self.learnt.header["classes"] -= 1
