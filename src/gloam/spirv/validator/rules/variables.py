"""Variables: what each storage class may hold."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import Capability, Decoration, Dim, LinkageType, StorageClass
from gloam.spirv.grammar import name_of
from gloam.spirv.validator.declarations import heap_of
from gloam.spirv.validator.model import (
    HOLDS_BOOL,
    HOLDS_COOPERATIVE_MATRIX,
    HOLDS_LOGICAL_POINTER,
    HOLDS_LONG_VECTOR,
    HOLDS_OTHER_POINTER,
    HOLDS_RUNTIME_ARRAY,
    HOLDS_STORED,
    HOLDS_STORED_8,
    HOLDS_STORED_16,
    HOLDS_UNSIZED_VECTOR,
    HOLDS_USER_BOOL,
    HOLDS_VECTOR_ID,
    HOLDS_WORKGROUP_POINTER,
    MISSING,
    NO_FUNCTION,
    UNKNOWN,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.types import check_storage_class
from gloam.spirv.validator.shapes import RESULT, Shape, expect_named_type, expect_own_pointer, expect_type, mismatch
from gloam.spirv.validator.storage import DESCRIBED, PRIVATE, StorageClasses, storage_name

CODE: Final = "variable"
INITIALISABLE: Final = StorageClasses("Output Private Function")
NEVER_INITIALISED: Final = StorageClasses("Input TaskPayloadWorkgroupEXT HitObjectAttribute*")
HOLDING_BOOLS: Final = StorageClasses("""Function Private Workgroup CrossWorkgroup UniformConstant RayPayloadKHR
    IncomingRayPayloadKHR HitAttributeKHR CallableDataKHR IncomingCallableDataKHR TaskPayloadWorkgroupEXT
    HitObjectAttribute* NodePayloadAMDX""")
LAID_OUT: Final = StorageClasses("StorageBuffer PhysicalStorageBuffer Uniform PushConstant ShaderRecordBufferKHR")
HANDLE: Final = Shape("TypeImage|TypeSampler|TypeSampledImage|TypeTensorARM|TypeAccelerationStructureKHR")
RESTRICTED: Final = (
    HOLDS_STORED | HOLDS_LOGICAL_POINTER | HOLDS_COOPERATIVE_MATRIX | HOLDS_VECTOR_ID | HOLDS_LONG_VECTOR
)

# The capabilities that let each storage class hold numbers of 8 bits and of 16.
NARROW_STORAGE: Final = {
    StorageClass.StorageBuffer: (Capability.StorageBuffer8BitAccess, Capability.StorageBuffer16BitAccess),
    StorageClass.PhysicalStorageBuffer: (Capability.StorageBuffer8BitAccess, Capability.StorageBuffer16BitAccess),
    StorageClass.Uniform: (Capability.UniformAndStorageBuffer8BitAccess, Capability.UniformAndStorageBuffer16BitAccess),
    StorageClass.PushConstant: (Capability.StoragePushConstant8, Capability.StoragePushConstant16),
    StorageClass.Input: (Capability.Int8, Capability.StorageInputOutput16),
    StorageClass.Output: (Capability.Int8, Capability.StorageInputOutput16),
    StorageClass.Workgroup: (
        Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
        Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
    ),
}


def check_variable(module: Module, variable: Instruction) -> None:
    storage, is_untyped = variable.operand(0), variable.traits.is_untyped
    if storage != expect_own_pointer(module, variable, RESULT).storage:
        raise mismatch(module, variable, RESULT, f"point to {storage_name(storage)}")
    if (storage == StorageClass.Function) != (variable.function is not NO_FUNCTION):
        raise Invalid("a variable has the storage class Function if, and only if, it is inside a function")
    type = module.data_type(variable)
    if is_untyped:
        check_untyped(module, variable, storage)
    if variable.operand_count > 1 + is_untyped:
        check_initialiser(module, variable, storage, type)
    if type.holds & RESTRICTED:
        check_contents(module, storage, type)
    if storage != StorageClass.Function:
        check_global(module, variable, storage, type)
    if module.vulkan:
        check_in_vulkan(module, variable, storage, type)


def check_untyped(module: Module, variable: Instruction, storage: int) -> None:
    if variable.operand_count > 1:
        expect_named_type(module, variable, 1)
    elif storage in PRIVATE or storage == StorageClass.Workgroup:
        raise Invalid(f"a variable in {storage_name(storage)} needs a data type")
    elif module.vulkan and (storage != StorageClass.UniformConstant or heap_of(module, variable) is MISSING):
        vuid = "OpUntypedVariableKHR-11347" if storage == StorageClass.UniformConstant else "OpUntypedVariableKHR-11167"
        raise Invalid("in Vulkan, only a descriptor heap has no data type", vuid)


def check_initialiser(module: Module, variable: Instruction, storage: int, type: Type) -> None:
    index = variable.operand_count - 1
    value = module.argument(variable, index)
    if not (value.traits.is_constant or (value.is_variable() and value.function is NO_FUNCTION)):
        raise Invalid(f"the initialiser {module.name(value.id)} must be a constant or a global variable")
    expect_type(module, variable, index, type)
    if module.vulkan and storage == StorageClass.Workgroup:
        if value.opcode != op.ConstantNull:
            raise Invalid("workgroup memory can only be initialised with OpConstantNull", "OpVariable-04734")
    elif storage in NEVER_INITIALISED or (module.vulkan and storage not in INITIALISABLE):
        vuid = "OpVariable-04651" if module.vulkan else ""
        raise Invalid(f"a variable in {storage_name(storage)} cannot have an initialiser", vuid)
    if variable.decoration(Decoration.LinkageAttributes) == LinkageType.Import:
        raise Invalid("an imported variable cannot have an initialiser")


def check_contents(module: Module, storage: int, type: Type) -> None:
    where = f"a variable in {storage_name(storage)}"
    if module.logical and type.holds & HOLDS_LOGICAL_POINTER:
        if type.holds & HOLDS_OTHER_POINTER or storage not in PRIVATE:
            raise Invalid("only Function and Private variables hold logical pointers, to StorageBuffer or Workgroup")
        if type.holds & HOLDS_WORKGROUP_POINTER:
            module.require(Capability.VariablePointers, "a variable that holds a Workgroup pointer")
        module.require(Capability.VariablePointersStorageBuffer, "a variable that holds a StorageBuffer pointer")
    if type.holds & HOLDS_COOPERATIVE_MATRIX and storage not in PRIVATE:
        raise Invalid(f"{where} cannot hold a cooperative matrix")
    if module.vulkan and storage not in PRIVATE:
        if not module.has(Capability.LongVectorEXT):
            if type.holds & HOLDS_VECTOR_ID:
                raise Invalid(f"{where} cannot hold a cooperative vector")
        elif storage in LAID_OUT or (storage == StorageClass.Workgroup and type.is_block):
            if type.holds & HOLDS_UNSIZED_VECTOR:
                raise Invalid(f"{where} cannot hold a vector whose length can be specialised", "Function-12294")
        elif storage != StorageClass.Workgroup and type.holds & HOLDS_LONG_VECTOR:
            raise Invalid(f"{where} cannot hold a vector of more than 4 components", "Type-12297")
    if type.holds & HOLDS_STORED:
        check_narrow_storage(module, storage, type)


def check_narrow_storage(module: Module, storage: int, type: Type) -> None:
    holds = type.holds
    while type.opcode == op.TypePointer and type.element.number < type.number:
        storage, type = type.storage, type.element
    like = (
        StorageClass.StorageBuffer if storage == StorageClass.Uniform and type.unarrayed().is_buffer_block else storage
    )
    for_8, for_16 = NARROW_STORAGE.get(like, (Capability.Int8, UNKNOWN))
    if holds & HOLDS_STORED_8:
        module.require(for_8, f"keeping 8-bit numbers in {storage_name(storage)}")
    if holds & HOLDS_STORED_16 and not module.has(for_16):
        needs = "Int16 or Float16" if for_16 == UNKNOWN else name_of("Capability", for_16)
        raise Invalid(f"keeping 16-bit numbers in {storage_name(storage)} needs the capability {needs}")


def check_global(module: Module, variable: Instruction, storage: int, type: Type) -> None:
    check_storage_class(module, storage)
    if storage in (StorageClass.Generic, StorageClass.PhysicalStorageBuffer):
        raise Invalid(f"no variable is in {storage_name(storage)}")
    if storage in (StorageClass.Input, StorageClass.Output):
        if type.holds & HOLDS_USER_BOOL and not variable.has(Decoration.BuiltIn):
            raise Invalid("of the inputs and outputs, only built-ins can hold a bool", "Input-07290")
    elif type.holds & HOLDS_BOOL and storage not in HOLDING_BOOLS:
        raise Invalid(f"a bool has no size, so it cannot be in {storage_name(storage)}", "", "store an integer instead")
    if storage == StorageClass.TileImageEXT:
        if type.innermost().opcode != op.TypeImage or type.innermost().operand(1) != Dim.TileImageDataEXT:
            raise Invalid("a variable in TileImageEXT is an image of the dimension TileImageDataEXT")
    if storage == StorageClass.TileAttachmentQCOM:
        if type.opcode == op.TypeImage and type.operand(1) != Dim.Dim2D:
            raise Invalid("a tile attachment is a 2D image", "OpTypeImage-10693")
        if not (variable.has(Decoration.DescriptorSet) and variable.has(Decoration.Binding)):
            raise Invalid("a tile attachment needs a DescriptorSet and a Binding", "TileAttachmentQCOM-10695")


def check_in_vulkan(module: Module, variable: Instruction, storage: int, type: Type) -> None:
    if storage != StorageClass.Input and storage != StorageClass.Output:
        if variable.has(Decoration.Invariant) or type.has_member_with(Decoration.Invariant):
            raise Invalid("only inputs and outputs can be Invariant", "Invariant-04677")
    if type.holds & HOLDS_RUNTIME_ARRAY:
        check_runtime_array(module, storage, type)
    if storage == StorageClass.Function:
        return
    if storage == StorageClass.PushConstant and not type.is_block:
        vuid = "PushConstant-06675" if type.opcode == op.TypeStruct else "PushConstant-06808"
        raise Invalid("push constants must be a struct that is decorated with Block", vuid)
    if storage == StorageClass.TileImageEXT and not variable.has(Decoration.Location):
        raise Invalid("a tile image needs a Location", "TileImageEXT-08723")
    if heap_of(module, variable) is not MISSING:
        if storage != StorageClass.UniformConstant:
            heap = name_of("BuiltIn", variable.decoration(Decoration.BuiltIn))
            number = 11239 if heap == "SamplerHeapEXT" else 11241
            raise Invalid("a descriptor heap is in UniformConstant", f"VUID-{heap}-{heap}-{number}")
    elif storage in DESCRIBED:
        check_descriptor(module, variable, storage, type.unarrayed())


def check_runtime_array(module: Module, storage: int, type: Type) -> None:
    vuid = "OpTypeRuntimeArray-04680"
    if type.opcode == op.TypeRuntimeArray:
        if storage not in DESCRIBED:
            raise Invalid(f"a variable in {storage_name(storage)} cannot be a runtime array", vuid)
        module.require(Capability.RuntimeDescriptorArray, "a runtime array of descriptors", vuid)
    elif type.members and type.members[-1].opcode == op.TypeRuntimeArray:
        if storage not in (StorageClass.StorageBuffer, StorageClass.Uniform):
            raise Invalid(f"a variable in {storage_name(storage)} cannot hold a runtime array", vuid)


def check_descriptor(module: Module, variable: Instruction, storage: int, type: Type) -> None:
    if storage == StorageClass.UniformConstant:
        if not HANDLE.fits(type):
            message = f"a variable in UniformConstant is an image, a sampler or the like, not {module.describe(type)}"
            raise Invalid(message, "UniformConstant-04655", "put plain data in a Uniform block")
    elif type.opcode != op.TypeStruct:
        raise Invalid(f"a variable in {storage_name(storage)} is a struct, or an array of them", "Uniform-06807")
    elif not type.is_block and not (type.is_buffer_block and storage == StorageClass.Uniform):
        vuid = "Uniform-06676" if storage == StorageClass.Uniform else "PushConstant-06675"
        raise Invalid(f"{module.name(type.id)} is the type of a buffer, so it must be decorated with Block", vuid)
    if not (variable.has(Decoration.DescriptorSet) and variable.has(Decoration.Binding)):
        if not module.options.before_hlsl_legalization or module.entry_points_using(variable):
            raise Invalid(
                f"{module.name(variable.id)} needs both a DescriptorSet and a Binding", "UniformConstant-06677"
            )


RULES: Final[dict[str, Check]] = {"Variable UntypedVariableKHR": check_variable}
