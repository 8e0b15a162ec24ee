"""All that the commands do differently for each kind of model, in one table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgeshot.cli.sources import Opener, progress_bar, reading
from edgeshot.common.checks import KIND_NOUNS
from edgeshot.errors import InputError

Classes = Mapping[str, list[Any]]  # each label's files, or examples that were recorded


@dataclass(frozen=True)
class Kind:
    background_noun: str  # what `calibrate` counts
    features: frozenset[str]  # the commands and options that only this kind has
    opener: Callable[[Any, Any], Opener]  # from --fps and --size
    enroll: Callable[..., None]  # takes the model, `Classes`, an `Opener`, and the kind's options


def _clip_opener(fps: Any, size: Any) -> Opener:
    from edgeshot.media.video import Video

    def open_clip(file: Any, progress: Callable[[float], object]) -> Any:
        return Video(file, fps, size, progress) if isinstance(file, str | Path) else file

    return open_clip


def _picture_opener(fps: Any, size: Any) -> Opener:
    def open_picture(file: Any, progress: Callable[[float], object]) -> Any:
        progress(0)
        return file

    return open_picture


def _enroll_clips(model: Any, classes: Classes, opener: Opener, **options: Any) -> None:
    with reading("Enrolling", sum(map(len, classes.values())), opener) as open_file:
        model.enroll_many({name: map(open_file, each) for name, each in classes.items()}, **options)


def _enroll_pictures(model: Any, classes: Classes, opener: Opener, **options: Any) -> None:
    with progress_bar("Enrolling") as show:
        model.enroll_many(classes, progress=show, **options)


def _enroll_readings(model: Any, classes: Classes, opener: Opener) -> None:
    model.enroll_many(classes)


KINDS = {
    "actions": Kind(
        background_noun="passage",
        features=frozenset({"--one-way", "--capacity", "--atoms"}),
        opener=_clip_opener,
        enroll=_enroll_clips,
    ),
    "images": Kind(
        background_noun="picture",
        features=frozenset({"generalize", "--onnx", "region", "--region"}),
        opener=_picture_opener,
        enroll=_enroll_pictures,
    ),
    "meter": Kind(
        background_noun="photo",
        features=frozenset({"generalize", "meter"}),
        opener=_picture_opener,
        enroll=_enroll_readings,
    ),
}


def opener_for(model: Any, fps: Any, size: Any) -> Opener:
    return KINDS[model.kind].opener(fps, size)


def require(model: Any, feature: str) -> None:
    """Refuse a command or an option that this model's kind does not have."""
    if feature not in KINDS[model.kind].features:
        others = " or ".join(KIND_NOUNS[kind] for kind in KINDS if feature in KINDS[kind].features)
        own = KIND_NOUNS[model.kind]
        raise InputError(f"{feature} is for models of {others}, and this is a model of {own}")
