"""`@kernel`: a function that numba compiles, that cannot allocate, and whose code is cached."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
OPTIONS = {"nogil": True, "error_model": "numpy"}
log = logging.getLogger("edgeshot")


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, or load it from the cache.

    Caching it and forbidding it to allocate both rest on numba's private names. Under a numba
    that lacks them, it gives the same results, and is compiled at each start.
    """
    try:
        from edgeshot.kernels.cache import cached_without_allocator

        dispatcher = cached_without_allocator(function, OPTIONS)
    except (ImportError, AttributeError):
        dispatcher = numba.njit(function, **OPTIONS)
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: template_for(_widened(kinds), named)
    return cast(Function, dispatcher)


def _widened(kinds):
    return tuple(
        numba.int64 if isinstance(each, numba.types.Integer) else numba.types.unliteral(each)
        for each in kinds
    )


def inlined(function: Function) -> Function:
    """A helper pasted into the kernels that call it. Unlike a kernel, it may return a view."""
    helper = numba.njit(function, inline="always")
    helper.is_inlined = True
    return cast(Function, helper)


class _CompileListener(event.Listener):
    """Explains the wait when a kernel is not in the cache."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("edgeshot."):
            _say_compiling_once()

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _say_compiling_once() -> None:
    log.info(
        "compiling for this processor, which can take half a minute, or several on a small"
        " board; later runs reuse the result"
    )


event.register("numba:compile", _CompileListener())
