"""JPEGs that follow one another in a stream, whatever lies between them.

Cheap cameras get every part of multipart framing wrong, so it is not read at all.
"""

from __future__ import annotations

import errno
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import av

from edgeshot.live.sources.stills import MAX_PICTURE_BYTES, TOO_LARGE
from edgeshot.media.containers import PIXEL_LIMIT_OPTION
from edgeshot.media.decoded_frame import DecodedFrame
from edgeshot.media.frame import Frame, Origin

START = b"\xff\xd8\xff"
START_CODE, END_CODE = 0xD8, 0xD9
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # any but a restart, which lies among the pixels
CHUNK_BYTES = 1 << 16


def pictures_in(read: Callable[[int], bytes]) -> Iterator[bytes | None]:
    """Yield each picture as soon as it is whole, and None after any other bytes."""
    held, at = bytearray(), 0  # `at` is how far a picture that has begun has been searched
    while chunk := read(CHUNK_BYTES):
        held += chunk
        while True:
            if not at:
                start = held.find(START)
                del held[: start if start >= 0 else 1 - len(START)]
                if start < 0:
                    break
            at, end = _searched(held, max(at, 2))
            if not end:
                break
            yield bytes(held[:end])
            del held[:end]
            at = 0
        if len(held) > MAX_PICTURE_BYTES:
            raise OSError(errno.EFBIG, TOO_LARGE)
        yield None


def _searched(held: bytearray, at: int) -> tuple[int, int | None]:
    """Where to search on from, and the picture's end if it has come.

    Each segment is skipped by its length, since one may hold a thumbnail with an end of its own.
    """
    while marker := MARKER.search(held, at):
        code, after = held[marker.end() - 1], marker.end()
        if code in (START_CODE, END_CODE):
            return at, after if code == END_CODE else marker.start()
        if after + 2 > len(held):
            return marker.start(), None
        at = after + int.from_bytes(held[after : after + 2], "big")
    return max(at, len(held) - 1), None


def decoder_for(origin: Origin) -> Callable[[bytes], Frame | None]:
    """A function for one thread, which gives None for a damaged picture."""
    codec: Any = av.CodecContext.create("mjpeg", "r")
    codec.options, codec.thread_count = PIXEL_LIMIT_OPTION.copy(), 1

    def decode(jpeg: bytes) -> Frame | None:
        packet = av.Packet(len(jpeg))  # with the padding that FFmpeg reads into
        packet.update(jpeg)
        with suppress(av.FFmpegError):
            for frame in codec.decode(packet):
                return DecodedFrame(frame, None, origin)
        return None

    return decode
