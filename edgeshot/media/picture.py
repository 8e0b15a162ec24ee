"""A picture, from a file or an array, at a working size."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import ceil
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edgeshot.checks import PathLike, as_path
from edgeshot.errors import InputError, MediaError, missing_extra
from edgeshot.media.crop import WHOLE, Crop

with suppress(ImportError):
    from pillow_heif import register_heif_opener

    register_heif_opener()

Picture = np.ndarray | Image.Image | PathLike

MAX_PIXELS = 120_000_000
# A JPEG is decoded small, but at DETAIL times the working size if that is within AMPLE_SIDE.
DETAIL, AMPLE_SIDE = 8, 2048
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF")
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".heic", ".heif"}
STREAM_SUFFIXES = {".mjpeg", ".mjpg"}  # a run of JPEGs, which Pillow would take for its first
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)  # as Pillow says so


def working_picture(picture: Picture, crop: Crop | None, side: int) -> np.ndarray:
    """Cropped, then stretched by area averaging to uint8 side x side x 3."""
    if isinstance(picture, str | os.PathLike):
        pixels = _read(picture, crop or WHOLE, side)
    elif isinstance(picture, Image.Image):
        pixels = _as_shown(picture.copy(), crop or WHOLE)
    else:
        _check(picture)
        pixels = crop.of(picture) if crop else picture
    small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)


def is_picture(path: PathLike) -> bool:
    """By its content if that can be read, and else by its name."""
    try:
        with _open(Path(path)) as image:
            return not _moves(image, Path(path))
    except (*UNREADABLE, Image.DecompressionBombError):
        return Path(path).suffix.lower() in SUFFIXES


def _read(name: PathLike, crop: Crop, side: int) -> np.ndarray:
    path = as_path(name)
    needed = ceil(side / max(min(crop.width, crop.height), 1e-6))
    wanted = max(min(DETAIL * needed, AMPLE_SIDE), needed)
    try:
        with _open(path) as image:
            if _moves(image, path):
                raise ValueError("a moving picture; clips need a model of actions")
            image.draft(None, (wanted, wanted))
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _as_shown(image, crop)
    except Image.DecompressionBombError:
        cause = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
    except UnidentifiedImageError:
        cause = "not a picture, or a damaged one; a video needs a model of actions"
        if "HEIF" not in Image.OPEN:
            cause += f", and {missing_extra('HEIC', 'heic')}"
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise MediaError(f"{os.fspath(name)}: {cause}")


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    """From an open file: given a name, Pillow maps a turned TIFF with its sides swapped."""
    Image.init()
    formats = [name for name in FORMATS if name in Image.OPEN]
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of odd EXIF, and of sizes that `_read` checks
        if not file.peek(1):
            raise ValueError("the file is empty")
        yield Image.open(file, formats=formats)


def _moves(image: Image.Image, path: Path) -> bool:
    animated = image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)
    return animated or path.suffix.lower() in STREAM_SUFFIXES


def _as_shown(image: Image.Image, crop: Crop) -> np.ndarray:
    """Upright, opaque and cropped. It is cut down first, since an array is two more copies."""
    if not image.width * image.height:
        raise InputError("the picture has no pixels")
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    image = _opaque(_in_8_bits(image))
    left, top, right, bottom = box = crop.box(*image.size)
    steps = ceil((right - left) / (2 * AMPLE_SIDE)), ceil((bottom - top) / (2 * AMPLE_SIDE))
    return np.asarray(image.reduce(steps, box) if max(steps) > 1 else image.crop(box))


def _in_8_bits(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        raise InputError("floating-point pixels have no fixed white; save it with 8 or 16 bits")
    if not image.mode.startswith("I"):
        return image
    deep = np.maximum(np.asarray(image), 0)  # 16 bits, of which a sensor may use only 10 or 12
    return Image.fromarray((deep >> max(int(deep.max()).bit_length() - 8, 0)).astype(np.uint8))


def _opaque(image: Image.Image) -> Image.Image:
    """Grey or RGB."""
    if not image.has_transparency_data:
        return image if image.mode in ("L", "RGB") else image.convert("RGB")
    ink = image if image.mode == "RGBA" else image.convert("RGBA")
    sheet = Image.new("RGB", ink.size, "white")
    sheet.paste(ink, mask=ink)
    if np.min(sheet.getextrema()) >= 250:  # white ink shows only on black
        sheet.paste("black", (0, 0, *ink.size))
        sheet.paste(ink, mask=ink)
    return sheet


def _check(picture: object) -> None:
    if not isinstance(picture, np.ndarray):
        raise InputError(f"a picture is a path or an array, not {type(picture).__name__}")
    if picture.dtype != np.uint8 or picture.ndim < 2 or picture.shape[2:] not in ((), (3,)):
        raise InputError(
            f"a picture is uint8, H x W grey or H x W x 3 RGB, not {picture.dtype} {picture.shape}"
        )
    if not 0 < picture.shape[0] * picture.shape[1] <= MAX_PIXELS:
        raise InputError(f"a picture must have from 1 to {MAX_PIXELS:,} pixels")
