"""The states that a model has been through, by which a chip's blob is matched to its export."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from edgeshot.store import NOTES, Contents

SEQUENCES = 1 << 32
NAME = f"{NOTES}lineage"


class State(NamedTuple):
    """A model as it stood between two changes."""

    checksum: int  # CRC-32 of all that it had learnt, and of its labels
    next_id: int  # examples with this id or a later one came after it
    sequence: int  # the changes before it, those made on a chip included


def newest_among(states: list[State], checksums: Container[int]) -> State | None:
    return next((state for state in reversed(states) if state.checksum in checksums), None)


def as_arrays(states: list[State]) -> dict[str, np.ndarray]:
    return {NAME: np.array(states, "<u4").reshape(-1, len(State._fields))}


def saved_in(contents: Contents) -> list[State]:
    return [State(*row) for row in contents.array(NAME, "<u4", (None, len(State._fields))).tolist()]
