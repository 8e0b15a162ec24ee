"""The default method: the kernels of `motion` and `sparse`, over one arena."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgeshot.actions import drawing
from edgeshot.actions.arena import arena_dtype
from edgeshot.actions.learner import Learner
from edgeshot.actions.recipe import Recipe
from edgeshot.layout import tables_in
from edgeshot.motion import stream
from edgeshot.motion.patches import mirror
from edgeshot.motion.state import DOWN, RIGHT, STRENGTH, TICK_MS, Pools, new_front_end, scale_in
from edgeshot.motion.zones import mirror_zone
from edgeshot.sparse import bag as bags
from edgeshot.sparse import examples, mirroring, spotting
from edgeshot.sparse.integers import Q8_BITS, UINT32_MASK, random_state
from edgeshot.sparse.state import (
    GROUPS,
    NO_CLASS,
    PATCH_VALUES,
    Bag,
    Learnt,
    Scratch,
    new_workspace,
)

PRIOR = Path(__file__).with_name("prior.npy")  # for each group: its centroid, then its atoms
PRIOR_WEIGHT = 1 << 26  # what about two thousand patches would give an atom


@cache
def _load_prior() -> np.ndarray:
    return np.load(PRIOR)


class Summary(NamedTuple):
    """All that is left of a clip when it has ended."""

    histograms: list[np.ndarray]  # one for each scale that ran
    coverage: int  # of the first


class Similarities(NamedTuple):
    """A clip's similarity to what has been learnt, and the label that follows."""

    classes: np.ndarray
    background: int
    label: int  # a class, or NO_CLASS


class Core(Learner):
    """`memory` is the arena to run in; by default it has its own."""

    GAP_MS = TICK_MS
    EXAMPLE_TABLES = ("class_ids", "self_similarity", "lengths", "histograms")
    recipe: Recipe
    learnt: Learnt

    def __init__(
        self, recipe: Recipe, capacity: int, seed: int, memory: bytearray | None = None
    ) -> None:
        super().__init__(recipe, capacity, seed)
        dtype, cells = arena_dtype(recipe, capacity), recipe.cells_by_scale()
        arena = np.ndarray((), dtype, memory or bytearray(dtype.itemsize))
        self.learnt = tables_in(Learnt, arena["learnt"])
        self.scratch = tables_in(Scratch, arena["scratch"])
        self.bags = [tables_in(Bag, arena["bags"][index, ...]) for index in range(len(cells))]
        pools = tables_in(Pools, arena["pools"])
        self.scales = [scale_in(pools, index, cells) for index in range(len(cells))]
        self.workspace = new_workspace(recipe.probes)
        self._front_end = new_front_end(
            recipe.reach, recipe.matches_per_second, recipe.patches_per_second
        )
        self._running = 1  # the scales that the present clip runs

        prior = _load_prior()
        members = len(self.learnt.atoms) // GROUPS  # the most used come first
        self.learnt.centroids[:] = prior[:, 0]
        self.learnt.atoms[:] = prior[:, 1 : 1 + members].reshape(-1, PATCH_VALUES)
        self.learnt.weights[:] = PRIOR_WEIGHT
        self.learnt.header["random"] = random_state(seed)

    # A clip

    def begin(self, *, training: bool) -> None:
        self._begin(bags.TRAINING if training else bags.SAMPLING)

    def _begin(self, mode: int) -> None:
        """The first scale's bag takes `mode`. The other scales run only for an example."""
        self._running = len(self.scales) if mode == bags.TRAINING else 1
        for index in range(self._running):
            stream.begin(self.scales[index])
            bags.begin(self.bags[index], bags.SAMPLING if index else mode, random_state(self.seed))

    def push(self, frame: np.ndarray, time_ms: int) -> None:
        shared, clock = (self.learnt, self.scratch, self.workspace), int(time_ms) & UINT32_MASK
        for bag, scale in zip(self.bags[: self._running], self.scales, strict=False):
            stream.push(*shared, bag, self._front_end, scale, frame, clock)

    def patch_count(self) -> int:
        return int(self.bags[0].state["kept"][0])

    def motion(self) -> np.ndarray:
        scale = self.scales[0]
        rows, columns, newest = (scale.state[name][0] for name in ("rows", "columns", "newest"))
        return scale.fields[newest, : rows * columns, :STRENGTH].reshape(rows, columns, -1)

    def end_clip(self) -> Summary:
        """The histograms lie in the bags, and so last only until the next clip begins."""
        samples = [bag.codes[: bag.state["kept"][0]] for bag in self.bags[: self._running]]
        histograms = [codes[: bags.summarise(self.workspace, codes)] for codes in samples]
        return Summary(histograms, examples.coverage_of(self.patch_count(), len(histograms[0])))

    def keep(self, class_id: int, clip: Summary) -> None:
        """Add an example, and leave the dictionary as it is."""
        for scale, histogram in enumerate(clip.histograms):
            examples.store(self.learnt, scale, histogram)
        examples.add(self.learnt, class_id, clip.coverage)

    def learn(self, class_id: int) -> None:
        self.keep(class_id, self.end_clip())
        if self.is_update_due():
            self.update_dictionary(self.scratch.training_patches[: self.patch_count()])

    def scores(self) -> tuple[list[float], bool]:
        label = self.compare(self.end_clip()).label
        return self.latest_scores(), label != NO_CLASS

    def compare(self, clip: Summary) -> Similarities:
        learnt, scratch = self.learnt, self.scratch
        examples.compare(learnt, scratch, self.workspace, clip.histograms[0], clip.coverage)
        classes = scratch.similarity[: self.class_count].copy()
        background = int(scratch.background_similarity[0])
        return Similarities(classes, background, examples.label(learnt, scratch))

    def compare_example(self, example: int | np.integer, scale: int = 0) -> Similarities:
        """`compare` for one that is held. Its self-similarity stands in for its coverage."""
        learnt = self.learnt
        histogram = learnt.histograms[example, scale, : learnt.lengths[example, scale]]
        coverage = max(int(learnt.self_similarity[example]) >> Q8_BITS, examples.MIN_COVERAGE)
        return self.compare(Summary([histogram], coverage))

    def latest_scores(self) -> list[float]:
        """Each class's score for the last clip, or the last window of a stream."""
        return [examples.score_of(each) for each in self.scratch.similarity[: self.class_count]]

    # An endless stream

    def begin_watching(self) -> None:
        self._begin(bags.SLIDING)
        spotting.begin(self.scratch)
        examples.clear_similarities(self.scratch)

    def watch(self, frame: np.ndarray, time_ms: int) -> None:
        """`push`, and then leave the frame's events in `scratch.spotter`."""
        self.push(frame, time_ms)
        clock = time_ms & UINT32_MASK
        spotting.step(self.learnt, self.scratch, self.workspace, self.bags[0], clock)

    def take_work(self) -> dict[str, int]:
        """What the kernels have counted since this was last called."""
        counts: dict[str, int] = {}
        for work in (self._front_end.work, self.workspace.work):
            counts |= dict(zip(work.dtype.names or (), work.item(), strict=True))
            work.fill(0)
        return counts

    # What has been learnt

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
        means = np.mean([self.compare_example(example).classes for example in own], axis=0)
        alike = np.flatnonzero(means >= examples.TYPICAL_SIMILARITY).tolist()
        return [other for other in alike if other != class_id]

    def as_core(self, job: str) -> Core:
        return self

    def sketch(self, example: int) -> np.ndarray:
        """Which ways it moves in each zone."""
        learnt = self.learnt
        codes = bags.decode(learnt.histograms[example, 0, : learnt.lengths[example, 0]])
        cells = learnt.atoms[codes.atoms % len(learnt.atoms)].reshape(-1, PATCH_VALUES // 2, 2)
        rightward = np.where(codes.mirrored[:, None], -1, 1) * cells[..., RIGHT]
        flows = codes.signed_masses[:, None] * (rightward + 1j * cells[..., DOWN])
        zones = [
            mirror_zone(z) if m else z for z, m in zip(codes.zones, codes.mirrored, strict=True)
        ]
        return drawing.flow_by_zone(np.array(zones, int), flows)

    def copy_example(self, other: Core, example: int, class_id: int) -> None:
        """Add one of another core's examples, to a class that exists, the next, or NO_CLASS."""
        header, row = self.learnt.header, len(self.class_ids)
        for name in self.EXAMPLE_TABLES:
            getattr(self.learnt, name)[row] = getattr(other.learnt, name)[example]
        self.learnt.class_ids[row] = class_id
        header["examples"] += 1
        header["classes"] += class_id == self.class_count
        mirroring.compare_with_earlier(self.learnt, row)

    def _renumber_classes(self) -> np.ndarray:
        remaining, classes = super()._renumber_classes(), self.learnt.classes
        classes[: len(remaining)] = classes[remaining]
        classes[len(remaining) :] = 0
        mirroring.compare_all(self.learnt)
        return remaining

    def is_sound(self, classes: int) -> bool:
        self_similarity = self.learnt.self_similarity[: len(self.class_ids)]
        return super().is_sound(classes) and bool(
            self.learnt.lengths.max() <= self.recipe.bins
            and all(self_similarity >= examples.MIN_SELF_SIMILARITY)
        )
