"""The device itself, on an adapter of its own or on a wgpu device that the user already has."""

from collections.abc import Sequence
from typing import Any

import wgpu

from gloam.devices.protocol import (
    Batch,
    Buffer,
    Command,
    Device,
    DeviceError,
    Feature,
    Limits,
    Pipeline,
    RenderState,
    Texture,
    TextureLayout,
)
from gloam.devices.wgpu.batch import WgpuBatch
from gloam.devices.wgpu.painter import Painter
from gloam.devices.wgpu.pipelines import RenderPipeline, WgpuPipeline
from gloam.devices.wgpu.resources import WgpuBuffer, WgpuTexture
from gloam.ir.module import EntryPoint, Module

FEATURES: dict[Feature, str] = {
    "f16": "shader-f16",
    "subgroups": "subgroup",
    "immediates": "immediates",
    "clamp-to-border": "address-mode-clamp-to-border",
}
ALSO_WANTED = {
    "bgra8unorm-storage",
    "clip-distances",
    "float32-blendable",
    "float32-filterable",
    "primitive-index",
    "rg11b10ufloat-renderable",
    "subgroup-barrier",
    "texture-adapter-specific-format-features",
    "texture-format16bit-norm",
    "vertex-writable-storage",
}


class WgpuDevice(Device):
    """wgpu keeps every index in bounds, whatever a pipeline asks."""

    def __init__(self, gpu: Any) -> None:
        self.gpu = gpu
        self.painter = Painter(gpu)
        about = gpu.adapter.info
        if about["backend_type"].startswith("OpenGL"):
            help = "install a Vulkan driver, or use the cpu device"
            raise DeviceError("wgpu", "wgpu has fallen back to OpenGL, which lacks much that textures need", help)
        features = frozenset(feature for feature, name in FEATURES.items() if name in gpu.features)
        adapter = f"{about['device']} through {about['backend_type']}"
        super().__init__("wgpu", adapter, about["adapter_type"] != "CPU", features, _limits(gpu.limits))

    def buffer(self, size: int) -> Buffer:
        return WgpuBuffer(self, self.gpu, size)

    def adopt(self, buffer: Any) -> Buffer:
        return WgpuBuffer(self, self.gpu, buffer.size, buffer)

    def texture(self, layout: TextureLayout) -> Texture:
        return WgpuTexture(self, self.painter, layout)

    def compute_pipeline(self, module: Module, entry: EntryPoint, checks_bounds: bool = True) -> Pipeline:
        return WgpuPipeline(self.gpu, module, [entry])

    def render_pipeline(self, module: Module, vertex: EntryPoint, fragment: EntryPoint, state: RenderState) -> Pipeline:
        return RenderPipeline(self.gpu, module, vertex, fragment, state)

    def record(self, commands: Sequence[Command]) -> Batch:
        return WgpuBatch(self.gpu, commands)


def _limits(limits: dict[str, int]) -> Limits:
    x, y, z = (limits[f"max-compute-workgroup-size-{axis}"] for axis in "xyz")
    return Limits(
        workgroups=(limits["max-compute-workgroups-per-dimension"],) * 3,
        workgroup_size=(x, y, z),
        workgroup_invocations=limits["max-compute-invocations-per-workgroup"],
        workgroup_memory=limits["max-compute-workgroup-storage-size"],
        uniform_buffer=limits["max-uniform-buffer-binding-size"],
        storage_buffer=limits["max-storage-buffer-binding-size"],
        immediates=limits["max-immediate-size"],
        texture_side=min(limits["max-texture-dimension-1d"], limits["max-texture-dimension-2d"]),
        texture_side_3d=limits["max-texture-dimension-3d"],
        texture_layers=limits["max-texture-array-layers"],
    )


def open_device() -> Device:
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
        features = sorted(adapter.features & {*FEATURES.values(), *ALSO_WANTED})
        return WgpuDevice(adapter.request_device_sync(required_features=features))
    except (RuntimeError, wgpu.GPUError) as error:
        help = "install your GPU's driver, or use the cpu device"
        raise DeviceError("wgpu", f"wgpu found no adapter that works: {error}", help) from None
