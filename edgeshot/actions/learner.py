"""What the default core and the paper's method have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from edgeshot.layout import plain_arrays
from edgeshot.sparse import learning
from edgeshot.sparse.state import NO_CLASS, Workspace

if TYPE_CHECKING:
    from edgeshot.actions.core import Core

MIN_PATCHES = 8  # a clip with fewer has no motion
Same = TypeVar("Same", bound="Learner")


class Learner(ABC):
    """A method of learning actions: `begin`, `push` each frame, then either `learn` or `scores`.

    It knows classes and examples by their place, and does no I/O.
    """

    GAP_MS: ClassVar[int] = 0  # it ignores a frame that comes sooner than this after the last one
    EXAMPLE_TABLES: ClassVar[tuple[str, ...]]  # the tables of `learnt` with a row for each example
    learnt: Any  # a NamedTuple of arrays, with `header`, `atoms`, `weights` and `class_ids`
    workspace: Workspace

    def __init__(self, recipe: Any, capacity: int, seed: int) -> None:
        self.recipe, self.capacity, self.seed = recipe, capacity, seed

    # A clip

    @abstractmethod
    def begin(self, *, training: bool) -> None:
        """Start a clip, which may be learnt only with `training`."""

    @abstractmethod
    def push(self, frame: np.ndarray, time_ms: int) -> None:
        """Take in a contiguous uint8 grey frame."""

    @abstractmethod
    def patch_count(self) -> int:
        """How many of the clip's patches it holds."""

    def saw_motion(self) -> bool:
        return self.patch_count() >= MIN_PATCHES

    @abstractmethod
    def motion(self) -> np.ndarray:
        """What moved last: rows x columns x (rightward, downward), or x (amount,)."""

    @abstractmethod
    def learn(self, class_id: int) -> None:
        """End the clip as an example of this class, old or next. There must be room for it."""

    @abstractmethod
    def scores(self) -> tuple[list[float], bool]:
        """End the clip. Gives each class's score, and whether the best earns its label."""

    # What has been learnt

    @property
    def class_ids(self) -> np.ndarray:
        """The class of each example, or NO_CLASS for background. It is a live view."""
        return self.learnt.class_ids[: self.learnt.header["examples"][0]]

    @property
    def class_count(self) -> int:
        return int(self.learnt.header["classes"][0])

    @abstractmethod
    def dictionary(self) -> np.ndarray:
        """Every atom, one a row."""

    @abstractmethod
    def one_way(self) -> list[int]:
        """The classes whose mirror image never counts."""

    @abstractmethod
    def make_one_way(self, class_id: int) -> None: ...

    @abstractmethod
    def confusable_with(self, class_id: int) -> list[int]:
        """The other classes that this one's examples could well be taken for."""

    @abstractmethod
    def as_core(self, job: str) -> Core:
        """Itself, if it is the default core. Otherwise it raises that it cannot do `job`."""

    def update_dictionary(self, patches: np.ndarray) -> None:
        learnt, scratch = self.learnt, (self.workspace.keys, self.workspace.target)
        random = int(learnt.header["random"][0])
        _, learnt.header["random"] = learning.learn(
            learnt.atoms, learnt.weights, patches, self.recipe.passes, *scratch, random
        )

    def remove(self, unwanted: np.ndarray) -> None:
        """Erase the examples that this mask picks."""
        kept = np.flatnonzero(~unwanted)
        for table in (getattr(self.learnt, name) for name in self.EXAMPLE_TABLES):
            table[: len(kept)] = table[kept]
            table[len(kept) :] = 0
        self.learnt.header["examples"] = len(kept)

    def drop_class(self, class_id: int) -> None:
        """Erase a class that has no examples left. Those after it move down by one."""
        self.class_ids[(self.class_ids > class_id) & (self.class_ids != NO_CLASS)] -= 1
        self.learnt.header["classes"] -= 1

    # Copying and saving

    def arrays(self) -> dict[str, np.ndarray]:
        """All that has been learnt, as live views."""
        return plain_arrays(self.learnt)

    def fill(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take over another learner's `arrays`. Its capacity may differ, if the examples fit."""
        for name, array in self.arrays().items():
            array[: len(arrays[name])] = arrays[name][: len(array)]

    def copy(self: Same, capacity: int | None = None) -> Same:
        """A learner that has learnt the same."""
        learner = type(self)(self.recipe, capacity or self.capacity, self.seed)
        learner.fill(self.arrays())
        return learner

    def is_sound(self, classes: int) -> bool:
        """Whether tables from outside keep the kernels, which check nothing, in bounds."""
        return bool(
            self.learnt.header["examples"][0] <= self.capacity
            and self.class_count == classes
            and set(self.class_ids.tolist()) - {NO_CLASS} == set(range(classes))
        )
