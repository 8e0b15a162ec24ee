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

from edgeshot.errors import InputError, MediaError
from edgeshot.media.crop import Crop

with suppress(ImportError):
    from pillow_heif import register_heif_opener

    register_heif_opener()

Picture = np.ndarray | Image.Image | str | os.PathLike[str]

MAX_PIXELS = 120_000_000
DETAIL = 8  # a JPEG is decoded at no less than this times the working size, if it is that large
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF")
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".heic", ".heif"}
STREAM_SUFFIXES = {".mjpeg", ".mjpg"}  # a run of JPEGs, which Pillow would take for its first


def working_picture(picture: Picture, crop: Crop | None, side: int) -> np.ndarray:
    """Cropped, then stretched by area averaging to uint8 side x side x 3."""
    if isinstance(picture, str | os.PathLike):
        share = min(crop.width, crop.height) if crop else 1
        picture = read(picture, ceil(DETAIL * side / max(share, 1e-6)))
    elif isinstance(picture, Image.Image):
        picture = _as_shown(picture.copy())
    _check(picture)
    small = cv2.resize(
        crop.of(picture) if crop else picture, (side, side), None, 0, 0, cv2.INTER_AREA
    )
    return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)


def read(path: str | os.PathLike[str], least_side: int) -> np.ndarray:
    """As a viewer shows it. A large JPEG is decoded small, but not below `least_side`."""
    try:
        with _open(path) as image:
            if _moves(image, path):
                raise ValueError("a moving picture; clips need a model of actions")
            image.draft(None, (least_side, least_side))
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _as_shown(image)
    except Image.DecompressionBombError:
        cause = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
    except UnidentifiedImageError:
        cause = "not a picture; a video needs a model of actions, and HEIC needs the extra 'heic'"
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise MediaError(f"{os.fspath(path)}: {cause}")


def is_picture(path: str | os.PathLike[str]) -> bool:
    """By its content if that can be read, and else by its name."""
    try:
        with _open(path) as image:
            return not _moves(image, path)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return Path(path).suffix.lower() in SUFFIXES


@contextmanager
def _open(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """From an open file: given a name, Pillow maps a turned TIFF with its sides swapped."""
    Image.init()
    formats = [name for name in FORMATS if name in Image.OPEN]
    with Path(path).open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of odd EXIF, and of sizes that `read` checks
        yield Image.open(file, formats=formats)


def _moves(image: Image.Image, path: str | os.PathLike[str]) -> bool:
    animated = image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)
    return animated or Path(path).suffix.lower() in STREAM_SUFFIXES


def _as_shown(image: Image.Image) -> np.ndarray:
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "F":
        raise InputError("floating-point pixels have no fixed white; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # 16 bits, of which a sensor may use only 10 or 12
        deep = np.maximum(np.asarray(image), 0)
        return (deep >> max(int(deep.max()).bit_length() - 8, 0)).astype(np.uint8)
    if image.has_transparency_data:
        ink = image.convert("RGBA")
        for paper in ("white", "black"):  # white ink shows only on the second
            image = Image.new("RGB", ink.size, paper)
            image.paste(ink, mask=ink)
            if np.asarray(image).min() < 250:
                break
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def _check(picture: object) -> None:
    if not isinstance(picture, np.ndarray):
        raise InputError(f"a picture is a path or an array, not {type(picture).__name__}")
    if picture.dtype != np.uint8 or picture.ndim < 2 or picture.shape[2:] not in ((), (3,)):
        raise InputError(
            f"a picture is uint8, H x W grey or H x W x 3 RGB, not {picture.dtype} {picture.shape}"
        )
    if not 0 < picture.shape[0] * picture.shape[1] <= MAX_PIXELS:
        raise InputError(f"a picture must have from 1 to {MAX_PIXELS:,} pixels")
