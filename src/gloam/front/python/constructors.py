"""Calls of types: conversions, and the making of vectors, matrices, arrays and structs."""

from __future__ import annotations

import dataclasses
from typing import Any

from gloam.core import ops
from gloam.core.constants import zero
from gloam.core.types import Array, Matrix, Scalar, Shaped, Type, Value, Vector
from gloam.front.python.arguments import bind
from gloam.front.python.body import Body
from gloam.front.python.captures import in_python
from gloam.front.python.conversions import adopt, cast_literal, coerce, convert, parts_of, unpacked
from gloam.front.python.faults import Fault, unsupported
from gloam.front.python.markers import Record, is_numpy, spelling
from gloam.front.python.meanings import describe, is_array, is_literal
from gloam.front.python.sequences import items_of


def construct(body: Body, type: Type, arguments: list[object], keywords: dict[str, object]) -> object:
    if not type.is_constructible:
        raise Fault("type-mismatch", f"a value of {type.name} cannot be made in a shader")
    if isinstance(type, Record):
        return _struct(body, type, arguments, keywords)
    if keywords:
        raise Fault("argument-count", f"`{spelling(type)}` takes no keywords")
    if not arguments:
        return unpacked(body, zero(type))
    first = arguments[0]
    if len(arguments) == 1 and isinstance(first, Value) and isinstance(first.type, Shaped):
        if first.type.count == type.count and first.type.element.count == type.element.count:
            return convert(body, first, type.scalar)
    if isinstance(type, (Scalar, Shaped)):
        return _from_numbers(body, type, arguments)
    is_whole = len(arguments) == 1 and isinstance(type, Array) and (isinstance(first, list) or is_array(first))
    return unpacked(body, coerce(body, first if is_whole else arguments, type))


def _from_numbers(body: Body, type: Type, arguments: list[object]) -> Value:
    builder = body.builder
    pieces = [piece for argument in arguments for piece in _pieces(body, type, argument)]
    count = sum([max(piece.type.count, 1) for piece in pieces])
    wanted = max(type.count, 1) * max(type.element.count, 1)
    if count != wanted and not (count == 1 and isinstance(type, Vector)):
        raise Fault("argument-count", f"`{spelling(type)}` takes {wanted} number{'s' * (wanted > 1)}, not {count}")
    if not isinstance(type, Matrix):
        return pieces[0] if pieces[0].type is type else builder.emit(ops.CONSTRUCT, type, pieces)
    if any(piece.type is not type.element for piece in pieces):
        numbers = [part.value for piece in pieces for part in builder.term(piece).parts()]
        rows = type.element.count
        pieces = [builder.emit(ops.CONSTRUCT, type.element, numbers[at : at + rows]) for at in range(0, count, rows)]
    return builder.emit(ops.CONSTRUCT, type, pieces)


def _pieces(body: Body, type: Type, argument: object) -> list[Value]:
    """The scalars and vectors in an argument, converted."""
    if is_literal(argument):
        return [cast_literal(argument, type.scalar)]
    if isinstance(argument, Value) and isinstance(argument.type, (Scalar, Vector)):
        return [convert(body, argument, type.scalar)]
    if isinstance(argument, Value) and isinstance(argument.type, (Matrix, Array)):
        argument = parts_of(body, argument)
    if not isinstance(argument, (tuple, list)) and not is_array(argument) and not is_numpy(argument):
        raise Fault("type-mismatch", f"{describe(argument)} cannot become {type.name}")
    return [piece for item in items_of(body, argument) for piece in _pieces(body, type, item)]


def _struct(body: Body, type: Record, arguments: list[object], keywords: dict[str, object]) -> Value:
    """A member that has no argument and no default is zero."""
    is_generated = type.generates("__init__")
    if not is_generated or hasattr(type.cls, "__post_init__"):
        what = f"run the `{'__post_init__' if is_generated else '__init__'}` of `{type.name}`"
        raise unsupported(what, "move that work to a function or a static method that returns the struct")
    fields = dataclasses.fields(type.cls)
    positional = [each.name for each in fields if each.init and not each.kw_only]
    names = positional + [each.name for each in fields if each.init and each.kw_only]
    given = bind(type.name, names, len(positional), arguments, keywords)
    for field in fields:
        if field.name not in given:
            factory: Any = field.default_factory
            default: object = field.default if factory is dataclasses.MISSING else in_python(factory, [])
            if default is not None and default is not dataclasses.MISSING:
                given[field.name] = adopt(body, default)
    parts = [
        coerce(body, given[each.name], each.type) if each.name in given else zero(each.type) for each in type.members
    ]
    return body.builder.emit(ops.CONSTRUCT, type, parts)
