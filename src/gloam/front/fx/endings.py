"""Whether control can run off the end of some statements."""

from gloam.core import ops
from gloam.front.fx.tree import (
    If,
    Jump,
    Literal,
    Loop,
    Return,
    Statement,
    Switch,
)
from gloam.ir.module import (
    WRITTEN_AS_DO,
)


def ends(statements: list[Statement], by_jump: bool) -> bool:
    """Whether control never runs off the end. `break` and `continue` count only `by_jump`."""
    for statement in reversed(statements):
        if isinstance(statement, Return):
            return True
        if isinstance(statement, Jump) and (by_jump or statement.op is ops.DISCARD):
            return True
        if isinstance(statement, If) and ends(statement.accepted, by_jump) and ends(statement.rejected, by_jump):
            return True
        if isinstance(statement, Switch) and any(case.is_default for case in statement.cases):
            if all(ends(case.body, by_jump) and not _breaks(case.body) for case in statement.cases):
                return True
        if isinstance(statement, Loop) and not _breaks(statement.body):
            condition = statement.condition
            if condition is None or (isinstance(condition, Literal) and condition.value.integer != 0):
                return True
            if statement.hints & WRITTEN_AS_DO and ends(statement.body, False):
                return True
    return False


def _breaks(statements: list[Statement]) -> bool:
    """Whether there is a `break` out of the loop or the switch that they are in."""
    for statement in statements:
        if isinstance(statement, Jump) and statement.op is ops.BREAK:
            return True
        if isinstance(statement, If) and (_breaks(statement.accepted) or _breaks(statement.rejected)):
            return True
    return False
