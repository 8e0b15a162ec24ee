"""Translates a kernel's expressions."""

from __future__ import annotations

import ast
import builtins
import re
from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from types import ModuleType
from typing import Any, NamedTuple, Protocol

from edgeshot.kernels import integers
from edgeshot.kernels.annotations import Shape, is_left_out
from edgeshot.kernels.c_text import (
    CONSTANT_NAME,
    type_name,
)
from edgeshot.kernels.layout import Sizes, fields_of
from edgeshot.kernels.translator.signatures import Signature, length_name, types_of, value_of
from edgeshot.kernels.translator.source import definition_of
from edgeshot.kernels.translator.values import (
    BOOL,
    INT32,
    INT64,
    UINT32,
    UNARY,
    Absent,
    Arithmetic,
    Array,
    Local,
    Number,
    Record,
    SubsetError,
    Value,
    constant,
    stored,
)

OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.FloorDiv: "/", ast.Mod: "%"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.And: "&&", ast.Or: "||", ast.USub: "-", ast.Invert: "~", ast.Not: "!"},
}
CONVERSIONS = {
    "int": INT32,
    "signed": INT32,
    "unsigned": UINT32,
    "np.uint32": UINT32,
    "wide": INT64,
}
# The functions of edgeshot_integers.h. Each of these has a version for 64 bits too.
OF_EITHER_WIDTH = {min: "es_min", max: "es_max", abs: "es_abs", integers.clamp: "es_clamp"}
OF_UNSIGNED = {
    integers.since: ("es_since", INT32),
    integers.next_random: ("es_next_random", UINT32),
}


class Target(NamedTuple):
    """The firmware that the C is for."""

    sizes: Sizes
    is_learning: bool = True  # if not, the fields `for_learning` are absent
    elsewhere: dict[
        str, str
    ] = {}  # the C of absent tables that lie in flash, by their fields' names  # noqa: RUF012
    is_checked: bool = False  # see `Arithmetic`


class Callees(Protocol):
    """What a function needs of the library that it is in."""

    target: Target

    def signature_of(self, kernel: Any) -> Signature: ...
    def declare(self, struct: type) -> None: ...


class Expressions:
    """`names` are the function's own, and `outer` are its module's."""

    def __init__(self, library: Callees, outer: dict[str, Any]) -> None:
        self.library, self.outer = library, outer
        self.names: ChainMap[str, Value] = ChainMap()
        self.math = Arithmetic(library.target.is_checked)
        self.written: set[str | None] = set()  # the owners of all that is written to
        self.writers: set[str] = set()  # the functions that it calls, and that write

    def value(self, node: ast.expr) -> Value:
        if not (translate := getattr(self, f"_{type(node).__name__}", None)):
            raise SubsetError(f"`{ast.unparse(node)}` is outside the subset")
        if isinstance(known := self.global_at(node), int):
            name = ast.unparse(node).rpartition(".")[2]
            if type(known) is not int or not re.fullmatch(CONSTANT_NAME, name):
                raise SubsetError(f"`{name}` must be an integer, with a name in capitals")
            return constant(known, name)
        return translate(node)

    def of_kind(self, node: ast.expr, kind: type[Value]) -> Any:
        if not isinstance(value := self.value(node), kind):
            raise SubsetError(f"`{ast.unparse(node)}` must be of the kind {kind.__name__}")
        return value

    def number(self, node: ast.expr, c_type: str | None = None) -> Number:
        number: Number = self.of_kind(node, Number)
        return self.math.converted(number, c_type) if c_type else number

    def condition(self, node: ast.expr) -> Number:
        """Its `known` is set if it is constant, as when it asks whether this model has a table."""
        if not isinstance(node, ast.BoolOp):
            number = self.number(node)
            is_suspect = number.operator in ("*", "<<") and number.known is None  # to a compiler
            return self.math.binary(number, "!=", constant(0)) if is_suspect else number
        parts, deciding = [], isinstance(node.op, ast.Or)
        for part in map(self.condition, node.values):
            if part.known is None:
                parts.append(part)
            elif bool(part.known) == deciding:
                return part
        sign = OPERATORS[type(node.op)]
        return reduce(lambda a, b: self.math.binary(a, sign, b), parts or [part])

    def global_at(self, node: ast.expr) -> Any:
        """What a name of the module, or of a module that it imports, stands for; or None."""
        if isinstance(node, ast.Name) and node.id not in self.names:
            return self.outer.get(node.id, getattr(builtins, node.id, None))
        if isinstance(node, ast.Attribute) and isinstance(self.global_at(node.value), ModuleType):
            return getattr(self.global_at(node.value), node.attr)
        return None

    # Numbers

    def _Constant(self, node: ast.Constant) -> Number:
        if not isinstance(node.value, int):
            raise SubsetError("the only constants are integers")
        return replace(constant(node.value), type=BOOL if isinstance(node.value, bool) else INT32)

    def _Name(self, node: ast.Name) -> Value:
        if node.id not in self.names:
            raise SubsetError(f"`{node.id}` must be an integer constant, or be set in this block")
        return self.names[node.id]

    def _BinOp(self, node: ast.BinOp) -> Number:
        if not (sign := OPERATORS.get(type(node.op))):
            raise SubsetError(f"the operator in `{ast.unparse(node)}` is outside the subset")
        combine = self.math.floored if sign in "/%" else self.math.binary
        return combine(self.number(node.left), sign, self.number(node.right))

    def _UnaryOp(self, node: ast.UnaryOp) -> Number:
        sign = OPERATORS.get(type(node.op), "+")
        operand = self.condition(node.operand) if sign == "!" else self.number(node.operand)
        if sign == "!" and operand.known is not None:
            return constant(not operand.known)
        if sign != "!" and operand.type in (BOOL, UINT32):
            raise SubsetError(f"`{sign}` takes a number that is `signed`")
        known = None if operand.known is None else eval(f"{sign}({operand.known})")
        width = BOOL if sign == "!" else operand.type
        return Number(sign + operand.inside(UNARY, True), width, UNARY, operand.is_constant, known)

    def _BoolOp(self, node: ast.BoolOp) -> Number:
        if any(self.number(each).type != BOOL for each in node.values):
            raise SubsetError("outside a condition, `and` and `or` take only truth values")
        return self.condition(node)

    def _Compare(self, node: ast.Compare) -> Number:
        if not all(type(each) in OPERATORS for each in node.ops):
            raise SubsetError("`in` and `is` are outside the subset")
        numbers = [self.number(each) for each in (node.left, *node.comparators)]
        steps = zip(
            numbers, (OPERATORS[type(each)] for each in node.ops), numbers[1:], strict=False
        )
        return reduce(
            lambda a, b: self.math.binary(a, "&&", b), (self.math.binary(*s) for s in steps)
        )

    def _IfExp(self, node: ast.IfExp) -> Number:
        if (test := self.condition(node.test)).known is not None:
            return self.number(node.body if test.known else node.orelse)
        yes, no = self.math.alike(self.number(node.body), self.number(node.orelse))
        return Number(
            f"{test.inside('?', True)} ? {yes.inside('?', True)} : {no.code}", yes.type, "?"
        )

    # Memory

    def _Attribute(self, node: ast.Attribute) -> Value:
        holder = self.value(node.value)
        if isinstance(holder, Array) and node.attr == "size":
            return self.math.product(*holder.sides)
        if isinstance(holder, Absent):
            return constant(0) if node.attr == "size" else holder
        if not isinstance(holder, Record):
            raise SubsetError(f"`{ast.unparse(node)}` is outside the subset")
        if node.attr in fields_of(holder.struct):
            return self._field(holder, node.attr)
        own = types_of(holder.struct)[node.attr]
        if not hasattr(holder.struct, "is_implicit"):
            return value_of(node.attr, own, holder.member, None)
        if isinstance(own, str):
            return constant(f"EDGESHOT_{node.attr.upper()}")
        value = value_of(node.attr, own, str, None)
        return Local(value) if isinstance(value, Array) else value

    def _field(self, holder: Record, name: str) -> Value:
        """Of a struct in the arena."""
        target, field = self.library.target, fields_of(holder.struct)[name]
        code, owner = holder.member(name), holder.owner
        is_empty = any(target.sizes.get(str(side)) == 0 for side in field.shape)
        if is_empty or (field.for_learning and not target.is_learning):
            if name not in target.elsewhere:
                return Absent()
            code = target.elsewhere[name]
        if field.shape or issubclass(holder.struct, tuple):
            sides = (
                constant(target.sizes[s], f"EDGESHOT_{s}") if isinstance(s, str) else constant(s)
                for s in field.shape
            )
            return Array(code, field.element, tuple(sides), owner, is_nested=True)
        return _element(code, field.element, owner)

    def _Subscript(self, node: ast.Subscript) -> Value:
        if isinstance(node.value, ast.Attribute) and node.value.attr == "shape":
            return self.of_kind(node.value.value, Array).sides[ast.literal_eval(node.slice)]
        if isinstance(absent := self.value(node.value), Absent):
            return absent
        array: Array = self.of_kind(node.value, Array)
        *indices, last = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if not isinstance(last, ast.Slice):
            array = self._indexed(array, [*map(self._natural, (*indices, last))])
            if array.sides:
                return array
            if array.is_nested or not (array.offset or isinstance(array.element, str)):
                return _element(
                    ("" if array.is_nested else "*") + array.code, array.element, array.owner
                )
            base = f"({array.code})" if array.code[0] in "(&" else array.code
            return _element(
                f"{base}[{(array.offset or constant(0)).code}]", array.element, array.owner
            )
        if last.step:
            raise SubsetError("a slice takes no step")
        array = self._indexed(array, [*map(self._natural, indices)]).flattened()
        length, offset = self._natural(last.upper) if last.upper else array.sides[0], array.offset
        if last.lower:
            start = self._natural(last.lower)
            length = self.math.natural(self.math.binary(length, "-", start))
            offset = self.math.plus(offset, self.math.product(start, *array.sides[1:]))
        return replace(array, sides=(length, *array.sides[1:]), offset=offset)

    def _natural(self, node: ast.expr) -> Number:
        return self.math.natural(self.number(node, INT32))

    def _indexed(self, array: Array, indices: list[Number]) -> Array:
        if len(indices) > max(len(array.sides), 1):
            raise SubsetError("an array takes one index for each side")
        rest = array.sides[len(indices) :]
        if array.is_nested:
            code = array.code + "".join(f"[{each.code}]" for each in indices[: len(array.sides)])
            return replace(array, code=code, sides=rest)
        offset = None
        for side, index in zip(array.sides, indices, strict=False):
            offset = self.math.plus(offset and self.math.product(offset, side), index)
        if offset:
            offset = self.math.plus(array.offset, self.math.product(offset, *rest))
        return replace(array, sides=rest, offset=offset or array.offset)

    # Calls

    def _Call(self, node: ast.Call) -> Value:
        called, name = self.global_at(node.func), ast.unparse(node.func)
        if isinstance(called, type) and issubclass(called, tuple):
            return self._new_tuple(called, node)
        if node.keywords:
            raise SubsetError("only a NamedTuple takes arguments by name")
        if isinstance(node.func, ast.Attribute) and node.func.attr == "reshape":
            sides = tuple(map(self._natural, node.args))
            return replace(self.of_kind(node.func.value, Array).flattened(), sides=sides)
        if name in CONVERSIONS:
            number, width = self.number(node.args[0]), CONVERSIONS[name]
            is_cast = width != INT32 and number.type != width
            return self.math.cast(number, width) if is_cast else self.math.converted(number, width)
        if called is len:
            array = self.value(node.args[0])
            return (
                constant(0)
                if isinstance(array, Absent)
                else self.of_kind(node.args[0], Array).sides[0]
            )
        if called in (*OF_EITHER_WIDTH, *OF_UNSIGNED, integers.divide, integers.isqrt):
            return self._built_in(called, [self.number(each) for each in node.args])
        if hasattr(called, "is_inlined"):
            return self._pasted(called.py_func, [self.value(each) for each in node.args])
        if not hasattr(called, "py_func"):
            raise SubsetError(f"`{name}` is no kernel")
        return self._call(self.library.signature_of(called), node)

    def _built_in(self, called: Any, numbers: list[Number]) -> Number:
        if called is integers.divide:
            return self.math.binary(numbers[0], "/", numbers[1])
        if called is integers.isqrt:
            bits, c_type = ("64", "uint64_t") if numbers[0].type == INT64 else ("", UINT32)
            root = Number(f"es_isqrt{bits}({self.math.converted(numbers[0], c_type).code})", UINT32)
            return self.math.cast(root, INT32)
        if called in OF_UNSIGNED:
            (name, result), width = OF_UNSIGNED[called], UINT32
        else:
            result = width = INT64 if any(each.type == INT64 for each in numbers) else INT32
            name = OF_EITHER_WIDTH[called] + "64" * (width == INT64)
        codes = [self.math.converted(each, width).code for each in numbers]
        while called in (min, max) and len(codes) > 2:
            codes[:2] = [f"{name}({codes[0]}, {codes[1]})"]
        return Number(f"{name}({', '.join(codes)})", result)

    def _new_tuple(self, struct: type, node: ast.Call) -> Record:
        self.library.declare(struct)
        types = types_of(struct)
        given = dict(zip(types, node.args, strict=False)) | {
            str(k.arg): k.value for k in node.keywords
        }
        members = (
            f".{name} = {self.number(given[name], str(own)).code}" for name, own in types.items()
        )
        return Record(f"({type_name(struct)}){{{', '.join(members)}}}", struct, None)

    def _pasted(self, function: Callable[..., Any], arguments: list[Value]) -> Value:
        """An `inlined` helper only names values and returns one, which stands for its call."""
        inner, tree = Expressions(self.library, function.__globals__), definition_of(function)
        inner.names.update(zip((each.arg for each in tree.args.args), arguments, strict=True))
        for statement in tree.body[bool(ast.get_docstring(tree)) :]:
            match statement:
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                    named = zip(map(ast.unparse, targets), map(inner.value, values), strict=True)
                    inner.names.update(dict(named))
                case ast.Assign([ast.Name(name)], value):
                    inner.names[name] = inner.value(value)
                case ast.Return(value=ast.expr() as result):
                    return inner.value(result)
                case _:
                    break
        raise SubsetError(
            f"`{function.__name__}` is inlined, so it can only name values and return"
        )

    def _call(self, callee: Signature, node: ast.Call) -> Value:
        if len(node.args) != len(callee.types):
            raise SubsetError("a kernel is given each of its arguments, in order")
        codes: dict[str, str] = {}
        for (name, own), argument in zip(callee.types.items(), node.args, strict=True):
            if isinstance(own, str):
                codes[name] = self.number(argument, own).code
            elif not is_left_out(getattr(own, "element", own)):
                given = self.of_kind(argument, Array if isinstance(own, Shape) else Record)
                codes |= _passed(name, own, given) | codes
                self.written |= {given.owner} if name in callee.written else set()
        self.writers |= {callee.name} if callee.written else set()
        code = f"{callee.name}({', '.join(codes[name] for name in callee.declarations)})"
        if isinstance(callee.result, type):
            return Record(code, callee.result, None)
        return Number(code, str(callee.result or BOOL))


def _passed(name: str, wanted: Any, given: Array | Record) -> dict[str, str]:
    """The C arguments that an array or a record becomes."""
    if isinstance(given, Record):
        if given.struct is not wanted or given.code.endswith(")"):
            raise SubsetError(
                f"`{name}` must be a {wanted.__name__} that is in memory or has a name"
            )
        return {name: given.pointer}
    if (type_name(given.element), len(given.sides)) != (
        type_name(wanted.element),
        len(wanted.sides),
    ):
        raise SubsetError(f"`{name}` is given an array of another type or rank")
    lengths = zip((length_name(name, side) for side in wanted.sides), given.sides, strict=True)
    return {name: given.pointer} | {length: side.code for length, side in lengths if length}


def _element(code: str, element: str | type, owner: str | None) -> Value:
    return (
        stored(code, element, owner) if isinstance(element, str) else Record(code, element, owner)
    )
