"""Image types, and sampling, reading, writing and querying images."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import Capability, Decoration, Dim, ImageFormat, StorageClass
from gloam.spirv.environment import V1_6
from gloam.spirv.grammar import name_of
from gloam.spirv.validator.model import FLOAT, MISSING, NO_TYPE, Instruction, Type
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.image_operands import Access, Image, check_image_operands
from gloam.spirv.validator.rules.modes import require_derivatives
from gloam.spirv.validator.shapes import (
    FLOAT32,
    INT,
    INT32,
    NUMBER,
    NUMBERS,
    RESULT,
    Shape,
    expect,
    expect_constant,
    expect_named_type,
    mismatch,
    subject,
)
from gloam.spirv.validator.stages import FRAGMENT

CODE: Final = "image"
IMAGE: Final = Shape("TypeImage")
SAMPLED_IMAGE: Final = Shape("TypeSampledImage")
SAMPLER: Final = Shape("TypeSampler")
TEXEL_TYPE: Final = Shape("number|TypeVoid")
VULKAN_TEXEL_TYPE: Final = Shape("float32|int32|int64")
FOUR_NUMBERS: Final = Shape("vec4<number>")
TWO_FLOATS: Final = Shape("vec2<float>")
INTEGERS: Final = Shape("anyN<int>")
FLOAT_COORDINATE: Final = Shape("anyN<float32>")
INT_COORDINATE: Final = Shape("anyN<int32>")
ANY_COORDINATE: Final = Shape("anyN<number32>")
ATOMIC_FORMATS: Final = grammar.values("ImageFormat", "R32f R32i R32ui R64i R64ui")
STORAGE_CAPABILITIES: Final = {
    Dim.Dim1D: Capability.Image1D,
    Dim.Rect: Capability.ImageRect,
    Dim.Buffer: Capability.ImageBuffer,
}
ACCESSES: Final[dict[int, Access]] = {
    entry.value: Access(name) for name, entry in grammar.CORE.by_name().items() if name.startswith("OpImage")
}


def check_image_type(module: Module, instruction: Instruction) -> None:
    texel, image = expect_named_type(module, instruction, 0, TEXEL_TYPE), Image(module.declared(instruction))
    if instruction.operand(2) > 2 or image.arrayed > 1 or image.multisampled > 1 or image.sampled > 2:
        raise Invalid("Depth and Sampled are 0, 1 or 2, and Arrayed and MS are 0 or 1")
    if image.dim in (Dim.SubpassData, Dim.TileImageDataEXT):
        if image.sampled != 2 or image.format != ImageFormat.Unknown:
            raise Invalid(f"a {image.dim_name()} image has Sampled 2 and the format Unknown", "OpTypeImage-06214")
        if image.dim == Dim.TileImageDataEXT and (
            texel.opcode == op.TypeVoid or instruction.operand(2) or image.arrayed
        ):
            raise Invalid("a tile image has a numeric type, and is neither a depth image nor arrayed")
    elif image.multisampled and image.sampled == 2:
        module.require(Capability.StorageImageMultisample, "a multisampled storage image")
    if module.vulkan:
        check_vulkan_image(module, image)


def check_vulkan_image(module: Module, image: Image) -> None:
    texel = image.texel
    if not VULKAN_TEXEL_TYPE.fits(texel):
        raise Invalid(f"in Vulkan, the sampled type is {VULKAN_TEXEL_TYPE.describe()}", "OpTypeImage-04656")
    if not image.sampled:
        raise Invalid("in Vulkan, Sampled is 1 for a sampled image or 2 for a storage image", "OpTypeImage-04657")
    if image.dim == Dim.SubpassData and image.arrayed:
        raise Invalid("a SubpassData image is not arrayed", "OpTypeImage-06214")
    if image.dim == Dim.Rect:
        raise Invalid("Vulkan has no Rect images", "OpTypeImage-09638")
    if image.format != ImageFormat.Unknown:
        is_wide = image.format in (ImageFormat.R64i, ImageFormat.R64ui)
        if (texel.scalar == FLOAT) != (image.format_scalar() == FLOAT) or (texel.width == 64) != is_wide:
            format = name_of("ImageFormat", image.format)
            raise Invalid(f"the format {format} does not hold {module.describe(texel)}", "Image-04965")


def check_sampled_image_type(module: Module, instruction: Instruction) -> None:
    image = Image(expect_named_type(module, instruction, 0, IMAGE))
    if image.sampled == 2:
        raise Invalid("a storage image cannot be sampled", "OpTypeImage-04657")
    if image.dim == Dim.Buffer and module.version >= V1_6:
        raise Invalid("from SPIR-V 1.6, a Buffer image cannot be combined with a sampler")


def check_sampled_image(module: Module, instruction: Instruction) -> None:
    wanted, given = expect(module, instruction, RESULT, SAMPLED_IMAGE).element, expect(module, instruction, 0, IMAGE)
    if given is not wanted and (
        given.operands()[:2] != wanted.operands()[:2] or given.operands(3) != wanted.operands(3)
    ):
        raise mismatch(module, instruction, 0, f"be like {module.name(wanted.id)} in all but Depth")
    expect(module, instruction, 1, SAMPLER)


def texel_type(module: Module, instruction: Instruction, shape: Shape, access: Access) -> Type:
    if not access.is_sparse:
        return expect(module, instruction, RESULT, shape)
    members = instruction.type.members
    if len(members) != 2 or not INT.fits(members[0]) or not shape.fits(members[1]):
        raise mismatch(module, instruction, RESULT, f"be a struct of an integer and {shape.describe()}")
    return members[1]


def expect_texels(module: Module, texel: Type, image: Image, even_if_void: bool = False) -> None:
    if texel.component is not image.texel and (even_if_void or image.texel.opcode != op.TypeVoid):
        raise Invalid(f"the image holds {module.describe(image.texel)}, but the texel is {module.describe(texel)}")


def check_coordinate(
    module: Module, instruction: Instruction, index: int, shape: Shape, image: Image, size: int
) -> None:
    if expect(module, instruction, index, shape).count < size:
        raise mismatch(module, instruction, index, f"have at least {size} components")
    if image.dim == Dim.SubpassData:
        coordinate = module.argument(instruction, index)
        parts = (
            [module.constant(id) for id in coordinate.operands()] if coordinate.opcode == op.ConstantComposite else []
        )
        if coordinate.opcode != op.ConstantNull and parts != [0, 0]:
            raise Invalid("a SubpassData image is read at the constant (0, 0)", "SubpassData-04660")


def check_sample(module: Module, instruction: Instruction) -> None:
    """Sampling and gathering."""
    access = ACCESSES[instruction.opcode]
    if access.is_sparse and access.projects:
        raise Invalid(f"{instruction.entry.name} is reserved")
    texel = texel_type(module, instruction, NUMBER if access.compares and not access.gathers else FOUR_NUMBERS, access)
    image = Image(expect(module, instruction, 0, SAMPLED_IMAGE).element)
    expect_texels(module, texel, image, access.compares)
    if image.multisampled:
        raise Invalid("a multisampled image cannot be sampled", "", "fetch its samples with OpImageFetch")
    if access.projects and (image.arrayed or image.dim not in (Dim.Dim1D, Dim.Dim2D, Dim.Dim3D, Dim.Rect)):
        raise Invalid("projection needs a 1D, 2D, 3D or Rect image that is not arrayed")
    if access.gathers and image.dim not in (Dim.Dim2D, Dim.Cube, Dim.Rect):
        raise Invalid("a gather needs a 2D, Cube or Rect image", "OpImage-04777")
    shape = ANY_COORDINATE if access.is_explicit and not (access.compares or access.projects) else FLOAT_COORDINATE
    check_coordinate(module, instruction, 1, shape, image, image.plane_size() + image.arrayed + access.projects)
    if access.compares:
        expect(module, instruction, 2, FLOAT32)
        if module.vulkan and image.dim == Dim.Dim3D:
            raise Invalid("in Vulkan, a 3D image has no depth to compare", "OpImage-04777")
    elif access.gathers:
        expect(module, instruction, 2, INT32)
        if module.vulkan:
            expect_constant(module, instruction, 2, INT32, "OpImageGather-04664")
    check_image_operands(module, instruction, 3 if access.compares or access.gathers else 2, image, access)
    if access.is_implicit:
        require_derivatives(module, instruction)
    check_ordinary_texture(module, instruction)


def check_fetch(module: Module, instruction: Instruction) -> None:
    access = ACCESSES[instruction.opcode]
    texel, image = texel_type(module, instruction, FOUR_NUMBERS, access), Image(expect(module, instruction, 0, IMAGE))
    expect_texels(module, texel, image)
    if image.dim == Dim.Cube or image.sampled != 1:
        raise Invalid("a fetch needs an image with Sampled 1 that is not a Cube")
    check_coordinate(module, instruction, 1, INT_COORDINATE, image, image.plane_size() + image.arrayed)
    check_image_operands(module, instruction, 2, image, access)


def check_storage(module: Module, instruction: Instruction) -> None:
    """Reading and writing."""
    access, image = ACCESSES[instruction.opcode], Image(expect(module, instruction, 0, IMAGE))
    texel = (
        expect(module, instruction, 2, NUMBERS) if access.writes else texel_type(module, instruction, NUMBERS, access)
    )
    if module.vulkan and access.reads and texel.count != 4:
        raise Invalid("in Vulkan, a read gives 4 components", "Result-04780")
    expect_texels(module, texel, image)
    if image.sampled == 1:
        raise Invalid("only a storage image, with Sampled 2, can be read and written")
    if image.dim == Dim.TileImageDataEXT or (image.dim == Dim.SubpassData and instruction.opcode != op.ImageRead):
        raise Invalid(f"{instruction.entry.name} does not work on a {image.dim_name()} image")
    if image.dim == Dim.SubpassData:
        module.require_stages(instruction, FRAGMENT, "reading a SubpassData image")
    elif module.vulkan and image.format == ImageFormat.Unknown:
        capability = (
            Capability.StorageImageReadWithoutFormat if access.reads else Capability.StorageImageWriteWithoutFormat
        )
        module.require(capability, f"{instruction.entry.name} on an image of unknown format")
    if image.sampled == 2:
        if image.dim in STORAGE_CAPABILITIES:
            module.require(STORAGE_CAPABILITIES[image.dim], f"a {image.dim_name()} storage image")
        if image.arrayed and image.dim == Dim.Cube:
            module.require(Capability.ImageCubeArray, "an arrayed Cube storage image")
        if image.arrayed and image.multisampled:
            module.require(Capability.ImageMSArray, "an arrayed, multisampled storage image")
    size = 3 if image.dim == Dim.Cube else image.plane_size() + image.arrayed
    check_coordinate(module, instruction, 1, ANY_COORDINATE, image, size)
    check_image_operands(module, instruction, 3 if access.writes else 2, image, access)


def check_texel_pointer(module: Module, instruction: Instruction) -> None:
    first = int(instruction.traits.is_untyped)
    if instruction.type.storage != StorageClass.Image:
        raise mismatch(module, instruction, RESULT, "point to Image")
    pointer = expect(module, instruction, first, Shape("TypeUntypedPointerKHR" if first else "ptr<TypeImage>"))
    image = Image(expect_named_type(module, instruction, 0, IMAGE) if first else pointer.element)
    texel, is_halves = instruction.type.element, image.format in (ImageFormat.Rg16f, ImageFormat.Rgba16f)
    is_halves = is_halves and module.has(Capability.AtomicFloat16VectorNV)
    if texel is not NO_TYPE and texel is not image.texel:
        if not (is_halves and texel.width == 16 and texel.count == (2 if image.format == ImageFormat.Rg16f else 4)):
            raise mismatch(module, instruction, RESULT, f"point to {module.describe(image.texel)}")
    if image.dim in (Dim.SubpassData, Dim.TileImageDataEXT) or (
        image.arrayed and image.dim not in (Dim.Dim1D, Dim.Dim2D, Dim.Cube)
    ):
        raise Invalid(f"the texels of this {image.dim_name()} image have no pointers")
    size = min(image.plane_size() + image.arrayed, 3)
    count = expect(module, instruction, first + 1, INT_COORDINATE).count
    if count < size or (count > size and not first):
        raise mismatch(module, instruction, first + 1, f"have {size} components")
    expect(module, instruction, first + 2, INT)
    if not image.multisampled and module.constant(instruction.operand(first + 2)) != 0:
        raise Invalid(f"the image is not multisampled, so {subject(module, instruction, first + 2)} must be 0")
    if module.vulkan and image.format not in ATOMIC_FORMATS and not is_halves:
        vuid = "OpUntypedImageTexelPointerEXT-11416" if first else "OpImageTexelPointer-04658"
        raise Invalid("in Vulkan, an atomic image has the format R32f, R32i, R32ui, R64i or R64ui", vuid)


def check_levelled(module: Module, instruction: Instruction, image: Image) -> None:
    if not image.has_levels:
        raise Invalid(f"{instruction.entry.name} needs a 1D, 2D, 3D or Cube image")
    if module.vulkan and image.sampled != 1:
        raise Invalid(f"in Vulkan, {instruction.entry.name} needs an image with Sampled 1", "OpImageQuerySizeLod-04659")


def check_size_query(module: Module, instruction: Instruction) -> None:
    type, image = expect(module, instruction, RESULT, INTEGERS), Image(expect(module, instruction, 0, IMAGE))
    if instruction.opcode == op.ImageQuerySizeLod:
        check_levelled(module, instruction, image)
        expect(module, instruction, 1, INT32)
        if image.multisampled:
            raise Invalid("a multisampled image has no levels", "", "use OpImageQuerySize")
    elif image.has_levels and image.sampled == 1 and not image.multisampled:
        raise Invalid("the size of this image depends on the level", "", "use OpImageQuerySizeLod")
    elif image.dim > Dim.Buffer:
        raise Invalid(f"the size of a {image.dim_name()} image cannot be asked")
    count = (2 if image.dim == Dim.Cube else image.plane_size()) + image.arrayed
    if type.count != count:
        raise mismatch(module, instruction, RESULT, f"have {count} components")


def check_scalar_query(module: Module, instruction: Instruction) -> None:
    expect(module, instruction, RESULT, INT)
    image = Image(expect(module, instruction, 0, IMAGE))
    if instruction.opcode == op.ImageQueryLevels:
        check_levelled(module, instruction, image)
    elif instruction.opcode == op.ImageQuerySamples and (image.dim != Dim.Dim2D or not image.multisampled):
        raise Invalid("OpImageQuerySamples needs a multisampled 2D image")


def check_level_query(module: Module, instruction: Instruction) -> None:
    expect(module, instruction, RESULT, TWO_FLOATS)
    image = Image(expect(module, instruction, 0, SAMPLED_IMAGE).element)
    check_levelled(module, instruction, image)
    check_coordinate(module, instruction, 1, FLOAT_COORDINATE, image, image.plane_size())
    require_derivatives(module, instruction)


def check_attachment_read(module: Module, instruction: Instruction) -> None:
    image = Image(expect(module, instruction, 0, IMAGE))
    expect_texels(module, expect(module, instruction, RESULT, NUMBERS), image)
    if image.dim != Dim.TileImageDataEXT:
        raise Invalid("OpColorAttachmentReadEXT needs a TileImageDataEXT image")
    if instruction.operand_count > 1:
        expect(module, instruction, 1, INT32)


def origin(module: Module, handle: Instruction, part: int) -> Instruction:
    """The variable that a sampled image's texture (part 0) or sampler (part 1) was loaded from, or MISSING."""
    load = module.argument(handle, part) if handle.opcode == op.SampledImage else handle
    return module.argument(load, 0) if load.opcode == op.Load else MISSING


def check_ordinary_texture(module: Module, instruction: Instruction) -> None:
    if "SPV_QCOM_image_processing" in module.extensions:
        texture = origin(module, module.argument(instruction, 0), 0)
        if texture.has(Decoration.WeightTextureQCOM) or texture.has(Decoration.BlockMatchTextureQCOM):
            raise Invalid(f"{module.name(texture.id)} is decorated for image processing, so it cannot be sampled")


def check_processing(module: Module, instruction: Instruction) -> None:
    name = instruction.entry.name
    needs = [(2, 0, Decoration.WeightTextureQCOM)] if "Weighted" in name else []
    for index in [0, 2] if "BlockMatch" in name else []:
        needs.append((index, 0, Decoration.BlockMatchTextureQCOM))
        needs += [(index, 1, Decoration.BlockMatchSamplerQCOM)] if "Window" in name else []
    for index, part, decoration in needs:
        if not origin(module, module.argument(instruction, index), part).has(decoration):
            wanted = f"a variable decorated with {name_of('Decoration', decoration)}"
            raise Invalid(f"{subject(module, instruction, index)} must be loaded from {wanted}")


RULES: Final[dict[str, Check]] = {
    "TypeImage": check_image_type,
    "TypeSampledImage": check_sampled_image_type,
    "SampledImage": check_sampled_image,
    """ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDref* ImageSampleProj* ImageSparseSample* ImageGather
    ImageDrefGather ImageSparseGather ImageSparseDrefGather""": check_sample,
    "ImageFetch ImageSparseFetch": check_fetch,
    "ImageRead ImageSparseRead ImageWrite": check_storage,
    "ImageTexelPointer UntypedImageTexelPointerEXT": check_texel_pointer,
    "ImageQuerySize ImageQuerySizeLod": check_size_query,
    "ImageQueryLevels ImageQuerySamples ImageQueryFormat ImageQueryOrder": check_scalar_query,
    "ImageQueryLod": check_level_query,
    "ColorAttachmentReadEXT": check_attachment_read,
    "ImageSampleWeightedQCOM ImageBoxFilterQCOM ImageBlockMatch*": check_processing,
}
