"""Loads, stores, copies and the pointers that they go through."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import (
    AddressingModel,
    BuiltIn,
    Capability,
    Decoration,
    MemoryAccess,
    RawAccessChainOperands,
    StorageClass,
)
from gloam.spirv.environment import V1_4
from gloam.spirv.grammar import name_of
from gloam.spirv.validator.declarations import heap_of
from gloam.spirv.validator.model import (
    HOLDS_BLOCK,
    HOLDS_HANDLE,
    HOLDS_RUNTIME_ARRAY,
    MISSING,
    NO_TYPE,
    UNKNOWN,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.composites import has_elements
from gloam.spirv.validator.rules.variables import NARROW_STORAGE
from gloam.spirv.validator.scopes import check_memory_scope
from gloam.spirv.validator.shapes import (
    BOOLEAN,
    INT,
    POINTERS,
    RESULT,
    Shape,
    expect,
    expect_named_type,
    expect_own_pointer,
    expect_type,
    mismatch,
    subject,
)
from gloam.spirv.validator.signatures import require_computable
from gloam.spirv.validator.stages import stages
from gloam.spirv.validator.storage import BUFFERS, StorageClasses, storage_name
from gloam.spirv.validator.traits import ACCESS_CHAINS

CODE: Final = "memory"
READ_ONLY: Final = StorageClasses("UniformConstant Input PushConstant ShaderRecordBufferKHR")
SHARED: Final = StorageClasses("Uniform Workgroup CrossWorkgroup Generic Image StorageBuffer PhysicalStorageBuffer")
NOT_MESH: Final = stages("not MeshEXT")
NOT_HIT: Final = stages("not hit")
LENGTH: Final = Shape("uint32|uint64")
READS: Final = 1
WRITES: Final = 2
WITH_OPERAND: Final = (
    MemoryAccess.Aligned
    | MemoryAccess.MakePointerAvailable
    | MemoryAccess.MakePointerVisible
    | MemoryAccess.AliasScopeINTELMask
    | MemoryAccess.NoAliasINTELMask
)
HEAPS: Final = {
    op.TypeSampler: (BuiltIn.SamplerHeapEXT, "Result-11336"),
    op.TypeImage: (BuiltIn.ResourceHeapEXT, "Result-11337"),
    op.TypeAccelerationStructureKHR: (BuiltIn.ResourceHeapEXT, "Result-11339"),
}


def expect_pointer(module: Module, instruction: Instruction, index: int) -> Type:
    pointer = module.argument(instruction, index)
    if not pointer.type.is_pointer():
        raise mismatch(module, instruction, index, "be a pointer")
    if module.addressing == AddressingModel.Logical and not pointer.traits.makes_pointers:
        if not (module.variable_pointers and pointer.traits.makes_variable_pointers):
            raise Invalid(f"{module.name(pointer.id)} comes from {pointer.entry.name}, so it is not a logical pointer")
    return pointer.type


def check_access(module: Module, instruction: Instruction, index: int, pointer: Type, direction: int) -> int:
    """Checks the memory operands at `index`, which may be absent, and returns the index after them."""
    mask, is_physical = instruction.operand(index), pointer.storage == StorageClass.PhysicalStorageBuffer
    position = index + 1
    if mask & MemoryAccess.Aligned:
        alignment = instruction.operand(position)
        position += 1
        if alignment.bit_count() != 1:
            raise Invalid(f"an alignment is a power of two, not {alignment}")
        widest = (instruction.type if pointer.element is NO_TYPE else pointer.element).widest
        if is_physical and alignment < widest:
            raise Invalid(
                f"the alignment {alignment} is less than a scalar of {widest} bytes", "PhysicalStorageBuffer64-06314"
            )
    elif is_physical:
        raise Invalid("an access to PhysicalStorageBuffer needs the operand Aligned", "PhysicalStorageBuffer64-04708")
    if mask > MemoryAccess.Nontemporal:
        for bit, needed in [(MemoryAccess.MakePointerAvailable, WRITES), (MemoryAccess.MakePointerVisible, READS)]:
            if mask & bit:
                if not direction & needed or not mask & MemoryAccess.NonPrivatePointer:
                    use = "a write" if needed == WRITES else "a read"
                    raise Invalid(f"{name_of('MemoryAccess', bit)} is for {use}, and needs NonPrivatePointer")
                check_memory_scope(module, instruction, position)
                position += 1
        if mask & MemoryAccess.NonPrivatePointer and pointer.storage not in SHARED:
            raise Invalid(f"NonPrivatePointer does not apply to {storage_name(pointer.storage)}")
        return index + 1 + (mask & WITH_OPERAND).bit_count()
    return position


def check_load(module: Module, load: Instruction) -> None:
    pointer, type = expect_pointer(module, load, 0), load.type
    if pointer.opcode == op.TypePointer:
        expect_type(module, load, RESULT, pointer.element)
    elif module.vulkan and type.opcode in HEAPS:
        heap, (wanted, vuid) = heap_of(module, module.argument(load, 0)), HEAPS[type.opcode]
        is_bound = heap.has(Decoration.DescriptorSet) or heap.has(Decoration.Binding)
        if heap is not MISSING and not is_bound and heap.decoration(Decoration.BuiltIn) != wanted:
            raise Invalid(f"{module.describe(type)} must be loaded from {name_of('BuiltIn', wanted)}", vuid)
    if type.holds & HOLDS_RUNTIME_ARRAY and not module.options.before_hlsl_legalization:
        raise Invalid("a runtime array cannot be loaded")
    if not type.scalar:
        require_computable(module, type)
    check_access(module, load, 1, pointer, READS)
    if pointer.storage == StorageClass.Output and module.has(Capability.MeshShadingEXT):
        module.require_stages(load, NOT_MESH, "reading an output", "MeshEXT-07107")


def root_of(module: Module, pointer: Instruction) -> Instruction:
    """Where a chain of typed accesses and copies starts."""
    passed: list[Instruction] = []
    while pointer not in module.roots and not pointer.is_faulty:
        if not (pointer.opcode == op.CopyObject or (pointer.traits.is_chain and not pointer.traits.is_untyped)):
            break
        passed.append(pointer)
        pointer = module.argument(pointer, 0)
    root = module.roots.get(pointer, pointer)
    for each in passed:
        module.roots[each] = root
    return root


def check_store(module: Module, store: Instruction) -> None:
    pointer, type = expect_pointer(module, store, 0), module.type_of(store, 1)
    if pointer.storage != StorageClass.Function:
        check_writable(module, store, pointer.storage)
    if type is NO_TYPE or type.opcode == op.TypeVoid:
        raise mismatch(module, store, 1, "be a value")
    if pointer.opcode == op.TypePointer and type is not pointer.element:
        if not (module.options.relax_struct_store and lie_alike(pointer.element, type)):
            expect_type(module, store, 1, pointer.element)
    check_access(module, store, 2, pointer, WRITES)
    if type.holds & HOLDS_HANDLE and module.vulkan and not module.options.before_hlsl_legalization:
        raise Invalid("in Vulkan, images, samplers and acceleration structures cannot be stored", "OpTypeImage-06924")


def check_writable(module: Module, store: Instruction, storage: int) -> None:
    if storage in READ_ONLY:
        raise Invalid(f"{module.name(store.operand(0))} is in {storage_name(storage)}, which is read-only")
    if storage == StorageClass.HitAttributeKHR:
        module.require_stages(store, NOT_HIT, "writing a hit attribute", "HitAttributeKHR-04703")
    if storage == StorageClass.Uniform and module.vulkan:
        root = root_of(module, module.argument(store, 0))
        if root.opcode == op.Variable and root.type.element.unarrayed().is_block:
            raise Invalid(f"{module.name(root.id)} is a uniform buffer, which is read-only", "Uniform-06925")


def lie_alike(first: Type, second: Type) -> bool:
    """Whether two structs have the same members at the same offsets."""
    pending = [(first, second)]
    seen = set(pending)
    while pending:
        first, second = pending.pop()
        if not (first.opcode == second.opcode == op.TypeStruct and len(first.members) == len(second.members)):
            return False
        for index in range(len(first.members)):
            offsets = {each.member_decoration(index, Decoration.Offset) for each in (first, second)}
            if len(offsets - {UNKNOWN}) > 1:
                return False
        parts = {pair for pair in zip(first.members, second.members, strict=True) if pair[0] is not pair[1]} - seen
        seen |= parts
        pending += parts
    return True


def check_copy(module: Module, copy: Instruction) -> None:
    target, source = expect(module, copy, 0, POINTERS), expect(module, copy, 1, POINTERS)
    index = 2
    if copy.opcode == op.CopyMemorySized:
        check_copy_size(module, copy, [target.storage, source.storage])
        index = 3
    elif op.TypeVoid in (target.element.opcode, source.element.opcode) or target.element is source.element is NO_TYPE:
        raise Invalid("OpCopyMemory needs a pointer whose type says how much to copy")
    elif target.opcode == source.opcode and target.element is not source.element:
        raise mismatch(module, copy, 1, f"point to {module.describe(target.element)}")
    second = index + 1 + (copy.operand(index) & WITH_OPERAND).bit_count()
    if second < copy.operand_count and module.version < V1_4:
        raise Invalid("two sets of memory operands need SPIR-V 1.4")
    for pointer in [target, source]:
        if second < copy.operand_count:
            check_access(module, copy, index, pointer, WRITES)
            check_access(module, copy, second, pointer, READS)
        else:
            check_access(module, copy, index, pointer, READS | WRITES)
    require_computable(module, target.element)


def check_copy_size(module: Module, copy: Instruction, storages: list[int]) -> None:
    expect(module, copy, 2, INT)
    size = module.constant(copy.operand(2))
    if size == 0 or module.is_negative(module.argument(copy, 2)):
        raise Invalid("the size of a copy must be at least 1")
    if module.shader and size != UNKNOWN and size % 4 and not module.has(Capability.Int8):
        for storage in storages if size % 2 or not module.has(Capability.Int16) else []:
            for_8, for_16 = NARROW_STORAGE.get(storage, (UNKNOWN, UNKNOWN))
            if not module.has(for_8) and (size % 2 or not module.has(for_16)):
                message = f"copying {size} bytes needs a capability for {8 if size % 2 else 16}-bit access"
                raise Invalid(f"{message} to {storage_name(storage)}", "VUID-RuntimeSpirv-Size-11165")


def check_chain(module: Module, chain: Instruction) -> None:
    is_untyped = chain.traits.is_untyped
    base = int(is_untyped)
    pointer = module.type_of(chain, base)
    expect_own_pointer(module, chain, RESULT)
    if pointer.opcode != op.TypePointer and not (is_untyped and pointer.is_pointer()):
        raise mismatch(module, chain, base, "be a pointer")
    if pointer.storage != chain.type.storage:
        raise mismatch(module, chain, RESULT, f"point to {storage_name(pointer.storage)}, as its base does")
    type = check_base_type(module, chain) if is_untyped else pointer.element
    first = base + 1 + chain.traits.steps
    if chain.traits.steps and chain.opcode != op.InBoundsPtrAccessChain:
        check_step(module, chain, pointer, type)
    limit = module.options.max_access_chain_indexes
    module.require_limit(chain.operand_count - first, limit, "the number of indexes", "access-chain-indexes")
    for position in range(first, chain.operand_count):
        expect(module, chain, position, INT)
        if module.logical and module.is_negative(module.argument(chain, position)):
            if pointer.storage != StorageClass.PhysicalStorageBuffer:
                raise Invalid(f"the index {module.name(chain.operand(position))} is negative")
        type = indexed_type(module, type, chain.operand(position))
    if not is_untyped and type is not chain.type.element:
        raise mismatch(module, chain, RESULT, f"point to {module.describe(type)}, which the indexes lead to")


def indexed_type(module: Module, type: Type, index: int) -> Type:
    if type.opcode == op.TypeStruct:
        member = type.member(module.constant(index))
        if member is NO_TYPE:
            limit = f"a constant below {len(type.members)}"
            raise Invalid(f"{module.name(index)} picks a member of {module.name(type.id)}, so it must be {limit}")
        return member
    if not has_elements(type):
        raise Invalid(f"the index {module.name(index)} is applied to {module.describe(type)}, which has no parts")
    return type.element


def is_block_array(type: Type) -> bool:
    return type.opcode == op.TypeArray and type.holds & HOLDS_BLOCK != 0


def check_base_type(module: Module, chain: Instruction) -> Type:
    type, base = expect_named_type(module, chain, 0), module.argument(chain, 1)
    if type.is_pointer():
        raise Invalid(f"{subject(module, chain, 0)} cannot be a pointer")
    while base.opcode == op.CopyObject and not base.is_faulty:
        base = module.argument(base, 0)
    declared = module.data_type(base) if base.is_variable() else NO_TYPE
    if declared is not NO_TYPE and declared is not type and (is_block_array(type) or is_block_array(declared)):
        raise Invalid("an array of blocks cannot be reinterpreted as another type, nor another type as one")
    return type


def check_step(module: Module, chain: Instruction, pointer: Type, type: Type) -> None:
    index, storage = 1 + chain.traits.is_untyped, pointer.storage
    expect(module, chain, index, INT)
    if type.is_any_block() and module.constant(chain.operand(index)) > 0:
        raise Invalid(f"{subject(module, chain, index)} must be 0, since the base points to a block")
    is_laid_out = storage == StorageClass.Workgroup and module.has(Capability.WorkgroupMemoryExplicitLayoutKHR)
    if module.shader and (storage in BUFFERS or is_laid_out) and not pointer.has_stride():
        raise Invalid(f"{module.name(pointer.id)}, the type of the base, needs an ArrayStride")
    if module.vulkan and not chain.traits.is_untyped and storage != StorageClass.PhysicalStorageBuffer:
        if not module.allows_variable_pointer(storage):
            number = {StorageClass.Workgroup: 7651, StorageClass.StorageBuffer: 7652}.get(storage, 7650)
            raise Invalid("in Vulkan, the base must be a physical pointer or a variable pointer", f"Base-0{number}")


def check_array_length(module: Module, instruction: Instruction) -> None:
    expect(module, instruction, RESULT, LENGTH)
    is_untyped = instruction.traits.is_untyped
    pointer = expect_own_pointer(module, instruction, int(is_untyped))
    struct = module.named_type(instruction, 0) if is_untyped else pointer.element
    member = instruction.operand(1 + is_untyped)
    if struct.member(member).opcode != op.TypeRuntimeArray or member != len(struct.members) - 1:
        raise Invalid(f"member {member} of {module.describe(struct)} is not a runtime array at the end of a struct")
    if module.vulkan and pointer.storage == StorageClass.Uniform and struct.is_block:
        raise Invalid("the length of an array in a uniform buffer cannot be asked", "OpArrayLength-11805")


def check_comparison(module: Module, instruction: Instruction) -> None:
    expect(module, instruction, RESULT, INT if instruction.opcode == op.PtrDiff else BOOLEAN)
    first, second = expect(module, instruction, 0, POINTERS), expect(module, instruction, 1, POINTERS)
    if (
        instruction.opcode == op.PtrDiff
        or first.opcode == second.opcode == op.TypePointer
        or first.storage != second.storage
    ):
        expect_type(module, instruction, 1, first)
    if first.storage == StorageClass.PhysicalStorageBuffer:
        raise Invalid("pointers to PhysicalStorageBuffer cannot be compared", "", "convert them to integers first")
    if module.addressing == AddressingModel.Logical and not module.allows_variable_pointer(first.storage):
        raise Invalid("only variable pointers, to StorageBuffer or Workgroup, can be compared")


def check_buffer_pointer(module: Module, instruction: Instruction) -> None:
    if instruction.type.storage not in (StorageClass.StorageBuffer, StorageClass.Uniform):
        raise mismatch(module, instruction, RESULT, "point to StorageBuffer or Uniform")
    if heap_of(module, module.argument(instruction, 0)).decoration(Decoration.BuiltIn) != BuiltIn.ResourceHeapEXT:
        raise Invalid(f"{subject(module, instruction, 0)} must point into ResourceHeapEXT")


def check_raw_chain(module: Module, chain: Instruction) -> None:
    storage, robustness = chain.type.storage, chain.operand(4)
    if storage not in BUFFERS or storage == StorageClass.PushConstant:
        raise mismatch(module, chain, RESULT, "point into a buffer")
    if chain.type.element.opcode in (op.TypeArray, op.TypeMatrix, op.TypeStruct):
        raise mismatch(module, chain, RESULT, "point to a scalar or a vector")
    if robustness.bit_count() > 1 or (robustness and storage == StorageClass.PhysicalStorageBuffer):
        raise Invalid("an access has at most one kind of robustness, and through a physical pointer none")
    if robustness & RawAccessChainOperands.RobustnessPerElementNV and module.constant(chain.operand(1)) == 0:
        raise Invalid("RobustnessPerElementNV needs a stride")


RULES: Final[dict[str, Check]] = {
    "Load": check_load,
    "Store": check_store,
    "CopyMemory CopyMemorySized": check_copy,
    ACCESS_CHAINS: check_chain,
    "ArrayLength UntypedArrayLengthKHR": check_array_length,
    "PtrEqual PtrNotEqual PtrDiff": check_comparison,
    "BufferPointerEXT": check_buffer_pointer,
    "RawAccessChainNV": check_raw_chain,
}
