"""Calls of types: zero values, conversions, and composites made from their parts."""

from mypy_extensions import i64

from gloam.core import ops
from gloam.core.constants import zero
from gloam.core.types import (
    ABSTRACT_FLOAT,
    ABSTRACT_INT,
    POISON,
    Array,
    Matrix,
    Scalar,
    Shaped,
    Type,
    Vector,
    matrix,
    vector,
    with_scalar,
)
from gloam.front.builtins import scalar_converts
from gloam.front.wgsl import predeclared, type_specifiers
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import coerce, common_type, convert, converts
from gloam.front.wgsl.overloading import no_overload, values_of
from gloam.front.wgsl.predeclared import Generator
from gloam.front.wgsl.tree import CONST, Call, Expression
from gloam.source.limits import MAX_CONSTRUCTED


def infer_type(checker: Checker, call: Call, generator: Generator) -> Type:
    """The type that `vec3(...)`, `mat2x2(...)` or `array(...)` makes."""
    arguments = call.arguments
    is_array = generator.family == predeclared.ARRAY
    if not arguments and generator.family == predeclared.VECTOR:
        return vector(ABSTRACT_INT, generator.rows)
    types = [argument.type if is_array else argument.type.scalar for argument in arguments]
    common = common_type(types) if arguments else None
    if common is not None and is_array and common.is_constructible:
        return type_specifiers.within_limits(checker, call, checker.types.array(common, len(arguments)))
    if isinstance(common, Scalar) and generator.family == predeclared.VECTOR:
        return vector(common, generator.rows)
    if isinstance(common, Scalar) and (common.is_float or common is ABSTRACT_INT):
        return matrix(ABSTRACT_FLOAT if common is ABSTRACT_INT else common, generator.columns, generator.rows)
    given = ", ".join(list(dict.fromkeys([argument.type.name for argument in arguments]))[:8])
    name = call.callee.symbol.name
    checker.reject(
        call,
        "no-overload",
        f"`{name}` cannot infer one element type from ({given})",
        f"name it, as in `{name}{generator.form}`, and convert the others",
    )
    return POISON


def check_construction(checker: Checker, call: Call, type: Type) -> None:
    arguments = call.arguments
    if not type.is_constructible:
        checker.reject(call, "invalid-type", f"a value of {type.name} cannot be constructed")
        return
    if not arguments:
        call.type, call.value = type, zero(type)
        return
    if len(arguments) > MAX_CONSTRUCTED:
        checker.reject(call, "limit", f"a constructor may have at most {MAX_CONSTRUCTED} arguments")
        return
    op = ops.CONVERT if is_conversion(type, arguments) else ops.CONSTRUCT
    if op is ops.CONVERT:
        fits = not converts(arguments[0].type, type) or convert(checker, arguments[0], type)
    elif isinstance(type, (Scalar, Shaped)):
        fits = _check_components(checker, call, type)
    else:
        fits = _check_parts(checker, call, type)
    if not fits:
        return
    stage: i64 = CONST
    for argument in arguments:
        stage = max(stage, argument.stage)
    call.type, call.stage = type, stage
    values = values_of(arguments)
    if len(values) == len(arguments):
        checker.fold(call, op, values)


def is_conversion(type: Type, arguments: list[Expression]) -> bool:
    """Whether the only argument has the shape of the scalar, vector or matrix that is made."""
    if len(arguments) != 1 or not isinstance(type, (Scalar, Shaped)):
        return False
    source = arguments[0].type
    same_depth = isinstance(source, (Scalar, Shaped)) and source.depth == type.depth
    return same_depth and source.count == type.count and source.element.count == type.element.count


def _check_components(checker: Checker, call: Call, type: Type) -> bool:
    scalar = type.scalar
    arguments = call.arguments
    total = 0
    scalars = 0
    columns = 0
    for argument in arguments:
        found = argument.type
        if not isinstance(found, (Scalar, Vector)) or not scalar_converts(found.scalar, scalar):
            total = -1
            break
        total += found.count or 1
        scalars += found.count == 0
        columns += found.count == type.element.count
    if isinstance(type, Matrix):
        matches = total == type.count * type.element.count and (scalars == total or columns == type.count)
    else:
        matches = isinstance(type, Vector) and (total == type.count or total == 1)
    if not matches:
        no_overload(checker, call, type.name, [argument.type for argument in arguments], _forms(type))
        return False
    fits = True
    for argument in arguments:
        fits = convert(checker, argument, with_scalar(argument.type, scalar)) and fits
    return fits


def _forms(type: Type) -> list[str]:
    scalar = type.scalar.name
    if isinstance(type, Matrix):
        return [
            f"({type.count} of {type.element.name})",
            f"({type.count * type.element.count} of {scalar})",
            f"(any mat{type.count}x{type.element.count})",
        ]
    if isinstance(type, Vector):
        return [
            f"(scalars and vectors of {scalar}, with {type.count} components in all)",
            f"({scalar})",
            f"(any vec{type.count})",
        ]
    return ["(any scalar)"]


def _check_parts(checker: Checker, call: Call, type: Type) -> bool:
    arguments = call.arguments
    noun = "element" if isinstance(type, Array) else "member"
    if len(arguments) != type.count:
        checker.reject(
            call,
            "argument-count",
            f"`{type.name}` has {type.count} {noun}{'s' * (type.count > 1)}, but this gives {len(arguments)}",
        )
        return False
    fits = True
    role = f"this {noun}"
    for index in range(len(arguments)):
        fits = coerce(checker, arguments[index], type.part(index), role) and fits
    return fits
