"""One ONNX graph from pixels to every class's score."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from edgeshot import store
from edgeshot.errors import InputError
from edgeshot.images.onnx.tracing import Graph, Tensor
from edgeshot.images.vae import Layers, Network, Sums, activation_minimums, similarity

IR_VERSION, OPSET = 8, 16  # onnxruntime reads these from 1.16 on; GridSample needs opset 16


def export(networks: list[Network], metadata: dict[str, Any], path: Path, quantize: bool) -> None:
    if path.suffix.lower() != ".onnx" or (path.is_file() and store.is_model(path)):
        raise InputError(f"{path}: an export's name must end in .onnx, and not be a model's")
    recipe, graph = networks[0].recipe, Graph()
    shape = recipe.side, recipe.side, 3
    image = Tensor(graph, "image", np.zeros((1, *shape), np.uint8))
    levels: Any = image.transpose(0, 3, 1, 2).astype(np.float32) / 255
    arithmetic = _Int8(graph) if quantize else _Float(graph)
    _scores(recipe.method.features(levels), networks, arithmetic)
    graph.nodes[-1].output[0] = "scores"

    proto = helper.make_graph(
        graph.nodes,
        "edgeshot",
        [helper.make_tensor_value_info("image", TensorProto.UINT8, ["N", *shape])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["N", len(networks)])],
        list(graph.constants.values()),
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(
        proto, producer_name="edgeshot", ir_version=IR_VERSION, opset_imports=opsets
    )
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    store.write(path, model.SerializeToString())


class _Float:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def weights(self, matrix: np.ndarray) -> Any:
        return self.graph.constant(matrix)

    def inputs(self, rows: Any, lower_bounds: np.ndarray) -> Any:
        """As `times` will see them."""
        return rows

    def times(self, rows: Any, matrix: np.ndarray, lower_bounds: np.ndarray | None = None) -> Any:
        """No value of `rows` is under `lower_bounds`, which by default is zero."""
        return rows @ matrix


class _Int8(_Float):
    """Weights have a scale for each column, and inputs one for each picture.

    So no answer depends on its batch. Inputs use 7 bits: with 8, pairs of products overflow on
    AVX2, and a laptop would disagree with a Pi.
    """

    def weights(self, matrix: np.ndarray) -> Any:
        """The runtime turns these into floats once, as it loads."""
        integers, scales = _quantize(matrix)
        return self.graph.constant(integers).astype(np.float32) * scales

    def inputs(self, rows: Any, lower_bounds: np.ndarray) -> Any:
        integers, scales = self._rounded(rows - lower_bounds)
        return integers * scales + lower_bounds

    def times(self, rows: Any, matrix: np.ndarray, lower_bounds: np.ndarray | None = None) -> Any:
        integers, scales = self._rounded(rows if lower_bounds is None else rows - lower_bounds)
        weights, weight_scales = _quantize(matrix)
        products = integers.astype(np.uint8).integer_product(weights).astype(np.float32) * scales
        return (
            products if lower_bounds is None else products + lower_bounds @ weights
        ) * weight_scales

    def _rounded(self, rows: Any) -> tuple[Any, Any]:
        scales = rows.largest_in_row() / 127 + 1e-12
        return np.rint(rows / scales), scales


def _quantize(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.abs(matrix).max(axis=-2, keepdims=True) / 127 + 1e-12
    return np.rint(matrix / scales).astype(np.int8), scales


def _scores(features: Any, networks: list[Network], arithmetic: _Float) -> Any:
    """`Network.scores` for all classes at once. Tensors are classes x pictures x units."""
    recipe, classes = networks[0].recipe, len(networks)
    layers = Layers(*map(np.stack, zip(*(network.layers for network in networks), strict=True)))

    lower_bounds = recipe.method.lower_bounds()

    def side_by_side(stack: np.ndarray) -> np.ndarray:
        return stack.transpose(1, 0, 2).reshape(recipe.inputs, -1)

    def by_class(columns: Any) -> Any:
        return columns.reshape(-1, classes, columns.shape[1] // classes).transpose(1, 0, 2)

    def dense(rows: Any, stack: np.ndarray) -> Any:
        return rows @ arithmetic.weights(stack[:, :-1]) + stack[:, -1:]

    hidden = by_class(
        arithmetic.times(features, side_by_side(layers.encoder[:, :-1]), lower_bounds)
    )
    hidden = np.maximum(hidden + layers.encoder[:, -1:], activation_minimums(recipe))
    latent = dense(hidden, layers.posterior[:, :, : recipe.latent])
    expanded = np.maximum(dense(latent, layers.expander), activation_minimums(recipe))
    if activation := recipe.method.likelihood.activation:
        reconstruction = activation(
            arithmetic.times(expanded, layers.decoder[:, :-1]) + layers.decoder[:, -1:]
        )
        products, sums = (features * reconstruction).sum(-1, keepdims=True), Sums.of(reconstruction)
    else:
        decoders = side_by_side(layers.decoder.transpose(0, 2, 1))
        expanded = np.concatenate([expanded, 0 * expanded[:, :, :1] + 1], 2)
        products = (expanded * by_class(arithmetic.times(features, decoders, lower_bounds))).sum(
            -1, keepdims=True
        )
        rows = arithmetic.weights(decoders).transpose(1, 0).reshape(classes, -1, recipe.inputs)
        totals, gram = rows.sum(-1, keepdims=True), rows @ rows.transpose(0, 2, 1)
        sums = Sums(expanded @ totals, (expanded * (expanded @ gram)).sum(-1, keepdims=True))
        features = arithmetic.inputs(features, lower_bounds)
    return (
        similarity(Sums.of(features), sums, products, recipe).reshape(classes, -1).transpose(1, 0)
    )
