"""Asking a camera for a URL over HTTP. aiohttp does the logging in, and keeps the deadlines."""

from __future__ import annotations

import asyncio
import errno
import time
from collections.abc import Awaitable
from types import SimpleNamespace
from typing import Any, TypeVar

import aiohttp
from yarl import URL

from edgeshot.live.sources import tls
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.failures import OPEN_SECONDS, LoginError

Result = TypeVar("Result")
CHALLENGE = "www-authenticate"
WAYS = "digest", "basic"  # to log in, the safer first
CHUNK_BYTES = 1 << 16


class Client:
    """For one thread, and the length of a `with` block. Each failure is an `OSError`."""

    def __init__(self, address: Address) -> None:
        url = URL(address.url)
        self.url, self._loop = str(url.with_user(None)), asyncio.new_event_loop()
        self._tls, self._login = tls.context_for(address), [_Login(url)] if url.user else []

    def __enter__(self) -> Client:
        async def opened() -> aiohttp.ClientSession:
            return aiohttp.ClientSession(
                # A small camera serves few connections at once, so none is kept idle.
                connector=aiohttp.TCPConnector(ssl=self._tls, force_close=True),
                middlewares=self._login,
                timeout=aiohttp.ClientTimeout(),  # a stream has no end; `wait_for` has the limits
                headers={"Accept-Encoding": "identity"},
            )

        self._session = self._loop.run_until_complete(opened())
        return self

    def __exit__(self, *error: object) -> None:
        self._loop.run_until_complete(self._session.close())
        self._loop.close()

    def get(self, url: str | None = None) -> Response:
        """Its own URL, or one that a playlist there names."""
        if URL(url := url or self.url).scheme not in ("http", "https"):
            raise OSError(errno.EINVAL, "its playlist names something that is not on the web")
        answer = self.wait_for(self._session.get(url), OPEN_SECONDS)
        if answer.ok:
            return Response(self, answer)
        answer.close()
        if answer.status in (401, 403):
            raise LoginError
        raise OSError(errno.EIO, f"it answers with error {answer.status}")

    def wait_for(self, work: Awaitable[Result], seconds: float) -> Result:
        try:
            return self._loop.run_until_complete(asyncio.wait_for(work, seconds))
        except asyncio.TimeoutError:
            raise TimeoutError from None
        except aiohttp.ClientConnectorCertificateError as error:
            raise error.certificate_error from None
        except aiohttp.ClientConnectorError as error:
            raise error.os_error from None
        except (aiohttp.ClientPayloadError, aiohttp.ClientConnectionError):
            raise ConnectionError from None
        except aiohttp.ClientError:  # whose own words may hold the URL
            raise OSError(errno.EPROTO, "what it answers is not HTTP that can be used") from None


class Response:
    """An answer's body, as a file that cannot seek. PyAV can read it too."""

    def __init__(self, client: Client, answer: aiohttp.ClientResponse) -> None:
        self.name, self.headers, self.length = (
            str(answer.url),
            answer.headers,
            answer.content_length,
        )
        self.sort = answer.content_type.partition("/")[0]
        self.deadline = float("inf")  # on the monotonic clock; reading fails after it
        self._client, self._answer, self._held = client, answer, b""

    def __enter__(self) -> Response:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._answer.close()

    def start(self, size: int) -> bytes:
        """Return at least its first `size` bytes, if it has them. They are still to be read."""
        while len(self._held) < size and (more := self._received(CHUNK_BYTES)):
            self._held += more
        return self._held

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        """Return what has come, up to `size` bytes. At the end, that is none."""
        held, self._held = self._held[:size], self._held[size:]
        return held or self._received(size)

    def _received(self, size: int) -> bytes:
        seconds = min(OPEN_SECONDS, self.deadline - time.monotonic())
        return self._client.wait_for(self._answer.content.read(size), seconds)


class _Login:
    """Gives the password only to the URL's own host and port, and as Digest if that is offered."""

    def __init__(self, url: URL) -> None:
        user, password, self._origin = url.user or "", url.password or "", url.origin()
        self._digest: Any = aiohttp.DigestAuthMiddleware(user, password)
        self._basic = aiohttp.encode_basic_auth(user, password)

    async def __call__(self, request: aiohttp.ClientRequest, send: Any) -> aiohttp.ClientResponse:
        async def with_digest_first(request: aiohttp.ClientRequest) -> SimpleNamespace:
            """A camera may offer several ways to log in, and aiohttp reads only the first."""
            answer = await send(request)
            offers = answer.headers.getall(CHALLENGE, [""])
            known = (each for way in WAYS for each in offers if each.lower().startswith(way))
            offer = next(known, "")
            if answer.status == 401:
                answer.close()
            headers = {CHALLENGE: offer}
            return SimpleNamespace(
                own=answer, status=answer.status, url=answer.url, headers=headers
            )

        if request.url.origin() != self._origin:
            return await send(request)
        last = await self._digest(request, with_digest_first)
        if last.status == 401 and last.headers[CHALLENGE].lower().startswith("basic"):
            request.headers["Authorization"] = self._basic
            return await send(request)
        return last.own
