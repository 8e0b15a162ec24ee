"""What a camera has at an http:// or https:// URL: MJPEG, snapshots, HLS or another stream."""

from __future__ import annotations

import errno
import time
from collections.abc import Iterator
from functools import partial
from http.client import HTTPResponse
from itertools import chain

import numpy as np

from edgeshot.errors import MediaError
from edgeshot.live.sources import mjpeg, stills, streams, tls
from edgeshot.live.sources.address import USUAL_EVERY, Address
from edgeshot.live.sources.clock import STALL_SECONDS, Arrival, Pace
from edgeshot.live.sources.fetching import (
    FAILURES,
    MAX_PICTURE_BYTES,
    OPEN_SECONDS,
    Client,
    cause_of,
    is_refusal,
)
from edgeshot.media.frame import Origin
from edgeshot.media.picture import pixels_in

# It is always live, so it is never made to wait. Some such cameras give 60 frames a second.
MJPEG_PACE = Pace(slack=float("-inf"), shortest_gap=1 / 65)
RETRY_SECONDS = 0.5
PLAYLIST_START, BOUNDARY_START = b"#EXTM3U", b"--"


def arrivals(address: Address, origin: Origin) -> Iterator[Arrival | None]:
    client = Client(address)
    with client.get() as response:
        start, pictures = response.peek(1).lstrip(), _pictures_in(response)
        if pictures is not None:
            first = _next_of(pictures)
            if second := _next_of(pictures, missing_ok=True):
                decode = mjpeg.decoder_for(origin)
                for jpeg in chain([first, second], pictures):
                    yield Arrival(partial(decode, jpeg), MJPEG_PACE) if jpeg else None
                return
    if pictures is not None:
        yield from _snapshots(first, client, address, origin)
    elif start.startswith(PLAYLIST_START):
        yield from streams.of_playlist(client, origin)
    else:
        yield from streams.arrivals(address, origin)


def snapshot(address: Address) -> np.ndarray:
    """The picture at a URL, or the first of an MJPEG stream."""
    tls.check_settings(address)
    try:
        if address.scheme not in ("http", "https"):
            raise OSError(errno.EINVAL, "it gives no single picture; `watch` takes streams")
        return pixels_in(_fetched(Client(address)), address.name)
    except FAILURES as error:
        raise MediaError(f"{address.name}: {cause_of(error)}") from None


def _snapshots(
    picture: bytes, client: Client, address: Address, origin: Origin
) -> Iterator[Arrival | None]:
    every, due = address.every or USUAL_EVERY, time.monotonic()
    pixels = pixels_in(picture, address.name)
    while True:
        yield stills.arrival_of(pixels, origin, every + 2 * OPEN_SECONDS)
        due = max(due + every, time.monotonic())
        yield from stills.until(due)
        try:
            pixels = pixels_in(_fetched(client), address.name)
        except FAILURES as error:  # a busy camera often fails once
            if is_refusal(error):
                raise
            yield from stills.until(time.monotonic() + RETRY_SECONDS)
            pixels = pixels_in(_fetched(client), address.name)


def _fetched(client: Client) -> bytes:
    with client.get() as response:
        if (pictures := _pictures_in(response)) is None:
            raise OSError(errno.EINVAL, "it gives no picture; `watch` takes streams of video")
        return _next_of(pictures)


def _pictures_in(response: HTTPResponse) -> Iterator[bytes | None] | None:
    """None if it holds something else, which FFmpeg may read."""
    start, sort = response.peek(1).lstrip(), response.headers.get_content_maintype()
    is_picture = sort == "image" or start.startswith(mjpeg.START)
    if is_picture and 0 < (response.length or 0) <= MAX_PICTURE_BYTES:
        return iter([response.read()])
    if sort == "multipart" or start.startswith((mjpeg.START, BOUNDARY_START)):
        return mjpeg.pictures_in(response.read1)
    if start.startswith(b"<"):
        raise OSError(errno.EINVAL, "it is a web page; give the URL of its picture or stream")
    return iter([response.read(MAX_PICTURE_BYTES)]) if is_picture else None


def _next_of(pictures: Iterator[bytes | None], missing_ok: bool = False) -> bytes:
    deadline = time.monotonic() + OPEN_SECONDS + STALL_SECONDS
    for picture in pictures:
        if picture:
            return picture
        if time.monotonic() > deadline:
            raise TimeoutError
    if missing_ok:
        return b""
    raise OSError(errno.EINVAL, "it gave no whole picture")
