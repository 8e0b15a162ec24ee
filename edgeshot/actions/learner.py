"""What the default core and the paper's method have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from edgeshot.model.settings import Rule
from edgeshot.sparse import learning
from edgeshot.sparse.state import NO_CLASS

MIN_PATCHES = 8  # a clip with fewer has no motion
STORED_NAMES = {"mirror_class": "twin", "mirror_similarity": "twin_similarity"}
Same = TypeVar("Same", bound="Learner")

Box = tuple[float, float, float, float]  # x, y, width and height, in fractions of the frame
WHOLE_BOX: Box = (0.0, 0.0, 1.0, 1.0)


class Sighting(NamedTuple):
    """One mover in the last frame. A method that does not separate movers has one, with id 1."""

    mover: int
    box: Box
    motion: np.ndarray  # over the frame: rows x columns x (rightward, downward), or x (amount,)
    is_travelling: bool = False


class Answer(NamedTuple):
    """What a clip's best mover did."""

    scores: list[float]  # for each class
    is_known: bool  # whether the best of them earns its label
    mover: int = 1


def stored_arrays(tables: Any) -> dict[str, np.ndarray]:
    """Views of a NamedTuple's arrays, by their names in a model file, such as "table.field"."""
    arrays: dict[str, np.ndarray] = {}
    for name, table in tables._asdict().items():
        fields = table.dtype.names or ()
        columns = {f"{name}.{STORED_NAMES.get(f, f)}": table[f] for f in fields}
        if table.size:  # a model without the network has no room for its tables
            arrays |= columns or {name: table}
    return arrays


class Learner(ABC):
    """A method of learning actions: `begin`, `push` each frame, then either `learn` or `answer`.

    It knows classes and examples by their place, and does no I/O.
    """

    GAP_MS: ClassVar[int] = 0  # it ignores a frame that comes sooner than this after the last one
    EXAMPLE_TABLES: ClassVar[tuple[str, ...]]  # the tables of `learnt` with a row for each example
    learnt: Any  # a NamedTuple of arrays, with `header`, `atoms`, `weights` and `class_ids`

    def __init__(self, recipe: Any, capacity: int, seed: int) -> None:
        self.recipe, self.capacity, self.seed = recipe, capacity, seed

    @property
    def takes_luma(self) -> bool:
        """Whether it is given `Frame.luma`, and not grey by way of RGB."""
        return False

    # A clip

    @abstractmethod
    def begin(self, *, training: bool) -> None:
        """Start a clip, which may be learnt only with `training`."""

    @abstractmethod
    def push(self, frame: np.ndarray, time_ms: int) -> None:
        """Take in a contiguous uint8 grey frame."""

    @abstractmethod
    def patch_count(self) -> int:
        """How many patches it holds of the mover that has most."""

    def saw_motion(self) -> bool:
        return self.patch_count() >= MIN_PATCHES

    @abstractmethod
    def sightings(self) -> list[Sighting]:
        """The movers that moved in the last frame."""

    def mover_ids(self) -> set[int]:
        """The movers that it still follows."""
        return {1}

    @abstractmethod
    def learn(self, class_id: int) -> int:
        """End the clip as an example of this class, old or next. There must be room for it.

        Returns the id of the mover that was learnt.
        """

    @abstractmethod
    def answer(self) -> Answer:
        """End the clip, which has motion."""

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
    def sketch(self, example: int) -> np.ndarray:
        """A drawing of an example from its codes alone, for one that came without a drawing."""

    def obey(self, rules: Sequence[Rule]) -> None:  # noqa: B027
        """Take the user's settings for each class. The paper's recipe has none."""

    def is_update_due(self) -> bool:
        """Whether the dictionary should learn from the example that is being added. Ask once.

        Every update shifts the atoms under the examples that are already coded, and none can be
        undone. So a new example takes over the update of a removed one, and however many come and
        go, the dictionary has had no more updates than the most examples that were held at once.
        """
        surplus = self.learnt.header["surplus_updates"]
        if surplus[0] == 0:
            return True
        surplus -= 1
        return False

    def update_dictionary(self, patches: np.ndarray) -> None:
        learnt = self.learnt
        learning.learn(learnt.header[0], learnt.atoms, learnt.weights, patches, self.recipe.passes)

    def example_tables(self) -> list[np.ndarray]:
        """Those with a row for each example."""
        return [getattr(self.learnt, name) for name in self.EXAMPLE_TABLES]

    def remove(self, unwanted: np.ndarray) -> None:
        """Erase the examples that this mask picks, and any class that is left without one."""
        header, kept = self.learnt.header, np.flatnonzero(~unwanted)
        enrolled = np.count_nonzero(
            self.class_ids[unwanted] != NO_CLASS
        )  # background never updates
        for table in self.example_tables():
            table[: len(kept)] = table[kept]
            table[len(kept) : len(unwanted)] = 0
        header["examples"] = len(kept)
        header["surplus_updates"] = header["surplus_updates"] + enrolled if len(kept) else 0
        if enrolled:
            self._renumber_classes()

    def merge(self, source: int, target: int) -> None:
        """Give one class's examples to another, which is one-way if either was."""
        if source in self.one_way():
            self.make_one_way(target)
        self.class_ids[self.class_ids == source] = target
        self._renumber_classes()

    def _renumber_classes(self) -> np.ndarray:
        """Close the gaps of classes that have no example. Returns the old numbers of the rest."""
        enrolled = self.class_ids != NO_CLASS
        remaining, self.class_ids[enrolled] = np.unique(
            self.class_ids[enrolled], return_inverse=True
        )
        self.learnt.header["classes"] = len(remaining)
        return remaining

    # Copying and saving

    def arrays(self) -> dict[str, np.ndarray]:
        """All that has been learnt, as live views."""
        return stored_arrays(self.learnt)

    def fill(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take over another learner's `arrays`. Its capacity may differ, if the examples fit."""
        for name, array in self.arrays().items():
            if name in arrays:  # a chip keeps no spares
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
