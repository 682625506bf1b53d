"""The capabilities, versions and extensions that the grammar asks of each instruction and each enumerant."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import BuiltIn, Capability, Decoration, GroupOperation
from gloam.spirv.environment import NEVER, version_name
from gloam.spirv.grammar import Entry, Kind
from gloam.spirv.validator.declarations import CAPABILITIES
from gloam.spirv.validator.model import Instruction
from gloam.spirv.validator.module import Invalid, Module, either

STORAGE_16: Final = grammar.values(
    "Capability",
    """StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16
    WorkgroupMemoryExplicitLayout16BitAccessKHR""",
)
AMD_GROUP_OPERATIONS: Final = frozenset(range(op.GroupIAddNonUniformAMD, op.GroupSMaxNonUniformAMD + 1))


def check_capabilities(module: Module, entry: Entry, what: str) -> None:
    offered = [CAPABILITIES.by_name()[name] for name in entry.capabilities]
    if offered and not any(module.has(capability.value) for capability in offered):
        wanted = f"the capability {either(entry.capabilities)}"
        raise Invalid(f"{what} needs {wanted}", "", f"add `OpCapability {entry.capabilities[0]}`")


def check_version(module: Module, entry: Entry, what: str) -> None:
    if module.version > entry.last_version:
        raise Invalid(f"{what} was removed after SPIR-V {version_name(entry.last_version)}")
    if module.version < entry.version and module.extensions.isdisjoint(entry.extensions):
        needs = (
            entry.extensions if entry.version == NEVER else [f"SPIR-V {version_name(entry.version)}", *entry.extensions]
        )
        help = f'add `OpExtension "{entry.extensions[0]}"`' if entry.extensions else ""
        raise Invalid(f"{what} needs {either(needs)}" if needs else f"{what} is reserved", "", help)


def check_opcode(module: Module, entry: Entry) -> None:
    if entry not in module.facts:
        if not (entry.value in AMD_GROUP_OPERATIONS and "SPV_AMD_shader_ballot" in module.extensions):
            check_capabilities(module, entry, entry.name)
        # The capability of an instruction has its own version, which is checked where it is declared.
        if not entry.capabilities or entry.value == op.TerminateInvocation or module.version > entry.last_version:
            check_version(module, entry, entry.name)
        module.facts.add(entry)


def is_exempt(module: Module, kind: Kind, value: int) -> bool:
    """Whether an enumerant may be named without its capability."""
    if kind.name == "BuiltIn":
        return value in (BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)
    if kind.name == "GroupOperation" and value <= GroupOperation.ExclusiveScan:
        return "SPV_AMD_shader_ballot" in module.extensions
    return False


def check_enumerant(module: Module, instruction: Instruction, kind: Kind, entry: Entry) -> None:
    if kind.name == "Decoration" and entry.value == Decoration.FPRoundingMode:
        if module.vulkan and module.capabilities.isdisjoint(STORAGE_16):
            module.require(Capability.StorageBuffer16BitAccess, "the decoration FPRoundingMode")
    elif not entry.always and entry not in module.facts and not is_exempt(module, kind, entry.value):
        what = f"the {kind.name} {entry.name}"
        if kind is not CAPABILITIES or instruction.opcode not in (op.Capability, op.ConditionalCapabilityINTEL):
            check_capabilities(module, entry, what)
        if entry.version != NEVER or entry.extensions:  # Otherwise its capability is all that it needs.
            check_version(module, entry, what)
        module.facts.add(entry)


def check_operand(module: Module, instruction: Instruction, kind: Kind, value: int) -> None:
    if kind.category == grammar.MASK:
        if value:
            for bit in kind.bits(value):
                check_enumerant(module, instruction, kind, bit)
    else:
        entry = kind.find(value)
        if entry is not None:
            check_enumerant(module, instruction, kind, entry)
