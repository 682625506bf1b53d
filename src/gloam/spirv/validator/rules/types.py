"""Declarations of types."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import BuiltIn, Capability, Decoration, ExecutionMode, Scope, StorageClass, TensorClampMode
from gloam.spirv.validator.model import (
    HOLDS_BFLOAT,
    HOLDS_BLOCK,
    HOLDS_FLOAT8,
    HOLDS_OPAQUE,
    MISSING,
    UNKNOWN,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.shapes import (
    BOOLEAN,
    INT,
    INT32,
    NUMBER,
    Shape,
    differ,
    expect,
    expect_constant,
    expect_named_type,
    subject,
)
from gloam.spirv.validator.storage import BUFFERS, StorageClasses, storage_name

CODE: Final = "type-declaration"
STORAGE_8: Final = grammar.values(
    "Capability", "StorageBuffer8BitAccess StoragePushConstant8 WorkgroupMemoryExplicitLayout8BitAccessKHR"
)
STORAGE_16: Final = grammar.values(
    "Capability",
    """StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16
    WorkgroupMemoryExplicitLayout16BitAccessKHR""",
)
# For each width, the capability that it needs, and others that do as well.
INTEGER_WIDTHS: Final = {
    4: (Capability.Int4TypeINTEL, frozenset({Capability.ArbitraryPrecisionIntegersINTEL})),
    8: (Capability.Int8, STORAGE_8),
    16: (Capability.Int16, STORAGE_16),
    64: (Capability.Int64, frozenset[int]()),
}
HALF_EXTENSIONS: Final = ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"]
VULKAN_STORAGE: Final = StorageClasses("""UniformConstant Uniform StorageBuffer Input Output Image Workgroup Private
    Function PushConstant PhysicalStorageBuffer RayPayloadKHR IncomingRayPayloadKHR HitAttributeKHR CallableDataKHR
    IncomingCallableDataKHR ShaderRecordBufferKHR TaskPayloadWorkgroupEXT HitObjectAttribute* TileImageEXT
    NodePayloadAMDX TileAttachmentQCOM""")
SCALAR: Final = Shape("scalar")
COLUMN: Final = Shape("vecN<float>")
MAX_TENSOR_DIMENSIONS: Final = 5


def check_unique(module: Module, type: Instruction) -> None:
    if not module.is_new(type.entry.spelling + type.data[4 * type.first : 4 * type.end]):
        if "SPV_VALIDATOR_ignore_type_decl_unique" not in module.extensions:
            raise Invalid(f"this {type.entry.name} is declared twice", "", "use the id of the first declaration")


def check_int(module: Module, type: Instruction) -> None:
    width = type.operand(0)
    if width in INTEGER_WIDTHS:
        capability, others = INTEGER_WIDTHS[width]
        if module.capabilities.isdisjoint(others):
            module.require(capability, f"an integer of {width} bits")
    elif width != 32 and not (width and module.has(Capability.ArbitraryPrecisionIntegersINTEL)):
        raise Invalid(f"an integer has 8, 16, 32 or 64 bits, not {width}")
    elif type.operand(1) > (0 if module.has(Capability.Kernel) and width == 32 else 1):
        raise Invalid("the signedness of an integer is 0 or 1, and in a kernel it is 0")


def check_float(module: Module, type: Instruction) -> None:
    width, is_encoded = type.operand(0), type.operand_count > 1
    if module.binary.float_format(type.start) is None:
        raise Invalid(f"there is no {'such encoding' if is_encoded else 'plain float'} of {width} bits")
    if width == 64:
        module.require(Capability.Float64, "a float of 64 bits")
    elif width == 16 and not is_encoded and not module.has(Capability.Float16Buffer):
        if module.capabilities.isdisjoint(STORAGE_16) and module.extensions.isdisjoint(HALF_EXTENSIONS):
            module.require(Capability.Float16, "a float of 16 bits")


def check_vector(module: Module, type: Instruction) -> None:
    if not (module.named_type(type, 0).is_pointer() and module.has(Capability.MaskedGatherScatterINTEL)):
        expect_named_type(module, type, 0, SCALAR)
    count = type.operand(1)
    if not (2 <= count <= 4 or (count in (8, 16) and module.has(Capability.Vector16))):
        if not (count and module.has(Capability.LongVectorEXT)):
            raise Invalid(f"a vector has 2, 3 or 4 components, not {count}", "None-12295")


def check_vector_id(module: Module, type: Instruction) -> None:
    expect_named_type(module, type, 0, SCALAR if module.has(Capability.LongVectorEXT) else NUMBER)
    if expect_constant(module, type, 1, INT32) == 0:
        raise Invalid("a vector needs at least one component")


def check_matrix(module: Module, type: Instruction) -> None:
    if expect_named_type(module, type, 0, COLUMN).opcode != op.TypeVector or not 2 <= type.operand(1) <= 4:
        raise Invalid("a matrix has 2, 3 or 4 columns, which are of an OpTypeVector")


def expect_part(module: Module, type: Instruction, index: int) -> Type:
    found = expect_named_type(module, type, index)
    if found.opcode == op.TypeVoid:
        raise Invalid(f"{subject(module, type, index)} of {type.entry.name} cannot be void")
    return found


def check_array(module: Module, type: Instruction) -> None:
    element = expect_part(module, type, 0)
    if module.shader and element.is_any_block() and type.has_stride():
        raise Invalid("an array of blocks is an array of descriptors, so it has no stride")
    if module.vulkan and element.opcode == op.TypeRuntimeArray:
        raise Invalid("an array cannot hold runtime arrays", "OpTypeRuntimeArray-04680")
    if type.opcode == op.TypeArray:
        if expect_constant(module, type, 1, INT) == 0 or module.is_negative(module.argument(type, 1)):
            raise Invalid("the length of an array must be at least 1")


def check_struct(module: Module, instruction: Instruction) -> None:
    type, options = module.declared(instruction), module.options
    module.require_limit(len(type.members), options.max_struct_members, "the number of members", "struct-members")
    if type.depth == options.max_struct_depth + 1:
        module.require_limit(type.depth, options.max_struct_depth, "the depth of this struct", "struct-depth")
    for index in range(len(type.members)):
        member = expect_part(module, type, index)
        if member.has_built_ins:
            raise Invalid(f"{module.name(member.id)} has built-in members, so it cannot be inside another struct")
        if member.holds & HOLDS_BLOCK and type.is_any_block():
            raise Invalid(f"member {index} of this block is or holds another block")
        if module.vulkan and member.opcode == op.TypeRuntimeArray:
            if index != len(type.members) - 1 or not type.is_any_block():
                raise Invalid("only the last member of a block can be a runtime array", "OpTypeRuntimeArray-04680")
    if type.has_built_ins:
        built_ins = [type.member_decoration(index, Decoration.BuiltIn) for index in range(len(type.members))]
        if (
            UNKNOWN in built_ins
            and BuiltIn.ResourceHeapEXT not in built_ins
            and BuiltIn.SamplerHeapEXT not in built_ins
        ):
            raise Invalid(f"member {built_ins.index(UNKNOWN)} must be a built-in, since others of its struct are")
    if module.vulkan and type.holds & HOLDS_OPAQUE and not options.before_hlsl_legalization:
        raise Invalid("in Vulkan, a struct cannot hold an image, a sampler or another opaque type", "None-04667")


def check_storage_class(module: Module, storage: int) -> None:
    if module.vulkan and storage not in VULKAN_STORAGE:
        raise Invalid(f"Vulkan does not have the storage class {storage_name(storage)}", "None-04643")


def check_pointer(module: Module, type: Instruction) -> None:
    expect_named_type(module, type, 1)
    check_storage_class(module, type.operand(0))


def check_untyped_pointer(module: Module, type: Instruction) -> None:
    storage = type.operand(0)
    if module.vulkan and storage not in BUFFERS:
        what = f"an untyped pointer to {storage_name(storage)}"
        if storage == StorageClass.Workgroup:
            module.require(Capability.WorkgroupMemoryExplicitLayoutKHR, what)
        elif storage in (StorageClass.UniformConstant, StorageClass.Image):
            module.require(Capability.DescriptorHeapEXT, what)
        else:
            raise Invalid(f"Vulkan does not allow {what}", "OpTypeUntypedPointerKHR-11417")


def check_forward_pointer(module: Module, instruction: Instruction) -> None:
    pointer = module.named_type(instruction, 0)
    module.facts.add((op.TypeForwardPointer, pointer.id))
    if pointer.opcode != op.TypePointer or pointer.element.opcode != op.TypeStruct:
        raise Invalid(f"{module.name(instruction.operand(0))} must be declared as a pointer to a struct")
    if pointer.storage != instruction.operand(1):
        raise Invalid(f"{module.name(pointer.id)} is declared with the storage class {storage_name(pointer.storage)}")
    if module.vulkan and pointer.storage != StorageClass.PhysicalStorageBuffer:
        raise Invalid("in Vulkan, a forward pointer is in PhysicalStorageBuffer", "OpTypeForwardPointer-04711")


def check_function(module: Module, type: Instruction) -> None:
    expect_named_type(module, type, 0)
    for index in range(1, type.operand_count):
        expect_part(module, type, index)
    limit = module.options.max_function_args
    module.require_limit(type.operand_count - 1, limit, "the number of parameters", "function-args")


def check_cooperative_matrix(module: Module, type: Instruction) -> None:
    component = expect_named_type(module, type, 0, NUMBER)
    if component.holds & HOLDS_BFLOAT:
        module.require(Capability.BFloat16CooperativeMatrixKHR, "a cooperative matrix of bfloat16")
    if component.holds & HOLDS_FLOAT8:
        module.require(Capability.Float8CooperativeMatrixEXT, "a cooperative matrix of 8-bit floats")
    scope = [expect_constant(module, type, index, INT) for index in range(1, type.operand_count)][0]
    if scope not in (UNKNOWN, Scope.Workgroup, Scope.Subgroup):
        raise Invalid("the scope of a cooperative matrix is Workgroup or Subgroup", "Scope-12243")
    for entry in module.entry_points if scope == Scope.Workgroup else []:
        size = module.instructions[entry.function.modes.get(ExecutionMode.LocalSizeId, 0)]
        is_late = any(module.find(id).number > type.number for id in size.operands(2))
        if is_late or (size is MISSING and ExecutionMode.LocalSize not in entry.function.modes):
            raise Invalid(f"at the scope Workgroup, the size of `{entry.name}` must be known before this type")


def check_tensor_addressing(module: Module, type: Instruction) -> None:
    """OpTypeTensorLayoutNV and OpTypeTensorViewNV."""
    dimensions = expect_constant(module, type, 0, INT32)
    if dimensions == 0 or dimensions > MAX_TENSOR_DIMENSIONS:
        raise Invalid(f"a tensor has 1 to {MAX_TENSOR_DIMENSIONS} dimensions")
    if type.opcode == op.TypeTensorLayoutNV:
        if expect_constant(module, type, 1, INT32) > TensorClampMode.RepeatMirrored:
            raise Invalid(f"{subject(module, type, 1)} is not a clamp mode")
        return
    expect(module, type, 1, BOOLEAN)
    order = [expect_constant(module, type, index, INT32) for index in range(2, type.operand_count)]
    known = [each for each in order if each != UNKNOWN]
    if dimensions not in (UNKNOWN, len(order)) or len(set(known)) < len(known) or max(known, default=-1) >= len(order):
        raise Invalid("a tensor view must list each of its dimensions once")


def check_tensor(module: Module, type: Instruction) -> None:
    expect_named_type(module, type, 0, SCALAR)
    rank = expect_constant(module, type, 1, INT) if type.operand_count > 1 else UNKNOWN
    if rank == 0:
        raise Invalid("the rank of a tensor must be at least 1")
    if type.operand_count > 2:
        expect_constant(module, type, 2, Shape("array<int>"))
        shape = module.argument(type, 2)
        if differ(module, type.operand(1), shape.type.operand(1)) or 0 in map(module.constant, shape.operands()):
            raise Invalid("the shape of a tensor gives each of its dimensions a size of at least 1")


def check_buffer(module: Module, type: Instruction) -> None:
    if type.operand(0) not in (StorageClass.Uniform, StorageClass.StorageBuffer):
        raise Invalid("a buffer descriptor is for Uniform or StorageBuffer")


RULES: Final[dict[str, Check]] = {
    "TypeInt": check_int,
    "TypeFloat": check_float,
    "TypeVector": check_vector,
    "TypeVectorIdEXT": check_vector_id,
    "TypeMatrix": check_matrix,
    "TypeArray TypeRuntimeArray": check_array,
    "TypeStruct": check_struct,
    "TypePointer": check_pointer,
    "TypeUntypedPointerKHR": check_untyped_pointer,
    "TypeForwardPointer": check_forward_pointer,
    "TypeFunction": check_function,
    "TypeCooperativeMatrix*": check_cooperative_matrix,
    "TypeTensorLayoutNV TypeTensorViewNV": check_tensor_addressing,
    "TypeTensorARM": check_tensor,
    "TypeBufferEXT": check_buffer,
}
