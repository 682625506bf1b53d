"""The entry points, bindings, overrides and structs of a module."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gloam.core.constants import Constant
from gloam.core.textures import STORED, Sampler, Texture
from gloam.core.types import ACCESS_NAMES, HANDLE, Array, Buffer, Matrix, Member, Struct, Type
from gloam.devices.extras import needing_extra
from gloam.ir import module as ir
from gloam.source.report import did_you_mean

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Binding:
    """A resource. `kind` is uniform, storage, immediate, texture, storage_texture or sampler.

    `size` is the least that a buffer can be, in bytes. Immediate data has no `group` or `binding`.
    """

    def __init__(self, variable: ir.Global) -> None:
        type = variable.store_type
        self.variable = variable
        self.name = variable.name
        self.group = variable.group if variable.group >= 0 else None
        self.binding = variable.binding if variable.binding >= 0 else None
        self.type = type.name
        self.size = type.size if variable.space.is_buffer else None
        self.access = ACCESS_NAMES[type.access if isinstance(type, Texture) else variable.access]
        if isinstance(type, Texture):
            self.kind = "storage_texture" if type.kind == STORED else "texture"
        else:
            self.kind = "sampler" if isinstance(type, Sampler) else variable.space.name

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}: {self.type} at group {self.group}, binding {self.binding}>"

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the whole buffer, or of one element if it is an array with no fixed length."""
        with needing_extra("run"):
            from gloam.shader.reflection.dtypes import dtype_of, element_dtype

        type = self._buffer_type()
        return element_dtype(type) if isinstance(type, (Array, Buffer)) and not type.count else dtype_of(type)

    def zeros(self, count: int = 1) -> NDArray[Any]:
        """A new array for the whole buffer, with `count` elements in an array that has no fixed length."""
        with needing_extra("run"):
            from gloam.shader.reflection.dtypes import zeros

        return zeros(self._buffer_type(), count)

    def pack(self, value: object) -> NDArray[Any]:
        """A new array from numbers, sequences and dicts. Matrices go column by column; absent members are zero."""
        with needing_extra("run"):
            from gloam.shader.reflection.dtypes import pack

        return pack(self._buffer_type(), value, self.name)

    def _buffer_type(self) -> Type:
        if self.size is None:
            raise TypeError(f"`{self.name}` is {self.type}, and only a buffer has a layout")
        return self.variable.store_type


class Bindings(dict[str, Binding]):
    """By name, in the order of their groups and bindings. `(group, binding)` also finds one."""

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or any((each.group, each.binding) == key for each in self.values())

    def __missing__(self, key: str | tuple[int, int]) -> Binding:
        for binding in self.values():
            if (binding.group, binding.binding) == key:
                return binding
        advice = did_you_mean(str(key), self) or (f"there are {', '.join(self)}" if self else "this shader has none")
        raise KeyError(f"there is no binding {key!r}: {advice}")


@dataclass(frozen=True)
class Varying:
    """An input or an output of a stage. It is `builtin`, or has a `location` and how it is interpolated."""

    name: str
    type: str
    builtin: str | None
    location: int | None
    blend_source: int | None
    interpolation: str | None
    sampling: str | None


@dataclass(frozen=True)
class Interface:
    """Of an entry point. A size that is not fixed is the name of its override, or None if computed from some."""

    name: str
    stage: str
    workgroup_size: tuple[int | str | None, ...] | None
    inputs: list[Varying]
    outputs: list[Varying]
    bindings: list[str]


@dataclass(frozen=True)
class Override:
    """One that `is_derived` has a default that is computed from others."""

    name: str
    id: int
    type: str
    default: bool | int | float | None
    is_derived: bool


@dataclass(frozen=True)
class Field:
    """`padding` is the bytes that are unused between this member and what follows."""

    name: str
    type: str
    offset: int
    size: int
    padding: int
    array_stride: int | None
    matrix_stride: int | None


@dataclass(frozen=True)
class Layout:
    """Of a struct. An array with no fixed length is counted with one element."""

    name: str
    size: int
    alignment: int
    members: list[Field]


class Reflection:
    """Each attribute but `module` maps names to descriptions."""

    def __init__(self, module: ir.Module) -> None:
        resources = sorted(filter(_is_resource, module.globals), key=lambda each: (each.group, each.binding))
        self.module = module
        self.bindings = Bindings({variable.name: Binding(variable) for variable in resources})
        self.entry_points = {entry.name: _interface(entry, resources) for entry in module.entry_points}
        self.overrides = {
            each.name: Override(
                each.name, each.constant_id, each.type.name, _number(each.default), each in module.derived
            )
            for each in module.overrides
            if each.name
        }
        types = [*module.structs, *(variable.store_type for variable in resources)]
        self.structs = {struct.name: _layout(struct) for struct in _structs_in(types)}


def _is_resource(variable: ir.Global) -> bool:
    return variable.space.is_buffer or variable.space is HANDLE


def _number(constant: Constant | None) -> bool | int | float | None:
    return None if constant is None else bool(constant.integer) if constant.type.is_bool else constant.number


def _interface(entry: ir.EntryPoint, resources: list[ir.Global]) -> Interface:
    sizes = tuple(size.integer if isinstance(size, Constant) else size.name or None for size in entry.workgroup_size)
    used = set(entry.globals)
    return Interface(
        entry.name,
        entry.stage,
        sizes or None,
        [_varying(each, entry.stage == ir.FRAGMENT) for each in entry.inputs],
        [_varying(each, entry.stage == ir.VERTEX) for each in entry.outputs],
        [variable.name for variable in resources if variable in used],
    )


def _varying(varying: ir.Varying, is_between_stages: bool) -> Varying:
    is_interpolated = is_between_stages and not varying.builtin
    return Varying(
        varying.name or "result",
        varying.type.name,
        varying.builtin or None,
        None if varying.builtin else varying.location,
        varying.blend_source if varying.blend_source >= 0 else None,
        varying.interpolation if is_interpolated else None,
        varying.sampling if is_interpolated else None,
    )


def _structs_in(types: list[Type]) -> list[Struct]:
    found: dict[Struct, None] = {}
    pending = types[::-1]
    while pending:
        type = _innermost(pending.pop())
        if isinstance(type, Struct) and type not in found:
            found[type] = None
            pending += [member.type for member in reversed(type.members)]
    return list(found)


def _innermost(type: Type) -> Type:
    while isinstance(type, Array):
        type = type.element
    return type


def _layout(struct: Struct) -> Layout:
    ends = [member.offset for member in struct.members[1:]] + [struct.size]
    return Layout(struct.name, struct.size, struct.alignment, list(map(_field, struct.members, ends)))


def _field(member: Member, end: int) -> Field:
    type, inner = member.type, _innermost(member.type)
    matrix_stride = (member.matrix_stride or inner.stride) if isinstance(inner, Matrix) else None
    size = min(matrix_stride * type.count if matrix_stride and inner is type else type.size, end - member.offset)
    array_stride = type.stride if isinstance(type, Array) else None
    return Field(member.name, type.name, member.offset, size, end - member.offset - size, array_stride, matrix_stride)
