"""Recognising with an exported graph. Nothing here loads numba."""

from __future__ import annotations

import json
from collections.abc import Iterable

import numpy as np

from edgeshot.common.checks import PathLike, as_path, one_of
from edgeshot.errors import InputError, ModelFileError
from edgeshot.images import regions
from edgeshot.images.graph.session import CPU, onnxruntime, open_session
from edgeshot.images.kind import KIND
from edgeshot.images.scorer import Scorer
from edgeshot.media.crop import Crop, as_crop
from edgeshot.media.picture import Picture, working_picture
from edgeshot.model.results import Prediction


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
            self.side: int = (
                json.loads(metadata.get("side", "0")) or self.session.get_inputs()[0].shape[1]
            )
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

    def _working_picture(self, example: Picture, crop: Crop | None) -> np.ndarray:
        return working_picture(example, crop, self.side)

    def _predict(self, batches: Iterable[np.ndarray]) -> list[Prediction]:
        return [
            Prediction.by_thresholds(self.labels, row, self.thresholds, self._margin)
            for batch in batches
            for row in self.session.run(None, {"image": batch})[0].tolist()
        ]
