"""What the ids and the operands of one block of inline SPIR-V stand for.

An id means a value, a reference (for a pointer), a type, or a `Form` (for a declaration that only SPIR-V has).
Declarations are worked out when they are first used, so they can come in any order.
"""

from __future__ import annotations

import struct
from typing import Final

from gloam.core import ops
from gloam.core.constants import FALSE, TRUE, Constant, integer, real, wrap, zero
from gloam.core.fold import FLOAT_CODES
from gloam.core.types import BOOL, VOID, Atomic, Scalar, Shaped, Type, Value, Vector, matrix, vector
from gloam.front.python.asm.reading import INFERRED, Line, Number
from gloam.front.python.body import Body
from gloam.front.python.conversions import concrete, literal
from gloam.front.python.faults import Fault
from gloam.front.python.markers import NUMPY_SCALARS, array_of, tuple_of
from gloam.front.python.meanings import Reference, is_literal
from gloam.front.python.memory import load
from gloam.ir.flow import Place
from gloam.ir.module import Form, Instruction
from gloam.ir.raw import Foreign
from gloam.source.limits import MAX_TYPE_DEPTH
from gloam.source.report import did_you_mean
from gloam.spirv import grammar, op
from gloam.spirv.enums import StorageClass
from gloam.spirv.literals import IEEE_FORMATS, float_format, parse_float, parse_integer

DECLARATIONS: Final = grammar.TYPE_OPCODES | grammar.opcodes("Constant* SpecConstant* Undef String ExtInstImport")
DECORATIONS: Final = grammar.opcodes("Decorate DecorateId DecorateString MemberDecorate MemberDecorateString")
SCALARS: Final = {each.name: each for each in NUMPY_SCALARS.values()}


class PointerTo(Type):
    """A pointer type, whose storage class is that of whichever pointer has it."""

    def __init__(self, target: Type) -> None:
        super().__init__(f"a pointer to {target.name}", False, target)


def wrong(message: str, help: str = "") -> Fault:
    return Fault("assembly", message, help)


def target_of(reference: Reference) -> Type:
    """SPIR-V has no atomic types."""
    return reference.type.element if isinstance(reference.type, Atomic) else reference.type


class Scope:
    """`operands` has the meaning of each `{name}`, and `pointers` the names that the text uses as pointers."""

    def __init__(self, body: Body, lines: list[Line]) -> None:
        self.body = body
        self.builder = body.builder
        self.operands: dict[str, object] = {}
        self.pointers: set[str] = set()
        self.definitions: dict[str, Line] = {}
        self.decorations: dict[str, list[Line]] = {}
        self.meanings: dict[str, object] = {}
        self.homes: dict[str, Place | None] = {}  # For the ids that are used outside the block that defines them.
        self._declaring: list[str] = []
        for line in lines:
            self.builder.span = line.span
            if line.result == INFERRED or line.result.startswith("typeof"):
                raise wrong(f"`{line.result}` cannot be a result")
            if line.result.startswith("%") and self.definitions.setdefault(line.result, line) is not line:
                raise wrong(f"`{line.result}` is defined twice")
            if line.opcode in DECORATIONS:
                self.decorations.setdefault(line.ids[0], []).append(line)

    def meaning(self, id: str) -> object:
        if id.startswith("{"):
            meaning = self.operands[id[1:-1]]
            is_value = isinstance(meaning, Reference) and id[1:-1] not in self.pointers
            return self._read(meaning) if is_value else meaning
        if id.startswith("typeof"):
            return self._type_of(id[id.index("{") + 1 : -1], "*" in id)
        if id == INFERRED:
            raise wrong("only the type of a result can be left as `_`")
        if id not in self.meanings:
            self.meanings[id] = self._declared(id)
        meaning, home = self.meanings[id], self.homes.get(id)
        if home is not None and isinstance(meaning, Instruction) and not meaning.in_scope:
            return self.builder.read(home)
        parts = [meaning] if not isinstance(meaning, Reference) else [meaning.place.root, *meaning.place.indices]
        if any(isinstance(part, Instruction) and not part.in_scope for part in parts):
            raise wrong(f"`{id}` cannot be used outside the construct that defines it")
        return meaning

    def _read(self, meaning: object) -> Value:
        return concrete(self.body, load(self.body, meaning))

    def _type_of(self, name: str, is_dereferenced: bool) -> Type:
        meaning = self.operands[name]
        if isinstance(meaning, Reference):
            is_pointer = name in self.pointers and not is_dereferenced
            return PointerTo(target_of(meaning)) if is_pointer else target_of(meaning)
        if isinstance(meaning, (Type, Value)):
            return meaning if isinstance(meaning, Type) else meaning.type
        return concrete(self.body, meaning).type

    def type(self, id: str) -> Type:
        meaning = self.meaning(id)
        if not isinstance(meaning, Type):
            raise wrong(f"`{id}` is not a type", f"write `typeof{id}`" if id.startswith("{") else "")
        return meaning

    def value(self, id: str, expected: Type | None = None) -> Value | None:
        """None if it is not a value. A Python number takes the type that is expected, if it can."""
        meaning = self.meaning(id)
        if is_literal(meaning):
            fits = isinstance(expected, (Scalar, Shaped)) and (expected.is_float or not isinstance(meaning, float))
            return literal(meaning, expected.scalar) if expected and fits else concrete(self.body, meaning)
        if isinstance(meaning, Reference) and id.startswith("{") and target_of(meaning).is_constructible:
            return self._read(meaning)
        return meaning if isinstance(meaning, Value) else None

    def define(self, id: str, meaning: object) -> None:
        self.meanings[id] = meaning
        if id in self.homes and isinstance(meaning, Value) and meaning.type.is_constructible:
            home = self.homes[id] = self.homes[id] or self.body.memory(id[1:], meaning.type)
            self.builder.write(home, meaning)

    def _declared(self, id: str) -> object:
        line = self.definitions.get(id)
        if line is None:
            raise Fault("unknown-name", f"`{id}` is not defined", did_you_mean(id, self.definitions))
        if line.opcode not in DECLARATIONS or id in self._declaring or len(self._declaring) > MAX_TYPE_DEPTH:
            raise wrong(f"`{id}` is a label" if line.opcode == op.Label else f"`{id}` is used before it is defined")
        span, self.builder.span = self.builder.span, line.span
        self._declaring.append(id)
        meaning = self.declaration(line)
        self._declaring.pop()
        self.builder.span = span
        return meaning

    def declaration(self, line: Line) -> object:
        is_type = line.opcode in grammar.TYPE_OPCODES
        if line.opcode == op.TypePointer:
            if line.words[0] != StorageClass.Generic:
                named = grammar.name_of("StorageClass", line.words[0])
                message = f"the storage class of a pointer is inferred from its use, so it cannot be named as `{named}`"
                raise wrong(message, "write `Generic` in its place")
            return PointerTo(self.type(line.ids[0]))
        if line.result not in self.decorations:
            known = self._known_type(line) if is_type else self._known_constant(line)
            if known is not None:
                return known
        form = self.form(line, [self.word(each, line) for each in line.operands])
        form.type = self.type(line.type) if line.type else None
        return self._interned(form) if is_type else form

    def _interned(self, form: Form) -> Type:
        """Equal declarations are one type, also from one block of inline SPIR-V to the next."""
        if form.decorations:
            return Foreign(form)
        key = (form.opcode, *[repr(word) if isinstance(word, Constant) else word for word in form.words])
        return self.body.unit.foreign_types.setdefault(key, Foreign(form))

    def _known_type(self, line: Line) -> Type | None:
        opcode, words = line.opcode, line.words
        if opcode == op.TypeVoid or opcode == op.TypeBool:
            return VOID if opcode == op.TypeVoid else BOOL
        if opcode == op.TypeInt or (opcode == op.TypeFloat and len(words) == 1):
            return SCALARS.get(f"{'f' if opcode == op.TypeFloat else 'i' if words[1] else 'u'}{words[0]}")
        if opcode not in (op.TypeVector, op.TypeMatrix, op.TypeArray, op.TypeStruct) or not line.ids:
            return None
        parts = [self.type(id) for id in (line.ids if opcode == op.TypeStruct else line.ids[:1])]
        if not all(part.is_constructible and not isinstance(part, Foreign) for part in parts):
            return None
        first = parts[0]
        if opcode == op.TypeStruct:
            return tuple_of(parts)
        if opcode == op.TypeArray:
            length = self.value(line.ids[1])
            return (
                array_of(first, [length.integer]) if isinstance(length, Constant) and length.type.is_integer else None
            )
        if not 2 <= words[0] <= 4:
            return None
        if opcode == op.TypeVector:
            return vector(first, words[0]) if isinstance(first, Scalar) else None
        return matrix(first.scalar, words[0], first.count) if isinstance(first, Vector) and first.is_float else None

    def _known_constant(self, line: Line) -> Value | None:
        opcode = line.opcode
        if opcode == op.ConstantTrue or opcode == op.ConstantFalse:
            is_bool = line.type == INFERRED or self.type(line.type) is BOOL
            return (TRUE if opcode == op.ConstantTrue else FALSE) if is_bool else None
        type = self.type(line.type) if line.type else VOID
        if not type.is_constructible or isinstance(type, Foreign):
            return None
        if opcode == op.ConstantNull or opcode == op.Undef:
            return zero(type)
        number = line.operands[0] if line.operands else 0
        if isinstance(number, Number) and opcode == op.Constant:
            return constant(number, type)
        if opcode == op.ConstantComposite and len(line.ids) == type.count:
            parts = [self.value(id, type.part(index)) for index, id in enumerate(line.ids)]
            known: list[Value] = [
                each for at, each in enumerate(parts) if isinstance(each, Constant) and each.type is type.part(at)
            ]
            return self.builder.emit(ops.CONSTRUCT, type, known) if known and len(known) == len(parts) else None
        return None

    def form(self, line: Line, words: list[list[object]]) -> Form:
        form = Form(line.name, line.opcode, [word for each in words for word in each], line.span)
        form.has_result = bool(line.result)
        for each in self.decorations.get(line.result, []):
            form.decorations.append(self.form(each, [self.word(operand, each) for operand in each.operands[1:]]))
        return form

    def word(self, operand: str | int | Number, line: Line) -> list[object]:
        """An operand of a declaration, or one of any instruction that is not a value of the function."""
        if isinstance(operand, int):
            return [operand]
        if isinstance(operand, Number):
            type = self.type(line.type)
            data = _bytes_of(constant(operand, type)) if isinstance(type, Scalar) else _encoded(operand, type)
            return [int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4)]
        meaning = self.value(operand) or self.meaning(operand)
        if isinstance(meaning, PointerTo):
            return [self.foreign_type(op.TypePointer, [StorageClass.Function, meaning.element], line.span)]
        if not isinstance(meaning, (Type, Form, Constant)):
            raise wrong(f"{line.name} needs a constant or a type, but `{operand}` is neither")
        return [meaning]

    def foreign_type(self, opcode: int, words: list[object], span: int) -> Type:
        form = Form(grammar.CORE.name_of(opcode), opcode, words, span)
        form.has_result = True
        return self._interned(form)


def constant(number: Number, type: Type) -> Constant:
    if not isinstance(type, Scalar) or type.is_bool:
        raise wrong(f"a number cannot be {type.name}")
    try:
        if type.is_integer:
            return integer(type, wrap(type, parse_integer(number.text, type.bits, type.is_signed)))
        bits = parse_float(number.text, IEEE_FORMATS[type.bits])
    except ValueError as error:
        raise wrong(str(error)) from None
    return real(type, struct.unpack(f"<{FLOAT_CODES[type.bits]}", bits.to_bytes(type.size, "little"))[0])


def _bytes_of(value: Constant) -> bytes:
    size = value.type.size
    if value.type.is_float:
        return struct.pack(f"<{FLOAT_CODES[8 * size]}", value.real)
    return value.integer.to_bytes(max(size, 4), "little", signed=value.type.is_signed)


def _encoded(number: Number, type: Type) -> bytes:
    """A float of an encoding that the IR lacks, such as bfloat16."""
    words = type.form.words if isinstance(type, Foreign) and type.form.opcode == op.TypeFloat else []
    numbers = [word for word in words if isinstance(word, int)]
    format = float_format(numbers[0], numbers[1]) if len(numbers) == 2 else None
    if format is None:
        raise wrong(f"a number cannot be of this {type.name}")
    try:
        return parse_float(number.text, format).to_bytes(4, "little")
    except ValueError as error:
        raise wrong(str(error)) from None
