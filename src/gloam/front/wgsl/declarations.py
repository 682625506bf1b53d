"""Checks a module's directives and declarations. Each declaration must follow those that it needs."""

from gloam.core.textures import is_handle
from gloam.core.types import FUNCTION, POISON, PRIVATE, VOID, Array, Pointer, StructBuilder, Type
from gloam.front.wgsl import attributes, entry_points, stage_interface, tokens, values
from gloam.front.wgsl.address_spaces import check_layout
from gloam.front.wgsl.attributes import apply_filters, integer_argument, is_one_of, sort_attributes
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.features import ENABLE_EXTENSIONS, LANGUAGE_EXTENSIONS
from gloam.front.wgsl.statements import check_statement
from gloam.front.wgsl.tree import (
    NEXT,
    Alias,
    Assertion,
    Attribute,
    Declaration,
    Function,
    Structure,
    Typed,
    Valued,
    Word,
)
from gloam.front.wgsl.type_specifiers import is_plain, resolve_type, within_limits
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX
from gloam.source.limits import MAX_MEMBERS, MAX_PARAMETERS


def check_directives(checker: Checker) -> None:
    unit = checker.unit
    for word in unit.enables:
        _enable(checker, word, ENABLE_EXTENSIONS, "an extension that can be enabled")
    for word in unit.requires:
        _enable(checker, word, LANGUAGE_EXTENSIONS, "a language extension")
    if "subgroup_size_control" in checker.enabled:
        checker.enabled.add("subgroups")
    checker.has_f16 = "f16" in checker.enabled
    if unit.filters:
        sort_attributes(checker, unit.filters, attributes.FUNCTION)
        apply_filters(checker, unit.filters, may_repeat=True)


def _enable(checker: Checker, word: Word, known: tuple[str, ...], what: str) -> None:
    if is_one_of(checker, word, known, what, "extension"):
        if word.text not in checker.features:
            checker.error(word, "extension", f"`{word.text}` is not among the features given")
        checker.enabled.add(word.text)


def check_declaration(checker: Checker, declaration: Declaration) -> None:
    for use in declaration.uses:
        if use.declaration is not None:
            declaration.variables |= use.declaration.variables
    if isinstance(declaration, Function):
        _check_function(checker, declaration)
    elif isinstance(declaration, Structure):
        _check_structure(checker, declaration)
    elif isinstance(declaration, Alias):
        sort_attributes(checker, declaration.attributes, attributes.ELSEWHERE)
        declaration.type = resolve_type(checker, declaration.declared_type)
    elif isinstance(declaration, Assertion):
        values.check_assertion(checker, declaration)
    elif isinstance(declaration, Valued):
        if declaration.keyword == tokens.VAR:
            values.check_global_variable(checker, declaration)
        elif declaration.keyword == tokens.CONST:
            values.check_const(checker, declaration)
        else:
            values.check_override(checker, declaration)


def _check_structure(checker: Checker, structure: Structure) -> None:
    sort_attributes(checker, structure.attributes, attributes.ELSEWHERE)
    if len(structure.members) > MAX_MEMBERS:
        checker.reporter.stop(structure.span, "limit", f"a struct may have at most {MAX_MEMBERS} members")
    builder = StructBuilder()
    seen: dict[str, Typed] = {}
    is_located = False
    for member in structure.members:
        if seen.setdefault(member.name, member) is not member:
            error = checker.error(member, "redeclared", f"`{structure.name}` already has a member `{member.name}`")
            error.note("the first one", checker.place(seen[member.name]))
        member.type = _member_type(checker, member, member is structure.members[-1])
        size, alignment = 0, 0
        if member.attributes:
            found = sort_attributes(checker, member.attributes, attributes.MEMBER)
            size, alignment = _size_and_alignment(checker, member, found)
            stage_interface.check_varying(checker, member, found)
            is_located = is_located or "location" in found
        builder.add(member.name, member.type, size, alignment)
    if is_located:
        stage_interface.check_locations(checker, structure.members)
    if all(member.type is not POISON for member in structure.members):
        struct = builder.finish(structure.name)
        checker.structures[struct] = structure
        structure.type = within_limits(checker, structure, struct)


def _member_type(checker: Checker, member: Typed, is_last: bool) -> Type:
    type = resolve_type(checker, member.declared_type)
    is_open = isinstance(type, Array) and not type.count and type.length is None
    if type is POISON or (is_plain(type) and type.is_sized) or (is_open and is_last):
        return type
    why = "its size is not fixed" if is_plain(type) else "it is not plain data"
    if is_open:
        why = "only the last member can be sized at run time"
    checker.error(member.declared_type, "invalid-type", f"this member cannot be {type.name}", why)
    return POISON


def _size_and_alignment(checker: Checker, member: Typed, found: dict[str, Attribute]) -> tuple[int, int]:
    size = integer_argument(checker, found.get("size"), max(member.type.size, 1))
    alignment = integer_argument(checker, found.get("align"), 1)
    if size > 0 and not member.type.is_sized and member.type is not POISON:
        checker.error(found["size"], "attribute", "`@size` needs a type whose size is fixed")
    if alignment > 0 and alignment.bit_count() != 1:
        checker.reject(
            found["align"].arguments[0], "out-of-range", f"an alignment must be a power of two, but this is {alignment}"
        )
        alignment = 0
    elif 0 < alignment < member.type.alignment:
        message = f"`{member.name}` ({member.type.name}) must be aligned to at least {member.type.alignment}"
        checker.error(found["align"], "layout", message, "`@align` can only raise an alignment")
        alignment = 0
    return max(size, 0), max(alignment, 0)


def _check_function(checker: Checker, function: Function) -> None:
    faults = checker.reporter.error_count + checker.poisoned
    severities = checker.severities
    if function.attributes:
        _check_function_attributes(checker, function)
    is_entry = bool(function.stage)
    if len(function.parameters) > MAX_PARAMETERS:
        checker.error(function, "limit", f"a function may have at most {MAX_PARAMETERS} parameters")
    unsure = checker.reporter.error_count + checker.poisoned > faults  # The faulty attribute may have been its stage.
    for parameter in function.parameters:
        _check_signature_part(checker, parameter, is_entry or unsure, True)
    function.type = (
        VOID if function.result is None else _check_signature_part(checker, function.result, is_entry or unsure, False)
    )
    checker.function = function
    falls_off = check_statement(checker, function.body) & NEXT
    checker.function = None
    checker.severities = severities
    if falls_off and function.result is not None and not function.has_syntax_error:
        checker.error(
            function, "missing-return", f"`{function.name}` can end without returning {checker.text(function.result)}"
        )
    function.is_sound = checker.reporter.error_count + checker.poisoned == faults and not function.has_syntax_error
    if is_entry:
        entry_points.check_entry_point(checker, function)


def _check_function_attributes(checker: Checker, function: Function) -> None:
    found = sort_attributes(checker, function.attributes, attributes.FUNCTION)
    for stage in (VERTEX, FRAGMENT, COMPUTE):
        if stage in found and function.stage:
            checker.error(found[stage], "attribute", f"`{function.name}` is already a {function.stage} shader")
        elif stage in found:
            function.stage = stage
    function.must_use = "must_use" in found
    if function.must_use and function.result is None:
        checker.error(found["must_use"], "attribute", "`@must_use` needs a function that returns a value")
    entry_points.check_sizes(checker, function, found)
    if "diagnostic" in found:
        apply_filters(checker, function.attributes)


def _check_signature_part(checker: Checker, part: Typed, is_entry: bool, is_parameter: bool) -> Type:
    type = resolve_type(checker, part.declared_type)
    if isinstance(type, Pointer) and is_parameter:
        part.space, part.access = type.space, type.access
        if type.space is not FUNCTION and type.space is not PRIVATE:
            checker.require(
                "unrestricted_pointer_parameters", part, f"a parameter that points into {type.space.name} memory"
            )
    elif not type.is_constructible and type is not POISON and not (is_parameter and is_handle(type)):
        label = "pass a pointer to it" if is_parameter else ""
        checker.error(
            part.declared_type,
            "invalid-type",
            f"a function cannot {'take' if is_parameter else 'return'} {type.name}",
            label,
        )
        type = POISON
    elif type.has_array:
        check_layout(checker, part, type, FUNCTION)
    part.type = type
    if part.attributes:
        found = sort_attributes(checker, part.attributes, attributes.STAGE_VALUE if is_entry else attributes.ELSEWHERE)
        stage_interface.check_varying(checker, part, found)
    return type
