"""Python's operators, with Python's meaning: division floors, shifts do not wrap around, and comparisons are exact."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any, Final

from gloam.core import ops
from gloam.core.constants import Constant, filled
from gloam.core.ops import Op
from gloam.core.terms import Term
from gloam.core.types import (
    BOOL,
    F64,
    I32,
    U32,
    UNSIGNED_BY_BITS,
    Matrix,
    Scalar,
    Shaped,
    Type,
    Value,
    Vector,
    matrix,
    scalar_of,
    with_scalar,
)
from gloam.front.python.body import Body
from gloam.front.python.cancelling import cancels
from gloam.front.python.captures import check_bits, in_python
from gloam.front.python.conversions import (
    adopt,
    cast_literal,
    check_length,
    common_scalar,
    common_type,
    convert,
    default_scalar,
    float_for,
    truth,
)
from gloam.front.python.faults import OWN_METHODS, Fault, growing_list
from gloam.front.python.markers import objects_in
from gloam.front.python.meanings import Reference, describe, is_array, is_literal, is_record, is_static, size_of
from gloam.front.python.messages import require
from gloam.front.python.signs import NATURAL, UNKNOWN, natural, sign_of

MAX_MULTIPLIED_POWER: Final = 1 << 32  # A constant power up to this is written as products.
MIRRORED: Final = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


class Operator:
    """`method` is its special method without the underscores, which also names its function in `operator`."""

    def __init__(self, symbol: str, method: str, op: Op) -> None:
        self.symbol = symbol
        self.method = f"__{method}__"
        self.reflected = f"__{MIRRORED.get(method, 'r' + method)}__"
        self.in_place = f"__i{method}__"
        self.in_python: Callable[..., object] = getattr(operator, self.method)
        self.op = op


ADD: Final = Operator("+", "add", ops.ADD)
SUBTRACT: Final = Operator("-", "sub", ops.SUBTRACT)
MULTIPLY: Final = Operator("*", "mul", ops.MULTIPLY)
DIVIDE: Final = Operator("/", "truediv", ops.DIVIDE)
FLOOR_DIVIDE: Final = Operator("//", "floordiv", ops.DIVIDE)
MODULO: Final = Operator("%", "mod", ops.REMAINDER)
POWER: Final = Operator("**", "pow", ops.POW)
PRODUCT: Final = Operator("@", "matmul", ops.PRODUCT)
EQUAL: Final = Operator("==", "eq", ops.EQUAL)
NOT_EQUAL: Final = Operator("!=", "ne", ops.NOT_EQUAL)
OPERATORS: Final[dict[type, Operator]] = {
    ast.Add: ADD,
    ast.Sub: SUBTRACT,
    ast.Mult: MULTIPLY,
    ast.Div: DIVIDE,
    ast.FloorDiv: FLOOR_DIVIDE,
    ast.Mod: MODULO,
    ast.Pow: POWER,
    ast.MatMult: PRODUCT,
    ast.LShift: Operator("<<", "lshift", ops.SHIFT_LEFT),
    ast.RShift: Operator(">>", "rshift", ops.SHIFT_RIGHT),
    ast.BitAnd: Operator("&", "and", ops.AND),
    ast.BitOr: Operator("|", "or", ops.OR),
    ast.BitXor: Operator("^", "xor", ops.XOR),
    ast.Eq: EQUAL,
    ast.NotEq: NOT_EQUAL,
    ast.Lt: Operator("<", "lt", ops.LESS),
    ast.LtE: Operator("<=", "le", ops.LESS_EQUAL),
    ast.Gt: Operator(">", "gt", ops.GREATER),
    ast.GtE: Operator(">=", "ge", ops.GREATER_EQUAL),
    ast.USub: Operator("-", "neg", ops.NEGATE),
    ast.UAdd: Operator("+", "pos", ops.ADD),
    ast.Invert: Operator("~", "invert", ops.NOT),
}


def unary(body: Body, row: Operator, operand: object) -> object:
    if is_static(operand):
        return body.unit.captures.compute(row.in_python, [operand])
    if not isinstance(operand, Value) or not is_number(operand) or (row.op is ops.NOT and operand.type.is_float):
        raise _no_operator(row, [operand])
    is_mask = row.op is ops.NOT and isinstance(operand.type, Vector)  # As in numpy, `~` negates a vector of bools.
    term = body.builder.term(convert(body, operand, I32) if operand.type.is_bool and not is_mask else operand)
    if row.op is ops.ADD:
        return term.value
    if row.op is ops.NEGATE and isinstance(term.type, Matrix):
        return (term * term.number(term.type.scalar, -1)).value
    is_unsigned = term.type.is_integer and not term.type.is_signed
    return (term.meet(0) - term if row.op is ops.NEGATE and is_unsigned else term.apply(row.op)).value


def is_number(meaning: object) -> bool:
    return isinstance(meaning.type, (Scalar, Shaped)) if isinstance(meaning, Value) else is_literal(meaning)


def binary(body: Body, row: Operator, left: object, right: object) -> object:
    if not isinstance(left, Value) and not isinstance(right, Value):
        return _without_values(body, row, left, right)
    if not is_number(left) or not is_number(right):
        raise _no_operator(row, [left, right])
    op = row.op
    if op is ops.SHIFT_LEFT or op is ops.SHIFT_RIGHT:
        return _shift(body, row, left, right)
    if op is ops.POW:
        return power(body, left, right)
    if op.result == ops.BOOLEAN:
        return _compare(body, row, left, right)
    scalar = common_scalar(body, [left, right])
    is_bitwise = op is ops.AND or op is ops.OR or op is ops.XOR
    if is_bitwise and scalar.is_float:
        raise _no_operator(row, [left, right])
    scalar = float_for(scalar) if row is DIVIDE else I32 if scalar is BOOL and not is_bitwise else scalar
    if op is ops.AND or op is ops.ADD:  # The result is right for as long as it fits, as in `x & ~3`.
        left, right = _modular(left, scalar), _modular(right, scalar)
    a, b = convert(body, left, scalar), convert(body, right, scalar)
    if op is ops.PRODUCT or isinstance(a.type, Matrix) or isinstance(b.type, Matrix):
        return _with_matrix(body, row, a, b)
    if row is FLOOR_DIVIDE or row is MODULO:
        return _floored(body, row, _spread(body, row, a, b), _spread(body, row, b, a))
    if a.type is not b.type and (is_bitwise or (a.type.count and b.type.count)):
        a, b = _spread(body, row, a, b).value, _spread(body, row, b, a).value
    result = body.builder.apply(op, [a, b])
    if scalar.is_float and (op is ops.ADD or op is ops.SUBTRACT) and cancels(result):
        body.unit.compilation.module.is_precise = True
    return result


def _modular(number: object, scalar: Type) -> object:
    is_negative = isinstance(number, int) and number < 0
    return cast_literal(number, scalar) if is_negative and scalar.is_integer else number


def _without_values(body: Body, row: Operator, left: object, right: object) -> object:
    if isinstance(left, tuple) and isinstance(right, tuple) and row.op.result == ops.BOOLEAN:
        if (row is EQUAL or row is NOT_EQUAL) and not (is_static(left) and is_static(right)):
            return _compare_tuples(body, row, left, right)
    sequence, count = (right, left) if isinstance(left, int) else (left, right)
    if row is MULTIPLY and isinstance(sequence, (tuple, list, str)) and isinstance(count, int):
        check_length(count * len(sequence))
        body.spend(max(count, 0) * size_of(sequence))
        _note_repeated(body, sequence if count > 1 else [])
        return sequence * count
    if row is ADD and isinstance(left, (tuple, list)) and isinstance(right, (tuple, list)):
        body.spend(len(left) + len(right))
        return in_python(row.in_python, [left, right])
    if not (is_static(left) and is_static(right)):
        raise _no_operator(row, [left, right])
    if isinstance(left, int) and isinstance(right, int) and (row is POWER or row.op is ops.SHIFT_LEFT):
        check_bits((abs(left).bit_length() - 1) * max(right, 0) if row is POWER else right)
    return body.unit.captures.compute(row.in_python, [left, right])


def _note_repeated(body: Body, items: Any) -> None:
    """In Python, `[[0] * 4] * 4` has one row four times."""
    for item in [adopt(body, each) for each in items]:
        if isinstance(item, (Value, Reference)):
            body.sharing.repeated |= objects_in(item.type)
        elif isinstance(item, list) and item and not any(isinstance(each, str) or callable(each) for each in item):
            body.sharing.repeated |= objects_in(common_type(body, [item]))


def _compare_tuples(body: Body, row: Operator, left: tuple[object, ...], right: tuple[object, ...]) -> object:
    same = body.builder.term(truth(body, len(left) == len(right)))
    for a, b in zip(left, right, strict=False):
        same = same & body.builder.term(truth(body, binary(body, EQUAL, a, b)))
    return (same if row is EQUAL else same.apply(ops.NOT)).value


def _no_operator(row: Operator, operands: list[object]) -> Fault:
    if row is ADD and is_array(operands[0]) and isinstance(operands[-1], list):
        return growing_list()
    instead = ""
    if any(is_record(operand) for operand in operands):
        instead = f"it needs `{row.method}`, and {OWN_METHODS}"
    elif row.op.result == ops.BOOLEAN or row.op is ops.MIN or row.op is ops.MAX:
        instead = "compare one item at a time" if not all(map(is_number, operands)) else ""
    elif any(is_array(operand) for operand in operands):
        instead = "a shader works on one element at a time, so index the array"
    elif any(isinstance(operand, (tuple, list)) for operand in operands):
        instead = "a length must be known at compile time; for arithmetic, make a vector, as in `gl.vec3f(...)`"
    given = " and ".join([describe(operand) for operand in operands])
    return Fault("no-overload", f"the operator `{row.symbol}` cannot take {given}", instead)


def _spread(body: Body, row: Operator, value: Value, other: Value) -> Term:
    """A scalar in the shape of the other operand."""
    term = body.builder.term(value)
    if isinstance(value.type, Matrix) or (value.type.count and other.type.count not in (0, value.type.count)):
        raise _no_operator(row, [value, other])
    return term if value.type.count or not isinstance(other.type, Vector) else term.spread(other.type)


def _with_matrix(body: Body, row: Operator, a: Value, b: Value) -> Value:
    builder, left, right = body.builder, a.type, b.type
    if (row is ADD or row is SUBTRACT) and left is right:
        return builder.apply(row.op, [a, b])
    if row is MULTIPLY and not (left.count and right.count):
        return builder.apply(ops.MULTIPLY, [a, b])
    if row is DIVIDE and not right.count:
        return builder.emit(
            ops.CONSTRUCT, left, [(column / builder.term(b)).value for column in builder.term(a).parts()]
        )
    if row is MULTIPLY and isinstance(left, Matrix) and isinstance(right, Matrix):
        raise Fault("no-overload", "`*` of two matrices is ambiguous", "write `@` for their product")
    if row is MULTIPLY or row.op is ops.PRODUCT:
        if isinstance(left, Vector) and left is right:
            return builder.apply(ops.DOT, [a, b])
        if isinstance(right, Matrix) and left.count == right.element.count:
            rows = left.element.count
            result = matrix(left.scalar, right.count, rows) if rows else scalar_of(left).vectors[right.count]
            return builder.emit(ops.PRODUCT, result, [a, b])
        if isinstance(left, Matrix) and isinstance(right, Vector) and left.count == right.count:
            return builder.emit(ops.PRODUCT, left.element, [a, b])
    raise _no_operator(row, [a, b])


def _floored(body: Body, row: Operator, a: Term, b: Term) -> Value:
    scalar = scalar_of(a.type)
    if isinstance(b.value, Constant) and any(part.number == 0 for part in b.value.components()):
        raise Fault("constant-evaluation", "division by zero")
    if scalar.is_integer and sign_of(body, b.value) == NATURAL:
        bits = _exponent_of_two(b.value)
        if bits >= 0:
            shifted = a.apply(ops.SHIFT_RIGHT, a.number(with_scalar(a.type, U32), bits))
            return shifted.value if row is FLOOR_DIVIDE else (a & (1 << bits) - 1).value
        if sign_of(body, a.value) == NATURAL:
            return natural(body, a.unsigned().apply(row.op, b.unsigned()).convert(scalar).value)
    rest = a.apply(ops.REMAINDER, b)
    was_rounded_up = rest.apply(ops.LESS, 0)
    if not _is_never_negative(body, b.value):
        was_rounded_up = rest.apply(ops.NOT_EQUAL, 0) & was_rounded_up.apply(ops.NOT_EQUAL, b.apply(ops.LESS, 0))
    if row is MODULO:
        result = was_rounded_up.choose(rest + b, rest).value
        return natural(body, result) if scalar.is_integer and sign_of(body, b.value) == NATURAL else result
    quotient = a / b if scalar.is_integer else ((a - rest) / b).apply(ops.ROUND)
    return (quotient - was_rounded_up.convert(scalar)).value


def _is_never_negative(body: Body, value: Value) -> bool:
    if isinstance(value, Constant):
        return all(part.number >= 0 for part in value.components())
    return sign_of(body, value) == NATURAL


def _exponent_of_two(value: Value) -> int:
    numbers = {part.integer for part in value.components()} if isinstance(value, Constant) else set()
    return max(numbers).bit_length() - 1 if len(numbers) == 1 and max(numbers).bit_count() == 1 else -1


def _shift(body: Body, row: Operator, left: object, right: object) -> Value:
    scalars = [each.type.scalar if isinstance(each, Value) else default_scalar(each) for each in (left, right)]
    if scalars[0].is_float or scalars[1].is_float:
        raise _no_operator(row, [left, right])
    if isinstance(right, int) and right < 0:
        raise Fault("constant-evaluation", "a shift count cannot be negative")
    scalar = scalars[0] if isinstance(left, Value) or scalars[1].size < 4 else scalars[1]
    value, count = convert(body, left, I32 if scalar is BOOL else scalar), convert(body, right, U32)
    a, amount = _spread(body, row, value, count), _spread(body, row, count, value)
    last = scalar_of(a.type).bits - 1
    if row.op is ops.SHIFT_RIGHT and a.type.is_signed:
        return a.apply(row.op, amount.apply(ops.MIN, last)).value
    return amount.apply(ops.LESS_EQUAL, last).choose(a.apply(row.op, amount), 0).value


def _compare(body: Body, row: Operator, left: object, right: object) -> Value:
    if isinstance(left, Value) and isinstance(right, Value):
        if left.type.is_integer and right.type.is_integer and left.type.is_signed != right.type.is_signed:
            return _compare_mixed(body, row, left, right)
    else:
        value, number = (left, right) if isinstance(left, Value) else (right, left)
        assert isinstance(value, Value)
        scalar = scalar_of(value.type)
        if scalar.is_integer and isinstance(number, int) and not scalar.lowest <= number <= scalar.highest:
            outcome = row.in_python(0, number) if value is left else row.in_python(number, 0)
            return filled(with_scalar(value.type, BOOL), 1 if outcome else 0)
    common = common_scalar(body, [left, right])
    common = I32 if common is BOOL and row is not EQUAL and row is not NOT_EQUAL else common
    a, b = convert(body, left, common), convert(body, right, common)
    return _spread(body, row, a, b).apply(row.op, _spread(body, row, b, a)).value


def _compare_mixed(body: Body, row: Operator, left: Value, right: Value) -> Value:
    """A negative number is less than any unsigned one, and the rest compare as unsigned."""
    a, b = _spread(body, row, left, right), _spread(body, row, right, left)
    unsigned = UNSIGNED_BY_BITS[8 * max(a.type.scalar.size, b.type.scalar.size)]
    compared = a.convert(unsigned).apply(row.op, b.convert(unsigned))
    signed = a if a.type.is_signed else b
    if sign_of(body, signed.value) == NATURAL:
        return compared.value
    outcome = row.in_python(-1, 0) if signed is a else row.in_python(0, -1)
    return signed.apply(ops.GREATER_EQUAL, 0).choose(compared, 1 if outcome else 0).value


def power(body: Body, base: object, exponent: object) -> Value:
    are_integers = not any(
        each.type.is_float if isinstance(each, Value) else isinstance(each, float) for each in (base, exponent)
    )
    scalar = common_scalar(body, [base] if are_integers and isinstance(base, Value) else [base, exponent])
    scalar = I32 if scalar is BOOL else scalar
    if isinstance(exponent, (int, float)) and abs(exponent) < MAX_MULTIPLIED_POWER and exponent == int(exponent):
        term = body.builder.term(convert(body, base, float_for(scalar) if exponent < 0 else scalar))
        if not isinstance(term.type, Matrix):
            product = _repeated_product(term, abs(int(exponent)))
            return (term.meet(1) / product if exponent < 0 else product).value
    x, y = convert(body, base, scalar), exponent if are_integers else convert(body, exponent, scalar)
    y = y if isinstance(y, Value) else convert(body, y, scalar)
    a, b = _spread(body, POWER, x, y), _spread(body, POWER, y, x)
    if isinstance(exponent, float) and exponent == 0.5:
        return a.apply(ops.SQRT).value
    if scalar is F64:
        raise Fault(
            "no-overload", "devices have no general power of f64", "use a whole constant power, or `gl.f32(...)`"
        )
    return _integer_power(body, a, b) if are_integers else _real_power(a, b).value


def _repeated_product(base: Term, count: int) -> Term:
    if count < 2:
        return base if count else base.meet(1)
    half = _repeated_product(base, count // 2)
    return half * half * base if count % 2 else half * half


def _real_power(a: Term, b: Term) -> Term:
    """A device's power is undefined for a base that is not positive, where Python's has a value."""
    size = a.apply(ops.ABS).apply(ops.POW, b)
    is_odd = (b * 0.5).apply(ops.FRACT).apply(ops.EQUAL, 0.5)
    signed = (a.apply(ops.LESS, 0) & is_odd).choose(-size, size)
    return b.apply(ops.NOT_EQUAL, 0).choose((a.apply(ops.NOT_EQUAL, 0) | b.apply(ops.LESS, 0)).choose(signed, 0), 1)


def _integer_power(body: Body, a: Term, b: Term) -> Value:
    """By squaring. Python gives a float for a negative power, which an integer cannot hold."""
    builder = body.builder
    whole = b.convert(I32) if b.type.is_bool else b
    if sign_of(body, whole.value) == UNKNOWN:
        instead = " is a float, so convert the base with `float(...)`"
        require(
            body,
            whole.apply(ops.GREATER_EQUAL, 0).value,
            "unrepresentable",
            ["a power of ", (whole.value, ""), instead],
        )
    places = [builder.declare("", each.value) for each in (a.meet(1), a, whole.apply(ops.MAX, 0))]
    builder.begin_loop(places)
    result, square, rest = [builder.term(builder.read(place)) for place in places]
    builder.break_if(rest.apply(ops.EQUAL, 0).apply(ops.ALL_OF).value)
    builder.write(places[0], (rest & 1).apply(ops.EQUAL, 1).choose(result * square, result).value)
    builder.write(places[1], (square * square).value)
    builder.write(places[2], rest.apply(ops.SHIFT_RIGHT, rest.number(with_scalar(rest.type, U32), 1)).value)
    builder.end()
    return whole.apply(ops.GREATER_EQUAL, 0).choose(builder.term(builder.read(places[0])), 0).value


def extreme(body: Body, op: Op, left: object, right: object) -> object:
    """`min` or `max` of two."""
    if is_static(left) and is_static(right):
        return body.unit.captures.compute(min if op is ops.MIN else max, [left, right])
    row = Operator(op.name, "lt", op)
    if not is_number(left) or not is_number(right):
        raise _no_operator(row, [left, right])
    scalar: Type = common_scalar(body, [left, right])
    a, b = [convert(body, each, I32 if scalar is BOOL else scalar) for each in (left, right)]
    return _spread(body, row, a, b).apply(op, _spread(body, row, b, a)).value
