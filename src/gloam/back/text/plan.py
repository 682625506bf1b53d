"""Chooses which instructions of a function are statements, and which are nested where they are used.

One walk goes backwards, so that all the uses of a value are known when it is reached. A value is nested if it has no
name, has one use in its own block, and would not move past anything that could change it. One that is as short as a
name (`v.x`, `params.scale`) is written again at each use.
"""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.types import BOOL, READ, U32, Array, Pointer, Struct, Value
from gloam.ir.module import Block, Call, Construct, Function, Global, Instruction, is_fusible

MAX_DEPTH: Final = 24
MAKES_POINTER: Final = [op in (ops.ACCESS, ops.BUFFER_VIEW, ops.TEXEL_POINTER) for op in ops.ALL]
_SHORT: Final = "array_length extract swizzle convert bitcast construct negate not".split()
IS_SHORT: Final = [op.name in _SHORT for op in ops.ALL]


class Site:
    """Where a value is needed: in a statement of `block`, or with no block, in several.

    Nothing acts within one `stretch` of code. A site that `is_conditional` may be skipped, as after `&&`.
    """

    def __init__(self, block: Block | None, stretch: int, depth: int, is_conditional: bool) -> None:
        self.block = block
        self.stretch = stretch
        self.depth = depth
        self.is_conditional = is_conditional
        self._deeper: Site | None = None

    def deeper(self) -> Site:
        """For the operands of what is nested here."""
        if self._deeper is None:
            self._deeper = Site(self.block, self.stretch, self.depth + 1, self.is_conditional)
        return self._deeper


BY_NAME: Final = Site(None, 0, MAX_DEPTH, False)


class Plan:
    """`nested` has, by id, the instruction to write in place of a value. A function `acts` if a caller could tell.

    An IF that only short-circuits becomes an AND or an OR with the id of its result.
    """

    def __init__(
        self, function: Function, callees: dict[Function, Plan], nests_aggregates: bool, is_precise: bool
    ) -> None:
        self.statements: dict[Block, list[Instruction]] = {}
        self.nested: list[Instruction | None] = [None] * function.value_count
        self.sites: list[Site | None] = [None] * function.value_count
        self.globals: set[Global] = set()  # With those of its callees.
        self.measured: set[Global] = set()  # Those whose length it asks for.
        self.acts = False
        self._callees = callees
        self._nests_aggregates = nests_aggregates
        self._is_precise = is_precise  # Then arithmetic is named, since only a variable can be qualified so.
        self._stretch = 0
        self._latest_site = BY_NAME
        self._block(function.body, 0)
        self._callees = {}  # This plan joins them, and would close a cycle that holds the whole module.

    def is_used(self, value: Value) -> bool:
        return self.sites[value.id] is not None

    def _block(self, block: Block, depth: int) -> None:
        statements: list[Instruction] = []
        instructions = block.instructions
        for position in range(len(instructions) - 1, -1, -1):
            instruction = instructions[position]
            site = self.sites[instruction.id]
            if isinstance(instruction, Construct):
                self._construct(instruction, block, statements)
            elif self._acts(instruction):
                if site is not None and _is_returned(instruction, instructions[position + 1]):
                    self.nested[instruction.id] = instruction
                else:
                    statements.append(instruction)
                self._stretch += instruction.op.effect != ops.JUMPS
                self._use_operands(instruction, Site(block, self._stretch, depth + 1, False))
            elif site is not None:
                self._place(instruction, site, self._can_nest(instruction, site, block), block, statements)
        statements.reverse()
        self.statements[block] = statements

    def _acts(self, instruction: Instruction) -> bool:
        op = instruction.op
        if op.effect < ops.ACTS:
            return False
        if isinstance(instruction, Call):
            if not self._callees[instruction.callee].acts:
                return False
        elif op.effect == ops.JUMPS or op is ops.BREAK_IF or (op is ops.STORE and _is_own(instruction.operands[0])):
            return True
        self.acts = True
        return True

    def _place(self, value: Instruction, site: Site, nests: bool, block: Block, statements: list[Instruction]) -> None:
        if nests:
            self.nested[value.id] = value
            self._use_operands(value, site.deeper())
        else:
            statements.append(value)
            self._use_operands(value, self._statement_site(block))

    def _statement_site(self, block: Block) -> Site:
        if self._latest_site.block is not block or self._latest_site.stretch != self._stretch:
            self._latest_site = Site(block, self._stretch, 1, False)
        return self._latest_site

    def _can_nest(self, instruction: Instruction, site: Site, block: Block) -> bool:
        op = instruction.op
        if MAKES_POINTER[op.index] or self.nested[instruction.id] is not None:
            return True
        if instruction.name or site.depth >= MAX_DEPTH or op is ops.VARIABLE or op is ops.INSERT:
            return False
        if self._is_precise and is_fusible(instruction):
            return False
        if op is ops.CONSTRUCT and isinstance(instruction.type, (Array, Struct)):
            return self._nests_aggregates and site.block is block
        if op is ops.LOAD:
            return _is_short_constant(instruction.operands[0]) or (
                site.block is block and site.stretch == self._stretch
            )
        if op.effect == ops.PURE:
            return site.block is block or _is_short(instruction)
        # What takes derivatives or works across a subgroup must run in all the invocations that reach it.
        return site.block is block and site.stretch == self._stretch and not site.is_conditional

    def _use_operands(self, instruction: Instruction, site: Site) -> None:
        op, operands = instruction.op, instruction.operands
        if op is ops.BREAK_IF:
            self._use_all(operands[:-1], BY_NAME)
            self._use(operands[-1], site)
        elif op is ops.INSERT:
            self._use_in_assignment(instruction, site)
        elif len(operands) > 1 and (op.effect == ops.JUMPS or op is ops.LOOP or op is ops.TEXTURE_SIZE):
            # Values that are passed at once, or a level that is written for each axis.
            self._use_all(operands, BY_NAME)
        elif op is ops.SWIZZLE and len(operands) == 2:
            for side, _ in runs_of_lanes(instruction):
                self._use(operands[side], site)
        elif op is ops.SELECT or (instruction.type is BOOL and (op is ops.AND or op is ops.OR)):
            tested = 2 if op is ops.SELECT else 0
            skippable = Site(site.block, site.stretch, site.depth, True)
            for position in range(len(operands)):
                self._use(operands[position], site if position == tested else skippable)
        else:
            self._use_all(operands, site)
            if isinstance(instruction, Call):
                callee = self._callees[instruction.callee]
                self.globals.update(callee.globals)
                self.measured.update(callee.measured)
            elif op is ops.ARRAY_LENGTH:
                buffer = _root(operands[0])
                assert isinstance(buffer, Global)
                self.measured.add(buffer)

    def _use_in_assignment(self, insert: Instruction, site: Site) -> None:
        """`a.b.c = x` is two INSERTs and an EXTRACT. The inner INSERT is nested, and needs no whole of its own."""
        whole, part = insert.operands[0], insert.operands[1]
        if self.nested[insert.id] is None:
            self._use(whole, site)
        if isinstance(part, Instruction) and part.op is ops.INSERT and not part.name and not self.is_used(part):
            is_just_before = part.id + 1 == insert.id  # So nothing else can use it.
            if is_just_before and _is_part(part.operands[0], whole, insert.immediate):
                self.nested[part.id] = part
        self._use(part, site)

    def _use_all(self, values: list[Value], site: Site) -> None:
        for value in values:
            self._use(value, site)

    def _use(self, value: Value, site: Site) -> None:
        if value.id >= 0:
            other = self.sites[value.id]
            self.sites[value.id] = site if other is None else Site(None, 0, max(site.depth, other.depth), False)
        elif isinstance(value, Global):
            self.globals.add(value)

    def _construct(self, construct: Construct, block: Block, statements: list[Instruction]) -> None:
        arm = _tested_arm(construct)
        if arm is not None and self._short_circuits(construct, arm, block, statements):
            return
        for inner in construct.blocks:
            if inner not in self.statements:
                self._block(inner, 0)
        self._stretch += 1
        statements.append(construct)
        self._use_operands(construct, self._statement_site(block))

    def _short_circuits(self, construct: Construct, arm: Block, block: Block, statements: list[Instruction]) -> bool:
        """Makes an AND or an OR of an IF, if its arm needs no statement."""
        result, condition = construct.results[0], construct.operands[0]
        site, stretch = self.sites[result.id], self._stretch
        if site is None:
            return False
        self._block(arm, min(site.depth, MAX_DEPTH - 1))
        if len(self.statements[arm]) > 1:
            return False
        op = ops.AND if arm is construct.blocks[0] else ops.OR
        logic = Instruction(result.id, op, BOOL, [condition, arm.instructions[-1].operands[0]], 0, 0)
        logic.name = result.name
        is_near = site.block is block and site.stretch == stretch and not site.is_conditional
        if is_near and site.depth < MAX_DEPTH and not result.name:
            self.nested[result.id] = logic
            self._use(condition, Site(block, stretch, site.depth + 1, False))
        else:
            statements.append(logic)
            self._use(condition, Site(block, stretch, 1, False))
        return True


def runs_of_lanes(swizzle: Instruction) -> list[tuple[int, str]]:
    """The lanes as letters, in runs that each come from one operand, with the position of that operand."""
    runs: list[tuple[int, str]] = []
    count = swizzle.operands[0].type.count
    side, letters = 0, ""
    for position in range(swizzle.type.count):
        lane = ops.lane(swizzle.immediate, position)
        if letters and side != int(lane >= count):
            runs.append((side, letters))
            letters = ""
        side = int(lane >= count)
        letters += "xyzw"[lane - side * count]
    runs.append((side, letters))
    return runs


def _tested_arm(construct: Construct) -> Block | None:
    """If this has the form of `a && b` or `a || b`, the block that computes b."""
    if construct.op is not ops.IF or len(construct.results) != 1 or construct.results[0].type is not BOOL:
        return None
    for side in range(2):
        tested, other = construct.blocks[side], construct.blocks[1 - side].instructions[0]
        if other.op is ops.YIELD and tested.instructions[-1].op is ops.YIELD:
            known = other.operands[0]
            if isinstance(known, Constant) and known.integer == side:
                return tested
    return None


def _is_returned(instruction: Instruction, following: Instruction) -> bool:
    return instruction.op is ops.CALL and following.op is ops.RETURN and instruction in following.operands


def _is_part(part: Value, whole: Value, index: int) -> bool:
    return (
        isinstance(part, Instruction)
        and part.op is ops.EXTRACT
        and part.operands[0] is whole
        and part.immediate == index
    )


def _root(pointer: Value) -> Value:
    return pointer.operands[0] if isinstance(pointer, Instruction) and pointer.op is ops.ACCESS else pointer


def _is_own(pointer: Value) -> bool:
    """Whether it points into a variable of this function."""
    root = _root(pointer)
    return isinstance(root, Instruction) and root.op is ops.VARIABLE


def _is_short(instruction: Instruction) -> bool:
    op, operands = instruction.op, instruction.operands
    if op is ops.ADD or op is ops.SUBTRACT:
        return instruction.type is U32 and isinstance(operands[1], Constant)  # An offset, or a last index.
    return IS_SHORT[op.index] and len(operands) == 1


def _is_short_constant(pointer: Value) -> bool:
    """Whether it points to what cannot change, by at most one computed index."""
    type = pointer.type
    if not isinstance(type, Pointer) or type.access != READ:
        return False
    computed = 0
    if isinstance(pointer, Instruction):
        for index in pointer.operands:
            computed += index.id >= 0
    return computed <= 1
