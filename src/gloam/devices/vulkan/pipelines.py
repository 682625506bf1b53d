"""Pipelines, and the descriptor layouts that follow from their entry points."""

from collections.abc import Sequence
from dataclasses import dataclass

from gloam.back.spirv.writer import VulkanTarget, write_spirv
from gloam.core.textures import STORED, Texture
from gloam.core.types import IMMEDIATE, STORAGE, UNIFORM
from gloam.devices.formats import FORMATS
from gloam.devices.immediates import Immediates
from gloam.devices.needs import channels_written, fixed_size, narrowed, resources_of
from gloam.devices.protocol import Blend, ColorTarget, DeviceError, Pipeline, RenderState, Stencil
from gloam.devices.vulkan.api import VK, Fields, Handle, Owner, structure
from gloam.devices.vulkan.driver import Driver
from gloam.devices.vulkan.resources import COMPARISONS, GENERAL, format_name
from gloam.ir.module import EntryPoint, Global, Module

STENCIL_OPERATIONS = [  # VkStencilOp
    "keep", "zero", "replace", "increment-clamp", "decrement-clamp", "invert", "increment-wrap", "decrement-wrap",
]  # fmt: skip


@dataclass
class Slot:
    """One descriptor. It has two variables if it is a combined image sampler."""

    group: int
    binding: int
    type: int
    variables: list[Global]


def _descriptor_type(variable: Global) -> int:
    if variable.space is UNIFORM or variable.space is STORAGE:
        return VK("DESCRIPTOR_TYPE", variable.space.name, "buffer")
    if variable.sampler:
        return VK.DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
    if isinstance(variable.type, Texture):
        return VK("DESCRIPTOR_TYPE", "storage" if variable.type.kind == STORED else "sampled", "image")
    return VK.DESCRIPTOR_TYPE_SAMPLER


def _slots(variables: list[Global]) -> list[Slot]:
    combined = {variable.sampler for variable in variables}
    return [
        Slot(each.group, each.binding, _descriptor_type(each), [each, each.sampler] if each.sampler else [each])
        for each in variables
        if each not in combined
    ]


class VulkanPipeline(Pipeline):
    handle: Handle
    bind_point: int

    def __init__(self, driver: Driver, entries: Sequence[EntryPoint]) -> None:
        self.owner = Owner(driver.device)
        self.driver = driver
        self.stages = sum(VK("SHADER_STAGE", entry.stage, "BIT") for entry in entries)
        resources = resources_of(entries)
        self.immediates = Immediates(resources)
        self.slots = _slots([variable for variable in resources if variable.space is not IMMEDIATE])
        groups = max((slot.group + 1 for slot in self.slots), default=0)
        if groups > (most := driver.properties.limits.maxBoundDescriptorSets):
            raise DeviceError("vulkan", f"the shader uses group {groups - 1}, and {driver.name} has only {most} groups")
        self.set_layouts = [self._set_layout(group) for group in range(groups)]
        ranges = [{"stageFlags": self.stages, "size": self.immediates.size}] if self.immediates.size else []
        self.layout = self.owner.create("PipelineLayout", pSetLayouts=self.set_layouts, pPushConstantRanges=ranges)

    def _set_layout(self, group: int) -> Handle:
        bindings = [
            {"binding": slot.binding, "descriptorType": slot.type, "descriptorCount": 1, "stageFlags": self.stages}
            for slot in self.slots
            if slot.group == group
        ]
        return self.owner.create("DescriptorSetLayout", pBindings=bindings)

    def _stage(self, module: Module, entry: EntryPoint, checks_bounds: bool = True) -> Fields:
        target = VulkanTarget(
            checks_bounds=checks_bounds,
            zeroes_memory="shaderZeroInitializeWorkgroupMemory" in self.driver.enabled,
            is_llvmpipe="llvmpipe" in self.driver.name,
        )
        code = write_spirv(narrowed(module, entry), target)
        shader = self.owner.create("ShaderModule", codeSize=len(code), pCode=code)
        return {"stage": VK("SHADER_STAGE", entry.stage, "BIT"), "module": shader, "pName": entry.name}


class ComputePipeline(VulkanPipeline):
    bind_point = VK.PIPELINE_BIND_POINT_COMPUTE

    def __init__(self, driver: Driver, module: Module, entry: EntryPoint, checks_bounds: bool) -> None:
        super().__init__(driver, [entry])
        stage = self._stage(module, entry, checks_bounds)
        if entry.subgroup_size is not None:
            size = fixed_size(entry.subgroup_size)
            if size not in driver.subgroup_sizes:
                raise DeviceError("vulkan", f"{driver.name} cannot make subgroups of {size} invocations")
            stage["pNext"] = structure("PipelineShaderStageRequiredSubgroupSizeCreateInfo", requiredSubgroupSize=size)
            stage["flags"] = VK.PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
        self.handle = self.owner.create_pipeline("Compute", stage=stage, layout=self.layout)


class RenderPipeline(VulkanPipeline):
    bind_point = VK.PIPELINE_BIND_POINT_GRAPHICS

    def __init__(
        self, driver: Driver, module: Module, vertex: EntryPoint, fragment: EntryPoint, state: RenderState
    ) -> None:
        super().__init__(driver, [vertex, fragment])
        self.render_pass = self._render_pass(driver, state)
        blending = [
            _blending(target, channels_written(fragment, location)) for location, target in enumerate(state.targets)
        ]
        front = VK.FRONT_FACE_CLOCKWISE if state.front_face == "cw" else VK.FRONT_FACE_COUNTER_CLOCKWISE
        self.handle = self.owner.create_pipeline(
            "Graphics",
            pStages=[self._stage(module, vertex), self._stage(module, fragment)],
            pVertexInputState={},
            pInputAssemblyState={"topology": VK("PRIMITIVE_TOPOLOGY", state.topology)},
            pViewportState={"viewportCount": 1, "scissorCount": 1},
            pRasterizationState={"frontFace": front, "lineWidth": 1.0},
            pMultisampleState={"rasterizationSamples": 1},
            pDepthStencilState=_stencil_test(state.stencil) if state.stencil else None,
            pColorBlendState={"pAttachments": blending},
            pDynamicState={"pDynamicStates": [VK.DYNAMIC_STATE_VIEWPORT, VK.DYNAMIC_STATE_SCISSOR]},
            layout=self.layout,
            renderPass=self.render_pass,
        )

    def _render_pass(self, driver: Driver, state: RenderState) -> Handle:
        """Attachments are loaded and stored, which is what Vulkan's zeros mean."""
        formats = [format_name(driver, target.format, target.srgb) for target in state.targets]
        for name, target in zip(formats, state.targets, strict=True):
            if not driver.format_features(VK("FORMAT", name)) & VK.FORMAT_FEATURE_COLOR_ATTACHMENT_BIT:
                raise DeviceError("vulkan", f"{driver.name} cannot draw on {target.format.name} textures")
        subpass: Fields = {"pColorAttachments": [(index, GENERAL) for index in range(len(formats))]}
        if state.stencil:
            subpass["pDepthStencilAttachment"] = [(len(formats), GENERAL)]
            formats.append(format_name(driver, FORMATS["stencil8"]))
        attachments = [
            {"format": VK("FORMAT", name), "samples": 1, "initialLayout": GENERAL, "finalLayout": GENERAL}
            for name in formats
        ]
        return self.owner.create("RenderPass", pAttachments=attachments, pSubpasses=[subpass])


def _blending(target: ColorTarget, written: int) -> Fields:
    fields = {
        "blendEnable": bool(target.blend) and not target.format.is_integer,
        "colorWriteMask": target.write_mask & written,
    }
    for part, blend in zip(("Color", "Alpha"), target.blend or (Blend(), Blend()), strict=True):
        fields[f"{part.lower()}BlendOp"] = VK("BLEND_OP", blend.operation)
        for side, factor in (("src", blend.src_factor), ("dst", blend.dst_factor)):
            name = f"{factor}-color" if factor.endswith(("src", "dst")) else factor
            fields[f"{side}{part}BlendFactor"] = VK("BLEND_FACTOR", name)
    return fields


def _stencil_test(stencil: Stencil) -> Fields:
    face = {
        "failOp": STENCIL_OPERATIONS.index(stencil.fail_op),
        "passOp": STENCIL_OPERATIONS.index(stencil.pass_op),
        "compareOp": COMPARISONS.index(stencil.compare),
        "compareMask": stencil.read_mask,
        "writeMask": stencil.write_mask,
        "reference": stencil.reference,
    }
    return {"stencilTestEnable": True, "front": face, "back": face}
