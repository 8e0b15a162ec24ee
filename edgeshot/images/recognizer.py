"""`ImageRecognizer`: labels and files around one VAE a class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from edgeshot import boards, store
from edgeshot.album import Album, Example
from edgeshot.checks import PathLike, as_path, one_of
from edgeshot.errors import InputError, ModelFullError
from edgeshot.images import features, saved
from edgeshot.images.background import MAX_BACKGROUND, report
from edgeshot.images.batches import reservoir_sample
from edgeshot.images.blas import one_thread
from edgeshot.images.classes import (
    ClassSeed,
    Draft,
    PictureClass,
    Progress,
    TrainingSet,
    class_seed,
    replay,
    train_all,
)
from edgeshot.images.explanation import Explanation, explain
from edgeshot.images.recipe import RECIPES, Recipe
from edgeshot.images.scorer import Scorer
from edgeshot.images.simulation import simulate
from edgeshot.images.thresholds import threshold_of
from edgeshot.images.vae import Network, scores_of, weight_count
from edgeshot.images.watcher import PictureWatcher
from edgeshot.media.crop import CropLike
from edgeshot.media.examples import each_of
from edgeshot.media.picture import Picture, compact_copy
from edgeshot.recognizer import RECORDED_EXAMPLES, Recognizer, Recording, locked
from edgeshot.results import Calibration, Prediction, Simulation
from firmware_sim import Board

# A class is confusable with another if the mean score of its first examples there is at least
# MIN_CONFUSABLE_SCORE, and at least halfway from the other's threshold to 1.
MIN_CONFUSABLE_SCORE = 0.9
COMPARED_EXAMPLES = 32
READING_SHARE = 0.5  # of a progress bar, for reading the pictures; training takes the rest


def _quietly(share: float) -> None:
    pass


def _after_reading(progress: Progress) -> Progress:
    return lambda share: progress(READING_SHARE + (1 - READING_SHARE) * share)


class ImageRecognizer(Scorer, Recognizer):
    """Learns a class of pictures from one or more examples, and improves from unlabelled ones.

    `crop` is (x, y, width, height) in fractions of the picture.
    """

    kind = "images"

    def __init__(
        self, *, recipe: str | Recipe = "default", seed: int = 0, crop: CropLike = None
    ) -> None:
        super().__init__(seed, crop)
        if not isinstance(recipe, Recipe):
            recipe = one_of("the recipe for pictures", recipe, RECIPES)
        self.recipe = recipe
        self._classes: list[PictureClass] = []
        self._background = Album.empty(recipe.side)

    @property
    def recipe_name(self) -> str:
        return next((name for name, recipe in RECIPES.items() if recipe == self.recipe), "custom")

    @property
    def side(self) -> int:
        return self.recipe.side

    @property
    def networks(self) -> list[Network]:
        return [each.network for each in self._classes]

    @property
    def thresholds(self) -> list[float]:
        """For each label, the score under which a picture is unknown."""
        return [each.threshold for each in self._classes]

    @locked
    def example_counts(self) -> dict[str, int]:
        return dict(zip(self._labels, (len(each.examples) for each in self._classes), strict=True))

    @locked
    def describe(self) -> dict[str, Any]:
        adopted = zip(self._labels, self._classes, strict=True)
        return super().describe() | {
            "working_size": f"{self.recipe.side}x{self.recipe.side}",
            "weight_bytes": sum(network.weights.nbytes for network in self.networks),
            "background": len(self._background),
            "thresholds": dict(zip(self._labels, self.thresholds, strict=True)),
            "unlabelled": {label: each.adopted for label, each in adopted if each.adopted},
        }

    # Teaching

    @locked
    def enroll_many(
        self, classes: Mapping[str, Iterable[Picture]], *, progress: Progress = _quietly
    ) -> None:
        """The classes train in parallel, through joblib."""
        labels, additions = self._assign_classes(classes)
        self._require_room(len(labels), sum(map(len, additions.values())))
        next_id, drafts = self._next_id, {}
        for index, sources in additions.items():
            album = Album.numbered(next_id, self._read(sources), self.side)
            next_id += len(album)
            if index < len(self._classes):
                drafts[index] = Draft.of(self._classes[index], self._classes[index].album + album)
            else:
                drafts[index] = Draft(album, class_seed(labels[index]))
            progress(READING_SHARE * len(drafts) / len(additions))
        self._train(drafts, _after_reading(progress))
        self._labels, self._next_id = labels, next_id

    @locked
    def generalize(
        self, unlabelled: Iterable[Picture], *, progress: Progress = _quietly
    ) -> dict[str, int]:
        """Learn from pictures that have no labels. Returns how many each class took."""
        self._require_classes()
        if len(self._labels) < 2:
            raise InputError("generalizing tells classes apart, so enroll at least two first")
        random = np.random.default_rng(self.seed)
        sources = reservoir_sample(each_of(unlabelled), self.recipe.pool, random, self._compact)
        if not sources:
            raise InputError("generalizing needs at least one picture")
        batches = self._batches(sources, None)
        pool = features.of_batches(
            batches, len(sources), self.recipe, lambda share: progress(READING_SHARE * share)
        )
        training_sets = [self._training_set(Draft.of(each, each.album)) for each in self._classes]
        networks, taken = self.recipe.method.generalize(
            training_sets, self.networks, pool, _after_reading(progress)
        )
        self._put(
            {
                index: replace(old, network=new, teacher=new, adopted=old.adopted + taken[index])
                for index, (old, new) in enumerate(zip(self._classes, networks, strict=True))
                if taken[index]
            }
        )
        return dict(zip(self._labels, taken, strict=True))

    @locked
    def undo_generalize(self) -> None:
        """Return to the labelled examples alone."""
        classes = enumerate(self._classes)
        self._train(
            {index: Draft(each.album, each.seed) for index, each in classes if each.teacher}
        )

    @locked
    def calibrate(self, *background: Picture) -> Calibration:
        """Thresholds rise above all but the closest hundredth of the background."""
        random, before = np.random.default_rng(self.seed), self._classes
        sources = self._background_in(background)
        new = self._read(reservoir_sample(sources, MAX_BACKGROUND, random, self._compact))
        both = self._background + self._new_album(new, self.side)
        self._set_background(both[reservoir_sample(range(len(both)), MAX_BACKGROUND, random, int)])
        return report(self._labels, new, before, self._classes)

    @locked
    def forget_background(self) -> None:
        self._set_background(Album.empty(self.side))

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
        return explain(self._classes, self._labels, example, self._crop_or_own(crop))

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
        model = ImageRecognizer(recipe=self.recipe, crop=self._crop_or_own(crop))
        model._labels, model._classes = self.labels, self._classes
        thresholds = dict(zip(self._labels, self.thresholds, strict=True))
        return PictureWatcher(model.predict, thresholds)

    @locked
    def simulate(self, examples: Iterable[Picture], board: str | Board) -> Simulation:
        self._require_classes()
        return simulate(self._classes, self.outcomes(examples), boards.find(board))

    # Saving and exporting

    def export_onnx(self, path: PathLike, *, quantize: bool = True) -> None:
        """One graph for all classes, in int8 or else float32. It needs only onnxruntime."""
        from edgeshot.images.onnx.export import export

        with self._lock:
            self._require_classes()
            metadata = {"labels": self._labels, "thresholds": self.thresholds, "crop": self.crop}
            export(self.networks, metadata, as_path(path), quantize)

    def _state(self) -> store.Contents:
        return saved.contents_of(self.recipe, self._classes, self._background)

    @classmethod
    def _from_state(cls, contents: store.Contents) -> ImageRecognizer:
        facts = contents.facts
        model = cls(recipe=contents.choices_as(Recipe), seed=facts["seed"], crop=facts["crop"])
        model._classes, model._background = saved.classes_in(contents, model.recipe)
        return model

    # Bookkeeping

    def _predict(self, batches: Iterable[np.ndarray]) -> list[Prediction]:
        with self._lock:
            rows, labels, thresholds = self._scores(batches), self._labels, self.thresholds
            return [Prediction.by_thresholds(labels, row.tolist(), thresholds) for row in rows]

    def _scores(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        self._require_classes()
        rows = [np.empty((0, len(self._labels)), np.float32)]
        with one_thread():
            for batch in batches:
                rows.append(scores_of(self.networks, features.of_pictures(batch, self.recipe)))
        return np.concatenate(rows)

    def _compact(self, example: Picture) -> Picture:
        return compact_copy(example, self.crop, self.side)

    def _read(self, sources: Iterable[Picture]) -> np.ndarray:
        return np.concatenate(list(self._batches(sources, None)))

    def _training_set(self, draft: Draft) -> TrainingSet:
        seed = ClassSeed(self.seed, draft.seed)
        return TrainingSet(self.recipe, seed, draft.album.pictures, draft.teacher, draft.adopted)

    def _train(self, drafts: dict[int, Draft], progress: Progress = _quietly) -> None:
        """Train a network from the start for each draft, and put the classes in their places."""
        jobs = ((self._training_set(draft),) for draft in drafts.values())
        networks = train_all(jobs, lambda done: progress(done / len(drafts)))
        trained = zip(drafts.items(), networks, strict=True)
        self._put({index: draft.with_network(network) for (index, draft), network in trained})

    def _put(self, changed: dict[int, PictureClass]) -> None:
        """Replace or append classes, with their thresholds worked out afresh."""
        background = features.of_pictures(self._background.pictures, self.recipe)
        classes = list(self._classes)  # a watcher keeps the old list
        for index, each in changed.items():
            classes[index : index + 1] = [replace(each, threshold=threshold_of(each, background))]
        self._classes = classes

    def _set_background(self, background: Album) -> None:
        self._background = background
        self._put(dict(enumerate(self._classes)))

    def _require_room(self, classes: int, examples: int) -> None:
        """Refuse a model that would be too large to save, before the work of training it."""
        examples += sum(self.example_counts().values())
        counted = self.recipe.method.weights_must_fit_file
        weights = np.float32().nbytes * weight_count(self.recipe) * classes if counted else 0
        if 3 * self.recipe.side**2 * examples + weights > store.MAX_UNPACKED_BYTES:
            raise ModelFullError(
                f"{examples:,} examples of {classes:,} classes are over the limit of"
                f" {store.MAX_UNPACKED_BYTES >> 20:,} MiB a model; enroll fewer, and generalize"
            )

    def _ids(self) -> np.ndarray:
        return np.concatenate([self._background.ids, *(each.album.ids for each in self._classes)])

    def _examples(self) -> Iterator[Example]:
        for label, each in zip(self._labels, self._classes, strict=True):
            yield from each.album.examples(repeat(label))
        yield from self._background.examples(repeat(None))

    def _remove(self, example_id: int) -> None:
        if example_id in self._background.ids:
            self._set_background(self._background[self._background.ids != example_id])
        for index, each in enumerate(self._classes):
            if example_id in each.album.ids:
                self._train({index: Draft.of(each, each.album[each.album.ids != example_id])})

    def _erase(self, index: int) -> None:
        self._classes = self._classes[:index] + self._classes[index + 1 :]

    def _merge(self, source: int, target: int) -> None:
        """What either class learnt from unlabelled pictures is kept too."""
        giver, taker = self._classes[source], self._classes[target]
        draft = Draft.of(taker, (taker.album + giver.album).in_order())
        if giver.teacher:
            pool = replay(giver.teacher, giver.adopted, np.random.default_rng(self.seed))
            network = self._training_set(draft).train(pool)
            draft = draft._replace(teacher=network, adopted=taker.adopted + giver.adopted)
            self._put({target: draft.with_network(network)})
        else:
            self._train({target: draft})
        self._erase(source)
