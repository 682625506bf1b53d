"""Keeps llvmpipe, Mesa's software driver, from taking a small integer for zero.

It merges the integers of two branches with AVX's blend of floats. LLVM then finds `(x & 0x7fffffff) == 0`, which is
also its form of `x * 2 == 0`, applied to the bits of a float, and compares that float with 0.0 instead. But llvmpipe
has told the processor to read subnormals as zero, so every x below 2 ** 23 passes.

The driver's own inlining and folding can bring that pattern about, so whatever may become a test for zero is disguised.
"""

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, is_filled_with
from gloam.core.ops import Op
from gloam.core.types import BOOL, F32, I32, INPUT, U32, Pointer, Type, Value
from gloam.ir.builder import Builder
from gloam.ir.module import Instruction

ALWAYS: Final = {ops.EQUAL, ops.NOT_EQUAL, ops.SIGN, ops.SWITCH}
BESIDE_ZERO_OR_ONE: Final = {ops.LESS, ops.LESS_EQUAL, ops.GREATER, ops.GREATER_EQUAL, ops.MIN, ops.CLAMP}


def disguised(builder: Builder, op: Op, type: Type, operands: list[Value]) -> list[Value]:
    """The same operands, but with a zero added that no optimiser knows for one, if they may be tested for zero."""
    if not (
        op in ALWAYS
        or (op is ops.CONVERT and type.scalar is BOOL)
        or (op in BESIDE_ZERO_OR_ONE and any(is_filled_with(each, 0) or is_filled_with(each, 1) for each in operands))
    ):
        return operands
    # Beside the sign bit alone, even a plain value is at risk: `x == 0 || x == 0x80000000` is the same test.
    is_safe = any(_is_plain(each) for each in operands) and not any(_is_sign_bit(each) for each in operands)
    return operands if is_safe else [_plus_zero(builder, each) for each in operands]


def _is_plain(value: Value) -> bool:
    """Whether it comes straight from outside, and so can turn out to be neither a constant nor a masked value."""
    while isinstance(value, Instruction) and value.op is ops.EXTRACT:
        value = value.operands[0]
    if not isinstance(value, Instruction) or value.op is not ops.LOAD:
        return False
    pointer = value.operands[0].type
    return isinstance(pointer, Pointer) and (pointer.space is INPUT or pointer.space.is_buffer)


def _is_sign_bit(value: Value) -> bool:
    return isinstance(value, Constant) and any(abs(part.integer) == 1 << 31 for part in value.components())


def _plus_zero(builder: Builder, value: Value) -> Value:
    if value.id < 0 or value.type.scalar not in (I32, U32):
        return value
    term = builder.term(value)
    return (term + (term.convert(F32) * 2.0**-40).convert(value.type.scalar)).value
