"""Teaching the network one meter's own digits, without letting it forget the drawn ones.

Only its last layer learns. A head is that layer's outcomes: float, (OUTCOMES, features + 1), in
steps of a logit, with the bias last.
"""

from __future__ import annotations

import zlib
from functools import cache
from math import log
from typing import NamedTuple

import cv2
import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.kernels.integers import LARGEST_INT8
from edgeshot.meters import networks
from edgeshot.meters.boxes import Box
from edgeshot.meters.kernels import outputs as o
from edgeshot.meters.kernels import settling
from edgeshot.meters.kernels.sampling import contrast_of
from edgeshot.meters.networks import OFFSETS, POSITIONS, Viewer, offsets_from, softmax
from edgeshot.meters.row import CELL_HEIGHT, CELL_WIDTH
from edgeshot.nets.state import SCALE_BITS, Network

# Training mixes distorted copies of the meter's cells with drawn ones, about which the network
# should go on saying what it said.
COPIES_A_CELL, MAX_COPIES = 40, 3000
STEPS, LEARNING_RATE, MOMENTUM = 150, 1.0, 0.9
STIFFNESS = 3e-4  # how hard the head is held to the shipped one
MAX_SHIFT, MAX_ZOOM, MAX_TURN = 0.1, 0.12, 0.06  # along the row in cells; as a share; in radians
MAX_BLUR, MAX_NOISE = 1.5, 0.05  # in pixels; and as a share of the cell's range
TARGET_SPREAD = 0.06  # in digits: a position's neighbours are partly right too
AT_REST_PRIOR = 0.02  # a typed digit that the network cannot see is taken to stand true

# An unlabelled cell is adopted if the network puts it this surely within PLAY of one position.
MIN_PSEUDO_LABEL_CONFIDENCE = 0.9
MAX_ADOPTED_A_DIGIT = 40
PLAY = settling.DRUM_PLAY / settling.WHOLE
WHOLE_CELL = Box(0.5 + 0.5j * CELL_HEIGHT / CELL_WIDTH, 1, 1j * CELL_HEIGHT / CELL_WIDTH)


class LabelledCells(NamedTuple):
    """Cells of this meter, and where each one's drum stands."""

    cells: np.ndarray  # uint8, (cells, CELL_HEIGHT, CELL_WIDTH)
    positions: np.ndarray  # from 0 to 10

    @classmethod
    def joined(cls, parts: list[LabelledCells]) -> LabelledCells:
        empty = cls(np.empty((0, CELL_HEIGHT, CELL_WIDTH), np.uint8), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))


def _head_tables(network: Network) -> tuple[np.ndarray, ...]:
    """Views of its weights, biases and scales."""
    layer = network.layers[o.CHANGE_LAYERS - 1]
    weights = network.weights[layer["first_weight"] :][: o.OUTCOMES * layer["channels"]]
    outputs = slice(layer["first_output"], layer["first_output"] + o.OUTCOMES)
    return weights.reshape(o.OUTCOMES, -1), network.biases[outputs], network.scales[outputs]


@cache
def prior() -> np.ndarray:
    """The head that every reader starts with."""
    weights, biases, scales = _head_tables(networks.shipped())
    return np.asarray(np.c_[weights, biases] * (scales[:, None] / (1 << SCALE_BITS)), np.float32)


@cache
def prior_checksum() -> int:
    """A head suits only the network that it was learnt on."""
    return zlib.crc32(networks.shipped().weights.data)


def network_with(head: np.ndarray | None) -> Network:
    if head is None:
        return networks.shipped()
    network = Network(*(table.copy() for table in networks.shipped()))
    weights, biases, scales = _head_tables(network)
    steps = np.maximum(np.abs(head[:, :-1]).max(axis=1).astype(float), 1e-3) / LARGEST_INT8
    weights[:], biases[:] = np.rint(head[:, :-1] / steps[:, None]), np.rint(head[:, -1] / steps)
    scales[:] = np.rint(steps * (1 << SCALE_BITS))
    return network


def outcomes_of(cells: np.ndarray, network: Network) -> np.ndarray:
    """Of one row's cells, or of one cell: (cells, OUTCOMES)."""
    strongest = max(
        contrast_of(cv2.resize(c, (o.CELL_COLUMNS, o.CELL_ROWS), interpolation=cv2.INTER_AREA))
        for c in cells
    )
    return np.concatenate(
        [Viewer(c, network).cells([WHOLE_CELL], strongest).outcomes for c in cells]
    )


def _targets_at(positions: np.ndarray) -> np.ndarray:
    weights = np.exp(-np.square(offsets_from(positions) / TARGET_SPREAD) / 2).round(6)
    return np.pad(
        weights / weights.sum(axis=1, keepdims=True), ((0, 0), (0, o.OUTCOMES - o.POSITIONS))
    )


def of_reading(cells: np.ndarray, label: str, parts: int) -> LabelledCells:
    """Return what a row's cells teach, given the reading that was typed for its `parts`."""
    if not len(cells):
        return LabelledCells.joined([])
    outcomes, positions = outcomes_of(cells, networks.shipped()), []
    signs = label.lstrip("-").rjust(parts, "0")
    zeros = min(len(signs) - len(signs.lstrip("0")), len(cells) - 1)
    blanks = int(np.cumprod(outcomes[:, o.BLANK] > 0.5).sum())
    unlit = zeros if label.startswith("-") else min(zeros, blanks)
    for place, sign in enumerate(signs[: len(cells)]):
        may_turn_on = place == len(cells) - 1 or signs[place + 1] == "9"
        highest = settling.WHOLE if may_turn_on else settling.EARLY_OFFSET
        offsets, at_rest = OFFSETS[int(sign)], _targets_at(np.array([int(sign)]))[0]
        weights = (outcomes[place] + AT_REST_PRIOR * at_rest)[: o.POSITIONS]
        weights = weights * ((offsets > -PLAY) & (offsets < highest / settling.WHOLE))
        positions.append(int(sign) + np.average(offsets, weights=weights))
    return LabelledCells(cells[unlit:], np.array(positions)[unlit:])


def contradiction(cells: np.ndarray, label: str, parts: int, network: Network) -> str | None:
    """The digits that a row surely shows, if one is not the typed digit or on its way from that."""
    if not len(cells):
        return None
    chances = outcomes_of(cells, network)[:, : o.POSITIONS] @ (np.abs(OFFSETS) < PLAY).T
    typed = np.array([int(each) for each in label.lstrip("-").rjust(parts, "0")[: len(cells)]])
    is_other = (chances.argmax(axis=1) - typed) % 10 > (np.arange(len(cells)) == len(cells) - 1)
    if chances.max(axis=1).min() >= MIN_PSEUDO_LABEL_CONFIDENCE and is_other.any():
        return "".join(map(str, chances.argmax(axis=1)))
    return None


def learnt(
    typed: LabelledCells, unlabelled: np.ndarray, seed: int
) -> tuple[np.ndarray | None, LabelledCells]:
    """Return a head trained from the prior, or None for that itself; and the cells it adopted."""
    head = _fine_tuned(typed, seed)
    if not len(unlabelled):
        return head, LabelledCells.joined([])
    adopted = _adopted(unlabelled, network_with(head))
    return _fine_tuned(LabelledCells.joined([typed, adopted]), seed), adopted


def _adopted(cells: np.ndarray, network: Network) -> LabelledCells:
    """Of each digit's sure cells, take an even sample from the least sure to the surest."""
    probabilities = np.concatenate([outcomes_of(cell[None], network) for cell in cells])[
        :, : o.POSITIONS
    ]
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


def _fine_tuned(own: LabelledCells, seed: int) -> np.ndarray | None:
    """Gradient descent with momentum on the cross-entropy, with the features whitened."""
    if not (count := len(own.cells)):
        return None
    random = np.random.default_rng(seed)
    picks = np.arange(max(min(COPIES_A_CELL * count, MAX_COPIES), count)) % count
    copies = np.array([_distorted(each, random) for each in own.cells[picks]])
    features = np.pad(np.r_[copies, networks.drawn_features()], ((0, 0), (0, 1)), constant_values=1)
    with one_thread():
        before = features @ prior().T
        targets = np.r_[_targets_at(own.positions)[picks], softmax(before[len(copies) :])]
        spreads, axes = np.linalg.eigh(features.T.astype(float) @ features / len(before))
        whitening, targets = (axes / np.sqrt(spreads + 1)).astype("f4"), targets.astype("f4")
        white, nat = features @ whitening, o.LOGIT_STEPS / log(2)
        change, velocity = np.zeros((2, white.shape[1], o.OUTCOMES), np.float32)
        for _ in range(STEPS):
            error = softmax(before + nat * (white @ change)) - targets
            velocity = MOMENTUM * velocity + white.T @ error / len(white) + STIFFNESS * change
            change -= LEARNING_RATE * velocity
        head = prior() + nat * (whitening @ change).T
    return head.astype(np.float16)  # as a model file holds it


def _distorted(cell: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The features of a worn copy. It is not shifted up or down, which would turn its drum."""
    shift, zoom, turn = random.uniform(-1, 1, 3) * (MAX_SHIFT, MAX_ZOOM, MAX_TURN)
    change = (1 + zoom) * np.exp(1j * turn)
    box = Box(WHOLE_CELL.centre + shift, WHOLE_CELL.across * change, WHOLE_CELL.down * change)
    blurred = cv2.GaussianBlur(cell, (0, 0), random.uniform(0.1, MAX_BLUR))
    noise = random.normal(0, MAX_NOISE * random.random() * np.ptp(cell), cell.shape)
    return Viewer(np.clip(blurred + noise, 0, 255).astype(np.uint8), networks.shipped()).features(
        box
    )
