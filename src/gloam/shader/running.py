"""Launches compute entry points. All that can be refused is refused before anything is sent to a device."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from math import prod
from numbers import Integral
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np

from gloam.core import textures
from gloam.core.layout import round_up
from gloam.core.types import IMMEDIATE, STORAGE, UNIFORM, WORKGROUP
from gloam.devices.choice import choose_device
from gloam.devices.cpu.settings import Debug
from gloam.devices.needs import features_of, fixed_size, resources_of
from gloam.devices.protocol import Device, DeviceError
from gloam.ir.module import COMPUTE, EntryPoint, Global, Module
from gloam.shader.arguments import Argument, Mismatch, visiting
from gloam.shader.buffer_arguments import buffer_argument
from gloam.shader.launcher import Launcher, Workgroups
from gloam.shader.texture_arguments import TextureArgument, sampler_argument, texture_argument
from gloam.source.diagnostic import ShaderError, refusal
from gloam.source.pause import compiling
from gloam.source.report import place_of

if TYPE_CHECKING:
    from gloam.shader.shader import Shader

BindingKey = str | tuple[int, int]
Made = TypeVar("Made", bound="Kernel")

KERNELS_KEPT = 32  # For each shader: they differ in their entry points or constants.


def run(
    shader: Shader,
    entry: str | None,
    bindings: Mapping[BindingKey, Any],
    workgroups: int | Sequence[int],
    constants: Mapping[str, float] | None,
    device: object,
    checks_bounds: bool,
    debug: Debug | None,
) -> dict[str, Any]:
    if not isinstance(entry, str | None) or not isinstance(bindings, Mapping):
        raise TypeError('`run` takes an entry point and then a dict of bindings, as in run("main", {"values": array})')
    kernel = kernel_of(shader, entry, constants, bool(debug))
    arguments = kernel.check(bindings, shader)
    counts = kernel.counts(workgroups)
    if device in (None, "auto") and debug:
        device = "cpu"
    elif device is None:
        device = next((each.resident.device for each in arguments.values() if each.resident), None)
    chosen = choose_device(device, kernel.features)
    kernel.check_limits(chosen, arguments, counts)
    with chosen.lock:
        if debug:
            with visiting(arguments.values(), chosen):
                kernel.debugger(chosen, debug).launch(arguments, counts)
        else:
            kernel.launcher(chosen, checks_bounds).launch(arguments, counts)
    return {variable.name: each.memory for variable, each in arguments.items() if each.memory is not None}


def kernel_of(shader: Shader, entry: str | None, constants: Mapping[str, float] | None, debug: bool) -> Kernel:
    """Without `entry`, the shader's only compute entry point."""

    def lower() -> Kernel:
        module = shader.lower(entry or _only_kernel(shader), constants, freeze=True, debug=debug)
        return Kernel(module, module.entry_points[0])

    return kept(shader, (entry, debug), constants, lower)


def kept(shader: Shader, purpose: object, constants: Mapping[str, float] | None, make: Callable[[], Made]) -> Made:
    """The kernel that `make` gave for this purpose, if that was lately."""
    key = purpose, repr(sorted((constants or {}).items(), key=repr))
    kernels: dict[object, Any] = shader.kernels
    kernel: Made = kernels.pop(key, None) or make()
    kernels[key] = kernel
    for stale in list(kernels)[:-KERNELS_KEPT]:
        kernels.pop(stale, None)
    return kernel


def _only_kernel(shader: Shader) -> str:
    names = [entry.name for entry in shader.entry_points if entry.stage == COMPUTE]
    if len(names) != 1:
        message = f"this shader has {'several compute entry points' if names else 'no compute entry point'}"
        raise refusal(shader.path, "entry-point", message, f"name one of {', '.join(names)}" if names else "")
    return names[0]


class Kernel:
    """A compute entry point with its overrides frozen, and its pipeline on each device where it has run."""

    def __init__(self, module: Module, entry: EntryPoint) -> None:
        self.module = module
        self.entry = entry
        if entry.stage != COMPUTE:
            self._refuse(
                "entry-point", f"`{entry.name}` is a {entry.stage} entry point, and only compute ones can be run"
            )
        self.resources = resources_of([entry])
        self.features = features_of([entry])
        self.workgroup_size = [fixed_size(size) for size in entry.workgroup_size]
        self._used = {key: each for each in self.resources for key in (each.name, (each.group, each.binding))}
        self._launchers: dict[tuple[Device, bool], Launcher] = {}

    def _refuse(self, code: str, message: str, help: str = "", variable: Global | None = None) -> NoReturn:
        raise refusal(place_of(self.module.sources, (variable or self.entry.function).span), code, message, help)

    def _match(self, bindings: Mapping[BindingKey, Any], shader: Shader) -> dict[Global, Any]:
        """The value for each resource that the entry point uses. Those for the shader's others are ignored."""
        given = {}
        for key, value in bindings.items():
            variable = self._used.get(key)
            if variable is None:
                try:
                    shader.bindings[key]  # type: ignore[index]
                except KeyError as error:
                    self._refuse("binding", error.args[0])
            elif variable in given:
                self._refuse("binding", f"`{variable.name}` is given twice, by name and by number", "", variable)
            else:
                given[variable] = value
        return given

    def check(self, bindings: Mapping[BindingKey, Any], shader: Shader) -> dict[Global, Argument]:
        given = self._match(bindings, shader)
        arguments, problems = {}, []
        for variable in self.resources:
            try:
                value = given[variable] if variable in given else shader.program.default_for(variable)
                arguments[variable] = _argument(variable, value)
            except Mismatch as error:
                place = place_of(self.module.sources, variable.span)
                problems += refusal(place, "binding", f"`{variable.name}` {error.problem}", error.help).diagnostics
        if problems:
            raise ShaderError(problems)
        for one, other in combinations(arguments, 2):
            if _clash(arguments[one], arguments[other]):
                message = f"`{one.name}` and `{other.name}` are given the same memory, which the shader may write"
                self._refuse("binding", message, "give each an array of its own", other)
        return arguments

    def counts(self, workgroups: int | Sequence[int]) -> Workgroups:
        counts: list[Any] = list(workgroups) if np.iterable(workgroups) else [workgroups]
        if not 1 <= len(counts) <= 3 or not all(isinstance(count, Integral) and int(count) >= 0 for count in counts):
            self._refuse("workgroups", f"`workgroups` needs one to three whole numbers from 0 up, not {workgroups!r}")
        x, y, z = (*map(int, counts), 1, 1)[:3]
        return x, y, z

    def check_limits(self, device: Device, arguments: Mapping[Global, Argument], counts: Workgroups) -> None:
        limits, on = device.limits, f"the {device.name} device takes at most"
        for axis, count, most in zip("xyz", counts, limits.workgroups, strict=True):
            if count > most:
                help = "make each workgroup larger, or spread them over more axes"
                self._refuse("workgroups", f"too many workgroups: {count} along {axis}, and {on} {most}", help)
        most_bytes = {UNIFORM: limits.uniform_buffer, STORAGE: limits.storage_buffer, IMMEDIATE: limits.immediates}
        for variable, argument in arguments.items():
            if isinstance(argument, TextureArgument):
                size, sides = argument.layout.size, limits.texture_size(argument.layout.dimension)
                if any(side > most for side, most in zip(size, sides, strict=True)):
                    self._refuse("limit", f"`{variable.name}` has the size {size}, and {on} {sides}", "", variable)
            elif variable.space in most_bytes:
                length, most = max(argument.size, variable.store_type.size), most_bytes[variable.space]
                if length > most:
                    self._refuse("limit", f"`{variable.name}` has {length} bytes, and {on} {most}", "", variable)

    def launcher(self, device: Device, checks_bounds: bool) -> Launcher:
        key = device, checks_bounds
        if key not in self._launchers:
            self._check_workgroup(device)
            with compiling:
                self._launchers[key] = Launcher(device, device.compute_pipeline(self.module, self.entry, checks_bounds))
        return self._launchers[key]

    def debugger(self, device: Device, debug: Debug) -> Launcher:
        from gloam.devices.cpu.device import CpuDevice
        from gloam.devices.cpu.statements import require_locations

        if not isinstance(device, CpuDevice):
            raise DeviceError(device.name, "only the cpu device can debug a shader", "leave the device out")
        self._check_workgroup(device)
        require_locations(self.module, debug)
        with compiling:
            return Launcher(device, device.compute_pipeline(self.module, self.entry, debug=debug), lends=False)

    def _check_workgroup(self, device: Device) -> None:
        limits, size = device.limits, self.workgroup_size
        memory = sum(round_up(each.store_type.size, 16) for each in self.entry.globals if each.space is WORKGROUP)
        for what, amount, most in [
            *zip([f"invocations along {axis}" for axis in "xyz"], size, limits.workgroup_size, strict=False),
            ("invocations", prod(size), limits.workgroup_invocations),
            ("bytes of memory", memory, limits.workgroup_memory),
        ]:
            if amount > most:
                self._refuse(
                    "limit", f"a workgroup has {amount} {what}, and the {device.name} device takes at most {most}"
                )


def _argument(variable: Global, value: object) -> Argument:
    type = variable.store_type
    if value is None:
        place = "" if variable.space is IMMEDIATE else f" at group {variable.group}, binding {variable.binding}"
        raise Mismatch(f"is not given: the entry point needs `{type}`{place}")
    if isinstance(type, textures.Texture):
        return texture_argument(type, value)
    return sampler_argument(variable, value) if isinstance(type, textures.Sampler) else buffer_argument(variable, value)


def _clash(one: Argument, other: Argument) -> bool:
    """An array of the host is copied in, so it clashes only when two results would come back to it."""
    if one.resident and one.resident is other.resident:
        return one.memory is not None or other.memory is not None
    are_arrays = isinstance(one.memory, np.ndarray) and isinstance(other.memory, np.ndarray)
    return are_arrays and np.shares_memory(one.memory, other.memory)
