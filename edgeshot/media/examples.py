"""Iterates over examples that are given as lists, folders or arrays."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

from edgeshot.errors import InputError
from edgeshot.media import folders


def each_of(examples: Iterable[Any]) -> Iterator[Any]:
    """Iterate over the examples in a list, in a folder, or along the first axis of an array."""
    shape = getattr(examples, "shape", ())
    if len(shape) == 2 or shape[2:] == (3,):
        raise InputError("that is one picture, where many are wanted; put it in a list")
    return flattened(examples if hasattr(examples, "shape") else [examples])


def flattened(examples: Iterable[Any]) -> Iterator[Any]:
    """Yield single examples, expanding nested lists and folders. An array is one example."""
    for example in examples:
        if isinstance(example, str | os.PathLike):
            yield from folders.files_of(example)
        elif isinstance(example, Iterable) and not hasattr(example, "shape"):
            yield from flattened(example)
        else:
            yield example
