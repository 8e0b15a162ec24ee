"""The default method: clips and streams, through the kernels of `motion` and `sparse`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgeshot.actions import network
from edgeshot.actions.held import SPARE_RECIPE, HeldExamples
from edgeshot.actions.learner import MIN_PATCHES, Answer, Sighting
from edgeshot.actions.views import LookedAtMovers, Summary
from edgeshot.kernels.integers import UINT32_MASK, random_state
from edgeshot.media.picture import at_most
from edgeshot.model.settings import Rule
from edgeshot.motion import agreement
from edgeshot.motion.state import TICK_MS
from edgeshot.sparse import bag as bags
from edgeshot.sparse import coder, examples, spotting
from edgeshot.sparse.state import NO_CLASS


class Core(HeldExamples):
    """Takes in frames, and learns from them or answers."""

    GAP_MS = TICK_MS
    _spare_core: Core | None = None  # while a clip that may be kept is seen

    @property
    def takes_luma(self) -> bool:
        """The whole-frame view does not, so that a model of 0.1.0 keeps its answers."""
        return self.recipe.movers > 0

    def obey(self, rules: Sequence[Rule]) -> None:
        examples.measure_thresholds(self.learnt, self.scratch)
        for class_id, rule in enumerate(rules):
            examples.obey(self.scratch, class_id, *rule)

    # A clip

    def begin(self, *, training: bool) -> None:
        self._begin(bags.TRAINING if training else bags.SAMPLING)

    def _begin(self, mode: int) -> None:
        self._spare_core = None
        if mode == bags.TRAINING and self.recipe.movers:
            self._spare_core = Core(replace(SPARE_RECIPE, atoms=self.recipe.atoms), 1, self.seed)
            self._spare_core.begin(training=False)
        coder.prepare(self.learnt, self.workspace)
        self.view.begin(mode, random_state(self.seed))
        for spotter in self.scratch.spotters:
            spotting.begin_spotter(spotter, 0)

    def push(self, frame: np.ndarray, time_ms: int) -> None:
        self.view.push(frame, int(time_ms) & UINT32_MASK)
        if self._spare_core:
            self._spare_core.push(at_most(frame, SPARE_RECIPE.frame_pixels), time_ms)

    def patch_count(self) -> int:
        return max(self.view.patch_counts(), default=0)

    def sightings(self) -> list[Sighting]:
        return self.view.sightings()

    def mover_ids(self) -> set[int]:
        return self.view.mover_ids()

    def end_clip(self) -> list[Summary]:
        """One for each mover that has motion, the one that has moved most first."""
        return self.view.end_clip(MIN_PATCHES)

    def keep(self, class_id: int, clip: Summary) -> None:
        """Add an example, and leave the dictionary as it is."""
        for scale, histogram in enumerate(clip.histograms):
            examples.store(self.learnt, scale, histogram)
        if isinstance(self.view, LookedAtMovers):
            lookback = self.view.lookback
            agreement.store(self.learnt, lookback, class_id, clip.embedding, network.chores())
        examples.add(self.learnt, class_id, clip.coverage)
        spare, self._spare_core = self._spare_core, None  # a clip has one, however many movers
        if spare and spare.saw_motion():
            spare.keep(0, spare.end_clip()[0])
            own = self.spares[len(self.class_ids) - 1]
            own["length"], own["histogram"] = (
                spare.learnt.lengths[0, 0],
                spare.learnt.histograms[0, 0],
            )
            own["self_similarity"] = spare.learnt.self_similarity[0]

    def learn(self, class_id: int) -> int:
        # All movers write to one array of training patches. The fullest bag says how many are set.
        patches = self.patch_count()
        self.keep(class_id, liveliest := self.end_clip()[0])
        if self.is_update_due():
            self.update_dictionary(self.scratch.training_patches[:patches])
        return liveliest.mover

    def answer(self) -> Answer:
        self._clear_similarities()
        movers = self.end_clip()
        labels = [self.compare(mover, track).label for track, mover in enumerate(movers)]
        best = examples.best_track(self.learnt, self.scratch)
        return Answer(self.latest_scores(), labels[best] != NO_CLASS, movers[best].mover)

    def latest_scores(self) -> list[float]:
        """Each class's score for the best mover of the last clip, or of the latest watching."""
        best = self.scratch.similarity[examples.best_track(self.learnt, self.scratch)]
        return [examples.fractional_score(each) for each in best[: self.class_count]]

    def _clear_similarities(self) -> None:
        self.scratch.similarity.fill(0)
        self.scratch.background_similarity.fill(0)

    # An endless stream

    def begin_watching(self) -> None:
        self._begin(bags.SLIDING)
        self.scratch.timers.fill(0)
        self._clear_similarities()

    def watch(self, frame: np.ndarray, time_ms: int) -> None:
        """`push`, and then leave the frame's events in `scratch.spotters`."""
        self.push(frame, time_ms)
        self.view.spot(time_ms & UINT32_MASK)

    def take_work(self) -> dict[str, int]:
        """What the kernels have counted since this was last called."""
        counts: dict[str, int] = {}
        for work in (self.view.front_end.work, self.workspace.work):
            counts |= dict(zip(work.dtype.names or (), work.item(), strict=True))
            work.fill(0)
        return counts
