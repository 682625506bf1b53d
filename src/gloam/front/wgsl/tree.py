"""The syntax tree. The parser makes it and resolves local names; the checker fills in the fields marked for it.

A valid tree has no reference cycles, so it is freed at once, without the garbage collector.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from gloam.core.constants import Constant, Override
from gloam.core.ops import Op
from gloam.core.types import FUNCTION, POISON, READ_WRITE, AddressSpace, Type
from gloam.ir.module import Varying
from gloam.source.files import make_span

if TYPE_CHECKING:
    from gloam.front.builtins import Resolution

# When an expression is evaluated.
CONST: Final = 0
OVERRIDE: Final = 1
RUNTIME: Final = 2

# The ways in which a statement can end, as bits.
NEXT: Final = 1
RETURNS: Final = 2
BREAKS: Final = 4
CONTINUES: Final = 8


class Symbol:
    """A distinct word of the source, with what it names at the parser's position, at module scope, and by default."""

    def __init__(self, data: bytes, hash: i64, kind: i64, name: str, predeclared: object) -> None:
        self.data = data
        self.hash = hash
        self.kind = kind
        self.name = name
        self.next: Symbol | None = None  # In its table.
        self.local: Declaration | None = None
        self.declaration: Declaration | None = None
        self.predeclared = predeclared
        self.last_user: i64 = -1  # Where the last module-scope declaration to mention it starts.
        self.in_broken_text = False  # So it may be declared by a declaration that did not parse.


class Node:
    def __init__(self, start: i64, end: i64) -> None:
        self.start = start
        self.end = end

    @property
    def span(self) -> int:
        return make_span(self.start, self.end)


class Word(Node):
    """A name whose meaning depends on its place, and not on any declaration."""

    def __init__(self, start: i64, end: i64, text: str) -> None:
        super().__init__(start, end)
        self.text = text


class Expression(Node):
    """The checker sets the fields. A reference has the type that it stores; it and a pointer have a `root`."""

    def __init__(self, start: i64, end: i64) -> None:
        super().__init__(start, end)
        self.type: Type = POISON
        self.value: Constant | None = None
        self.root: Declaration | None = None
        self.stage: i64 = CONST
        self.is_reference = False


class Literal(Expression):
    def __init__(self, start: i64, end: i64, value: Constant) -> None:
        super().__init__(start, end)
        self.type = value.type
        self.value = value


class Name(Expression):
    def __init__(self, start: i64, end: i64, symbol: Symbol) -> None:
        super().__init__(start, end)
        self.symbol = symbol
        self.declaration = symbol.local
        self.template: list[Expression] | None = None


class Unary(Expression):
    def __init__(self, start: i64, operator: i64, operand: Expression) -> None:
        super().__init__(start, operand.end)
        self.operator = operator
        self.operand = operand


class Binary(Expression):
    def __init__(self, operator: i64, left: Expression, right: Expression) -> None:
        super().__init__(left.start, right.end)
        self.operator = operator
        self.left = left
        self.right = right
        self.op: Op | None = None  # For the checker; None where it short-circuits.


class Index(Expression):
    def __init__(self, base: Expression, index: Expression, end: i64) -> None:
        super().__init__(base.start, end)
        self.base = base
        self.index = index


class Member(Expression):
    def __init__(self, base: Expression, name: str, name_start: i64, end: i64) -> None:
        super().__init__(base.start, end)
        self.base = base
        self.name = name
        self.name_start = name_start
        self.index = 0  # For the checker: the member's, or the packed lanes of a swizzle.
        self.is_swizzle = False  # Of more than one lane.


class Call(Expression):
    """It calls a function if the callee is declared as one, a built-in if it has a `resolution`, or else a type."""

    def __init__(self, callee: Name, arguments: list[Expression], end: i64) -> None:
        super().__init__(callee.start, end)
        self.callee = callee
        self.arguments = arguments
        self.resolution: Resolution | None = None
        self.severity = ""  # Of a uniformity failure here.


class Attribute(Word):
    def __init__(self, start: i64, end: i64, text: str) -> None:
        super().__init__(start, end, text)
        self.arguments: list[Expression] = []
        self.words: list[Word] = []


NO_ATTRIBUTES: Final[list[Attribute]] = []


class Statement(Node):
    def __init__(self, start: i64, end: i64) -> None:
        super().__init__(start, end)
        self.attributes = NO_ATTRIBUTES
        self.behavior: i64 = NEXT


class Block(Statement):
    def __init__(self, start: i64, end: i64, statements: list[Statement]) -> None:
        super().__init__(start, end)
        self.statements = statements


class Assignment(Statement):
    """`operator` is the binary operator's token, or 0. An increment has no value until the checker supplies its 1."""

    def __init__(self, target: Expression, operator: i64, value: Expression | None, end: i64) -> None:
        super().__init__(target.start, end)
        self.target = target
        self.operator = operator
        self.value = value
        self.op: Op | None = None


class Evaluation(Statement):
    """A call, or an assignment to `_`."""

    def __init__(self, start: i64, expression: Expression, is_phony: bool) -> None:
        super().__init__(start, expression.end)
        self.expression = expression
        self.is_phony = is_phony


class If(Statement):
    def __init__(self, start: i64, condition: Expression, then: Block, otherwise: Statement | None) -> None:
        super().__init__(start, condition.end)
        self.condition = condition
        self.then = then
        self.otherwise = otherwise


class Case:
    def __init__(self, selectors: list[Expression], defaults: list[Node], body: Block) -> None:
        self.selectors = selectors
        self.defaults = defaults
        self.body = body


class Switch(Statement):
    def __init__(self, start: i64, selector: Expression, body_attributes: list[Attribute], cases: list[Case]) -> None:
        super().__init__(start, selector.end)
        self.selector = selector
        self.body_attributes = body_attributes
        self.cases = cases


class Loop(Statement):
    """Any of the three loops, by its `keyword`. A `for` with an initializer stands after it in a block of their own."""

    def __init__(self, start: i64, end: i64, keyword: i64, body: Block) -> None:
        super().__init__(start, end)
        self.keyword = keyword
        self.body = body
        self.condition: Expression | None = None
        self.continuing: Block | None = None
        self.break_if: Expression | None = None
        # For the checker: earlier variables that the loop may write, and what `continuing` uses of the body's.
        self.assigned: dict[Declaration, None] = {}
        self.carried: dict[Declaration, None] = {}
        self.first_continue: Node | None = None


class Jump(Statement):
    """A break, continue, discard or return, by its `keyword`."""

    def __init__(self, start: i64, end: i64, keyword: i64, value: Expression | None = None) -> None:
        super().__init__(start, end)
        self.keyword = keyword
        self.value = value


NO_USES: Final[list[Name]] = []


class Declaration(Statement):
    """Its span is that of its name. As it stands, with the type POISON, it is a declaration that did not parse.

    At module scope, `uses` has the first mention of each name that is not local, and `needs` what those declare.
    """

    def __init__(self, start: i64, end: i64, name: str) -> None:
        super().__init__(start, end)
        self.name = name
        self.uses = NO_USES
        self.scope_end: i64 = 0  # 0 at module scope.
        self.shadowed: Declaration | None = None  # The local that this one hides.
        # For the checker.
        self.type: Type = POISON
        self.space: AddressSpace = FUNCTION  # These four are a root's: a variable's or a pointer parameter's.
        self.access: i64 = READ_WRITE
        self.accesses: i64 = 0
        self.bit = 0  # A module-scope variable's, in the sets below and in a function's.
        self.variables = 0  # The module-scope variables that it mentions, directly or not.

    def needs(self) -> list[Declaration]:
        return [use.declaration for use in self.uses if use.declaration is not None]


class Valued(Declaration):
    """A var, let, const or override, by its `keyword`."""

    def __init__(self, start: i64, end: i64, name: str, keyword: i64) -> None:
        super().__init__(start, end, name)
        self.keyword = keyword
        self.template: list[Expression] | None = None
        self.declared_type: Name | None = None
        self.initializer: Expression | None = None
        # For the checker.
        self.value: Constant | None = None
        self.override: Override | None = None  # While it is left open.
        self.root: Declaration | None = None  # Of a pointer.
        self.is_partial = False  # A pointer to less than all of its root.
        self.in_memory = False
        self.group = -1
        self.binding = -1


class Typed(Declaration):
    """A parameter, a member, or what a function returns."""

    def __init__(self, start: i64, end: i64, name: str, declared_type: Name) -> None:
        super().__init__(start, end, name)
        self.declared_type = declared_type
        self.varying: Varying | None = None


class Alias(Declaration):
    def __init__(self, start: i64, end: i64, name: str, declared_type: Name) -> None:
        super().__init__(start, end, name)
        self.declared_type = declared_type


class Structure(Declaration):
    def __init__(self, start: i64, end: i64, name: str, members: list[Typed]) -> None:
        super().__init__(start, end, name)
        self.members = members


class Assertion(Declaration):
    def __init__(self, condition: Expression) -> None:
        super().__init__(condition.start, condition.end, "")
        self.condition = condition


class Restriction:
    """Why a function cannot be part of some stage: `what` stands at `node`."""

    def __init__(self, node: Node, what: str, stages: tuple[str, ...]) -> None:
        self.node = node
        self.what = what
        self.stages = stages


class Function(Declaration):
    """Its `type` is what it returns."""

    def __init__(
        self, start: i64, end: i64, name: str, parameters: list[Typed], result: Typed | None, body: Block
    ) -> None:
        super().__init__(start, end, name)
        self.parameters = parameters
        self.result = result
        self.body = body
        self.locals: list[Declaration] = []
        self.has_syntax_error = False
        self.doubtful: set[str] = set()  # Names that a broken statement may declare, or that are reported as unknown.
        # For the checker.
        self.stage = ""
        self.must_use = False
        self.workgroup_size: list[Expression] = []
        self.subgroup_size: Expression | None = None
        self.inputs: list[Varying] = []
        self.outputs: list[Varying] = []
        self.reads = 0
        self.writes = 0
        self.restrictions: dict[str, Restriction] = {}  # By the stage that is ruled out.
        self.collectives = 0  # The uniformity scopes in which it, or a callee, has requirements, as bits.
        self.is_sound = False  # Neither it nor a callee has errors, so analysis can trust its tree.


class Unit:
    def __init__(self) -> None:
        self.enables: list[Word] = []
        self.requires: list[Word] = []
        self.filters: list[Attribute] = []
        self.declarations: list[Declaration] = []
        self.symbols: list[Symbol] = []  # Those that name the declarations.


def is_whole(view: Expression) -> bool:
    """Whether a pointer or a reference covers all of its root."""
    if isinstance(view, Member) and view.is_swizzle and view.type is view.base.type:
        view = view.base
    while isinstance(view, Unary):
        view = view.operand
    declaration = view.declaration if isinstance(view, Name) else None
    return declaration is not None and not (isinstance(declaration, Valued) and declaration.is_partial)
