"""Accuracy on Weizmann: the paper's method, the default, and what the default survives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np

from benchmarks.data import heads_right, weizmann
from benchmarks.harness import arguments, percent, print_table, run_draws
from benchmarks.weizmann import FOUR, PEOPLE, mean, random_draw, recalls, split, taught
from edgeshot import Clip
from edgeshot.actions.recipe import Recipe

ROWS: dict[str, tuple[int, tuple[str, ...], dict[str, Any]]] = {
    "`paper`, 4 classes, 1 clip": (1, FOUR, {"recipe": "paper"}),
    "`paper`, 10 classes, 1 clip": (1, (), {"recipe": "paper"}),
    "default, 4 classes, 1 clip": (1, FOUR, {}),
    "default, 10 classes, 1 clip": (1, (), {}),
    "the same, dictionary frozen": (1, (), {"recipe": Recipe(passes=0)}),
    "the same, `--board stm32f411`": (1, (), {"budget": "stm32f411"}),
    "default, 10 classes, 5 clips": (5, (), {}),
}


def each_frame(change: Callable[[np.ndarray], np.ndarray]) -> Callable[[Clip], Clip]:
    return lambda clip: Clip([change(frame) for frame in clip.frames], clip.fps)


def zoomed(factor: float) -> Callable[[Clip], Clip]:
    """About the frame's centre, in a frame of the same size."""

    def zoom(frame: np.ndarray) -> np.ndarray:
        size = frame.shape[::-1]
        matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0, factor)
        return cv2.warpAffine(frame, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    return each_frame(zoom)


def mirrored(clip: Clip) -> Clip:
    return Clip(clip.frames[:, :, ::-1], clip.fps)


CHANGES: dict[str, Callable[[Clip], Clip]] = {
    "at twice the resolution": each_frame(lambda frame: cv2.resize(frame, None, fx=2, fy=2)),
    "at half the frame rate": lambda clip: Clip(clip.frames[::2], clip.fps / 2),
    "30% darker": each_frame(lambda frame: cv2.convertScaleAbs(frame, alpha=0.7)),
    "with the actor 25% larger": zoomed(1.25),
    "with the actor 25% smaller": zoomed(0.75),
}


def changed_draw(seed: int) -> dict[str, float]:
    enrolled, tested = split(seed, 1)
    model = taught(enrolled, seed=seed)
    return {name: mean(recalls(model, tested, change)) for name, change in CHANGES.items()}


def person_draw(person: int) -> float:
    clips = weizmann()
    model = taught({label: [clips[label][person]] for label in clips}, seed=person)
    others = {label: clips[label][:person] + clips[label][person + 1 :] for label in clips}
    return mean(recalls(model, others))


def order_draw(seed: int) -> tuple[float, float]:
    """The recall of two classes when each is enrolled first, and when each is enrolled last."""
    enrolled, tested = split(seed, 1)
    one, *_, other = enrolled
    ends = {label: tested[label] for label in (one, other)}
    forwards = recalls(taught(enrolled, seed=seed), ends)
    backwards = recalls(taught(dict(reversed(enrolled.items())), seed=seed), ends)
    return (forwards[one] + backwards[other]) / 2, (backwards[one] + forwards[other]) / 2


def twins_draw(seed: int, among_others: bool) -> float:
    """The share of other people's crossings that get the opposite direction's label.

    One person enrolls half of a crossing as "right", and the other half, mirrored, as "left".
    """
    gait = ("walk", "run", "side", "skip", "jump")[seed % 5]
    enrolled, tested = split(seed, 1)
    first, *others = (
        c if heads_right(c) else mirrored(c) for c in enrolled.pop(gait) + tested[gait]
    )
    right, left = (Clip(half) for half in np.array_split(first.frames, 2))
    twins = {"right": [right], "left": [mirrored(left)]}
    model = taught((enrolled if among_others else {}) | twins, seed=seed)
    return mean(recalls(model, {"left": others, "right": [mirrored(clip) for clip in others]}))


def rows(draws: int) -> Iterator[tuple[str, str]]:
    for index, (name, settings) in enumerate(ROWS.items()):
        results = run_draws(random_draw, draws, *settings)
        yield name, percent(map(mean, results))
        for label in FOUR if index == 0 else ():
            yield f"... {label}", percent(result[label] for result in results)
    yield "default, one person enrolls (each of the 9)", percent(run_draws(person_draw, PEOPLE))
    first, last = np.transpose(run_draws(order_draw, draws))
    yield "a class enrolled first", percent(first)
    yield "the same class enrolled last", percent(last)
    changed = run_draws(changed_draw, draws)
    for name in CHANGES:
        yield f"10 classes, 1 clip, tested {name}", percent(result[name] for result in changed)
    yield "left taken for right, the two alone", percent(run_draws(twins_draw, draws, False))
    yield "left taken for right, among 9 other classes", percent(run_draws(twins_draw, draws, True))


def main() -> None:
    draws = arguments(__doc__, 50).parse_args().draws
    print_table([f"{draws} draws", "%"], rows(draws))


if __name__ == "__main__":
    main()
