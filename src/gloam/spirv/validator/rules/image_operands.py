"""What an image type says, what kind of access an opcode is, and the optional operands that go with each."""

from typing import Final

from gloam.spirv.enums import Capability, Dim, ImageFormat, ImageOperands
from gloam.spirv.grammar import name_of
from gloam.spirv.validator.model import FLOAT, INTEGER, SIGNED, UNSIGNED, Instruction, Type
from gloam.spirv.validator.module import Invalid, Module
from gloam.spirv.validator.scopes import check_memory_scope
from gloam.spirv.validator.shapes import FLOAT32, INT32, Shape, expect, expect_constant, mismatch

PLANE_SIZES: Final = {Dim.Dim1D: 1, Dim.Buffer: 1, Dim.Dim3D: 3, Dim.Cube: 3}  # Any other has 2.
OFFSETS: Final = ImageOperands.Offset | ImageOperands.ConstOffset | ImageOperands.ConstOffsets | ImageOperands.Offsets
LEVELS: Final = ImageOperands.Bias | ImageOperands.Lod | ImageOperands.MinLod
GRADIENT: Final = Shape("anyN<float32>")
OFFSET: Final = Shape("anyN<int32>")
FOUR_OFFSETS: Final = Shape("array4<vec2<int32>>")


class Image:
    def __init__(self, type: Type) -> None:
        self.texel = type.element
        self.dim = type.operand(1)
        self.arrayed = type.operand(3)
        self.multisampled = type.operand(4)
        self.sampled = type.operand(5)  # 1 for sampling, 2 for storage, and 0 where that is unknown.
        self.format = type.operand(6)
        self.has_levels = self.dim <= Dim.Cube

    def plane_size(self) -> int:
        return PLANE_SIZES.get(self.dim, 2)

    def format_scalar(self) -> int:
        name = name_of("ImageFormat", self.format)
        return UNSIGNED if name.endswith("ui") else SIGNED if name.endswith("i") else FLOAT

    def dim_name(self) -> str:
        return name_of("Dim", self.dim)


class Access:
    """The names of the image instructions are regular enough to say all of this."""

    def __init__(self, name: str) -> None:
        self.is_sparse = "Sparse" in name
        self.is_implicit = "ImplicitLod" in name
        self.is_explicit = "ExplicitLod" in name
        self.projects = "Proj" in name
        self.compares = "Dref" in name
        self.gathers = "Gather" in name
        self.fetches = "Fetch" in name
        self.reads = "Read" in name
        self.writes = "Write" in name


def refuse_unless(allowed: bool, instruction: Instruction, operand: str, need: str = "") -> None:
    if not allowed:
        raise Invalid(
            f"the image operand {operand} needs {need}" if need else f"{instruction.entry.name} does not take {operand}"
        )


def expect_per_axis(module: Module, instruction: Instruction, index: int, shape: Shape, image: Image) -> None:
    if expect(module, instruction, index, shape).count != image.plane_size():
        raise mismatch(
            module, instruction, index, f"have {image.plane_size()} components, for a {image.dim_name()} image"
        )


def check_image_operands(module: Module, instruction: Instruction, index: int, image: Image, access: Access) -> None:
    mask = instruction.operand(index)
    if bool(image.multisampled) != bool(mask & ImageOperands.Sample):
        raise Invalid("the image operand Sample is needed for a multisampled image, and allowed for no other")
    if module.vulkan and image.format != ImageFormat.Unknown and image.texel.scalar & INTEGER:
        extended = SIGNED if mask & ImageOperands.SignExtend else UNSIGNED if mask & ImageOperands.ZeroExtend else 0
        if (extended or image.texel.scalar) != image.format_scalar():
            raise Invalid(
                f"this access differs in sign from the format {name_of('ImageFormat', image.format)}", "Image-04965"
            )
    if not mask:
        return
    if mask & LEVELS and (not image.has_levels or image.multisampled):
        raise Invalid("Bias, Lod and MinLod need a 1D, 2D, 3D or Cube image that is not multisampled")
    index = check_levels(module, instruction, index + 1, mask, image, access)
    if mask & OFFSETS:
        index = check_offsets(module, instruction, index, mask & OFFSETS, image, access)
    if mask & ImageOperands.Sample:
        refuse_unless(access.fetches or access.reads or access.writes, instruction, "Sample")
        expect(module, instruction, index, INT32)
        index += 1
    if mask & ImageOperands.MinLod:
        refuse_unless(
            access.is_implicit or mask & ImageOperands.Grad != 0, instruction, "MinLod", "an implicit level or Grad"
        )
        expect(module, instruction, index, FLOAT32)
        index += 1
    if mask >= ImageOperands.MakeTexelAvailable:
        check_texel_operands(module, instruction, index, mask, access)


def check_levels(module: Module, instruction: Instruction, index: int, mask: int, image: Image, access: Access) -> int:
    gathers_levels = access.gathers and not access.compares and module.has(Capability.ImageGatherBiasLodAMD)
    if mask & ImageOperands.Bias:
        refuse_unless(access.is_implicit or gathers_levels, instruction, "Bias")
        expect(module, instruction, index, FLOAT32)
        index += 1
    if mask & ImageOperands.Lod:
        stores_levels = (access.reads or access.writes) and module.has(Capability.ImageReadWriteLodAMD)
        refuse_unless(access.is_explicit or access.fetches or gathers_levels or stores_levels, instruction, "Lod")
        refuse_unless(not mask & ImageOperands.Grad, instruction, "both Lod and Grad")
        expect(module, instruction, index, FLOAT32 if access.is_explicit or gathers_levels else INT32)
        index += 1
    if mask & ImageOperands.Grad:
        refuse_unless(access.is_explicit, instruction, "Grad")
        expect_per_axis(module, instruction, index, GRADIENT, image)
        expect_per_axis(module, instruction, index + 1, GRADIENT, image)
        index += 2
    return index


def check_offsets(module: Module, instruction: Instruction, index: int, bit: int, image: Image, access: Access) -> int:
    refuse_unless(bit & bit - 1 == 0, instruction, "more than one kind of offset")
    if bit == ImageOperands.Offsets:
        return index
    refuse_unless(image.dim != Dim.Cube, instruction, "an offset on a Cube image")
    if bit == ImageOperands.ConstOffsets:
        refuse_unless(access.gathers, instruction, "ConstOffsets")
        expect_constant(module, instruction, index, FOUR_OFFSETS)
        return index + 1
    expect_per_axis(module, instruction, index, OFFSET, image)
    if bit == ImageOperands.ConstOffset:
        expect_constant(module, instruction, index, OFFSET)
    elif module.vulkan and not access.gathers and not module.options.allow_offset_texture_operand:
        help = "use ConstOffset, or pass --allow-offset-texture-operand if the device has maintenance8"
        raise Invalid("in Vulkan, only a gather takes Offset", "VUID-RuntimeSpirv-Offset-10213", help)
    return index + 1


def check_texel_operands(module: Module, instruction: Instruction, index: int, mask: int, access: Access) -> None:
    for bit, allowed in [
        (ImageOperands.MakeTexelAvailable, access.writes),
        (ImageOperands.MakeTexelVisible, access.reads),
    ]:
        if mask & bit:
            name = name_of("ImageOperands", bit)
            refuse_unless(allowed, instruction, name)
            refuse_unless(mask & ImageOperands.NonPrivateTexel != 0, instruction, name, "NonPrivateTexel")
            check_memory_scope(module, instruction, index)
    if not (access.writes or access.is_sparse):
        scalar = instruction.type.scalar
        refuse_unless(
            not mask & ImageOperands.SignExtend or scalar & INTEGER != 0, instruction, "SignExtend", "integer texels"
        )
        refuse_unless(
            not mask & ImageOperands.ZeroExtend or scalar == UNSIGNED, instruction, "ZeroExtend", "unsigned texels"
        )
