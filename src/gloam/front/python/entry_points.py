"""Makes an entry point of a function: its parameters become resources or inputs, and its result becomes outputs."""

from __future__ import annotations

from typing import Final

from gloam.core import textures
from gloam.core.constants import i32, u32
from gloam.core.types import (
    BOOL,
    HANDLE,
    I32,
    IMMEDIATE,
    PRIVATE,
    READ,
    STORAGE,
    U32,
    UNIFORM,
    VOID,
    WORKGROUP,
    Struct,
    natural_struct,
    with_scalar,
)
from gloam.front.python.body import Body, Hints
from gloam.front.python.conversions import convert, unpacked
from gloam.front.python.faults import Fault
from gloam.front.python.interning import array_type
from gloam.front.python.markers import Annotation, Tuple, annotation_of
from gloam.front.python.meanings import Closure, View
from gloam.front.python.memory import load, whole, with_atomics
from gloam.front.python.specialisation import bind_parameter, translated
from gloam.front.python.stage_values import stop_spare_invocations
from gloam.front.python.statements import Translator
from gloam.front.python.unit import HIDDEN, Unit
from gloam.front.python.varyings import builtin_input, number_locations, varyings_of
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX, EntryPoint, Global, Varying

MAX_SEPARATE_UNIFORMS: Final = 8  # WebGPU promises 12 uniform buffers, and a launch adds one.
GATHERED: Final = "uniforms"
_shapes: Final[dict[int, Struct]] = {}


class Parameter:
    """A parameter of an entry point. `stored` is the type that the host gives it as, if it is a plain value."""

    def __init__(self, name: str, annotation: Annotation, span: int, stage: str) -> None:
        self.name = name
        self.annotation = annotation
        self.span = span
        type = annotation.type
        is_plain = not annotation.rank and not textures.is_handle(type)
        self.is_input = is_plain and annotation.space is None and stage != COMPUTE
        self.space = annotation.space or (UNIFORM if is_plain else STORAGE if annotation.rank else HANDLE)
        self.stored = with_scalar(type, U32) if is_plain and type.is_bool else type


class Interface:
    """How the parameters of an entry point are bound.

    Each has a binding under its own name, and each array of several axes has another for its shape. Push constants are
    gathered into one struct, and so are the uniforms of an entry point that has many. `gathered` has their names.
    """

    def __init__(self, unit: Unit, closure: Closure) -> None:
        definition = closure.definition
        self.unit = unit
        self.closure = closure
        self.span = definition.name_span()
        if definition.node.args.vararg or definition.node.args.kwarg:
            raise Fault("interface", "an entry point cannot take `*` or `**` arguments", "name each", self.span)
        self.parameters = [self._parameter(each.arg, definition.span(each)) for each in definition.parameters]
        self.inputs: list[Varying] = []
        self.gathered: dict[str, Global] = {}
        bound = [each for each in self.parameters if not each.is_input]
        pushed = [each for each in bound if each.space is IMMEDIATE]
        uniforms = [each for each in bound if each.space is UNIFORM and each.annotation.slot is None]
        shapes = [each for each in bound if each.annotation.rank > 1]
        self._gather("immediates", pushed if len(pushed) > 1 else [])
        self._gather(GATHERED, uniforms if len(uniforms) + len(shapes) > MAX_SEPARATE_UNIFORMS else [])
        for each in bound:
            if each.name not in self.gathered:
                self._resource(each)

    def _parameter(self, name: str, span: int) -> Parameter:
        annotation = annotation_of(self.closure.annotations.get(name))
        if annotation is None:
            instead = f"write `{name}: gl.f32` for a number, or `{name}: gl.Array[gl.f32]` for an array"
            raise Fault("interface", f"the parameter `{name}` of an entry point needs a type of shaders", instead, span)
        parameter = Parameter(name, annotation, span, self.unit.stage)
        stored = parameter.stored
        if parameter.space is not HANDLE and not parameter.is_input:
            if not stored.is_host_shareable:
                raise Fault("interface", f"a buffer cannot hold the bools of {stored.name}", "use `gl.u32`", span)
            if stored.has_atomic and parameter.space is not STORAGE:
                raise Fault("interface", f"the atomics of {stored.name} need a `gl.Array`", "", span)
        return parameter

    def _gather(self, name: str, parameters: list[Parameter]) -> None:
        if parameters:
            type = natural_struct(name.title(), {each.name: each.stored for each in parameters})
            variable = self.unit.variable(HIDDEN + name, self._unused(name), parameters[0].space, type, self.span)
            self.gathered.update({each.name: variable for each in parameters})

    def _unused(self, name: str) -> str:
        return self._unused(name + "_") if any(each.name == name for each in self.parameters) else name

    def _resource(self, parameter: Parameter) -> None:
        unit, annotation, type = self.unit, parameter.annotation, parameter.stored
        if annotation.rank:
            type = array_type(with_atomics(type) if parameter.span in unit.hints.atomic else type)
        variable = unit.variable(parameter.name, parameter.name, parameter.space, type, parameter.span)
        if annotation.slot is not None:
            if annotation.slot.group < 0:
                raise Fault("interface", f"`{parameter.name}` has a binding, not a location", "", parameter.span)
            variable.group, variable.binding = annotation.slot.group, annotation.slot.index

    def shape_variable(self, parameter: Parameter) -> Global:
        rank = parameter.annotation.rank
        if rank not in _shapes:
            _shapes[rank] = natural_struct(f"Shape{rank}", {f"axis{axis}": I32 for axis in range(rank)})
        return self.unit.variable(
            (parameter.name,), self._unused(f"{parameter.name}_shape"), UNIFORM, _shapes[rank], parameter.span
        )

    def start(self, hints: Hints) -> Body:
        body = Translator(self.unit, self.closure, hints)
        self.inputs = []
        if self.unit.stage == COMPUTE:
            body.result, body.result_is_declared = VOID, True
            stop_spare_invocations(body)
        for parameter in self.parameters:
            body.builder.span = parameter.span
            bind_parameter(body, parameter.name, self._argument(body, parameter), False)
        return body

    def _argument(self, body: Body, parameter: Parameter) -> object:
        name, annotation = parameter.name, parameter.annotation
        if parameter.is_input:
            position = len(body.function.body.parameters)
            self.inputs += varyings_of(self.unit.stage, name, annotation, position, True, parameter.span)
            return unpacked(body, body.builder.add_parameter(annotation.type, name))
        variable = self.gathered.get(name) or self.unit.globals[name]
        if parameter.space is HANDLE:
            return variable
        if annotation.rank > 1:
            return View(variable, self.shape_variable(parameter), 0, i32(0))
        reference, holder = whole(variable), variable.store_type
        if name in self.gathered and isinstance(holder, Struct):
            reference = reference.at(u32(holder.indices[name]), parameter.stored)
        if annotation.rank or (isinstance(parameter.stored, Struct) and not isinstance(parameter.stored, Tuple)):
            return reference
        value = load(body, reference)
        return convert(body, value, BOOL) if annotation.type.is_bool else value

    def entry_point(self, name: str) -> EntryPoint | None:
        """None if the function has errors, which are among the unit's diagnostics."""
        unit = self.unit
        body = translated(self.start)
        if body.outcome.has_errors:
            return None
        entry = EntryPoint(name, unit.stage, body.function)
        entry.workgroup_size = [u32(size) for size in unit.workgroup_size] if unit.stage == COMPUTE else []
        entry.preamble = unit.preamble
        entry.inputs = self.inputs + [builtin_input(body, each) for each in body.outcome.inputs]
        if body.function.result is not VOID:
            declared = annotation_of(self.closure.annotations.get("return")) or Annotation(body.function.result)
            first = "position" if unit.stage == VERTEX else ""
            entry.outputs = varyings_of(unit.stage, first, declared, 0, False, self.span)
        if unit.stage == VERTEX and not any(each.builtin for each in entry.outputs):
            instead = "return a `gl.vec4f`, or a struct with a member `position: gl.vec4f`"
            raise Fault("interface", "a vertex shader must return a position", instead, self.span)
        number_locations(entry.inputs, self.span)
        number_locations(entry.outputs, self.span)
        unit.settle()
        entry.globals = list(unit.globals.values())
        _number_bindings(entry)
        return entry


def _number_bindings(entry: EntryPoint) -> None:
    """A fragment shader has a group of its own, so that it can be paired with any vertex shader."""
    group = int(entry.stage == FRAGMENT)
    taken: dict[tuple[int, int], Global] = {}
    for variable in entry.globals:
        variable.name = variable.name or "shared"
        earlier = taken.setdefault((variable.group, variable.binding), variable)
        if variable.binding >= 0 and earlier is not variable:
            raise Fault("binding", f"`{variable.name}` and `{earlier.name}` have one binding", "", variable.span)
        type = variable.store_type
        access = type.access if isinstance(type, textures.Texture) else variable.access
        if entry.stage == VERTEX and variable.space is not PRIVATE and access != READ:
            raise Fault("stage", f"a vertex shader cannot write to `{variable.name}`", "", variable.span)
    binding = 0
    for variable in entry.globals:
        if variable.binding < 0 and variable.space not in (PRIVATE, WORKGROUP, IMMEDIATE):
            while (group, binding) in taken:
                binding += 1
            variable.group, variable.binding = group, binding
            binding += 1
