"""Runs a plan on a wave. Lanes that part at a branch take their turns under masks, and meet again where it ends."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.ops import Op
from gloam.core.types import PRIVATE
from gloam.devices.cpu import atomics, collectives, memory, sampling
from gloam.devices.cpu.lanes import NOBODY, Mask, Tree, Wave, choose, tree_of, zeros
from gloam.devices.cpu.plan import Code, Plan, Routine, Step
from gloam.ir.module import Call, Global
from gloam.source.diagnostic import Diagnostic, ShaderError, refusal
from gloam.source.limits import MAX_LOOP_PASSES
from gloam.source.pause import compiling
from gloam.source.report import place_of

EFFECTS = memory.EFFECTS | atomics.EFFECTS | collectives.EFFECTS | sampling.EFFECTS
EFFECTS[ops.STATEMENT] = lambda wave, step, arguments: None


class Watcher:
    """Is told of all that an interpreter does."""

    def start(self, interpreter: Interpreter) -> None:
        """A wave is about to run."""

    def enter(self, routine: Routine, arguments: Sequence[Tree]) -> None:
        """A function is about to run."""

    def leave(self) -> None:
        """The function that was last entered has run."""

    def after(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        """A step other than a jump, a call or a construct has run."""

    def finish(self) -> list[Diagnostic]:
        """All the waves have run. Gives the faults that it saw."""
        return []


class Join:
    """The lanes that have jumped to one place, and the values that they brought."""

    __slots__ = ("mask", "values")

    def __init__(self) -> None:
        self.mask = NOBODY
        self.values: Sequence[Tree] = ()

    def add(self, mask: Mask, values: Sequence[Tree]) -> None:
        if self.mask is NOBODY:
            self.mask, self.values = mask, values
        elif mask is not NOBODY:
            self.values = [choose(mask.lanes, new, old) for new, old in zip(values, self.values, strict=True)]
            self.mask = Mask(self.mask.lanes | mask.lanes, self.mask.count + mask.count)


class Loop:
    """A loop that is running."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.passes = 0


class Interpreter:
    """`globals` has the address of each variable and each handle; the private variables are added to it.

    `loop_limit` bounds the passes of a loop and of the loops within it, taken together.
    """

    def __init__(
        self,
        plan: Plan,
        wave: Wave,
        globals: Mapping[Global, Any],
        watchers: Sequence[Watcher] = (),
        loop_limit: int = MAX_LOOP_PASSES,
    ) -> None:
        self.plan = plan
        self.wave = wave
        self.globals = dict(globals)
        self.watchers = watchers
        self.loop_limit = loop_limit
        self.loops: list[Loop] = []
        self.passes = 0
        for variable in plan.globals:
            if variable.space is PRIVATE:
                type, initializer = variable.store_type, variable.initializer
                initial = tree_of(initializer, {}) if isinstance(initializer, Constant) else zeros(type)
                self.globals[variable] = memory.new_variable(variable.name, type, initial, wave.mask)

    def run(self, arguments: Sequence[Tree]) -> Tree:
        """The result of the plan's function. Afterwards, the wave's mask has the lanes that returned."""
        for watcher in self.watchers:
            watcher.start(self)
        try:
            with compiling, np.errstate(all="ignore"):  # For the deeper stack that a compile has.
                return self.invoke(self.plan.root, arguments)
        except RecursionError:
            raise self.error(self.plan.root.function.span, "limit", "calls and blocks are nested too deeply") from None

    def error(self, span: int, code: str, message: str) -> ShaderError:
        return refusal(place_of(self.plan.module.sources, span), code, message)

    def invoke(self, routine: Routine, arguments: Sequence[Tree]) -> Tree:
        slots = routine.slots.copy()
        for variable, slot in routine.globals.items():
            slots[slot] = self.globals[variable]
        for watcher in self.watchers:
            watcher.enter(routine, arguments)
        returned = self._pass(routine.body, slots, arguments)
        for watcher in self.watchers:
            watcher.leave()
        return returned[0] if returned else None

    def _pass(self, code: Code, slots: list[Any], arguments: Sequence[Tree]) -> Sequence[Tree]:
        """Runs a block that has parameters, and goes on with the lanes that reach its `onward`."""
        for slot, argument in zip(code.parameters, arguments, strict=True):
            slots[slot] = argument
        onward = slots[code.onward] = Join()
        self._block(code, slots)
        self.wave.mask = onward.mask
        return onward.values

    def _block(self, code: Code, slots: list[Any]) -> None:
        wave, watchers = self.wave, self.watchers
        for step in code.steps:
            arguments = step.fetch(slots)
            kernel = step.kernel
            if kernel is None and step.op in CONTROL:
                slots[step.slot] = CONTROL[step.op](self, step, arguments, slots)
                if wave.mask is NOBODY:
                    return
            else:
                slots[step.slot] = EFFECTS[step.op](wave, step, arguments) if kernel is None else kernel(*arguments)
                for watcher in watchers:
                    watcher.after(step, arguments, slots[step.slot])
            for slot in step.dying:
                slots[slot] = None

    def _leave(self, step: Step, slots: list[Any]) -> None:
        """Goes on after a construct."""
        exits: Join = slots[step.slot]
        self.wave.mask = exits.mask
        for slot, value in zip(step.results, exits.values, strict=False):
            slots[slot] = value

    def _if(self, step: Step, arguments: Sequence[Any], slots: list[Any]) -> None:
        slots[step.slot] = Join()
        for code, mask in zip(step.blocks, self.wave.split(self.wave.mask, arguments[0]), strict=True):
            if mask is not NOBODY:
                self.wave.mask = mask
                self._block(code, slots)
        self._leave(step, slots)

    def _switch(self, step: Step, arguments: Sequence[Any], slots: list[Any]) -> None:
        slots[step.slot] = Join()
        wave, rest = self.wave, self.wave.mask
        for code in sorted(step.blocks, key=lambda code: code.is_default):
            matches = np.bool_(code.is_default)
            for case in code.cases:
                matches = matches | (arguments[0] == case)
            wave.mask, rest = wave.split(rest, matches)
            if wave.mask is not NOBODY:
                self._block(code, slots)
            if rest is NOBODY:
                break
        self._leave(step, slots)

    def _loop(self, step: Step, arguments: Sequence[Tree], slots: list[Any]) -> None:
        slots[step.slot] = Join()
        wave, loop, (body, continuing) = self.wave, Loop(step), step.blocks
        if not self.loops:
            self.passes = 0
        self.loops.append(loop)
        while wave.mask is not NOBODY:
            loop.passes += 1
            self.passes += 1
            if self.passes > self.loop_limit:
                raise self._endless()
            arguments = self._pass(body, slots, arguments)
            if wave.mask is not NOBODY:
                arguments = self._pass(continuing, slots, arguments)
        self.loops.pop()
        self._leave(step, slots)

    def _endless(self) -> ShaderError:
        worst = max(self.loops, key=lambda loop: loop.passes)
        who = self.wave.describe(self.wave.first_of(self.wave.mask))
        message = f"this loop does not seem to end: {who} is still in it after {worst.passes - 1:,} passes"
        error = self.error(worst.step.source.span, "endless-loop", message)
        for loop in self.loops:
            if loop is not worst:
                place = place_of(self.plan.module.sources, loop.step.source.span)
                error.diagnostics[0].note(f"this loop is also running, and is on pass {loop.passes:,}", place)
        error.diagnostics[0].help("if it does, raise the limit with --loop-limit, or `gloam.Debug(loop_limit=...)`")
        return error

    def _jump(self, step: Step, arguments: Sequence[Any], slots: list[Any]) -> None:
        arguments[0].add(self.wave.mask, arguments[1:])
        self.wave.mask = NOBODY

    def _break_if(self, step: Step, arguments: Sequence[Any], slots: list[Any]) -> None:
        leaving, self.wave.mask = self.wave.split(self.wave.mask, arguments[-1])
        arguments[0].add(leaving, arguments[1:-1])

    def _call(self, step: Step, arguments: Sequence[Any], slots: list[Any]) -> Tree:
        assert isinstance(step.source, Call)
        return self.invoke(self.plan.routines[step.source.callee], arguments)

    def _discard(self, step: Step, arguments: Sequence[Any], slots: list[Any]) -> None:
        """The lanes go on as helpers, for as long as their quad has a lane that needs them."""
        wave = self.wave
        wave.live = wave.within(wave.live, ~wave.mask.lanes)
        wave.mask = wave.within(wave.mask, collectives.whole_quads(wave, wave.live.lanes))

    def _stop(self, step: Step, arguments: Sequence[Any], slots: list[Any]) -> None:
        self.wave.live = self.wave.within(self.wave.live, ~self.wave.mask.lanes)
        self.wave.mask = NOBODY


# The operations that decide which lanes run.
CONTROL: dict[Op, Callable[[Interpreter, Step, Sequence[Any], list[Any]], Tree]] = {
    ops.IF: Interpreter._if,
    ops.SWITCH: Interpreter._switch,
    ops.LOOP: Interpreter._loop,
    ops.CALL: Interpreter._call,
    ops.BREAK_IF: Interpreter._break_if,
    ops.DISCARD: Interpreter._discard,
    ops.KILL: Interpreter._stop,
    ops.UNREACHABLE: Interpreter._stop,
    **dict.fromkeys([ops.YIELD, ops.BREAK, ops.CONTINUE, ops.REPEAT, ops.RETURN], Interpreter._jump),
}
