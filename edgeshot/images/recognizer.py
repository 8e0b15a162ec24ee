"""`ImageRecognizer`: labels and files around one VAE a class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from edgeshot import store
from edgeshot.common.batches import reservoir_sample
from edgeshot.common.blas import one_thread
from edgeshot.common.checks import PathLike, as_path, label_key, one_of
from edgeshot.errors import InputError
from edgeshot.images import saved
from edgeshot.images.chip import costs
from edgeshot.images.kind import KIND
from edgeshot.images.reader import Reader
from edgeshot.images.recipe import RECIPES, Recipe
from edgeshot.images.regions import checked, cut_from, named, to_teach
from edgeshot.images.retraining import Learnt, Trainer, labelled_only
from edgeshot.images.scene.finding import Scene
from edgeshot.images.scene.framing import Framing
from edgeshot.images.scorer import Scorer
from edgeshot.images.simulation import require_able, simulate
from edgeshot.images.watcher import PictureWatcher
from edgeshot.images.whole import features, pools
from edgeshot.images.whole.background import MAX_BACKGROUND, shares_kept, worth_keeping
from edgeshot.images.whole.classes import Draft, PictureClass, Progress, class_seed
from edgeshot.images.whole.explanation import Explanation, explain
from edgeshot.images.whole.thresholds import with_leniency
from edgeshot.images.whole.vae import Network, scores_of
from edgeshot.media.crop import Crop, CropLike
from edgeshot.media.examples import each_of, flattened
from edgeshot.media.picture import Picture, WorkingPicture, shown_pixels, stretched
from edgeshot.model import boards
from edgeshot.model.album import Album, Example, stack_of
from edgeshot.model.recognizer import RECORDED_EXAMPLES, Recognizer, Recording
from edgeshot.model.results import Calibration, Prediction, Simulation
from edgeshot.model.settings import USUAL_LENIENCY
from edgeshot.model.stored import changing, locked
from firmware_sim import Board

# A class is confusable with another if the mean score of its first examples there is at least
# MIN_CONFUSABLE_SCORE, and at least halfway from the other's threshold to 1.
MIN_CONFUSABLE_SCORE = 0.9
COMPARED_EXAMPLES = 32
READING_SHARE = 0.5  # of a progress bar, for reading the pictures; training takes the rest


def _no_progress(share: float) -> None:
    pass


def _after_reading(progress: Progress) -> Progress:
    return lambda share: progress(READING_SHARE + (1 - READING_SHARE) * share)


class ImageRecognizer(Scorer, Recognizer):
    """Learns a class of pictures from one or more examples, and improves from unlabelled ones.

    `crop` is (x, y, width, height) in fractions of the picture. `budget` is a board's name or a
    `firmware_sim.Board`, and the model then takes no more classes than fit it.
    """

    kind = KIND.name

    def __init__(
        self,
        *,
        recipe: str | Recipe = "default",
        seed: int = 0,
        crop: CropLike = None,
        budget: str | Board | None = None,
    ) -> None:
        super().__init__(seed, crop, budget)
        if not isinstance(recipe, Recipe):
            recipe = one_of("the recipe for pictures", recipe, RECIPES)
        self.recipe = recipe
        self._require_fit(0)
        self._classes: list[PictureClass] = []
        self._background = Album.empty(recipe.side)
        self._framing = Framing(recipe)
        self._regions = {}
        self._pooled = pools.NO_DIGESTS  # of the unlabelled pictures that it has learnt from

    @property
    def recipe_name(self) -> str:
        return self.recipe.name

    @property
    def side(self) -> int:
        return self.recipe.side

    @property
    def networks(self) -> list[Network]:
        return [each.network for each in self._classes]

    @property
    def thresholds(self) -> list[float]:
        """For each label, the score under which a picture is unknown."""
        if self.settings().closest:
            return [0.0] * len(self._classes)
        pairs = zip(self._classes, self.rules(), strict=False)  # they differ during a change
        return [with_leniency(each.threshold, rule.leniency) for each, rule in pairs]

    @property
    def margin(self) -> float:
        """The share of the next class's gap to 1 that a label must close."""
        own = self.settings()
        usual = 0 if own.closest else self.recipe.method.margin(len(self._labels))
        return usual * USUAL_LENIENCY / own.rule().leniency

    @locked
    def example_counts(self) -> dict[str, int]:
        return dict(zip(self._labels, (len(each.examples) for each in self._classes), strict=True))

    @locked
    def describe(self) -> dict[str, Any]:
        adopted = zip(self._labels, self._classes, strict=True)
        return super().describe() | {
            "working_size": f"{self.recipe.side}x{self.recipe.side}",
            "looks_at": self._framing.described(),
            "regions": {name: list(crop) for name, crop in self._regions.items()},
            "weight_bytes": sum(network.weights.nbytes for network in self.networks),
            "background": len(self._background),
            "thresholds": dict(zip(self._labels, self.thresholds, strict=True)),
            "unlabelled": {label: each.adopted for label, each in adopted if each.adopted},
        }

    # Teaching

    @locked
    def set_region(self, name: str, crop: CropLike) -> None:
        """Add a named part of the frame to look at, or move one. All share the same classes."""
        self._regions = checked({**self._regions, name: crop})

    @locked
    def remove_region(self, name: str) -> None:
        """The examples that it gave are kept."""
        gone = named(self._regions, name)
        self._regions = {key: crop for key, crop in self._regions.items() if key not in gone}

    def enroll(self, label: str, *examples: Picture, regions: Sequence[str] | str = ()) -> None:
        """In a model with regions, `regions` names those that show the class."""
        label_key(label)
        self.enroll_many({label: examples}, regions=regions)

    @changing
    def enroll_many(
        self,
        classes: Mapping[str, Iterable[Picture]],
        *,
        regions: Sequence[str] | str = (),
        progress: Progress = _no_progress,
    ) -> None:
        """The classes train in parallel, through joblib."""
        if taught := to_teach(self._regions, regions):
            classes = {name: cut_from(flattened([each]), taught) for name, each in classes.items()}
        self._enroll(classes, progress)

    def _enroll(self, classes: Mapping[str, Iterable[Picture]], progress: Progress) -> None:
        reader = self._reader(keep_frames=True)
        labels, additions = self._assign_classes(classes, reader.hold)
        self._require_fit(len(labels))
        examples = sum(self.example_counts().values()) + sum(map(len, additions.values()))
        saved.require_room(self.recipe, len(labels), examples)
        self.recipe.method.fixed_weights()  # any download is done once, before the workers start
        next_id, drafts = self._next_id, {}
        for index, sources in additions.items():
            album = reader.album(sources, next_id)
            next_id += len(album)
            if index < len(self._classes):
                drafts[index] = Draft.of(self._classes[index], self._classes[index].album + album)
            else:
                drafts[index] = Draft(album, class_seed(labels[index]))
            progress(READING_SHARE * len(drafts) / len(additions))
        changed = dict(enumerate(self._classes)) | drafts
        self._retrain(changed.values(), framing=reader.framing, progress=_after_reading(progress))
        self._labels, self._next_id = labels, next_id

    @changing
    def generalize(
        self, unlabelled: Iterable[Picture], *, progress: Progress = _no_progress
    ) -> dict[str, int]:
        """Learn from pictures that have no labels. Returns how many each class took."""
        self._require_classes()
        if len(self._labels) < 2:
            raise InputError("generalizing tells classes apart, so enroll at least two first")
        random, reader = np.random.default_rng(self.seed), self._reader()
        pictures = cut_from(each_of(unlabelled), self._regions)
        sources = reservoir_sample(pictures, self.recipe.pool, random, reader.hold)
        if not sources:
            raise InputError("generalizing needs at least one picture")
        pool, digests = pools.read(
            map(reader.read, sources),
            len(sources),
            self.recipe,
            lambda share: progress(READING_SHARE * share),
        )
        plan = pools.plan(self._pooled, digests)
        classes = self._classes
        if plan.starts_afresh:
            classes = self._trainer.trained(labelled_only(classes), _no_progress)
        pool = pool if plan.is_used.all() else pool[plan.is_used]
        classes, taken = self._trainer.generalized(classes, pool, _after_reading(progress))
        self._retrain(classes)
        self._pooled = plan.remembered
        return dict(zip(self._labels, taken, strict=True))

    @changing
    def undo_generalize(self) -> None:
        """Return to the labelled examples alone."""
        self._retrain(labelled_only(self._classes))

    @changing
    def calibrate(self, *background: Picture, regions: Sequence[str] | str = ()) -> Calibration:
        """Thresholds rise above all of the background, and an empty scene becomes the ground.

        In a model with regions, `regions` names those that show background; by default, all.
        """
        shown = named(self._regions, regions or list(self._regions))
        return self._calibrate(cut_from(self._background_in(background), shown))

    def _calibrate(self, sources: Iterable[Picture]) -> Calibration:
        random = np.random.default_rng(self.seed)
        reader = self._reader(keep_frames=True)
        sample = reservoir_sample(sources, MAX_BACKGROUND, random, reader.hold)
        new, before = reader.album(sample, self._next_id), self._classes
        labelled_before = self._count_labelled(new)
        kept_before = shares_kept(self._labels, before, self.thresholds)
        kept = worth_keeping(self._background + new, before, reader.framing.frames)
        self._retrain(before, kept, reader.framing)
        self._next_id += len(new)
        still_new = self._background[np.isin(self._background.ids, new.ids)]
        return Calibration(
            len(new),
            labelled_before,
            self._count_labelled(still_new),
            kept_before,
            shares_kept(self._labels, self._classes, self.thresholds),
        )

    def _count_labelled(self, album: Album) -> int:
        return sum(each.label is not None for each in self._predict([album.pictures]))

    @changing
    def forget_background(self) -> None:
        self._retrain(self._classes, Album.empty(self.side))

    def examples_in(self, recording: Recording, most: int = RECORDED_EXAMPLES) -> list[Any]:
        return list(recording.pictures(most))

    # Asking

    @locked
    def scores(self, examples: Iterable[Picture], *, crop: CropLike = None) -> np.ndarray:
        """Pictures x labels: `predict_many` without a dictionary for each picture."""
        return self._scores(self._batches(each_of(examples), crop))

    @locked
    def explain(self, example: Picture, *, crop: CropLike = None) -> Explanation:
        self._require_classes()
        picture = self._working_picture(example, self._crop_or_own(crop))
        return explain(self._classes, self._predict([picture[None]])[0], picture)

    @locked
    def confusable_with(self, label: str) -> list[str]:
        own = self._index(label)
        seen = features.of_pictures(self._classes[own].examples[:COMPARED_EXAMPLES], self.recipe)
        needed = np.maximum((1 + np.array(self.thresholds)) / 2, MIN_CONFUSABLE_SCORE)
        alike = np.flatnonzero(scores_of(self.networks, seen).mean(axis=0) >= needed)
        return [self._labels[other] for other in alike if other != own]

    @locked
    def watcher(self, *, crop: CropLike = None) -> PictureWatcher:
        self._require_classes()
        model = ImageRecognizer(recipe=self.recipe, seed=self.seed, crop=self._crop_or_own(crop))
        model._labels, model._classes = self.labels, self._classes
        model._framing, model._background = self._framing, self._background
        model._next_id, learns = self._next_id, self._framing.can_learn_ground
        model.take_settings(self)
        return PictureWatcher(model, model._learn_ground if learns else None)

    @locked
    def simulate(self, examples: Iterable[Picture], board: str | Board) -> Simulation:
        self._require_classes()
        return simulate(self.snapshot(), self.outcomes(examples), boards.find(board))

    @locked
    def fitted(self, board: str | Board) -> ImageRecognizer:
        """A copy for a board, as `export_c` makes it. Any recipe but a chip's is `relearnt`."""
        model = deepcopy(self) if costs.can_run(self.recipe) else self.relearnt()
        model.board = boards.find(board)
        model._require_fit(len(self._labels))
        return model

    @locked
    def relearnt(self) -> ImageRecognizer:
        """A model of the default recipe, from this one's examples as it keeps them."""
        model = ImageRecognizer(seed=self.seed, crop=self.crop)

        def resized(album: Album) -> Album:
            pictures = [stretched(each, model.side) for each in album.pictures]
            return replace(album, pictures=stack_of(pictures, model.side))

        model._labels, model._regions, model._next_id = self.labels, self.regions, self._next_id
        drafts = [Draft(resized(each.album), each.seed) for each in self._classes]
        framing = replace(self._framing, recipe=model.recipe)
        model._retrain(drafts, resized(self._background), framing)
        model.take_settings(self)
        return model

    # Saving and exporting

    @locked
    def snapshot(self) -> saved.Snapshot:
        learnt = self.labels, self._classes, self._background, self._framing
        return saved.Snapshot(
            *learnt, self.crop, self.regions, self.seed, self.board, self.states()
        )

    @changing
    def import_from_chip(
        self,
        classes: Mapping[str, list[np.ndarray]],
        background: list[np.ndarray],
        ground: np.ndarray | None,
        forgotten: list[str],
    ) -> None:
        """Follow a chip. Its pictures are views at working size, and its ground is a frame."""
        for label in forgotten:
            self.forget(label)
        views = [WorkingPicture(each) for each in background]
        if ground is not None and not self._framing.scene:
            self._framing = Framing(self.recipe, Scene(ground))
        if ground is not None and not any(
            np.array_equal(ground, f) for f in self._framing.frames.values()
        ):
            views.append(WorkingPicture(self._framing.view_of(ground), ground))
        if classes:
            self._enroll(
                {name: map(WorkingPicture, each) for name, each in classes.items()}, _no_progress
            )
        if background or (views and self._labels):  # a ground alone needs no class
            self._require_classes()
            self._calibrate(views)

    def export_onnx(self, path: PathLike, *, quantize: bool = True) -> None:
        """One graph for all classes, in int8 or else float32. It needs only onnxruntime."""
        from edgeshot.images.onnx.export import export

        with self._lock:
            self._require_classes()
            metadata: dict[str, Any] = {
                "labels": self._labels,
                "thresholds": self.thresholds,
                "margin": self.margin,
                "crop": self.crop,
                "regions": self._regions,
            }
            export(self.networks, self._framing.scene_in_use, metadata, as_path(path), quantize)

    def _state(self) -> store.Contents:
        contents = saved.contents_of(self._framing, self._classes, self._background, self._pooled)
        contents.facts["regions"] = list(self._regions.items())
        return contents

    @classmethod
    def _from_state(cls, contents: store.Contents) -> ImageRecognizer:
        facts = contents.facts
        model = cls(recipe=contents.choices_as(Recipe), seed=facts["seed"], crop=facts["crop"])
        model._classes, model._background = saved.classes_in(contents, model.recipe)
        model._framing = saved.framing_in(contents, model.recipe, model._classes)
        model._regions = checked(dict(facts["regions"]))
        model._pooled = contents.array("pooled", pools.NO_DIGESTS.dtype, (None,)).copy()
        return model

    # Bookkeeping

    def _predict(self, batches: Iterable[np.ndarray]) -> list[Prediction]:
        with self._lock:
            rows, labels, thresholds = self._scores(batches), self._labels, self.thresholds
            margin = self.margin
            return [Prediction.by_thresholds(labels, r, thresholds, margin) for r in rows.tolist()]

    def _scores(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        self._require_classes()
        rows = [np.empty((0, len(self._labels)), np.float32)]
        with one_thread():
            for batch in batches:
                rows.append(scores_of(self.networks, features.of_pictures(batch, self.recipe)))
        return np.concatenate(rows)

    def _reader(self, *, keep_frames: bool = False) -> Reader:
        """Regions are cut out before they are read. Two or more of them share no scene."""
        crop = None if self._regions else self.crop
        framing = replace(self._framing, provisional=None) if keep_frames else self._framing
        return Reader(framing, crop, keep_frames=keep_frames and len(self._regions) < 2)

    def _working_picture(self, example: Picture, crop: Crop | None) -> np.ndarray:
        if isinstance(example, WorkingPicture):
            return example.pixels
        return self._framing.view_of(shown_pixels(example, crop, self.side))

    def _learn_ground(self, pixels: np.ndarray) -> None:
        """Take what a stream's frame, once cropped, shows of the empty scene. It is never saved."""
        if framing := self._framing.with_live_ground(
            [each.album for each in self._classes], pixels
        ):
            self._retrain(self._classes, framing=framing)

    @property
    def _trainer(self) -> Trainer:
        return Trainer(self.recipe, self.seed)

    def _retrain(
        self,
        classes: Iterable[PictureClass | Draft],
        background: Album | None = None,
        framing: Framing | None = None,
        progress: Progress = _no_progress,
    ) -> None:
        """Make any change to what has been learnt. What is None stays as it is."""
        self._classes, self._background, self._framing = self._trainer.retrained(
            Learnt(self._classes, self._background, self._framing),
            list(classes),
            self._background if background is None else background,
            framing or self._framing,
            self._next_id,
            progress,
        )
        if not any(each.teacher for each in self._classes):
            self._pooled = pools.NO_DIGESTS

    def _require_fit(self, classes: int) -> None:
        """With room for a ground and for background, which may come later."""
        if self.board and self.board.is_microcontroller:
            require_able(self.board, self.recipe)
            costs.Plan(classes, costs.MAX_BACKGROUND, has_ground=True).require_fit(self.board)

    def _fingerprint(self) -> Iterable[np.ndarray]:
        classes = [(each.network.checksum, each.threshold) for each in self._classes]
        scene = self._framing.scene_in_use
        return [np.array(classes, float), self._background.ids, *([scene.ground] if scene else [])]

    def _ids(self) -> np.ndarray:
        return np.concatenate([self._background.ids, *(each.album.ids for each in self._classes)])

    def _examples(self) -> Iterator[Example]:
        for label, each in zip(self._labels, self._classes, strict=True):
            yield from each.album.examples(repeat(label))
        yield from self._background.examples(repeat(None))

    def _remove(self, example_ids: np.ndarray) -> None:
        def rest_of(album: Album) -> Album:
            is_gone = np.isin(album.ids, example_ids)
            return album[~is_gone] if is_gone.any() else album

        albums = [(each, rest_of(each.album)) for each in self._classes]
        classes = [c if rest is c.album else Draft.of(c, rest) for c, rest in albums if len(rest)]
        self._retrain(classes, rest_of(self._background))

    def _merge(self, source: int, target: int) -> None:
        self._retrain(self._trainer.merged(self._classes, source, target))
