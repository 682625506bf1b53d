"""Runs the waves of one dispatch, draw or call, under whatever watchers the user has asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import TracebackType
from typing import Any, TypeVar

import numpy as np

from gloam.devices.cpu.checks import Checker
from gloam.devices.cpu.debugger import Debugger
from gloam.devices.cpu.interpreter import Interpreter, Watcher
from gloam.devices.cpu.lanes import Tree, Wave, each_leaf
from gloam.devices.cpu.plan import Plan
from gloam.devices.cpu.races import RaceFinder
from gloam.devices.cpu.settings import Debug
from gloam.ir.module import Global, Module
from gloam.source.diagnostic import ShaderError
from gloam.source.limits import MAX_ERRORS, MAX_LOOP_PASSES

Row = TypeVar("Row", bound=Wave)


class Session:
    """On leaving it, any faults that the checks found are raised together as a ShaderError."""

    def __init__(self, module: Module, debug: Debug | None) -> None:
        self.loop_limit = MAX_LOOP_PASSES if debug is None else debug.loop_limit
        self.watchers: list[Watcher] = []
        if debug is not None and debug.checks:
            self.watchers += [Checker(module), RaceFinder(module)]
        if debug is not None and (debug.print_at or debug.break_at):
            self.watchers.append(Debugger(module, debug))

    def __enter__(self) -> Session:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None or isinstance(error, ShaderError):
            faults = [fault for watcher in self.watchers for fault in watcher.finish()]
            faults.sort(key=lambda fault: (fault.path, fault.line, fault.column))
            if faults:
                raise ShaderError(faults[:MAX_ERRORS] + (error.diagnostics if error else [])) from None

    def run(self, plan: Plan, wave: Wave, globals: Mapping[Global, Any], arguments: Sequence[Tree]) -> Tree:
        return Interpreter(plan, wave, globals, self.watchers, self.loop_limit).run(arguments)


def in_rows(plan: Plan, numbers: range, kind: type[Row], run: Callable[[Row], Tree]) -> Tree:
    """Runs some invocations as waves of one row. Each leaf of the result has an item for every invocation."""
    at_once, results = plan.most_lanes(), []
    for first in numbers[::at_once]:
        wave = kind(1, min(at_once, numbers.stop - first), first)
        results.append(each_leaf(wave.spread, run(wave)))
    return _joined(results)


def _joined(rows: Sequence[Tree]) -> Tree:
    if isinstance(rows[0], tuple):
        return tuple(map(_joined, zip(*rows, strict=True)))
    return np.concatenate(rows, axis=1)[0]
