"""The sources that FFmpeg reads: pipes, webcams, RTSP and HLS."""

from __future__ import annotations

import errno
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from edgeshot.live.sources import tls
from edgeshot.live.sources.address import Address, is_pipe
from edgeshot.live.sources.clock import STALL_SECONDS, Arrival, Pace
from edgeshot.live.sources.failures import OPEN_SECONDS
from edgeshot.media.containers import lacks_timestamps, open_container, packets_of, video_stream_of
from edgeshot.media.decoded_frame import DecodedFrame
from edgeshot.media.decoder import Decoder
from edgeshot.media.frame import Origin

PROTOCOLS = "rtsp,rtsps,rtp,udp,tcp,tls,http,https,crypto"
# FFmpeg holds frames back while it probes, so this is kept short. It is in microseconds.
QUICK_START = {"analyzeduration": "300000", "fpsprobesize": "0"}
TIMEOUTS = OPEN_SECONDS, STALL_SECONDS
SEGMENTED_PACE = Pace(patience=30.0, slack=30.0)  # HLS comes in pieces of up to ten seconds
MACOS_WEBCAM_FPS = 30  # FFmpeg would ask for 29.97, which many cameras refuse
RETRY_SECONDS = 0.005  # before a webcam that has no frame yet is asked again
# Until a keyframe, a stream that is joined midway decodes to smears, which pass for motion.
KEYFRAME_PACKETS = 100  # some streams never mark one, so it is awaited only for this many
MAX_PADDING, PADDED_FRAMES_SOUGHT = 128, 30  # bytes in a raw row; and frames that are looked at
CLEARLY_SMOOTHER = 0.5  # rows of the true length differ at most this much of what wrong ones do
PIPE_FORMATS_HINT = "a pipe takes y4m, MJPEG, H.264 or raw frames, and an MP4 is given by its path"


def arrivals(address: Address, origin: Origin) -> Iterator[Arrival | None]:
    is_piped = is_pipe(address.location)
    try:
        with _opened(address) as container:
            # A pipe is retimed as a file is. A camera's own timestamps keep it in real time.
            is_timed = not lacks_timestamps(container) and not (is_piped and address.fps)
            yield from _decoded(container, origin, Pace(), is_timed, is_piped and address.size)
    except (av.FFmpegError, ValueError) as error:
        if not is_piped:
            raise
        cause = getattr(error, "strerror", None) or "it cannot be read"
        raise OSError(errno.EINVAL, f"{cause}; {PIPE_FORMATS_HINT}") from None


def of_response(response: Any, origin: Origin) -> Iterator[Arrival | None]:
    """A stream over HTTP, from the response that has begun to bring it."""
    with open_container(response, None, dict(QUICK_START), timeout=TIMEOUTS) as container:
        yield from _decoded(container, origin, Pace(), not lacks_timestamps(container))


def of_playlist(url: str, get: Callable[[str], Any], origin: Origin) -> Iterator[Arrival | None]:
    """HLS, from its newest segment. FFmpeg would fetch the segments without checking their TLS."""
    options = {"protocol_whitelist": PROTOCOLS, "live_start_index": "-1"}
    options |= {"http_persistent": "0", "http_multiple": "0"}

    def fetch(url: str, *_: object) -> Any:
        response = get(url)
        response.deadline = time.monotonic() + SEGMENTED_PACE.patience
        return response

    with open_container(
        fetch(url), "hls", QUICK_START | options, io_open=fetch, timeout=SEGMENTED_PACE.patience
    ) as container:
        yield from _decoded(container, origin, SEGMENTED_PACE, is_timed=True)


def _opened(address: Address) -> InputContainer:
    options, location = dict(QUICK_START), address.location
    if address.size:
        options["video_size"] = "{}x{}".format(*address.size)
    if is_pipe(location):
        # An unbuffered read returns what has arrived, and holds no lock when the program ends.
        path = sys.stdin.fileno() if location == "-" else location
        pipe = open(path, "rb", buffering=0, closefd=location != "-")  # noqa: SIM115
        return open_container(pipe, "rawvideo" if address.size else None, options)
    if address.scheme:
        options |= {"rtsp_transport": "tcp", "protocol_whitelist": PROTOCOLS}
        options |= tls.ffmpeg_options(address, OPEN_SECONDS)
        return open_container(address.url, None, options, timeout=TIMEOUTS)
    return _opened_webcam(location, address.fps, options)


def _opened_webcam(name: str, fps: float | None, options: dict[str, str]) -> InputContainer:
    if fps := fps or MACOS_WEBCAM_FPS * (sys.platform == "darwin"):
        options["framerate"] = f"{fps:g}"
    if sys.platform == "darwin":
        return open_container(name, "avfoundation", options)
    if sys.platform == "win32":
        return open_container(name, "vfwcap" if name.isdecimal() else "dshow", options)
    device = f"/dev/video{name}" if name.isdecimal() else name
    if "video_size" in options:  # USB carries only a few large frames a second, unless as JPEGs
        with suppress(av.FFmpegError):
            compressed = options | {"input_format": "mjpeg"}
            return open_container(device, "v4l2", compressed, timeout=TIMEOUTS)
    return open_container(device, "v4l2", options, timeout=TIMEOUTS)


def _decoded(
    container: InputContainer, origin: Origin, pace: Pace, is_timed: bool, raw_size: Any = None
) -> Iterator[Arrival | None]:
    """None stands for a packet that gave no frame, so that sound cannot hide a stalled picture."""
    stream = video_stream_of(container)
    decoder, idle, has_keyframe = Decoder(stream), 0.0, False
    rate = stream.codec_context.framerate if container.format.name in ("h264", "hevc") else None
    for count, (packet, waited) in enumerate(_timed(partial(packets_of, container))):
        frames, idle = [], idle + waited
        if raw_size and packet is not None and packet.size:
            _check_raw(packet, raw_size, is_early=count < PADDED_FRAMES_SOUGHT)
        if packet is not None and packet.stream is stream and not packet.is_corrupt:
            with suppress(av.InvalidDataError):  # one bad frame is no reason to reconnect
                frames = decoder.decode(packet)
            has_keyframe |= packet.is_keyframe or count >= KEYFRAME_PACKETS
        frames = frames if has_keyframe else []
        for frame in frames:
            lazy = partial(DecodedFrame, frame, stream.sample_aspect_ratio, origin)
            timestamp = frame.time if is_timed else None
            yield Arrival(lazy, pace, timestamp, float(1 / rate) if rate else None, idle)
            idle = 0.0
        if not frames:
            yield None


def _timed(demux: Callable[[], Iterator[av.Packet]]) -> Iterator[tuple[av.Packet | None, float]]:
    """Each packet, with the seconds for which this thread slept until it came."""
    packets = demux()
    while True:
        began = time.monotonic() - time.thread_time()
        try:
            packet = next(packets)
        except StopIteration:
            return
        except BlockingIOError:  # a Mac's webcam says so between frames
            time.sleep(RETRY_SECONDS)
            packet, packets = None, demux()
        yield packet, time.monotonic() - time.thread_time() - began


def _check_raw(packet: av.Packet, size: tuple[int, int], is_early: bool) -> None:
    """Raw frames say nothing of their layout, so a wrong one shows only in the pixels."""
    width, height = size
    if packet.size < width * height * 3 // 2:
        cause = f"it ends inside a frame of {width}x{height}, so its size or format is another"
        raise OSError(errno.EINVAL, cause)
    if not is_early or height * width < 4 * (width + MAX_PADDING):
        return
    luma = np.frombuffer(memoryview(packet), np.uint8, width * height).astype(np.int16)
    places = np.arange(0, len(luma) - width - MAX_PADDING, max(len(luma) >> 12, 1) | 1)
    lengths = np.arange(width, width + MAX_PADDING + 1)
    changes = np.abs(luma[places + lengths[:, None]] - luma[places]).mean(axis=1)
    if (
        length := lengths[changes.argmin()]
    ) % 16 == 0 and changes.min() < CLEARLY_SMOOTHER * changes[0]:
        raise OSError(
            errno.EINVAL,
            f"its rows seem to be {length} bytes long, not {width}; send y4m or MJPEG, or use a"
            " width that needs no padding",
        )
