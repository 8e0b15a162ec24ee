"""The action core: the kernels, over one arena."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from edgeshot.actions import examples, learning, stream
from edgeshot.actions.arena import Arena, Learnt
from edgeshot.actions.histogram import WHOLE
from edgeshot.actions.integers import random_state
from edgeshot.actions.learner import Learner
from edgeshot.actions.patches import mirror
from edgeshot.actions.recipe import GROUPS, PATCH_VALUES, Recipe

PRIOR = Path(__file__).with_name("prior.npy")  # for each group: its leader, then its atoms
PRIOR_WEIGHT = 1 << 26  # what about two thousand patches would give an atom


class Core(Learner):
    recipe: Recipe
    learnt: Learnt

    def __init__(
        self, recipe: Recipe, capacity: int, seed: int, memory: bytearray | None = None
    ) -> None:
        self.recipe, self.capacity, self.seed = recipe, capacity, seed
        self.arena = Arena(recipe, capacity, memory)
        self.learnt, self.scratch = self.arena.learnt, self.arena.scratch
        self._pace = stream.Pace(*(int(getattr(recipe, name)) for name in stream.Pace._fields))
        self._teaching = False
        self._views = self.arena.views[:1]

        prior = np.load(PRIOR)
        members = len(self.learnt.atoms) // GROUPS  # the most used come first
        self.learnt.leaders[:] = prior[:, 0]
        self.learnt.atoms[:] = prior[:, 1 : 1 + members].reshape(-1, PATCH_VALUES)
        self.learnt.weights[:] = PRIOR_WEIGHT
        self.learnt.header["random"] = random_state(seed)

    def begin(self, *, teaching: bool) -> None:
        self._teaching = teaching
        self._views = self.arena.views if teaching else self.arena.views[:1]
        for view in self._views:
            stream.begin(view, random_state(self.seed))

    def push(self, frame: np.ndarray, time_ms: int) -> None:
        teaching = self._teaching
        for view in self._views:
            stream.push(self.learnt, self.scratch, view, self._pace, frame, time_ms, teaching)
            teaching = False  # the lesson comes from the first view

    def patches(self) -> int:
        return int(self._views[0].state["kept"][0])

    def motion(self) -> np.ndarray:
        view = self._views[0]
        rows, columns, newest = view.state[["rows", "columns", "newest"]][0]
        return view.fields[newest, : rows * columns, :2].reshape(rows, columns, 2)

    def learn(self, owner: int) -> None:
        learnt, scratch = self.learnt, self.scratch
        for index, view in enumerate(self._views):
            examples.store(learnt, index, view.sample[: stream.end(scratch, view)])
        examples.add(learnt, owner)
        _, learnt.header["random"] = learning.learn(
            learnt.atoms,
            learnt.weights,
            scratch.lesson[: self.patches()],
            self.recipe.passes,
            scratch.keys,
            scratch.target,
            int(learnt.header["random"][0]),
        )

    def scores(self) -> list[float]:
        view = self._views[0]
        examples.score(self.learnt, self.scratch, view.sample[: stream.end(self.scratch, view)])
        return (self.scratch.scores[: self.learnt.header["classes"][0]] / WHOLE).tolist()

    def forget(self, owner: int) -> None:
        learnt = self.learnt
        self._drop(owner, learnt.steadiness, learnt.lengths, learnt.histograms)
        learnt.classes[owner:-1] = learnt.classes[owner + 1 :]
        learnt.classes[-1] = 0
        examples.compare_afresh(learnt)

    def dictionary(self) -> np.ndarray:
        """The stored atoms, then their mirror images."""
        atoms = np.tile(self.learnt.atoms, (2, 1))
        for atom, image in zip(*np.split(atoms, 2), strict=True):
            mirror(atom, image)
        return atoms

    def is_sound(self, classes: int) -> bool:
        return super().is_sound(classes) and bool(self.learnt.lengths.max() <= self.recipe.bins)
