"""Choosing the pictures whose labels would teach a model most."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import nlargest
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from edgeshot.images.job import Job
from edgeshot.media.picture import stretched

CANDIDATES = 256  # the most doubtful, among which it chooses, unless more questions are wanted
MOST_QUESTIONS = 1000
AT_ONCE, SKETCH_SIDE = 64, 12
HALVING_RANK = 4  # for each question: a picture this far down the order of doubt counts half


class Candidate(NamedTuple):
    doubt: float
    position: int  # among the pictures that were given
    view: np.ndarray


def _candidates(job: Job, views: Iterator[tuple[int, np.ndarray]]) -> Iterator[Candidate]:
    while some := list(islice(views, AT_ONCE)):
        doubts = job.doubts(job.answers(view for _, view in some).scores).tolist()
        yield from (Candidate(doubt, *each) for doubt, each in zip(doubts, some, strict=True))


def _sketch_of(view: np.ndarray) -> np.ndarray:
    """A few numbers, by which two pictures are known to be alike in any strength of light."""
    values = np.log(stretched(view, SKETCH_SIDE).ravel() + np.float32(16))
    return values - values.mean()


def chosen(job: Job, views: Iterator[tuple[int, np.ndarray]], count: int) -> list[int]:
    """Each is doubtful, stands for other doubtful pictures, and is unlike those before it.

    A view comes with its picture's position; of a picture's regions, the most doubtful counts. This
    is the greedy solution of a facility location, in which each picture counts by its doubt.
    """
    by_picture = groupby(_candidates(job, views), attrgetter("position"))
    worst_parts = (max(parts, key=attrgetter("doubt")) for _, parts in by_picture)
    best = nlargest(max(CANDIDATES, count), worst_parts, key=attrgetter("doubt"))
    if not best:
        return []
    sketches = np.array([_sketch_of(each.view) for each in best])
    squares = np.square(sketches).sum(axis=1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * sketches @ sketches.T, 0))
    weights = 0.5 ** (np.arange(len(best)) / (HALVING_RANK * count)) + 1e-9
    unanswered = np.full(len(best), np.median(distances) + 1e-3)
    picks: list[int] = []
    for _ in range(min(count, len(best))):
        gains = weights * (np.maximum(unanswered - distances, 0) @ weights)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        unanswered = np.minimum(unanswered, distances[picks[-1]])
    return [best[each].position for each in picks]
