"""Constants, casts, and the arithmetic whose rules depend on more than its types."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import AddressingModel, Capability, Decoration, GroupOperation, RayFlags, Scope, StorageClass
from gloam.spirv.environment import V1_4, V1_5
from gloam.spirv.grammar import name_of
from gloam.spirv.validator.declarations import DESCRIPTORS, TEXTURES
from gloam.spirv.validator.model import (
    FLOAT,
    HOLDS_BFLOAT,
    HOLDS_FLOAT8,
    HOLDS_NO_NULL,
    SIGNED,
    UNKNOWN,
    UNSIGNED,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.modes import require_derivatives
from gloam.spirv.validator.scopes import check_scope
from gloam.spirv.validator.shapes import (
    INT,
    POINTERS,
    RESULT,
    Shape,
    expect,
    expect_constant,
    expect_named_type,
    expect_type,
    match_logically,
    mismatch,
    same_extent,
    subject,
)
from gloam.spirv.validator.signatures import require_computable
from gloam.spirv.validator.traits import traits_of

CODE: Final = "operand"
KERNEL_OPERATIONS: Final = grammar.opcodes("""ConvertFToS ConvertSToF ConvertFToU ConvertUToF ConvertPtrToU
    ConvertUToPtr GenericCastToPtr PtrCastToGeneric Bitcast FNegate FAdd FSub FMul FDiv FRem FMod""")
CASTABLE: Final = Shape("anyN<number>|coop<number>|TypePointer|TypeUntypedPointerKHR")
ADDRESS: Final = Shape("int|vecN<int32>")
UINT: Final = Shape("uint")
CONDITION: Final = Shape("anyN<bool>")
SIZE: Final = Shape("int32|int64")
DATA: Final = Shape("array<int>")
PARTITION: Final = Shape("vec4<int>")


def check_number(module: Module, constant: Instruction) -> None:
    """The bits above a narrow number repeat its sign, or are zero."""
    type = constant.type
    require_computable(module, type)
    check_narrow_literal(module, type, constant.operand(constant.operand_count - 1))


def check_narrow_literal(module: Module, type: Type, last_word: int) -> None:
    bits = type.width % 32
    if bits:
        negative = type.scalar == SIGNED and last_word >> bits - 1 & 1
        if last_word >> bits != ((1 << 32 - bits) - 1 if negative else 0):
            filling = "repeat its sign" if type.scalar == SIGNED else "be zero"
            raise Invalid(f"the unused high bits of a literal {module.describe(type)} must {filling}")


def check_null(module: Module, constant: Instruction) -> None:
    if constant.type.holds & HOLDS_NO_NULL:
        raise Invalid(f"{module.describe(constant.type)} has no null value")
    require_computable(module, constant.type)


def check_not_void(module: Module, instruction: Instruction) -> None:
    if instruction.type.opcode == op.TypeVoid:
        raise Invalid(f"the result of {instruction.entry.name} cannot be void")
    if instruction.opcode != op.CopyObject:
        require_computable(module, instruction.type)


def check_specialised_operation(module: Module, constant: Instruction) -> None:
    """What OpSpecConstantOp needs beyond the rules of the operation that it applies."""
    opcode, what = constant.entry.value, f"in OpSpecConstantOp, {constant.entry.name}"
    if opcode in KERNEL_OPERATIONS or traits_of(opcode).is_chain:
        module.require(Capability.Kernel, what)
    elif opcode == op.QuantizeToF16:
        module.require(Capability.Shader, what)
    elif opcode == op.UConvert and module.version < V1_4 and "SPV_AMD_gpu_shader_int16" not in module.extensions:
        module.require(Capability.Kernel, f"before SPIR-V 1.4 and {what}")
    require_computable(module, constant.type)


def check_size_of(module: Module, constant: Instruction) -> None:
    expect(module, constant, RESULT, SIZE)
    if module.argument(constant, 0).opcode not in DESCRIPTORS:
        raise Invalid(f"{subject(module, constant, 0)} must be the type of a descriptor")


def check_data(module: Module, constant: Instruction) -> None:
    type = expect(module, constant, RESULT, DATA)
    if type.has(Decoration.ArrayStride):
        raise Invalid(f"data is packed, so its type {module.name(type.id)} cannot have an ArrayStride")
    words = (type.element.width // 8 * type.count + 3) // 4
    if not constant.operand_count or (type.count and constant.operand_count != words):
        raise Invalid(f"{module.describe(type)} takes {words} words of data, not {constant.operand_count}")


def check_bitcast(module: Module, instruction: Instruction) -> None:
    result, source = expect(module, instruction, RESULT, CASTABLE), expect(module, instruction, 0, CASTABLE)
    require_computable(module, result)
    if result.is_pointer() or source.is_pointer():
        if not (result.is_pointer() and source.is_pointer()):
            takes_vectors = module.version >= V1_5 or "SPV_KHR_physical_storage_buffer" in module.extensions
            expect(module, instruction, 0 if result.is_pointer() else RESULT, ADDRESS if takes_vectors else INT)
        return
    by_id = op.TypeVectorIdEXT in (result.opcode, source.opcode) and not module.has(Capability.LongVectorEXT)
    if by_id or result.is_cooperative_matrix() or source.is_cooperative_matrix():
        if result.opcode != source.opcode or not same_extent(module, result, source, False):
            raise mismatch(module, instruction, 0, "have the shape of the result")
    if result.width * result.count != source.width * source.count:
        raise mismatch(module, instruction, 0, f"have {result.width * result.count} bits, as the result does")


def check_address_cast(module: Module, instruction: Instruction) -> None:
    to_integer = instruction.entry.value == op.ConvertPtrToU
    if instruction.type.is_vector() and module.has(Capability.MaskedGatherScatterINTEL):
        module.unchecked(instruction, "vectors of pointers")
        return
    pointer = expect(module, instruction, 0 if to_integer else RESULT, POINTERS)
    integer = expect(module, instruction, RESULT if to_integer else 0, UINT if to_integer else INT)
    if module.addressing == AddressingModel.Logical:
        raise Invalid("under logical addressing, pointers have no numeric value")
    if module.addressing == AddressingModel.PhysicalStorageBuffer64:
        if pointer.storage != StorageClass.PhysicalStorageBuffer:
            raise Invalid("only a PhysicalStorageBuffer pointer has a numeric value")
        if module.vulkan and integer.width != 64:
            raise Invalid("in Vulkan, an address has 64 bits", "PhysicalStorageBuffer64-04710")


def check_select(module: Module, instruction: Instruction) -> None:
    type = instruction.type
    if type.is_pointer():
        if module.addressing == AddressingModel.Logical:
            module.require(Capability.VariablePointersStorageBuffer, "selecting between pointers")
    elif type.opcode in TEXTURES:
        module.require(Capability.BindlessTextureNV, "selecting between images or samplers")
    elif not (type.is_component or type.is_vector()):
        if module.version < V1_4 or type.opcode not in (op.TypeArray, op.TypeMatrix, op.TypeStruct):
            raise mismatch(module, instruction, RESULT, "be a scalar, a vector or, from SPIR-V 1.4, another composite")
    condition, count = expect(module, instruction, 0, CONDITION), type.count if type.is_vector() else 1
    if condition.count != count and (condition.is_vector() or module.version < V1_4):
        raise mismatch(module, instruction, 0, f"have {count} components, as the result does")
    expect_type(module, instruction, 1, type)
    expect_type(module, instruction, 2, type)


def check_bit_field(module: Module, instruction: Instruction) -> None:
    if module.vulkan and module.type_of(instruction, 0).width != 32 and not module.options.allow_vulkan_32_bit_bitwise:
        help = "pass --allow-vulkan-32-bit-bitwise if the device has maintenance9"
        raise Invalid(f"in Vulkan, {instruction.entry.name} works on 32 bits", "VUID-RuntimeSpirv-None-10824", help)


def check_dot(module: Module, instruction: Instruction) -> None:
    if instruction.type.holds & HOLDS_FLOAT8:
        raise Invalid("OpDot does not take 8-bit floats")
    if instruction.type.holds & HOLDS_BFLOAT:
        module.require(Capability.BFloat16DotProductKHR, "a dot product of bfloat16")


def check_integer_dot(module: Module, instruction: Instruction) -> None:
    first, second = module.type_of(instruction, 0), module.type_of(instruction, 1)
    accumulates = instruction.entry.name.endswith("AccSat")
    if accumulates:
        expect_type(module, instruction, 2, instruction.type)
    if not first.is_vector():
        module.require(Capability.DotProductInput4x8BitPacked, "a dot product of packed vectors")
        if instruction.operand_count < (4 if accumulates else 3):
            raise Invalid("a dot product of scalars needs a PackedVectorFormat")
    elif not module.has(Capability.DotProductInputAll):
        bytes4 = first.count == 4 and first.width == 8
        module.require(
            Capability.DotProductInput4x8Bit if bytes4 else Capability.DotProductInputAll, "this dot product"
        )
    if instruction.type.width < (first.width if first.is_vector() else 8):
        raise mismatch(module, instruction, RESULT, "be at least as wide as the components")
    if instruction.entry.name.startswith("OpSU") and second.is_vector() and second.scalar != UNSIGNED:
        raise mismatch(module, instruction, 1, "be unsigned")


def check_mixed_dot(module: Module, instruction: Instruction) -> None:
    if module.type_of(instruction, 0).holds & HOLDS_BFLOAT:
        module.require(Capability.DotProductBFloat16AccVALVE, "a dot product of bfloat16")
    elif instruction.type.width == 32:
        module.require(Capability.DotProductFloat16AccFloat32VALVE, "this dot product")
    else:
        module.require(Capability.DotProductFloat16AccFloat16VALVE, "this dot product")


def check_ray_flags(module: Module, instruction: Instruction) -> None:
    flags = module.constant(instruction.operand(1 if instruction.opcode == op.TraceRayKHR else 2))
    if flags != UNKNOWN and flags & RayFlags.ForceOpacityMicromap2StateEXT:
        module.require(Capability.RayTracingOpacityMicromapEXT, "the ray flag ForceOpacityMicromap2State")


def allows_half(module: Module, type: Type) -> bool:
    """Where the core allows 32 bits, an AMD extension allows 16."""
    extension = "SPV_AMD_gpu_shader_half_float" if type.scalar == FLOAT else "SPV_AMD_gpu_shader_int16"
    return type.width == 32 or (type.width == 16 and extension in module.extensions)


def check_derivative(module: Module, instruction: Instruction) -> None:
    if not allows_half(module, instruction.type):
        raise mismatch(module, instruction, RESULT, "be of 32-bit floats")
    require_derivatives(module, instruction, "SPV_KHR_compute_shader_derivatives" in module.extensions)


def check_broadcast(module: Module, instruction: Instruction) -> None:
    if module.version < V1_5 and not module.argument(instruction, 2).traits.is_constant:
        raise Invalid(f"before SPIR-V 1.5, {subject(module, instruction, 2)} must be a constant")


def check_group_operation(module: Module, instruction: Instruction) -> None:
    operation = instruction.operand(1)
    if instruction.opcode == op.GroupNonUniformBallotBitCount:
        if module.vulkan and operation > GroupOperation.ExclusiveScan:
            raise Invalid("a ballot is counted by Reduce or by a scan", "OpGroupNonUniformBallotBitCount-04685")
    elif instruction.operand_count < 4:
        if operation >= GroupOperation.ClusteredReduce:
            raise Invalid(f"{name_of('GroupOperation', operation)} needs a further operand, which gives its groups")
    elif operation > GroupOperation.ClusteredReduce:
        expect(module, instruction, 3, PARTITION)
    else:
        expect_constant(module, instruction, 3, UINT)


def check_rotate(module: Module, instruction: Instruction) -> None:
    size = module.constant(instruction.operand(3))
    if size != UNKNOWN and size.bit_count() != 1:
        raise Invalid(f"the size of a cluster is a power of two, not {size}")


def check_clock(module: Module, instruction: Instruction) -> None:
    if check_scope(module, instruction, 0) not in (UNKNOWN, Scope.Subgroup, Scope.Device) and module.vulkan:
        raise Invalid("in Vulkan, a clock has the scope Subgroup or Device", "OpReadClockKHR-04652")


def check_abort(module: Module, instruction: Instruction) -> None:
    wanted = expect_named_type(module, instruction, 0)
    if not match_logically(module.type_of(instruction, 1), wanted):
        expect_type(module, instruction, 1, wanted)


RULES: Final[dict[str, Check]] = {
    "Constant SpecConstant": check_number,
    "ConstantNull": check_null,
    "Undef PoisonKHR CopyObject": check_not_void,
    "SpecConstantOp": check_specialised_operation,
    "ConstantSizeOfEXT": check_size_of,
    "ConstantDataKHR SpecConstantDataKHR": check_data,
    "Bitcast": check_bitcast,
    "ConvertPtrToU ConvertUToPtr": check_address_cast,
    "Select": check_select,
    "BitField* BitReverse BitCount": check_bit_field,
    "Dot": check_dot,
    "SDot* UDot* SUDot*": check_integer_dot,
    "FDot2Mix*": check_mixed_dot,
    "TraceRayKHR RayQueryInitializeKHR": check_ray_flags,
    "DPdx* DPdy* Fwidth*": check_derivative,
    "GroupNonUniformBroadcast GroupNonUniformQuadBroadcast": check_broadcast,
    """GroupNonUniformIAdd GroupNonUniformIMul GroupNonUniformSM* GroupNonUniformUM* GroupNonUniformF*
    GroupNonUniformBitwise* GroupNonUniformLogical* GroupNonUniformBallotBitCount""": check_group_operation,
    "GroupNonUniformRotateKHR": check_rotate,
    "ReadClockKHR": check_clock,
    "AbortKHR": check_abort,
}
