"""The protocol on Weizmann: draw clips for each class, test all others, take the closest label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from benchmarks.data import weizmann
from edgeshot import ActionRecognizer, Clip

FOUR = ("walk", "run", "bend", "wave1")  # the paper's classes
PEOPLE = 9
Split = dict[str, list[Clip]]


def split(seed: int, shots: int, labels: Sequence[str] = ()) -> tuple[Split, Split]:
    """Clips to enroll, in a random order of classes, and clips to test."""
    random, clips = np.random.default_rng(seed), weizmann()
    enrolled, tested = {}, {}
    for label in random.permutation(labels or list(clips)).tolist():
        shuffled = [clips[label][person] for person in random.permutation(PEOPLE)]
        enrolled[label], tested[label] = shuffled[:shots], shuffled[shots:]
    return enrolled, tested


def taught(examples: Split, **options: Any) -> ActionRecognizer:
    model = ActionRecognizer(**options)
    for label, clips in examples.items():
        model.enroll(label, *clips)
    return model


def recalls(
    model: ActionRecognizer, tested: Split, alter: Callable[[Clip], Clip] = lambda clip: clip
) -> dict[str, float]:
    return {
        label: float(np.mean([model.predict(alter(clip)).best == label for clip in clips]))
        for label, clips in tested.items()
    }


def mean(by_class: dict[str, float]) -> float:
    return float(np.mean(list(by_class.values())))


def random_draw(
    seed: int, shots: int, labels: Sequence[str], options: dict[str, Any]
) -> dict[str, float]:
    enrolled, tested = split(seed, shots, labels)
    return recalls(taught(enrolled, seed=seed, **options), tested)
