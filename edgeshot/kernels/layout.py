"""Declaring fixed memory once, for numpy here and for C in `firmware.c_source`.

A struct is a class whose attributes are each a `field`. Kernels take a large one as a NamedTuple
of arrays, and a small one as a numpy record.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

Tables = TypeVar("Tables")
Sizes = Mapping[str, int]  # the values of the names that fields have in their shapes


class Field(NamedTuple):
    element: str | type  # a numpy type code, or another struct
    shape: tuple[int | str, ...]
    doc: str
    for_learning: bool  # firmware that only recognises leaves it out


def field(element: str | type, *shape: int | str, doc: str, for_learning: bool = False) -> Any:
    return Field(element, shape, doc, for_learning)


class Overlaid:
    """The base of a struct whose fields share their memory, which is a union in C."""


def fields_of(struct: type) -> dict[str, Field]:
    """Its own, and then those of its bases."""
    tables = (getattr(each, "_field_defaults", vars(each)) for each in struct.__mro__)
    return {name: v for table in tables for name, v in table.items() if isinstance(v, Field)}


def dtype_of(struct: type, sizes: Sizes | None = None, *, learning: bool = True) -> np.dtype:
    """The struct's numpy type, with the padding that a C compiler gives it."""
    members = {}
    for name, (element, shape, _, for_learning) in fields_of(struct).items():
        if learning or not for_learning:
            dtype = (
                element if isinstance(element, str) else dtype_of(element, sizes, learning=learning)
            )
            lengths = tuple(
                (sizes or {})[side] if isinstance(side, str) else side for side in shape
            )
            members[name] = np.dtype((dtype, lengths))
    layout: Any = {"names": list(members), "formats": list(members.values())}
    if issubclass(struct, Overlaid):
        layout["offsets"] = [0] * len(members)
    return np.dtype(layout, align=True)


def tables_in(struct: type[Tables], memory: np.ndarray) -> Tables:
    """A NamedTuple of views into `memory`, which has no axes and the struct's dtype.

    A field that is no array becomes an array of one, so that a kernel can write to it.
    """
    return struct(*(np.atleast_1d(memory[name]) for name in fields_of(struct)))


def new_record(struct: type) -> np.ndarray:
    """An array of one zeroed record, outside any arena."""
    return np.zeros(1, dtype_of(struct))
