"""Looks names up as Python does, and binds them."""

from __future__ import annotations

import ast
import builtins

from gloam.core.constants import Constant
from gloam.core.textures import is_handle
from gloam.core.types import Array, Scalar, Struct, Type, Value
from gloam.front.python.body import Alias, Body
from gloam.front.python.captures import ABSENT, read_attribute, read_name
from gloam.front.python.conversions import coerce, common_type, concrete, is_same_kind, widens
from gloam.front.python.faults import Fault, chosen_array, growing_list, replaced_object, unsupported
from gloam.front.python.markers import Tuple, is_numpy, record_of, spelling
from gloam.front.python.meanings import (
    Closure,
    Reference,
    Run,
    Variable,
    View,
    contents,
    describe,
    is_array,
    is_global,
    is_literal,
    is_static,
    is_struct_place,
    leaves,
)
from gloam.front.python.memory import capture, load, note_replaced
from gloam.front.python.messages import require
from gloam.front.python.sequences import refuse_generator
from gloam.ir.module import Global
from gloam.source.files import NOWHERE
from gloam.source.limits import MAX_ERRORS
from gloam.source.report import did_you_mean


def look_up(body: Body, name: str) -> object:
    key = body.renamed.get(name, name)
    if key in body.names:
        bound = body.find(key)
        if isinstance(bound, Variable):
            return Reference(bound.place, bound.type, bound)
        return _aliased(body, name, bound)
    if key != name or name in body.definition.assignments:
        raise Fault("unknown-name", f"`{name}` is read before it is assigned", "give it a value before this line")
    if name in body.closure.captured:
        return body.closure.captured[name]
    home, captures = body.closure.home, body.unit.captures
    free = home.__code__.co_freevars
    if name in free and home.__closure__ is not None:
        found = captures.take(read_attribute, home.__closure__[free.index(name)], "cell_contents")
    else:
        found = captures.take(read_name, home.__globals__, name)
        found = vars(builtins).get(name, ABSENT) if found is ABSENT else found
    if found is ABSENT:
        known = [*body.names, *home.__globals__] if len(body.unit.diagnostics) < MAX_ERRORS else []
        known = [key.partition(" ")[0] for key in known]  # A comprehension's are numbered.
        raise Fault("unknown-name", f"`{name}` is not defined", did_you_mean(name, known))
    return capture(body, found, name)


def _aliased(body: Body, name: str, alias: Alias) -> object:
    meaning = alias.meaning
    if alias.is_overwritten:
        body.stop_aliasing(name)
        raise replaced_object(f"`{name}`")
    if body.loops:
        alias.used_in.update([loop.block for loop in body.loops])
    if not _is_everlasting(meaning) and not body.is_open(alias.block):
        body.stop_aliasing(name)
        message = f"`{name}` names {describe(meaning)} only within the block that assigns it"
        raise Fault("changing-type", message, "assign it before that block")
    meaning = with_current_captures(body, meaning)
    for each in leaves(meaning) if alias.held else []:
        if isinstance(each, Value) and each in alias.held:
            body.sharing.note_read(body.builder.block, body.builder.span, alias.held[each], each)
    return meaning


def with_current_captures(body: Body, meaning: object) -> object:
    """As in Python, an inner function sees what the names around it hold when it is used, not when it was made."""
    if isinstance(meaning, Closure) and meaning.definition.node in body.definition.inner:
        return with_captures(body, meaning)
    if isinstance(meaning, (tuple, list)) and not is_static(meaning):
        parts = [with_current_captures(body, each) for each in meaning]
        return parts if isinstance(meaning, list) else tuple(parts)
    return meaning


def _is_everlasting(meaning: object) -> bool:
    if isinstance(meaning, (Reference, View)):
        return is_global(meaning) if isinstance(meaning, Reference) else not meaning.axis
    if isinstance(meaning, (Value, Run)):
        return isinstance(meaning, Value) and meaning.id < 0
    return all(_is_everlasting(each) for each in contents(meaning))


def with_captures(body: Body, closure: Closure) -> Closure:
    """A function that is defined within this one, with what the names that they share mean now."""
    definition, active = closure.definition, body.unit.active
    if definition in active:
        raise recursion(definition.name)
    used = {node.id: None for node in ast.walk(definition.node) if isinstance(node, ast.Name)}
    body.spend(len(used))
    shared = [name for name in used if closure.renamed.get(name, name) in body.names or name in body.closure.captured]
    active.append(definition)
    renamed, body.renamed = body.renamed, closure.renamed
    try:
        current = {name: look_up(body, name) for name in shared if name not in definition.assignments}
        made = closure.capturing({name: it if is_struct_place(it) else load(body, it) for name, it in current.items()})
        made.defaults = {name: with_current_captures(body, each) for name, each in closure.defaults.items()}
        return made
    finally:
        body.renamed = renamed
        active.pop()


def recursion(name: str) -> Fault:
    instead = "replace the recursion with a loop, with an array of a fixed size if it needs a stack"
    return Fault("cycle", f"`{name}` calls itself, and a shader cannot be recursive", instead)


def assign(body: Body, name: str, meaning: object) -> None:
    bound = body.names.get(name)
    if isinstance(bound, Alias):
        body.stop_aliasing(name)
    if isinstance(bound, Variable) and not bound.has_expired:
        _reassign(body, bound, meaning)
    elif isinstance(bound, Alias) and bound.block is not body.builder.block:
        raise _unsettled(name, bound.meaning)
    elif _is_alias(body, name, meaning):
        refuse_generator(meaning)
        owner = meaning.owner if isinstance(meaning, Reference) else None
        if isinstance(owner, Global) and not owner.name:
            owner.name = name
        alias = body.alias(name, _as_kept(body, meaning))
        alias.held = body.sharing.hold_parts(name, alias.meaning)
    else:
        type, span = body.hints.types.get(name), body.builder.span
        if type is None and span in body.hints.in_f64 and is_static(meaning):
            type = common_type(body, [meaning])
        value = concrete(body, meaning) if type is None else coerce(body, meaning, type)
        variable = body.declare(name, value)
        variable.is_tentative = type is None and is_literal(meaning)
        variable.may_inherit |= isinstance(bound, Variable) and not variable.type.has_array
        variable.literals = span if is_static(meaning) else body.from_literals.get(value, NOWHERE)
        variable.is_rounded = body.has_literals(meaning)
        body.sharing.note_assignment((name, ()), value.type, meaning)
    body.note_assigned(name)


def _as_kept(body: Body, meaning: object) -> object:
    """An inner function captures anew at each use. The lists in a tuple become values, so that changes are seen."""
    if isinstance(meaning, Closure) and meaning.definition.node in body.definition.inner:
        return meaning.capturing({})
    if not isinstance(meaning, tuple) or body.unit.captures.holds(meaning):
        return meaning
    return tuple(
        [
            concrete(body, part) if isinstance(part, list) and _is_data(part) else _as_kept(body, part)
            for part in meaning
        ]
    )


def check_assigned(body: Body, name: str) -> None:
    """Where Python could raise UnboundLocalError, a launch looks whether it would."""
    if not body.unit.variant.has_messages or name in body.renamed:
        return
    if body.names.get(name) is None or body.is_assigned(name):
        return
    if name not in body.hints.doubted:
        body.hints.doubted.add(name)
        body.has_new_hints = True
    require(body, body.builder.read(body.flag(name)), "unknown-name", [f"`{name}` is read before it is assigned"])


def _unsettled(name: str, meaning: object) -> Fault:
    if isinstance(meaning, list):
        return growing_list()
    if is_array(meaning) and _is_everlasting(meaning):
        return chosen_array()
    if is_array(meaning):
        return unsupported(f"make `{name}` name another row in this block", "keep the row's index in a variable")
    message = f"`{name}` is {describe(meaning)}, which must be known at compile time, so this block cannot change it"
    return Fault("changing-type", message, "give the other a name of its own; in place of None, use a number or a flag")


def _is_alias(body: Body, name: str, meaning: object) -> bool:
    """Whether a name can stand for the meaning itself, with no variable."""
    assignments = body.definition.assignments
    if is_literal(meaning) or (isinstance(meaning, Constant) and isinstance(meaning.type, Scalar)):
        return assignments.get(name) == 1 and name not in body.hints.in_memory
    if isinstance(meaning, Reference):
        owner = meaning.owner
        return not isinstance(owner, Variable) or assignments.get(owner.name) == assignments.get(name) == 1
    if isinstance(meaning, tuple) and assignments.get(name) == 1 and is_static(meaning):
        return True
    return not _is_data(meaning)


def _is_data(meaning: object) -> bool:
    if isinstance(meaning, (tuple, list)):
        return bool(meaning) and all(_is_data(part) for part in meaning)
    if isinstance(meaning, Value):
        return not is_handle(meaning.type)
    if isinstance(meaning, Reference):
        return isinstance(meaning.owner, Variable)
    return is_literal(meaning) or is_numpy(meaning) or record_of(type(meaning)) is not None


def _reassign(body: Body, variable: Variable, meaning: object) -> None:
    type = variable.type
    if isinstance(meaning, Value) and meaning.type is not type and not widens(meaning.type, type):
        if variable.is_tentative and is_same_kind(meaning.type, type):
            body.retype(variable, meaning.type)
        raise _changing_type(variable, meaning)
    if isinstance(meaning, list) and isinstance(type, Array) and len(meaning) != type.count:
        raise growing_list()
    if isinstance(meaning, bool) != type.is_bool and is_literal(meaning):
        raise _changing_type(variable, meaning)
    if isinstance(meaning, (tuple, list)) and not isinstance(type, (Array, Tuple)):
        raise _changing_type(variable, meaning)
    try:
        value = coerce(body, meaning, type)
    except Fault as fault:
        raise (_changing_type(variable, meaning) if fault.code == "type-mismatch" else fault) from None
    body.write(variable, variable.place, value)
    variable.is_rounded = body.has_literals(meaning) or (variable.is_rounded and is_static(meaning))
    body.sharing.note_assignment((variable.name, ()), type, meaning)
    variable.is_borrowed = False
    if isinstance(type, (Struct, Array)):
        note_replaced(body, (variable.name, ()), meaning)


def _changing_type(variable: Variable, meaning: object) -> Fault:
    name, type = variable.name, variable.type
    given: Type | None = meaning.type if isinstance(meaning, Value) else None
    instead = "use a variable of another name"
    if isinstance(type, Scalar) and (is_literal(meaning) or isinstance(given, Scalar)):
        instead = f"convert this with `{spelling(type)}(...)`, or {instead}"
        if type.is_bool:
            instead = f"start it as a number, as in `{name} = int(...)`, or use a variable of another name"
        elif type.is_integer and (isinstance(meaning, float) or (given is not None and given.is_float)):
            instead = f"start it as a float, as in `{name} = 0.0`, {instead}"
    message = f"`{name}` is {type.name}, and a variable cannot change its type: this is {describe(meaning)}"
    return Fault("changing-type", message, instead)
