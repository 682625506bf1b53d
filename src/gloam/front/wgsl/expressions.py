"""Gives expressions their types and stages, and their values where those are known."""

from gloam.core import ops
from gloam.core.types import (
    BOOL,
    F16,
    HANDLE,
    I32,
    POISON,
    READ,
    U32,
    VOID,
    Array,
    Pointer,
    Shaped,
    Struct,
    Type,
    Vector,
    vector,
)
from gloam.front.wgsl import calls, tokens
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import make_concrete
from gloam.front.wgsl.names import misused, resolve
from gloam.front.wgsl.operators import BINARY_OPERATORS, UNARY_OPERATORS
from gloam.front.wgsl.overloading import apply_builtin
from gloam.front.wgsl.predeclared import Generator
from gloam.front.wgsl.swizzles import lanes_of
from gloam.front.wgsl.tree import (
    CONST,
    OVERRIDE,
    RUNTIME,
    Binary,
    Call,
    Declaration,
    Expression,
    Index,
    Literal,
    Member,
    Name,
    Typed,
    Unary,
    Valued,
)
from gloam.source.files import make_span
from gloam.source.limits import MAX_EXPRESSION_DEPTH
from gloam.source.report import did_you_mean


def check_value(checker: Checker, expression: Expression) -> Type:
    """Checks an expression whose value is wanted, so that a reference is read."""
    check_expression(checker, expression)
    if expression.is_reference:
        load(checker, expression)
    return expression.type


def load(checker: Checker, reference: Expression) -> None:
    type = reference.type
    if type.is_constructible:
        assert reference.root is not None
        checker.note_access(reference.root, READ)
    elif type is not POISON:
        hint = (
            "pass its address, with `&`, to `atomicLoad` or another atomic function"
            if type.has_atomic
            else "index it, or take its address with `&`"
        )
        checker.reject(reference, "type-mismatch", f"{type.name} cannot be read as a value", hint)


def check_expression(checker: Checker, expression: Expression) -> None:
    if isinstance(expression, Literal):
        if expression.type is F16 and not checker.has_f16:
            checker.require("f16", expression, "a literal that ends in `h`")
        return
    if isinstance(expression, Name):
        _check_name(checker, expression)
        return
    checker.depth += 1
    if checker.depth > MAX_EXPRESSION_DEPTH:
        message = f"expressions may nest at most {MAX_EXPRESSION_DEPTH} deep, counting each operator of a chain"
        checker.reporter.stop(expression.span, "limit", message)
    if isinstance(expression, Call):
        calls.check_call(checker, expression)
        if expression.type is VOID:
            checker.reject(expression, "type-mismatch", f"`{expression.callee.symbol.name}` does not return a value")
    elif isinstance(expression, Binary):
        _check_binary(checker, expression)
    elif isinstance(expression, Member):
        _check_member(checker, expression)
    elif isinstance(expression, Index):
        _check_index(checker, expression)
    else:
        assert isinstance(expression, Unary)
        _check_unary(checker, expression)
    checker.depth -= 1


def _check_name(checker: Checker, name: Name) -> None:
    declaration = resolve(name)
    if not isinstance(declaration, (Valued, Typed)):
        misused(checker, name, "a value")
        return
    name.type = declaration.type
    name.stage = RUNTIME
    if isinstance(declaration, Typed):
        name.root = declaration if isinstance(name.type, Pointer) else None
    elif declaration.keyword == tokens.VAR:
        name.is_reference = declaration.space is not HANDLE
        name.root = declaration
    elif declaration.keyword == tokens.LET:
        name.root = declaration.root
    else:
        name.stage = CONST if declaration.keyword == tokens.CONST else OVERRIDE
        name.value = declaration.value
    if name.type is POISON:
        checker.poisoned += 1
    if name.template is not None:
        checker.reject(
            name,
            "syntax",
            f"`{name.symbol.name}` is a value, but `<` and a later `>` give it a template list",
            "put the comparison in parentheses",
        )
    if checker.continuing:
        _check_use_in_continuing(checker, name, declaration)


def _check_use_in_continuing(checker: Checker, name: Name, declaration: Declaration) -> None:
    for loop in checker.continuing:
        assert loop.continuing is not None
        if not loop.body.start < declaration.start < loop.continuing.start or declaration in loop.carried:
            continue
        loop.carried[declaration] = None
        if name.root is not None and name.root.scope_end and name.root.start > loop.body.start:
            loop.carried[name.root] = None
        skip = loop.first_continue
        if skip is not None and skip.start < declaration.start:
            error = checker.error(
                skip,
                "control-flow",
                f"this `continue` skips the declaration of `{declaration.name}`",
                "declare it earlier",
            )
            error.note("the `continuing` block uses it here", checker.place(name))


def _check_unary(checker: Checker, unary: Unary) -> None:
    operand = unary.operand
    if unary.operator == tokens.AMPERSAND:
        check_expression(checker, operand)
        _take_address(checker, unary, operand)
    elif check_value(checker, operand) is POISON:
        return
    elif unary.operator != tokens.STAR:
        apply_builtin(checker, unary, UNARY_OPERATORS[unary.operator], [operand])
    elif isinstance(operand.type, Pointer):
        _refer(unary, operand, operand.type.element)
    else:
        checker.reject(
            unary, "type-mismatch", f"`*` needs a pointer, but {checker.text(operand)} is {operand.type.name}"
        )


def _take_address(checker: Checker, unary: Unary, operand: Expression) -> None:
    root = operand.root
    if operand.type is POISON:
        return
    if not operand.is_reference or root is None:
        why = (
            "it is passed as it is, without `&`"
            if root is not None and root.space is HANDLE
            else "only a `var` has one"
        )
        checker.reject(unary, "not-a-reference", f"{checker.text(operand)} has no address", why)
    elif isinstance(operand, (Member, Index)) and isinstance(operand.base.type, Vector):
        checker.reject(unary, "not-a-reference", "a vector's component has no address", "take that of the whole vector")
    else:
        unary.type = checker.types.pointer(root.space, operand.type, root.access)
        unary.root = root
        unary.stage = RUNTIME


def _refer(expression: Expression, base: Expression, type: Type) -> None:
    expression.type = type
    expression.root = base.root
    expression.is_reference = True
    expression.stage = RUNTIME


def _check_binary(checker: Checker, binary: Binary) -> None:
    left, right = binary.left, binary.right
    if binary.operator == tokens.LESS and isinstance(left, Name) and isinstance(resolve(left), Generator):
        checker.error(left, "syntax", f"the `<` after `{left.symbol.name}` is never closed")
        return
    check_value(checker, left)
    if binary.operator < tokens.AND_AND:
        check_value(checker, right)
        resolution = apply_builtin(checker, binary, BINARY_OPERATORS[binary.operator], [left, right])
        binary.op = None if resolution is None else resolution.op
        return
    settled = left.type is BOOL and left.value is not None and left.value.integer == (binary.operator == tokens.OR_OR)
    unevaluated = checker.unevaluated
    checker.unevaluated = unevaluated or settled
    check_value(checker, right)
    checker.unevaluated = unevaluated
    apply_builtin(checker, binary, BINARY_OPERATORS[binary.operator], [left, right])


def _check_base(checker: Checker, base: Expression) -> Expression:
    """What is indexed or has a member taken: `base`, or if that is a pointer, what it points to."""
    check_expression(checker, base)
    if not isinstance(base.type, Pointer):
        return base
    checker.require("pointer_composite_access", base, "reaching through a pointer without `*`")
    target = Unary(base.start, tokens.STAR, base)
    _refer(target, base, base.type.element)
    return target


def _check_member(checker: Checker, member: Member) -> None:
    member.base = base = _check_base(checker, member.base)
    type = base.type
    index = -1
    if isinstance(type, Vector):
        index = lanes_of(member.name, type.count)
        member.is_swizzle = len(member.name) > 1
    elif isinstance(type, Struct):
        index = type.indices.get(member.name, -1)
    if index < 0:
        _no_member(checker, member, type)
        return
    member.index = index
    if base.is_reference and not member.is_swizzle:
        _refer(member, base, type.part(index))
        return
    if base.is_reference:
        load(checker, base)
    member.type = vector(type.element, len(member.name)) if member.is_swizzle else type.part(index)
    member.stage = base.stage
    if base.value is not None:
        checker.fold(member, ops.SWIZZLE if member.is_swizzle else ops.EXTRACT, [base.value], index)


def _no_member(checker: Checker, member: Member, type: Type) -> None:
    if type is POISON:
        return
    label = ""
    if isinstance(type, Struct):
        label = (
            did_you_mean(member.name, type.indices)
            or f"it has {', '.join(list(type.indices)[:8])}{', ...' * (type.count > 8)}"
        )
    elif isinstance(type, Vector):
        label = f"a swizzle is up to four letters of `{'xyzw'[: type.count]}`, or of `{'rgba'[: type.count]}`"
    elif isinstance(type, Array) and member.name == "length":
        label = "use `arrayLength(&...)`"
    checker.reporter.error(
        make_span(member.name_start, member.name_start + len(member.name.encode())),
        "unknown-member",
        f"`{type.name}` has no member `{member.name}`",
        label,
    )


def _check_index(checker: Checker, expression: Index) -> None:
    expression.base = base = _check_base(checker, expression.base)
    index = expression.index
    check_value(checker, index)
    index_type = make_concrete(checker, index)
    if index_type is not I32 and index_type is not U32 and index_type is not POISON:
        checker.reject(index, "type-mismatch", f"an index must be i32 or u32, but this is {index_type.name}")
    type = base.type if index.stage == CONST else make_concrete(checker, base)
    if not isinstance(type, (Array, Shaped)) and type is not POISON:
        checker.reject(base, "type-mismatch", f"{type.name} cannot be indexed")
    position = index.value
    if base.type is POISON or index.type is POISON:
        return
    in_bounds = position is None or (position.integer >= 0 and (position.integer < type.count or not type.count))
    if not in_bounds:
        valid = f"it takes 0 to {type.count - 1}" if type.count else ""
        checker.bad_value(index, "out-of-range", f"the index {position!r} is out of bounds for {type.name}", valid)
    if index.type is POISON:
        return
    if base.is_reference:
        _refer(expression, base, type.element)
        if position is None and isinstance(base.root, Valued):
            base.root.in_memory = True
        return
    expression.type = type.element
    expression.stage = max(base.stage, index.stage)
    if base.value is not None and position is not None:
        expression.value = base.value.part(position.integer if in_bounds else 0)
