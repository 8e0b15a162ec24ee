"""What a kernel's annotations and decorators tell the translator to C. See docs/kernels.md."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

Marked = TypeVar("Marked")

# In C, an `int` has 32 bits and a sign. These are the other two.
U32 = Annotated[int, "uint32_t"]
I64 = Annotated[int, "int64_t"]
OWN_LENGTH = "length"  # as a side of a `Shape`: one that no other argument shares


class Shape:
    """Describes an array, as in `Annotated[np.ndarray, Shape("u1", "height", "width")]`.

    A side is a number, a constant's name in capitals, or the name of a length that C passes beside
    the array. The arguments of one kernel that name the same length must agree in it.
    """

    def __init__(self, element: str | type, *sides: int | str) -> None:
        self.element, self.sides = element, sides


def _marking(name: str, value: object = True) -> Callable[[Marked], Marked]:
    def mark(target: Marked) -> Marked:
        setattr(target, name, value)
        return target

    return mark


def host_only(target: Marked) -> Marked:
    """Marks a record, or a kernel with no result, that C does without."""
    return _marking("is_host_only")(target)


def implicit(struct: Marked) -> Marked:
    """Marks a NamedTuple that C does not pass: its numbers are macros, and its arrays are local."""
    return _marking("is_implicit")(struct)


def tuned(*written: str) -> Callable[[Marked], Marked]:
    """Marks a kernel whose C is written by hand, and names the arguments that it writes to."""
    return _marking("tuned_writes", frozenset(written))


def is_left_out(target: Any) -> bool:
    """Whether C has no argument of this type."""
    return hasattr(target, "is_host_only") or hasattr(target, "is_implicit")
