"""Finds the values of a function that can have an effect, so that the rest can be dropped."""

from typing import Final

from gloam.core import ops
from gloam.core.types import Value
from gloam.ir.module import Block, Construct, Function, Instruction, Parameter

NO_JUMPS: Final[list[Instruction]] = []


class Liveness:
    """`live` is by id. An IF is live only if anything in it is, or one of its results."""

    def __init__(self, function: Function) -> None:
        self.live = [False] * function.value_count
        self.discards = False
        self._owners: list[Construct | None] = [None] * function.value_count
        self._supplies: dict[Value, tuple[list[Instruction], int]] = {}  # The jumps that give a parameter its values.
        self._pending: list[Value] = []
        self._walk(function.body, None, NO_JUMPS, NO_JUMPS, NO_JUMPS, NO_JUMPS)
        while self._pending:
            self._follow(self._pending.pop())

    def _mark(self, value: Value) -> None:
        if value.id >= 0 and not self.live[value.id]:
            self.live[value.id] = True
            self._pending.append(value)

    def _follow(self, value: Value) -> None:
        owner = self._owners[value.id]
        if owner is not None:
            self._mark(owner)
        if isinstance(value, Instruction):
            op = value.op
            if op is ops.BREAK_IF:
                self._mark(value.operands[-1])
            elif op is ops.RETURN or (op.effect != ops.JUMPS and op is not ops.LOOP):
                for operand in value.operands:
                    self._mark(operand)
        elif value in self._supplies:
            jumps, position = self._supplies[value]
            for jump in jumps:
                self._mark(jump.operands[position])

    def _walk(
        self,
        block: Block,
        owner: Construct | None,
        yields: list[Instruction],
        breaks: list[Instruction],
        continues: list[Instruction],
        repeats: list[Instruction],
    ) -> None:
        for instruction in block.instructions:
            self._owners[instruction.id] = owner
            op = instruction.op
            if op.effect >= ops.ACTS and op is not ops.YIELD and op is not ops.UNREACHABLE:
                self._mark(instruction)
                self.discards = self.discards or op is ops.DISCARD
            if isinstance(instruction, Construct):
                self._construct(instruction, breaks, continues)
            elif op is ops.BREAK or op is ops.BREAK_IF:
                breaks.append(instruction)
            elif op is ops.YIELD or op is ops.CONTINUE or op is ops.REPEAT:
                (yields if op is ops.YIELD else continues if op is ops.CONTINUE else repeats).append(instruction)

    def _construct(self, construct: Construct, breaks: list[Instruction], continues: list[Instruction]) -> None:
        exits: list[Instruction] = []
        repeats: list[Instruction] = [construct]
        if construct.op is ops.LOOP:
            continues = []
            self._supply(construct, construct.blocks[0].parameters, repeats)
            self._supply(construct, construct.blocks[1].parameters, continues)
        self._supply(construct, construct.results, exits)
        for block in construct.blocks:
            self._walk(block, construct, exits, breaks if construct.op is ops.IF else exits, continues, repeats)

    def _supply(self, construct: Construct, parameters: list[Parameter], jumps: list[Instruction]) -> None:
        for position, parameter in enumerate(parameters):
            self._owners[parameter.id] = construct
            self._supplies[parameter] = (jumps, position)
