"""Declares constants, variables and inline SPIR-V, each when it is first needed."""

import struct
from typing import Final

from librt.strings import BytesWriter, write_f32_le
from mypy_extensions import i64

from gloam.back.spirv.types import TypeDeclarations
from gloam.back.spirv.words import put, put_list, string
from gloam.core import ops
from gloam.core.constants import Constant, Override, u32, zero
from gloam.core.fold import FLOAT_CODES
from gloam.core.textures import STORED, Texture
from gloam.core.types import (
    BOOL,
    PRIVATE,
    READ,
    STORAGE,
    WORKGROUP,
    WRITE,
    Scalar,
    Struct,
    Type,
    Value,
    natural_struct,
    scalar_of,
)
from gloam.ir.module import Form, Global, Instruction, Module
from gloam.spirv import op, spellings
from gloam.spirv.enums import Decoration

# What OpSpecConstantOp may do with integers and bools, and means the same there for every size that makes sense.
SPECIALISABLE: Final = {
    *(ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE, ops.REMAINDER, ops.NEGATE),
    *(ops.SHIFT_LEFT, ops.SHIFT_RIGHT, ops.AND, ops.OR, ops.XOR, ops.NOT),
    *(ops.EQUAL, ops.NOT_EQUAL, ops.LESS, ops.LESS_EQUAL, ops.GREATER, ops.GREATER_EQUAL),
}


class Declarations(TypeDeclarations):
    def __init__(self, module: Module, debug: bool, zeroes_memory: bool) -> None:
        super().__init__(module, debug)
        self.zeroes_memory = zeroes_memory
        self.forms: dict[Form, int] = {}  # All the inline SPIR-V, with the ids of what it declares.
        self.shares_memory = False  # Whether any barrier orders storage or textures.
        self.variables: dict[Global, int] = {}
        self._scratch = BytesWriter()
        self._values: dict[Value, int] = {}  # Overrides, what is derived from them, and large constants.

    def word(self, word: object) -> int:
        """What a word of a `Form` is in this module."""
        if isinstance(word, Form):
            return self.forms.get(word) or self._declare_form(word)
        if isinstance(word, (Type, Value)):
            return self.type(word) if isinstance(word, Type) else self.value(word)
        assert isinstance(word, int)
        return word

    def head(self, form: Form, id: int) -> list[int]:
        """The words between the opcode of a form and its operands. Its result `id` is decorated."""
        self.forms[form] = id
        for decoration in form.decorations:
            self.forms[decoration] = 0
            put_list(self.decorations, decoration.opcode, [id] + [self.word(word) for word in decoration.words])
        return ([] if form.type is None else [self.type(form.type)]) + ([id] if form.has_result else [])

    def _declare_form(self, form: Form) -> int:
        words = [self.word(word) for word in form.words]
        if form.opcode == op.ExtInstImport and words == string("GLSL.std.450"):
            self.glsl = self.glsl or self.new_id()
            return self.glsl
        if form.opcode == op.ExtInstImport or form.opcode == op.String or form.decorations:
            id = self.new_id()
            section = {op.ExtInstImport: self.imports, op.String: self.strings}.get(form.opcode, self.section)
            put_list(section, form.opcode, self.head(form, id) + words)
        else:
            id = self.forms[form] = self.unique(form.opcode, 0 if form.type is None else self.type(form.type), words)
        return id

    def variable(self, variable: Global) -> int:
        id = self.variables.get(variable)
        if id is None:
            id = self.variables[variable] = self._new_variable(variable)
        return id

    def _new_variable(self, variable: Global) -> int:
        space, type = variable.space, variable.store_type
        if space.is_buffer:
            block = (
                type if isinstance(type, Struct) else natural_struct(f"{variable.name}_block", {variable.name: type})
            )
            target = self._laid_out_struct(block, space)
            self.decorate(target, Decoration.Block)
        elif variable.sampler is not None:
            target = self.combined(type)
        else:
            target = self.stored(self.module.types.array(type, 1) if is_wrapped(variable) else type, space)
        operands = [spellings.STORAGE_CLASSES[space]]
        if space is PRIVATE:
            operands.append(self.value(variable.initializer or zero(type)))
        elif space is WORKGROUP and self.zeroes_memory:
            operands.append(self.unique(op.ConstantNull, target, []))
        id = self.declare(op.Variable, self.pointer(space, target), operands)
        self.name(id, variable.name)
        if variable.binding >= 0:
            self.decorate(id, Decoration.DescriptorSet, variable.group)
            self.decorate(id, Decoration.Binding, variable.binding)
        access = resource_access(variable)
        if access == READ or access == WRITE:
            self.decorate(id, Decoration.NonWritable if access == READ else Decoration.NonReadable)
        return id

    def value(self, value: Value) -> int:
        """The id of a constant, an open override or a variable of the module."""
        if not isinstance(value, Constant):
            return self.variable(value) if isinstance(value, Global) else self.size(value)
        type = value.type
        if isinstance(type, Scalar):
            return self._scalar(value, type)
        if not value.parts:
            return self.unique(op.ConstantNull, self.type(type), [])
        if type.depth == 1 and not type.has_array:
            return self.unique(op.ConstantComposite, self.type(type), [self.value(part) for part in value.parts])
        id = self._values.get(value)
        if id is None:
            id = self._values[value] = self.unique(
                op.ConstantComposite, self.type(type), [self.value(part) for part in value.parts]
            )
        return id

    def _scalar(self, value: Constant, type: Scalar) -> int:
        if type.bits != 32:
            return self.unique(op.Constant, self.type(type), _literal(value, type))
        bits = self._bits_of(value.real) if type.is_float else i64(value.integer) & 0xFFFFFFFF
        id = self.known.get(type.id, bits)
        if not id:
            type_id = self.type(type)
            id = self.known.add(type.id, bits, self.new_id())
            if type.is_bool:
                put(self.section, op.ConstantTrue if bits else op.ConstantFalse, type_id, id)
            else:
                put(self.section, op.Constant, type_id, id, bits)
        return id

    def _bits_of(self, number: float) -> i64:
        """Of an f32, without the objects that `struct` would make."""
        scratch = self._scratch
        scratch.truncate(0)
        write_f32_le(scratch, number)
        return i64(scratch[0]) | i64(scratch[1]) << 8 | i64(scratch[2]) << 16 | i64(scratch[3]) << 24

    def size(self, value: Value) -> int:
        """The id of a constant, or of a specialisation constant that is or follows from overrides."""
        pending = [value]
        while pending:
            current = pending[-1]
            derived = self.module.derived.get(current) if isinstance(current, Override) else None
            parts = current.operands if isinstance(current, Instruction) else [] if derived is None else [derived]
            unknown = [part for part in parts if part not in self._values]
            if unknown and current not in self._values:
                pending += unknown
            elif pending.pop() not in self._values:
                ids = [self._values[part] for part in parts]
                self._values[current] = ids[0] if derived is not None else self._specialised(current, ids)
        return self._values[value]

    def _specialised(self, value: Value, operands: list[int]) -> int:
        if isinstance(value, Constant):
            return self.value(value)
        type = self.type(value.type)
        if isinstance(value, Override):
            default = value.default or zero(value.type)
            opcode = (
                (op.SpecConstantTrue if default.integer else op.SpecConstantFalse)
                if value.type.is_bool
                else op.SpecConstant
            )
            id = self.declare(opcode, type, _literal(default, scalar_of(value.type)))
            self.decorate(id, Decoration.SpecId, value.constant_id)
            self.name(id, value.name)
            return id
        assert isinstance(value, Instruction)
        source = value.operands[0].type
        if isinstance(source, Scalar) and not source.is_float and not value.type.is_float:
            if value.op in SPECIALISABLE:
                return self.declare(op.SpecConstantOp, type, [spellings.DIRECT[value.op].for_type(source), *operands])
            if value.op is ops.SELECT:
                return self.declare(op.SpecConstantOp, type, [op.Select, *operands[::-1]])
            if value.op is ops.MIN or value.op is ops.MAX:
                order = spellings.DIRECT[ops.LESS if value.op is ops.MIN else ops.GREATER].for_type(source)
                return self.declare(
                    op.SpecConstantOp,
                    type,
                    [op.Select, self.declare(op.SpecConstantOp, self.type(BOOL), [order, *operands]), *operands],
                )
            if value.op is ops.CONVERT and source.is_integer and value.type.is_integer:
                return self.retyped(operands[0], type)
        self.refuse(
            value.span,
            "override",
            "SPIR-V cannot compute this for a size; give values to the overrides in it, or freeze them",
        )

    def retyped(self, id: int, type: int) -> int:
        """Adding zero is how a specialisation constant changes its signedness."""
        return self.unique(op.SpecConstantOp, type, [op.IAdd, id, self.value(u32(0))])


def is_wrapped(variable: Global) -> bool:
    """Whether SPIR-V needs the variable to be the only part of a struct or an array."""
    if variable.varying is not None:
        return variable.varying.builtin == "sample_mask"
    return variable.space.is_buffer and not isinstance(variable.store_type, Struct)


def resource_access(variable: Global) -> int:
    """How a storage buffer or a storage texture may be used, and 0 for any other variable."""
    type = variable.store_type
    if isinstance(type, Texture):
        return type.access if type.kind == STORED else 0
    return variable.access if variable.space is STORAGE else 0


def _literal(value: Constant, type: Scalar) -> list[int]:
    if type.is_bool:
        return []
    bits = (
        int.from_bytes(struct.pack("<" + FLOAT_CODES[type.bits], value.real), "little")
        if type.is_float
        else value.integer
    )
    return [bits & 0xFFFFFFFF, bits >> 32 & 0xFFFFFFFF] if type.bits == 64 else [bits & 0xFFFFFFFF]
