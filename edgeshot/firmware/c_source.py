"""The C that is generated from Python: constants, structs, and tables as initialisers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from inspect import getdoc
from types import ModuleType
from typing import Any

import numpy as np

from edgeshot.kernels.c_text import (
    CONSTANT_NAME,
    LINE_LENGTH,
    literal,
    type_name,
)
from edgeshot.kernels.layout import Field, Overlaid, Sizes, fields_of


def defines(values: Mapping[str, object], prefix: str = "") -> str:
    return "".join(f"#define {prefix}{name} {literal(value)}\n" for name, value in values.items())


def constants_of(modules: Iterable[ModuleType]) -> dict[str, int]:
    """Every number that these modules name in capitals. C has one namespace for them all."""
    constants: dict[str, int] = {}
    for module in modules:
        for name, value in as_integers(vars(module)).items():
            if constants.setdefault(name, value) != value:
                raise ValueError(f"{name} has another value in {module.__name__}")
    return constants


def as_integers(values: Mapping[str, object]) -> dict[str, int]:
    """The numbers that are named in capitals. A float becomes Q16, and its name says so."""
    named = {name: value for name, value in values.items() if re.fullmatch(CONSTANT_NAME, name)}
    floats = {f"{name}_Q16": int(fixed(v, 16)) for name, v in named.items() if type(v) is float}
    return {name: value for name, value in named.items() if type(value) is int} | floats


def fixed(values: Any, fraction_bits: int) -> np.ndarray:
    """Round to fixed point."""
    return np.rint(np.asarray(values, float) * (1 << fraction_bits)).astype(np.int64)


def typedefs(struct: type, sizes: Sizes, *, learning: bool) -> list[str]:
    """The typedef of a struct of `layout`, after those of the structs in it.

    Without `learning`, the fields that only learning needs are left out, but not their types.
    """
    inner, members = [], ""
    for name, field in fields_of(struct).items():
        if any(isinstance(side, str) and sizes[side] == 0 for side in field.shape):
            continue  # C has no empty arrays
        if not isinstance(field.element, str):
            inner += typedefs(field.element, sizes, learning=learning)
        if learning or not field.for_learning:
            members += f"    /* {field.doc} */\n    {_member(name, field)};\n"
    keyword = "union" if issubclass(struct, Overlaid) else "struct"
    own = f"/* {getdoc(struct)} */\ntypedef {keyword} {{\n{members}}} {type_name(struct)};\n"
    return list(dict.fromkeys([*inner, own]))


def initialiser(values: Mapping[str, Any]) -> str:
    """A struct's designated initialiser, from arrays, records and numbers."""
    text = ", ".join(f".{name} = {braced(value)}" for name, value in values.items())
    return _wrapped(f"{{{text}}}")


def constant(declaration: str, value: Any) -> str:
    """The definition of constant data, such as "int16_t name[]"."""
    return f"const {declaration} =\n{_wrapped(braced(value))};\n\n"


def braced(value: Any) -> str:
    """A number or a name, or nested lists, arrays or records of them."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(braced, value)) + "}"
    return literal(value)


def _wrapped(text: str) -> str:
    """Broken at spaces. `textwrap` takes seconds over a network's weights."""
    return "\n".join(
        f"    {line}" for line in re.findall(rf"(.{{1,{LINE_LENGTH - 5}}})(?: |$)", text)
    )


def string(text: bytes) -> str:
    """A string literal. Escapes are octal, which unlike hex has a fixed length."""
    plain = re.compile(rb"[A-Za-z0-9 .]")
    return '"' + "".join(chr(b) if plain.match(bytes([b])) else f"\\{b:03o}" for b in text) + '"'


def _member(name: str, field: Field) -> str:
    sides = (f"EDGESHOT_{side}" if isinstance(side, str) else side for side in field.shape)
    declarator = name + "".join(f"[{side}]" for side in sides)
    is_text = isinstance(field.element, str) and np.dtype(field.element).kind == "S"
    return f"{'char' if is_text else type_name(field.element)} {declarator}"
