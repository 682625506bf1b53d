"""Bind group layouts, as wgpu-py's `create_bind_group_layout(entries=...)` takes them."""

from collections.abc import Sequence
from typing import Any

from gloam.core.textures import COMPARISON_SAMPLER, DEPTH, STORED, Texture
from gloam.core.types import READ, READ_WRITE, UNIFORM, WRITE
from gloam.ir import module as ir
from gloam.ir.reach import texture_reads
from gloam.source.report import Reporter

Entry = dict[str, Any]
VISIBILITY = {ir.VERTEX: 1, ir.FRAGMENT: 2, ir.COMPUTE: 4}
STORAGE_ACCESS = {READ: "read-only", WRITE: "write-only", READ_WRITE: "read-write"}
MAX_GROUPS = 256  # Far above any device's, and it keeps a stray number from making a huge list.


def bind_group_layouts(module: ir.Module, entry_points: Sequence[ir.EntryPoint]) -> list[list[Entry]]:
    """The entries of each group up to the last, for what these entry points use."""
    reads = texture_reads(module)
    slots: dict[tuple[int, int], tuple[ir.Global, Entry]] = {}
    for entry_point in entry_points:
        for variable in entry_point.globals:
            if variable.binding < 0:
                continue
            if variable.group >= MAX_GROUPS:
                Reporter(module.sources).stop(variable.span, "limit", f"a group must be below {MAX_GROUPS}")
            resource = _resource(variable, any(reads.get(variable, ())))
            first, entry = slots.setdefault(
                (variable.group, variable.binding),
                (variable, {"binding": variable.binding, "visibility": 0, **resource}),
            )
            if not resource.items() <= entry.items():
                message = f"`{variable.name}` and `{first.name}` need different layouts at one binding"
                Reporter(module.sources).stop(variable.span, "binding", f"{message}; name the entry points to lay out")
            entry["visibility"] |= VISIBILITY[entry_point.stage]
    groups: list[list[Entry]] = [[] for _ in range(max((group + 1 for group, _ in slots), default=0))]
    for slot in sorted(slots):
        groups[slot[0]].append(slots[slot][1])
    return groups


def _resource(variable: ir.Global, is_filtered: bool) -> Entry:
    type = variable.store_type
    if variable.space.is_buffer:
        kind = "uniform" if variable.space is UNIFORM else "read-only-storage" if variable.access == READ else "storage"
        return {"buffer": {"type": kind, "has_dynamic_offset": False, "min_binding_size": type.size}}
    if not isinstance(type, Texture):
        return {"sampler": {"type": "comparison" if type is COMPARISON_SAMPLER else "filtering"}}
    dimension = type.shape.removeprefix("multisampled_").replace("_", "-")
    if type.kind == STORED:
        access = STORAGE_ACCESS[type.access]
        return {"storage_texture": {"access": access, "format": type.format, "view_dimension": dimension}}
    if type.kind == DEPTH:
        sample_type = "depth"
    elif type.element.is_float:
        sample_type = "float" if is_filtered else "unfilterable-float"
    else:
        sample_type = "sint" if type.element.is_signed else "uint"
    return {"texture": {"sample_type": sample_type, "view_dimension": dimension, "multisampled": type.is_multisampled}}
