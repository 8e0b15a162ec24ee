"""Named parts of a frame, such as the bays of a car park, which one model looks at in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from edgeshot.common.checks import label_key
from edgeshot.errors import InputError, ModelFullError
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.media.crop import WHOLE, Crop, CropLike, as_crop
from edgeshot.media.picture import Picture, decoded_once, shown_pixels

MAX_REGIONS = 256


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
