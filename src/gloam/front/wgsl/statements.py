"""Checks statements, and finds the ways in which each can end."""

from mypy_extensions import i64

from gloam.core.constants import integer
from gloam.core.types import BOOL, I32, POISON, READ, STORAGE, U32, VOID, WRITE, Pointer
from gloam.front.wgsl import attributes, tokens
from gloam.front.wgsl.attributes import apply_filters, sort_attributes
from gloam.front.wgsl.calls import check_call
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import coerce, make_concrete
from gloam.front.wgsl.expressions import check_expression, check_value
from gloam.front.wgsl.operators import BINARY_OPERATORS
from gloam.front.wgsl.overloading import apply_builtin
from gloam.front.wgsl.swizzles import as_swizzle_view
from gloam.front.wgsl.tree import (
    BREAKS,
    CONST,
    CONTINUES,
    NEXT,
    RETURNS,
    Assertion,
    Assignment,
    Attribute,
    Block,
    Call,
    Evaluation,
    Expression,
    Function,
    If,
    Jump,
    Literal,
    Loop,
    Member,
    Name,
    Node,
    Statement,
    Switch,
    Typed,
    Valued,
)
from gloam.front.wgsl.values import check_assertion, check_local
from gloam.ir.module import FRAGMENT
from gloam.source.limits import MAX_CASES


def check_statement(checker: Checker, statement: Statement) -> i64:
    if isinstance(statement, Valued):
        check_local(checker, statement)
    elif isinstance(statement, Assignment):
        _check_assignment(checker, statement)
    elif isinstance(statement, Jump):
        statement.behavior = _check_jump(checker, statement)
    elif isinstance(statement, Evaluation):
        _check_evaluation(checker, statement)
    elif isinstance(statement, Assertion):
        check_assertion(checker, statement)
    else:
        severities = checker.severities
        _filter(checker, statement.attributes)
        if isinstance(statement, Block):
            statement.behavior = _check_sequence(checker, statement)
        elif isinstance(statement, If):
            _check_condition(checker, statement.condition)
            behavior = check_statement(checker, statement.then)
            statement.behavior = behavior | (
                NEXT if statement.otherwise is None else check_statement(checker, statement.otherwise)
            )
        elif isinstance(statement, Loop):
            statement.behavior = _check_loop(checker, statement)
        elif isinstance(statement, Switch):
            statement.behavior = _check_switch(checker, statement)
        checker.severities = severities
    return statement.behavior


def _filter(checker: Checker, given: list[Attribute]) -> None:
    if given and sort_attributes(checker, given, attributes.STATEMENT):
        apply_filters(checker, given)


def _check_sequence(checker: Checker, block: Block) -> i64:
    behavior: i64 = NEXT
    for statement in block.statements:
        found = check_statement(checker, statement)
        if behavior & NEXT:
            behavior = behavior & ~NEXT | found
    block.behavior = behavior
    return behavior


def _check_condition(checker: Checker, condition: Expression) -> None:
    if check_value(checker, condition) is not BOOL:
        coerce(checker, condition, BOOL, "a condition")


def _check_assignment(checker: Checker, assignment: Assignment) -> None:
    checker.assigned = target = assignment.target
    check_expression(checker, target)
    if not target.is_reference and target.type is not POISON:
        assignment.target = target = as_swizzle_view(checker, target)
    value = assignment.value
    if value is not None:
        check_value(checker, value)
    type, root = target.type, target.root
    if type is POISON:
        return
    if not target.is_reference or root is None or root.access == READ or not type.is_constructible:
        checker.error(
            target, "not-assignable", f"{checker.text(target)} cannot be assigned", _why_not_assignable(checker, target)
        )
        return
    checker.note_access(root, WRITE)
    checker.note_change(root)
    if value is None:
        if type is not I32 and type is not U32:
            checker.error(
                target,
                "type-mismatch",
                f"`++` and `--` need an i32 or a u32, but this is {type.name}",
                "write `+= 1` or `-= 1`",
            )
            return
        value = assignment.value = Literal(target.end, assignment.end, integer(type, 1))
    if not assignment.operator:
        if value.type is not type:
            coerce(checker, value, type, "the assigned value")
        return
    checker.note_access(root, READ)
    result = Expression(assignment.start, assignment.end)
    resolution = apply_builtin(checker, result, BINARY_OPERATORS[assignment.operator], [target, value])
    if resolution is not None:
        assignment.op = resolution.op
        if result.type is not type:
            checker.error(
                result, "type-mismatch", f"the result is {result.type.name}, which cannot be stored in {type.name}"
            )


def _why_not_assignable(checker: Checker, target: Expression) -> str:
    root = target.root
    if target.is_reference and root is not None:
        if root.access == READ:
            return f"`{root.name}` is read-only" + ("; declare it with `read_write`" if root.space is STORAGE else "")
        return (
            "use `atomicStore(&..., value)`" if target.type.has_atomic else f"{target.type.name} is assigned by parts"
        )
    if isinstance(target.type, Pointer):
        return f"to write through the pointer, assign to `*{checker.text(target)[1:]}"
    base = target
    while isinstance(base, Member):
        base = base.base
    declaration = base.declaration if isinstance(base, Name) else None
    if isinstance(declaration, Typed):
        return "a parameter cannot change; copy it to a `var`"
    return (
        f"declare `{declaration.name}` with `var`"
        if declaration is not None and root is None
        else "it is not a variable"
    )


def _check_evaluation(checker: Checker, statement: Evaluation) -> None:
    expression = statement.expression
    if statement.is_phony:
        check_value(checker, expression)
        return
    assert isinstance(expression, Call)
    check_call(checker, expression)
    function, resolution = expression.callee.declaration, expression.resolution
    if expression.type is POISON or expression.type is VOID:
        return
    if function.must_use if isinstance(function, Function) else resolution is None or not resolution.builtin.is_atomic:
        checker.error(
            expression,
            "must-use",
            f"the result of `{expression.callee.symbol.name}` must be used",
            "to drop it, write `_ = ` first",
        )


def _check_jump(checker: Checker, jump: Jump) -> i64:
    keyword = jump.keyword
    if keyword == tokens.DISCARD:
        checker.restrict(jump, "discard", (FRAGMENT,))
        return NEXT
    if keyword == tokens.RETURN:
        _check_return(checker, jump)
        if not checker.continuing:
            return RETURNS
        checker.error(jump, "control-flow", "`return` cannot be in a `continuing` block")
        return NEXT
    word = "break" if keyword == tokens.BREAK else "continue"
    for around in reversed(checker.enclosing):
        if isinstance(around, Block):
            checker.error(
                jump,
                "control-flow",
                f"`{word}` cannot leave a `continuing` block",
                "end it with `break if`" if keyword == tokens.BREAK else "",
            )
            return NEXT
        if keyword == tokens.BREAK:
            return BREAKS
        if isinstance(around, Loop):
            around.first_continue = around.first_continue or jump
            return CONTINUES
    checker.error(
        jump, "control-flow", f"`{word}` must be inside a loop{' or a `switch`' if keyword == tokens.BREAK else ''}"
    )
    return NEXT


def _check_return(checker: Checker, jump: Jump) -> None:
    function = checker.function
    assert function is not None
    value = jump.value
    if value is None:
        if function.result is not None:
            checker.error(jump, "type-mismatch", f"`{function.name}` must return {checker.text(function.result)}")
    elif check_value(checker, value) is function.type or value.type is POISON:
        return
    elif function.result is None:
        type = make_concrete(checker, value)
        checker.error(
            value, "type-mismatch", f"`{function.name}` has no return type", f"declare it with `-> {type.name}`"
        )
    else:
        coerce(checker, value, function.type, f"the result of `{function.name}`")


def _check_loop(checker: Checker, loop: Loop) -> i64:
    errors = checker.reporter.error_count
    checker.loops.append(loop)
    checker.enclosing.append(loop)
    if loop.condition is not None:
        _check_condition(checker, loop.condition)
    severities = checker.severities
    _filter(checker, loop.body.attributes)
    behavior = _check_sequence(checker, loop.body) | (0 if loop.condition is None else BREAKS)
    if loop.keyword != tokens.LOOP:
        checker.severities = severities
    if loop.continuing is not None:
        _check_continuing(checker, loop, loop.continuing)
    if loop.break_if is not None and behavior != RETURNS:
        behavior |= BREAKS
    checker.enclosing.pop()
    checker.loops.pop()
    for root in loop.assigned:
        checker.note_change(root)
    behavior = behavior & RETURNS | (NEXT if behavior & BREAKS else 0)
    assert checker.function is not None
    if not behavior and not checker.function.has_syntax_error and checker.reporter.error_count == errors:
        checker.error(loop, "control-flow", "this loop has no way out", "it needs a `break` of its own, or a `return`")
    return behavior or NEXT


def _check_continuing(checker: Checker, loop: Loop, block: Block) -> None:
    checker.enclosing.append(block)
    checker.continuing.append(loop)
    _filter(checker, block.attributes)
    _check_sequence(checker, block)
    if loop.break_if is not None:
        _check_condition(checker, loop.break_if)
    checker.continuing.pop()
    checker.enclosing.pop()


def _check_switch(checker: Checker, switch: Switch) -> i64:
    check_value(checker, switch.selector)
    _filter(checker, switch.body_attributes)
    selectors = [selector for case in switch.cases for selector in case.selectors]
    defaults = [default for case in switch.cases for default in case.defaults]
    if len(selectors) > MAX_CASES:
        checker.reporter.stop(switch.span, "limit", f"a `switch` may have at most {MAX_CASES} cases")
    _check_selectors(checker, switch.selector, selectors)
    if len(defaults) != 1:
        checker.error(
            defaults[1] if defaults else switch,
            "switch",
            "a `switch` needs exactly one `default`",
            "" if defaults else "add `default {}`",
        )
    behavior: i64 = 0
    checker.enclosing.append(switch)
    for case in switch.cases:
        behavior |= check_statement(checker, case.body)
    checker.enclosing.pop()
    return behavior & ~BREAKS | NEXT if behavior & BREAKS or not behavior else behavior


def _check_selectors(checker: Checker, tested: Expression, selectors: list[Expression]) -> None:
    for selector in selectors:
        check_value(checker, selector)
    settled = [each.type for each in [tested, *selectors] if each.type is I32 or each.type is U32]
    type = settled[0] if settled else I32
    if not coerce(checker, tested, type, "what a `switch` tests") and not settled:
        return
    seen: dict[int, Node] = {}
    for selector in selectors:
        if not coerce(checker, selector, type, "this case"):
            continue
        if selector.stage != CONST or selector.value is None:
            checker.error(selector, "not-constant", "a case must be a const-expression")
        elif seen.setdefault(selector.value.integer, selector) is not selector:
            error = checker.error(selector, "switch", f"there is already a case for {selector.value.integer}")
            error.note("the first one", checker.place(seen[selector.value.integer]))
