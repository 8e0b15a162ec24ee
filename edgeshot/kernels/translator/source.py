"""Reading Python with its comments, and writing C that people can read."""

from __future__ import annotations

import ast
import io
import re
import textwrap
import tokenize
from functools import cache
from inspect import getsourcefile
from pathlib import Path
from typing import Any, NamedTuple

from edgeshot.kernels.c_text import (
    LINE_LENGTH,
)

INDENT = "    "


class Source(NamedTuple):
    path: str
    lines: list[str]
    tree: ast.Module
    comments: dict[int, str]  # by the number of their line

    def comment_on(self, node: Any, last_line: int | None = None) -> str:
        """The comment just above a statement, and those beside it as far as `last_line`."""
        first = node.lineno
        while self.lines[first - 2].lstrip().startswith("#"):
            first -= 1
        numbers = range(first, (last_line or node.end_lineno) + 1)
        return " ".join(self.comments[number] for number in numbers if number in self.comments)

    def follows_gap(self, node: Any) -> bool:
        """Whether a blank line comes before a statement and its comment."""
        above = (line.strip() for line in reversed(self.lines[: node.lineno - 1]))
        return not next(line for line in above if not line.startswith("#"))


def source_of(defined: Any) -> Source:
    """Of a module, or of the module that defines a function or a class."""
    return _read(str(getsourcefile(defined)))


@cache
def _read(path: str) -> Source:
    text = Path(path).read_text("utf-8")
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    comments = {
        token.start[0]: _inert(token.string[1:].strip())
        for token in tokens
        if token.type == tokenize.COMMENT and not re.match(r"# (noqa|type:)", token.string)
    }
    return Source(path, text.splitlines(), ast.parse(text), comments)


def definition_of(defined: Any) -> Any:
    """The syntax tree of a function or a class."""
    nodes = ast.walk(source_of(defined).tree)
    return next(
        node
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == defined.__name__
    )


def comment(text: str | None, indent: str = "") -> str:
    """A docstring or a comment as a C comment, with its line's end."""
    if not text:
        return ""
    width, paragraphs = LINE_LENGTH - len(indent) - len("/*  */"), _inert(text).split("\n\n")
    lines = "\n\n".join(textwrap.fill(each, width) for each in paragraphs).splitlines()
    return f"{indent}/* " + f"\n{indent} * ".join(lines).replace(" * \n", " *\n") + " */\n"


def line(code: str, indent: str = "", remark: str = "") -> str:
    """A statement with its comment, which is beside it if there is room. A long one is folded."""
    if remark and len(whole := f"{indent}{code} /* {remark} */") <= LINE_LENGTH:
        return whole + "\n"
    text, rest = comment(remark, indent), indent + code
    while len(rest) > LINE_LENGTH and (gap := _best_gap(rest)):
        text, rest = f"{text}{rest[:gap]}\n", indent + 2 * INDENT + rest[gap + 1 :]
    return f"{text}{rest}\n"


def _inert(text: str) -> str:
    """Without what would open or close a comment in C."""
    return text.replace("*/", "* /").replace("/*", "/ *")


def _best_gap(code: str) -> int | None:
    """The last space after a comma or an operator that has the fewest brackets around it."""

    def depth(at: int) -> int:
        return sum(map(code[:at].count, "([{")) - sum(map(code[:at].count, ")]}"))

    ends = (each.end() - 1 for each in re.finditer(r"[,;?:] | [-+*/%&|^<>=]+ ", code[:LINE_LENGTH]))
    return min(
        (at for at in ends if at > LINE_LENGTH // 2),
        key=lambda at: (depth(at), code[at - 1] not in ",;", -at),
        default=None,
    )
