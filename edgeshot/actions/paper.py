"""Lee's "One-shot Learning Using Sparse Model for Resource-Constrained Systems", as published.

It shares the coder, the update and the histogram kernels with the core, and nothing else.
docs/method.md says how each unclear place in the paper is read.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.actions.arena import HEADER, NO_CLASS
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import ATOMS, MINI_BATCH, PATCH_VALUES, PaperRecipe
from edgeshot.sparse import coder, histogram
from edgeshot.sparse.coder import ATOM_NORM
from edgeshot.sparse.integers import random_state

SIDE = 8
CODE = np.dtype([("atom", "<u2"), ("coefficient", "<i2")])
MASS_SHIFT = 2  # a coefficient is under 1,024, so that 512 of them fit one bin


class PaperLearnt(NamedTuple):
    header: np.ndarray
    atoms: np.ndarray
    weights: np.ndarray  # the diagonal of A
    class_ids: np.ndarray
    counts: np.ndarray  # each example's patches,
    codes: np.ndarray  # and their sparse codes


class PaperLearner(Learner):
    BY_EXAMPLE = ("class_ids", "counts", "codes")
    recipe: PaperRecipe
    learnt: PaperLearnt

    def __init__(self, recipe: PaperRecipe, capacity: int, seed: int) -> None:
        self.recipe, self.capacity, self.seed = recipe, capacity, seed
        self.learnt = PaperLearnt(
            header=np.array([(0, 0, random_state(seed))], HEADER),
            atoms=np.zeros((ATOMS, PATCH_VALUES), np.int8),
            weights=np.zeros(ATOMS, "<u4"),
            class_ids=np.zeros(capacity, "<u2"),
            counts=np.zeros(capacity, "<u2"),
            codes=np.zeros((capacity, recipe.patches), CODE),
        )
        self.begin(teaching=False)

    def begin(self, *, teaching: bool) -> None:
        self._previous = np.empty((0, 0), np.int16)
        self._energies = np.empty((0, 0, 1))
        self._patches = np.empty((0, PATCH_VALUES), np.int8)

    def push(self, frame: np.ndarray, time_ms: int) -> None:
        """Section 6.1: keep the strongest 8 x 8 patches of the frame differences."""
        rows, columns = frame.shape[0] // SIDE, frame.shape[1] // SIDE
        current = frame[: rows * SIDE, : columns * SIDE].astype(np.int16)
        previous = self._previous if self._previous.shape == current.shape else current
        self._previous = current
        difference = np.clip(current - previous, -127, 127).astype(np.int8)
        patches = difference.reshape(rows, SIDE, columns, SIDE).swapaxes(1, 2)
        patches = patches.reshape(rows * columns, PATCH_VALUES)
        energies = _energy(patches)
        strong = energies >= self.recipe.least_energy
        self._energies = (energies * strong).reshape(rows, columns, 1)
        held = np.concatenate([self._patches, patches[strong]])
        strongest = np.argsort(-_energy(held), kind="stable")[: self.recipe.patches]
        self._patches = held[np.sort(strongest)]

    def patches(self) -> int:
        return len(self._patches)

    def motion(self) -> np.ndarray:
        return np.sqrt(self._energies)

    def learn(self, class_id: int) -> None:
        """Algorithm 1."""
        learnt, new = self.learnt, self._patches
        example = len(self.class_ids)
        if not learnt.atoms.any():  # line 3
            learnt.atoms[:] = _random_atoms(new, np.random.default_rng(self.seed))
        old = [self._rebuild(self._codes(index)) for index in range(example)]  # line 18, by D_old
        self._update(new)  # lines 10 to 16
        if old:
            self._update(np.concatenate([new, *old]))  # lines 19 to 21
        for index, patches in enumerate([*old, new]):  # equation 5
            learnt.counts[index] = len(patches)
            self._codes(index)[:] = self._code(patches)
        learnt.class_ids[example] = class_id
        learnt.header["examples"] += 1
        learnt.header["classes"] = self.class_ids.max() + 1

    def scores(self) -> tuple[list[float], bool]:
        """Algorithm 2. A class with several examples takes the best. Nothing is unknown."""
        clip = _histogram(self._code(self._patches))
        scores = [0.0] * int(self.learnt.header["classes"][0])
        for example, class_id in enumerate(self.class_ids):
            codes = self._codes(example)
            shared = histogram.intersect(clip, _histogram(codes))[0] / histogram.WHOLE
            deviations = (len(codes) - len(self._patches)) / self.recipe.count_deviation
            scores[class_id] = max(scores[class_id], float(shared * np.exp(-0.5 * deviations**2)))
        return scores, True

    def dictionary(self) -> np.ndarray:
        return self.learnt.atoms.copy()

    def is_sound(self, classes: int) -> bool:
        return super().is_sound(classes) and bool(
            self.learnt.counts.max() <= self.recipe.patches
            and NO_CLASS not in self.class_ids
            and self.learnt.codes["atom"].max() < ATOMS
        )

    def _codes(self, example: int) -> np.ndarray:
        return self.learnt.codes[example, : self.learnt.counts[example]]

    def _code(self, patches: np.ndarray) -> np.ndarray:
        keys = np.empty(len(patches), np.int32)
        coder.search(self.learnt.atoms, patches, keys)
        codes = np.empty(len(patches), CODE)
        codes["atom"] = ATOMS - 1 - keys % ATOMS
        atoms = self.learnt.atoms[codes["atom"]].astype(float)
        energies = np.maximum(_energy(atoms), 1)
        codes["coefficient"] = np.rint(ATOM_NORM * (atoms * patches).sum(1) / energies)
        return codes

    def _rebuild(self, codes: np.ndarray) -> np.ndarray:
        """Equation 4."""
        patches = self.learnt.atoms[codes["atom"]] / ATOM_NORM * codes["coefficient"][:, None]
        return np.clip(np.rint(patches), -127, 127).astype(np.int8)

    def _update(self, patches: np.ndarray) -> None:
        self.update_dictionary(
            patches, np.empty(MINI_BATCH, np.int32), np.empty(PATCH_VALUES, np.int64)
        )


def _energy(patches: np.ndarray) -> np.ndarray:
    return np.square(patches, dtype=float).sum(axis=1)


def _random_atoms(patches: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Random mixtures of the patches, since there are fewer patches than atoms."""
    atoms = random.standard_normal((ATOMS, len(patches))) @ patches
    return np.rint(atoms * ATOM_NORM / np.linalg.norm(atoms, axis=1, keepdims=True))


def _histogram(codes: np.ndarray) -> np.ndarray:
    """Equation 7, over the coefficients' sizes, and scaled to a sum of one."""
    masses = np.maximum(np.abs(codes["coefficient"]) >> MASS_SHIFT, 1).astype(np.uint32)
    entries = codes["atom"].astype(np.uint32) << histogram.MASS_BITS | masses
    entries = entries[: histogram.sum_rows(entries)]
    histogram.normalise(entries)
    return entries
