"""The device itself."""

from collections.abc import Sequence

from gloam.devices.protocol import Batch, Buffer, Command, Device, Pipeline, RenderState, Texture, TextureLayout
from gloam.devices.vulkan.batch import VulkanBatch
from gloam.devices.vulkan.driver import Driver
from gloam.devices.vulkan.pipelines import ComputePipeline, RenderPipeline
from gloam.devices.vulkan.queue import Queue
from gloam.devices.vulkan.resources import VulkanBuffer, VulkanTexture
from gloam.ir.module import EntryPoint, Module


class VulkanDevice(Device):
    """Without `maps_buffers`, bytes travel as they do to a discrete GPU even where memory is shared."""

    def __init__(self, maps_buffers: bool = True) -> None:
        self.driver = driver = Driver()
        self.queue = Queue(driver)
        self.maps_buffers = maps_buffers
        super().__init__("vulkan", driver.name, driver.is_gpu, driver.features(), driver.limits())

    def buffer(self, size: int) -> Buffer:
        return VulkanBuffer(self, self.queue, size, self.maps_buffers)

    def texture(self, layout: TextureLayout) -> Texture:
        return VulkanTexture(self, self.queue, layout)

    def compute_pipeline(self, module: Module, entry: EntryPoint, checks_bounds: bool = True) -> Pipeline:
        return ComputePipeline(self.driver, module, entry, checks_bounds)

    def render_pipeline(self, module: Module, vertex: EntryPoint, fragment: EntryPoint, state: RenderState) -> Pipeline:
        return RenderPipeline(self.driver, module, vertex, fragment, state)

    def record(self, commands: Sequence[Command]) -> Batch:
        return VulkanBatch(self.queue, commands)


def open_device() -> Device:
    return VulkanDevice()
