"""The printer's third layer: operations."""

from __future__ import annotations

from typing import Final

from gloam.back.text import code
from gloam.back.text.code import ATOM, CHOICE, COMPARISON, LANES, Binary, Code, prefixed
from gloam.back.text.dialect import Dialect, Form
from gloam.back.text.plan import runs_of_lanes
from gloam.back.text.structs import Packing
from gloam.back.text.values import Values, are_alike
from gloam.core import ops
from gloam.core.constants import Constant, u32, zero
from gloam.core.textures import WITH_COORDS, WITH_LAYER, WITH_LEVEL, WITH_SAMPLE, Texture, TextureOperands
from gloam.core.types import (
    BOOL,
    F32,
    FINITE_IDS,
    I32,
    U32,
    UNSIGNED_BY_BITS,
    Struct,
    Type,
    Value,
    Vector,
    vector,
    with_scalar,
)
from gloam.ir.module import Call, Instruction, Module

SHAPED_PLACEHOLDERS: Final = {"U": U32, "I": I32, "F": F32}


class Expressions(Values):
    def __init__(self, module: Module, dialect: Dialect, packing: Packing | None) -> None:
        super().__init__(module, dialect, packing)
        self.form_helpers: dict[tuple[Form, Type, int], str] = {}  # By the result, and the ids of the operands' types.

    def operation(self, instruction: Instruction) -> Code:
        op, type, operands = instruction.op, instruction.type, instruction.operands
        self.span = instruction.span
        spelling = self.dialect.spellings[op.index]
        if spelling is not None:
            form = spelling.form(operands[0].type if operands else type, instruction.immediate)
            if form is not None:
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

    def spell(self, instruction: Instruction, form: Form) -> Code:
        arguments = self.texts(instruction.operands)
        if form.is_name:
            return self.call(form.pieces[0], arguments)
        if form.is_helper:
            return self.call(self._helper_for(instruction, form), arguments)
        return Code(self._fill(instruction, form, arguments))

    def _helper_for(self, instruction: Instruction, form: Form) -> str:
        ids = 0
        for operand in instruction.operands:
            ids = ids * FINITE_IDS + operand.type.id
        key = (form, instruction.type, ids)
        name = self.form_helpers.get(key)
        if name is None:
            types, body = [operand.type for operand in instruction.operands], self._fill(instruction, form, [])
            name = self.form_helpers[key] = self.helper(instruction.op.name, instruction.type, types, body)
        return name

    def _fill(self, instruction: Instruction, form: Form, arguments: list[str]) -> str:
        pieces = list(form.pieces)
        for position in range(1, len(pieces), 2):
            key = pieces[position]
            pieces[position] = arguments[int(key)] if key.isdigit() else self.type_name(_placed_type(key, instruction))
        return "".join(pieces)

    def binary(self, instruction: Instruction, operator: code.Operator) -> Code:
        op, left, right = instruction.op, instruction.operands[0], instruction.operands[1]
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
        operands = instruction.operands
        if_false, if_true, condition = operands[0], operands[1], operands[2]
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

    def from_bits(self, bits: int) -> str:
        return self.bitcast(F32, U32, f"{bits:#x}u")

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

    # The operands of atomic and texture operations

    def atomic_values(self, atomic: Instruction) -> list[str]:
        """For a target that loads by an OR with zero, and subtracts by adding."""
        if atomic.op is ops.ATOMIC_SUBTRACT:
            return [prefixed("-", self.value(atomic.operands[1])).text]
        return self.texts(atomic.operands[1:] or [zero(atomic.type)])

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
        op = instruction.op
        if op is ops.DISCARD:
            return Code("discard")
        self.refuse("inline SPIR-V" if op is ops.RAW else f"operation like `{op.name}`")


def _placed_type(key: str, instruction: Instruction) -> Type:
    result = instruction.type
    if key == "T" or key == "N":
        return result if key == "T" else with_scalar(result, UNSIGNED_BY_BITS[result.scalar.size * 8])
    first = instruction.operands[0].type
    return first if key == "A" else with_scalar(first, SHAPED_PLACEHOLDERS[key])


def _narrowed(operand: Value) -> Value:
    """Arithmetic spreads a scalar over a vector by itself."""
    return operand.part(0) if isinstance(operand, Constant) and are_alike(operand.parts) else operand
