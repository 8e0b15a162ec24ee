"""What every kind of model offers: labels, predictions, and saving."""

from __future__ import annotations

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from edgeshot import store
from edgeshot.checks import SEEDS, label_key, whole_number
from edgeshot.errors import EmptyModelError, InputError, ModelFileError
from edgeshot.media import folders
from edgeshot.media.crop import CropLike, as_crop

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Prediction:
    """Scores run from 0 to 1, and higher is closer."""

    label: str | None  # None when it is nothing that was enrolled
    best: str | None  # the closest label, even then; None only when there was nothing to see
    score: float  # of `best`
    scores: dict[str, float]

    @classmethod
    def of(cls, labels: Sequence[str], scores: Sequence[float]) -> Prediction:
        by_label = dict(zip(labels, scores, strict=True))
        best = max(by_label, key=by_label.__getitem__)
        return cls(best, best, by_label[best], by_label)

    @classmethod
    def of_nothing(cls, labels: Sequence[str]) -> Prediction:
        return cls(None, None, 0.0, dict.fromkeys(labels, 0.0))


class Recognizer(ABC):
    """Threads may share a model: its calls take turns."""

    kind: ClassVar[str]

    def __init__(self, seed: int, crop: CropLike) -> None:
        self.seed = whole_number("seed", seed, SEEDS)
        self.crop = as_crop(crop)
        self._labels: list[str] = []
        self._turn = threading.RLock()
        self._seals: dict[Path, bytes] = {}  # of each file, as this model last read or wrote it

    @property
    def labels(self) -> list[str]:
        """In the order of enrollment."""
        return list(self._labels)

    @abstractmethod
    def enroll(self, label: str, *examples: Any) -> None:
        """Add examples to a class, new or old. If one of them fails, none is kept."""

    @abstractmethod
    def predict(self, example: Any, *, crop: CropLike = None) -> Prediction:
        """`crop` replaces the model's own."""

    @abstractmethod
    def example_counts(self) -> dict[str, int]: ...

    def predict_many(self, examples: Iterable[Any], *, crop: CropLike = None) -> list[Prediction]:
        return [self.predict(example, crop=crop) for example in listed([examples])]

    def describe(self) -> dict[str, Any]:
        """What `edgeshot info` shows, ready for JSON."""
        return {
            "kind": self.kind,
            "format_version": store.FORMAT_VERSION,
            "labels": self.labels,
            "examples": self.example_counts(),
            "seed": self.seed,
            "crop": self.crop and list(self.crop),
        }

    def forget(self, label: str) -> None:
        """Erase a class and its examples."""
        with self._turn:
            index = self.index_of(label)
            if index is None:
                raise InputError(f"no class is labelled {label!r}")
            self._erase(index)
            del self._labels[index]

    def index_of(self, label: str) -> int | None:
        """Where `label` is in `labels`, however its accents are encoded."""
        keys, key = [label_key(known) for known in self._labels], label_key(label)
        return keys.index(key) if key in keys else None

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model, atomically.

        A file is replaced only as this model last loaded or saved it, so nobody's enrollments
        are lost. `overwrite` lets it replace any sound model, and still no other file.
        """
        path = Path(path)
        with self._turn, store.locked(path):
            packed = store.pack(self._to_contents())
            known = self._seals.get(path.resolve())
            if path.exists() and path.stat().st_size:
                found = store.seal_of(store.read(path))
                if not overwrite and found not in (known, store.seal_of(packed)):
                    cause = "changed since it was loaded" if known else "holds another model"
                    raise ModelFileError(
                        f"{path} {cause}; load it and add to that, or save with overwrite=True"
                    )
            store.write(path, packed)
            self._seals[path.resolve()] = store.seal_of(packed)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and worker processes get the saved form, not views of this one's memory."""
        with self._turn:
            return self._from_contents, (store.unpack(store.pack(self._to_contents())),)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._labels}>"

    def _require_classes(self) -> None:
        if not self._labels:
            raise EmptyModelError("the model has no classes; enroll one first")

    def _to_contents(self) -> store.Contents:
        facts, arrays = self._state()
        shared = {"kind": self.kind, "labels": self._labels, "seed": self.seed, "crop": self.crop}
        return store.Contents(shared | facts, arrays)

    @classmethod
    def _from_contents(cls, contents: store.Contents) -> Recognizer:
        labels = list(contents.facts["labels"])
        if len({label_key(label) for label in labels}) != len(labels):
            raise ValueError("a label is repeated")
        model = cls._from_state(contents)
        model._labels = labels
        return model

    @abstractmethod
    def _erase(self, index: int) -> None: ...

    @abstractmethod
    def _state(self) -> store.Contents:
        """What is particular to this kind."""

    @classmethod
    @abstractmethod
    def _from_state(cls, contents: store.Contents) -> Recognizer:
        """Raises ValueError, or the like, unless `contents` are sound."""


def listed(examples: Iterable[Any]) -> list[Any]:
    """Examples one by one, with lists opened and folders replaced by their files."""
    flat: list[Any] = []
    for example in examples:
        if isinstance(example, str | os.PathLike):
            flat += folders.files_in(Path(example)) if Path(example).is_dir() else [example]
        elif isinstance(example, Iterable) and not hasattr(example, "shape"):
            flat += listed(example)
        else:
            flat.append(example)
    return flat
