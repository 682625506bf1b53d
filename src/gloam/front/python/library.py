"""The functions of Python, of `math` and of `gloam.lang` that are not rows of the shared table."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, zero
from gloam.core.terms import Term
from gloam.core.types import BOOL, F32, F64, I32, I64, U32, Array, Scalar, Shaped, Value, Vector, with_scalar
from gloam.front.python.body import Body
from gloam.front.python.builtin_calls import call_builtin
from gloam.front.python.captures import in_python
from gloam.front.python.conversions import concrete, convert, truth
from gloam.front.python.faults import Fault, unsupported
from gloam.front.python.markers import Annotation, annotation_of, outside_buffers, shaped, type_of
from gloam.front.python.meanings import Reference, Run, describe, is_literal, is_static
from gloam.front.python.memory import length_of, workgroup_memory
from gloam.front.python.messages import require
from gloam.front.python.operators import ADD, DIVIDE, FLOOR_DIVIDE, MODULO, POWER, binary, extreme, is_number
from gloam.front.python.sequences import Reversed, Zipped, as_run, items_of, make_range
from gloam.front.python.stage_values import discard, require_stage
from gloam.ir.module import COMPUTE, Instruction

Arguments = list[object]


class Function:
    """`parameters` names those that can be given by keyword too, and `least` and `most` count all."""

    def __init__(self, call: Callable[[Body, Arguments], object], least: int, most: int, parameters: str = "") -> None:
        self.call = call
        self.least = least
        self.most = most
        self.parameters = parameters.split()


def _number(body: Body, meaning: object) -> Term:
    if not is_number(meaning):
        raise Fault("type-mismatch", f"expected a number, but this is {describe(meaning)}")
    return body.builder.term(concrete(body, meaning))


def _real(body: Body, meaning: object) -> Term:
    number = _number(body, meaning)
    return number.convert(F64 if number.type.scalar.size == 8 else F32)


def _to_integer(rounding: ops.Op | None) -> Function:
    """Python rounds to an integer, where WGSL's functions of the same names keep a float."""

    def call(body: Body, arguments: Arguments) -> object:
        number = _number(body, arguments[0])
        if number.type.is_integer and (rounding is not None or number.type.scalar.size == 8):
            return number.value
        if isinstance(number.value, Constant) and number.type is U32:
            return number.value.integer
        if number.type.scalar is U32 and not _is_small(number.value):
            instead = " does not fit in the i32 that `int` gives: leave it a u32, or wrap it with `gl.i32(...)`"
            fits = number.apply(ops.LESS_EQUAL, I32.highest).value
            require(body, fits, "unrepresentable", [(number.value, ""), instead])
        rounded = number.apply(rounding) if rounding is not None and number.type.is_float else number
        return rounded.convert(I64 if number.type.scalar.size == 8 else I32).value

    return Function(call, 1, 1)


def _is_small(value: Value) -> bool:
    """Whether an operation with a constant has cleared the top bit of a u32."""
    last = value.operands[-1] if isinstance(value, Instruction) and value.operands else None
    if not isinstance(value, Instruction) or not isinstance(last, Constant):
        return False
    if value.op is ops.SHIFT_RIGHT:
        return last.integer > 0
    return value.op in (ops.AND, ops.MIN, ops.REMAINDER) and 0 < last.integer <= I32.highest


def _extreme(op: ops.Op) -> Function:
    def call(body: Body, arguments: Arguments) -> object:
        items = items_of(body, arguments[0]) if len(arguments) == 1 else arguments
        if not items:
            raise Fault("constant-evaluation", f"`{op.name}` of nothing has no value")
        result = items[0]
        for item in items[1:]:
            result = extreme(body, op, result, item)
        return result

    return Function(call, 1, 1 << 16)


def _quantifier(reduction: ops.Op, op: ops.Op) -> Function:
    def call(body: Body, arguments: Arguments) -> object:
        whole = arguments[0]
        if isinstance(whole, Value) and isinstance(whole.type, (Scalar, Vector)):
            return body.builder.term(whole).convert(BOOL).apply(reduction).value
        result = truth(body, op is ops.AND)
        for item in items_of(body, whole):
            result = body.builder.apply(op, [result, truth(body, item)])
        return result

    return Function(call, 1, 1)


def _sum(body: Body, arguments: Arguments) -> object:
    items = [*arguments[1:], *items_of(body, arguments[0])] or [0]
    total = items[0] if len(items) > 1 else binary(body, ADD, items[0], 0)
    for item in items[1:]:
        total = binary(body, ADD, total, item)
    return total


def _divmod(body: Body, arguments: Arguments) -> object:
    return tuple([binary(body, row, arguments[0], arguments[1]) for row in (FLOOR_DIVIDE, MODULO)])


def _enumerate(body: Body, arguments: Arguments) -> object:
    run = as_run(body, arguments[0])
    start = arguments[1] if len(arguments) > 1 else 0
    numbers = make_range(body, [start, binary(body, ADD, start, convert(body, run.count, I32))])
    return Zipped(body, [as_run(body, numbers), run])


def _length(body: Body, arguments: Arguments) -> object:
    whole = arguments[0]
    return body.builder.term(whole.count).apply(ops.MAX, 0).value if isinstance(whole, Run) else length_of(body, whole)


def _type(body: Body, arguments: Arguments) -> object:
    meaning = arguments[0]
    return Annotation(meaning.type if isinstance(meaning, Reference) else concrete(body, meaning).type)


def _is_instance(body: Body, arguments: Arguments) -> object:
    """A value is an instance of its own type, and of `int` or `float` if it is any integer or any float."""
    meaning, classes = arguments[0], arguments[1] if isinstance(arguments[1], tuple) else (arguments[1],)
    if not isinstance(meaning, (Value, Reference)):
        return any(isinstance(each, type) and isinstance(meaning, each) for each in classes)
    known = meaning.type
    annotations = [annotation_of(each) for each in classes]
    if isinstance(known, Scalar) and (float if known.is_float else int) in classes:
        return True
    if isinstance(known, Array) and known.count and list in classes:
        return True
    return any(each is not None and each.type is known and not each.rank for each in annotations)


def _logarithm(body: Body, arguments: Arguments) -> object:
    logarithms = [
        in_python(math.log, [each]) if is_literal(each) else call_builtin(body, "log", [each]) for each in arguments
    ]
    return logarithms[0] if len(logarithms) == 1 else binary(body, DIVIDE, logarithms[0], logarithms[1])


def _hypotenuse(body: Body, arguments: Arguments) -> object:
    squares = [binary(body, POWER, each, 2.0) for each in arguments]
    return call_builtin(body, "sqrt", [_sum(body, [squares])])


def _angle(body: Body, arguments: Arguments) -> object:
    """That of the origin is zero, where a device may give anything."""
    angle = _number(body, call_builtin(body, "atan2", arguments))
    y, x = [_number(body, convert(body, each, angle.type.scalar)) for each in arguments]
    return (y.apply(ops.NOT_EQUAL, 0) | x.apply(ops.NOT_EQUAL, 0)).choose(angle, 0).value


def _classifier(op: ops.Op) -> Function:
    """It compares the bits with those of infinity, since drivers may assume that floats are finite."""

    def call(body: Body, arguments: Arguments) -> object:
        number = _real(body, arguments[0])
        is_wide = number.type.scalar.size == 8
        bits = number.make(ops.BITCAST, with_scalar(number.type, I64 if is_wide else I32), [number])
        return (bits & (1 << (63 if is_wide else 31)) - 1).apply(op, 0x7FF << 52 if is_wide else 0xFF << 23).value

    return Function(call, 1, 1)


def _copy_sign(body: Body, arguments: Arguments) -> object:
    size, sign = _real(body, arguments[0]).apply(ops.ABS), _real(body, arguments[1]).convert(F32)
    is_negative = sign.make(ops.BITCAST, with_scalar(sign.type, I32), [sign]).apply(ops.LESS, 0)
    return is_negative.choose(-size, size).value


def _truncated_remainder(body: Body, arguments: Arguments) -> object:
    dividend = _real(body, arguments[0])
    size = binary(body, MODULO, dividend.apply(ops.ABS).value, _absolute(body, arguments[1:]))
    return _copy_sign(body, [size, dividend.value])


def _absolute(body: Body, arguments: Arguments) -> object:
    if is_static(arguments):
        return body.unit.captures.compute(abs, arguments)
    number = _number(body, arguments[0])
    return call_builtin(body, "abs", [number.convert(I32).value if number.type.is_bool else number.value])


def _shared(body: Body, arguments: Arguments) -> object:
    if body.renamed:
        raise unsupported("make workgroup memory in a comprehension", "make one array with a further axis")
    type = shaped(arguments[0], arguments[1:])
    return workgroup_memory(body, (body.builder.span, type), "", type)


def _local(body: Body, arguments: Arguments) -> object:
    type = outside_buffers(shaped(arguments[0], arguments[1:]))
    if not type.is_constructible:
        raise Fault("type-mismatch", f"{type.name} cannot be a local variable")
    return zero(type)


def _bitcast(body: Body, arguments: Arguments) -> object:
    written, meaning = arguments if annotation_of(arguments[0]) else arguments[::-1]
    type, value = type_of(written), _number(body, meaning).value
    if isinstance(type, Scalar) and type.size == value.type.scalar.size:
        type = with_scalar(value.type, type)
    sizes = [
        0 if each.is_bool or each.depth > 1 else each.scalar.size * max(each.count, 1) for each in (type, value.type)
    ]
    if not isinstance(type, (Scalar, Shaped)) or sizes[0] != sizes[1] or not sizes[0]:
        raise Fault("type-mismatch", f"the bits of {value.type.name} cannot be read as {type.name}")
    return body.builder.emit(ops.BITCAST, type, [value])


def _workgroup_size(body: Body, arguments: Arguments) -> object:
    require_stage(body, "workgroup_size", (COMPUTE,))
    return body.builder.emit(ops.CONSTRUCT, I32.vectors[3], [convert(body, n, I32) for n in body.unit.workgroup_size])


def _breakpoint(body: Body, arguments: Arguments) -> object:
    body.unit.breakpoints.append(body.builder.span)
    return None


PYTHON: Final = {
    "abs": Function(_absolute, 1, 1),
    "all": _quantifier(ops.ALL_OF, ops.AND),
    "any": _quantifier(ops.ANY_OF, ops.OR),
    "bool": Function(lambda body, given: truth(body, given[0]), 1, 1),
    "breakpoint": Function(_breakpoint, 0, 0),
    "divmod": Function(_divmod, 2, 2),
    "enumerate": Function(_enumerate, 1, 2, "iterable start"),
    "float": Function(lambda body, given: _real(body, given[0]).value, 1, 1),
    "int": _to_integer(None),
    "isinstance": Function(_is_instance, 2, 2),
    "len": Function(_length, 1, 1),
    "list": Function(lambda body, given: items_of(body, given[0]) if given else [], 0, 1),
    "max": _extreme(ops.MAX),
    "min": _extreme(ops.MIN),
    "pow": Function(lambda body, given: binary(body, POWER, given[0], given[1]), 2, 2),
    "range": Function(make_range, 1, 3),
    "reversed": Function(lambda body, given: Reversed(body, as_run(body, given[0])), 1, 1),
    "round": _to_integer(ops.ROUND),
    "sum": Function(_sum, 1, 2, "iterable start"),
    "tuple": Function(lambda body, given: tuple(items_of(body, given[0])), 1, 1),
    "type": Function(_type, 1, 1),
    "zip": Function(lambda body, given: Zipped(body, [as_run(body, each) for each in given]), 1, 1 << 16),
}
# The rest of `math` that a shader has is in the shared table.
MATH: Final = {
    "atan2": Function(_angle, 2, 2),
    "ceil": _to_integer(ops.CEIL),
    "copysign": Function(_copy_sign, 2, 2),
    "fabs": Function(lambda body, given: _real(body, given[0]).apply(ops.ABS).value, 1, 1),
    "floor": _to_integer(ops.FLOOR),
    "fmod": Function(_truncated_remainder, 2, 2),
    "hypot": Function(_hypotenuse, 1, 1 << 16),
    "isfinite": _classifier(ops.LESS),
    "isinf": _classifier(ops.EQUAL),
    "isnan": _classifier(ops.GREATER),
    "log": Function(_logarithm, 1, 2),
    "log10": Function(lambda body, given: _logarithm(body, [given[0], 10]), 1, 1),
    "pow": Function(lambda body, given: binary(body, POWER, _real(body, given[0]).value, given[1]), 2, 2),
    "trunc": _to_integer(None),
}
NUMPY: Final = {"arctan2": MATH["atan2"]}
INTRINSICS: Final = {
    "bitcast": Function(_bitcast, 2, 2),
    "discard": Function(lambda body, given: discard(body), 0, 0),
    "local": Function(_local, 1, 256),
    "shared": Function(_shared, 2, 256),
    "workgroup_size": Function(_workgroup_size, 0, 0),
}
