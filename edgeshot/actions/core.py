"""The action core: the kernels, over one arena."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from edgeshot.actions.arena import NO_CLASS, Arena, Learnt
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import GROUPS, PATCH_VALUES, TICK_MS, Recipe
from edgeshot.motion import stream
from edgeshot.motion.patches import mirror
from edgeshot.sparse import examples, spotting
from edgeshot.sparse.histogram import WHOLE
from edgeshot.sparse.integers import random_state

PRIOR = Path(__file__).with_name("prior.npy")  # for each group: its centroid, then its atoms
PRIOR_WEIGHT = 1 << 26  # what about two thousand patches would give an atom


class Core(Learner):
    GAP_MS = TICK_MS
    BY_EXAMPLE = ("class_ids", "self_similarity", "lengths", "histograms")
    recipe: Recipe
    learnt: Learnt

    def __init__(
        self, recipe: Recipe, capacity: int, seed: int, memory: bytearray | None = None
    ) -> None:
        self.recipe, self.capacity, self.seed = recipe, capacity, seed
        self.arena = Arena(recipe, capacity, memory)
        self.learnt, self.scratch = self.arena.learnt, self.arena.scratch
        self._pace = stream.Pace(*(int(getattr(recipe, name)) for name in stream.Pace._fields))
        self._mode = stream.CLIP
        self._scales = self.arena.scales[:1]

        prior = np.load(PRIOR)
        members = len(self.learnt.atoms) // GROUPS  # the most used come first
        self.learnt.centroids[:] = prior[:, 0]
        self.learnt.atoms[:] = prior[:, 1 : 1 + members].reshape(-1, PATCH_VALUES)
        self.learnt.weights[:] = PRIOR_WEIGHT
        self.learnt.header["random"] = random_state(seed)

    def copy(self, memory: bytearray | None = None) -> Core:
        """One that has learnt the same, with `memory` as its arena."""
        core = Core(self.recipe, self.capacity, self.seed, memory)
        core.fill(self.tables())
        return core

    def begin(self, *, teaching: bool) -> None:
        self._mode = stream.TEACH if teaching else stream.CLIP
        self._scales = self.arena.scales if teaching else self.arena.scales[:1]
        for scale in self._scales:
            stream.begin(scale, random_state(self.seed))

    def push(self, frame: np.ndarray, time_ms: int) -> None:
        mode = self._mode
        for scale in self._scales:
            stream.push(self.learnt, self.scratch, scale, self._pace, frame, time_ms, mode)
            mode = stream.CLIP  # the training_patches comes from the first scale

    def begin_watching(self) -> None:
        self.begin(teaching=False)
        self._mode = stream.WATCH
        spotting.begin(self.scratch)

    def watch(self, frame: np.ndarray, time_ms: int) -> tuple[int, int]:
        """`push`; then the class whose event ended, and the one whose event began, or NO_CLASS."""
        self.push(frame, time_ms)
        return spotting.step(self.learnt, self.scratch, self._scales[0], time_ms)

    def patches(self) -> int:
        return int(self._scales[0].state["kept"][0])

    def motion(self) -> np.ndarray:
        scale = self._scales[0]
        rows, columns, newest = scale.state[["rows", "columns", "newest"]][0]
        return scale.fields[newest, : rows * columns, :2].reshape(rows, columns, 2)

    def end_scales(self) -> tuple[list[np.ndarray], int]:
        """End the clip. Gives each scale's histogram, and the first one's coverage."""
        samples = [scale.sample[: scale.state["kept"][0]] for scale in self._scales]
        histograms = [codes[: stream.summarise(self.scratch, codes)] for codes in samples]
        return histograms, examples.cover(self.patches(), len(histograms[0]))

    def keep(self, class_id: int, histograms: list[np.ndarray], coverage: int) -> None:
        for scale, histogram in enumerate(histograms):
            examples.store(self.learnt, scale, histogram)
        examples.add(self.learnt, class_id, coverage)

    def learn(self, class_id: int) -> None:
        scratch = self.scratch
        self.keep(class_id, *self.end_scales())
        self.update_dictionary(
            scratch.training_patches[: self.patches()], scratch.keys, scratch.target
        )

    def rate(self, histogram: np.ndarray, coverage: int) -> np.ndarray:
        """Its similarity to each class; in the last place, to the background."""
        examples.rate(self.learnt, self.scratch, histogram, coverage)
        return self.scratch.similarity.copy()

    def rate_example(self, example: int | np.integer, scale: int = 0) -> np.ndarray:
        """`rate` for one that is kept. Its self_similarity stands in for its coverage."""
        learnt = self.learnt
        coverage = max(int(learnt.self_similarity[example]) >> 8, examples.LEAST_COVERAGE)
        return self.rate(
            learnt.histograms[example, scale, : learnt.lengths[example, scale]], coverage
        )

    def label(self) -> int:
        """Of what was last rated, or NO_CLASS."""
        return examples.label(self.learnt, self.scratch)

    def latest_scores(self) -> list[float]:
        return [
            self.as_score(v) for v in self.scratch.similarity[: self.learnt.header["classes"][0]]
        ]

    @staticmethod
    def as_score(similarity: int) -> float:
        return examples.score_of(int(similarity)) / WHOLE

    def scores(self) -> tuple[list[float], bool]:
        histograms, coverage = self.end_scales()
        self.rate(histograms[0], coverage)
        return self.latest_scores(), self.label() != NO_CLASS

    def forget(self, class_id: int) -> None:
        super().forget(class_id)
        self.learnt.classes[class_id:-1] = self.learnt.classes[class_id + 1 :]
        self.learnt.classes[-1] = 0
        examples.compare_afresh(self.learnt)

    def dictionary(self) -> np.ndarray:
        """The stored atoms, then their mirror images."""
        atoms = np.tile(self.learnt.atoms, (2, 1))
        for atom, image in zip(*np.split(atoms, 2), strict=True):
            mirror(atom, image)
        return atoms

    def is_sound(self, classes: int) -> bool:
        return super().is_sound(classes) and bool(
            self.learnt.lengths.max() <= self.recipe.bins
            and all(
                self.learnt.self_similarity[: len(self.class_ids)] >= examples.LEAST_SELF_SIMILARITY
            )
        )
