"""One ONNX graph from pixels to every class's score."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import helper

from edgeshot import store
from edgeshot.errors import InputError
from edgeshot.images.arrays import resizer
from edgeshot.images.graph.tracing import INT8_MAX, MIN_SCALE, Graph, Tensor, quantized
from edgeshot.images.scene.finding import Scene
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.whole.vae import Layers, Network, Sums, activation_minimums, similarity


def export(
    networks: list[Network], scene: Scene | None, facts: dict[str, Any], path: Path, quantize: bool
) -> None:
    """Write a graph from "image", uint8 (N, height, width, 3), to "scores", float32 (N, classes).

    Each value of `facts` is stored as JSON. With `quantize`, the weights are int8.
    """
    if path.suffix.lower() != ".onnx" or (path.is_file() and store.is_model(path)):
        raise InputError(f"{path}: an export's name must end in .onnx, and not be a model's")
    recipe, graph = networks[0].recipe, Graph(quantize=quantize)
    side = FRAME_SIDE if scene else recipe.side
    image = Tensor(graph, "image", np.zeros((1, side, side, 3), np.uint8))
    rgb = _stretched(image.astype(np.float32).transpose(0, 3, 1, 2), side) / 255
    features = recipe.method.features(scene.views(rgb, recipe.side) if scene else rgb)
    scores = _scores(features, networks, _Int8() if quantize else _Float())
    scores = scores * recipe.method.score_factor(features)
    model = graph.model(image, ["N", "H", "W", 3], scores, "scores")
    facts = facts | {"side": side}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in facts.items()})
    store.write(path, model.SerializeToString())


def _stretched(planes: Any, side: int) -> Any:
    """Resize (pictures, 3, any, any) by area averaging."""
    by_row, by_column = (
        resizer(length.counted(), length, side) for length in (planes.length(2), planes.length(3))
    )
    return by_row @ planes @ by_column.transpose(1, 0)


class _Float:
    """Writes the large matrix products into the graph, in float32."""

    def inputs(self, rows: Any, lower_bounds: np.ndarray) -> Any:
        """Return `rows` with the same rounding that `times` gives them."""
        return rows

    def times(self, rows: Any, matrix: np.ndarray, lower_bounds: np.ndarray | None = None) -> Any:
        """Return rows @ matrix. No value of `rows` may be under `lower_bounds`, or else zero."""
        return rows @ matrix


class _Int8(_Float):
    """Writes the same in int8, with a scale for each column of weights and each row of inputs.

    As each picture has its own scale, no answer depends on its batch. Inputs use only 7 bits: with
    8, pairs of products overflow on AVX2, and a laptop would disagree with a Pi.
    """

    def inputs(self, rows: Any, lower_bounds: np.ndarray) -> Any:
        integers, scales = self._rounded(rows - lower_bounds)
        return integers * scales + lower_bounds

    def times(self, rows: Any, matrix: np.ndarray, lower_bounds: np.ndarray | None = None) -> Any:
        integers, scales = self._rounded(rows if lower_bounds is None else rows - lower_bounds)
        weights, weight_scales = quantized(matrix)
        products = integers.astype(np.uint8).integer_product(weights).astype(np.float32) * scales
        if lower_bounds is not None:
            products = products + lower_bounds @ weights
        return products * weight_scales

    def _rounded(self, rows: Any) -> tuple[Any, Any]:
        """Round non-negative rows to 0..INT8_MAX, and return them with each row's scale."""
        scales = rows.max((-1,), keepdims=True) / INT8_MAX + MIN_SCALE
        return np.rint(rows / scales), scales


def _scores(features: Any, networks: list[Network], arithmetic: _Float) -> Any:
    """Trace `Network.scores` for all classes, from (pictures, inputs) to (pictures, classes).

    The tensors in between are (classes, pictures, units).
    """
    recipe, classes = networks[0].recipe, len(networks)
    layers = Layers(*map(np.stack, zip(*(network.layers for network in networks), strict=True)))

    lower_bounds = recipe.method.lower_bounds()

    def side_by_side(stack: np.ndarray) -> np.ndarray:
        """Turn (classes, inputs, units) into (inputs, classes x units)."""
        return stack.transpose(1, 0, 2).reshape(recipe.inputs, -1)

    def by_class(columns: Any) -> Any:
        """Turn (pictures, classes x units) into (classes, pictures, units)."""
        return columns.reshape(-1, classes, columns.shape[1] // classes).transpose(1, 0, 2)

    def dense(rows: Any, stack: np.ndarray) -> Any:
        """Apply each class's own layer, from a stack of (classes, n + 1, m)."""
        return rows @ features.graph.weights(stack[:, :-1]) + stack[:, -1:]

    def features_times(columns: np.ndarray) -> Any:
        """Multiply by all classes' columns in one product, and give (classes, pictures, units)."""
        return by_class(arithmetic.times(features, columns, lower_bounds))

    minimums = activation_minimums(recipe)
    hidden = features_times(side_by_side(layers.encoder[:, :-1]))
    hidden = np.maximum(hidden + layers.encoder[:, -1:], minimums)
    latent = dense(hidden, layers.posterior[:, :, : recipe.latent])
    expanded = np.maximum(dense(latent, layers.expander), minimums)
    if activation := recipe.method.likelihood.activation:
        logits = arithmetic.times(expanded, layers.decoder[:, :-1]) + layers.decoder[:, -1:]
        reconstruction = activation(logits)
        products, sums = (features * reconstruction).sum(-1, keepdims=True), Sums.of(reconstruction)
    else:  # as in `Network.scores`, a linear output's sums follow from the hidden units
        decoders = side_by_side(layers.decoder.transpose(0, 2, 1))
        ones = 0 * expanded[:, :, :1] + 1  # for the bias; this takes on the size of any batch
        expanded = np.concatenate([expanded, ones], 2)
        products = (expanded * features_times(decoders)).sum(-1, keepdims=True)
        rows = features.graph.weights(decoders).transpose(1, 0).reshape(classes, -1, recipe.inputs)
        totals, gram = rows.sum(-1, keepdims=True), rows @ rows.transpose(0, 2, 1)
        sums = Sums(expanded @ totals, (expanded * (expanded @ gram)).sum(-1, keepdims=True))
        features = arithmetic.inputs(features, lower_bounds)
    scores = similarity(Sums.of(features), sums, products, recipe)
    return scores.reshape(classes, -1).transpose(1, 0)
