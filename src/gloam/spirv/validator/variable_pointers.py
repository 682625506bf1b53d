"""What a logical pointer may not do once it is chosen at run time. Facts spread along the ways that pointers flow."""

from collections.abc import Callable
from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import Capability, StorageClass
from gloam.spirv.validator.calls import function_named
from gloam.spirv.validator.model import FLOAT, HOLDS_MATRIX, NO_TYPE, Instruction, Type
from gloam.spirv.validator.module import Module
from gloam.spirv.validator.rules.memory import root_of

CODE: Final = "variable-pointer"
CHOOSING: Final = grammar.opcodes("""PtrAccessChain UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR Load
    Select Phi FunctionCall ConstantNull""")


def is_logical(value: Instruction) -> bool:
    return value.type.is_pointer() and value.type.storage != StorageClass.PhysicalStorageBuffer


def is_array_of_blocks(type: Type) -> bool:
    return type.is_array() and type.element.is_any_block()


class Flows:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.pointers = [each for each in module.instructions if is_logical(each)]
        self.targets: dict[Instruction, list[Instruction]] = {}
        for instruction in module.instructions:
            if is_logical(instruction) or instruction.opcode in (op.Store, op.ReturnValue, op.FunctionCall):
                self.add_flows(instruction)

    def add(self, source: Instruction, target: Instruction) -> None:
        if is_logical(source):
            self.targets.setdefault(source, []).append(target)

    def add_flows(self, instruction: Instruction) -> None:
        module, opcode = self.module, instruction.opcode
        if opcode == op.Store:
            root = root_of(module, module.argument(instruction, 0))
            if root.is_variable() and root.operand(0) in (StorageClass.Function, StorageClass.Private):
                self.add(module.argument(instruction, 1), root)
        elif opcode == op.ReturnValue:
            self.add(module.argument(instruction, 0), module.instructions[instruction.function.number])
        elif opcode == op.FunctionCall:
            self.add(module.argument(instruction, 0), instruction)
            for index, parameter in enumerate(function_named(module, instruction.operand(0)).parameters):
                self.add(module.argument(instruction, index + 1), module.instructions[parameter])
        elif instruction.traits.is_chain or opcode in (op.Load, op.CopyObject, op.RawAccessChainNV):
            self.add(module.argument(instruction, int(instruction.traits.is_untyped)), instruction)
        elif opcode in (op.Phi, op.Select) or instruction.is_variable():
            for id in instruction.operands(int(instruction.is_variable())):
                self.add(module.find(id), instruction)

    def spread(self, seeds: list[Instruction], passes: Callable[[Instruction], bool]) -> set[Instruction]:
        reached = set(seeds)
        for source in seeds:
            for target in self.targets.get(source, []):
                if target not in reached and passes(target):
                    reached.add(target)
                    seeds.append(target)
        return reached

    def mixed(self) -> set[Instruction]:
        """The pointers that may lead into more than one buffer or Workgroup variable."""
        shared = [
            each
            for each in self.module.variables
            if each.operand(0) in (StorageClass.StorageBuffer, StorageClass.Workgroup)
        ]
        origins = {variable: variable for variable in shared}
        meetings: list[Instruction] = []
        for source in shared:
            for target in self.targets.get(source, []):
                if target not in origins:
                    origins[target] = origins[source]
                    shared.append(target)
                elif origins[target] is not origins[source]:
                    meetings.append(target)
        return self.spread(meetings, lambda _: True)


def enters_matrix(module: Module, chain: Instruction) -> bool:
    base = int(chain.traits.is_untyped)
    type = module.named_type(chain, 0) if base else module.type_of(chain, 0).element
    for id in chain.operands(base + 1 + chain.traits.steps):
        if type.opcode != op.TypeMatrix:
            type = type.member(module.constant(id)) if type.opcode == op.TypeStruct else type.element
    return type.opcode == op.TypeMatrix


def check_variable_pointers(module: Module) -> None:
    flows = Flows(module)
    chosen = flows.spread(
        [each for each in flows.pointers if each.opcode in CHOOSING], lambda each: not each.is_variable()
    )
    in_matrix = flows.spread(
        [each for each in flows.pointers if each.traits.is_chain and enters_matrix(module, each)], lambda _: True
    )
    arrays = [each for each in module.variables if is_array_of_blocks(module.data_type(each))]
    at_array = flows.spread(arrays, lambda each: not each.traits.is_chain)
    mixed = set() if module.has(Capability.VariablePointers) else flows.mixed()
    for instruction in module.instructions:
        opcode, pointee = instruction.opcode, instruction.type.element
        if opcode in (op.ArrayLength, op.UntypedArrayLengthKHR):
            if module.argument(instruction, int(instruction.traits.is_untyped)) in chosen:
                module.error(instruction, CODE, "the length of an array cannot be asked through a variable pointer")
        elif opcode in (op.Load, op.Store) and module.argument(instruction, 0) in chosen:
            moved = instruction.type if opcode == op.Load else module.type_of(instruction, 1)
            if moved.holds & HOLDS_MATRIX and module.type_of(instruction, 0).element is NO_TYPE:
                module.error(instruction, CODE, "a matrix cannot be accessed through a variable pointer")
        if instruction not in chosen or opcode == op.Function:
            continue
        if instruction in mixed and opcode in (op.Select, op.Phi):
            module.error(instruction, CODE, "choosing between two buffers needs the capability VariablePointers")
        elif pointee.holds & HOLDS_MATRIX or (
            instruction in in_matrix and (pointee is NO_TYPE or pointee.scalar == FLOAT)
        ):
            module.error(instruction, CODE, "a variable pointer cannot point to or into a matrix")
        elif is_array_of_blocks(pointee) or (pointee is NO_TYPE and instruction in at_array):
            module.error(instruction, CODE, "a variable pointer cannot point to an array of blocks")
