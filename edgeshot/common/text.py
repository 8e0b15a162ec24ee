"""Users' text, made safe to show."""

from __future__ import annotations

import re
import unicodedata

# Controls, lone surrogates and line breaks; and the marks that reorder what follows them.
UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
HOST_AND_PORT = r"([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?"


def printable(text: str) -> str:
    """`text` on one line, with what a terminal would obey written as escapes."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in UNPRINTABLE
        or unicodedata.bidirectional(character) in REORDERING
        else character
        for character in text
    )


def is_url(text: str) -> bool:
    return bool(re.match(r"\w{2,}://", text))


def could_hold_secret(text: str) -> bool:
    """Whether it has a scheme, a login or a query: a mistyped URL holds a password all the same."""
    return bool(
        re.search(
            r"\w{2,}:/|(:|\b(rtsp|http|mqtt)s?/)[^@]*@|[?&][^?&=]*=|(?i:pass|pwd|token)\w*=", text
        )
    )


def without_secrets(text: str) -> str:
    """Of a URL, only the scheme, host and port: a path or a query may hold a password too."""
    if not could_hold_secret(text):
        return text
    if not is_url(text):
        return "(an address that may hold a password)"
    scheme, _, rest = text.partition("://")
    authority = re.split(r"[/?#]", rest)[0]
    host = authority.rpartition("@")[2]
    # An unescaped password may hold any character, so an @ after a slash leaves the host in doubt.
    is_host = "@" not in rest[len(authority) :] and re.fullmatch(HOST_AND_PORT, host)
    return f"{scheme}://{host if is_host else '...'}"
