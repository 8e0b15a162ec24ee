"""Remembering which unlabelled pictures a model has seen, so that none is learnt from twice."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from edgeshot.common.batches import BATCH
from edgeshot.images.job import Progress
from edgeshot.images.recipe import Recipe
from edgeshot.images.whole import features
from edgeshot.media.picture import WorkingPicture

MAX_REMEMBERED = 200_000  # the newest digests that are kept
SAME_POOL_SHARE = 0.9  # a pool with this share of the remembered pictures takes their place
NO_DIGESTS = np.empty(0, "<u8")


class Plan(NamedTuple):
    """What to do with a pool."""

    starts_afresh: bool  # whether earlier pools are first forgotten
    is_used: np.ndarray  # for each of its pictures
    remembered: np.ndarray  # the digests to keep afterwards


def digest_of(pixels: np.ndarray) -> int:
    """Return 64 bits of a picture, from which it cannot be rebuilt."""
    return int.from_bytes(
        hashlib.sha256(pixels.tobytes()).digest()[: NO_DIGESTS.itemsize], "little"
    )


def read(
    pictures: Iterator[WorkingPicture], count: int, recipe: Recipe, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return the features, (count, inputs), and the digests of `count` pictures.

    Only one batch of them is in memory at a time.
    """
    rows, digests = np.empty((count, recipe.inputs), np.float32), np.empty(count, NO_DIGESTS.dtype)
    for start in range(0, count, BATCH):
        batch, place = list(islice(pictures, BATCH)), slice(start, start + BATCH)
        rows[place] = features.of_pictures(np.stack([each.pixels for each in batch]), recipe)
        digests[place] = [each.digest for each in batch]
        progress((start + len(batch)) / count)
    return rows, digests


def plan(remembered: np.ndarray, pool: np.ndarray) -> Plan:
    """Learn afresh from a folder that has grown, and otherwise only from the new pictures."""
    starts_afresh = bool(len(remembered) and np.isin(remembered, pool).mean() >= SAME_POOL_SHARE)
    remembered = NO_DIGESTS if starts_afresh else remembered
    is_first_copy = np.isin(np.arange(len(pool)), np.unique(pool, return_index=True)[1])
    is_new = is_first_copy & ~np.isin(pool, remembered)
    return Plan(starts_afresh, is_new, np.concatenate([remembered, pool[is_new]])[-MAX_REMEMBERED:])
