"""Recognising with an exported graph. Nothing here loads numba."""

from __future__ import annotations

import json
from collections.abc import Iterable
from math import log

import numpy as np

from edgeshot.common.batches import BATCH, stacked
from edgeshot.common.checks import PathLike, as_path, one_of
from edgeshot.errors import InputError, MediaError, ModelFileError
from edgeshot.images import regions
from edgeshot.images.graph.session import CPU, onnxruntime, open_session
from edgeshot.images.job import THINGS, WHOLE, Answers
from edgeshot.images.kind import KIND
from edgeshot.images.scorer import Scorer, predictions_of
from edgeshot.media.crop import Crop, as_crop
from edgeshot.media.picture import resized
from edgeshot.model.results import Prediction

ASPECT_TOLERANCE = 0.12  # a picture may be this much wider or narrower than the graph takes it for
LARGE_AT_ONCE = 8  # pictures, for the jobs whose graphs work on far more than features


class OnnxModel(Scorer):
    """Recognises pictures with a file that `ImageRecognizer.export_onnx` wrote.

    `provider` is one of onnxruntime's execution providers, by default the CPU's. A `threads` of 0
    uses all cores.
    """

    kind = KIND.name

    def __init__(self, path: PathLike, provider: str | None = None, threads: int = 1) -> None:
        path, provider = as_path(path), provider or CPU
        one_of("the provider", provider, dict.fromkeys(onnxruntime.get_available_providers()))
        try:
            self.session = open_session(path.read_bytes(), provider, threads)
            metadata = self.session.get_modelmeta().custom_metadata_map
            self.labels: list[str] = json.loads(metadata["labels"])
            self.thresholds: list[float] = json.loads(metadata["thresholds"])
            self._crop = as_crop(json.loads(metadata["crop"]))
            # An export of 0.1.0 has no regions, margin or side.
            self._regions = regions.checked(json.loads(metadata.get("regions", "{}")))
            self._margin: float = json.loads(metadata.get("margin", "0"))
            side = json.loads(metadata.get("side", "0")) or self.session.get_inputs()[0].shape[1]
            # Nor has one of 0.2.0 a job or a size.
            self.looks_for: str = json.loads(metadata.get("looks_for", f'"{WHOLE}"'))
            self._size: list[int] = json.loads(metadata.get("size", "0")) or [side] * 2
        except OSError as error:
            raise ModelFileError(f"{path}: cannot read: {error.strerror}") from None
        except Exception:  # onnxruntime's errors have no narrower base
            raise ModelFileError(f"{path}: not an edgeshot export, or a damaged one") from None
        if provider not in self.session.get_providers():  # onnxruntime falls back to the CPU
            raise InputError(f"{provider} did not load; check its libraries, or leave it out")
        self.session.disable_fallback()

    @property
    def crop(self) -> Crop | None:
        return self._crop

    @property
    def side(self) -> int:
        return max(self._size)

    def _view_of(self, pixels: np.ndarray) -> np.ndarray:
        (width, height), aspect = self._size, pixels.shape[1] / len(pixels)
        if self.looks_for == THINGS and abs(log(aspect * height / width)) > ASPECT_TOLERANCE:
            raise MediaError(
                f"this export searches pictures whose aspect is {width / height:.2f}, and this"
                f" one's is {aspect:.2f}; crop it, or use the model itself"
            )
        return resized(pixels, width, height)

    def _predict(self, views: Iterable[np.ndarray]) -> list[Prediction]:
        predictions, own = [], (self.labels, self.thresholds, self._margin, self.looks_for)
        for batch in stacked(views, BATCH if self.looks_for == WHOLE else LARGE_AT_ONCE):
            scores, *areas = self.session.run(None, {"image": batch})
            rows = areas[0].astype(float).round(4).tolist() if areas else [[0] * 4] * len(scores)
            boxes = [Crop(*each) if any(each) else None for each in rows]
            predictions += predictions_of(Answers(scores, boxes), *own)
        return predictions
