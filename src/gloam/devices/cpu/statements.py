"""Finds the statements that a user means by a line or by the name of a function."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PureWindowsPath

from gloam.core import ops
from gloam.devices.cpu.settings import Debug, Location
from gloam.ir.module import Instruction, Module
from gloam.ir.reach import instructions_in
from gloam.source.diagnostic import refusal
from gloam.source.files import span_start
from gloam.source.report import did_you_mean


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
