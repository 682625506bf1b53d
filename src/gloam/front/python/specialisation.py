"""Calls the user's functions. Each is translated once for each kind of arguments."""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Final

from gloam.core.types import VOID, Type
from gloam.front.python.arguments import Passing, bind_all, by_reference
from gloam.front.python.body import Body, Hints
from gloam.front.python.captures import read_attribute
from gloam.front.python.conversions import concrete, unpacked
from gloam.front.python.faults import Fault, Reported, RetryCall
from gloam.front.python.markers import Marked, annotation_of, evaluated
from gloam.front.python.meanings import (
    Closure,
    Method,
    Reference,
    Variable,
)
from gloam.front.python.messages import stop_if_failed
from gloam.front.python.names import assign, recursion
from gloam.front.python.stage_values import VALUES
from gloam.front.python.unit import Compilation, Specialised, Unit
from gloam.source.limits import MAX_PARAMETERS, MAX_PYTHON_CALL_DEPTH, MAX_PYTHON_SPECIALISATIONS

STEPS_A_FUNCTION: Final = 50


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
        body.spend(STEPS_A_FUNCTION)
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
    span, given = body.builder.span, bind_all(body, closure, arguments, keywords)
    mentions = body.sharing.mentions
    while True:  # Only a translation shows what the function changes, and so how it must be passed.
        references, body.sharing.mentions = by_reference(body, closure, given), list(mentions)
        passing = Passing(body, closure, given, references)
        callee = body.unit.specialised.get(passing.kind) or _specialise(body, passing)
        if callee is not None and references == by_reference(body, closure, given):
            break
    if callee.has_errors:
        body.outcome.has_errors = True
        raise Reported()
    body.sharing.repeated |= callee.sharing.returns_repeated
    if callee.constant:
        return callee.constant[0]
    values = passing.values + [body.input(name, VALUES[name].type) for name in callee.inputs]
    if len(values) > MAX_PARAMETERS:
        raise Fault("limit", f"a function can take at most {MAX_PARAMETERS} values")
    body.builder.span = span
    result = body.builder.call(callee.function, values)
    passing.note_effects(callee.sharing, result)
    passing.note_uses(callee.sharing, result)
    if callee.gives_literals:
        body.from_literals[result] = span
    if callee.may_stop:
        stop_if_failed(body)
    return None if result.type is VOID else unpacked(body, result)


def _specialise(body: Body, passing: Passing) -> Specialised | None:
    """None if the function changes an argument that was prepared as a value."""
    unit, closure, arguments = body.unit, passing.closure, passing.arguments
    definition = closure.definition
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
        callee.result_meets_f64 = passing.meets_f64
        received = passing.received(callee, closure, "")
        assert isinstance(received, Closure)
        callee.closure = received
        for name, argument in arguments.items():
            bind_parameter(callee, name, passing.received(callee, argument, name), True)
        return callee

    errors = len(unit.diagnostics)
    unit.active.append(activation)
    try:
        outcome = unit.specialised[passing.kind] = translated(start).outcome
    except RetryCall:
        return None
    finally:
        unit.active.pop()
    for diagnostic in unit.diagnostics[errors:]:
        if len(diagnostic.notes) < 4:
            diagnostic.note(f"`{definition.name}` is called here", unit.place(body.builder.span))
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
        body.alias(name, meaning)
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
