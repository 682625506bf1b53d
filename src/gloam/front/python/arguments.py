"""How arguments reach a function of the user's.

The parts of an argument that are known at compile time, such as a type, a function or which array it is, belong to its
kind, for which the function is specialised. The rest become parameters.
"""

from __future__ import annotations

from typing import Any

from gloam.core.constants import Constant
from gloam.core.textures import is_handle
from gloam.core.types import FUNCTION, READ_WRITE, VOID, Array, Atomic, Struct, Type, Value
from gloam.front.python.body import Body
from gloam.front.python.conversions import adopt, coerce, concrete
from gloam.front.python.faults import Fault, unsupported
from gloam.front.python.markers import NO_TYPES, Annotation, annotation_of, is_numpy
from gloam.front.python.meanings import (
    Closure,
    Imported,
    Method,
    Reference,
    Run,
    Text,
    Variable,
    View,
    contents,
    describe,
    is_global,
    is_static,
    is_struct_place,
    leaves,
)
from gloam.front.python.memory import load, note_change, note_replaced, note_unread, pointer_to
from gloam.front.python.sharing import Mention, Sharing, refuse_workgroup_arrays, spot_of
from gloam.front.python.signs import sign_of
from gloam.ir.flow import NO_INDICES, Place, place_of
from gloam.ir.module import Global
from gloam.ir.reach import globals_reached
from gloam.source.report import did_you_mean


def bind(
    callee: str, names: list[str], positional: int, arguments: list[object], keywords: dict[str, object]
) -> dict[str, object]:
    if len(arguments) > positional:
        message = f"`{callee}` takes at most {positional} arguments by position, not {len(arguments)}"
        raise Fault("argument-count", message)
    given = dict(zip(names, arguments, strict=False))
    for name, argument in keywords.items():
        if name not in names:
            raise Fault("argument-count", f"`{callee}` has no parameter `{name}`", did_you_mean(name, names))
        if name in given:
            raise Fault("argument-count", f"`{callee}` is given `{name}` twice")
        given[name] = argument
    return given


def bind_all(body: Body, closure: Closure, arguments: list[object], keywords: dict[str, object]) -> dict[str, object]:
    """The argument or the default of each parameter, in order."""
    definition = closure.definition
    if definition.node.args.vararg or definition.node.args.kwarg:
        raise unsupported("call a function that takes `*` or `**` arguments", "name each parameter, or pass a tuple")
    names = [each.arg for each in definition.parameters]
    given = bind(definition.name, names, len(definition.positional), arguments, keywords)
    for name in names:
        if name not in given and name not in closure.defaults:
            raise Fault("argument-count", f"`{definition.name}` needs an argument for `{name}`")
    return {name: given[name] if name in given else adopt(body, closure.defaults[name]) for name in names}


def by_reference(body: Body, closure: Closure, given: dict[str, object]) -> set[str]:
    """The parameters that the function changes, and those whose arguments it may change by another way."""
    names = set(closure.definition.changed)
    reached = [(name, _root(each)) for name, argument in [("", closure), *given.items()] for each in _places(argument)]
    for name, argument in given.items():
        if isinstance(argument, Reference):
            root = _root(argument)
            others = [other for other, each in reached if each is root and other != name]
            if isinstance(root, Global):
                is_exposed = bool(others) and root in body.unit.written
            else:
                is_exposed = any(
                    other in closure.definition.changed or not is_struct_place(given.get(other)) for other in others
                )
            names.update([name] if is_exposed else [])
    return names


def _root(place: Reference | View) -> object:
    if isinstance(place, View):
        return place.elements
    return place.owner if isinstance(place.owner, Global) else place.place.root


def _places(argument: object) -> list[Reference | View]:
    return [each for each in leaves(argument) if isinstance(each, (Reference, View))]


class Passing:
    """The arguments of one call. `values` are what is passed, and `kind` is all else that the callee depends on.

    Not every target lets two pointers reach one variable, so places in the same one go as it and their indices.
    """

    def __init__(self, body: Body, closure: Closure, given: dict[str, object], references: set[str]) -> None:
        self.body = body
        self.closure = closure
        self.given = given
        self.temporaries: dict[Reference, str] = {}  # The parameter for which each was made.
        self.arguments = {name: self._prepared(name, each, name in references) for name, each in given.items()}
        everything = [closure, *self.arguments.values()]
        roots = [_root(each) for each in _places(everything)]
        self.joint = {root for root in roots if not isinstance(root, Global) and roots.count(root) > 1}
        self.values: list[Value] = []
        self.pointers: list[tuple[Reference, int]] = []  # Each with the position of its value.
        self.positions: dict[object, int] = {}  # Of the roots in `joint`.
        self.meets_f64 = body.builder.span in body.hints.in_f64  # Its result does.
        self.kind = self._kind(everything), self.meets_f64

    def _prepared(self, name: str, argument: object, is_reference: bool) -> object:
        body, closure = self.body, self.closure
        annotation = annotation_of(closure.annotations.get(name))
        if annotation is not None and annotation.rank:
            is_list = isinstance(argument, list) or (isinstance(argument, Value) and isinstance(argument.type, Array))
            return _checked_array(self._in_memory(name, argument) if is_list else argument, annotation)
        if isinstance(argument, Reference) and (annotation is None or annotation.type is argument.type):
            if isinstance(argument.type, Atomic) or (is_reference and isinstance(argument.type, (Struct, Array))):
                return argument
        argument = load(body, argument)
        if annotation is not None and not (isinstance(argument, Reference) and argument.type is annotation.type):
            if argument is not None or closure.defaults.get(name, 0) is not None:
                argument = coerce(body, argument, annotation.type)
        if name in closure.definition.changed and (isinstance(argument, (Value, list)) or is_numpy(argument)):
            return self._in_memory(name, argument)
        return argument

    def _in_memory(self, name: str, argument: object) -> Reference:
        """It is a variable with no name, which may be a copy of one that has."""
        body = self.body
        value = concrete(body, argument)
        reference = Reference(place_of(body.builder.variable(value)), value.type, None)
        body.sharing.note_temporary(body.builder.block, reference, argument)
        self.temporaries[reference] = name
        return reference

    def _refuse_constant(self, name: str) -> None:
        """Python would keep a change to a global or a default value for the next call."""
        argument = self.given[name]
        if argument is self.closure.defaults.get(name) or self.body.unit.captures.holds(argument):
            what = f"let `{self.closure.definition.name}` change `{name}` when it is a global or a default value"
            raise unsupported(what, "pass a copy, made with `copy.deepcopy(...)`, or give the kernel a `gl.Array`")

    def _kind(self, argument: Any) -> object:
        if isinstance(argument, Value):
            if is_handle(argument.type):
                return argument
            self.values.append(argument)
            return argument.type, sign_of(self.body, argument)
        if isinstance(argument, Reference):
            return argument.owner if is_global(argument) else self._pointer(argument)
        if isinstance(argument, View):
            self.values += [argument.position] if argument.axis else []
            return argument.elements, argument.axis
        if isinstance(argument, (Closure, Method, Text, tuple, list)):
            which = (argument.definition.node, argument.home) if isinstance(argument, Closure) else type(argument)
            return which, tuple([self._kind(part) for part in contents(argument)])
        if isinstance(argument, Run):
            raise unsupported("pass an iterator to a function", "pass its bounds, its array or a list of it")
        if isinstance(argument, Imported):
            return argument.program, argument.name
        if isinstance(argument, (int, float, str, range)):
            return repr(argument)
        self.body.unit.kept_alive.append(argument)
        return id(argument)

    def _pointer(self, reference: Reference) -> object:
        body, root, owner = self.body, _root(reference), reference.owner
        position = self.positions.setdefault(root, len(self.values)) if root in self.joint else len(self.values)
        self.pointers.append((reference, position))
        if root not in self.joint:
            self.values.append(pointer_to(body, reference, False))
            return self.values[position].type, owner if isinstance(owner, Global) else None
        if position == len(self.values):
            place = Place(reference.place.root, NO_INDICES)
            self.values.append(pointer_to(body, Reference(place, place.type, owner), False))
        path = [each.integer if isinstance(each, Constant) else self._kind(each) for each in reference.place.indices]
        return position, self.values[position].type, tuple(path)

    def received(self, callee: Body, argument: object, name: str) -> object:
        """What an argument is inside the function. It takes parameters in the order in which values were passed."""
        builder = callee.builder
        if isinstance(argument, Value) and not is_handle(argument.type):
            parameter = builder.add_parameter(argument.type, name)
            callee.signs[parameter] = sign_of(self.body, argument)
            callee.sharing.note_parameters(parameter)
            return parameter
        if isinstance(argument, Reference) and not is_global(argument):
            return self._received_pointer(callee, argument, name)
        if isinstance(argument, View) and argument.axis:
            position = builder.add_parameter(argument.position.type, name)
            return View(argument.elements, argument.shape, argument.axis, position)
        if is_static(argument):
            return argument
        if isinstance(argument, Closure):
            closure = argument.capturing(
                {key: self.received(callee, each, key) for key, each in argument.captured.items()}
            )
            closure.defaults = {key: self.received(callee, each, key) for key, each in argument.defaults.items()}
            return closure
        parts: list[Any] = [self.received(callee, part, name) for part in contents(argument)]
        if isinstance(argument, (Method, Text)):
            return Text(parts) if isinstance(argument, Text) else Method(parts[0], parts[1])
        return parts if isinstance(argument, list) else tuple(parts) if isinstance(argument, tuple) else argument

    def _received_pointer(self, callee: Body, reference: Reference, name: str) -> Reference:
        builder, parameters = callee.builder, callee.function.body.parameters
        position = self.positions.get(_root(reference))
        if position is None:
            owner = reference.owner if isinstance(reference.owner, Global) else None
            space, access = (FUNCTION, READ_WRITE) if owner is None else (owner.space, owner.access)
            pointer = builder.add_parameter(builder.types.pointer(space, reference.type, access), name)
            return Reference(place_of(pointer), reference.type, owner)
        if position == len(parameters):
            builder.add_parameter(self.values[position].type, name)
        path: list[Value] = [
            each if isinstance(each, Constant) else builder.add_parameter(each.type, "")
            for each in reference.place.indices
        ]
        return Reference(Place(parameters[position], path), reference.type, None)

    def note_uses(self, callee: Sharing, result: Value) -> None:
        """A call that only changes a variable is like an assignment to it. Any other call reads it."""
        body, parameters = self.body, callee.function.body.parameters
        only_changes = result.type is VOID and [parameters[at] in callee.changed for _, at in self.pointers] == [True]
        for owner in [each.owner for each, _ in self.pointers if isinstance(each.owner, Variable)]:
            if owner.is_copy and only_changes and not globals_reached(callee.function):
                note_unread(body, owner)
            else:
                owner.last_use = body.unit.hints.steps

    def note_effects(self, callee: Sharing, result: Value) -> None:
        """Tells the caller what the callee read, changed and kept of its objects."""
        body, parameters = self.body, callee.function.body.parameters
        sharing, builder = body.sharing, body.builder
        mentions = [Mention(value, sharing.take(value)) for value in self.values] if sharing.mentions else []
        given = [(each, at) for at, mention in enumerate(mentions) for each in mention.sources] + self.pointers
        sources = [reference for reference, _ in given]
        for mention in mentions:
            refuse_workgroup_arrays(mention.sources, mention.value.type)
        others, sharing.mentions = sharing.mentions, sharing.mentions + mentions
        changed = [(each, parameters[at]) for each, at in self.pointers if parameters[at] in callee.changed]
        for reference, parameter in changed:
            if reference in self.temporaries:
                self._refuse_constant(self.temporaries[reference])
            is_shuffled = any(each[0] is parameter for each in callee.replaced)  # Then any object may have moved.
            note_change(body, reference, False, NO_TYPES if is_shuffled else callee.changed[parameter])
        for reference, parameter in changed:
            root, path = spot_of(reference)
            for _, within in [each for each in callee.replaced if each[0] is parameter]:
                note_replaced(body, (root, within if _root(reference) in self.joint else path + within), None)
            repeated = callee.repeats.get(parameter, NO_TYPES)
            if callee.keeps_argument or repeated:
                sharing.note_kept(builder.block, reference, sources if callee.keeps_argument else [], repeated)
        for reference in sources:  # It may have read them after its changes.
            sharing.note_read(builder.block, builder.span, reference, None)
        returned = [reference for reference, at in given if parameters[at] in callee.returned]
        sharing.mentions = [*others, Mention(result, returned)] if returned else others


def _checked_array(argument: object, annotation: Annotation) -> object:
    element: Type = VOID
    rank = 0
    if isinstance(argument, View):
        element, rank = argument.elements.store_type.element, argument.rank
    elif isinstance(argument, Reference):
        element = argument.type
        while isinstance(element, Array) and element is not annotation.type:
            element, rank = element.element, rank + 1
    if rank != annotation.rank or annotation.type not in (element, element.element if element.has_atomic else element):
        raise Fault("type-mismatch", f"expected {annotation!r}, but this is {describe(argument)}")
    return argument
