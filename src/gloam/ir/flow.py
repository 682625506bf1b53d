"""The builder that front ends use: they speak of locals, places and statements, and it makes SSA of them.

A local that is not in memory has a current value. Each open block remembers the values that it replaced, and each jump
remembers those that changed since its construct began; where jumps disagree, their target gains a parameter.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import mypyc_attr

from gloam.core import ops
from gloam.core.constants import Constant, same_value, zero
from gloam.core.types import VOID, Type, Value
from gloam.ir.builder import Builder, clamped_index, part_at
from gloam.ir.module import Construct, Function, Instruction, Module, Parameter
from gloam.source.limits import MAX_PASSED_VALUES

NO_INDICES: Final[list[Value]] = []


class Local:
    """A variable held as SSA values. `depth` is that of the block that declares it."""

    def __init__(self, name: str, value: Value, depth: int) -> None:
        self.name = name
        self.value = value
        self.depth = depth
        self.saved_depth = depth  # Of the innermost block that remembers an earlier value.


@mypyc_attr(free_list_len=1)
class Place:
    """What can be assigned: a local or a pointer's target, or a part of one. A local's indices are constants."""

    def __init__(self, root: Local | Value, indices: list[Value]) -> None:
        self.root = root
        self.indices = indices

    def at(self, index: Value) -> Place:
        return Place(self.root, self.indices + [index] if self.indices else [index])

    @property
    def type(self) -> Type:
        root = self.root
        return part_at(root.value.type if isinstance(root, Local) else root.type.element, self.indices)


def place_of(pointer: Value) -> Place:
    return Place(pointer, NO_INDICES)


class Saved:
    def __init__(self, local: Local) -> None:
        self.local = local
        self.value = local.value
        self.saved_depth = local.saved_depth


class Jump:
    def __init__(self, instruction: Instruction, values: dict[Local, Value]) -> None:
        self.instruction = instruction
        self.values = values


class Frame:
    """An open construct. `saved` belongs to its open block."""

    def __init__(self, construct: Construct, carried: list[Local]) -> None:
        self.construct = construct
        self.carried = carried
        self.saved: list[Saved] = []
        self.exits: list[Jump] = []
        self.continues: list[Jump] = []


class FlowBuilder(Builder):
    """After a jump, `reachable` is false until a block opens or a construct ends, and nothing may be emitted.

    In `debug` mode, named locals stay variables, statements are marked and nothing is reused.
    """

    def __init__(self, module: Module, function: Function, debug: bool = False) -> None:
        super().__init__(module, function, not debug)
        self.debug = debug
        self.reachable = True
        self.frames: list[Frame] = []
        self.passed = 0

    def statement(self, span: int) -> None:
        self.span = span
        if self.debug:
            self.append(ops.STATEMENT, VOID, [])

    def declare(self, name: str, initial: Value, in_memory: bool = False, scope_end: int = 0) -> Place:
        """A new variable. It must be `in_memory` if its address is passed on or an index into it is not a constant."""
        if in_memory or initial.type.has_array or (self.debug and name):
            variable = self.variable(initial, name)
            variable.immediate = scope_end if self.debug else 0
            return place_of(variable)
        return Place(Local(name, named(initial, name), len(self.frames)), NO_INDICES)

    def carry_out(self, value: Value) -> Place:
        """Where a value of the open block can be read after it, as by a continuing block. Other ways give zero."""
        local = Local("", zero(value.type), len(self.frames) - 1)
        self._set(local, value)
        return Place(local, NO_INDICES)

    def pointer_to(self, place: Place) -> Value:
        assert isinstance(place.root, Value)
        return self.access(place.root, place.indices)

    def read(self, place: Place) -> Value:
        root = place.root
        if not isinstance(root, Local):
            return self.load(self.access(root, place.indices))
        value = root.value
        for index in place.indices:
            value = self.index(value, index)
        return value

    def write(self, place: Place, value: Value) -> None:
        root = place.root
        if isinstance(root, Local):
            self._set(root, named(self._replaced(root.value, place.indices, 0, value), root.name))
        else:
            self.store(self.access(root, place.indices), value)

    def _replaced(self, whole: Value, indices: list[Value], level: int, value: Value) -> Value:
        if level == len(indices):
            return value
        index = indices[level]
        assert isinstance(index, Constant)
        position = clamped_index(index, whole.type)
        if level + 1 < len(indices):
            value = self._replaced(self.extract(whole, position), indices, level + 1, value)
        return self.emit(ops.INSERT, whole.type, [whole, value], position)

    def _set(self, local: Local, value: Value) -> None:
        if local.saved_depth < len(self.frames):
            self.frames[-1].saved.append(Saved(local))
            local.saved_depth = len(self.frames)
        local.value = value

    def begin_if(self, condition: Value, hints: int = 0) -> None:
        self._begin(self.construct(ops.IF, [condition], hints), [])
        self._open()

    def begin_else(self) -> None:
        self._close()
        self._open()

    def begin_switch(self, selector: Value, hints: int = 0) -> None:
        self._begin(self.construct(ops.SWITCH, [selector], hints), [])

    def begin_case(self, cases: list[int], is_default: bool) -> None:
        if self.frames[-1].construct.blocks:
            self._close()
        self._open()
        self.block.cases = cases
        self.block.is_default = is_default

    def begin_loop(self, assigned: list[Place], hints: int = 0) -> None:
        """`assigned` has, once each, the variables from before the loop that anything in it writes."""
        carried = [place.root for place in assigned if isinstance(place.root, Local)]
        self._begin(self.construct(ops.LOOP, [local.value for local in carried], hints), carried)
        self._open()
        self.block.parameters = [self.parameter(local.value.type, local.name) for local in carried]
        self._enter_pass()

    def begin_continuing(self) -> None:
        frame = self.frames[-1]
        self._close()
        self._open()
        self._enter_pass()
        first_unseen = frame.construct.id + len(frame.carried) + 1
        self._join(frame.continues, self.block.parameters, first_unseen)
        self.reachable = bool(frame.continues)

    def _enter_pass(self) -> None:
        frame = self.frames[-1]
        for local, parameter in zip(frame.carried, frame.construct.blocks[0].parameters):
            self._set(local, parameter)

    def end(self) -> None:
        """Ends the innermost construct."""
        frame = self.frames[-1]
        construct = frame.construct
        if construct.op is ops.LOOP:
            if len(construct.blocks) == 1:
                self.begin_continuing()
            self.append(ops.REPEAT, VOID, [local.value for local in frame.carried])
            self.reachable = False
        elif construct.op is ops.IF and len(construct.blocks) == 1:
            self.begin_else()
        self._close()
        self.frames.pop()
        self._join(frame.exits, construct.results, construct.id)
        self.reachable = bool(frame.exits) or any(_is_continuing(outer.construct) for outer in self.frames)
        if not self.reachable:
            self.append(ops.UNREACHABLE, VOID, [])

    def break_(self) -> None:
        depth = len(self.frames) - 1
        while self.frames[depth].construct.op is ops.IF:
            depth -= 1
        self.frames[depth].exits.append(self._jump(ops.BREAK, depth))

    def continue_(self) -> None:
        depth = len(self.frames) - 1
        while self.frames[depth].construct.op is not ops.LOOP:
            depth -= 1
        self.frames[depth].continues.append(self._jump(ops.CONTINUE, depth))

    def break_if(self, condition: Value) -> None:
        jump = self._jump(ops.BREAK_IF, len(self.frames) - 1)
        jump.instruction.operands.append(condition)
        self.frames[-1].exits.append(jump)
        self.reachable = True

    def return_(self, value: Value | None) -> None:
        self.append(ops.RETURN, VOID, [] if value is None else [value])
        self.reachable = False

    def _jump(self, op: ops.Op, depth: int) -> Jump:
        values: dict[Local, Value] = {}
        for inner in range(depth, len(self.frames)):
            for saved in self.frames[inner].saved:
                if saved.local.depth <= depth:
                    values[saved.local] = saved.local.value
        self._count_passed(len(values))
        self.reachable = False
        return Jump(self.append(op, VOID, []), values)

    def _count_passed(self, count: int) -> None:
        """Each jump passes on every variable that changed, so their product can far outgrow the source."""
        self.passed += count
        if self.passed > MAX_PASSED_VALUES:
            message = f"the branches and loops of `{self.function.name}` pass on more than {MAX_PASSED_VALUES:,} values"
            self.refuse(message)

    def _begin(self, construct: Construct, carried: list[Local]) -> None:
        self.frames.append(Frame(construct, carried))

    def _open(self) -> None:
        self.open_block(self.frames[-1].construct)
        self.reachable = True

    def _close(self) -> None:
        frame = self.frames[-1]
        if self.reachable:
            if frame.construct.op is ops.LOOP:
                self.continue_()
            else:
                frame.exits.append(
                    self._jump(ops.YIELD if frame.construct.op is ops.IF else ops.BREAK, len(self.frames) - 1)
                )
        for saved in frame.saved:
            saved.local.value = saved.value
            saved.local.saved_depth = saved.saved_depth
        frame.saved = []
        self.close_block()

    def _join(self, jumps: list[Jump], parameters: list[Parameter], first_unseen: int) -> None:
        """Gives each local its value where `jumps` meet. Ids from `first_unseen` on are out of scope there."""
        changed: dict[Local, Value] = {}
        for jump in jumps:
            changed.update(jump.values)
        self._count_passed(len(changed) * len(jumps))
        for local, last in changed.items():
            values = [jump.values.get(local, local.value) for jump in jumps]
            if last.id < first_unseen and all(same_value(value, last) for value in values):
                self._set(local, last)
                continue
            for index, jump in enumerate(jumps):
                jump.instruction.operands.insert(len(parameters), values[index])
            parameters.append(self.parameter(last.type, local.name))
            self._set(local, parameters[-1])


def _is_continuing(construct: Construct) -> bool:
    return construct.op is ops.LOOP and len(construct.blocks) == 2


def named(value: Value, name: str) -> Value:
    """Gives an instruction a name hint, unless it has one."""
    if isinstance(value, Instruction) and not value.name:
        value.name = name
    return value
