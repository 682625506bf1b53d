"""Applies a built-in function or operator to checked arguments: picks the overload, converts, and folds."""

from typing import Final

from mypy_extensions import i64

from gloam.core.constants import Constant
from gloam.core.types import FINITE_IDS, POISON, Type
from gloam.front.builtins import BY_TEXTURE, Builtin, Resolution
from gloam.front.texture_calls import match_texture_call, texture_forms
from gloam.front.wgsl.argument_rules import RULES
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import convert
from gloam.front.wgsl.tree import CONST, RUNTIME, Call, Expression

MAX_ARGUMENTS: Final = 10  # More than any built-in takes.


def apply_builtin(
    checker: Checker, expression: Expression, builtin: Builtin, arguments: list[Expression]
) -> Resolution | None:
    """Sets the type, stage and value of `expression`, or reports why it cannot."""
    stage: i64 = CONST
    key = 1 if len(arguments) <= MAX_ARGUMENTS else 0  # It stays 0 where no overload can match.
    for argument in arguments:
        if argument.type is POISON:
            return None
        stage = max(stage, argument.stage)
        key = key * FINITE_IDS + argument.type.id if key and argument.type.id < FINITE_IDS else 0
    key = key * 2 + (stage == CONST)
    resolution = builtin.resolutions.get(key)
    if resolution is None:
        types = [argument.type for argument in arguments]
        resolution = _match(builtin, types, stage == CONST)
        if resolution is None:
            no_overload(checker, expression, builtin.name, types, _nearest(builtin, types))
            return None
        builtin.resolutions[key] = resolution
    expression.stage = stage if builtin.is_const else RUNTIME
    return resolution if finish_call(checker, expression, resolution, arguments) else None


def finish_call(checker: Checker, expression: Expression, resolution: Resolution, arguments: list[Expression]) -> bool:
    fits = True
    known = 0
    for index in range(len(arguments)):
        argument = arguments[index]
        fits = convert(checker, argument, resolution.parameters[index]) and fits
        known += argument.value is not None
    if not fits:
        return False
    rule = RULES[resolution.op.index]
    if rule is not None and (known or expression.stage == RUNTIME):
        errors = checker.reporter.error_count
        rule(checker, resolution, arguments)
        if checker.reporter.error_count > errors:
            return False
    expression.type = resolution.result
    if known == len(arguments) and expression.stage != RUNTIME:
        checker.fold(expression, resolution.op, values_of(arguments))
    return True


def values_of(arguments: list[Expression]) -> list[Constant]:
    return [argument.value for argument in arguments if argument.value is not None]


def _match(builtin: Builtin, types: list[Type], all_const: bool) -> Resolution | None:
    if builtin.matching == BY_TEXTURE:
        return match_texture_call(builtin, types)
    for signature in builtin.signatures():
        overload = signature.match(types, all_const)
        if overload is not None:
            return Resolution(builtin, overload.parameters, overload.result, builtin.immediate)
    return None


def _nearest(builtin: Builtin, types: list[Type]) -> list[str]:
    if builtin.matching == BY_TEXTURE:
        return texture_forms(builtin, types)
    ranked = sorted(builtin.signatures(), key=lambda signature: signature.distance(types))
    return [signature.text for signature in ranked[:3]]


def no_overload(checker: Checker, expression: Expression, name: str, types: list[Type], nearest: list[str]) -> None:
    is_call = isinstance(expression, Call)
    given = ", ".join([type.name for type in types[:16]]) + (", ..." if len(types) > 16 else "")
    label = _advice(name, types) if not name.startswith("texture") else ""
    error = checker.reject(
        expression, "no-overload", f"{'' if is_call else 'the operator '}`{name}` cannot take ({given})", label
    )
    forms = "".join([f"\n{name if is_call else ''}{form}" for form in nearest])
    legend = "\n(anyN<T> is T or vecN<T>)" if "anyN" in forms else ""
    error.note(f"the nearest {'overloads are' if len(nearest) > 1 else 'overload is'}:{forms}{legend}")


def _advice(name: str, types: list[Type]) -> str:
    numeric = [type for type in types if type.is_float or type.is_integer]
    scalars = sorted({type.scalar.name for type in numeric if not type.is_abstract})
    counts = sorted({type.count for type in numeric if type.depth < 2})
    if len(scalars) == 2:
        return f"WGSL does not mix {' and '.join(scalars)}; convert one"
    if len(counts) == 2 and counts[0] == 0 and not name.startswith(("vec", "mat")):
        return f"to use a scalar for every component, write `vec{counts[1]}(...)` around it"
    return "with two arguments, it is `atan2`" if name == "atan" and len(types) == 2 else ""
