"""Asking a camera for a URL over HTTP, with its password."""

from __future__ import annotations

import errno
import re
import socket
import string
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit

import av

from edgeshot.errors import MediaError
from edgeshot.live.sources import tls
from edgeshot.live.sources.address import Address

OPEN_SECONDS = 8.0
MAX_PICTURE_BYTES = 64 << 20
FAILURES = (av.FFmpegError, OSError, ValueError, HTTPException, MediaError)  # of any live source
REFUSALS = (av.HTTPUnauthorizedError, av.HTTPForbiddenError)
PLAIN_WORDS = {
    TimeoutError: "it does not answer",
    av.error.ExitError: "it does not answer",
    ConnectionRefusedError: "nothing answers at that address and port",
    ConnectionError: "the connection was broken",
    socket.gaierror: "no machine has that name",
    av.HTTPNotFoundError: "it has no stream at that path",
    av.InvalidDataError: "what it sends is not video",
    av.EOFError: "the stream ended",
}


class _DigestOnce(request.HTTPDigestAuthHandler):
    """urllib would try a wrong password six times, and a camera then locks the account."""

    def http_error_401(self, asked: request.Request, body: Any, *answer: Any) -> Any:
        code, message, headers = answer
        offers = headers.get_all("WWW-Authenticate", [])
        digests = [each for each in offers if re.match(r"(?i)digest(?!.*SHA-\d)", each)]
        if not asked.has_header("Authorization"):
            if digests and (response := self.retry_http_digest_auth(asked, digests[0])):
                return response
            if any(each.lower().startswith("basic") for each in offers):
                return None  # which leaves it to the next handler
            if offers and not digests:
                raise OSError(
                    errno.EINVAL, "it takes a password neither as Basic nor as MD5 Digest"
                )
        raise HTTPError(asked.full_url, code, message, headers, body)


class Client:
    """The password goes only to the address's own host and port."""

    def __init__(self, address: Address) -> None:
        parts, passwords = urlsplit(address.url), request.HTTPPasswordMgrWithDefaultRealm()
        parts.port  # noqa: B018  (it raises for a password that was not escaped)
        host = parts.netloc.rpartition("@")[2]
        self.url = quote(parts._replace(netloc=host).geturl(), string.punctuation)
        if parts.username:
            secrets = unquote(parts.username), unquote(parts.password or "")
            passwords.add_password(None, f"{parts.scheme}://{host}/", *secrets)
        self._opener = request.build_opener(
            request.HTTPSHandler(context=tls.context_for(address)),
            request.HTTPBasicAuthHandler(passwords),
            _DigestOnce(passwords),
        )

    def get(self, url: str | None = None) -> HTTPResponse:
        """Its own URL, or one that a playlist there names."""
        if urlsplit(url := url or self.url).scheme not in ("http", "https"):
            raise OSError(errno.EINVAL, "its playlist names something that is not on the web")
        response: HTTPResponse = self._opener.open(url, timeout=OPEN_SECONDS)
        return response


def is_refusal(error: Exception) -> bool:
    """Whether the camera wants another user name or password."""
    return isinstance(error, REFUSALS) or (
        isinstance(error, HTTPError) and error.code in (401, 403)
    )


def cause_of(error: Exception) -> str:
    """A failure in words. Its own message is left out, because it may hold the URL's password."""
    if is_refusal(error):
        return "the user name or the password is wrong (401 or 403)"
    if isinstance(error, HTTPError):
        return f"it answers with error {error.code}"
    cause: Any = error.reason if isinstance(error, URLError) else error
    if problem := getattr(cause, "verify_message", None):
        return f"its certificate is not trusted ({problem}); to trust it, give it with --ca FILE"
    for kind, words in PLAIN_WORDS.items():
        if isinstance(cause, kind):
            return words
    if isinstance(cause, MediaError):
        return str(cause).partition(": ")[2]
    return getattr(cause, "strerror", None) or "it cannot be read"
