"""What functions refer to. Call graphs can be deep, so nothing here recurses over them."""

from collections.abc import Callable

from gloam.ir.module import Block, Call, Construct, Function, Global, Instruction


def instructions_in(block: Block) -> list[Instruction]:
    """The instructions of a block and of all the blocks within it, in the order of the text."""
    found: list[Instruction] = []
    _collect(block, found)
    return found


def _collect(block: Block, found: list[Instruction]) -> None:
    for instruction in block.instructions:
        found.append(instruction)
        if isinstance(instruction, Construct):
            for inner in instruction.blocks:
                _collect(inner, found)


def callees_first(roots: list[Function], callees_of: Callable[[Function], list[Function]]) -> list[Function]:
    done: dict[Function, bool] = {}
    order: list[Function] = []
    stack = roots[::-1]
    while stack:
        function = stack[-1]
        if function not in done:
            done[function] = False
            stack += [callee for callee in reversed(callees_of(function)) if callee not in done]
        elif not done[stack.pop()]:
            done[function] = True
            order.append(function)
    return order


def functions_reached(roots: list[Function]) -> list[Function]:
    """The roots and all that they call, each callee before its callers."""
    return callees_first(
        roots, lambda function: [each.callee for each in instructions_in(function.body) if isinstance(each, Call)]
    )


def globals_reached(root: Function) -> list[Global]:
    found: dict[Global, None] = {}
    for function in functions_reached([root]):
        for instruction in instructions_in(function.body):
            for operand in instruction.operands:
                if isinstance(operand, Global):
                    found[operand] = None
    return list(found)
