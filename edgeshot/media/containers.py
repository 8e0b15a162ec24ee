"""The PyAV calls that video files and live sources share."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer

from edgeshot.media.clip import MAX_FRAME_PIXELS

TOO_LARGE = f"its frames are over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels"
PIXEL_LIMIT_OPTION = {"max_pixels": str(MAX_FRAME_PIXELS)}
# Without the whitelist, a playlist under a video's name would fetch what it lists.
SAFE_OPTIONS = {"protocol_whitelist": "none"} | PIXEL_LIMIT_OPTION
AV_VERSION = int(av.__version__.split(".")[0])
# Before version 19, which dropped this argument, PyAV raised on a title that is not UTF-8.
LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if AV_VERSION < 19 else {}
FORMATS_WITHOUT_TIMESTAMPS = ("h264", "hevc", "mjpeg", "mpjpeg", "rawvideo", "image2", "_pipe")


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
    codec.options = {**PIXEL_LIMIT_OPTION}  # for frames that grow later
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
