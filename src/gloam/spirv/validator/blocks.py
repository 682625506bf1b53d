"""Which memory Vulkan wants laid out, by which rules, and how a fault in a layout is explained."""

from typing import Final

from gloam.core.layout import SCALAR, STD140, STD430, Rules
from gloam.source.diagnostic import Note
from gloam.spirv import op
from gloam.spirv.enums import Capability, StorageClass
from gloam.spirv.environment import V1_0, V1_4
from gloam.spirv.validator.layouts import Fault, Layout, Part
from gloam.spirv.validator.model import HOLDS_LAYOUT, UNKNOWN, Instruction, Type
from gloam.spirv.validator.module import Module
from gloam.spirv.validator.shapes import RESULT, type_at
from gloam.spirv.validator.storage import BUFFERS, DESCRIBED, PRIVATE, storage_name

CODE: Final = "block-layout"
RULE_NAMES: Final = {
    "std140": "the extended alignment",
    "std430": "the base alignment",
    "scalar": "the scalar alignment",
}
MAX_TABLE_ROWS: Final = 24


class Blocks:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.layouts: dict[Rules, Layout] = {}
        self.relaxed = module.options.relax_block_layout or module.environment.vulkan > V1_0

    def check_variable(self, variable: Instruction) -> None:
        module, storage, type = self.module, variable.type.storage, variable.type.element
        if storage in DESCRIBED:
            type = self.strip_descriptors(variable, type)
        if storage in BUFFERS or (storage == StorageClass.Workgroup and type.is_block):
            self.require(variable, type, storage)
        elif type.holds & HOLDS_LAYOUT:
            is_private = storage in PRIVATE and module.version > V1_4
            if is_private or storage in (StorageClass.Workgroup, StorageClass.UniformConstant):
                message = (
                    f"{module.describe(type)} has offsets or strides, which {storage_name(storage)} does not allow"
                )
                module.error(variable, CODE, message, "None-10684", "declare a second type without those decorations")

    def strip_descriptors(self, user: Instruction, type: Type) -> Type:
        if type.is_array() and type.has_stride():
            self.module.error(user, CODE, "an array of descriptors has no stride", "None-10684")
        return type.unarrayed()

    def check_untyped(self, instruction: Instruction) -> None:
        """An untyped pointer takes on a layout from each instruction that gives it a type."""
        module, opcode = self.module, instruction.opcode
        if opcode == op.UntypedVariableKHR:
            pointer, type = instruction.type, module.named_type(instruction, 1)
            if pointer.storage == StorageClass.Workgroup and not type.is_block:
                module.error(instruction, CODE, "an untyped Workgroup variable must be a Block", "None-10684")
        elif opcode in (op.Load, op.Store):
            pointer = module.type_of(instruction, 0)
            type = type_at(module, instruction, RESULT if opcode == op.Load else 1)
            if pointer.opcode != op.TypeUntypedPointerKHR:
                return
        else:
            pointer, type = module.type_of(instruction, 1), module.named_type(instruction, 0)
        if type.unarrayed().is_any_block():
            type = self.strip_descriptors(instruction, type)
        self.require(instruction, type, pointer.storage)

    def rules_for(self, type: Type, storage: int) -> Rules:
        options = self.module.options
        if options.workgroup_scalar_block_layout if storage == StorageClass.Workgroup else options.scalar_block_layout:
            return SCALAR
        is_uniform = storage == StorageClass.Uniform and not type.is_buffer_block
        return STD140 if is_uniform and not options.uniform_buffer_standard_layout else STD430

    def require(self, user: Instruction, type: Type, storage: int) -> None:
        module = self.module
        if module.options.skip_block_layout or not (type.members or type.is_array()):
            return
        is_message = user.opcode == op.AbortKHR
        rules = SCALAR if is_message else self.rules_for(type, storage)
        if rules not in self.layouts:
            self.layouts[rules] = Layout(module, rules, self.relaxed)
        for fault in self.layouts[rules].faults(type):
            culprit = user if fault.struct is None else fault.struct.type
            problem = module.error(culprit, CODE, f"{self.title(fault, type)} {fault.message}")
            home = "a message" if is_message else storage_name(storage)
            cause = f"{module.name(user.id) if user.id else user.entry.name} puts it in {home}"
            relaxation = ", relaxed for vectors" if self.layouts[rules].relaxed else ""
            problem.notes.append(Note("note", f"{cause}, where {RULE_NAMES[rules.name]} applies{relaxation}"))
            if fault.struct is not None:
                problem.notes.append(Note("note", self.table(fault, fault.struct)))
            ways = [way for way in [fault.help, self.way_out(type, storage, rules)] if way]
            if ways:
                problem.notes.append(Note("help", ", or ".join(ways)))

    def title(self, fault: Fault, whole: Type) -> str:
        if fault.struct is None or fault.member is None:
            return self.module.describe(whole)
        struct, index = fault.struct.type, fault.member.index
        name = self.member_names(struct).get(index, str(index))
        return f"`{self.module.name(struct.id)[1:]}.{name}` ({self.module.describe(struct.members[index])})"

    def member_names(self, struct: Type) -> dict[int, str]:
        names = [
            each for each in self.module.instructions if each.opcode == op.MemberName and each.operand(0) == struct.id
        ]
        return {each.operand(1): each.string(2) for each in names if each.string(2)}

    def table(self, fault: Fault, struct: Part) -> str:
        """The members around the faulty one."""
        names = self.member_names(struct.type)
        first = max([member is fault.member for member in struct.members].index(True) - MAX_TABLE_ROWS // 2, 0)
        rows = [["", "member", "type", "offset", "size", "alignment"]]
        for member in struct.members[first : first + MAX_TABLE_ROWS]:
            part, name = member.part, names.get(member.index, str(member.index))
            numbers = [str(member.offset) if member.offset >= 0 else "?", str(part.size), str(part.member_alignment)]
            rows.append([">" if member is fault.member else "", name, self.module.describe(part.type), *numbers])
        widths = [max([len(row[column]) for row in rows]) for column in range(len(rows[0]))]
        lines = [
            "  ".join([f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<<>>>", widths, strict=True)])
            for row in rows
        ]
        return "\n".join([f"{self.module.name(struct.type.id)} is laid out like this", *lines])

    def way_out(self, type: Type, storage: int, rules: Rules) -> str:
        """The mildest device feature under which the whole type would pass."""
        choices = [(rules, True, "--relax-block-layout", "VK_KHR_relaxed_block_layout")]
        if rules is STD140:
            choices.append((STD430, self.relaxed, "--uniform-buffer-standard-layout", "uniformBufferStandardLayout"))
        if storage == StorageClass.Workgroup:
            choices.append(
                (SCALAR, True, "--workgroup-scalar-block-layout", "workgroupMemoryExplicitLayoutScalarBlockLayout")
            )
        else:
            choices.append((SCALAR, True, "--scalar-block-layout", "scalarBlockLayout"))
        for milder, relaxed, flag, feature in choices:
            if not Layout(self.module, milder, relaxed).faults(type):
                return f"pass {flag} if the device has {feature}"
        return ""


def check_blocks(module: Module) -> None:
    blocks = Blocks(module)
    has_untyped = module.has(Capability.UntypedPointersKHR)
    for instruction in module.instructions:
        type, opcode = instruction.type, instruction.opcode
        if instruction.is_faulty:
            continue
        if opcode == op.Variable:
            blocks.check_variable(instruction)
        elif opcode == op.AbortKHR:
            blocks.require(instruction, module.named_type(instruction, 0), UNKNOWN)
        elif type.opcode == op.TypePointer and (
            type.storage == StorageClass.PhysicalStorageBuffer or opcode == op.BufferPointerEXT
        ):
            blocks.require(instruction, type.element, type.storage)
        elif has_untyped and (instruction.traits.is_untyped or opcode in (op.Load, op.Store)):
            blocks.check_untyped(instruction)
