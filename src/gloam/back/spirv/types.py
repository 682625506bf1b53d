"""Declares types, each when it is first needed.

Vulkan wants offsets and strides on the types in buffers and on no others, so an array or a struct can have two ids.
The legaliser sees to it that no value has a laid-out type.
"""

from librt.vecs import vec
from mypy_extensions import i32

from gloam.back.spirv.sections import Sections
from gloam.back.spirv.words import put, put_list, string
from gloam.core.constants import u32
from gloam.core.textures import DEPTH, STORED, Sampler, Texture
from gloam.core.types import (
    FINITE_IDS,
    READ,
    VOID,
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
)
from gloam.ir.module import Module
from gloam.ir.raw import Foreign
from gloam.spirv import op, spellings
from gloam.spirv.enums import Capability, Decoration, Dim, ImageFormat


class TypeDeclarations(Sections):
    def __init__(self, module: Module, debug: bool) -> None:
        super().__init__(module, debug)
        self._finite_types = vec[i32]([0] * FINITE_IDS)
        self._types: dict[Type, int] = {}
        self._laid_out: dict[tuple[Type, int], int] = {}

    def value(self, value: Value) -> int:
        raise NotImplementedError

    def word(self, word: object) -> int:
        raise NotImplementedError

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

    def pointer(self, space: AddressSpace, target: int) -> int:
        return self.unique(op.TypePointer, 0, [spellings.STORAGE_CLASSES[space], target])

    def _array(self, type: Array, element: int) -> int:
        if not type.count and type.length is None:
            return self.declare(op.TypeRuntimeArray, 0, [element])
        return self.declare(op.TypeArray, 0, [element, self.value(type.length or u32(type.count))])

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
