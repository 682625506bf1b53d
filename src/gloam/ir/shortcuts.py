"""Simpler forms of pure operations whose operands are not all constants. None changes a result."""

from gloam.core import ops
from gloam.core.constants import Constant, is_filled_with
from gloam.core.ops import Op
from gloam.core.terms import Emitter
from gloam.core.types import Scalar, Type, Value, Vector
from gloam.ir.module import Instruction


def shortcut(emitter: Emitter, op: Op, type: Type, operands: list[Value], immediate: int) -> Value | None:
    first = operands[0]
    if op is ops.EXTRACT:
        return _extracted(emitter, first, type, immediate) if isinstance(first, Instruction) else None
    if op is ops.MULTIPLY:
        return _other_than(1, type, first, operands[1]) or _other_than(1, type, operands[1], first)
    if op is ops.DIVIDE:
        return _other_than(1, type, first, operands[1])
    if op is ops.ADD and type.is_integer:
        return _other_than(0, type, first, operands[1]) or _other_than(0, type, operands[1], first)
    if op is ops.SUBTRACT and type.is_integer:
        return _other_than(0, type, first, operands[1])
    if op is ops.SWIZZLE:
        return _swizzled(emitter, first, type, immediate) if len(operands) == 1 else None
    if op is ops.CONVERT or op is ops.BITCAST or op is ops.ALL_OF or op is ops.ANY_OF:
        return first if first.type is type else None
    if op is ops.ABS:
        return first if type.is_integer and not type.is_signed else None
    if op is ops.NOT:
        return first.operands[0] if isinstance(first, Instruction) and first.op is ops.NOT else None
    if op is ops.SELECT:
        condition = operands[2]
        return operands[condition.integer] if isinstance(condition, Constant) and not condition.type.count else None
    return None


def _other_than(identity: int, type: Type, kept: Value, other: Value) -> Value | None:
    return kept if other.id < 0 and kept.type is type and is_filled_with(other, identity) else None


def _extracted(emitter: Emitter, source: Instruction, type: Type, index: int) -> Value | None:
    operands = source.operands
    if source.op is ops.INSERT:
        return operands[1] if source.immediate == index else None
    if source.op is ops.SWIZZLE:
        return _lane_of(emitter, operands, type, ops.lane(source.immediate, index))
    if source.op is not ops.CONSTRUCT:
        return None
    if not isinstance(source.type, Vector):
        return operands[index]
    return operands[0] if len(operands) == 1 else _lane_of(emitter, operands, type, index)


def _lane_of(emitter: Emitter, pieces: list[Value], type: Type, lane: int) -> Value | None:
    for piece in pieces:
        if lane < max(piece.type.count, 1):
            # Looking through more than one step could go on as long as the function does.
            if isinstance(piece, Instruction) and (piece.op is ops.SWIZZLE or piece.op is ops.CONSTRUCT):
                return None
            return piece if isinstance(piece.type, Scalar) else emitter.emit(ops.EXTRACT, type, [piece], lane)
        lane -= max(piece.type.count, 1)
    return None


def _swizzled(emitter: Emitter, source: Value, type: Type, lanes: int) -> Value | None:
    in_order = lanes == 0o3210 & (1 << 3 * type.count) - 1
    if in_order and source.type is type:
        return source
    if not isinstance(source, Instruction):
        return None
    if source.op is ops.SWIZZLE:
        combined = [ops.lane(source.immediate, ops.lane(lanes, position)) for position in range(type.count)]
        return emitter.emit(ops.SWIZZLE, type, list(source.operands), ops.pack_lanes(combined))
    if source.op is ops.CONSTRUCT and in_order and source.operands[0].type is type:
        return source.operands[0]
    return None
