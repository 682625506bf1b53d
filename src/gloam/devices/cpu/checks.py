"""Watches a run for what is allowed but seldom meant: accesses out of bounds, division by zero and NaN."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gloam.core import ops
from gloam.core.ops import Op
from gloam.core.textures import WITH_LEVEL
from gloam.devices.cpu.inspection import name_of, name_of_texel, spell
from gloam.devices.cpu.interpreter import Interpreter, Watcher
from gloam.devices.cpu.lanes import NOBODY, Lanes, Mask, Tree, below, leaves
from gloam.devices.cpu.memory import Address, least_size
from gloam.devices.cpu.plan import Step
from gloam.devices.cpu.sampling import TextureCall
from gloam.ir.module import Module
from gloam.source.diagnostic import ERROR, Diagnostic
from gloam.source.report import place_of


class Checker(Watcher):
    """Each fault is reported once for its place in the source, by the first invocation to meet it."""

    def __init__(self, module: Module) -> None:
        self.sources = module.sources
        self.faults: dict[Hashable, Diagnostic] = {}
        self.counts: dict[Hashable, int] = {}

    def start(self, interpreter: Interpreter) -> None:
        self.wave = interpreter.wave

    def finish(self) -> list[Diagnostic]:
        for key, count in self.counts.items():
            if count > 1:
                self.faults[key].note(f"this happened {count:,} times in all")
        return list(self.faults.values())

    def after(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        if step.op in CHECKS:
            CHECKS[step.op](self, step, arguments, result)
        if result is not None and "nan" not in self.faults and not isinstance(result, Address):
            self._nan(step, arguments, result)

    def _report(self, step: Step, code: str, mask: Mask, message: Callable[[int], str], help: str) -> None:
        """`message` says what went wrong in a lane."""
        if mask is NOBODY:
            return
        key = code, step.source.span
        self.counts[key] = self.counts.get(key, 0) + mask.count
        if key not in self.faults:
            lane = self.wave.first_of(mask)
            self.faults[key] = self._diagnostic(step, code, message(lane), lane).help(help)

    def _diagnostic(self, step: Step, code: str, message: str, lane: int) -> Diagnostic:
        message = f"{message}, in {self.wave.describe(lane)}"
        return Diagnostic(ERROR, code, message, place_of(self.sources, step.source.span))

    def _where(self, condition: Lanes) -> Mask:
        return self.wave.within(self.wave.writers, np.asarray(condition))

    def _index(self, step: Step, index: Lanes, count: Lanes, name: Callable[[int], str]) -> Lanes:
        """Gives the lanes in which the index is out of bounds."""

        def message(lane: int) -> str:
            at, length = (self.wave.at(np.asarray(each), lane) for each in (index, count))
            return f"index {at} is out of bounds for {name(lane)}, which has {length} element{'s' * int(length != 1)}"

        outside = self._where((index < 0) | (index >= count))
        self._report(step, "out-of-bounds", outside, message, "the last element was used instead; test the index first")
        return outside.lanes

    def _access(self, step: Step, arguments: Sequence[Any], result: Address) -> None:
        address: Address = arguments[0]
        result.strays = address.strays
        for index in arguments[1:]:
            outside = self._index(step, index, address.count, partial(name_of, address, self.wave))
            result.strays = result.strays | outside
            address = address.part(below(index, address.count))

    def _dynamic_index(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        self._index(step, arguments[1], len(arguments[0]), lambda lane: f"this `{step.values[0].type}`")

    def _view(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        buffer, offset, *size = arguments
        end = offset.astype(np.int64) + np.maximum(size[0] if size else 0, least_size(step.type.element))

        def message(lane: int) -> str:
            return f"this view ends at byte {self.wave.at(end, lane)}, past the end of `{buffer.root.name}`"

        self._report(step, "out-of-bounds", self._where(end > buffer.count), message, "it was moved or cut to fit")

    def _division(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        by_zero = self._where(_any([divisor == 0 for divisor in leaves(arguments[1])]))
        what = "division" if step.op is ops.DIVIDE else "remainder of division"
        within = "" if step.op is step.source.op else f" within `{step.source.op.name}`"
        outcome = "infinite or NaN" if step.type.is_float else "the dividend" if step.op is ops.DIVIDE else "zero"
        self._report(
            step, "division-by-zero", by_zero, lambda lane: f"{what} by zero{within}", f"the result is {outcome}"
        )

    def _nan(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        """All that follows from the first NaN would only be noise."""
        found = _any([leaf != leaf for leaf in leaves(result) if leaf.dtype.kind == "f"])
        mask = self._where(found) if found.any() else NOBODY
        if mask is NOBODY:
            return
        lane = self.wave.first_of(mask)
        if step.op is ops.LOAD:
            cause = f"is read from {name_of(arguments[0], self.wave, lane)}"
        elif step.kernel is None or step.op is not step.source.op:
            cause = f"comes from `{step.source.op.name}`"
        else:
            shown = [
                spell(it.type, self.wave.at(value, lane)) for it, value in zip(step.values, arguments, strict=True)
            ]
            cause = f"comes from `{step.op.name}({', '.join(shown)})`"
        self.faults["nan"] = self._diagnostic(step, "nan", f"the first NaN {cause}", lane)

    def _texel(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        call, wave = TextureCall(self.wave, step, arguments), self.wave
        bounds, name = call.bounds(), f"`{step.values[0].name}`"

        def message(lane: int) -> str:
            size = " by ".join(str(wave.at(np.asarray(side), lane)) for _, side in bounds)
            return f"{name_of_texel(call, lane)} is out of bounds: the texture is {size}"

        outside = self._where(_any([(index < 0) | (index >= size) for index, size in bounds]))
        outcome = "nothing was stored" if step.op is ops.TEXTURE_STORE else "another texel was read"
        self._report(step, "out-of-bounds", outside, message, f"{outcome}; test the coordinates first")
        if call.roles.has(WITH_LEVEL):
            self._index(step, call.get(WITH_LEVEL), call.levels, lambda lane: f"the levels of {name}")


def _any(conditions: list[Lanes]) -> Lanes:
    found = np.False_
    for condition in conditions:
        found = found | condition
    return found


CHECKS: dict[Op, Callable[[Checker, Step, Sequence[Any], Tree], None]] = {
    ops.TEXTURE_LOAD: Checker._texel,
    ops.TEXTURE_STORE: Checker._texel,
    ops.ACCESS: Checker._access,
    ops.INDEX: Checker._dynamic_index,
    ops.BUFFER_VIEW: Checker._view,
    ops.DIVIDE: Checker._division,
    ops.REMAINDER: Checker._division,
}
