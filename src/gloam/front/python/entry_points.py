"""Makes an entry point of a function: its parameters become resources or inputs, and its result becomes outputs."""

from __future__ import annotations

from typing import Final

from gloam.core import textures
from gloam.core.constants import i32, u32
from gloam.core.types import (
    BOOL,
    F32,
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
    Scalar,
    Struct,
    Type,
    Vector,
    natural_struct,
    vector,
    with_scalar,
)
from gloam.front.python.body import Body, Hints
from gloam.front.python.conversions import convert, unpacked
from gloam.front.python.faults import Fault
from gloam.front.python.markers import TYPES, Annotation, Record, Slot, Tuple, annotation_of
from gloam.front.python.meanings import Closure, View
from gloam.front.python.memory import load, whole, with_atomics
from gloam.front.python.specialisation import bind_parameter, translated
from gloam.front.python.stage_values import VALUES, stop_spare_invocations
from gloam.front.python.statements import Translator
from gloam.front.python.unit import HIDDEN, Unit
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX, EntryPoint, Global, Varying

MAX_SEPARATE_UNIFORMS: Final = 8  # WebGPU promises 12 uniform buffers, and a launch adds one.
GATHERED: Final = "uniforms"
POSITION: Final = vector(F32, 4)
# The members that are built-in values by their names, with their types, by stage and by whether they are inputs.
BUILTIN_MEMBERS: Final[dict[tuple[str, bool], dict[str, Type]]] = {
    (VERTEX, False): {"position": POSITION},
    (FRAGMENT, True): {"position": POSITION},
    (FRAGMENT, False): {"frag_depth": F32, "sample_mask": U32},
}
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
            type = TYPES.array(with_atomics(type) if parameter.span in unit.hints.atomic else type)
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
            self.inputs += self._varyings(name, annotation, position, True, parameter.span)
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

    def _varyings(self, name: str, annotation: Annotation, position: int, is_input: bool, span: int) -> list[Varying]:
        type = annotation.type
        if not isinstance(type, Struct):
            return [self._varying(name, annotation, is_input, span).at(position, -1)]
        found = []
        for index, member in enumerate(type.members):
            inner = type.annotations[member.name] if isinstance(type, Record) else Annotation(member.type)
            member_name = name if name and not index and isinstance(type, Tuple) else member.name
            found.append(self._varying(member_name, inner, is_input, span).at(position, index))
        return found

    def _varying(self, name: str, annotation: Annotation, is_input: bool, span: int) -> Varying:
        type, stage = annotation.type, self.unit.stage
        varying = Varying(name, type)
        builtin = BUILTIN_MEMBERS.get((stage, is_input), {}).get(name)
        if builtin is not None:
            if type is not builtin:
                raise Fault("interface", f"`{name}` is a built-in value of {builtin.name}, not {type.name}", "", span)
            varying.builtin = name
        elif not isinstance(type, (Scalar, Vector)) or type.is_bool or type.scalar.size not in (2, 4):
            instead = "for a value that the host sets, write `gl.Uniform[...]`" if is_input else ""
            raise Fault("interface", f"{type.name} cannot pass from one stage to another", instead, span)
        elif is_input == (stage == FRAGMENT):
            varying.interpolation = "flat" if type.is_integer else annotation.interpolation or "perspective"
            varying.sampling = "first" if varying.interpolation == "flat" else "center"
        slot: Slot | None = annotation.slot
        varying.location = -1 if slot is None or varying.builtin else slot.index
        return varying

    def entry_point(self, name: str) -> EntryPoint | None:
        """None if the function has errors, which are among the unit's diagnostics."""
        unit = self.unit
        body = translated(self.start)
        if body.outcome.has_errors:
            return None
        entry = EntryPoint(name, unit.stage, body.function)
        entry.workgroup_size = [u32(size) for size in unit.workgroup_size] if unit.stage == COMPUTE else []
        entry.preamble = unit.preamble
        entry.inputs = self.inputs + [_builtin_input(body, each) for each in body.outcome.inputs]
        if body.function.result is not VOID:
            declared = annotation_of(self.closure.annotations.get("return")) or Annotation(body.function.result)
            entry.outputs = self._varyings("position" if unit.stage == VERTEX else "", declared, 0, False, self.span)
        if unit.stage == VERTEX and not any(each.builtin for each in entry.outputs):
            instead = "return a `gl.vec4f`, or a struct with a member `position: gl.vec4f`"
            raise Fault("interface", "a vertex shader must return a position", instead, self.span)
        _number_locations(entry.inputs, self.span)
        _number_locations(entry.outputs, self.span)
        unit.settle()
        entry.globals = list(unit.globals.values())
        _number_bindings(entry)
        return entry


def _builtin_input(body: Body, name: str) -> Varying:
    position = [each is body.inputs[name] for each in body.function.body.parameters].index(True)
    varying = Varying(name, VALUES[name].type, position)
    varying.builtin = name
    return varying


def _number_locations(varyings: list[Varying], span: int) -> None:
    chosen = [each.location for each in varyings if each.location >= 0]
    if len(set(chosen)) < len(chosen):
        raise Fault("interface", "a location is used twice", "", span)
    free = [number for number in reversed(range(len(varyings))) if number not in chosen]
    for varying in varyings:
        if not varying.builtin and varying.location < 0:
            varying.location = free.pop()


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
