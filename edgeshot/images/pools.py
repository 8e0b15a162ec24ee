"""Remembering which unlabelled pictures a model has seen, so that none is learnt from twice."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from edgeshot.images import features
from edgeshot.images.classes import Progress
from edgeshot.images.recipe import Recipe

MAX_REMEMBERED = 200_000  # the newest digests that are kept
SAME_POOL_SHARE = 0.9  # a pool with this share of the remembered pictures takes their place
NO_DIGESTS = np.empty(0, "<u8")


class Plan(NamedTuple):
    """What to do with a pool."""

    starts_afresh: bool  # whether earlier pools are first forgotten
    is_used: np.ndarray  # for each of its pictures
    remembered: np.ndarray  # the digests to keep afterwards


def read(
    batches: Iterable[np.ndarray], count: int, recipe: Recipe, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return the features, (count, inputs), and digests of batches with `count` pictures in all.

    Only one batch is in memory at a time.
    """
    rows, digests = np.empty((count, recipe.inputs), np.float32), np.empty(count, NO_DIGESTS.dtype)
    filled = 0
    for batch in batches:
        rows[filled : filled + len(batch)] = features.of_pictures(batch, recipe)
        digests[filled : filled + len(batch)] = _digests_of(batch)
        filled += len(batch)
        progress(filled / count)
    return rows, digests


def _digests_of(pictures: np.ndarray) -> np.ndarray:
    """Return 64 bits for each working picture, from which it cannot be rebuilt."""
    digests = (hashlib.sha256(each.tobytes()).digest()[: NO_DIGESTS.itemsize] for each in pictures)
    return np.frombuffer(b"".join(digests), NO_DIGESTS.dtype)


def plan(remembered: np.ndarray, pool: np.ndarray) -> Plan:
    """Learn afresh from a folder that has grown, and otherwise only from the new pictures."""
    if len(remembered) and np.isin(remembered, pool).mean() >= SAME_POOL_SHARE:
        return Plan(True, np.ones(len(pool), bool), pool)
    is_new = ~np.isin(pool, remembered)
    return Plan(False, is_new, np.concatenate([remembered, pool[is_new]])[-MAX_REMEMBERED:])
