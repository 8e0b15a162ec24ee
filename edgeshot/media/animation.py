"""An animated GIF, PNG, WebP or AVIF, read as a clip.

Pillow reads these, because FFmpeg cannot decode an animated WebP and opens an animated AVIF at
its still cover. It also tells a model of pictures which files to refuse, so the two kinds of
model agree on what is a clip.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from edgeshot.media import photo
from edgeshot.media.clip import MAX_FRAME_PIXELS
from edgeshot.media.containers import TOO_LARGE

# As in browsers, a frame with no duration lasts this long, as does a GIF's with the shortest one.
DEFAULT_DURATION_MS = 100
SHORTEST_GIF_DURATION_MS = 10


def is_animation(path: Path) -> bool:
    """Return whether the file is in a format of pictures, and holds two frames or more.

    A file that opens as such a format, but whose frames cannot be counted, raises `ValueError`.
    """
    with ExitStack() as stack:
        try:
            image = stack.enter_context(photo.open_image(path))
        except (*photo.UNREADABLE, Image.DecompressionBombError):
            return False
        with _explaining_errors():
            return photo.is_animated(image)


def read_frames(
    path: Path, fps: float | None, progress: Callable[[float], object]
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the time in milliseconds and the RGB pixels of each frame, once through.

    The frames are timed by `fps` if it is given, and otherwise by their own durations.
    `progress` is called with the fraction that has been read. A damaged file, or one whose frames
    are too large, raises `ValueError`.
    """
    with _explaining_errors(), photo.open_image(path) as image:
        indices, elapsed_ms, backdrop = photo.frame_indices(image), 0.0, None
        for count, index in enumerate(indices):
            _check_size(image)  # seeking decodes the frame before
            image.seek(index)
            _check_size(image)  # a GIF's frame may enlarge the canvas
            frame = photo.in_8_bits(ImageOps.exif_transpose(image))
            # The first frame that shows anything sets the backdrop, so that it cannot flicker.
            if backdrop is None and frame.getbbox():
                backdrop = photo.backdrop_for(frame)
            pixels = np.array(photo.opaque(frame, backdrop or "white").convert("RGB"))
            time_ms = 1000 * count / fps if fps else elapsed_ms
            yield round(time_ms), pixels
            elapsed_ms += _duration_ms(image)
            progress((count + 1) / len(indices))


@contextmanager
def _explaining_errors() -> Iterator[None]:
    """Turn Pillow's errors into a `ValueError` whose message is for the user."""
    try:
        yield
    except Image.DecompressionBombError:
        raise ValueError(TOO_LARGE) from None
    except photo.UNREADABLE as error:
        raise ValueError(f"the animation is cut short or damaged ({error})") from None


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_FRAME_PIXELS:
        raise Image.DecompressionBombError


def _duration_ms(image: Image.Image) -> float:
    """Return how long the frame that was last loaded is shown."""
    duration = image.info.get("duration") or 0
    too_short = SHORTEST_GIF_DURATION_MS if image.format == "GIF" else 0
    return duration if duration > too_short else DEFAULT_DURATION_MS
