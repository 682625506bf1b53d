"""Turns the problems found in a module into diagnostics."""

from collections.abc import Callable

from gloam.source.diagnostic import Diagnostic, Place
from gloam.spirv.disassembler import Printer
from gloam.spirv.validator.module import Module
from gloam.spirv.validator.sources import origin_of


def diagnostics(module: Module, path: str, locate: Callable[[int], Place]) -> list[Diagnostic]:
    """In the order of the module. `locate` takes the position at which an instruction starts."""
    found: list[Diagnostic] = []
    for problem in sorted(module.problems, key=lambda problem: (problem.code == "limit", problem.instruction.number)):
        instruction = problem.instruction
        place = locate(instruction.start) if instruction.number else Place(path)
        diagnostic = Diagnostic(problem.severity, problem.code, problem.message, place)
        origin = origin_of(module, instruction)
        if origin is not None:
            diagnostic.note("this was compiled from", origin)
        diagnostic.notes += problem.notes
        found.append(diagnostic)
    return found


def diagnostics_in_binary(module: Module, path: str) -> list[Diagnostic]:
    """In a binary, the line is the instruction's number."""
    printer = Printer(module.binary, module.friendly_names())
    numbers = {int(problem.instruction.start): problem.instruction.number for problem in module.problems}

    def locate(start: int) -> Place:
        printer.instruction(start)
        text = printer.take().decode("utf-8", "replace")
        return Place(path, numbers[start], 1, text, 0, len(text))

    return diagnostics(module, path, locate)
