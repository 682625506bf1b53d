"""Refuses a function in which it can show that a shader copies what Python would share.

The events of `sharing` are followed along the branches and loops. A change to one of two spots that would hold the same
object leaves the other stale, and to read a stale one is an error.
"""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.types import Type, Value
from gloam.front.python.body import Body
from gloam.front.python.faults import Fault
from gloam.front.python.markers import NO_TYPES, Types, objects_in
from gloam.front.python.sharing import (
    RESULT,
    Copy,
    Event,
    Spot,
    containers_of,
    is_taken_once,
    is_within,
    may_overlap,
    spot_of,
)
from gloam.ir.flow import Local
from gloam.ir.module import Block, Construct, Parameter

REPEATED: Final = "make each with a comprehension, as in `[[0] * 4 for _ in range(4)]`, or with `copy.deepcopy(...)`"
PAIRS_A_STEP: Final = 8  # To look at these costs about what an expression does.
COPIED: Final = (
    "change the original: index its list, as in `items[i].x = 1`, or write an `if` with a branch for each; "
    "write `copy.deepcopy(...)` only where a copy is meant"
)


def first_fault(body: Body) -> Fault | None:
    """It also notes, for callers, what the function's result and arguments share."""
    if not body.sharing.has_copies:
        return None
    follower = Follower(body)
    follower.block(body.function.body, State())
    return follower.fault


class State:
    """`pairs` has the spots that share objects of some types, both ways round. A spot can share with itself.

    `stale` has a spot, the type of the object in it, the span of the change that it missed, and whether that was made
    to another part of the same variable.
    """

    def __init__(self) -> None:
        self.pairs: set[tuple[Spot, Spot, Types]] = set()
        self.stale: set[tuple[Spot, Type, int, bool]] = set()

    def including(self, other: State) -> State:
        self.pairs |= other.pairs
        self.stale |= other.stale
        return self

    def pair(self, one: Spot, other: Spot, types: Types) -> None:
        if types:
            self.pairs.update([(one, other, types), (other, one, types)])

    def change(self, spot: Spot, changed: Types, span: int) -> None:
        for holder, other, types in self.pairs:
            if may_overlap(holder, spot):
                self.stale.update([(other, type, span, other[0] == spot[0]) for type in types & changed])

    def copy(self, copies: list[Copy]) -> None:
        """They all read before any writes."""
        replaced = [copy.target for copy in copies if copy.replaces]
        partners = [self._partners(copy) for copy in copies]
        self.pairs = {each for each in self.pairs if _survives(each[0], replaced) and _survives(each[1], replaced)}
        self.stale = {each for each in self.stale if _survives(each[0], replaced)}
        for copy, found in zip(copies, partners, strict=True):
            target = copy.target
            self.pair(target, target, copy.repeated)
            for spot, types in [] if copy.is_deep else found:
                if _survives(spot, replaced):
                    self.pair(target, spot, types)
                for other in [each for each in copies if each is not copy and _takes(each, spot, target)]:
                    self.pair(target, other.target, types)

    def _partners(self, copy: Copy) -> list[tuple[Spot, Types]]:
        """Its sources, and what shares with them."""
        found: list[tuple[Spot, Types]] = []
        for source, wanted in copy.sources.items():
            for spot, types in found:
                copy.repeated |= types & wanted & copy.parts if may_overlap(spot, source) else NO_TYPES
            found += [] if is_taken_once(source) else [(source, wanted)]
            for holder, other, types in [each for each in self.pairs if may_overlap(each[0], source)]:
                copy.repeated |= types & wanted & copy.parts if may_overlap(other, source) else NO_TYPES
                if holder == copy.target and not is_within(source, holder):  # As in the middle of a swap.
                    self.pair(source, other, types & wanted)
                else:
                    found.append((other, types & wanted))
        return found

    def after_a_pass(self, loop: Construct) -> State:
        """An index that the loop computes will have another value."""
        later = State()
        later.pairs = {(_loosened(one, loop), _loosened(other, loop), types) for one, other, types in self.pairs}
        later.stale = {(_loosened(each[0], loop), each[1], each[2], each[3]) for each in self.stale}
        return later


def _takes(copy: Copy, spot: Spot, beside: Spot) -> bool:
    """Whether it may take what is at the spot, as the target `beside` it does. A swap within a list does not."""
    if copy.target[0] == beside[0] == spot[0]:
        return spot in copy.sources
    return any(may_overlap(spot, source) for source in copy.sources)


def _survives(spot: Spot, replaced: list[Spot]) -> bool:
    return not any(is_within(spot, each) for each in replaced)


def _loosened(spot: Spot, loop: Construct) -> Spot:
    return spot[0], tuple([None if isinstance(each, Value) and each.id > loop.id else each for each in spot[1]])


class Follower:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.sharing = body.sharing
        self.fault: Fault | None = None
        self.heads: dict[Construct, State] = {}
        self.targets: dict[ops.Op, State] = {}  # What each kind of jump adds to.

    def block(self, block: Block, before: State) -> None:
        state, events = State().including(before), self.sharing.events.get(block, [])[::-1]
        for instruction in block.instructions:
            op = instruction.op
            # A variable can have been put at the start of the function later.
            while events and events[-1].position <= instruction.id and op is not ops.VARIABLE:
                self._event(events.pop(), state)
            if isinstance(instruction, Construct):
                state = self._construct(instruction, state)
            elif op is ops.RETURN:
                self._leave(state)
            elif op in self.targets:
                self.targets[op].including(state)

    def _construct(self, construct: Construct, state: State) -> State:
        outer, after = self.targets, State()
        if construct.op is ops.LOOP:
            head, known = self.heads.setdefault(construct, State()).including(state), -1
            while known < len(head.pairs) + len(head.stale):
                known, passed = len(head.pairs) + len(head.stale), State()
                self.targets = {ops.BREAK: after, ops.BREAK_IF: after, ops.CONTINUE: passed}
                self.block(construct.blocks[0], head)
                head.including(passed.after_a_pass(construct))
        else:
            self.targets = outer | {ops.YIELD if construct.op is ops.IF else ops.BREAK: after}
            for block in construct.blocks:
                self.block(block, state)
        self.targets = outer
        return after

    def _event(self, event: Event, state: State) -> None:
        reference = event.reference
        self.body.spend((len(state.pairs) + len(state.stale)) // PAIRS_A_STEP)
        if reference is None:
            state.copy(event.copies)
        elif state.stale or event.changed:
            spot, types = (
                spot_of(reference),
                (event.changed or objects_in(reference.type)).union(containers_of(reference)),
            )
            for holder, type, span, is_repeated in state.stale:
                # To change a stale object counts too, since whatever made it stale may have moved it.
                if type in types and may_overlap(holder, spot):
                    self._refuse(holder[0], span, is_repeated)
            if event.changed:
                state.change(spot, event.changed, event.span)

    def _leave(self, state: State) -> None:
        sharing = self.sharing
        for holder, _, span, is_repeated in state.stale:
            if isinstance(holder[0], Parameter):
                self._refuse(holder[0], span, is_repeated)
        for one, other, types in state.pairs:
            if one == other == RESULT:
                sharing.returns_repeated |= types
            elif isinstance(other[0], Parameter) and one[0] is other[0]:
                sharing.repeats[one[0]] = sharing.repeats.get(one[0], NO_TYPES) | types
            elif isinstance(other[0], Parameter):
                sharing.returned.update([other[0]] if one == RESULT else [])
                sharing.keeps_argument |= isinstance(one[0], Parameter)

    def _refuse(self, root: object, span: int, is_repeated: bool) -> None:
        """Of several faults, the first in the source is kept."""
        written = root.name if isinstance(root, (Value, Local)) else root if isinstance(root, str) else ""
        name = f"`{written}`" if written else "a value that is still in use"
        if is_repeated:
            message, instead = f"in Python this would change several parts of {name}, which are one object", REPEATED
        else:
            whose = f"the caller's {name}" if isinstance(root, Parameter) else name
            message, instead = f"in Python this would change {whose} too, but a shader has made a copy", COPIED
        if self.fault is None or (span, message) < (self.fault.span, self.fault.message):
            self.fault = Fault("changed-copy", message, instead, span)
