"""Writes texture operations."""

from collections.abc import Callable
from typing import Final

from gloam.back.spirv.instructions import InstructionWriter
from gloam.back.spirv.words import put_list
from gloam.core import ops, textures
from gloam.core.textures import DEPTH, STORED, TextureOperands
from gloam.core.types import F32, U32, Type, vector
from gloam.ir.module import Instruction
from gloam.spirv import op
from gloam.spirv.enums import Capability, ImageOperands

# In the order that SPIR-V wants them. A gradient is two operands under one flag.
OPTIONAL: Final = [
    (textures.WITH_BIAS, ImageOperands.Bias),
    (textures.WITH_LEVEL, ImageOperands.Lod),
    (textures.WITH_DDX, ImageOperands.Grad),
    (textures.WITH_DDY, 0),
    (textures.WITH_OFFSET, ImageOperands.ConstOffset),
    (textures.WITH_SAMPLE, ImageOperands.Sample),
]


def _optional(writer: InstructionWriter, found: TextureOperands) -> list[int]:
    operands = [0]
    for role, flag in OPTIONAL:
        if found.has(role):
            operands[0] |= flag
            operands.append(writer.id(found.get(role)))
    return operands if operands[0] else []


def _image_and_coords(writer: InstructionWriter, found: TextureOperands) -> list[int]:
    if found.has(textures.WITH_SAMPLER):
        image = writer.sampled_image(found.operands[0], found.get(textures.WITH_SAMPLER))
    else:
        image = writer.handle(found.operands[0])
    coords = found.get(textures.WITH_COORDS)
    if not found.has(textures.WITH_LAYER):
        return [image, writer.id(coords)]
    scalar = coords.type.scalar
    parts = [writer.id(coords), writer.convert(found.get(textures.WITH_LAYER), scalar)]
    return [image, writer.result_of_list(op.CompositeConstruct, vector(scalar, found.type.coordinates + 1), parts)]


def _texel(writer: InstructionWriter, opcode: int, found: TextureOperands, operands: list[int]) -> int:
    """SPIR-V gives four channels even for a depth."""
    texel = writer.result_of_list(opcode, vector(found.type.element, 4), operands)
    return writer.result(op.CompositeExtract, F32, texel, 0) if found.type.kind == DEPTH else texel


def _sample(writer: InstructionWriter, type: Type, found: TextureOperands) -> int:
    operands = _image_and_coords(writer, found)
    is_explicit = found.has(textures.WITH_LEVEL | textures.WITH_DDX)
    if not found.has(textures.WITH_REFERENCE):
        opcode = op.ImageSampleExplicitLod if is_explicit else op.ImageSampleImplicitLod
        return _texel(writer, opcode, found, operands + _optional(writer, found))
    operands += [writer.id(found.get(textures.WITH_REFERENCE))] + _optional(writer, found)
    return writer.result_of_list(
        op.ImageSampleDrefExplicitLod if is_explicit else op.ImageSampleDrefImplicitLod, type, operands
    )


def _gather(writer: InstructionWriter, type: Type, found: TextureOperands) -> int:
    role = found.roles & (textures.WITH_REFERENCE | textures.WITH_COMPONENT)
    operands = _image_and_coords(writer, found) + [writer.id(found.get(role)) if role else writer.word(0)]
    opcode = op.ImageDrefGather if role == textures.WITH_REFERENCE else op.ImageGather
    return writer.result_of_list(opcode, type, operands + _optional(writer, found))


def _load(writer: InstructionWriter, type: Type, found: TextureOperands) -> int:
    opcode = op.ImageRead if found.type.kind == STORED else op.ImageFetch
    return _texel(writer, opcode, found, _image_and_coords(writer, found) + _optional(writer, found))


def _store(writer: InstructionWriter, type: Type, found: TextureOperands) -> int:
    put_list(writer.code, op.ImageWrite, _image_and_coords(writer, found) + [writer.id(found.get(textures.WITH_TEXEL))])
    return 0


def _query(writer: InstructionWriter, opcode: int, type: Type, found: TextureOperands, others: list[int]) -> int:
    writer.declarations.require(Capability.ImageQuery)
    return writer.result_of_list(opcode, type, [writer.handle(found.operands[0])] + others)


def _extent(writer: InstructionWriter, found: TextureOperands) -> int:
    """The size, and after it any count of layers."""
    type = vector(U32, found.type.dimensions + found.type.is_arrayed)
    if not found.type.has_levels:
        return _query(writer, op.ImageQuerySize, type, found, [])
    level = writer.id(found.get(textures.WITH_LEVEL)) if found.has(textures.WITH_LEVEL) else writer.word(0)
    return _query(writer, op.ImageQuerySizeLod, type, found, [level])


def _size(writer: InstructionWriter, type: Type, found: TextureOperands) -> int:
    extent = _extent(writer, found)
    return writer.result(op.VectorShuffle, type, extent, extent, 0, 1) if found.type.is_arrayed else extent


WRITERS: Final[dict[ops.Op, Callable[[InstructionWriter, Type, TextureOperands], int]]] = {
    ops.TEXTURE_SAMPLE: _sample,
    ops.TEXTURE_GATHER: _gather,
    ops.TEXTURE_LOAD: _load,
    ops.TEXTURE_STORE: _store,
    ops.TEXEL_POINTER: lambda writer, type, found: writer.result_of_list(
        op.ImageTexelPointer, type, writer.all_ids(found.operands) + [writer.word(0)]
    ),
    ops.TEXTURE_SIZE: _size,
    ops.TEXTURE_LAYERS: lambda writer, type, found: writer.result(op.CompositeExtract, type, _extent(writer, found), 2),
    ops.TEXTURE_LEVELS: lambda writer, type, found: _query(writer, op.ImageQueryLevels, type, found, []),
    ops.TEXTURE_SAMPLES: lambda writer, type, found: _query(writer, op.ImageQuerySamples, type, found, []),
}
ON_TEXTURES: Final = [each in WRITERS for each in ops.ALL]


def write_texture_operation(writer: InstructionWriter, instruction: Instruction) -> int:
    return WRITERS[instruction.op](
        writer, instruction.type, TextureOperands(instruction.operands, instruction.immediate)
    )
