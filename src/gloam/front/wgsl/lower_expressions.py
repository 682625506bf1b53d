"""Lowers checked expressions: values to values, and references and pointers to places."""

from gloam.core import ops
from gloam.core.constants import FALSE, TRUE, u32
from gloam.core.types import FUNCTION, Matrix, Pointer, Value
from gloam.front.lower_builtins import lower_builtin
from gloam.front.wgsl import tokens, tree
from gloam.front.wgsl.constructors import is_conversion
from gloam.front.wgsl.tree import RUNTIME, Declaration, Expression
from gloam.ir.flow import FlowBuilder, Place, place_of
from gloam.ir.module import Function, Global, Module


class Lowered:
    """What the module-scope declarations have become so far."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.variables: dict[Declaration, Global] = {}
        self.functions: dict[Declaration, Function] = {}


class ExpressionLowerer:
    def __init__(self, lowered: Lowered, function: Function, debug: bool) -> None:
        self.lowered = lowered
        self.builder = FlowBuilder(lowered.module, function, debug)
        self.values: dict[Declaration, Value] = {}
        self.places: dict[Declaration, Place] = {}  # Of variables, of what pointers point to, and of some lets.

    def value(self, expression: Expression) -> Value:
        if expression.value is not None:
            return expression.value
        builder = self.builder
        if expression.root is not None and (expression.is_reference or isinstance(expression.type, Pointer)):
            place = self.place(expression)
            builder.span = expression.span
            return builder.read(place) if expression.is_reference else builder.pointer_to(place)
        if isinstance(expression, tree.Name):
            return self._named(expression)
        if isinstance(expression, tree.Call):
            return self.call(expression)
        if isinstance(expression, tree.Binary):
            left = self.value(expression.left)
            if expression.op is None:
                return self._short_circuit(expression, left)
            return self.emit(expression, expression.op, [left, self.value(expression.right)])
        if isinstance(expression, tree.Member):
            op = ops.SWIZZLE if expression.is_swizzle else ops.EXTRACT
            return self.emit(expression, op, [self.value(expression.base)], expression.index)
        if isinstance(expression, tree.Index):
            base, index = self.value(expression.base), self.value(expression.index)
            builder.span = expression.span
            return builder.index(base, index)
        assert isinstance(expression, tree.Unary)
        return self.emit(
            expression, ops.NEGATE if expression.operator == tokens.MINUS else ops.NOT, [self.value(expression.operand)]
        )

    def emit(self, expression: Expression, op: ops.Op, operands: list[Value], immediate: int = 0) -> Value:
        self.builder.span = expression.span
        return self.builder.emit(op, expression.type, operands, immediate)

    def _named(self, name: tree.Name) -> Value:
        declaration = name.declaration
        assert declaration is not None
        value = self.values.get(declaration)
        if value is not None:
            return value
        if declaration.bit:
            return self.lowered.variables[declaration]
        if isinstance(declaration, tree.Valued) and declaration.override is not None:
            return declaration.override
        return self.builder.read(self.places[declaration])

    def place(self, view: Expression) -> Place:
        if isinstance(view, tree.Name):
            declaration = view.declaration
            assert declaration is not None
            return place_of(self.lowered.variables[declaration]) if declaration.bit else self.places[declaration]
        if isinstance(view, tree.Member):
            return self.place(view.base).at(u32(view.index))
        if isinstance(view, tree.Index):
            return self.place(view.base).at(self.value(view.index))
        if isinstance(view, tree.Unary):
            return self.place(view.operand)
        assert isinstance(view, tree.Call)
        return place_of(self.call(view))

    def _short_circuit(self, binary: tree.Binary, left: Value) -> Value:
        is_and = binary.operator == tokens.AND_AND
        builder = self.builder
        if binary.left.value is not None:
            return self.value(binary.right) if binary.left.value.integer == is_and else left
        if _is_harmless(binary.right, 3):
            return self.emit(binary, ops.AND if is_and else ops.OR, [left, self.value(binary.right)])
        result = builder.declare("", FALSE if is_and else TRUE)
        builder.span = binary.span
        builder.begin_if(left)
        if not is_and:
            builder.begin_else()
        builder.write(result, self.value(binary.right))
        builder.end()
        return builder.read(result)

    def call(self, call: tree.Call) -> Value:
        arguments = [self.value(argument) for argument in call.arguments]
        builder = self.builder
        builder.span = call.span
        callee = call.callee.declaration
        if call.resolution is not None:
            return lower_builtin(builder, call.resolution, arguments)
        if isinstance(callee, tree.Function):
            for index, parameter in enumerate(callee.parameters):
                if arguments[index].type is not parameter.type:  # A buffer, seen as a smaller or an unsized one.
                    size: list[Value] = [u32(parameter.type.element.count)] if parameter.type.element.count else []
                    arguments[index] = builder.emit(ops.BUFFER_VIEW, parameter.type, [arguments[index], u32(0), *size])
            return builder.call(self.lowered.functions[callee], arguments)
        type = call.type
        if is_conversion(type, call.arguments):
            return builder.emit(ops.CONVERT, type, arguments)
        if isinstance(type, Matrix) and len(arguments) > type.count:
            rows = type.element.count
            arguments = [
                builder.emit(ops.CONSTRUCT, type.element, arguments[at : at + rows])
                for at in range(0, len(arguments), rows)
            ]
        return builder.emit(ops.CONSTRUCT, type, arguments)


def _is_harmless(expression: Expression, depth: int) -> bool:
    """Whether an operand is so slight, and so free of effects, that evaluating it always is better than a branch."""
    if expression.stage != RUNTIME:
        return True
    if isinstance(expression, tree.Name):
        return expression.root is None or expression.root.space is FUNCTION
    if depth and isinstance(expression, tree.Member):
        return _is_harmless(expression.base, depth - 1)
    if depth and isinstance(expression, tree.Binary) and expression.operator >= tokens.LESS:
        return _is_harmless(expression.left, depth - 1) and _is_harmless(expression.right, depth - 1)
    return False
