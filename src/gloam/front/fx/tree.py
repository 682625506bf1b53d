"""The checked tree. Names are resolved, conversions are explicit, and what is constant is a Literal.

A node's span is that of one token: its operator or its name. It is negative within a macro, as `origins` explains.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import mypyc_attr

from gloam.core import types as core
from gloam.core.constants import Constant
from gloam.core.ops import Op
from gloam.core.types import AddressSpace, Type
from gloam.front.fx.rules import Rule
from gloam.front.fx.types import LIST, STRING, VOID, DataType

# The bits of a set of qualifiers.
IN: Final = 1
OUT: Final = 2
CONST: Final = 4
STATIC: Final = 8
UNIFORM: Final = 16
GROUPSHARED: Final = 32
NOINTERPOLATION: Final = 64
NOPERSPECTIVE: Final = 128
CENTROID: Final = 256
PRECISE: Final = 512
WITHOUT_EFFECT: Final = 1024


class Declaration:
    """`namespace` is empty or ends in `::`. `type` is that of a variable, or what a function gives or a name means."""

    def __init__(self, name: str, namespace: str, type: DataType, span: int) -> None:
        self.name = namespace + name
        self.namespace = namespace
        self.type = type
        self.span = span


class TypeName(Declaration):
    pass


class Variable(Declaration):
    """`slot` numbers the locals of a function, or else the globals. One that is CONST with a `value` takes no room."""

    def __init__(self, name: str, namespace: str, type: DataType, span: int, space: AddressSpace, slot: int) -> None:
        super().__init__(name, namespace, type, span)
        self.space = space
        self.slot = slot
        self.qualifiers = 0
        self.semantic = ""
        self.value: Constant | None = None  # Of a constant, or what a global or an omitted argument starts as.
        self.is_local = False
        self.shadowed: Variable | None = None  # The local that its name meant before.
        self.is_used = False
        self.is_written = False
        self.is_atomic = False
        self.in_memory = type.ir.has_array or space is core.WORKGROUP
        self.access = 0  # How a storage is used.


class Function(Declaration):
    """A function of the effect, or with a `rule` an overload of an intrinsic."""

    def __init__(self, name: str, namespace: str, type: DataType, span: int, parameters: list[Variable]) -> None:
        super().__init__(name, namespace, type, span)
        self.parameters = parameters
        self.outputs = [parameter for parameter in parameters if parameter.qualifiers & OUT]
        self.returned = _returned(self.name, type, self.outputs)
        self.rule: Rule | None = None
        self.order = 0  # Of declaration, which puts callees first.
        self.body: list[Statement] = []
        self.slots = 0
        self.callees: dict[Function, None] = {}
        self.globals: dict[Variable, None] = {}
        self.stages: dict[str, int] = {}  # Each stage that something in it is confined to, and where that is.
        self.threads: list[int] = []
        self.is_precise = False  # `precise` stands somewhere in it.
        self.semantic = ""


def _returned(name: str, result: DataType, outputs: list[Variable]) -> Type:
    """The IR copies `out` parameters back by returning them, after the result."""
    if not outputs:
        return result.ir
    members = {} if result is VOID else {"return": result.ir}
    for index, output in enumerate(outputs):
        members[output.name or f"output{index}"] = output.type.ir
    return outputs[0].type.ir if len(members) == 1 else core.natural_struct(f"{name}_result", members)


class Expression:
    """`root` is the variable that it is a part of, if any. `depth` is the height of the tree."""

    def __init__(self, type: DataType, span: int, depth: int = 0, root: Variable | None = None) -> None:
        self.type = type
        self.span = span
        self.depth = depth
        self.root = root


@mypyc_attr(free_list_len=1)
class Literal(Expression):
    def __init__(self, type: DataType, span: int, value: Constant) -> None:
        super().__init__(type, span)
        self.value = value


@mypyc_attr(free_list_len=1)
class Text(Expression):
    def __init__(self, span: int, text: str) -> None:
        super().__init__(STRING, span)
        self.text = text


class Braces(Expression):
    """A list that is waiting for its type. None is left in a checked tree."""

    def __init__(self, span: int, items: list[Expression]) -> None:
        super().__init__(LIST, span)
        self.items = items


class Reference(Expression):
    def __init__(self, span: int, variable: Variable) -> None:
        super().__init__(variable.type, span, 0, variable)
        self.variable = variable


class Part(Expression):
    """A member, or an element whose index is a constant."""

    def __init__(self, type: DataType, span: int, base: Expression, index: int) -> None:
        super().__init__(type, span, base.depth + 1, base.root)
        self.base = base
        self.index = index


class Element(Expression):
    def __init__(self, type: DataType, span: int, base: Expression, index: Expression) -> None:
        super().__init__(type, span, max(base.depth, index.depth) + 1, base.root)
        self.base = base
        self.index = index


class Swizzle(Expression):
    """Two lanes or more, as `rules.swizzle` numbers them. It is the base of no other part of a variable."""

    def __init__(self, type: DataType, span: int, base: Expression, lanes: list[int]) -> None:
        super().__init__(type, span, base.depth + 1, base.root)
        self.base = base
        self.lanes = lanes


class Compound(Expression):
    """By itself, the comma operator."""

    def __init__(self, type: DataType, span: int, operands: list[Expression]) -> None:
        depth = 0
        for operand in operands:
            depth = max(depth, operand.depth)
        super().__init__(type, span, depth + 1)
        self.operands = operands


class Operation(Compound):
    def __init__(self, type: DataType, span: int, operands: list[Expression], rule: Rule) -> None:
        super().__init__(type, span, operands)
        self.rule = rule


class Call(Compound):
    """The argument of an `out` parameter is not converted, since it is also written."""

    def __init__(self, span: int, operands: list[Expression], callee: Function) -> None:
        super().__init__(callee.type, span, operands)
        self.callee = callee


class AtomicUpdate(Compound):
    """Of its first operand, which is in groupshared memory."""

    def __init__(self, span: int, operands: list[Expression], op: Op) -> None:
        super().__init__(operands[0].type, span, operands)
        self.op = op


class Assignment(Expression):
    """With a `rule`, what is stored is that of the old value and `value`."""

    def __init__(self, span: int, target: Expression, value: Expression, rule: Rule | None, gives_old: bool) -> None:
        super().__init__(target.type, span, max(target.depth, value.depth) + 1)
        self.target = target
        self.value = value
        self.rule = rule
        self.gives_old = gives_old


class Statement:
    def __init__(self, span: int) -> None:
        self.span = span


class Evaluate(Statement):
    def __init__(self, span: int, expression: Expression) -> None:
        super().__init__(span)
        self.expression = expression


class Declare(Statement):
    def __init__(self, span: int, variable: Variable, initial: Expression | None) -> None:
        super().__init__(span)
        self.variable = variable
        self.initial = initial


class If(Statement):
    def __init__(
        self, span: int, hints: int, condition: Expression, accepted: list[Statement], rejected: list[Statement]
    ) -> None:
        super().__init__(span)
        self.hints = hints
        self.condition = condition
        self.accepted = accepted
        self.rejected = rejected


class Case:
    def __init__(self) -> None:
        self.labels: list[int] = []
        self.is_default = False
        self.body: list[Statement] = []


class Switch(Statement):
    def __init__(self, span: int, hints: int, selector: Expression) -> None:
        super().__init__(span)
        self.hints = hints
        self.selector = selector
        self.cases: list[Case] = []


class Loop(Statement):
    """`assigned` has the locals from before it, those below `first_slot`, that anything in it writes."""

    def __init__(self, span: int, hints: int, first_slot: int) -> None:
        super().__init__(span)
        self.hints = hints
        self.first_slot = first_slot
        self.condition: Expression | None = None
        self.step: Expression | None = None
        self.body: list[Statement] = []
        self.assigned: dict[Variable, None] = {}


class Return(Statement):
    def __init__(self, span: int, value: Expression | None) -> None:
        super().__init__(span)
        self.value = value


class Jump(Statement):
    """`op` is BREAK, CONTINUE or DISCARD."""

    def __init__(self, span: int, op: Op) -> None:
        super().__init__(span)
        self.op = op
