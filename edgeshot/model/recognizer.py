"""What every kind of model offers: labels, settings, teaching and predictions."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np

from edgeshot import store
from edgeshot.common.checks import label_indices, label_key
from edgeshot.errors import EmptyModelError, InputError, ModelFullError
from edgeshot.media.crop import WHOLE, Crop, CropLike, as_crop
from edgeshot.media.examples import each_of, flattened
from edgeshot.model.album import Album, Example
from edgeshot.model.kind import has
from edgeshot.model.results import Calibration, Event, Outcome, Prediction, Simulation, outcome_of
from edgeshot.model.settings import NO_WAKE, Rule, Settings
from edgeshot.model.stored import MAX_CLASSES, StoredModel, changing, locked
from firmware_sim import Board

if TYPE_CHECKING:
    from edgeshot.media.frame import Frame

RECORDED_EXAMPLES = 5  # the most that one recording gives, to enroll


class Recording(Protocol):
    """Footage from a camera, which can also give stills."""

    def pictures(self, most: int) -> Iterator[np.ndarray]: ...


class Watcher(Protocol):
    """Turns frames into events: one start and one end for each occurrence.

    Several events may be open at once, but only one for each `Event.mover`.
    """

    @property
    def scores(self) -> dict[str, float]:
        """Each class's score for the latest frames."""

    def push(self, frame: Frame | np.ndarray, time_ms: float) -> list[Event]:
        """Take a `Frame` or a uint8 array, grey or RGB, and return the events that it decides."""

    def close(self, time_ms: float) -> list[Event]:
        """End every open event, and be ready for a stream that starts afresh.

        An occurrence that is decided only now gives its start and then its end.
        """


class Recognizer(StoredModel):
    """Threads may share a model: its calls take turns."""

    @property
    @locked
    def labels(self) -> list[str]:
        """In the order of enrollment."""
        return list(self._labels)

    @property
    def crop(self) -> Crop | None:
        """Where it looks. Examples that were enrolled in another crop will no longer match."""
        return self._crop

    @crop.setter
    @locked
    def crop(self, crop: CropLike) -> None:
        self._move_crop(self._checked_crop(crop))

    @property
    def regions(self) -> dict[str, Crop]:
        """The named parts of the frame that it looks at in turn, in place of its crop."""
        return {}

    @property
    def boxes(self) -> frozenset[Crop]:
        """Wherever it looks: its regions, or else its crop or the whole frame."""
        return frozenset(self.regions.values() or [self.crop or WHOLE])

    @property
    @abstractmethod
    def recipe_name(self) -> str: ...

    @abstractmethod
    def example_counts(self) -> dict[str, int]: ...

    @locked
    def examples(self) -> list[Example]:
        """Every example, background included, in the order of enrollment."""
        return sorted(self._examples(), key=lambda example: example.id)

    @locked
    def describe(self) -> dict[str, Any]:
        """What `edgeshot info` shows, ready for JSON."""
        return {
            "kind": self.kind,
            "format_version": store.FORMAT_VERSION,
            "labels": self.labels,
            "examples": self.example_counts(),
            "seed": self.seed,
            "crop": self.crop and list(self.crop),
            "recipe": self.recipe_name,
            **({"board": self.board.name} if self.board else {}),
            **self._settings.as_facts(),
        }

    # Settings

    @locked
    def settings(self, label: str | None = None) -> Settings:
        """Those in force for a label: its own, and otherwise the whole model's."""
        return self._settings.of(self._settings_key(label))

    @locked
    def rules(self) -> list[Rule]:
        """For each label."""
        if not self._settings.given:
            return [Rule()] * len(self._labels)
        return self._rules_of(map(label_key, self._labels))

    @locked
    def usual_rule(self) -> Rule:
        """For a label that has no settings of its own."""
        return self._rules_of([None])[0]

    def _rules_of(self, keys: Iterable[str | None]) -> list[Rule]:
        indices, owns = label_indices(self._labels), map(self._settings.of, keys)
        return [own.rule(indices[own.after] if own.after else NO_WAKE) for own in owns]

    @locked
    def set(
        self,
        label: str | None = None,
        *,
        sensitivity: float | None = None,
        hold: float | None = None,
        cooldown: float | None = None,
        closest: bool | None = None,
        after: str | None = None,
    ) -> None:
        """Change the `Settings` that are given, for one label or for the whole model."""
        given: dict[str, Any] = {"sensitivity": sensitivity, "hold": hold, "cooldown": cooldown}
        given |= {"closest": closest, "after": self._settings_key(after)}
        given = {name: value for name, value in given.items() if value is not None}
        if not given:
            return
        if not has(self, "classes") or self.recipe_name.startswith("paper"):
            raise InputError("a meter, or a model of a paper's recipe, has no settings")
        if closest is not None and (label is not None or not has(self, "states")):
            raise InputError("only a whole model of pictures can always give the closest label")
        if after is not None and not has(self, "clips"):
            raise InputError("only actions can follow a wake gesture")
        key = self._settings_key(label)
        changed = self._settings.changed(key, given)
        if after is not None and (
            key == given["after"] or changed.waits_for_itself(given["after"])
        ):
            raise InputError(f"{after!r} would have to follow itself, and so could never fire")
        self._settings = changed

    @locked
    def reset_settings(self, label: str | None = None) -> None:
        """Drop one label's own settings, or else all of the model's."""
        self._settings = self._settings.without(self._settings_key(label))

    @locked
    def take_settings(self, other: Recognizer) -> None:
        """Have another model's settings, for the labels that this one has too."""
        self._settings = other._settings.only(map(label_key, self._labels))

    def _settings_key(self, label: str | None) -> str | None:
        return None if label is None else label_key(self._labels[self._index(label)])

    # Teaching

    def label_of(self, typed: str) -> str:
        """Check a label, and return the form in which it is compared with the model's own."""
        return label_key(typed)

    def enroll(self, label: str, *examples: Any) -> None:
        """Add examples to a class, new or old. If one of them fails, none is kept."""
        self.label_of(label)
        self.enroll_many({label: examples})

    @abstractmethod
    def enroll_many(self, classes: Mapping[str, Iterable[Any]]) -> None:
        """`enroll` each label's examples, all or none."""

    def forget(self, label: str) -> None:
        """Erase a class and its examples."""
        with self._lock:
            own = self._labels[self._index(label)]
            self.remove(*(each.id for each in self._examples() if each.label == own))

    @changing
    def remove(self, *example_ids: int) -> None:
        """Erase examples or background, all or none. A class goes with its last example."""
        labels = {each.id: each.label for each in self._examples()}
        for each in example_ids:
            if not isinstance(each, Integral) or isinstance(each, bool) or each not in labels:
                raise InputError(
                    f"no example has the id {each!r}; `edgeshot info MODEL --examples` lists"
                    " them (in Python, model.examples())"
                )
        left = {labels[each] for each in labels.keys() - set(example_ids)}
        self._remove(np.array(example_ids, np.int64))
        self._keep_labels([label for label in self._labels if label in left])

    def rename(self, old: str, new: str) -> None:
        """Give a class another label. If a class has that label already, the two become one."""
        with self._changing():
            source = self._index(old)
            target = label_indices(self._labels).get(label_key(new), source)
            if target == source:
                before, self._labels[source] = label_key(self._labels[source]), str(new)
                self._settings = self._settings.renamed(before, label_key(new))
            else:
                self._merge(source, target)
                self._settings = self._settings.merged(
                    label_key(self._labels[source]), label_key(new)
                )
                self._keep_labels(self._labels[:source] + self._labels[source + 1 :])

    @abstractmethod
    def examples_in(self, recording: Recording, most: int = RECORDED_EXAMPLES) -> list[Any]:
        """A recording as at most `most` examples of this kind."""

    @abstractmethod
    def calibrate(self, *background: Any) -> Calibration:
        """Learn from what shows none of the classes, so that what is like it gets no label."""

    def ignore(self, *background: Any) -> Calibration:
        """`calibrate`, by keeping the background as examples, which can be listed and removed."""
        return self.calibrate(*background)

    def check_can_calibrate(self, as_examples: bool = False) -> None:
        """Raise now what `calibrate` or `ignore` would, before any background is recorded."""
        self._require_classes()

    @abstractmethod
    def forget_background(self) -> None:
        """Undo every `calibrate`."""

    # Asking

    @abstractmethod
    def predict(self, example: Any, *, crop: CropLike = None) -> Prediction:
        """`crop` replaces the model's own."""

    def predict_many(self, examples: Iterable[Any], *, crop: CropLike = None) -> list[Prediction]:
        return [self.predict(example, crop=crop) for example in each_of(examples)]

    def outcomes(self, examples: Iterable[Any], *, crop: CropLike = None) -> Iterator[Outcome]:
        """`predict_many` as it goes, with a `MediaError` in the place of each bad file."""
        predict = partial(self.predict, crop=crop)
        return (outcome_of(predict, example) for example in each_of(examples))

    @abstractmethod
    def explain(self, example: Any, *, crop: CropLike = None) -> Any:
        """`predict`, with what it saw."""

    @abstractmethod
    def confusable_with(self, label: str) -> list[str]:
        """The other classes that this one's examples could well be taken for."""

    @abstractmethod
    def watcher(self, *, crop: CropLike = None) -> Watcher:
        """For the model as it is now; later changes do not reach it."""

    @abstractmethod
    def simulate(self, examples: Iterable[Any], board: str | Board) -> Simulation:
        """Recognise `examples` as `board` would, and say what that costs."""

    # Bookkeeping

    @classmethod
    def _from_contents(cls, contents: store.Contents) -> Recognizer:
        model = cast(Recognizer, super()._from_contents(contents))
        for own in contents.facts.get("settings", ()):
            model.set(**own)
        return model

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._labels}>"

    def _new_album(self, pictures: Sequence[np.ndarray] | np.ndarray, side: int) -> Album:
        """Give the next ids to new examples."""
        album = Album.numbered(self._next_id, pictures, side)
        self._next_id += len(album)
        return album

    def _assign_classes(
        self, classes: Mapping[str, Iterable[Any]], hold: Callable[[Any], Any] = lambda each: each
    ) -> tuple[list[str], dict[int, list[Any]]]:
        """The labels as they will be once `classes` are enrolled, and each one's new examples.

        `hold` gives what to keep of an example until it is learnt.
        """
        if not isinstance(classes, Mapping):
            raise InputError("classes are a dictionary from each label to its examples")
        labels = self.labels
        indices = label_indices(labels)
        additions: dict[int, list[Any]] = {}
        for label, examples in classes.items():
            index = indices.setdefault(label_key(label), len(labels))
            if index == len(labels):
                labels.append(str(label))
            additions.setdefault(index, []).extend(map(hold, flattened([examples])))
            if not additions[index]:
                raise InputError(f"enrolling {label!r} needs at least one example")
        if len(labels) > MAX_CLASSES:
            raise ModelFullError(
                f"a model has at most {MAX_CLASSES:,} classes, not {len(labels):,}"
            )
        return labels, additions

    def _move_crop(self, crop: Crop | None) -> None:
        self._crop = crop

    def _keep_labels(self, labels: list[str]) -> None:
        self._labels, self._settings = labels, self._settings.only(map(label_key, labels))

    def _index(self, label: str) -> int:
        index = label_indices(self._labels).get(label_key(label))
        if index is None:
            raise InputError(f"no class is labelled {label!r}")
        return index

    def _crop_or_own(self, crop: CropLike) -> Crop | None:
        return as_crop(crop) or self.crop

    def _background_in(self, background: Iterable[Any]) -> Iterator[Any]:
        self.check_can_calibrate()
        examples = flattened(background)
        for first in examples:
            return chain([first], examples)
        raise InputError("calibrating needs at least one example of background")

    def _require_classes(self) -> None:
        if not self._labels:
            raise EmptyModelError("the model has no classes; enroll one first")

    @abstractmethod
    def _examples(self) -> Iterator[Example]:
        """Every example, in any order."""

    @abstractmethod
    def _remove(self, example_ids: np.ndarray) -> None:
        """Erase these examples; and any class that is left without one, all but its label."""

    @abstractmethod
    def _merge(self, source: int, target: int) -> None:
        """Give one class's examples to another, and erase it, all but its label."""
