"""Types. They are interned, so equality is identity, and they never change once made.

The finite families (scalars, vectors, matrices, atomics, textures, and pointers to those) are interned once. Other
types are interned in a compile's `TypeStore`, and a struct is its own identity, so nothing else outlives a compile.
"""

from __future__ import annotations

from itertools import count as count_from
from typing import Final

from gloam.core.layout import STD430, Rules, round_up

FINITE_IDS: Final = 1024  # The finite families have ids below this, which lets several share one dict key.
_finite_ids: Final = count_from(1)
_other_ids: Final = count_from(FINITE_IDS)

READ: Final = 1
WRITE: Final = 2
READ_WRITE: Final = 3
ACCESS_NAMES: Final = ["", "read", "write", "read_write"]


class AddressSpace:
    """`access` is the default. The host sees the layout of a space that `is_buffer`."""

    def __init__(self, index: int, name: str, access: int, is_buffer: bool = False) -> None:
        self.index = index
        self.name = name
        self.access = access
        self.is_buffer = is_buffer


FUNCTION: Final = AddressSpace(0, "function", READ_WRITE)
PRIVATE: Final = AddressSpace(1, "private", READ_WRITE)
WORKGROUP: Final = AddressSpace(2, "workgroup", READ_WRITE)
UNIFORM: Final = AddressSpace(3, "uniform", READ, True)
STORAGE: Final = AddressSpace(4, "storage", READ, True)
IMMEDIATE: Final = AddressSpace(5, "immediate", READ, True)  # Push constants.
HANDLE: Final = AddressSpace(6, "handle", READ)
INPUT: Final = AddressSpace(7, "input", READ)  # These two appear only after legalising.
OUTPUT: Final = AddressSpace(8, "output", READ_WRITE)
TEXEL: Final = AddressSpace(9, "texel", READ_WRITE)  # Within a storage texture, and only for atomics.


class Type:
    """`element` and `count` describe one level of a composite: a matrix has `count` columns of type `element`.

    `scalar` is the innermost element. `is_float` and its kin speak of the components of scalars, vectors and
    matrices. A type that `is_sized` has a size that is known now, not when a pipeline is built or run.
    """

    def __init__(self, name: str, finite: bool, element: Type | None = None, count: int = 0) -> None:
        self.id: int = next(_finite_ids if finite else _other_ids)
        self.name = name
        self.count = count
        self.size = 0
        self.alignment = 1
        self.depth = 0
        self.is_bool = False
        self.is_integer = False
        self.is_signed = False
        self.is_float = False
        self.is_abstract = False
        self.is_constructible = False
        self.is_host_shareable = False
        self.is_sized = False
        self.has_atomic = False
        self.has_array = False
        self.element: Type = self if element is None else element
        self.scalar: Type = self if element is None else element.scalar

    def _inherit(self, part: Type) -> None:
        self.depth = part.depth + 1
        self.is_abstract = part.is_abstract
        self.is_constructible = part.is_constructible
        self.is_host_shareable = part.is_host_shareable
        self.is_sized = part.is_sized
        self.has_atomic = part.has_atomic
        self.has_array = part.has_array

    def part(self, index: int) -> Type:
        return self.element

    def __repr__(self) -> str:
        return self.name


VOID: Final = Type("void", True)
POISON: Final = Type("an invalid type", True)  # Of what has already been reported, so that nothing more is.


class Scalar(Type):
    """`lowest` and `highest` bound an integer; the other numbers describe a float."""

    def __init__(self, name: str, kind: str, bits: int, abstract: bool = False) -> None:
        super().__init__(name, True)
        self.bits = bits
        self.size = self.alignment = bits // 8
        self.is_bool = kind == "bool"
        self.is_signed = kind == "signed"
        self.is_integer = kind in ("signed", "unsigned")
        self.is_float = kind == "float"
        self.is_abstract = abstract
        self.is_constructible = self.is_sized = True
        self.is_host_shareable = not abstract and not self.is_bool
        self.lowest: int = -(1 << bits - 1) if self.is_signed else 0
        self.highest: int = self.lowest + (1 << bits) - 1
        self.significand_bits: int = {16: 11, 32: 24}.get(bits, 53)
        self.max_exponent: int = {16: 15, 32: 127}.get(bits, 1023)
        self.largest: float = (2.0 - 2.0 ** (1 - self.significand_bits)) * 2.0**self.max_exponent
        self.vectors: list[Type] = [VOID, self]
        self.vectors += [Vector(self, count) for count in (2, 3, 4)]


class Shaped(Type):
    """A vector or a matrix."""

    def __init__(self, name: str, element: Type, count: int) -> None:
        super().__init__(f"{name}<{element.scalar.name}>", True, element, count)
        self._inherit(element)
        self.is_bool = element.is_bool
        self.is_integer = element.is_integer
        self.is_signed = element.is_signed
        self.is_float = element.is_float


class Vector(Shaped):
    def __init__(self, scalar: Type, count: int) -> None:
        super().__init__(f"vec{count}", scalar, count)
        self.size = scalar.size * count
        self.alignment = STD430.vector_alignment(scalar.size, count)
        self.matrices: list[Type] = [Matrix(self, columns) for columns in (2, 3, 4)] if scalar.is_float else []


class Matrix(Shaped):
    """Column-major, and only of floats. `stride` is the natural one, which a struct's member can replace."""

    def __init__(self, column: Type, count: int) -> None:
        super().__init__(f"mat{count}x{column.count}", column, count)
        self.stride = STD430.matrix_stride(column.scalar.size, column.count)
        self.size = self.stride * count
        self.alignment = column.alignment


BOOL: Final = Scalar("bool", "bool", 32)
ABSTRACT_INT: Final = Scalar("AbstractInt", "signed", 64, True)
ABSTRACT_FLOAT: Final = Scalar("AbstractFloat", "float", 64, True)
I8: Final = Scalar("i8", "signed", 8)
U8: Final = Scalar("u8", "unsigned", 8)
I16: Final = Scalar("i16", "signed", 16)
U16: Final = Scalar("u16", "unsigned", 16)
I32: Final = Scalar("i32", "signed", 32)
U32: Final = Scalar("u32", "unsigned", 32)
I64: Final = Scalar("i64", "signed", 64)
U64: Final = Scalar("u64", "unsigned", 64)
F16: Final = Scalar("f16", "float", 16)
F32: Final = Scalar("f32", "float", 32)
F64: Final = Scalar("f64", "float", 64)
UNSIGNED_BY_BITS: Final = {8: U8, 16: U16, 32: U32, 64: U64}


def scalar_of(type: Type) -> Scalar:
    scalar = type.scalar
    assert isinstance(scalar, Scalar), type
    return scalar


def vector(scalar: Type, count: int) -> Type:
    """A count of 1 gives the scalar itself."""
    return scalar_of(scalar).vectors[count]


def matrix(scalar: Type, columns: int, rows: int) -> Type:
    column = vector(scalar, rows)
    assert isinstance(column, Vector)
    return column.matrices[columns - 2]


def with_scalar(type: Type, scalar: Type) -> Type:
    """A scalar, vector or matrix of the same shape with other components."""
    if isinstance(type, Matrix):
        return matrix(scalar, type.count, type.element.count)
    return vector(scalar, type.count) if type.count else scalar


class Atomic(Type):
    def __init__(self, scalar: Type) -> None:
        super().__init__(f"atomic<{scalar.name}>", True, scalar)
        self.size = self.alignment = scalar.size
        self.is_host_shareable = self.is_sized = self.has_atomic = True


ATOMICS: Final[dict[Type, Type]] = {I32: Atomic(I32), U32: Atomic(U32)}


class Value:
    """Anything that an operation can take. Values within a function have an `id` that is dense there; others, -1."""

    def __init__(self, type: Type, id: int, name: str) -> None:
        self.type = type
        self.id = id
        self.name = name


class Array(Type):
    """A `count` of 0 is not known yet: it is the override `length`, or without one is set by the bound buffer."""

    def __init__(self, element: Type, count: int, length: Value | None, stride: int) -> None:
        count_text = f", {count}" if count else "" if length is None else f", {length.name or '[override]'}"
        super().__init__(f"array<{element.name}{count_text}>", False, element, count)
        self._inherit(element)
        self.length = length
        self.stride = stride
        self.size = stride * max(count, 1)  # With no count, the least that it can be.
        self.alignment = element.alignment
        self.has_array = True
        if not count:
            self.is_constructible = self.is_sized = False
            self.is_host_shareable = self.is_host_shareable and length is None


class Buffer(Type):
    """Bytes with no type, read and written in units of `element`. `count` and `length` are an array's, in bytes."""

    def __init__(self, unit: Type, count: int, length: Value | None) -> None:
        count_text = f"<{count}>" if count else "" if length is None else f"<{length.name or '[override]'}>"
        super().__init__(f"buffer{count_text}", False, unit, count)
        self.length = length
        self.size = max(count, unit.size)
        self.alignment = unit.size
        self.is_sized = count > 0
        self.is_host_shareable = length is None


class Member:
    """`matrix_stride`, unless 0, replaces the natural stride of the matrices in this member."""

    def __init__(self, name: str, type: Type, offset: int, matrix_stride: int = 0) -> None:
        self.name = name
        self.type = type
        self.offset = offset
        self.matrix_stride = matrix_stride


class Struct(Type):
    def __init__(self, name: str, members: list[Member], size: int, alignment: int) -> None:
        super().__init__(name, False, VOID, len(members))
        self.members = members
        self.indices = {member.name: index for index, member in enumerate(members)}
        self.size = size
        self.alignment = alignment
        self.is_constructible = self.is_host_shareable = self.is_sized = True
        for member in members:
            part = member.type
            self.depth = max(self.depth, part.depth + 1)
            self.is_abstract |= part.is_abstract
            self.is_constructible &= part.is_constructible
            self.is_host_shareable &= part.is_host_shareable
            self.is_sized &= part.is_sized
            self.has_atomic |= part.has_atomic
            self.has_array |= part.has_array

    def part(self, index: int) -> Type:
        return self.members[index].type


class StructBuilder:
    """Places members one after another, each at its natural size and alignment unless it is given others."""

    def __init__(self) -> None:
        self.members: list[Member] = []
        self.end = 0
        self.alignment = 1

    def add(self, name: str, type: Type, size: int = 0, alignment: int = 0, matrix_stride: int = 0) -> None:
        alignment = alignment or type.alignment
        offset = round_up(self.end, alignment)
        self.members.append(Member(name, type, offset, matrix_stride))
        self.end = offset + (size or type.size)
        self.alignment = max(self.alignment, alignment)

    def finish(self, name: str) -> Struct:
        return Struct(name, self.members, round_up(self.end, self.alignment), self.alignment)


def natural_struct(name: str, members: dict[str, Type]) -> Struct:
    builder = StructBuilder()
    for member_name, type in members.items():
        builder.add(member_name, type)
    return builder.finish(name)


def required_alignment(type: Type, rules: Rules) -> int:
    """Where `rules` let a value of this type start."""
    if isinstance(type, Matrix):
        return rules.matrix_alignment(type.scalar.size, type.element.count)
    if isinstance(type, (Array, Struct)):
        return rules.aggregate_alignment(type.alignment)
    return rules.vector_alignment(type.scalar.size, type.count) if isinstance(type, Vector) else type.alignment


class Pointer(Type):
    def __init__(self, space: AddressSpace, element: Type, access: int) -> None:
        access_text = f", {ACCESS_NAMES[access]}" if space is STORAGE else ""
        super().__init__(f"ptr<{space.name}, {element.name}{access_text}>", False, element)
        self.space = space
        self.access = access


_FINITE_POINTERS: Final[dict[int, Pointer]] = {}


class TypeStore:
    """Interns the types that are made from other types. Threads may share it."""

    def __init__(self) -> None:
        self.arrays: dict[tuple[Type, int, Value | None, int], Array] = {}
        self.buffers: dict[tuple[int, Value | None], Buffer] = {}
        self.pointers: dict[int, Pointer] = {}

    def array(self, element: Type, count: int = 0, length: Value | None = None, stride: int = 0) -> Array:
        stride = stride or STD430.array_stride(element.size, element.alignment)
        key = (element, count, length, stride)
        return self.arrays.get(key) or self.arrays.setdefault(key, Array(element, count, length, stride))

    def buffer(self, unit: Type, count: int = 0, length: Value | None = None) -> Buffer:
        return self.buffers.get((count, length)) or self.buffers.setdefault(
            (count, length), Buffer(unit, count, length)
        )

    def pointer(self, space: AddressSpace, element: Type, access: int) -> Pointer:
        key = element.id << 6 | space.index << 2 | access
        known = _FINITE_POINTERS if element.id < FINITE_IDS else self.pointers
        return known.get(key) or known.setdefault(key, Pointer(space, element, access))
