"""`@kernel`: a function that numba compiles, that cannot allocate, and whose code is cached."""

from __future__ import annotations

import gc
import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
COMPILING_GC_THRESHOLD = 50_000  # new objects; it saves a tenth of the wait, for 15 MiB
log = logging.getLogger("edgeshot")


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, or load it from the cache.

    Inside a kernel, every integer argument has 64 bits and a sign. Caching it and forbidding it to
    allocate rest on numba's private names. Without those it gives the same results, and warns.
    """
    try:
        from edgeshot.kernels.compiling import dispatcher_for

        dispatcher = dispatcher_for(function, _warn_of_no_cache)
    except (ImportError, AttributeError):
        dispatcher = numba.njit(function, nogil=True, error_model="numpy")
        _warn_of_no_cache(f"numba {numba.__version__} is too new")
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: template_for([*map(_widened, kinds)], named)
    return cast(Function, dispatcher)


def _widened(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


@cache
def _warn_of_no_cache(cause: str) -> None:
    log.warning("compiled code cannot be kept, so every start is slow: %s", cause)


def inlined(function: Function) -> Function:
    """A helper pasted into the kernels that call it. Unlike a kernel, it may return a view."""
    helper = numba.njit(function, inline="always")
    helper.is_inlined = True
    return cast(Function, helper)


class _CompileListener(event.Listener):
    """Explains the wait when a kernel is not in the cache, and collects garbage less in it."""

    def __init__(self) -> None:
        self._thresholds: list[tuple[int, ...]] = []  # compilations nest, under numba's own lock

    def on_start(self, started: Any) -> None:
        self._thresholds.append(gc.get_threshold())
        if started.data["dispatcher"].py_func.__module__.startswith("edgeshot."):
            _say_compiling_once()
            gc.set_threshold(COMPILING_GC_THRESHOLD)

    def on_end(self, ended: Any) -> None:
        if self._thresholds:
            gc.set_threshold(*self._thresholds.pop())


@cache
def _say_compiling_once() -> None:
    log.info(
        "compiling for this processor, which can take 15 seconds, or minutes on a small"
        " board; later runs reuse the result"
    )


event.register("numba:compile", _CompileListener())
