"""The PyAV calls that video files and live sources share."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer

from edgeshot.media.clip import MAX_FRAME_PIXELS, to_grey

TOO_LARGE = f"its frames are over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels"
PIXEL_LIMIT_OPTION = {"max_pixels": str(MAX_FRAME_PIXELS)}
# Without the whitelist, a playlist under a video's name would fetch what it lists.
SAFE_OPTIONS = {"protocol_whitelist": "none"} | PIXEL_LIMIT_OPTION
AV_VERSION = int(av.__version__.split(".")[0])
# Before version 19, which dropped this argument, PyAV raised on a title that is not UTF-8.
LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if AV_VERSION < 19 else {}
FORMATS_WITHOUT_TIMESTAMPS = ("h264", "hevc", "mjpeg", "mpjpeg", "rawvideo", "image2", "_pipe")
MAX_PIXEL_ASPECT = 4  # either way; a header that claims more would blow the frame up


def open_container(
    source: Any, form: str | None = None, options: dict[str, str] | None = None, **arguments: Any
) -> InputContainer:
    """Open a file object, a URL or a device for reading, with `SAFE_OPTIONS`.

    `form` names the format, which is otherwise detected. `options` go to FFmpeg, and the other
    arguments to `av.open`.
    """
    return av.open(
        source, "r", form, SAFE_OPTIONS | (options or {}), **arguments | LENIENT_METADATA
    )


def video_stream_of(container: InputContainer) -> av.VideoStream:
    """Return the first video stream, set up for decoding.

    If there is no usable one, raise `OSError`, as a source that cannot be opened does.
    """
    if not container.streams.video:
        raise OSError(errno.EINVAL, "it holds no video")
    stream = container.streams.video[0]
    codec = stream.codec_context
    if codec is None:
        raise OSError(errno.EINVAL, "its codec is one that FFmpeg cannot decode; save it as H.264")
    if codec.width * codec.height > MAX_FRAME_PIXELS:
        raise OSError(errno.EFBIG, TOO_LARGE)
    codec.options = PIXEL_LIMIT_OPTION.copy()  # for frames that grow later
    codec.thread_count = 1  # slice threads can deadlock on HEVC, and frame threads add lag
    return stream


def packets_of(container: InputContainer, *streams: av.VideoStream) -> Iterator[av.Packet]:
    """Yield the packets of `streams`, or of all streams, and then an empty one for each."""
    # A garbled MPEG-TS header can add a stream. PyAV trips over that after its last packet.
    with suppress(IndexError):
        yield from container.demux(*streams)


def lacks_timestamps(container: InputContainer) -> bool:
    """Return whether the format has no timestamps, so that FFmpeg assumes 25 frames a second."""
    return container.format.name.endswith(FORMATS_WITHOUT_TIMESTAMPS)


def as_shown(frame: av.VideoFrame, pixel_aspect: Any, colour: bool) -> np.ndarray:
    """Return the frame upright and with square pixels, in RGB if `colour` and else in grey."""
    pixels: np.ndarray = frame.to_ndarray(format="rgb24")
    pixels = pixels if colour else to_grey(pixels)
    aspect = min(max(pixel_aspect or 1, 1 / MAX_PIXEL_ASPECT), MAX_PIXEL_ASPECT)
    if aspect != 1:
        size = max(round(frame.width * aspect), 1), frame.height
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(_oriented(pixels, frame))


def _oriented(pixels: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """Apply the frame's display matrix, as the nearest of the eight turns and mirror images."""
    try:
        # `frame.side_data` would make a reference cycle, and leave every frame to the collector.
        matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    except ValueError:  # PyAV before 18 lists no side data if one kind, such as EXIF, is new to it
        return np.rot90(pixels, round(frame.rotation / 90))
    if matrix is None:
        return pixels
    # The stored pixel (x, y) is shown at (a x + c y, b x + d y).
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    if abs(b) + abs(c) > abs(a) + abs(d):
        pixels, x_scale, y_scale = pixels.swapaxes(0, 1), c, b
    else:
        x_scale, y_scale = a, d
    return pixels[:: -1 if y_scale < 0 else 1, :: -1 if x_scale < 0 else 1]
