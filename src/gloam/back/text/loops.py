"""The printer's fifth layer: loops, in the plainest of the target's forms that will do."""

from __future__ import annotations

from gloam.back.text.code import INDENT, Code
from gloam.back.text.dialect import Dialect
from gloam.back.text.statements import Statements
from gloam.back.text.structs import Packing
from gloam.core import ops
from gloam.core.constants import is_filled_with
from gloam.core.types import BOOL, Value
from gloam.ir.module import WRITTEN_AS_FOR, Construct, Instruction, Module


class Loop:
    """The parts of a loop, written but not yet put together. `exit` is the condition that ends its continuing block."""

    def __init__(self, construct: Construct, is_endless: bool) -> None:
        self.construct = construct
        self.start = ""
        self.condition = ""
        self.body: list[str] = []
        self.continuing: list[str] = []
        self.exit: Value | None = None
        self.is_continued = False  # By a `continue` that is written out.
        self.is_endless = is_endless  # It may be that no `break` leaves it.
        self.breaks_with_values = False  # In its continuing block, which then has no `exit`.
        self.declares = False  # In its continuing block.


class Loops(Statements):
    def __init__(self, module: Module, dialect: Dialect, packing: Packing | None) -> None:
        super().__init__(module, dialect, packing)
        self.loops: list[Loop] = []
        self.continuing = 0  # How many continuing blocks are open. In them, nothing marks a loop that has no end.
        self.counter: Value | None = None  # Of a loop: one more than it cannot overflow.

    def continue_(self, jump: Instruction) -> None:
        loop = self.loops[-1]
        if jump is not loop.construct.blocks[0].instructions[-1]:
            loop.is_continued = True
            self.line("continue;")

    def loop(self, construct: Construct, is_endless: bool) -> None:
        loop = Loop(construct, is_endless or self.continuing > 0)
        body, continuing = [self.plan.statements[block] for block in construct.blocks]
        counter = self._enter_loop(construct)
        start = len(self.lines) - 1
        if body[0].op is ops.BREAK_IF and not self.moves(body[0]):
            loop.condition, body = self.negated(body[0].operands[-1]).text, body[1:]
        if len(continuing) > 1 and continuing[-2].op is ops.BREAK_IF:
            loop.breaks_with_values = bool(self.moves(continuing[-2]) or self.moves(continuing[-1]))
            if not loop.breaks_with_values:
                loop.exit, continuing = continuing[-2].operands[-1], continuing[:-2]
        lines, outer, kept = self.lines, self.indent, len(self.names.locals)
        self.loops.append(loop)
        self.indent, self.lines, self.newest = outer + INDENT, loop.body, None
        self.statements(body)
        self.lines, self.newest, in_body = loop.continuing, None, len(self.names.locals)
        self.counter = self._bounded_counter(loop)
        self.continuing += 1
        self.statements(continuing)
        self.counter, self.continuing = None, self.continuing - 1
        loop.declares = len(self.names.locals) > in_body
        self.loops.pop()
        self.indent, self.lines = outer, lines
        steps = self.steps(loop)
        if steps and counter is not None:
            loop.start = lines.pop(start).strip()[:-1]
        self._write_loop(loop, steps)
        ends_counter = loop.start and self.names.locals[kept - 1] == counter and self.dialect.scopes_counters
        self.names.release(kept - 1 if ends_counter else kept)

    def _enter_loop(self, construct: Construct) -> str | None:
        """Gives the name of the variable that the last line declares, if only the loop needs it."""
        body, continuing = construct.blocks
        moves = self.moves(construct)
        stepped = {self.variables.of(each) for each in self.plan.statements[continuing]}
        moves = [
            move for is_last in (False, True) for move in moves if (self.variables.of(move[0]) in stepped) == is_last
        ]
        started = {self.variables.of(each) for each in body.parameters}
        self.place_all(
            [each for each in continuing.parameters + construct.results if self.variables.of(each) not in started]
        )
        self.pass_values(moves)
        self.place_all(body.parameters + continuing.parameters + construct.results)
        newest = self.newest
        is_own = newest is not None and newest in stepped and newest.last_id <= continuing.instructions[-1].id
        return newest.name if newest is not None and is_own else None

    def _bounded_counter(self, loop: Loop) -> Value | None:
        """The `i` of a loop that goes on only while `i < n`."""
        first = self.plan.statements[loop.construct.blocks[0]][0]
        test = first.operands[-1] if loop.condition else None
        if isinstance(test, Instruction) and test.op is ops.NOT:
            test = test.operands[0]
            return test.operands[0] if isinstance(test, Instruction) and test.op is ops.LESS else None
        return None

    def cannot_overflow(self, instruction: Instruction) -> bool:
        operands = instruction.operands
        return instruction.op is ops.ADD and operands[0] is self.counter and is_filled_with(operands[1], 1)

    def steps(self, loop: Loop) -> str:
        """The continuing block as the third clause of a `for`, if it can be that and should."""
        if (
            loop.declares
            or loop.exit is not None
            or not (loop.is_continued or loop.construct.immediate & WRITTEN_AS_FOR)
        ):
            return ""
        steps = [line.strip() for line in loop.continuing]
        return ", ".join([step[:-1] for step in steps]) if all(step[-1] == ";" for step in steps) else ""

    def _write_loop(self, loop: Loop, steps: str) -> None:
        hint = self.hint(loop.construct)
        if steps:
            self.line(f"{hint}for ({loop.start}; {loop.condition or 'true'}; {steps}) {{")
            self.lines += loop.body
        elif not loop.is_continued or (not loop.continuing and loop.exit is None):
            self.write_plain_loop(loop, hint)
            return
        else:
            self.write_continued_loop(loop, hint)
        self.line("}")

    def write_plain_loop(self, loop: Loop, hint: str) -> None:
        """One that can only come to its continuing block by running on into it."""
        if loop.exit is not None and not loop.condition and not loop.declares and self.dialect.has_do:
            self.line(hint + "do {")
            self.lines += loop.body + loop.continuing
            self.line(f"}} while ({self.negated(loop.exit).text});")
            return
        self.line(self.loop_heading(loop, hint))
        self.lines += loop.body + loop.continuing + self.exit_lines(loop)
        self.line("}")

    def loop_heading(self, loop: Loop, hint: str) -> str:
        return self.heading(hint + "while", loop.condition or "true")

    def exit_lines(self, loop: Loop) -> list[str]:
        return [] if loop.exit is None else self.break_lines(self.text(loop.exit))

    def break_lines(self, condition: str) -> list[str]:
        inner = self.indent + INDENT
        return [inner + self.heading("if", condition), f"{inner}{INDENT}break;", inner + "}"]

    def write_continued_loop(self, loop: Loop, hint: str) -> None:
        """The continuing block comes first, and is skipped in the first pass."""
        inner = self.indent + INDENT
        again = self.names.claim("again")
        self.line(self.declaration(BOOL, again, Code("false"), True) + ";")
        self.line(self.heading(hint + "while", "true"))
        self.lines.append(inner + self.heading("if", again))
        self.lines += [INDENT + line for line in loop.continuing + self.exit_lines(loop)]
        self.lines += [inner + "}", f"{inner}{again} = true;"]
        self.lines += self.break_lines(f"!({loop.condition})") if loop.condition else []
        self.lines += loop.body
