"""What follows a dot: members, components, methods, and the attributes of compile-time objects."""

from __future__ import annotations

import math
from types import FunctionType, ModuleType
from typing import Final

from gloam.core import ops
from gloam.core.types import Array, Atomic, Matrix, Struct, Type, Value, Vector, matrix
from gloam.front.program import Program
from gloam.front.python.body import Body
from gloam.front.python.calls import call
from gloam.front.python.captures import ABSENT, in_python, read_attribute
from gloam.front.python.conversions import concrete
from gloam.front.python.faults import Fault, growing_list
from gloam.front.python.markers import Annotation, Record, marked_of
from gloam.front.python.meanings import Imported, Method, Reference, Swizzle, View, describe, is_static
from gloam.front.python.memory import LANE_NAMES, capture, component, load, shape_of
from gloam.front.python.operators import MULTIPLY, binary
from gloam.source.report import did_you_mean

RESIZING: Final = frozenset("append extend insert pop remove clear".split())
ARRAY_ATTRIBUTES: Final = ["shape", "ndim", "size", "dtype"]
LANGUAGE: Final = "gloam.lang"


def attribute(body: Body, base: object, name: str) -> object:
    if isinstance(base, Swizzle):
        base = load(body, base)
    if isinstance(base, (Value, Reference)):
        found = component(body, base, name)
        if found is not None:
            return found
        type = base.type
        if isinstance(type, Record) and hasattr(type.cls, name):
            return _of_class(body, base, type, name)
        if isinstance(type, Matrix) and name == "T":
            transposed = matrix(type.scalar, type.element.count, type.count)
            return body.builder.emit(ops.TRANSPOSE, transposed, [concrete(body, base)])
        if isinstance(type, Array):
            return _of_array(body, base, type, name)
        known = list(type.indices) if isinstance(type, Struct) else []
        letters = f"its components are {', '.join(LANE_NAMES[0][: type.count])}" if isinstance(type, Vector) else ""
        raise _unknown(base, name, did_you_mean(name, known) or letters)
    if isinstance(base, View):
        return _of_array(body, base, base.elements.store_type, name)
    if isinstance(base, list) and name in RESIZING:
        raise growing_list()
    if not is_static(base):
        raise _unknown(base, name, "")
    return _of_object(body, base, name)


def _unknown(base: object, name: str, instead: str) -> Fault:
    return Fault("unknown-member", f"{describe(base)} has no attribute `{name}`", instead)


def _of_array(body: Body, array: View | Reference | Value, type: Type, name: str) -> object:
    if name in RESIZING:
        raise growing_list()
    if name not in ARRAY_ATTRIBUTES:
        raise _unknown(array, name, f"an array has {', '.join(ARRAY_ATTRIBUTES)}; `list(...)` makes a copy of one")
    if name == "dtype":
        while isinstance(type, (Array, Atomic)):
            type = type.element
        return Annotation(type)
    shape = shape_of(body, array)
    if name != "size":
        return shape if name == "shape" else len(shape)
    size = shape[0]
    for length in shape[1:]:
        size = binary(body, MULTIPLY, size, length)
    return size


def _of_class(body: Body, receiver: object, type: Record, name: str) -> object:
    found = body.unit.captures.take(read_attribute, type.cls, name)
    if isinstance(found, property):
        return call(body, found.fget, [receiver], {})
    is_unbound = any(isinstance(vars(each).get(name), staticmethod) for each in type.cls.__mro__)
    if not is_unbound and (isinstance(found, FunctionType) or marked_of(found) is not None):
        return Method(found, receiver)
    return capture(body, found, name)


def special_method(body: Body, receiver: object, name: str) -> object:
    """The method with which a struct defines an operator, or None."""
    type = receiver.type if isinstance(receiver, (Value, Reference)) else None
    if isinstance(type, Record) and getattr(type.cls, name, None) is not getattr(object, name, None):
        return _of_class(body, receiver, type, name)
    return None


def _of_object(body: Body, base: object, name: str) -> object:
    if isinstance(base, ModuleType) and (base is math or base.__name__ == LANGUAGE):
        found = read_attribute(base, name)  # Nobody changes these.
    else:
        program = read_attribute(base, "program")
        if isinstance(program, Program):
            return Imported(program, "" if name == "call" else name)
        found = in_python(body.unit.captures.take, [read_attribute, base, name])
    if found is ABSENT:
        raise _unknown(base, name, did_you_mean(name, dir(base)))
    return capture(body, found, name)
