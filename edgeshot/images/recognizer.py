"""`ImageRecognizer`: labels, files and lessons around the job that learns from them."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from edgeshot import store
from edgeshot.common.batches import reservoir_sample
from edgeshot.common.blas import one_thread
from edgeshot.common.checks import PathLike, as_path, label_key, one_of, whole_number
from edgeshot.errors import InputError
from edgeshot.images import choosing, questions, saved, simulation
from edgeshot.images.job import JOBS, THINGS, WHOLE, Answers, Progress, job_named
from edgeshot.images.kind import KIND
from edgeshot.images.lessons import Lessons
from edgeshot.images.reader import Reader
from edgeshot.images.recipe import RECIPES, Recipe
from edgeshot.images.regions import box_within, checked, cut_from, named, to_teach
from edgeshot.images.scene.cutting import Scene
from edgeshot.images.scorer import Scorer, predictions_of
from edgeshot.images.watcher import PictureWatcher
from edgeshot.images.whole import pools
from edgeshot.images.whole.background import MAX_BACKGROUND
from edgeshot.images.whole.classes import class_seed
from edgeshot.images.whole.job import Whole
from edgeshot.images.whole.saved import require_room
from edgeshot.images.whole.thresholds import with_leniency
from edgeshot.images.whole.vae import Network
from edgeshot.media.crop import Crop, CropLike
from edgeshot.media.examples import each_of, flattened
from edgeshot.media.picture import Picture, WorkingPicture, decoded_once, shown_pixels, stretched
from edgeshot.model import boards
from edgeshot.model.album import Album, Example, stack_of
from edgeshot.model.recognizer import RECORDED_EXAMPLES, Recognizer, Recording
from edgeshot.model.results import Calibration, Prediction, Simulation
from edgeshot.model.settings import USUAL_LENIENCY
from edgeshot.model.stored import changing, locked
from firmware_sim import Board

log = logging.getLogger("edgeshot")
READING_SHARE = 0.5  # of a progress bar, for reading the pictures; training takes the rest


def _no_progress(share: float) -> None:
    pass


def _after_reading(progress: Progress) -> Progress:
    return lambda share: progress(READING_SHARE + (1 - READING_SHARE) * share)


class ImageRecognizer(Scorer, Recognizer):
    """Learns states, things, defects or whole pictures, from one or more examples of each class.

    `looks_for` is "states", "things", "defects" or "whole"; with None, it chooses. `crop` is
    (x, y, width, height) in fractions of the picture. `budget` is a board's name or a
    `firmware_sim.Board`, and the model then takes no more classes than fit it.
    """

    kind = KIND.name

    def __init__(
        self,
        *,
        looks_for: str | None = None,
        recipe: str | Recipe = "default",
        seed: int = 0,
        crop: CropLike = None,
        budget: str | Board | None = None,
    ) -> None:
        super().__init__(seed, crop, budget)
        if not isinstance(recipe, Recipe):
            recipe = one_of("the recipe for pictures", recipe, RECIPES)
        self.recipe, self._regions = recipe, {}
        lessons = self._asking(Lessons(recipe, self.seed, Album.empty(recipe.side)), looks_for)
        self._job = job_named(looks_for or WHOLE).learnt(lessons, None, _no_progress)
        simulation.require_fit(self._job, self.board)

    @property
    def looks_for(self) -> str:
        """Its job. Setting it learns the examples again; setting None lets the model choose."""
        return self._job.name

    @looks_for.setter
    @changing
    def looks_for(self, name: str | None) -> None:
        self._learn(self._asking(self._lessons, name))

    @property
    def recipe_name(self) -> str:
        return self.recipe.name

    @property
    def side(self) -> int:
        return self.recipe.side

    @property
    def networks(self) -> list[Network]:
        """Each class's VAE, in a model of whole pictures."""
        return self._job.networks if isinstance(self._job, Whole) else []

    @property
    def thresholds(self) -> list[float]:
        """For each label, the score under which a picture is unknown."""
        if self.settings().closest:
            return [0.0] * len(self._job.thresholds)
        pairs = zip(self._job.thresholds, self.rules(), strict=False)  # they differ during a change
        return [with_leniency(threshold, rule.leniency) for threshold, rule in pairs]

    @property
    def margin(self) -> float:
        """The share of the next class's gap to 1 that a label must close."""
        own = self.settings()
        return (0 if own.closest else self._job.margin) * USUAL_LENIENCY / own.rule().leniency

    @locked
    def example_counts(self) -> dict[str, int]:
        return dict(zip(self._labels, map(len, self._lessons.classes), strict=True))

    @locked
    def describe(self) -> dict[str, Any]:
        adopted = zip(self._labels, getattr(self._job, "classes", ()), strict=False)
        return super().describe() | {
            "looks_for": self.looks_for,
            "chosen_by": "the user" if self._lessons.asked else "the model",
            **self._job.described(),
            "working_size": f"{self.side}x{self.side}",
            "regions": {name: list(crop) for name, crop in self._regions.items()},
            "weight_bytes": simulation.learnt_bytes(self._job),
            "background": len(self._lessons.background),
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

    def enroll(
        self,
        label: str,
        *examples: Picture,
        regions: Sequence[str] | str = (),
        box: CropLike = None,
    ) -> None:
        """`regions` names those of the model's regions that show the class.

        `box` is where a thing is in each example: (x, y, width, height), in fractions of it.
        """
        label_key(label)
        self.enroll_many({label: examples}, regions=regions, box=box)

    @changing
    def enroll_many(
        self,
        classes: Mapping[str, Iterable[Picture]],
        *,
        regions: Sequence[str] | str = (),
        box: CropLike = None,
        progress: Progress = _no_progress,
    ) -> None:
        """Whole pictures' classes train in parallel, through joblib."""
        taught = to_teach(self._regions, regions)
        within = None if box is None else box_within(box, list(taught.values()) or [self.crop])
        if within and not (self._lessons.asked in (None, THINGS) and self.recipe.method.has_jobs):
            raise InputError(
                f"a box is for things, and this model looks for {JOBS[self.looks_for]}"
            )
        reader = self._reader(self._lessons.without_scene() if within else self._lessons, within)
        is_first = True

        def parts_of(pictures: Iterable[Picture]) -> Iterator[Picture]:
            nonlocal is_first
            for each in flattened([pictures]):
                picture = decoded_once(each) if taught else each
                if is_first and (taught or self.crop):
                    reader.note_photo(picture)
                is_first = False
                yield from cut_from([picture], taught)

        if isinstance(classes, Mapping):
            classes = {label: parts_of(pictures) for label, pictures in classes.items()}
        self._enroll(reader, classes, progress)

    def _enroll(
        self, reader: Reader, classes: Mapping[str, Iterable[Picture]], progress: Progress
    ) -> None:
        labels, sources = self._assign_classes(classes, reader.hold)
        examples = sum(self.example_counts().values()) + sum(map(len, sources.values()))
        require_room(self.recipe, len(labels), examples)
        self.recipe.method.fixed_weights()  # any download is done once, before the workers start
        albums, next_id = dict(enumerate(reader.lessons.classes)), self._next_id
        for done, (index, pictures) in enumerate(sources.items(), 1):
            new = reader.album(pictures, next_id)
            albums[index] = albums[index] + new if index in albums else new
            next_id += len(new)
            progress(READING_SHARE * done / len(sources))
        lessons = reader.lessons
        seeds = [*lessons.seeds, *map(class_seed, labels[len(lessons.seeds) :])]
        lessons = replace(lessons, classes=list(albums.values()), seeds=seeds)
        self._learn(lessons, _after_reading(progress), labels)
        self._labels, self._next_id = labels, next_id

    @changing
    def generalize(
        self, unlabelled: Iterable[Picture], *, progress: Progress = _no_progress
    ) -> dict[str, int]:
        """Learn whole pictures from some that have no labels. Returns how many each class took."""
        self._require_classes()
        if not isinstance(job := self._job, Whole):
            log.warning(
                "a model that looks for %s takes no picture without its label, since its own"
                " guesses could make it worse; `questions` picks the ones to label",
                JOBS[job.name],
            )
            return dict.fromkeys(self._labels, 0)
        if len(self._labels) < 2:
            raise InputError("generalizing tells classes apart, so enroll at least two first")
        reader = Reader(self._lessons, self._reading_crop)
        random, pictures = (
            np.random.default_rng(self.seed),
            cut_from(each_of(unlabelled), self._regions),
        )
        sources = reservoir_sample(pictures, self.recipe.pool, random, reader.hold)
        if not sources:
            raise InputError("generalizing needs at least one picture")
        pool, digests = pools.read(
            map(reader.read, sources),
            len(sources),
            self.recipe,
            lambda share: progress(READING_SHARE * share),
        )
        self._job, taken = job.generalized(pool, digests, _after_reading(progress))
        return dict(zip(self._labels, taken, strict=True))

    @changing
    def undo_generalize(self) -> None:
        """Return to the labelled examples alone."""
        if isinstance(self._job, Whole):
            self._job = self._job.labelled_only()

    @locked
    def questions(self, pictures: Iterable[Picture], count: int = 1) -> list[int]:
        """The indices of the pictures whose labels would teach it most, the best first.

        A picture that it holds already is not asked about, so there may be fewer than `count`.
        """
        self._require_classes()
        count = whole_number("count", count, range(1, questions.MOST_QUESTIONS + 1))
        held = {pools.digest_of(each.picture) for each in self._examples()}
        crops: list[Crop | None] = [*self._regions.values()] or [self.crop]
        job = self._job

        def unknown_parts() -> Iterator[tuple[int, np.ndarray]]:
            for position, photo in enumerate(map(decoded_once, each_of(pictures))):
                for part in (shown_pixels(photo, crop, self.side) for crop in crops):
                    if pools.digest_of(stretched(part, self.side)) not in held:
                        yield position, job.view_of(part)

        return questions.chosen(job, unknown_parts(), count)

    def doubt_of(self, prediction: Prediction) -> float:
        """How much that picture's label would teach it. Only the order of doubts counts."""
        return float(self._job.doubts(np.array([[*prediction.scores.values()]]))[0])

    @changing
    def calibrate(self, *background: Picture, regions: Sequence[str] | str = ()) -> Calibration:
        """Show it what must get no label. The empty scene also shows where each thing is.

        In a model with regions, `regions` names those that show background; by default, all.
        """
        shown = named(self._regions, regions or list(self._regions))
        sources = cut_from(self._background_in(background), shown)
        return self._calibrate(self._reader(self._lessons), sources)

    def _calibrate(self, reader: Reader, sources: Iterable[Picture]) -> Calibration:
        random = np.random.default_rng(self.seed)
        new = reader.album(
            reservoir_sample(sources, MAX_BACKGROUND, random, reader.hold), self._next_id
        )
        lessons = replace(reader.lessons, background=reader.lessons.background + new)
        labelled_before, kept_before = self._count_labelled(new, lessons), self._shares_kept()
        self._learn(lessons)
        self._next_id += len(new)
        labelled = self._count_labelled(new, lessons)
        return Calibration(len(new), labelled_before, labelled, kept_before, self._shares_kept())

    def _count_labelled(self, album: Album, lessons: Lessons) -> int:
        views = replace(self._job, lessons=lessons).views_of(album)  # type: ignore[type-var]
        return sum(each.label is not None for each in self._predict(views))

    def _shares_kept(self) -> dict[str, float]:
        return dict(zip(self._labels, self._job.shares_kept(self.thresholds), strict=True))

    @changing
    def forget_background(self) -> None:
        self._remove(self._lessons.background.ids)

    def examples_in(self, recording: Recording, most: int = RECORDED_EXAMPLES) -> list[Any]:
        return list(recording.pictures(most))

    # Asking

    @locked
    def scores(self, examples: Iterable[Picture], *, crop: CropLike = None) -> np.ndarray:
        """Pictures x labels: `predict_many` without a dictionary for each picture."""
        return self._answers(self._views(each_of(examples), self._crop_or_own(crop))).scores

    @locked
    def explain(self, example: Picture, *, crop: CropLike = None) -> Any:
        self._require_classes()
        view = self._working_picture(example, self._crop_or_own(crop))
        return self._job.explain(view, self.predict(WorkingPicture(view), crop=crop))

    @locked
    def confusable_with(self, label: str) -> list[str]:
        alike = self._job.confusable_with(self._index(label), self.thresholds)
        return [self._labels[each] for each in alike]

    @locked
    def watcher(self, *, crop: CropLike = None) -> PictureWatcher:
        self._require_classes()
        model = ImageRecognizer(recipe=self.recipe, seed=self.seed, crop=self._crop_or_own(crop))
        model._labels, model._job = self.labels, self._job
        model.take_settings(self)
        return PictureWatcher(model)

    @locked
    def simulate(self, examples: Iterable[Picture], board: str | Board) -> Simulation:
        self._require_classes()
        outcomes = self.outcomes(examples)
        if self._regions:
            crops = list(self._regions.values())
            outcomes = (one for each in each_of(examples) for one in self.outcomes_in(each, crops))
        return simulation.simulate(self.snapshot(), outcomes, boards.find(board))

    @locked
    def fitted(self, board: str | Board) -> ImageRecognizer:
        """A copy for a board, as `export_c` makes it. Any recipe but a chip's is `relearnt`."""
        model = deepcopy(self) if simulation.chip_can_run(self._job) else self.relearnt()
        model.board = boards.find(board)
        model._job = simulation.fitted(model._job, model.board)
        return model

    @locked
    def relearnt(self) -> ImageRecognizer:
        """A model of the default recipe, from this one's examples as it keeps them."""
        model = ImageRecognizer(seed=self.seed, crop=self.crop)

        def resized(album: Album) -> Album:
            pictures = [stretched(each, model.side) for each in album.pictures]
            return replace(album, pictures=stack_of(pictures, model.side))

        model._labels, model._regions, model._next_id = self.labels, self.regions, self._next_id
        background, *classes = map(resized, [self._lessons.background, *self._lessons.classes])
        lessons = replace(
            self._lessons, recipe=model.recipe, background=background, classes=classes
        )
        model._job = Whole.learnt(lessons, None, _no_progress)
        model.take_settings(self)
        return model

    # Saving and exporting

    @locked
    def snapshot(self) -> saved.Snapshot:
        own = self.labels, self._job, self.crop, self.regions, self.board
        return saved.Snapshot(*own, self.states())

    @changing
    def import_from_chip(
        self,
        classes: Mapping[str, list[WorkingPicture]],
        background: list[WorkingPicture],
        forgotten: list[str],
        ground: np.ndarray | None = None,
    ) -> None:
        """Follow a chip, and so keep the job that it was taught for. Its ground is a frame."""
        if self.looks_for != WHOLE:
            pinned = replace(self._lessons, asked=self.looks_for)
            self._job = replace(self._job, lessons=pinned)  # type: ignore[type-var]
        for label in forgotten:
            self.forget(label)
        is_new = ground is not None and not any(
            np.array_equal(ground, each.pixels) for each in self._lessons.frames.values()
        )
        if ground is not None and is_new:
            window = self._lessons.scene.window if self._lessons.scene else None
            self._learn(replace(self._lessons, scene=Scene(ground, window)))
            background = (
                [*background, WorkingPicture(self._job.view_of(ground), ground)]
                if self._labels or classes
                else background
            )
        if classes:
            self._enroll(self._reader(self._lessons), classes, _no_progress)
        if background:
            self._require_classes()
            self._calibrate(self._reader(self._lessons), background)

    def export_onnx(self, path: PathLike, *, quantize: bool = True) -> None:
        """One graph for all classes, in int8 or else float32. It needs only onnxruntime."""
        from edgeshot.images.onnx.export import export

        with self._lock:
            self._require_classes()
            self._job.require_ready(self._labels)
            metadata: dict[str, Any] = {
                "labels": self._labels,
                "thresholds": self.thresholds,
                "margin": self.margin,
                "crop": self.crop,
                "regions": self._regions,
            }
            export(self._job, metadata, as_path(path), quantize)

    def _state(self) -> store.Contents:
        contents = saved.contents_of(self._job)
        contents.facts["regions"] = list(self._regions.items())
        return contents

    @classmethod
    def _from_state(cls, contents: store.Contents) -> ImageRecognizer:
        facts = contents.facts
        model = cls(recipe=contents.choices_as(Recipe), seed=facts["seed"], crop=facts["crop"])
        model._job = saved.job_in(contents, model.recipe, model.seed)
        model._regions = checked(dict(facts["regions"]))
        return model

    # Bookkeeping

    @property
    def _lessons(self) -> Lessons:
        return self._job.lessons

    def _asking(self, lessons: Lessons, name: str | None) -> Lessons:
        if name is not None:
            one_of("what it looks for", name, JOBS)
        if name not in (None, WHOLE) and not self.recipe.method.has_jobs:
            raise InputError(f"the {self.recipe_name} recipe sees only whole pictures")
        return replace(lessons.without_scene(), asked=name)

    def _learn(
        self, lessons: Lessons, progress: Progress = _no_progress, labels: Sequence[str] = ()
    ) -> None:
        """Make any change to what has been learnt. A failure leaves the model as it was.

        `labels` are those that it will then have, if it gains any.
        """
        with one_thread():
            lessons = choosing.with_empty_scene(lessons, self._next_id)
            name = choosing.job_for(lessons)
        if name == WHOLE:  # whose training is slow
            simulation.require_classes_fit(lessons, self.board)
        job = job_named(name).learnt(lessons, self._job, progress)
        simulation.require_fit(job, self.board)
        for news in choosing.news_of(self._job, job, lessons, labels or self._labels):
            log.warning("%s", news)
        self._job = job

    def _predict(self, views: Iterable[np.ndarray]) -> list[Prediction]:
        with self._lock:
            answers = self._answers(views)
            return predictions_of(
                answers, self._labels, self.thresholds, self.margin, self.looks_for
            )

    def _answers(self, views: Iterable[np.ndarray]) -> Answers:
        self._require_classes()
        return self._job.answers(views)

    @property
    def _reading_crop(self) -> Crop | None:
        """Regions are cut out before they are read."""
        return None if self._regions else self.crop

    def _reader(self, lessons: Lessons, box: Crop | None = None) -> Reader:
        """Two or more regions are not one place."""
        places = self.recipe.method.finds_scenes and len(self._regions) < 2
        all_frames = box is not None or self._job.needs_frames
        return Reader(lessons, self._reading_crop, box, all_frames=all_frames, places=places)

    def _view_of(self, pixels: np.ndarray) -> np.ndarray:
        return self._job.view_of(pixels)

    def _fingerprint(self) -> Iterable[np.ndarray]:
        return self._job.fingerprint()

    def _ids(self) -> np.ndarray:
        return np.concatenate(
            [each.ids for each in (self._lessons.background, *self._lessons.classes)]
        )

    def _examples(self) -> Iterator[Example]:
        for label, album in zip(self._labels, self._lessons.classes, strict=True):
            yield from album.examples(repeat(label))
        yield from self._lessons.background.examples(repeat(None))

    def _remove(self, example_ids: np.ndarray) -> None:
        self._learn(self._lessons.without(example_ids))

    def _merge(self, source: int, target: int) -> None:
        if isinstance(self._job, Whole):
            self._job = self._job.merged(source, target, _no_progress)
        else:
            self._learn(self._lessons.merged(source, target))
