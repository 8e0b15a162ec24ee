"""Compiling and caching a kernel. Every use of numba's private names is in this file.

Left to itself, numba optimises each kernel, makes its machine code and wraps it for Python, and
then does so again inside each of its callers. Here, a kernel that another one calls stops at LLVM's
bitcode, which halves the first run's wait. A cached kernel is run without loading the compiler.
"""

from __future__ import annotations

import copy
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core import caching, codegen, compiler, cpu, serialize, typing

from edgeshot.kernels.cache import Cache

OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
SETTINGS = Path(__file__).read_bytes()  # on which all compiled code depends
CHANGED_NUMBA = (AttributeError, TypeError)  # what a private call raises once it has changed
Complain = Callable[[str], None]


def dispatcher_for(function: Any, complain: Complain) -> Any:
    """`numba.njit` with numba's runtime off, so that a kernel that allocates does not compile."""
    cpu.CPUTargetOptions._nrt  # noqa: B018  (raises now, not at the first call, if it is gone)
    dispatcher = numba.njit(function, **OPTIONS)
    cache = Cache(function, SETTINGS)
    dispatcher._cache = _MachineCode(cache, complain)
    callee = _Callee(dispatcher, cache, complain)
    dispatcher.get_call_template, dispatcher.get_overload = callee.template, callee.overload
    return dispatcher


class _MachineCode(caching.NullCache):
    """For a kernel that Python calls."""

    def __init__(self, cache: Cache, complain: Complain) -> None:
        self._cache, self._complain = cache, complain

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            payload = self._cache.read((signature, context.codegen().magic_tuple()))
            return payload and compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        except CHANGED_NUMBA:
            return self._complain(f"numba {numba.__version__} is too new")

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            if compiled.library.has_dynamic_globals:  # it holds addresses of this process
                return
            variant = signature, compiled.codegen.magic_tuple()
            if not self._cache.write(variant, serialize.dumps(compiled._reduce())):
                self._complain("no folder for it can be written; set NUMBA_CACHE_DIR")
        except CHANGED_NUMBA:
            self._complain(f"numba {numba.__version__} is too new")


class _Callee:
    """For a kernel that another one calls. It stands in for two methods of the dispatcher."""

    def __init__(self, dispatcher: Any, cache: Cache, complain: Complain) -> None:
        self._dispatcher, self._cache, self._complain = dispatcher, cache, complain
        self._usual = dispatcher.get_call_template, dispatcher.get_overload
        self._signatures: dict[Any, Any] = {}  # by the types of the arguments

    def template(self, kinds: Any, named: Any) -> Any:
        python_signature, kinds = self._dispatcher._compiler.fold_argument_types(kinds, named)
        try:
            if kinds not in self._signatures:
                self._signatures[kinds] = self._linked(kinds)
        except CHANGED_NUMBA:
            self._complain(f"numba {numba.__version__} is too new")
            return self._usual[0](kinds, {})
        name, cases = self._dispatcher.__name__, [self._signatures[kinds]]
        return typing.make_concrete_template(name, name, cases), python_signature, kinds, {}

    def overload(self, kinds: Any) -> Any:
        """What numba knows the compiled function by."""
        return (self, kinds) if kinds in self._signatures else self._usual[1](kinds)

    def _linked(self, kinds: Any) -> Any:
        context = self._dispatcher.targetctx
        variant = "bitcode", kinds, context.codegen().magic_tuple()
        library = _Bitcode(context.codegen(), self._dispatcher.__name__)
        if payload := self._cache.read(variant):
            signature, description, bitcode = pickle.loads(payload)
            library._final_module, library._finalized = binding.parse_bitcode(bitcode), True
        else:
            signature, description = self._compiled(kinds, library)
            bitcode = library._final_module.as_bitcode()
            if not library.has_dynamic_globals:
                self._cache.write(variant, serialize.dumps((signature, description, bitcode)))
        context.insert_user_function((self, kinds), description, [library])
        return signature

    def _compiled(self, kinds: Any, library: _Bitcode) -> tuple[Any, Any]:
        own, flags = self._dispatcher, compiler.Flags()
        own.targetdescr.options.parse_as_flags(flags, OPTIONS)
        flags.no_cpython_wrapper = flags.no_compile = True
        result = compiler.compile_extra(
            own.typingctx, own.targetctx, own.py_func, kinds, None, flags, {}, library
        )
        library._ensure_finalized()  # which links its own callees into it
        description = copy.copy(result.fndesc)
        description.typemap = description.calltypes = None  # which cannot be pickled
        return result.signature, description


class _Bitcode(codegen.JITCodeLibrary):
    """Code that is only ever linked into its callers, and optimised there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
