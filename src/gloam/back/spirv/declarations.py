"""The part of a binary before its functions: types, constants and variables, each written when it is first needed.

Vulkan wants offsets and strides on the types in buffers and on no others, so an array or a struct can have two ids.
The legaliser sees to it that no value has a laid-out type.
"""

import struct
from typing import Final, NoReturn

from librt.strings import BytesWriter, write_f32_le, write_u32_le
from librt.vecs import vec
from mypy_extensions import i32, i64

from gloam.back.spirv.trie import Trie
from gloam.back.spirv.words import ABSENT, put, put_list, string
from gloam.core import ops
from gloam.core.constants import Constant, Override, u32, zero
from gloam.core.fold import FLOAT_CODES
from gloam.core.textures import DEPTH, STORED, Sampler, Texture
from gloam.core.types import (
    BOOL,
    FINITE_IDS,
    PRIVATE,
    READ,
    STORAGE,
    VOID,
    WORKGROUP,
    WRITE,
    AddressSpace,
    Array,
    Atomic,
    Matrix,
    Pointer,
    Scalar,
    Struct,
    Type,
    Value,
    Vector,
    natural_struct,
    scalar_of,
)
from gloam.ir.module import Form, Global, Instruction, Module
from gloam.ir.raw import Foreign
from gloam.source.report import Reporter
from gloam.spirv import op, spellings
from gloam.spirv.enums import Capability, Decoration, Dim, ImageFormat

# What OpSpecConstantOp may do with integers and bools, and means the same there for every size that makes sense.
SPECIALISABLE: Final = {
    *(ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE, ops.REMAINDER, ops.NEGATE),
    *(ops.SHIFT_LEFT, ops.SHIFT_RIGHT, ops.AND, ops.OR, ops.XOR, ops.NOT),
    *(ops.EQUAL, ops.NOT_EQUAL, ops.LESS, ops.LESS_EQUAL, ops.GREATER, ops.GREATER_EQUAL),
}


class Declarations:
    def __init__(self, module: Module, debug: bool, zeroes_memory: bool) -> None:
        self.module = module
        self.debug = debug
        self.zeroes_memory = zeroes_memory
        self.next_id = 1
        self.capabilities = {Capability.Shader: None}
        self.extensions: dict[str, None] = {}
        self.strings = BytesWriter()
        self.names = BytesWriter()
        self.decorations = BytesWriter()
        self.section = BytesWriter()
        self.glsl = 0
        self.imports = BytesWriter()  # Of the other instruction sets.
        self.forms: dict[Form, int] = {}  # All the inline SPIR-V, with the ids of what it declares.
        self.shares_memory = False  # Whether any barrier orders storage or textures.
        self.variables: dict[Global, int] = {}
        self._known = Trie(FINITE_IDS)  # An instruction starts at node 0, and a scalar constant at its type's id.
        self._finite_types = vec[i32]([0] * FINITE_IDS)
        self._types: dict[Type, int] = {}
        self._laid_out: dict[tuple[Type, int], int] = {}
        self._scratch = BytesWriter()
        self._values: dict[Value, int] = {}  # Overrides, what is derived from them, and large constants.

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def require(self, capability: int) -> None:
        self.capabilities[capability] = None

    def name(self, id: int, name: str) -> None:
        if self.debug and name:
            put_list(self.names, op.Name, [id] + string(name))

    def decorate(self, id: int, decoration: int, value: int = ABSENT) -> None:
        put(self.decorations, op.Decorate, id, decoration, value)

    def refuse(self, span: int, code: str, message: str) -> NoReturn:
        Reporter(self.module.sources).stop(span, code, message)

    def declare(self, opcode: int, type: int, operands: list[int]) -> int:
        """`type` is 0 for an instruction that declares a type."""
        id = self.new_id()
        write_u32_le(self.section, len(operands) + (3 if type else 2) << 16 | opcode)
        if type:
            write_u32_le(self.section, type)
        write_u32_le(self.section, id)
        for operand in operands:
            write_u32_le(self.section, operand)
        return id

    def unique(self, opcode: int, type: int, operands: list[int]) -> int:
        known = self._known
        node = known.step(0, len(operands) << 16 | opcode)
        for operand in operands:
            node = known.step(node, operand)
        return known.get(node, type) or known.add(node, type, self.declare(opcode, type, operands))

    def type(self, type: Type) -> int:
        if type.id < FINITE_IDS:
            if not self._finite_types[type.id]:
                self._finite_types[type.id] = self._new_type(type)
            return self._finite_types[type.id]
        id = self._types.get(type)
        if id is None:
            id = self._types[type] = self._new_type(type)
        return id

    def _new_type(self, type: Type) -> int:
        if isinstance(type, Scalar):
            if type.bits != 32:
                self.require(spellings.SCALAR_CAPABILITIES[type])
            if type.is_bool:
                return self.declare(op.TypeBool, 0, [])
            return (
                self.declare(op.TypeFloat, 0, [type.bits])
                if type.is_float
                else self.declare(op.TypeInt, 0, [type.bits, int(type.is_signed)])
            )
        if isinstance(type, (Vector, Matrix)):
            return self.declare(
                op.TypeVector if isinstance(type, Vector) else op.TypeMatrix, 0, [self.type(type.element), type.count]
            )
        if isinstance(type, Pointer):
            return self.pointer(type.space, self.stored(type.element, type.space))
        if isinstance(type, Array):
            return self._array(type, self.type(type.element))
        if isinstance(type, Struct):
            return self._struct(type, [self.type(member.type) for member in type.members])
        if isinstance(type, Texture):
            return self._image(type)
        if isinstance(type, Atomic):
            return self.type(type.element)
        if isinstance(type, Foreign):
            return self.word(type.form)
        assert type is VOID or isinstance(type, Sampler), type
        return self.unique(op.TypeVoid if type is VOID else op.TypeSampler, 0, [])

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

    def pointer(self, space: AddressSpace, target: int) -> int:
        return self.unique(op.TypePointer, 0, [spellings.STORAGE_CLASSES[space], target])

    def _array(self, type: Array, element: int) -> int:
        if not type.count and type.length is None:
            return self.declare(op.TypeRuntimeArray, 0, [element])
        return self.declare(
            op.TypeArray, 0, [element, self.value(u32(type.count)) if type.length is None else self.size(type.length)]
        )

    def _struct(self, type: Struct, members: list[int]) -> int:
        id = self.declare(op.TypeStruct, 0, members)
        self.name(id, type.name)
        for index, member in enumerate(type.members if self.debug else []):
            put_list(self.names, op.MemberName, [id, index] + string(member.name))
        return id

    def _image(self, type: Texture) -> int:
        is_stored = type.kind == STORED
        if type.dimensions == 1:
            self.require(Capability.Image1D if is_stored else Capability.Sampled1D)
        if type.is_cube and type.is_arrayed:
            self.require(Capability.SampledCubeArray)
        format = spellings.FORMATS.get(type.format) or spellings.EXTENDED_FORMATS.get(type.format, ImageFormat.Unknown)
        if type.format in spellings.EXTENDED_FORMATS:
            self.require(Capability.StorageImageExtendedFormats)
        elif is_stored and not format:
            if type.access & READ:
                self.require(Capability.StorageImageReadWithoutFormat)
            if type.access & WRITE:
                self.require(Capability.StorageImageWriteWithoutFormat)
        dimension = Dim.Cube if type.is_cube else spellings.DIMENSIONS[type.dimensions]
        traits = [int(type.kind == DEPTH), int(type.is_arrayed), int(type.is_multisampled), 2 if is_stored else 1]
        return self.unique(op.TypeImage, 0, [self.type(type.element), dimension, *traits, format])

    def combined(self, texture: Type) -> int:
        """The type of a texture together with a sampler."""
        return self.unique(op.TypeSampledImage, 0, [self.type(texture)])

    def stored(self, type: Type, space: AddressSpace) -> int:
        """The id of a type as an address space holds it."""
        if type.scalar.size == 2 and space in spellings.SIXTEEN_BIT_CAPABILITIES:
            self.require(spellings.SIXTEEN_BIT_CAPABILITIES[space])
        elif type.scalar.size == 1 and space.is_buffer:
            self.require(spellings.EIGHT_BIT_CAPABILITIES[space])
            self.extensions["SPV_KHR_8bit_storage"] = None
        if not space.is_buffer or not isinstance(type, (Array, Struct)):
            return self.type(type)
        id = self._laid_out.get((type, space.index))
        if id is None:
            if isinstance(type, Array):
                id = self._array(type, self.stored(type.element, space))
                self.decorate(id, Decoration.ArrayStride, type.stride)
            else:
                id = self._laid_out_struct(type, space)
            self._laid_out[type, space.index] = id
        return id

    def _laid_out_struct(self, type: Struct, space: AddressSpace) -> int:
        id = self._struct(type, [self.stored(member.type, space) for member in type.members])
        for index, member in enumerate(type.members):
            put(self.decorations, op.MemberDecorate, id, index, Decoration.Offset, member.offset)
            inner = member.type
            while isinstance(inner, Array):
                inner = inner.element
            if isinstance(inner, Matrix):
                put(self.decorations, op.MemberDecorate, id, index, Decoration.ColMajor)
                put(
                    self.decorations,
                    op.MemberDecorate,
                    id,
                    index,
                    Decoration.MatrixStride,
                    member.matrix_stride or inner.stride,
                )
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
        id = self._known.get(type.id, bits)
        if not id:
            type_id = self.type(type)
            id = self._known.add(type.id, bits, self.new_id())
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
