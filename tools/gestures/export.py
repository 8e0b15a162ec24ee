"""Round a trained network to int8, and write it with its view of drawn daily life.

python -m tools.gestures.export build/gestures.pt
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from edgeshot.actions.network import FILE
from edgeshot.kernels.integers import LARGEST_INT8
from edgeshot.kernels.layout import dtype_of
from edgeshot.nets.state import SCALE_BITS, Layer
from tools.gestures.filming import film
from tools.gestures.movements import chore, gait, handiwork, movement
from tools.gestures.network import Network

SAMPLE_TAKES, SEED = 400, 1000
CLIPPED_SHARE = 1e-4  # of a layer's outputs, which int8 does not reach
# The takes whose embeddings stand for daily life. With fidgets, they foretold real homes less well.
DAILY_LIFE = [chore] * 352 + [handiwork] * 176 + [gait] * 112


def _folded(block: nn.Sequential) -> nn.Conv2d:
    return nn.utils.fuse_conv_bn_eval(block[0], block[1])


def quantised(network: Network, planes: Tensor) -> dict[str, np.ndarray]:
    """The tables of `nets.state.Network`. The sample `planes` set each layer's range."""
    blocks = [*network.each_step, *network.over_time, network.pooled]
    convolutions = [*map(_folded, blocks), network.vector]
    values, unit = planes.flatten(0, 1).permute(0, 3, 1, 2).float(), 1.0
    layers, biases, scales, weights = [], np.zeros(0), np.zeros(0), np.zeros(0)
    for index, each in enumerate(convolutions):
        is_head, is_pooled = each is convolutions[-1], index == len(blocks) - 2
        if index == len(network.each_step):
            values = values.reshape(*planes.shape[:2], 1, -1).permute(0, 3, 1, 2)
        shape = *values.shape[2:], values.shape[1], *each.kernel_size, *each.padding
        least, starts = -LARGEST_INT8 * is_head, (len(weights), len(biases))
        layers.append((*shape, each.stride[0], each.out_channels, least, is_pooled, *starts))

        values = each(values) if is_head else each(values).relu()
        values = values.amax(2, keepdim=True) if is_pooled else values
        next_unit = float(np.quantile(values.abs().numpy(), 1 - CLIPPED_SHARE)) / LARGEST_INT8

        kernels = each.weight.permute(0, 2, 3, 1).flatten(1).numpy()
        steps = np.abs(kernels).max(axis=1) / LARGEST_INT8
        weights = np.append(weights, kernels / steps[:, None])
        biases = np.append(biases, each.bias.numpy() / (steps * unit))
        scales = np.append(scales, steps * unit / next_unit * (1 << SCALE_BITS))
        unit = next_unit
    return {
        "layers": np.array(layers, dtype_of(Layer)),
        "biases": np.rint(biases).astype("<i4"),
        "scales": np.rint(scales).astype("<i4"),
        "weights": np.rint(weights).astype("i1"),
    }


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
