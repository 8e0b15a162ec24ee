"""`MeterReader`: photos, typed readings and files around one meter."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import asdict, replace
from typing import Any, NamedTuple, NoReturn

import cv2
import numpy as np

from edgeshot import store
from edgeshot.common.batches import reservoir_sample
from edgeshot.errors import InputError, ModelFullError
from edgeshot.images.job import Progress
from edgeshot.media.crop import Crop, CropLike, as_crop
from edgeshot.media.examples import each_of
from edgeshot.media.picture import Picture, stretched
from edgeshot.meters import chip, learning, saved
from edgeshot.meters.face import Detection, Face, classified, grey_of, photo_of
from edgeshot.meters.kind import KIND
from edgeshot.meters.learning import LabelledCells
from edgeshot.meters.reading import Reading, combined, digits_of
from edgeshot.meters.row import Row, as_marks
from edgeshot.meters.saved import THUMBNAIL_SIDE, Marking, Taught
from edgeshot.meters.scale import Scale
from edgeshot.meters.units import is_level
from edgeshot.meters.watcher import MeterWatcher, Typed
from edgeshot.model import boards
from edgeshot.model.album import Album, Example
from edgeshot.model.recognizer import RECORDED_EXAMPLES, Recognizer, Recording
from edgeshot.model.results import Simulation
from edgeshot.model.stored import changing, locked
from firmware_sim import Board

log = logging.getLogger("edgeshot")
MAX_EXAMPLES = 1000  # photos with a typed reading
MAX_POOL = 2000  # more unlabelled photos than this are sampled down to it
UNNAMED_PHOTO = "a photo"  # in messages


class Explanation(NamedTuple):
    """A reading, with the photo and where the row was found in it."""

    prediction: Reading
    photo: np.ndarray  # uint8, grey or RGB
    row: Row  # as in the first photo, if it was not found


class MeterReader(Recognizer):
    """Reads the row of digits on one meter, from one photo of it.

    `row` is the centres of the first and the last digit, (x1, y1, x2, y2), in fractions of
    `picture`. `decimals` of the `digits` come after the point. `unit` and `measures` are for Home
    Assistant. `may_fall` is for a display that can go down; by default, its unit says. The labels
    are the enrolled readings. `budget` is a board that it must fit.
    """

    kind = KIND.name

    def __init__(
        self,
        picture: Picture,
        row: Sequence[float] | str,
        digits: int,
        decimals: int = 0,
        *,
        unit: str | None = None,
        measures: str | None = None,
        may_fall: bool | None = None,
        seed: int = 0,
        budget: str | Board | None = None,
    ) -> None:
        super().__init__(seed, None, budget)
        self.scale, marks = Scale.checked(digits, decimals, unit, measures, may_fall), as_marks(row)
        self._taught = Taught.nothing(learning.prior(), self.scale.digits)
        self._face = Face.marked(
            grey := grey_of(picture), marks, self.scale.digits, learning.prior()
        )
        self._note_marking(grey)
        if self.board:
            chip.Plan(self._face).require_fit(self.board)

    @property
    def recipe_name(self) -> str:
        return "default"

    @locked
    def example_counts(self) -> dict[str, int]:
        return dict(zip(self._labels, np.bincount(self._taught.class_ids).tolist(), strict=True))

    @locked
    def describe(self) -> dict[str, Any]:
        return (
            super().describe()
            | asdict(self.scale)
            | {"adopted_digits": len(self._taught.unlabelled)}
        )

    # Teaching

    @changing
    def mark(self, picture: Picture, row: Sequence[float] | str, **changes: Any) -> None:
        """Find the row afresh once the camera has been moved. What was learnt is kept.

        `changes` may give new `decimals`, `unit`, `measures` or `may_fall`; and `digits`, until a
        reading has been enrolled.
        """
        old, taught = asdict(self.scale), self._taught
        if "unit" in changes:  # what the old unit implied goes with it
            is_implied = old["may_fall"] == (
                old["measures"] == "temperature" or is_level(old["unit"])
            )
            old["may_fall"] = None if is_implied else old["may_fall"]
            old["measures"] = None
        scale = Scale.checked(**dict[str, Any](old | changes))
        if scale.digits != self.scale.digits:
            if self._labels:
                raise InputError(f"its readings have {self.scale.digits} digits; make a new model")
            taught = replace(taught, cells=Taught.nothing(taught.weights, scale.digits).cells)
        self._face = Face.marked(
            grey := grey_of(picture), as_marks(row), scale.digits, taught.weights
        )
        self.scale, self._taught = scale, taught
        self._note_marking(grey)

    def _note_marking(self, photo: np.ndarray) -> None:
        label = self.predict(photo).label
        self._marking = Marking(
            time.time_ns(), self._next_id, None if label is None else int(label)
        )

    @changing
    def enroll_many(self, classes: Mapping[str, Iterable[Picture]]) -> None:
        """Each label is the reading that its photos show."""
        by_reading: dict[str, list[Any]] = {}
        for typed, photos in classes.items():
            by_reading.setdefault(self.label_of(typed), []).append(photos)
        self._add(*self._assign_classes(by_reading, self._cells_in))

    @changing
    def import_from_chip(self, photos: Mapping[str, list[np.ndarray]]) -> None:
        """Learn the cells that a chip kept for each reading, but for those that it holds."""
        held = {cells.tobytes() for cells in self._taught.cells}
        new = {
            label: [c for c in each if c.tobytes() not in held] for label, each in photos.items()
        }
        self._add(*self._assign_classes({label: each for label, each in new.items() if each}))

    def _add(self, labels: list[str], additions: dict[int, list[np.ndarray]]) -> None:
        new, old = np.array([each for cells in additions.values() for each in cells]), self._taught
        if not len(new):
            return
        if len(old.cells) + len(new) > MAX_EXAMPLES:
            raise ModelFullError(
                f"a meter keeps at most {MAX_EXAMPLES:,} photos; generalize instead"
            )
        class_ids = np.repeat(list(additions), [len(cells) for cells in additions.values()])
        self._warn_of_typos(new, [labels[each] for each in class_ids])
        album = old.album + Album.numbered(
            self._next_id, [_thumbnail(each) for each in new], THUMBNAIL_SIDE
        )
        cells, class_ids = np.concatenate([old.cells, new]), np.append(old.class_ids, class_ids)
        self._learn(replace(old, album=album, class_ids=class_ids, cells=cells), labels)
        self._labels, self._next_id = labels, self._next_id + len(new)

    def label_of(self, typed: str) -> str:
        """A reading may be typed with its point, and without its leading zeros."""
        return self.scale.label_of(typed)

    @changing
    def rename(self, old: str, new: str) -> None:
        """Correct a reading that was mistyped."""
        super().rename(old, self.label_of(new))
        self._learn(self._taught, self._labels)

    @changing
    def generalize(
        self, unlabelled: Iterable[Picture], *, progress: Progress = lambda share: None
    ) -> dict[str, int]:
        """Learn from photos with no typed reading. Returns how many of each digit it keeps."""

        def hold(picture: Picture) -> Any:
            """A path is kept as it is. Pixels are read now, since a camera may reuse its buffer."""
            return self._detect_in(picture) if isinstance(picture, np.ndarray) else picture

        random, cells = np.random.default_rng(self.seed), [self._taught.unlabelled]
        pool = reservoir_sample(each_of(unlabelled), MAX_POOL, random, hold)
        if not pool:
            raise InputError("generalizing needs at least one picture")
        for done, each in enumerate(pool):
            found = each if isinstance(each, Detection) else self._detect_in(each)
            cells.append(found.usable_cells(self._taught.weights))
            progress(done / len(pool))
        if not sum(map(len, cells[1:])):
            raise InputError("none of those photos shows the digits; `predict` says why")
        distinct = np.unique(np.concatenate(cells), axis=0)
        adopted = self._learn(replace(self._taught, unlabelled=distinct), self._labels)
        digits = np.rint(adopted.positions) % 10
        return {str(digit): int(np.sum(digits == digit)) for digit in range(10)}

    @changing
    def undo_generalize(self) -> None:
        """Return to the typed readings alone."""
        self._learn(replace(self._taught, unlabelled=self._taught.unlabelled[:0]), self._labels)

    def calibrate(self, *background: Any) -> NoReturn:
        self.check_can_calibrate()

    def check_can_calibrate(self, as_examples: bool = False) -> NoReturn:
        raise InputError(
            "a meter needs no background; to correct it, enroll a photo with its reading"
        )

    def forget_background(self) -> None:
        """A meter has none."""

    def examples_in(self, recording: Recording, most: int = RECORDED_EXAMPLES) -> list[Any]:
        return list(recording.pictures(1))

    # Asking

    def predict(self, example: Picture, *, crop: CropLike = None) -> Reading:
        """Read one photo: a path, a Pillow image or a uint8 array."""
        return self.explain(example, crop=crop).prediction

    @locked
    def explain(self, example: Picture, *, crop: CropLike = None) -> Explanation:
        self._checked_crop(crop)
        photo = photo_of(example)
        found = self._detect_in(photo)
        if found.problem:
            return Explanation(
                Reading.of_problem(found.problem, self.scale.digits), photo, found.row
            )
        probabilities = combined(classified(found.views, self._taught.weights))
        digits = digits_of(probabilities, found.cells)
        digits = [d.hidden() if hid else d for d, hid in zip(digits, found.is_hidden, strict=True)]
        return Explanation(Reading.of_digits(digits, self.scale.decimals), photo, found.row)

    def confusable_with(self, label: str) -> list[str]:
        return []

    @locked
    def watcher(self, *, crop: CropLike = None) -> MeterWatcher:
        self._checked_crop(crop)
        since = [each for each in self.examples() if each.id >= self._marking.next_id]
        typed = Typed(since[-1].id, int(str(since[-1].label))) if since else None
        return MeterWatcher(copy(self).predict, self.scale, self._marking, typed)

    @locked
    def simulate(self, examples: Iterable[Picture], board: str | Board) -> Simulation:
        """The cost is that of the C export, on any board."""
        plan, board = chip.Plan(self._face), boards.find(board)
        costs = plan.ram_usage(), chip.FLASH_BYTES, dict(plan.stages(board))
        result = Simulation.of(board, *costs, list(self.outcomes(examples)))
        return replace(result, period="a reading", seconds=chip.PLANNED_SECONDS)

    @locked
    def fitted(self, board: str | Board) -> MeterReader:
        """A copy for a board. A meter has nothing to cut, so it fits as it is or not at all."""
        model = deepcopy(self)
        model.board = boards.find(board)
        chip.Plan(self._face).require_fit(model.board)
        return model

    # Saving and exporting

    @locked
    def snapshot(self) -> saved.Snapshot:
        return saved.Snapshot(
            self._face, self._taught.weights, self.scale, self.seed, self.states()
        )

    def _state(self) -> store.Contents:
        facts = {
            "choices": asdict(self.scale),
            "row": saved.numbers_of(self._face.row),
            "is_white": self._face.is_white,
        }
        return store.Contents(facts, saved.arrays_of(self._face, self._taught, self._marking))

    @classmethod
    def _from_state(cls, contents: store.Contents) -> MeterReader:
        model = cls.__new__(cls)  # the constructor needs the first photo whole
        Recognizer.__init__(model, contents.facts["seed"], None)
        model.scale = scale = Scale.checked(**contents.facts["choices"])
        if any(scale.label_of(label) != label for label in contents.facts["labels"]):
            raise ValueError("a label is no reading")
        model._face = saved.face_in(contents, scale.digits)
        model._taught = saved.taught_in(contents, scale.digits)
        model._marking = saved.marking_in(contents)
        return model

    # Bookkeeping

    def _fingerprint(self) -> Iterable[np.ndarray]:
        row = np.array(saved.numbers_of(self._face.row))
        return [self._taught.weights, self._face.landmarks.reference, row]

    def _checked_crop(self, crop: CropLike) -> Crop | None:
        if as_crop(crop):
            raise InputError("a meter looks at its row of digits, and takes no crop")
        return None

    def _detect_in(self, picture: Picture) -> Detection:
        return self._face.detect(grey_of(picture), self._taught.weights)

    def _cells_in(self, picture: Picture) -> np.ndarray:
        found = self._detect_in(picture)
        if found.problem or any(found.is_hidden):
            name = picture if isinstance(picture, str | os.PathLike) else UNNAMED_PHOTO
            raise InputError(f"{name}: {found.problem or 'glare hides a digit'}")
        return found.cells

    def _warn_of_typos(self, rows: np.ndarray, typed: list[str]) -> None:
        for cells, label in zip(rows, typed, strict=True):
            digits = digits_of(classified(cells, self._taught.weights), cells)
            if (read := Reading.of_digits(digits, 0).label) not in (None, label):
                log.warning("it read %s there; if %s was a slip, rename or forget it", read, label)

    def _learn(self, taught: Taught, labels: list[str]) -> LabelledCells:
        """Train afresh from `taught`, and return the unlabelled cells that are kept."""
        photos = zip(taught.cells, taught.class_ids, strict=True)
        typed = LabelledCells.joined(
            [learning.of_reading(cells, labels[each]) for cells, each in photos]
        )
        weights, adopted = learning.learnt(typed, taught.unlabelled, self.seed)
        self._taught = replace(taught, weights=weights, unlabelled=adopted.cells)
        return adopted

    def _index(self, label: str) -> int:
        return super()._index(self.label_of(label))

    def _ids(self) -> np.ndarray:
        return self._taught.album.ids

    def _examples(self) -> Iterator[Example]:
        return self._taught.album.examples(self._labels[each] for each in self._taught.class_ids)

    def _remove(self, example_ids: np.ndarray) -> None:
        old, kept = self._taught, ~np.isin(self._taught.album.ids, example_ids)
        rest = replace(old, album=old.album[kept], cells=old.cells[kept])
        self._learn(replace(rest, class_ids=old.class_ids[kept]), self._labels)
        self._renumber(self._taught.class_ids)

    def _merge(self, source: int, target: int) -> None:
        self._renumber(np.where(self._taught.class_ids == source, target, self._taught.class_ids))

    def _renumber(self, class_ids: np.ndarray) -> None:
        """Close the gaps of readings that have no photo."""
        self._taught = replace(self._taught, class_ids=np.unique(class_ids, return_inverse=True)[1])


def _thumbnail(cells: np.ndarray) -> np.ndarray:
    """The row, in the middle of a black square."""
    strip = np.hstack(list(cells))
    above, beside = ((max(strip.shape) - side) // 2 for side in strip.shape)
    square = cv2.copyMakeBorder(strip, above, above, beside, beside, cv2.BORDER_CONSTANT)
    return stretched(square, THUMBNAIL_SIDE)
