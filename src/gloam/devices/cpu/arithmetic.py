"""The pure operations, as functions of lanes. One that is in neither table is planned from its expansion."""

import operator
from collections.abc import Callable
from functools import cache
from itertools import repeat

import numpy as np

from gloam.core import ops
from gloam.core.fold import integer_range_as_floats
from gloam.core.ops import Op
from gloam.core.types import Scalar, Type, Vector, scalar_of
from gloam.devices.cpu.lanes import (
    MANY_LANES,
    Lanes,
    Tree,
    below,
    choose,
    components,
    dtype_of,
    each_leaf,
    greatest,
    least,
    paired,
    pick,
    unsigned,
    zeros,
)

Kernel = Callable[..., Tree]


def _safe_divisor(a: Lanes, b: Lanes) -> Lanes:
    """Where the quotient is undefined, dividing by 1 gives what the IR says."""
    undefined = b == 0
    if b.dtype.kind == "i" and (b == -1).any():
        undefined = undefined | ((b == -1) & (a == np.iinfo(b.dtype).min))
    return choose(undefined, b.dtype.type(1), b) if undefined.any() else b


def _toward_zero(a: Lanes, b: Lanes) -> Lanes:
    floor = a // b
    return floor if a.dtype.kind == "u" else floor + ((floor < 0) & (floor * b != a))


def _divide(a: Lanes, b: Lanes) -> Lanes:
    return a / b if a.dtype.kind == "f" else _toward_zero(a, _safe_divisor(a, b))


def _remainder(a: Lanes, b: Lanes) -> Lanes:
    if a.dtype.kind == "f":
        return a - b * np.trunc(a / b)
    b = _safe_divisor(a, b)
    return a - b * _toward_zero(a, b)


def _width(x: Lanes) -> int:
    return int(x.itemsize) * 8


def _amount(a: Lanes, b: Lanes) -> Lanes:
    return (b & _width(a) - 1).astype(a.dtype, copy=False)


def _ones(x: Lanes) -> Lanes:
    return np.bitwise_count(unsigned(x)).astype(x.dtype)


def _first_leading_bit(x: Lanes) -> Lanes:
    x = choose(x < 0, ~x, x)
    for step in range(_width(x).bit_length() - 1):
        x = x | x >> (1 << step)
    return _ones(x) - 1


def _first_trailing_bit(x: Lanes) -> Lanes:
    return choose(x == 0, ~x, _ones((x & -x) - 1))


def _reverse_bits(x: Lanes) -> Lanes:
    bits, full = unsigned(x), (1 << _width(x)) - 1
    for step in range(_width(x).bit_length() - 1):
        span = 1 << step
        lower = full // ((1 << span) + 1)  # Alternate runs of `span` ones and zeros.
        bits = bits >> span & lower | (bits & lower) << span
    return bits.view(x.dtype)


def _insert_bits(value: Lanes, bits: Lanes, offset: Lanes, count: Lanes) -> Lanes:
    # numpy shifts by the whole width or more as if one bit at a time.
    offset, count = [np.minimum(each, _width(value)).astype(value.dtype) for each in (offset, count)]
    field = ~(~value.dtype.type(0) << count) << offset
    return value & ~field | bits << offset & field


_positive_power = paired(np.power)


def _power(base: Lanes, exponent: Lanes) -> Lanes:
    """numpy is many times slower for a base that is not positive, and pictures are full of zeros."""
    if base.size < MANY_LANES or base.min() > 0:
        return _positive_power(base, exponent)
    one, is_zero = base.dtype.type(1), base == 0
    result = _positive_power(abs(base) + is_zero, exponent)
    result = choose(is_zero, choose(exponent > 0, one - 1, choose(exponent < 0, one * np.inf, one)), result)
    if not (is_negative := base < 0).any():
        return result
    parity = exponent - 2 * np.floor(exponent / 2)
    return choose(is_negative, result * choose(parity == 0, one, choose(parity == 1, -one, one * np.nan)), result)


COMPONENT_WISE: dict[Op, Kernel] = {
    ops.NEGATE: operator.neg,
    ops.ADD: operator.add,
    ops.SUBTRACT: operator.sub,
    ops.MULTIPLY: operator.mul,
    ops.DIVIDE: _divide,
    ops.REMAINDER: _remainder,
    ops.ABS: abs,
    ops.SIGN: np.sign,
    ops.MIN: least,
    ops.MAX: greatest,
    ops.EQUAL: operator.eq,
    ops.NOT_EQUAL: operator.ne,
    ops.LESS: operator.lt,
    ops.LESS_EQUAL: operator.le,
    ops.GREATER: operator.gt,
    ops.GREATER_EQUAL: operator.ge,
    ops.NOT: operator.invert,
    ops.AND: operator.and_,
    ops.OR: operator.or_,
    ops.XOR: operator.xor,
    ops.SELECT: lambda if_false, if_true, condition: choose(condition, if_true, if_false),
    ops.SHIFT_LEFT: lambda a, b: a << _amount(a, b),
    ops.SHIFT_RIGHT: lambda a, b: a >> _amount(a, b),
    ops.COUNT_ONE_BITS: _ones,
    ops.FIRST_LEADING_BIT: _first_leading_bit,
    ops.FIRST_TRAILING_BIT: _first_trailing_bit,
    ops.REVERSE_BITS: _reverse_bits,
    ops.INSERT_BITS: _insert_bits,
    ops.ACOS: np.arccos,
    ops.ACOSH: np.arccosh,
    ops.ASIN: np.arcsin,
    ops.ASINH: np.arcsinh,
    ops.ATAN: np.arctan,
    ops.ATAN2: np.arctan2,
    ops.ATANH: np.arctanh,
    ops.COS: np.cos,
    ops.COSH: np.cosh,
    ops.SIN: np.sin,
    ops.SINH: np.sinh,
    ops.TAN: np.tan,
    ops.TANH: np.tanh,
    ops.EXP: np.exp,
    ops.EXP2: np.exp2,
    ops.LOG: np.log,
    ops.LOG2: np.log2,
    ops.POW: _power,
    ops.SQRT: np.sqrt,
    ops.CEIL: np.ceil,
    ops.FLOOR: np.floor,
    ops.ROUND: np.rint,
    ops.TRUNC: np.trunc,
    ops.LDEXP: np.ldexp,
}


def _lifted(kernel: Kernel, type: Type, operands: tuple[Type, ...]) -> Kernel:
    """A kernel of scalars as one of vectors or matrices. An operand that is a scalar meets every component."""
    if isinstance(type, Scalar):
        return kernel
    inner = _lifted(kernel, type.element, tuple(operand.element for operand in operands))
    if not any(isinstance(operand, Scalar) for operand in operands):
        return lambda *values: tuple(map(inner, *values))
    return lambda *values: tuple(map(inner, *[each if isinstance(each, tuple) else repeat(each) for each in values]))


@cache
def _component_wise(op: Op, type: Type, operands: tuple[Type, ...]) -> Kernel:
    return _lifted(COMPONENT_WISE[op], type, operands)


@cache
def _conversion(source: Scalar, target: Scalar) -> Kernel:
    dtype = dtype_of(target)
    if not source.is_float or not target.is_integer:
        return lambda x: x.astype(dtype, copy=False)
    low, high = map(dtype_of(source).type, integer_range_as_floats(target, source))

    def saturating(x: Lanes) -> Lanes:
        inside = x.clip(low, high)
        missing = inside != inside
        return (choose(missing, x.dtype.type(0), inside) if missing.any() else inside).astype(dtype)

    return saturating


def _convert(type: Type, operands: tuple[Type, ...], immediate: int) -> Kernel:
    return _lifted(_conversion(scalar_of(operands[0]), scalar_of(type)), type, operands)


def _bitcast(type: Type, operands: tuple[Type, ...], immediate: int) -> Kernel:
    dtype = dtype_of(type)
    if dtype.itemsize == operands[0].scalar.size:
        return _lifted(lambda x: x.view(dtype), type, operands)

    def regroup(value: Tree) -> Tree:
        packed = np.stack(np.broadcast_arrays(*components(value)), axis=-1).view(dtype)
        parts = tuple(np.moveaxis(packed, -1, 0))
        return parts if type.count else parts[0]

    return regroup


def _construct(type: Type, operands: tuple[Type, ...], immediate: int) -> Kernel:
    if not operands:
        return lambda: zeros(type)
    if len(operands) == type.count:
        return lambda *parts: parts
    if not isinstance(type, Vector):
        return lambda value: value
    if len(operands) == 1 and isinstance(operands[0], Scalar):
        return lambda value: (value,) * type.count
    return lambda *pieces: tuple([part for piece in pieces for part in components(piece)])


def _swizzle(type: Type, operands: tuple[Type, ...], immediate: int) -> Kernel:
    select = operator.itemgetter(*[ops.lane(immediate, position) for position in range(max(type.count, 1))])
    return select if len(operands) == 1 else lambda first, second: select(first + second)


def _frexp(value: Tree) -> Tree:
    return each_leaf(lambda x: np.frexp(x)[0], value), each_leaf(lambda x: np.frexp(x)[1], value)


# Each makes a kernel from the type of the result, the types of the operands and the immediate.
STRUCTURAL: dict[Op, Callable[[Type, tuple[Type, ...], int], Kernel]] = {
    ops.CONSTRUCT: _construct,
    ops.EXTRACT: lambda type, operands, index: operator.itemgetter(index),
    ops.INSERT: lambda type, operands, index: lambda whole, part: (*whole[:index], part, *whole[index + 1 :]),
    ops.INDEX: lambda type, operands, immediate: lambda whole, index: pick(whole, below(index, len(whole))),
    ops.SWIZZLE: _swizzle,
    ops.CONVERT: _convert,
    ops.BITCAST: _bitcast,
    ops.FREXP: lambda type, operands, immediate: _frexp,
}


def kernel_for(op: Op, type: Type, operands: tuple[Type, ...], immediate: int) -> Kernel | None:
    if op in COMPONENT_WISE:
        return _component_wise(op, type, operands)
    return STRUCTURAL[op](type, operands, immediate) if op in STRUCTURAL else None
