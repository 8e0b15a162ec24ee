"""What a kernel's names stand for in C, and the arithmetic of its integers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from edgeshot.kernels.c_text import (
    LARGEST_INT32,
    type_name,
)

BOOL, INT32, UINT32, INT64 = WIDTHS = "int", "int32_t", "uint32_t", "int64_t"  # narrowest first
# C's operators, from those that bind least. An operand that needs no brackets has ATOM.
LEVELS = [
    "?",
    "||",
    "&&",
    "|",
    "^",
    "&",
    "== !=",
    "< <= > >=",
    "<< >>",
    "+ -",
    "* / %",
    "unary",
    "atom",
]
BINDING = {sign: level for level, signs in enumerate(LEVELS) for sign in signs.split()}
UNARY, ATOM = "unary", "atom"
# Compilers warn of any other operator inside one of these, unless it is in brackets.
EASILY_MISREAD = {"||", "|", "^", "&", "<<", ">>"}
COMPARISONS = {"==", "!=", "<", "<=", ">", ">="}


class SubsetError(Exception):
    """A kernel is outside the subset."""


@dataclass(frozen=True)
class Number:
    code: str
    type: str = INT32  # one of WIDTHS
    operator: str = ATOM  # its outermost
    is_constant: bool = False
    known: int | None = None  # a constant's value, unless only C knows it
    stored_as: str | None = None  # the C type of the memory that it is, if it is any
    owner: str | None = None  # the argument that that memory belongs to

    def inside(self, operator: str, is_right: bool = False) -> str:
        """Its code as an operand."""
        own, outer = BINDING[self.operator], BINDING[operator]
        is_mixed = operator in EASILY_MISREAD and self.operator not in (operator, UNARY, ATOM)
        is_mixed &= not (operator == "||" and self.operator in COMPARISONS)
        is_mixed |= operator in COMPARISONS and self.operator in COMPARISONS
        return f"({self.code})" if own < outer + is_right or is_mixed else self.code


@dataclass(frozen=True)
class Array:
    """Elements in order. With `is_nested`, C knows its sides; otherwise it is a pointer."""

    code: str
    element: str | type  # a C type, or a struct
    sides: tuple[Number, ...]  # none for a lone record, which a kernel sees as an array of one
    owner: str | None
    is_nested: bool = False
    offset: Number | None = None  # in elements, from the pointer

    def flattened(self) -> Array:
        if not self.is_nested:
            return self
        cast = f"({const_of(self.owner)}{type_name(self.element)} *)"
        start = {0: "&", 1: ""}.get(len(self.sides), cast)
        return replace(self, code=start + self.code, is_nested=False)

    @property
    def pointer(self) -> str:
        flat = self.flattened()
        return f"{flat.code} + {flat.offset.inside('+', True)}" if flat.offset else flat.code


@dataclass(frozen=True)
class Record:
    code: str  # of the struct itself, so `*name` for one that is pointed at
    struct: type
    owner: str | None

    def member(self, name: str) -> str:
        return f"{self.code[1:]}->{name}" if self.code[0] == "*" else f"{self.code}.{name}"

    @property
    def pointer(self) -> str:
        return self.code[1:] if self.code[0] == "*" else f"&{self.code}"


class Absent:
    """What only the host has, or a table for which this model has no room."""


class Local(NamedTuple):
    """An array of an `implicit` struct, which a function declares on its stack."""

    array: Array


Value = Number | Array | Record | Absent | Local


def constant(value: int | str, name: str | None = None) -> Number:
    """A number, perhaps with a name; or a name whose value only C knows."""
    if isinstance(value, str):
        return Number(value, is_constant=True)
    if not -LARGEST_INT32 <= value <= 2 * LARGEST_INT32 + 1:
        raise SubsetError("a constant has at most 32 bits; make a larger one with `wide`")
    width = INT32 if value <= LARGEST_INT32 else UINT32
    return Number(name or str(int(value)), width, is_constant=True, known=value)


def const_of(owner: str | None) -> str:
    """Stands for `const `, unless the function turns out to write to that argument."""
    return f"`{owner}`" if owner else ""


def stored(code: str, element: str, owner: str | None) -> Number:
    """A number in memory. C reads a narrow one as an int."""
    c_type = type_name(element)
    return Number(code, c_type if c_type in WIDTHS else INT32, stored_as=c_type, owner=owner)


class Arithmetic:
    """With `is_checked`, the C asserts at each step that it gives what Python does."""

    def __init__(self, is_checked: bool) -> None:
        self.is_checked = is_checked

    def converted(self, number: Number, c_type: str) -> Number:
        """It is cast only where C would warn."""
        source, width = number.stored_as or number.type, c_type if c_type in WIDTHS else INT32
        is_safe = c_type in (source, INT64) or (c_type == INT32 and number.type in (BOOL, INT32))
        if is_safe or number.is_constant or (number.type == BOOL and c_type in WIDTHS):
            return replace(number, type=width)
        return self.cast(number, c_type)

    def cast(self, number: Number, c_type: str) -> Number:
        width = c_type if c_type in WIDTHS else INT32
        if self.is_checked and not number.is_constant:
            return Number(f"ES_FITS({c_type}, {number.code})", width)
        return Number(f"({c_type}){number.inside(UNARY)}", width, UNARY)

    def alike(self, *numbers: Number) -> list[Number]:
        """Each in the widest of their types."""
        widest = max((each.type for each in numbers), key=WIDTHS.index)
        return [each if widest == BOOL else self.converted(each, widest) for each in numbers]

    def binary(self, left: Number, operator: str, right: Number) -> Number:
        """`/` and `%` truncate. A shift or a mask of an unsigned number gives a signed one."""
        if operator not in ("<<", ">>", "&&", "||"):
            left, right = self.alike(left, right)
        is_truth = operator in COMPARISONS or operator in ("&&", "||")
        is_logic = left.type == BOOL and operator in "&|"
        width = BOOL if is_truth or is_logic else max(left.type, INT32, key=WIDTHS.index)
        code = f"{left.inside(operator)} {operator} {right.inside(operator, True)}"
        result = Number(code, width, operator, left.is_constant and right.is_constant)
        if left.known is not None and right.known is not None and not is_truth:
            known = eval(f"({left.known}) {operator.replace('/', '//')} ({right.known})")
            if constant(known).type == UINT32 and width == INT32:
                raise SubsetError(f"`{code}` overflows; make one side `wide`")
            return replace(result, known=known)
        if self.is_checked and not result.is_constant and operator in ("+", "-", "*", "<<"):
            exact = f"ES_EXACT({left.code}) {operator} {right.inside(operator, True)}"
            return Number(f"ES_FITS({width}, {exact})", width)
        is_masked = operator == "&" and right.known is not None and right.known <= LARGEST_INT32
        is_narrow = (width == UINT32 and operator == ">>") or (is_masked and width != INT32)
        return self.cast(result, INT32) if is_narrow else result

    def floored(self, left: Number, operator: str, right: Number) -> Number:
        """Python's `//` or `%`, which are C's so long as neither number is negative."""
        return self.binary(self.natural(left), operator, self.natural(right))

    def natural(self, number: Number) -> Number:
        """For an index, a length or a side of a division, which C takes otherwise if negative."""
        if (number.known or 0) < 0:
            raise SubsetError(f"`{number.code}` cannot be negative here")
        is_tested = self.is_checked and not number.is_constant
        return Number(f"ES_NATURAL({number.code})", number.type) if is_tested else number

    def product(self, *factors: Number) -> Number:
        result, *others = [each for each in factors if each.code != "1"] or [constant(1)]
        for other in others:
            result = self.binary(result, "*", other)
        return result

    def plus(self, left: Number | None, right: Number) -> Number | None:
        """None is zero."""
        if right.code == "0":
            return left
        return self.binary(left, "+", right) if left else right
