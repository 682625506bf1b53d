"""Takes a function out of SSA form, into variables that are as near to the source's as can be.

Values share a variable if they have one name, or if a jump or an INSERT makes one from the other, unless both are ever
needed at once. Each such pair is nested in scope, so a variable can be declared wherever it is first set.
"""

from __future__ import annotations

from typing import Final

from gloam.back.text.plan import Plan
from gloam.core import ops
from gloam.core.types import Type, Value
from gloam.ir.module import Block, Construct, Function, Instruction, Parameter, jump_target

MAX_LIVE: Final = 256  # Past this many at once, values keep a variable each, so that time stays linear.


class Variable:
    """`name` is empty until it is declared, and `last_id` is that of its last value that is used."""

    def __init__(self, value: Value, is_used: bool) -> None:
        self.hint = value.name
        self.type: Type = value.type
        self.name = ""
        self.last_id = value.id if is_used else 0
        self.rivals: list[Variable] = []
        self.is_shareable = True
        self.merged: Variable | None = None

    def root(self) -> Variable:
        variable = self
        while variable.merged is not None:
            variable.merged = variable.merged.merged or variable.merged  # Halves the way for the next time.
            variable = variable.merged
        return variable

    def suits(self, other: Variable) -> bool:
        return self.type is other.type and (not self.hint or not other.hint or self.hint == other.hint)

    def merge(self, other: Variable) -> None:
        """Both must be roots. Nothing happens if they cannot be one."""
        if other is self or not self.is_shareable or not other.is_shareable or not self.suits(other):
            return
        kept, lost = (self, other) if len(self.rivals) >= len(other.rivals) else (other, self)
        for rival in lost.rivals:
            if rival.root() is kept:
                return
        lost.merged = kept
        kept.rivals += lost.rivals
        kept.hint = kept.hint or lost.hint
        kept.last_id = max(kept.last_id, lost.last_id)


class Variables:
    """`targets` has what each jump sets. A value with no variable is set once."""

    def __init__(self, function: Function, plan: Plan) -> None:
        self.plan = plan
        self.targets: dict[Instruction, list[Parameter]] = {}
        self._variables: list[Variable | None] = [None] * function.value_count
        self._is_statement = [False] * function.value_count
        self._copies: list[tuple[Variable, Variable]] = []
        self._namesakes: list[tuple[Variable, Variable]] = []
        self._visible: dict[str, Value | None] = {}  # The latest value in scope with each name.
        self._named: list[Value] = []  # All those in scope, and by id the namesake that each hides.
        self._hidden: list[Value | None] = [None] * function.value_count
        self._defined: list[Variable] = []
        self._pair_up(function.body, [])
        if self._copies or self._namesakes:
            self._live_before(function.body, set(), set(), set())
            for first, second in self._copies + self._namesakes:
                first.root().merge(second.root())
            for variable in self._variables:
                if variable is not None:
                    variable.rivals.clear()  # They are cycles.

    def of(self, value: Value) -> Variable | None:
        variable = self._variables[value.id] if value.id >= 0 else None
        return None if variable is None else variable.root()

    def _make(self, value: Value) -> Variable:
        variable = self._variables[value.id]
        if variable is None:
            variable = self._variables[value.id] = Variable(value, self.plan.is_used(value))
        return variable

    def _pair_up(self, block: Block, around: list[Construct]) -> None:
        outer_count = len(self._named)
        if around:  # A function's own parameters cannot be assigned.
            self._introduce_all(block.parameters)
        for statement in self.plan.statements[block]:
            op = statement.op
            if isinstance(statement, Construct):
                self._introduce_all(statement.results)
                if op is ops.LOOP:
                    self._pass(statement, statement.blocks[0].parameters)
                around.append(statement)
                for inner in statement.blocks:
                    self._pair_up(inner, around)
                around.pop()
            elif op is ops.YIELD or op is ops.BREAK or op is ops.BREAK_IF or op is ops.CONTINUE or op is ops.REPEAT:
                self._pass(statement, jump_target(op, around))
            elif op is not ops.VARIABLE:
                self._introduce(statement)
                if op is ops.INSERT:
                    self._copy(self._make(statement), statement.operands[0])
        while around and len(self._named) > outer_count:
            value = self._named.pop()
            self._visible[value.name] = self._hidden[value.id]

    def _introduce_all(self, parameters: list[Parameter]) -> None:
        for parameter in parameters:
            self._make(parameter)
            self._introduce(parameter)

    def _introduce(self, value: Value) -> None:
        self._is_statement[value.id] = True
        if value.name and self.plan.is_used(value):
            earlier = self._hidden[value.id] = self._visible.get(value.name)
            self._named.append(value)
            self._visible[value.name] = value
            if earlier is not None and earlier.type is value.type:
                self._namesakes.append((self._make(earlier), self._make(value)))

    def _pass(self, jump: Instruction, targets: list[Parameter]) -> None:
        self.targets[jump] = targets
        for position, target in enumerate(targets):
            self._copy(self._make(target), jump.operands[position])

    def _copy(self, target: Variable, source: Value) -> None:
        if source.id >= 0 and self._is_statement[source.id]:
            self._copies.append((self._make(source), target))

    def _live_before(
        self, block: Block, yielded: set[Variable], broken: set[Variable], continued: set[Variable]
    ) -> set[Variable]:
        """The three sets are what is needed where a YIELD, a BREAK and a CONTINUE lead."""
        live: set[Variable] = set()
        for statement in reversed(self.plan.statements[block]):
            op = statement.op
            if isinstance(statement, Construct):
                live = self._live_before_construct(statement, live, broken, continued)
            elif op is ops.BREAK or op is ops.BREAK_IF:
                live.update(broken)
            elif op is ops.YIELD or op is ops.CONTINUE:
                live.update(yielded if op is ops.YIELD else continued)
            elif op is ops.INSERT:
                self._assign_part(statement, live)
            else:
                self._define(statement, live)
            for operand in statement.operands:
                self._read(operand, live)
        return live

    def _live_before_construct(
        self, construct: Construct, after: set[Variable], broken: set[Variable], continued: set[Variable]
    ) -> set[Variable]:
        self._define_all(construct.results, after)
        if construct.op is not ops.LOOP:
            live: set[Variable] = set()
            for block in construct.blocks:
                live.update(self._live_before(block, after, broken if construct.op is ops.IF else after, continued))
            return live
        first = len(self._defined)
        live = set()
        for block in reversed(construct.blocks):
            live = self._live_before(block, after, after, live)
            self._define_all(block.parameters, live)
        for position in range(first, len(self._defined)):  # What the next pass needs is needed all through this one.
            _compete(self._defined[position], live)
        return live

    def _assign_part(self, insert: Instruction, live: set[Variable]) -> None:
        """The whole is copied before the part is computed, so the copy must not replace what the part needs."""
        needed: set[Variable] = set()
        self._read(insert.operands[1], needed)
        whole = insert.operands[0]
        if whole.id >= 0:
            needed.discard(self._make(whole))
        _compete(self._make(insert), needed)
        self._define(insert, live)

    def _define_all(self, parameters: list[Parameter], live: set[Variable]) -> None:
        for parameter in parameters:
            _note_live(self._make(parameter), live)
        for parameter in parameters:
            self._define(parameter, live)

    def _define(self, value: Value, live: set[Variable]) -> None:
        variable = self._variables[value.id]
        if variable is not None:
            live.discard(variable)
            self._defined.append(variable)
            _compete(variable, live)

    def _read(self, value: Value, live: set[Variable]) -> None:
        if value.id < 0:
            return
        nested = self.plan.nested[value.id]
        if nested is None:
            variable = self._variables[value.id]
            if variable is not None and self._is_statement[value.id]:
                _note_live(variable, live)
        else:
            for operand in nested.operands[1:] if nested.op is ops.INSERT else nested.operands:
                self._read(operand, live)


def _note_live(variable: Variable, live: set[Variable]) -> None:
    if len(live) < MAX_LIVE:
        live.add(variable)
    else:
        variable.is_shareable = False


def _compete(variable: Variable, live: set[Variable]) -> None:
    for other in live:
        if other is not variable and variable.suits(other):
            variable.rivals.append(other)
            other.rivals.append(variable)
