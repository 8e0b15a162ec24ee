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

import numpy as np


@cache
def fingerprint(function: FunctionType) -> bytes:
    """Of its bytecode, and of the constants, structs and kernels that it names."""
    names = [*function.__code__.co_names, *re.findall(r"\w+", repr(function.__annotations__))]
    values = [
        *(function.__defaults__ or ()),
        *(c.cell_contents for c in function.__closure__ or ()),
    ]
    scopes = [function.__globals__]
    for scope in scopes:  # which grows, as `package.module.NAME` is followed
        for value in (scope[name] for name in names if name in scope):
            values.append(value)
            if _is_own_module(value, function.__module__) and all(
                vars(value) is not s for s in scopes
            ):
                scopes.append(vars(value))
    parts = _of_code(function.__code__), [_of_value(each, function) for each in values]
    return hashlib.sha256(repr(parts).encode()).digest()


def _of_code(code: CodeType) -> Any:
    constants = [_of_code(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, constants


def _of_value(value: Any, user: FunctionType) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, int | float | str | tuple):
        return value
    if hasattr(value, "py_func"):
        return value.py_func is user or fingerprint(value.py_func)
    if hasattr(value, "_fields"):
        return value._fields
    if hasattr(value, "_defn"):  # an intrinsic, on which all the Python that writes it bears
        return [_of_module(each) for each in _with_imports(sys.modules[value._defn.__module__])]
    return getattr(value, "__name__", None)


def _of_module(module: ModuleType) -> Any:
    """Its source, and its integers, some of which it may have imported."""
    integers = [each for each in vars(module).values() if type(each) is int]
    return Path(str(module.__file__)).read_bytes(), integers


def _with_imports(module: ModuleType) -> Iterator[ModuleType]:
    """A module, and those of its own package that it imports names from."""
    homes = {module.__name__, *(getattr(each, "__module__", "") for each in vars(module).values())}
    modules = map(sys.modules.get, sorted(map(str, homes)))
    return (each for each in modules if each and _is_own_module(each, module.__name__))


def _is_own_module(value: Any, name: str) -> bool:
    return isinstance(value, ModuleType) and value.__name__.split(".")[0] == name.split(".")[0]
