"""Finds data races: two invocations reach one place, at least one writes, and no barrier stands between them.

Only a barrier orders invocations, and only those of one workgroup. Each workgroup counts its barriers, so two accesses
are ordered exactly if they come from one invocation, or from one workgroup at different counts.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gloam.core import ops, types
from gloam.devices.cpu import atomics
from gloam.devices.cpu.inspection import name_of, name_of_texel
from gloam.devices.cpu.interpreter import Interpreter, Watcher
from gloam.devices.cpu.lanes import Array, Lanes, Mask, Tree
from gloam.devices.cpu.plan import Step
from gloam.devices.cpu.sampling import TextureCall
from gloam.ir.module import Module
from gloam.source.diagnostic import ERROR, Diagnostic
from gloam.source.report import place_of

READ, WRITE, ATOMIC = "read", "written", "changed atomically"
CONFLICTS = {READ: (WRITE, ATOMIC), WRITE: (WRITE, READ, ATOMIC), ATOMIC: (WRITE, READ)}
MEMORY_ACCESSES = {
    ops.LOAD: READ,
    ops.STORE: WRITE,
    **dict.fromkeys([ops.ATOMIC_LOAD, ops.ATOMIC_STORE, *atomics.EFFECTS], ATOMIC),
}
TEXTURE_ACCESSES = {ops.TEXTURE_LOAD: READ, ops.TEXTURE_STORE: WRITE}
# Each kind of memory has its own barriers.
BARRIERS = {ops.WORKGROUP_MEMORY: "workgroup", ops.STORAGE_MEMORY: "storage", ops.TEXTURE_MEMORY: "texture"}
SHARED_SPACES = {types.WORKGROUP: ops.WORKGROUP_MEMORY, types.STORAGE: ops.STORAGE_MEMORY}
REPEATABLE_KEPT = 256

# An invocation is counted from 1 across the dispatch, so that zeros mean that nobody has been here.
VISIT = np.dtype([("invocation", np.uint32), ("workgroup", np.uint32), ("barriers", np.uint32), ("site", np.uint32)])


class Race(NamedTuple):
    """Of the visits that were checked, those at `positions` race with `others`, which are of the kind `kind`."""

    kind: str
    positions: Array
    others: Array


class _Ledger:
    """Two visits of one kind to each cell, which are enough to tell whether a later visit races with any.

    `latest` has the last. `rival` has one from another workgroup if there was any, and otherwise the last from another
    invocation.
    """

    def __init__(self, size: int) -> None:
        self.latest = np.zeros(size, VISIT)
        self.rival = np.zeros(size, VISIT)

    def note(self, cells: Array, visits: Array) -> None:
        """The visits are in the order of their invocations, so the first and last to a cell stand for them all."""
        is_shared = len(cells) > 1 and not (cells[1:] > cells[:-1]).all()
        for order in [slice(None, None, -1), slice(None)] if is_shared else [slice(None)]:
            before = self.latest.take(cells)
            self.latest.put(cells[order], visits[order])
            now, rival = self.latest.take(cells), self.rival.take(cells)
            is_abroad = (rival["invocation"] != 0) & (rival["workgroup"] != now["workgroup"])
            is_other = (before["invocation"] != 0) & (before["invocation"] != now["invocation"])
            moved = is_other & (~is_abroad | (before["workgroup"] != now["workgroup"]))
            self.rival.put(cells[moved], before[moved])


class History:
    """What has been done to the cells of one memory or texture."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.ledgers: dict[str, _Ledger] = {}

    def visit(self, kind: str, cells: Array, visits: Array) -> list[Race]:
        if kind not in self.ledgers:
            self.ledgers[kind] = _Ledger(self.size)
        self.ledgers[kind].note(cells, visits)
        races = []
        for other_kind in CONFLICTS[kind]:
            ledger = self.ledgers.get(other_kind)
            for kept in () if ledger is None else (ledger.latest, ledger.rival):
                others = kept.take(cells)
                unordered = (others["workgroup"] != visits["workgroup"]) | (others["barriers"] == visits["barriers"])
                racing = unordered & (others["invocation"] != 0) & (others["invocation"] != visits["invocation"])
                if racing.any():
                    races.append(Race(other_kind, np.flatnonzero(racing), others[racing]))
        return races


class Access(NamedTuple):
    """What the lanes of `mask` do at one step. `name` says what a lane reaches."""

    step: Step
    kind: str
    mask: Mask
    memory: int
    name: Callable[[int], str]


class RaceFinder(Watcher):
    """Reports each pair of places in the source that race, once."""

    def __init__(self, module: Module) -> None:
        self.sources = module.sources
        self.faults: dict[frozenset[int], Diagnostic] = {}
        self.histories: WeakKeyDictionary[object, dict[int, History]] = WeakKeyDictionary()  # Then by size of cell.
        self.sites: dict[int, int] = {}  # The spans of accesses, numbered.
        self.component_stores: set[int] = set()  # Their spans. WGSL lets such a store write the whole vector.

    def start(self, interpreter: Interpreter) -> None:
        self.wave = wave = interpreter.wave
        self.barriers = {memory: np.zeros((wave.shape[0], 1), np.uint32) for memory in BARRIERS}
        self.fenced = 0
        self.repeatable: dict[tuple[Step, History, int], tuple[Mask, Lanes]] = {}

    def finish(self) -> list[Diagnostic]:
        return list(self.faults.values())

    def after(self, step: Step, arguments: Sequence[Any], result: Tree) -> None:
        if not self.wave.has_workgroups:
            return
        if step.op in MEMORY_ACCESSES:
            self._memory(step, arguments)
        elif step.op in TEXTURE_ACCESSES:
            self._texel(step, arguments)
        elif step.op is ops.BARRIER:
            self._barrier(step.immediate)

    def _barrier(self, flags: int) -> None:
        """A fence orders nothing between invocations until they next wait for one another."""
        self.fenced |= flags
        if not flags & ops.WITHOUT_WAITING:
            arrived = self.wave.spread(self.wave.mask.lanes).any(axis=1, keepdims=True)
            for memory, counts in self.barriers.items():
                counts += arrived & bool(self.fenced & memory)
            self.fenced = 0
            self.repeatable.clear()

    def _memory(self, step: Step, arguments: Sequence[Any]) -> None:
        address, pointer, wave = arguments[0], step.values[0].type, self.wave
        assert isinstance(pointer, types.Pointer)
        if pointer.space not in SHARED_SPACES or not pointer.access & types.WRITE:
            return
        memory, mask = address.root, wave.within(wave.mask, ~address.strays)
        if step.op is ops.STORE and address.vector is not None:
            address = address.vector
            self.component_stores.add(step.source.span)
        name = partial(name_of, address, wave)
        access = Access(step, MEMORY_ACCESSES[step.op], mask, SHARED_SPACES[pointer.space], name)

        def visit(scalar: types.Type, offset: int) -> None:
            history = self._history(memory, scalar.size, len(memory.data) // scalar.size)
            self._visit(access, history, memory.distance(address, scalar.size), offset // scalar.size)

        address.each_scalar(visit)

    def _texel(self, step: Step, arguments: Sequence[Any]) -> None:
        call = TextureCall(self.wave, step, arguments)
        if call.type.access & types.WRITE:
            mask = self.wave.within(self.wave.mask, call.is_inside())
            access = Access(step, TEXTURE_ACCESSES[step.op], mask, ops.TEXTURE_MEMORY, partial(name_of_texel, call))
            self._visit(access, self._history(call.image, 1, call.image.planes.shape[1]), call.texel_index(), 0)

    def _history(self, owner: object, unit: int, size: int) -> History:
        return self.histories.setdefault(owner, {}).setdefault(unit, History(size))

    def _visit(self, access: Access, history: History, cells: Lanes, first: int) -> None:
        """Lanes that do again what they have done since the last barrier can make no new race."""
        wave, mask, key = self.wave, access.mask, (access.step, history, first)
        if key in self.repeatable and self.repeatable[key][0] is mask and (self.repeatable[key][1] == cells).all():
            return
        if len(self.repeatable) < REPEATABLE_KEPT or key in self.repeatable:
            self.repeatable[key] = mask, cells
        lanes = wave.gather(mask, wave.numbers)
        visits = np.empty(len(lanes), VISIT)
        visits["invocation"] = lanes + (wave.first + 1)
        visits["workgroup"] = (lanes + wave.first) // wave.shape[1]
        visits["barriers"] = wave.gather(mask, self.barriers[access.memory])
        visits["site"] = self.sites.setdefault(access.step.source.span, len(self.sites))
        for race in history.visit(access.kind, wave.gather(mask, cells) + first, visits):
            for at in np.unique(race.others["site"], return_index=True)[1]:
                self._report(access, visits[race.positions[at]], race.kind, race.others[at])

    def _report(self, access: Access, visit: Array, other_kind: str, other: Array) -> None:
        sites = frozenset([int(visit["site"]), int(other["site"])])
        if sites in self.faults:
            return
        lane, other_lane = (int(each["invocation"]) - 1 - self.wave.first for each in (visit, other))
        message = (
            f"data race: {access.name(lane)} is {access.kind} by {self.wave.describe(lane)}"
            f" and {other_kind} by {self.wave.describe(other_lane)}"
        )
        fault = Diagnostic(ERROR, "data-race", message, place_of(self.sources, access.step.source.span))
        other_span = list(self.sites)[other["site"]]
        if len(sites) > 1:
            fault.note(f"it is {other_kind} here", place_of(self.sources, other_span))
        if self.component_stores & {access.step.source.span, other_span}:
            fault.note("a write to one component of a vector may write them all")
        if visit["workgroup"] != other["workgroup"]:
            fault.help("they are in different workgroups, which no barrier orders: use atomics or another dispatch")
        elif len(sites) > 1:
            fault.help(f"put a {BARRIERS[access.memory]} barrier between the two")
        else:
            fault.help("let one invocation write, or use atomics")
        self.faults[sites] = fault
