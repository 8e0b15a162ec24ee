"""A digest of all that a kernel's machine code depends on, so that an edit recompiles no other."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any


@cache
def fingerprint(function: FunctionType) -> bytes:
    """Of its bytecode, and of the constants, structs and kernels that it names."""
    names = [*function.__code__.co_names, *re.findall(r"\w+", repr(function.__annotations__))]
    scopes = [function.__globals__]
    scopes += [vars(m) for m in map(scopes[0].get, names) if _is_own_module(m, function.__module__)]
    parts = [_of_code(function.__code__)]
    for scope in scopes:
        parts += [(name, _of_value(scope[name], function)) for name in names if name in scope]
    return hashlib.sha256(repr(parts).encode()).digest()


def _of_code(code: CodeType) -> Any:
    constants = [_of_code(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.co_code, code.co_names, constants


def _of_value(value: Any, user: FunctionType) -> Any:
    if isinstance(value, int | float | str | tuple):
        return value
    if hasattr(value, "py_func"):
        return value.py_func is user or fingerprint(value.py_func)
    if hasattr(value, "_fields"):
        return value._fields
    # An intrinsic is written by ordinary Python, any of which may matter.
    home = sys.modules.get(getattr(value, "__module__", ""))
    if hasattr(value, "_defn") and home:
        return [Path(str(each.__file__)).read_bytes() for each in _with_imports(home)]
    return getattr(value, "__name__", None)


def _with_imports(module: ModuleType) -> Iterator[ModuleType]:
    """A module, and those of its own package that it imports names from."""
    homes = {module.__name__, *(getattr(each, "__module__", "") for each in vars(module).values())}
    modules = map(sys.modules.get, sorted(map(str, homes)))
    return (each for each in modules if each and _is_own_module(each, module.__name__))


def _is_own_module(value: Any, name: str) -> bool:
    return isinstance(value, ModuleType) and value.__name__.split(".")[0] == name.split(".")[0]
