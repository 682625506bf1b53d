"""The values that pass into and out of a stage: which are built in, and the locations of the rest."""

from __future__ import annotations

from typing import Final

from gloam.core.types import (
    F32,
    U32,
    Scalar,
    Struct,
    Type,
    Vector,
    vector,
)
from gloam.front.python.body import Body
from gloam.front.python.faults import Fault
from gloam.front.python.markers import Annotation, Record, Tuple
from gloam.front.python.stage_values import VALUES
from gloam.ir.module import FRAGMENT, VERTEX, Varying

POSITION: Final = vector(F32, 4)
# The members that are built-in values by their names, with their types, by stage and by whether they are inputs.
BUILTIN_MEMBERS: Final[dict[tuple[str, bool], dict[str, Type]]] = {
    (VERTEX, False): {"position": POSITION},
    (FRAGMENT, True): {"position": POSITION},
    (FRAGMENT, False): {"frag_depth": F32, "sample_mask": U32},
}


def varyings_of(
    stage: str, name: str, annotation: Annotation, position: int, is_input: bool, span: int
) -> list[Varying]:
    type = annotation.type
    if not isinstance(type, Struct):
        return [_varying(stage, name, annotation, is_input, span).at(position, -1)]
    found = []
    for index, member in enumerate(type.members):
        inner = type.annotations[member.name] if isinstance(type, Record) else Annotation(member.type)
        member_name = name if name and not index and isinstance(type, Tuple) else member.name
        found.append(_varying(stage, member_name, inner, is_input, span).at(position, index))
    return found


def _varying(stage: str, name: str, annotation: Annotation, is_input: bool, span: int) -> Varying:
    type = annotation.type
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
    slot = annotation.slot
    varying.location = -1 if slot is None or varying.builtin else slot.index
    return varying


def builtin_input(body: Body, name: str) -> Varying:
    position = [each is body.inputs[name] for each in body.function.body.parameters].index(True)
    varying = Varying(name, VALUES[name].type, position)
    varying.builtin = name
    return varying


def number_locations(varyings: list[Varying], span: int) -> None:
    chosen = [each.location for each in varyings if each.location >= 0]
    if len(set(chosen)) < len(chosen):
        raise Fault("interface", "a location is used twice", "", span)
    free = [number for number in reversed(range(len(varyings))) if number not in chosen]
    for varying in varyings:
        if not varying.builtin and varying.location < 0:
            varying.location = free.pop()
