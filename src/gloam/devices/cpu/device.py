"""The cpu device. Its pipelines take one more argument than the protocol's: how to debug them."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from gloam.devices import protocol
from gloam.devices.cpu.compute import ComputePipeline
from gloam.devices.cpu.drawing import RenderPipeline
from gloam.devices.cpu.filtering import generate_mipmaps
from gloam.devices.cpu.images import Image, image_of
from gloam.devices.cpu.settings import Debug
from gloam.devices.cpu.stages import HostBuffer
from gloam.devices.protocol import Command, Feature, Limits, RenderState, TextureLayout
from gloam.ir.module import EntryPoint, Module

FEATURES: frozenset[Feature] = frozenset(get_args(Feature)) - {"spirv"}


class CpuDevice(protocol.Device):
    def __init__(self) -> None:
        super().__init__("cpu", f"numpy {np.__version__}", False, FEATURES, Limits())
        # Once glibc has freed a block this large, it stops handing each wave's arrays back to the system only to fault
        # them in again for the next.
        np.empty(30 << 20, np.uint8)

    def buffer(self, size: int) -> HostBuffer:
        return HostBuffer(self, np.zeros(size, np.uint8))

    def borrow(self, data: protocol.Bytes) -> HostBuffer:
        return HostBuffer(self, data)

    def texture(self, layout: TextureLayout) -> Image:
        return Image(self, layout)

    def compute_pipeline(
        self, module: Module, entry: EntryPoint, checks_bounds: bool = True, debug: Debug | None = None
    ) -> ComputePipeline:
        """Bounds are always checked."""
        return ComputePipeline(module, entry, debug)

    def render_pipeline(
        self, module: Module, vertex: EntryPoint, fragment: EntryPoint, state: RenderState, debug: Debug | None = None
    ) -> RenderPipeline:
        return RenderPipeline(module, vertex, fragment, state, debug)

    def record(self, commands: Sequence[Command]) -> protocol.Batch:
        return _Commands(commands)


class _Commands(protocol.Batch):
    def __init__(self, commands: Sequence[Command]) -> None:
        self.commands = list(commands)

    def submit(self) -> None:
        with np.errstate(all="ignore"):
            for command in self.commands:
                _carry_out(command)


def _carry_out(command: Command) -> None:
    match command:
        case protocol.Dispatch(pipeline=ComputePipeline() as compute):
            compute.dispatch(command)
        case protocol.Draw(pipeline=RenderPipeline() as render):
            render.draw(command)
        case protocol.Copy(source=Image() as source, destination=Image() as destination):
            destination.at_level(destination.changing(), 0)[...] = source.at_level(source.planes, 0)
        case protocol.Clear(texture=Image() as image):
            image.at_level(image.changing(), 0)[...] = 0
        case protocol.GenerateMipmaps(texture):
            generate_mipmaps(image_of(texture))
        case _:
            raise TypeError(f"{command} has parts that another device made")


def open_device() -> CpuDevice:
    return CpuDevice()
