"""The capabilities, versions and extensions that the grammar asks of each instruction and each enumerant."""

from typing import Final

from mypy_extensions import i64

from gloam.spirv import grammar, op
from gloam.spirv.enums import BuiltIn, GroupOperation
from gloam.spirv.environment import NEVER, version_name
from gloam.spirv.grammar import Entry, Kind, either
from gloam.spirv.validator.declarations import BUILT_INS, CAPABILITIES
from gloam.spirv.validator.model import Instruction
from gloam.spirv.validator.module import Invalid, Module

CODE: Final = "capability"
GROUP_OPERATIONS: Final = grammar.KINDS_BY_NAME["GroupOperation"]


def check_requirements(module: Module, instruction: Instruction) -> None:
    check_opcode(module, instruction.traits.entry)
    for position in range(instruction.first, instruction.end):
        role = i64(module.binary.roles[position])
        if role > grammar.OPERATION:
            check_operand(module, grammar.KINDS[role], module.binary.word(position))


def add_extension(entry: Entry) -> str:
    return f'add `OpExtension "{entry.extensions[0]}"`' if entry.extensions else ""


def title(kind: Kind, entry: Entry) -> str:
    return entry.name if kind is grammar.CORE else f"the {kind.name} {entry.name}"


def check_capabilities(module: Module, kind: Kind, entry: Entry) -> None:
    for name in entry.capabilities:
        if module.has(CAPABILITIES.by_name()[name].value):
            return
    if entry.capabilities:
        wanted = f"the capability {either(entry.capabilities)}"
        raise Invalid(f"{title(kind, entry)} needs {wanted}", "", f"add `OpCapability {entry.capabilities[0]}`")


def check_version(module: Module, kind: Kind, entry: Entry) -> None:
    if module.version > entry.last_version:
        raise Invalid(f"{title(kind, entry)} was removed after SPIR-V {version_name(entry.last_version)}")
    if module.version < entry.version and module.extensions.isdisjoint(entry.extensions):
        needs = ([] if entry.version == NEVER else [f"SPIR-V {version_name(entry.version)}"]) + entry.extensions
        fault = f"needs {either(needs)}" if needs else "is reserved"
        raise Invalid(f"{title(kind, entry)} {fault}", "", add_extension(entry))


def check_opcode(module: Module, entry: Entry) -> None:
    is_amd_group = op.GroupIAddNonUniformAMD <= entry.value <= op.GroupSMaxNonUniformAMD
    if not (is_amd_group and "SPV_AMD_shader_ballot" in module.extensions):
        check_capabilities(module, grammar.CORE, entry)
    # The capability of an instruction has its own version, which is checked where it is declared.
    if not entry.capabilities or entry.value == op.TerminateInvocation or module.version > entry.last_version:
        check_version(module, grammar.CORE, entry)


def is_exempt(module: Module, kind: Kind, value: int) -> bool:
    """Whether an enumerant may be named without its capability."""
    if kind is BUILT_INS:
        return value in (BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)
    if kind is GROUP_OPERATIONS and value <= GroupOperation.ExclusiveScan:
        return "SPV_AMD_shader_ballot" in module.extensions
    return kind is CAPABILITIES


def check_enumerant(module: Module, kind: Kind, entry: Entry) -> None:
    if not (entry.in_any_shader if module.shader else entry.in_any_module):
        if not is_exempt(module, kind, entry.value):
            check_capabilities(module, kind, entry)
        if entry.version != NEVER or entry.extensions:  # Otherwise its capability is all that it needs.
            check_version(module, kind, entry)


def check_operand(module: Module, kind: Kind, value: i64) -> None:
    if kind.category == grammar.MASK and value & value - 1:
        for bit in kind.bits(value):
            check_enumerant(module, kind, bit)
    else:
        entry = kind.find(value)
        if entry is not None:
            check_enumerant(module, kind, entry)
