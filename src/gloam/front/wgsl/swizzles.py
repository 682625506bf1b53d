"""The names of a vector's components, and assignment to several of them at once."""

from typing import Final

from gloam.core import ops
from gloam.core.constants import composite, u32
from gloam.core.types import POISON, U32, Vector, vector
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.tree import Expression, Index, Literal, Member, Valued

SWIZZLES: Final = {letters[lane]: lane for letters in ("xyzw", "rgba") for lane in range(4)}
_lanes_by_name: Final[dict[str, int]] = {}


def lanes_of(name: str, count: int) -> int:
    """The packed lanes of a swizzle on a vector of `count`, or -1."""
    lanes = _lanes_by_name.get(name)
    if lanes is None:
        if len(name) > 4 or (name.strip("xyzw") and name.strip("rgba")):
            return -1
        lanes = _lanes_by_name[name] = ops.pack_lanes([SWIZZLES[letter] for letter in name])
    for position in range(len(name)):
        if ops.lane(lanes, position) >= count:
            return -1
    return lanes


def as_swizzle_view(checker: Checker, target: Expression) -> Expression:
    """For the target of an assignment that goes through swizzles, a reference one step from their vector.

    Any other target is given back as it is.
    """
    steps: list[Member | Index] = []
    base = target
    while not base.is_reference and isinstance(base, (Member, Index)):
        steps.append(base)
        base = base.base
    if not base.is_reference or not isinstance(base.type, Vector):
        return target
    checker.require("swizzle_assignment", target, "assigning to a swizzle")
    lanes = list(range(base.type.count))
    for step in reversed(steps):
        if isinstance(step, Member):
            lanes = [lanes[ops.lane(step.index, position)] for position in range(len(step.name))]
    view: Expression
    if isinstance(target, Index):
        table = Literal(target.start, target.end, composite(vector(U32, len(lanes)), [u32(lane) for lane in lanes]))
        lane = Index(table, target.index, target.end)
        lane.type, lane.stage = U32, target.index.stage
        view = Index(base, lane, target.end)
        if isinstance(base.root, Valued):
            base.root.in_memory = True
    else:
        view = member = Member(base, "", target.start, target.end)
        member.index, member.is_swizzle = ops.pack_lanes(lanes), len(lanes) > 1
    view.type, view.root, view.stage, view.is_reference = target.type, base.root, base.stage, True
    if not isinstance(target, Index) and len(set(lanes)) < len(lanes):
        view.type = POISON
        checker.error(
            target, "not-assignable", f"{checker.text(target)} cannot be assigned", "it names a component twice"
        )
    return view
