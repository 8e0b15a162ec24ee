"""The page's changes to a model's file. Each returns a message for the user."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from edgeshot import store
from edgeshot.common.checks import label_key, one_of
from edgeshot.errors import EdgeshotError, InputError, ModelFileError, ModelFullError
from edgeshot.live.sources.recording import Recording
from edgeshot.live.web.history import History, OnTurn
from edgeshot.live.web.jobs import JOBS, job_of
from edgeshot.media.crop import Crop
from edgeshot.meters.reader import UNNAMED_PHOTO, MeterReader
from edgeshot.model import loading
from edgeshot.model.kind import has

MAKE_ROOM, REMOVE_ONE = "Make room, or remove", "Remove"
FULL = "It has no room for another example. {} one from its class."
METER_CHOICES = {"digits", "decimals", "unit", "measures", "may_fall"}


class NeedsConfirmationError(EdgeshotError):
    """A change has a cost, which its message gives, so the page must ask the user first."""


class NeedsRoomError(InputError):
    """The page offers to make room, if the model can grow."""

    def __init__(self, message: str, model: Any) -> None:
        self.can_grow = can_grow(model)
        super().__init__(message.format(MAKE_ROOM if self.can_grow else REMOVE_ONE))


def no_more(is_undone: bool) -> None:
    pass


def ask(confirmed: object, question: str) -> None:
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
        self.history = History(path)
        with store.locked(path):  # fail now if it could never be saved
            pass

    # Models

    def create(self, job: str, confirmed: bool = False) -> str:
        """Make a model for a job, in the place of none, or of one that has learnt nothing."""
        own = one_of("the job", job, JOBS)
        options = self._options | ({"looks_for": own.looks_for} if own.looks_for else {})
        self._replace(
            lambda old: job_of(old) == job, lambda: loading.create(own.kind, **options), confirmed
        )
        return ""

    def create_kind(self, kind: str) -> None:
        self._replace(
            lambda old: old.kind == kind, lambda: loading.create(kind, **self._options), False
        )

    def mark_meter(
        self, photo: np.ndarray, row: Any, dials: Any, scale: Any, confirmed: bool
    ) -> str:
        """`scale` has each of METER_CHOICES."""
        if not isinstance(scale, dict) or scale.keys() != METER_CHOICES or not (row or dials):
            raise InputError("Mark its digits or its dials, and say what they mean.")
        make = partial(
            MeterReader, photo, row, dials=dials, budget=self._options.get("budget"), **scale
        )
        if not self._replace(
            lambda old: has(old, "readings") and bool(row or not old.scale.digits), make, confirmed
        ):
            with self.editing("marking the meter") as model:
                has_dials = any(map(model.scale.has_dials_in, model.labels))
                is_other = scale["digits"] not in (None, model.scale.digits) or (
                    has_dials and len(dials or ()) != model.scale.dials
                )
                if forgets := is_other and bool(model.labels):
                    model.remove(*ids_in(model))
                model.mark(photo, row, dials=dials, **scale)
                if forgets:
                    ask(confirmed, "The readings that you typed have another length. Forget them?")
        reader: Any = loading.load(self.path)
        if (reading := reader.predict(photo)).label is None:
            return f"It cannot read this picture: {reading.problem}. Move the marks, or teach it."
        shown = reader.scale.shown(reading.label, reading.decimals)
        return f"It reads {shown}. Compare that with the meter; if it differs, teach it."

    def undo(self) -> str:
        with store.locked(self.path):
            return self.history.take_back()

    def make_room(self) -> str:
        """Double its capacity, or else raise it as far as its board allows."""
        with self.editing("making room") as model:
            if not can_grow(model):
                raise InputError("It has all the room that it can have.")
            model.capacity = next(filter(model.could_hold, range(2 * model.capacity, 0, -1)))
        return f"It now has room for {model.capacity} examples."

    def set_sensitivity(self, sensitivity: float, label: str | None = None) -> str:
        with self.editing("the sensitivity") as model:
            model.set(label, sensitivity=sensitivity)
        return "Saved the sensitivity."

    def set_wake(self, label: str, after: str | None) -> str:
        with self.editing("the wake gesture") as model:
            if not isinstance(label, str):
                raise InputError("Say which gesture is to wait.")
            given: Any = next(
                (
                    each
                    for each in model.describe().get("settings", ())
                    if each["label"] == label_key(label)
                ),
                {},
            )
            model.reset_settings(label)
            model.set(**given | {"label": label, "after": after})
        return f"“{label}” now counts {f'only just after “{after}”' if after else 'at any time'}."

    def keep_heard(self, heard: Any) -> None:
        with self.editing("listening") as model:
            model.calibrate(heard)

    # Examples

    def remove(self, examples: list[int]) -> str:
        if not isinstance(examples, list) or not examples:
            raise InputError("Say which examples to remove.")
        what = "the example" if len(examples) == 1 else f"{len(examples)} examples"
        with self.editing(f"removing {what}") as model:
            model.remove(*examples)
        return f"Removed {what}."

    def forget(self, label: str, confirmed: bool = True) -> str:
        with self.editing(f"forgetting {label}") as model:
            held = model.example_counts().get(label, 0)
            woken = [each for each in model.labels if model.settings(each).after == label]
            model.forget(label)
            question = f"Forget “{label}” and its {held} example{'s' * (held != 1)}?"
            costs = (f" “{each}” will then count at any time." for each in woken)
            ask(confirmed, question + "".join(costs))
        return f"Forgot {label}."

    def rename(self, old: str, new: str, confirmed: bool = False) -> str:
        with self.editing(f"renaming {old}") as model:
            classes = len(model.labels)
            new = spelt_as_in([each for each in model.labels if each != old], new)
            model.rename(old, new)
            if is_merged := len(model.labels) < classes:
                ask(confirmed, f"There is a class “{new}” already. Merge “{old}” into it?")
        return f"{'Merged it into' if is_merged else 'Renamed it to'} {new}."

    # Where it looks

    def move_crop(self, crop: Any, confirmed: bool = False) -> str:
        with self.editing("the crop") as model:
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
        with self.editing("the regions") as model:
            if not has(model, "regions"):
                raise InputError("Only a model of pictures has regions.")
            before = model.boxes
            _set_regions(model, by_name)
            _confirm_move(model, before, confirmed)
        return "Saved the regions."

    @contextmanager
    def editing(self, what: str, on_turn: OnTurn = no_more) -> Iterator[Any]:
        """`what` names the change, for the button that undoes it."""
        with store.locked(self.path):
            with loading.editing(self.path) as model:
                try:
                    yield model
                except ModelFullError as error:  # whose remedies are those of a terminal
                    if has(model, "capacity"):
                        raise NeedsRoomError(FULL, model) from None
                    raise InputError(str(error)) from None
                before = self.history.copy_of_file()
            self.history.note(what, before, on_turn)

    def _replace(
        self, suits: Callable[[Any], bool], make: Callable[[], Any], confirmed: bool
    ) -> bool:
        """Returns False if the file `suits` already. A damaged one is set aside."""
        with store.locked(self.path):
            try:
                old = loading.load(self.path) if self.path.exists() else None
            except ModelFileError:
                names = (f"{self.path.name}.damaged{number}" for number in count(1))
                aside = next(each for each in map(self.path.with_name, names) if not each.exists())
                ask(confirmed, f"It cannot be read. Keep it as {aside.name}, and start again?")
                self.path.rename(aside)
                old = None
            if old and suits(old):
                return False
            if old and old.examples():
                raise InputError(
                    f"{self.path.name} has been taught another job. Forget that first."
                )
            if old and (has(old, "readings") or old.regions):
                ask(confirmed, "That loses what has been marked on the picture. Start again?")
            make().save(self.path, overwrite=True)
        self._on_new()
        return True


def spelt_as_in(labels: list[str], typed: str) -> str:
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
        ask(confirmed, "The examples were taught in the old box, and will no longer match.")


def ids_in(model: Any) -> set[int]:
    return {each.id for each in model.examples()}


def can_grow(model: Any) -> bool:
    return has(model, "capacity") and model.could_hold(model.capacity + 1)


def as_sentence(message: str) -> str:
    """A message for a terminal, without the name of the footage, which on the page is plain."""
    text = message.removeprefix(f"{Recording.name}: ").removeprefix(f"{UNNAMED_PHOTO}: ")
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "?")))
