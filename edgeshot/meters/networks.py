"""The networks that ship with the package, and asking them about any box of a photo.

`tools/meters` draws their meters and trains them.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgeshot.kernels.layout import dtype_of, tables_in
from edgeshot.meters.boxes import Box, as_photo
from edgeshot.meters.kernels import outputs as o
from edgeshot.meters.kernels import seeing
from edgeshot.meters.kernels.state import Seeing
from edgeshot.nets.state import Network

READER_FILE, SPOTTER_FILE = (Path(__file__).with_name(f"{n}.npz") for n in ("reader", "spotter"))
POSITIONS = np.arange(o.POSITIONS) / o.STEPS  # in digits
NEARBY = np.abs((np.arange(o.POSITIONS) - np.arange(o.POSITIONS)[:, None] + 50) % 100 - 50) <= 3
AT_REST = 0.25  # a digit is whole within this


def offsets_from(digits: np.ndarray) -> np.ndarray:
    """(digits, positions): how far each position is past each of them, from -5 to 5."""
    return (POSITIONS - digits[:, None] + 5) % 10 - 5


OFFSETS = offsets_from(np.arange(10))


@cache
def _arrays(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as arrays:
        return dict(arrays)


def shipped(file: Path = READER_FILE) -> Network:
    return Network(*(_arrays(file)[name] for name in Network._fields))


def drawn_features() -> np.ndarray:
    """Of some drawn cells, as the last layer for digits sees them."""
    return _arrays(READER_FILE)["drawn"]


def new_seeing(parts: int) -> Seeing:
    return tables_in(Seeing, np.zeros((), dtype_of(Seeing, {"PARTS_AND_SPARE": parts + 1})))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Of a network's outcomes, along the last axis."""
    odds = np.exp2((logits - logits.max(axis=-1, keepdims=True)) / o.LOGIT_STEPS)
    return odds / odds.sum(axis=-1, keepdims=True)


class Seen(NamedTuple):
    """What a network says of some boxes."""

    outputs: np.ndarray  # float32, (boxes, OUTPUTS)

    @property
    def outcomes(self) -> np.ndarray:
        return softmax(self.outputs[:, : o.OUTCOMES])

    @property
    def fit(self) -> np.ndarray:
        return self.outputs[:, o.FIT : o.FIT + 4] / o.FIT_STEPS

    def digits(self, play: float = AT_REST) -> np.ndarray:
        """The probability that each is within `play` of each digit, (boxes, 10)."""
        return self.outcomes[:, : o.POSITIONS] @ (np.abs(OFFSETS) < play).T

    def sureness(self) -> np.ndarray:
        """The probability that each is near some one position, at rest or not."""
        positions = self.outcomes[:, : o.POSITIONS]
        return np.max(positions @ NEARBY, axis=1)


class Viewer:
    """One photo before the networks."""

    def __init__(self, pixels: np.ndarray, network: Network) -> None:
        self.pixels, self.photo = pixels, as_photo(pixels)
        self.network, self._work = network, new_seeing(0)

    def point(self, x: float, y: float) -> complex:
        """From fractions of its width and its height."""
        return complex(x, y * len(self.pixels) / self.photo.width)

    def fractions(self, point: complex) -> tuple[float, float]:
        return point.real, point.imag * self.photo.width / len(self.pixels)

    def cells(self, boxes: Iterable[Box], strongest: int = 0) -> Seen:
        return Seen(np.array([self._after(o.CHANGE_LAYERS, box, strongest) for box in boxes]))

    def features(self, box: Box) -> np.ndarray:
        """Of a cell, as its last layer sees them."""
        return self._after(o.CHANGE_LAYERS - 1, box, 0)

    def dials(self, boxes: Iterable[Box]) -> Seen:
        starts = (seeing.run_on_dial(self.network, self.photo, b.pose, self._work) for b in boxes)
        return Seen(
            np.array([self._work.memory[at : at + o.OUTPUTS].astype("f4") for at in starts])
        )

    def _after(self, layers: int, box: Box, strongest: int) -> np.ndarray:
        at = seeing.run_on_cell(self.network, self.photo, box.pose, strongest, layers, self._work)
        return self._work.memory[at : at + self.network.layers[layers - 1]["outputs"]].astype("f4")
