"""Pipelines. wgpu's own are made on first use, since their layouts depend on whether the samplers filter."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from gloam.back.text.naga import write_for_naga
from gloam.core.types import IMMEDIATE
from gloam.devices.bind_groups import bind_group_layouts
from gloam.devices.immediates import Immediates
from gloam.devices.needs import channels_written, narrowed, resources_of
from gloam.devices.protocol import ColorTarget, Pipeline, RenderState, Stencil
from gloam.devices.wgpu.errors import reporting
from gloam.devices.wgpu.resources import format_name
from gloam.ir.module import EntryPoint, Module

Fields = dict[str, Any]


class WgpuPipeline(Pipeline):
    def __init__(self, gpu: Any, module: Module, entries: Sequence[EntryPoint]) -> None:
        self.gpu = gpu
        self.stages = [self._stage(module, entry) for entry in entries]
        self.groups = bind_group_layouts(module, entries)
        resources = resources_of(entries)
        self.immediates = Immediates(resources)
        self.variables = {(each.group, each.binding): each for each in resources if each.space is not IMMEDIATE}
        self._variants: dict[bool, tuple[Any, list[Any]]] = {}

    def _stage(self, module: Module, entry: EntryPoint) -> Fields:
        written = write_for_naga(narrowed(module, entry), "llvmpipe" in self.gpu.adapter.info["device"])
        with reporting(f"compile `{entry.name}`"):
            return {
                "module": self.gpu.create_shader_module(code=written.text),
                "entry_point": written.entry_names[entry.name],
            }

    def variant(self, filters: bool) -> tuple[Any, list[Any]]:
        """wgpu's pipeline and the layouts of its groups. Only one that does not filter can sample every format."""
        if filters not in self._variants:
            groups = [[_loosened(entry, filters) for entry in group] for group in self.groups]
            with reporting("build the pipeline"):
                layouts = [self.gpu.create_bind_group_layout(entries=group) for group in groups]
                layout = self.gpu.create_pipeline_layout(
                    bind_group_layouts=layouts, immediate_size=self.immediates.size
                )
                self._variants[filters] = self._build(layout), layouts
        return self._variants[filters]

    def _build(self, layout: Any) -> Any:
        return self.gpu.create_compute_pipeline(layout=layout, compute=self.stages[0])


def _loosened(entry: Fields, filters: bool) -> Fields:
    if "buffer" in entry:  # Its size has been checked, and one that is read as whole vectors is a little longer.
        return entry | {"buffer": {"type": entry["buffer"]["type"]}}
    if filters:
        return entry
    if entry.get("sampler") == {"type": "filtering"}:
        return entry | {"sampler": {"type": "non-filtering"}}
    if entry.get("texture", {}).get("sample_type") == "float":
        return entry | {"texture": entry["texture"] | {"sample_type": "unfilterable-float"}}
    return entry


class RenderPipeline(WgpuPipeline):
    def __init__(self, gpu: Any, module: Module, vertex: EntryPoint, fragment: EntryPoint, state: RenderState) -> None:
        super().__init__(gpu, module, [vertex, fragment])
        self.state = state
        self.targets = [_target(each, channels_written(fragment, index)) for index, each in enumerate(state.targets)]

    def _build(self, layout: Any) -> Any:
        return self.gpu.create_render_pipeline(
            layout=layout,
            vertex=self.stages[0],
            fragment=self.stages[1] | {"targets": self.targets},
            primitive={"topology": self.state.topology, "front_face": self.state.front_face},
            depth_stencil=self.state.stencil and _stencil_test(self.state.stencil),
        )


def _target(target: ColorTarget, written: int) -> Fields:
    fields: Fields = {"format": format_name(target.format, target.srgb), "write_mask": target.write_mask & written}
    if target.blend and written and not target.format.is_integer:
        ones = {"src_factor": "one", "dst_factor": "one"}  # WebGPU insists on these where they are ignored.
        parts = [asdict(blend) | (ones if blend.operation in ("min", "max") else {}) for blend in target.blend]
        fields["blend"] = {"color": parts[0], "alpha": parts[1]}
    return fields


def _stencil_test(stencil: Stencil) -> Fields:
    face = {"compare": stencil.compare, "pass_op": stencil.pass_op, "fail_op": stencil.fail_op}
    return {
        "format": "stencil8",
        "stencil_front": face,
        "stencil_back": face,
        "stencil_read_mask": stencil.read_mask,
        "stencil_write_mask": stencil.write_mask,
    }
