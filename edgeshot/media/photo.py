"""Decodes a still picture as a viewer shows it, with no more detail than is needed."""

from __future__ import annotations

import io
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import ceil
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edgeshot.common.checks import PathLike, as_path
from edgeshot.errors import InputError, MediaError, missing_extra
from edgeshot.media.crop import WHOLE, Crop

with suppress(ImportError):
    from pillow_heif import register_heif_opener

    register_heif_opener()

MAX_PIXELS = 120_000_000
MAX_FILE_BYTES = 1 << 30  # above that many pixels, uncompressed and with 16 bits a sample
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


class Photo:
    """A picture in a file, in bytes or in Pillow, from which any number of crops can be cut.

    It is decoded when a crop is first asked for, and again only if another needs another scale.
    `name` is what messages call bytes.
    """

    def __init__(self, source: PathLike | bytes | Image.Image, name: str = "the picture") -> None:
        self._source: Path | bytes | Image.Image
        if isinstance(source, bytes | Image.Image):
            self._source, self.name = source, name
        else:
            self._source, self.name = as_path(source), os.fspath(source)
        self._decoded: dict[tuple[int, int], Image.Image] = {}  # by their size as stored

    def pixels(self, crop: Crop | None, side: int) -> np.ndarray:
        """Return it upright and cropped, grey or RGB, with ample detail for `side` pixels."""
        crop = crop or WHOLE
        needed = ceil(side / max(min(crop.width, crop.height), MIN_CROP_FRACTION))
        wanted = max(min(OVERSAMPLING * needed, AMPLE_SIDE), needed)
        with _as_media_error(self.name), _without_warnings(), self._opened() as image:
            if not isinstance(self._source, Image.Image):
                image.draft(None, (wanted, wanted))
            if (size := image.size) not in self._decoded:
                self._decoded[size] = _as_shown(image.copy() if image is self._source else image)
            return _cut_from(self._decoded[size], crop)

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        """Only its header is read."""
        if isinstance(self._source, Image.Image):
            yield self._source
        elif isinstance(self._source, bytes):
            yield Image.open(io.BytesIO(self._source), formats=_formats())
        else:
            with open_image(self._source) as image:
                if _is_clip(image, self._source):
                    raise ValueError("a moving picture; clips need a model of actions")
                yield image


def is_picture(path: PathLike) -> bool:
    """Return whether a file is a still picture, judging by its suffix if it cannot be read."""
    try:
        with open_image(Path(path)) as image:
            return not _is_clip(image, Path(path))
    except (*UNREADABLE, Image.DecompressionBombError):
        return Path(path).suffix.lower() in SUFFIXES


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
    except MemoryError:
        cause = "there is not enough memory to decode it"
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
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise ValueError(f"the file is over a picture's limit of {MAX_FILE_BYTES >> 30} GiB")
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


def _as_shown(image: Image.Image) -> Image.Image:
    """Decode an image, and return it upright and opaque."""
    if not image.width * image.height:
        raise InputError("the picture has no pixels")
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    image = in_8_bits(image)
    return opaque(image, backdrop_for(image))


def _cut_from(image: Image.Image, crop: Crop) -> np.ndarray:
    """A large part is reduced in Pillow first, since making an array costs two more copies."""
    left, top, right, bottom = box = crop.box(*image.size)
    step = ceil(max(right - left, bottom - top) / MAX_ARRAY_SIDE)  # both ways, to keep its aspect
    if step > 1:
        return np.asarray(image.reduce(step, box))
    return np.asarray(image if crop == WHOLE else image.crop(box))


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
