"""Notes where a shader copies a struct or a list that Python would share, and where it changes and reads them.

`staleness` then tells whether the difference can show.
"""

from __future__ import annotations

from typing import Final

from gloam.core.constants import Constant
from gloam.core.types import Array, Struct, Type, Value
from gloam.front.python.markers import NO_TYPES, Record, Types, objects_in
from gloam.front.python.meanings import Reference, Variable
from gloam.ir.flow import Local, place_of
from gloam.ir.module import Block, Function, Global

# The name of a variable or the root of a place, and a path of numbers, of values, and of None for any index.
Spot = tuple[object, tuple[object, ...]]
RESULT: Final[Spot] = ("return", ())


def spot_of(reference: Reference) -> Spot:
    owner, place = reference.owner, reference.place
    path = [index.integer if isinstance(index, Constant) else index for index in place.indices]
    return owner.name if isinstance(owner, Variable) else place.root, tuple(path)


def may_overlap(one: Spot, other: Spot) -> bool:
    """Elements of a buffer are values that the shader was given, so they meet only where their indices are the same."""
    if one[0] != other[0]:
        return False
    for a, b in zip(one[1], other[1], strict=False):
        if a != b and ((isinstance(a, int) and isinstance(b, int)) or isinstance(one[0], Global)):
            return False
    return True


def is_within(inner: Spot, outer: Spot) -> bool:
    return inner[0] == outer[0] and inner[1][: len(outer[1])] == outer[1]


def container_of(reference: Reference) -> Types:
    """The type of the object of which this is a part."""
    root = reference.place.root
    type, found = root.value.type if isinstance(root, Local) else root.type.element, NO_TYPES
    for index in reference.place.indices:
        found = frozenset([type]) if isinstance(type, (Record, Array)) else found
        type = type.part(index.integer) if isinstance(index, Constant) else type.element
    return found


class Copy:
    """`target` gets objects of some types from each of `sources`, and has those of `repeated` in several places."""

    def __init__(self, target: Spot, type: Type, replaces: bool) -> None:
        self.target = target
        self.parts = objects_in(type) - {type}
        self.replaces = replaces
        self.sources: dict[Spot, Types] = {}
        self.repeated = NO_TYPES


class Event:
    """A read, a change or some copies at once, before the instruction whose id is `position`."""

    def __init__(self, position: int, span: int, reference: Reference | None, copies: list[Copy]) -> None:
        self.position = position
        self.span = span
        self.reference = reference
        self.copies = copies
        self.changed = NO_TYPES


class Mention:
    """A value that the current statement has read, and that has objects in it."""

    def __init__(self, value: Value, reference: Reference) -> None:
        self.value = value
        self.reference = reference


class Sharing:
    """The events of one function, and what its callers need to know of them."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.events: dict[Block, list[Event]] = {}
        self.has_copies = False
        self.mentions: list[Mention] = []
        self.repeated = NO_TYPES  # The objects that the current statement puts in several places of one value.
        self.assigned: list[tuple[Spot, Type, object]] = []
        self.changed_roots: set[object] = set()
        self.returns_argument = False
        self.keeps_argument = False  # It stores one argument in another.
        self.returns_repeated = NO_TYPES

    def _note(self, block: Block, span: int, reference: Reference | None, copies: list[Copy]) -> Event:
        event = Event(self.function.value_count, span, reference, copies)
        self.events.setdefault(block, []).append(event)
        return event

    def note_read(self, block: Block, span: int, reference: Reference, value: Value | None) -> None:
        if isinstance(reference.type, (Struct, Array)) or reference.place.indices:
            self._note(block, span, reference, [])
            if value is not None and objects_in(value.type):
                self.mentions.append(Mention(value, reference))

    def note_parameter(self, parameter: Value) -> None:
        """It stands for the caller's object."""
        if objects_in(parameter.type):
            self.mentions.append(Mention(parameter, Reference(place_of(parameter), parameter.type, None)))

    def note_change(self, block: Block, span: int, reference: Reference, is_replaced: bool) -> None:
        changed = container_of(reference) if is_replaced else objects_in(reference.type) or container_of(reference)
        if changed:
            self._note(block, span, reference, []).changed = changed
        self.changed_roots.add(reference.place.root)

    def note_assignment(self, target: Spot, type: Type, meaning: object) -> None:
        if objects_in(type):
            self.assigned.append((target, type, meaning))

    def note_kept(self, block: Block, target: Reference, sources: list[Reference]) -> None:
        """These may have been stored in the target."""
        copy = Copy(spot_of(target), target.type, False)
        copy.sources = {spot_of(each): objects_in(each.type) for each in sources if each is not target}
        self._note(block, 0, None, [copy])
        self.has_copies = True

    def note_temporary(self, block: Block, temporary: Reference, meaning: object) -> None:
        sources = [each.reference for each in self.mentions if each.value is meaning]
        if sources:
            self.note_kept(block, temporary, sources)

    def take_mention(self, value: object) -> Reference | None:
        for index in reversed(range(len(self.mentions))):
            if self.mentions[index].value is value:
                return self.mentions.pop(index).reference
        return None

    def end_statement(self, block: Block) -> None:
        """Its assignments happen at once, as those of `a, b = b, a` do."""
        if self.assigned:
            copies = [self._copy(target, type, meaning) for target, type, meaning in self.assigned]
            self._note(block, 0, None, copies)
            self.has_copies |= any(copy.sources or copy.repeated for copy in copies)
        if self.assigned or self.mentions or self.repeated:
            self.assigned, self.mentions, self.repeated = [], [], NO_TYPES

    def _copy(self, target: Spot, type: Type, meaning: object) -> Copy:
        """What is not itself a value that was read may have been made of any of them."""
        copy, types, repeated = Copy(target, type, True), objects_in(type), self.repeated
        exact = [each for each in self.mentions if each.value is meaning or each.reference is meaning]
        for source in [each.reference for each in exact or self.mentions]:
            spot, shared = spot_of(source), types & objects_in(source.type)
            if isinstance(source.owner, Global):
                shared = frozenset([each for each in shared if isinstance(each, Record)])
            repeated |= shared if spot in copy.sources and not exact else NO_TYPES
            if shared and not isinstance(target[0], Global):
                copy.sources[spot] = shared
        copy.repeated = repeated & copy.parts
        return copy
