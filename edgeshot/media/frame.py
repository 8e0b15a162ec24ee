"""A frame whose pixels are converted only when they are asked for, and only to what is asked."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from edgeshot.media.clip import MAX_FRAME_PIXELS, Footage, check_pixels, to_grey
from edgeshot.media.crop import Crop
from edgeshot.media.photo import Photo

MIN_HALVED_PIXELS = 480 * 270  # a frame is halved only while its crop keeps this many
SHOWN_SIDE = 256  # a large photo is shown with ample detail for a view of this size


@dataclass
class Origin:
    """One reading of a source. Its frames share it, and so does everything that watches them."""

    name: str = "the source"
    is_stills: bool = False  # each frame is a photo of its own, which no other need confirm
    has_begun: bool = False  # a live source has given a frame
    is_known_slow: bool = False  # the user has been told that its frame rate is too low


class Frame(ABC):
    """One frame of a source. Do not write to the arrays that it gives, since they may be shared."""

    origin: Origin

    @abstractmethod
    def shown(self) -> np.ndarray:
        """Return the frame as a player shows it: RGB, or grey if it was given as a grey array."""

    def picture(self) -> np.ndarray | Photo:
        """Return it as a model of pictures takes it, which decodes only the detail it needs."""
        return self.shown()

    def grey(self) -> np.ndarray:
        """Return the whole frame in grey, by way of RGB."""
        return to_grey(self.shown())

    def luma(self, crop: Crop | None) -> np.ndarray:
        """Return the brightness of the crop, from 0 to 255, by the quickest way that there is.

        A large frame is first `halved`.
        """
        grey = halved(self.grey(), crop)
        return crop.of(grey) if crop else grey


class ArrayFrame(Frame):
    """A frame that is a grey or RGB array already."""

    def __init__(self, pixels: np.ndarray, origin: Origin) -> None:
        self._pixels, self.origin = pixels, origin

    def shown(self) -> np.ndarray:
        return self._pixels


class PhotoFrame(Frame):
    """A frame that is still encoded. Raises `MediaError` unless `data` is a whole picture."""

    def __init__(self, data: bytes, name: str, origin: Origin) -> None:
        Photo(data, name).pixels(None, 1)  # at its smallest scale, and not kept while it is queued
        self._photo, self.origin = Photo(data, name), origin

    def shown(self) -> np.ndarray:
        return self._photo.pixels(None, SHOWN_SIDE)

    def picture(self) -> Photo:
        return self._photo


def as_frame(frame: Frame | np.ndarray, origin: Origin) -> Frame:
    """Return a `Frame` as it is, or check an array and return it as a frame from `origin`."""
    if isinstance(frame, Frame):
        return frame
    check_pixels(frame, "frame", MAX_FRAME_PIXELS)
    return ArrayFrame(frame, origin)


def lazy_frames_of(footage: Footage, gap_ms: int) -> Iterator[tuple[int, Frame]]:
    """Return the timed frames of any footage, unconverted if it can give them so, as a file can."""
    if hasattr(footage, "lazy_frames"):
        return iter(footage.lazy_frames(gap_ms))
    origin = Origin(footage.name)
    return ((ms, ArrayFrame(pixels, origin)) for ms, pixels in footage.timed_frames(gap_ms))


def halved(plane: np.ndarray, crop: Crop | None) -> np.ndarray:
    """Average a whole frame over 2 x 2 pixels, as often as leaves `MIN_HALVED_PIXELS` in the crop.

    Without a crop, 720p becomes 640 x 360, and 1080p and 4K become 480 x 270. An odd last row or
    column is left out. OpenCV halves over ten times as fast as it shrinks by any other factor.
    """
    share = crop.width * crop.height if crop else 1
    while True:
        height, width = plane.shape[0] // 2, plane.shape[1] // 2
        if share * height * width < MIN_HALVED_PIXELS:
            return plane
        even = plane[: 2 * height, : 2 * width]
        plane = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
