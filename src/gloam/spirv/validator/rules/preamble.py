"""Capabilities, extensions, imports, the memory model and debug instructions."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import AddressingModel, Capability, MemoryModel
from gloam.spirv.environment import V1_3, V1_4, V1_6, parse_version, version_name
from gloam.spirv.validator.declarations import CAPABILITIES
from gloam.spirv.validator.model import Instruction, Type
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.requirements import add_extension
from gloam.spirv.validator.shapes import subject

CODE: Final = "declaration"

# The capabilities that each version of Vulkan adds to its core. Any other needs one of its extensions.
VULKAN_CAPABILITIES: Final = {
    "1.0": """Matrix Shader InputAttachment Sampled1D Image1D SampledBuffer ImageBuffer ImageQuery DerivativeControl
        Geometry Tessellation Float64 Int64 Int16 TessellationPointSize GeometryPointSize ImageGatherExtended
        StorageImageMultisample UniformBufferArrayDynamicIndexing SampledImageArrayDynamicIndexing
        StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing ClipDistance CullDistance ImageCubeArray
        SampleRateShading SparseResidency MinLod SampledCubeArray ImageMSArray StorageImageExtendedFormats
        InterpolationFunction StorageImageReadWithoutFormat StorageImageWriteWithoutFormat MultiViewport Int64Atomics
        TransformFeedback GeometryStreams Float16 Int8 BFloat16TypeKHR Float8EXT PushConstantBanksNV""",
    "1.1": """DeviceGroup MultiView GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformBallot
        GroupNonUniformShuffle* GroupNonUniformClustered GroupNonUniformQuad DrawParameters StorageBuffer16BitAccess
        UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16 VariablePointers*""",
    "1.2": """ShaderNonUniform DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ
        VulkanMemoryModel* StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8
        ShaderViewportIndex ShaderLayer PhysicalStorageBufferAddresses RuntimeDescriptorArray UniformTexelBufferArray*
        StorageTexelBufferArray* InputAttachmentArray* UniformBufferArray* SampledImageArray* StorageBufferArray*
        StorageImageArray*""",
    "1.3": "DotProduct DotProductInput* DemoteToHelperInvocation",
    "1.4": "FloatControls2",
}
IN_VULKAN_SINCE: Final = {
    capability: parse_version(version)
    for version, names in reversed(VULKAN_CAPABILITIES.items())
    for capability in CAPABILITIES.values(names)
}
EXTENSIONS_SINCE: Final = {
    V1_3: "SPV_KHR_vulkan_memory_model SPV_QCOM_cooperative_matrix_conversion".split(),
    V1_4: """SPV_KHR_workgroup_memory_explicit_layout SPV_KHR_opacity_micromap SPV_EXT_mesh_shader
        SPV_NV_shader_invocation_reorder SPV_EXT_shader_invocation_reorder SPV_NV_cluster_acceleration_structure
        SPV_NV_linear_swept_spheres SPV_QCOM_image_processing SPV_QCOM_image_processing2""".split(),
}
# The first and the last version of the sets whose names end in one. Later debug information only adds operands.
SET_VERSIONS: Final = {
    "NonSemantic.Shader.DebugInfo.": (100, 1 << 32),
    "NonSemantic.Graph.DebugInfo.": (1, 1),
    "Arm.ExperimentalMLOperations.": (1, 1),
}


def check_capability(module: Module, instruction: Instruction) -> None:
    capability = instruction.operand(0)
    entry = CAPABILITIES.find(capability)
    if module.vulkan and module.environment.vulkan < IN_VULKAN_SINCE.get(capability, V1_6):
        if entry is not None and module.extensions.isdisjoint(entry.extensions):
            message = f"{module.environment.name} does not have the capability {entry.name}"
            raise Invalid(message, "", add_extension(entry))
    if capability == Capability.CooperativeMatrixKHR and module.shader:
        module.require(Capability.VulkanMemoryModel, "in a shader, CooperativeMatrixKHR")
    if capability == Capability.GraphARM and all(each.opcode != op.GraphEntryPointARM for each in module.instructions):
        raise Invalid("a module with the capability GraphARM needs an OpGraphEntryPointARM")
    if capability == Capability.Kernel:
        module.unchecked(instruction, "what is particular to OpenCL kernels")


def check_extension(module: Module, instruction: Instruction) -> None:
    name = instruction.string(0)
    for version, names in EXTENSIONS_SINCE.items():
        if module.version < version and name in names:
            raise Invalid(f"{name} needs SPIR-V {version_name(version)}")


def check_import(module: Module, instruction: Instruction) -> None:
    name = instruction.string(0)
    if (
        name.startswith("NonSemantic.")
        and module.version < V1_6
        and "SPV_KHR_non_semantic_info" not in module.extensions
    ):
        raise Invalid("a non-semantic set needs SPIR-V 1.6 or SPV_KHR_non_semantic_info")
    for prefix, (first, last) in SET_VERSIONS.items():
        if name.startswith(prefix) and not first <= import_version(instruction) <= last:
            raise Invalid(f"`{name}` must end in a known version, such as {first}")


def import_version(imported: Instruction) -> int:
    """The number that ends the name of a set, or 0."""
    digits = imported.string(0).rpartition(".")[2]
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0


def check_memory_model(module: Module, instruction: Instruction) -> None:
    if module.has(Capability.VulkanMemoryModel) and instruction.operand(1) != MemoryModel.Vulkan:
        raise Invalid("with the capability VulkanMemoryModel, the memory model must be Vulkan")
    if module.vulkan and instruction.operand(0) not in (
        AddressingModel.Logical,
        AddressingModel.PhysicalStorageBuffer64,
    ):
        raise Invalid("in Vulkan, the addressing model must be Logical or PhysicalStorageBuffer64", "None-04635")
    if not module.entry_points and not (module.has(Capability.Linkage) or module.has(Capability.GraphARM)):
        raise Invalid(
            "the module has no entry point", "", "add an OpEntryPoint, or `OpCapability Linkage` for a library"
        )


def check_handle_addressing(module: Module, instruction: Instruction) -> None:
    if instruction.operand(0) not in (32, 64) or not module.is_new(instruction.entry.name):
        raise Invalid("a module has one OpSamplerImageAddressingModeNV, which gives 32 or 64 bits")


def check_source_continued(module: Module, instruction: Instruction) -> None:
    if module.instructions[instruction.number - 1].opcode not in (op.Source, op.SourceContinued):
        raise Invalid("OpSourceContinued must come directly after OpSource or another OpSourceContinued")


def expect_member(module: Module, instruction: Instruction, index: int) -> Type:
    """Checks two operands that name a struct and one of its members."""
    struct, member = module.named_type(instruction, index), instruction.operand(index + 1)
    if struct.opcode != op.TypeStruct:
        raise Invalid(f"{module.name(instruction.operand(index))} is not a struct type")
    if member >= len(struct.members):
        raise Invalid(f"{module.name(struct.id)} has {len(struct.members)} members, so none has the index {member}")
    return struct


def check_member_name(module: Module, instruction: Instruction) -> None:
    expect_member(module, instruction, 0)


def check_line(module: Module, instruction: Instruction) -> None:
    if module.argument(instruction, 0).opcode != op.String:
        raise Invalid(f"{subject(module, instruction, 0)} of OpLine must be an OpString")


RULES: Final[dict[str, Check]] = {
    "Capability": check_capability,
    "Extension": check_extension,
    "ExtInstImport": check_import,
    "MemoryModel": check_memory_model,
    "SamplerImageAddressingModeNV": check_handle_addressing,
    "SourceContinued": check_source_continued,
    "MemberName": check_member_name,
    "Line": check_line,
}
