"""Calls any function of a shader on the cpu device, with numbers or with whole arrays of them.

An argument's last axes are those of its type: none for a scalar, one for a vector, and (column, row) for a matrix. The
axes before them broadcast as in numpy, and the function is called once for each element.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from gloam.core.textures import is_handle
from gloam.core.types import HANDLE, READ, UNIFORM, VOID, Pointer, Struct, Type, Value
from gloam.devices.choice import choose_device
from gloam.devices.cpu.calls import call as call_on_cpu
from gloam.devices.cpu.lanes import Array, Tree, dtype_of, each_leaf, is_leaf, leaves
from gloam.devices.cpu.plan import Plan
from gloam.devices.cpu.settings import Debug
from gloam.devices.cpu.statements import require_locations
from gloam.front.fx.effect import uniform_block
from gloam.front.program import Request
from gloam.ir.module import COMPUTE, EntryPoint, Global, Module
from gloam.ir.reach import globals_reached
from gloam.shader.arguments import Mismatch, is_writable, visiting
from gloam.shader.running import BindingKey, Kernel, kept
from gloam.source.diagnostic import refusal
from gloam.source.pause import compiling
from gloam.source.report import did_you_mean

if TYPE_CHECKING:
    from gloam.shader.shader import Shader


def call(
    shader: Shader,
    name: str,
    given: Sequence[Any],
    bindings: Mapping[BindingKey, Any],
    constants: Mapping[str, float] | None,
    debug: Debug | None,
) -> Any:
    names = shader.program.function_names
    if name not in names:
        raise refusal(shader.path, "call", f"there is no function `{name}`", did_you_mean(name, names))

    def lower() -> Callee:
        with compiling:
            return Callee(shader.program.lower(Request([name], constants, True, debug is not None)), debug is not None)

    callee = kept(shader, ("call", name, debug is not None), constants, lower)
    if debug:
        require_locations(callee.module, debug)
    return callee.call(shader, given, bindings, debug)


class Callee(Kernel):
    """A function as if it were an entry point. Its parameters that are resources are bound as variables are."""

    def __init__(self, module: Module, is_debugged: bool) -> None:
        self.function = function = module.functions[-1]
        self.parameters = function.body.parameters
        self.stand_ins = [self._stand_in(module, parameter) for parameter in self.parameters]
        entry = EntryPoint(function.name, COMPUTE, function)
        entry.globals = globals_reached(function) + [each for each in self.stand_ins if each]
        super().__init__(module, entry)
        self.plan = Plan(module, function, is_debugged)

    def _stand_in(self, module: Module, parameter: Value) -> Global | None:
        type, name = parameter.type, f"{self.function.name}({parameter.name})"
        if isinstance(type, Pointer) and type.space.is_buffer:
            return Global(module.types, name, type.space, type.element, type.access, self.function.span)
        if is_handle(type):
            return Global(module.types, name, HANDLE, type, READ, self.function.span)
        return None

    def call(
        self, shader: Shader, given: Sequence[Any], bindings: Mapping[BindingKey, Any], debug: Debug | None
    ) -> Any:
        if len(given) != len(self.parameters):
            signature = ", ".join(f"{each.name}: {each.type}" for each in self.parameters)
            count = f"{len(self.parameters)} argument{'s' * (len(self.parameters) != 1)}"
            self._refuse("call", f"`{self.function.name}({signature})` takes {count}, not {len(given)}")
        passed: dict[BindingKey, Any] = {
            each.name: value for each, value in zip(self.stand_ins, given, strict=True) if each
        }
        resources = self.check({**self._default_settings(shader, bindings), **bindings, **passed}, shader)
        trees = {at: self._tree(at, value) for at, value in enumerate(given) if not self.stand_ins[at]}
        shape = self._shape(trees)
        targets = self._targets(trees, given, shape)
        if not prod(shape):
            return _host_value(self.function.result, None, shape)

        def flat(leaf: Array) -> Array:
            return np.broadcast_to(leaf, shape).reshape(-1) if leaf.ndim else leaf[()]

        arguments = [each or each_leaf(flat, trees[at]) for at, each in enumerate(self.stand_ins)]
        device = choose_device("cpu", self.features)
        with device.lock, visiting(resources.values(), device):
            bound = {variable: each.send(device, None) for variable, each in resources.items()}
            result, pointees = call_on_cpu(self.plan, prod(shape), arguments, bound, debug)
            for each in resources.values():
                if each.memory is not None:
                    each.fetch()
        for at, array in targets.items():
            _fill(array, self.parameters[at].type.element, pointees[at], shape)
        return _host_value(self.function.result, result, shape)

    def _default_settings(self, shader: Shader, bindings: Mapping[BindingKey, Any]) -> dict[BindingKey, bytearray]:
        """An effect's block of uniforms, unless the user gives it."""
        blocks = [
            each for each in self.resources if each.space is UNIFORM and (each.group, each.binding) not in bindings
        ]
        return {} if shader.effect is None else {each.name: uniform_block(shader.effect, {}) for each in blocks}

    def _tree(self, position: int, value: Any) -> Tree:
        parameter = self.parameters[position]
        type = parameter.type.element if isinstance(parameter.type, Pointer) else parameter.type
        try:
            return _tree_of(type, value, parameter.name)
        except Mismatch as error:
            self._refuse("call", error.problem, error.help)

    def _shape(self, trees: Mapping[int, Tree]) -> tuple[int, ...]:
        """The axes over which the calls are made."""
        shapes = {at: {leaf.shape for leaf in leaves(tree)} for at, tree in trees.items()}
        try:
            shape = np.broadcast_shapes(*set().union(*shapes.values()))
        except ValueError:
            listed = ", ".join(
                f"`{self.parameters[at].name}` {shape}" for at in shapes for shape in shapes[at] if shape
            )
            self._refuse("call", f"the arguments' leading axes do not broadcast together: {listed}")
        return shape

    def _targets(self, trees: Mapping[int, Tree], given: Sequence[Any], shape: tuple[int, ...]) -> dict[int, Array]:
        """The arrays that are given for pointers, once it is sure that they can take the results."""
        targets: dict[int, Array] = {}
        for at, tree in trees.items():
            type, name = self.parameters[at].type, self.parameters[at].name
            if not isinstance(type, Pointer) or not isinstance(given[at], (np.ndarray, np.void)):
                continue
            array, rule = np.asarray(given[at]), f"`{name}` is a pointer, so its array must"
            if {leaf.shape for leaf in leaves(tree)} != {shape} or not is_writable(array):
                self._refuse("call", f"{rule} be writable, with the leading axes {shape}")
            if not _holds(array.dtype, type.element):
                self._refuse("call", f"{rule} hold any `{type.element}`, which one of {array.dtype} does not")
            if any(np.shares_memory(array, other) for other in targets.values()):
                self._refuse("call", f"{rule} not share memory with that of another")
            targets[at] = array
        return targets


def _axes(type: Type) -> tuple[tuple[int, ...], Type]:
    """The lengths of a type's vectors, matrices and arrays, outermost first, and the scalar or struct within them."""
    lengths = []
    while not is_leaf(type) and not isinstance(type, Struct):
        lengths.append(type.count)
        type = type.element
    return tuple(lengths), type


def _holds(dtype: np.dtype[Any], type: Type) -> bool:
    _, inner = _axes(type)
    if isinstance(inner, Struct):
        return dtype.names is not None and all(_holds(dtype[each.name].base, each.type) for each in inner.members)
    return np.can_cast(dtype_of(inner), dtype)


def _tree_of(type: Type, value: Any, name: str) -> Tree:
    lengths, inner = _axes(type)
    if isinstance(type, Struct):
        members = _members(type, value, name)
        return tuple(_tree_of(each.type, members[each.name], f"{name}.{each.name}") for each in type.members)
    if isinstance(inner, Struct) and isinstance(value, (list, tuple)) and len(value) == type.count:
        return tuple(_tree_of(type.element, item, f"{name}[{at}]") for at, item in enumerate(value))
    array = (
        np.asarray(value, getattr(value, "dtype", object)) if isinstance(inner, Struct) else _numbers(type, value, name)
    )
    if array.shape[max(array.ndim - len(lengths), 0) :] != lengths:
        wanted = ", ".join(["...", *map(str, lengths)])
        raise Mismatch(f"`{name}` is `{type}`, so it takes the shape ({wanted}), not {array.shape}")

    def split(type: Type, array: Array, axes: int) -> Tree:
        if not axes:
            return _tree_of(type, array, name) if isinstance(type, Struct) else array
        items = np.moveaxis(array, -axes, 0)
        return tuple(split(type.element, items[at, ...], axes - 1) for at in range(type.count))

    return split(type, array, len(lengths))


def _members(type: Struct, value: Any, name: str) -> Any:
    """Something that gives each member by name, from a dict, a tuple, a structured array or a list of dicts."""
    if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
        items = [_members(type, item, f"{name}[{at}]") for at, item in enumerate(value)]
        return {member: [item[member] for item in items] for member in type.indices}
    if isinstance(value, tuple) and len(value) == type.count:
        return dict(zip(type.indices, value, strict=True))
    if isinstance(value, Mapping) and value.keys() == type.indices.keys():
        return value
    if isinstance(value, (np.ndarray, np.void)) and set(value.dtype.names or ()) >= type.indices.keys():
        return value
    raise Mismatch(f"`{name}` is `{type}`, so it takes a dict or a structured array of {', '.join(type.indices)}")


def _numbers(type: Type, value: Any, name: str) -> Array:
    """Floats are rounded to the type, and anything else must fit it exactly."""
    try:
        given = np.asarray(value)
    except ValueError:
        raise Mismatch(f"`{name}` is `{type}`, so the items of its value must all have one length") from None
    if given.dtype.kind not in "biuf":
        raise Mismatch(f"`{name}` is `{type}`, which cannot hold {value!r:.60}")
    with np.errstate(all="ignore"):
        numbers = given.astype(dtype_of(type), copy=False)
    if numbers is not given:
        lost = np.isinf(numbers) & np.isfinite(given) if type.scalar.is_float else numbers != given
        if lost.any():
            raise Mismatch(f"`{name}` is `{type}`, which cannot hold {given[lost][0]}")
    return numbers


def _host_dtype(type: Type) -> np.dtype[Any]:
    lengths, inner = _axes(type)
    if isinstance(inner, Struct):
        return np.dtype(([(member.name, _host_dtype(member.type)) for member in inner.members], lengths))
    return np.dtype((dtype_of(inner), lengths))


def _host_value(type: Type, tree: Tree | None, shape: tuple[int, ...]) -> Any:
    if type is VOID:
        return None
    array = np.empty(shape, _host_dtype(type))
    if tree is not None:
        _fill(array, type, tree, shape)
    return array[()]


def _fill(array: Array, type: Type, tree: Tree, shape: tuple[int, ...]) -> None:
    if is_leaf(type):
        array[...] = tree.reshape(shape)
        return
    for at, part in enumerate(tree):
        where = type.members[at].name if isinstance(type, Struct) else (*[slice(None)] * len(shape), at, ...)
        _fill(array[where], type.part(at), part, shape)
