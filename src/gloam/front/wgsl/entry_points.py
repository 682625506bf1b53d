"""Checks an entry point as a whole: its inputs and outputs, its resources and its sizes."""

import math

from gloam.core.textures import STORED, Texture
from gloam.core.types import I32, IMMEDIATE, POISON, READ, STORAGE, U32, WORKGROUP, Struct
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import coerce
from gloam.front.wgsl.expressions import check_value
from gloam.front.wgsl.stage_interface import BUILTIN_VALUES, Claims, claim
from gloam.front.wgsl.tree import RUNTIME, Attribute, Expression, Function, Typed, Valued
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX, Varying
from gloam.source.limits import MAX_ENTRY_POINTS


def check_entry_point(checker: Checker, function: Function) -> None:
    checker.entry_point_count += 1
    if checker.entry_point_count > MAX_ENTRY_POINTS:
        checker.reporter.stop(function.span, "limit", f"a module may have at most {MAX_ENTRY_POINTS} entry points")
    seen: Claims = {}
    for index, parameter in enumerate(function.parameters):
        _flatten(checker, function, parameter, index, seen, function.inputs)
    complete = function.result is None or _flatten(checker, function, function.result, 0, {}, function.outputs)
    if function.stage == VERTEX and complete and not any(each.builtin == "position" for each in function.outputs):
        checker.error(function, "interface", "a vertex shader must return `@builtin(position)`")
    restriction = function.restrictions.get(function.stage)
    if restriction is not None:
        message = f"`{restriction.what}` is only for {' and '.join(restriction.stages)} shaders"
        error = checker.error(restriction.node, "stage", message)
        error.note(f"it is reached from the {function.stage} shader `{function.name}`", checker.place(function))
    _check_resources(checker, function)


def _flatten(checker: Checker, function: Function, typed: Typed, index: int, seen: Claims, into: list[Varying]) -> bool:
    """Adds a parameter's or the result's values to `into`. False if an error leaves some out."""
    type = typed.type
    structure = checker.structures.get(type) if isinstance(type, Struct) and typed.varying is None else None
    complete = True
    for position, part in enumerate([typed] if structure is None else structure.members):
        varying = part.varying
        if part.type is POISON or (varying is not None and varying.type is POISON):
            complete = False
        elif varying is None:
            nested = "an entry point's structs cannot be nested" if isinstance(part.type, Struct) else ""
            error = checker.error(part, "interface", f"{checker.text(part)} needs `@builtin` or `@location`", nested)
            if structure is not None:
                error.note(f"`{function.name}` uses `{type.name}` here", checker.place(typed))
            complete = False
        else:
            fault = _stage_fault(varying, function.stage, into is function.inputs)
            if fault:
                checker.error(part, "interface", fault).note(
                    f"in the interface of `{function.name}`", checker.place(typed)
                )
            claim(checker, seen, part, varying)
            into.append(varying.at(index, -1 if structure is None else position))
    return complete


def _stage_fault(varying: Varying, stage: str, is_input: bool) -> str:
    if varying.builtin:
        _, inputs, outputs, _ = BUILTIN_VALUES[varying.builtin]
        allowed = stage in (inputs if is_input else outputs)
        return (
            "" if allowed else f"`{varying.builtin}` is not an {'input' if is_input else 'output'} of {stage} shaders"
        )
    if stage == COMPUTE:
        return "a compute shader has no locations"
    if varying.blend_source >= 0 and (is_input or stage != FRAGMENT):
        return "`@blend_src` is only for the outputs of fragment shaders"
    if varying.type.is_integer and varying.interpolation != "flat" and is_input == (stage == FRAGMENT):
        return "an integer that passes between stages needs `@interpolate(flat)`"
    return ""


def variables_in(checker: Checker, bits: int) -> list[Valued]:
    found = []
    while bits:
        variable = checker.variables[bits.bit_length() - 1]
        found.append(variable)
        bits ^= variable.bit
    found.reverse()
    return found


def _check_resources(checker: Checker, function: Function) -> None:
    bound: dict[int, Valued] = {}
    for variable in variables_in(checker, function.variables):
        name, code, fault = variable.name, "stage", ""
        if variable.space is WORKGROUP and function.stage != COMPUTE:
            fault = f"`{name}` is workgroup memory, which only compute shaders have"
        elif function.stage == VERTEX and _is_writable(variable):
            fault = f"`{name}` is writable, which a vertex shader's resources cannot be"
        elif variable.space is IMMEDIATE or (variable.group >= 0 and variable.binding >= 0):
            earlier = bound.setdefault((variable.group << 32) + variable.binding, variable)
            if earlier is not variable:
                slot = f"at `@group({variable.group}) @binding({variable.binding})`"
                both = "immediate data" if variable.space is IMMEDIATE else slot
                code, fault = "binding", f"`{name}` and `{earlier.name}` are both {both}"
        if fault and variable.type is not POISON:
            error = checker.error(variable, code, fault)
            error.note(f"the {function.stage} shader `{function.name}` uses it", checker.place(function))


def _is_writable(resource: Valued) -> bool:
    type = resource.type
    if isinstance(type, Texture):
        return type.access != READ and type.kind == STORED
    return resource.access != READ and resource.space is STORAGE


def check_sizes(checker: Checker, function: Function, found: dict[str, Attribute]) -> None:
    for name in ("workgroup_size", "subgroup_size"):
        if name in found and function.stage != COMPUTE:
            checker.error(found[name], "attribute", f"`@{name}` is only for compute shaders", "add `@compute`")
    if "workgroup_size" in found:
        function.workgroup_size = sizes = _sizes(checker, found["workgroup_size"])
        if math.prod([size.value.integer for size in sizes if size.value is not None]) > U32.highest:
            checker.error(found["workgroup_size"], "out-of-range", "the number of invocations does not fit in u32")
    elif function.stage == COMPUTE and len(found) == len({each.text for each in function.attributes}):
        checker.error(
            function, "attribute", "a compute shader needs `@workgroup_size`", "for example, `@workgroup_size(64)`"
        )
    if "subgroup_size" in found:
        checker.require("subgroup_size_control", found["subgroup_size"], "`@subgroup_size`")
        function.subgroup_size = size = _sizes(checker, found["subgroup_size"])[0]
        if size.type is not POISON and size.value is not None and size.value.integer.bit_count() != 1:
            checker.error(
                size, "out-of-range", f"a subgroup's size must be a power of two, but this is {size.value.integer}"
            )


def _sizes(checker: Checker, attribute: Attribute) -> list[Expression]:
    sizes = attribute.arguments
    types = [check_value(checker, size) for size in sizes]
    type = next((each for each in types if each is I32 or each is U32), I32)
    for size in sizes:
        if not coerce(checker, size, type, f"this size in `@{attribute.text}`"):
            continue
        if size.stage == RUNTIME:
            checker.reject(size, "not-constant", "a size must be a const-expression or an override-expression")
        elif size.value is not None and size.value.integer < 1:
            checker.reject(size, "out-of-range", f"a size must be positive, but this is {size.value.integer}")
    return sizes
