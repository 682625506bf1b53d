"""Checks the invariants that `ir.module` states. Only tests run it."""

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.terms import result_type
from gloam.core.textures import is_handle
from gloam.core.types import BOOL, VOID, Pointer, Type, Value
from gloam.ir.builder import part_at
from gloam.ir.module import Block, Call, Construct, Function, Instruction, Module, Parameter, jump_target


def verify(module: Module) -> None:
    """Raises AssertionError at the first fault."""
    known: set[Value | Function] = {*module.globals, *module.overrides}
    for function in module.functions:
        _Verifier(function, known).block(function.body, [])
        known.add(function)
    for entry in module.entry_points:
        assert entry.function in known, f"the function of {entry.name} is not in the module"


class _Verifier:
    def __init__(self, function: Function, known: set[Value | Function]) -> None:
        self.function = function
        self.known = known
        self.visible: set[Value] = set()

    def require(self, holds: bool, instruction: Instruction, fault: str) -> None:
        assert holds, f"{self.function.name}: {instruction.op.name} %{instruction.id} {fault}"

    def block(self, block: Block, around: list[Construct]) -> None:
        defined: list[Value] = [*block.parameters]
        self.visible.update(defined)
        assert block.instructions, f"{self.function.name}: a block is empty"
        for instruction in block.instructions:
            ends = instruction is block.instructions[-1]
            self.require(ends == (instruction.op.effect == ops.JUMPS), instruction, "is out of place in its block")
            self.require(not instruction.type.is_abstract, instruction, "is abstract")
            for operand in instruction.operands:
                seen = not operand.type.is_abstract if isinstance(operand, Constant) else operand in self.known
                self.require(seen or operand in self.visible, instruction, f"uses {operand.name or operand.id} unseen")
            expected = self.expected_operands(instruction, around)
            found = [operand.type for operand in instruction.operands]
            self.require(expected is None or expected == found, instruction, f"takes {expected}, not {found}")
            made: list[Value] = [instruction]
            if isinstance(instruction, Construct):
                self.construct(instruction, around + [instruction])
                made = [*instruction.results]
            elif instruction.op.result != ops.GIVEN:
                self.require(
                    result_type(instruction.op, instruction.operands) is instruction.type, instruction, "is mistyped"
                )
            elif instruction.op is ops.ACCESS:
                reached = part_at(found[0].element, instruction.operands[1:])
                self.require(reached is instruction.type.element, instruction, "is mistyped")
            self.visible.update(made)
            defined += made
        self.visible.difference_update(defined)

    def construct(self, construct: Construct, around: list[Construct]) -> None:
        blocks = construct.blocks
        shaped = sum([block.is_default for block in blocks]) == 1 if construct.op is ops.SWITCH else len(blocks) == 2
        self.require(shaped, construct, "has the wrong blocks")
        for value in construct.results + [parameter for block in blocks for parameter in block.parameters]:
            self.require(
                not isinstance(value.type, Pointer) and not is_handle(value.type), construct, "hides an origin"
            )
        for block in blocks:
            self.visible.update(blocks[0].parameters)
            self.block(block, around)
        self.visible.difference_update(blocks[0].parameters)

    def expected_operands(self, instruction: Instruction, around: list[Construct]) -> list[Type] | None:
        op = instruction.op
        if isinstance(instruction, Call):
            self.require(instruction.callee in self.known, instruction, "comes before its callee")
            return _types(instruction.callee.body.parameters)
        if isinstance(instruction, Construct) and op is not ops.SWITCH:
            return [BOOL] if op is ops.IF else _types(instruction.blocks[0].parameters)
        if op is ops.YIELD or op is ops.BREAK_IF or op is ops.REPEAT:
            self.require(around[-1].op is (ops.IF if op is ops.YIELD else ops.LOOP), instruction, "is out of place")
        if op in (ops.YIELD, ops.BREAK, ops.BREAK_IF, ops.CONTINUE, ops.REPEAT):
            return _types(jump_target(op, around)) + ([BOOL] if op is ops.BREAK_IF else [])
        if op is ops.RETURN:
            return [] if self.function.result is VOID else [self.function.result]
        if op is ops.STORE:
            return [instruction.operands[0].type, instruction.operands[0].type.element]
        return [instruction.type.element] if op is ops.VARIABLE else None


def _types(parameters: list[Parameter]) -> list[Type]:
    return [parameter.type for parameter in parameters]
