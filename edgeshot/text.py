"""Users' text, made safe to show."""

from __future__ import annotations

import re
import unicodedata

# Controls, lone surrogates and line breaks; and the marks that reorder what follows them.
UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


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


def without_secrets(url: str) -> str:
    """Only the scheme, host and port: cameras also put passwords in the path and the query."""
    if not is_url(url):
        return url
    scheme, _, rest = url.partition("://")
    # An unescaped password may hold any character, so an @ after a slash leaves the host in doubt.
    authority = re.split(r"[/?#]", rest)[0]
    host = authority.rpartition("@")[2] if "@" not in rest[len(authority) :] else "..."
    return f"{scheme}://{host}"
