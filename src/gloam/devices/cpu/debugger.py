"""Follows one invocation from statement to statement: prints its variables, or stops it at a prompt.

The other lanes of its wave keep in step with it, so what it reads from shared memory is what it would read in any case.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from gloam.core import ops
from gloam.core.textures import is_handle
from gloam.core.types import PRIVATE
from gloam.devices.cpu.inspection import Inspector, Named
from gloam.devices.cpu.interpreter import Interpreter, Watcher
from gloam.devices.cpu.lanes import NOBODY, Tree, Wave, name_invocation
from gloam.devices.cpu.plan import Code, Routine, Step
from gloam.devices.cpu.prompt import Prompt
from gloam.devices.cpu.settings import Debug
from gloam.devices.cpu.statements import Statements
from gloam.ir.module import Module
from gloam.source.diagnostic import Diagnostic, Place
from gloam.source.files import span_start
from gloam.source.render import printable
from gloam.source.report import place_of


class Frame:
    """A call that is running."""

    def __init__(self, routine: Routine, arguments: Sequence[Tree]) -> None:
        self.routine = routine
        self.arguments = arguments
        self.variables: dict[Step, Any] = {}
        self.statement: Step | None = None

    @property
    def span(self) -> int:
        return self.routine.function.span if self.statement is None else self.statement.source.span

    def locals(self) -> dict[str, Named]:
        parameters = zip(self.routine.function.body.parameters, self.arguments, strict=True)
        found = {each.name: Named(each.type, value) for each, value in parameters if not is_handle(each.type)}
        for step in _declared_before(self.routine.body, self.statement) or ():
            if not 0 < step.immediate <= span_start(self.span):
                found[step.source.name] = Named(step.type, self.variables[step])
        found.pop("", None)
        return found


def _declared_before(code: Code, statement: Step | None) -> list[Step] | None:
    """The variables of the blocks around a statement, or None if it is not in this block."""
    declared: list[Step] = []
    for step in code.steps:
        if step is statement:
            return declared
        if step.op is ops.VARIABLE:
            declared.append(step)
        for inner in step.blocks:
            if (found := _declared_before(inner, statement)) is not None:
                return declared + found
    return None


class Debugger(Watcher):
    """`lane` is that of the invocation, or None in a wave that lacks it.

    It stops at the statements in `breaks`, and at any within the outermost `stepping_depth` calls.
    """

    def __init__(self, module: Module, debug: Debug) -> None:
        self.statements = Statements(module)
        self.invocation = tuple(debug.invocation)
        self.follows_first = debug.follows_first
        self.prints = self.statements.at_any(debug.print_at)
        self.breaks = self.statements.at_any(debug.break_at)
        self.stepping_depth: float = 0
        self.frames: list[Frame] = []
        self.prompt = Prompt(self)
        self.wave = Wave(0, 0)
        self.was_seen = self.has_stopped = False

    def start(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.wave = wave = interpreter.wave
        chosen = wave.live if len(self.invocation) <= len(wave.ids) and not self.follows_first else NOBODY
        for ids, wanted in zip(wave.ids, (*self.invocation, 0, 0), strict=False):
            chosen = wave.within(chosen, ids == wanted)
        self.lane = None if chosen is NOBODY else wave.first_of(chosen)
        self.was_seen |= self.lane is not None

    def enter(self, routine: Routine, arguments: Sequence[Tree]) -> None:
        self.frames.append(Frame(routine, arguments))

    def leave(self) -> None:
        self.frames.pop()

    def after(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        if step.op is ops.VARIABLE:
            self.frames[-1].variables[step] = result
        elif step.op is ops.STATEMENT and self.follows_first and not self.has_stopped:
            self.frames[-1].statement = step
            if step.source in self.breaks:
                self.lane = self.wave.first_of(self.wave.mask)
                self.stop()
        elif step.op is ops.STATEMENT and self.lane is not None and self.wave.at(self.wave.mask.lanes, self.lane):
            self.frames[-1].statement = step
            if step.source in self.prints:
                self.show_place()
                self.show_variables()
            if step.source in self.breaks or len(self.frames) <= self.stepping_depth:
                self.stop()

    def finish(self) -> list[Diagnostic]:
        if (self.prints or self.breaks) and not self.has_stopped and not self.follows_first:
            outcome = "did not reach a chosen line" if self.was_seen else "did not run"
            print(f"{name_invocation(self.wave.noun, self.invocation)} {outcome}", file=sys.stderr)
        return []

    def stop(self) -> None:
        self.show_place()
        self.stepping_depth = 0
        self.prompt.cmdloop()

    def inspector(self) -> Inspector:
        assert self.lane is not None
        globals = {each.name: Named(each.type, value) for each, value in self.interpreter.globals.items()}
        return Inspector(self.wave, self.lane, globals | self.frames[-1].locals())

    def place(self, frame: Frame) -> Place:
        return place_of(self.statements.sources, frame.span)

    def describe(self, frame: Frame) -> str:
        place = self.place(frame)
        return printable(f"{place.path}:{place.line} in {frame.routine.function.name}")

    def show_place(self) -> None:
        assert self.lane is not None
        self.has_stopped, frame = True, self.frames[-1]
        print(f"{self.describe(frame)}, {self.wave.describe(self.lane)}")
        print(f"  -> {printable(self.place(frame).excerpt.strip())}")

    def show_variables(self) -> None:
        private = [each.name for each in self.interpreter.globals if each.space is PRIVATE]
        inspector = self.inspector()
        for name in dict.fromkeys([*private, *self.frames[-1].locals()]):
            print(f"  {inspector.show(name)}")
