"""Keeps operations to the operands on which all targets agree, while giving the results that the IR defines.

A guard takes the type of the result and then the operands.
"""

from collections.abc import Callable
from typing import Final

from gloam.core import ops, textures
from gloam.core.constants import Constant, is_filled_with
from gloam.core.expansions import EXPANSIONS
from gloam.core.fold import integer_range_as_floats
from gloam.core.terms import Term
from gloam.core.textures import TextureOperands
from gloam.core.types import U32, Type, Value, scalar_of, vector
from gloam.ir.builder import Builder


def _safe_divisor(type: Type, a: Term, b: Term) -> Term:
    """Where the quotient is undefined, dividing by 1 gives what the IR says."""
    if isinstance(b.value, Constant) and all(part.integer not in (0, -1) for part in b.value.components()):
        return b
    b = b.spread(type)
    undefined = b.apply(ops.EQUAL, 0)
    if type.is_signed:
        undefined = undefined | (a.spread(type).apply(ops.EQUAL, scalar_of(type).lowest) & b.apply(ops.EQUAL, -1))
    return undefined.choose(b.meet(1), b)


def _divide(type: Type, a: Term, b: Term) -> Term:
    return a / _safe_divisor(type, a, b)


def _remainder(type: Type, a: Term, b: Term) -> Term:
    b = b if type.is_float else _safe_divisor(type, a, b)
    # Vulkan and GLSL leave a remainder undefined if either side is negative.
    return a - a / b * b if type.is_signed else a.apply(ops.REMAINDER, b)


def _field(type: Type, offset: Term, count: Term) -> list[Term]:
    width = offset.meet(scalar_of(type).bits)
    offset = offset.apply(ops.MIN, width)
    return [offset, count.apply(ops.MIN, width - offset)]


def _convert(type: Type, value: Term) -> Term:
    if value.type.is_float:
        low, high = integer_range_as_floats(scalar_of(type), scalar_of(value.type))
        value = value.apply(ops.CLAMP, low, high)
    return value.convert(type.scalar)


def _are_ordered(low: Term, high: Term) -> bool:
    if not isinstance(low.value, Constant) or not isinstance(high.value, Constant):
        return False
    return all(a.number < b.number for a, b in zip(low.value.components(), high.value.components()))


def _clamp(type: Type, x: Term, low: Term, high: Term) -> Term:
    return x.apply(ops.CLAMP, low, high) if _are_ordered(low, high) else EXPANSIONS[ops.CLAMP](type, x, low, high)


def _smoothstep(type: Type, low: Term, high: Term, x: Term) -> Term:
    return (
        low.apply(ops.SMOOTHSTEP, high, x)
        if _are_ordered(low, high)
        else EXPANSIONS[ops.SMOOTHSTEP](type, low, high, x)
    )


FOR_INTEGERS: Final = {ops.DIVIDE, ops.CONVERT}  # Their other results need no guard.
GUARDS: Final[dict[ops.Op, Callable[..., Term]]] = {
    ops.DIVIDE: _divide,
    ops.REMAINDER: _remainder,
    ops.SHIFT_LEFT: lambda type, a, b: a.apply(ops.SHIFT_LEFT, b & scalar_of(type).bits - 1),
    ops.SHIFT_RIGHT: lambda type, a, b: a.apply(ops.SHIFT_RIGHT, b & scalar_of(type).bits - 1),
    ops.EXTRACT_BITS: lambda type, a, offset, count: a.apply(ops.EXTRACT_BITS, *_field(type, offset, count)),
    ops.INSERT_BITS: lambda type, a, b, offset, count: a.apply(ops.INSERT_BITS, b, *_field(type, offset, count)),
    ops.CONVERT: _convert,
    ops.CLAMP: _clamp,
    ops.SMOOTHSTEP: _smoothstep,
}


def below(index: Term, count: Term) -> Term:
    """An unsigned index that is less than `count`. A negative one becomes large, and so the last."""
    return index.convert(U32).apply(ops.MIN, count - 1)


def load_texel(builder: Builder, type: Type, operands: list[Value], roles: int, counts_levels: bool) -> Value:
    """A TEXTURE_LOAD with its operands clamped."""
    given = list(operands)
    found = TextureOperands(operands, roles)
    queries = [
        (textures.WITH_LEVEL, ops.TEXTURE_LEVELS),
        (textures.WITH_LAYER, ops.TEXTURE_LAYERS),
        (textures.WITH_SAMPLE, ops.TEXTURE_SAMPLES),
    ]
    for role, query in queries:
        if (
            found.has(role)
            and (counts_levels or role == textures.WITH_LAYER)
            and not is_filled_with(found.get(role), 0)
        ):
            count = builder.term(builder.emit(query, U32, [operands[0]]))
            operands[found.position(role)] = below(builder.term(found.get(role)), count).value
    level = [found.get(textures.WITH_LEVEL)] if found.has(textures.WITH_LEVEL) else []
    size = builder.emit(
        ops.TEXTURE_SIZE, vector(U32, found.type.dimensions), [operands[0], *level], roles & textures.WITH_LEVEL
    )
    operands[1] = below(builder.term(operands[1]), builder.term(size)).value
    texel = builder.term(builder.emit(ops.TEXTURE_LOAD, type, operands, roles & ~textures.OR_ZERO))
    for wanted, used in zip(given, operands, strict=True):
        if roles & textures.OR_ZERO and wanted is not used:
            texel = (
                builder.term(wanted)
                .convert(U32)
                .apply(ops.EQUAL, builder.term(used))
                .apply(ops.ALL_OF)
                .choose(texel, 0)
            )
    return texel.value
