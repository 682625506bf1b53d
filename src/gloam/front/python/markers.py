"""The objects that `gloam.lang` hands out, and the types that annotations stand for."""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, Final

from gloam.core import textures, types
from gloam.core.constants import Constant
from gloam.core.types import (
    BOOL,
    F32,
    I32,
    AddressSpace,
    Array,
    Matrix,
    Scalar,
    Struct,
    Type,
    Vector,
    natural_struct,
)
from gloam.front.python.definitions import Source
from gloam.front.python.faults import Fault
from gloam.front.python.interning import Anchor, array_type, interned, known
from gloam.source.limits import MAX_ARRAY_COUNT, MAX_MEMBERS, MAX_TYPE_BYTES, MAX_TYPE_DEPTH

Types = frozenset[Type]
NO_TYPES: Final[Types] = frozenset()
RECORD_ATTRIBUTE: Final = "__gloam_struct__"
NUMPY_SCALARS: Final[dict[str, Type]] = {
    "bool": BOOL,
    "int8": types.I8,
    "uint8": types.U8,
    "int16": types.I16,
    "uint16": types.U16,
    "int32": I32,
    "uint32": types.U32,
    "int64": types.I64,
    "uint64": types.U64,
    "float16": types.F16,
    "float32": F32,
    "float64": types.F64,
}


class Record(Struct):
    """The type of a `gl.struct` class. `annotations` has the `Annotation` of each member."""

    def __init__(self, cls: Any, annotations: dict[str, Annotation]) -> None:
        laid_out = _lay_out(cls.__name__, {name: each.value_type() for name, each in annotations.items()})
        super().__init__(laid_out.name, laid_out.members, laid_out.size, laid_out.alignment)
        self.cls = cls
        self.annotations = annotations
        self.objects: Types = _objects_within(laid_out) | {self}

    def generates(self, method: str) -> bool:
        """Whether `dataclasses` wrote this method, which then has no source."""
        code = getattr(getattr(self.cls, method, None), "__code__", None)
        return code is not None and bool(code.co_filename == "<string>")


class Tuple(Struct):
    """A tuple, while a variable holds it or a function returns it."""

    def __init__(self, parts: list[Type]) -> None:
        name = f"tuple[{', '.join([part.name for part in parts])}]"
        laid_out = _lay_out(name, {f"item{index}": part for index, part in enumerate(parts)})
        super().__init__(name, laid_out.members, laid_out.size, laid_out.alignment)
        self.objects: Types = _objects_within(laid_out)
        self.anchor: Anchor = frozenset([self])


def tuple_of(parts: list[Type]) -> Type:
    key = tuple([part.id for part in parts])
    return known(key) or interned(key, Tuple(parts).anchor)


def objects_in(type: Type) -> Types:
    """The types, of this one and its parts, that are objects which Python can change."""
    if isinstance(type, Array):
        return objects_in(type.element) | {type}
    if isinstance(type, (Record, Tuple)):
        return type.objects
    return _objects_within(type) if isinstance(type, Struct) and type.has_array else NO_TYPES


def _objects_within(struct: Struct) -> Types:
    found: set[Type] = set()
    level = {each.type for each in struct.members}
    while level:
        found.update([each for each in level if isinstance(each, (Record, Array))])
        elements = {each.element for each in level if isinstance(each, Array)}
        level = elements | {member.type for each in level if isinstance(each, Struct) for member in each.members}
    return frozenset(found)


def _lay_out(name: str, members: dict[str, Type]) -> Struct:
    if len(members) > MAX_MEMBERS:
        raise Fault("limit", f"a struct or a tuple can have at most {MAX_MEMBERS} members", "use a list")
    laid_out = natural_struct(name, members)
    _check_limits(laid_out)
    return laid_out


def array_of(element: Type, shape: list[int]) -> Type:
    for count in reversed(shape):
        if count < 1:
            raise Fault("out-of-range", f"an array needs at least one element, not {count}")
        element = array_type(element, count)
        _check_limits(element)
    return element


def outside_buffers(type: Type) -> Type:
    inner = type
    while isinstance(inner, Array):
        if inner.count > MAX_ARRAY_COUNT:
            raise Fault("limit", f"such an array can have at most {MAX_ARRAY_COUNT} elements", "pass a `gl.Array`")
        inner = inner.element
    return type


def _check_limits(type: Type) -> None:
    if type.size > MAX_TYPE_BYTES or type.depth > MAX_TYPE_DEPTH:
        raise Fault("limit", f"a type can have at most {MAX_TYPE_BYTES} bytes and {MAX_TYPE_DEPTH} levels")


class Marker:
    """It never changes, and neither does what it gives when it is subscripted."""


class Annotation(Marker):
    """A type, and how a parameter or a member of that type is bound.

    A `rank` above 0 makes it a `gl.Array` of `type`. `space` is that of `gl.Uniform` and its kin.
    """

    def __init__(self, type: Type, rank: int = 0, space: AddressSpace | None = None) -> None:
        self.type = type
        self.rank = rank
        self.space = space
        self.slot: Slot | None = None
        self.interpolation = ""

    def copy(self) -> Annotation:
        copy = Annotation(self.type, self.rank, self.space)
        copy.slot, copy.interpolation = self.slot, self.interpolation
        return copy

    def value_type(self) -> Type:
        if self.rank or textures.is_handle(self.type):
            instead = "use `gl.FixedArray[T, n]`, or make it a parameter of the kernel"
            raise Fault("type-mismatch", f"{self!r} cannot be part of a value", instead)
        return self.type

    def __call__(self, *parts: object) -> Typed:
        return Typed(self.type, parts)

    def __repr__(self) -> str:
        if self.rank:
            return f"gl.Array[{spelling(self.type)}{f', {self.rank}' if self.rank > 1 else ''}]"
        return spelling(self.type)


class Family(Marker):
    """What gives an annotation when it is subscripted, such as `gl.Array`."""

    def __init__(self, name: str, example: str, make: Callable[..., Annotation]) -> None:
        self.name = name
        self.example = example
        self.make = make

    def __getitem__(self, key: object) -> Annotation:
        try:
            return self.make(*key) if isinstance(key, tuple) else self.make(key)
        except (TypeError, Fault) as error:
            cause = f"{error}; " if isinstance(error, Fault) else ""
            raise TypeError(f"{cause}gl.{self.name} is written as `gl.{self.name}[{self.example}]`") from None

    def __repr__(self) -> str:
        return f"gl.{self.name}"


class Slot(Marker):
    """In `Annotated`, the group and binding of a resource, or with a `group` of -1, a location."""

    def __init__(self, group: int, index: int) -> None:
        self.group = group
        self.index = index


class Intrinsic(Marker):
    """A function that exists only in shaders, but for `gl.shared`, which can also stand outside them."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        if self.name != "shared" or len(arguments) < 2:
            raise TypeError(f"gl.{self.name} works only inside a shader")
        try:
            return Shared(shaped(arguments[0], list(arguments[1:])))
        except Fault as fault:
            raise TypeError(fault.message) from None

    def __repr__(self) -> str:
        return f"gl.{self.name}"


class Shared(Marker):
    """Workgroup memory that is declared outside any function."""

    def __init__(self, type: Type) -> None:
        self.type = type


class Typed:
    """What a type gives when it is called outside a shader: a constant for one, or an argument for a launch."""

    def __init__(self, type: Type, parts: tuple[object, ...]) -> None:
        self.type = type
        self.parts = parts

    def tolist(self) -> Any:
        numbers = _flattened(self.parts) or [0]
        type = self.type
        if isinstance(type, Matrix):
            rows = type.element.count
            numbers *= rows * type.count if not self.parts else 1
            return [numbers[start : start + rows] for start in range(0, len(numbers), rows)]
        if len(numbers) > 1:
            return numbers
        return numbers * type.count if type.count else numbers[0]

    def __iter__(self) -> Iterator[Any]:
        numbers: list[Any] = self.tolist()
        return iter(numbers)

    def __repr__(self) -> str:
        return f"{spelling(self.type)}({', '.join([repr(part) for part in self.parts])})"


def _flattened(value: Any) -> list[object]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return [number for part in value for number in _flattened(part)] if isinstance(value, (tuple, list)) else [value]


class Marked:
    """A decorated function. `stage` is empty for `gl.function`.

    `scope` has the local names around its definition, which annotations that are left as strings may need.
    """

    def __init__(self, function: FunctionType, stage: str, size: list[int], scope: dict[str, object]) -> None:
        self.function = function
        self.stage = stage
        self.workgroup_size = size
        self.scope = scope
        self.checks_barriers = True
        self.source = Source(function)


def marked_of(value: object) -> Marked | None:
    found = getattr(value, "__gloam_marked__", None) if callable(value) else None
    return found if isinstance(found, Marked) else None


def record_of(cls: object) -> Record | None:
    found = vars(cls).get(RECORD_ATTRIBUTE) if isinstance(cls, type) else None
    return found if isinstance(found, Record) else None


def is_numpy(value: object) -> bool:
    """Whether it is an array or a scalar of numpy, which need not be installed."""
    return hasattr(type(value), "__array_interface__")


def evaluated(written: object, names: dict[str, Any], scope: dict[str, object]) -> object:
    """An annotation may be a string, and under `from __future__ import annotations`, a string within a string."""
    for _ in range(2):
        written = eval(written, names, scope) if isinstance(written, str) else written
    return written


def annotation_of(written: object) -> Annotation | None:
    """None for what names no type of shaders, such as `Callable` or a `TypeVar`."""
    if isinstance(written, Annotation):
        return written
    origin, arguments = typing.get_origin(written), typing.get_args(written)
    if origin is typing.Annotated:
        return _with_slot(annotation_of(arguments[0]), [each for each in arguments if isinstance(each, Slot)])
    if origin is tuple:
        parts = [annotation_of(each) for each in arguments]
        values = [part.type for part in parts if part is not None and not part.rank]
        return Annotation(tuple_of(values)) if values and len(values) == len(parts) else None
    if not isinstance(written, type):
        return None
    found: Type | None = record_of(written)
    if written.__module__ == "builtins":
        found = {"bool": BOOL, "int": I32, "float": F32}.get(written.__name__)
    elif written.__module__ == "numpy":
        found = NUMPY_SCALARS.get(written.__name__)
    return None if found is None else Annotation(found)


def _with_slot(annotation: Annotation | None, slots: list[Slot]) -> Annotation | None:
    if annotation is not None and slots:
        annotation = annotation.copy()
        annotation.slot = slots[-1]
    return annotation


def type_of(written: object) -> Type:
    annotation = annotation_of(written)
    if annotation is None:
        raise Fault("type-mismatch", f"{written!r} is not a type of shaders", "use one such as `gl.f32` or `gl.vec3f`")
    return annotation.value_type()


def shaped(element: object, lengths: list[object]) -> Type:
    """An array of a fixed size, whose lengths are given one by one or as a tuple."""
    shape = [length for each in lengths for length in (each if isinstance(each, tuple) else (each,))]
    return array_of(type_of(element), [whole_number(length, "the length of an array") for length in shape])


def whole_number(meaning: Any, what: str) -> int:
    """An integer that must be known at compile time."""
    if isinstance(meaning, Constant) and isinstance(meaning.type, Scalar) and meaning.type.is_integer:
        return meaning.integer
    if hasattr(meaning, "__index__"):
        return int(meaning)
    instead = "use a number, a global, or a variable of the enclosing function"
    raise Fault("not-constant", f"{what} must be an integer that is known at compile time", instead)


def spelling(type: Type) -> str:
    """A type as a Python shader writes it."""
    suffix = {"f32": "f", "i32": "i", "u32": "u", "f16": "h", "f64": "d", "bool": "b"}.get(type.scalar.name)
    if isinstance(type, Vector):
        return f"gl.vec{type.count}{suffix or f'[{spelling(type.scalar)}]'}"
    if isinstance(type, Matrix):
        return f"gl.mat{type.count}x{type.element.count}{suffix}"
    if isinstance(type, Array):
        element = spelling(type.element)
        return f"gl.FixedArray[{element}, {type.count}]" if type.count else f"gl.Array[{element}]"
    return f"gl.{type.name}" if isinstance(type, Scalar) else type.name
