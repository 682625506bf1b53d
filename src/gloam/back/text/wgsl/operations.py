"""WGSL's types and operations. It means by each operation what the IR does, so it needs no guards."""

from __future__ import annotations

from gloam.back.text.code import INDENT, OPERATORS, SUM, UNSET, Binary, Code
from gloam.back.text.dialect import Form
from gloam.back.text.printer import Printer
from gloam.back.text.slots import BindingMap
from gloam.back.text.structs import Record
from gloam.back.text.wgsl.strictness import IS_CHECKED, may_refuse_overrides, refused_operand
from gloam.back.text.wgsl.tables import BARRIERS, DIALECT, NAMES, ROW_BY_OP, SAMPLE_SUFFIXES, SHORT_SCALARS
from gloam.core import ops, textures
from gloam.core.constants import Override
from gloam.core.layout import round_up
from gloam.core.textures import DEPTH, TextureOperands, is_handle
from gloam.core.types import F16, I32, VOID, Array, Atomic, Matrix, Pointer, Struct, Type, Value, Vector
from gloam.front.builtins import DIFFERENTIATES
from gloam.front.wgsl.features import ENABLE_EXTENSIONS
from gloam.ir.module import Call, Instruction, Module


class WgslOperations(Printer):
    def __init__(self, module: Module, binding_map: BindingMap) -> None:
        super().__init__(module, DIALECT, None, binding_map)
        self.directives: set[str] = set()
        self.barriers: list[int] = []  # Their spans, in the order of the text.
        self.hidden: dict[str, str] | None = None  # In a function, the names that it gives to constants first.
        self.hiding = "let"

    def enable(self, extension: str) -> None:
        self.directives.add(f"enable {extension};")

    # Types

    def spell_type(self, type: Type) -> str:
        if is_handle(type) or isinstance(type, Atomic):
            return type.name
        if isinstance(type, Array):
            element, length = self.type_name(type.element), self.array_length(type)
            return f"array<{element}, {length}>" if length else f"array<{element}>"
        if isinstance(type, (Vector, Matrix)):
            scalar = self.type_name(type.scalar)
            return type.name.partition("<")[0] + SHORT_SCALARS.get(type.scalar, f"<{scalar}>")
        if type is F16:
            self.enable("f16")
        return super().spell_type(type)

    def declarator(self, type: Type, name: str) -> str:
        return f"{name}: {self.type_name(type)}"

    def declare_struct(self, type: Struct, record: Record) -> None:
        members = self.field_declarators(record.fields)
        if type in self.shared_structs:
            for index, member in enumerate(type.members):
                following = type.members[index + 1] if index + 1 < type.count else None
                end = following.offset if following else type.size
                alignment = self.implied_alignment(following.type if following else type)
                if member.type.is_sized and round_up(member.offset + member.type.size, alignment) != end:
                    members[index] = f"@size({end - member.offset}) {members[index]}"
            if type.alignment > max([member.type.alignment for member in type.members]):
                members[0] = f"@align({type.alignment}) {members[0]}"
        self.add_struct(record.name, members)

    def implied_alignment(self, type: Type) -> int:
        """What the reader of the text can be left to pad a value of this type to."""
        return type.alignment

    def add_struct(self, name: str, members: list[str]) -> None:
        self.structs.append(f"struct {name} {{\n" + "".join([f"{INDENT}{member},\n" for member in members]) + "}")

    # Values and operations

    def texts(self, values: list[Value]) -> list[str]:
        """`f(a < b, c > d)` would be read as a template."""
        last = len(values) - 1
        return [self.value(each).at(SUM if each.type.is_bool and at < last else 0) for at, each in enumerate(values)]

    def zero(self, type: Type) -> Code:
        return self.call(self.type_name(type), [])

    def constant_declaration(self, type: Type, name: str, initializer: str) -> str:
        return f"const {name} = {initializer};"

    def from_bits(self, bits: int) -> str:
        if self.hidden is None:
            self.refuse("infinity or NaN outside a function")
        return f"bitcast<f32>({self._hide(f'{bits:#x}u')})"

    def _hide(self, constant: str, hint: str = "unchecked") -> str:
        """A name for it that is no constant, so that WGSL may not find fault with its value."""
        assert self.hidden is not None
        if constant not in self.hidden:
            self.hidden[constant] = self.names.claim(hint)
        return self.hidden[constant]

    def _hidden_value(self, value: Value, hint: str) -> Value:
        copy = Value(value.type, -1, self._hide(self.text(value), hint))
        self.outer[copy] = Code(copy.name)
        return copy

    def operation(self, instruction: Instruction) -> Code:
        op, operands = instruction.op, instruction.operands
        if (operands and operands[-1].id < 0) or IS_CHECKED[op.index] or op is ops.ACCESS:
            position = refused_operand(instruction) if self.hidden is not None else -1
            if position >= 0:
                operands[position] = self._hidden_value(operands[position], "unchecked")
        if self.module.overrides and self.hidden is not None and may_refuse_overrides(instruction):
            for position, operand in enumerate(operands):
                if isinstance(operand, Override):
                    operands[position] = self._hidden_value(operand, operand.name.lower() or "derived")
        if op is ops.NEGATE and not instruction.type.is_signed and instruction.type.is_integer:
            return Binary(Code("0u"), OPERATORS[ops.SUBTRACT], self.value(operands[0]))
        return super().operation(instruction)

    def spell(self, instruction: Instruction, form: Form) -> Code:
        row = ROW_BY_OP[instruction.op]
        if row.feature and row.feature in ENABLE_EXTENSIONS:
            self.enable(row.feature)
        if row.collective >= DIFFERENTIATES:
            self._allow_divergence("derivative" if row.collective == DIFFERENTIATES else "subgroup")
        return super().spell(instruction, form)

    def _allow_divergence(self, kind: str) -> None:
        """The source has been checked by the rules of its own language."""
        self.directives.add(f"diagnostic(off, {kind}_uniformity);")

    def select(self, instruction: Instruction) -> Code:
        return self.select_lanes(instruction)

    def bitcast(self, type: Type, source: Type, text: str) -> str:
        return f"bitcast<{self.type_name(type)}>({text})"

    def _pointer(self, place: Value) -> str:
        text = self.text(place)
        return text[2:-1] if text.startswith("(*") and text.endswith(")") else f"&{text}"

    def length_of(self, pointer: Value) -> Code:
        return self.call("arrayLength", [self._pointer(pointer)])

    def call_function(self, call: Call) -> Code:
        arguments = self.texts(call.operands)
        for position, operand in enumerate(call.operands):
            if isinstance(operand.type, Pointer):
                arguments[position] = self._pointer(operand)
        return self.call(self.function_names[call.callee], arguments)

    def texture_operation(self, instruction: Instruction, found: TextureOperands) -> Code:
        op, arguments = instruction.op, self.texts(instruction.operands)
        if op is ops.TEXEL_POINTER:
            self.refuse("atomic operations on textures")
        if op is not ops.TEXTURE_SAMPLE and op is not ops.TEXTURE_GATHER:
            return self.call(NAMES[op, 0], arguments)
        name = "textureSample" if op is ops.TEXTURE_SAMPLE else "textureGather"
        name += "".join([suffix for role, suffix in SAMPLE_SUFFIXES.items() if found.has(role)])
        if found.has(textures.WITH_COMPONENT):
            arguments.insert(0, arguments.pop())
        elif found.has(textures.WITH_LEVEL) and found.type.kind == DEPTH:
            level = found.position(textures.WITH_LEVEL)
            whole = [] if found.has(textures.WITH_REFERENCE) else [self.cast(found.operands[level], I32)]
            arguments[level : level + 1] = whole
        elif op is ops.TEXTURE_SAMPLE and not found.has(textures.WITH_LEVEL | textures.WITH_DDX):
            self._allow_divergence("derivative")
        if found.type.dimensions == 1 and found.has(textures.WITH_OFFSET | textures.WITH_DDX):
            self.refuse("offsets or gradients for a 1D texture")
        return self.call(name, arguments)

    def special(self, instruction: Instruction) -> Code:
        op, operands = instruction.op, instruction.operands
        if op is ops.BARRIER:
            if not instruction.immediate & ops.WITHOUT_WAITING:  # WGSL cannot order memory without waiting.
                for memory in [each for each in BARRIERS if instruction.immediate & each] or [ops.WORKGROUP_MEMORY]:
                    self.line(BARRIERS[memory])
                    self.barriers.append(instruction.span)
            return UNSET
        if op.name.startswith("atomic") and not isinstance(operands[0].type.element, Atomic):
            self.refuse("atomic operations on a part of a vector or of a plain struct")
        if op is ops.ATOMIC_COMPARE_EXCHANGE:
            return self._compare_exchange(instruction)
        if (op, 0) in NAMES:
            return self.call(NAMES[op, 0], [self._pointer(operands[0]), *self.texts(operands[1:])])
        return super().special(instruction)

    def _compare_exchange(self, instruction: Instruction) -> Code:
        """WGSL's may fail for no reason, so it is tried again."""
        pointer = self.temporary(VOID, Code(self._pointer(instruction.operands[0])), "target").text
        expected, new = [self.named(each) for each in instruction.operands[1:]]
        old, attempt = self.result_place(instruction, instruction.type), self.names.local("attempt")
        self.line("loop {")
        self.line(f"{INDENT}let {attempt} = atomicCompareExchangeWeak({pointer}, {expected}, {new});")
        self.line(f"{INDENT}{old.text} = {attempt}.old_value;")
        self.lines += self.break_lines(f"{attempt}.exchanged || {old.text} != {expected}")
        self.line("}")
        return old if self.plan.is_used(instruction) else UNSET
