"""Finding the background that keeps an example from its label, as a mistaken "nothing" does."""

from __future__ import annotations

from copy import deepcopy
from itertools import groupby
from typing import Any

from edgeshot.media.crop import Crop

MOST_TRIED = 12  # acts of ignoring, the newest first


def in_the_way(model: Any, example: Any, label: str, crop: Crop | None) -> list[int]:
    """The ids of each act of ignoring that silences it; or of all, if they only do together."""
    background = [each for each in model.examples() if each.label is None]

    def is_named_with(kept: list[int]) -> bool:
        trial = deepcopy(model)
        if gone := [each.id for each in background if each.id not in kept]:
            trial.remove(*gone)
        return bool(trial.predict(example, crop=crop).label == label)

    if not background or model.predict(example, crop=crop).label or not is_named_with([]):
        return []
    acts = [[each.id for each in act] for _, act in groupby(background, lambda each: each.added)]
    guilty = [each for act in acts[-MOST_TRIED:] if not is_named_with(act) for each in act]
    return guilty or [each.id for each in background]
