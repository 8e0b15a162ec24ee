"""Opening a model file of any kind, and changing one safely."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from edgeshot import store
from edgeshot.common.checks import PathLike, as_path, one_of
from edgeshot.errors import BudgetError, InputError, ModelFileError
from edgeshot.model.kind import kinds
from edgeshot.model.recognizer import Recognizer


def create(kind: str, **options: Any) -> Recognizer:
    """A new model of this kind. `options` go to its constructor."""
    recognizer = resolve_name(one_of("the kind", kind, kinds("classes")).recognizer)
    if unknown := options.keys() - signature(recognizer).parameters.keys():
        raise InputError(
            f"a model of {kind} takes no {' or '.join(sorted(unknown))}; leave that option out"
        )
    return recognizer(**options)


def load(path: PathLike) -> Recognizer:
    path = as_path(path)
    return from_packed(store.read(path), path)


def from_packed(packed: bytes, path: Path) -> Recognizer:
    """The model in bytes that `store.read` gave for this path."""
    try:
        contents = store.contents_of(packed)
        recognizer = resolve_name(kinds()[contents.facts["kind"]].recognizer)
        model: Recognizer = recognizer._from_contents(contents)
    except (*store.MALFORMED, BudgetError) as error:
        raise ModelFileError(f"{path}: the model is damaged ({error})") from None
    model._checksums[path.resolve()] = store.checksum_of(packed)
    return model


@contextmanager
def editing(path: PathLike, create: Callable[[], Recognizer] | None = None) -> Iterator[Recognizer]:
    """Lock, load, let the block change the model, and save it unless the block raised.

    Writers take turns, so every one's change lands. `create` makes the model if there is none.
    """
    path = as_path(path)
    with store.locked(path):
        model = create() if create and not path.exists() else load(path)
        yield model
        model.save(path)
