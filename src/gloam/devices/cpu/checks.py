"""Watches a run for what is allowed but seldom meant: accesses out of bounds, races, division by zero and NaN."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gloam.core import ops
from gloam.core.ops import Op
from gloam.core.textures import WITH_LEVEL
from gloam.core.types import STORAGE, WORKGROUP, WRITE, Pointer, Type
from gloam.devices.cpu import atomics, races
from gloam.devices.cpu.inspection import name_of, spell
from gloam.devices.cpu.interpreter import Interpreter, Watcher
from gloam.devices.cpu.lanes import NOBODY, Array, Lanes, Mask, Tree, below, leaves
from gloam.devices.cpu.memory import Address, Memory, least_size
from gloam.devices.cpu.plan import Step
from gloam.devices.cpu.sampling import TextureCall
from gloam.ir.module import Module
from gloam.source.diagnostic import ERROR, Diagnostic
from gloam.source.limits import MAX_ERRORS
from gloam.source.report import place_of

BARRIERS = {
    ops.WORKGROUP_MEMORY: "a workgroup barrier",
    ops.STORAGE_MEMORY: "a storage barrier",
    ops.TEXTURE_MEMORY: "a texture barrier",
}
MEMORY_KINDS = {WORKGROUP: ops.WORKGROUP_MEMORY, STORAGE: ops.STORAGE_MEMORY}


class Checker(Watcher):
    """Each fault is reported once for its place in the source, by the first invocation to meet it."""

    def __init__(self, module: Module) -> None:
        self.sources = module.sources
        self.faults: dict[Hashable, Diagnostic] = {}
        self.counts: dict[Hashable, int] = {}
        self.histories: WeakKeyDictionary[object, dict[int, races.History]] = WeakKeyDictionary()
        self.sites: dict[int, int] = {}  # The spans of accesses, numbered.

    def start(self, interpreter: Interpreter) -> None:
        self.wave = wave = interpreter.wave
        self.barriers = {kind: np.zeros((wave.shape[0], 1), np.uint32) for kind in BARRIERS}
        self.fenced = 0

    def finish(self) -> list[Diagnostic]:
        for key, count in self.counts.items():
            if count > 1:
                self.faults[key].note(f"this happened {count:,} times in all")
        return list(self.faults.values())[:MAX_ERRORS]

    def after(self, step: Step, arguments: list[Any], result: Tree) -> None:
        if step.op in CHECKS:
            CHECKS[step.op](self, step, arguments)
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

    def _index(self, step: Step, index: Lanes, count: Lanes, name: Callable[[int], str]) -> None:
        def message(lane: int) -> str:
            at, length = (self.wave.at(np.asarray(each), lane) for each in (index, count))
            return f"index {at} is out of bounds for {name(lane)}, which has {length} element{'s' * int(length != 1)}"

        outside = self._where((index < 0) | (index >= count))
        self._report(step, "out-of-bounds", outside, message, "the last element was used instead; test the index first")

    def _access(self, step: Step, arguments: list[Any]) -> None:
        address: Address = arguments[0]
        for index in arguments[1:]:
            self._index(step, index, address.count, lambda lane, whole=address: f"`{name_of(whole, self.wave, lane)}`")  # type: ignore[misc]
            address = address.part(below(index, address.count))

    def _dynamic_index(self, step: Step, arguments: list[Any]) -> None:
        self._index(step, arguments[1], len(arguments[0]), lambda lane: f"this `{step.values[0].type}`")

    def _view(self, step: Step, arguments: list[Any]) -> None:
        buffer, offset, *size = arguments
        end = offset.astype(np.int64) + np.maximum(size[0] if size else 0, least_size(step.type.element))

        def message(lane: int) -> str:
            return f"this view ends at byte {self.wave.at(end, lane)}, past the end of `{buffer.root.name}`"

        self._report(step, "out-of-bounds", self._where(end > buffer.count), message, "it was moved or cut to fit")

    def _division(self, step: Step, arguments: list[Any]) -> None:
        by_zero = self._where(_any([divisor == 0 for divisor in leaves(arguments[1])]))
        what = "division" if step.op is ops.DIVIDE else "remainder of division"
        within = "" if step.op is step.source.op else f" within `{step.source.op.name}`"
        outcome = "infinite or NaN" if step.type.is_float else "the dividend" if step.op is ops.DIVIDE else "zero"
        self._report(
            step, "division-by-zero", by_zero, lambda lane: f"{what} by zero{within}", f"the result is {outcome}"
        )

    def _nan(self, step: Step, arguments: list[Any], result: Tree) -> None:
        """All that follows from the first NaN would only be noise."""
        found = _any([leaf != leaf for leaf in leaves(result) if leaf.dtype.kind == "f"])
        mask = self._where(found) if found.any() else NOBODY
        if mask is NOBODY:
            return
        lane = self.wave.first_of(mask)
        if step.op is ops.LOAD:
            cause = f"is read from `{name_of(arguments[0], self.wave, lane)}`"
        elif step.kernel is None or step.op is not step.source.op:
            cause = f"comes from `{step.source.op.name}`"
        else:
            shown = [
                spell(it.type, self.wave.at(value, lane)) for it, value in zip(step.values, arguments, strict=True)
            ]
            cause = f"comes from `{step.op.name}({', '.join(shown)})`"
        self.faults["nan"] = self._diagnostic(step, "nan", f"the first NaN {cause}", lane)

    def _barrier(self, step: Step, arguments: list[Any]) -> None:
        """A fence orders nothing between invocations until they next wait for one another."""
        self.fenced |= step.immediate
        if not step.immediate & ops.WITHOUT_WAITING:
            arrived = self.wave.spread(self.wave.mask.lanes).any(axis=1, keepdims=True)
            for kind, counts in self.barriers.items():
                counts += arrived & bool(self.fenced & kind)
            self.fenced = 0

    def _memory(self, step: Step, arguments: list[Any]) -> None:
        address, pointer, wave = arguments[0], step.values[0].type, self.wave
        assert isinstance(pointer, Pointer)
        if pointer.space not in MEMORY_KINDS or not pointer.access & WRITE or not wave.has_workgroups:
            return
        memory: Memory = address.root

        def visit(scalar: Type, offset: int) -> None:
            cells = memory.distance(address, scalar.size) + offset // scalar.size
            history = self._history(memory, scalar.size, len(memory.data) // scalar.size)
            self._visit(
                step,
                wave.mask,
                history,
                cells,
                MEMORY_KINDS[pointer.space],
                lambda lane: f"`{name_of(address, wave, lane)}`",
            )

        address.each_scalar(visit)

    def _texel(self, step: Step, arguments: list[Any]) -> None:
        call, wave = TextureCall(self.wave, step, arguments), self.wave
        bounds = call.bounds()
        name = f"`{step.values[0].name}`"

        def texel(lane: int) -> str:
            return f"texel ({', '.join(str(wave.at(index, lane)) for index, _ in bounds)})"

        def message(lane: int) -> str:
            size = " by ".join(str(wave.at(np.asarray(side), lane)) for _, side in bounds)
            return f"{texel(lane)} is out of bounds for {name}, which is {size}"

        outside, inside = wave.split(wave.writers, _any([(index < 0) | (index >= size) for index, size in bounds]))
        outcome = "nothing was stored" if step.op is ops.TEXTURE_STORE else "another texel was read"
        self._report(step, "out-of-bounds", outside, message, f"{outcome}; test the coordinates first")
        if call.roles.has(WITH_LEVEL):
            self._index(step, call.get(WITH_LEVEL), call.levels, lambda lane: f"the levels of {name}")
        if call.type.access & WRITE and wave.has_workgroups:
            history = self._history(call.image, 1, call.image.planes.shape[1])
            self._visit(
                step, inside, history, call.texel_index(), ops.TEXTURE_MEMORY, lambda lane: f"{texel(lane)} of {name}"
            )

    def _history(self, owner: object, unit: int, size: int) -> races.History:
        return self.histories.setdefault(owner, {}).setdefault(unit, races.History(size))

    def _visit(
        self, step: Step, mask: Mask, history: races.History, cells: Lanes, memory: int, name: Callable[[int], str]
    ) -> None:
        wave, kind = self.wave, ACCESSES[step.op]
        lanes = wave.gather(mask, wave.numbers)
        visits = np.empty(len(lanes), races.VISIT)
        visits["invocation"] = lanes + (wave.first + 1)
        visits["workgroup"] = (lanes + wave.first) // wave.shape[1]
        visits["barriers"] = wave.gather(mask, self.barriers[memory])
        visits["site"] = self.sites.setdefault(step.source.span, len(self.sites))
        for race in history.visit(kind, wave.gather(mask, cells), visits):
            for first in np.unique(race.others["site"], return_index=True)[1]:
                self._race(step, visits[race.positions[first]], race.kind, race.others[first], memory, name)

    def _race(
        self, step: Step, visit: Array, other_kind: str, other: Array, memory: int, name: Callable[[int], str]
    ) -> None:
        key = frozenset([int(visit["site"]), int(other["site"])])
        if key in self.faults:
            return
        lane, other_lane = (int(each["invocation"]) - 1 - self.wave.first for each in (visit, other))
        message = (
            f"data race: {name(lane)} is {ACCESSES[step.op]} by {self.wave.describe(lane)}"
            f" and {other_kind} by {self.wave.describe(other_lane)}"
        )
        fault = self.faults[key] = Diagnostic(ERROR, "data-race", message, place_of(self.sources, step.source.span))
        if len(key) > 1:
            fault.note(f"it is {other_kind} here", place_of(self.sources, list(self.sites)[other["site"]]))
        if visit["workgroup"] != other["workgroup"]:
            fault.help("they are in different workgroups, which no barrier orders: use atomics or another dispatch")
        elif len(key) > 1:
            fault.help(f"put {BARRIERS[memory]} between the two")
        else:
            fault.help("let one invocation write, or use atomics")


def _any(conditions: list[Lanes]) -> Lanes:
    found = np.False_
    for condition in conditions:
        found = found | condition
    return found


ACCESSES: dict[Op, str] = {
    ops.LOAD: races.READ,
    ops.STORE: races.WRITE,
    **dict.fromkeys([ops.ATOMIC_LOAD, ops.ATOMIC_STORE, *atomics.EFFECTS], races.ATOMIC),
    ops.TEXTURE_LOAD: races.READ,
    ops.TEXTURE_STORE: races.WRITE,
}
CHECKS: dict[Op, Callable[[Checker, Step, list[Any]], None]] = {
    **dict.fromkeys(ACCESSES, Checker._memory),
    ops.TEXTURE_LOAD: Checker._texel,
    ops.TEXTURE_STORE: Checker._texel,
    ops.ACCESS: Checker._access,
    ops.INDEX: Checker._dynamic_index,
    ops.BUFFER_VIEW: Checker._view,
    ops.DIVIDE: Checker._division,
    ops.REMAINDER: Checker._division,
    ops.BARRIER: Checker._barrier,
}
