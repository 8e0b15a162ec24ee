"""Bytes and latency against the number of classes, and what int8 does to the answers."""

from __future__ import annotations

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import data, pictures
from benchmarks.harness import print_table
from benchmarks.images_accuracy import NAMES
from edgeshot import ImageRecognizer, OnnxModel

FORMS = {"int8": True, "float32": False}
TESTED = 2000


def exports(model: ImageRecognizer) -> dict[str, tuple[int, OnnxModel]]:
    with tempfile.TemporaryDirectory() as folder:
        found, path = {}, Path(folder, "model.onnx")
        for name, quantize in FORMS.items():
            model.export_onnx(path, quantize=quantize)
            found[name] = path.stat().st_size, OnnxModel(path)
    return found


def sessions(classes: int) -> dict[str, tuple[int, Callable[[], object]]]:
    """For each form of the graph: its bytes, and a call that scores one picture on one thread."""
    examples = data.idx_set("mnist", "train")[0][:classes]
    model = pictures.taught(list(examples[:, None]), pictures.DEFAULT, 0)
    feed = {"image": next(pictures.batches(examples[:1], model.recipe.side))}
    return {
        name: (size, partial(m.session.run, None, feed))
        for name, (size, m) in exports(model).items()
    }


def size_row(classes: int) -> list[object]:
    forms = sessions(classes).values()
    times = (min(timeit.repeat(run, number=1, repeat=100)) for _, run in forms)
    return [
        classes,
        *(f"{size / 1024:,.0f}" for size, _ in forms),
        *(f"{1e3 * t:.2f}" for t in times),
    ]


def agreement_row(name: str) -> list[object]:
    examples, rest = pictures.draw_examples(0, name, 5)
    shown, classes = (
        data.folder_set(name) if name in data.FOLDER_SETS else data.idx_set(name, "t10k")
    )
    tested = rest if name in data.FOLDER_SETS else np.arange(TESTED)
    forms = exports(pictures.taught(examples, pictures.DEFAULT, 0)).values()
    small, large = (model.predict_many(list(shown[tested])) for _, model in forms)
    same = np.mean(
        [(a.best, a.label) == (b.best, b.label) for a, b in zip(small, large, strict=True)]
    )
    right = (
        np.mean([int(r.best or 0) for r in each] == classes[tested]) for each in (small, large)
    )
    return [NAMES[name], f"{same:.1%}", *(f"{share:.1%}" for share in right)]


if __name__ == "__main__":
    print_table(
        ["Classes", "int8, KiB", "float32, KiB", "int8, ms", "float32, ms"],
        map(size_row, (2, 10, 100, 250)),
    )
    print_table(
        ["5 examples a class", "Same closest label and decision", "int8", "float32"],
        map(agreement_row, NAMES),
    )
