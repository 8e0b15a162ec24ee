"""`ActionRecognizer`: labels, examples, files and budgets around a learner."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from edgeshot.actions import budget as budgets
from edgeshot.actions import drawing, listening, refitting, saved, screens
from edgeshot.actions.background import calibrate
from edgeshot.actions.core import Core
from edgeshot.actions.explanation import Explanation, explain
from edgeshot.actions.feed import Source, as_footage, conclude, feed
from edgeshot.actions.kind import KIND
from edgeshot.actions.learner import Learner
from edgeshot.actions.listening import Heard
from edgeshot.actions.paper import CANNOT, PaperLearner
from edgeshot.actions.recipe import DEFAULT_CAPACITY, RECIPES, AnyRecipe, PaperRecipe, Recipe
from edgeshot.actions.simulation import simulate
from edgeshot.actions.teaching import teach
from edgeshot.actions.watcher import ActionWatcher
from edgeshot.common.checks import CAPACITIES, label_key, one_of, whole_number
from edgeshot.errors import BudgetError, InputError, ModelFullError
from edgeshot.media.crop import Crop, CropLike
from edgeshot.media.examples import each_of
from edgeshot.model import boards
from edgeshot.model.album import Album, Example
from edgeshot.model.kind import kind_of
from edgeshot.model.recognizer import RECORDED_EXAMPLES, Recognizer, Recording
from edgeshot.model.results import Calibration, Prediction, Simulation
from edgeshot.model.stored import changing, locked
from edgeshot.motion.agreement import NOISY_THRESHOLD
from edgeshot.sparse.examples import fractional_score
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

    kind = KIND.name

    def __init__(
        self,
        *,
        recipe: str | AnyRecipe = "default",
        seed: int = 0,
        capacity: int | None = None,
        budget: str | Board | None = None,
        crop: CropLike = None,
        borrow: ActionRecognizer | None = None,
    ) -> None:
        super().__init__(seed, crop, budget)
        if not isinstance(recipe, AnyRecipe):
            recipe = one_of("the recipe for actions", recipe, RECIPES)
        if capacity is not None:
            capacity = whole_number("capacity", capacity, CAPACITIES)
        if self.board:
            if not isinstance(recipe, Recipe):
                raise BudgetError(CANNOT.format("run in a budget"))
            recipe, capacity, _ = budgets.fit(recipe, capacity, self.board)
        self._learner = LEARNERS[recipe.name](recipe, capacity or DEFAULT_CAPACITY, self.seed)
        self._album = Album.empty(drawing.SIDE)  # a row for each of the learner's examples
        self._movements: saved.Movements = {}
        if borrow is not None:
            self._borrow(borrow)

    @property
    def recipe(self) -> AnyRecipe:
        return self._learner.recipe

    @property
    def recipe_name(self) -> str:
        return self.recipe.name

    @property
    def capacity(self) -> int:
        """The examples that it can hold. Setting it keeps all that has been learnt."""
        return self._learner.capacity

    @capacity.setter
    @locked
    def capacity(self, capacity: int) -> None:
        allowed = range(max(len(self._album), 1), CAPACITIES.stop)
        capacity = whole_number("capacity", capacity, allowed)
        if capacity == self.capacity:
            return
        if self.board:
            budgets.require_fit(budgets.Plan(self._learner.recipe, capacity), self.board)
        with self._changing():
            self._learner = self._learner.copy(capacity)

    @locked
    def could_hold(self, capacity: int) -> bool:
        """Whether its capacity could be raised to this."""
        fits = not self.board or budgets.Plan(self._learner.recipe, capacity).fits(self.board)
        return fits and capacity in CAPACITIES

    @property
    @locked
    def one_way(self) -> list[str]:
        """The classes whose mirror image never counts."""
        return [self._labels[class_id] for class_id in self._learner.one_way()]

    @locked
    def dictionary(self) -> np.ndarray:
        """The atoms: int8, one a row."""
        return self._learner.dictionary()

    @locked
    def example_counts(self) -> dict[str, int]:
        class_ids = self._learner.class_ids
        counts = np.bincount(class_ids[class_ids != NO_CLASS]).tolist()
        return dict(zip(self._labels, counts, strict=True))

    @locked
    def describe(self) -> dict[str, Any]:
        facts = super().describe() | {"capacity": self.capacity}
        if isinstance(self.recipe, Recipe):
            facts["background"] = int(np.count_nonzero(self._learner.class_ids == NO_CLASS))
            facts["one_way"] = self.one_way
            facts |= budgets.Plan(self.recipe, self.capacity).describe(self.board)
        if self.has_network:
            core = self._core_for("listen")
            needed = listening.thresholds_of(core, self.rules())
            facts["thresholds"] = self._as_scores(needed)
            facts["false_events_a_day"] = listening.false_events_a_day(core, self._labels, needed)
            facts["screens"] = int(np.count_nonzero(core.learnt.screens["right"]))
        return facts

    # Teaching

    def enroll(self, label: str, *examples: Source, one_way: bool = False) -> None:
        """With `one_way`, the class's mirror image never counts, from then on."""
        label_key(label)
        self.enroll_many({label: examples}, one_way=one_way)

    @changing
    def enroll_many(
        self,
        classes: Mapping[str, Iterable[Source]],
        *,
        one_way: bool = False,
        on_kept: Callable[[float, float], object] = lambda start, end: None,
    ) -> None:
        """`on_kept` is told between which seconds of each clip the action was found."""
        labels, additions = self._assign_classes(classes)
        self._require_room(sum(map(len, additions.values())))
        learner, drawings = self._learner.copy(), []  # so that a failure changes nothing
        for class_id, examples in additions.items():
            for clip in map(as_footage, examples):
                kept = teach(learner, class_id, clip, self.crop)
                drawings.append(kept.drawing)
                on_kept(*kept.seconds)
            if one_way:
                learner.make_one_way(class_id)
        self._learner, self._labels = learner, labels
        self._album += self._album_of(drawings)

    @property
    def has_network(self) -> bool:
        return isinstance(self.recipe, Recipe) and self.recipe.lookback > 0

    def listen(self, *background: Source) -> Heard:
        """The slow part of `calibrate`, which holds no lock and changes nothing."""
        with self._lock:
            clips = map(as_footage, self._background_in(background))
            if not self.has_network:
                raise InputError("a model without the network cannot listen; use `calibrate`")
            core, ids, crop = self._core_for("listen").copy(), self._album.ids, self.crop
        return listening.listen(core, ids, clips, crop)

    def calibrate(self, *background: Source | Heard) -> Calibration:
        """Listen to the room, and set each class's threshold. Without the network, `ignore` it."""
        sources: tuple[Any, ...] = background
        if not self.has_network:
            return self.ignore(*sources)
        is_heard = len(sources) == 1 and isinstance(sources[0], Heard)
        heard = sources[0] if is_heard else self.listen(*sources)
        with self._changing():
            self._require_classes()
            core = self._core_for("calibrate")
            return listening.calibrate(core, self._album.ids, self._labels, self.rules(), heard)

    @changing
    def ignore(self, *background: Source) -> Calibration:
        clips = map(as_footage, self._background_in(background))
        self.check_can_calibrate(as_examples=True)
        core = self._core_for("calibrate").copy()
        core.obey(self.rules())
        report, old_rows, drawings = calibrate(core, self._labels, clips, self.crop)
        self._learner = core
        self._album = self._album[old_rows] + self._album_of(drawings)
        return report

    @locked
    def check_can_calibrate(self, as_examples: bool = False) -> None:
        super().check_can_calibrate()
        self._core_for("calibrate")
        needs_room = as_examples or not self.has_network
        if needs_room and sum(self.example_counts().values()) == self.capacity:
            remedy = self._remedy(self.capacity + 1)
            raise ModelFullError(f"the model is full, and background needs room too; {remedy}")

    @changing
    def forget_background(self) -> None:
        self._remove_rows(self._learner.class_ids == NO_CLASS)
        if self.has_network:
            self._core_for("calibrate").forget_heard()

    @locked
    def thresholds(self) -> dict[str, float]:
        """The score that each class's label needs."""
        core = self._core_for("have thresholds")
        return self._as_scores(listening.thresholds_of(core, self.rules()))

    @locked
    def is_noisy(self, label: str) -> bool:
        """Whether it is so like daily life that it will fire by mistake, or be hard to do."""
        rows = np.flatnonzero(self._learner.class_ids == self._index(label))
        return self.has_network and bool(
            self._learner.learnt.thresholds["drawn"][rows].max() >= NOISY_THRESHOLD
        )

    def examples_in(self, recording: Recording, most: int = RECORDED_EXAMPLES) -> list[Any]:
        return [recording]

    # Asking

    @locked
    def predict(self, example: Source, *, crop: CropLike = None) -> Prediction:
        self._require_classes()
        self._learner.obey(self.rules())
        deque(feed(self._learner, as_footage(example), self._crop_or_own(crop)), maxlen=0)
        return conclude(self._learner, self._labels).prediction

    @locked
    def explain(self, example: Source, *, crop: CropLike = None) -> Explanation:
        self._require_classes()
        self._learner.obey(self.rules())
        return explain(self._learner, self._labels, example, self._crop_or_own(crop))

    @locked
    def confusable_with(self, label: str) -> list[str]:
        return [self._labels[other] for other in self._learner.confusable_with(self._index(label))]

    @locked
    def watcher(self, *, crop: CropLike = None) -> ActionWatcher:
        self._require_classes()
        core = self._core_for("watch").copy()
        core.obey(self.rules())
        if self.has_network:
            screens.recrop(core.learnt.screens, self.crop, self._crop_or_own(crop))
        return ActionWatcher(core, self.labels, self._crop_or_own(crop))

    def mover_finder(self) -> ActionWatcher:
        """A watcher that is only for its `boxes`, and so needs no classes."""
        with self._lock:  # which is not held while the watcher compiles
            core, labels = self._core_for("watch").copy(), self.labels
        return ActionWatcher(core, labels, self.crop)

    @locked
    def simulate(self, examples: Iterable[Source], board: str | Board) -> Simulation:
        self._require_classes()
        core = self._core_for("run in a budget")
        core.obey(self.rules())
        return simulate(core, self._labels, self.crop, each_of(examples), boards.find(board))

    def fitted(self, board: str | Board) -> ActionRecognizer:
        """A copy that is cut to a board's budget, as `export_c` cuts it. It needs no clips."""
        model = self.from_snapshot(
            refitting.fitted(self.snapshot("fit a board"), boards.find(board))
        )
        model.take_settings(self)
        return model

    # Saving and exporting

    @locked
    def snapshot(self, job: str) -> saved.Snapshot:
        """A copy of all that a chip is given. `job` names what the paper's recipe cannot do."""
        core = self._core_for(job).copy()
        return saved.Snapshot(
            core,
            self.labels,
            self._album,
            self.states(),
            self._next_id,
            self.crop,
            self.board,
            self._movements,
        )

    @classmethod
    def from_snapshot(cls, snapshot: saved.Snapshot) -> ActionRecognizer:
        """A model that follows on from the last of the snapshot's states."""
        core = snapshot.core
        model = cls(recipe=core.recipe, seed=core.seed, capacity=1, crop=snapshot.crop)
        model._learner, model._labels, model._album = core, snapshot.labels, snapshot.album
        model._earlier, model._next_id = snapshot.states, snapshot.next_id
        model.board, model._movements = snapshot.board, snapshot.movements
        return model

    def _state(self) -> Contents:
        return saved.contents_of(self._learner, self._album, self._movements)

    @classmethod
    def _from_state(cls, contents: Contents) -> ActionRecognizer:
        facts = contents.facts
        recipe, capacity = saved.recipe_in(contents), facts["capacity"]
        model = cls(recipe=recipe, seed=facts["seed"], capacity=capacity, crop=facts["crop"])
        model._album = saved.fill(model._learner, contents)
        model._movements = saved.movements_in(contents, model._album)
        return model

    # Bookkeeping

    def _album_of(self, drawings: list[drawing.Drawing]) -> Album:
        album = self._new_album([each.picture for each in drawings], drawing.SIDE)
        kept = {k: each for k, each in self._movements.items() if k in self._album.ids}
        new = zip(album.ids.tolist(), drawings, strict=True)
        self._movements = kept | {k: each.movement for k, each in new}
        return album

    def _as_scores(self, similarities: np.ndarray) -> dict[str, float]:
        scores = (round(fractional_score(each), 3) for each in similarities)
        return dict(zip(self._labels, scores, strict=True))

    def _move_crop(self, crop: Crop | None) -> None:
        if self.has_network and self._learner.learnt.screens["right"].any():
            with self._changing():
                screens.recrop(self._learner.learnt.screens, self.crop, crop)
        super()._move_crop(crop)

    def _fingerprint(self) -> Iterable[np.ndarray]:
        return list(self._learner.learnt)

    def _ids(self) -> np.ndarray:
        return self._album.ids

    def _examples(self) -> Iterator[Example]:
        class_ids = self._learner.class_ids.tolist()
        labels = (None if each == NO_CLASS else self._labels[each] for each in class_ids)
        for row, example in enumerate(self._album.examples(labels)):
            is_drawn = example.picture.any()  # a chip keeps no drawing, nor did version 1
            picture = example.picture if is_drawn else self._learner.sketch(row)
            yield replace(example, picture=picture, movement=self._movements.get(example.id))

    def _remove(self, example_ids: np.ndarray) -> None:
        self._remove_rows(np.isin(self._album.ids, example_ids))

    def _remove_rows(self, unwanted: np.ndarray) -> None:
        self._learner.remove(unwanted)
        self._album = self._album[~unwanted]

    def _merge(self, source: int, target: int) -> None:
        self._learner.merge(source, target)

    def _require_room(self, examples: int) -> None:
        held = len(self._album)
        if held + examples > self.capacity:
            raise ModelFullError(
                f"the model is full: it holds {held} of {self.capacity} examples and cannot take"
                f" {examples} more; {self._remedy(held + examples)}"
            )

    def _remedy(self, needed: int) -> str:
        if self.board and not self.could_hold(needed):
            return (
                f"no more fit {self.board.name}, so remove one with `forget --example`, or enroll"
                f" into a new model with --board and --capacity {needed}, which cuts more"
            )
        return (
            f"forget some examples or background, or raise its capacity with --capacity {needed}"
            f" (in Python, model.capacity = {needed})"
        )

    def _core_for(self, job: str) -> Core:
        if not isinstance(self._learner, Core):
            raise InputError(CANNOT.format(job))
        return self._learner

    def _borrow(self, lender: ActionRecognizer) -> None:
        if kind_of(lender) is not KIND:
            raise InputError("only a model of actions can lend its dictionary")
        if lender.recipe_name != self.recipe_name:
            raise InputError(f"only a model with the {self.recipe_name} recipe can lend here")
        mine, theirs = self._learner.learnt, lender._learner.learnt
        if theirs.atoms.shape != mine.atoms.shape:
            raise InputError("a borrowed dictionary must have as many atoms as this model's")
        mine.atoms[:], mine.weights[:] = theirs.atoms, theirs.weights
