"""The network that ships with the package. `tools/gestures` draws its people and trains it."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

from edgeshot.nets.state import Network

FILE = Path(__file__).with_name("network.npz")


@cache
def _arrays() -> dict[str, np.ndarray]:
    with np.load(FILE) as arrays:
        return dict(arrays)


def tables() -> Network:
    return Network(*(_arrays()[name] for name in Network._fields))


def chores() -> np.ndarray:
    """Its embeddings of drawn daily life, one a row."""
    return _arrays()["chores"]


def size_bytes() -> int:
    return sum(array.nbytes for array in _arrays().values())
