"""Teaching the network one meter's own digits, without letting it forget the drawn ones."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.meters import features, network, training_data
from edgeshot.meters.face import classified, views_of_cell
from edgeshot.meters.network import POSITIONS, offsets_from
from edgeshot.meters.reading import EARLY_OFFSET, HIGHEST_LAST_OFFSET, PLAY, blanks_in, combined
from edgeshot.synthetic.cells import HEIGHT, WIDTH, worn

# Training mixes distorted copies of the meter's cells with drawn ones, about which the network
# should go on saying what it said.
COPIES_A_CELL, MAX_COPIES, DRAWN = 40, 3000, 1500
EPOCHS, LEARNING_RATE = 4, 0.0004
MAX_SHIFT, MAX_ZOOM, MAX_TURN = 0.1, 0.12, 0.06  # along the row in cells; as a share; in radians
AT_REST_PRIOR = 0.02  # a typed digit that the network cannot see is taken to stand true

# An unlabelled cell is adopted if the network puts it this surely within PLAY of one position.
MIN_PSEUDO_LABEL_CONFIDENCE = 0.9
MAX_ADOPTED_A_DIGIT = 40


class LabelledCells(NamedTuple):
    """Cells of this meter, and where each one's drum stands."""

    cells: np.ndarray  # uint8, (cells, HEIGHT, WIDTH)
    positions: np.ndarray  # from 0 to 10

    @classmethod
    def joined(cls, parts: list[LabelledCells]) -> LabelledCells:
        empty = cls(np.empty((0, HEIGHT, WIDTH), np.uint8), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))


@cache
def prior() -> np.ndarray:
    """The weights that every reader starts with."""
    return np.load(network.PRIOR).astype(np.float32)


def of_reading(cells: np.ndarray, label: str) -> LabelledCells:
    """Return what a row's cells teach, given the reading that was typed for them."""
    probabilities, positions = _seen(cells, prior()), []
    signs = label.lstrip("-").rjust(len(cells), "0")
    zeros = len(signs) - len(signs.lstrip("0"))
    unlit = zeros if label.startswith("-") else min(zeros, len(blanks_in(probabilities, cells)))
    for place, (sign, right) in enumerate(zip(signs, [*signs[1:], None], strict=True)):
        highest = HIGHEST_LAST_OFFSET if right in (None, "9") else EARLY_OFFSET
        offsets, at_rest = offsets_from(int(sign)), training_data.target_at(int(sign))
        weights = (probabilities[place] + AT_REST_PRIOR * at_rest)[: len(POSITIONS)]
        weights = weights * ((offsets > -PLAY) & (offsets < highest))
        positions.append(int(sign) + np.average(offsets, weights=weights))
    return LabelledCells(cells[unlit:], np.array(positions)[unlit:])


def learnt(
    typed: LabelledCells, unlabelled: np.ndarray, seed: int
) -> tuple[np.ndarray, LabelledCells]:
    """Return weights trained from the prior, and the `unlabelled` cells that they adopted."""
    weights = _fine_tuned(typed, seed)
    if not len(unlabelled):
        return weights, LabelledCells.joined([])
    adopted = _adopted(unlabelled, weights)
    return _fine_tuned(LabelledCells.joined([typed, adopted]), seed), adopted


def _seen(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return (cells, OUTCOMES), from several views of each."""
    return np.concatenate([combined(classified(views_of_cell(each), weights)) for each in cells])


def _adopted(cells: np.ndarray, weights: np.ndarray) -> LabelledCells:
    """Of each digit's sure cells, take an even sample from the least sure to the surest."""
    probabilities = _seen(cells, weights)[:, : len(POSITIONS)]
    modes = POSITIONS[probabilities.argmax(axis=1)]
    offsets = offsets_from(modes)
    near = probabilities * (np.abs(offsets) < PLAY)
    confidence = near.sum(axis=1)
    positions = modes + (near * offsets).sum(axis=1) / confidence
    chosen = []
    for digit in range(10):
        own = np.flatnonzero(
            (np.rint(positions) % 10 == digit) & (confidence >= MIN_PSEUDO_LABEL_CONFIDENCE)
        )
        places = np.linspace(0, len(own) - 1, min(len(own), MAX_ADOPTED_A_DIGIT)).astype(int)
        chosen += own[np.argsort(confidence[own], kind="stable")][places].tolist()
    return LabelledCells(cells[chosen], positions[chosen])


def _fine_tuned(own: LabelledCells, seed: int) -> np.ndarray:
    if not len(own.cells):
        return prior()
    random = np.random.default_rng(seed)
    count = len(own.cells)
    picks = np.arange(max(min(COPIES_A_CELL * count, MAX_COPIES), count)) % count
    with one_thread():
        copies = features.of_cells(
            np.stack([_distorted(each, random) for each in own.cells[picks]])
        )
        targets = np.stack([training_data.target_at(each) for each in own.positions])[picks]
        rows, targets = map(np.concatenate, zip((copies, targets), _drawn(), strict=True))
        weights = network.trained(prior(), rows, targets, EPOCHS, LEARNING_RATE, random)
    return weights.astype(np.float16).astype(np.float32)  # as a model file holds them


@cache
def _drawn() -> tuple[np.ndarray, np.ndarray]:
    """The features of drawn cells, and what the prior says of them."""
    rows, _ = training_data.drawn(DRAWN, np.random.default_rng(1))
    return rows, network.probabilities(prior(), rows)


def _distorted(cell: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The cell is not shifted up or down, which would turn its drum."""
    shift, zoom, turn = random.uniform(-1, 1, 3) * (MAX_SHIFT, MAX_ZOOM, MAX_TURN)
    move = cv2.getRotationMatrix2D(((WIDTH - 1) / 2, (HEIGHT - 1) / 2), np.degrees(turn), 1 + zoom)
    move[0, 2] += shift * WIDTH
    moved = cv2.warpAffine(cell, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    return worn(moved / np.float32(255), np.ptp(cell) / 255, random)
