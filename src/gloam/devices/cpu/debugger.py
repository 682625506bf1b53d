"""Follows one invocation from statement to statement: prints its variables, or stops it at a prompt.

The other lanes of its wave keep in step with it, so what it reads from shared memory is what it would read in any case.
"""

from __future__ import annotations

import sys
from cmd import Cmd
from collections.abc import Iterable, Sequence
from math import inf
from pathlib import PureWindowsPath
from typing import Any

from gloam.core import ops
from gloam.core.textures import is_handle
from gloam.core.types import PRIVATE
from gloam.devices.cpu.inspection import Inspector, Named, Unknown
from gloam.devices.cpu.interpreter import Interpreter, Watcher
from gloam.devices.cpu.lanes import NOBODY, Tree, Wave, name_invocation
from gloam.devices.cpu.plan import Code, Routine, Step
from gloam.devices.cpu.settings import Debug, Location
from gloam.ir.module import Instruction, Module
from gloam.ir.reach import instructions_in
from gloam.source.diagnostic import Diagnostic, Place, ShaderError, refusal
from gloam.source.files import span_start
from gloam.source.render import printable
from gloam.source.report import did_you_mean, place_of


class Statements:
    """The statements of a module that was lowered for debugging, by where they are."""

    def __init__(self, module: Module) -> None:
        self.sources = module.sources
        self.by_function: dict[str, list[Instruction]] = {}
        self.marks: list[Instruction] = []
        for function in module.functions:
            marks = [each for each in instructions_in(function.body) if each.op is ops.STATEMENT]
            self.by_function.setdefault(function.name, []).extend(marks[:1])
            self.marks += marks

    def _lines(self, path: str) -> list[tuple[int, Instruction]]:
        """Of the files whose paths end in `path`, or without one, of the main file."""
        parts, files = PureWindowsPath(path.lower()).parts, self.sources.files
        meant = (
            [each for each in files if PureWindowsPath(each.path.lower()).parts[-len(parts) :] == parts]
            if path
            else files[:1]
        )
        placed = [(self.sources.file_of(mark.span), mark) for mark in self.marks]
        return [(file.line_of(span_start(mark.span)), mark) for file, mark in placed if file in meant]

    def at(self, location: Location) -> list[Instruction]:
        """The first statement on a line, or in a function: once for each copy of that function."""
        path, _, line = str(location).rpartition(":")
        if not line.isdecimal():
            return self.by_function.get(str(location), [])
        marks = [mark for number, mark in self._lines(path) if number == int(line)]
        return [mark for mark in marks if mark.span == min(each.span for each in marks)]

    def at_any(self, locations: Iterable[Location]) -> set[Instruction]:
        return {mark for location in locations for mark in self.at(location)}

    def require(self, location: Location) -> list[Instruction]:
        if marks := self.at(location):
            return marks
        path, _, line = str(location).rpartition(":")
        if line.isdecimal():
            lines = [number for number, _ in self._lines(path)]
            message = f"no statement that can run starts on line {line}"
            help = f"the nearest is on line {min(lines, key=lambda near: abs(near - int(line) - 0.1))}" if lines else ""
        else:
            message, help = f"no function `{location}` can run", did_you_mean(str(location), self.by_function)
        raise refusal(path or self.sources.files[0].path, "debug", message, help)


def require_locations(module: Module, debug: Debug) -> None:
    """Raises ShaderError if there is nothing to stop at in one of the places asked for."""
    statements = Statements(module)
    for location in (*debug.print_at, *debug.break_at):
        statements.require(location)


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


class Prompt(Cmd):
    """A command that returns true lets the shader run on."""

    prompt = "(gloam) "
    SHORT = {
        "s": "step",
        "n": "next",
        "c": "continue",
        "p": "print",
        "bt": "backtrace",
        "b": "break",
        "l": "list",
        "q": "quit",
    }

    def __init__(self, debugger: Debugger) -> None:
        super().__init__()
        self.debugger = debugger

    def precmd(self, line: str) -> str:
        word, _, rest = line.strip().partition(" ")
        if word == "EOF":
            print()
        return f"{self.SHORT.get(word, word)} {rest}".strip() if word != "EOF" else "detach"

    def default(self, line: str) -> None:
        print(f"there is no command `{printable(line.split()[0])}`: `help` lists them")

    def do_step(self, rest: str) -> bool:
        """step (s): run to the next statement, going into calls."""
        self.debugger.stepping_depth = inf
        return True

    def do_next(self, rest: str) -> bool:
        """next (n): run to the next statement, going over calls."""
        self.debugger.stepping_depth = len(self.debugger.frames)
        return True

    def do_finish(self, rest: str) -> bool:
        """finish: run until this function has returned."""
        self.debugger.stepping_depth = len(self.debugger.frames) - 1
        return True

    def do_continue(self, rest: str) -> bool:
        """continue (c): run to the next breakpoint."""
        return True

    def do_detach(self, rest: str) -> bool:
        """detach: run to the end without stopping, as the end of input does."""
        self.debugger.breaks.clear()
        return True

    def do_quit(self, rest: str) -> None:
        """quit (q): abandon the run."""
        place = self.debugger.place(self.debugger.frames[-1])
        raise refusal(place, "debug", "the run was abandoned in the debugger")

    def do_print(self, rest: str) -> None:
        """print (p) [NAME]: show a variable or a part of one, such as points[i].x, or else all the local variables."""
        if not rest:
            self.debugger.show_variables()
            return
        try:
            print(self.debugger.inspector().show(rest))
        except Unknown as error:
            print(printable(str(error)))

    def do_backtrace(self, rest: str) -> None:
        """backtrace (bt): show the calls that led here, innermost first."""
        for depth, frame in enumerate(reversed(self.debugger.frames)):
            print(f"#{depth} {self.debugger.describe(frame)}")

    def do_break(self, rest: str) -> None:
        """break (b) LINE: also stop at a line, at FILE:LINE, or on entering a function."""
        try:
            self.debugger.breaks.update(self.debugger.statements.require(rest))
        except ShaderError as error:
            print(error)

    def do_list(self, rest: str) -> None:
        """list (l): show the source around this line."""
        span = self.debugger.frames[-1].span
        file = self.debugger.statements.sources.file_of(span)
        here = file.line_of(span_start(span))
        for line in range(max(here - 4, 1), min(here + 4, len(file.line_starts())) + 1):
            text = file.data[slice(*file.line_range(line))].decode("utf-8", "replace").rstrip()
            print(f"{line:4} {'->' if line == here else '  '} {printable(text)}")
