"""Operations in terms of simpler ones. Each serves the folder, the CPU device and any target that lacks it.

An expansion takes the type of the result and then the operands.
"""

import math
from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import composite, u32
from gloam.core.ops import Op
from gloam.core.terms import Emitter, Term, by_formula
from gloam.core.textures import WITH_COORDS, WITH_LEVEL, WITH_SAMPLER
from gloam.core.types import (
    F16,
    F32,
    I32,
    U32,
    VOID,
    Atomic,
    Matrix,
    Scalar,
    Type,
    Value,
    scalar_of,
    vector,
    with_scalar,
)


def expand(emitter: Emitter, op: Op, type: Type, operands: list[Value]) -> Value:
    return by_formula(emitter, EXPANSIONS[op], type, operands)


def by_columns(emitter: Emitter, op: Op, type: Type, operands: list[Value]) -> Value:
    """A component-wise operation on matrices, as one on each column."""
    terms = [Term(emitter, operand) for operand in operands]
    columns = [
        terms[0].make(op, type.element, [term.part(index) if isinstance(term.type, Matrix) else term for term in terms])
        for index in range(type.count)
    ]
    return joined(type, columns).value


def joined(type: Type, parts: list[Term]) -> Term:
    return parts[0] if isinstance(type, Scalar) else parts[0].make(ops.CONSTRUCT, type, parts)


def _reduce(op: Op, terms: list[Term]) -> Term:
    total = terms[0]
    for term in terms[1:]:
        total = total.apply(op, term)
    return total


def _dot(a: Term, b: Term) -> Term:
    return a * b if isinstance(a.type, Scalar) else a.apply(ops.DOT, b)


def _smoothstep(type: Type, low: Term, high: Term, x: Term) -> Term:
    t = ((x - low) / (high - low)).apply(ops.SATURATE)
    return t * t * (t.meet(3) - t * 2)


def _cross(type: Type, a: Term, b: Term) -> Term:
    u, v = a.parts(), b.parts()
    return joined(type, [u[i] * v[j] - u[j] * v[i] for i, j in [(1, 2), (2, 0), (0, 1)]])


def _refract(type: Type, incident: Term, normal: Term, ratio: Term) -> Term:
    cosine = _dot(normal, incident)
    k = ratio.meet(1) - ratio * ratio * (ratio.meet(1) - cosine * cosine)
    ratio = k.apply(ops.GREATER_EQUAL, 0).choose(ratio, 0)  # Total reflection gives zero, and must not overflow.
    return incident * ratio - normal * (ratio * cosine + k.apply(ops.MAX, 0).apply(ops.SQRT))


def _product(type: Type, a: Term, b: Term) -> Term:
    if not isinstance(b.type, Matrix):
        return _reduce(ops.ADD, [column * weight for column, weight in zip(a.parts(), b.parts(), strict=True)])
    if isinstance(a.type, Matrix):
        return joined(type, [a.make(ops.PRODUCT, type.element, [a, column]) for column in b.parts()])
    return joined(type, [_dot(a, column) for column in b.parts()])


def _transpose(type: Type, m: Term) -> Term:
    columns = m.parts()
    return joined(type, [joined(type.element, [column.part(row) for column in columns]) for row in range(type.count)])


def _determinant(columns: list[list[Term]]) -> Term:
    if len(columns) == 1:
        return columns[0][0]
    minors = [[column[1:] for column in columns[:index] + columns[index + 1 :]] for index in range(len(columns))]
    terms = [column[0] * _determinant(minor) for column, minor in zip(columns, minors, strict=True)]
    return _reduce(ops.ADD, [-term if index % 2 else term for index, term in enumerate(terms)])


def _modf(type: Type, x: Term) -> Term:
    whole = x.apply(ops.TRUNC)
    return joined(type, [x - whole, whole])


def _multiply_wide(type: Type, a: Term, b: Term) -> Term:
    """Long multiplication, in digits half as wide as the operands."""
    bits = scalar_of(a.type).bits
    half, digit = a.number(with_scalar(a.type, U32), bits // 2), (1 << bits // 2) - 1
    x, y = a.unsigned(), b.unsigned()
    x_high, y_high = x.apply(ops.SHIFT_RIGHT, half), y.apply(ops.SHIFT_RIGHT, half)
    first = x_high * (y & digit) + ((x & digit) * (y & digit)).apply(ops.SHIFT_RIGHT, half)
    second = (x & digit) * y_high + (first & digit)
    high = x_high * y_high + first.apply(ops.SHIFT_RIGHT, half) + second.apply(ops.SHIFT_RIGHT, half)
    if a.type.is_signed:
        high = high - a.apply(ops.LESS, 0).choose(y, 0) - b.apply(ops.LESS, 0).choose(x, 0)
    return joined(type, [a * b, high.convert(a.type.scalar)])


def _extract_bits(type: Type, value: Term, offset: Term, count: Term) -> Term:
    width = offset.meet(scalar_of(type).bits)
    above = width - offset.apply(ops.MIN, width)
    count = count.apply(ops.MIN, above)
    field = value.apply(ops.SHIFT_LEFT, (above - count).spread(type)).apply(
        ops.SHIFT_RIGHT, (width - count).spread(type)
    )
    return count.apply(ops.NOT_EQUAL, 0).choose(field, 0)


def _count_leading_zeros(type: Type, x: Term) -> Term:
    leading = x.unsigned().apply(ops.FIRST_LEADING_BIT)
    return (leading.meet(scalar_of(type).bits - 1) - leading).convert(type.scalar)


def _count_trailing_zeros(type: Type, x: Term) -> Term:
    return x.unsigned().apply(ops.FIRST_TRAILING_BIT).apply(ops.MIN, scalar_of(type).bits).convert(type.scalar)


def _shifts(term: Term, amounts: list[int]) -> Term:
    return Term(term.emitter, composite(vector(U32, len(amounts)), [u32(amount) for amount in amounts]))


def _pack(fields: Term) -> Term:
    bits = 32 // fields.type.count
    placed = (fields.unsigned() & (1 << bits) - 1).apply(ops.SHIFT_LEFT, _shifts(fields, list(range(0, 32, bits))))
    return _reduce(ops.OR, placed.parts())


def _unpack(type: Type, word: Term) -> Term:
    bits = 32 // type.count
    topmost = (
        word.convert(type.scalar).spread(type).apply(ops.SHIFT_LEFT, _shifts(word, list(range(32 - bits, -1, -bits))))
    )
    return topmost.apply(ops.SHIFT_RIGHT, _shifts(word, [32 - bits] * type.count))


def _pack_normalized(x: Term, low: int, scale: int) -> Term:
    return _pack((x.apply(ops.CLAMP, low, 1) * scale + 0.5).apply(ops.FLOOR).convert(I32))


def _unpack_normalized(type: Type, word: Term, field: Type, scale: int) -> Term:
    return (_unpack(with_scalar(type, field), word).convert(F32) / scale).apply(ops.MAX, -1)


def _pack_clamped(type: Type, x: Term) -> Term:
    return _pack(x.apply(ops.CLAMP, -128, 127) if x.type.is_signed else x.apply(ops.MIN, 255))


def _uniform_load(type: Type, pointer: Term) -> Term:
    pointer.make(ops.BARRIER, VOID, [], ops.WORKGROUP_MEMORY)
    value = pointer.make(ops.ATOMIC_LOAD if isinstance(pointer.type.element, Atomic) else ops.LOAD, type, [pointer])
    pointer.make(ops.BARRIER, VOID, [], ops.WORKGROUP_MEMORY)
    return value


def _sample_clamped(type: Type, texture: Term, sampler: Term, coords: Term) -> Term:
    margin = coords.meet(0.5) / texture.make(ops.TEXTURE_SIZE, vector(U32, 2), [texture]).convert(F32)
    inside = coords.apply(ops.CLAMP, margin, coords.meet(1) - margin)
    operands = [texture, sampler, inside, coords.number(F32, 0)]
    return texture.make(ops.TEXTURE_SAMPLE, type, operands, WITH_SAMPLER | WITH_COORDS | WITH_LEVEL)


EXPANSIONS: Final[dict[Op, Callable[..., Term]]] = {
    ops.CLAMP: lambda type, x, low, high: x.apply(ops.MAX, low).apply(ops.MIN, high),
    ops.SATURATE: lambda type, x: x.apply(ops.CLAMP, 0, 1),
    ops.ADD_CARRY: lambda type, a, b: joined(type, [a + b, (a + b).apply(ops.LESS, a).convert(a.type.scalar)]),
    ops.SUBTRACT_BORROW: lambda type, a, b: joined(type, [a - b, a.apply(ops.LESS, b).convert(a.type.scalar)]),
    ops.MULTIPLY_WIDE: _multiply_wide,
    ops.ALL_OF: lambda type, x: _reduce(ops.AND, x.parts()),
    ops.ANY_OF: lambda type, x: _reduce(ops.OR, x.parts()),
    ops.COUNT_LEADING_ZEROS: _count_leading_zeros,
    ops.COUNT_TRAILING_ZEROS: _count_trailing_zeros,
    ops.EXTRACT_BITS: _extract_bits,
    ops.INVERSE_SQRT: lambda type, x: x.meet(1) / x.apply(ops.SQRT),
    ops.FRACT: lambda type, x: x - x.apply(ops.FLOOR),
    ops.DEGREES: lambda type, x: x * (180 / math.pi),
    ops.RADIANS: lambda type, x: x * (math.pi / 180),
    ops.FMA: lambda type, a, b, c: a * b + c,
    ops.MIX: lambda type, a, b, t: a * (t.meet(1) - t) + b * t,
    ops.STEP: lambda type, edge, x: edge.apply(ops.LESS_EQUAL, x).convert(type.scalar),
    ops.SMOOTHSTEP: _smoothstep,
    ops.MODF: _modf,
    ops.QUANTIZE_TO_F16: lambda type, x: x.convert(F16).convert(F32),
    ops.DOT: lambda type, a, b: _reduce(ops.ADD, (a * b).parts()),
    ops.CROSS: _cross,
    ops.LENGTH: lambda type, x: x.apply(ops.ABS) if isinstance(x.type, Scalar) else _dot(x, x).apply(ops.SQRT),
    ops.DISTANCE: lambda type, a, b: (a - b).apply(ops.LENGTH),
    ops.NORMALIZE: lambda type, x: x / x.apply(ops.LENGTH),
    ops.FACE_FORWARD: lambda type, normal, a, b: _dot(a, b).apply(ops.LESS, 0).choose(normal, -normal),
    ops.REFLECT: lambda type, incident, normal: incident - normal * (_dot(normal, incident) * 2),
    ops.REFRACT: _refract,
    ops.PRODUCT: _product,
    ops.TRANSPOSE: _transpose,
    ops.DETERMINANT: lambda type, m: _determinant([column.parts() for column in m.parts()]),
    ops.PACK_4X8_SNORM: lambda type, x: _pack_normalized(x, -1, 127),
    ops.PACK_4X8_UNORM: lambda type, x: _pack_normalized(x, 0, 255),
    ops.PACK_2X16_SNORM: lambda type, x: _pack_normalized(x, -1, 32767),
    ops.PACK_2X16_UNORM: lambda type, x: _pack_normalized(x, 0, 65535),
    ops.PACK_2X16_FLOAT: lambda type, x: x.make(ops.BITCAST, type, [x.convert(F16)]),
    ops.PACK_4X8: lambda type, x: _pack(x),
    ops.PACK_4X8_CLAMPED: _pack_clamped,
    ops.UNPACK_4X8_SNORM: lambda type, word: _unpack_normalized(type, word, I32, 127),
    ops.UNPACK_4X8_UNORM: lambda type, word: _unpack_normalized(type, word, U32, 255),
    ops.UNPACK_2X16_SNORM: lambda type, word: _unpack_normalized(type, word, I32, 32767),
    ops.UNPACK_2X16_UNORM: lambda type, word: _unpack_normalized(type, word, U32, 65535),
    ops.UNPACK_2X16_FLOAT: lambda type, word: word.make(ops.BITCAST, vector(F16, 2), [word]).convert(F32),
    ops.UNPACK_4X8: _unpack,
    ops.DOT_4X8: lambda type, a, b: _dot(_unpack(vector(type, 4), a), _unpack(vector(type, 4), b)),
    ops.UNIFORM_LOAD: _uniform_load,
    ops.TEXTURE_SAMPLE_CLAMPED: _sample_clamped,
}
