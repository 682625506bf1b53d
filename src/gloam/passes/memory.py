"""Reaches into memory within its bounds, and copies by parts what a target cannot move whole."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, Override, is_filled_with, u32, zero
from gloam.core.terms import Emitter, Term
from gloam.core.types import U32, Array, Buffer, Matrix, Pointer, Scalar, Struct, Type, Value, Vector
from gloam.ir.builder import clamped_index
from gloam.ir.flow import FlowBuilder
from gloam.ir.module import WRITTEN_AS_FOR, Function, Global
from gloam.passes.addresses import Address, flat_address, read_flat, step, write_flat
from gloam.passes.guards import below
from gloam.passes.output import Output, address_of

MAX_UNROLLED: Final = 8  # A longer array is copied by a loop.


class Memory(Emitter):
    """The lower layer of a Lowering, which supplies `emit`."""

    def __init__(self, output: Output, function: Function, reuse: bool) -> None:
        self.output = output
        self.target = output.target
        self.builder = FlowBuilder(output.module, function)
        self.builder.reuse = reuse

    def outer_value(self, value: Value) -> Value:
        """What a value that is not a function's own has become."""
        if isinstance(value, Global):
            return self.output.variable(value)
        if isinstance(value, Override) and value in self.output.source.derived and not self.target.derives_overrides:
            return self.builder.load(self.output.private_for(value))
        return value

    def for_each(self, first: Value, end: Value, stride: Value, body: Callable[[Value], None]) -> None:
        builder = self.builder
        counter = builder.declare("index", first)
        builder.begin_loop([counter], WRITTEN_AS_FOR)
        builder.break_if(builder.apply(ops.GREATER_EQUAL, [builder.read(counter), end]))
        body(builder.read(counter))
        builder.begin_continuing()
        builder.write(counter, builder.apply(ops.ADD, [builder.read(counter), stride]))
        builder.end()

    def access(self, address: Address, index: Value) -> Address:
        builder, whole = self.builder, address.target
        if isinstance(index, Constant) and whole.count:
            if index.type is not U32 or index.integer >= whole.count:
                index = u32(clamped_index(index, whole))
        elif self.target.checks_bounds and not is_filled_with(index, 0):
            index = below(builder.term(index), builder.term(self.count_of(address))).value
        return step(builder, address, index)

    def count_of(self, address: Address) -> Value:
        """How many parts the target has, or for a buffer, how many bytes."""
        builder, whole = self.builder, address.target
        if whole.count:
            return u32(whole.count)
        if isinstance(whole, Array) and whole.length is not None:
            return builder.emit(ops.CONVERT, U32, [self.outer_value(whole.length)])
        if address.offset is None:
            return builder.emit(ops.ARRAY_LENGTH, U32, [builder.access(address.root, address.indices)])
        size = self._end_of(address) - builder.term(address.offset)
        return (size / whole.stride if isinstance(whole, Array) else size).value

    def _end_of(self, address: Address) -> Term:
        if address.end is not None:
            return self.builder.term(address.end)
        words = address_of(address.root)
        unit = 1 if isinstance(words.target, Buffer) else words.target.element.size
        return self.builder.term(self.count_of(words)) * unit

    def view(self, type: Type, buffer: Address, arguments: list[Value]) -> Address:
        """A view that does not fit is moved to the start of the buffer, and one that is too long is cut."""
        builder, viewed = self.builder, type.element
        available = builder.term(self.count_of(buffer))
        least = (
            viewed.members[-1].offset + viewed.members[-1].type.size
            if isinstance(viewed, Struct) and not viewed.is_sized
            else viewed.size
        )
        offset = builder.term(arguments[0]) & -viewed.alignment
        if self.target.checks_bounds:
            room = available - available.apply(ops.MIN, least)
            offset = offset.apply(ops.LESS_EQUAL, room).choose(offset, 0)
        size = available - offset
        if len(arguments) > 1:
            size = size.apply(ops.MIN, builder.term(arguments[1]))
        return flat_address(type, viewed, buffer.root, offset.value, (offset + size.apply(ops.MAX, least)).value)

    def _is_whole(self, address: Address, writing: bool) -> bool:
        """Whether one instruction can move the target. In a buffer, it would have to touch padding or convert."""
        pointer, type = address.type, address.target
        assert isinstance(pointer, Pointer)
        if isinstance(type, (Scalar, Vector)) or (not pointer.space.is_buffer and address.offset is None):
            return True
        if address.offset is None and (self.target.spares_padding if writing else self.target.has_aggregates):
            return True
        return isinstance(type, Matrix) and address.offset is None and not (writing and type.element.count == 3)

    def read(self, address: Address) -> Value:
        builder, type = self.builder, address.target
        if self._is_whole(address, False):
            return (
                builder.load(builder.access(address.root, address.indices))
                if address.offset is None
                else read_flat(self, builder, address)
            )
        if not isinstance(type, Array) or type.count <= MAX_UNROLLED:
            return builder.emit(
                ops.CONSTRUCT, type, [self.read(step(builder, address, u32(index))) for index in range(type.count)]
            )
        copy = address_of(builder.variable(zero(type)))
        self._copy_elements(address, copy)
        return self.read(copy)

    def write(self, address: Address, value: Value) -> None:
        builder, type = self.builder, address.target
        if self._is_whole(address, True):
            if address.offset is None:
                builder.store(builder.access(address.root, address.indices), value)
            else:
                write_flat(self, builder, address, value)
        elif isinstance(type, Array) and type.count > MAX_UNROLLED:
            self._copy_elements(address_of(builder.variable(value)), address)
        else:
            for index in range(type.count):
                self.write(step(builder, address, u32(index)), self.emit(ops.EXTRACT, type.part(index), [value], index))

    def _copy_elements(self, source: Address, destination: Address) -> None:
        def copy(index: Value) -> None:
            self.write(step(self.builder, destination, index), self.read(step(self.builder, source, index)))

        self.for_each(u32(0), u32(source.target.count), u32(1), copy)
