"""Named parts of a frame, such as the bays of a car park, which one model looks at in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from edgeshot.common.checks import label_key
from edgeshot.errors import InputError, ModelFullError
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.media.crop import WHOLE, Crop, CropLike, as_crop
from edgeshot.media.picture import Picture, decoded_once, shown_pixels

MAX_REGIONS = 256
SMALLEST_BOX = 1 / 25


def checked(regions: Mapping[str, CropLike]) -> dict[str, Crop]:
    """Return each region's crop, under its name as labels are compared, without outer spaces."""
    if len(regions) > MAX_REGIONS:
        raise ModelFullError(f"a model has at most {MAX_REGIONS} regions")
    return {label_key(name).strip(): as_crop(crop) or WHOLE for name, crop in regions.items()}


def named(regions: Mapping[str, Crop], names: Sequence[str] | str) -> dict[str, Crop]:
    """Return the regions that have these names."""
    keys = [label_key(name).strip() for name in ([names] if isinstance(names, str) else names)]
    for key in keys:
        if key not in regions:
            known = f"its regions are {', '.join(regions)}" if regions else "it has none"
            raise InputError(f"the model has no region named {key!r}; {known}")
    return {key: regions[key] for key in keys}


def to_teach(regions: Mapping[str, Crop], names: Sequence[str] | str) -> dict[str, Crop]:
    """The same for enrolling, where several regions seldom all show one class."""
    if not names and len(regions) > 1:
        raise InputError(
            f"say which of {', '.join(regions)} show it, with --region (in Python, regions=)"
        )
    return named(regions, names or list(regions))


def cut_from(pictures: Iterable[Any], regions: Mapping[str, Crop]) -> Iterator[Picture]:
    """Yield each region of each picture, or the pictures themselves if there is no region."""
    for picture in pictures:
        if regions:
            photo = decoded_once(picture)
            yield from (shown_pixels(photo, crop, FRAME_SIDE) for crop in regions.values())
        else:
            yield picture


def box_within(box: CropLike, crops: Sequence[Crop | None]) -> Crop:
    """Return a box of the picture as a box of the crop, or of the one region that is taught."""
    if len(crops) > 1:
        raise InputError("a box lies in one region, so name only that one")
    own, crop = (np.reshape(each or WHOLE, (2, 2)) for each in (as_crop(box, "box"), crops[0]))
    near, far = ((np.array([own[0], own.sum(axis=0)]) - crop[0]) / crop[1]).clip(0, 1)
    if np.prod((far - near) * crop[1]) < np.prod(own[1]) / 2:
        raise InputError(f"the box lies mostly outside the model's crop, {crops[0]}")
    if min(far - near) < SMALLEST_BOX:
        raise InputError(
            f"a box must span 1/{round(1 / SMALLEST_BOX)} of the picture each way; for a smaller"
            " thing, give the model a crop"
        )
    return Crop(*near.tolist(), *(far - near).tolist())
