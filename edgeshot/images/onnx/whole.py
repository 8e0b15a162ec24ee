"""Whole pictures as ONNX: the features, and every class's VAE."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgeshot.images.graph.tracing import INT8_MAX, MIN_SCALE, quantized
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.whole.job import Whole
from edgeshot.images.whole.vae import Layers, Network, Sums, activation_minimums, similarity


def input_size(job: Whole) -> tuple[int, int]:
    """The width and height to which the graph first shrinks a picture."""
    side = FRAME_SIDE if job.scene else job.side
    return side, side


def traced(job: Whole, rgb: Any) -> dict[str, Any]:
    """The graph's outputs. `rgb` is (pictures, 3, rows, columns), from 0 to 255."""
    method, rgb = job.lessons.recipe.method, rgb / 255
    features = method.features(job.scene.views(rgb, job.side) if job.scene else rgb)
    scores = _scores(features, job.networks, _Int8() if rgb.graph.quantize else _Float())
    return {"scores": scores * method.score_factor(features)}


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
