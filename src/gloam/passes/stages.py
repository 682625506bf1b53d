"""What an entry point does before and after its own code: inputs, outputs, and zeroing workgroup memory."""

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, u32, zero
from gloam.core.terms import Term
from gloam.core.types import INPUT, OUTPUT, U32, VOID, WORKGROUP, AddressSpace, Array, Atomic, Struct, Value, vector
from gloam.ir.module import EntryPoint, Global, Instruction, Varying
from gloam.passes.addresses import Address, step
from gloam.passes.lowering import Lowering
from gloam.passes.output import address_of

ANY_ELEMENT: Final = Value(U32, -1, "")


class Stage:
    """`entry` is the new entry point, whose inputs and outputs are variables, listed in its `globals`."""

    def __init__(self, lowering: Lowering, old: EntryPoint) -> None:
        self.lowering = lowering
        self.builder = lowering.builder
        self.old = old
        self.entry = EntryPoint(old.name, old.stage, self.builder.function)
        self.entry.workgroup_size, self.entry.subgroup_size = old.workgroup_size, old.subgroup_size
        self.entry.preamble = old.preamble
        self.builtins: dict[str, Term] = {}
        self.outputs = [self._variable(varying, OUTPUT) for varying in old.outputs]

    def _variable(self, varying: Varying, space: AddressSpace) -> Global:
        module = self.lowering.output.module
        name = varying.name or varying.builtin or "result"
        variable = Global(module.types, name, space, varying.type, space.access, self.old.function.span)
        variable.varying = varying
        (self.entry.inputs if space is INPUT else self.entry.outputs).append(varying)
        self.entry.globals.append(variable)
        module.globals.append(variable)
        return variable

    def arguments(self) -> list[Value]:
        """The values of the old function's parameters."""
        parameters = self.old.function.body.parameters
        parts: list[list[Value]] = [[] for _ in parameters]
        for varying in self.old.inputs:
            parts[varying.parameter].append(self._input(varying).value)
        return [
            self.builder.emit(ops.CONSTRUCT, parameter.type, values)
            if isinstance(parameter.type, Struct)
            else values[0]
            for parameter, values in zip(parameters, parts)
        ]

    def _input(self, varying: Varying) -> Term:
        name = varying.builtin
        if name == "workgroup_index":
            return self._linear("workgroup_id", self._builtin("num_workgroups", 3).parts())
        if name == "global_invocation_index":
            counts = zip(self._builtin("num_workgroups", 3).parts(), self._sizes(), strict=True)
            return self._linear("global_invocation_id", [count * size for count, size in counts])
        if name not in self.builtins or not name:
            self.builtins[name] = self.builder.term(self.builder.load(self._variable(varying, INPUT)))
        return self.builtins[name]

    def _builtin(self, name: str, count: int) -> Term:
        varying = Varying(name, vector(U32, count))
        varying.builtin = name
        return self._input(varying)

    def _linear(self, name: str, extent: list[Term]) -> Term:
        x, y, z = self._builtin(name, 3).parts()
        return x + extent[0] * (y + extent[1] * z)

    def _sizes(self) -> list[Term]:
        return [self.builder.term(self.lowering.outer_value(size)).convert(U32) for size in self.old.workgroup_size]

    def finish(self, result: Value | None) -> None:
        builder = self.builder
        for variable, varying in zip(self.outputs, self.old.outputs):
            assert result is not None
            builder.store(variable, result if varying.member < 0 else self._member(result, varying.member))
        discarded = self.lowering.discarded
        if discarded is not None:
            builder.begin_if(builder.load(discarded))
            builder.append(ops.KILL, VOID, [])
            builder.reachable = False
            builder.end()
        builder.append(ops.RETURN, VOID, [])

    def _member(self, whole: Value, index: int) -> Value:
        """Looks past the assignments to other members, so that the struct itself is seldom needed."""
        while isinstance(whole, Instruction) and whole.op is ops.INSERT and whole.immediate != index:
            whole = whole.operands[0]
        return self.builder.extract(whole, index)

    def keep_resources(self) -> None:
        """Lists among the globals even those that only dropped code uses, since they shape a WebGPU pipeline."""
        for old in self.old.globals:
            if old.binding >= 0:
                used = self.lowering.outer_value(old)
                variable = used.root if isinstance(used, Address) else used
                assert isinstance(variable, Global)
                self.entry.globals.append(variable)

    def zero_workgroup_memory(self) -> None:
        shared = [variable for variable in self.old.globals if variable.space is WORKGROUP]
        for variable in shared:
            address = self.lowering.outer_value(variable)
            assert isinstance(address, Address)
            self._zero(address_of(address.root), [])
        if shared:
            self.builder.append(ops.BARRIER, VOID, [], ops.WORKGROUP_MEMORY)

    def _zero(self, address: Address, counts: list[Term]) -> None:
        """Zeroes a part in every element of the arrays around it, which have `counts`; the invocations share the work.

        In `address`, the index into each of those arrays is a placeholder.
        """
        builder, type = self.builder, address.target
        if isinstance(type, Array):
            self._zero(step(builder, address, ANY_ELEMENT), counts + [builder.term(self.lowering.count_of(address))])
        elif isinstance(type, Struct) and (type.has_array or type.has_atomic):
            for index in range(type.count):
                self._zero(step(builder, address, u32(index)), counts)
        else:
            self._zero_all(address, counts)

    def _zero_all(self, address: Address, counts: list[Term]) -> None:
        builder = self.builder
        total = builder.term(u32(1))
        for count in counts:
            total = total * count
        x, y, z = self._sizes()
        first, stride = self._builtin("local_invocation_index", 1).value, (x * y * z).value
        if isinstance(total.value, Constant) and isinstance(stride, Constant) and total.value.integer <= stride.integer:
            builder.begin_if(builder.apply(ops.LESS, [first, total.value]))
            self._zero_one(address, counts, first)
            builder.end()
        else:
            self.lowering.for_each(first, total.value, stride, lambda number: self._zero_one(address, counts, number))

    def _zero_one(self, address: Address, counts: list[Term], number: Value) -> None:
        builder = self.builder
        rest = builder.term(number)
        elements = []
        for count in reversed(counts[1:]):
            elements.append(rest.apply(ops.REMAINDER, count).value)
            rest = rest / count
        elements.append(rest.value)
        pointer = builder.access(
            address.root, [elements.pop() if index is ANY_ELEMENT else index for index in address.indices]
        )
        type = address.target
        builder.append(
            ops.ATOMIC_STORE if isinstance(type, Atomic) else ops.STORE,
            VOID,
            [pointer, zero(type.element if isinstance(type, Atomic) else type)],
        )
