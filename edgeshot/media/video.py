"""A video file, decoded a frame at a time."""

from __future__ import annotations

import errno
import logging
import os
from collections.abc import Callable, Iterator
from io import BufferedReader

import av
from av.container import InputContainer

from edgeshot.common.checks import PathLike, as_path
from edgeshot.errors import MediaError
from edgeshot.media import animation
from edgeshot.media.clip import TimedFrame, check_fps, check_size, drop_close_frames
from edgeshot.media.containers import (
    TOO_LARGE,
    lacks_timestamps,
    open_container,
    packets_of,
    video_stream_of,
)
from edgeshot.media.decoded_frame import DecodedFrame
from edgeshot.media.decoder import Decoder
from edgeshot.media.frame import ArrayFrame, Frame, Origin
from edgeshot.media.photo import is_picture

log = logging.getLogger("edgeshot")
# Some decoders return -1 for damage, which PyAV reads as EPERM.
DAMAGED_PACKET_ERRORS = (av.InvalidDataError, av.error.PermissionError, av.PatchWelcomeError)
LENGTH_TOLERANCE_SECONDS = 0.25  # a file that ends this much before its stated length was cut
RAW_SUFFIXES = {".yuv", ".i420", ".raw"}


class Video:
    """A file of any length; only a few frames of it are in memory at a time.

    With `fps`, the frames are spaced evenly at that rate, whatever their timestamps say. That
    retimes a slow-motion clip, and a file without timestamps, such as raw H.264, needs it.
    `size` is the (width, height) of raw I420 frames. `progress` is called with the fraction of
    the file that has been read.
    """

    def __init__(
        self,
        path: PathLike,
        fps: float | None = None,
        size: tuple[int, int] | None = None,
        progress: Callable[[float], object] = lambda share: None,
    ) -> None:
        self.path, self.name = as_path(path), os.fspath(path)
        self.fps = None if fps is None else check_fps(fps)
        self.size = check_size(size)
        self._progress = progress
        self._damage_reported = False  # enrolling reads a file more than once

    def timed_frames(self, gap_ms: int = 0, *, colour: bool = False) -> Iterator[TimedFrame]:
        """Yield frames at least `gap_ms` apart with their times, in grey unless `colour`.

        A file that cannot be read raises `MediaError`. One that is cut short may do so only after
        its last frame.
        """
        for time_ms, frame in self.lazy_frames(gap_ms):
            yield time_ms, frame.shown() if colour else frame.grey()

    def lazy_frames(self, gap_ms: int = 0) -> Iterator[tuple[int, Frame]]:
        """Yield what `timed_frames` does, but leave each frame's conversion to the caller."""
        origin = Origin(self.name)
        try:
            if animation.is_animation(self.path):
                frames = animation.read_frames(self.path, self.fps, self._progress)
                for time_ms, pixels in drop_close_frames(frames, gap_ms):
                    yield time_ms, ArrayFrame(pixels, origin)
            else:
                yield from self._read_with_ffmpeg(gap_ms, origin)
        except av.FFmpegError as error:
            # Some decoders report a frame that is too large only as an invalid argument.
            detail = f"or {TOO_LARGE}" if error.errno == errno.EINVAL else error.strerror
            raise self._error(f"not a video, or a damaged one ({detail})") from None
        except (OSError, ValueError) as error:
            raise self._error(getattr(error, "strerror", None) or str(error)) from None

    def _read_with_ffmpeg(self, gap_ms: int, origin: Origin) -> Iterator[tuple[int, Frame]]:
        with self.path.open("rb") as file, self._open(file) as container:
            stream, length = video_stream_of(container), os.fstat(file.fileno()).st_size
            if container.format.name == "mpegts":
                frames = self._decode_despite_losses(container, stream)
            else:
                frames = self._decode_whole(container, stream)
            for time_ms, frame in drop_close_frames(self._timed(container, frames), gap_ms):
                yield time_ms, DecodedFrame(frame, stream.sample_aspect_ratio, origin)
                self._progress(file.tell() / length if length else 0)

    def _open(self, file: BufferedReader) -> InputContainer:
        if not file.peek(1):
            raise self._error("the file is empty")
        if self.path.suffix.lower() not in RAW_SUFFIXES:
            return open_container(file)
        if not self.size:
            raise self._error("raw frames do not say their size or rate; give --size and --fps")
        return open_container(file, "rawvideo", {"video_size": "{}x{}".format(*self.size)})

    def _timed(
        self, container: InputContainer, frames: Iterator[av.VideoFrame]
    ) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield each frame with its time in milliseconds since the first. There must be two."""
        untimed, start, index = lacks_timestamps(container), None, 0
        for index, frame in enumerate(frames):
            if self.fps:
                seconds = index / self.fps
            elif not untimed and frame.time is not None:
                seconds = frame.time
            elif index == 0:  # a file of one frame needs no rate, and is refused below
                seconds = 0
            else:
                raise self._error("the file does not say its frame rate; give it with --fps")
            start = seconds if start is None else start
            yield round(1000 * (seconds - start)), frame
        if index == 0 and is_picture(self.path):
            raise self._error(
                "a single picture, not a clip; `enroll` or `predict` it with a model of pictures"
            )
        if index == 0:
            raise self._error("the video is too short: a clip needs at least two frames")

    def _decode_whole(
        self, container: InputContainer, stream: av.VideoStream
    ) -> Iterator[av.VideoFrame]:
        """Yield the frames, and raise `MediaError` if the file is damaged or cut short."""
        decoder, end = Decoder(stream), 0.0
        for packet in packets_of(container):  # every stream, since sound may outlast the picture
            if packet.is_corrupt:
                raise self._error("the video is cut short or damaged")
            time = packet.dts if packet.pts is None else packet.pts
            if time is not None:
                end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
            if packet.stream is stream:
                yield from decoder.decode(packet)
        # A streamed AVI states a false length; a cut one has a corrupt last packet.
        length_is_reliable = not lacks_timestamps(container) and container.format.name != "avi"
        stated = (container.duration or 0) / av.time_base if length_is_reliable else 0
        if end < stated - LENGTH_TOLERANCE_SECONDS:
            raise self._error(f"the video is cut short: it ends at {end:.1f} s of {stated:.1f} s")

    def _decode_despite_losses(
        self, container: InputContainer, stream: av.VideoStream
    ) -> Iterator[av.VideoFrame]:
        """Yield what decodes of a transport stream, which is made to survive lost packets.

        Damage is logged. `MediaError` is raised if nothing decodes.
        """
        decoder, frame_count, damaged = Decoder(stream), 0, False
        for packet in packets_of(container, stream):
            try:
                frames = decoder.decode(packet)
            except DAMAGED_PACKET_ERRORS:
                frames, damaged = [], True
            damaged |= packet.is_corrupt or any(frame.is_corrupt for frame in frames)
            frame_count += len(frames)
            yield from frames
        yield from decoder.flush()

        if damaged and frame_count < 2:
            raise self._error("the video is too damaged to decode")
        if damaged and not self._damage_reported:
            log.warning("%s: the video is damaged; using the frames that decode", self.name)
            self._damage_reported = True

    def _error(self, cause: str) -> MediaError:
        return MediaError(f"{self.name}: {cause}")
