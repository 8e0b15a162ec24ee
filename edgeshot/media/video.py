"""A video file, decoded a frame at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import av
import cv2
import numpy as np
from av.container import InputContainer

from edgeshot.checks import whole_number
from edgeshot.errors import MediaError
from edgeshot.media.clip import MAX_FRAME_PIXELS, TimedFrame, check_fps, to_grey

MISSING_SECONDS = 0.25  # a file that ends this much before its stated length was cut
RAW_SUFFIXES = {".yuv", ".i420", ".raw"}
# These carry no timestamps, and claim 25 frames a second whatever their rate.
BARE_FORMATS = ("h264", "hevc", "mjpeg", "mpjpeg", "rawvideo", "image2", "_pipe")


class Video:
    """A file of any length; only one frame of it is in memory at a time.

    `fps` times a file that has no timestamps, such as bare H.264 or MJPEG. `size` is the
    (width, height) of raw I420 frames. `progress` is told the share of the file read so far.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        fps: float | None = None,
        size: tuple[int, int] | None = None,
        progress: Callable[[float], object] = lambda share: None,
    ) -> None:
        self.path, self.name = Path(path), os.fspath(path)
        self.fps = None if fps is None else check_fps(fps)
        self.size = size and [whole_number("a side", side, range(1, 8193)) for side in size]
        self._progress = progress

    def timed_frames(self, *, colour: bool = False) -> Iterator[TimedFrame]:
        count = 0
        try:
            with self.path.open("rb") as file, self._open(file) as container:
                length = max(os.fstat(file.fileno()).st_size, 1)
                for count, (time_ms, frame) in enumerate(self._timed(container, colour), 1):  # noqa: B007
                    yield time_ms, frame
                    self._progress(file.tell() / length if file.seekable() else 0)
        except av.FFmpegError as error:
            raise self._error(f"not a video, or a damaged one ({error.strerror})") from None
        except (OSError, ValueError) as error:
            raise self._error(getattr(error, "strerror", None) or str(error)) from None
        if count < 2:
            raise self._error("a single picture, not a clip; pictures need a model of pictures")

    def _open(self, file: BinaryIO) -> InputContainer:
        # Without the whitelist, a playlist under a video's name would fetch what it lists.
        options = {"protocol_whitelist": "none", "max_pixels": str(MAX_FRAME_PIXELS)}
        if not file.peek(1):  # type: ignore[attr-defined]
            raise self._error("the file is empty")
        if self.path.suffix.lower() not in RAW_SUFFIXES:
            return av.open(file, "r", None, options, metadata_errors="replace")
        if not self.size:
            raise self._error("raw frames do not say their size or rate; give --size and --fps")
        return av.open(file, "r", "rawvideo", options | {"video_size": "{}x{}".format(*self.size)})

    def _timed(self, container: InputContainer, colour: bool) -> Iterator[TimedFrame]:
        if not container.streams.video:
            raise self._error("the file holds no video")
        stream = container.streams.video[0]
        bare = container.format.name.endswith(BARE_FORMATS)
        start = None
        for index, frame in enumerate(self._decode(container, stream, bare)):
            if not bare and frame.time is not None:
                seconds = frame.time
            elif self.fps or index == 0:  # one picture alone gets another message
                seconds = index / (self.fps or 1)
            else:
                raise self._error("the file does not say its frame rate; give it with --fps")
            start = seconds if start is None else start
            yield (
                round(1000 * (seconds - start)),
                as_shown(frame, stream.sample_aspect_ratio, colour),
            )

    def _decode(
        self, container: InputContainer, stream: av.VideoStream, bare: bool
    ) -> Iterator[av.VideoFrame]:
        """The frames; and at their end, an error unless the file was whole."""
        end = 0.0
        for packet in container.demux():  # every stream, since sound may outlast the picture
            if packet.is_corrupt:
                raise self._error("the video is cut short or damaged")
            time = packet.dts if packet.pts is None else packet.pts
            if time is not None:
                end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
            if packet.stream is stream:
                yield from stream.decode(packet)
        # A streamed AVI states a false length; a cut one has a corrupt last packet.
        truthful = not bare and container.format.name != "avi"
        stated = (container.duration or 0) / av.time_base if truthful else 0
        if end < stated - MISSING_SECONDS:
            raise self._error(f"the video is cut short: it ends at {end:.1f} s of {stated:.1f} s")

    def _error(self, cause: str) -> MediaError:
        return MediaError(f"{self.name}: {cause}")


def as_shown(frame: av.VideoFrame, pixel_aspect: Any, colour: bool) -> np.ndarray:
    """RGB or grey, with square pixels, and the right way up."""
    pixels: np.ndarray = frame.to_ndarray(format="rgb24")
    aspect = min(max(pixel_aspect or 1, 0.25), 4)
    if aspect != 1:
        size = max(round(frame.width * aspect), 1), frame.height
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(
        np.rot90(pixels if colour else to_grey(pixels), round(frame.rotation / 90))
    )
