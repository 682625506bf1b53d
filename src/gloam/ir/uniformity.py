"""Finds the barriers, derivatives and subgroup operations that only some of the invocations may reach.

WGSL has an analysis of its own, which its specification fixes. This one is for the other languages, and reports less:
it follows only what comes from an input or an operation that differs between invocations. Memory that they share
holds the same for all that read it at one place, since anything else is a data race.

A variation has a bit for each part of a value that may differ. A divergence is the span of the branch that sent
invocations different ways, or NOWHERE while they are together.
"""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.textures import WITH_DDX, WITH_LEVEL
from gloam.core.types import FUNCTION, PRIVATE, AddressSpace, Pointer, Value, Vector
from gloam.ir.module import Block, Call, Construct, EntryPoint, Function, Instruction, Parameter, Varying, jump_target
from gloam.ir.raw import Raw
from gloam.ir.reach import functions_reached, instructions_in
from gloam.source.files import NOWHERE
from gloam.source.limits import MAX_EXPRESSION_DEPTH

BARRIER: Final = "barrier"
DERIVATIVE: Final = "derivative"
SUBGROUP: Final = "subgroup operation"

EVERY_PART: Final = -1
PARTS: Final = 32  # Later parts share the last bit.
WORKGROUP_SCOPE: Final = 2  # As SPIR-V numbers it.

_COLLECTIVES: Final = {
    **dict.fromkeys([ops.BARRIER, ops.UNIFORM_LOAD], BARRIER),
    **dict.fromkeys([ops.DERIVATIVE_X, ops.DERIVATIVE_Y, ops.DERIVATIVE_WIDTH, ops.TEXTURE_SAMPLE], DERIVATIVE),
    **{op: SUBGROUP for op in ops.ALL if op.name.startswith(("subgroup", "quad"))},
}
_UPDATES: Final = frozenset([op for op in ops.ALL if op.name.startswith("atomic") and op is not ops.ATOMIC_LOAD])
_BY_LANE: Final = frozenset([op for op in ops.ALL if op.integer or op.real or op.bits] + [ops.CONVERT, ops.SELECT])
_FROM_A_LANE: Final = frozenset([op for op in ops.ALL if op.name.startswith(("subgroup_shuffle", "quad"))])
_UNIFORM_INPUTS: Final = ("workgroup_id", "num_workgroups", "num_subgroups", "subgroup_size", "front_facing")


class Divergent:
    """A collective operation of this `kind`, and the branch on which invocations part before it."""

    def __init__(self, kind: str, span: int, branch: int) -> None:
        self.kind = kind
        self.span = span
        self.branch = branch


def divergent_collectives(entry: EntryPoint, excused: set[Instruction]) -> list[Divergent]:
    """The returns that are `excused` are taken not to part the invocations."""
    functions = functions_reached([entry.function])
    kinds = {_collective(each) for function in functions for each in instructions_in(function.body)}
    found: list[Divergent] = []
    for kind in [each for each in (BARRIER, DERIVATIVE, SUBGROUP) if each in kinds]:
        variations = [0] * len(entry.function.body.parameters)
        for varying in entry.inputs:
            variation = _of_input(entry, varying, kind)
            variations[varying.parameter] |= variation if varying.member < 0 else _in_part(varying.member, variation)
        search = Search(kind, excused)
        search.outcome(entry.function, variations, [0] * len(variations), NOWHERE)
        found += search.found.values()
    return found


def _collective(instruction: Instruction) -> str:
    op, immediate = instruction.op, instruction.immediate
    if isinstance(instruction, Raw) and instruction.form.name == "OpControlBarrier":
        scope = instruction.form.words[0]
        return BARRIER if isinstance(scope, Constant) and scope.integer == WORKGROUP_SCOPE else SUBGROUP
    if op is ops.TEXTURE_SAMPLE and immediate & (WITH_LEVEL | WITH_DDX):
        return ""
    return "" if op is ops.BARRIER and immediate & ops.WITHOUT_WAITING else _COLLECTIVES.get(op, "")


def _of_input(entry: EntryPoint, varying: Varying, kind: str) -> int:
    name = varying.builtin
    if name in _UNIFORM_INPUTS or varying.interpolation == "flat" or (name == "subgroup_id" and kind == SUBGROUP):
        return 0
    if name not in ("global_invocation_id", "local_invocation_id", "local_invocation_index"):
        return EVERY_PART
    sizes = [size.integer if isinstance(size, Constant) else 0 for size in entry.workgroup_size]
    axes = sum([1 << axis for axis, size in enumerate(sizes) if size != 1])
    return axes if varying.type.count else _throughout(axes)


def _throughout(variation: int) -> int:
    return EVERY_PART if variation else 0


def _in_part(index: int, variation: int) -> int:
    return 1 << min(index, PARTS) if variation else 0


class Outcome:
    """The variations of a function's result, and of what each of its parameters points to when it returns."""

    def __init__(self, result: int, targets: list[int]) -> None:
        self.result = result
        self.targets = targets


class Search:
    """For one kind of collective. A function is walked once for each way in which its arguments vary."""

    def __init__(self, kind: str, excused: set[Instruction]) -> None:
        self.kind = kind
        self.excused = excused
        self.found: dict[int, Divergent] = {}
        self.private: set[Value] = set()  # The private variables that vary.
        self.outcomes: dict[object, Outcome] = {}
        self.depth = 0

    def outcome(self, function: Function, arguments: list[int], targets: list[int], divergence: int) -> Outcome:
        key = function, tuple(arguments + targets), divergence != NOWHERE, len(self.private)
        if self.depth > MAX_EXPRESSION_DEPTH:  # A chain of calls can be longer than the stack allows.
            return Outcome(0, targets)
        if key not in self.outcomes:
            walk, parameters = Walk(self, function), function.body.parameters
            for parameter, argument, target in zip(parameters, arguments, targets, strict=True):
                walk.variations[parameter.id], walk.memory[parameter] = argument, target
            walk.block(function.body, divergence)
            self.outcomes[key] = Outcome(walk.result, [walk.memory[parameter] for parameter in parameters])
        return self.outcomes[key]


class Walk:
    """Through one function. `memory` has the variation of what each variable or pointer parameter holds."""

    def __init__(self, search: Search, function: Function) -> None:
        self.search = search
        self.variations = [0] * function.value_count
        self.memory: dict[Value, int] = {}
        self.result = 0
        self.around: list[Construct] = []
        self.loop_heads: dict[Construct, dict[Value, int]] = {}
        self.changes = 0

    def of(self, value: Value) -> int:
        return self.variations[value.id] if value.id >= 0 else 0

    def block(self, block: Block, divergence: int) -> dict[ops.Op, int]:
        """Gives the divergence under which each kind of jump leaves the block, for those that only some may take."""
        escapes: dict[ops.Op, int] = {}
        overwritten: dict[Value, int] = {}
        self.search.depth += 1
        for instruction in block.instructions:
            op = instruction.op
            if isinstance(instruction, Construct):
                escapes.update(self._construct(instruction, divergence))
            elif op.effect == ops.JUMPS or op is ops.BREAK_IF:
                self._jump(instruction, divergence, escapes)
            elif op is ops.STORE or op is ops.VARIABLE:
                self._store(instruction, divergence, overwritten)
            else:
                if divergence and _collective(instruction) == self.search.kind:
                    self.search.found[instruction.span] = Divergent(self.search.kind, instruction.span, divergence)
                self.variations[instruction.id] = self._computed(instruction, divergence)
            if escapes and not divergence:
                divergence = min(escapes.values())
        self.search.depth -= 1
        for root, variation in overwritten.items():  # Other paths than this one go on from here too.
            self.memory[root] |= variation
        return escapes

    def _construct(self, construct: Construct, divergence: int) -> dict[ops.Op, int]:
        self.around.append(construct)
        escapes: dict[ops.Op, int] = {}
        if construct.op is ops.LOOP:
            escapes = self._loop(construct, divergence)
        else:
            for block in construct.blocks:
                escapes.update(self.block(block, divergence or (self.of(construct.operands[0]) and construct.span)))
        escapes.pop(ops.YIELD if construct.op is ops.IF else ops.BREAK, NOWHERE)
        self.around.pop()
        return escapes

    def _loop(self, loop: Construct, divergence: int) -> dict[ops.Op, int]:
        """It goes round until nothing more is learnt. Those that leave in one pass are missing from all the next."""
        body, continuing = loop.blocks
        head = self.loop_heads.setdefault(loop, {})
        self._give(body.parameters, loop.operands, NOWHERE)
        while True:
            for root, variation in head.items():
                self.memory[root] |= variation
            head.update(self.memory)
            changes, private = self.changes, len(self.search.private)
            escapes = self.block(body, divergence)
            escapes.pop(ops.CONTINUE, NOWHERE)
            escapes.update(self.block(continuing, divergence or min(escapes.values(), default=NOWHERE)))
            escapes.pop(ops.REPEAT, NOWHERE)
            if escapes and not divergence:
                divergence = min(escapes.values())
            elif changes == self.changes and private == len(self.search.private) and head == self.memory:
                return escapes

    def _jump(self, jump: Instruction, divergence: int, escapes: dict[ops.Op, int]) -> None:
        op, operands = jump.op, jump.operands
        if op is ops.UNREACHABLE or op is ops.KILL or jump in self.search.excused:
            return
        if op is ops.BREAK_IF:
            op, divergence = ops.BREAK, divergence or (self.of(operands[-1]) and jump.span)
        if op is ops.RETURN:
            self.result |= EVERY_PART if divergence else self.of(operands[0]) if operands else 0
        else:
            self._give(jump_target(op, self.around), operands, divergence)
        if divergence:
            escapes[op] = divergence

    def _give(self, parameters: list[Parameter], values: list[Value], divergence: int) -> None:
        for parameter, value in zip(parameters, values, strict=False):
            variation = self.of(parameter) | (EVERY_PART if divergence else self.of(value))
            self.changes += int(variation != self.of(parameter))
            self.variations[parameter.id] = variation

    def _store(self, instruction: Instruction, divergence: int, overwritten: dict[Value, int]) -> None:
        pointer = instruction if instruction.op is ops.VARIABLE else instruction.operands[0]
        variation = EVERY_PART if divergence else self.of(instruction.operands[-1])
        if pointer is instruction or (pointer in self.memory and _is_in(pointer, FUNCTION)):
            overwritten[pointer] = overwritten.get(pointer, 0) | self.memory.get(pointer, 0)
            self.memory[pointer] = variation
        else:
            self._write(pointer, variation)

    def _write(self, pointer: Value, variation: int) -> None:
        root, parts = _root_of(pointer)
        variation = parts if self.of(pointer) or (variation and root is not pointer) else variation
        if root in self.memory and (_is_in(root, FUNCTION) or _is_in(root, PRIVATE)):
            self.memory[root] |= variation
        elif _is_in(root, PRIVATE) and variation:
            self.search.private.add(root)

    def _read(self, pointer: Value) -> int:
        root, parts = _root_of(pointer)
        if self.of(pointer) or root in self.search.private:
            return EVERY_PART
        held = self.memory.get(root, 0)
        return held if root is pointer else _throughout(held & parts)

    def _call(self, call: Call, divergence: int) -> int:
        operands = call.operands
        targets = [self._read(each) if isinstance(each.type, Pointer) else 0 for each in operands]
        outcome = self.search.outcome(call.callee, [self.of(each) for each in operands], targets, divergence)
        for operand, before, after in zip(operands, targets, outcome.targets, strict=True):
            if after != before:
                self._write(operand, after)
        return outcome.result

    def _computed(self, instruction: Instruction, divergence: int) -> int:
        op, operands = instruction.op, instruction.operands
        if isinstance(instruction, Call):
            return self._call(instruction, divergence)
        if op is ops.LOAD:
            return self._read(operands[0])
        if op is ops.UNIFORM_LOAD or op in _UPDATES:
            return EVERY_PART if op in _UPDATES else 0
        given = [self.of(each) for each in operands]
        if _COLLECTIVES.get(op) == SUBGROUP and op not in _FROM_A_LANE:
            is_scan = op is ops.SUBGROUP_ELECT or instruction.immediate != 0
            return EVERY_PART if is_scan or self.search.kind != SUBGROUP else 0
        if not any(given):
            return 0
        if op is ops.EXTRACT:
            return _throughout(given[0] & _in_part(instruction.immediate, EVERY_PART))
        if op is ops.INSERT:
            return given[0] | _in_part(instruction.immediate, given[1])
        if op is ops.SWIZZLE and len(operands) == 1:
            given = [given[0] >> ops.lane(instruction.immediate, at) & 1 for at in range(instruction.type.count)]
        elif op is not ops.CONSTRUCT or len(operands) != instruction.type.count:
            is_by_lane = op in _BY_LANE and isinstance(instruction.type, Vector)
            return _union(given) if is_by_lane else EVERY_PART
        return _union([_in_part(index, each) for index, each in enumerate(given)])


def _union(variations: list[int]) -> int:
    union = 0
    for variation in variations:
        union |= variation
    return union


def _is_in(pointer: Value, space: AddressSpace) -> bool:
    type = pointer.type
    return isinstance(type, Pointer) and type.space is space


def _root_of(pointer: Value) -> tuple[Value, int]:
    """The variable or the parameter that a pointer comes from, and the parts of it that it may lie in."""
    parts = EVERY_PART
    while isinstance(pointer, Instruction) and pointer.op is ops.ACCESS:
        index = pointer.operands[1]
        parts = _in_part(max(index.integer, 0), EVERY_PART) if isinstance(index, Constant) else EVERY_PART
        pointer = pointer.operands[0]
    return pointer, parts
