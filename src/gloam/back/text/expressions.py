"""The printer's first layer: types, constants and operations. The defaults are those of the C-like targets."""

from __future__ import annotations

import re
import struct
from typing import Final, NoReturn

from gloam.back.text import code
from gloam.back.text.code import ATOM, BRACES, CHOICE, COMPARISON, PREFIX, Binary, Code, prefixed
from gloam.back.text.decimals import shortest_f32
from gloam.back.text.dialect import Dialect
from gloam.back.text.names import Names
from gloam.back.text.plan import runs_of_lanes
from gloam.back.text.structs import PADDING, Field, Packing, Record, innermost, structs_within
from gloam.core import ops
from gloam.core.constants import Constant, is_finite, same_value, u32, zero
from gloam.core.textures import WITH_COORDS, WITH_LAYER, WITH_LEVEL, WITH_SAMPLE, Texture, TextureOperands
from gloam.core.types import (
    BOOL,
    F32,
    I32,
    U32,
    UNSIGNED_BY_BITS,
    Array,
    Atomic,
    Matrix,
    Scalar,
    Struct,
    Type,
    Value,
    Vector,
    vector,
    with_scalar,
)
from gloam.ir.module import Call, Instruction, Module
from gloam.source.files import NOWHERE
from gloam.source.limits import MAX_ARRAY_COUNT
from gloam.source.report import Reporter

INDENT: Final = "    "
LINE_WIDTH: Final = 100  # At which the items of a table are wrapped.
MAX_SPELLED_ZEROS: Final = 1024  # In bytes. More are made by a loop, where the target has no short form.
LANES: Final = [".x", ".y", ".z", ".w"]
PLACEHOLDER: Final = re.compile(r"\$([0-3TNAUIF])")
SHAPED_PLACEHOLDERS: Final = {"U": U32, "I": I32, "F": F32}
UNSET: Final = Code("")


class Expressions:
    """Structs, tables of constants and helper functions are declared as they are first needed."""

    def __init__(self, module: Module, dialect: Dialect, packing: Packing | None, allows_unicode: bool = False) -> None:
        self.module = module
        self.dialect = dialect
        self.float_suffix = dialect.scalars[F32][1] or ""
        self.packing = packing
        self.names = Names(dialect.reserved, allows_unicode)
        self.reporter = Reporter(module.sources)
        self.span = NOWHERE
        self.shared_structs = structs_within([each.store_type for each in module.globals if each.space.is_buffer])
        # The sections of the output.
        self.structs: list[str] = []
        self.tables: list[str] = []
        self.helpers: list[str] = []
        # What has been named.
        self.type_names: dict[Type, str] = {}
        self.records: dict[Type, Record] = {}
        self.outer: dict[Value | Type, Code] = {}  # Variables, overrides, tables, and by its type a table of zeros.
        self.table_names: dict[tuple[Type, str], str] = {}
        self.helper_names: dict[str, str] = {}
        self.zero_makers: dict[Type, Code] = {}
        self.can_call = False  # Not at module scope, where values must be constant.
        # Of the function being written, by id.
        self.nested: list[Instruction | None] = []
        self.codes: list[Code] = []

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
        return str(type.count) if type.count else "" if type.length is None else self.text(type.length)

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
            record = self.records[type] = Record(self.names.claim(type.name), fields)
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
        return Names(self.dialect.keywords, self.names.allows_unicode)

    def declare_struct(self, type: Struct, record: Record) -> None:
        self.add_struct(record.name, self.field_declarators(record.fields))

    def field_declarators(self, fields: list[Field]) -> list[str]:
        return [self.declarator(field.type, field.name) for field in fields]

    def add_struct(self, name: str, members: list[str]) -> None:
        self.structs.append(f"struct {name} {self.member_list(members)};")

    def member_list(self, members: list[str]) -> str:
        return "{\n" + "".join([f"{INDENT}{member};\n" for member in members]) + "}"

    # Values

    def value(self, value: Value) -> Code:
        """A pointer is written as the place that it points to."""
        if value.id >= 0:
            nested = self.nested[value.id]
            return self.codes[value.id] if nested is None else self.operation(nested)
        return self.constant(value) if isinstance(value, Constant) else self.outer_value(value)

    def outer_value(self, value: Value) -> Code:
        return self.outer[value]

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
            return self.scalar(Constant(type, int(value.number), float(value.number), [])).text
        return f"{self.type_name(type)}({self.text(value)})"

    def constant(self, constant: Constant) -> Code:
        """An aggregate that could be long gets a name."""
        type = constant.type
        if isinstance(type, Scalar):
            return self.scalar(constant)
        if not type.has_array and type.depth <= 2 and (not isinstance(type, Struct) or self.has_struct_literals()):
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

    def has_struct_literals(self) -> bool:
        return True

    def constant_declaration(self, type: Type, name: str, initializer: str) -> str:
        return f"const {self.declarator(type, name)} = {initializer};"

    def zero(self, type: Type) -> Code | None:
        """A short form for an array or a struct of zeros, if there is one."""
        return None

    def composite(self, constant: Constant) -> Code:
        type, parts = constant.type, constant.parts
        if isinstance(type, Vector):
            parts = constant.components()
            if _are_alike(parts):
                return self.splat(type, self.scalar(parts[0]))
        elif not parts:
            short = None if isinstance(type, Matrix) else self.zero(type)
            if short is not None:
                return short
            if type.count > MAX_ARRAY_COUNT:
                message = f"{self.dialect.name} would have to spell out {type.count} zeros for this constant"
                self.reporter.stop(self.span, "limit", message)
            parts = constant.components()
        return self.construct(type, [self.constant(part).text for part in parts])

    def scalar(self, constant: Constant) -> Code:
        type = constant.type
        if type is F32 and is_finite(constant.real):
            return _literal(shortest_f32(constant.real) + self.float_suffix)
        if type is BOOL:
            return Code("true" if constant.integer else "false")
        assert isinstance(type, Scalar)
        name, suffix = self.type_name(type), self.dialect.scalars[type][1]
        if not is_finite(constant.real):
            bits = self.from_bits(struct.unpack("<I", struct.pack("<f", constant.real))[0])
            return Code(bits if type is F32 else f"{name}({bits})")
        digits = repr(constant.real) if type.is_float else str(constant.integer)  # In full: Tint truncates an f16.
        if suffix is None:
            return Code(f"{name}({digits})")
        if type.is_signed and constant.integer == type.lowest:
            return Code(f"({constant.integer + 1}{suffix} - 1{suffix})")  # Its digits alone would not fit.
        return _literal(digits + suffix)

    def from_bits(self, bits: int) -> str:
        """An f32 that no literal can spell."""
        return self.bitcast(F32, U32, f"{bits:#x}u")

    # Operations

    def operation(self, instruction: Instruction) -> Code:
        op, type, operands = instruction.op, instruction.type, instruction.operands
        self.span = instruction.span
        spelling = self.dialect.spellings[op.index]
        if spelling is not None:
            form = spelling.form(operands[0].type if operands else type, instruction.immediate)
            if form:
                return self.spell(instruction, form)
        operator = code.OPERATOR_BY_INDEX[op.index]
        if operator is not None:
            return self.binary(instruction, operator)
        if op is ops.EXTRACT:
            return self.read_part(self.value(operands[0]), operands[0].type, instruction.immediate)
        if op is ops.LOAD:
            return self.load(operands[0])
        if op is ops.ACCESS or op is ops.INDEX:
            return self.access(operands, operands[0].type.element if op is ops.ACCESS else operands[0].type)
        if op is ops.CONSTRUCT:
            if isinstance(type, Vector) and len(operands) == 1:
                return self.splat(type, self.value(operands[0]))
            return self.construct(type, self.texts(operands))
        if op is ops.SWIZZLE:
            return self._swizzle(instruction)
        if op is ops.CONVERT:
            return self.call(self.type_name(type), [self.text(operands[0])])
        if op is ops.NEGATE or op is ops.NOT:
            return prefixed("-" if op is ops.NEGATE else "!" if type.is_bool else "~", self.value(operands[0]))
        if op is ops.SELECT:
            return self.select(instruction)
        if isinstance(instruction, Call):
            return self.call_function(instruction)
        return self._rarer(instruction)

    def _rarer(self, instruction: Instruction) -> Code:
        op, operands = instruction.op, instruction.operands
        if op is ops.BITCAST:
            return Code(self.bitcast(instruction.type, operands[0].type, self.text(operands[0])))
        if op is ops.ARRAY_LENGTH:
            return self.length_of(operands[0])
        if operands and isinstance(operands[0].type, Texture):
            return self.texture_operation(instruction, TextureOperands(operands, instruction.immediate))
        return self.special(instruction)

    def spell(self, instruction: Instruction, form: str) -> Code:
        arguments = self.texts(instruction.operands)
        if form[-1] != ";" and "$" not in form:
            return self.call(form, arguments)
        types = [operand.type for operand in instruction.operands]
        filled = self.fill(form, instruction.type, types[0] if types else instruction.type, arguments)
        if form[-1] != ";":
            return Code(filled)
        return self.call(self.helper(instruction.op.name, instruction.type, types, filled), arguments)

    def fill(self, form: str, result: Type, shape: Type, arguments: list[str]) -> str:
        pieces = PLACEHOLDER.split(form)
        for position in range(1, len(pieces), 2):
            key = pieces[position]
            pieces[position] = (
                arguments[int(key)] if key.isdigit() else self.type_name(_placed_type(key, result, shape))
            )
        return "".join(pieces)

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

    def binary(self, instruction: Instruction, operator: code.Operator) -> Code:
        op, (left, right) = instruction.op, instruction.operands
        if op is ops.XOR and left.type.is_bool:
            return self.operation(Instruction(-1, ops.NOT_EQUAL, left.type, [left, right], 0, instruction.span))
        if left.type is BOOL and operator.level == code.BITS:
            operator = code.LOGICAL_AND if op is ops.AND else code.LOGICAL_OR
        elif operator.level > COMPARISON and isinstance(left.type, Vector) and left.type is right.type:
            right = _narrowed(right)
        return Binary(self.value(left), operator, self.value(right))

    def negated(self, condition: Value) -> Code:
        nested = self.nested[condition.id] if condition.id >= 0 else None
        if nested is not None:
            if nested.op is ops.NOT:
                return self.value(nested.operands[0])
            if nested.op in code.OPPOSITES and not nested.operands[0].type.is_float:
                return self.binary(nested, code.OPERATORS[code.OPPOSITES[nested.op]])
        return prefixed("!", self.value(condition))

    def select(self, instruction: Instruction) -> Code:
        if_false, if_true, condition = instruction.operands
        if condition.type is not BOOL:
            return self.select_lanes(instruction)
        arms = f"{self.value(if_true).at(code.LOGIC)} : {self.value(if_false).at(code.LOGIC)}"
        return Code(f"{self.value(condition).at(COMPARISON)} ? {arms}", CHOICE)

    def select_lanes(self, instruction: Instruction) -> Code:
        return self.call("select", self.texts(instruction.operands))

    def bitcast(self, type: Type, source: Type, text: str) -> str:
        """Between types of one shape, by way of unsigned integers."""
        bits, functions = with_scalar(type, UNSIGNED_BY_BITS[type.scalar.size * 8]), self.dialect.bit_functions
        for each in (source, type):
            self.type_name(each)
            if each.is_float and each.scalar not in functions:
                self.refuse(f"bitcast of {each.name}")
        unsigned = self.type_name(bits)
        if source is not bits:
            text = f"{functions[source.scalar][0] if source.is_float else unsigned}({text})"
        return (
            text if type is bits else f"{functions[type.scalar][1] if type.is_float else self.type_name(type)}({text})"
        )

    def part(self, whole: str, type: Type, index: int) -> str:
        if isinstance(type, Vector):
            return whole + LANES[index]
        if isinstance(type, Struct):
            return f"{whole}.{self.record(type).members[index].name}"
        return f"{whole}[{index}]"

    def read_part(self, whole: Code, type: Type, index: int) -> Code:
        return Code(self.part(whole.at(ATOM), type, index))

    def load(self, pointer: Value) -> Code:
        return self.value(pointer)

    def access(self, operands: list[Value], type: Type) -> Code:
        text = self.value(operands[0]).at(ATOM)
        for position in range(1, len(operands)):
            index = operands[position]
            if isinstance(index, Constant) and 0 <= index.integer <= I32.highest:
                text, type = self.part(text, type, index.integer), type.part(index.integer)
            else:
                unsigned = u32(index.integer & 0xFFFFFFFF) if isinstance(index, Constant) else index
                text, type = f"{text}[{self.text(unsigned)}]", type.element
        return Code(text)

    def _swizzle(self, instruction: Instruction) -> Code:
        pieces: list[Code] = []
        for side, letters in runs_of_lanes(instruction):
            source = instruction.operands[side]
            whole = self.value(source)
            pieces.append(whole if letters == "xyzw"[: source.type.count] else Code(f"{whole.at(ATOM)}.{letters}"))
        return pieces[0] if len(pieces) == 1 else self.construct(instruction.type, [piece.text for piece in pieces])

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

    def braces(self, parts: list[str]) -> Code:
        return Code(filled_lines("{", parts, "}"), BRACES)

    # The operands of texture operations

    def given(self, found: TextureOperands, roles: list[int]) -> list[str]:
        """Those that there are of these, in this order."""
        return [self.text(found.get(role)) for role in roles if found.has(role)]

    def coordinates(self, found: TextureOperands, scalar: Type) -> str:
        """With any layer as their last component."""
        coordinates = self.cast(found.get(WITH_COORDS), scalar)
        if not found.has(WITH_LAYER):
            return coordinates
        type = vector(scalar, found.type.coordinates + 1)
        return f"{self.type_name(type)}({coordinates}, {self.cast(found.get(WITH_LAYER), scalar)})"

    def level_or_sample(self, found: TextureOperands, scalar: Type) -> str:
        role = found.roles & (WITH_LEVEL | WITH_SAMPLE)
        return self.cast(found.get(role) if role else zero(scalar), scalar)

    # What each target must supply

    def length_of(self, pointer: Value) -> Code:
        raise NotImplementedError

    def call_function(self, call: Call) -> Code:
        raise NotImplementedError

    def texture_operation(self, instruction: Instruction, found: TextureOperands) -> Code:
        raise NotImplementedError

    def special(self, instruction: Instruction) -> Code:
        """Any other operation, such as an atomic or a barrier. It may write statements first, and give UNSET."""
        self.refuse("inline SPIR-V" if instruction.op.name == "raw" else f"operation like `{instruction.op.name}`")


def wrapped(opening: str, items: list[str], closing: str) -> str:
    """On one line if that is short, and otherwise an item a line."""
    line = ", ".join(items)
    if len(opening) + len(line) <= LINE_WIDTH:
        return f"{opening}{line}{closing}"
    return opening + ",".join([f"\n{INDENT}{item}" for item in items]) + f"\n{closing}"


def filled_lines(opening: str, items: list[str], closing: str) -> str:
    """On one line if that is short, and otherwise as many to a line as fit."""
    line = ", ".join(items)
    if len(items) < 2 or len(line) <= LINE_WIDTH:
        return f"{opening}{line}{closing}"
    count = max(LINE_WIDTH * len(items) // len(line), 1)
    rows = [f"\n{INDENT}{', '.join(items[at : at + count])}" for at in range(0, len(items), count)]
    return f"{opening}{','.join(rows)}\n{closing}"


def _literal(text: str) -> Code:
    return Code(text, PREFIX if text.startswith("-") else ATOM)


def _placed_type(key: str, result: Type, first: Type) -> Type:
    if key == "N":
        return with_scalar(result, UNSIGNED_BY_BITS[result.scalar.size * 8])
    return result if key == "T" else first if key == "A" else with_scalar(first, SHAPED_PLACEHOLDERS[key])


def _narrowed(operand: Value) -> Value:
    """Arithmetic spreads a scalar over a vector by itself."""
    return operand.part(0) if isinstance(operand, Constant) and _are_alike(operand.parts) else operand


def _are_alike(parts: list[Constant]) -> bool:
    return all(same_value(part, parts[0]) for part in parts)
