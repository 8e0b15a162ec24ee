"""A model that sees each picture whole, with one VAE a class."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from edgeshot.common.batches import stacked
from edgeshot.common.blas import one_thread
from edgeshot.images.job import WHOLE, Answers, Job, Progress
from edgeshot.images.lessons import Lessons
from edgeshot.images.scene.cutting import Scene
from edgeshot.images.scene.places import could_be_scene
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.whole import features, pools, saved
from edgeshot.images.whole.background import share_kept, worth_keeping
from edgeshot.images.whole.classes import Draft, PictureClass
from edgeshot.images.whole.explanation import Explanation, explain
from edgeshot.images.whole.thresholds import threshold_of
from edgeshot.images.whole.trainer import Drafts, Trainer, labelled_only
from edgeshot.images.whole.vae import Network, scores_of
from edgeshot.media.picture import stretched
from edgeshot.model.album import Album, stack_of
from edgeshot.model.results import Prediction
from edgeshot.store import Contents

MOST_FRAMES = 64  # that it keeps in case its job changes, at 147 KiB each
# A class is confusable with another if the mean score of its first examples there is at least
# MIN_CONFUSABLE_SCORE, and at least halfway from the other's threshold to 1.
MIN_CONFUSABLE_SCORE = 0.9
COMPARED_EXAMPLES = 32


@dataclass(frozen=True)
class Whole(Job):
    name = WHOLE
    lessons: Lessons
    classes: list[PictureClass] = field(default_factory=list)
    # Digests of the unlabelled pictures that it has learnt from.
    pooled: np.ndarray = field(default_factory=lambda: pools.NO_DIGESTS)

    @classmethod
    def learnt(cls, lessons: Lessons, before: Job | None, progress: Progress) -> Whole:
        """Only a class whose examples have changed is trained again."""
        is_same_view = isinstance(before, Whole) and before.lessons.scene is lessons.scene
        old = before if isinstance(before, Whole) and is_same_view else cls(lessons)
        owners = {each: own for own in old.classes for each in own.album.ids.tolist()}
        classes: list[PictureClass | Draft] = []
        for album, seed in zip(lessons.classes, lessons.seeds, strict=True):
            own = owners.get(int(album.ids[0]))
            is_unchanged = own and own.album is album
            classes.append(
                Draft(album, seed) if not own else own if is_unchanged else Draft.of(own, album)
            )
        return old._with(lessons, classes, progress)

    def _with(self, lessons: Lessons, drafts: Drafts, progress: Progress) -> Whole:
        """Train the drafts, and set the thresholds."""
        classes = self._trainer.trained(drafts, progress)
        job = replace(self, lessons=_trimmed(lessons, classes), classes=classes)
        rejected, ground = (
            features.of_pictures(pictures, lessons.recipe)
            for pictures in (job.lessons.background.pictures, job.ground_views())
        )
        # A class that is the same object as before keeps its threshold, if nothing else moves that.
        is_as_before = job.lessons.background is self.lessons.background
        is_as_before &= job._is_strict == self._is_strict
        unchanged = set(map(id, self.classes)) if is_as_before else set()
        how = {
            "is_strict": job._is_strict,
            "cuts_out": bool(lessons.scene and not lessons.scene.window),
        }
        classes = [
            each
            if id(each) in unchanged
            else replace(each, threshold=threshold_of(each, rejected, ground, **how))
            for each in classes
        ]
        has_pool = any(each.teacher for each in classes)
        return replace(job, classes=classes, pooled=self.pooled if has_pool else pools.NO_DIGESTS)

    @property
    def _trainer(self) -> Trainer:
        return Trainer(self.lessons.recipe, self.lessons.seed)

    @property
    def _is_strict(self) -> bool:
        """See `Method.uncalibrated_threshold`."""
        return bool(self.lessons.scene) or len(self.classes) == 1

    def merged(self, source: int, target: int, progress: Progress) -> Whole:
        """What either class learnt from unlabelled pictures is kept."""
        lessons = self.lessons.merged(source, target)
        album = lessons.classes[target - (source < target)]
        return self._with(
            lessons, self._trainer.merged(self.classes, source, target, album), progress
        )

    def generalized(
        self, pool: np.ndarray, digests: np.ndarray, progress: Progress
    ) -> tuple[Whole, list[int]]:
        """From the features of unlabelled pictures. Also returns how many each class took."""
        plan, classes = pools.plan(self.pooled, digests), self.classes
        if plan.starts_afresh:
            classes = self._trainer.trained(labelled_only(classes), lambda _: None)
        pool = pool if plan.is_used.all() else pool[plan.is_used]
        classes, taken = self._trainer.generalized(classes, pool, progress)
        return replace(self._with(self.lessons, classes, progress), pooled=plan.remembered), taken

    def labelled_only(self) -> Whole:
        return self._with(self.lessons, labelled_only(self.classes), lambda _: None)

    # Seeing

    @cached_property
    def scene(self) -> Scene | None:
        """A lone class takes its example for the ground, or any picture of that place would pass.

        That serves only to recognise; its examples are still seen whole.
        """
        lessons = self.lessons
        if lessons.scene or len(lessons.classes) != 1 or not lessons.recipe.method.finds_scenes:
            return lessons.scene
        frames = filter(None, map(lessons.frames.get, lessons.example_ids()))
        return next((Scene(each.pixels) for each in frames if could_be_scene(each.pixels)), None)

    def ground_views(self) -> np.ndarray:
        """What the networks see of the empty scene: one picture, or none."""
        views = [self.view_of(self.lessons.scene.ground)] if self.lessons.scene else []
        return stack_of(views, self.side)

    @property
    def side(self) -> int:
        return self.lessons.recipe.side

    @property
    def networks(self) -> list[Network]:
        return [each.network for each in self.classes]

    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        if self.scene:
            return self.scene.view_of(stretched(pixels, FRAME_SIDE), self.side)
        return stretched(pixels, self.side)

    def views_of(self, album: Album) -> Iterable[np.ndarray]:
        return album.pictures

    def answers(self, views: Iterable[np.ndarray]) -> Answers:
        rows = [np.empty((0, len(self.classes)), np.float32)]
        with one_thread():
            for batch in stacked(views):
                rows.append(
                    scores_of(self.networks, features.of_pictures(batch, self.lessons.recipe))
                )
        scores = np.concatenate(rows)
        return Answers(scores, [None] * len(scores))

    @property
    def thresholds(self) -> list[float]:
        return [each.threshold for each in self.classes]

    @property
    def margin(self) -> float:
        return self.lessons.recipe.method.margin(len(self.classes))

    def doubts(self, scores: np.ndarray) -> np.ndarray:
        if len(self.classes) == 1:
            return super().doubts(scores)
        runner_up, best = np.sort(scores, axis=1)[:, -2:].T
        doubts: np.ndarray = (1 - best) / np.maximum(1 - runner_up, 1e-6)
        return doubts

    def shares_kept(self, thresholds: list[float]) -> list[float]:
        return list(map(share_kept, self.classes, thresholds))

    def confusable_with(self, class_id: int, thresholds: list[float]) -> list[int]:
        seen = self.answers(self.classes[class_id].examples[:COMPARED_EXAMPLES]).scores
        needed = np.maximum((1 + np.array(thresholds)) / 2, MIN_CONFUSABLE_SCORE)
        alike = np.flatnonzero(seen.mean(axis=0) >= needed).tolist()
        return [other for other in alike if other != class_id]

    def explain(self, view: np.ndarray, prediction: Prediction) -> Explanation:
        return explain(self.classes, prediction, view)

    def described(self) -> dict[str, Any]:
        where = "the whole picture" + ", until shown its empty scene" * bool(self.scene)
        if scene := self.lessons.scene:
            where = "where its classes differ" if scene.window else "what is new in its scene"
        return {"looks_at": where}

    # Saving

    def fingerprint(self) -> list[np.ndarray]:
        classes = [(each.network.checksum, each.threshold) for each in self.classes]
        grounds = [self.scene.ground] if self.scene else []
        return [np.array(classes, float), self.lessons.background.ids, *grounds]

    def contents(self) -> Contents:
        return saved.contents_of(self.lessons.recipe, self.classes, self.pooled)

    @classmethod
    def saved_in(cls, contents: Contents, lessons: Lessons) -> Whole:
        pooled = contents.array("pooled", pools.NO_DIGESTS.dtype, (None,)).copy()
        return cls(lessons, saved.classes_in(contents, lessons), pooled)


def _trimmed(lessons: Lessons, classes: list[PictureClass]) -> Lessons:
    """Without the background and the frames that it has no room for."""
    background = worth_keeping(lessons.background, classes, lessons.frames)
    if background is not lessons.background:
        lessons = lessons.without(np.setdiff1d(lessons.background.ids, background.ids))
    if len(lessons.frames) <= MOST_FRAMES:
        return lessons
    if len(classes) > 1:  # a collection of photos
        return lessons.with_frames([])
    best_first = dict.fromkeys([lessons.empty_id, *lessons.example_ids(), *lessons.frames])
    return lessons.with_frames(
        [each for each in best_first if each in lessons.frames][:MOST_FRAMES]
    )


JOB = Whole
