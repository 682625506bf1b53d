"""Emits one operation at a time in a form that the target has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from gloam.core import ops, textures
from gloam.core.constants import TRUE, Constant, Override, is_filled_with, u32, zero
from gloam.core.expansions import EXPANSIONS, by_columns, expand
from gloam.core.layout import round_up
from gloam.core.ops import Op
from gloam.core.terms import Emitter, Term
from gloam.core.textures import OR_ZERO, TextureOperands
from gloam.core.types import (
    BOOL,
    IMMEDIATE,
    PRIVATE,
    READ_WRITE,
    STORAGE,
    U32,
    UNIFORM,
    VOID,
    Array,
    Atomic,
    Buffer,
    Matrix,
    Pointer,
    Scalar,
    Struct,
    Type,
    Value,
    Vector,
)
from gloam.ir.builder import clamped_index
from gloam.ir.flow import FlowBuilder
from gloam.ir.module import WRITTEN_AS_FOR, Function, Global, Module
from gloam.ir.raw import Raw
from gloam.passes.addresses import (
    UNIFORM_WORDS,
    Address,
    bitcast,
    flat_address,
    pointer_to,
    read_flat,
    step,
    write_flat,
)
from gloam.passes.guards import FOR_INTEGERS, GUARDS, below, load_texel
from gloam.passes.target import Target
from gloam.source.files import NOWHERE
from gloam.source.limits import MAX_INSTRUCTIONS
from gloam.source.report import Reporter

MAX_UNROLLED: Final = 8  # A longer array is copied by a loop.
GUARDED: Final = [op in GUARDS for op in ops.ALL]
EXPANDABLE: Final = [op in EXPANSIONS for op in ops.ALL]
# What every target takes as it is, on scalars and vectors.
UNTOUCHED: Final = [
    (op.real is not None or op is ops.CONSTRUCT or op is ops.INSERT) and op not in GUARDS and op not in EXPANSIONS
    for op in ops.ALL
]


class Output:
    """The module being made. Its variables are made when they are first used."""

    def __init__(self, source: Module, target: Target) -> None:
        self.source = source
        self.target = target
        self.module = Module(source.sources, source.types)
        self.module.overrides, self.module.derived, self.module.prelude = (
            source.overrides,
            source.derived,
            source.prelude,
        )
        self.globals: dict[Global, Value] = {}
        self.privates: dict[Value, Global] = {}  # For derived overrides, and for constants that are indexed.
        self.finished_instructions = 0

    def variable(self, old: Global) -> Value:
        """An address, or a handle."""
        known = self.globals.get(old)
        if known is not None:
            return known
        words = self._words_for(old)
        new = Global(self.module.types, old.name, old.space, words or old.store_type, old.access, old.span)
        new.group, new.binding = old.group, old.binding
        new.initializer = old.initializer if isinstance(old.initializer, Constant) else None
        self.module.globals.append(new)
        if not isinstance(old.type, Pointer):
            known = new
        else:
            known = address_of(new) if words is None else flat_address(old.type, old.store_type, new, u32(0), None)
        if old.sampler is not None:
            sampler = self.variable(old.sampler)
            assert isinstance(sampler, Global)
            new.sampler = sampler
        self.globals[old] = known
        return known

    def _words_for(self, variable: Global) -> Type | None:
        type, types = variable.store_type, self.module.types
        if not isinstance(type, Buffer) and (not variable.space.is_buffer or self.target.lays_out(variable)):
            return None
        if variable.space is STORAGE and self.target.addresses_bytes:
            return types.buffer(U32, type.size if type.is_sized else 0)
        if variable.space is UNIFORM or variable.space is IMMEDIATE:
            return types.array(UNIFORM_WORDS, round_up(type.size, 16) // 16)
        if not isinstance(type, Buffer):
            return types.array(U32, type.size // 4 if type.is_sized else 0)
        if type.length is not None:
            message = f"the size of `{variable.name}` cannot be left open"
            Reporter(self.source.sources).stop(variable.span, "override", f"{message}; give values to its overrides")
        return types.array(type.element, type.count // type.element.size)

    def private(self, name: str, type: Type, initializer: Constant | None = None) -> Global:
        variable = Global(self.module.types, name, PRIVATE, type, READ_WRITE, NOWHERE)
        variable.initializer = initializer
        self.module.globals.append(variable)
        return variable

    def private_for(self, value: Value) -> Global:
        if value not in self.privates:
            self.privates[value] = self.private(value.name, value.type, value if isinstance(value, Constant) else None)
        return self.privates[value]


def address_of(pointer: Value) -> Address:
    return Address(pointer.type, pointer.type.element, pointer, [])


class Lowering(Emitter):
    """Its operands are values of the new function, with an Address for each pointer.

    With `discarded`, a discard sets that flag, and whatever others could see is done only while it is clear.
    """

    def __init__(self, output: Output, function: Function, reuse: bool, discarded: Global | None) -> None:
        self.output = output
        self.discarded = discarded
        self.target = output.target
        self.builder = FlowBuilder(output.module.types, function)
        self.builder.reuse = reuse

    def emit(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Value:
        builder = self.builder
        first = operands[0] if operands else TRUE
        if EXPANDABLE[op.index] and self.target.lacks(op, operands):
            return expand(self, op, type, operands)
        if isinstance(first, Address):
            return self._on_memory(op, type, first, operands)
        if isinstance(type, Matrix) and (op.real is not None or op is ops.CONVERT) and self.target.lacks(op, operands):
            return by_columns(self, op, type, operands)
        if op is ops.BITCAST and not self.target.regroups_bits:
            return bitcast(Term(builder, first), type).value
        if GUARDED[op.index] and not self.target.is_wgsl and (type.is_integer or op not in FOR_INTEGERS):
            result: Term = GUARDS[op](type, *[Term(Unguarded(self), operand) for operand in operands])
            return result.value
        if op is ops.EXTRACT and first.name and first.id >= 0 and self.target.has_aggregates:
            return builder.append(op, type, operands, immediate)  # Looking through it would lose its name.
        if op is ops.VARIABLE:
            return address_of(builder.append(op, type, operands))
        if op is ops.INDEX:
            return self._index(first, operands[1])
        if op is ops.TEXTURE_LOAD and (self.target.checks_bounds or (self.target.is_wgsl and immediate & OR_ZERO)):
            return load_texel(builder, type, operands, immediate, self.target.counts_levels)
        if op is ops.TEXTURE_SAMPLE and immediate & textures.WITH_BIAS and not self.target.is_wgsl:
            position = TextureOperands(operands, immediate).position(textures.WITH_BIAS)
            operands[position] = builder.term(operands[position]).apply(ops.CLAMP, -16.0, 15.99).value
        elif op is ops.TEXTURE_STORE:
            return self._unless_discarded(type, lambda: builder.emit(op, type, operands, immediate))
        elif op is ops.DISCARD and self.discarded is not None:
            return builder.append(ops.STORE, VOID, [self.discarded, TRUE])
        return builder.emit(op, type, operands, immediate)

    def raw(self, old: Raw, operands: list[Value]) -> Value:
        builder = self.builder
        is_flat = any(isinstance(each, Address) and each.offset is not None for each in operands)
        if is_flat or not self.target.takes_raw:
            problem = "cannot point into this uniform" if self.target.takes_raw else "can only be compiled to SPIR-V"
            Reporter(self.output.source.sources).stop(old.span, "spirv-only", f"{old.form.name} {problem}")
        operands = [builder.access(each.root, each.indices) if isinstance(each, Address) else each for each in operands]
        builder.block.instructions.append(Raw(builder.new_id(), old.form, old.type, operands))
        return builder.block.instructions[-1]

    def outer_value(self, value: Value) -> Value:
        """What a value that is not a function's own has become."""
        if isinstance(value, Global):
            return self.output.variable(value)
        if isinstance(value, Override) and value in self.output.source.derived and not self.target.is_wgsl:
            return self.builder.load(self.output.private_for(value))
        return value

    def check_size(self) -> None:
        if self.output.finished_instructions + self.builder.function.value_count > MAX_INSTRUCTIONS:
            message = f"the output would have more than {MAX_INSTRUCTIONS} instructions"
            Reporter(self.output.source.sources).stop(self.builder.span, "limit", message)

    def for_each(self, first: Value, end: Value, stride: Value, body: Callable[[Value], None]) -> None:
        builder = self.builder
        counter = builder.declare("index", first)
        builder.begin_loop([counter], WRITTEN_AS_FOR)
        builder.break_if(builder.apply(ops.GREATER_EQUAL, [builder.read(counter), end]))
        body(builder.read(counter))
        builder.begin_continuing()
        builder.write(counter, builder.apply(ops.ADD, [builder.read(counter), stride]))
        builder.end()

    def _unless_discarded(self, type: Type, act: Callable[[], Value]) -> Value:
        builder, flag = self.builder, self.discarded
        if flag is None:
            return act()
        result = builder.declare("", zero(type))
        builder.begin_if(builder.emit(ops.NOT, BOOL, [builder.load(flag)]))
        value = act()
        if type is not VOID:
            builder.write(result, value)
        builder.end()
        return builder.read(result)

    def _index(self, composite: Value, index: Value) -> Value:
        builder = self.builder
        if isinstance(composite.type, Vector) or isinstance(index, Constant) or self.target.has_aggregates:
            checked = (
                below(builder.term(index), builder.term(u32(composite.type.count))).value
                if self.target.checks_bounds
                else index
            )
            return builder.index(composite, checked)
        home = self.output.private_for(composite) if isinstance(composite, Constant) else builder.variable(composite)
        return self.read(self._access(address_of(home), index))

    def _on_memory(self, op: Op, type: Type, address: Address, operands: list[Value]) -> Value:
        if op is ops.LOAD:  # Only the expansion of a UNIFORM_LOAD gives an atomic to a LOAD.
            is_atomic = isinstance(address.target, Atomic)
            return self._change(ops.ATOMIC_LOAD, type, address, operands) if is_atomic else self.read(address)
        if op is ops.ACCESS:
            for position in range(1, len(operands)):
                address = self._access(address, operands[position])
            return address
        if op is ops.ARRAY_LENGTH:
            return self.count_of(address)
        if op is ops.BUFFER_VIEW:
            return self._view(type, address, operands[1:])
        pointer = address.type
        if (
            self.discarded is not None
            and isinstance(pointer, Pointer)
            and pointer.space is STORAGE
            and op is not ops.ATOMIC_LOAD
        ):
            return self._unless_discarded(type, lambda: self._change(op, type, address, operands))
        return self._change(op, type, address, operands)

    def _change(self, op: Op, type: Type, address: Address, operands: list[Value]) -> Value:
        if op is ops.STORE:
            self.write(address, operands[1])
            return operands[1]
        return self.builder.emit(op, type, [pointer_to(self.builder, address)] + operands[1:])

    def _access(self, address: Address, index: Value) -> Address:
        builder, whole = self.builder, address.target
        if isinstance(index, Constant) and whole.count:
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

    def _view(self, type: Type, buffer: Address, arguments: list[Value]) -> Address:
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
        if address.offset is None and (self.target.is_wgsl if writing else self.target.has_aggregates):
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
        self.check_size()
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
            self.check_size()
            for index in range(type.count):
                self.write(step(builder, address, u32(index)), self.emit(ops.EXTRACT, type.part(index), [value], index))

    def _copy_elements(self, source: Address, destination: Address) -> None:
        def copy(index: Value) -> None:
            self.write(step(self.builder, destination, index), self.read(step(self.builder, source, index)))

        self.for_each(u32(0), u32(source.target.count), u32(1), copy)


class Unguarded(Emitter):
    """For the formulas of guards, whose operands are already safe."""

    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering

    def emit(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Value:
        return (self.lowering.builder if GUARDED[op.index] else self.lowering).emit(op, type, operands, immediate)
