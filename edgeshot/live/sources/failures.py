"""How a live source can fail, in the user's words."""

from __future__ import annotations

import socket
import ssl

import av

from edgeshot.errors import MediaError

OPEN_SECONDS = 8.0  # for a camera to answer


class LoginError(OSError):
    """The camera wants another user name or password."""

    def __init__(self, cause: str = "the user name or the password is wrong (401 or 403)") -> None:
        super().__init__(0, cause)


FAILURES = (av.FFmpegError, OSError, ValueError, MediaError)
REFUSALS = (LoginError, av.HTTPUnauthorizedError, av.HTTPForbiddenError)
PLAIN_WORDS = {
    TimeoutError: "it does not answer in time",
    av.error.ExitError: "it does not answer in time",
    av.HTTPUnauthorizedError: LoginError().strerror,
    av.HTTPForbiddenError: LoginError().strerror,
    ConnectionRefusedError: "nothing answers at that address and port",
    ConnectionError: "the connection was broken",
    socket.gaierror: "no machine has that name",
    ssl.SSLError: "no secure connection could be made; for an old camera, give --ca FILE",
    av.HTTPNotFoundError: "it has no stream at that path",
    av.InvalidDataError: "what it sends is not video",
    av.EOFError: "the stream ended",
}


def cause_of(error: Exception) -> str:
    """Its own message is left out, because that may hold the URL's password."""
    if problem := getattr(error, "verify_message", None):
        return f"its certificate is not trusted ({problem}); to trust it, give it with --ca FILE"
    for kind, words in PLAIN_WORDS.items():
        if isinstance(error, kind):
            return str(words)
    if isinstance(error, MediaError):
        return str(error).partition(": ")[2]
    return getattr(error, "strerror", None) or "it cannot be read"
