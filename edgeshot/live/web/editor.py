"""The page's changes to a model's file. Each returns a message for the user."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from edgeshot import store
from edgeshot.common.checks import label_key
from edgeshot.errors import EdgeshotError, InputError, ModelFileError, ModelFullError
from edgeshot.live.sources.recording import Recording
from edgeshot.live.web.history import History
from edgeshot.media.crop import Crop
from edgeshot.meters.reader import UNNAMED_PHOTO, MeterReader
from edgeshot.model import loading
from edgeshot.model.kind import has, kind_of, kinds
from edgeshot.model.results import Calibration

log = logging.getLogger("edgeshot")
BACKGROUND_PICTURES = 5
NOTICEABLE_COST = 0.01  # of the share of a class's examples that keep their label
FULL = "It has no room for another example. Make room, or open a class and remove one."
NO_ROOM_TO_IGNORE = "It has no room to ignore more. Open “What it ignores”, and remove something."
NOTHING_TO_IGNORE = "Nothing was stored, since that gets no label now."
METER_CHOICES = {"digits", "decimals", "unit", "measures", "may_fall"}


class NeedsConfirmationError(EdgeshotError):
    """A change has a cost, which its message gives, so the page must ask the user first."""


def _ask(confirmed: object, question: str) -> None:
    if confirmed is not True:
        raise NeedsConfirmationError(question)


class Editor:
    """Every change locks, reloads, changes and saves the file, so other writers' changes are kept.

    `options` are the arguments with which a new model is made, and `on_new` is called when one is.
    """

    def __init__(
        self, path: Path, options: dict[str, Any], on_new: Callable[[], object] = lambda: None
    ) -> None:
        self.path, self._options, self._on_new = path, options, on_new
        self.empty_scene: Recording | None = None  # it waits here until there is a class
        self.history = History(path)
        with store.locked(path):  # fail now if it could never be saved
            pass

    # Models

    def create(self, kind: str, confirmed: bool = False) -> str:
        """Make a model of this kind, in the place of none, or of one that has learnt nothing."""
        self._replace(kind, lambda: loading.create(kind, **self._options), confirmed)
        return f"Made a model of {kinds()[kind].words.noun}."

    def mark_meter(self, photo: np.ndarray, row: Any, scale: Any, confirmed: bool) -> str:
        """`scale` has each of METER_CHOICES."""
        if not isinstance(scale, dict) or scale.keys() != METER_CHOICES:
            raise InputError("Say how many digits it has, and what they mean.")
        make = partial(MeterReader, photo, row, budget=self._options.get("budget"), **scale)
        if not self._replace(MeterReader.kind, make, confirmed):
            with self._editing("marking the row") as model:
                model.mark(photo, row, **scale)
        reader: Any = loading.load(self.path)
        if (reading := reader.predict(photo)).label is None:
            return "It cannot read this picture yet. Tap again, or teach it the reading."
        shown = reader.scale.shown(reading.label, reading.decimals)
        return f"It reads {shown}. Compare that with the meter; if it differs, teach it."

    def undo(self) -> str:
        with store.locked(self.path):
            return self.history.take_back()

    def make_room(self) -> str:
        """Double its capacity, or else raise it as far as its board allows."""
        with self._editing("making room") as model:
            if not can_grow(model):
                raise InputError("It has all the room that it can have.")
            model.capacity = next(filter(model.could_hold, range(2 * model.capacity, 0, -1)))
        return f"It now has room for {model.capacity} examples."

    def set_sensitivity(self, sensitivity: float, label: str | None = None) -> str:
        with self._editing("the sensitivity") as model:
            model.set(label, sensitivity=sensitivity)
        return "Saved the sensitivity."

    # Examples

    def learn(self, recording: Recording, label: str, region: str | None, confirmed: bool) -> str:
        with self._editing(f"teaching {label}") as model, _remarks() as remarks:
            label, examples = _spelt_as_in(model.labels, label), model.examples_in(recording)
            if has(model, "clips"):
                spans: list[str] = []
                model.enroll_many(
                    {label: examples},
                    on_kept=lambda start, end: spans.append(f"seconds {start:.1f} to {end:.1f}"),
                )
                learnt = f"Learnt {label} from {spans[0]} of {recording.seconds:.1f}."
            else:
                model.enroll(label, examples, **_within(model, region))
                learnt = f"Learnt {label}."
            if self.empty_scene and has(model, "scenes"):
                model.calibrate(model.examples_in(self.empty_scene, BACKGROUND_PICTURES))
            if _is_ignored(model, examples[0], region):
                _ask(confirmed, f"“{label}” looks like what it was told to ignore. Ignore nothing?")
                _forget_ignored(model)
        self.empty_scene = None
        if has(model, "classes") and (alike := model.confusable_with(label)):
            remarks.append(f"It is easily confused with {', '.join(alike)}.")
        if has(model, "clips") and model.is_noisy(label):
            remarks.append("It is much like daily life; a movement that repeats would be quieter.")
        return " ".join([learnt, *remarks])

    def ignore(self, recording: Recording, region: str | None, confirmed: bool) -> str:
        """Learn background, once the user has been told what that costs each class."""
        if not (own := loading.load(self.path)).labels and has(own, "scenes"):
            self.empty_scene = recording
            return "That is the empty scene. Now show it something."
        with self._editing("ignoring that") as model:
            background, held = model.examples_in(recording, BACKGROUND_PICTURES), _ids_in(model)
            within = _within(model, region)
            result = model.calibrate(background, **within) if within else model.ignore(background)
            if _ids_in(model) <= held:
                raise InputError(NO_ROOM_TO_IGNORE if result.labelled_after else NOTHING_TO_IGNORE)
            _ask(confirmed, _costs(result))
        return (
            "It kept that, but may still name it."
            if result.labelled_after
            else "It will ignore that."
        )

    def remove(self, example: int) -> str:
        with self._editing("removing the example") as model:
            model.remove(example)
        return "Removed the example."

    def forget(self, label: str, confirmed: bool = True) -> str:
        with self._editing(f"forgetting {label}") as model:
            held = model.example_counts().get(label, 0)
            woken = [each for each in model.labels if model.settings(each).after == label]
            model.forget(label)
            question = f"Forget “{label}” and its {held} example{'s' * (held != 1)}?"
            costs = (f" “{each}” will then count at any time." for each in woken)
            _ask(confirmed, question + "".join(costs))
        return f"Forgot {label}."

    def rename(self, old: str, new: str, confirmed: bool = False) -> str:
        with self._editing(f"renaming {old}") as model:
            classes = len(model.labels)
            new = _spelt_as_in([each for each in model.labels if each != old], new)
            model.rename(old, new)
            if is_merged := len(model.labels) < classes:
                _ask(confirmed, f"There is a class “{new}” already. Merge “{old}” into it?")
        return f"{'Merged it into' if is_merged else 'Renamed it to'} {new}."

    # Where it looks

    def move_crop(self, crop: Any, confirmed: bool = False) -> str:
        with self._editing("the crop") as model:
            before, model.crop = model.boxes, crop
            _set_regions(model, {})
            _confirm_move(model, before, confirmed)
        return "Saved the crop."

    def move_regions(self, regions: Any, confirmed: bool = False) -> str:
        try:
            by_name = dict(regions)
        except (TypeError, ValueError):
            raise InputError("Regions are pairs of a name and a box.") from None
        if len(by_name) < len(regions):
            raise InputError("Give each box a name of its own.")
        with self._editing("the regions") as model:
            if not has(model, "regions"):
                raise InputError("Only a model of pictures has regions.")
            before = model.boxes
            _set_regions(model, by_name)
            _confirm_move(model, before, confirmed)
        return "Saved the regions."

    @contextmanager
    def _editing(self, what: str) -> Iterator[Any]:
        """`what` names the change, for the button that undoes it."""
        with store.locked(self.path):
            with loading.editing(self.path) as model:
                try:
                    yield model
                except ModelFullError as error:  # whose remedies are those of a terminal
                    raise InputError(FULL if has(model, "capacity") else str(error)) from None
                before = self.history.copy_of_file()
            self.history.note(what, before)

    def _replace(self, kind: str, make: Callable[[], Any], confirmed: bool) -> bool:
        """Returns False if the file is of that kind already. A damaged one is set aside."""
        with store.locked(self.path):
            try:
                old = loading.load(self.path) if self.path.exists() else None
            except ModelFileError:
                names = (f"{self.path.name}.damaged{number}" for number in count(1))
                aside = next(each for each in map(self.path.with_name, names) if not each.exists())
                _ask(confirmed, f"It cannot be read. Keep it as {aside.name}, and start again?")
                self.path.rename(aside)
                old = None
            if old and old.kind == kind:
                return False
            if old and old.examples():
                raise InputError(
                    f"{self.path.name} is a model of {kind_of(old).words.noun} already."
                )
            if old and (has(old, "readings") or old.regions):
                _ask(confirmed, "That loses what has been marked on the picture. Start again?")
            make().save(self.path, overwrite=True)
            self.empty_scene = None
        self._on_new()
        return True


def _spelt_as_in(labels: list[str], typed: str) -> str:
    """A phone's keyboard adds capitals and spaces, which should not make another class."""
    key = label_key(typed)
    alike = (each for each in labels if label_key(each).casefold() == key.strip().casefold())
    return typed if key in map(label_key, labels) else next(alike, typed.strip())


def _set_regions(model: Any, regions: dict[str, Any]) -> None:
    for name in model.regions:
        model.remove_region(name)
    for name, box in regions.items():
        model.set_region(name, box)


def _confirm_move(model: Any, before: frozenset[Crop], confirmed: bool) -> None:
    """Boxes may be added, removed or named freely, but one that is moved shows something else."""
    after = model.boxes
    if model.labels and before - after and after - before:
        _ask(confirmed, "The examples were taught in the old box, and will no longer match.")


def _ids_in(model: Any) -> set[int]:
    return {each.id for each in model.examples()}


def _within(model: Any, region: str | None) -> dict[str, Any]:
    """The arguments that keep a change to one region."""
    return {"regions": [region]} if region and model.regions else {}


def _forget_ignored(model: Any) -> None:
    """What a model of actions has heard of the room is another matter, and stays."""
    if has(model, "clips"):
        model.remove(*(each.id for each in model.examples() if each.label is None))
    else:
        model.forget_background()


def _is_ignored(model: Any, example: Any, region: str | None) -> bool:
    """Whether background alone keeps an example from its label, as an empty scene does "closed"."""
    crop = model.regions.get(region, next(iter(model.regions.values()), None))
    if not model.describe().get("background") or model.predict(example, crop=crop).label:
        return False
    without = deepcopy(model)
    _forget_ignored(without)
    return without.predict(example, crop=crop).label is not None


def can_grow(model: Any) -> bool:
    return has(model, "capacity") and model.could_hold(model.capacity + 1)


def _costs(result: Calibration) -> str:
    lines = [
        f"It would recognise “{label}” about {after:.0%} of the time, down from {before:.0%}."
        if after
        else f"It would stop recognising “{label}”."
        for label, before in result.kept_before.items()
        if before - (after := result.kept_after[label]) >= NOTICEABLE_COST
    ]
    return " ".join(lines) or "This costs none of the classes anything."


def as_sentence(message: str) -> str:
    """A message for a terminal, without the name of the footage, which on the page is plain."""
    text = message.removeprefix(f"{Recording.name}: ").removeprefix(f"{UNNAMED_PHOTO}: ")
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "?")))


@contextmanager
def _remarks() -> Iterator[list[str]]:
    """Gives what this thread logs meanwhile, such as which seconds were kept, as sentences."""
    thread, remarks = threading.get_ident(), []

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            remarks.append(as_sentence(record.getMessage()))
        return True

    log.addFilter(collect)
    try:
        yield remarks
    finally:
        log.removeFilter(collect)
