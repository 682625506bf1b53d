"""Finds the values of a function that can have an effect, so that the rest can be dropped.

One sweep backwards meets each use before its definition, except round a loop. What a loop makes live after the sweep
has passed it is followed from a worklist, so no block is swept twice.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import u8

from gloam.core import ops
from gloam.core.types import Value
from gloam.ir.module import Block, Construct, Function, Instruction, Parameter, jump_target

UNSEEN: Final = 0
PASSED: Final = 1  # It was not live when the sweep met it.
LIVE: Final = 2


class Liveness:
    """An IF is live only if anything in it acts, or one of its results is live. With `keeps_all`, everything is."""

    def __init__(self, function: Function, keeps_all: bool = False) -> None:
        self.keeps_all = keeps_all
        self.discards = False
        self._states = vec[u8]([UNSEEN] * function.value_count)
        self._around: list[Construct] = []
        self._waiting: dict[Value, list[Value]] = {}  # What each parameter would make live.
        self._pending: list[Value] = []
        self._sweep(function.body)
        while self._pending:
            value = self._pending.pop()
            if isinstance(value, Instruction):
                self._follow(value)
            else:
                for waiting in self._waiting[value]:
                    self._mark(waiting)

    def is_live(self, value: Value) -> bool:
        return self._states[value.id] == LIVE or self.keeps_all

    def _mark(self, value: Value) -> None:
        if value.id >= 0:
            if self._states[value.id] == PASSED:
                self._pending.append(value)
            self._states[value.id] = LIVE

    def _follow(self, instruction: Instruction) -> None:
        op = instruction.op
        if op is ops.BREAK_IF:
            self._mark(instruction.operands[-1])
        elif op is ops.RETURN or (op.effect != ops.JUMPS and op is not ops.LOOP):
            for operand in instruction.operands:
                self._mark(operand)

    def _sweep(self, block: Block) -> bool:
        """Says whether anything in the block acts."""
        any_acts = False
        for instruction in reversed(block.instructions):
            op = instruction.op
            acts = op.effect >= ops.ACTS and op is not ops.YIELD and op is not ops.UNREACHABLE
            if isinstance(instruction, Construct):
                acts = self._construct(instruction) or acts
            elif op.effect >= ops.ACTS:
                self.discards = self.discards or op is ops.DISCARD
                if instruction.operands and (op is ops.BREAK_IF or (op.effect == ops.JUMPS and op is not ops.RETURN)):
                    self._pass(instruction, jump_target(op, self._around))
            if acts or self._states[instruction.id] == LIVE:
                self._states[instruction.id] = LIVE
                self._follow(instruction)
            else:
                self._states[instruction.id] = PASSED
            any_acts = any_acts or acts
        return any_acts

    def _construct(self, construct: Construct) -> bool:
        for result in construct.results:
            self._mark_with(result, construct)
        self._around.append(construct)
        acts = False
        for block in reversed(construct.blocks):
            acts = self._sweep(block) or acts
        self._around.pop()
        if construct.op is ops.LOOP:
            self._pass(construct, construct.blocks[0].parameters)
        return acts

    def _pass(self, jump: Instruction, parameters: list[Parameter]) -> None:
        for parameter, value in zip(parameters, jump.operands):
            self._mark_with(parameter, value)

    def _mark_with(self, parameter: Parameter, value: Value) -> None:
        """Marks the value if the parameter is live, now or later."""
        if self._states[parameter.id] == LIVE:
            self._mark(value)
        elif value.id >= 0:
            self._states[parameter.id] = PASSED
            self._waiting.setdefault(parameter, []).append(value)
