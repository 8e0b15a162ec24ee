"""Training the classes of one model: afresh, from a pool, or two as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgeshot.images.job import Progress
from edgeshot.images.recipe import Recipe
from edgeshot.images.whole.classes import (
    ClassSeed,
    Draft,
    PictureClass,
    TrainingSet,
    replay,
    train_all,
)
from edgeshot.images.whole.generalization import algorithm_1, self_train
from edgeshot.model.album import Album

Drafts = Sequence[PictureClass | Draft]  # classes, of which some have yet to be trained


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

    def merged(self, classes: list[PictureClass], source: int, target: int, album: Album) -> Drafts:
        """The classes with two made one. What either learnt from unlabelled pictures is kept."""
        giver, taker = classes[source], classes[target]
        draft = Draft.of(taker, album)
        both: PictureClass | Draft = draft
        if giver.teacher:
            pool = replay(giver.teacher, giver.adopted, np.random.default_rng(self.seed))
            network = self.training_set(draft).train(pool)
            draft = draft._replace(teacher=network, adopted=taker.adopted + giver.adopted)
            both = draft.with_network(network)
        return [both if i == target else each for i, each in enumerate(classes) if i != source]


def labelled_only(classes: Drafts) -> Drafts:
    """The classes without what they have learnt from unlabelled pictures."""
    return [Draft(each.album, each.seed) if each.teacher else each for each in classes]
