"""Calls the built-in functions of the shared table, under their names in snake case."""

from __future__ import annotations

import re
from typing import Final

from gloam.core import ops, textures, types
from gloam.core.constants import Constant
from gloam.core.overloads import Signature, Vocabulary
from gloam.core.types import (
    ABSTRACT_FLOAT,
    ABSTRACT_INT,
    BOOL,
    F64,
    I32,
    U32,
    VOID,
    WORKGROUP,
    Atomic,
    Matrix,
    Scalar,
    Type,
    Value,
    Vector,
)
from gloam.front.builtins import (
    BY_POINTER,
    BY_SIGNATURE,
    BY_TEXTURE,
    FUNCTIONS,
    LANE_OPS,
    SYNCHRONIZES,
    VOCABULARY,
    Builtin,
    Resolution,
    result_struct,
    scalar_converts,
)
from gloam.front.lower_builtins import lower_builtin
from gloam.front.python.body import Body
from gloam.front.python.conversions import coerce, common_scalar, convert, float_for, parts_of
from gloam.front.python.faults import Fault
from gloam.front.python.markers import whole_number
from gloam.front.python.meanings import Reference, describe, is_array, is_literal
from gloam.front.python.memory import atomic_pointer, length_of, load, pointer_to, subscript
from gloam.front.python.messages import note_barrier
from gloam.front.python.operators import is_number
from gloam.front.python.signs import natural
from gloam.front.python.stage_values import require_stage
from gloam.front.texture_calls import match_texture_call, texture_forms
from gloam.ir.module import Global


def snake_case(name: str) -> str:
    """Sizes stay within their words, as in `pack4x8unorm`, `pack4x_i8` and `dot4_u8_packed`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


BUILTINS: Final = {
    snake_case(row.name): row for row in FUNCTIONS if row.feature != "buffer_view" and row.op is not ops.BITCAST
}
_SIGNED: Final[list[Type]] = [types.I8, types.I16, types.I64]
_UNSIGNED: Final[list[Type]] = [types.U8, types.U16, types.U64]
# The scalars that a class of WGSL gains. Vulkan has the functions of bits for 32-bit integers alone.
_FURTHER: Final[dict[str, list[Type]]] = {
    "scalar": [*_SIGNED, *_UNSIGNED, F64],
    "number": [*_SIGNED, *_UNSIGNED, F64],
    "concrete_number": [*_SIGNED, *_UNSIGNED, F64],
    "signed": [*_SIGNED, F64],
    "float": [F64],
    "concrete_float": [F64],
}
_VOCABULARY: Final = Vocabulary(
    {name: scalars + _FURTHER.get(name, []) for name, scalars in VOCABULARY.classes.items()},
    scalar_converts,
    VOCABULARY.results,
)
WITHOUT_F64: Final = frozenset(
    "acos acosh asin asinh atan atan2 atanh cos cosh sin sinh tan tanh exp exp2 log log2 pow degrees radians".split()
)
# How many of the last arguments are u32s, for which a signed integer passes.
UNSIGNED_ARGUMENTS: Final = dict.fromkeys(LANE_OPS, 1) | {ops.EXTRACT_BITS: 2, ops.INSERT_BITS: 2}
_signatures: Final[dict[Builtin, list[Signature]]] = {}
_resolutions: Final[dict[tuple[Builtin, tuple[Type, ...]], Resolution | None]] = {}


def _signatures_of(builtin: Builtin) -> list[Signature]:
    if builtin not in _signatures:
        _signatures[builtin] = [Signature(text, _VOCABULARY) for text in builtin.texts]
    return _signatures[builtin]


def resolve(builtin: Builtin, given: list[Type]) -> Resolution | None:
    if builtin.matching == BY_TEXTURE:
        return match_texture_call(builtin, given)
    if not all(isinstance(type, (Scalar, Vector, Matrix)) for type in given):
        return None
    key = builtin, tuple(given)
    if key not in _resolutions:
        overloads = [signature.match(given, False) for signature in _signatures_of(builtin)]
        found = [Resolution(builtin, each.parameters, each.result, builtin.immediate) for each in overloads if each]
        _resolutions[key] = found[0] if found and not _lacks_f64(builtin, given) else None
    return _resolutions[key]


def _lacks_f64(builtin: Builtin, given: list[Type]) -> bool:
    return builtin.op.name in WITHOUT_F64 and any(type.scalar is F64 for type in given)


def _type_of(argument: object) -> Type:
    if isinstance(argument, Value):
        return argument.type
    if isinstance(argument, (tuple, list)) and 2 <= len(argument) <= 4 and all(is_number(each) for each in argument):
        typed = [each.type.scalar for each in argument if isinstance(each, Value)]
        return types.vector(typed[0] if typed else _type_of(max(argument, key=_is_float)), len(argument))
    if not is_literal(argument):
        return VOID
    return BOOL if isinstance(argument, bool) else ABSTRACT_FLOAT if isinstance(argument, float) else ABSTRACT_INT


def _is_float(argument: object) -> bool:
    return isinstance(argument, float)


def call_builtin(body: Body, name: str, arguments: list[object]) -> object:
    builtin = BUILTINS[name]
    require_stage(body, name, builtin.stages)
    if builtin.collective == SYNCHRONIZES:
        note_barrier(body)
    if builtin.matching == BY_POINTER:
        return _through_pointer(body, name, builtin, arguments)
    op = builtin.op
    for index in range(max(len(arguments) - UNSIGNED_ARGUMENTS.get(op, 0), 1), len(arguments)):
        arguments[index] = coerce(body, arguments[index], U32)
    resolution = resolve(builtin, [_type_of(each) for each in arguments])
    if resolution is None and builtin.matching == BY_SIGNATURE and all(is_number(each) for each in arguments):
        resolution = _resolve_promoted(body, builtin, arguments)
    if resolution is None:
        raise _no_overload(name, builtin, arguments)
    values = [coerce(body, each, type) for each, type in zip(arguments, resolution.parameters, strict=True)]
    _check_constants(resolution, values)
    result = lower_builtin(body.builder, resolution, values)
    if builtin.matching == BY_TEXTURE and op.effect == ops.PURE:
        return natural(body, convert(body, result, I32))
    if op is ops.FREXP or op is ops.MODF:
        return tuple(parts_of(body, result))
    return None if result.type is VOID else result


def _resolve_promoted(body: Body, builtin: Builtin, arguments: list[object]) -> Resolution | None:
    """Lets the arguments meet as those of an operator do, and converts them in place if they then match."""
    count = 2 if builtin.op is ops.SELECT else len(arguments)
    numbers, rest = arguments[:count], arguments[count:]
    scalar = common_scalar(body, numbers)
    shapes = [_type_of(each) for each in arguments if isinstance(_type_of(each), Vector)]
    for target in (scalar, float_for(scalar)):
        if target.is_float or not any(isinstance(_type_of(each), Matrix) for each in numbers):
            terms = [body.builder.term(convert(body, each, target)) for each in numbers]
            spread = [term if term.type.count or not shapes else term.spread(shapes[0]) for term in terms]
            for candidates in (terms, spread):
                resolution = resolve(builtin, [term.type for term in candidates] + [_type_of(each) for each in rest])
                if resolution is not None:
                    arguments[:count] = [term.value for term in candidates]
                    return resolution
    return None


def _no_overload(name: str, builtin: Builtin, arguments: list[object]) -> Fault:
    given = [_type_of(each) for each in arguments]
    if _lacks_f64(builtin, given):
        return Fault("no-overload", f"devices have no `{name}` of f64", "convert the argument with `gl.f32(...)`")
    forms = texture_forms(builtin, given) if builtin.matching == BY_TEXTURE else list(builtin.texts)
    legend = ", where anyN<T> is T or vecN<T>" if "anyN" in forms[0] else ""
    message = f"`{name}` cannot take ({', '.join([describe(each) for each in arguments])})"
    return Fault("no-overload", message, f"it takes {' or '.join(forms)}{legend}")


def _check_constants(call: Resolution, values: list[Value]) -> None:
    limits: list[tuple[Value, str, int, int]] = []
    if call.builtin.matching == BY_TEXTURE:
        limits += [(values[0], "the component", 0, 3)] if call.immediate & textures.WITH_COMPONENT else []
        limits += [(values[-1], "the offset", -8, 7)] if call.immediate & textures.WITH_OFFSET else []
    elif call.op is ops.SUBGROUP_BROADCAST or call.op is ops.QUAD_BROADCAST:
        limits.append((values[1], "the lane", 0, 3 if call.op is ops.QUAD_BROADCAST else 127))
    for value, what, low, high in limits:
        for part in value.components() if isinstance(value, Constant) else [value]:
            if not low <= whole_number(part, what) <= high:
                raise Fault("out-of-range", f"{what} must be from {low} to {high}")


def _through_pointer(body: Body, name: str, builtin: Builtin, arguments: list[object]) -> object:
    """The first argument is a place. An array and an index may stand for it."""
    count = builtin.texts[0].count(",") + 1
    if builtin.is_atomic and len(arguments) == count + 1 and is_array(arguments[0]):
        arguments = [subscript(body, arguments[0], load(body, arguments[1])), *arguments[2:]]
    if len(arguments) != count:
        raise Fault("argument-count", f"`{name}` takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
    target = arguments[0]
    if builtin.op is ops.ARRAY_LENGTH:
        return length_of(body, target)
    if builtin.op is ops.UNIFORM_LOAD:
        owner = target.owner if isinstance(target, Reference) else None
        if not isinstance(target, Reference) or not isinstance(owner, Global) or owner.space is not WORKGROUP:
            raise Fault("type-mismatch", f"`{name}` needs a place in `gl.shared` memory")
        type = target.type.element if isinstance(target.type, Atomic) else target.type
        return body.builder.emit(builtin.op, type, [pointer_to(body, target, False)])
    pointer = atomic_pointer(body, target, name)
    scalar = pointer.type.scalar
    values = [pointer] + [coerce(body, load(body, each), scalar) for each in arguments[1:]]
    is_exchange = builtin.op is ops.ATOMIC_COMPARE_EXCHANGE
    type = result_struct("atomic_compare_exchange", scalar) if is_exchange else scalar
    call = Resolution(builtin, [each.type for each in values], VOID if builtin.op is ops.ATOMIC_STORE else type, 0)
    result = lower_builtin(body.builder, call, values)
    return tuple(parts_of(body, result)) if is_exchange else None if result.type is VOID else result
