"""What an expression can mean, besides a value of the IR or a plain Python object.

A Python number is a literal, which has no type until it meets one. Tuples and lists hold meanings.
"""

from __future__ import annotations

import math
from types import FunctionType, ModuleType

from gloam.core.constants import round_real
from gloam.core.types import F32, Array, Struct, Type, Value
from gloam.front.program import Program
from gloam.front.python.definitions import Definition
from gloam.front.python.markers import Marker, Record, is_numpy
from gloam.ir.flow import Place
from gloam.ir.module import Global
from gloam.source.files import NOWHERE
from gloam.source.limits import MAX_PYTHON_STEPS, MAX_TYPE_DEPTH


class Variable:
    """A local name that holds a value. It `is_tentative` while its type is only that of a literal."""

    def __init__(self, name: str, place: Place) -> None:
        self.name = name
        self.place = place
        self.type = place.type
        self.is_parameter = False
        self.is_borrowed = False  # A parameter that will be assigned anew, but is still the caller's.
        self.is_tentative = False
        self.literals = NOWHERE  # The span of the literals that gave it its type, if any did.
        self.is_rounded = False  # It holds a literal that lost digits.
        self.last_read: Value | None = None
        self.has_expired = False  # The loop in which it was first assigned has ended.
        self.may_inherit = False  # Until it is assigned, it has the value from an earlier loop or pass.
        self.is_copy = False
        self.unread_change = 0  # The span of an assignment to a part of it, until it is next read.
        self.last_use = 0  # The step of its latest read, other than one that only serves to change it.


class Reference:
    """A place, with the variable of the function or of the module that it lies in."""

    def __init__(self, place: Place, type: Type, owner: Variable | Global | None) -> None:
        self.place = place
        self.type = type
        self.owner = owner

    def at(self, index: Value, type: Type) -> Reference:
        return Reference(self.place.at(index), type, self.owner)


class Swizzle:
    """Several components of a vector that can be assigned."""

    def __init__(self, vector: Reference, lanes: list[int]) -> None:
        self.vector = vector
        self.lanes = lanes


class View:
    """An array of several axes, or what is left of one when its first `axis` axes are indexed.

    `position` is the row-major number of that part. `shape` is a uniform struct with the length of each axis.
    """

    def __init__(self, elements: Global, shape: Global, axis: int, position: Value) -> None:
        self.elements = elements
        self.shape = shape
        self.axis = axis
        self.position = position
        self.rank = shape.store_type.count - axis


class Closure:
    """A function that a shader can call. Its free names are in `captured`, or else are those of `home`."""

    def __init__(self, definition: Definition, home: FunctionType) -> None:
        self.definition = definition
        self.home = home
        self.captured: dict[str, object] = {}
        self.defaults: dict[str, object] = {}
        self.annotations: dict[str, object] = {}
        self.renamed: dict[str, str] = {}  # As it was in the body that defined it.

    def capturing(self, captured: dict[str, object]) -> Closure:
        closure = Closure(self.definition, self.home)
        closure.captured, closure.defaults, closure.annotations = captured, self.defaults, self.annotations
        closure.renamed = self.renamed
        return closure


class Method:
    def __init__(self, function: object, receiver: object) -> None:
        self.function = function
        self.receiver = receiver


class Imported:
    """A function of a shader in another language. Without a `name`, it is `Shader.call`, which takes one."""

    def __init__(self, program: Program, name: str) -> None:
        self.program = program
        self.name = name


class Text:
    """An f-string with values in it. Each piece is text, or a value and its format."""

    def __init__(self, pieces: list[str | tuple[Value, str]]) -> None:
        self.pieces = pieces


class Run:
    """What `range`, `zip` and their kin give. An iterator can be gone through once, in the loop that made it."""

    def __init__(self, count: Value, parts: list[object], loops: int = -1) -> None:
        self.count = count
        self.parts = parts  # The lists and the other runs that it reads as it goes.
        self.is_iterator = loops >= 0
        self.loops = loops  # How many are open around it, or -1 once it is used up.

    def item(self, index: Value) -> object:
        raise NotImplementedError


def is_literal(meaning: object) -> bool:
    return isinstance(meaning, (int, float))


def is_global(reference: Reference) -> bool:
    return isinstance(reference.place.root, Global) and not reference.place.indices


def contents(meaning: object) -> list[object]:
    """The meanings that another is made of."""
    if isinstance(meaning, (tuple, list)):
        return list(meaning)
    if isinstance(meaning, Closure):
        return [*meaning.captured.values(), *meaning.defaults.values()]
    if isinstance(meaning, Method):
        return [meaning.function, meaning.receiver]
    if isinstance(meaning, Run):
        return meaning.parts
    return list(meaning.pieces) if isinstance(meaning, Text) else []


def leaves(meaning: object) -> list[object]:
    """What a meaning is made of in the end, but for numbers."""
    if isinstance(meaning, (tuple, list, Closure, Method, Text, Run)):
        return [leaf for part in contents(meaning) if not is_literal(part) for leaf in leaves(part)]
    return [meaning]


def size_of(meaning: object) -> int:
    """How many meanings it has within it, or some number above the limit if it is too large or too deep."""
    size, level = 0, contents(meaning)
    for _ in range(MAX_TYPE_DEPTH):
        size += len(level)
        below: list[object] = []
        for each in level:
            if not isinstance(each, (int, float, Value)) and size + len(below) <= MAX_PYTHON_STEPS:
                below += contents(each)
        if not below:
            return size
        level = below
    return MAX_PYTHON_STEPS + 1


def is_static(meaning: object) -> bool:
    """Whether Python itself can compute with it."""
    if isinstance(meaning, (tuple, list)):
        return all(is_static(part) for part in meaning)
    return not isinstance(meaning, (Value, Reference, Swizzle, View, Closure, Method, Imported, Text, Run))


def loses_digits(meaning: object) -> bool:
    """Whether it has a literal that an f32 cannot hold."""
    if isinstance(meaning, (tuple, list)):
        return any(loses_digits(part) for part in meaning)
    return isinstance(meaning, float) and math.isfinite(meaning) and round_real(F32, meaning) != meaning


def is_array(meaning: object) -> bool:
    return isinstance(meaning, View) or (isinstance(meaning, Reference) and isinstance(meaning.type, Array))


def is_struct_place(meaning: object) -> bool:
    return isinstance(meaning, Reference) and isinstance(meaning.type, Struct)


def is_record(meaning: object) -> bool:
    return isinstance(meaning, (Value, Reference)) and isinstance(meaning.type, Record)


def describe(meaning: object) -> str:
    if isinstance(meaning, (Value, Reference)):
        return meaning.type.name
    if isinstance(meaning, View):
        return f"an array of {meaning.elements.store_type.scalar.name} with {meaning.rank} axes"
    if isinstance(meaning, (Closure, Method, Imported, FunctionType)):
        return "a function"
    if isinstance(meaning, (tuple, list)):
        return f"a {type(meaning).__name__} of {len(meaning)}"
    if isinstance(meaning, (ModuleType, type)):
        return f"`{meaning.__name__}`"
    if isinstance(meaning, Run):
        return "an iterator"
    if isinstance(meaning, Text):
        return "an f-string with values in it"
    if meaning is None or isinstance(meaning, (int, float, Marker)):
        return f"`{meaning!r}`"
    return "a numpy array" if is_numpy(meaning) else f"a Python `{type(meaning).__name__}`"
