"""One ONNX graph from pixels to every class's score."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import helper

from edgeshot import store
from edgeshot.errors import InputError
from edgeshot.images.graph.tracing import Graph, Tensor
from edgeshot.images.job import Job
from edgeshot.images.onnx import whole
from edgeshot.images.onnx.planes import stretched
from edgeshot.images.whole.job import Whole


def export(job: Job, facts: dict[str, Any], path: Path, quantize: bool) -> None:
    """Write a graph from "image", uint8 (N, height, width, 3), to "scores", float32 (N, classes).

    One of things or defects also gives "boxes", float32 (N, 4). Each value of `facts` is stored as
    JSON. With `quantize`, a VAE's weights are int8.
    """
    if path.suffix.lower() != ".onnx" or (path.is_file() and store.is_model(path)):
        raise InputError(f"{path}: an export's name must end in .onnx, and not be a model's")
    tracer: Any = whole
    if not isinstance(job, Whole):
        from edgeshot.images.onnx import cells as tracer  # which loads numba

    graph, (width, height) = Graph(quantize=quantize), tracer.input_size(job)
    image = Tensor(graph, "image", np.zeros((1, height, width, 3), np.uint8))
    rgb = stretched(image.astype(np.float32).transpose(0, 3, 1, 2), width, height)
    model = graph.model(image, ["N", "H", "W", 3], tracer.traced(job, rgb))
    facts = facts | {"looks_for": job.name, "side": max(width, height), "size": [width, height]}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in facts.items()})
    store.write(path, model.SerializeToString())
