"""Gives literals and other Python objects their types, and converts values where nothing can be lost by surprise."""

from __future__ import annotations

import math
from typing import Any, Final

from gloam.core import ops
from gloam.core.constants import FALSE, TRUE, Constant, integer, real, round_real, zero
from gloam.core.textures import is_handle
from gloam.core.types import (
    BOOL,
    F32,
    F64,
    I32,
    I64,
    U32,
    Array,
    Matrix,
    Scalar,
    Shaped,
    Struct,
    Type,
    Value,
    scalar_of,
    with_scalar,
)
from gloam.front.python.body import Body
from gloam.front.python.captures import in_python
from gloam.front.python.faults import OWN_METHODS, Fault, chosen_array, growing_list, unsupported
from gloam.front.python.markers import (
    NUMPY_SCALARS,
    Record,
    Tuple,
    Typed,
    array_of,
    is_numpy,
    record_of,
    spelling,
    tuple_of,
)
from gloam.front.python.meanings import Reference, Run, View, describe, is_array, is_literal, is_record
from gloam.front.python.signs import UNKNOWN, sign_of
from gloam.source.limits import MAX_CONSTRUCTED

ITEMS_A_STEP: Final = 4  # To take these from Python costs about what an expression does.


def adopt(body: Body, value: Any) -> object:
    """The meaning of an object of the running program. numpy's default types, of 64 bits, count as literals."""
    if isinstance(value, bool):
        return value
    if isinstance(value, (int, float)):
        return float(value) if isinstance(value, float) else int(value)
    if isinstance(value, Typed):
        numbers = value.tolist()
        if isinstance(value.type, Scalar) and is_literal(numbers):
            return cast_literal(numbers, value.type)
        return coerce(body, numbers, value.type)
    record = record_of(type(value))
    if record is not None:
        for name in getattr(value, "__dict__", ()):
            if name not in record.indices and hasattr(record.cls, name):
                raise unsupported(f"see the `{name}` that one `{record.name}` has of its own", "make it a member")
        struct = coerce(body, tuple([getattr(value, name) for name in record.indices]), record)
        return body.unit.captures.mark(struct, True)
    if is_numpy(value) and not value.shape:
        scalar = _numpy_scalar(value)
        return value.item() if scalar is None else literal(value.item(), scalar)
    return value


def _numpy_scalar(value: Any) -> Type | None:
    scalar = NUMPY_SCALARS.get(value.dtype.name)
    return None if scalar is F64 or scalar is I64 or scalar is BOOL else scalar


def literal(number: object, type: Type) -> Constant:
    """A number as a scalar of a type that holds it."""
    scalar = scalar_of(type)
    if scalar.is_bool and isinstance(number, bool):
        return TRUE if number else FALSE
    if scalar.is_integer and isinstance(number, int):
        if scalar.lowest <= number <= scalar.highest:
            return integer(scalar, int(number))
        wider = "gl.u32" if 0 <= number <= U32.highest else "gl.i64" if number <= I64.highest else "gl.u64"
        raise Fault(
            "unrepresentable", f"{_brief(number)} does not fit in {scalar.name}", f"use a type such as `{wider}`"
        )
    if scalar.is_float and isinstance(number, float):
        rounded = round_real(scalar, number) if math.isfinite(number) else number
        if math.isinf(rounded) and not math.isinf(number):
            raise Fault("unrepresentable", f"{number} does not fit in {scalar.name}")
        return real(scalar, rounded)
    if scalar.is_float and isinstance(number, int):
        if number.bit_length() > 1023:
            raise Fault("unrepresentable", f"{_brief(number)} does not fit in {scalar.name}")
        return literal(float(number), scalar)
    raise mismatch(number, scalar)


def _brief(number: int) -> str:
    return str(number) if number.bit_length() < 200 else f"a number of {number.bit_length()} bits"


def cast_literal(number: Any, type: Type) -> Constant:
    """As a call of the type converts it: a float loses its fraction, and an integer wraps if its bits fit."""
    scalar = scalar_of(type)
    if scalar.is_bool:
        return TRUE if number else FALSE
    if scalar.is_float:
        return literal(number, scalar)
    if isinstance(number, float) and not math.isfinite(number):
        raise Fault("unrepresentable", f"{number} does not fit in {scalar.name}")
    whole = int(number)
    if -(1 << scalar.bits - 1) <= whole < 1 << scalar.bits:
        whole = (whole - scalar.lowest) % (1 << scalar.bits) + scalar.lowest
    return literal(whole, scalar)


def default_scalar(number: object) -> Type:
    return BOOL if isinstance(number, bool) else F32 if isinstance(number, float) else I32


def mismatch(meaning: object, type: Type) -> Fault:
    is_convertible = is_literal(meaning) or (isinstance(meaning, Value) and isinstance(meaning.type, (Scalar, Shaped)))
    instead = (
        f"convert it with `{spelling(type)}(...)`" if is_convertible and isinstance(type, (Scalar, Shaped)) else ""
    )
    return Fault("type-mismatch", f"expected {type.name}, but this is {describe(meaning)}", instead)


def concrete(body: Body, meaning: object) -> Value:
    """A value, with the types that literals take when they meet no other."""
    if isinstance(meaning, Value) and not is_handle(meaning.type):
        return meaning
    if is_literal(meaning):
        return literal(meaning, default_scalar(meaning))
    if isinstance(meaning, Reference) and meaning.type.is_constructible:
        return body.read(meaning)
    if isinstance(meaning, tuple) and meaning:
        parts = [concrete(body, adopt(body, part)) for part in meaning]
        return body.builder.emit(ops.CONSTRUCT, tuple_of([part.type for part in parts]), parts)
    if isinstance(meaning, list):
        return as_array(body, meaning)
    if is_numpy(meaning):
        return _numpy_array(body, meaning)
    instead = "the function that gives it returns nothing" if meaning is None else ""
    instead = chosen_array().help if is_array(meaning) else instead
    raise Fault("type-mismatch", f"{describe(meaning)} is not a value that a shader can compute with", instead)


def _numpy_array(body: Body, array: Any) -> Value:
    scalar = _numpy_scalar(array)
    check_length(array.size)
    if scalar is None:
        return as_array(body, array.tolist())
    return coerce(body, array.tolist(), array_of(scalar, list(array.shape)))


def check_length(length: object) -> None:
    if isinstance(length, int) and length > MAX_CONSTRUCTED:
        message = f"at most {MAX_CONSTRUCTED} items can be written out, not {_brief(length)}"
        raise Fault("limit", message, "write a `for` loop, or pass them to the kernel as a `gl.Array`")


def listed(body: Body, sequence: Any) -> list[object]:
    """The meanings of the items of a Python sequence."""
    check_length(in_python(len, [sequence]))
    body.spend(len(sequence) // ITEMS_A_STEP)
    return [adopt(body, item) for item in sequence]


def as_array(body: Body, items: list[object]) -> Value:
    if not items:
        raise growing_list()
    items = listed(body, items)
    return body.note_literals(coerce(body, items, array_of(common_type(body, items), [len(items)])), items)


def common_type(body: Body, meanings: list[object]) -> Type:
    """The type that they can all take."""
    first = meanings[0]
    if all(isinstance(each, (tuple, list)) and type(each) is type(first) for each in meanings):
        rows = [[adopt(body, part) for part in each] for each in meanings if isinstance(each, (tuple, list))]
        if rows[0] and all(len(row) == len(rows[0]) for row in rows):
            if isinstance(first, list):
                return array_of(common_type(body, [part for row in rows for part in row]), [len(rows[0])])
            return tuple_of([common_type(body, [row[index] for row in rows]) for index in range(len(rows[0]))])
    known = [each if is_literal(each) else concrete(body, each) for each in meanings]
    shapes = [each.type for each in known if isinstance(each, Value)]
    if any(not isinstance(shape, (Scalar, Shaped)) for shape in shapes):
        return shapes[0]
    scalar = common_scalar(body, known)
    if shapes:
        return with_scalar(shapes[0], scalar)
    return F64 if scalar is F32 and body.builder.span in body.hints.in_f64 else scalar


def common_scalar(body: Body, numbers: list[object]) -> Type:
    """The scalar in which literals and values compute together, by Python's order of bool, int and float."""
    widest: Value | None = None
    least: Type = BOOL
    for number in numbers:
        if isinstance(number, Value):
            widest = number if widest is None else _wider(body, widest, number)
        elif _kind(default_scalar(number)) > _kind(least):
            least = default_scalar(number)
    if widest is None:
        return least
    if _kind(widest.type) >= _kind(least):
        return widest.type.scalar
    return float_for(widest.type.scalar) if least is F32 else least


def float_for(scalar: Type) -> Type:
    """The float that stands in for an integer."""
    return scalar if scalar.is_float else F64 if scalar.size == 8 else F32


def _kind(type: Type) -> int:
    return 2 if type.is_float else int(type.is_integer)


def _wider(body: Body, one: Value, other: Value) -> Value:
    a, b = one.type.scalar, other.type.scalar
    if a is b:
        return one
    if _kind(a) != _kind(b):
        return one if _kind(a) > _kind(b) else other
    if a.size < b.size or (a.size == b.size and a.is_signed):
        one, other, a, b = other, one, b, a
    body.reconsider(other, a)
    if b.is_signed and not a.is_signed and sign_of(body, other) == UNKNOWN:
        message = f"{a.name} meets an {b.name} that may be negative, and neither type holds the other"
        raise Fault("type-mismatch", message, f"convert one of them, with `{spelling(a)}(...)` or `{spelling(b)}(...)`")
    return one


def convert(body: Body, number: object, scalar: Type) -> Value:
    """A literal, a scalar, a vector or a matrix, with other components."""
    if not isinstance(number, Value):
        return literal(number, scalar)
    if number.type.scalar is scalar:
        return number
    if scalar is F64 and number.type is F32:
        body.keep_digits(number)
    return body.builder.emit(ops.CONVERT, with_scalar(number.type, scalar), [number])


def widens(source: Type, target: Type) -> bool:
    """Whether `target` is of the same kind and shape, and holds every value of `source`."""
    if not _is_alike(source, target) or _kind(source) != _kind(target):
        return False
    return source.scalar.size < target.scalar.size and (target.is_signed or not source.is_signed)


def is_same_kind(source: Type, target: Type) -> bool:
    return _is_alike(source, target) and _kind(source) == _kind(target)


def _is_alike(source: Type, target: Type) -> bool:
    if not isinstance(source, (Scalar, Shaped)) or not isinstance(target, (Scalar, Shaped)):
        return False
    return source.count == target.count and source.element.count == target.element.count


def coerce(body: Body, meaning: object, type: Type) -> Value:
    """For a store, an argument or a result. A number may become a wider kind, or change its sign, but not narrow."""
    if isinstance(meaning, Reference) and meaning.type.is_constructible:
        meaning = body.read(meaning)
    if isinstance(meaning, Value):
        return meaning if meaning.type is type else _coerce_value(body, meaning, type)
    if is_literal(meaning) and isinstance(type, Scalar):
        return literal(meaning, type)
    if is_numpy(meaning):
        array: Any = meaning
        meaning = array.tolist()
    if not isinstance(meaning, (tuple, list)) or not type.is_constructible or len(meaning) != type.count:
        raise mismatch(meaning, type)
    parts = [coerce(body, adopt(body, part), type.part(index)) for index, part in enumerate(meaning)]
    if not parts:
        raise mismatch(meaning, type)
    if isinstance(type, Array) and all(_is_zero(part) for part in parts):
        return zero(type)
    return body.builder.emit(ops.CONSTRUCT, type, parts)


def _is_zero(value: Value) -> bool:
    return isinstance(value, Constant) and not value.parts and repr(value.number) in ("0", "0.0")


def _coerce_value(body: Body, value: Value, type: Type) -> Value:
    source = value.type
    if _is_alike(source, type):
        if _kind(source) < _kind(type) or (_kind(source) == _kind(type) and source.scalar.size <= type.scalar.size):
            if source.is_float:
                body.reconsider(value, type)
            return convert(body, value, type.scalar)
        if _kind(source) == _kind(type):
            body.reconsider(value, type)
    elif _has_same_parts(source, type):
        return coerce(body, parts_of(body, value), type)
    raise mismatch(value, type)


def _has_same_parts(source: Type, target: Type) -> bool:
    """A struct of another language passes for one with the same members."""
    if isinstance(source, Struct) and isinstance(target, Struct):
        is_foreign = not isinstance(source, Record) or not isinstance(target, Record)
        return isinstance(source, Tuple) or (is_foreign and list(source.indices) == list(target.indices))
    return isinstance(source, Array) and isinstance(target, (Array, Matrix)) and source.count == target.count


def parts_of(body: Body, value: Value) -> list[object]:
    body.spend(value.type.count)
    return [
        unpacked(body, body.pass_literals(value, body.builder.extract(value, index)))
        for index in range(value.type.count)
    ]


def unpacked(body: Body, value: Value) -> object:
    """A value as an expression has it, in which a tuple is a Python tuple."""
    return tuple(parts_of(body, value)) if isinstance(value.type, Tuple) else value


def truth(body: Body, meaning: object) -> Value:
    if isinstance(meaning, Value):
        if meaning.type is BOOL:
            return meaning
        if isinstance(meaning.type, Scalar):
            return body.builder.emit(ops.CONVERT, BOOL, [meaning])
    if isinstance(meaning, (Value, Reference, View, Run)) or is_numpy(meaning):
        instead = OWN_METHODS if is_record(meaning) else "use `any(...)` or `all(...)`"
        raise Fault("type-mismatch", f"{describe(meaning)} is neither true nor false", instead)
    return TRUE if body.unit.captures.compute(bool, [meaning]) else FALSE
