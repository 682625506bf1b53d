"""Makes the instructions, checks the order that they come in, and sorts them into functions and blocks."""

from typing import Final

from librt.strings import read_u32_le
from librt.vecs import append
from mypy_extensions import i64

from gloam.spirv import grammar, op
from gloam.spirv.enums import Capability
from gloam.spirv.environment import version_name
from gloam.spirv.validator import traits
from gloam.spirv.validator.calls import link_entry_points
from gloam.spirv.validator.declarations import declare
from gloam.spirv.validator.model import (
    HOLDS_STORED,
    MISSING,
    NO_BLOCK,
    NO_FUNCTION,
    NO_TYPE,
    UNKNOWN,
    Block,
    Function,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Module, Stop

CODE: Final = "module-layout"
SECTION_NAMES: Final = list(traits.SECTIONS)
LOCAL_DEBUG_INFO: Final = frozenset(
    "DebugScope DebugNoScope DebugDeclare DebugValue DebugLine DebugNoLine DebugFunctionDefinition".split()
)
MERGE_BRANCHES: Final = {
    op.SelectionMerge: (op.BranchConditional, op.Switch),
    op.LoopMerge: (op.Branch, op.BranchConditional),
}


def make_instructions(module: Module) -> None:
    binary, data = module.binary, module.binary.data
    for number in range(i64(1), len(binary.starts)):
        start = binary.starts[number]
        found = traits.traits_of(i64(read_u32_le(data, 4 * start)) & 0xFFFF)
        if found.is_type:
            module.instructions[number] = Type(data, start, number, found, NO_TYPE)
            continue
        type = module.find(i64(read_u32_le(data, 4 * start + 4))) if found.entry.has_type else MISSING
        instruction = Instruction(data, start, number, found, type if isinstance(type, Type) else NO_TYPE)
        if instruction.opcode in (op.ExtInst, op.ExtInstWithForwardRefsKHR):
            instruction.imported = binary.imports[instruction.operand(0)]
            enter_operation(instruction, instruction.imported, 2)
        elif instruction.opcode == op.SpecConstantOp:
            enter_operation(instruction, grammar.CORE, 1)
        if instruction.type is not NO_TYPE and instruction.opcode not in (op.Function, op.SampledImage):
            instruction.is_plain = instruction.imported is None or not instruction.imported.non_semantic
        module.instructions[number] = instruction


def enter_operation(instruction: Instruction, operations: grammar.Kind, words: int) -> None:
    instruction.entry = operations.find(instruction.operand(words - 1)) or instruction.entry
    instruction.first += words
    instruction.operand_count -= words


class Sorter:
    """Walks the instructions in order. It stops the validation where functions and blocks do not nest."""

    def __init__(self, module: Module) -> None:
        self.module: Final = module
        self.section = 0
        self.function = NO_FUNCTION
        self.block = NO_BLOCK
        self.at_head = False  # Nothing but variables or OpPhi has come in this block yet.
        self.in_graph = False
        self.interruption = MISSING  # The first line or note among the functions, which ends their declarations.
        self.variable_count = 0

    def stop(self, instruction: Instruction, message: str) -> None:
        self.module.error(instruction, CODE, message)
        raise Stop

    def sort(self) -> None:
        module = self.module
        for number in range(i64(1), len(module.instructions)):
            instruction = module.instructions[number]
            instruction.function = self.function
            if self.block is not NO_BLOCK:
                self.in_block(instruction)
            elif self.function is not NO_FUNCTION:
                self.in_function(instruction)
            else:
                self.outside(instruction)
            if instruction.type.storage != UNKNOWN or instruction.type.holds & HOLDS_STORED:
                instruction.is_plain = False
        if self.function is not NO_FUNCTION or self.in_graph:
            self.stop(module.instructions[-1], f"the module ends inside a {'graph' if self.in_graph else 'function'}")

    def outside(self, instruction: Instruction) -> None:
        opcode, section = instruction.opcode, instruction.traits.section
        is_line = opcode == op.Line or opcode == op.NoLine
        if self.in_graph or section == traits.GRAPHS or (self.section == traits.GRAPHS and is_line):
            self.graph(instruction)
        elif section < traits.FUNCTIONS:
            self.enter(instruction, section)
            declare(self.module, instruction)
        elif opcode == op.Function:
            self.enter(instruction, section)
            self.function = Function(instruction.number)
            self.module.functions.append(self.function)
        elif instruction.imported is not None and not (instruction.is_non_semantic() or instruction.is_debug_info()):
            self.stop(instruction, f"{instruction.entry.name} must be inside a block of a function")
        elif instruction.is_debug_info() and instruction.entry.name in LOCAL_DEBUG_INFO:
            self.module.error(instruction, CODE, f"{instruction.entry.name} must be inside a function")
        elif is_line or (instruction.is_non_semantic() and not instruction.is_debug_info()):
            self.enter(instruction, max(self.section, traits.DECLARATIONS))
            self.interrupt(instruction)
        elif instruction.traits.global_or_local:
            self.enter(instruction, traits.DECLARATIONS)
            declare(self.module, instruction)
        else:
            self.stop(instruction, f"{instruction.entry.name} must be inside a function")

    def enter(self, instruction: Instruction, section: int) -> None:
        if section < self.section:
            order = f"{SECTION_NAMES[section]} come before {SECTION_NAMES[self.section]}"
            self.module.error(instruction, CODE, f"{instruction.entry.name} is too late: {order}")
        elif section == self.section == traits.MEMORY_MODEL:
            self.module.error(instruction, CODE, "a module has only one OpMemoryModel")
        self.section = max(section, self.section)

    def graph(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        self.enter(instruction, traits.GRAPHS)
        inner = opcode in (op.GraphInputARM, op.GraphSetOutputARM, op.GraphEndARM, op.CompositeExtract, op.ExtInst)
        if not (inner if self.in_graph else opcode in (op.GraphARM, op.GraphEntryPointARM)):
            self.stop(instruction, f"{instruction.entry.name} cannot be {'in' if self.in_graph else 'outside'} a graph")
        self.in_graph = opcode != op.GraphEndARM and opcode != op.GraphEntryPointARM

    def in_function(self, instruction: Instruction) -> None:
        """Before a function's first block, or between two."""
        module, function, opcode = self.module, self.function, instruction.opcode
        if opcode == op.Label:
            self.block = Block(len(module.blocks), instruction.number)
            instruction.block = self.block
            function.first_block = function.first_block or self.block.index
            function.block_count += 1
            module.blocks = append(module.blocks, self.block)
            self.at_head = True
        elif opcode == op.FunctionParameter and not function.block_count:
            function.parameters.append(instruction.number)
        elif opcode == op.FunctionEnd:
            if not function.block_count:
                self.end_declaration(module.instructions[function.number])
            self.function = NO_FUNCTION
        elif opcode == op.Function:
            self.stop(instruction, "the function before this one lacks its OpFunctionEnd")
        elif opcode in (op.Line, op.NoLine) or (
            instruction.is_debug_info() and instruction.entry.name in LOCAL_DEBUG_INFO
        ):
            self.interrupt(instruction)
        else:
            self.stop(instruction, f"{instruction.entry.name} is in no block: a block starts with OpLabel")

    def interrupt(self, instruction: Instruction) -> None:
        if self.section == traits.FUNCTIONS and self.interruption is MISSING:
            self.interruption = instruction

    def end_declaration(self, declaration: Instruction) -> None:
        module = self.module
        if len(module.blocks) > 1:
            module.error(declaration, CODE, "a function without a body must come before those with one")
        elif self.interruption is not MISSING:
            message = f"{self.interruption.entry.name} cannot come among the functions that have no body"
            module.error(
                self.interruption, CODE, message, "", f"move it below the end of {module.name(declaration.id)}"
            )
            self.interruption = MISSING

    def in_block(self, instruction: Instruction) -> None:
        block, opcode = self.block, instruction.opcode
        instruction.block = block
        if instruction.traits.section != traits.FUNCTIONS and opcode != op.ConstantPipeStorage:
            self.stop(instruction, f"{instruction.entry.name} cannot be inside a function")
        if block.merge and block.merge == instruction.number - 1:
            self.after_merge(self.module.instructions[block.merge], opcode)
        if instruction.traits.is_terminator:
            block.terminator = instruction.number
            self.block = NO_BLOCK
        elif opcode in (op.Label, op.Function, op.FunctionParameter, op.FunctionEnd):
            self.stop(instruction, "the block before this does not end in a branch, a return or the like")
        elif opcode in (op.Phi, op.Variable, op.UntypedVariableKHR):
            self.head(instruction)
        elif opcode in (op.SelectionMerge, op.LoopMerge):
            block.merge = instruction.number
        elif opcode == op.FunctionCall:
            self.function.calls = append(self.function.calls, instruction.operand(0))
        if instruction.imported is not None and instruction.is_debug_info():
            if instruction.entry.name not in LOCAL_DEBUG_INFO:
                self.module.error(instruction, CODE, f"{instruction.entry.name} must come before the functions")
            self.at_head = self.at_head and not instruction.is_non_semantic()
        elif self.at_head:
            self.at_head = opcode in (op.Phi, op.Variable, op.UntypedVariableKHR, op.Line, op.NoLine)

    def after_merge(self, merge: Instruction, opcode: int) -> None:
        first, second = MERGE_BRANCHES[merge.opcode]
        if opcode != first and opcode != second:
            branches = f"{grammar.CORE.name_of(first)} or {grammar.CORE.name_of(second)}"
            self.module.error(merge, CODE, f"{merge.entry.name} must come directly before {branches}")
            self.function.is_tangled = True

    def head(self, instruction: Instruction) -> None:
        is_first = self.block.index == self.function.first_block
        if instruction.opcode == op.Phi:
            if is_first or not self.at_head:
                self.module.error(instruction, CODE, "OpPhi must be at the start of a block other than the first")
        elif not (is_first and self.at_head):
            self.module.error(instruction, CODE, "a function's variables must be at the start of its first block")
        self.variable_count += instruction.is_variable()


def check_header(module: Module) -> None:
    if module.version > module.environment.version:
        versions = f"{version_name(module.version)}, but {module.environment.name} takes"
        message = f"the module is SPIR-V {versions} {version_name(module.environment.version)} at most"
        module.error(MISSING, "version", message, "", "choose a newer --target-env, or compile for this one")
    if module.binary.bound > module.options.max_id_bound:
        message = f"the bound on ids is {module.binary.bound}, but the limit is {module.options.max_id_bound}"
        module.error(MISSING, "limit", message, "", "--max-id-bound raises the limit")


def check_variable_count(module: Module, count: int, limit: int, kind: str) -> None:
    if count > limit:
        message = f"the module has {count} {kind} variables, but the limit is {limit}"
        module.error(MISSING, "limit", message, "", f"--max-{kind}-variables raises the limit")


def read_structure(module: Module) -> None:
    check_header(module)
    make_instructions(module)
    sorter = Sorter(module)
    sorter.sort()
    check_variable_count(module, len(module.variables), module.options.max_global_variables, "global")
    check_variable_count(module, sorter.variable_count, module.options.max_local_variables, "local")
    link_entry_points(module)
    if module.memory_model == UNKNOWN:
        module.error(MISSING, CODE, "the module has no OpMemoryModel")
    if module.has(Capability.BindlessTextureNV) and not module.handle_bits:
        module.error(MISSING, CODE, "BindlessTextureNV needs an OpSamplerImageAddressingModeNV")
