"""The C files of some kernels, and of all that they call: one for each module, and a header."""

from __future__ import annotations

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from inspect import getdoc
from types import ModuleType
from typing import Any

from edgeshot.kernels.annotations import is_left_out
from edgeshot.kernels.c_text import (
    CONSTANT_NAME,
    header,
    literal,
    type_name,
)
from edgeshot.kernels.layout import fields_of
from edgeshot.kernels.translator.expressions import Target
from edgeshot.kernels.translator.signatures import Signature, c_name, declarations_of, types_of
from edgeshot.kernels.translator.source import INDENT, comment, definition_of, line, source_of
from edgeshot.kernels.translator.statements import Body
from edgeshot.kernels.translator.values import SubsetError

HEADER = "edgeshot_kernels.h"
INCLUDES = '#include "edgeshot_integers.h"\n#include "edgeshot_state.h"\n'


class Library:
    """A public kernel `name` of `module` becomes `es_module_name`, and a private one is static."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._signatures: dict[Any, Signature | None] = {}  # None while it is being translated
        self._typedefs: dict[type, str] = {}
        self._prototypes: dict[ModuleType, str] = defaultdict(str)
        self._definitions: dict[ModuleType, str] = defaultdict(str)
        self._inline = ""

    def files(
        self, kernels: Iterable[Any], modules: Iterable[ModuleType], preamble: str = ""
    ) -> dict[str, str]:
        """Return each file's text by its name. The header has the constants of `modules`."""
        for kernel in kernels:
            self.signature_of(kernel)
        parts = [
            INCLUDES,
            *filter(None, map(_constants_of, modules)),
            preamble,
            *self._typedefs.values(),
        ]
        parts += [f"/* {_stem(module)}.c */\n{text}" for module, text in self._prototypes.items()]
        body = "\n".join([*filter(None, parts), self._inline])
        files = {HEADER: header(HEADER, "The kernels, translated from Python.", body)}
        for module, text in self._definitions.items():
            about = f"{getdoc(module)}\n\nTranslated from {module.__name__.replace('.', '/')}.py."
            files[f"{_stem(module)}.c"] = f'{comment(about)}#include "{HEADER}"\n{text}'
        return files

    def signature_of(self, kernel: Any) -> Signature:
        """Translate a kernel, unless that has been done."""
        if kernel not in self._signatures:
            self._signatures[kernel] = None
            self._signatures[kernel] = self._translated(kernel)
        if not (signature := self._signatures[kernel]):
            raise SubsetError("a kernel cannot call itself")
        return signature

    def declare(self, struct: Any) -> None:
        """Give C a NamedTuple that is not part of the arena."""
        is_tuple = isinstance(struct, type) and issubclass(struct, tuple) and not fields_of(struct)
        if is_tuple and not is_left_out(struct) and struct not in self._typedefs:
            source, nodes = source_of(struct), definition_of(struct).body
            fields = (each for each in nodes if isinstance(each, ast.AnnAssign))
            remarks = {ast.unparse(each.target): source.comment_on(each) for each in fields}
            declared = declarations_of(types_of(struct), are_members=True)
            members = "".join(
                line(f"{c};", INDENT, remarks.get(n, "")) for n, c in declared.items()
            )
            self._typedefs[struct] = (
                f"{comment(getdoc(struct))}typedef struct {{\n{members}}} {type_name(struct)};\n"
            )

    def _translated(self, kernel: Any) -> Signature:
        function, module = kernel.py_func, sys.modules[kernel.py_func.__module__]
        signature, tree = self._declared(function, module), definition_of(function)
        body = None
        if hasattr(kernel, "tuned_writes"):
            signature.written = set(kernel.tuned_writes)
        else:
            body = Body(self, function, signature)
            for length in signature.declarations.keys() - signature.types.keys():
                if not body.is_used(length):
                    del signature.declarations[length]

        def finished(text: str) -> str:
            return re.sub(
                r"`(\w+)`", lambda own: "const " * (own[1] not in signature.written), text
            )

        prototype = finished(signature.prototype)
        is_small = len(tree.body) == 1 + bool(function.__doc__) and isinstance(
            tree.body[-1], ast.Return
        )
        is_inline = body and is_small and not signature.is_static and not _calls_private(tree)
        if not (signature.is_static or is_inline):
            self._prototypes[module] += line(f"{prototype};", remark="" if body else "tuned")
        if body:
            start = "static inline " if is_inline else "static " * signature.is_static
            opening = comment(getdoc(function)) + line(f"{start}{prototype} {{")
            text = f"\n{opening}{body.text(finished)}}}\n"
            if is_inline:
                self._inline += text
            else:
                self._definitions[module] += text
        return signature

    def _declared(self, function: Any, module: ModuleType) -> Signature:
        tree, is_static = definition_of(function), function.__name__.startswith("_")
        try:
            types = types_of(function)
            if list(types) != [*(each.arg for each in tree.args.args), "return"]:
                raise SubsetError("every argument and the result must be annotated")
        except SubsetError as error:
            raise SubsetError(f"{source_of(function).path}:{tree.lineno}: {error}") from None
        for own in types.values():
            self.declare(own)
        name = c_name(function.__name__) if is_static else f"es_{_stem(module)}_{function.__name__}"
        result = types.pop("return")
        return Signature(name, types, result, declarations_of(types), is_static=is_static)


def _stem(module: ModuleType) -> str:
    return module.__name__.rpartition(".")[2]


def _calls_private(tree: ast.AST) -> bool:
    return any(isinstance(each, ast.Name) and each.id.startswith("_") for each in ast.walk(tree))


def _constants_of(module: ModuleType) -> str:
    """Each integer that it names in capitals, with its comment."""
    source, text = source_of(module), ""
    for node in (each for each in source.tree.body if isinstance(each, ast.Assign)):
        remark = source.comment_on(node)
        for name in (
            n.id for target in node.targets for n in ast.walk(target) if isinstance(n, ast.Name)
        ):
            if re.fullmatch(CONSTANT_NAME, name) and type(value := getattr(module, name)) is int:
                text, remark = text + line(f"#define {name} {literal(value)}", remark=remark), ""
    return text and f"/* ---- {module.__name__.replace('.', '/')}.py */\n{text}"
