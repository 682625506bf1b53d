"""Calls the user's functions. Each is translated once for each kind of arguments.

The parts of an argument that are known at compile time, such as a type, a function or which array it is, belong to its
kind. The rest become the parameters of the translated function.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Any

from gloam.core.textures import is_handle
from gloam.core.types import FUNCTION, READ_WRITE, VOID, Array, Atomic, Struct, Type, Value
from gloam.front.python.body import Alias, Body, Hints
from gloam.front.python.captures import read_attribute
from gloam.front.python.conversions import adopt, coerce, concrete, unpacked
from gloam.front.python.faults import Fault, Reported, RetryCall, unsupported
from gloam.front.python.markers import Annotation, Marked, annotation_of, evaluated
from gloam.front.python.meanings import (
    Closure,
    Imported,
    Method,
    Reference,
    Run,
    Variable,
    View,
    describe,
    is_array,
    is_static,
)
from gloam.front.python.memory import load, pointer_to
from gloam.front.python.messages import stop_if_failed
from gloam.front.python.names import assign, recursion
from gloam.front.python.signs import sign_of
from gloam.front.python.stage_values import VALUES
from gloam.front.python.unit import Compilation, Specialised, Unit
from gloam.ir.flow import place_of
from gloam.ir.module import Global
from gloam.source.limits import MAX_PARAMETERS, MAX_PYTHON_CALL_DEPTH, MAX_PYTHON_SPECIALISATIONS
from gloam.source.report import Reporter, did_you_mean


def closure_of(compilation: Compilation, function: FunctionType, marked: Marked | None) -> Closure:
    closure = compilation.closures.get(function)
    if closure is None:
        captures = compilation.captures
        is_current = captures.take(read_attribute, function, "__code__") is (marked and marked.source.code)
        definition = compilation.define(marked.source if marked and is_current else compilation.source_of(function))
        closure = Closure(definition, function)
        for name in ("__defaults__", "__kwdefaults__"):
            captures.take(read_attribute, function, name)
        closure.defaults = dict(zip(definition.positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
        closure.defaults.update(function.__kwdefaults__ or {})
        closure.annotations = _annotations(closure, marked.scope if marked else {})
        compilation.closures[function] = closure
    return closure


def _annotations(closure: Closure, scope: dict[str, object]) -> dict[str, object]:
    definition, found = closure.definition, {}
    for name, written in closure.home.__annotations__.items():
        try:
            found[name] = evaluated(written, closure.home.__globals__, scope)
        except Exception as error:
            spans = [definition.span(each) for each in definition.parameters if each.arg == name]
            message = f"the annotation of `{name}` cannot be evaluated: {error}"
            raise Fault("unknown-name", message, "", spans[0] if spans else definition.name_span()) from None
    return found


def translated(start: Callable[[Hints], Body]) -> Body:
    """Translates the body that `start` sets up, again for as long as that teaches it something."""
    hints = Hints()
    while True:
        body = start(hints)
        unit = body.unit
        errors, depth, known = len(unit.diagnostics), unit.depth, len(unit.specialised)
        try:
            body.translate()
        except RetryCall:
            _forget(unit, errors, known)
            unit.depth = depth
            raise
        if not body.has_new_hints:
            return body
        _forget(unit, errors, known)


def _forget(unit: Unit, errors: int, known: int) -> None:
    """Drops the errors of an attempt that will be repeated, and so the callees that may have had them."""
    if len(unit.diagnostics) > errors:
        unit.specialised = dict(list(unit.specialised.items())[:known])
        del unit.diagnostics[errors:]


def call_closure(body: Body, closure: Closure, arguments: list[object], keywords: dict[str, object]) -> object:
    definition, span = closure.definition, body.builder.span
    if definition.node.args.vararg or definition.node.args.kwarg:
        raise unsupported("call a function that takes `*` or `**` arguments", "name each parameter, or pass a tuple")
    names = [each.arg for each in definition.parameters]
    given = bind(definition.name, names, len(definition.positional), arguments, keywords)
    for name in names:
        if name not in given and name not in closure.defaults:
            raise Fault("argument-count", f"`{definition.name}` needs an argument for `{name}`")
    while True:
        prepared = {
            name: _prepared(body, closure, name, given[name] if name in given else adopt(body, closure.defaults[name]))
            for name in names
        }
        passed: list[Value] = []
        kind = tuple([_kind(body, each, passed) for each in [closure, *prepared.values()]])
        callee = body.unit.specialised.get(kind) or _specialise(body, closure, prepared, kind)
        if callee is not None:
            break
    if callee.has_errors:
        body.outcome.has_errors = True
        raise Reported()
    if callee.constant:
        return callee.constant[0]
    passed += [body.input(name, VALUES[name].type) for name in callee.inputs]
    if len(passed) > MAX_PARAMETERS:
        raise Fault("limit", f"a function can take at most {MAX_PARAMETERS} values")
    body.builder.span = span
    result = body.builder.call(callee.function, passed)
    if callee.may_stop:
        stop_if_failed(body)
    return None if result.type is VOID else unpacked(body, result)


def bind(
    callee: str, names: list[str], positional: int, arguments: list[object], keywords: dict[str, object]
) -> dict[str, object]:
    if len(arguments) > positional:
        raise Fault(
            "argument-count", f"`{callee}` takes at most {positional} arguments by position, not {len(arguments)}"
        )
    given = dict(zip(names, arguments, strict=False))
    for name, argument in keywords.items():
        if name not in names:
            raise Fault("argument-count", f"`{callee}` has no parameter `{name}`", did_you_mean(name, names))
        if name in given:
            raise Fault("argument-count", f"`{callee}` is given `{name}` twice")
        given[name] = argument
    return given


def _prepared(body: Body, closure: Closure, name: str, argument: object) -> object:
    """An argument as its parameter takes it. A struct that the function changes goes by reference."""
    annotation = annotation_of(closure.annotations.get(name))
    is_changed = name in closure.definition.changed
    if annotation is not None and annotation.rank:
        return _checked_array(body, argument, annotation)
    if isinstance(argument, Reference) and (annotation is None or annotation.type is argument.type):
        if isinstance(argument.type, Atomic) or (is_changed and isinstance(argument.type, (Struct, Array))):
            return argument
    argument = load(body, argument)
    if annotation is not None and not (isinstance(argument, Reference) and argument.type is annotation.type):
        if argument is not None or closure.defaults.get(name, 0) is not None:
            argument = coerce(body, argument, annotation.type)
    if is_changed and isinstance(argument, (Value, list)):
        value = concrete(body, argument)
        return Reference(place_of(body.builder.variable(value)), value.type, None)
    return argument


def _checked_array(body: Body, argument: object, annotation: Annotation) -> object:
    if isinstance(argument, list):
        value = concrete(body, argument)
        argument = Reference(place_of(body.builder.variable(value)), value.type, None)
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


def _kind(body: Body, argument: Any, passed: list[Value]) -> object:
    """What a function must be specialised for. The values that remain are added to `passed`."""
    if isinstance(argument, Value):
        if is_handle(argument.type):
            return argument
        passed.append(argument)
        return argument.type, sign_of(body, argument)
    if isinstance(argument, Reference):
        if _is_global(argument):
            return argument.owner
        passed.append(pointer_to(body, argument, not is_array(argument) and isinstance(argument.owner, Variable)))
        return passed[-1].type, argument.owner if isinstance(argument.owner, Global) else None
    if isinstance(argument, View):
        passed += [argument.position] if argument.axis else []
        return argument.elements, argument.axis
    if isinstance(argument, Closure):
        parts = [*argument.captured.values(), *argument.defaults.values()]
        return argument.definition.node, argument.home, tuple([_kind(body, each, passed) for each in parts])
    if isinstance(argument, Method):
        return Method, _kind(body, (argument.function, argument.receiver), passed)
    if isinstance(argument, (tuple, list)):
        return type(argument), tuple([_kind(body, each, passed) for each in argument])
    if isinstance(argument, Run):
        raise unsupported("pass an iterator to a function", "pass its bounds or its array")
    if isinstance(argument, Imported):
        return argument.program, argument.name
    if isinstance(argument, (int, float, str, range)):
        return repr(argument)
    body.unit.kept_alive.append(argument)
    return id(argument)


def _is_global(reference: Reference) -> bool:
    return isinstance(reference.place.root, Global) and not reference.place.indices


def _received(body: Body, caller: Body, argument: object, name: str) -> object:
    """What an argument is inside the function. It takes parameters in the order in which `_kind` passes values."""
    builder = body.builder
    if isinstance(argument, Value):
        if is_handle(argument.type):
            return argument
        parameter = builder.add_parameter(argument.type, name)
        body.signs[parameter] = sign_of(caller, argument)
        return parameter
    if isinstance(argument, Reference) and not _is_global(argument):
        owner = argument.owner if isinstance(argument.owner, Global) else None
        space, access = (FUNCTION, READ_WRITE) if owner is None else (owner.space, owner.access)
        pointer = builder.add_parameter(builder.types.pointer(space, argument.type, access), name)
        return Reference(place_of(pointer), argument.type, owner)
    if isinstance(argument, View) and argument.axis:
        position = builder.add_parameter(argument.position.type, name)
        return View(argument.elements, argument.shape, argument.axis, position)
    if isinstance(argument, Closure):
        closure = argument.capturing(
            {key: _received(body, caller, each, key) for key, each in argument.captured.items()}
        )
        closure.defaults = {key: _received(body, caller, each, key) for key, each in argument.defaults.items()}
        return closure
    if isinstance(argument, Method):
        return Method(
            _received(body, caller, argument.function, name), _received(body, caller, argument.receiver, name)
        )
    if isinstance(argument, (tuple, list)) and not is_static(argument):
        parts = [_received(body, caller, each, name) for each in argument]
        return parts if isinstance(argument, list) else tuple(parts)
    return argument


def _specialise(body: Body, closure: Closure, arguments: dict[str, object], kind: object) -> Specialised | None:
    """None if the function changes an argument that was prepared as a value."""
    unit, definition = body.unit, closure.definition
    # One function can be active twice without recursion, as in `apply(lambda x: apply(f, x), y)`.
    activation = definition.node, [_identity(each) for each in arguments.values() if _is_function(each)]
    if activation in unit.active:
        raise recursion(definition.name)
    if len(unit.active) >= MAX_PYTHON_CALL_DEPTH:
        raise Fault("limit", f"calls can be nested at most {MAX_PYTHON_CALL_DEPTH} deep")
    if len(unit.specialised) >= MAX_PYTHON_SPECIALISATIONS:
        message = f"functions can be specialised at most {MAX_PYTHON_SPECIALISATIONS} times"
        raise Fault("limit", message, "annotate the parameters that are given many different numbers")

    def start(hints: Hints) -> Body:
        callee = body.for_callee(closure, hints)
        received = _received(callee, body, closure, "")
        assert isinstance(received, Closure)
        callee.closure = received
        for name, argument in arguments.items():
            bind_parameter(callee, name, _received(callee, body, argument, name), True)
        return callee

    errors = len(unit.diagnostics)
    unit.active.append(activation)
    try:
        outcome = unit.specialised[kind] = translated(start).outcome
    except RetryCall:
        return None
    finally:
        unit.active.pop()
    for diagnostic in unit.diagnostics[errors:]:
        if len(diagnostic.notes) < 4:
            place = Reporter(unit.compilation.module.sources).place(body.builder.span)
            diagnostic.note(f"`{definition.name}` is called here", place)
    return outcome


def _is_function(argument: object) -> bool:
    return isinstance(argument, (Closure, Method)) or callable(argument)


def _identity(function: object) -> int:
    if isinstance(function, Method):
        return _identity(function.function)
    return id(function.definition.node if isinstance(function, Closure) else function)


def bind_parameter(body: Body, name: str, meaning: object, has_caller: bool) -> None:
    is_rebound = body.definition.assignments[name] > 1
    if isinstance(meaning, Reference) and is_rebound and meaning.type.is_constructible:
        meaning = concrete(body, meaning)
    if isinstance(meaning, (Reference, tuple)) and not (is_rebound and isinstance(meaning, tuple)):
        body.names[name] = Alias(meaning, body.builder.block)
        return
    assign(body, name, meaning)
    variable = body.names[name]
    if isinstance(variable, Variable) and has_caller:
        variable.is_parameter = not is_rebound
        variable.is_borrowed = is_rebound
        variable.is_copy = True


def declared_result(closure: Closure) -> Type | None:
    if closure.annotations.get("return", VOID) is None:
        return VOID
    annotation = annotation_of(closure.annotations.get("return"))
    return None if annotation is None else annotation.value_type()
