"""Recognising with an exported graph. Nothing here loads numba."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path

from edgeshot.checks import PathLike, one_of
from edgeshot.errors import ModelFileError
from edgeshot.images.batches import batches
from edgeshot.media.crop import CropLike, as_crop
from edgeshot.media.examples import each_of
from edgeshot.media.picture import Picture
from edgeshot.results import Prediction

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read as the library loads
import onnxruntime

CPU = "CPUExecutionProvider"


class OnnxModel:
    """`provider` is one of onnxruntime's execution providers; `threads` 0 means all cores."""

    kind = "images"

    def __init__(self, path: PathLike, provider: str | None = None, threads: int = 1) -> None:
        provider = provider or CPU
        one_of("the provider", provider, dict.fromkeys(onnxruntime.get_available_providers()))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self.session = onnxruntime.InferenceSession(
                Path(path).read_bytes(), options, [provider]
            )
            metadata = self.session.get_modelmeta().custom_metadata_map
            self.labels: list[str] = json.loads(metadata["labels"])
            self.thresholds: list[float] = json.loads(metadata["thresholds"])
            self.crop = as_crop(json.loads(metadata["crop"]))
            self.side: int = self.session.get_inputs()[0].shape[1]
        except OSError as error:
            raise ModelFileError(f"{path}: cannot read: {error.strerror}") from None
        except Exception:  # onnxruntime's errors have no narrower base
            raise ModelFileError(f"{path}: not an edgeshot export, or a damaged one") from None

    def predict(self, example: Picture, *, crop: CropLike = None) -> Prediction:
        return self._predict([example], crop)[0]

    def predict_many(
        self, examples: Iterable[Picture], *, crop: CropLike = None
    ) -> list[Prediction]:
        return self._predict(each_of(examples), crop)

    def _predict(self, examples: Iterable[Picture], crop: CropLike) -> list[Prediction]:
        return [
            Prediction.by_thresholds(self.labels, row, self.thresholds)
            for batch in batches(examples, as_crop(crop) or self.crop, self.side)
            for row in self.session.run(None, {"image": batch})[0].tolist()
        ]
