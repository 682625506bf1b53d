"""Entry points, and how those of a pass meet: the varyings between them and the bindings that they share.

Each entry point is built as a module of its own, so whatever two must agree on is settled here, once for the effect.
"""

from __future__ import annotations

from typing import Final

from gloam.core import types as core
from gloam.core.types import Type
from gloam.front.fx import tree
from gloam.front.fx.origins import Origins
from gloam.front.fx.tree import Function, Variable
from gloam.front.fx.types import POISON, SAMPLER, STORAGE, VOID, DataType, Field, Handle, StructType
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX
from gloam.source.report import did_you_mean

FLOAT4: Final = core.vector(core.F32, 4)
UINT3: Final = core.vector(core.U32, 3)
STAGE_NAMES: Final = {VERTEX: "vertex", FRAGMENT: "pixel", COMPUTE: "compute"}
MAX_LOCATIONS: Final = 32
# The built-in value and its type for each semantic, by stage. Those without `SV_` are Direct3D 9's.
INPUTS: Final[dict[str, dict[str, tuple[str, Type]]]] = {
    VERTEX: {"SV_VERTEXID": ("vertex_index", core.U32), "SV_INSTANCEID": ("instance_index", core.U32)},
    FRAGMENT: {
        **dict.fromkeys(["SV_POSITION", "POSITION", "VPOS"], ("position", FLOAT4)),
        "SV_ISFRONTFACE": ("front_facing", core.BOOL),
    },
    COMPUTE: {
        "SV_DISPATCHTHREADID": ("global_invocation_id", UINT3),
        "SV_GROUPTHREADID": ("local_invocation_id", UINT3),
        "SV_GROUPID": ("workgroup_id", UINT3),
        "SV_GROUPINDEX": ("local_invocation_index", core.U32),
    },
}
OUTPUTS: Final[dict[str, dict[str, tuple[str, Type]]]] = {
    VERTEX: {
        **dict.fromkeys(["SV_POSITION", "POSITION"], ("position", FLOAT4)),
        "SV_POINTSIZE": ("point_size", core.F32),
    },
    FRAGMENT: dict.fromkeys(["SV_DEPTH", "DEPTH"], ("frag_depth", core.F32)),
    COMPUTE: {},
}


class Channel:
    """What a scalar or a vector enters or leaves a stage by: a built-in value, or else a location.

    One between two stages has a `key`, by which it is given its location and its width once all passes are known.
    """

    def __init__(self, type: Type, builtin: str, location: int = -1, key: str = "") -> None:
        self.key = key
        self.type = type
        self.builtin = builtin
        self.location = location


class Slot:
    """One scalar or vector of a parameter, or of the result. An input without a `channel` reads zero."""

    def __init__(self, field: Field, type: Type, semantic: str, index: int) -> None:
        self.field = field
        self.type = type
        self.semantic = semantic
        self.index = index
        self.channel: Channel | None = None

    @property
    def label(self) -> str:
        return f"{self.semantic}{self.index}"


class Stage:
    """A function as an entry point. `inputs` and `outputs` go through its parameters in order, after its result.

    `globals` has all that it can reach, and `bindings` the numbers of those that are samplers or storages.
    """

    def __init__(self, name: str, stage: str, function: Function, threads: list[int]) -> None:
        self.name = name
        self.stage = stage
        self.function = function
        self.threads = threads
        self.inputs: list[Slot] = []
        self.outputs: list[Slot] = []
        self.globals: list[Variable] = []
        self.bindings: dict[Variable, int] = {}
        self.draws_points = False
        self.wiring: list[str] | None = None  # Of a pixel shader: the key of the output that each input takes.


class Linker:
    def __init__(self, origins: Origins) -> None:
        self.origins = origins
        self.stages: dict[str, Stage] = {}
        self.known: dict[tuple[Function, str, str], Stage] = {}
        self.groups: dict[Stage, list[Stage]] = {}  # All that each shares a pass with, at any remove.

    def stage(self, function: Function, stage: str, threads: list[int], variant: str = "") -> Stage:
        sizes = "_".join([str(size) for size in threads])
        key = (function, stage, sizes + variant)
        if key not in self.known:
            name = function.name
            while name in self.stages:
                name += "_" + (sizes or (str(len(self.stages)) if variant else STAGE_NAMES[stage]))
            made = self.known[key] = self.stages[name] = Stage(name, stage, function, threads)
            self.groups[made] = [made]
            self._find_slots(made)
            self._find_globals(made)
        return self.known[key]

    def _find_globals(self, stage: Stage) -> None:
        name = f"the {STAGE_NAMES[stage.stage]} shader `{stage.function.name}`"
        functions = reached([stage.function])
        stage.globals = globals_of(functions)
        for function in functions:
            for only, span in function.stages.items():
                if only != stage.stage:
                    message = f"this is only for {STAGE_NAMES[only]} shaders, but {name} reaches it"
                    self.origins.error(span, "stage", message)
        for variable in stage.globals:
            if stage.stage != COMPUTE and (variable.space is core.WORKGROUP or kind_of(variable) == STORAGE):
                message = f"{name} uses `{variable.name}`, which is only for compute shaders"
                self.origins.error(stage.function.span, "stage", message)

    def _find_slots(self, stage: Stage) -> None:
        function = stage.function
        if function.type is not VOID:
            self._flatten(Field(function.name, function.type, 0, function.semantic, function.span), stage.outputs)
        for each in function.parameters:
            field = Field(each.name, each.type, each.qualifiers, each.semantic, each.span)
            if each.qualifiers & tree.IN:
                self._flatten(field, stage.inputs)
            if each.qualifiers & tree.OUT:
                self._flatten(field, stage.outputs)
        for slot in stage.inputs:
            slot.channel = self._builtin(slot, stage, INPUTS[stage.stage], stage.stage == COMPUTE)
        self._place_outputs(stage)

    def _flatten(self, field: Field, slots: list[Slot]) -> None:
        type = field.type
        if isinstance(type, StructType):
            start = len(slots)
            for inner in type.fields:
                # A member that has no semantic takes that of the whole, numbered by its place.
                whole, index = _split(field.semantic)
                semantic = inner.semantic or (whole and f"{whole}{index + len(slots) - start}")
                qualifiers = inner.qualifiers | field.qualifiers
                self._flatten(Field(inner.name, inner.type, qualifiers, semantic, inner.span), slots)
        elif type is POISON:
            return
        elif not field.semantic or not type.components or isinstance(type.ir.element, core.Struct):
            message = f"`{field.name}` enters or leaves a shader, so it must be numeric and have a semantic"
            self.origins.error(field.span, "semantic", message, "such as `: TEXCOORD` or `: SV_Target`")
        else:
            semantic, first = _split(field.semantic)
            row = _row_of(type)
            for index in range(min(type.components // max(row.count, 1), MAX_LOCATIONS + 1)):
                slots.append(Slot(field, row, semantic, first + index))

    def _builtin(self, slot: Slot, stage: Stage, table: dict[str, tuple[str, Type]], required: bool) -> Channel | None:
        if slot.index == 0 and slot.semantic in table:
            builtin, type = table[slot.semantic]
            return Channel(type, builtin)
        if required or slot.semantic.startswith("SV_"):
            known = [*table, "SV_TARGET"] if table is OUTPUTS[FRAGMENT] else list(table)
            message = f"`{slot.field.semantic}` means nothing here in a {STAGE_NAMES[stage.stage]} shader"
            self.origins.error(slot.field.span, "semantic", message, did_you_mean(slot.semantic, known))
        return None

    def _place_outputs(self, stage: Stage) -> None:
        table = OUTPUTS[stage.stage]
        if any(slot.semantic == "SV_POSITION" for slot in stage.outputs):
            table = {semantic: row for semantic, row in table.items() if semantic != "POSITION"}
        taken: set[str] = set()
        for slot in stage.outputs:
            is_target = stage.stage == FRAGMENT and slot.semantic in ("SV_TARGET", "COLOR") and slot.index < 8
            if is_target:
                slot.channel = Channel(core.vector(_carried(slot.type), 4), "", slot.index)
            else:
                slot.channel = self._builtin(slot, stage, table, stage.stage != VERTEX) or _between(slot)
            place = slot.channel.builtin or slot.channel.key or str(slot.channel.location)
            if place in taken:
                self.origins.error(slot.field.span, "semantic", f"another output is already `{slot.label}`")
            taken.add(place)
        if stage.stage == VERTEX and "position" not in taken and not self.origins.error_count:
            message = f"the vertex shader `{stage.function.name}` has no output that is `SV_Position`"
            self.origins.error(stage.function.span, "semantic", message)

    def connect(self, vertex: Stage, pixel: Stage) -> Stage:
        """Gives the pixel shader's entry point, which is a further one if an earlier pass wired it in another way."""
        channels = self._sources(vertex, pixel)
        wiring = ["" if each is None else each.key for each in channels]
        if pixel.wiring is not None and pixel.wiring != wiring:
            pixel = self.stage(pixel.function, FRAGMENT, [], ",".join(wiring) + ".")
        if pixel.wiring is None:
            pixel.wiring = wiring
            for slot, channel in zip(pixel.inputs, channels):
                slot.channel = channel or slot.channel
        self._join(vertex, pixel)
        return pixel

    def _sources(self, vertex: Stage, pixel: Stage) -> list[Channel | None]:
        """An input takes the output that has its semantic, or else the one in its place, as Direct3D would give it."""
        sent = [slot for slot in vertex.outputs if slot.channel is not None and not slot.channel.builtin]
        named = {slot.label: slot.channel for slot in sent}
        found: list[Channel | None] = []
        for place, slot in enumerate(pixel.inputs):
            channel = named.get(slot.label)
            if slot.index == 0 and slot.semantic in INPUTS[FRAGMENT]:
                channel = channel if slot.semantic == "POSITION" else None
            elif channel is None:
                beside = vertex.outputs[place] if place < len(vertex.outputs) else None
                label = "it reads zero"
                if beside is not None and beside in sent:
                    channel, label = beside.channel, f"it reads `{beside.label}`, which is in the same place"
                message = f"the vertex shader `{vertex.function.name}` has no output that is `{slot.label}`"
                self.origins.warn(slot.field.span, "semantic", message, label)
            found.append(channel)
        return found

    def _join(self, vertex: Stage, pixel: Stage) -> None:
        larger, smaller = self.groups[vertex], self.groups[pixel]
        if larger is not smaller:
            if len(larger) < len(smaller):
                larger, smaller = smaller, larger
            larger += smaller
            for stage in smaller:
                self.groups[stage] = larger

    def settle(self) -> None:
        for leader, group in self.groups.items():
            if leader is group[0]:
                vertices = [stage for stage in group if stage.stage == VERTEX]
                self._number_varyings([slot for stage in vertices for slot in stage.outputs])
                # Samplers count from 0 for each entry point, but after those of any vertex shader that it can meet.
                shared = _in_order([each for stage in vertices for each in stage.globals if kind_of(each) == SAMPLER])
                for stage in group:
                    _number(stage, SAMPLER, shared)
                    _number(stage, STORAGE, [])

    def _number_varyings(self, slots: list[Slot]) -> None:
        """Each is as wide as the widest that any of the vertex shaders sends by it."""
        alike: dict[str, list[Channel]] = {}
        for slot in slots:
            if slot.channel is not None and slot.channel.key:
                alike.setdefault(slot.channel.key, []).append(slot.channel)
                if len(alike) > MAX_LOCATIONS:
                    self.origins.stop(slot.field.span, "limit", f"there are more than {MAX_LOCATIONS} varyings")
        for location, channels in enumerate(alike.values()):
            width = max([channel.type.count for channel in channels])
            for channel in channels:
                channel.location, channel.type = location, core.vector(channel.type.scalar, max(width, 1))


def _split(semantic: str) -> tuple[str, int]:
    name = semantic.rstrip("0123456789")
    return name, 0 if name == semantic else int(semantic[len(name) :][:9])


def _between(slot: Slot) -> Channel:
    scalar = _carried(slot.type)
    return Channel(core.with_scalar(slot.type, scalar), "", -1, f"{slot.label} {scalar.name}")


def _number(stage: Stage, kind: str, reserved: list[Variable]) -> None:
    free = len(reserved)
    for variable in stage.globals:
        if variable in reserved:
            stage.bindings[variable] = reserved.index(variable)
        elif kind_of(variable) == kind:
            stage.bindings[variable] = free
            free += 1


def reached(roots: list[Function]) -> list[Function]:
    """The roots and all that they call."""
    found = list(roots)
    seen = set(roots)
    for function in found:
        for callee in function.callees:
            if callee not in seen:
                seen.add(callee)
                found.append(callee)
    return found


def globals_of(functions: list[Function]) -> list[Variable]:
    """In the order of their declarations."""
    return _in_order([variable for function in functions for variable in function.globals])


def kind_of(variable: Variable) -> str:
    return variable.type.kind if isinstance(variable.type, Handle) else ""


def _in_order(variables: list[Variable]) -> list[Variable]:
    if len(variables) < 2:
        return variables
    by_slot = {variable.slot: variable for variable in variables}
    return [by_slot[slot] for slot in sorted(by_slot)]


def _row_of(type: DataType) -> Type:
    row = type.ir
    while not isinstance(row, (core.Scalar, core.Vector)):
        row = row.element
    return row


def _carried(type: Type) -> Type:
    return core.U32 if type.is_bool else type.scalar
