"""Pictures to predictions, for a model and for its ONNX export alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from edgeshot.errors import MediaError
from edgeshot.images.job import DEFECTS, Answers
from edgeshot.media.crop import Crop, CropLike, as_crop
from edgeshot.media.examples import each_of
from edgeshot.media.picture import Picture, WorkingPicture, decoded_once, shown_pixels
from edgeshot.model.results import Outcome, Prediction

# `outcomes` scores this many pictures at a time: enough to be efficient, and few enough that its
# answers keep coming.
AT_ONCE = 32


class Scorer(ABC):
    """Reads and batches pictures for a subclass that scores them.

    In each method, `crop` replaces the model's own crop.
    """

    _crop: Crop | None
    _regions: dict[str, Crop]

    @property
    def regions(self) -> dict[str, Crop]:
        """The named parts of the frame that it looks at in turn, in place of its crop."""
        return dict(self._regions)

    @property
    @abstractmethod
    def side(self) -> int:
        """The pixels, each way, for which a picture is decoded."""

    @abstractmethod
    def _view_of(self, pixels: np.ndarray) -> np.ndarray:
        """Return a picture as `_predict` takes it."""

    def _working_picture(self, example: Picture, crop: Crop | None) -> np.ndarray:
        if isinstance(example, WorkingPicture):
            return example.pixels
        pixels = shown_pixels(photo := decoded_once(example), crop, self.side)
        try:
            return self._view_of(pixels)
        except MediaError as error:
            raise MediaError(f"{getattr(photo, 'name', 'the picture')}: {error}") from None

    @abstractmethod
    def _predict(self, views: Iterable[np.ndarray]) -> list[Prediction]:
        """Return a prediction for each working picture, with any box in fractions of that."""

    def predict(self, example: Picture, *, crop: CropLike = None) -> Prediction:
        """Recognise one picture: a path, a Pillow image or a uint8 array."""
        return self.predict_crops(example, [crop])[0]

    def predict_many(
        self, examples: Iterable[Picture], *, crop: CropLike = None
    ) -> list[Prediction]:
        """Recognise each picture of a list, a folder or an array, in order."""
        own = as_crop(crop) or self._crop
        return [
            _uncropped(each, own) for each in self._predict(self._views(each_of(examples), own))
        ]

    def predict_regions(self, example: Picture) -> dict[str, Prediction]:
        """Recognise each of the model's regions in one picture."""
        regions = self.regions
        return dict(zip(regions, self.predict_crops(example, regions.values()), strict=True))

    def predict_crops(self, example: Picture, crops: Iterable[CropLike]) -> list[Prediction]:
        """Recognise each of several parts of one picture, which is decoded only once."""
        photo = example if isinstance(example, WorkingPicture) else decoded_once(example)
        owns = [as_crop(crop) or self._crop for crop in crops]
        predictions = self._predict(self._working_picture(photo, own) for own in owns)
        return list(map(_uncropped, predictions, owns))

    def outcomes_in(self, example: Picture, crops: Sequence[CropLike]) -> Sequence[Outcome]:
        """`predict_crops`, with a `MediaError` for each if the picture cannot be read."""
        try:
            return self.predict_crops(example, crops)
        except MediaError as error:
            return [error] * len(crops)

    def outcomes(self, examples: Iterable[Picture], *, crop: CropLike = None) -> Iterator[Outcome]:
        """Yield a prediction for each picture, or a `MediaError` if it cannot be read."""

        def read(example: Picture) -> WorkingPicture | MediaError:
            try:
                return WorkingPicture(self._working_picture(example, as_crop(crop) or self._crop))
            except MediaError as error:
                return error

        pictures = map(read, each_of(examples))
        while some := list(islice(pictures, AT_ONCE)):
            predictions = iter(
                self.predict_many(
                    (one for one in some if isinstance(one, WorkingPicture)), crop=crop
                )
            )
            yield from (
                next(predictions) if isinstance(one, WorkingPicture) else one for one in some
            )

    def _views(self, examples: Iterable[Picture], crop: Crop | None) -> Iterator[np.ndarray]:
        return (self._working_picture(example, crop) for example in examples)


def predictions_of(
    answers: Answers, labels: list[str], thresholds: list[float], margin: float, job: str
) -> list[Prediction]:
    predictions = []
    for scores, box in zip(answers.scores.tolist(), answers.boxes, strict=True):
        own = Prediction.by_thresholds(labels, scores, thresholds, margin)
        is_good = job == DEFECTS and own.label is not None  # and so has no worst part to show
        predictions.append(replace(own, box=box) if box and not is_good else own)
    return predictions


def _uncropped(prediction: Prediction, crop: Crop | None) -> Prediction:
    if prediction.box and crop:
        return replace(prediction, box=crop.around(prediction.box))
    return prediction
