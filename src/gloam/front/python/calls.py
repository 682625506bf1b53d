"""Sends each call to what handles its kind of callee."""

from __future__ import annotations

import ast
import copy
import sys
from functools import partial
from types import FunctionType, MethodType
from typing import Any, Final

from gloam.core import ops
from gloam.core.types import READ, VOID, Atomic, Pointer, Struct, Value
from gloam.front.builtins import BY_POINTER
from gloam.front.program import Request
from gloam.front.python import library
from gloam.front.python.arguments import bind
from gloam.front.python.asm.block import inline_spirv
from gloam.front.python.body import Body
from gloam.front.python.builtin_calls import BUILTINS, call_builtin
from gloam.front.python.captures import check_bits, in_python
from gloam.front.python.comprehensions import quantified
from gloam.front.python.constructors import construct
from gloam.front.python.conversions import ITEMS_A_STEP, adopt, coerce, concrete, mismatch, unpacked
from gloam.front.python.faults import Fault, unsupported
from gloam.front.python.markers import Intrinsic, annotation_of, marked_of, objects_in, whole_number
from gloam.front.python.meanings import Closure, Imported, Method, Reference, describe, is_static
from gloam.front.python.memory import load, pointer_to
from gloam.front.python.messages import note_barrier, print_
from gloam.front.python.names import with_current_captures
from gloam.front.python.sequences import Listed, items_of, refuse_generator
from gloam.front.python.specialisation import call_closure, closure_of
from gloam.front.python.stage_values import BY_FUNCTION, require_stage, stage_value
from gloam.ir.module import COMPUTE, FRAGMENT
from gloam.passes.link import Linker
from gloam.source.limits import MAX_CONSTRUCTED
from gloam.source.report import did_you_mean

# Python's functions that have no effect and read nothing but their arguments, beside those of `library`.
PURE: Final = frozenset("bin chr complex format hex ord repr sorted str".split())
TAKING_PLACES: Final = frozenset(["asm", *[name for name, row in BUILTINS.items() if row.matching == BY_POINTER]])
ITERATORS: Final = frozenset(["enumerate", "zip", "reversed"])
NOT_FOR_PYTHON: Final = frozenset("breakpoint type isinstance pop popitem clear update setdefault".split())
COUNTERPARTS: Final = {"clip": "clamp", "empty": "local", "zeros": "local", "norm": "length"}
NUMPY_NAMES: Final = {"absolute": "abs", "minimum": "min", "maximum": "max", "power": "pow", "rint": "round"}


def call_expression(body: Body, node: ast.Call) -> object:
    callee = body.evaluate(node.func)
    first = node.args[0] if len(node.args) == 1 and not node.keywords else None
    if isinstance(first, ast.GeneratorExp) and (callee is any or callee is all):
        return quantified(body, first, callee is any)
    takes_places = isinstance(callee, Imported) or (isinstance(callee, Intrinsic) and callee.name in TAKING_PLACES)
    arguments: list[object] = []
    keywords: dict[str, object] = {}
    named: list[object] = [callee]
    body.waiting.append((named, arguments))
    for each in node.args:
        if isinstance(each, ast.Starred):
            arguments += items_of(body, body.evaluate(each.value))
        else:
            arguments.append(_argument(body, each, takes_places))
    for keyword in node.keywords:
        if keyword.arg is None:
            raise unsupported("pass `**` arguments", "name each argument")
        keywords[keyword.arg] = _argument(body, keyword.value, takes_places)
        named.append(keywords[keyword.arg])
    body.waiting.pop()
    if body.definition.inner and any(isinstance(each, ast.NamedExpr) for each in ast.walk(node)):
        callee, *arguments = [with_current_captures(body, each) for each in [callee, *arguments]]
    body.at(node)
    if isinstance(callee, Intrinsic) and callee.name == "asm":
        return inline_spirv(body, node, [load(body, each) for each in arguments], keywords)
    return call(body, callee, arguments, keywords)


def _argument(body: Body, node: ast.expr, takes_places: bool) -> object:
    """A struct is not read yet, because the callee may change it."""
    meaning = body.locate(node)
    if takes_places or (isinstance(meaning, Reference) and isinstance(meaning.type, (Struct, Atomic))):
        return meaning
    return load(body, meaning)


def call(body: Body, callee: Any, arguments: list[object], keywords: dict[str, object]) -> object:
    if isinstance(callee, Intrinsic):
        return _intrinsic(body, callee.name, arguments, keywords)
    if isinstance(callee, Closure):
        return call_closure(body, callee, arguments, keywords)
    if isinstance(callee, Method):
        return call(body, callee.function, [callee.receiver, *arguments], keywords)
    if isinstance(callee, MethodType):
        return call(body, callee.__func__, [adopt(body, callee.__self__), *arguments], keywords)
    if isinstance(callee, partial):
        given = {name: adopt(body, value) for name, value in callee.keywords.items()}
        return call(body, callee.func, [adopt(body, each) for each in callee.args] + arguments, given | keywords)
    if isinstance(callee, Imported):
        return _imported(body, callee, arguments, keywords)
    marked = marked_of(callee)
    if marked is not None and marked.stage:
        message = f"`{marked.function.__name__}` is a {marked.stage} shader, which only the host can start"
        raise Fault("entry-point", message, "move what they share into a `gl.function`")
    function = callee if marked is None else marked.function
    package = str(getattr(function, "__module__", None) or type(function).__module__).partition(".")[0]
    if callee is copy.copy or callee is copy.deepcopy:
        return _copy(body, arguments, keywords, callee is copy.deepcopy)
    if isinstance(function, FunctionType) and (marked or not _is_library(function, package)):
        return call_closure(body, closure_of(body.unit.compilation, function, marked), arguments, keywords)
    is_lazy = package == "builtins" and getattr(callee, "__name__", "") in ITERATORS
    for each in arguments if is_lazy else []:
        refuse_generator(each)
    arguments = [items_of(body, each) if isinstance(each, Listed) else load(body, each) for each in arguments]
    keywords = {name: load(body, each) for name, each in keywords.items()}
    annotation = None if package == "builtins" else annotation_of(callee)
    if annotation is not None:
        return construct(body, annotation.value_type(), arguments, keywords)
    return _library_call(body, callee, package, arguments, keywords)


def _copy(body: Body, arguments: list[object], keywords: dict[str, object], is_deep: bool) -> object:
    """Every value is a copy, so this only says that the copy is meant."""
    if len(arguments) != 1 or keywords:
        raise Fault("argument-count", "a copy is made of one argument")
    start = len(body.sharing.mentions)
    value = concrete(body, arguments[0])
    if not is_deep and objects_in(value.type) - {value.type}:
        raise unsupported("make a copy that shares its parts", "use `copy.deepcopy`")
    if objects_in(value.type):
        body.unit.captures.mark(value, False)
        body.sharing.note_deep_copy(body.builder.block, value, arguments[0], start)
    return unpacked(body, value)


def _is_library(function: FunctionType, package: str) -> bool:
    """A module of the user's can have the name of a standard one, so its place decides."""
    is_standard = function.__code__.co_filename.startswith((sys.base_prefix, "<frozen"))
    return package in ("numpy", "gloam") or (package in sys.stdlib_module_names and is_standard)


def _intrinsic(body: Body, name: str, arguments: list[object], keywords: dict[str, object]) -> object:
    if name == "asm":
        raise unsupported("call `gl.asm` through another function", "call it directly")
    if name in library.INTRINSICS:
        return _from_library(body, name, library.INTRINSICS[name], [load(body, each) for each in arguments], keywords)
    if keywords or (arguments and name in BY_FUNCTION):
        raise Fault("argument-count", f"`{name}` takes no {'keywords' if keywords else 'arguments'}")
    if name in BY_FUNCTION:
        return stage_value(body, name)
    return call_builtin(body, name, arguments if name in TAKING_PLACES else [load(body, each) for each in arguments])


def _library_call(
    body: Body, callee: Any, package: str, arguments: list[object], keywords: dict[str, object]
) -> object:
    name = str(getattr(callee, "__name__", ""))
    is_python = package == "builtins" and getattr(sys.modules[package], name, None) is callee
    if is_python and name == "print":
        return print_(body, arguments, keywords)
    is_math = package == "math" or (package == "numpy" and type(callee).__name__ == "ufunc")
    is_known = is_math or package == "_operator" or (is_python and (name in library.PYTHON or name in PURE))
    owner = getattr(callee, "__self__", None)
    if (is_known or isinstance(owner, (int, float, str, tuple, dict))) and _is_for_python(
        body, name, arguments, keywords
    ):
        is_lazy = name in ITERATORS or (isinstance(owner, dict) and name in ("items", "keys", "values"))
        result = body.unit.captures.compute(partial(_computed, callee, is_lazy), [arguments, keywords])
        return Listed(body, items_of(body, result), False) if name in ITERATORS else adopt(body, result)
    table = library.PYTHON if is_python else library.MATH if package == "math" else library.NUMPY if is_math else {}
    if name in table:
        return _from_library(body, name, table[name], arguments, keywords)
    shared_name = NUMPY_NAMES.get(name, name.replace("arc", "a"))
    if is_math and shared_name in BUILTINS and not keywords:
        return call_builtin(body, shared_name, arguments)
    if not callable(callee):
        raise Fault("type-mismatch", f"{describe(callee)} cannot be called")
    instead = "compute it before the launch, and pass it or keep it in a global"
    if name in BUILTINS or name in COUNTERPARTS:
        instead = f"use `gl.{COUNTERPARTS.get(name, name)}`"
    elif callee is super:
        instead = "name the base class, as in `Base.method(self)`"
    elif not is_static(arguments):
        instead = "write it as a function of your own"
    raise unsupported(f"call `{name or describe(callee)}`", instead)


def _computed(callee: Any, is_lazy: bool, arguments: list[object], keywords: dict[str, object]) -> object:
    result = callee(*arguments, **keywords)
    return list(result) if is_lazy else result


def _is_for_python(body: Body, name: str, arguments: list[object], keywords: dict[str, object]) -> bool:
    """Whether Python can make the call now, and soon be done with it."""
    if name in NOT_FOR_PYTHON or not is_static(arguments) or not is_static(list(keywords.values())):
        return False
    if name == "factorial":
        check_bits(max([each for each in arguments if isinstance(each, int)], default=0))
    lengths = [whole_number(in_python(len, [each]), "a length") for each in arguments if isinstance(each, range)]
    if name in ITERATORS and max(lengths, default=0) > MAX_CONSTRUCTED:
        return False
    body.spend(0 if name == "len" else sum(lengths) // ITEMS_A_STEP)
    return not (name == "pow" and len(arguments) == 2 and all(isinstance(each, int) for each in arguments))


def _from_library(
    body: Body, name: str, function: library.Function, arguments: list[object], keywords: dict[str, object]
) -> object:
    if name == "zip":
        keywords.pop("strict", None)
    if keywords:
        for keyword in keywords:
            if keyword not in function.parameters:
                raise Fault("argument-count", f"in a shader, `{name}` has no parameter `{keyword}`")
        given = bind(name, function.parameters, function.most, arguments, keywords)
        arguments = [given[each] for each in function.parameters if each in given]
    if not function.least <= len(arguments) <= function.most:
        raise Fault("argument-count", f"in a shader, `{name}` cannot take {len(arguments)} arguments")
    return function.call(body, arguments)


def _imported(body: Body, callee: Imported, arguments: list[object], keywords: dict[str, object]) -> object:
    program, name = callee.program, callee.name
    if not name:
        if not arguments or not isinstance(arguments[0], str):
            raise Fault("argument-count", "`call` takes the name of a function first")
        name, arguments = arguments[0], arguments[1:]
    names = [each for each in program.function_names if each not in program.stages]
    if name not in names:
        raise Fault("unknown-name", f"{program.paths[0]} has no function `{name}`", did_you_mean(name, names))
    unit = body.unit
    linker = unit.compilation.linkers.setdefault(program, Linker(unit.compilation.module))
    linked = linker.link(name, lambda: program.lower(Request([name], freeze=True, debug=unit.compilation.debug)))
    for variable in linked.globals:
        if variable.binding >= 0 or variable.space.is_buffer:
            message = f"`{name}` uses `{variable.name}`, which is bound in its own shader"
            raise Fault("binding", message, "give the function a parameter for it")
        unit.globals[variable] = variable
    if ops.BARRIER in linked.ops or ops.UNIFORM_LOAD in linked.ops:
        require_stage(body, name, (COMPUTE,))
        note_barrier(body)
    if not linked.ops.isdisjoint([ops.DISCARD, ops.DERIVATIVE_X, ops.DERIVATIVE_Y, ops.DERIVATIVE_WIDTH]):
        require_stage(body, name, (FRAGMENT,))
    parameters = linked.function.body.parameters
    given = bind(name, [each.name for each in parameters], len(parameters), arguments, keywords)
    if len(given) < len(parameters):
        raise Fault("argument-count", f"`{name}` takes {len(parameters)} arguments, not {len(given)}")
    values = [_foreign_argument(body, given[each.name], each) for each in parameters]
    result = body.builder.call(linked.function, values)
    return None if result.type is VOID else result


def _foreign_argument(body: Body, argument: object, parameter: Value) -> Value:
    type = parameter.type
    if not isinstance(type, Pointer):
        return coerce(body, load(body, argument), type)
    if isinstance(argument, Reference) and argument.type is type.element:
        pointer = pointer_to(body, argument, type.access != READ)
        if isinstance(pointer.type, Pointer) and pointer.type.space is type.space:
            return pointer
    raise mismatch(argument, type)
