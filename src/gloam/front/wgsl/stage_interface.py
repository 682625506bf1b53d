"""The inputs, outputs, sizes and resources of entry points."""

import math
from typing import Final

from gloam.core.textures import STORED, Texture
from gloam.core.types import (
    BOOL,
    F32,
    I32,
    IMMEDIATE,
    POISON,
    READ,
    STORAGE,
    U32,
    WORKGROUP,
    Array,
    Scalar,
    Struct,
    Type,
    Vector,
    vector,
)
from gloam.front.wgsl.attributes import integer_argument, is_one_of
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import coerce
from gloam.front.wgsl.expressions import check_value
from gloam.front.wgsl.tree import RUNTIME, Attribute, Expression, Function, Typed, Valued
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX, Varying
from gloam.source.limits import MAX_ENTRY_POINTS

MAX_CLIP_DISTANCES: Final = 8
_IDS: Final = vector(U32, 3)
# Each built-in value's type, its stages as an input and as an output, and the extensions that it needs.
BUILTIN_VALUES: Final[dict[str, tuple[Type, str, str, str]]] = {
    "vertex_index": (U32, "vertex", "", ""),
    "instance_index": (U32, "vertex", "", ""),
    "clip_distances": (POISON, "", "vertex", "clip_distances"),
    "position": (vector(F32, 4), "fragment", "vertex", ""),
    "front_facing": (BOOL, "fragment", "", ""),
    "frag_depth": (F32, "", "fragment", ""),
    "primitive_index": (U32, "fragment", "", "primitive_index"),
    "sample_index": (U32, "fragment", "", ""),
    "sample_mask": (U32, "fragment", "fragment", ""),
    "local_invocation_id": (_IDS, "compute", "", ""),
    "local_invocation_index": (U32, "compute", "", ""),
    "global_invocation_id": (_IDS, "compute", "", ""),
    "global_invocation_index": (U32, "compute", "", "linear_indexing"),
    "workgroup_id": (_IDS, "compute", "", ""),
    "workgroup_index": (U32, "compute", "", "linear_indexing"),
    "num_workgroups": (_IDS, "compute", "", ""),
    "subgroup_invocation_id": (U32, "compute fragment", "", "subgroups"),
    "subgroup_size": (U32, "compute fragment", "", "subgroups"),
    "subgroup_id": (U32, "compute", "", "subgroups subgroup_id"),
    "num_subgroups": (U32, "compute", "", "subgroups subgroup_id"),
}
_SMOOTH: Final = ("center", "centroid", "sample")
SAMPLINGS: Final[dict[str, tuple[str, ...]]] = {"perspective": _SMOOTH, "linear": _SMOOTH, "flat": ("first", "either")}


def check_varying(checker: Checker, typed: Typed, found: dict[str, Attribute]) -> None:
    """Reads the attributes that make a member, a parameter or a result an input or an output."""
    errors = checker.reporter.error_count
    varying = Varying(typed.name, typed.type)
    builtin, location = found.get("builtin"), found.get("location")
    if builtin is not None:
        _check_builtin(checker, typed, varying, builtin)
    varying.location = integer_argument(checker, location, 0)
    if location is not None and builtin is not None:
        checker.error(location, "interface", "a value cannot have both `@builtin` and `@location`")
    elif (
        location is not None
        and typed.type is not POISON
        and (not isinstance(typed.type, (Scalar, Vector)) or typed.type.is_bool)
    ):
        checker.error(
            typed.declared_type, "interface", f"a location holds a numeric scalar or vector, not {typed.type.name}"
        )
    for name in ("interpolate", "blend_src"):
        if name in found and location is None:
            checker.error(found[name], "interface", f"`@{name}` needs a `@location`")
    if "interpolate" in found:
        _check_interpolation(checker, varying, found["interpolate"])
    if "blend_src" in found:
        checker.require("dual_source_blending", found["blend_src"], "`@blend_src`")
        varying.blend_source = integer_argument(checker, found["blend_src"], 0, 1)
    varying.is_invariant = "invariant" in found
    if varying.is_invariant and varying.builtin != "position":
        checker.error(found["invariant"], "interface", "`@invariant` is only for `@builtin(position)`")
    if (
        checker.reporter.error_count > errors
        or len(found) < len(typed.attributes)
        or (location is not None and varying.location < 0)
    ):
        varying.type = POISON
    if builtin is not None or location is not None or varying.type is POISON:
        typed.varying = varying


def _check_builtin(checker: Checker, typed: Typed, varying: Varying, attribute: Attribute) -> None:
    word = attribute.words[0]
    if word.text not in BUILTIN_VALUES:
        is_one_of(checker, word, tuple(BUILTIN_VALUES), "a built-in value")
        return
    varying.builtin = word.text
    wanted, _, _, features = BUILTIN_VALUES[word.text]
    for feature in features.split():
        checker.require(feature, word, f"`{word.text}`")
    type = typed.type
    is_distances = isinstance(type, Array) and type.element is F32 and 0 < type.count <= MAX_CLIP_DISTANCES
    if type is not POISON and not (is_distances if wanted is POISON else type is wanted):
        name = f"an array of at most {MAX_CLIP_DISTANCES} f32" if wanted is POISON else wanted.name
        checker.error(typed.declared_type, "interface", f"`{word.text}` must be {name}, but this is {type.name}")
    for mode in attribute.words[1:]:
        if word.text != "frag_depth":
            checker.error(mode, "attribute", "only `frag_depth` takes a second argument")
        elif is_one_of(checker, mode, ("less", "greater"), "a depth mode"):
            checker.require("fragment_depth", mode, "a depth mode")
            varying.depth_mode = mode.text


def _check_interpolation(checker: Checker, varying: Varying, attribute: Attribute) -> None:
    kind = attribute.words[0]
    if not is_one_of(checker, kind, tuple(SAMPLINGS), "an interpolation type"):
        return
    varying.interpolation, varying.sampling = kind.text, SAMPLINGS[kind.text][0]
    for sampling in attribute.words[1:]:
        is_one_of(checker, sampling, SAMPLINGS[kind.text], f"a sampling for `{kind.text}`")
        varying.sampling = sampling.text
    if varying.type.is_integer and kind.text != "flat":
        checker.error(kind, "interface", "integers cannot be interpolated", "write `flat`")


def check_locations(checker: Checker, members: list[Typed]) -> None:
    """For the members of any struct, whether or not an entry point uses it."""
    located = [
        (member, member.varying) for member in members if member.varying is not None and member.varying.location >= 0
    ]
    if any(varying.type is POISON for _, varying in located):
        return
    if any(varying.blend_source >= 0 for _, varying in located):
        places = sorted([(varying.location, varying.blend_source) for _, varying in located])
        if places != [(0, 0), (0, 1)] or located[0][0].type is not located[1][0].type:
            message = "dual-source blending takes exactly two located members, of one type"
            checker.error(
                located[-1][0],
                "interface",
                message,
                "give them `@location(0) @blend_src(0)` and `@location(0) @blend_src(1)`",
            )
        return
    seen: dict[str, Typed] = {}
    for member, varying in located:
        _claim(checker, seen, member, varying)


def _claim(checker: Checker, seen: dict[str, Typed], typed: Typed, varying: Varying) -> None:
    key = f"@builtin({varying.builtin})" if varying.builtin else f"@location({varying.location})"
    earlier = seen.get(key)
    if earlier is None or varying.blend_source >= 0:
        seen[key] = typed
    else:
        checker.error(typed, "interface", f"`{key}` is used twice").note("the first use", checker.place(earlier))
        varying.type = POISON


def check_entry_point(checker: Checker, function: Function) -> None:
    checker.entry_point_count += 1
    if checker.entry_point_count > MAX_ENTRY_POINTS:
        checker.reporter.stop(function.span, "limit", f"a module may have at most {MAX_ENTRY_POINTS} entry points")
    seen: dict[str, Typed] = {}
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


def _flatten(
    checker: Checker, function: Function, typed: Typed, index: int, seen: dict[str, Typed], into: list[Varying]
) -> bool:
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
            _claim(checker, seen, part, varying)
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
    digits = bin(bits)[::-1]
    found = []
    position = digits.find("1")
    while position >= 0:
        found.append(checker.variables[position])
        position = digits.find("1", position + 1)
    return found


def _check_resources(checker: Checker, function: Function) -> None:
    bound: dict[tuple[int, int], Valued] = {}
    for variable in variables_in(checker, function.variables):
        type, name = variable.type, variable.name
        is_written = (
            type.access != READ and type.kind == STORED
            if isinstance(type, Texture)
            else variable.access != READ and variable.space is STORAGE
        )
        code, fault = "stage", ""
        if variable.space is WORKGROUP and function.stage != COMPUTE:
            fault = f"`{name}` is workgroup memory, which only compute shaders have"
        elif is_written and function.stage == VERTEX:
            fault = f"`{name}` is writable, which a vertex shader's resources cannot be"
        elif variable.space is IMMEDIATE or (variable.group >= 0 and variable.binding >= 0):
            earlier = bound.setdefault((variable.group, variable.binding), variable)
            slot = (
                "immediate data"
                if variable.space is IMMEDIATE
                else f"at `@group({variable.group}) @binding({variable.binding})`"
            )
            code, fault = "binding", "" if earlier is variable else f"`{name}` and `{earlier.name}` are both {slot}"
        if fault and type is not POISON:
            checker.error(variable, code, fault).note(
                f"the {function.stage} shader `{function.name}` uses it", checker.place(function)
            )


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
