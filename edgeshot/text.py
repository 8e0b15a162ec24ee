"""Users' text, made safe to show."""

from __future__ import annotations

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
