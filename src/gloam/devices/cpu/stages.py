"""What the stages share: their resources, and the way that inputs and outputs meet an entry function."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gloam.core.types import HANDLE
from gloam.devices.cpu.lanes import Tree, zeros
from gloam.devices.cpu.memory import Address, Memory
from gloam.devices.protocol import Bindings, Buffer, Bytes, Device
from gloam.ir.module import EntryPoint, Global, Varying


class HostBuffer(Buffer):
    def __init__(self, device: Device, data: Bytes) -> None:
        super().__init__(device, len(data))
        self.data = data

    def write(self, data: Bytes) -> None:
        self.data[: len(data)] = data

    def read(self, into: Bytes) -> None:
        into[:] = self.data[: len(into)]


def resources(variables: Iterable[Global], bindings: Bindings) -> dict[Global, Any]:
    """The address of each buffer among some variables, and each texture and sampler."""
    found: dict[Global, Any] = {}
    for variable in variables:
        if variable.space is HANDLE:
            found[variable] = bindings[variable]
        elif variable.space.is_buffer:
            resource: Any = bindings[variable]
            data = resource.data if isinstance(resource, HostBuffer) else np.frombuffer(resource, np.uint8)
            found[variable] = Address(Memory(variable.name, data), variable.store_type, len(data))
    return found


def arguments_of(entry: EntryPoint, value_of: Callable[[Varying], Tree]) -> list[Tree]:
    arguments = [zeros(parameter.type) for parameter in entry.function.body.parameters]
    for varying in entry.inputs:
        value, whole, member = value_of(varying), arguments[varying.parameter], varying.member
        arguments[varying.parameter] = value if member < 0 else (*whole[:member], value, *whole[member + 1 :])
    return arguments


def outputs_of(entry: EntryPoint, result: Tree) -> dict[str | int, Tree]:
    """By the name of a built-in value, or by location."""
    return {
        varying.builtin or varying.location: result if varying.member < 0 else result[varying.member]
        for varying in entry.outputs
        if varying.blend_source < 1
    }
