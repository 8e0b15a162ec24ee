"""What training the package's networks shares: an optimiser, and rounding to `edgeshot.nets`."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from edgeshot.kernels.integers import LARGEST_INT8
from edgeshot.kernels.layout import dtype_of
from edgeshot.nets.state import SCALE_BITS, Layer

WEIGHT_DECAY, MOMENTUM = 0.05, 0.95
CLIPPED_SHARE = 1e-4  # of a layer's outputs, which int8 does not reach


def block(
    inputs: int, outputs: int, kernel: tuple[int, int], stride: int, pad: tuple[int, int]
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, pad, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def folded(trained: nn.Module) -> nn.Conv2d:
    """A `block`'s convolution, with its normalisation."""
    convolution, normalisation, _ = trained.children()
    return nn.utils.fuse_conv_bn_eval(convolution, normalisation)


class Muon(torch.optim.Optimizer):
    """Jordan's optimiser, for kernels of any shape: momentum, made orthogonal by Newton-Schulz."""

    def step(self) -> None:
        for group in self.param_groups:
            for weights in group["params"]:
                velocity = self.state[weights].setdefault("velocity", torch.zeros_like(weights))
                velocity.lerp_(weights.grad, 1 - MOMENTUM)
                update = weights.grad.lerp(velocity, MOMENTUM).flatten(1).bfloat16()
                update /= update.norm() + 1e-7
                for _ in range(5):
                    square = update @ update.T
                    update = 3.4445 * update + (2.0315 * square @ square - 4.775 * square) @ update
                size = 0.2 * update.shape[1] ** 0.5  # about that of Adam's steps
                weights.data.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weights.data.add_(update.reshape(weights.shape), alpha=-group["lr"] * size)


def optimisers_for(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for each `block`'s kernel, and Adam for the rest. Set their `lr` before each step."""
    kernels = [w for name, w in network.named_parameters() if name.endswith(".0.weight")]
    others = [w for name, w in network.named_parameters() if not name.endswith(".0.weight")]
    return [Muon(kernels, {"lr": 0}), torch.optim.AdamW(others, weight_decay=0)]


class Rounding:
    """Builds the tables of `nets.state.Network`, a layer at a time."""

    def __init__(self) -> None:
        self.unit = 1.0  # what one step of the next layer's input is worth
        self._layers: list[tuple[int, ...]] = []
        self._biases, self._scales, self._weights = np.zeros(0), np.zeros(0), np.zeros(0)

    def add(
        self,
        layer: nn.Conv2d,
        values: Tensor,
        *,
        is_head: bool = False,
        is_pooled: bool = False,
        unit: float | None = None,
    ) -> Tensor:
        """Returns its outputs for some sample `values`. They set its range, unless `unit` does."""
        shape = *values.shape[2:], values.shape[1], *layer.kernel_size, *map(int, layer.padding)
        least, starts = -LARGEST_INT8 * is_head, (len(self._weights), len(self._biases))
        self._layers.append(
            (*shape, layer.stride[0], layer.out_channels, least, is_pooled, *starts)
        )

        values = layer(values) if is_head else layer(values).relu()
        values = values.amax(2, keepdim=True) if is_pooled else values
        unit = unit or float(np.quantile(values.abs().numpy(), 1 - CLIPPED_SHARE)) / LARGEST_INT8

        kernels = layer.weight.permute(0, 2, 3, 1).flatten(1).numpy()
        steps = np.maximum(np.abs(kernels).max(axis=1), 1e-4) / LARGEST_INT8
        self._weights = np.append(self._weights, kernels / steps[:, None])
        self._biases = np.append(self._biases, np.asarray(layer.bias) / (steps * self.unit))
        self._scales = np.append(self._scales, steps * self.unit / unit * (1 << SCALE_BITS))
        self.unit = unit
        return values

    def tables(self) -> dict[str, np.ndarray]:
        return {
            "layers": np.array(self._layers, dtype_of(Layer)),
            "biases": np.rint(self._biases).astype("<i4"),
            "scales": np.rint(self._scales).astype("<i4"),
            "weights": np.rint(self._weights).astype("i1"),
        }
