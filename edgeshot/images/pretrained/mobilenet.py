"""MobileNetV3-Small up to its pooled features, as an ONNX graph.

The network is that of Howard et al., "Searching for MobileNetV3" (ICCV 2019), table 2. The weights'
names and shapes give all of it but the strides and the activations.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from edgeshot.images.graph.session import CPU, open_session
from edgeshot.images.graph.tracing import Graph, Tensor
from edgeshot.images.pretrained.weights import weights

MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)  # of ImageNet's RGB
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)
NORM_EPSILON = 1e-5
# Each stage's blocks, the stride of its first, and its activation.
STAGES = (
    (1, 2, "Relu"),
    (2, 2, "Relu"),
    (3, 2, "HardSwish"),
    (2, 1, "HardSwish"),
    (3, 2, "HardSwish"),
)


def pooled(rgb: Any) -> Any:
    """Turn RGB from 0 to 1, (pictures, 3, side, side), into (pictures, 576), or trace that."""
    if isinstance(rgb, Tensor):
        return _traced(rgb)
    return _runner(rgb.shape[-1])(np.ascontiguousarray(rgb))


@cache
def _runner(side: int) -> Callable[[np.ndarray], np.ndarray]:
    rgb = Tensor(Graph(), "rgb", np.zeros((1, 3, side, side), np.float32))
    model = rgb.graph.model(rgb, ["N", 3, side, side], {"pooled": _traced(rgb)})
    session = open_session(model.SerializeToString(), CPU, threads=1)
    return lambda batch: session.run(None, {"rgb": batch})[0]


def _traced(rgb: Tensor) -> Tensor:
    x = _apply("HardSwish", _conv((rgb - MEAN) / DEVIATION, "conv_stem", "bn1", stride=2))
    for stage, (blocks, stride, activation) in enumerate(STAGES):
        for block in range(blocks):
            x = _block(x, f"blocks.{stage}.{block}.", 1 if block else stride, activation)
    x = _apply("HardSwish", _conv(x, "blocks.5.0.conv", "blocks.5.0.bn1"))
    return _mean(x).reshape(-1, x.shape[1])


def _block(x: Tensor, name: str, stride: int, activation: str) -> Tensor:
    """An inverted residual: widen, filter each channel, reweigh the channels, and narrow again."""
    y, norms = x, iter(name + norm for norm in ("bn1", "bn2", "bn3"))
    is_widened = name + "conv_pwl.weight" in weights()  # all but the first block
    if is_widened:
        y = _apply(activation, _conv(y, name + "conv_pw", next(norms)))
    y = _apply(activation, _conv(y, name + "conv_dw", next(norms), stride))
    if name + "se.conv_reduce.weight" in weights():
        squeezed = _apply("Relu", _conv(_mean(y), name + "se.conv_reduce"))
        y = y * _apply("HardSigmoid", _conv(squeezed, name + "se.conv_expand"), alpha=1 / 6)
    y = _conv(y, name + ("conv_pwl" if is_widened else "conv_pw"), next(norms))
    return x + y if x.shape == y.shape else y


def _conv(x: Tensor, name: str, norm: str | None = None, stride: int = 1) -> Tensor:
    """A convolution with its own bias, or with the batch norm after it folded in."""
    known = weights()
    kernel = known[f"{name}.weight"]
    if norm:
        scale = known[f"{norm}.weight"] / np.sqrt(known[f"{norm}.running_var"] + NORM_EPSILON)
        kernel = kernel * scale.reshape(-1, 1, 1, 1)
        bias = known[f"{norm}.bias"] - scale * known[f"{norm}.running_mean"]
    else:
        bias = known[f"{name}.bias"]
    sample = np.zeros((1, len(kernel), *x.value[0, 0, ::stride, ::stride].shape), np.float32)
    return x.graph.node(
        "Conv",
        sample,
        x,
        x.graph.weights(kernel, shared_axes=(1, 2, 3)),
        bias,
        strides=[stride] * 2,
        pads=[kernel.shape[-1] // 2] * 4,
        group=x.shape[1] // kernel.shape[1],
    )


def _mean(x: Tensor) -> Tensor:
    return x.graph.node("GlobalAveragePool", x.value[:, :, :1, :1], x)


def _apply(operator: str, x: Tensor, **attributes: float) -> Tensor:
    return x.graph.node(operator, x.value, x, **attributes)
