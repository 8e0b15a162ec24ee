"""What a camera has at an http:// or https:// URL: MJPEG, snapshots, HLS or another stream."""

from __future__ import annotations

import errno
import re
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from typing import NamedTuple

from edgeshot.errors import MediaError
from edgeshot.live.sources import mjpeg, stills, streams, tls
from edgeshot.live.sources.address import USUAL_EVERY, Address
from edgeshot.live.sources.clock import STALL_SECONDS, Arrival, Pace
from edgeshot.live.sources.failures import FAILURES, OPEN_SECONDS, LoginError, cause_of
from edgeshot.live.sources.fetching import Client, Response
from edgeshot.media.frame import Origin
from edgeshot.media.photo import Photo

# It is always live, so it is never made to wait. Some such cameras give 60 frames a second.
MJPEG_PACE = Pace(slack=float("-inf"), shortest_gap=1 / 65)
RETRY_SECONDS = 0.5
PICTURE_SECONDS = OPEN_SECONDS + STALL_SECONDS  # for the whole of one to come
PLAYLIST_START, BOUNDARY_START, TEXT_STARTS = b"#EXTM3U", b"--", (b"<", b"{", b"[")
TELLING_BYTES, TEXT_BYTES = 16, 4096  # that are read to tell an answer's sort, and a text's sense
LOGIN_WORDS = re.compile(rb"log.?in|user|usr|pass|pwd|auth|token", re.IGNORECASE)
Arrivals = Iterator[Arrival | None]
Pictures = Iterator[bytes | None]  # None stands for bytes that did not end a picture


def arrivals(address: Address, origin: Origin) -> Arrivals:
    with Client(address) as client:
        with client.get() as response:
            rest = _reader_of(response, client, address, origin)
            if rest.needs_response:
                yield from _each_in_time(rest.arrivals, response)
        if not rest.needs_response:
            yield from rest.arrivals


class _Reader(NamedTuple):
    arrivals: Arrivals
    needs_response: bool  # if not, it makes requests of its own


def _reader_of(response: Response, client: Client, address: Address, origin: Origin) -> _Reader:
    """Choose how to go on, from how the first response begins."""
    if pictures := _pictures_in(response, address, origin):
        first = _first_of(pictures)
        if second := next(filter(None, pictures), None):
            return _Reader(_mjpeg(chain([first, second], pictures), origin), True)
        return _Reader(_snapshots(first, client, address, origin), False)
    if PLAYLIST_START in response.start(TELLING_BYTES):
        return _Reader(streams.of_playlist(client.url, client.get, origin), False)
    if response.headers.get("Accept-Ranges") == "bytes":  # a file, in which FFmpeg may need to seek
        return _Reader(streams.arrivals(address, origin), False)
    return _Reader(streams.of_response(response, origin), True)


def _each_in_time(arrivals: Arrivals, response: Response) -> Arrivals:
    """Each frame renews the deadline, so that a stream which only drips bytes fails."""
    with closing(arrivals):  # type: ignore[type-var]
        for arrival in arrivals:
            yield arrival
            if arrival:
                response.deadline = time.monotonic() + PICTURE_SECONDS


def _mjpeg(pictures: Pictures, origin: Origin) -> Arrivals:
    decode = mjpeg.decoder_for(origin)
    return (Arrival(partial(decode, jpeg), MJPEG_PACE) if jpeg else None for jpeg in pictures)


def snapshot(address: Address) -> Photo:
    """The picture at a URL, or the first of an MJPEG stream."""
    tls.check_settings(address)
    try:
        if address.scheme not in ("http", "https"):
            raise OSError(errno.EINVAL, "it gives no single picture; `watch` takes streams")
        with Client(address) as client:
            return Photo(_fetched(client, address, Origin()), address.name)
    except FAILURES as error:
        raise MediaError(f"{address.name}: {cause_of(error)}") from None


def _snapshots(first: bytes, client: Client, address: Address, origin: Origin) -> Arrivals:
    every, due = address.every or USUAL_EVERY, time.monotonic()
    patience = every + 2 * OPEN_SECONDS
    arrival_of = partial(stills.arrival_of, name=address.name, origin=origin, patience=patience)
    arrival = arrival_of(first)
    while True:
        yield arrival
        due = max(due + every, time.monotonic())
        yield from stills.until(due)
        try:
            arrival = arrival_of(_fetched(client, address, origin))
        except LoginError:
            raise
        except FAILURES:  # a busy camera often fails once
            yield from stills.until(time.monotonic() + RETRY_SECONDS)
            arrival = arrival_of(_fetched(client, address, origin))


def _fetched(client: Client, address: Address, origin: Origin) -> bytes:
    with client.get() as response:
        if not (pictures := _pictures_in(response, address, origin)):
            raise OSError(errno.EINVAL, "it gives no picture; `watch` takes streams of video")
        return _first_of(pictures)


def _pictures_in(response: Response, address: Address, origin: Origin) -> Pictures | None:
    """None if it holds something else, which FFmpeg may read. It sets the response's deadline."""
    response.deadline = time.monotonic() + PICTURE_SECONDS
    start = response.start(TELLING_BYTES).lstrip()
    is_run = response.sort == "multipart" or start.startswith((mjpeg.START, BOUNDARY_START))
    if not is_run and response.sort != "video" and _is_text(start):
        raise _error_for(response.start(TEXT_BYTES), address, origin)
    is_picture = response.sort == "image" or start.startswith(mjpeg.START)
    has_length = 0 < (response.length or 0) <= stills.MAX_PICTURE_BYTES
    if is_picture and (has_length or not is_run):
        return iter([_whole(response)])
    return mjpeg.pictures_in(response.read) if is_run else None


def _is_text(start: bytes) -> bool:
    """Whatever type it claims, since cameras state that wrongly."""
    is_plain = bool(re.fullmatch(rb"[ -~\s]+", start)) and PLAYLIST_START not in start
    return start.startswith(TEXT_STARTS) or (is_plain and not start.startswith(b"YUV4MPEG"))


def _error_for(text: bytes, address: Address, origin: Origin) -> OSError:
    """Some cameras refuse a login with status 200 and a message, and lock it if it is repeated.

    So text counts as a refusal, unless the same login has worked and the text does not mention it.
    """
    has_login = "@" in address.url or LOGIN_WORDS.search(address.url.encode(errors="replace"))
    if has_login and (not origin.has_begun or LOGIN_WORDS.search(text)):
        return LoginError("it answers with text and no picture; check the user name and password")
    return OSError(errno.EINVAL, "it is a web page or text; give the URL of its picture or stream")


def _whole(response: Response) -> bytes:
    held = bytearray()
    while chunk := response.read():
        held += chunk
        if len(held) > stills.MAX_PICTURE_BYTES:
            raise OSError(errno.EFBIG, stills.TOO_LARGE)
    return bytes(held)


def _first_of(pictures: Pictures) -> bytes:
    if picture := next(filter(None, pictures), None):
        return picture
    raise OSError(errno.EINVAL, "it gave no whole picture")
