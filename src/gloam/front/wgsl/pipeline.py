"""Overrides: their ids, the values that a pipeline gives them, and the checks that wait for those.

To fix overrides, the source is checked again with their values known. Every rule about constants then applies to
override-expressions as well, without being written a second time.
"""

import math
from collections.abc import Mapping
from typing import SupportsFloat

from gloam.core.constants import Constant, filled, is_finite
from gloam.core.types import POISON, scalar_of
from gloam.front.program import Request
from gloam.front.wgsl import tokens
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.declarations import check_declaration
from gloam.front.wgsl.dependencies import in_dependency_order
from gloam.front.wgsl.tree import Declaration, Function, Valued
from gloam.source.files import NOWHERE
from gloam.source.report import Reporter, did_you_mean


def overrides_among(declarations: list[Declaration]) -> list[Valued]:
    return [each for each in declarations if isinstance(each, Valued) and each.keyword == tokens.OVERRIDE]


def assign_ids(checker: Checker) -> None:
    """Overrides without `@id` take the lowest free ids, in the order of the source."""
    taken: dict[int, Valued] = {}
    overrides = [
        (each, each.override) for each in overrides_among(checker.unit.declarations) if each.override is not None
    ]
    for declaration, override in overrides:
        if override.constant_id >= 0 and taken.setdefault(override.constant_id, declaration) is not declaration:
            first = taken[override.constant_id]
            error = checker.error(
                declaration,
                "override",
                f"`{declaration.name}` and `{first.name}` both have `@id({override.constant_id})`",
            )
            error.note("the first of them", checker.place(first))
    free = 0
    for _, override in overrides:
        while free in taken:
            free += 1
        if override.constant_id < 0:
            override.constant_id = free
            free += 1


def names_for(reporter: Reporter, declarations: list[Valued], constants: Mapping[object, object]) -> dict[str, object]:
    """The values by the names of their overrides, which may also be given by id."""
    overrides = [each.override for each in declarations if each.override is not None]
    names = {key: override.name for override in overrides for key in (override.name, str(override.constant_id))}
    for key in constants:
        if str(key) not in names:
            known = [override.name for override in overrides]
            label = did_you_mean(str(key), known) or (
                f"there are {', '.join(known[:12])}" if known else "this shader has none"
            )
            reporter.error(NOWHERE, "override", f"there is no override `{key}`").help(label)
    return {names[str(key)]: value for key, value in constants.items() if str(key) in names}


def check_with_values(checker: Checker, roots: list[Declaration], given: dict[str, object], request: Request) -> None:
    used = set(in_dependency_order(checker, roots))
    evaluated = set(roots)
    everything = in_dependency_order(checker, [*overrides_among(checker.unit.declarations), *roots])
    for declaration in reversed(everything):
        if declaration in evaluated and declaration.name not in given:
            evaluated.update(declaration.needs())
    for declaration in everything:
        is_override = isinstance(declaration, Valued) and declaration.keyword == tokens.OVERRIDE
        checker.unevaluated = is_override and (declaration not in evaluated or declaration.name in given)
        check_declaration(checker, declaration)
        if isinstance(declaration, Valued) and declaration.override is not None:
            if declaration.name in given:
                declaration.value = _converted(checker, declaration, given[declaration.name])
            elif request.freeze and declaration in used:
                declaration.value = _default(checker, declaration)
        elif isinstance(declaration, Function):
            _check_subgroup_size(checker, declaration)
    assign_ids(checker)


def _default(checker: Checker, declaration: Valued) -> Constant | None:
    initializer = declaration.initializer
    if initializer is None:
        checker.error(
            declaration,
            "override",
            f"`{declaration.name}` has no default, so it needs a value",
            f"give it with `--set {declaration.name}=...` or `constants=`",
        )
    if initializer is None or initializer.type is POISON:
        declaration.type = POISON
        return None
    return initializer.value


def _converted(checker: Checker, declaration: Valued, value: object) -> Constant | None:
    type = scalar_of(declaration.type)
    try:
        number = float(value) if isinstance(value, SupportsFloat) else math.nan
    except OverflowError:
        number = math.inf
    if type.is_bool and is_finite(number):
        return filled(type, int(number != 0))
    if type.is_float and is_finite(filled(type, number).real):
        return filled(type, number)
    if type.is_integer and number.is_integer() and type.lowest <= number <= type.highest:
        return filled(type, number)
    checker.error(declaration, "override", f"`{declaration.name}` is {type.name}, which cannot hold {value!r}")
    declaration.type = POISON
    return None


def _check_subgroup_size(checker: Checker, function: Function) -> None:
    size = function.subgroup_size
    width = None if size is None or size.type is POISON else function.workgroup_size[0].value
    if size is not None and size.value is not None and width is not None and width.integer % size.value.integer:
        checker.error(
            size, "out-of-range", f"the workgroup's width, {width.integer}, is not a multiple of this subgroup size"
        )
