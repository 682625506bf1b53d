"""Emits one operation at a time in a form that the target has."""

from __future__ import annotations

from typing import Final

from gloam.core import ops, textures
from gloam.core.constants import TRUE, Constant, u32
from gloam.core.expansions import EXPANSIONS, by_columns, expand
from gloam.core.ops import Op
from gloam.core.terms import Emitter, Term, by_formula
from gloam.core.textures import OR_ZERO, TextureOperands
from gloam.core.types import BOOL, STORAGE, VOID, Atomic, Matrix, Pointer, Type, Value, Vector
from gloam.ir.module import Function, Global
from gloam.ir.raw import Raw
from gloam.passes.addresses import Address, bitcast, pointer_to
from gloam.passes.guards import FOR_INTEGERS, GUARDS, below, load_texel
from gloam.passes.memory import Memory
from gloam.passes.output import Output, address_of
from gloam.source.report import Reporter

GUARDED: Final = [op in GUARDS for op in ops.ALL]
EXPANDABLE: Final = [op in EXPANSIONS for op in ops.ALL]
# What every target takes as it is, on scalars and vectors.
UNTOUCHED: Final = [
    (op.real is not None or op is ops.CONSTRUCT or op is ops.INSERT) and op not in GUARDS and op not in EXPANSIONS
    for op in ops.ALL
]


class Lowering(Memory):
    """Its operands are values of the new function, with an Address for each pointer.

    With `discarded`, a discard sets that flag, and whatever others could see is done only while it is clear.
    """

    def __init__(self, output: Output, function: Function, reuse: bool, discarded: Global | None) -> None:
        super().__init__(output, function, reuse)
        self.discarded = discarded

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
        if GUARDED[op.index] and not self.target.guards_operations and (type.is_integer or op not in FOR_INTEGERS):
            return by_formula(Unguarded(self), GUARDS[op], type, operands)
        if op is ops.EXTRACT and first.name and first.id >= 0 and self.target.has_aggregates:
            return builder.append(op, type, operands, immediate)  # Looking through it would lose its name.
        if op is ops.VARIABLE:
            return address_of(builder.append(op, type, operands))
        if op is ops.INDEX:
            return self._index(first, operands[1])
        if op is ops.TEXTURE_LOAD and (
            self.target.checks_bounds or (self.target.guards_operations and immediate & OR_ZERO)
        ):
            return load_texel(builder, type, operands, immediate, self.target.counts_levels)
        if op is ops.TEXTURE_SAMPLE and immediate & textures.WITH_BIAS and not self.target.guards_operations:
            position = TextureOperands(operands, immediate).position(textures.WITH_BIAS)
            operands[position] = builder.term(operands[position]).apply(ops.CLAMP, -16.0, 15.99).value
        elif op is ops.TEXTURE_STORE:
            self._begin_unless_discarded()
            return self._end_unless_discarded(builder.emit(op, type, operands, immediate), type)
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

    def _begin_unless_discarded(self) -> None:
        if self.discarded is not None:
            self.builder.begin_if(self.builder.emit(ops.NOT, BOOL, [self.builder.load(self.discarded)]))

    def _end_unless_discarded(self, value: Value, type: Type) -> Value:
        """The value that was made meanwhile, or zero."""
        if self.discarded is None:
            return value
        result = None if type is VOID else self.builder.carry_out(value)
        self.builder.end()
        return value if result is None else self.builder.read(result)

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
        return self.read(self.access(address_of(home), index))

    def _on_memory(self, op: Op, type: Type, address: Address, operands: list[Value]) -> Value:
        if op is ops.LOAD:  # Only the expansion of a UNIFORM_LOAD gives an atomic to a LOAD.
            is_atomic = isinstance(address.target, Atomic)
            return self._change(ops.ATOMIC_LOAD, type, address, operands) if is_atomic else self.read(address)
        if op is ops.ACCESS:
            for position in range(1, len(operands)):
                address = self.access(address, operands[position])
            return address
        if op is ops.ARRAY_LENGTH:
            return self.count_of(address)
        if op is ops.BUFFER_VIEW:
            return self.view(type, address, operands[1:])
        pointer = address.type
        if (
            self.discarded is not None
            and isinstance(pointer, Pointer)
            and pointer.space is STORAGE
            and op is not ops.ATOMIC_LOAD
        ):
            self._begin_unless_discarded()
            return self._end_unless_discarded(self._change(op, type, address, operands), type)
        return self._change(op, type, address, operands)

    def _change(self, op: Op, type: Type, address: Address, operands: list[Value]) -> Value:
        if op is ops.STORE:
            self.write(address, operands[1])
            return operands[1]
        return self.builder.emit(op, type, [pointer_to(self.builder, address)] + operands[1:])


class Unguarded(Emitter):
    """For the formulas of guards, whose operands are already safe."""

    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering

    def emit(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Value:
        return (self.lowering.builder if GUARDED[op.index] else self.lowering).emit(op, type, operands, immediate)
