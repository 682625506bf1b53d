"""What functions refer to. Call graphs can be deep, so nothing here recurses over them."""

from collections.abc import Callable

from gloam.core.textures import WITH_COORDS, WITH_SAMPLER, Texture
from gloam.core.types import Value
from gloam.ir.module import Block, Call, Construct, Function, Global, Instruction, Module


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
            for callee in reversed(callees_of(function)):
                if callee not in done:
                    stack.append(callee)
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


def texture_reads(module: Module) -> dict[Global, set[Global | None]]:
    """The samplers that each texture's texels are reached through, with None if any are reached without one."""
    pairs: dict[Function, set[tuple[Value, Value | None]]] = {}
    reads: dict[Global, set[Global | None]] = {}
    for function in module.functions:
        found = pairs[function] = set()
        for instruction in instructions_in(function.body):
            operands = instruction.operands
            if isinstance(instruction, Call):
                given: dict[Value | None, Value] = dict(zip(instruction.callee.body.parameters, operands, strict=True))
                for texture, sampler in pairs[instruction.callee]:
                    if texture in given or sampler in given:
                        found.add((given.get(texture, texture), given.get(sampler) or sampler))
            elif operands and isinstance(operands[0].type, Texture) and instruction.immediate & WITH_COORDS:
                found.add((operands[0], operands[1] if instruction.immediate & WITH_SAMPLER else None))
        for texture, sampler in found:
            if isinstance(texture, Global) and (sampler is None or isinstance(sampler, Global)):
                reads.setdefault(texture, set()).add(sampler)
    return reads
