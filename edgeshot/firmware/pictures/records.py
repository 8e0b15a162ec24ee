"""A model of pictures as a chip's entries and records, and a chip's pictures as Python's."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.firmware.c_source import fixed
from edgeshot.images.chip import costs, layout
from edgeshot.images.saved import Snapshot
from edgeshot.images.scene.planes import GRID
from edgeshot.images.whole import features
from edgeshot.images.whole.classes import replay
from edgeshot.images.whole.thresholds import are_of_ground
from edgeshot.images.whole.vae import Network
from edgeshot.kernels.layout import dtype_of, new_record

FULL = 0xFFFF  # stands for 1 in sixteen bits
LARGEST_INT8, LARGEST_INT16 = 127, 32767
SAMPLES = 256  # of a VAE's reconstructions, by which its decoder's main axes are found


class Record(NamedTuple):
    entry: np.ndarray  # one `layout.Entry`, which does not say where it is
    data: bytes


def records_of(model: Snapshot) -> list[Record]:
    """Its ground, its classes, and some of its background."""
    job: Any = model.job
    scene, recipe, records = job.scene, job.lessons.recipe, []
    if scene:
        kind = layout.GROUND_ENTRY if job.lessons.scene else layout.PROVISIONAL_ENTRY
        records.append(_record(_planes_of(scene.ground, layout.SCENE_SIDE), kind=kind))
    ground = features.of_pictures(job.ground_views(), recipe)
    for class_id, each in enumerate(job.classes):
        shows = layout.SHOWS_THING | layout.SHOWS_GROUND
        if job.lessons.scene and not job.lessons.scene.window:
            is_ground = are_of_ground(each, ground)
            shows = layout.SHOWS_THING * (not all(is_ground)) | layout.SHOWS_GROUND * any(is_ground)
        with one_thread():
            data = _class_record(each.network)
        facts = {"example_id": each.album.ids[0], "threshold": round(FULL * each.threshold)}
        records.append(
            _record(data, kind=layout.CLASS_ENTRY, class_id=class_id, shows=shows, **facts)
        )
    background = job.lessons.background.pictures
    picks = np.linspace(0, len(background) - 1, min(len(background), costs.MAX_BACKGROUND))
    for row in features.of_pictures(background[picks.astype(int)], recipe):
        records.append(_record(_in_16_bits(row, 15).tobytes(), kind=layout.BACKGROUND_ENTRY))
    return records


def learnt_of(model: Snapshot, records: list[Record], rows: int, *, in_flash: bool) -> np.ndarray:
    """The `layout.Learnt` of these records, with no axes."""
    learnt = np.zeros((), dtype_of(layout.Learnt, {"CAPACITY": rows}))
    header, offset = learnt["header"], 0
    header["entries"], header["classes"] = len(records), len(model.labels)
    if (scene := model.job.lessons.scene) and (window := scene.window):
        from_corner = np.add(window, (0.5, 0.5, 0, 0))
        header["window"] = fixed(from_corner * layout.SCENE_SIDE / GRID, 16)
    for index, record in enumerate(records):
        learnt["entries"][index] = record.entry[0]
        learnt["entries"]["flash_offset"][index] = offset if in_flash else layout.IN_BLOB
        offset += len(record.data)
    return learnt


def size_of(entry: np.void) -> int:
    """The bytes of its record."""
    if entry["kind"] == layout.CLASS_ENTRY:
        return costs.TAUGHT_BYTES if entry["is_taught"] else costs.CLASS_BYTES
    if entry["kind"] == layout.BACKGROUND_ENTRY:
        return costs.TAUGHT_BACKGROUND_BYTES if entry["is_taught"] else costs.BACKGROUND_BYTES
    return costs.GROUND_BYTES


def picture_in(data: bytes, struct: type) -> np.ndarray:
    """The RGB of the `layout.Thumbnail` or `layout.SceneFrame` that `data` begins with."""
    luma, chroma = np.frombuffer(data, dtype_of(struct), 1)[0].item()
    planes = [luma, *(cv2.resize(each, luma.shape) for each in chroma)]
    return cv2.cvtColor(np.dstack(planes), cv2.COLOR_YCrCb2RGB)


def _planes_of(rgb: np.ndarray, side: int) -> bytes:
    planes = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    return b"".join(
        cv2.resize(plane, (size, size), interpolation=cv2.INTER_AREA).tobytes()
        for plane, size in zip(planes, (side, side // 2, side // 2), strict=True)
    )


def _record(data: bytes, class_id: int = layout.NO_CLASS, **facts: int) -> Record:
    entry = new_record(layout.Entry)
    for name, value in (facts | {"class_id": class_id}).items():
        entry[name] = value
    return Record(entry, data)


def _class_record(network: Network) -> bytes:
    """The encoder keeps only what it sees of the decoder's axes. The rest has next to no effect."""
    encoder, posterior, expander, decoder = (layer.astype(float) for layer in network.layers)
    mean = decoder[-1]
    deviations = replay(network, SAMPLES, np.random.default_rng(0)) - mean
    axes = np.linalg.svd(deviations, full_matrices=False)[2][: layout.EXPORTED_AXES]

    record = np.zeros((), dtype_of(layout.ExportedClass))
    record["centre"]["mean"] = _in_16_bits(mean, 15)
    values = np.rint(LARGEST_INT8 * axes / np.abs(axes).max(axis=1, keepdims=True))
    steps = 1 / np.linalg.norm(values, axis=1)
    quantized, rows = values * steps[:, None], record["axes"]
    rows["values"] = values.reshape(-1, 4)[:, [0, 2, 1, 3]].reshape(values.shape)
    rows["step"], rows["gain"] = fixed(steps, 22), FULL
    rows["at_mean"] = _in_16_bits(quantized @ mean, 15)
    rows["total"] = _in_16_bits(quantized.sum(axis=1), 10)

    to_latent = posterior[:, : network.recipe.latent]
    layers = [  # each is its weights, (inputs, outputs), and its biases
        (axes @ encoder[:-1], mean @ encoder[:-1] + encoder[-1]),
        (to_latent[:-1] @ expander[:-1], to_latent[-1] @ expander[:-1] + expander[-1]),
        (decoder[:-1] @ axes.T, np.zeros(len(axes))),
    ]
    for index, (weights, biases) in enumerate(layers):
        padded = np.zeros((layout.HIDDEN, layout.HIDDEN + 1))
        padded[: len(biases), : len(weights)], padded[: len(biases), -1] = weights.T, biases
        bits = int(np.clip(np.log2(LARGEST_INT16 / max(np.abs(padded).max(), 1)), 0, 15))
        record["layers"][index] = bits, _in_16_bits(padded, bits)
    return record.tobytes()


def _in_16_bits(values: np.ndarray, fraction_bits: int) -> np.ndarray:
    return fixed(values, fraction_bits).clip(-LARGEST_INT16, LARGEST_INT16).astype("<i2")
