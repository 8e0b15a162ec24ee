"""Running a network's layers, in one buffer whose two ends take turns as input and output."""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.annotations import tuned
from edgeshot.kernels.integers import LARGEST_INT8, clamp, copy, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.nets.state import OUTPUTS_AT_ONCE, SCALE_BITS, Layer, Network, Sums, Values


@kernel
def run(network: Network, first: int, end: int, memory: Values, patch: Values, sums: Sums) -> int:
    """Run some layers on the values at the start of `memory`. Returns where their output starts.

    `memory` holds any layer's input and output together, and `patch` the values under any kernel.
    """
    source = 0
    for index in range(first, end):
        layer = network.layers[index]
        places = 1 if layer.is_pooled else _output_rows(layer) * _output_columns(layer)
        target = 0 if source else len(memory) - places * layer.outputs
        _convolve(network, layer, memory[source:], memory[target:], patch, sums)
        source = target
    return source


@kernel
def _output_rows(layer: Layer) -> int:
    return (layer.rows + 2 * layer.padding_rows - layer.kernel_rows) // layer.stride + 1


@kernel
def _output_columns(layer: Layer) -> int:
    return (layer.columns + 2 * layer.padding_columns - layer.kernel_columns) // layer.stride + 1


@kernel
def _convolve(
    network: Network, layer: Layer, source: Values, target: Values, patch: Values, sums: Sums
) -> None:
    length, count = layer.kernel_rows * layer.kernel_columns * layer.channels, signed(layer.outputs)
    weights, columns = network.weights[layer.first_weight :], _output_columns(layer)
    biases, scales = network.biases[layer.first_output :], network.scales[layer.first_output :]
    for place in range(_output_rows(layer) * columns):
        _gather(layer, source, place // columns, place % columns, patch)
        out = target[0 if layer.is_pooled else place * count :]
        for first in range(0, count, OUTPUTS_AT_ONCE):
            dots(weights[first * length :], patch[:length], sums)
            for output in range(first, first + OUTPUTS_AT_ONCE):
                scaled = wide(sums[output - first] + biases[output]) * scales[output]
                least = signed(out[output]) if layer.is_pooled and place else signed(layer.least)
                rounded = signed(scaled + (1 << SCALE_BITS - 1) >> SCALE_BITS)
                out[output] = clamp(rounded, least, LARGEST_INT8)


@kernel
def _gather(layer: Layer, source: Values, row: int, column: int, patch: Values) -> None:
    """Copy the inputs under the kernel into one run."""
    channels, width = signed(layer.channels), signed(layer.kernel_columns)
    top, left = (
        row * layer.stride - layer.padding_rows,
        column * layer.stride - layer.padding_columns,
    )
    first, end = max(left, 0), min(left + width, layer.columns)
    if first > left or end < left + width or top < 0 or top + layer.kernel_rows > layer.rows:
        patch[: layer.kernel_rows * width * channels].fill(0)
    for y in range(max(top, 0), min(top + layer.kernel_rows, layer.rows)):
        start = ((y - top) * width + first - left) * channels
        copy(
            patch[start : start + (end - first) * channels],
            source[(y * layer.columns + first) * channels :],
        )


@tuned("sums")
@kernel
def dots(weights: Values, patch: Values, sums: Sums) -> None:
    """The products of `patch` with the first OUTPUTS_AT_ONCE runs of as many weights."""
    length = len(patch)
    first, second, third = weights[length:], weights[2 * length :], weights[3 * length :]
    a = b = c = d = np.int32(0)
    for index in range(length):  # `+=` would widen the sums to 64 bits
        value = patch[index]
        a, b = np.int32(a + value * weights[index]), np.int32(b + value * first[index])
        c, d = np.int32(c + value * second[index]), np.int32(d + value * third[index])
    sums[0], sums[1], sums[2], sums[3] = a, b, c, d
