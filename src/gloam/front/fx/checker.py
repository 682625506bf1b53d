"""The rules of expressions: conversions, operators, parts and assignment. Each method gives a typed node."""

from typing import Final, cast

from gloam.core import ops
from gloam.core import types as core
from gloam.core.constants import Constant, composite, filled, i32, is_filled_with, zero
from gloam.core.fold import RUNTIME, FoldError
from gloam.front.fx import rules
from gloam.front.fx.origins import Origins
from gloam.front.fx.rules import ASSEMBLE, CHOOSE, CONSTRUCT, CONVERT, ComponentWise, Rule, ThroughIntegers
from gloam.front.fx.tree import (
    CONST,
    Assignment,
    Braces,
    Element,
    Expression,
    Literal,
    Loop,
    Operation,
    Part,
    Swizzle,
)
from gloam.front.fx.types import (
    BOOL,
    BOOLEAN,
    FLOAT,
    INT,
    POISON,
    SIGNED,
    ArrayType,
    DataType,
    Numeric,
    StructType,
    converts,
    merged,
    numeric,
    rebased,
)
from gloam.source.limits import MAX_EXPRESSION_DEPTH, MAX_FX_MADE_COMPONENTS
from gloam.source.report import did_you_mean

INVALID: Final = Expression(POISON, 0)

# The families of binary operators.
ARITHMETIC: Final = 0
BITWISE: Final = 1
ORDER: Final = 2
EQUALITY: Final = 3
LOGICAL: Final = 4


class Operator(ComponentWise):
    def __init__(self, op: ops.Op, family: int) -> None:
        super().__init__(op)
        self.family = family


OPERATORS: Final = {
    "+": Operator(ops.ADD, ARITHMETIC),
    "-": Operator(ops.SUBTRACT, ARITHMETIC),
    "*": Operator(ops.MULTIPLY, ARITHMETIC),
    "/": Operator(ops.DIVIDE, ARITHMETIC),
    "%": Operator(ops.REMAINDER, ARITHMETIC),
    "&": Operator(ops.AND, BITWISE),
    "|": Operator(ops.OR, BITWISE),
    "^": Operator(ops.XOR, BITWISE),
    "<<": Operator(ops.SHIFT_LEFT, BITWISE),
    ">>": Operator(ops.SHIFT_RIGHT, BITWISE),
    "<": Operator(ops.LESS, ORDER),
    ">": Operator(ops.GREATER, ORDER),
    "<=": Operator(ops.LESS_EQUAL, ORDER),
    ">=": Operator(ops.GREATER_EQUAL, ORDER),
    "==": Operator(ops.EQUAL, EQUALITY),
    "!=": Operator(ops.NOT_EQUAL, EQUALITY),
    "&&": Operator(ops.AND, LOGICAL),
    "||": Operator(ops.OR, LOGICAL),
}
NEGATE: Final = ComponentWise(ops.NEGATE)
NOT: Final = ComponentWise(ops.NOT)


def _swizzles() -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for letters in ("xyzw", "rgba", "stpq"):
        shorter: dict[str, list[int]] = {"": []}
        for _ in range(4):
            shorter = {text + letters[lane]: lanes + [lane] for text, lanes in shorter.items() for lane in range(4)}
            found.update(shorter)
    return found


SWIZZLES: Final = _swizzles()
MATRIX_LANES: Final = {
    name: row * 4 + column
    for row in range(4)
    for column in range(4)
    for name in (f"m{row}{column}", f"{row + 1}{column + 1}")
}


class Checker:
    """`loops` are those around the expression, which learn what is assigned in them."""

    def __init__(self, origins: Origins) -> None:
        self.origins = origins
        self.loops: list[Loop] = []
        self.made_components = 0

    def fail(self, span: int, code: str, message: str, label: str = "") -> Expression:
        self.origins.error(span, code, message, label)
        return INVALID

    def limited(self, expression: Expression) -> Expression:
        if expression.depth > MAX_EXPRESSION_DEPTH:
            self.origins.stop(expression.span, "limit", f"an expression is more than {MAX_EXPRESSION_DEPTH} deep")
        return expression

    def operation(self, rule: Rule, type: DataType, operands: list[Expression], span: int) -> Expression:
        if not isinstance(type, Numeric):
            self._count_made(type, span)
        for operand in operands:
            if not isinstance(operand, Literal):
                return self.limited(Operation(type, span, operands, rule))
        if rule.folds:
            try:
                value = rule.apply(RUNTIME, type.ir, [cast(Literal, each).value for each in operands])
            except FoldError:
                pass
            else:
                assert isinstance(value, Constant)
                return Literal(type, span, value)
        return Operation(type, span, operands, rule)

    def _count_made(self, type: DataType, span: int) -> None:
        """A few tokens can make a large array, part by part."""
        self.made_components += type.components
        if self.made_components > MAX_FX_MADE_COMPONENTS:
            message = f"the arrays and structs that are made have more than {MAX_FX_MADE_COMPONENTS:,} components"
            self.origins.stop(span, "limit", message)

    # Conversions

    def convert(self, expression: Expression, type: DataType) -> Expression:
        """As an assignment or an argument does."""
        source = expression.type
        if source is type:
            return expression
        if source is POISON or type is POISON:
            return INVALID
        if isinstance(expression, Braces):
            return self._from_list(expression, type)
        if not converts(source, type):
            return self.fail(expression.span, "type-mismatch", f"cannot convert `{source.name}` to `{type.name}`")
        if source.components > type.components:
            message = f"`{source.name}` is cut down to `{type.name}`"
            self.origins.warn(expression.span, "truncation", message, "a swizzle or a cast says that this is meant")
        return self._converted(expression, type)

    def _converted(self, expression: Expression, type: DataType) -> Expression:
        source = expression.type
        if source is type:
            return expression
        if isinstance(expression, Operation) and expression.rule is CONVERT and type is BOOL:
            if expression.operands[0].type is BOOL:
                return expression.operands[0]
        if isinstance(expression, Literal) and source is INT and type is FLOAT:  # The commonest of all, by far.
            return Literal(type, expression.span, RUNTIME.convert(expression.value, core.F32))
        reshapes = isinstance(source, Numeric) and isinstance(type, Numeric) and source.has_rows != type.has_rows
        rule = ASSEMBLE if reshapes and source.components == type.components else CONVERT
        return self.operation(rule, type, [expression], expression.span)

    def cast(self, expression: Expression, type: DataType, span: int) -> Expression:
        source = expression.type
        if converts(source, type):
            return self._converted(expression, type)
        if isinstance(source, Numeric) and source.is_scalar and type.components:
            if isinstance(expression, Literal) and is_filled_with(expression.value, 0):
                return Literal(type, span, zero(type.ir))
            return self._converted(expression, type)
        if source.components == type.components > 0:
            return self.operation(ASSEMBLE, type, [expression], span)
        return self.convert(expression, type)

    def condition(self, expression: Expression) -> Expression:
        type = expression.type
        if type is POISON or (isinstance(type, Numeric) and type.is_scalar):
            return self.convert(expression, BOOL)
        label = "use `any` or `all` to make one answer of it" if isinstance(type, Numeric) else ""
        return self.fail(expression.span, "type-mismatch", f"a condition must be a scalar, not `{type.name}`", label)

    def construct(self, type: DataType, arguments: list[Expression], span: int) -> Expression:
        """Fills a value with the components of the arguments."""
        count = 0
        is_direct = isinstance(type, Numeric) and not type.has_rows and len(arguments) > 1
        for argument in arguments:
            if argument.type is POISON:
                return INVALID
            if not argument.type.components:
                return self.fail(argument.span, "type-mismatch", f"`{argument.type.name}` has no components to give")
            count += argument.type.components
            is_direct = is_direct and argument.type.ir.depth < 2 and isinstance(argument.type, Numeric)
        if count != type.components:
            label = f"to repeat a scalar, write `({type.name})x`" if count == 1 else ""
            message = f"`{type.name}` has {type.components} component{'s' * (type.components != 1)}"
            return self.fail(span, "type-mismatch", f"{message}, but is given {count}", label)
        if not is_direct or not isinstance(type, Numeric):
            return self.operation(ASSEMBLE, type, arguments, span)
        for index, argument in enumerate(arguments):
            arguments[index] = self._converted(argument, numeric(type.base, argument.type.components))
        return self.operation(CONSTRUCT, type, arguments, span)

    def _from_list(self, braces: Braces, type: DataType) -> Expression:
        items = braces.items
        if isinstance(type, ArrayType) and len(items) == type.length:
            parts = [self.convert(item, type.element) for item in items]
        elif isinstance(type, StructType) and _fills_fields(items, type):
            parts = [self.convert(item, field.type) for item, field in zip(items, type.fields)]
        elif type.components:
            return self.construct(type, flattened(items), braces.span)
        else:
            return self.fail(braces.span, "type-mismatch", f"a list in braces cannot make a `{type.name}`")
        if any(part.type is POISON for part in parts):
            return INVALID
        return self.operation(CONSTRUCT, type, parts, braces.span)

    # Operators

    def _numeric(self, operand: Expression, text: str, span: int, integers: bool = False) -> Numeric | None:
        type = operand.type
        if isinstance(type, Numeric) and not (integers and type.is_float):
            return type
        if type is not POISON:
            wanted = "integers" if integers else "scalars, vectors and matrices"
            self.origins.error(span, "type-mismatch", f"`{text}` takes {wanted}, not `{type.name}`")
        return None

    def unary(self, text: str, operand: Expression, span: int) -> Expression:
        type = self._numeric(operand, text, span, text == "~")
        if type is None:
            return INVALID
        if text == "+":
            return operand
        type = rebased(type, BOOLEAN if text == "!" else SIGNED if type.base == BOOLEAN else type.base)
        operand = self._converted(operand, type)
        if text == "-" and not type.is_float and not type.ir.scalar.is_signed:
            return self.operation(OPERATORS["-"], type, [Literal(type, span, zero(type.ir)), operand], span)
        return self.operation(NEGATE if text == "-" else NOT, type, [operand], span)

    def binary(self, text: str, left: Expression, right: Expression, span: int) -> Expression:
        operator = OPERATORS[text]
        family = operator.family
        left_type = self._numeric(left, text, span, family == BITWISE)
        right_type = self._numeric(right, text, span, family == BITWISE)
        if left_type is None or right_type is None:
            return INVALID
        type = merged(left_type, right_type)
        if family == LOGICAL:
            type = rebased(type, BOOLEAN)
        elif type.base == BOOLEAN and family != EQUALITY:
            type = rebased(type, SIGNED)
            if operator.op is ops.AND or operator.op is ops.OR:
                return self.convert(self.binary(text * 2, left, right, span), type)
        operands = [self._operand(left, type, operator), self._operand(right, type, operator)]
        if operands[0].type is POISON or operands[1].type is POISON:
            return INVALID
        return self.operation(operator, type if family <= BITWISE else rebased(type, BOOLEAN), operands, span)

    def _operand(self, operand: Expression, type: Numeric, operator: Operator) -> Expression:
        """Scaling is one instruction, so there a scalar is not spread."""
        scales = operator.op is ops.MULTIPLY and type.is_float and operand.type.components == 1
        return self.convert(operand, numeric(type.base) if scales else type)

    def choice(self, condition: Expression, accepted: Expression, rejected: Expression, span: int) -> Expression:
        test = self._numeric(condition, "?", span)
        type = accepted.type
        if isinstance(type, Numeric) and isinstance(rejected.type, Numeric):
            type = merged(type, rejected.type)
        elif type is not POISON and not type.components:
            return self.fail(span, "type-mismatch", f"`?` cannot choose a `{type.name}`")
        if test is None:
            return INVALID
        wanted = rebased(type, BOOLEAN) if isinstance(type, Numeric) and not test.is_scalar else BOOL
        operands = [self.convert(condition, wanted), self.convert(accepted, type), self.convert(rejected, type)]
        if operands[0].type is POISON or operands[1].type is POISON or operands[2].type is POISON:
            return INVALID
        return self.operation(CHOOSE, type, operands, span)

    # Parts

    def member(self, base: Expression, name: str, span: int) -> Expression:
        type = base.type
        if isinstance(type, StructType):
            index = type.indices.get(name, -1)
            if index >= 0:
                return self._part(base, index, type.fields[index].type, span)
            label = did_you_mean(name, type.indices)
        elif isinstance(type, Numeric):
            lanes = _matrix_lanes(name, type) if name[0] == "_" else _vector_lanes(name, type)
            if lanes is not None:
                return self._swizzle(base, type, lanes, span)
            last = f"_m{type.rows - 1}{type.columns - 1}" if type.is_matrix else "xyzw"[type.rows - 1]
            label = f"a swizzle has up to four components of one naming, and the last here is `{last}`"
        elif type is POISON:
            return INVALID
        else:
            label = ""
        return self.fail(span, "unknown-member", f"`{type.name}` has no member `{name}`", label)

    def _part(self, base: Expression, index: int, type: DataType, span: int) -> Expression:
        if isinstance(base, Literal):
            return Literal(type, span, base.value.part(index))
        return self.limited(Part(type, span, base, index))

    def _swizzle(self, base: Expression, source: Numeric, lanes: list[int], span: int) -> Expression:
        type = numeric(source.base, len(lanes))
        if source.is_scalar:
            return self._converted(base, type)
        if isinstance(base, Swizzle):
            lanes = [base.lanes[lane] for lane in lanes]
            base = base.base
        if len(lanes) > 1:
            if isinstance(base, Literal):
                value = rules.swizzle(RUNTIME, base.value, lanes)
                assert isinstance(value, Constant)
                return Literal(type, span, value)
            return self.limited(Swizzle(type, span, base, lanes))
        if isinstance(base.type, Numeric) and base.type.has_rows:
            base = self._part(base, lanes[0] >> 2, numeric(source.base, base.type.columns), span)
        return self._part(base, lanes[0] & 3, type, span)

    def index(self, base: Expression, index: Expression, span: int) -> Expression:
        source = base.type
        if source is POISON or index.type is POISON:
            return INVALID
        if not isinstance(index.type, Numeric) or not index.type.is_scalar:
            return self.fail(index.span, "type-mismatch", f"an index must be an integer, not `{index.type.name}`")
        if index.type.is_float or index.type is BOOL:
            index = self._converted(index, INT)
        if isinstance(source, ArrayType):
            type, count = source.element, source.length
        elif isinstance(source, Numeric):
            type, count = numeric(source.base, source.columns), source.rows
        else:
            return self.fail(span, "type-mismatch", f"`{source.name}` cannot be indexed")
        at = index.value.integer if isinstance(index, Literal) else -1
        if isinstance(index, Literal) and not 0 <= at < count:
            return self.fail(index.span, "out-of-range", f"index {at} is out of bounds for `{source.name}`")
        if isinstance(source, Numeric) and not source.has_rows:
            if source.rows == 1:  # Its one row is all of it.
                return self._swizzle(base, source, list(range(source.columns)), span)
            if at >= 0:
                return self._swizzle(base, source, [at], span)
            if isinstance(base, Swizzle) and base.base.type.ir.depth == 1:
                lanes = numeric(SIGNED, count)
                table = Literal(lanes, span, composite(lanes.ir, [i32(lane) for lane in base.lanes]))
                base, index = base.base, Element(INT, span, table, index)
        return self._part(base, at, type, span) if at >= 0 else self.limited(Element(type, span, base, index))

    # Assignment

    def assign(self, text: str, target: Expression, value: Expression, span: int, gives_old: bool) -> Expression:
        """`text` is the operator that combines the old value with the new, or "" for none."""
        if not self.write(target):
            return INVALID
        value = self._widened(value, target.type)
        rule: Rule | None = None
        if text:
            operator = OPERATORS[text]
            type = self._numeric(target, f"{text}=", span, operator.family == BITWISE)
            if type is None:
                return INVALID
            value = self._operand(value, type, operator)
            rule = operator
            if type.base == BOOLEAN and operator.op is not ops.AND and operator.op is not ops.OR:
                if type.has_rows:
                    return self.fail(span, "type-mismatch", f"`{text}=` does not take a matrix of bools")
                rule = ThroughIntegers(operator)
        else:
            value = self.convert(value, target.type)
        return INVALID if value.type is POISON else self.limited(Assignment(span, target, value, rule, gives_old))

    def _widened(self, value: Expression, type: DataType) -> Expression:
        """ReShade lets an assignment, and nothing else, fill a wider vector. Published effects rely on it."""
        source = value.type
        if not isinstance(source, Numeric) or not isinstance(type, Numeric) or source.is_matrix or type.is_matrix:
            return value
        if not 1 < source.rows < type.rows:
            return value
        message = f"`{source.name}` is too short for `{type.name}`"
        self.origins.warn(value.span, "widening", message, "its last component is repeated")
        return self._converted(value, type)

    def step(self, text: str, target: Expression, span: int, gives_old: bool) -> Expression:
        """`++` and `--`."""
        return self.assign(text[0], target, Literal(INT, span, filled(core.I32, 1)), span, gives_old)

    def write(self, target: Expression) -> bool:
        """Notes that the target is written, or reports why it can't be."""
        variable = target.root
        if target.type is POISON:
            return False
        if variable is None or variable.qualifiers & CONST or variable.space.access == core.READ:
            self._report_unwritable(target)
            return False
        if isinstance(target, Swizzle) and len(set(target.lanes)) < len(target.lanes):
            self.origins.error(target.span, "not-assignable", "a swizzle that repeats a component cannot be assigned")
            return False
        part = target
        while isinstance(part, (Part, Element, Swizzle)):
            if isinstance(part, Swizzle) and part is not target:
                self.origins.error(target.span, "not-assignable", "this part of a matrix swizzle cannot be assigned")
                return False
            variable.in_memory = variable.in_memory or isinstance(part, Element)
            part = part.base
        variable.is_written = True
        if variable.is_local:
            for loop in self.loops:
                if variable.slot < loop.first_slot:
                    loop.assigned[variable] = None
        return True

    def _report_unwritable(self, target: Expression) -> None:
        variable = target.root
        if variable is None:
            what = "a constant" if isinstance(target, Literal) else "the result of an expression"
            self.origins.error(target.span, "not-assignable", f"cannot assign to {what}")
            return
        why = "a uniform" if variable.space is core.UNIFORM else "read-only"
        found = self.origins.error(target.span, "not-assignable", f"cannot assign to `{variable.name}`, which is {why}")
        found.note("it is declared here", self.origins.place(variable.span))
        if variable.space is core.UNIFORM:
            found.help("a global that shaders may change is declared `static`")


def flattened(items: list[Expression]) -> list[Expression]:
    found: list[Expression] = []
    for item in items:
        found += flattened(item.items) if isinstance(item, Braces) else [item]
    return found


def _fills_fields(items: list[Expression], type: StructType) -> bool:
    return len(items) == len(type.fields) and all(
        isinstance(item, Braces) or item.type.components == field.type.components
        for item, field in zip(items, type.fields)
    )


def _vector_lanes(name: str, type: Numeric) -> list[int] | None:
    lanes = SWIZZLES.get(name)
    if lanes is None or type.has_rows:
        return None
    for lane in lanes:
        if lane >= type.components:
            return None
    return lanes


def _matrix_lanes(name: str, type: Numeric) -> list[int] | None:
    lanes = [MATRIX_LANES.get(cell, 16) for cell in name[1:].split("_")]
    if len(lanes) > 4 or any(lane >> 2 >= type.rows or lane & 3 >= type.columns for lane in lanes):
        return None
    return lanes if type.is_matrix else [lane >> 2 for lane in lanes]
