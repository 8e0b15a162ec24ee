"""Pictures to predictions, for a model and for its ONNX export alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from edgeshot.common.batches import stacked
from edgeshot.errors import MediaError
from edgeshot.media.crop import Crop, CropLike, as_crop
from edgeshot.media.examples import each_of
from edgeshot.media.picture import Picture, WorkingPicture, decoded_once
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

    @abstractmethod
    def _working_picture(self, example: Picture, crop: Crop | None) -> np.ndarray:
        """Read a picture as `_predict` takes it."""

    @abstractmethod
    def _predict(self, batches: Iterable[np.ndarray]) -> list[Prediction]:
        """Return a prediction for each picture. A batch is uint8, (pictures, side, side, 3)."""

    def predict(self, example: Picture, *, crop: CropLike = None) -> Prediction:
        """Recognise one picture: a path, a Pillow image or a uint8 array."""
        return self._predict(self._batches([example], crop))[0]

    def predict_many(
        self, examples: Iterable[Picture], *, crop: CropLike = None
    ) -> list[Prediction]:
        """Recognise each picture of a list, a folder or an array, in order."""
        return self._predict(self._batches(each_of(examples), crop))

    def predict_regions(self, example: Picture) -> dict[str, Prediction]:
        """Recognise each of the model's regions in one picture."""
        regions = self.regions
        return dict(zip(regions, self.predict_crops(example, regions.values()), strict=True))

    def predict_crops(self, example: Picture, crops: Iterable[CropLike]) -> list[Prediction]:
        """Recognise each of several parts of one picture, which is decoded only once."""
        photo = example if isinstance(example, WorkingPicture) else decoded_once(example)
        views = (self._working_picture(photo, as_crop(crop) or self._crop) for crop in crops)
        return self._predict(stacked(views))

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
                self.predict_many(one for one in some if isinstance(one, WorkingPicture))
            )
            yield from (
                next(predictions) if isinstance(one, WorkingPicture) else one for one in some
            )

    def _batches(self, examples: Iterable[Picture], crop: CropLike) -> Iterator[np.ndarray]:
        own = as_crop(crop) or self._crop
        return stacked(self._working_picture(example, own) for example in examples)
