"""What the uniformity analysis knows about built-ins, and how it explains a failure."""

from __future__ import annotations

from collections.abc import Set
from typing import Final

from gloam.core import ops
from gloam.core.textures import Texture
from gloam.core.types import READ_WRITE
from gloam.front import builtins
from gloam.front.builtins import Builtin
from gloam.front.wgsl import tree
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.uniformity_graph import Node
from gloam.ir.module import COMPUTE, Varying
from gloam.source.diagnostic import ERROR

# The sets of invocations that may have to agree, as bits.
WHOLE: Final = 1  # A workgroup, or a draw.
SUBGROUP: Final = 2

UNIFORM_DISTANCE: Final = (ops.SUBGROUP_SHUFFLE_UP, ops.SUBGROUP_SHUFFLE_DOWN, ops.SUBGROUP_SHUFFLE_XOR)
MAX_STEPS_SHOWN: Final = 6


def scope_of(builtin: Builtin, features: Set[str]) -> int:
    return SUBGROUP if builtin.collective >= builtins.SUBGROUP_WIDE and "subgroup_uniformity" in features else WHOLE


def is_uniform_input(varying: Varying, stage: str, scope: int) -> bool:
    name = varying.builtin
    if name == "subgroup_id":
        return scope == SUBGROUP
    if name == "subgroup_size":
        return stage == COMPUTE
    return name in ("workgroup_id", "num_workgroups", "num_subgroups")


def varies(call: tree.Call, builtin: Builtin, scope: int) -> bool:
    """Whether a built-in's result may differ between invocations that give it equal arguments."""
    if builtin.op is ops.TEXTURE_LOAD:
        texture = call.arguments[0].type
        return isinstance(texture, Texture) and texture.access == READ_WRITE
    if builtin.collective == builtins.SUBGROUP_WIDE:
        return scope != SUBGROUP
    return builtin.is_atomic or builtin.collective > builtins.SYNCHRONIZES


class Requirement:
    """`node` must be uniform for the call `site`, because that is or leads to the call of a built-in, `cause`."""

    def __init__(self, node: Node, site: tree.Call, cause: tree.Call, argument: tree.Expression | None) -> None:
        self.node = node
        self.site = site
        self.cause = cause
        self.argument = argument  # None where it is control flow that must be uniform.


def report(checker: Checker, requirement: Requirement, steps: dict[Node, Node]) -> None:
    site, cause, argument = requirement.site, requirement.cause, requirement.argument
    if cause.severity != ERROR and not checker.reporter.takes_warnings():
        return
    name, cause_name = site.callee.symbol.name, cause.callee.symbol.name
    message = (
        f"`{name}` must be called in uniform control flow"
        if argument is None
        else f"this argument of `{name}` must be uniform"
    )
    found = checker.reporter.report(cause.severity, (argument or site.callee).span, "uniformity", message)
    if site is not cause:
        found.note(f"`{name}` leads to this call of `{cause_name}`", checker.place(cause.callee))
    chain = [requirement.node]
    while not chain[-1].is_non_uniform and len(chain) < 10_000:
        chain.append(steps[chain[-1]])
    shown = [node for node in chain if node.at is not None]
    for node in shown[: MAX_STEPS_SHOWN - 1] + shown[MAX_STEPS_SHOWN - 1 :][-1:]:
        assert node.at is not None
        found.note(_step(checker, node, node.at), checker.place(node.at))
    assert cause.resolution is not None
    collective = cause.resolution.builtin.collective
    advice = (
        "move the call out of the branch or loop, or make the condition uniform"
        if argument is None
        else "compute it from uniform values"
    )
    if collective == builtins.DIFFERENTIATES:
        found.help(f"{advice}; or allow it with `diagnostic(off, derivative_uniformity);`")
    else:
        found.help(advice + (", as `workgroupUniformLoad` can" if collective == builtins.SYNCHRONIZES else ""))


def _step(checker: Checker, node: Node, at: tree.Node) -> str:
    if not node.is_non_uniform:
        if isinstance(at, tree.Expression):
            return "control flow depends on this"
        return f"`{at.name}` gets its value here" if isinstance(at, tree.Declaration) else "the value is assigned here"
    if isinstance(at, tree.Call):
        return f"what `{at.callee.symbol.name}` gives may differ between invocations"
    if isinstance(at, tree.Expression) and at.root is not None:
        return f"`{at.root.name}` is writable {at.root.space.name} memory, so invocations may read different values"
    return f"the input {checker.text(at)} differs between invocations"
