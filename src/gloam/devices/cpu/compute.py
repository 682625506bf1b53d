"""Runs a dispatch as waves of whole workgroups: a row for each workgroup, and a column for each invocation in it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from math import prod

import numpy as np

from gloam.core.types import WORKGROUP
from gloam.devices.cpu.lanes import Array, Lanes, Tree, Wave, counting, name_invocation
from gloam.devices.cpu.memory import Address, zeroed_copies
from gloam.devices.cpu.plan import Plan
from gloam.devices.cpu.session import Session
from gloam.devices.cpu.settings import Debug
from gloam.devices.cpu.stages import arguments_of, resources
from gloam.devices.needs import fixed_size
from gloam.devices.protocol import Dispatch, Pipeline
from gloam.ir.module import EntryPoint, Module


def _coordinates(index: Lanes, extent: tuple[int, ...]) -> tuple[Lanes, ...]:
    """Where an index is in a box that is counted x first."""
    steps = (1, extent[0], extent[0] * extent[1])
    return tuple(
        np.uint32(0) if side == 1 else index if side == prod(extent) else (index // step % side).astype(np.uint32)
        for step, side in zip(steps, extent, strict=True)
    )


class Workgroups(Wave):
    """`count` workgroups of a dispatch, from the one numbered `start` on."""

    noun = "invocation"
    has_workgroups = True

    def __init__(self, pipeline: ComputePipeline, extent: tuple[int, ...], start: int, count: int) -> None:
        size = prod(pipeline.workgroup_size)
        super().__init__(count, size, start * size)
        self.workgroup_size: tuple[int, ...] = pipeline.workgroup_size
        self.subgroup_size = pipeline.subgroup_size
        self.subgroups: int = -(-size // self.subgroup_size)
        self.extent: tuple[int, ...] = extent
        self.row = counting(0, count, 0)
        self.group: Lanes = self.row + (np.uint32(start) if prod(extent) < 1 << 32 else np.uint64(start))
        self.local: Lanes = counting(0, size, 1)

    def _global_id(self, group: Lanes, local: Lanes) -> tuple[Lanes, ...]:
        axes = zip(
            _coordinates(group, self.extent), _coordinates(local, self.workgroup_size), self.workgroup_size, strict=True
        )
        return tuple(outer * side + inner if side > 1 else outer for outer, inner, side in axes)

    @cached_property
    def ids(self) -> tuple[Lanes, ...]:
        return self._global_id(self.group, self.local)

    @cached_property
    def seats(self) -> Array:
        return self.spread(self.row * (self.subgroups * self.subgroup_size) + self.local)

    def describe(self, lane: int) -> str:
        """Also for a lane of an earlier wave, whose number is negative."""
        ids = self._global_id(*map(np.uint32, divmod(self.first + lane, self.shape[1])))
        return name_invocation(self.noun, ids)

    def global_index(self) -> Lanes:
        width, height, _ = (count * side for count, side in zip(self.extent, self.workgroup_size, strict=True))
        x, y, z = self.ids
        return x + (y + z * height) * width


BUILTIN_VALUES: dict[str, Callable[[Workgroups], Tree]] = {
    "global_invocation_id": lambda wave: wave.ids,
    "global_invocation_index": Workgroups.global_index,
    "local_invocation_id": lambda wave: _coordinates(wave.local, wave.workgroup_size),
    "local_invocation_index": lambda wave: wave.local,
    "workgroup_id": lambda wave: _coordinates(wave.group, wave.extent),
    "workgroup_index": lambda wave: wave.group.astype(np.uint32),
    "num_workgroups": lambda wave: tuple(map(np.uint32, wave.extent)),
    "subgroup_invocation_id": lambda wave: wave.local % wave.subgroup_size,
    "subgroup_id": lambda wave: wave.local // wave.subgroup_size,
    "subgroup_size": lambda wave: np.uint32(wave.subgroup_size),
    "num_subgroups": lambda wave: np.uint32(wave.subgroups),
}


class ComputePipeline(Pipeline):
    def __init__(self, module: Module, entry: EntryPoint, debug: Debug | None) -> None:
        self.entry = entry
        self.debug = debug
        self.plan = Plan(module, entry.function, debug is not None)
        self.workgroup_size = tuple(map(fixed_size, entry.workgroup_size))
        self.subgroup_size = Wave.subgroup_size if entry.subgroup_size is None else fixed_size(entry.subgroup_size)

    def dispatch(self, command: Dispatch) -> None:
        size, total = prod(self.workgroup_size), prod(command.workgroups)
        at_once = max(self.plan.most_lanes(size) // size, 1)
        globals = resources(self.plan.globals, command.bindings)
        with Session(self.plan.module, self.debug) as session:
            for start in range(0, total, at_once):
                wave = Workgroups(self, command.workgroups, start, min(at_once, total - start))
                for variable in self.plan.globals:
                    if variable.space is WORKGROUP:
                        memory = zeroed_copies(variable.name, variable.store_type, wave.row, wave.shape[0])
                        globals[variable] = Address(memory, variable.store_type)
                session.run(self.plan, wave, globals, self._arguments(wave))

    def _arguments(self, wave: Workgroups) -> list[Tree]:
        return arguments_of(self.entry, lambda varying: BUILTIN_VALUES[varying.builtin](wave))
