"""Reads a picture from a file or an array, at the small square size that a model works on."""

from __future__ import annotations

import io
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edgeshot.checks import PathLike, as_path
from edgeshot.errors import InputError, MediaError, missing_extra
from edgeshot.media.clip import check_pixels
from edgeshot.media.crop import WHOLE, Crop

with suppress(ImportError):
    from pillow_heif import register_heif_opener

    register_heif_opener()


@dataclass(frozen=True)
class WorkingPicture:
    """The result of `working_picture`, marked so that it is not cropped and resized again."""

    pixels: np.ndarray
    frame: np.ndarray | None = None  # a larger copy, if one is wanted
    digest: int = 0  # 64 bits of the whole picture, whatever part of it `pixels` shows


Picture = np.ndarray | Image.Image | PathLike | WorkingPicture

MAX_PIXELS = 120_000_000
# A JPEG is decoded at a reduced scale: OVERSAMPLING times the size that is needed, so that area
# averaging has detail to work on, but no more than AMPLE_SIDE pixels unless that much is needed.
OVERSAMPLING, AMPLE_SIDE = 8, 2048
MAX_ARRAY_SIDE = 2 * AMPLE_SIDE  # a larger picture is reduced before it is copied to an array
MIN_CROP_FRACTION = 1e-6  # keeps the size that a tiny crop needs finite
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF")
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".heic", ".heif"}
STREAM_SUFFIXES = {".mjpeg", ".mjpg"}  # a run of JPEGs, which Pillow would take for its first
ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")  # the pages of a TIFF or a HEIF are not a clip
NEARLY_WHITE = 250  # ink with no darker level than this would not show on white
# What Pillow raises for a file that it cannot read.
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error)


def working_picture(picture: Picture, crop: Crop | None, side: int) -> np.ndarray:
    """Return the picture cropped, and resized by area averaging to uint8 `side` x `side` x 3."""
    if isinstance(picture, WorkingPicture):
        return picture.pixels
    return stretched(shown_pixels(picture, crop, side), side)


def shown_pixels(
    picture: np.ndarray | Image.Image | PathLike, crop: Crop | None, side: int
) -> np.ndarray:
    """Return the picture upright and cropped, grey or RGB, with ample detail for `side` pixels."""
    if isinstance(picture, str | os.PathLike):
        with _as_media_error(os.fspath(picture)):
            return _read(as_path(picture), crop or WHOLE, side)
    if isinstance(picture, Image.Image):
        with _as_media_error("the picture"):
            return _as_shown(picture.copy(), crop or WHOLE)
    check_pixels(picture, "picture", MAX_PIXELS)
    return crop.of(picture) if crop else picture


def pixels_in(data: bytes, name: str) -> np.ndarray:
    """Return the picture that these bytes encode, upright, and grey or RGB."""
    with _as_media_error(name), _without_warnings():
        return _decoded(Image.open(io.BytesIO(data), formats=_formats()), WHOLE, MAX_ARRAY_SIDE)


def stretched(pixels: np.ndarray, side: int) -> np.ndarray:
    """Resize grey or RGB pixels by area averaging, to `side` x `side` x 3."""
    small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)


def at_most(grey: np.ndarray, pixels: int) -> np.ndarray:
    """Shrink a picture to so many pixels, as a camera would. 0 is no limit."""
    if not 0 < pixels < grey.size:
        return grey
    height = min(max(int(grey.shape[0] * sqrt(pixels / grey.size)), 1), pixels)
    width = min(max(round(grey.shape[1] * height / grey.shape[0]), 1), pixels // height)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)


def is_picture(path: PathLike) -> bool:
    """Return whether a file is a still picture, judging by its suffix if it cannot be read."""
    try:
        with open_image(Path(path)) as image:
            return not _is_clip(image, Path(path))
    except (*UNREADABLE, Image.DecompressionBombError):
        return Path(path).suffix.lower() in SUFFIXES


def _read(path: Path, crop: Crop, side: int) -> np.ndarray:
    """Return the cropped pixels of a file, decoding no more detail than `side` pixels need."""
    needed = ceil(side / max(min(crop.width, crop.height), MIN_CROP_FRACTION))
    wanted = max(min(OVERSAMPLING * needed, AMPLE_SIDE), needed)
    with open_image(path) as image, _without_warnings():
        if _is_clip(image, path):
            raise ValueError("a moving picture; clips need a model of actions")
        return _decoded(image, crop, wanted)


def _decoded(image: Image.Image, crop: Crop, wanted_side: int) -> np.ndarray:
    image.draft(None, (wanted_side, wanted_side))
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return _as_shown(image, crop)


def _formats() -> list[str]:
    """Those of `FORMATS` that this Pillow reads."""
    Image.init()
    return [name for name in FORMATS if name in Image.OPEN]


@contextmanager
def _as_media_error(name: str) -> Iterator[None]:
    """Turn Pillow's errors into a `MediaError` that names the file and says what is wrong."""
    try:
        yield
        return
    except Image.DecompressionBombError:
        cause = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
    except UnidentifiedImageError:
        cause = "not a picture, or a damaged one"
        if Path(name).suffix.lower() not in SUFFIXES:
            cause += "; a video needs a model of actions"
        elif "HEIF" not in Image.OPEN:
            cause += f"; {missing_extra('HEIC', 'heic')}"
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise MediaError(f"{name}: {cause}")


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open a file in one of `FORMATS`, without decoding it.

    Pillow is given a file object because, given a name, it memory-maps a rotated TIFF with its
    sides swapped.
    """
    with path.open("rb") as file:
        if not file.peek(1):
            raise ValueError("the file is empty")
        with _without_warnings():
            image = Image.open(file, formats=_formats())
        yield image


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Silence Pillow's warnings, which are of odd EXIF and of sizes that are checked here."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _is_clip(image: Image.Image, path: Path) -> bool:
    """Return whether an open file is an animation or an MJPEG stream."""
    return is_animated(image) or path.suffix.lower() in STREAM_SUFFIXES


def is_animated(image: Image.Image) -> bool:
    """Return whether an open file is an animation, and so a clip and not a picture."""
    return image.format in ANIMATED_FORMATS and len(frame_indices(image)) > 1


def frame_indices(image: Image.Image) -> range:
    """Return the indices of an animation's frames, without the still cover that a PNG may have."""
    return range(int(getattr(image, "default_image", False)), getattr(image, "n_frames", 1))


def _as_shown(image: Image.Image, crop: Crop) -> np.ndarray:
    """Return the image as an array, upright, opaque and cropped.

    It is cropped and reduced in Pillow first, since making an array costs two more copies.
    """
    if not image.width * image.height:
        raise InputError("the picture has no pixels")
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    image = in_8_bits(image)
    image = opaque(image, backdrop_for(image))
    left, top, right, bottom = box = crop.box(*image.size)
    steps = ceil((right - left) / MAX_ARRAY_SIDE), ceil((bottom - top) / MAX_ARRAY_SIDE)
    return np.asarray(image.reduce(steps, box) if max(steps) > 1 else image.crop(box))


def in_8_bits(image: Image.Image) -> Image.Image:
    """Return the image with 8 bits a sample.

    A sensor may fill only 10, 12 or 14 of 16 bits, so the depth is taken to be the smallest even
    number of bits that holds the brightest pixel.
    """
    if image.mode == "F":
        raise InputError("floating-point pixels have no fixed white; save it with 8 or 16 bits")
    if not image.mode.startswith("I"):
        return image
    levels = np.maximum(np.asarray(image), 0)
    excess_bits = max(int(levels.max()).bit_length() - 8, 0)
    return Image.fromarray((levels >> (excess_bits + excess_bits % 2)).astype(np.uint8))


def backdrop_for(image: Image.Image) -> str:
    """Return the colour to show through transparency: white, or black if the ink is white."""
    if not image.has_transparency_data:
        return "white"
    return "black" if np.min(opaque(image, "white").getextrema()) >= NEARLY_WHITE else "white"


def opaque(image: Image.Image, backdrop: str) -> Image.Image:
    """Return the image as grey or RGB, laid on the colour `backdrop` if it has transparency."""
    if not image.has_transparency_data:
        return image if image.mode in ("L", "RGB") else image.convert("RGB")
    ink = image if image.mode == "RGBA" else image.convert("RGBA")
    sheet = Image.new("RGB", ink.size, backdrop)
    sheet.paste(ink, mask=ink)
    return sheet
