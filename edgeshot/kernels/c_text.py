"""How names, numbers and headers are spelt in all generated C."""

from __future__ import annotations

import re

import numpy as np

LINE_LENGTH = 100
LARGEST_INT32 = (1 << 31) - 1
CONSTANT_NAME = "[A-Z][A-Z0-9_]*"


def header(name: str, purpose: str, body: str) -> str:
    """A header file's text, with its guard."""
    guard = name.upper().replace(".", "_")
    return f"/* {purpose} */\n#ifndef {guard}\n#define {guard}\n\n{body}\n#endif\n"


def literal(value: object) -> str:
    if isinstance(value, int) and value < 0:
        return f"({value})"
    return f"{value}u" if isinstance(value, int) and value > LARGEST_INT32 else str(value)


def type_name(element: str | type) -> str:
    """Of a struct, of a numpy type code, or of a C type."""
    if not isinstance(element, str):
        return "es" + re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", element.__name__)
    return element if element.endswith("_t") else f"{np.dtype(element).name}_t"
