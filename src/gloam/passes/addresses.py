"""Pointers while they are legalised: a root and a way into it, made into an instruction only where memory is touched.

A flat root is an array of words that stands for a variable whose type the target cannot lay out, or that has none. An
address in it is a byte offset. For a target that addresses bytes, the root is a buffer rather than an array.
"""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, u32
from gloam.core.terms import Emitter, Term
from gloam.core.types import (
    F16,
    U32,
    UNSIGNED_BY_BITS,
    Array,
    Buffer,
    Matrix,
    Pointer,
    Struct,
    Type,
    Value,
    Vector,
    vector,
    with_scalar,
)
from gloam.ir.builder import Builder

UNIFORM_WORDS: Final = vector(U32, 4)


class Address(Value):
    """Its type is a pointer, as it was before legalising, and `target` is what that points to."""

    def __init__(self, type: Type, target: Type, root: Value, indices: list[Value]) -> None:
        super().__init__(type, -1, "")
        self.target = target
        self.root = root
        self.indices = indices
        # In a flat root: where it starts, where an unsized target ends, and any stride that its matrices are given.
        self.offset: Value | None = None
        self.end: Value | None = None
        self.matrix_stride = 0


def flat_address(type: Type, target: Type, root: Value, offset: Value, end: Value | None) -> Address:
    address = Address(type, target, root, [])
    address.offset, address.end = offset, end
    return address


def step(builder: Builder, address: Address, index: Value) -> Address:
    """The address of a part. It keeps the type of the whole, which by now tells only the address space."""
    whole = address.target
    target = whole.part(index.integer) if isinstance(index, Constant) else whole.element
    if address.offset is None:
        return Address(address.type, target, address.root, address.indices + [index] if address.indices else [index])
    matrix_stride = address.matrix_stride
    if isinstance(whole, Struct) and isinstance(index, Constant):
        member = whole.members[index.integer]
        distance, matrix_stride = builder.term(u32(member.offset)), member.matrix_stride
    else:
        stride = whole.stride if isinstance(whole, Array) else target.size
        if isinstance(whole, Matrix):
            stride = matrix_stride or whole.stride
        distance = builder.term(index).convert(U32) * stride
    part = flat_address(
        address.type, target, address.root, (builder.term(address.offset) + distance).value, address.end
    )
    part.matrix_stride = matrix_stride
    return part


def pointer_to(builder: Builder, address: Address) -> Value:
    """An address in a flat root must be in a buffer, or be that of a word."""
    if address.offset is None:
        return builder.access(address.root, address.indices)
    root = address.root.type
    assert isinstance(root, Pointer)
    if not isinstance(root.element, Buffer):
        return _units(builder, address)[0]
    type = builder.types.pointer(root.space, address.target, root.access)
    return builder.emit(ops.BUFFER_VIEW, type, [address.root, address.offset])


def read_flat(emitter: Emitter, builder: Builder, address: Address) -> Value:
    """Of a scalar or a vector. `emitter` makes its bitcasts legal."""
    type = address.target
    if isinstance(address.root.type.element, Buffer):
        return builder.load(pointer_to(builder, address))
    if isinstance(type, Vector):
        return builder.emit(
            ops.CONSTRUCT,
            type,
            [read_flat(emitter, builder, step(builder, address, u32(lane))) for lane in range(type.count)],
        )
    units = [builder.load(pointer) for pointer in _units(builder, address)]
    if units[0].type.size > type.size:
        halves = emitter.emit(ops.BITCAST, vector(F16, 2), units)
        return builder.index(halves, (_offset(builder, address).apply(ops.SHIFT_RIGHT, 1) & 1).value)
    bits = units[0] if len(units) == 1 else builder.emit(ops.CONSTRUCT, vector(units[0].type, len(units)), units)
    return emitter.emit(ops.BITCAST, type, [bits])


def write_flat(emitter: Emitter, builder: Builder, address: Address, value: Value) -> None:
    """Of a scalar or a vector, whose components are no smaller than the root's units."""
    if isinstance(address.root.type.element, Buffer):
        builder.store(pointer_to(builder, address), value)
        return
    if isinstance(value.type, Vector):
        for lane in range(value.type.count):
            write_flat(emitter, builder, step(builder, address, u32(lane)), builder.extract(value, lane))
        return
    pointers = _units(builder, address)
    bits = builder.term(emitter.emit(ops.BITCAST, vector(pointers[0].type.element, len(pointers)), [value]))
    for pointer, unit in zip(pointers, bits.parts(), strict=True):
        builder.store(pointer, unit.value)


def bitcast(value: Term, type: Type) -> Term:
    """By bitcasts that keep the width of components, and shifts."""
    old, new = value.type.scalar.size * 8, type.scalar.size * 8
    if old != new:
        unit = UNSIGNED_BY_BITS[new]
        parts = value.make(ops.BITCAST, with_scalar(value.type, UNSIGNED_BY_BITS[old]), [value]).parts()
        fields: list[Term] = []
        for at in range(0, len(parts) * old, min(old, new)):
            part, shift = parts[at // old], value.number(U32, at % max(old, new))
            if old > new:
                fields.append((part.apply(ops.SHIFT_RIGHT, shift) if at % old else part).convert(unit))
            elif at % new:
                fields[-1] = fields[-1] | part.convert(unit).apply(ops.SHIFT_LEFT, shift)
            else:
                fields.append(part.convert(unit))
        value = value.make(ops.CONSTRUCT, with_scalar(type, unit), fields) if type.count else fields[0]
    return value.make(ops.BITCAST, type, [value])


def _offset(builder: Builder, address: Address) -> Term:
    assert address.offset is not None
    return builder.term(address.offset)


def _units(builder: Builder, address: Address) -> list[Value]:
    """Pointers to the words, or the half words, that hold a scalar."""
    element = address.root.type.element.element
    unit = element.scalar.size
    first = _offset(builder, address).apply(ops.SHIFT_RIGHT, unit.bit_length() - 1)
    pointers = []
    for later in range(max(address.target.size // unit, 1)):
        number = first + later
        path = [number.apply(ops.SHIFT_RIGHT, 2), number & 3] if element is UNIFORM_WORDS else [number]
        pointers.append(builder.access(address.root, [index.value for index in path]))
    return pointers
