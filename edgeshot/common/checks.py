"""Checks of the arguments that every part takes."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Mapping
from math import isfinite
from numbers import Integral, Real
from pathlib import Path
from typing import TypeVar

from edgeshot.common.text import could_hold_secret
from edgeshot.errors import InputError

Choice = TypeVar("Choice")
PathLike = str | os.PathLike[str]
MAX_LABEL_LENGTH = 255  # as long as a folder's name can be
SEEDS = range(1 << 32)
CAPACITIES = range(1, 4097)  # the examples that a model of actions may be given room for


def whole_number(name: str, value: object, allowed: range) -> int:
    """`value` as an int, if it is one of `allowed`."""
    if not isinstance(value, Integral) or int(value) not in allowed:
        step = f", in steps of {allowed.step}" if allowed.step > 1 else ""
        raise InputError(
            f"{name} must be a whole number from {allowed[0]:,} to {allowed[-1]:,}{step},"
            f" not {value!r}"
        )
    return int(value)


def milliseconds(time_ms: object) -> int:
    """A frame's time, rounded to whole milliseconds."""
    if not isinstance(time_ms, Real) or not isfinite(time_ms):
        raise InputError(f"a frame's time must be a number of milliseconds, not {time_ms!r}")
    return round(float(time_ms))


def one_of(name: str, value: object, choices: Mapping[str, Choice]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices[value]


def label_key(label: object) -> str:
    """The form in which labels are compared, since macOS may spell a folder's accents apart."""
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"a label must be text that is not blank, not {label!r}")
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"a label has at most {MAX_LABEL_LENGTH} characters, not {len(label):,}")
    return unicodedata.normalize("NFC", label)


def label_indices(labels: Iterable[str]) -> dict[str, int]:
    """Each label's place, by its key."""
    return {label_key(label): index for index, label in enumerate(labels)}


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"a file's path is wanted, not this {type(path).__name__}")
    if not os.fspath(path):  # which Path would take for the current folder
        raise InputError("a path is empty; for the current folder, write a dot")
    if could_hold_secret(os.fspath(path)) and could_hold_secret(_missing_part_of(Path(path))):
        raise InputError(  # now, since any later message would name it
            "that is no file or folder, and is not shown since it may hold a password; a camera's"
            " URL starts with rtsp:// or http://, and can only be a source"
        )
    return Path(path)


def _missing_part_of(path: Path) -> str:
    found = (each for each in (path, *path.parents) if os.path.lexists(each))
    return str(path.relative_to(next(found, path.anchor)))
