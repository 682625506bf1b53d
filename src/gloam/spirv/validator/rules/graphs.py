"""ARM's graphs of tensor operations."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import StorageClass
from gloam.spirv.validator.model import UNKNOWN, Instruction
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.shapes import INT32, RESULT, expect_constant, expect_type

CODE: Final = "graph"


def check_graph_type(module: Module, type: Instruction) -> None:
    if type.operand_count - 1 <= type.operand(0):
        raise Invalid("a graph's type lists all of its inputs, and then at least one output")
    for index in range(1, type.operand_count):
        if module.named_type(type, index).unarrayed().opcode != op.TypeTensorARM:
            raise Invalid(f"{module.name(type.operand(index))} must be the type of a tensor, or of an array of them")


def check_graph_constant(module: Module, constant: Instruction) -> None:
    if not module.is_new((constant.entry, constant.operand(0))):
        raise Invalid(f"there is already a graph constant with the number {constant.operand(0)}")


def check_graph_entry_point(module: Module, entry: Instruction) -> None:
    graph, first = module.argument(entry, 0), entry.after_string(1)
    if not module.is_new((entry.entry, entry.string(1))):
        raise Invalid(f"there is already a graph entry point named `{entry.string(1)}`")
    if graph.opcode != op.GraphARM or entry.operand_count - first != graph.type.operand_count - 1:
        raise Invalid("a graph entry point names a graph, and a variable for each of its inputs and outputs")
    for index in range(first, entry.operand_count):
        variable, wanted = module.argument(entry, index), module.named_type(graph.type, index - first + 1)
        is_resource = variable.opcode == op.Variable and variable.type.storage == StorageClass.UniformConstant
        if not is_resource or variable.type.element is not wanted:
            raise Invalid(f"{module.name(variable.id)} must be a UniformConstant variable of {module.describe(wanted)}")


def check_graph(module: Module, graph: Instruction) -> None:
    """A graph takes its inputs, computes, and then sets its outputs, each of them once."""
    phase = 0
    for number in range(graph.number + 1, len(module.instructions)):
        instruction = module.instructions[number]
        if instruction.opcode == op.GraphEndARM:
            break
        own = 0 if instruction.opcode == op.GraphInputARM else 2 if instruction.opcode == op.GraphSetOutputARM else 1
        if not instruction.is_non_semantic():
            if own < phase:
                raise Invalid("a graph's inputs come first, and its outputs last")
            phase = own
        if own != 1:
            try:
                check_port(module, instruction, graph)
            except Invalid as invalid:
                module.refuse(instruction, CODE, invalid)
    if phase != 2:
        raise Invalid("a graph must end by setting its outputs")


def check_port(module: Module, port: Instruction, graph: Instruction) -> None:
    first = int(port.opcode == op.GraphSetOutputARM)
    for operand in range(first, port.operand_count if module.vulkan else 0):
        expect_constant(module, port, operand, INT32, "OpGraphSetOutputARM-09932" if first else "OpGraphInputARM-09931")
    index, element = module.constant(port.operand(first)), module.constant(port.operand(first + 1))
    if index == UNKNOWN:
        return
    inputs = graph.type.operand(0)
    if index >= (graph.type.operand_count - 1 - inputs if first else inputs):
        raise Invalid(f"the graph has no {'output' if first else 'input'} {index}")
    type = module.named_type(graph.type, 1 + index + (inputs if first else 0))
    if port.operand_count > first + 1:
        if not type.is_array() or 0 < type.count <= element:
            raise Invalid(f"{module.describe(type)} has no such element")
        type = type.element
    expect_type(module, port, 0 if first else RESULT, type)
    if element != UNKNOWN or port.operand_count == first + 1:
        if (graph, first, index, UNKNOWN) in module.facts or not module.is_new((graph, first, index, element)):
            raise Invalid(f"this {'output' if first else 'input'} is given twice")


RULES: Final[dict[str, Check]] = {
    "TypeGraphARM": check_graph_type,
    "GraphConstantARM": check_graph_constant,
    "GraphEntryPointARM": check_graph_entry_point,
    "GraphARM": check_graph,
}
