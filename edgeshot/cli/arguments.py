"""Command lines as people type them, before Typer reads them."""

from __future__ import annotations

import os
import re
from typing import Any

import typer
from typer.core import TyperCommand

from edgeshot.common.text import is_url
from edgeshot.media.fractions import FRACTIONS

NEGATIVE_NUMBER = re.compile(r"-\d[\d.,]*")
PART_OF_FRACTIONS = re.compile(r"[\d.,;%()\[\]]+")
QUERY_SECRET = re.compile(r"(?i:pass|pwd|token)\w*=[^&]*$")  # which a URL ends with
TAKE_FRACTIONS = "--row", "--crop"


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_split_url(args)
        args = _with_fractions_joined([_trimmed_if_url(each) for each in args])
        # A meter's reading may be negative. It is let through unless a true option is mistyped.
        known = {name for own in self.get_params(ctx) for name in (*own.opts, *own.secondary_opts)}
        unknown = {each for each in args if each[:1] == "-" and each.split("=")[0] not in known}
        ctx.ignore_unknown_options = all(map(NEGATIVE_NUMBER.fullmatch, unknown - {"-", "--"}))
        return super().parse_args(ctx, args)


def _trimmed_if_url(argument: str) -> str:
    return argument.strip() if is_url(argument.strip()) else argument


def _with_fractions_joined(arguments: list[str]) -> list[str]:
    """The shell splits `--row 0.3, 0.4, 0.7, 0.4` at each space."""
    joined: list[str] = []
    for each in arguments:
        is_open = len(joined) > 1 and joined[-2] in TAKE_FRACTIONS
        is_short = is_open and len(re.findall(r"[\d.]+", joined[-1])) < FRACTIONS
        if is_short and PART_OF_FRACTIONS.fullmatch(each):
            joined[-1] += f" {each}"
        else:
            joined.append(each)
    return joined


def _refuse_split_url(arguments: list[str]) -> None:
    """A space in a password leaves its pieces as arguments, which an error would quote."""
    is_open, before = False, ""
    for each in arguments:
        is_path = os.path.lexists(each)
        is_piece = (is_open and "@" in each) or (is_url(before) and QUERY_SECRET.search(before))
        if is_piece and not is_url(each) and not is_path and each[:2] != "--":
            raise typer.BadParameter("a URL seems to hold a space; put it in quotes")
        has_colon, before = ":" in each and not is_path, each
        is_open = has_colon or (is_open and not each.startswith("--"))
