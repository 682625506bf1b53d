"""Calls: tells functions from built-ins and types, and checks the first two."""

from gloam.core import ops
from gloam.core.types import ABSTRACT_INT, POISON, READ, U32, WRITE, Buffer, Pointer, Scalar, Type, Vector, with_scalar
from gloam.front import builtins
from gloam.front.builtins import Builtin, Resolution
from gloam.front.wgsl import constructors, expressions, pointer_calls, predeclared, type_specifiers
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import coerce, concrete
from gloam.front.wgsl.names import misused, resolve
from gloam.front.wgsl.overloading import apply_builtin, finish_call
from gloam.front.wgsl.predeclared import Generator
from gloam.front.wgsl.tree import RUNTIME, Alias, Call, Declaration, Expression, Function, Structure, Valued, is_whole
from gloam.front.wgsl.uniformity_rules import scope_of


def check_call(checker: Checker, call: Call) -> None:
    callee = call.callee
    meaning = resolve(callee)
    sound = True
    for argument in call.arguments:
        if expressions.check_value(checker, argument) is POISON:
            sound = False
    if isinstance(meaning, Builtin):
        _check_builtin_call(checker, call, meaning, sound)
    elif isinstance(meaning, Function):
        _check_function_call(checker, call, meaning)
    elif isinstance(meaning, (Generator, Type, Alias, Structure)):
        if isinstance(meaning, Generator) and callee.template is None and meaning.family <= predeclared.ARRAY:
            type = constructors.infer_type(checker, call, meaning) if sound else POISON
        else:
            type = type_specifiers.type_named(checker, callee, meaning)
        if sound and type is not POISON:
            constructors.check_construction(checker, call, type)
    else:
        misused(checker, callee, "a function or a type")


def _check_builtin_call(checker: Checker, call: Call, builtin: Builtin, sound: bool) -> None:
    callee = call.callee
    if builtin.feature:
        checker.require(builtin.feature, callee, f"`{builtin.name}`")
    template = POISON
    if builtin.matching == builtins.BY_TEMPLATE or builtin.op is ops.BUFFER_VIEW:
        if callee.template is None or len(callee.template) != 1:
            checker.error(callee, "invalid-type", f"`{builtin.name}` needs one type, as in `{builtin.name}<u32>`")
            return
        template = type_specifiers.resolve_type(checker, callee.template[0])
        sound = sound and template is not POISON
    elif callee.template is not None:
        checker.error(callee, "invalid-type", f"`{builtin.name}` takes no template list")
    if not sound:
        return
    if builtin.matching == builtins.BY_POINTER:
        call.resolution = pointer_calls.check_pointer_call(checker, call, builtin, template)
    elif builtin.matching == builtins.BY_TEMPLATE:
        call.resolution = _check_bitcast(checker, call, builtin, template)
    else:
        call.resolution = apply_builtin(checker, call, builtin, call.arguments)
    if builtin.stages:
        checker.restrict(callee, builtin.name, builtin.stages)
    if builtin.collective and checker.function is not None:
        rule = "derivative_uniformity" if builtin.collective == builtins.DIFFERENTIATES else "subgroup_uniformity"
        call.severity = "error" if builtin.collective == builtins.SYNCHRONIZES else checker.severities[rule]
        if call.severity != "off":
            checker.function.collectives |= scope_of(builtin, checker.features)


def _check_bitcast(checker: Checker, call: Call, builtin: Builtin, target: Type) -> Resolution | None:
    if len(call.arguments) != 1:
        checker.reject(call, "argument-count", f"`bitcast` takes 1 argument, but this gives {len(call.arguments)}")
        return None
    argument = call.arguments[0]
    source = concrete(checker, argument.type)
    if (
        argument.type.scalar is ABSTRACT_INT
        and isinstance(source, (Scalar, Vector))
        and target is with_scalar(source, U32)
    ):
        source = target
    for type in (source, target):
        if not isinstance(type, (Scalar, Vector)) or type.is_bool:
            checker.reject(call, "no-overload", f"`bitcast` works on numeric scalars and vectors, not on {type.name}")
            return None
    if source.size != target.size:
        checker.reject(
            call,
            "no-overload",
            f"`bitcast` needs equal sizes, not {source.size} bytes of {source.name} and {target.size} of {target.name}",
        )
        return None
    call.stage = argument.stage
    resolution = Resolution(builtin, [source], target, 0)
    return resolution if finish_call(checker, call, resolution, call.arguments) else None


def _check_function_call(checker: Checker, call: Call, function: Function) -> None:
    name = function.name
    arguments = call.arguments
    caller = checker.function
    call.type, call.stage = function.type, RUNTIME
    checker.poisoned += not function.is_sound
    if caller is None:
        checker.reject(
            call, "not-constant", f"`{name}` cannot be called at module scope", "only built-in functions can"
        )
    elif call.callee.template is not None:
        checker.reject(call, "invalid-type", f"`{name}` takes no template list")
    elif function.stage:
        checker.reject(
            call,
            "misused-name",
            f"`{name}` is an entry point, so it cannot be called",
            "move its body to another function",
        )
    elif len(arguments) != len(function.parameters):
        count = len(function.parameters)
        error = checker.error(
            call,
            "argument-count",
            f"`{name}` takes {count} argument{'s' * (count != 1)}, but this gives {len(arguments)}",
        )
        error.note("it is declared here", checker.place(function))
    else:
        caller.reads |= function.reads
        caller.writes |= function.writes
        caller.collectives |= function.collectives
        if function.restrictions:
            caller.restrictions = function.restrictions | caller.restrictions
        _check_arguments(checker, call, function)


def _check_arguments(checker: Checker, call: Call, function: Function) -> None:
    pointers: list[tuple[Expression, Declaration]] = []
    for index in range(len(call.arguments)):
        argument, parameter = call.arguments[index], function.parameters[index]
        if argument.type is not parameter.type and not _narrows_buffer(argument.type, parameter.type):
            if not coerce(checker, argument, parameter.type, f"`{parameter.name}` of `{function.name}`"):
                continue
        if isinstance(parameter.type, Pointer):
            _pass_pointer(checker, argument, parameter, function, pointers)
            pointers.append((argument, parameter))


def _narrows_buffer(source: Type, target: Type) -> bool:
    if not isinstance(source, Pointer) or not isinstance(target, Pointer):
        return False
    whole, part = source.element, target.element
    if not isinstance(whole, Buffer) or not isinstance(part, Buffer) or part.length is not None:
        return False
    return (
        source.space is target.space and source.access == target.access and (not part.count or part.count < whole.count)
    )


def _pass_pointer(
    checker: Checker,
    argument: Expression,
    parameter: Declaration,
    function: Function,
    earlier: list[tuple[Expression, Declaration]],
) -> None:
    root = argument.root
    assert root is not None
    if not is_whole(argument):
        checker.require("unrestricted_pointer_parameters", argument, "passing a pointer to part of a variable")
    if isinstance(root, Valued):
        root.in_memory = True
    checker.note_change(root)
    for access in (READ, WRITE):
        if parameter.accesses & access:
            checker.note_access(root, access)
    writes = parameter.accesses & WRITE
    for other, other_parameter in earlier:
        if (
            other.root is root
            and parameter.accesses
            and other_parameter.accesses
            and (writes or other_parameter.accesses & WRITE)
        ):
            error = checker.error(
                argument,
                "aliasing",
                f"`{function.name}` gets two pointers into `{root.name}`, and writes through one",
                "pass a copy",
            )
            error.note("the other pointer", checker.place(other))
            return
    if root.bit & ((function.writes if parameter.accesses else 0) | (function.reads if writes else 0)):
        checker.error(
            argument,
            "aliasing",
            f"`{function.name}` uses `{root.name}` both by name and through this pointer, and writes to it",
            "pass a copy",
        )
