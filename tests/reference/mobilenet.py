"""MobileNetV3-Small, row by row of table 2 in Howard et al., with no folding."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def relu(x):
    return np.maximum(x, 0)


def gate(x):
    return np.clip(x + 3, 0, 6) / 6


def swish(x):
    return x * gate(x)


# Each block's name, stride, activation, and whether it has squeeze-and-excite and a shortcut.
BLOCKS = [
    ("0.0", 2, relu, True, False),
    ("1.0", 2, relu, False, False),
    ("1.1", 1, relu, False, True),
    ("2.0", 2, swish, True, False),
    ("2.1", 1, swish, True, True),
    ("2.2", 1, swish, True, True),
    ("3.0", 1, swish, True, False),
    ("3.1", 1, swish, True, True),
    ("4.0", 2, swish, True, False),
    ("4.1", 1, swish, True, True),
    ("4.2", 1, swish, True, True),
]


def pooled(rgb, weights):
    def conv(x, name, stride=1):
        kernel = weights[f"{name}.weight"]
        pad = kernel.shape[-1] // 2
        padded = np.pad(x, ((0, 0), (pad, pad), (pad, pad)))
        patches = sliding_window_view(padded, kernel.shape[2:], (1, 2))[:, ::stride, ::stride]
        if name.endswith("dw"):
            return np.einsum("cyxij,cij->cyx", patches, kernel[:, 0])
        bias = weights.get(f"{name}.bias", np.zeros(1))
        return np.einsum("cyxij,ocij->oyx", patches, kernel) + bias[:, None, None]

    def norm(x, name):
        parts = "weight", "bias", "running_mean", "running_var"
        gain, bias, mean, variance = (weights[f"{name}.{part}"][:, None, None] for part in parts)
        return (x - mean) / np.sqrt(variance + 1e-5) * gain + bias

    x = ((rgb.T - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).T
    x = swish(norm(conv(x, "conv_stem", 2), "bn1"))
    for block, stride, activation, excites, has_shortcut in BLOCKS:
        at, first = f"blocks.{block}.", block == "0.0"
        y = x if first else activation(norm(conv(x, at + "conv_pw"), at + "bn1"))
        y = activation(norm(conv(y, at + "conv_dw", stride), at + ("bn1" if first else "bn2")))
        if excites:
            squeezed = relu(conv(y.mean((1, 2), keepdims=True), at + "se.conv_reduce"))
            y = y * gate(conv(squeezed, at + "se.conv_expand"))
        last, last_norm = ("conv_pw", "bn2") if first else ("conv_pwl", "bn3")
        x = norm(conv(y, at + last), at + last_norm) + (x if has_shortcut else 0)
    return swish(norm(conv(x, "blocks.5.0.conv"), "blocks.5.0.bn1")).mean((1, 2))
