"""Follows the labels and branches of inline SPIR-V, and builds the constructs that its merge instructions declare.

A phi becomes a variable, which each of its parents sets before it branches.
"""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.types import BOOL, VOID, Scalar, Value
from gloam.front.python.asm.instructions import carry_out, deliver
from gloam.front.python.asm.reading import INFERRED, Line, Number
from gloam.front.python.asm.scope import Scope, constant, wrong
from gloam.front.python.faults import Fault
from gloam.front.python.stage_values import discard
from gloam.ir.flow import Place
from gloam.ir.module import PREFER_BRANCHES, PREFER_FLAT
from gloam.source.report import did_you_mean
from gloam.spirv import grammar, op

BRANCHES: Final = grammar.opcodes("Branch BranchConditional Switch")
TERMINATORS: Final = BRANCHES | grammar.opcodes("Return ReturnValue Kill TerminateInvocation Unreachable")
UNSTRUCTURED: Final = "a branch goes forward, or to the merge block or continue target of the construct that it is in"


class Basic:
    """A basic block. Only the last can lack a `terminator`, and it leads to the Python that follows."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.lines: list[Line] = []
        self.merge: Line | None = None
        self.terminator: Line | None = None


class Open:
    """A construct that is being built."""

    def __init__(self, kind: ops.Op, header: str, merge: Line) -> None:
        self.kind = kind
        self.header = header
        self.merge = merge.ids[0]
        self.continuing = merge.ids[1] if kind is ops.LOOP else ""
        self.is_continuing = False


def _split(scope: Scope, lines: list[Line]) -> list[Basic]:
    blocks = [Basic("")]
    for line in lines:
        block, scope.builder.span = blocks[-1], line.span
        if line.opcode == op.Label:
            if block.terminator is None and block.label:
                raise wrong(f"the block `{block.label}` does not end in a branch")
            if block.terminator is None:  # What comes before the first label runs into it.
                block.terminator = Line(grammar.CORE.by_name()["OpBranch"], [line.result], line.span)
            blocks.append(Basic(line.result))
        elif block.terminator is not None:
            raise wrong(f"{block.terminator.name} ends its block, so a label must follow it")
        elif line.opcode in TERMINATORS:
            block.terminator = line
        elif block.merge is not None:
            raise wrong(f"a branch must follow {block.merge.name}")
        elif line.opcode == op.SelectionMerge or line.opcode == op.LoopMerge:
            block.merge = line
        else:
            block.lines.append(line)
    return blocks


class Flow:
    def __init__(self, scope: Scope, lines: list[Line]) -> None:
        self.scope = scope
        self.builder = scope.builder
        self.order = _split(scope, lines)
        self.blocks = {block.label: block for block in self.order}
        self.open: list[Open] = []
        self.visited: set[str] = set()
        self.phis: dict[Line, Place] = {}
        homes = {line.result: block for block in self.order for line in block.lines}
        for block in self.order:
            for line in [*block.lines, *([block.terminator] if block.terminator else [])]:
                for id in line.ids:
                    if id in homes and (homes[id] is not block or line.opcode == op.Phi):
                        scope.homes[id] = None

    def run(self) -> None:
        self._follow(self.order[0].label)

    def _follow(self, label: str | None) -> None:
        """Builds the blocks from a label on, up to a branch that leaves the innermost construct."""
        while label is not None:
            if label in self.visited:
                raise wrong(f"this reaches `{label}` a second time", UNSTRUCTURED)
            self.visited.add(label)
            block = self.blocks[label]
            is_loop = block.merge is not None and block.merge.opcode == op.LoopMerge
            label = self._loop(block) if is_loop else self._block(block)

    def _loop(self, header: Basic) -> str | None:
        assert header.merge is not None
        loop = self._begin(ops.LOOP, header.label, header.merge)
        self.builder.begin_loop([], header.merge.words[0] & (PREFER_FLAT | PREFER_BRANCHES))
        self._follow(self._block(header))
        self.builder.begin_continuing()
        loop.is_continuing = True
        if loop.continuing != header.label and self.builder.reachable:
            self._follow(loop.continuing)
        return self._end()

    def _begin(self, kind: ops.Op, header: str, merge: Line) -> Open:
        self.builder.span = merge.span
        self.scope.body.check_nesting()
        for label in merge.ids:
            self._require(label)
        self.open.append(Open(kind, header, merge))
        return self.open[-1]

    def _end(self) -> str | None:
        self.builder.end()
        merge = self.open.pop().merge
        return self._go_to(merge) if self.builder.reachable else None

    def _require(self, label: str) -> None:
        if label not in self.blocks:
            raise Fault("unknown-name", f"there is no label `{label}`", did_you_mean(label, self.blocks))

    def _block(self, block: Basic) -> str | None:
        for each in block.lines:
            if each.opcode == op.Phi:
                self._phi(each)
            else:
                carry_out(self.scope, each)
        line = block.terminator
        if line is None:
            if self.open:
                raise wrong("the text ends inside a construct", "end it with the merge block")
            return None
        self.builder.span = line.span
        if line.opcode not in BRANCHES:
            self._leave(line)
            return None
        targets = line.ids if line.opcode == op.Branch else line.ids[1:]
        for target in dict.fromkeys(targets):
            self._require(target)
            self._feed_phis(block, self.blocks[target])
        self.builder.span = line.span
        if line.opcode == op.Branch:
            return self._go_to(targets[0])
        selector = self.scope.value(line.ids[0])
        if line.opcode == op.Switch:
            return self._switch(block, line, selector)
        if selector is None or selector.type is not BOOL:
            raise wrong(f"the condition `{line.ids[0]}` is not a bool")
        return self._conditional(block, selector, targets[0], targets[1])

    def _phi(self, line: Line) -> None:
        self.builder.span = line.span
        if line not in self.phis:
            raise wrong("OpPhi stands in a block that nothing branches to")
        deliver(self.scope, line, self.builder.read(self.phis[line]))

    def _feed_phis(self, parent: Basic, block: Basic) -> None:
        for line in [each for each in block.lines if each.opcode == op.Phi]:
            self.builder.span = line.span
            declared = None if line.type == INFERRED else self.scope.type(line.type)
            by_parent = dict(zip(line.ids[1::2], line.ids[::2], strict=True))
            if parent.label not in by_parent:
                named = f"`{parent.label}`" if parent.label else "the first block, which needs a label"
                raise wrong(f"OpPhi has no value for {named}")
            value = self.scope.value(by_parent[parent.label], declared)
            if value is None or not value.type.is_constructible:
                raise wrong(f"OpPhi can only choose between values, and `{by_parent[parent.label]}` is not one")
            if line not in self.phis:
                self.phis[line] = self.scope.body.memory(line.result[1:], declared or value.type)
            if value.type is not self.phis[line].type:
                raise wrong(f"OpPhi is of {self.phis[line].type.name}, but is given {value.type.name}")
            self.builder.write(self.phis[line], value)

    def _leaves(self, label: str) -> bool:
        return any(label in (each.merge, each.continuing) or label == each.header for each in self.open)

    def _go_to(self, label: str) -> str | None:
        """The label, unless the branch to it leaves a construct."""
        if not self._leaves(label):
            return label
        innermost = self.open[-1]
        if label == (
            innermost.header if innermost.is_continuing else innermost.merge if innermost.kind is ops.IF else ""
        ):
            return None
        breakable = [each for each in self.open if each.kind is not ops.IF][-1:]
        loop = [each for each in self.open if each.kind is ops.LOOP][-1:]
        if breakable and label == breakable[0].merge and not breakable[0].is_continuing:
            self.builder.break_()
        elif loop and label == loop[0].continuing and not loop[0].is_continuing:
            self.builder.continue_()
        else:
            raise wrong(f"this cannot branch to `{label}`", UNSTRUCTURED)
        return None

    def _conditional(self, block: Basic, test: Value, if_true: str, if_false: str) -> str | None:
        builder, merge = self.builder, block.merge
        if (
            self.open
            and self.open[-1].is_continuing
            and {if_true, if_false} == {self.open[-1].header, self.open[-1].merge}
        ):
            builder.break_if(test if if_true == self.open[-1].merge else builder.emit(ops.NOT, BOOL, [test]))
            return None
        selection = merge if merge is not None and merge.opcode == op.SelectionMerge else None
        if selection is not None:
            self._begin(ops.IF, "", selection)
        elif not self._leaves(if_true) and not self._leaves(if_false):
            raise wrong("this branch needs an OpSelectionMerge before it")
        self.scope.body.check_nesting()
        builder.begin_if(test, selection.words[0] & (PREFER_FLAT | PREFER_BRANCHES) if selection else 0)
        self._follow(self._go_to(if_true))
        builder.begin_else()
        self._follow(self._go_to(if_false))
        if selection is not None:
            return self._end()
        builder.end()
        return None

    def _switch(self, block: Basic, line: Line, selector: Value | None) -> str | None:
        """A case that falls through has the next one copied into it."""
        if selector is None or not isinstance(selector.type, Scalar) or not selector.type.is_integer:
            raise wrong(f"the selector `{line.ids[0]}` is not an integer")
        if block.merge is None or block.merge.opcode != op.SelectionMerge:
            raise wrong("OpSwitch needs an OpSelectionMerge before it")
        numbers = [constant(each, selector.type).integer for each in line.operands if isinstance(each, Number)]
        if len(set(numbers)) < len(numbers):
            raise wrong("OpSwitch has a case twice")
        self._begin(ops.SWITCH, "", block.merge)
        self.builder.begin_switch(selector)
        before = self.visited
        for label in dict.fromkeys(line.ids[1:]):
            cases = [number for number, target in zip(numbers, line.ids[2:], strict=True) if target == label]
            self.builder.begin_case(cases, label == line.ids[1])
            self.visited = set(before)
            self._follow(self._go_to(label))
        return self._end()

    def _leave(self, line: Line) -> None:
        body, builder = self.scope.body, self.builder
        if any(each.is_continuing for each in self.open):
            raise wrong(f"{line.name} cannot stand in the continue construct of a loop")
        if line.opcode == op.Return or line.opcode == op.ReturnValue:
            value = self.scope.value(line.ids[0], body.result) if line.ids else None
            given = VOID if value is None else value.type
            if given is not (body.result or given) or (line.ids and value is None):
                raise wrong(f"`{body.definition.name}` returns {body.result}, but this returns {given.name}")
            body.result = given
            builder.return_(value)
            return
        if line.opcode != op.Unreachable:
            discard(body)
        body.leave()
