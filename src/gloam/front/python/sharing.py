"""Notes where a shader copies a struct or a list that Python would share, and where it changes and reads them.

`staleness` then tells whether the difference can show.
"""

from __future__ import annotations

from typing import Final

from gloam.core.constants import Constant
from gloam.core.types import WORKGROUP, Array, Struct, Type, Value
from gloam.front.python.faults import Fault, chosen_array
from gloam.front.python.markers import NO_TYPES, Record, Types, objects_in, tuple_of
from gloam.front.python.meanings import Reference, Variable, leaves
from gloam.ir.flow import NO_INDICES, Local, Place, place_of
from gloam.ir.module import Block, Function, Global, Parameter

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


def containers_of(reference: Reference) -> list[Type]:
    """The types of the objects of which this is a part, from the outermost in."""
    found: list[Type] = []
    root = reference.place.root
    type = root.value.type if isinstance(root, Local) else root.type.element
    for index in reference.place.indices:
        if isinstance(type, (Record, Array)):
            found.append(type)
        type = type.part(index.integer) if isinstance(index, Constant) else type.element
    return found


class Copy:
    """`target` gets objects of some types from each of `sources`, and has those of `repeated` in several places."""

    def __init__(self, target: Spot, type: Type, replaces: bool) -> None:
        self.target = target
        self.parts = objects_in(type) - {type}
        self.replaces = replaces
        self.is_deep = False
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
    """A value of the current statement that has objects in it, and where they may have been read from."""

    def __init__(self, value: Value, sources: list[Reference]) -> None:
        self.value = value
        self.sources = [each for each in sources if not objects_in(each.type).isdisjoint(objects_in(value.type))]


def _holder(type: Type, name: str = "") -> Reference:
    """A spot for what no variable holds. It has a name if a name of the user's gives it again and again."""
    return Reference(Place(Local(name, Value(type, -1, ""), 0), NO_INDICES), type, None)


def is_taken_once(spot: Spot) -> bool:
    """Then it does not go on sharing its objects with what takes them."""
    return isinstance(spot[0], Local) and not spot[0].name


def _copy_of(target: Spot, type: Type, sources: list[Reference], replaces: bool) -> Copy:
    copy, types = Copy(target, type, replaces), objects_in(type)
    for source in sources:
        spot, shared = spot_of(source), types & objects_in(source.type)
        copy.repeated |= shared & copy.parts if spot in copy.sources else NO_TYPES
        if shared and not isinstance(target[0], Global):
            copy.sources[spot] = shared
    return copy


def refuse_workgroup_arrays(sources: list[Reference], type: Type) -> None:
    """A copy would also miss what other invocations write, and no event tells of that."""
    for each in sources:
        if isinstance(each.owner, Global) and each.owner.space is WORKGROUP:
            if isinstance(each.type, Array) and each.type in objects_in(type):
                raise chosen_array()


class Sharing:
    """The events of one function, and what its callers need to know of them."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.events: dict[Block, list[Event]] = {}
        self.has_copies = False
        self.takes_objects = False  # Some of its parameters are copies of the caller's objects.
        self.mentions: list[Mention] = []  # The values that are yet to be used.
        self.repeated = NO_TYPES  # The objects that the current statement puts in several places of one value.
        self.assigned: list[Copy] = []
        self.changed: dict[object, Types] = {}  # For each root that it changes, the types of those objects.
        self.replaced: set[Spot] = set()  # Where it puts other objects into its arguments.
        self.returned: set[object] = set()  # The parameters whose objects its result may have.
        self.keeps_argument = False  # It stores one argument in another.
        self.repeats: dict[object, Types] = {}  # The objects that it leaves in several parts of an argument.
        self.returns_repeated = NO_TYPES

    def _note(self, block: Block, span: int, reference: Reference | None, copies: list[Copy]) -> Event:
        event = Event(self.function.value_count, span, reference, copies)
        self.events.setdefault(block, []).append(event)
        self.has_copies |= any(copy.sources or copy.repeated for copy in copies)
        return event

    def note_read(self, block: Block, span: int, reference: Reference, value: Value | None) -> None:
        if isinstance(reference.type, (Struct, Array)) or reference.place.indices:
            self._note(block, span, reference, [])
            if value is not None and objects_in(value.type):
                self.mentions.append(Mention(value, [reference]))

    def note_parameters(self, meaning: object) -> None:
        """Those within a meaning stand for the caller's objects."""
        for each in leaves(meaning):
            if isinstance(each, Parameter) and objects_in(each.type):
                self.takes_objects = True
                self.mentions.append(Mention(each, [Reference(place_of(each), each.type, None)]))

    def note_made(self, meaning: object, start: int) -> None:
        """An expression may be made of all that it has read, which are the mentions from `start` on."""
        if isinstance(meaning, Value) and objects_in(meaning.type):
            sources = [source for each in self.mentions[start:] for source in each.sources]
            self.mentions = [*self.mentions[:start], Mention(meaning, sources)]
        elif isinstance(meaning, (Value, int, float)) and len(self.mentions) > start:
            self.mentions = self.mentions[:start]

    def note_change(self, block: Block, span: int, reference: Reference, within: Types) -> None:
        """These objects within it are changed, or if there are none, the one that it is a part of."""
        changed, root = within or frozenset(containers_of(reference)[-1:]), reference.place.root
        self.changed[root] = self.changed.get(root, NO_TYPES) | changed
        if not changed:
            return
        spot = spot_of(reference)
        if any(may_overlap(each.target, spot) and len(each.target[1]) < len(spot[1]) for each in self.assigned):
            self.end_assignments(block)  # As in `a, a.x = b, 1`.
        self._note(block, span, reference, []).changed = changed
        for mention in self.mentions:
            for source in [] if changed.isdisjoint(objects_in(mention.value.type)) else mention.sources:
                if may_overlap(spot_of(source), spot):
                    message = "in Python this would also change a value that the statement has taken from that object"
                    instead = "pass the object itself, as an argument of its own, or change it in an earlier statement"
                    raise Fault("changed-copy", message, instead)
                self._note(block, span, source, [])

    def note_assignment(self, target: Spot, type: Type, meaning: object) -> None:
        if objects_in(type):
            self.assigned.append(self._assignment(target, type, self._sources(meaning)))

    def _assignment(self, target: Spot, type: Type, sources: list[Reference]) -> Copy:
        refuse_workgroup_arrays([] if isinstance(target[0], Global) else sources, type)
        copy = _copy_of(target, type, sources, True)
        copy.repeated |= self.repeated & copy.parts
        return copy

    def _sources(self, meaning: object) -> list[Reference]:
        """A part that has no mention of its own may have come from any of them."""
        parts = leaves(meaning)
        values = {each for each in parts if isinstance(each, Value) and objects_in(each.type)}
        is_known = values <= {each.value for each in self.mentions}
        mentioned = [each for each in self.mentions if each.value in values or not is_known]
        places = [each for each in parts if isinstance(each, Reference)]
        return places + [source for each in mentioned for source in each.sources if source not in places]

    def take(self, meaning: object) -> list[Reference]:
        """Where the values within a meaning came from. They have now been used."""
        taken: list[Reference] = []
        for part in leaves(meaning) if self.mentions else []:
            # Different objects can hold one value, and then it is not known which of their mentions this is.
            alike = [each for each in self.mentions if each.value is part]
            sources = list(dict.fromkeys([source for each in alike for source in each.sources]))
            for each in alike:
                each.sources = sources
            if alike:
                self.mentions.remove(alike[-1])
                taken += sources
        return taken

    def note_kept(self, block: Block, target: Reference, sources: list[Reference], repeated: Types) -> None:
        """These may have been stored in the target."""
        copy = Copy(spot_of(target), target.type, False)
        copy.sources = {spot_of(each): objects_in(each.type) for each in sources if each is not target}
        copy.repeated = repeated
        self._note(block, 0, None, [copy])

    def note_temporary(self, block: Block, temporary: Reference, meaning: object) -> None:
        """It will be changed. The host sees what is in a buffer, so that is still to be read."""
        sources = self._sources(meaning)
        self._note(block, 0, None, [self._assignment(spot_of(temporary), temporary.type, sources)])
        self.take(meaning)
        outside = [each for each in sources if isinstance(each.owner, Global)]
        self.mentions += [Mention(Value(temporary.type, -1, ""), outside)] if outside else []

    def note_deep_copy(self, block: Block, value: Value, original: object, start: int) -> None:
        """It shares nothing with the original, but parts that were one object still are."""
        kept = _holder(value.type)
        copy = _copy_of(spot_of(kept), value.type, self._sources(original), True)
        copy.is_deep = True
        self.mentions = self.mentions[:start]
        self.take(original)
        self.mentions.append(Mention(value, [kept] if copy.parts else []))
        if copy.parts:
            self._note(block, 0, None, [copy])

    def hold(self, block: Block) -> Reference | None:
        """A spot for the objects that the head of a loop has read, since its body may change them."""
        sources = [source for each in self.mentions for source in each.sources]
        types = {each.type for each in sources} | self.repeated
        if not types:
            return None
        held = _holder(tuple_of(sorted(types, key=lambda each: each.id)))
        self._note(block, 0, None, [self._assignment(spot_of(held), held.type, sources)])
        self.mentions = []
        return held

    def hold_parts(self, name: str, meaning: object) -> dict[Value, Reference]:
        """A spot for each value with objects in something that is named but is no variable, such as an iterator."""
        held = {
            each: _holder(each.type, name)
            for each in leaves(meaning)
            if isinstance(each, Value) and objects_in(each.type)
        }
        for value, reference in held.items():
            self.note_assignment(spot_of(reference), value.type, value)
        return held

    def end_assignments(self, block: Block) -> None:
        """They happen at once, as those of `a, b = b, a` do."""
        if self.repeated and len(self.assigned) > 1:
            common: Spot = object(), ()
            for copy in self.assigned:
                copy.sources[common] = self.repeated
        if self.assigned:
            self._note(block, 0, None, self.assigned)
            self.assigned = []

    def end_statement(self, block: Block) -> None:
        if self.assigned or self.mentions or self.repeated:
            self.end_assignments(block)
            self.mentions, self.repeated = [], NO_TYPES
