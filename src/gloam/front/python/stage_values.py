"""The values that a stage is given, such as ids, as functions of `gloam.lang`. Ids are signed."""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.constants import composite, u32
from gloam.core.terms import Term
from gloam.core.types import BOOL, F32, I32, U32, UNIFORM, VOID, Type, Value, vector
from gloam.front.python.body import Body
from gloam.front.python.faults import Fault
from gloam.front.python.signs import natural
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX

IDS: Final = vector(U32, 3)
THREADS: Final = "threads"


class StageValue:
    def __init__(self, function: str, type: Type, *stages: str) -> None:
        self.function = function
        self.type = type
        self.stages = stages


# By the names that the IR has for them.
VALUES: Final = {
    "global_invocation_id": StageValue("global_id", IDS, COMPUTE),
    "local_invocation_id": StageValue("local_id", IDS, COMPUTE),
    "local_invocation_index": StageValue("local_index", U32, COMPUTE),
    "workgroup_id": StageValue("workgroup_id", IDS, COMPUTE),
    "num_workgroups": StageValue("num_workgroups", IDS, COMPUTE),
    "subgroup_id": StageValue("subgroup_id", U32, COMPUTE),
    "num_subgroups": StageValue("num_subgroups", U32, COMPUTE),
    "subgroup_invocation_id": StageValue("subgroup_invocation_id", U32, COMPUTE, FRAGMENT),
    "subgroup_size": StageValue("subgroup_size", U32, COMPUTE, FRAGMENT),
    "vertex_index": StageValue("vertex_index", U32, VERTEX),
    "instance_index": StageValue("instance_index", U32, VERTEX),
    "position": StageValue("frag_coord", vector(F32, 4), FRAGMENT),
    "front_facing": StageValue("front_facing", BOOL, FRAGMENT),
    "sample_index": StageValue("sample_index", U32, FRAGMENT),
}
# A function has a short name, and also answers to WGSL's.
BY_FUNCTION: Final = {key: name for name, value in VALUES.items() for key in (name, value.function)}


def require_stage(body: Body, name: str, stages: tuple[str, ...]) -> None:
    if stages and body.unit.stage and body.unit.stage not in stages:
        raise Fault("stage", f"`{name}` is only for {' and '.join(stages)} shaders")


def discard(body: Body) -> None:
    require_stage(body, "discard", (FRAGMENT,))
    body.builder.append(ops.DISCARD, VOID, [])


def stage_value(body: Body, function: str) -> Value:
    name = BY_FUNCTION[function]
    require_stage(body, function, VALUES[name].stages)
    value = unsigned_value(body, name)
    return natural(body, value.convert(I32).value) if value.type.is_integer else value.value


def unsigned_value(body: Body, name: str) -> Term:
    if body.unit.variant.is_folded:
        if name == "num_workgroups":
            return (threads(body) + workgroup_size(body) - 1) / workgroup_size(body)
        if name == "workgroup_id":
            x, y, z = _input(body, name).parts()
            return x.make(ops.CONSTRUCT, IDS, [x + y * _input(body, "num_workgroups").part(0), z, z])
        if name == "global_invocation_id":
            return unsigned_value(body, "workgroup_id") * workgroup_size(body) + _input(body, "local_invocation_id")
    return _input(body, name)


def _input(body: Body, name: str) -> Term:
    return body.builder.term(body.input(name, VALUES[name].type))


def workgroup_size(body: Body) -> Term:
    return body.builder.term(composite(IDS, [u32(size) for size in body.unit.workgroup_size]))


def threads(body: Body) -> Term:
    """How many invocations the launch asked for."""
    return body.builder.term(body.builder.load(body.unit.hidden(THREADS, UNIFORM, IDS, body.function.span)))


def stop_spare_invocations(body: Body) -> None:
    """Whole workgroups are told by their own ids where they can be, which keeps control flow uniform for barriers."""
    builder, variant = body.builder, body.unit.variant
    if variant.is_guarded:
        ids, end = unsigned_value(body, "global_invocation_id"), threads(body)
    elif variant.is_folded:
        ids, end = unsigned_value(body, "workgroup_id"), unsigned_value(body, "num_workgroups")
    else:
        return
    builder.begin_if(ids.apply(ops.GREATER_EQUAL, end).apply(ops.ANY_OF).value)
    body.unit.added_returns.add(body.leave())
    builder.end()
