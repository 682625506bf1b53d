"""A batch. WebGPU's command buffers run only once, so all that can be is prepared, and each submission encodes it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from gloam.core import textures
from gloam.devices.protocol import (
    Batch,
    Bindings,
    Clear,
    Command,
    Copy,
    DeviceError,
    Dispatch,
    Draw,
    GenerateMipmaps,
    Resource,
    Sampler,
    Texture,
    View,
)
from gloam.devices.wgpu.errors import reporting
from gloam.devices.wgpu.pipelines import RenderPipeline, WgpuPipeline
from gloam.devices.wgpu.resources import USAGE, WgpuBuffer, WgpuTexture, create_sampler
from gloam.ir.module import Global

Step = Callable[[Any], None]  # Adds to an encoder.


def _ours(texture: Texture) -> WgpuTexture:
    return cast(WgpuTexture, texture)


class WgpuBatch(Batch):
    def __init__(self, gpu: Any, commands: Sequence[Command]) -> None:
        self.gpu = gpu
        with reporting("prepare the commands"):
            self.steps = [self._prepare(command) for command in commands]

    def submit(self) -> None:
        with reporting("run the commands"):
            encoder = self.gpu.create_command_encoder()
            for step in self.steps:
                step(encoder)
            self.gpu.queue.submit([encoder.finish()])

    def _prepare(self, command: Command) -> Step:
        match command:
            case Dispatch():
                return self._dispatch(command)
            case Draw():
                return self._draw(command)
            case Copy(source, destination):
                return partial(_copy, source, destination)
            case Clear(texture):  # WebGPU clears only what can be drawn on, but it copies anything.
                return partial(_copy, texture.device.texture(replace(texture.layout, levels=1)), texture)
            case GenerateMipmaps(texture):
                return partial(_generate_mipmaps, _ours(texture))

    def _dispatch(self, dispatch: Dispatch) -> Step:
        bind = self._binder(cast(WgpuPipeline, dispatch.pipeline), dispatch.bindings)

        def encode(encoder: Any) -> None:
            computing = encoder.begin_compute_pass()
            bind(computing)
            computing.dispatch_workgroups(*dispatch.workgroups)
            computing.end()

        return encode

    def _draw(self, draw: Draw) -> Step:
        pipeline = cast(RenderPipeline, draw.pipeline)
        bind = self._binder(pipeline, draw.bindings)
        colours = [{"view": _canvas(view), "load_op": "load", "store_op": "store"} for view in draw.targets]
        stencil = draw.stencil and {
            "view": _canvas(View(draw.stencil)),
            "stencil_load_op": "load",
            "stencil_store_op": "store",
        }

        def encode(encoder: Any) -> None:
            drawing = encoder.begin_render_pass(color_attachments=colours, depth_stencil_attachment=stencil)
            bind(drawing)
            if pipeline.state.stencil:
                drawing.set_stencil_reference(pipeline.state.stencil.reference)
            drawing.draw(draw.vertex_count)
            drawing.end()

        return encode

    def _binder(self, pipeline: WgpuPipeline, bindings: Bindings) -> Step:
        """What sets the pipeline and its resources in a pass."""
        bound = {variable: bindings[variable] for variable in pipeline.variables.values()}
        handle, layouts = pipeline.variant(any(map(_filters, bound.values())))
        _refuse_bias(bound)
        entries: list[list[dict[str, Any]]] = [[] for _ in layouts]
        for variable, resource in bound.items():
            entries[variable.group].append({"binding": variable.binding, "resource": self._entry(variable, resource)})
        groups = [
            self.gpu.create_bind_group(layout=layout, entries=entries[index]) for index, layout in enumerate(layouts)
        ]
        pushed = pipeline.immediates.data(bindings)

        def bind(encoder: Any) -> None:
            encoder.set_pipeline(handle)
            for index, group in enumerate(groups):
                encoder.set_bind_group(index, group)
            for data in pushed:
                encoder.set_immediates(0, data, 0, len(data))

        return bind

    def _entry(self, variable: Global, resource: Resource) -> Any:
        if isinstance(resource, WgpuBuffer):
            if variable.store_type.is_sized:
                return {"buffer": resource.handle}
            if resource.size % 4:
                message = f"`{variable.name}` has {resource.size} bytes, and WebGPU can count only a multiple of 4"
                raise DeviceError("wgpu", message, "add an element to the array")
            return {"buffer": resource.handle, "offset": 0, "size": resource.size}
        if isinstance(resource, Sampler):
            return create_sampler(self.gpu, resource)
        view, type = cast(View, resource), cast(textures.Texture, variable.type)
        texture = _ours(view.texture)
        if type.kind == textures.STORED:
            return texture.view(USAGE.STORAGE_BINDING, type.shape, view.level)
        return texture.view(
            USAGE.TEXTURE_BINDING, type.shape, view.level, texture.layout.levels - view.level, view.srgb
        )


def _filters(resource: Resource) -> bool:
    return isinstance(resource, Sampler) and "linear" in (
        resource.mag_filter,
        resource.min_filter,
        resource.mipmap_filter,
    )


def _refuse_bias(bound: Bindings) -> None:
    """WebGPU's samplers have none, which shows only where there are levels to choose among."""
    biased = [variable for variable, each in bound.items() if isinstance(each, Sampler) and each.lod_bias]
    if biased and any(isinstance(each, View) and each.texture.layout.levels > 1 for each in bound.values()):
        raise DeviceError("wgpu", f"`{biased[0].name}` has a level bias, which WebGPU lacks", "use vulkan or cpu")


def _canvas(view: View) -> Any:
    return _ours(view.texture).view(USAGE.RENDER_ATTACHMENT, "2d", view.level, 1, view.srgb)


def _copy(source: Texture, destination: Texture, encoder: Any) -> None:
    places = [{"texture": _ours(texture).handle} for texture in (source, destination)]
    encoder.copy_texture_to_texture(*places, source.layout.size)


def _generate_mipmaps(texture: WgpuTexture, encoder: Any) -> None:
    for level in range(1, texture.layout.levels):
        texture.painter.resample(encoder, texture.handle, level - 1, texture.handle, level)
