"""Which types each address space can hold, and how they must be laid out there."""

from gloam.core.layout import STD430, WGSL_UNIFORM, Rules, round_up
from gloam.core.textures import is_handle
from gloam.core.types import (
    IMMEDIATE,
    READ_WRITE,
    STORAGE,
    UNIFORM,
    WORKGROUP,
    AddressSpace,
    Array,
    Buffer,
    Pointer,
    Struct,
    Type,
    required_alignment,
)
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.tree import Node
from gloam.source.limits import MAX_ARRAY_COUNT


def check_store_type(
    checker: Checker, node: Node, type: Type, space: AddressSpace, access: int, by_pointer: bool = False
) -> bool:
    """For a variable, or `by_pointer` for what a pointer may point to."""
    fault = _fault(type, space, access, by_pointer and "buffer_view" in checker.features)
    if fault:
        checker.error(node, "address-space", f"the {space.name} address space cannot hold {type.name}", fault)
        return False
    check_layout(checker, node, type, space)
    return True


def rules_for(checker: Checker, space: AddressSpace) -> Rules:
    return WGSL_UNIFORM if space is UNIFORM and "uniform_buffer_standard_layout" not in checker.features else STD430


def _fault(type: Type, space: AddressSpace, access: int, may_be_view: bool) -> str:
    if isinstance(type, Pointer):
        return "a pointer cannot be stored"
    if is_handle(type):
        return "textures and samplers are declared at module scope, with no address space"
    if isinstance(type, Buffer) and space is not STORAGE and space is not UNIFORM and space is not WORKGROUP:
        return "a buffer must be in storage, uniform or workgroup memory"
    if type.has_atomic and space is not WORKGROUP and (space is not STORAGE or access != READ_WRITE):
        return "atomics must be in `var<workgroup>` or `var<storage, read_write>`"
    if isinstance(type, (Array, Buffer)) and type.length is not None:
        return "" if space is WORKGROUP else "only workgroup memory can be sized by an override"
    if space.is_buffer and not type.is_host_shareable:
        return "the host cannot share a bool; use u32"
    viewed = may_be_view and type.is_host_shareable and not type.has_atomic and (space is UNIFORM or space is WORKGROUP)
    if not type.is_sized and space is not STORAGE and not viewed:
        return "only storage can be sized at run time"
    return "immediate data cannot contain arrays" if space is IMMEDIATE and type.has_array else ""


def check_layout(checker: Checker, node: Node, type: Type, space: AddressSpace) -> None:
    if not isinstance(type, (Array, Struct)) or (type, space) in checker.laid_out:
        return
    checker.laid_out.add((type, space))
    rules = rules_for(checker, space)
    if isinstance(type, Struct):
        for index in range(type.count):
            _check_member(checker, node, type, index, space, rules)
        return
    if type.count > MAX_ARRAY_COUNT and space is not STORAGE:
        checker.error(node, "limit", f"outside storage, an array may have at most {MAX_ARRAY_COUNT} elements")
    required = required_alignment(type, rules)
    if type.stride % required:
        message = f"the elements of {type.name} are {type.stride} bytes apart, which is not a multiple of {required}"
        error = checker.error(node, "layout", message, "use vec4 elements, or a struct whose member has `@size(16)`")
        error.note("without `uniform_buffer_standard_layout`, uniform arrays are aligned to 16")
    check_layout(checker, node, type.element, space)


def _check_member(checker: Checker, user: Node, struct: Struct, index: int, space: AddressSpace, rules: Rules) -> None:
    member = struct.members[index]
    declaration = checker.structures.get(struct)
    node = user if declaration is None else declaration.members[index]
    required = required_alignment(member.type, rules)
    before = struct.members[max(index - 1, 0)]
    room = round_up(before.type.size, rules.aggregate_floor)
    fault, label = "", ""
    if member.offset % required:
        fault, label = f"is not aligned to {required}", f"give it `@align({required})`"
    elif index and isinstance(before.type, Struct) and member.offset - before.offset < room:
        fault, label = f"is within {room} bytes of the struct `{before.name}`", "give it `@align(16)`"
    if fault:
        subject = f"`{struct.name}.{member.name}` ({member.type.name}) at offset {member.offset}"
        error = checker.error(node, "layout", f"{subject} {fault}", label)
        error.note(f"`{struct.name}` is used in the {space.name} address space here", checker.place(user))
    check_layout(checker, node, member.type, space)
