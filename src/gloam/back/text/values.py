"""The printer's second layer: values by name, constants, and composites made from their parts."""

from __future__ import annotations

import struct
from typing import Final

from gloam.back.text.code import ATOM, INDENT, PREFIX, Code, filled_lines
from gloam.back.text.decimals import shortest_f32
from gloam.back.text.declarations import Declarations
from gloam.back.text.dialect import Dialect
from gloam.back.text.structs import PADDING, Packing
from gloam.core.constants import Constant, filled, is_finite, same_value, zero
from gloam.core.types import BOOL, F32, U32, Array, Matrix, Scalar, Struct, Type, Value, Vector, with_scalar
from gloam.ir.module import Instruction, Module
from gloam.source.limits import MAX_ARRAY_COUNT

MAX_SPELLED_ZEROS: Final = 1024  # In bytes. More are made by a loop, where the target has no short form.


class Values(Declarations):
    def __init__(self, module: Module, dialect: Dialect, packing: Packing | None) -> None:
        super().__init__(module, dialect, packing)
        self.float_suffix = dialect.scalars[F32][1] or ""
        self.outer: dict[Value | Type, Code] = {}  # Variables, overrides, tables, and by its type a table of zeros.
        self.tables: list[str] = []  # A section of the output.
        self.table_names: dict[tuple[Type, str], str] = {}
        self.zero_makers: dict[Type, Code] = {}
        self.can_call = False  # Not at module scope, where values must be constant.
        # Of the function being written, by id.
        self.nested: list[Instruction | None] = []
        self.codes: list[Code] = []

    def value(self, value: Value) -> Code:
        """A pointer is written as the place that it points to."""
        if value.id >= 0:
            nested = self.nested[value.id]
            return self.codes[value.id] if nested is None else self.operation(nested)
        return self.constant(value) if isinstance(value, Constant) else self.outer_value(value)

    def operation(self, instruction: Instruction) -> Code:
        raise NotImplementedError

    def text(self, value: Value) -> str:
        return self.value(value).text

    def texts(self, values: list[Value]) -> list[str]:
        return [self.value(value).text for value in values]

    def call(self, name: str, arguments: list[str]) -> Code:
        return Code(f"{name}({', '.join(arguments)})")

    def cast(self, value: Value, scalar: Type) -> str:
        """The value with components of another type, where an operand must have that."""
        type = with_scalar(value.type, scalar)
        if type is value.type:
            return self.text(value)
        if isinstance(value, Constant) and isinstance(type, Scalar) and 0 <= value.number < 1 << 24:
            return self._literal(filled(type, value.number))
        return f"{self.type_name(type)}({self.text(value)})"

    # Constants

    def constant(self, constant: Constant) -> Code:
        """An aggregate that could be long gets a name."""
        type = constant.type
        if isinstance(type, Scalar):
            return self.scalar(constant)
        is_short = not type.has_array and type.depth <= 2
        if is_short and (self.dialect.has_struct_literals or not isinstance(type, Struct)):
            return self.composite(constant)
        if self.can_call and not constant.parts and self.has_many_zeros(type):
            return self._made_zeros(type)
        key: Value | Type = constant if constant.parts else type
        table = self.outer.get(key)
        if table is None:
            table = self.outer[key] = (None if constant.parts else self.zero(type)) or self._table(constant)
        return table

    def _table(self, constant: Constant) -> Code:
        initializer = self.at_module_scope(constant)
        name = self.table_names.get((constant.type, initializer))
        if name is None:
            name = self.names.claim(constant.name or ("table" if constant.parts else "zeros"))
            self.table_names[constant.type, initializer] = name
            self.tables.append(self.constant_declaration(constant.type, name, initializer))
        return Code(name)

    def at_module_scope(self, constant: Constant) -> str:
        could_call, self.can_call = self.can_call, False
        text = self.composite(constant).text
        self.can_call = could_call
        return text

    def has_many_zeros(self, type: Type) -> bool:
        """Spelled out, some constant arrays of arrays come out wrong through glslang and Slang, so those count too."""
        is_nested = isinstance(type.element, Array)
        return type.has_array and (is_nested or type.size > MAX_SPELLED_ZEROS) and self.zero(type) is None

    def _made_zeros(self, type: Type) -> Code:
        """A call of a function that gives the zero value."""
        if type not in self.zero_makers:
            body = self._zeroing(type) if isinstance(type, Array) else f"return {self.composite(zero(type)).text};"
            self.zero_makers[type] = self.call(self.helper_function("zeros", type, [], body), [])
        return self.zero_makers[type]

    def _zeroing(self, type: Array) -> str:
        element, kept = self.text(zero(type.element)), len(self.names.locals)
        name, at = self.names.local("result"), self.names.local("at")
        declarator = self.declarator(type, name)
        self.names.release(kept)
        loop = f"for (uint {at} = 0u; {at} < {type.count}u; {at}++) {{\n{INDENT}{name}[{at}] = {element};\n}}"
        return f"{declarator};\n{loop}\nreturn {name};"

    def constant_declaration(self, type: Type, name: str, initializer: str) -> str:
        return f"const {self.declarator(type, name)} = {initializer};"

    def zero(self, type: Type) -> Code | None:
        """A short form for an array or a struct of zeros, if there is one."""
        return None

    def composite(self, constant: Constant) -> Code:
        type, parts = constant.type, constant.parts
        if isinstance(type, Vector):
            parts = constant.components()
            if are_alike(parts):
                return self.splat(type, self.scalar(parts[0]))
            return self.construct(type, [self._literal(part) for part in parts])
        if not parts:
            short = None if isinstance(type, Matrix) else self.zero(type)
            if short is not None:
                return short
            if type.count > MAX_ARRAY_COUNT:
                message = f"{self.dialect.name} would have to spell out {type.count} zeros for this constant"
                self.reporter.stop(self.span, "limit", message)
            parts = constant.components()
        return self.construct(type, [self.constant(part).text for part in parts])

    def scalar(self, constant: Constant) -> Code:
        text = self._literal(constant)
        return Code(text, PREFIX if ord(text[0]) == ord("-") else ATOM)

    def _literal(self, constant: Constant) -> str:
        type = constant.type
        if type is F32 and is_finite(constant.real):
            return shortest_f32(constant.real, self.float_suffix)
        if type is U32:
            return f"{constant.integer}u"
        if type is BOOL:
            return "true" if constant.integer else "false"
        assert isinstance(type, Scalar)
        name, suffix = self.type_name(type), self.dialect.scalars[type][1]
        if not is_finite(constant.real):
            bits = self.from_bits(struct.unpack("<I", struct.pack("<f", constant.real))[0])
            return bits if type is F32 else f"{name}({bits})"
        digits = repr(constant.real) if type.is_float else str(constant.integer)  # In full: Tint truncates an f16.
        if suffix is None:
            return f"{name}({digits})"
        if type.is_signed and constant.integer == type.lowest:
            return f"({constant.integer + 1}{suffix} - 1{suffix})"  # Its digits alone would not fit.
        return digits + suffix

    def from_bits(self, bits: int) -> str:
        """An f32 that no literal can spell."""
        raise NotImplementedError

    # Composites

    def splat(self, type: Type, scalar: Code) -> Code:
        return self.call(self.type_name(type), [scalar.text])

    def construct(self, type: Type, parts: list[str]) -> Code:
        if isinstance(type, Struct):
            fields = self.record(type).fields
            return self.aggregate(
                type, [self.text(zero(each.type)) if each.index == PADDING else parts[each.index] for each in fields]
            )
        return self.aggregate(type, parts) if isinstance(type, Array) else self.call(self.type_name(type), parts)

    def aggregate(self, type: Type, parts: list[str]) -> Code:
        return Code(filled_lines(f"{self.type_name(type)}(", parts, ")"))


def are_alike(parts: list[Constant]) -> bool:
    return all(same_value(part, parts[0]) for part in parts)
