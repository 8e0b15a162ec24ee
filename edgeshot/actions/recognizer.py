"""`ActionRecognizer`: labels, files and budgets around a learner."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from edgeshot import boards
from edgeshot.actions import budget as budgets
from edgeshot.actions import saved
from edgeshot.actions.background import calibrate, room_in
from edgeshot.actions.core import Core
from edgeshot.actions.explanation import Explanation, explain
from edgeshot.actions.feed import Source, as_footage, conclude, feed
from edgeshot.actions.learner import Learner
from edgeshot.actions.paper import CANNOT, PaperLearner
from edgeshot.actions.recipe import CAPACITIES, DEFAULT_CAPACITY, RECIPES, PaperRecipe, Recipe
from edgeshot.actions.simulation import simulate
from edgeshot.actions.teaching import teach
from edgeshot.actions.watcher import ActionWatcher
from edgeshot.checks import label_indices, label_key, one_of, require_model, whole_number
from edgeshot.errors import BudgetError, InputError, ModelFullError
from edgeshot.media.crop import CropLike
from edgeshot.media.examples import each_of
from edgeshot.recognizer import Recognizer
from edgeshot.results import Calibration, Prediction, Simulation
from edgeshot.sparse.state import NO_CLASS
from edgeshot.store import Contents
from firmware_sim import Board

LEARNERS: dict[str, type[Learner]] = {Recipe.name: Core, PaperRecipe.name: PaperLearner}


class ActionRecognizer(Recognizer):
    """Learns actions from clips, one or more a class, in memory that is fixed from the start.

    `capacity` is the number of examples that it can hold. `budget` is a board's name or a
    `firmware_sim.Board`, and cuts the recipe until it fits. `crop` is (x, y, width, height) in
    fractions of the frame. `borrow` is a model whose dictionary this one starts from.
    """

    kind = "actions"

    def __init__(
        self,
        *,
        recipe: str | Recipe | PaperRecipe = "default",
        seed: int = 0,
        capacity: int | None = None,
        budget: str | Board | None = None,
        crop: CropLike = None,
        borrow: ActionRecognizer | None = None,
    ) -> None:
        super().__init__(seed, crop)
        if not isinstance(recipe, Recipe | PaperRecipe):
            recipe = one_of("the recipe for actions", recipe, RECIPES)
        if capacity is not None:
            capacity = whole_number("capacity", capacity, CAPACITIES)
        self.board = None if budget is None else boards.find(budget)
        if self.board:
            if not isinstance(recipe, Recipe):
                raise BudgetError(CANNOT.format("run in a budget"))
            recipe, capacity = budgets.fit(recipe, capacity, self.board)
        self._learner = LEARNERS[recipe.name](recipe, capacity or DEFAULT_CAPACITY, self.seed)
        if borrow is not None:
            self._borrow(borrow)

    @property
    def recipe(self) -> Recipe | PaperRecipe:
        return self._learner.recipe

    @property
    def recipe_name(self) -> str:
        return self.recipe.name

    @property
    def capacity(self) -> int:
        """The examples that it can hold. Setting it keeps all that has been learnt."""
        return self._learner.capacity

    @capacity.setter
    def capacity(self, capacity: int) -> None:
        with self._lock:
            allowed = range(max(len(self._learner.class_ids), 1), CAPACITIES.stop)
            capacity = whole_number("capacity", capacity, allowed)
            if capacity == self.capacity:
                return
            if self.board:
                budgets.require_fit(budgets.Plan(self._learner.recipe, capacity), self.board)
            self._learner = self._learner.copy(capacity)

    @property
    def one_way(self) -> list[str]:
        """The classes whose mirror image never counts."""
        return [self._labels[class_id] for class_id in self._learner.one_way()]

    def dictionary(self) -> np.ndarray:
        """The atoms: int8, one a row."""
        return self._learner.dictionary()

    def example_counts(self) -> dict[str, int]:
        class_ids = self._learner.class_ids
        return dict(
            zip(self._labels, np.bincount(class_ids[class_ids != NO_CLASS]).tolist(), strict=True)
        )

    def describe(self) -> dict[str, Any]:
        facts = super().describe() | {"capacity": self.capacity}
        if isinstance(self.recipe, Recipe):
            facts["background"] = int(np.count_nonzero(self._learner.class_ids == NO_CLASS))
            facts["one_way"] = self.one_way
            facts |= budgets.Plan(self.recipe, self.capacity).describe(self.board)
        return facts

    # Teaching

    def enroll(self, label: str, *examples: Source, one_way: bool = False) -> None:
        """With `one_way`, the class's mirror image never counts, from then on."""
        label_key(label)
        self.enroll_many({label: examples}, one_way=one_way)

    def enroll_many(
        self, classes: Mapping[str, Iterable[Source]], *, one_way: bool = False
    ) -> None:
        with self._lock, self._all_or_nothing() as learner:
            labels, additions = self._sort_out(classes)
            self._require_room(sum(map(len, additions.values())))
            for class_id, examples in additions.items():
                for clip in map(as_footage, examples):
                    teach(learner, class_id, clip, self.crop)
                if one_way:
                    learner.make_one_way(class_id)
            self._labels = labels

    def calibrate(self, *background: Source) -> Calibration:
        with self._lock, self._all_or_nothing():
            clips = map(as_footage, self._background_in(background))
            return calibrate(self._learner.as_core("calibrate"), self._labels, clips, self.crop)

    def check_can_calibrate(self) -> None:
        super().check_can_calibrate()
        room_in(self._learner.as_core("calibrate"))

    def forget_background(self) -> None:
        with self._lock:
            self._learner.remove(self._learner.class_ids == NO_CLASS)

    # Asking

    def predict(self, example: Source, *, crop: CropLike = None) -> Prediction:
        with self._lock:
            self._require_classes()
            deque(feed(self._learner, as_footage(example), self._crop_or_own(crop)), maxlen=0)
            return conclude(self._learner, self._labels)

    def explain(self, example: Source, *, crop: CropLike = None) -> Explanation:
        with self._lock:
            self._require_classes()
            return explain(self._learner, self._labels, example, self._crop_or_own(crop))

    def confusable_with(self, label: str) -> list[str]:
        with self._lock:
            return [self._labels[c] for c in self._learner.confusable_with(self._index(label))]

    def watcher(self, *, crop: CropLike = None) -> ActionWatcher:
        with self._lock:
            self._require_classes()
            return ActionWatcher(*self.snapshot("watch"), self._crop_or_own(crop))

    def simulate(self, examples: Iterable[Source], board: str | Board) -> Simulation:
        with self._lock:
            self._require_classes()
            core = self._learner.as_core("run in a budget")
            return simulate(core, self._labels, self.crop, each_of(examples), boards.find(board))

    # Saving and exporting

    def snapshot(self, job: str) -> tuple[Core, list[str]]:
        """A copy of the core, and the labels. `job` names what the paper's recipe cannot do."""
        with self._lock:
            return self._learner.as_core(job).copy(), self.labels

    def take_over(self, core: Core, labels: list[str]) -> None:
        """Replace all that has been learnt by what a core of the same recipe has."""
        if len(label_indices(labels)) != len(labels) or not core.is_sound(len(labels)):
            raise InputError("tables and labels that disagree")
        with self._lock:
            self._learner, self._labels = core, labels

    def _state(self) -> Contents:
        return saved.contents_of(self._learner, self.board)

    @classmethod
    def _from_state(cls, contents: Contents) -> ActionRecognizer:
        facts = contents.facts
        recipe, capacity = saved.recipe_in(contents), facts["capacity"]
        model = cls(recipe=recipe, seed=facts["seed"], capacity=capacity, crop=facts["crop"])
        model.board = saved.board_in(facts)
        saved.fill(model._learner, contents)
        return model

    # Bookkeeping

    @contextmanager
    def _all_or_nothing(self) -> Iterator[Learner]:
        before = {name: table.copy() for name, table in self._learner.arrays().items()}
        try:
            yield self._learner
        except BaseException:
            self._learner.fill(before)
            raise

    def _require_room(self, examples: int) -> None:
        held = len(self._learner.class_ids)
        if held + examples > self.capacity:
            raise ModelFullError(
                f"the model is full: it holds {held} of {self.capacity} examples and cannot take"
                f" {examples} more; forget a class, or raise its capacity with"
                f" --capacity {held + examples} (in Python, model.capacity = {held + examples})"
            )

    def _borrow(self, lender: ActionRecognizer) -> None:
        require_model(lender, "actions", "lend its dictionary")
        if lender.recipe_name != self.recipe_name:
            raise InputError(f"only a model with the {self.recipe_name} recipe can lend here")
        mine, theirs = self._learner.learnt, lender._learner.learnt
        if theirs.atoms.shape != mine.atoms.shape:
            raise InputError("a borrowed dictionary must have as many atoms as this model's")
        mine.atoms[:], mine.weights[:] = theirs.atoms, theirs.weights

    def _erase(self, index: int) -> None:
        self._learner.remove(self._learner.class_ids == index)
        self._learner.drop_class(index)
