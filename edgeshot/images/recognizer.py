"""`ImageRecognizer`: labels and files around one VAE a class."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from edgeshot import boards, store
from edgeshot.checks import PathLike, as_path, one_of
from edgeshot.errors import InputError, ModelFullError
from edgeshot.images import features, saved
from edgeshot.images.background import MAX_BACKGROUND, report
from edgeshot.images.batches import reservoir_sample
from edgeshot.images.blas import one_thread
from edgeshot.images.classes import PictureClass, Progress, TrainingSet, class_seed, train_all
from edgeshot.images.explanation import Explanation, explain
from edgeshot.images.recipe import RECIPES, Recipe
from edgeshot.images.scorer import Scorer
from edgeshot.images.simulation import simulate
from edgeshot.images.thresholds import threshold_of
from edgeshot.images.vae import Network, scores_of, weight_count
from edgeshot.images.watcher import PictureWatcher
from edgeshot.media.crop import CropLike
from edgeshot.media.examples import each_of
from edgeshot.media.picture import Picture, held
from edgeshot.recognizer import Recognizer
from edgeshot.results import Calibration, Prediction, Simulation
from firmware_sim import Board

LOOK_ALIKE = 0.9


def _quietly(share: float) -> None:
    pass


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
        self._background = np.empty((0, recipe.side, recipe.side, 3), np.uint8)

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

    def example_counts(self) -> dict[str, int]:
        return dict(zip(self._labels, (len(each.examples) for each in self._classes), strict=True))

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

    def enroll_many(
        self, classes: Mapping[str, Iterable[Picture]], *, progress: Progress = _quietly
    ) -> None:
        """The classes train in parallel, through joblib."""
        with self._lock:
            labels, additions = self._sort_out(classes)
            self._require_room(len(labels), sum(map(len, additions.values())))
            training_sets = {}
            for index, sources in additions.items():
                new = np.concatenate(list(self._batches(sources, None)))
                training_sets[index] = self._training_set(labels[index], index, new)
                progress(0.5 * len(training_sets) / len(additions))
            jobs = ((training_set,) for training_set in training_sets.values())
            networks = train_all(jobs, lambda done: progress(0.5 + 0.5 * done / len(training_sets)))
            self._put(
                {
                    index: PictureClass(
                        training_set.examples, network, training_set.teacher, training_set.adopted
                    )
                    for (index, training_set), network in zip(
                        training_sets.items(), networks, strict=True
                    )
                }
            )
            self._labels = labels

    def generalize(
        self, unlabelled: Iterable[Picture], *, progress: Progress = _quietly
    ) -> dict[str, int]:
        """Learn from pictures that have no labels. Returns how many each class took."""
        with self._lock:
            self._require_classes()
            if len(self._labels) < 2:
                raise InputError("generalizing tells classes apart, so enroll at least two first")
            random = np.random.default_rng(self.seed)
            sources = reservoir_sample(each_of(unlabelled), self.recipe.pool, random, self._held)
            if not sources:
                raise InputError("generalizing needs at least one picture")
            pool = features.of_batches(
                self._batches(sources, None), len(sources), self.recipe, lambda s: progress(s / 2)
            )
            training_sets = [
                self._training_set(label, index) for index, label in enumerate(self._labels)
            ]
            method = self.recipe.method.generalize
            networks, taken = method(
                training_sets, self.networks, pool, lambda s: progress(0.5 + s / 2)
            )
            self._put(
                {
                    index: PictureClass(old.examples, new, new, old.adopted + taken[index])
                    for index, (old, new) in enumerate(zip(self._classes, networks, strict=True))
                    if taken[index]
                }
            )
            return dict(zip(self._labels, taken, strict=True))

    def undo_generalize(self) -> None:
        """Return to the labelled examples alone."""
        with self._lock:
            changed = [index for index, each in enumerate(self._classes) if each.teacher]
            training_sets = (self._training_set(self._labels[index], index) for index in changed)
            jobs = (
                (replace(training_set, teacher=None, adopted=0),) for training_set in training_sets
            )
            networks = zip(changed, train_all(jobs, _quietly), strict=True)
            self._put(
                {index: PictureClass(self._classes[index].examples, new) for index, new in networks}
            )

    def calibrate(self, *background: Picture) -> Calibration:
        """Thresholds rise above all but the closest hundredth of the background."""
        with self._lock:
            random, before = np.random.default_rng(self.seed), self._classes
            sources = self._background_in(background)
            sample = reservoir_sample(sources, MAX_BACKGROUND, random, self._held)
            new = np.concatenate(list(self._batches(sample, None)))
            kept = reservoir_sample(
                chain(self._background, new), MAX_BACKGROUND, random, np.asarray
            )
            self._background = np.stack(kept)
            self._put(dict(enumerate(before)))
            return report(self._labels, new, before, self._classes)

    def forget_background(self) -> None:
        with self._lock:
            self._background = self._background[:0].copy()
            self._put(dict(enumerate(self._classes)))

    # Asking

    def scores(self, examples: Iterable[Picture], *, crop: CropLike = None) -> np.ndarray:
        """Pictures x labels: `predict_many` without a dictionary for each picture."""
        with self._lock:
            return self._scores(self._batches(each_of(examples), crop))

    def explain(self, example: Picture, *, crop: CropLike = None) -> Explanation:
        with self._lock:
            self._require_classes()
            return explain(self._classes, self._labels, example, self._crop_or_own(crop))

    def confusable_with(self, label: str) -> list[str]:
        with self._lock:
            own = self._index(label)
            seen = features.of_pictures(self._classes[own].examples[:32], self.recipe)
            bars = np.maximum((1 + np.array(self.thresholds)) / 2, LOOK_ALIKE)
            alike = np.flatnonzero(scores_of(self.networks, seen).mean(axis=0) >= bars)
            return [self._labels[other] for other in alike if other != own]

    def watcher(self, *, crop: CropLike = None) -> PictureWatcher:
        with self._lock:
            self._require_classes()
            model = ImageRecognizer(recipe=self.recipe, crop=self._crop_or_own(crop))
            model._labels, model._classes = self.labels, self._classes
            thresholds = dict(zip(self._labels, self.thresholds, strict=True))
            return PictureWatcher(model.predict, thresholds)

    def simulate(self, examples: Iterable[Picture], board: str | Board) -> Simulation:
        with self._lock:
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
        model = cls(recipe=Recipe(**facts["choices"]), seed=facts["seed"], crop=facts["crop"])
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

    def _held(self, example: Picture) -> Picture:
        return held(example, self.crop, self.side)

    def _put(self, changed: dict[int, PictureClass]) -> None:
        """Replace or append classes, with their thresholds worked out afresh."""
        background = features.of_pictures(self._background, self.recipe)
        classes = list(self._classes)  # a watcher keeps the old list
        for index, each in changed.items():
            classes[index : index + 1] = [replace(each, threshold=threshold_of(each, background))]
        self._classes = classes

    def _training_set(self, label: str, index: int, *new: np.ndarray) -> TrainingSet:
        seed = class_seed(self.seed, label)
        if index >= len(self._classes):
            return TrainingSet(self.recipe, seed, new[0])
        old = self._classes[index]
        examples = np.concatenate([old.examples, *new]) if new else old.examples
        return TrainingSet(self.recipe, seed, examples, old.teacher, old.adopted)

    def _require_room(self, classes: int, examples: int) -> None:
        """Before the work, not at the save. The paper's networks are often never saved."""
        examples += sum(self.example_counts().values())
        counted = self.recipe.method.weights_must_fit_file
        weights = 4 * weight_count(self.recipe) * classes if counted else 0
        if 3 * self.recipe.side**2 * examples + weights > store.MAX_UNPACKED_BYTES:
            raise ModelFullError(
                f"{examples:,} examples of {classes:,} classes are over the limit of"
                f" {store.MAX_UNPACKED_BYTES >> 20:,} MiB a model; enroll fewer, and generalize"
            )

    def _erase(self, index: int) -> None:
        self._classes = self._classes[:index] + self._classes[index + 1 :]
