"""Brings a picture of any sort to the small square size that a model works on."""

from __future__ import annotations

import os
from dataclasses import dataclass
from math import sqrt

import cv2
import numpy as np
from PIL import Image

from edgeshot.common.checks import PathLike
from edgeshot.media.clip import check_pixels
from edgeshot.media.crop import Crop
from edgeshot.media.photo import MAX_PIXELS, Photo


@dataclass(frozen=True)
class WorkingPicture:
    """A picture that a model has read, marked so that it is not cropped and resized again."""

    pixels: np.ndarray
    frame: np.ndarray | None = None  # a larger copy, if one is wanted
    digest: int = 0  # 64 bits of the whole picture, whatever part of it `pixels` shows
    aspect: float = 0  # its width over its height, if that is known
    box: Crop | None = None  # where a thing is in it


Pixels = np.ndarray | Image.Image | PathLike | Photo
Picture = Pixels | WorkingPicture


def decoded_once(picture: Pixels) -> np.ndarray | Photo:
    """Return the picture in a form from which many crops can be cut for the price of one."""
    return Photo(picture) if isinstance(picture, str | os.PathLike | Image.Image) else picture


def shown_pixels(picture: Pixels, crop: Crop | None, side: int) -> np.ndarray:
    """Return the picture upright and cropped, grey or RGB, with ample detail for `side` pixels."""
    if isinstance(picture := decoded_once(picture), Photo):
        return picture.pixels(crop, side)
    check_pixels(picture, "picture", MAX_PIXELS)
    return crop.of(picture) if crop else picture


def stretched(pixels: np.ndarray, side: int) -> np.ndarray:
    return resized(pixels, side, side)


def resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize grey or RGB pixels by area averaging, to `height` x `width` x 3."""
    small = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)


def at_most(grey: np.ndarray, pixels: int) -> np.ndarray:
    """Shrink a picture to so many pixels, as a camera would. 0 is no limit."""
    if not 0 < pixels < grey.size:
        return grey
    height = min(max(int(grey.shape[0] * sqrt(pixels / grey.size)), 1), pixels)
    width = min(max(round(grey.shape[1] * height / grey.shape[0]), 1), pixels // height)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
