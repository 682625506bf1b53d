"""Checks declarations of `var`, `let`, `const` and `override`, and const assertions."""

from gloam.core.constants import Override
from gloam.core.textures import is_handle
from gloam.core.types import (
    BOOL,
    FUNCTION,
    HANDLE,
    POISON,
    PRIVATE,
    READ,
    STORAGE,
    UNIFORM,
    AddressSpace,
    Pointer,
    Scalar,
    Shaped,
    Type,
)
from gloam.front.wgsl import attributes, tokens
from gloam.front.wgsl.address_spaces import check_layout, check_store_type
from gloam.front.wgsl.attributes import integer_argument, sort_attributes
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import coerce, make_concrete
from gloam.front.wgsl.expressions import check_value
from gloam.front.wgsl.tree import (
    CONST,
    OVERRIDE,
    Assertion,
    Binary,
    Call,
    Expression,
    Index,
    Member,
    Unary,
    Valued,
    is_whole,
)
from gloam.front.wgsl.type_specifiers import resolve_type, space_and_access
from gloam.source.limits import MAX_VARIABLES


def check_local(checker: Checker, declaration: Valued) -> None:
    if declaration.keyword == tokens.CONST:
        check_const(checker, declaration)
    elif declaration.keyword == tokens.LET:
        _check_let(checker, declaration)
    else:
        _check_local_variable(checker, declaration)


def _check_let(checker: Checker, declaration: Valued) -> None:
    declaration.type = type = _check_initializer(checker, declaration)
    initializer = declaration.initializer
    assert initializer is not None
    if isinstance(type, Pointer):
        declaration.type = initializer.type
        declaration.root = initializer.root
        declaration.is_partial = not is_whole(initializer)
    elif is_handle(type):
        checker.require("texture_and_sampler_let", declaration, f"a `let` of {type.name}")
    elif type.has_array:
        check_layout(checker, declaration, type, FUNCTION)


def _check_local_variable(checker: Checker, variable: Valued) -> None:
    type = _check_initializer(checker, variable)
    space = FUNCTION if variable.template is None else _space(checker, variable)
    if space is None or type is POISON:
        return
    if space is not FUNCTION:
        checker.error(variable, "address-space", f"a `var<{space.name}>` must be declared at module scope")
    elif isinstance(type, (Scalar, Shaped)) or check_store_type(checker, variable, type, space, variable.access):
        variable.type = type


def _check_initializer(checker: Checker, declaration: Valued) -> Type:
    """The type of a declaration, to which any initializer is converted."""
    initializer = declaration.initializer
    if declaration.declared_type is not None:
        type = resolve_type(checker, declaration.declared_type)
        if initializer is not None and check_value(checker, initializer) is not type:
            coerce(checker, initializer, type, f"the value of `{declaration.name}`")
        return type
    if initializer is None:
        checker.error(declaration, "invalid-type", f"`{declaration.name}` needs a type or an initializer")
        return POISON
    check_value(checker, initializer)
    return initializer.type if declaration.keyword == tokens.CONST else make_concrete(checker, initializer)


def _is_early(checker: Checker, expression: Expression | None, latest: int, what: str) -> bool:
    """Whether an expression is sound, and is known by the stage `latest`."""
    if expression is None or expression.type is POISON:
        return expression is None
    if expression.stage <= latest:
        return True
    culprit = _latest_part(expression, latest)
    kind = "a const-expression" if latest == CONST else "a const-expression or an override-expression"
    when = "a pipeline is created" if culprit.stage == OVERRIDE else "the shader runs"
    checker.error(culprit, "not-constant", f"{what} must be {kind}", f"this is not known until {when}")
    return False


def _latest_part(expression: Expression, latest: int) -> Expression:
    late = [part for part in _parts_of(expression) if part.stage > latest]
    return _latest_part(late[0], latest) if late else expression


def _parts_of(expression: Expression) -> list[Expression]:
    if isinstance(expression, Unary):
        return [expression.operand]
    if isinstance(expression, Binary):
        return [expression.left, expression.right]
    if isinstance(expression, Member):
        return [expression.base]
    if isinstance(expression, Index):
        return [expression.base, expression.index]
    return expression.arguments if isinstance(expression, Call) else []


def check_const(checker: Checker, declaration: Valued) -> None:
    sort_attributes(checker, declaration.attributes, attributes.ELSEWHERE)
    type = _check_initializer(checker, declaration)
    initializer = declaration.initializer
    if (
        type is not POISON
        and _is_early(checker, initializer, CONST, "the value of a `const`")
        and initializer is not None
    ):
        declaration.type = type
        declaration.value = value = initializer.value
        if value is not None and type.has_array and not value.name:
            value.name = declaration.name  # For a target that declares it as a table.
        check_layout(checker, declaration, type, FUNCTION)


def check_override(checker: Checker, declaration: Valued) -> None:
    found = sort_attributes(checker, declaration.attributes, attributes.OVERRIDE)
    constant_id = integer_argument(checker, found.get("id"), 0, 65535)
    type = _check_initializer(checker, declaration)
    initializer = declaration.initializer
    if not isinstance(type, Scalar):
        if type is not POISON:
            checker.error(declaration, "invalid-type", f"an override must be a scalar, not {type.name}")
        return
    _is_early(checker, initializer, OVERRIDE, "an override's default")
    declaration.type = type
    default = None if initializer is None else initializer.value
    declaration.override = Override(type, declaration.name, constant_id, default, declaration.span)


def check_global_variable(checker: Checker, variable: Valued) -> None:
    if len(checker.variables) == MAX_VARIABLES:
        checker.reporter.stop(variable.span, "limit", f"a module may have at most {MAX_VARIABLES} variables")
    variable.bit = 1 << len(checker.variables)
    variable.variables |= variable.bit
    checker.variables.append(variable)
    type = _check_initializer(checker, variable)
    space = HANDLE if variable.template is None else _space(checker, variable)
    if space is None:
        return
    variable.space = space
    if space is FUNCTION or (space is HANDLE and not is_handle(type) and type is not POISON):
        label = "write `var<private>`, `var<workgroup>`, `var<uniform>` or `var<storage>`"
        checker.error(variable, "address-space", f"`{variable.name}` needs one of the module's address spaces", label)
        return
    if space is HANDLE or space is UNIFORM or space is STORAGE:
        _check_binding(checker, variable)
    else:
        sort_attributes(checker, variable.attributes, attributes.ELSEWHERE)
    if variable.initializer is not None and space is not PRIVATE:
        checker.error(
            variable.initializer, "address-space", f"a variable in the {space.name} address space takes no initializer"
        )
    else:
        _is_early(checker, variable.initializer, OVERRIDE, "a module-scope initializer")
    if space is HANDLE:
        variable.access = READ
    if space is HANDLE or (
        type is not POISON
        and check_store_type(checker, variable.declared_type or variable, type, space, variable.access)
    ):
        variable.type = type


def _check_binding(checker: Checker, variable: Valued) -> None:
    errors = checker.reporter.error_count
    found = sort_attributes(checker, variable.attributes, attributes.RESOURCE)
    if ("group" not in found or "binding" not in found) and checker.reporter.error_count == errors:
        checker.error(
            variable,
            "binding",
            f"`{variable.name}` is a resource, so it needs `@group` and `@binding`",
            "for example, `@group(0) @binding(0)`",
        )
    variable.group = integer_argument(checker, found.get("group"), 0)
    variable.binding = integer_argument(checker, found.get("binding"), 0)


def _space(checker: Checker, variable: Valued) -> AddressSpace | None:
    template = variable.template
    assert template is not None
    if len(template) > 2:
        checker.error(template[2], "address-space", "`var` takes only an address space and an access mode")
        return None
    space, access = space_and_access(checker, template[0], template[1] if len(template) == 2 else None)
    variable.access = access
    return space


def check_assertion(checker: Checker, assertion: Assertion) -> None:
    sort_attributes(checker, assertion.attributes, attributes.ELSEWHERE)
    condition = assertion.condition
    check_value(checker, condition)
    role = "what is asserted"
    if not coerce(checker, condition, BOOL, role) or not _is_early(checker, condition, CONST, role):
        return
    if condition.value is not None and not condition.value.integer:
        label = ""
        if isinstance(condition, Binary) and condition.op is not None:
            label = f"it compares {condition.left.value!r} with {condition.right.value!r}"
        checker.error(condition, "assertion", "this const assertion is false", label)
