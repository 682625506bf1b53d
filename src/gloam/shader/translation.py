"""What the text targets give back, and the binding maps that they take."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gloam.source.diagnostic import refusal

if TYPE_CHECKING:
    from gloam.back.text.printer import Written
    from gloam.back.text.slots import Slot
    from gloam.ir.module import Module
    from gloam.shader.shader import Shader

# From a resource's name, or its `(group, binding)` or "group,binding", to its index or its `(group, index)`.
BindingMap = Mapping[Any, int | Sequence[int]]
GROUP_AND_BINDING = re.compile(r"\s*(\d{1,10})\s*,\s*(\d{1,10})\s*")
ADDED_RESOURCE = re.compile(r"@(buffer_sizes|num_workgroups|group\d+)")


class Translation(str):
    """Source text for another compiler, with what its host needs to know. Keys are the names in Gloam's input.

    - `version` is that of the language: the one chosen, or else the oldest that will do.
    - `entry_names` has what each entry point is now called.
    - `workgroup_sizes` has three numbers for each compute entry point, with a name for one that is still open.
    - `slots` has where each resource is bound. A key that starts with `@` is for something that the source lacks.
    - `overrides` has how each open override is set: by a number, or by a name.
    - `sized_buffers`, for MSL, lists the buffers whose sizes in bytes go in `slots["@buffer_sizes"]`, as u32s.
    """

    version: str
    entry_names: dict[str, str]
    workgroup_sizes: dict[str, tuple[int | str, ...]]
    slots: dict[str, Slot]
    overrides: dict[str, int | str]
    sized_buffers: list[str]


def translation_of(written: Written) -> Translation:
    text = Translation(written.text)
    for name in Translation.__annotations__:
        setattr(text, name, getattr(written, name))
    return text


def places_by_name(shader: Shader, module: Module, binding_map: BindingMap | None) -> dict[str, tuple[int | None, int]]:
    """The map may name any of the shader's resources, whether or not this module has them."""
    places: dict[str, tuple[int | None, int]] = {}
    for key, place in (binding_map or {}).items():
        numbers: list[Any] = list(place) if isinstance(place, (list, tuple)) else [place]
        if len(numbers) not in (1, 2) or not all(type(each) is int and 0 <= each < 1 << 31 for each in numbers):
            raise refusal(
                shader.path, "binding", f"{key!r} cannot be bound at {place!r}", "give an index, or [group, index]"
            )
        for name in _names(shader, module, key):
            places[name] = (numbers[0] if len(numbers) == 2 else None, numbers[-1])
    return places


def _names(shader: Shader, module: Module, key: object) -> list[str]:
    pair = GROUP_AND_BINDING.fullmatch(key) if isinstance(key, str) else None
    key = (int(pair[1]), int(pair[2])) if pair else key
    if isinstance(key, str) and ADDED_RESOURCE.fullmatch(key):
        return [key]
    parts: list[Any] = list(key.rstrip("+").split("+")) if isinstance(key, str) else [key]
    try:
        kinds = [shader.bindings[part].kind for part in parts]
    except KeyError as error:
        raise refusal(shader.path, "binding", f"in the binding map, {error.args[0]}") from None
    if not isinstance(key, str):
        return [each.name for each in module.globals if (each.group, each.binding) == key]
    if "+" in key and kinds not in (["texture"], ["texture", "sampler"]):
        raise refusal(shader.path, "binding", f"in the binding map, {key!r} is not a texture and its sampler")
    return [key]
