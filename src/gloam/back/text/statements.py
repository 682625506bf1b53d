"""The printer's fourth layer: variables, blocks and branches."""

from __future__ import annotations

from typing import Final

from gloam.back.text import code
from gloam.back.text.code import BRACES, INDENT, UNSET, Binary, Code
from gloam.back.text.dialect import Dialect
from gloam.back.text.expressions import Expressions
from gloam.back.text.plan import Plan
from gloam.back.text.structs import Packing
from gloam.back.text.variables import Variable, Variables
from gloam.core import ops
from gloam.core.constants import Constant, filled, zero
from gloam.core.types import VOID, Scalar, Type, Value
from gloam.ir.module import Construct, Function, Instruction, Module, Parameter

ONES: Final = ("1", "1u")


class Statements(Expressions):
    plan: Plan
    variables: Variables
    function: Function

    def __init__(self, module: Module, dialect: Dialect, packing: Packing | None) -> None:
        super().__init__(module, dialect, packing)
        self.lines: list[str] = []
        self.indent = INDENT
        self.is_precise = module.is_precise and dialect.has_precise
        self.newest: Variable | None = None  # That was declared by the last line.

    def begin_function(self, function: Function, plan: Plan) -> None:
        self.function, self.plan, self.variables = function, plan, Variables(function, plan)
        self.nested, self.codes = plan.nested, [UNSET] * function.value_count
        self.lines, self.span = [], function.span

    def line(self, text: str) -> None:
        self.lines.append(self.indent + (text.replace("\n", "\n" + self.indent) if "\n" in text else text))
        self.newest = None

    # Variables

    def declaration(self, type: Type, name: str, initial: Code | None, is_mutable: bool) -> str:
        declarator = "precise " * (self.is_precise and type.is_float) + self.declarator(type, name)
        return declarator if initial is None else f"{declarator} = {initial.text}"

    def temporary(self, type: Type, initial: Code | None, hint: str = "") -> Code:
        name = self.names.local(hint)
        self.line(self.declaration(type, name, initial, initial is None) + ";")
        return Code(name)

    def result_place(self, instruction: Instruction, type: Type) -> Code:
        """For an operation that is written as statements: where they are to leave its result."""
        place = self.temporary(type, None, instruction.name)
        if self.variables.of(instruction) is None:
            self.codes[instruction.id] = place
        return place

    def named(self, value: Value) -> str:
        """The value in a form that can be written more than once."""
        is_nested = value.id >= 0 and self.nested[value.id] is not None
        return self.temporary(value.type, self.value(value)).text if is_nested else self.text(value)

    def _set(self, value: Value, given: Code | None) -> None:
        """With nothing given, it only makes sure that the value has a place."""
        variable = self.variables.of(value)
        if variable is None:
            self.codes[value.id] = self.temporary(value.type, given, value.name)
            return
        if not variable.name:
            variable.name = self.names.local(variable.hint)
            self.line(self.declaration(value.type, variable.name, given, True) + ";")
            self.newest = variable
        elif given is not None:
            self.assign(variable.name, value.type, given)
        self.codes[value.id] = Code(variable.name)

    def assign(self, place: str, type: Type, given: Code) -> None:
        if given.text == place:
            return
        if given.level == BRACES:
            given = self.temporary(type, given)
        if not isinstance(given, Binary) or not given.operator.can_assign or given.left.text != place:
            self.line(f"{place} = {given.text};")
        elif given.operator.level == code.SUM and given.right.text in ONES and isinstance(type, Scalar):
            self.line(f"{place}{given.operator.symbol * 2};")
        else:
            self.line(f"{place} {given.operator.symbol}= {given.right.text};")

    def store(self, pointer: Value, value: Value) -> None:
        self.assign(self.text(pointer), value.type, self.value(value))

    def initial(self, value: Value) -> Code:
        """A constant with no name that starts a variable is written there, and not as a table."""
        if isinstance(value, Constant) and value.parts and not value.name and value not in self.outer:
            return self.composite(value)
        return self.value(value)

    def _insert(self, insert: Instruction) -> None:
        self._set(insert, self.value(insert.operands[0]))
        place = self.codes[insert.id].text
        step: Instruction | None = insert
        part: Value = insert
        while step is not None and step.op is ops.INSERT:
            place, part = self.part(place, step.type, step.immediate), step.operands[1]
            step = self.nested[part.id] if part.id >= 0 else None
        self.assign(place, part.type, self.value(part))

    def moves(self, jump: Instruction) -> list[tuple[Parameter, Value]]:
        """What a jump must copy."""
        variables = self.variables
        return [
            (target, value)
            for target, value in zip(variables.targets[jump], jump.operands)
            if variables.of(target) is not variables.of(value)
        ]

    def pass_values(self, moves: list[tuple[Parameter, Value]]) -> None:
        """All are read before any is set."""
        if not moves:
            return
        overwritten: set[Variable | None] = set()
        given: list[Code] = []
        for target, value in moves:
            is_lost = self.variables.of(value) in overwritten
            given.append(self.temporary(value.type, self.value(value)) if is_lost else self.value(value))
            overwritten.add(self.variables.of(target))
        for position, (target, _) in enumerate(moves):
            self._set(target, given[position])

    # Blocks

    def statements(self, statements: list[Instruction]) -> None:
        for position, statement in enumerate(statements):
            op = statement.op
            self.span = statement.span
            if isinstance(statement, Construct):
                is_last = position + 1 == len(statements)  # Once a loop has taken its `break if` away.
                self._construct(statement, not is_last and statements[position + 1].op is ops.UNREACHABLE)
            elif op is ops.STORE:
                self.store(statement.operands[0], statement.operands[1])
            elif op is ops.INSERT:
                self._insert(statement)
            elif op is ops.VARIABLE:
                initial, name = self.initial(statement.operands[0]), self.names.local(statement.name)
                self.line(self.declaration(statement.type.element, name, initial, True) + ";")
                self.codes[statement.id] = Code(name)
            elif op is ops.BREAK_IF:
                self._break_if(statement)
            elif op.effect == ops.JUMPS:
                self._jump(statement, statements[position - 1])
            else:
                self._compute(statement, self.operation(statement))

    def _compute(self, instruction: Instruction, result: Code) -> None:
        if result is UNSET or result is self.codes[instruction.id]:
            return
        if instruction.type is not VOID and self.plan.is_used(instruction):
            self._set(instruction, result)
        else:
            self.evaluate(instruction, result)

    def evaluate(self, instruction: Instruction, effect: Code) -> None:
        self.line(effect.text + ";")

    def _indented(self, statements: list[Instruction]) -> None:
        outer, kept = self.indent, len(self.names.locals)
        self.indent += INDENT
        self.statements(statements)
        self.indent = outer
        self.names.release(kept)

    def _jump(self, jump: Instruction, previous: Instruction) -> None:
        op = jump.op
        if op is ops.RETURN:
            self.return_(self.text(jump.operands[0]) if jump.operands else "")
        elif op is ops.KILL:
            self.line("discard;")
        elif op is ops.UNREACHABLE:
            if previous.op is not ops.IF:  # Compilers see for themselves that both arms have left.
                self.return_unreachably()
        else:
            self.pass_values(self.moves(jump))
            if op is ops.BREAK:
                self.line("break;")
            elif op is ops.CONTINUE:
                self.continue_(jump)

    def return_(self, value: str) -> None:
        if value or self.indent != INDENT:
            self.line(f"return {value};" if value else "return;")

    def return_unreachably(self) -> None:
        result = self.function.result
        self.return_("" if result is VOID else self.text(zero(result)))

    def heading(self, keyword: str, condition: str) -> str:
        return f"{keyword} ({condition}) {{"

    def hint(self, construct: Construct) -> str:
        """What asks for a loop to be unrolled or a branch flattened."""
        return ""

    def _construct(self, construct: Construct, is_endless: bool) -> None:
        if construct.op is ops.LOOP:
            self.loop(construct, is_endless)
        elif construct.op is ops.IF:
            self._if(construct)
        else:
            self._switch(construct)

    def loop(self, construct: Construct, is_endless: bool) -> None:
        raise NotImplementedError

    def continue_(self, jump: Instruction) -> None:
        raise NotImplementedError

    def place_all(self, parameters: list[Parameter]) -> None:
        for parameter in parameters:
            self._set(parameter, None)

    # Branches

    def _if(self, construct: Construct) -> None:
        arms = [self.plan.statements[block] for block in construct.blocks]
        for side in (1, 0):
            if self._sets_defaults(arms[side]):
                self.pass_values(self.moves(arms[side][0]))
                arms[side] = []
                break
        self.place_all(construct.results)
        opening = ""
        while True:
            condition = construct.operands[0]
            if self._is_empty(arms[0]):
                test, arms = self.negated(condition), arms[::-1]
            else:
                test = self.value(condition)
            self.line(opening + self.heading(self.hint(construct) + "if", test.text))
            self._indented(arms[0])
            chained = self._only_if(arms[1])
            if chained is None:
                break
            construct, opening = chained, "} else "
            arms = [self.plan.statements[block] for block in construct.blocks]
            self.place_all(construct.results)
        if not self._is_empty(arms[1]):
            self.line("} else {")
            self._indented(arms[1])
        self.line("}")

    def _is_declared(self, value: Value) -> bool:
        variable = self.variables.of(value)
        return variable is not None and variable.name != ""

    def _is_empty(self, arm: list[Instruction]) -> bool:
        return not arm or (arm[0].op is ops.YIELD and not self.moves(arm[0]))

    def _sets_defaults(self, arm: list[Instruction]) -> bool:
        """Whether all that an arm does can be done where new variables are declared, ahead of the branch."""
        if arm[0].op is not ops.YIELD:
            return False
        for target, value in self.moves(arm[0]):
            if self._is_declared(target) or (value.id >= 0 and self.nested[value.id] is not None):
                return False
        return True

    def _only_if(self, arm: list[Instruction]) -> Construct | None:
        if len(arm) != 2 or not (arm[1].op is ops.UNREACHABLE or self._is_empty(arm[1:])):
            return None
        first = arm[0]
        if isinstance(first, Construct) and first.op is ops.IF and not self.hint(first):
            return first if all(self._is_declared(result) for result in first.results) else None
        return None

    def _break_if(self, jump: Instruction) -> None:
        self.line(self.heading("if", self.text(jump.operands[-1])))
        outer = self.indent
        self.indent += INDENT
        self.pass_values(self.moves(jump))
        self.line("break;")
        self.indent = outer
        self.line("}")

    def _switch(self, construct: Construct) -> None:
        selector, outer = construct.operands[0], self.indent
        self.place_all(construct.results)
        self.line(self.heading("switch", self.text(selector)))
        self.indent += INDENT
        for block in construct.blocks:
            self.line(
                self.case_labels([self.text(filled(selector.type, case)) for case in block.cases], block.is_default)
            )
            self._indented(self.plan.statements[block])
            self.end_case()
        self.indent = outer
        self.line("}")

    def case_labels(self, cases: list[str], is_default: bool) -> str:
        return " ".join([f"case {case}:" for case in cases] + ["default:"] * is_default) + " {"

    def end_case(self) -> None:
        self.line("}")
