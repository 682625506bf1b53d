"""The module that legalising makes, and what each variable of the source becomes in it."""

from __future__ import annotations

from gloam.core.constants import Constant, u32
from gloam.core.layout import round_up
from gloam.core.types import IMMEDIATE, PRIVATE, READ_WRITE, STORAGE, U32, UNIFORM, Buffer, Pointer, Type, Value
from gloam.ir.module import Global, Module
from gloam.passes.addresses import UNIFORM_WORDS, Address, flat_address
from gloam.passes.target import Target
from gloam.source.files import NOWHERE
from gloam.source.report import Reporter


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
        self.module.is_precise = source.is_precise
        self.globals: dict[Global, Value] = {}
        self.privates: dict[Value, Global] = {}  # For derived overrides, and for constants that are indexed.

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
