"""Joins the blocks of every function into one graph, under a root that leads to each function's first block."""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64

from gloam.spirv import op
from gloam.spirv.enums import ExecutionMode
from gloam.spirv.validator.dominance import Dominators
from gloam.spirv.validator.model import Block, Function, Instruction, Type
from gloam.spirv.validator.module import Module

CODE: Final = "control-flow"


def label_of(module: Module, block: i64) -> Instruction:
    return module.instructions[module.blocks[block].label]


def block_name(module: Module, block: i64) -> str:
    return module.name(label_of(module, block).id)


def case_words(selector: Type) -> int:
    """The length of one case of a switch: its literal, and its label."""
    return 1 + (selector.width + 31) // 32


def target_labels(module: Module, branch: Instruction) -> vec[i64]:
    """The ids that a terminator may branch to, in order, with any repeats."""
    if branch.opcode == op.Branch:
        return vec[i64]([branch.operand(0)])
    if branch.opcode == op.BranchConditional:
        return vec[i64]([branch.operand(1), branch.operand(2)])
    if branch.opcode == op.Switch:
        step = case_words(module.type_of(branch, 0))
        count = (branch.operand_count - 2) // step
        return vec[i64]([branch.operand(1 + case * step) for case in range(count + 1)])
    return vec[i64]()


def merge_labels(merge: Instruction) -> vec[i64]:
    if merge.opcode == op.LoopMerge:
        return vec[i64]([merge.operand(0), merge.operand(1)])
    return vec[i64]([merge.operand(0)])


def check_label(module: Module, user: Instruction, id: i64) -> bool:
    label = module.find(id)
    if label.opcode == op.Label and label.function is user.function:
        return True
    module.error(user, CODE, f"{module.name(id)} is not a block of this function")
    user.is_faulty = user.function.is_tangled = True
    return False


def link(module: Module, block: Block) -> None:
    branch = module.instructions[block.terminator]
    for id in target_labels(module, branch):
        if check_label(module, branch, id):
            target = module.find(id).block
            if target.index == branch.function.first_block:
                module.error(branch, CODE, f"nothing may branch to {module.name(id)}, the first block of its function")
                branch.function.is_tangled = True
            if not len(target.predecessors) or target.predecessors[-1] != block.index:
                target.predecessors = append(target.predecessors, block.index)
                block.successors = append(block.successors, target.index)
    if block.merge:
        merge = module.instructions[block.merge]
        for id in merge_labels(merge):
            check_label(module, merge, id)


def graph_of(module: Module) -> vec[vec[i64]]:
    successors = vec[vec[i64]]([block.successors for block in module.blocks], capacity=len(module.blocks))
    successors[0] = roots(module)
    return successors


def roots(module: Module) -> vec[i64]:
    return vec[i64]([each.first_block for each in module.functions if each.block_count and not each.is_tangled])


def build_graph(module: Module) -> None:
    for index in range(1, len(module.blocks)):
        link(module, module.blocks[index])
    if len(module.blocks) - 1 == sum(function.block_count == 1 for function in module.functions):
        return  # Where no function has a second block, dominance is never in question.
    dominators = module.dominators = Dominators(graph_of(module))
    for index in range(1, len(module.blocks)):
        if dominators.parents[index] > index:
            names = f"{block_name(module, index)} comes before {block_name(module, dominators.parents[index])}"
            module.error(label_of(module, index), CODE, f"the block {names}, which dominates it")
    for function in module.functions:
        entries = module.reaching(function.entry_points) if function.block_count > 1 else []
        if any(ExecutionMode.MaximallyReconvergesKHR in entry.function.modes for entry in entries):
            check_reconvergence(module, function)


def check_reconvergence(module: Module, function: Function) -> None:
    """Paths may meet only where a construct says so."""
    blocks = module.blocks[function.first_block : function.first_block + function.block_count]
    meetings: set[int] = set()
    for block in blocks:
        branch, merge = module.instructions[block.terminator], module.instructions[block.merge]
        meetings.update(list(merge_labels(merge)))
        if merge.opcode == op.LoopMerge:
            meetings.add(label_of(module, block.index).id)
        if branch.opcode == op.Switch:
            meetings.update(list(target_labels(module, branch)))
        elif branch.opcode == op.BranchConditional and branch.operand(1) == branch.operand(2):
            module.error(branch, CODE, "under MaximallyReconvergesKHR, the two targets of a branch must differ")
    for block in blocks:
        label = label_of(module, block.index)
        if len(block.predecessors) > 1 and label.id not in meetings:
            message = "only a loop header, merge block, continue target or case may have several predecessors"
            module.error(label, CODE, f"under MaximallyReconvergesKHR, {message}")
