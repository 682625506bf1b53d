"""Turns a resolved call of a built-in function into operations."""

from gloam.core import ops, textures
from gloam.core.constants import filled
from gloam.core.textures import TextureOperands
from gloam.core.types import BOOL, F32, U32, Value
from gloam.front.builtins import BY_TEXTURE, INDEPENDENT, LANE_OPS, Resolution
from gloam.ir.builder import Builder


def lower_builtin(builder: Builder, call: Resolution, arguments: list[Value]) -> Value:
    """`arguments` have the types of the call's parameters, and the list is used up."""
    op, type = call.op, call.result
    if call.builtin.matching == BY_TEXTURE:
        return _texture_call(builder, call, arguments)
    if op is ops.ATOMIC_COMPARE_EXCHANGE:
        old = builder.emit(op, type.part(0), arguments)
        return builder.emit(ops.CONSTRUCT, type, [old, builder.emit(ops.EQUAL, BOOL, [old, arguments[1]])])
    if op is ops.MIX:
        arguments[2] = builder.term(arguments[2]).spread(type).value
    elif op is ops.BUFFER_VIEW or (call.builtin.collective and op in LANE_OPS):
        arguments[1:] = [builder.emit(ops.CONVERT, U32, [argument]) for argument in arguments[1:]]
    return builder.emit(op, type, arguments, call.immediate)


def _texture_call(builder: Builder, call: Resolution, arguments: list[Value]) -> Value:
    roles = call.immediate
    if roles & textures.WITH_COMPONENT:
        arguments.append(arguments.pop(0))
    if call.op is ops.TEXTURE_SAMPLE:
        level = TextureOperands(arguments, roles).position(textures.WITH_LEVEL)
        if roles & textures.WITH_LEVEL:
            arguments[level] = builder.emit(ops.CONVERT, F32, [arguments[level]])
        elif roles & textures.WITH_REFERENCE and call.builtin.collective == INDEPENDENT:
            arguments.insert(level, filled(F32, 0))
            roles |= textures.WITH_LEVEL
    return builder.emit(call.op, call.result, arguments, roles)
