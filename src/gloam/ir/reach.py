"""What functions refer to. Call graphs can be deep, so nothing here recurses over them."""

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


def functions_reached(roots: list[Function]) -> list[Function]:
    """The roots and all that they call, each callee before its callers."""
    done: dict[Function, bool] = {}
    order: list[Function] = []
    stack = roots[::-1]
    while stack:
        function = stack[-1]
        if function not in done:
            done[function] = False
            calls = [each for each in instructions_in(function.body) if isinstance(each, Call)]
            stack += [call.callee for call in reversed(calls) if call.callee not in done]
        elif not done[stack.pop()]:
            done[function] = True
            order.append(function)
    return order


def globals_reached(root: Function) -> list[Global]:
    found: dict[Global, None] = {}
    for function in functions_reached([root]):
        for instruction in instructions_in(function.body):
            for operand in instruction.operands:
                if isinstance(operand, Global):
                    found[operand] = None
    return list(found)
