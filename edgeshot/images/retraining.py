"""Every change to what a model of pictures has learnt: find the scene, train, set thresholds."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from edgeshot.images.recipe import Recipe
from edgeshot.images.scene.framing import Framing
from edgeshot.images.whole import features
from edgeshot.images.whole.background import closest_first
from edgeshot.images.whole.classes import (
    ClassSeed,
    Draft,
    PictureClass,
    Progress,
    TrainingSet,
    replay,
    train_all,
)
from edgeshot.images.whole.generalization import algorithm_1, self_train
from edgeshot.images.whole.thresholds import threshold_of
from edgeshot.model.album import Album

log = logging.getLogger("edgeshot")
Drafts = Sequence[PictureClass | Draft]  # classes, of which some have yet to be trained


class Learnt(NamedTuple):
    """All that a model's answers depend on."""

    classes: list[PictureClass]
    background: Album
    framing: Framing

    @property
    def is_strict(self) -> bool:
        """See `Method.uncalibrated_threshold`."""
        return bool(self.framing.scene) or len(self.classes) == 1


class Trainer(NamedTuple):
    """Trains the classes of one model."""

    recipe: Recipe
    seed: int

    def training_set(self, draft: Draft) -> TrainingSet:
        seed = ClassSeed(self.seed, draft.seed)
        return TrainingSet(self.recipe, seed, draft.album.pictures, draft.teacher, draft.adopted)

    def trained(self, classes: Drafts, progress: Progress) -> list[PictureClass]:
        """Train a network from the start for each that is a draft."""
        drafts = [each for each in classes if isinstance(each, Draft)]
        jobs = ((self.training_set(draft),) for draft in drafts)
        networks = iter(
            train_all(jobs, lambda done: progress(done / len(drafts))) if drafts else ()
        )
        return [c.with_network(next(networks)) if isinstance(c, Draft) else c for c in classes]

    def generalized(
        self, classes: list[PictureClass], pool: np.ndarray, progress: Progress
    ) -> tuple[list[PictureClass], list[int]]:
        """The classes once they have shared out a pool's features, and how many rows each took."""
        if not len(pool):
            return classes, [0] * len(classes)
        share_out = algorithm_1 if self.recipe.paper else self_train
        training_sets = [self.training_set(Draft.of(each, each.album)) for each in classes]
        networks, taken = share_out(training_sets, [c.network for c in classes], pool, progress)
        return [
            replace(old, network=new, teacher=new, adopted=old.adopted + count) if count else old
            for old, new, count in zip(classes, networks, taken, strict=True)
        ], taken

    def merged(self, classes: list[PictureClass], source: int, target: int) -> Drafts:
        """The classes with two made one. What either learnt from unlabelled pictures is kept."""
        giver, taker = classes[source], classes[target]
        draft = Draft.of(taker, (taker.album + giver.album).in_order())
        both: PictureClass | Draft = draft
        if giver.teacher:
            pool = replay(giver.teacher, giver.adopted, np.random.default_rng(self.seed))
            network = self.training_set(draft).train(pool)
            draft = draft._replace(teacher=network, adopted=taker.adopted + giver.adopted)
            both = draft.with_network(network)
        return [both if i == target else each for i, each in enumerate(classes) if i != source]

    def retrained(
        self,
        before: Learnt,
        classes: Drafts,
        background: Album,
        framing: Framing,
        first_new_id: int,
        progress: Progress,
    ) -> Learnt:
        """What follows from these examples. `before` stays as it is, so a failure loses nothing."""
        updated = framing.updated_for([each.album for each in classes], background, first_new_id)
        if updated.scene is not framing.scene:
            background = updated.with_new_views(background)
            classes = _as_drafts(classes, updated, framing.sees_like(updated.scene))
        after = Learnt(self.trained(classes, progress), background, updated)

        # A class that is the same object as before keeps its threshold, if nothing else moves that.
        is_as_before = background is before.background and after.is_strict == before.is_strict
        unchanged = set(map(id, before.classes)) if is_as_before else set()
        rejected, ground = (
            features.of_pictures(pictures, self.recipe)
            for pictures in (background.pictures, updated.ground_views())
        )
        cuts_out = bool(updated.scene and not updated.scene.window)
        threshold = partial(threshold_of, is_strict=after.is_strict, cuts_out=cuts_out)
        thresholded = [
            each
            if id(each) in unchanged
            else replace(each, threshold=threshold(each, rejected, ground))
            for each in after.classes
        ]
        ids = closest_first(background, rejected, thresholded, updated.frames)
        return Learnt(
            thresholded, background, updated.trimmed([each.album for each in thresholded], ids)
        )


def labelled_only(classes: Drafts) -> Drafts:
    """The classes without what they have learnt from unlabelled pictures."""
    return [Draft(each.album, each.seed) if each.teacher else each for each in classes]


def _as_drafts(classes: Drafts, framing: Framing, keep_teachers: bool) -> Drafts:
    """Return the classes as a new framing sees them."""
    if not keep_teachers and any(each.teacher for each in classes):
        log.warning("the model now looks at %s, so run generalize again", framing.described())
        classes = [Draft(each.album, each.seed) for each in classes]
    return [Draft(framing.with_new_views(c.album), c.seed, c.teacher, c.adopted) for c in classes]
