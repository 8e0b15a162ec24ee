"""States and things against MobileNetV3-Small in onnxruntime, on a photo of 1080p.

MobileNet sees 224x224, as it was trained to. Each side shrinks the pixels that it needs, and
neither decodes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks import jobs, race
from edgeshot import ImageRecognizer
from edgeshot.images.pretrained.mobilenet import pooled
from edgeshot.media.crop import WHOLE, Crop

SIZE, MOBILENET_SIDE = (1920, 1080), 224
Runners = dict[str, Callable[[], object]]


def mobilenet(photo: np.ndarray, crops: Sequence[Crop]) -> None:
    """One at a time and bilinear, which is its quickest."""
    for crop in crops:
        small = cv2.resize(crop.of(photo), (MOBILENET_SIDE,) * 2)
        pooled(small.transpose(2, 0, 1)[None] / np.float32(255))


def a_photo_of(name: str) -> np.ndarray:
    return cv2.resize(jobs.pixels(jobs.photos_of(name)[-1][0]), SIZE)


def regions() -> Runners:
    model, photo = jobs.taught_lot(np.random.default_rng(0)), a_photo_of("parking-lot")
    return {
        "edgeshot": partial(model.predict_regions, photo),
        "MobileNet": partial(mobilenet, photo, list(model.regions.values())),
    }


def three_things() -> ImageRecognizer:
    model = ImageRecognizer()
    for label, (path, box) in zip("abc", list(jobs.street_boxes().items())[::7], strict=False):
        model.enroll(label, jobs.pixels(path), box=box)
    return model


def search() -> Runners:
    photo = a_photo_of("street")
    return {
        "edgeshot": partial(three_things().predict, photo),
        "MobileNet, one pass": partial(mobilenet, photo, [WHOLE]),
    }


def enrolling() -> Runners:
    def enroll(model: ImageRecognizer, *example: Any, **options: Any) -> None:
        deepcopy(model).enroll(*example, **options)

    lot, toys = jobs.taught_lot(np.random.default_rng(0)), ImageRecognizer(looks_for="defects")
    toys.enroll("good", *(path for path, _ in jobs.photos_of("toys")[-4:]))
    photo, box = a_photo_of("street"), (0.3, 0.3, 0.3, 0.3)
    return {
        "A fourth thing": partial(enroll, three_things(), "d", photo, box=box),
        "A state, in 56 regions": partial(
            enroll, lot, "1", a_photo_of("parking-lot"), regions=list(lot.regions)
        ),
        "A fifth good picture": partial(enroll, toys, "good", a_photo_of("toys")),
    }


RACES: dict[str, race.Race] = {
    "56 regions": regions,
    "A search for three things": search,
    "Enrolling one picture": enrolling,
}

if __name__ == "__main__":
    race.run("benchmarks.jobs_speed")
