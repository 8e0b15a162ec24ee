"""Reading any number of pictures in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

BATCH = 256  # pictures


def stacked(pictures: Iterable[np.ndarray], most: int = BATCH) -> Iterator[np.ndarray]:
    """Yield working pictures in batches of up to so many."""
    working = iter(pictures)
    while batch := list(islice(working, most)):
        yield np.stack(batch)


def reservoir_sample(
    examples: Iterable[Any], limit: int, random: np.random.Generator, hold: Callable[[Any], Any]
) -> list[Any]:
    """Return a uniform random sample of at most `limit` examples, taken in one pass.

    Each chosen example goes through `hold`, which returns the form in which to keep it.
    """
    kept: list[Any] = []
    for index, example in enumerate(examples):
        if index < limit:
            kept.append(hold(example))
        elif (slot := random.integers(index + 1)) < limit:
            kept[slot] = hold(example)
    return kept
