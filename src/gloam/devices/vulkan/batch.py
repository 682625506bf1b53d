"""A batch: one command buffer, with the descriptor sets and framebuffers of its commands."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from gloam.core import textures
from gloam.core.types import UNIFORM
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
    Sampler,
    Texture,
    View,
)
from gloam.devices.vulkan.api import VK, Fields, Handle, call, get
from gloam.devices.vulkan.pipelines import RenderPipeline, Slot, VulkanPipeline
from gloam.devices.vulkan.queue import Queue, Recording
from gloam.devices.vulkan.resources import GENERAL, VulkanBuffer, VulkanTexture, create_sampler


def _ours(texture: Texture) -> VulkanTexture:
    return cast(VulkanTexture, texture)


class VulkanBatch(Batch):
    def __init__(self, queue: Queue, commands: Sequence[Command]) -> None:
        self.queue = queue
        self.recording = Recording(queue.driver, *commands)
        self.owner = self.recording.owner
        self.samplers: dict[Sampler, Handle] = {}
        for command in commands:
            self._add(command)
            self.recording.barrier()
        self.recording.end()

    def submit(self) -> None:
        self.queue.submit(self.recording)

    def _add(self, command: Command) -> None:
        match command:
            case Dispatch(pipeline, bindings, workgroups):
                self._bind(cast(VulkanPipeline, pipeline), bindings)
                self.recording.add("Dispatch", *workgroups)
            case Draw():
                self._draw(command)
            case Copy(source, destination):
                _ours(destination).copy_from(self.recording, _ours(source))
            case Clear(texture):
                _ours(texture).clear(self.recording, 1)
            case GenerateMipmaps(texture):
                _ours(texture).generate_mipmaps(self.recording)

    def _draw(self, draw: Draw) -> None:
        pipeline = cast(RenderPipeline, draw.pipeline)
        views = [*draw.targets, View(draw.stencil)] if draw.stencil else draw.targets
        width, height, _ = views[0].texture.layout.size_at(views[0].level)
        framebuffer = self.owner.create(
            "Framebuffer",
            renderPass=pipeline.render_pass,
            pAttachments=[_ours(view.texture).view("2d", view.level, 1, view.srgb) for view in views],
            width=width,
            height=height,
            layers=1,
        )
        area = {"extent": (width, height)}
        start = {"renderPass": pipeline.render_pass, "framebuffer": framebuffer, "renderArea": area}
        self.recording.add("BeginRenderPass", start, VK.SUBPASS_CONTENTS_INLINE)
        self._bind(pipeline, draw.bindings)
        # Vulkan's y points down, and a negative height turns it over.
        self.recording.add("SetViewport", 0, 1, {"y": height, "width": width, "height": -height, "maxDepth": 1.0})
        self.recording.add("SetScissor", 0, 1, area)
        self.recording.add("Draw", draw.vertex_count, 1, 0, 0)
        self.recording.add("EndRenderPass")

    def _bind(self, pipeline: VulkanPipeline, bindings: Bindings) -> None:
        self.recording.uses += bindings.values()  # The caller may yet change the mapping.
        self.recording.add("BindPipeline", pipeline.bind_point, pipeline.handle)
        for data in pipeline.immediates.data(bindings):
            self.recording.add("PushConstants", pipeline.layout, pipeline.stages, 0, len(data), data)
        if pipeline.slots:
            sets = self._allocate_sets(pipeline)
            writes = [self._descriptor(slot, bindings) | {"dstSet": sets[slot.group]} for slot in pipeline.slots]
            call("UpdateDescriptorSets", self.owner.device, len(writes), writes, 0, None)
            self.recording.add("BindDescriptorSets", pipeline.bind_point, pipeline.layout, 0, len(sets), sets, 0, None)

    def _allocate_sets(self, pipeline: VulkanPipeline) -> list[Handle]:
        counts = Counter(slot.type for slot in pipeline.slots)
        pool = self.owner.create("DescriptorPool", maxSets=len(pipeline.set_layouts), pPoolSizes=list(counts.items()))
        return [
            get("AllocateDescriptorSets", self.owner.device, {"descriptorPool": pool, "pSetLayouts": [layout]})
            for layout in pipeline.set_layouts
        ]

    def _descriptor(self, slot: Slot, bindings: Bindings) -> Fields:
        fields: Fields = {"dstBinding": slot.binding, "descriptorCount": 1, "descriptorType": slot.type}
        image: Fields = {"imageLayout": GENERAL}
        for variable in slot.variables:
            resource = bindings[variable]
            if isinstance(resource, VulkanBuffer):
                size = resource.padded_size if variable.space is UNIFORM else resource.size
                return fields | {"pBufferInfo": [{"buffer": resource.handle, "range": size}]}
            if isinstance(resource, Sampler):
                image["sampler"] = self._sampler(resource)
            else:
                image["imageView"] = self._view(cast(View, resource), cast(textures.Texture, variable.type))
        return fields | {"pImageInfo": [image]}

    def _sampler(self, sampler: Sampler) -> Handle:
        if sampler not in self.samplers:
            self.samplers[sampler] = create_sampler(self.queue.driver, self.owner, sampler)
        return self.samplers[sampler]

    def _view(self, view: View, type: textures.Texture) -> Handle:
        texture = _ours(view.texture)
        is_stored = type.kind == textures.STORED
        if is_stored and not texture.allows("storage-image"):
            raise DeviceError("vulkan", f"{self.queue.driver.name} cannot store to {type.format} textures")
        return texture.view(type.shape, view.level, 1 if is_stored else texture.layout.levels - view.level, view.srgb)
