"""Structured control flow, in linear time.

The graph here has an edge from each header to its merge block and continue target. One walk of its dominator tree puts
each block in its innermost construct; after that, an edge can be judged by its two ends alone.
"""

from typing import Final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from gloam.spirv import op
from gloam.spirv.validator.dominance import Dominators
from gloam.spirv.validator.flow import block_name, graph_of, label_of, merge_labels, roots, target_labels
from gloam.spirv.validator.model import Block, Instruction
from gloam.spirv.validator.module import NO_GRAPH, Module

CODE: Final = "structured-control-flow"
BODY: Final = 0
SELECTION: Final = 1
SWITCH: Final = 2
LOOP: Final = 3
CONTINUE: Final = 4
KIND_NAMES: Final = ["function", "selection", "switch", "loop", "continue construct"]


class Construct:
    """Blocks are given by their index, and 0 is none. A continue construct lies beside its loop, not in it."""

    def __init__(self, kind: i64, header: i64, merge: i64, continuing: i64, parent: "Construct | None") -> None:
        self.kind = kind
        self.header = header
        self.merge = merge
        self.continuing = continuing
        self.depth: i64 = 0 if parent is None else parent.depth + 1
        self.is_continuing: bool = kind == CONTINUE or (parent is not None and parent.is_continuing)
        self.latch: i64 = 0  # The block that branches back to a loop's header.
        # The ways out besides its own merge block: those of the nearest loop, and of the nearest switch within that.
        self.loop_merge: i64 = merge if kind == LOOP else 0
        self.loop_continue: i64 = continuing if kind == LOOP else 0
        self.switch_merge: i64 = merge if kind == SWITCH else 0
        if parent is not None and kind in (SELECTION, SWITCH):
            self.loop_merge, self.loop_continue = parent.loop_merge, parent.loop_continue
            self.switch_merge = self.switch_merge or parent.switch_merge

    def may_exit_to(self, block: i64) -> bool:
        own = block == self.merge and self.kind != CONTINUE
        return own or block == self.loop_merge or block == self.loop_continue or block == self.switch_merge


class Checker:
    def __init__(self, module: Module) -> None:
        self.module = module
        size = len(module.blocks)
        body = Construct(BODY, 0, 0, 0, None)
        self.home = vec[Construct]([body] * size)  # The innermost construct of a block, apart from one that it heads.
        self.inner = vec[Construct]([body] * size)  # The construct that it heads, or else its home.
        self.case = vec[i64]([0] * size)  # For a block whose home is a switch, the first block of its case.
        self.falls_to: dict[int, int] = {}  # By case.
        self.is_expected = vec[bool]([False] * size)  # A merge instruction or an earlier branch has named the block.
        self.headers: list[Construct] = []
        self.successors = graph_of(module)

    def fail(self, instruction: Instruction, message: str, help: str = "") -> None:
        """Reports only a function's first error, since it confuses all that follows."""
        if not instruction.function.is_tangled:
            self.module.error(instruction, CODE, message, "", help)
            instruction.function.is_tangled = True

    def name(self, block: i64) -> str:
        return block_name(self.module, block)

    def title(self, construct: Construct) -> str:
        first = construct.continuing if construct.kind == CONTINUE else construct.header
        return f"the {KIND_NAMES[construct.kind]} at {self.name(first)}"

    def targets(self, ids: vec[i64]) -> vec[i64]:
        return vec[i64]([self.module.find(id).block.index for id in ids], capacity=len(ids) + 2)

    def add_merge_edges(self) -> None:
        module = self.module
        merged_by = vec[i64]([0] * len(module.blocks))
        for block in module.blocks:
            merge = module.instructions[block.merge]
            if not block.merge or merge.function.is_tangled:
                continue
            targets = self.targets(merge_labels(merge))
            if merged_by[targets[0]]:
                self.fail(
                    merge, f"{self.name(targets[0])} is already the merge block of {self.name(merged_by[targets[0]])}"
                )
            elif merge.opcode == op.LoopMerge and targets[0] in (block.index, targets[1]):
                self.fail(merge, "a loop's merge block must differ from its header and its continue target")
            merged_by[targets[0]] = block.index
            self.successors[block.index] = extend(targets, block.successors)
        self.successors[0] = roots(module)

    def check(self) -> None:
        tree = Dominators(self.successors)
        order = tree.order[1:]
        for index in order:
            self.place(self.module.blocks[index], tree)
        for index in order:
            block = self.module.blocks[index]
            branch = self.module.instructions[block.terminator]
            self.check_branch(block, branch)
            for target in block.successors:
                if tree.is_back_edge(block.index, target):
                    self.check_back_edge(block, branch, target)
                else:
                    self.check_edge(block.index, branch, target)
        if len(tree.order) < len(self.successors):
            self.check_unreachable(tree)
        for construct in self.headers:
            block = self.module.blocks[construct.header]
            if construct.kind == LOOP and not construct.latch:
                message = f"nothing branches back to the header of {self.title(construct)}"
                self.fail(self.module.instructions[block.merge], message)
            elif construct.kind == SWITCH:
                self.check_cases(construct, self.module.instructions[block.terminator], tree)

    def check_unreachable(self, tree: Dominators) -> None:
        """Little is asked of dead code, but its cycles must still be loops."""
        module = self.module
        dead = [each for each in module.blocks[1:] if not tree.reaches(each.index)]
        dead = [each for each in dead if not label_of(module, each.index).function.is_tangled]
        entered = {target for block in dead for target in self.successors[block.index]}
        for block in sorted(dead, key=lambda each: each.index in entered):
            self.successors[0] = append(self.successors[0], block.index)
        whole = Dominators(self.successors)
        for block in dead:
            merge = module.instructions[block.merge]
            if merge.opcode == op.LoopMerge and tree.reaches(self.successors[block.index][1]):
                self.fail(merge, "this loop is never entered, but its continue target is")
            for target in block.successors:
                is_header = module.instructions[module.blocks[target].merge].opcode == op.LoopMerge
                if whole.is_back_edge(block.index, target) and not is_header:
                    self.fail_back_edge(module.instructions[block.terminator], target)

    def fail_back_edge(self, branch: Instruction, target: i64) -> None:
        self.fail(branch, f"this branches back to {self.name(target)}, which is not a loop header")

    def place(self, block: Block, tree: Dominators) -> None:
        module, index = self.module, block.index
        parent = tree.parents[index]
        home = self.inner[parent]
        case = index if home.kind == SWITCH and home.header == parent else self.case[parent]
        if home.header == parent and home.kind != CONTINUE and index in (home.merge, home.continuing):
            outer, case = self.home[parent], self.case[parent]
            home = outer if index == home.merge else Construct(CONTINUE, parent, home.merge, index, outer)
        self.home[index] = self.inner[index] = home
        self.case[index] = case
        limit = module.options.max_control_flow_nesting_depth
        if int(home.depth) > limit and module.dominators.reaches(index):
            message = f"control flow nests deeper than the limit of {limit}"
            self.fail(label_of(module, index), message, "--max-control-flow-nesting-depth raises the limit")
        if block.merge:
            merge = module.instructions[block.merge]
            is_loop = merge.opcode == op.LoopMerge
            is_switch = module.instructions[block.terminator].opcode == op.Switch
            kind = LOOP if is_loop else SWITCH if is_switch else SELECTION
            targets = self.successors[index]
            construct = self.inner[index] = Construct(kind, index, targets[0], targets[1] if is_loop else 0, home)
            self.headers.append(construct)
            if construct.merge == index or not tree.dominates(index, construct.merge):
                self.fail(
                    merge,
                    f"the merge block {self.name(construct.merge)} can be reached without {self.title(construct)}",
                )
            elif is_loop and not tree.dominates(index, construct.continuing):
                message = f"the continue target {self.name(construct.continuing)} can be reached from outside its loop"
                self.fail(merge, message)

    def check_branch(self, block: Block, branch: Instruction) -> None:
        """A branch that makes two new paths needs a merge instruction."""
        construct = self.inner[block.index]
        if block.merge:
            self.is_expected[construct.merge] = self.is_expected[construct.continuing] = True
        if branch.opcode == op.BranchConditional or branch.opcode == op.Switch:
            fresh = 0
            for target in block.successors:
                fresh += not self.is_expected[target]
                self.is_expected[target] = True
            if (fresh > 1 or branch.opcode == op.Switch) and (not block.merge or construct.kind == LOOP):
                self.fail(branch, "this branch starts a selection, so it needs an OpSelectionMerge before it")
        elif not len(block.successors) and construct.is_continuing:
            self.fail(branch, "every path through a continue construct must lead back to the header of its loop")

    def check_back_edge(self, block: Block, branch: Instruction, target: i64) -> None:
        loop, within = self.inner[target], self.inner[block.index]
        if loop.kind != LOOP or loop.header != target:
            self.fail_back_edge(branch, target)
            return
        if loop.continuing == target:
            is_latch = block.index == target
        else:
            is_latch = within.kind == CONTINUE and within.header == target
        if not is_latch:
            self.fail(branch, f"only the end of its continue construct may branch back to {self.title(loop)}")
        elif loop.latch:
            self.fail(branch, f"{self.name(loop.latch)} already branches back to {self.title(loop)}")
        elif any(each != target and each != loop.merge for each in block.successors):
            self.fail(branch, f"the last block of {self.title(loop)} may only branch to its header and its merge block")
        loop.latch = block.index

    def check_edge(self, source: i64, branch: Instruction, target: i64) -> None:
        within = self.inner[source]
        if self.home[target] is within:
            if within.kind == SWITCH and source != within.header and self.case[source] != self.case[target]:
                real = self.module.dominators
                if real.reaches(source) or not real.reaches(self.case[source]):
                    self.fall_through(self.case[source], branch, target)
        elif (
            within.kind == CONTINUE
            and target == within.merge
            and within.header in self.module.blocks[source].successors
        ):
            return
        elif not within.may_exit_to(target):
            if within.depth and self.home[target].depth <= within.depth:
                self.fail(
                    branch, f"the branch to {self.name(target)} is not a structured exit from {self.title(within)}"
                )
            else:
                self.fail(branch, f"the branch to {self.name(target)} enters {self.title(self.home[target])} midway")

    def fall_through(self, case: i64, branch: Instruction, target: i64) -> None:
        header = self.home[target].header
        if self.case[target] != target or header not in self.module.blocks[target].predecessors:
            self.fail(branch, f"the case {self.name(case)} branches to {self.name(target)}, which starts no case")
        elif self.falls_to.setdefault(case, target) != target:
            self.fail(branch, f"the case {self.name(case)} falls through to two different cases")

    def check_cases(self, switch: Construct, branch: Instruction, tree: Dominators) -> None:
        targets = self.targets(target_labels(self.module, branch))
        default, listed = targets[0], list(targets[1:])
        entered: set[int] = set()
        for case in self.module.blocks[switch.header].successors:
            if not tree.dominates(switch.header, case):
                self.fail(branch, f"the case {self.name(case)} can be reached without this switch")
            if case != switch.merge and case in self.falls_to:
                if self.falls_to[case] in entered:
                    self.fail(branch, f"two cases fall through to {self.name(self.falls_to[case])}")
                entered.add(self.falls_to[case])
        default_is_listed = default in listed
        for case, following in zip(listed, [*listed[1:], 0], strict=False):
            target = self.falls_to.get(case, 0) if case != switch.merge else 0
            if target == default and not default_is_listed:
                target = self.falls_to.get(default, 0)
            if target and following != case and following != target:
                self.fail(
                    branch,
                    f"the case {self.name(case)} falls through to {self.name(target)}, so that must be listed next",
                )


def check_constructs(module: Module) -> None:
    if module.dominators is not NO_GRAPH:
        checker = Checker(module)
        checker.add_merge_edges()
        if module.shader:
            checker.check()
