"""Functions made ready to run: values have slots, operations have kernels, and each step knows what it outlives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.expansions import EXPANSIONS, expand
from gloam.core.ops import Op
from gloam.core.terms import Emitter
from gloam.core.types import PRIVATE, VOID, WORKGROUP, Type, Value
from gloam.devices.cpu.arithmetic import COMPONENT_WISE, kernel_for
from gloam.devices.cpu.lanes import MOST_LANES, WAVE_BYTES, Tree, tree_of
from gloam.ir.module import Block, Call, Construct, Function, Global, Instruction, Module
from gloam.ir.reach import functions_reached

EVERY_COMPONENT = -1
# Each pass of a loop costs the whole wave, so a narrow one is better where there may be very many: when lanes get
# through a compare-exchange one at a time, and when a debugged loop has to run to its limit.
FEW_LANES = 2048


class Step:
    """One operation, on the values in the slots `operands`. `source` is the instruction that it is, or is a part of.

    A step without a `kernel` needs the wave. The first operand of a jump is where it leads. `wanted` has a bit for each
    component of the result that something uses, and `dying` has the slots that nothing needs afterwards.
    """

    def __init__(self, op: Op, type: Type, values: list[Value], immediate: int, source: Instruction) -> None:
        self.op = op
        self.type = type
        self.values = values
        self.immediate = immediate
        self.source = source
        self.kernel = kernel_for(op, type, tuple([value.type for value in values]), immediate)
        self.slot = 0
        self.wanted = EVERY_COMPONENT
        self.dying: Sequence[int] = ()
        # A construct gathers the lanes that leave it in its own slot, and then hands their values to `results`.
        self.blocks: Sequence[Code] = ()
        self.results: Sequence[int] = ()

    def reads(self, operands: list[int]) -> None:
        """`fetch` then gives the values in these slots as a sequence, which itemgetter does for one only as a slice."""
        self.operands = operands
        first = operands[0] if operands else 0
        alone = slice(first, first + len(operands))
        self.fetch: Callable[[list[Any]], Any] = itemgetter(*operands) if len(operands) > 1 else itemgetter(alone)


class Code:
    """A block. In a loop, the slot `onward` gathers the lanes that go on to the other block."""

    def __init__(self, block: Block, parameters: list[int], onward: int) -> None:
        self.cases = block.cases
        self.is_default = block.is_default
        self.parameters = parameters
        self.onward = onward
        self.steps: list[Step] = []

    def all_steps(self) -> Iterator[Step]:
        pending = [self]
        while pending:
            for step in pending.pop().steps:
                pending += step.blocks
                yield step


class Routine(Emitter):
    """A function. A call starts from a copy of `slots`, which holds the constants, and leaves by `body.onward`.

    `footprint` is about the most bytes that an invocation holds at once, in this function and those that it calls.
    """

    def __init__(self, function: Function, callees: dict[Function, Routine], keeps_unused: bool) -> None:
        self.function = function
        self.slots: list[Tree] = []
        self.globals: dict[Global, int] = {}
        self._callees = callees
        self._keeps_unused = keeps_unused
        self._sizes: list[int] = []
        self._slot_of: dict[Value, int] = {}
        self._constants: dict[Constant, Tree] = {}
        self._around: list[Step] = []
        self._wanted: dict[int, int] = {}
        self.body = self._code = self._open(function.body)
        self._plan(function.body, self.body)
        self._prune(self.body)
        self.footprint = self._footprint(self.body)

    def _new_slot(self, type: Type, initial: Tree = None) -> int:
        self.slots.append(initial)
        self._sizes.append(type.size if initial is None else 0)
        return len(self.slots) - 1

    def _slot(self, value: Value) -> int:
        slot = self._slot_of.get(value)
        if slot is None:
            initial = tree_of(value, self._constants) if isinstance(value, Constant) else None
            slot = self._slot_of[value] = self._new_slot(value.type, initial)
            if isinstance(value, Global):
                self.globals[value] = slot
        return slot

    def _open(self, block: Block) -> Code:
        return Code(block, [self._slot(parameter) for parameter in block.parameters], self._new_slot(VOID))

    def _plan(self, block: Block, code: Code) -> None:
        for instruction in block.instructions:
            self._code, self._source = code, instruction
            made = self.emit(instruction.op, instruction.type, instruction.operands, instruction.immediate)
            self._slot_of[instruction] = self._slot(made)
            if isinstance(instruction, Construct):
                step = code.steps[-1]
                step.results = [self._slot(result) for result in instruction.results]
                step.blocks = [self._open(inner) for inner in instruction.blocks]
                self._around.append(step)
                for inner, inner_code in zip(instruction.blocks, step.blocks, strict=True):
                    self._plan(inner, inner_code)
                self._around.pop()

    def emit(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Value:
        step = Step(op, type, operands, immediate, self._source)
        if step.kernel is None and op in EXPANSIONS:
            return expand(self, op, type, operands)
        step.reads(self._destination(op) + [self._slot(operand) for operand in operands])
        result = Value(type, -1, "")
        step.slot = self._slot(result)
        self._code.steps.append(step)
        return result

    def _destination(self, op: Op) -> list[int]:
        if op is ops.RETURN:
            return [self.body.onward]
        for construct in reversed(self._around if op in _LEAVES else ()):
            if construct.op in _LEAVES[op]:
                if op is ops.CONTINUE or op is ops.REPEAT:
                    return [construct.blocks[op is ops.REPEAT].onward]
                return [construct.slot]
        return []

    def _prune(self, code: Code) -> set[int]:
        """Drops what nothing uses, and finds where each value is last used. Gives the slots used from outside."""
        own = {slot for step in code.steps for slot in (step.slot, *step.results)}
        used: set[int] = set()
        kept = []
        for step in reversed(code.steps):
            step.wanted = EVERY_COMPONENT if self._keeps_unused else self._wanted.get(step.slot, 0)
            if step.wanted or step.blocks or step.op.effect >= ops.ACTS:
                reads = set(step.operands).union(*[self._prune(inner) for inner in step.blocks])
                step.dying = list((reads & own) - used)
                used |= reads
                self._want_operands(step)
                kept.append(step)
        code.steps = kept[::-1]
        return used - own

    def _want_operands(self, step: Step) -> None:
        wanted = EVERY_COMPONENT
        if step.op is ops.EXTRACT and step.values[0].type.depth == 1:
            wanted = 1 << step.immediate
        elif step.op is ops.SWIZZLE and len(step.operands) == 1:
            wanted = sum({1 << ops.lane(step.immediate, at) for at in range(step.type.count) if step.wanted >> at & 1})
        elif step.op in COMPONENT_WISE and step.type.depth == 1:
            wanted = step.wanted
        for slot in step.operands:
            self._wanted[slot] = self._wanted.get(slot, 0) | (wanted or EVERY_COMPONENT)

    def _footprint(self, code: Code) -> int:
        held = most = sum(self._sizes[slot] for slot in code.parameters)
        for step in code.steps:
            held += self._sizes[step.slot] + sum(self._sizes[slot] for slot in step.results)
            held += step.type.element.size if step.op is ops.VARIABLE else 0
            within = [self._footprint(inner) for inner in step.blocks]
            if isinstance(step.source, Call):
                within = [self._callees[step.source.callee].footprint]
            most = max(most, held + max(within, default=0))
            held -= sum(self._sizes[slot] for slot in step.dying)
        return most


_LEAVES = {
    ops.YIELD: (ops.IF,),
    ops.BREAK: (ops.LOOP, ops.SWITCH),
    ops.BREAK_IF: (ops.LOOP,),
    ops.CONTINUE: (ops.LOOP,),
    ops.REPEAT: (ops.LOOP,),
}


class Plan:
    """A function and all that it calls. If it `is_debugged`, even what has no effect on the result is run."""

    def __init__(self, module: Module, function: Function, is_debugged: bool) -> None:
        self.module = module
        self.routines: dict[Function, Routine] = {}
        for each in functions_reached([function]):
            self.routines[each] = Routine(each, self.routines, is_debugged)
        self.root = self.routines[function]
        self.globals = list(dict.fromkeys(each for routine in self.routines.values() for each in routine.globals))
        used = {step.op for routine in self.routines.values() for step in routine.body.all_steps()}
        is_slow = ops.ATOMIC_COMPARE_EXCHANGE in used or (is_debugged and ops.LOOP in used)
        self._widest = FEW_LANES if is_slow else MOST_LANES

    def most_lanes(self, workgroup_size: int = 1) -> int:
        """How many invocations fit in a wave."""
        sharers = {PRIVATE: 1, WORKGROUP: workgroup_size}
        variables = sum(each.store_type.size // sharers[each.space] for each in self.globals if each.space in sharers)
        fitting = WAVE_BYTES // (self.root.footprint + variables + 1)
        return max(min(fitting, self._widest), 1)
