"""What the default method has learnt: its dictionary and examples, and changes to them."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgeshot.actions import drawing
from edgeshot.actions.arena import arena_dtype
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import WHOLE_FRAME, Recipe
from edgeshot.actions.views import LookedAtMovers, Summary, view_for
from edgeshot.kernels.integers import Q8_BITS, random_state
from edgeshot.motion import agreement
from edgeshot.motion.patches import mirror
from edgeshot.motion.state import DOWN, RIGHT
from edgeshot.motion.zones import mirror_zone
from edgeshot.sparse import examples, mirroring
from edgeshot.sparse.codes import decode
from edgeshot.sparse.state import GROUPS, NO_CLASS, PATCH_VALUES, Learnt
from edgeshot.store import NOTES

PRIOR = Path(__file__).with_name("prior.npy")  # for each group: its centroid, then its atoms
PRIOR_WEIGHT = 1 << 26  # what about two thousand patches would give an atom

# A core that follows movers also sees each example as a small board would; see `refitting`.
SPARE_RECIPE = replace(WHOLE_FRAME, scales=1, passes=0, sample=2048, frame_pixels=160 * 120)
SPARE = np.dtype(
    [("length", "<u2"), ("self_similarity", "<u2"), ("histogram", "<u4", SPARE_RECIPE.bins)]
)
# What `calibrate` has heard of a class, which each of its examples holds; see `listening`.
KEPT_PEAKS = 32
HEARD = np.dtype([("ms", "<i8"), ("peaks", "<u2", KEPT_PEAKS)])


@cache
def _load_prior() -> np.ndarray:
    return np.load(PRIOR)


class Similarities(NamedTuple):
    """A clip's similarity to what has been learnt, and the label that follows."""

    classes: np.ndarray
    background: int
    label: int  # a class, or NO_CLASS


class HeldExamples(Learner):
    """`memory` is the arena to run in; by default it has its own."""

    EXAMPLE_TABLES = (
        "class_ids",
        "self_similarity",
        "lengths",
        "histograms",
        "thresholds",
        "embeddings",
    )
    recipe: Recipe
    learnt: Learnt

    def __init__(
        self, recipe: Recipe, capacity: int, seed: int, memory: bytearray | None = None
    ) -> None:
        super().__init__(recipe, capacity, seed)
        dtype = arena_dtype(recipe, capacity)
        arena = self.arena = np.ndarray((), dtype, memory or bytearray(dtype.itemsize))
        view = self.view = view_for(recipe, arena)
        self.learnt, self.scratch, self.workspace = view.learnt, view.scratch, view.workspace

        self.spares = np.zeros(capacity, SPARE if recipe.movers else [])
        self.heard = np.zeros(capacity, HEARD if recipe.lookback else [])

        prior = _load_prior()
        members = len(self.learnt.atoms) // GROUPS  # the most used come first
        self.learnt.centroids[:] = prior[:, 0]
        self.learnt.atoms[:] = prior[:, 1 : 1 + members].reshape(-1, PATCH_VALUES)
        self.learnt.weights[:] = PRIOR_WEIGHT
        self.learnt.header["random"] = random_state(seed)

    def compare(self, clip: Summary, track: int = 0) -> Similarities:
        """`track` is where in `scratch` to leave the similarities."""
        learnt, scratch = self.learnt, self.scratch
        examples.compare(learnt, scratch, self.workspace, track, clip.histograms[0], clip.query)
        if isinstance(self.view, LookedAtMovers):
            lookback, lead = self.view.lookback, clip.query.mirror_class_lead
            tables = learnt, scratch, self.workspace, self.view.front_end, lookback
            agreement.join(*tables, track, clip.embedding, lead)
        classes = scratch.similarity[track, : self.class_count].copy()
        background = int(scratch.background_similarity[track])
        return Similarities(classes, background, examples.label(learnt, scratch, track))

    def histogram(self, example: int, scale: int = 0) -> np.ndarray:
        return self.learnt.histograms[example, scale, : self.learnt.lengths[example, scale]]

    def as_clip(self, example: int | np.integer, scale: int = 0) -> Summary:
        """An example that is held, in the form that `compare` takes."""
        histogram = self.histogram(int(example), scale)
        clip = self.view.recall(histogram, int(self.learnt.self_similarity[example]) >> Q8_BITS)
        return clip._replace(embedding=self.learnt.embeddings[example])

    def dictionary(self) -> np.ndarray:
        """The stored atoms, then their mirror images."""
        atoms = np.tile(self.learnt.atoms, (2, 1))
        for atom, image in zip(*np.split(atoms, 2), strict=True):
            mirror(atom, image)
        return atoms

    def one_way(self) -> list[int]:
        return np.flatnonzero(self.learnt.classes["one_way"][: self.class_count]).tolist()

    def make_one_way(self, class_id: int) -> None:
        self.learnt.classes["one_way"][class_id] = 1

    def confusable_with(self, class_id: int) -> list[int]:
        own = np.flatnonzero(self.class_ids == class_id)
        means = np.mean([self.compare(self.as_clip(example)).classes for example in own], axis=0)
        alike = np.flatnonzero(means >= examples.TYPICAL_SIMILARITY).tolist()
        return [other for other in alike if other != class_id]

    def sketch(self, example: int) -> np.ndarray:
        """Which ways it moves in each zone."""
        learnt = self.learnt
        codes = decode(self.histogram(example))
        cells = learnt.atoms[codes.atoms % len(learnt.atoms)].reshape(-1, PATCH_VALUES // 2, 2)
        rightward = np.where(codes.mirrored[:, None], -1, 1) * cells[..., RIGHT]
        flows = codes.signed_masses[:, None] * (rightward + 1j * cells[..., DOWN])
        zones = [
            mirror_zone(z) if m else z for z, m in zip(codes.zones, codes.mirrored, strict=True)
        ]
        return drawing.flow_by_zone(np.array(zones, int), flows)

    def example_tables(self) -> list[np.ndarray]:
        return [*super().example_tables(), *self._notes().values()]

    def arrays(self) -> dict[str, np.ndarray]:
        return super().arrays() | self._notes()

    def _notes(self) -> dict[str, np.ndarray]:
        """The examples' tables that a chip lacks."""
        tables = {"spares": self.spares, "heard": self.heard}
        return {
            f"{NOTES}{name}.{column}": table[column]
            for name, table in tables.items()
            for column in table.dtype.names or ()
        }

    def forget_heard(self) -> None:
        for table in (self.heard, self.learnt.thresholds["heard"], self.learnt.screens):
            table.fill(0)

    def copy_example(self, other: HeldExamples, example: int, class_id: int) -> None:
        """Add one of another core's examples, to a class that exists, the next, or NO_CLASS."""
        header, row = self.learnt.header, len(self.class_ids)
        for own, others in zip(self.example_tables(), other.example_tables(), strict=True):
            own[row] = others[example]
        self.learnt.class_ids[row] = class_id
        header["examples"] += 1
        header["classes"] += class_id == self.class_count
        mirroring.compare_with_earlier(self.learnt, row)

    def remove(self, unwanted: np.ndarray) -> None:
        remaining = np.setdiff1d(self.class_ids[~unwanted], NO_CLASS)
        is_stale = ~np.isin(np.arange(self.class_count), remaining)
        mirroring.mark_dependent(self.learnt, unwanted, is_stale)
        super().remove(unwanted)
        self._find_mirror_classes(is_stale[remaining], may_rise=False)

    def merge(self, source: int, target: int) -> None:
        is_stale = np.isin(
            self.learnt.classes["mirror_class"][: self.class_count], (source, target)
        )
        is_stale[target] = True
        super().merge(source, target)
        self._find_mirror_classes(np.delete(is_stale, source), may_rise=True)

    def _find_mirror_classes(self, is_stale: np.ndarray, may_rise: bool) -> None:
        """Only for these classes, since comparing every pair of examples again is quadratic."""
        for class_id in np.flatnonzero(is_stale).tolist():
            own = np.flatnonzero(self.class_ids == class_id)
            mirroring.compare_afresh(self.learnt, class_id, own, may_rise)

    def _renumber_classes(self) -> np.ndarray:
        remaining, classes = super()._renumber_classes(), self.learnt.classes
        classes[: len(remaining)] = classes[remaining]
        classes[len(remaining) :] = 0
        classes["mirror_class"] = np.searchsorted(remaining, classes["mirror_class"])
        return remaining

    def is_sound(self, classes: int) -> bool:
        self_similarity = self.learnt.self_similarity[: len(self.class_ids)]
        return super().is_sound(classes) and bool(
            self.learnt.lengths.max() <= self.recipe.bins
            and all(self_similarity >= examples.MIN_SELF_SIMILARITY)
        )
