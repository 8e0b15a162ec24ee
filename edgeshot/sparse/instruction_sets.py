"""The vector instruction sets that the coder knows, and which of them this processor has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils, config

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))


@dataclass(frozen=True)
class InstructionSet:
    """How an instruction set multiplies and adds."""

    name: str
    features: frozenset[str]  # as LLVM names them
    element: ir.IntType  # the operands' type
    depth: int  # the values that one instruction sums into a lane
    lanes: int  # 32-bit sums in a register
    vectors: int  # of patches at a time; with four atoms, this fills the registers
    multiply_add: Callable[[ir.IRBuilder, ir.Value, ir.Value, ir.Value], ir.Value]
    by_lane: bool = False  # the instruction can take its broadcast operand from a register's lane
    unsigned_atoms: bool = False  # it needs one unsigned operand: atoms are offset by 128


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _vpdpbusd(builder: ir.IRBuilder, sums: ir.Value, atom: ir.Value, patches: ir.Value) -> ir.Value:
    return call(builder, "llvm.x86.avx512.vpdpbusd.512", sums.type, sums, atom, patches)


def _vpmaddwd(builder: ir.IRBuilder, sums: ir.Value, atom: ir.Value, patches: ir.Value) -> ir.Value:
    words = [builder.bitcast(operand, ir.VectorType(I16, 16)) for operand in (atom, patches)]
    return builder.add(sums, call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, *words))


def _sdot(builder: ir.IRBuilder, sums: ir.Value, atom: ir.Value, patches: ir.Value) -> ir.Value:
    octets = [builder.bitcast(operand, ir.VectorType(I8, 16)) for operand in (patches, atom)]
    return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *octets)


def _smlal(builder: ir.IRBuilder, sums: ir.Value, atom: ir.Value, patches: ir.Value) -> ir.Value:
    return builder.add(
        sums, call(builder, "llvm.aarch64.neon.smull.v4i32", sums.type, patches, atom)
    )


INSTRUCTION_SETS = (  # the fastest first
    InstructionSet(
        "vnni", frozenset({"avx512vnni", "avx512bw"}), I8, 4, 16, 2, _vpdpbusd, unsigned_atoms=True
    ),
    InstructionSet("avx2", frozenset({"avx2"}), I16, 2, 8, 2, _vpmaddwd),
    InstructionSet("sdot", frozenset({"neon", "dotprod"}), I8, 4, 4, 4, _sdot, by_lane=True),
    InstructionSet("neon", frozenset({"neon"}), I16, 1, 4, 4, _smlal, by_lane=True),
)


def supported() -> list[InstructionSet]:
    """Those that numba's target can run. NUMBA_CPU_FEATURES narrows them as usual."""
    listed = _host_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    present = {feature[1:] for feature in listed.split(",") if feature.startswith("+")}
    if llvm.get_process_triple().startswith(("aarch64", "arm64")):
        present.add("neon")  # part of the architecture, so not always listed
        if _has_sdot(listed):
            present.add("dotprod")
    return [
        instruction_set
        for instruction_set in INSTRUCTION_SETS
        if instruction_set.features <= present
    ]


def _host_features() -> str:
    """As numba gives them to LLVM, such as "+avx2,-avx512bw"."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system
        return ""
    return features if config.ENABLE_AVX else features.replace("+avx", "-avx")


def _has_sdot(features: str) -> bool:
    """On Linux, LLVM does not list the feature, but knows it from the processor's name."""
    dot = llvm.parse_assembly("""
        declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
        define i32 @dot(<16 x i8> %left, <16 x i8> %right) {
            %a = sext <16 x i8> %left to <16 x i32>
            %b = sext <16 x i8> %right to <16 x i32>
            %products = mul <16 x i32> %a, %b
            %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
            ret i32 %sum
        }""")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(config.CPU_NAME or llvm.get_host_cpu_name(), features)
    return "sdot" in machine.emit_assembly(dot)
