"""Holding numpy's linear algebra to one thread.

The matrices are too small to gain from more, and more could change their rounding.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_lock = threading.Lock()  # guards the next two
_limit = ExitStack()  # closing it restores the previous number of threads
_holders = 0  # the callers that are now inside `one_thread`


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread inside the block.

    The limit applies to the whole process, so the first caller to enter sets it, and the last to
    leave lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
