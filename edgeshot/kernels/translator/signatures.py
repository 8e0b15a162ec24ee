"""From a kernel's annotations to the arguments of its C function, or the members of a struct."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from edgeshot.kernels.annotations import OWN_LENGTH, Shape, is_left_out
from edgeshot.kernels.c_text import (
    type_name,
)
from edgeshot.kernels.translator.values import (
    BOOL,
    INT32,
    Absent,
    Array,
    Number,
    Record,
    SubsetError,
    Value,
    const_of,
    constant,
)

Type = str | Shape | type | None  # a C integer, an array, a struct, or no result


@dataclass
class Signature:
    name: str
    types: dict[str, Type]  # of the Python arguments
    result: Type
    declarations: dict[str, str]  # of the C arguments, by their names
    written: set[str] = field(default_factory=set)  # the arguments that it writes to
    is_static: bool = False

    @property
    def prototype(self) -> str:
        result: Any = self.result or "void"
        arguments = ", ".join(self.declarations.values()) or "void"
        return (
            f"{result if isinstance(result, str) else type_name(result)} {self.name}({arguments})"
        )


def types_of(annotated: Callable[..., Any] | type) -> dict[str, Type]:
    hints = get_type_hints(annotated, include_extras=True)
    return {name: _type_of(name, hint) for name, hint in hints.items()}


def type_of_hint(text: str, names: dict[str, Any]) -> Type:
    return _type_of(text, eval(text, names))


def _type_of(name: str, hint: Any) -> Type:
    hint = getattr(hint, "__metadata__", [hint])[0]
    if isinstance(hint, str | Shape):
        return hint
    if hint in (int, bool, type(None)):
        return {int: INT32, bool: BOOL}.get(hint)
    if not isinstance(hint, type) or hint.__module__ in ("builtins", "numpy"):
        raise SubsetError(f"`{name}` must be annotated as an integer, a `Shape` or a struct")
    return hint


def length_name(name: str, side: int | str) -> str | None:
    """What C calls one side of the array `name`, unless that is a constant."""
    if isinstance(side, int) or side.isupper():
        return None
    return f"{name}_{side}" if side == OWN_LENGTH else side


def declarations_of(types: Mapping[str, Type], are_members: bool = False) -> dict[str, str]:
    """Each length follows the last array that has it."""
    declared: dict[str, str] = {}
    for name, own in types.items():
        if is_left_out(getattr(own, "element", own)):
            continue
        if isinstance(own, str):
            declared[name] = f"{own} {c_name(name)}"
            continue
        const = "" if are_members else const_of(name)
        element: Any = getattr(own, "element", own)
        declared[name] = f"{const}{type_name(element)} *{c_name(name)}"
        for length in filter(None, (length_name(name, side) for side in getattr(own, "sides", ()))):
            declared.pop(length, None)
            declared[length] = f"{INT32} {length}"
    return declared


def value_of(name: str, own: Type, place: Callable[[str], str], owner: str | None) -> Value:
    """An argument or a member. `place` gives the code of one, or of a length, from its name."""
    if isinstance(own, str):
        return Number(place(name), own)
    if own is None or hasattr(getattr(own, "element", own), "is_host_only"):
        return Absent()
    if not isinstance(own, Shape):
        return Record(f"*{place(name)}", own, owner)
    lengths = [(length_name(name, side), side) for side in own.sides]
    sides = (Number(place(length)) if length else constant(side) for length, side in lengths)
    return Array(place(name), own.element, tuple(sides), owner)


def c_name(name: str) -> str:
    return name.strip("_")
