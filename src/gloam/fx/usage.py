"""What an entry point still uses and does, once the branches that its settings decide are taken."""

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.types import Value
from gloam.ir.module import Block, Call, Construct, Function, Global, Instruction
from gloam.ir.reach import functions_reached


def globals_needed(roots: list[Function]) -> set[Global]:
    """It may give too many, but never too few."""
    needs: dict[Function, set[Global]] = {}
    acting: set[Function] = set()  # Those that do more than return a value.
    for function in functions_reached(roots):
        reachable: list[Instruction] = []
        _gather(function.body, reachable)
        used: set[Value] = set()
        for each in reversed(reachable):
            steers = isinstance(each, Construct) or (each.op.effect == ops.JUMPS and each.op is not ops.DISCARD)
            acts = each.callee in acting if isinstance(each, Call) else each.op.effect >= ops.ACTS and not steers
            if acts:
                acting.add(function)
            if acts or steers or each in used:
                used.update(each.operands, needs[each.callee] if isinstance(each, Call) else ())
        needs[function] = {value for value in used if isinstance(value, Global)}
    return {variable for root in roots for variable in needs[root]}


def may_discard(roots: list[Function]) -> bool:
    reachable: list[Instruction] = []
    for function in functions_reached(roots):
        _gather(function.body, reachable)
    return any(each.op is ops.DISCARD for each in reachable)


def _gather(block: Block, found: list[Instruction]) -> bool:
    """Adds the instructions that can run, and says whether what follows the block's IF can."""
    for each in block.instructions:
        found.append(each)
        if isinstance(each, Construct):
            goes_on = each.op is not ops.IF
            for arm in _arms_taken(each):
                goes_on |= _gather(arm, found)
            if not goes_on:
                return False
    return block.instructions[-1].op is ops.YIELD


def _arms_taken(construct: Construct) -> list[Block]:
    if construct.op is ops.LOOP or not isinstance(chooser := construct.operands[0], Constant):
        return construct.blocks
    if construct.op is ops.IF:
        return [construct.blocks[0 if chooser.integer else 1]]
    matching = [block for block in construct.blocks if chooser.integer in block.cases]
    return matching or [block for block in construct.blocks if block.is_default]
