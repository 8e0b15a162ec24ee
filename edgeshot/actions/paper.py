"""Lee's "One-shot Learning Using Sparse Model for Resource-Constrained Systems", as published.

It shares the coder, the update and the histogram kernels with the core, and nothing else.
docs/method.md says how each unclear place in the paper is read.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.actions import drawing
from edgeshot.actions.learner import WHOLE_BOX, Answer, Learner, Sighting
from edgeshot.actions.recipe import PaperRecipe
from edgeshot.kernels.integers import LARGEST_INT8, random_state
from edgeshot.kernels.layout import dtype_of, field, tables_in
from edgeshot.sparse import coder, histogram
from edgeshot.sparse.coder import ATOM_NORM
from edgeshot.sparse.state import ATOMS, NO_CLASS, PATCH_VALUES, Header

SIDE = 8  # pixels along a patch's side
MASS_SHIFT = 2  # mass = |coefficient| / 4, which is under 256, so that 512 patches fit one bin
CANNOT = "the paper's recipe cannot {}; enroll a model with the default recipe"


class Code:
    """One patch's sparse code."""

    atom: int = field("<u2", doc="The atom that matched it best.")
    coefficient: int = field("<i2", doc="Its projection on that atom.")


class PaperLearnt(NamedTuple):
    """All that the paper's method has learnt."""

    header: np.ndarray = field(Header, doc="The counts.")
    atoms: np.ndarray = field("i1", ATOMS, PATCH_VALUES, doc="The dictionary, D.")
    weights: np.ndarray = field("<u4", ATOMS, doc="The diagonal of the update's A.")
    class_ids: np.ndarray = field("<u2", "CAPACITY", doc="Each example's class.")
    counts: np.ndarray = field("<u2", "CAPACITY", doc="How many patches each example has.")
    codes: np.ndarray = field(Code, "CAPACITY", "PATCHES", doc="Each example's sparse codes.")


class PaperLearner(Learner):
    EXAMPLE_TABLES = ("class_ids", "counts", "codes")
    recipe: PaperRecipe
    learnt: PaperLearnt

    def __init__(self, recipe: PaperRecipe, capacity: int, seed: int) -> None:
        super().__init__(recipe, capacity, seed)
        dtype = dtype_of(PaperLearnt, {"CAPACITY": capacity, "PATCHES": recipe.patches})
        self.learnt = tables_in(PaperLearnt, np.zeros((), dtype))
        self.learnt.header["random"] = random_state(seed)
        self.begin(training=False)

    def begin(self, *, training: bool) -> None:
        self._previous = np.empty((0, 0), np.int16)
        self._energies = np.empty((0, 0, 1))
        self._patches = np.empty((0, PATCH_VALUES), np.int8)

    def push(self, frame: np.ndarray, time_ms: int) -> None:
        """Section 6.1: keep the strongest 8 x 8 patches of the frame differences."""
        rows, columns = frame.shape[0] // SIDE, frame.shape[1] // SIDE
        current = frame[: rows * SIDE, : columns * SIDE].astype(np.int16)
        previous = self._previous if self._previous.shape == current.shape else current
        self._previous = current
        tiles = _as_int8(current - previous).reshape(rows, SIDE, columns, SIDE).swapaxes(1, 2)
        patches = tiles.reshape(rows * columns, PATCH_VALUES)
        energies = _energy(patches)
        strong = energies >= self.recipe.least_energy
        self._energies = (energies * strong).reshape(rows, columns, 1)
        candidates = np.concatenate([self._patches, patches[strong]])
        strongest = np.argsort(-_energy(candidates), kind="stable")[: self.recipe.patches]
        self._patches = candidates[np.sort(strongest)]

    def patch_count(self) -> int:
        return len(self._patches)

    def sightings(self) -> list[Sighting]:
        return [Sighting(1, WHOLE_BOX, np.sqrt(self._energies))]

    def learn(self, class_id: int) -> int:
        """Algorithm 1."""
        learnt, new = self.learnt, self._patches
        example = len(self.class_ids)
        if not learnt.atoms.any():  # line 3
            learnt.atoms[:] = _random_atoms(new, np.random.default_rng(self.seed))
        if self.is_update_due():
            old = [self._rebuild(self._codes(index)) for index in range(example)]  # line 18
            self.update_dictionary(new)  # lines 10 to 16
            if old:
                self.update_dictionary(np.concatenate([new, *old]))  # lines 19 to 21
            for index, patches in enumerate(old):  # equation 5
                self._codes(index)[:] = self._code(patches)
        learnt.counts[example] = len(new)
        self._codes(example)[:] = self._code(new)
        learnt.class_ids[example] = class_id
        learnt.header["examples"] += 1
        learnt.header["classes"] = self.class_ids.max() + 1
        return 1

    def answer(self) -> Answer:
        """Algorithm 2. A class with several examples takes the best. Nothing is unknown."""
        clip = _histogram(self._code(self._patches))
        scores = [0.0] * self.class_count
        for example, class_id in enumerate(self.class_ids):
            codes = self._codes(example)
            shared, _ = histogram.intersect(clip, _histogram(codes))
            deviations = (len(codes) - len(self._patches)) / self.recipe.count_deviation
            score = shared / histogram.TOTAL_MASS * np.exp(-0.5 * deviations**2)
            scores[class_id] = max(scores[class_id], float(score))
        return Answer(scores, is_known=True)

    def dictionary(self) -> np.ndarray:
        return self.learnt.atoms.copy()

    def one_way(self) -> list[int]:
        """All of them: the method knows nothing of mirror images."""
        return list(range(self.class_count))

    def make_one_way(self, class_id: int) -> None:
        pass

    def confusable_with(self, class_id: int) -> list[int]:
        """None: its scores have no level that means alike."""
        return []

    def sketch(self, example: int) -> np.ndarray:
        """Its codes say nothing of place, so this is a mosaic of the patches that they rebuild."""
        across = drawing.SIDE // SIDE
        patches = np.resize(self._rebuild(self._codes(example)), (across, across, SIDE, SIDE))
        mosaic = patches.swapaxes(1, 2).reshape(drawing.SIDE, drawing.SIDE, 1)
        return (mosaic.astype(int) + LARGEST_INT8).astype(np.uint8).repeat(3, axis=2)

    def is_sound(self, classes: int) -> bool:
        return super().is_sound(classes) and bool(
            self.learnt.counts.max() <= self.recipe.patches
            and NO_CLASS not in self.class_ids
            and self.learnt.codes["atom"].max() < ATOMS
        )

    def _codes(self, example: int) -> np.ndarray:
        return self.learnt.codes[example, : self.learnt.counts[example]]

    def _code(self, patches: np.ndarray) -> np.ndarray:
        """One `Code` for each patch."""
        keys = np.empty(len(patches), np.int32)
        coder.search(self.learnt.atoms, patches, keys)
        codes = np.empty(len(patches), dtype_of(Code))
        codes["atom"] = ATOMS - 1 - keys % ATOMS  # `coder.atom_of`, for an array
        atoms = self.learnt.atoms[codes["atom"]].astype(float)
        energies = np.maximum(_energy(atoms), 1)
        codes["coefficient"] = np.rint(ATOM_NORM * (atoms * patches).sum(1) / energies)
        return codes

    def _rebuild(self, codes: np.ndarray) -> np.ndarray:
        """Equation 4: the patches that these codes stand for."""
        patches = self.learnt.atoms[codes["atom"]] / ATOM_NORM * codes["coefficient"][:, None]
        return _as_int8(np.rint(patches))


def _as_int8(values: np.ndarray) -> np.ndarray:
    return np.clip(values, -LARGEST_INT8, LARGEST_INT8).astype(np.int8)


def _energy(patches: np.ndarray) -> np.ndarray:
    return np.square(patches, dtype=float).sum(axis=1)


def _random_atoms(patches: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Random mixtures of the patches, since there are fewer patches than atoms."""
    atoms = random.standard_normal((ATOMS, len(patches))) @ patches
    return np.rint(atoms * ATOM_NORM / np.linalg.norm(atoms, axis=1, keepdims=True))


def _histogram(codes: np.ndarray) -> np.ndarray:
    """Equation 7, over the coefficients' sizes, and normalised."""
    masses = np.maximum(np.abs(codes["coefficient"]) >> MASS_SHIFT, 1).astype(np.uint32)
    entries = codes["atom"].astype(np.uint32) << histogram.MASS_BITS | masses
    summed = entries[: histogram.sum_rows(entries)]
    histogram.normalise(summed)
    return summed
