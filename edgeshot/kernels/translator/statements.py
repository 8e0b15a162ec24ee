"""Translates the body of one kernel."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from edgeshot.kernels import integers
from edgeshot.kernels.c_text import (
    type_name,
)
from edgeshot.kernels.translator.expressions import OPERATORS, Callees, Expressions
from edgeshot.kernels.translator.signatures import Signature, c_name, type_of_hint, value_of
from edgeshot.kernels.translator.source import INDENT, definition_of, line, source_of
from edgeshot.kernels.translator.values import (
    INT32,
    Absent,
    Array,
    Local,
    Number,
    Record,
    SubsetError,
    Value,
    const_of,
    constant,
)

MOST_UNROLLED = 4  # an inner loop is unrolled if it has a constant count, up to this
C_KEYWORDS = {"auto", "case", "char", "const", "default", "do", "double", "enum", "extern", "goto"}
C_KEYWORDS |= {"inline", "long", "register", "short", "static", "struct", "switch", "union", "void"}
SIDE_NAMES = {1: ["length"], 2: ["rows", "columns"], 3: ["rows", "columns", "depth"]}


@dataclass
class _Line:
    code: str
    depth: int
    remark: str = ""
    declares: str | None = None  # a name, which goes with this line if no other uses it


class Body:
    """Translating it completes `signature`, with what it writes and which lengths it needs."""

    def __init__(
        self, library: Callees, function: Callable[..., Any], signature: Signature
    ) -> None:
        self._source, self._signature = source_of(function), signature
        self._values = Expressions(library, function.__globals__)
        self._lines: list[_Line] = []
        self._depth = 1
        tree = definition_of(function)
        names = [
            n for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        ]
        settings = Counter([*signature.types, *(each.id for each in names)])
        self._changing = {name for name, count in settings.items() if count > 1}
        for name, own in signature.types.items():
            self._values.names[name] = value_of(name, own, c_name, name)
        self._block(tree.body[bool(ast.get_docstring(tree)) :])
        signature.written = set(filter(None, self._values.written))
        while unused := [e for e in self._lines if e.declares and not self._uses(e.declares, e)]:
            self._lines.remove(unused[-1])

    def is_used(self, name: str) -> bool:
        return self._uses(c_name(name), None)

    def text(self, finished: Callable[[str], str]) -> str:
        """`finished` settles each `const_of` in a line."""
        ignored = [name for name in self._signature.declarations if not self.is_used(name)]
        lines = [_Line(f"(void){c_name(name)};", 1) for name in ignored] + self._lines
        text = "".join(
            line(finished(e.code), INDENT * e.depth * bool(e.code), e.remark) for e in lines
        )
        return re.sub(r"\n\n+", "\n\n", text).replace("{\n\n", "{\n").lstrip("\n")

    def _uses(self, name: str, except_in: _Line | None) -> bool:
        word = re.compile(rf"(?<![.>\w`]){name}\b")
        return any(word.search(each.code) for each in self._lines if each is not except_in)

    def _add(self, code: str, declares: str | None = None) -> None:
        self._lines.append(_Line(code, self._depth, declares=declares))

    def _block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if self._source.follows_gap(node):
                self._add("")
            first = len(self._lines)
            try:
                self._statement(node)
            except (SubsetError, LookupError, ValueError) as error:
                if re.match(r".+\.py:\d+: ", str(error)):  # it is from further in
                    raise
                why = error if isinstance(error, SubsetError) else "this is outside the subset"
                raise SubsetError(f"{self._source.path}:{node.lineno}: {why}") from error
            if len(self._lines) > first and not self._lines[first].remark:
                head = getattr(node, "test", None) or getattr(node, "iter", node)
                self._lines[first].remark = self._source.comment_on(node, head.end_lineno)

    def _statement(self, node: ast.stmt) -> None:
        if not (translate := getattr(self, f"_{type(node).__name__}", None)):
            raise SubsetError(
                f"a statement of the kind {type(node).__name__} is outside the subset"
            )
        first = len(self._lines)
        translate(node)
        code = "".join(each.code for each in self._lines[first:] if each.depth == self._depth)
        for name in self._values.writers:
            if len(re.findall(rf"\b{name}\(", code)) > 1:
                raise SubsetError(f"`{name}` writes, so give its call a statement of its own")

    def _nested(self, opening: str, statements: list[ast.stmt], **names: Value) -> None:
        """A block in braces, whose names end with it, as in C."""
        self._add(opening + " {")
        self._depth, self._values.names = self._depth + 1, self._values.names.new_child(names)
        self._block(statements)
        self._depth, self._values.names = self._depth - 1, self._values.names.parents
        self._add("}")

    # Control

    def _If(self, node: ast.If, opening: str = "if") -> None:
        test = self._values.condition(node.test)
        if test.known is not None:
            taken = node.body if test.known else node.orelse
            return self._block(taken) if opening == "if" else self._nested("} else", taken)
        self._nested(f"{opening} ({test.code})", node.body)
        if node.orelse:
            self._lines.pop()
            if len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
                return self._If(node.orelse[0], "} else if")
            return self._nested("} else", node.orelse)
        return self._shorten() if opening == "if" else None

    def _While(self, node: ast.While) -> None:
        _refuse_else(node)
        self._nested(f"while ({self._values.condition(node.test).code})", node.body)
        self._shorten()

    def _For(self, node: ast.For) -> None:
        _refuse_else(node)
        match node:
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [*limits])):
                numbers = [self._values.number(each, INT32) for each in limits]
            case _:
                raise SubsetError("a `for` runs one name over a `range`")
        inner = [each for statement in node.body for each in ast.walk(statement)]
        is_set = any(
            isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store) and n.id == name for n in inner
        )
        if is_set or name in self._values.names:
            raise SubsetError(f"`{name}` counts this loop, and cannot be set elsewhere")
        start, stop, step = (
            [constant(0)] * (len(numbers) == 1) + numbers + [constant(1)] * (len(numbers) < 3)
        )
        if not step.known:
            raise SubsetError("a range's step is a constant")
        index, is_down = self._new_name(name) or "repeat", step.known < 0
        first = f"{index} = {start.code}"
        if not self._is_fixed(stop):  # Python works it out only once
            first, stop = f"{first}, {index}_end = {stop.code}", Number(f"{index}_end")
        advance = {"1": "++", "-1": "--"}.get(step.code, f" += {step.code}")
        is_inner = not any(isinstance(each, ast.For | ast.While) for each in inner)
        if (
            is_inner
            and len(limits) == 1
            and stop.code.isupper()
            and not stop.code.startswith("EDGESHOT_")
            and 1 < (stop.known or 0) <= MOST_UNROLLED
        ):
            self._add(f"ES_UNROLL({stop.known})")
        test = f"{index} {'>' if is_down else '<'} {stop.inside('<')}"
        self._nested(
            f"for ({INT32} {first}; {test}; {index}{advance})", node.body, **{name: Number(index)}
        )
        if _shifts_an_array(node):
            self._lines.insert(-1, _Line(f"ES_KEEP_ORDER({index});", self._depth + 1))
        self._shorten()

    def _Return(self, node: ast.Return) -> None:
        result = self._signature.result
        if node.value is None:
            self._add("return;")
        elif isinstance(result, str):
            self._add(f"return {self._values.number(node.value, result).code};")
        else:
            self._add(f"return {self._values.of_kind(node.value, Record).code};")

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Break(self, node: ast.Break) -> None:
        self._add("break;")

    def _Continue(self, node: ast.Continue) -> None:
        self._add("continue;")

    def _shorten(self) -> None:
        """Put a block of one short statement on the line of its opening."""
        if len(self._lines) > 2 and self._lines[-3].depth == self._depth:
            opening, only, _ = self._lines[-3:]
            code = f"{opening.code[:-1]}{only.code}"
            is_simple = not only.remark and not re.match(r"(if|for|while) ", only.code)
            if (
                opening.code[-1:] == "{"
                and is_simple
                and line(code, INDENT * self._depth).count("\n") == 1
            ):
                self._lines[-3:] = [replace(opening, code=code)]

    # Memory

    def _Expr(self, node: ast.Expr) -> None:
        values = self._values
        match node.value:
            case ast.Call(function) if hasattr(values.global_at(function), "is_host_only"):
                pass
            case ast.Call(function, [to, source]) if values.global_at(function) is integers.copy:
                self._write_all("es_copy", to, values.of_kind(source, Array).pointer)
            case ast.Call(ast.Attribute(to, "fill"), [byte]):
                filler = values.number(byte)
                if filler.known != 0 and type_name(values.of_kind(to, Array).element) != "uint8_t":
                    raise SubsetError("only bytes can be filled with anything but 0")
                self._write_all("es_fill", to, filler.code)
            case ast.Call():
                self._add(f"{values.of_kind(node.value, Number).code};")
            case _:
                raise SubsetError("an expression alone must be a call")

    def _write_all(self, function: str, node: ast.expr, source: str) -> None:
        if isinstance(self._values.value(node), Absent):
            return
        array: Array = self._values.of_kind(node, Array)
        self._values.written.add(array.owner)
        count = self._values.math.product(*array.sides)
        size = f"(size_t){count.inside('unary')} * sizeof({type_name(array.element)})"
        size = f"sizeof {array.code}" if array.is_nested else size
        self._add(
            f"{function}({array.code if array.is_nested else array.pointer}, {source}, {size});"
        )

    def _Assign(self, node: ast.Assign) -> None:
        """Several targets are set in turn, so no value may depend on an earlier target."""
        pairs: list[tuple[Any, Any]] = [(target, node.value) for target in node.targets]
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs = list(zip(targets, values, strict=True))
            case ast.Assign([ast.Tuple(targets)], ast.Attribute(_, "shape") as shape):
                pairs = [(t, ast.Subscript(shape, ast.Constant(i))) for i, t in enumerate(targets)]
        for index, (target, value) in enumerate(pairs):
            earlier = {ast.unparse(each) for each, _ in pairs[:index]}
            arrays = {
                ast.unparse(e.value) for e, _ in pairs[:index] if isinstance(e, ast.Subscript)
            }
            placing, read = ({*map(ast.unparse, ast.walk(each))} for each in (target, value))
            if earlier & (placing | read) or arrays & read:
                raise SubsetError("a value here depends on a target before it; use two statements")
            self._set(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        c_type = type_of_hint(ast.unparse(node.annotation), self._values.outer)
        if not (isinstance(node.target, ast.Name) and node.value and isinstance(c_type, str)):
            raise SubsetError("only a new integer is annotated, and it needs a value")
        self._declare(node.target.id, self._values.number(node.value, c_type), False)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        self._set(node.target, ast.BinOp(node.target, node.op, node.value))

    def _set(self, target: ast.expr, node: ast.expr) -> None:
        values = self._values
        if isinstance(target, ast.Tuple):
            raise SubsetError("several values come back as a NamedTuple, which is not unpacked")
        if isinstance(target, ast.Name) and target.id not in values.names:
            has_call = any(
                hasattr(values.global_at(getattr(e, "func", e)), "py_func")
                for e in ast.walk(node)
                if isinstance(e, ast.Call)
            )
            value = values.value(node)
            return self._declare(target.id, value, not has_call or isinstance(value, Array))
        old = values.value(target)
        if isinstance(old, Record) and old.code.isidentifier():
            return self._add(f"{old.code} = {values.of_kind(node, Record).code};")
        if isinstance(old, Absent):
            return None
        if not isinstance(old, Number):
            raise SubsetError("only a number or a NamedTuple can be set again")
        values.written.add(old.owner)
        new, sign = values.number(node, old.stored_as or old.type), None
        if isinstance(node, ast.BinOp) and node.left is target:
            sign = OPERATORS[type(node.op)]
        if sign and new.operator == sign and new.code.startswith(f"{old.code} {sign} "):
            step = values.number(node.right, None if sign in "<<>>" else old.type).code  # type: ignore[attr-defined]
            return self._add(
                f"{old.code}{sign * 2};"
                if step == "1" and sign in "+-"
                else f"{old.code} {sign}= {step};"
            )
        return self._add(f"{old.code} = {new.code};")

    def _declare(self, name: str, value: Value, is_pure: bool) -> None:
        """If it `is_pure`, the declaration is left out unless the name is used."""
        const = "" if name in self._changing else "const "
        if const and isinstance(value, Number) and value.code == name:
            self._values.names[name] = value  # it is a length that C is passed under this very name
            return
        own = self._new_name(name)
        declares = own if is_pure else None
        if isinstance(value, Number):
            self._add(f"{const}{value.type} {own} = {value.code};", declares)
            value = Number(own, value.type)
        elif isinstance(value, Record) and (value.code[-1] in ")}" or value.code.isidentifier()):
            struct = type_name(value.struct)
            self._add(
                f"{const}{struct} {own} = {value.code.removeprefix(f'({struct})')};", declares
            )
            value = replace(value, code=own)
        elif isinstance(value, Record):
            self._add(
                f"{const_of(value.owner)}{type_name(value.struct)} *{own} = {value.pointer};", own
            )
            value = replace(value, code=f"*{own}")
        elif isinstance(value, Local):
            sides = "".join(f"[{side.code}]" for side in value.array.sides)
            self._add(f"{type_name(value.array.element)} {own}{sides};", own)
            value = replace(value.array, code=own, is_nested=True)
        elif isinstance(value, Array):
            self._add(
                f"{const_of(value.owner)}{type_name(value.element)} *{own} = {value.pointer};", own
            )
            named = zip(SIDE_NAMES[len(value.sides)], value.sides, strict=True)
            fixed = tuple(self._fixed(f"{own}_{label}", side) for label, side in named)
            value = Array(own, value.element, fixed, value.owner)
        self._values.names[name] = value

    def _new_name(self, name: str) -> str:
        own = c_name(name)
        if own in self._signature.declarations:
            raise SubsetError(f"`{name}` is the name of an array's length, and cannot be set")
        if own in C_KEYWORDS or (own and f"_{own}" in self._values.outer):
            raise SubsetError(f"in C, the name `{own}` is taken")
        return own

    def _is_fixed(self, number: Number) -> bool:
        is_name = number.code.isidentifier() and number.code not in map(c_name, self._changing)
        return number.is_constant or is_name

    def _fixed(self, name: str, number: Number) -> Number:
        if self._is_fixed(number):
            return number
        self._add(f"const {INT32} {name} = {number.code};", name)
        return Number(name)


def _refuse_else(loop: ast.For | ast.While) -> None:
    if loop.orelse:
        raise SubsetError("a loop takes no `else`")


def _shifts_an_array(loop: ast.For) -> bool:
    """A compiler would make such a loop a call of memmove, which a board may lack."""
    match loop.body[0]:
        case ast.Assign([ast.Subscript(to)], ast.Subscript(source)):
            return ast.unparse(to) == ast.unparse(source)
    return False
