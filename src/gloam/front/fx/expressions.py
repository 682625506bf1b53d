"""Parses types and expressions, and has each piece checked as it is read."""

from collections.abc import Mapping

from gloam.core import types as core
from gloam.core.constants import FALSE as FALSE_VALUE
from gloam.core.constants import TRUE as TRUE_VALUE
from gloam.core.constants import Constant
from gloam.core.types import TypeStore
from gloam.front.fx import literals, tokens
from gloam.front.fx.checker import INVALID
from gloam.front.fx.cursor import Cursor
from gloam.front.fx.hints import elsewhere
from gloam.front.fx.origins import Origins
from gloam.front.fx.tokens import (
    ASSIGNMENT_PRECEDENCE,
    CLOSE,
    CLOSE_BRACE,
    CLOSE_BRACKET,
    COMMA,
    GREATER,
    KEYWORDS,
    LESS,
    NAME,
    NUMBER,
    OPEN,
    OPEN_BRACKET,
    SCOPE,
    SHIFT_PRECEDENCE,
    Symbol,
)
from gloam.front.fx.tree import CONST, Braces, Compound, Expression, Literal, Reference, Text, TypeName, Variable
from gloam.front.fx.types import (
    BOOL,
    FLOAT,
    FLOAT4,
    INT,
    POISON,
    TEXTURE,
    ArrayType,
    DataType,
    Handle,
    Numeric,
    handle,
    numeric,
)
from gloam.source.files import SourceFile
from gloam.source.limits import MAX_CONSTRUCTED, MAX_EXPRESSION_DEPTH, MAX_FX_COMPONENTS
from gloam.source.report import did_you_mean


class ExpressionParser(Cursor):
    def __init__(self, origins: Origins, file: SourceFile, folders: list[str], defines: Mapping[str, str]) -> None:
        super().__init__(origins, file, folders, defines)
        self.types = TypeStore()
        self.arrays: dict[tuple[DataType, int], ArrayType] = {}
        self.nesting = 0

    # Types

    def optional_type(self) -> DataType | None:
        kind = self.kind
        if kind == tokens.TYPE:
            type = self.symbol.type
            self.advance()
            return self._with_texel(type) if self.kind == LESS and isinstance(type, Handle) else type
        if kind == tokens.TEMPLATE:
            return self._template()
        if kind != NAME and kind != SCOPE:
            return None
        self.qualify()
        declaration = self.scopes.find(self.symbol, self.qualifier)
        if declaration is not None and not isinstance(declaration, TypeName):
            return None
        type = self.symbol.type if declaration is None else declaration.type
        if type is not None:
            self.qualifier = ""
            self.advance()
        return type

    def type(self) -> DataType:
        type = self.optional_type()
        if type is not None:
            return type
        if self.kind != NAME or self.peek() != NAME:
            self.unexpected("a type")
        qualifier = self.take_qualifier()
        known = [text for text, keyword in KEYWORDS.items() if keyword.kind != NAME and not qualifier]
        label = elsewhere(self.symbol) or did_you_mean(self.symbol.text, known + self.scopes.names(qualifier, TypeName))
        self.origins.unknown(self.span, self.symbol.text, f"there is no type `{qualifier}{self.symbol.text}`", label)
        self.advance()
        return POISON

    def _with_texel(self, type: Handle) -> DataType:
        self.advance()
        span = self.span
        texel = self._inner_type()
        self.expect(GREATER, "`>`")
        if isinstance(texel, Numeric) and not texel.is_matrix and not texel.ir.is_bool and type.kind != TEXTURE:
            return handle(type.kind, type.dimensions, texel)
        self.origins.error(span, "type-mismatch", f"a {type.kind} cannot be of `{texel.name}`")
        return POISON

    def _inner_type(self) -> DataType:
        type = self.symbol.type
        if type is None:
            self.unexpected("a numeric type")
        self.advance()
        return type

    def _template(self) -> DataType:
        is_matrix = self.symbol.text == "matrix"
        self.advance()
        if not self.accept(LESS):
            return numeric(FLOAT.base, 4, 4) if is_matrix else FLOAT4
        span = self.span
        scalar = self._inner_type()
        sizes: list[int] = []
        for _ in range(2 if is_matrix else 1):
            self.expect(COMMA, "`,`")
            sizes.append(self.count(self.operators(SHIFT_PRECEDENCE), "a size", 4))
        self.expect(GREATER, "`>`")
        if isinstance(scalar, Numeric) and scalar.is_scalar:
            return numeric(scalar.base, sizes[0], sizes[1] if is_matrix else 1)
        self.origins.error(span, "type-mismatch", f"components must be scalars, not `{scalar.name}`")
        return POISON

    def array_of(self, element: DataType, length: int, span: int) -> DataType:
        if element is POISON:
            return POISON
        if not element.components:
            self.origins.error(span, "type-mismatch", f"there are no arrays of `{element.name}`")
            return POISON
        self.limit(length, MAX_CONSTRUCTED, "elements in an array")
        key = (element, length)
        if key not in self.arrays:
            self.arrays[key] = ArrayType(element, length, self.types)
        self.limit(self.arrays[key].components, MAX_FX_COMPONENTS, "components in a value")
        return self.arrays[key]

    def array_length(self) -> int:
        """What follows a declared name: -1 without brackets, and 0 if they are empty."""
        if not self.accept(OPEN_BRACKET):
            return -1
        length = 0 if self.kind == CLOSE_BRACKET else self.count(self.expression(), "a length", MAX_CONSTRUCTED)
        self.expect(CLOSE_BRACKET, "`]`")
        if self.kind == OPEN_BRACKET:
            self.unexpected("the end of the declarator, as FX has no arrays of arrays")
        return length

    # Constants

    def constant(self, expression: Expression, type: DataType, what: str) -> Constant | None:
        converted = self.checker.convert(expression, type)
        if isinstance(converted, Literal):
            return converted.value
        if converted.type is not POISON:
            root = expression.root
            label = "only `static const` globals are constants" if root and root.space is core.UNIFORM else ""
            self.origins.error(expression.span, "not-constant", f"{what} must be a constant", label)
        return None

    def count(self, expression: Expression, what: str, highest: int) -> int:
        """A constant from 1 up. After an error, 1."""
        value = self.constant(expression, INT, what)
        if value is not None and not 1 <= value.integer <= highest:
            message = f"{what} must be from 1 to {highest}, not {value.integer}"
            self.origins.error(expression.span, "out-of-range", message)
            return 1
        return 1 if value is None else value.integer

    # Expressions

    def expression(self) -> Expression:
        return self._sequence(self.assignment())

    def assignment(self) -> Expression:
        return self.operators(ASSIGNMENT_PRECEDENCE)

    def operators(self, lowest: int) -> Expression:
        """An expression whose operators have at least this precedence."""
        self.nesting += 1
        self.limit(self.nesting, MAX_EXPRESSION_DEPTH, "levels of nesting in an expression")
        expression = self.infixes(self._unary(), lowest)
        self.nesting -= 1
        return expression

    def _sequence(self, first: Expression) -> Expression:
        if self.kind != COMMA:
            return first
        operands = [first]
        while self.accept(COMMA):
            operands.append(self.assignment())
        if any(isinstance(each, (Braces, Text)) or isinstance(each.type, Handle) for each in operands):
            return self.checker.fail(first.span, "type-mismatch", "`,` joins only expressions that have values")
        if all(isinstance(each, Literal) for each in operands):
            return operands[-1]
        return self.checker.limited(Compound(operands[-1].type, operands[-1].span, operands))

    def infixes(self, left: Expression, lowest: int) -> Expression:
        checker = self.checker
        while self.kind < NAME and self.symbol.detail >= lowest:
            symbol, span = self.symbol, self.span
            self.advance()
            if symbol.kind == tokens.QUESTION:
                accepted = self.expression()
                self.expect(tokens.COLON, "`:`")
                left = checker.choice(left, accepted, self.assignment(), span)
            elif symbol.detail == ASSIGNMENT_PRECEDENCE:
                text = "" if symbol.kind == tokens.ASSIGN else symbol.text[:-1]
                left = checker.assign(text, left, self.assignment(), span, False)
            else:
                left = checker.binary(symbol.text, left, self.operators(symbol.detail + 1), span)
        return left

    def _operand(self) -> Expression:
        """Of a prefix operator or a cast."""
        return self.operators(tokens.PREFIX_PRECEDENCE)

    def _unary(self) -> Expression:
        kind, symbol, span = self.kind, self.symbol, self.span
        if kind == tokens.SIGN or kind == tokens.PREFIX:
            self.advance()
            return self.checker.unary(symbol.text, self._operand(), span)
        if kind == tokens.STEP:
            self.advance()
            return self.checker.step(symbol.text, self._operand(), span, False)
        if kind != OPEN:
            return self._postfixes(self._primary())
        self.advance()
        inner_span = self.span
        type = self.optional_type()
        if type is None:
            inner = self.expression()
        elif self.accept(CLOSE):
            return self.checker.cast(self._operand(), type, span)
        else:
            first = self._postfixes(self._construction(type, inner_span))
            inner = self._sequence(self.infixes(first, ASSIGNMENT_PRECEDENCE))
        self.expect(CLOSE, "`)`")
        return self._postfixes(inner)

    def _postfixes(self, expression: Expression) -> Expression:
        while True:
            kind, span = self.kind, self.span
            if kind == tokens.DOT:
                self.advance()
                span = self.span
                name = self.name("the name of a member").text
                if self.kind == OPEN:
                    self._arguments()
                    label = "a sampler is read with `tex2D`" if isinstance(expression.type, Handle) else ""
                    expression = self.checker.fail(span, "syntax", f"FX has no methods, such as `{name}`", label)
                expression = self.checker.member(expression, name, span)
            elif kind == OPEN_BRACKET:
                self.advance()
                index = self.expression()
                self.expect(CLOSE_BRACKET, "`]`")
                expression = self.checker.index(expression, index, span)
            elif kind == tokens.STEP:
                expression = self.checker.step(self.symbol.text, expression, span, True)
                self.advance()
            else:
                return expression

    def _primary(self) -> Expression:
        kind, span = self.kind, self.span
        if kind == NAME or kind == SCOPE:
            return self._named()
        if kind == NUMBER:
            return self._number()
        if kind == tokens.STRING:
            text = ""
            while self.kind == tokens.STRING:
                text += literals.string(self.symbol.text)
                self.advance()
            return Text(span, text)
        if kind == tokens.TRUE or kind == tokens.FALSE:
            self.advance()
            return Literal(BOOL, span, TRUE_VALUE if kind == tokens.TRUE else FALSE_VALUE)
        if kind == tokens.OPEN_BRACE:
            return self._list()
        type = self.optional_type()
        if type is None:
            self.unexpected("an expression")
        return self._construction(type, span)

    def _number(self) -> Expression:
        symbol, span = self.symbol, self.span
        self.advance()
        if self.kind == NUMBER and not self.is_spaced and self.symbol.text[0] == ".":
            # ReShade expands macros as text, so `WIDTH.0` is one number there.
            symbol = Symbol(NUMBER, symbol.text + self.symbol.text)
            self.advance()
        literal = symbol.literal
        if literal is None:
            literal = symbol.literal = literals.number(symbol.text)
            if literal is None:
                return self.checker.fail(span, "syntax", f"`{symbol.text}` is not a number")
        return Literal(literal.type, span, literal.value)

    def _list(self) -> Expression:
        span = self.span
        items: list[Expression] = []
        self.open_brace()
        while not self.closes_brace():
            items.append(self.assignment())
            if self.kind != CLOSE_BRACE:
                self.expect(COMMA, "`,` or `}`")
        return Braces(span, items)

    def _arguments(self) -> list[Expression]:
        self.expect(OPEN, "`(`")
        arguments: list[Expression] = []
        if self.kind != CLOSE:
            arguments.append(self.assignment())
            while self.accept(COMMA):
                arguments.append(self.assignment())
        self.expect(CLOSE, "`,` or `)`")
        return arguments

    def _construction(self, type: DataType, span: int) -> Expression:
        arguments = self._arguments()
        if isinstance(type, Numeric):
            return self.checker.construct(type, arguments, span)
        if type is POISON:
            return INVALID
        return self.checker.fail(span, "type-mismatch", f"`{type.name}` has no constructor", "use a list in braces")

    def _named(self) -> Expression:
        self.qualify()
        qualifier, symbol, span = self.take_qualifier(), self.symbol, self.span
        self.advance()
        if self.kind == OPEN:
            if symbol.type is not None and not symbol.globals:
                return self._construction(symbol.type, span)
            return self.checker.call(symbol, qualifier, self._arguments(), span)
        variable = self.scopes.find(symbol, qualifier)
        if not isinstance(variable, Variable):
            return self._unknown(symbol, qualifier, span)
        if variable.qualifiers & CONST and variable.value is not None and variable.space is core.PRIVATE:
            return Literal(variable.type, span, variable.value)
        variable.is_used = True
        if not variable.is_local:
            self.checker.function.globals[variable] = None
        return Reference(span, variable)

    def _unknown(self, symbol: Symbol, qualifier: str, span: int) -> Expression:
        name = qualifier + symbol.text
        if self.kind == SCOPE:
            spaces = {part for each in self.scopes.globals for part in each.namespace.split("::")}
            label = elsewhere(symbol) or did_you_mean(symbol.text, spaces)
            while self.accept(SCOPE):
                self.name("a name")
            if self.kind == OPEN:
                self._arguments()
            self.origins.unknown(span, symbol.text, f"there is no namespace `{name}`", label)
            return INVALID
        if self.scopes.find(symbol, qualifier) is not None or self.scopes.functions(symbol, qualifier):
            return self.checker.fail(span, "type-mismatch", f"`{name}` is not a value")
        macros = [each.text for each in self.symbols() if each.macro is not None]
        label = elsewhere(symbol) or did_you_mean(symbol.text, self.scopes.names(qualifier, Variable) + macros)
        self.origins.unknown(span, symbol.text, f"there is no `{name}`", label)
        return INVALID
