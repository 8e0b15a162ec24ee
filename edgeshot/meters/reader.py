"""`MeterReader`: photos, typed readings and files around one meter."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, NoReturn

import cv2
import numpy as np

from edgeshot import store
from edgeshot.common.batches import reservoir_sample
from edgeshot.common.checks import whole_number
from edgeshot.errors import InputError, ModelFullError
from edgeshot.images.job import Progress
from edgeshot.media.crop import Crop, CropLike, as_crop
from edgeshot.media.examples import each_of
from edgeshot.media.picture import Picture, stretched
from edgeshot.meters import chip, learning, marking, saved
from edgeshot.meters.boxes import Box
from edgeshot.meters.dials import Dial
from edgeshot.meters.face import Detection, Face, photo_of
from edgeshot.meters.kernels import state
from edgeshot.meters.kernels.reading import count_of
from edgeshot.meters.kind import KIND
from edgeshot.meters.learning import LabelledCells
from edgeshot.meters.marking import DialsLike, RowLike
from edgeshot.meters.networks import Viewer
from edgeshot.meters.reading import MIRRORED, Reading
from edgeshot.meters.row import Row
from edgeshot.meters.saved import THUMBNAIL_SIDE, Marking, Taught
from edgeshot.meters.scale import LEAK_HOURS, Scale
from edgeshot.meters.units import is_level
from edgeshot.meters.watcher import MeterWatcher, Typed
from edgeshot.model import boards
from edgeshot.model.album import Album, Example
from edgeshot.model.lineage import State
from edgeshot.model.recognizer import RECORDED_EXAMPLES, Recognizer, Recording
from edgeshot.model.results import Simulation
from edgeshot.model.stored import changing, locked
from firmware_sim import Board

log = logging.getLogger("edgeshot")
MAX_EXAMPLES = 1000  # photos with a typed reading
MAX_POOL = 2000  # more unlabelled photos than this are sampled down to it
UNNAMED_PHOTO = "a photo"  # in messages


class Explanation(NamedTuple):
    """A reading, with the photo and where its parts were found in it."""

    prediction: Reading
    photo: np.ndarray  # uint8, grey or RGB
    boxes: list[Box]  # the row's and then the dials'; as in the first photo, if they were not found


GEARINGS = state.TURNS_EVENLY, state.SNAPS


@dataclass(frozen=True)
class TypedPhoto:
    """What is kept of a photo whose reading was typed."""

    cells: np.ndarray
    decimals: int
    last_drums: tuple[str, ...] = ()  # as read under each of GEARINGS, if dials follow


class MeterReader(Recognizer):
    """Reads the digits and the dials of one meter, from one photo of it.

    `row` is the centres of the first and the last of its `digits`, (x1, y1, x2, y2), in fractions
    of `picture`. Each of `dials` is its centre and a point towards its zero, (cx, cy, zx, zy), from
    the most significant. With no marks, it finds them. `decimals` of the digits come after the
    point, unless a display lights its own, and each dial adds one.

    `unit` and `measures` are for Home Assistant. `may_fall` is for a display that can go down; by
    default, its unit says. Water that runs for `leak_hours` with no pause is a leak. The labels are
    the enrolled readings. `budget` is a board that it must fit.
    """

    kind = KIND.name
    scale: Scale
    _face: Face

    def __init__(
        self,
        picture: Picture,
        row: RowLike = None,
        digits: int | None = None,
        decimals: int | None = None,
        *,
        dials: DialsLike = None,
        unit: str | None = None,
        measures: str | None = None,
        may_fall: bool | None = None,
        leak_hours: float = LEAK_HOURS,
        seed: int = 0,
        budget: str | Board | None = None,
    ) -> None:
        super().__init__(seed, None, budget)
        self._taught = Taught.nothing(0)
        viewer = Viewer(photo_of(picture), self._taught.network)
        choices = {"decimals": decimals, "unit": unit, "measures": measures, "may_fall": may_fall}
        parts = marking.parts_of(viewer, row, digits, dials)
        self._take_marks(viewer, *parts, choices | {"leak_hours": leak_hours})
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
    def mark(
        self, picture: Picture, row: RowLike = None, *, dials: DialsLike = None, **changes: Any
    ) -> None:
        """Take a new first photo, as when the camera has been moved. What was learnt is kept.

        Marks that are left out are carried over, if the photo can be aligned to the old one. If
        not, and there are none at all, they are found. `changes` may give new `decimals`, `unit`,
        `measures`, `may_fall` or `leak_hours`; and `digits`, until a reading has been enrolled.
        """
        old, viewer = asdict(self.scale), Viewer(photo_of(picture), self._taught.network)
        if unknown := changes.keys() - old.keys():
            raise InputError(f"a meter has no {' or '.join(sorted(unknown))}")
        if "unit" in changes:  # what the old unit implied goes with it
            is_implied = old["may_fall"] == (
                old["measures"] == "temperature" or is_level(old["unit"])
            )
            old["may_fall"] = None if is_implied else old["may_fall"]
            old["measures"] = None
        own_row, own_dials = marking.parts_again(
            self._face, viewer, row, changes.get("digits"), dials
        )
        if not (own_row and self._face.row) and len(own_dials) != self._face.parts:
            old["decimals"] = None
        self._take_marks(viewer, own_row, own_dials, old | changes)

    def _take_marks(
        self, viewer: Viewer, row: Row | None, dials: list[Dial], choices: dict[str, Any]
    ) -> None:
        (face, scale), taught = marking.face_and_scale(viewer, row, dials, choices), self._taught
        if not self._labels:
            taught = replace(taught, cells=Taught.nothing(face.places).cells)
        elif scale.digits != self.scale.digits:
            raise InputError(f"its readings have {self.scale.digits} digits; make a new model")
        elif scale.dials != self.scale.dials and any(map(self.scale.has_dials_in, self._labels)):
            raise InputError(f"its readings have {self.scale.dials} dials; forget them first")
        self._face, self.scale, self._taught = face, scale, taught
        self._kept_checksum: int | None = None  # that a file of version 2 had, until it changes
        answer = self._detect_in(viewer.pixels).answer
        count = None if answer["problem"] else int(answer["count"])
        self._marking = Marking(time.time_ns(), self._next_id, count)

    @property
    def marks(self) -> dict[str, Any]:
        """Its `row`, `digits` and `dials`, once fitted, as the constructor takes them."""
        return marking.marks_of(self._face)

    @changing
    def enroll_many(self, classes: Mapping[str, Iterable[Picture]]) -> None:
        """Each label is the reading that its photos show."""
        by_reading: dict[str, list[Any]] = {}
        for typed, photos in classes.items():
            by_reading.setdefault(self.label_of(typed), []).append(photos)
        self._add(*self._assign_classes(by_reading, self._typed_photo))

    @changing
    def import_from_chip(self, photos: Mapping[str, list[np.ndarray]]) -> None:
        """Learn the cells that a chip kept for each reading, but for those that it holds."""
        held = {cells.tobytes() for cells in self._taught.cells}
        new = {
            label: [TypedPhoto(c, self.scale.fraction) for c in each if c.tobytes() not in held]
            for label, each in photos.items()
        }
        self._add(*self._assign_classes({label: each for label, each in new.items() if each}))

    def _add(self, labels: list[str], additions: dict[int, list[TypedPhoto]]) -> None:
        photos, old = [each for own in additions.values() for each in own], self._taught
        if not photos:
            return
        if len(old.cells) + len(photos) > MAX_EXAMPLES:
            raise ModelFullError(
                f"a meter keeps at most {MAX_EXAMPLES:,} photos; generalize instead"
            )
        new, decimals = np.array([e.cells for e in photos]), [e.decimals for e in photos]
        class_ids = np.repeat(list(additions), [len(each) for each in additions.values()])
        self._warn_of_typos(new, [labels[each] for each in class_ids])
        album = Album.numbered(self._next_id, [_thumbnail(each) for each in new], THUMBNAIL_SIDE)
        taught = Taught(
            old.album + album,
            np.append(old.class_ids, class_ids),
            np.append(old.decimals, decimals),
            np.concatenate([old.cells, new]),
            old.unlabelled,
        )
        self._learn(taught, labels)
        self._labels, self._next_id = labels, self._next_id + len(new)
        for photo, class_id in zip(photos, class_ids, strict=True):
            self._take_gearing(photo, labels[class_id])

    def label_of(self, typed: str) -> str:
        """A reading may be typed with its point, and without its leading zeros."""
        return self.scale.label_of(typed, self._face.traits.points == state.POINT_LIT)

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
            return [self._usable_cells(picture)] if isinstance(picture, np.ndarray) else picture

        if not self._face.row:
            raise InputError("only a row of digits learns from photos, and this meter has none")
        random, cells = np.random.default_rng(self.seed), [self._taught.unlabelled]
        pool = reservoir_sample(each_of(unlabelled), MAX_POOL, random, hold)
        if not pool:
            raise InputError("generalizing needs at least one picture")
        for done, each in enumerate(pool):
            cells += each if isinstance(each, list) else [self._usable_cells(each)]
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
        reading, found = _read(self._face, self._taught, photo, state.GEARING_UNKNOWN)
        return Explanation(reading, photo, found.boxes)

    def confusable_with(self, label: str) -> list[str]:
        return []

    @locked
    def watcher(self, *, crop: CropLike = None) -> MeterWatcher:
        self._checked_crop(crop)
        face, taught = self._face, self._taught

        def read(picture: Picture, gearing: int) -> tuple[Reading, Any]:
            reading, found = _read(face, taught, photo_of(picture), gearing)
            return reading, found.answer

        return MeterWatcher(read, self.scale, face.traits.blanks, self._marking, self._last_typed())

    def _last_typed(self) -> Typed | None:
        """Since it was marked. A reading that leaves out the dials has them at zero."""
        taught, scale = self._taught, self.scale
        if taught.album.ids.max(initial=0) < max(self._marking.next_id, 1):
            return None
        last = taught.album.ids.argmax()
        label = self._labels[taught.class_ids[last]]
        number = int(label) * 10 ** (0 if scale.has_dials_in(label) else scale.dials)
        return Typed(
            int(taught.album.ids[last]),
            count_of(number, int(taught.decimals[last]), scale.fraction),
        )

    @locked
    def simulate(self, examples: Iterable[Picture], board: str | Board) -> Simulation:
        """The cost is that of the C export, on any board."""
        plan, board = chip.Plan(self._face), boards.find(board)
        costs = plan.ram_usage(), plan.flash_bytes(), dict(plan.stages(board))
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
            self._face, self._taught.network, self.scale, self.seed, self.states()
        )

    def _state(self) -> store.Contents:
        facts = saved.facts_of(self._face) | {
            "choices": asdict(self.scale),
            "checksum": self._kept_checksum,
        }
        return store.Contents(facts, saved.arrays_of(self._face, self._taught, self._marking))

    @classmethod
    def _from_state(cls, contents: store.Contents) -> MeterReader:
        model = cls.__new__(cls)  # the constructor needs the first photo whole
        Recognizer.__init__(model, contents.facts["seed"], None)
        model.scale = scale = Scale.checked(**contents.facts["choices"])
        labels, checksum = contents.facts["labels"], contents.facts["checksum"]
        if any(scale.label_of(label) != label for label in labels):
            raise ValueError("a label is no reading")
        model._face, model._marking = saved.face_in(contents, scale), saved.marking_in(contents)
        model._taught = saved.taught_in(contents, scale.digits)
        if model._taught.head is None:
            model._learn(model._taught, labels, keeps_unlabelled=True)
        model._kept_checksum = (
            None if checksum is None else whole_number("checksum", checksum, range(1 << 32))
        )
        return model

    # Bookkeeping

    def _current_state(self) -> State:
        own = super()._current_state()
        return own if self._kept_checksum is None else own._replace(checksum=self._kept_checksum)

    def _fingerprint(self) -> Iterable[np.ndarray]:
        head = learning.prior() if self._taught.head is None else self._taught.head
        return [head, self._face.reference, self._face.tables.parts]

    def _checked_crop(self, crop: CropLike) -> Crop | None:
        if as_crop(crop):
            raise InputError("a meter looks at its row of digits, and takes no crop")
        return None

    def _detect_in(self, photo: np.ndarray) -> Detection:
        return self._face.detect(photo, self._taught.network)

    def _usable_cells(self, picture: Picture) -> np.ndarray:
        """Those that are neither hidden nor leading blanks."""
        found = self._detect_in(photo := photo_of(picture))
        is_usable = (found.parts["doubt"][: found.places] != state.HIDDEN) & (not found.is_lost)
        is_usable[: found.answer["blanks"]] = False
        return found.cells_in(photo)[is_usable]

    def _typed_photo(self, picture: Picture) -> TypedPhoto:
        found = self._detect_in(photo := photo_of(picture))
        if found.is_lost or state.HIDDEN in found.parts["doubt"][: found.places]:
            name = picture if isinstance(picture, str | os.PathLike) else UNNAMED_PHOTO
            raise InputError(f"{name}: {found.reading.problem}")
        gearings = GEARINGS if self._face.row and self._face.dials else ()
        readings = (self._face.detect(photo, self._taught.network, e).reading for e in gearings)
        last_drums = tuple(each.digits[-1].best for each in readings)
        return TypedPhoto(found.cells_in(photo), int(found.answer["decimals"]), last_drums)

    def _take_gearing(self, photo: TypedPhoto, label: str) -> None:
        """If the gearings disagree on the last drum, the typed reading says which it has."""
        if (
            len(set(photo.last_drums)) > 1
            and (typed := label[self.scale.digits - 1]) in photo.last_drums
        ):
            traits = self._face.traits._replace(gearing=GEARINGS[photo.last_drums.index(typed)])
            self._face = replace(self._face, traits=traits)

    def _warn_of_typos(self, rows: np.ndarray, typed: list[str]) -> None:
        for cells, label in zip(rows, typed, strict=True):
            if read := learning.contradiction(
                cells, label, self._length_of(label), self._taught.network
            ):
                log.warning("it read %s there; if %s was a slip, rename or forget it", read, label)

    def _length_of(self, label: str) -> int:
        return self.scale.parts if self.scale.has_dials_in(label) else self.scale.digits

    def _learn(
        self, taught: Taught, labels: list[str], keeps_unlabelled: bool = False
    ) -> LabelledCells:
        """Train afresh from `taught`, and return the unlabelled cells that it adopts."""
        photos = zip(taught.cells, (labels[each] for each in taught.class_ids), strict=True)
        typed = LabelledCells.joined(
            [learning.of_reading(cells, label, self._length_of(label)) for cells, label in photos]
        )
        head, adopted = learning.learnt(typed, taught.unlabelled, self.seed)
        unlabelled = taught.unlabelled if keeps_unlabelled else adopted.cells
        self._taught, self._kept_checksum = replace(taught, head=head, unlabelled=unlabelled), None
        return adopted

    def _index(self, label: str) -> int:
        return super()._index(self.label_of(label))

    def _ids(self) -> np.ndarray:
        return self._taught.album.ids

    def _examples(self) -> Iterator[Example]:
        return self._taught.album.examples(self._labels[each] for each in self._taught.class_ids)

    def _remove(self, example_ids: np.ndarray) -> None:
        old, kept = self._taught, ~np.isin(self._taught.album.ids, example_ids)
        rest = replace(
            old, album=old.album[kept], cells=old.cells[kept], decimals=old.decimals[kept]
        )
        self._learn(replace(rest, class_ids=old.class_ids[kept]), self._labels)
        self._renumber(self._taught.class_ids)

    def _merge(self, source: int, target: int) -> None:
        self._renumber(np.where(self._taught.class_ids == source, target, self._taught.class_ids))

    def _renumber(self, class_ids: np.ndarray) -> None:
        """Close the gaps of readings that have no photo."""
        self._taught = replace(self._taught, class_ids=np.unique(class_ids, return_inverse=True)[1])


def _read(face: Face, taught: Taught, photo: np.ndarray, gearing: int) -> tuple[Reading, Detection]:
    found = face.detect(photo, taught.network, gearing)
    is_unlike = found.answer["problem"] in (state.MOVED, state.HIDDEN) and face.landmark_count
    mirrored = (face.detect(cv2.flip(photo, axis), taught.network) for axis in (1, 0))
    if is_unlike and any(each.answer["problem"] == state.READ for each in mirrored):
        found.parts["is_sure"], found.parts["position"] = 0, state.NO_POSITION
        return replace(found.reading, problem=MIRRORED), found
    return found.reading, found


def _thumbnail(cells: np.ndarray) -> np.ndarray:
    """The row, in the middle of a black square."""
    strip = np.hstack(list(cells)) if len(cells) else np.zeros((1, 1), np.uint8)
    above, beside = ((max(strip.shape) - side) // 2 for side in strip.shape)
    square = cv2.copyMakeBorder(strip, above, above, beside, beside, cv2.BORDER_CONSTANT)
    return stretched(square, THUMBNAIL_SIDE)
