"""Copies functions of one shader into the module of another, so that one language can call another.

Types are interned again and spans are moved. What is known by one name in the shader, however often it is lowered,
is copied once, so that all the functions that are linked share their callees, variables and structs.
"""

from __future__ import annotations

from collections.abc import Callable

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.types import Array, Member, Pointer, Struct, Type, Value
from gloam.ir.module import Block, Call, Construct, Function, Global, Instruction, Module, Parameter
from gloam.ir.reach import functions_reached, globals_reached, instructions_in
from gloam.source.files import LENGTH_BITS


class Linked:
    """A function in its new module, with the variables and the operations that it and its callees use."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.globals = globals_reached(function)
        self.ops = {each.op for callee in functions_reached([function]) for each in instructions_in(callee.body)}


class Linker:
    """For the functions of one shader, whose overrides must be frozen."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.shift = -1
        self.linked: dict[str, Linked] = {}
        self.functions: dict[tuple[object, ...], Function] = {}
        self.copies: dict[Function, Function] = {}
        self.globals: dict[str, Global] = {}
        self.structs: dict[str, Struct] = {}
        self.values: list[Value | None] = []  # By id, for the function that is being copied.

    def link(self, name: str, lower: Callable[[], Module]) -> Linked:
        """`lower` gives a module whose last function is the one that is wanted."""
        if name not in self.linked:
            source = lower()
            self.module.is_precise |= source.is_precise
            if self.shift < 0:
                self.shift = self.module.sources.end - 1 << LENGTH_BITS
                for file in source.sources.files:
                    self.module.sources.add(file.path, file.data)
            for function in source.functions:
                key = (function.name, function.span, *[each.type.name for each in function.body.parameters])
                if key not in self.functions:
                    self.functions[key] = self._function(function)
                self.copies[function] = self.functions[key]
            self.linked[name] = Linked(self.copies[source.functions[-1]])
        return self.linked[name]

    def _span(self, span: int) -> int:
        return span and span + self.shift

    def _type(self, type: Type) -> Type:
        types = self.module.types
        if isinstance(type, Pointer):
            return types.pointer(type.space, self._type(type.element), type.access)
        if isinstance(type, Array):
            return types.array(self._type(type.element), type.count, None, type.stride)
        if not isinstance(type, Struct) or type.name.startswith("__"):  # The results of built-ins are shared.
            return type
        if type.name not in self.structs:
            members = [
                Member(each.name, self._type(each.type), each.offset, each.matrix_stride) for each in type.members
            ]
            self.structs[type.name] = Struct(type.name, members, type.size, type.alignment)
        return self.structs[type.name]

    def _value(self, value: Value) -> Value:
        if isinstance(value, Constant):
            return self._constant(value)
        if isinstance(value, Global):
            return self.globals.get(value.name) or self.globals.setdefault(value.name, self._global(value))
        copy = self.values[value.id]
        assert copy is not None
        return copy

    def _constant(self, constant: Constant) -> Constant:
        if not isinstance(constant.type, (Array, Struct)):
            return constant
        return Constant(self._type(constant.type), 0, 0.0, [self._constant(part) for part in constant.parts])

    def _global(self, old: Global) -> Global:
        new = Global(
            self.module.types, old.name, old.space, self._type(old.store_type), old.access, self._span(old.span)
        )
        new.group, new.binding = old.group, old.binding
        new.initializer = None if old.initializer is None else self._value(old.initializer)
        return new

    def _function(self, old: Function) -> Function:
        new = Function(old.name, self._type(old.result), self._span(old.span))
        new.value_count = old.value_count
        self.values = [None] * old.value_count
        new.body = self._block(old.body)
        return new

    def _parameters(self, olds: list[Parameter]) -> list[Parameter]:
        news = [Parameter(self._type(old.type), old.id, old.name) for old in olds]
        for new in news:
            self.values[new.id] = new
        return news

    def _block(self, old: Block) -> Block:
        new = Block()
        new.cases, new.is_default, new.parameters = old.cases, old.is_default, self._parameters(old.parameters)
        for instruction in old.instructions:
            copy = self.values[instruction.id] = self._instruction(instruction)
            copy.name = instruction.name
            new.instructions.append(copy)
        return new

    def _instruction(self, old: Instruction) -> Instruction:
        operands, span = [self._value(operand) for operand in old.operands], self._span(old.span)
        if isinstance(old, Call):
            return Call(old.id, self.copies[old.callee], operands, span)
        if not isinstance(old, Construct):
            assert old.op is not ops.RAW
            return Instruction(old.id, old.op, self._type(old.type), operands, old.immediate, span)
        construct = Construct(old.id, old.op, operands, old.immediate, span)
        construct.blocks = [self._block(block) for block in old.blocks]
        construct.results = self._parameters(old.results)
        return construct
