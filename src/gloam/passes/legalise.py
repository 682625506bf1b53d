"""Rebuilds a module so that a writer has only to spell it.

Afterwards:
- dead code is gone, operations that the target lacks are expanded, and the rest are guarded;
- each ACCESS starts at a variable or a parameter and stays in bounds;
- buffers are read and written a vector or a matrix at a time;
- a function takes no handles, and pointers only to whole local variables: it is copied for each way of calling it;
- entry points take and return nothing, and start by computing derived overrides and zeroing workgroup memory;
- `Module.derived` and the prelude remain only for the sizes of workgroups and arrays.

`Target` says which of these a target does for itself.
"""

from __future__ import annotations

from gloam.core import ops
from gloam.core.constants import FALSE, Constant, Override
from gloam.core.textures import is_handle
from gloam.core.types import BOOL, FUNCTION, U32, VOID, Pointer, Struct, Type, Value
from gloam.ir.flow import named
from gloam.ir.module import (
    Block,
    Call,
    Construct,
    EntryPoint,
    Function,
    Global,
    Instruction,
    Module,
    Parameter,
    jump_target,
)
from gloam.ir.raw import Raw
from gloam.ir.reach import callees_first, functions_reached
from gloam.passes.addresses import Address
from gloam.passes.liveness import Liveness
from gloam.passes.lowering import UNTOUCHED, Lowering
from gloam.passes.output import Output, address_of
from gloam.passes.stages import Stage
from gloam.passes.target import Target
from gloam.passes.zero_tests import disguised
from gloam.source.limits import MAX_PARAMETERS
from gloam.source.report import Reporter


def legalise(module: Module, target: Target, debug: bool = False) -> Module:
    """Only what the entry points reach is kept. With `debug`, so is every instruction of that.

    A module without entry points keeps each function that takes nothing but values and pointers to local variables.
    """
    return Legaliser(module, target, debug).run()


class Legaliser:
    def __init__(self, source: Module, target: Target, debug: bool) -> None:
        self.source = source
        self.debug = debug
        self.output = Output(source, target)
        self.liveness = {function: Liveness(function, debug) for function in source.functions}
        self.discarding = {function for function, found in self.liveness.items() if found.discards}
        self.discarded: Global | None = None
        self.copies: dict[tuple[object, ...], Function] = {}
        self.callees: dict[Function, list[Function]] = {}
        self.pending: list[Copier] = []

    def run(self) -> Module:
        output = self.output
        output.module.entry_points = [self._entry_point(entry) for entry in self.source.entry_points]
        roots = [entry.function for entry in output.module.entry_points] or self._library()
        while self.pending:
            copier = self.pending.pop()
            copier.block(copier.source.body)
        output.module.functions = callees_first(roots, lambda function: self.callees[function])
        return output.module

    def _library(self) -> list[Function]:
        for override in [] if self.output.target.derives_overrides else self.source.derived:
            message = "with no entry point, nothing can compute this; give values to its overrides"
            Reporter(self.source.sources).stop(override.span, "override", message)
        roots = []
        for function in self.source.functions:
            parameters: list[Value] = list(function.body.parameters)
            if all(_is_local(each.type) for each in parameters):
                arguments = [address_of(each) if isinstance(each.type, Pointer) else each for each in parameters]
                roots.append(self.specialised(function, arguments, self._discard_flag(function))[0])
        return roots

    def _start(self, source: Function, function: Function, discarded: Global | None) -> Copier:
        self.callees[function] = []
        lowering = Lowering(self.output, function, not self.debug, discarded)
        self.pending.append(Copier(self, source, lowering, self.liveness[source]))
        return self.pending[-1]

    def _entry_point(self, entry: EntryPoint) -> EntryPoint:
        function = Function(entry.function.name, VOID, entry.function.span)
        copier = self._start(entry.function, function, self._discard_flag(entry.function))
        copier.stage = stage = Stage(copier.lowering, entry)
        self._run_prelude(copier.lowering, entry)
        for parameter, argument in zip(entry.function.body.parameters, stage.arguments()):
            copier.values[parameter.id] = argument
        if self.output.target.infers_layouts:
            stage.keep_resources()
        if not self.output.target.zeroes_memory:
            stage.zero_workgroup_memory()
        return stage.entry

    def _discard_flag(self, root: Function) -> Global | None:
        """The variable that stands in for demotion, if the target and what this root reaches need one."""
        if self.output.target.demotes or not self.discarding or self.discarding.isdisjoint(functions_reached([root])):
            return None
        self.discarded = self.discarded or self.output.private("discarded", BOOL, FALSE)
        return self.discarded

    def _run_prelude(self, lowering: Lowering, entry: EntryPoint) -> None:
        source = self.source
        if not source.prelude.value_count and not source.overrides:
            return
        copier = Copier(self, source.prelude, lowering, Liveness(source.prelude, True))
        copier.block(source.prelude.body)
        if not self.output.target.derives_overrides:
            for override in source.derived:
                lowering.builder.store(self.output.private_for(override), copier.value(override))
        for variable in entry.globals:
            if variable.initializer is not None and not isinstance(variable.initializer, Constant):
                lowering.emit(ops.STORE, VOID, [copier.value(variable), copier.value(variable.initializer)])

    def specialised(
        self, callee: Function, arguments: list[Value], discarded: Global | None
    ) -> tuple[Function, list[Value]]:
        """The copy of a function that suits these arguments, and what to pass to it."""
        key: list[object] = [callee, discarded]
        passed: list[Value] = []
        for argument in arguments:
            if isinstance(argument, Address):
                key.append(_shape(argument))
                passed += _varying_parts(argument)
            elif is_handle(argument.type):
                key.append(argument)
            else:
                passed.append(argument)
        function = self.copies.get(tuple(key))
        if function is None:
            if len(passed) > MAX_PARAMETERS:
                message = (
                    f"with the indices in its pointers, `{callee.name}` takes more than {MAX_PARAMETERS} arguments"
                )
                Reporter(self.source.sources).stop(callee.span, "limit", message)
            function = self.copies[tuple(key)] = Function(callee.name, callee.result, callee.span)
            copier = self._start(callee, function, discarded)
            for parameter, argument in zip(callee.body.parameters, arguments):
                copier.values[parameter.id] = copier.receive(parameter, argument)
        return function, passed


def _is_local(type: Type) -> bool:
    return type.space is FUNCTION if isinstance(type, Pointer) else not is_handle(type)


def _path(address: Address) -> list[tuple[Value, bool]]:
    """Each index, and whether it selects a member, and so must be a constant."""
    path = []
    type = address.root.type.element
    for index in address.indices:
        path.append((index, isinstance(type, Struct)))
        type = type.part(index.integer) if isinstance(index, Constant) else type.element
    return path


def _shape(address: Address) -> tuple[object, ...]:
    """All about an address that a copy of a function builds in."""
    root = address.root
    steps = [index.integer if isinstance(index, Constant) and fixed else index.type for index, fixed in _path(address)]
    return (root if isinstance(root, Global) else root.type, address.end is None, address.matrix_stride, *steps)


def _varying_parts(address: Address) -> list[Value]:
    """The parts of an address that a callee takes as parameters."""
    parts = [] if isinstance(address.root, Global) else [address.root]
    parts += [index for index, fixed in _path(address) if not fixed]
    return parts + [each for each in (address.offset, address.end) if each is not None]


class Copier:
    """Copies the live part of one function through a Lowering."""

    def __init__(self, legaliser: Legaliser, source: Function, lowering: Lowering, liveness: Liveness) -> None:
        self.legaliser = legaliser
        self.source = source
        self.lowering = lowering
        self.builder = lowering.builder
        self.liveness = liveness
        self.values: list[Value] = [FALSE] * source.value_count
        self.around: list[Construct] = []
        self.stage: Stage | None = None

    def receive(self, parameter: Parameter, argument: Value) -> Value:
        """What a parameter is in this copy, for arguments like this one."""
        builder, name = self.builder, parameter.name
        if not isinstance(argument, Address):
            return argument if is_handle(argument.type) else builder.add_parameter(parameter.type, name)
        root = argument.root if isinstance(argument.root, Global) else builder.add_parameter(argument.root.type, name)
        indices = [
            index if fixed else builder.add_parameter(index.type, f"{name}_index") for index, fixed in _path(argument)
        ]
        address = Address(argument.type, argument.target, root, indices)
        address.offset = None if argument.offset is None else builder.add_parameter(U32, f"{name}_offset")
        address.end = None if argument.end is None else builder.add_parameter(U32, f"{name}_end")
        address.matrix_stride = argument.matrix_stride
        return address

    def value(self, old: Value) -> Value:
        if old.id >= 0:
            return self.values[old.id]
        if isinstance(old, Constant):
            return old
        module = self.legaliser.source
        if self.source is module.prelude and not self.lowering.target.derives_overrides:
            while isinstance(old, Override) and old in module.derived:
                old = module.derived[old]
        return self.values[old.id] if old.id >= 0 else self.lowering.outer_value(old)

    def block(self, block: Block) -> None:
        for instruction in block.instructions:
            op = instruction.op
            if not self.liveness.is_live(instruction) and op.effect != ops.JUMPS:
                continue
            self.builder.span = instruction.span
            if isinstance(instruction, Construct):
                self._construct(instruction)
            elif op.effect == ops.JUMPS or op is ops.BREAK_IF:
                self._jump(instruction)
            else:
                operands = [self.value(operand) for operand in instruction.operands]
                if self.lowering.target.is_llvmpipe:
                    operands = disguised(self.builder, op, instruction.type, operands)
                if isinstance(instruction, Call):
                    callee, passed = self.legaliser.specialised(instruction.callee, operands, self.lowering.discarded)
                    self.legaliser.callees[self.builder.function].append(callee)
                    value: Value = self.builder.call(callee, passed)
                elif isinstance(instruction, Raw):
                    value = self.lowering.raw(instruction, operands)
                elif UNTOUCHED[op.index] and instruction.type.depth < 2:  # It is already as simple as it can be.
                    value = self.builder.append(op, instruction.type, operands, instruction.immediate)
                else:
                    value = self.lowering.emit(op, instruction.type, operands, instruction.immediate)
                if instruction.name:
                    named(value.root if isinstance(value, Address) else value, instruction.name)
                self.values[instruction.id] = value

    def _construct(self, old: Construct) -> None:
        builder = self.builder
        operands = self._passed(old, old.blocks[0].parameters) if old.op is ops.LOOP else [self.value(old.operands[0])]
        if self.lowering.target.is_llvmpipe:
            operands = disguised(builder, old.op, old.type, operands)
        new = builder.construct(old.op, operands, old.immediate)
        self.around.append(old)
        for old_block in old.blocks:
            block = builder.open_block(new)
            block.cases, block.is_default = old_block.cases, old_block.is_default
            block.parameters = self._parameters(old_block.parameters)
            self.block(old_block)
            builder.close_block()
        self.around.pop()
        new.results = self._parameters(old.results)

    def _parameters(self, olds: list[Parameter]) -> list[Parameter]:
        kept = []
        for old in olds:
            if self.liveness.is_live(old):
                kept.append(self.builder.parameter(old.type, old.name))
                self.values[old.id] = kept[-1]
        return kept

    def _passed(self, jump: Instruction, targets: list[Parameter]) -> list[Value]:
        return [
            self.value(jump.operands[index]) for index, target in enumerate(targets) if self.liveness.is_live(target)
        ]

    def _jump(self, jump: Instruction) -> None:
        op = jump.op
        if op is ops.RETURN or op is ops.UNREACHABLE or op is ops.KILL:
            operands = [self.value(operand) for operand in jump.operands]
            if op is ops.RETURN and self.stage is not None:
                self.stage.finish(operands[0] if operands else None)
                return
        else:
            operands = self._passed(jump, jump_target(op, self.around)) if jump.operands else []
            if op is ops.BREAK_IF:
                operands.append(self.value(jump.operands[-1]))
        self.builder.append(op, VOID, operands)
