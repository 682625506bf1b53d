"""The attributes that make a value an input or an output of a stage."""

from typing import Final

from gloam.core.types import BOOL, F32, POISON, U32, Array, Scalar, Type, Vector, vector
from gloam.front.wgsl.attributes import integer_argument, is_one_of
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.tree import Attribute, Typed
from gloam.ir.module import Varying

Claims = dict[str | int, Typed]  # What has each built-in value or location.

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
    if len(found) > (builtin is not None) + (location is not None):
        _check_qualifiers(checker, varying, found)
    if (
        checker.reporter.error_count > errors
        or len(found) < len(typed.attributes)
        or (location is not None and varying.location < 0)
    ):
        varying.type = POISON
    if builtin is not None or location is not None or varying.type is POISON:
        typed.varying = varying


def _check_qualifiers(checker: Checker, varying: Varying, found: dict[str, Attribute]) -> None:
    for name in ("interpolate", "blend_src"):
        if name in found and "location" not in found:
            checker.error(found[name], "interface", f"`@{name}` needs a `@location`")
    if "interpolate" in found:
        _check_interpolation(checker, varying, found["interpolate"])
    if "blend_src" in found:
        checker.require("dual_source_blending", found["blend_src"], "`@blend_src`")
        varying.blend_source = integer_argument(checker, found["blend_src"], 0, 1)
    varying.is_invariant = "invariant" in found
    if varying.is_invariant and varying.builtin != "position":
        checker.error(found["invariant"], "interface", "`@invariant` is only for `@builtin(position)`")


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
    seen: Claims = {}
    for member, varying in located:
        claim(checker, seen, member, varying)


def claim(checker: Checker, seen: Claims, typed: Typed, varying: Varying) -> None:
    key = varying.builtin or varying.location
    earlier = seen.get(key)
    if earlier is None or varying.blend_source >= 0:
        seen[key] = typed
    else:
        message = f"`@{'builtin' if varying.builtin else 'location'}({key})` is used twice"
        checker.error(typed, "interface", message).note("the first use", checker.place(earlier))
        varying.type = POISON
