"""How the types that take subscripts, such as `gl.Array[T, 2]`, make their annotations."""

from __future__ import annotations

from collections.abc import Callable

from gloam.core import textures
from gloam.core.types import ACCESS_NAMES, ATOMICS, F32, I32, U32, AddressSpace, Scalar, vector
from gloam.front.python.faults import Fault
from gloam.front.python.markers import Annotation, Family, Slot, shaped, type_of, whole_number


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise Fault("invalid-type", problem)


def array(element: object, rank: object = 1) -> Annotation:
    count = whole_number(rank, "the number of axes")
    _require(1 <= count <= 32, f"an array has from 1 to 32 axes, not {count}")
    return Annotation(type_of(element), count)


def fixed_array(element: object, length: object, *further: object) -> Annotation:
    return Annotation(shaped(element, [length, *further]))


def atomic(scalar: object) -> Annotation:
    _require(type_of(scalar) in ATOMICS, "an atomic holds an i32 or a u32")
    return Annotation(ATOMICS[type_of(scalar)])


def vector_of(count: int) -> Family:
    def make(scalar: object) -> Annotation:
        _require(isinstance(type_of(scalar), Scalar), "a vector holds scalars")
        return Annotation(vector(type_of(scalar), count))

    return Family(f"vec{count}", "gl.u8", make)


def in_space(space: AddressSpace) -> Callable[[object], Annotation]:
    return lambda written: Annotation(type_of(written), 0, space)


def interpolated(interpolation: str) -> Callable[[object], Annotation]:
    def make(written: object) -> Annotation:
        annotation = Annotation(type_of(written))
        annotation.interpolation = interpolation
        return annotation

    return make


def sampled(name: str, shape: str) -> Family:
    def make(channel: object) -> Annotation:
        _require(type_of(channel) in (F32, I32, U32), "a texture holds f32, i32 or u32")
        return Annotation(textures.texture(textures.SAMPLED, shape, type_of(channel)))

    return Family(name, "gl.f32", make)


def stored(name: str, shape: str) -> Family:
    def make(format: str, access: str = "write") -> Annotation:
        _require(format in textures.TEXEL_FORMATS, f"there is no format {format!r}")
        _require(access in ACCESS_NAMES[1:], f"the access is one of {', '.join(ACCESS_NAMES[1:])}")
        return Annotation(textures.texture(textures.STORED, shape, F32, format, ACCESS_NAMES.index(access)))

    return Family(name, '"rgba8unorm", "write"', make)


def depth(shape: str) -> Annotation:
    return Annotation(textures.texture(textures.DEPTH, shape))


def binding(group: int, binding: int) -> Slot:
    """In `Annotated[T, ...]`, places a resource."""
    if min(group, binding) < 0:
        raise ValueError("a group and a binding cannot be negative")
    return Slot(group, binding)


def location(number: int) -> Slot:
    """In `Annotated[T, ...]`, places an input or an output of a stage."""
    if number < 0:
        raise ValueError("a location cannot be negative")
    return Slot(-1, number)
