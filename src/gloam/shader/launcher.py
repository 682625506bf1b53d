"""Takes checked arguments to a device, dispatches, and brings the results back."""

from __future__ import annotations

from collections.abc import Mapping

from gloam.devices.protocol import Batch, Device, Dispatch, Pipeline, Resource
from gloam.ir.module import Global
from gloam.shader.arguments import Argument

Workgroups = tuple[int, int, int]
BYTES_KEPT = 64 << 20  # A launch that binds more than this does not leave its memory for the next.


class Launcher:
    """A pipeline, with the buffers, textures and commands of its last launch, which the next can often use again.

    Unless it `lends`, the device works on copies of the user's arrays, so a launch that fails leaves them as they were.
    """

    def __init__(self, device: Device, pipeline: Pipeline, lends: bool = True) -> None:
        self.lends = lends
        self.device = device
        self.pipeline = pipeline
        self.spares: dict[Global, Resource] = {}
        self.last: tuple[Dispatch, Batch] | None = None

    def launch(self, arguments: Mapping[Global, Argument], counts: Workgroups) -> None:
        bound = {}
        for variable, each in arguments.items():
            lent = each.lend(self.device, arguments.values()) if self.lends else None
            bound[variable] = lent or each.send(self.device, self.spares.get(variable))
        dispatch = Dispatch(self.pipeline, bound, counts)
        batch = self.last[1] if self.last and self.last[0] == dispatch else self.device.record([dispatch])
        self.spares, self.last = {}, None
        if sum(argument.size for argument in arguments.values()) <= BYTES_KEPT:
            self.spares = {variable: bound[variable] for variable in bound if arguments[variable].leaves_spare}
            self.last = dispatch, batch
        batch.submit()
        for argument in arguments.values():
            if argument.memory is not None:
                argument.fetch()
