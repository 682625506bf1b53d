"""The printer's first layer: types, structs and helper functions, each declared when it is first needed."""

from __future__ import annotations

from typing import Final, NoReturn

from gloam.back.text.code import INDENT, Code, wrapped
from gloam.back.text.dialect import Dialect
from gloam.back.text.names import Names, safe_name
from gloam.back.text.structs import PADDING, Field, Packing, Record, innermost, structs_within
from gloam.core.types import Array, Atomic, Matrix, Struct, Type, Value, Vector
from gloam.ir.module import Module
from gloam.source.files import NOWHERE
from gloam.source.report import Reporter

MEMBER_BREAK: Final = ";\n" + INDENT


class Declarations:
    def __init__(self, module: Module, dialect: Dialect, packing: Packing | None) -> None:
        self.module = module
        self.dialect = dialect
        self.packing = packing
        self.names = Names(dialect.reserved, dialect)
        self.reporter = Reporter(module.sources)
        self.span = NOWHERE
        self.shared_structs = structs_within([each.store_type for each in module.globals if each.space.is_buffer])
        self.type_names: dict[Type, str] = {}
        self.records: dict[Type, Record] = {}
        self.helper_names: dict[str, str] = {}
        self.structs: list[str] = []  # These two are sections of the output.
        self.helpers: list[str] = []

    def refuse(self, what: str) -> NoReturn:
        self.reporter.stop(self.span, "unsupported", f"{self.dialect.name} has no {what}")

    # Types

    def type_name(self, type: Type) -> str:
        name = self.type_names.get(type)
        if name is None:
            name = self.type_names[type] = self.spell_type(type)
        return name

    def spell_type(self, type: Type) -> str:
        if isinstance(type, Struct):
            return self.record(type).name
        if isinstance(type, Matrix):
            return f"{self.type_name(type.scalar)}{type.count}x{type.element.count}"
        if isinstance(type, Vector):
            return f"{self.type_name(type.scalar)}{type.count}"
        if isinstance(type, Atomic):
            return self.type_name(type.element)
        if type not in self.dialect.scalars:
            self.refuse(f"type like {type.name}")
        return self.dialect.scalars[type][0]

    def array_length(self, type: Array) -> str:
        return str(type.count) if type.count else "" if type.length is None else self.outer_value(type.length).text

    def outer_value(self, value: Value) -> Code:
        """A variable of the module, or an override."""
        raise NotImplementedError

    def declarator(self, type: Type, name: str) -> str:
        while isinstance(type, Array):
            name, type = f"{name}[{self.array_length(type)}]", type.element
        return f"{self.type_name(type)} {name}"

    def record(self, type: Struct) -> Record:
        record = self.records.get(type)
        if record is None:
            if self.packing is not None and type in self.shared_structs:
                fields = self.packing.fields(type)
            else:
                fields = [Field(index, member.type) for index, member in enumerate(type.members)]
            hint = safe_name(type.name, self.dialect.allows_unicode)
            name = self.names.claim(f"{hint}_" if hint in self.dialect.qualifiers else hint)
            record = self.records[type] = Record(name, fields)
            names = self.member_names()
            if self.dialect.members_hide_types:
                names.taken.update(self._hidden_types(type))
            for field in record.members + [each for each in fields if each.index == PADDING]:
                field.name = names.claim("padding" if field.index == PADDING else type.members[field.index].name)
            self.declare_struct(type, record)
        return record

    def _hidden_types(self, type: Struct) -> list[str]:
        """The names of the structs in it, but for one that only its namesake has, as in `light light`."""
        held = [(member.name, innermost(member.type)) for member in type.members]
        return [self.type_name(each) for name, each in held if isinstance(each, Struct) and name != each.name]

    def member_names(self) -> Names:
        return Names(self.dialect.keywords, self.dialect)

    def declare_struct(self, type: Struct, record: Record) -> None:
        self.add_struct(record.name, self.field_declarators(record.fields))

    def field_declarators(self, fields: list[Field]) -> list[str]:
        return [self.declarator(field.type, field.name) for field in fields]

    def add_struct(self, name: str, members: list[str]) -> None:
        self.structs.append(f"struct {name} {self.member_list(members)};")

    def member_list(self, members: list[str]) -> str:
        lines = MEMBER_BREAK.join(members)
        return f"{{\n{INDENT}{lines};\n}}"

    # Helper functions

    def helper(self, stem: str, result: Type, types: list[Type], body: str) -> str:
        """The name of a function with this body, whose parameters are `a`, `b`, `c` and `d`."""
        parameters = [self.parameter(type, "abcd"[position]) for position, type in enumerate(types)]
        suffix = self.type_name(types[0] if isinstance(result, Struct) else result)
        return self.helper_function(f"{stem}_{suffix}", result, parameters, body)

    def helper_function(self, hint: str, result: Type, parameters: list[str], body: str) -> str:
        key = f"{hint}{parameters}{body}"
        name = self.helper_names.get(key)
        if name is None:
            name = self.helper_names[key] = self.names.claim(hint)
            lines = "".join([f"{INDENT}{line}\n" for line in body.split("\n")])
            self.helpers.append(f"{self.signature(name, parameters, result)} {{\n{lines}}}")
        return name

    def parameter(self, type: Type, name: str) -> str:
        return self.declarator(type, name)

    def signature(self, name: str, parameters: list[str], result: Type) -> str:
        return wrapped(f"{self.type_name(result)} {name}(", parameters, ")")
