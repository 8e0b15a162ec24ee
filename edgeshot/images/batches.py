"""Any number of pictures, a bounded number at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from edgeshot.media.crop import Crop
from edgeshot.media.picture import Picture, working_picture

BATCH = 256


def batches(pictures: Iterable[Picture], crop: Crop | None, side: int) -> Iterator[np.ndarray]:
    """Each is uint8, pictures x side x side x 3."""
    working = (working_picture(picture, crop, side) for picture in pictures)
    while batch := list(islice(working, BATCH)):
        yield np.stack(batch)


def reservoir_sample(
    examples: Iterable[Any], most: int, random: np.random.Generator, hold: Callable[[Any], Any]
) -> list[Any]:
    """A fair sample, taken in one pass. `hold` gives what to keep of each."""
    kept: list[Any] = []
    for seen, example in enumerate(examples):
        if seen < most:
            kept.append(hold(example))
        elif (slot := random.integers(seen + 1)) < most:
            kept[slot] = hold(example)
    return kept
