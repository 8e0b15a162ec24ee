"""Round a trained network to int8, and write it with its view of drawn daily life.

python -m tools.gestures.export build/gestures.pt
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor

from edgeshot.actions.network import FILE
from edgeshot.kernels.integers import LARGEST_INT8
from tools.gestures.filming import film
from tools.gestures.movements import chore, gait, handiwork, movement
from tools.gestures.network import Network
from tools.networks import Rounding, folded

SAMPLE_TAKES, SEED = 400, 1000
# The takes whose embeddings stand for daily life. With fidgets, they foretold real homes less well.
DAILY_LIFE = [chore] * 352 + [handiwork] * 176 + [gait] * 112


def quantised(network: Network, planes: Tensor) -> dict[str, np.ndarray]:
    """The tables of `nets.state.Network`. The sample `planes` set each layer's range."""
    rounding, values = Rounding(), planes.flatten(0, 1).permute(0, 3, 1, 2).float()
    for block in network.each_step:
        values = rounding.add(folded(block), values)
    values = values.reshape(*planes.shape[:2], 1, -1).permute(0, 3, 1, 2)
    for block in network.over_time:
        values = rounding.add(folded(block), values, is_pooled=block is network.over_time[-1])
    rounding.add(network.vector, rounding.add(folded(network.pooled), values), is_head=True)
    return rounding.tables()


def main() -> None:
    random, network = np.random.default_rng(SEED), Network().eval()
    network.load_state_dict(torch.load(sys.argv[1]))
    planes = np.array([film(movement(random), random).planes for _ in range(SAMPLE_TAKES)])
    daily = np.array([film(family(random), random).planes for family in DAILY_LIFE])
    with torch.no_grad():
        tables: dict[str, Any] = quantised(network, torch.from_numpy(planes))
        chores = network(torch.from_numpy(daily).float())[0].numpy()
    np.savez(FILE, chores=np.rint(LARGEST_INT8 * chores).astype("i1"), **tables)


if __name__ == "__main__":
    main()
