"""Buffers, textures and samplers."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import wgpu

from gloam.core.layout import round_up
from gloam.devices.formats import FORMATS, Format
from gloam.devices.protocol import Buffer, Bytes, Device, Sampler, Texels, Texture, TextureLayout
from gloam.devices.wgpu.errors import reporting
from gloam.devices.wgpu.painter import Painter

USAGE = wgpu.TextureUsage
COPIES = USAGE.COPY_SRC | USAGE.COPY_DST
# wgpu cannot be asked what a format allows, only told off, so these are tried in turn.
OPTIONAL_USAGES = [USAGE.STORAGE_BINDING | USAGE.RENDER_ATTACHMENT, USAGE.RENDER_ATTACHMENT, USAGE.STORAGE_BINDING]
CLAMP_TO_BORDER = 4  # WGPUNativeAddressMode_ClampToBorder, for which wgpu-py has no name.


def format_name(format: Format, srgb: bool) -> str:
    return f"{format.name}-srgb" if srgb and format.has_srgb_view else format.name


class WgpuBuffer(Buffer):
    """`handle`, if given, is the user's own buffer."""

    def __init__(self, device: Device, gpu: Any, size: int, handle: Any = None) -> None:
        super().__init__(device, size)
        self.queue = gpu.queue
        with reporting(f"make a buffer of {size} bytes"):
            self.handle = handle or gpu.create_buffer(size=self.padded_size, usage="COPY_SRC|COPY_DST|UNIFORM|STORAGE")

    def write(self, data: Bytes) -> None:
        if len(data) % 4:
            data = np.concatenate([data, np.zeros(-len(data) % 4, np.uint8)])
        with reporting("write a buffer"):
            self.queue.write_buffer(self.handle, 0, data)

    def read(self, into: Bytes) -> None:
        with reporting("read a buffer"):
            into[:] = np.frombuffer(self.queue.read_buffer(self.handle, 0, round_up(len(into), 4)), np.uint8, len(into))


class WgpuTexture(Texture):
    def __init__(self, device: Device, painter: Painter, layout: TextureLayout) -> None:
        super().__init__(device, layout)
        self.painter = painter
        self.gpu = painter.gpu
        with reporting(f"make a {layout.dimension} texture of {layout.format.name}"):
            self.handle = self._create()

    def _create(self) -> Any:
        layout, usage = self.layout, COPIES | USAGE.TEXTURE_BINDING
        settings = {
            "size": layout.size,
            "mip_level_count": layout.levels,
            "dimension": layout.dimension,
            "format": layout.format.name,
            "view_formats": [format_name(layout.format, True)],
        }
        for optional in OPTIONAL_USAGES:
            with suppress(wgpu.GPUValidationError):
                return self.gpu.create_texture(usage=usage | optional, **settings)
        return self.gpu.create_texture(usage=usage, **settings)

    def view(self, usage: int, shape: str = "2d", first: int = 0, count: int = 1, srgb: bool = False) -> Any:
        return self.handle.create_view(
            format=format_name(self.layout.format, srgb),
            dimension=shape.replace("_", "-"),
            usage=usage,
            base_mip_level=first,
            mip_level_count=count,
        )

    def write(self, texels: Texels, level: int = 0) -> None:
        with reporting("write a texture"):
            if self.layout.format.name == "depth32float":  # WebGPU lets nothing be copied into one.
                colours = TextureLayout(FORMATS["r32float"], self.layout.size_at(level))
                source = WgpuTexture(self.device, self.painter, colours)
                source.write(texels)
                encoder = self.gpu.create_command_encoder()
                self.painter.resample(encoder, source.handle, 0, self.handle, level)
                self.gpu.queue.submit([encoder.finish()])
            else:
                place, rows, size = self._transfer(level)
                self.gpu.queue.write_texture(place, np.ascontiguousarray(texels).view(np.uint8), rows, size)

    def read(self, level: int = 0) -> Texels:
        with reporting("read a texture"):
            data = self.gpu.queue.read_texture(*self._transfer(level))
        return np.frombuffer(data, self.layout.format.dtype).reshape(self.layout.shape_at(level))

    def _transfer(self, level: int) -> tuple[dict[str, Any], dict[str, int], tuple[int, int, int]]:
        size = self.layout.size_at(level)
        rows = {"bytes_per_row": size[0] * self.layout.format.texel_size, "rows_per_image": size[1]}
        return {"texture": self.handle, "mip_level": level}, rows, size


def create_sampler(gpu: Any, sampler: Sampler) -> Any:
    settings = {name: CLAMP_TO_BORDER if each == "clamp-to-border" else each for name, each in asdict(sampler).items()}
    del settings["lod_bias"]
    settings["lod_min_clamp"] = max(sampler.lod_min_clamp, 0)
    settings["lod_max_clamp"] = max(sampler.lod_max_clamp, settings["lod_min_clamp"])
    return gpu.create_sampler(**settings)
