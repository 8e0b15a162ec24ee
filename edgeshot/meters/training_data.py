"""Drawn cells with their right outcomes, which every reader's network is trained on."""

from __future__ import annotations

import numpy as np

from edgeshot.meters import features
from edgeshot.meters.network import BLANK, JUNK, MINUS, OUTCOMES, POSITIONS, offsets_from
from edgeshot.synthetic import cells

# The shares of the drawn cells.
KINDS = {"still": 0.42, "turning": 0.3, "display": 0.16, " ": 0.03, "-": 0.01, "junk": 0.08}
STILL_SPREAD = 0.1  # the standard deviation of a drum at rest, in digits
TARGET_SPREAD = 0.06  # a position's neighbours are partly right too


def target_at(position: float) -> np.ndarray:
    """Return the outcomes' right probabilities for a drum at `position`, (OUTCOMES,)."""
    target = np.zeros(OUTCOMES, np.float32)
    weights = np.exp(-np.square(offsets_from(position) / TARGET_SPREAD) / 2).round(6)
    target[: len(POSITIONS)] = weights / weights.sum()
    return target


def drawn_cell(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return a cell of a random kind, and its target."""
    kind, digit = random.choice(list(KINDS), p=list(KINDS.values())), int(random.integers(10))
    if kind in ("still", "turning"):
        position = digit + (random.normal(0, STILL_SPREAD) if kind == "still" else random.random())
        return cells.drum(position, random), target_at(position)
    if kind == "display":
        return cells.display(str(digit), random), target_at(digit)
    target = np.zeros(OUTCOMES, np.float32)
    target[{" ": BLANK, "-": MINUS, "junk": JUNK}[kind]] = 1
    return cells.junk(random) if kind == "junk" else cells.display(kind, random), target


def drawn(count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the targets of `count` drawn cells, and then of their negatives."""
    pictures, targets = map(np.stack, zip(*(drawn_cell(random) for _ in range(count)), strict=True))
    return features.of_cells(np.concatenate([pictures, ~pictures])), np.tile(targets, (2, 1))
