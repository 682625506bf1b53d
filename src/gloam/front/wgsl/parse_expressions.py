"""The parser's first layer: tokens, syntax errors, expressions and attributes."""

from typing import Final, NoReturn

from mypy_extensions import i64, mypyc_attr

from gloam.core.constants import FALSE, TRUE
from gloam.core.types import ABSTRACT_FLOAT, ABSTRACT_INT, POISON
from gloam.front.wgsl import tokens
from gloam.front.wgsl.habits import HABITS
from gloam.front.wgsl.lexer import KNOWN_WORDS, Lexer
from gloam.front.wgsl.tree import (
    NO_ATTRIBUTES,
    Attribute,
    Binary,
    Call,
    Expression,
    Index,
    Literal,
    Member,
    Name,
    Unary,
    Word,
)
from gloam.source.files import SourceFile, make_span
from gloam.source.limits import MAX_EXPRESSION_DEPTH
from gloam.source.report import Reporter

WORD_ATTRIBUTES: Final = ("builtin", "interpolate", "diagnostic")


@mypyc_attr(native_class=False)
class Abandoned(Exception):
    """A syntax error has been reported, and the statement or declaration around it is given up."""


class ExpressionParser(Lexer):
    def __init__(self, file: SourceFile, reporter: Reporter) -> None:
        super().__init__(file, KNOWN_WORDS, reporter)
        self.nesting: i64 = 0
        self.last_error: i64 = -1
        self.user: i64 = 0  # Where the current module-scope declaration starts.
        self.uses: list[Name] = []

    def here(self) -> int:
        return make_span(self.base + self.start, self.base + self.end)

    def token_text(self) -> str:
        return self.data[self.start : self.end].decode("utf-8", "replace")

    def syntax_error(self, message: str, label: str = "", span: int = 0) -> None:
        if self.start > self.last_error:
            self.reporter.error(span or self.here(), "syntax", message, label)
        self.last_error = max(self.last_error, self.start)

    def fail(self, message: str, label: str = "") -> NoReturn:
        self.syntax_error(message, label)
        raise Abandoned

    def expected(self, what: str, label: str = "") -> NoReturn:
        found = "the end of the file" if self.kind == tokens.END else f"`{self.token_text()}`"
        message = self.fault if self.kind == tokens.INVALID else f"expected {what}, but found {found}"
        self.fail(message, label if self.kind == tokens.IDENTIFIER else HABITS.get(self.token_text(), label))

    def accept(self, kind: i64) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: i64) -> None:
        if self.kind != kind:
            self.expected(f"`{tokens.SPELLINGS[kind]}`")
        self.advance()

    def more_items(self, closer: i64) -> bool:
        """After an item of a list, which may end in a comma: whether another follows."""
        if self.kind == tokens.COMMA:
            self.advance()
        elif self.kind != closer:
            self.expected(f"`,` or `{tokens.SPELLINGS[closer]}`")
        return self.kind != closer

    def word(self) -> Word:
        if self.kind != tokens.IDENTIFIER and self.kind != tokens.RESERVED and self.kind <= tokens.UNDERSCORE:
            self.expected("a name")
        word = Word(self.base + self.start, self.base + self.end, self.symbol.name)
        self.advance()
        return word

    def require_identifier(self, what: str) -> None:
        """A reserved word is reported where it is first met, and is an identifier from then on."""
        if self.kind == tokens.RESERVED:
            name = self.symbol.name
            rule = (
                "names that start with `__` are reserved" if name.startswith("__") else f"`{name}` is a reserved word"
            )
            is_call = self.data[self.end] == ord("(") and what == "an expression"
            label = HABITS.get(name, "") if is_call else f"choose another name, such as `{name.lstrip('_')}_`"
            self.reporter.error(self.here(), "reserved-word", rule, label)
            self.kind = self.symbol.kind = tokens.IDENTIFIER
            self.symbol.in_broken_text = True
        elif self.kind != tokens.IDENTIFIER:
            self.expected(what)

    def attributes(self) -> list[Attribute]:
        if self.kind != tokens.AT:
            return NO_ATTRIBUTES
        found = []
        while self.kind == tokens.AT:
            start = self.base + self.start
            self.advance()
            found.append(self.attribute(start))
        return found

    def attribute(self, start: i64) -> Attribute:
        name = self.word()
        attribute = Attribute(start, name.end, name.text)
        if self.accept(tokens.OPEN_PAREN):
            while True:
                if name.text in WORD_ATTRIBUTES:
                    attribute.words.append(self._dotted_word())
                else:
                    attribute.arguments.append(self.expression())
                if not self.more_items(tokens.CLOSE_PAREN):
                    break
            attribute.end = self.base + self.end
            self.advance()
        return attribute

    def _dotted_word(self) -> Word:
        self.require_identifier("a name")
        first = self.word()
        if not self.accept(tokens.DOT):
            return first
        self.require_identifier("a name")
        second = self.word()
        return Word(first.start, second.end, f"{first.text}.{second.text}")

    def name(self, is_type: bool = True) -> Name:
        if self.kind != tokens.IDENTIFIER:
            self.require_identifier("a type" if is_type else "an expression")
        symbol = self.symbol
        name = Name(self.base + self.start, self.base + self.end, symbol)
        if symbol.local is None and symbol.last_user != self.user:
            symbol.last_user = self.user
            self.uses.append(name)
        self.advance()
        if self.kind == tokens.LESS:
            name.template = self.template_list()
            if name.template is None and is_type:
                self.fail("this `<` is never closed")
            name.end = self.base + self.previous_end
        return name

    def template_list(self) -> list[Expression] | None:
        end = self.find_template_end()
        if end < 0:
            return None
        outer = self.template_end
        self.template_end = end
        self.advance()
        arguments = [self.expression()]
        while self.more_items(tokens.TEMPLATE_END):
            arguments.append(self.expression())
        self.template_end = outer
        self.advance()
        return arguments

    def expression(self) -> Expression:
        left = self.unary()
        operator = self.kind
        if operator < tokens.STAR or operator > tokens.OR_OR:
            return left
        if tokens.AMPERSAND <= operator <= tokens.CARET:
            while self.accept(operator):
                left = Binary(operator, left, self.unary())
        else:
            left = self._relation(left)
            operator = self.kind
            while (operator == tokens.AND_AND or operator == tokens.OR_OR) and self.accept(operator):
                left = Binary(operator, left, self._relation(self.unary()))
        if tokens.STAR <= self.kind <= tokens.OR_OR:
            assert isinstance(left, Binary)
            self.fail(
                f"`{self.token_text()}` cannot follow `{tokens.SPELLINGS[left.operator]}` without parentheses",
                "add them to say which comes first",
            )
        return left

    def _relation(self, first: Expression) -> Expression:
        left = self._shift(first)
        operator = self.kind
        if tokens.LESS <= operator <= tokens.NOT_EQUAL:
            self.advance()
            return Binary(operator, left, self._shift(self.unary()))
        return left

    def _shift(self, first: Expression) -> Expression:
        operator = self.kind
        if operator == tokens.SHIFT_LEFT or operator == tokens.SHIFT_RIGHT:
            self.advance()
            return Binary(operator, first, self.unary())
        left = self._product(first)
        while tokens.PLUS <= self.kind <= tokens.DECREMENT:
            operator = tokens.PLUS if self.kind == tokens.PLUS else tokens.MINUS
            self.seek(self.start + 1)
            left = Binary(operator, left, self._product(self.unary()))
        return left

    def _product(self, left: Expression) -> Expression:
        while tokens.STAR <= self.kind <= tokens.PERCENT:
            operator = self.kind
            self.advance()
            left = Binary(operator, left, self.unary())
        return left

    def unary(self) -> Expression:
        self.nesting += 1
        if self.nesting > MAX_EXPRESSION_DEPTH:
            self.reporter.stop(self.here(), "limit", f"expressions may nest at most {MAX_EXPRESSION_DEPTH} deep")
        if self.kind == tokens.DECREMENT:  # Here it can only be two signs.
            self.kind, self.end = tokens.MINUS, self.start + 1
        kind = self.kind
        result: Expression
        if kind in (tokens.MINUS, tokens.BANG, tokens.TILDE, tokens.STAR, tokens.AMPERSAND):
            start = self.base + self.start
            self.advance()
            result = _prefixed(start, kind, self.unary())
        else:
            result = self._primary()
            while self.kind == tokens.DOT or self.kind == tokens.OPEN_BRACKET:
                result = self._postfix(result)
        self.nesting -= 1
        return result

    def _primary(self) -> Expression:
        kind = self.kind
        start = self.base + self.start
        if kind == tokens.NUMBER or kind == tokens.TRUE or kind == tokens.FALSE:
            value = self.number if kind == tokens.NUMBER else TRUE if kind == tokens.TRUE else FALSE
            literal = Literal(start, self.base + self.end, value)
            if kind == tokens.NUMBER and self.fault:
                self.reporter.error(self.here(), "unrepresentable", f"{self.token_text()} {self.fault}")
                literal.type = POISON
            self.advance()
            return literal
        if self.accept(tokens.OPEN_PAREN):
            inner = self.expression()
            inner.start, inner.end = start, self.base + self.end
            self.expect(tokens.CLOSE_PAREN)
            return inner
        name = self.name(False)
        if not self.accept(tokens.OPEN_PAREN):
            if name.template is not None and (self.kind == tokens.IDENTIFIER or self.kind == tokens.NUMBER):
                self.fail("the `<` and `>` before this read as a template list", "put a comparison in parentheses")
            return name
        arguments: list[Expression] = []
        if self.kind != tokens.CLOSE_PAREN:
            arguments.append(self.expression())
            while self.more_items(tokens.CLOSE_PAREN):
                arguments.append(self.expression())
        call = Call(name, arguments, self.base + self.end)
        self.advance()
        return call

    def _postfix(self, base: Expression) -> Expression:
        if self.accept(tokens.OPEN_BRACKET):
            index = self.expression()
            self.expect(tokens.CLOSE_BRACKET)
            return Index(base, index, self.base + self.previous_end)
        self.advance()
        self.require_identifier("a member's name")
        member = Member(base, self.symbol.name, self.base + self.start, self.base + self.end)
        self.advance()
        if self.kind == tokens.OPEN_PAREN:
            self.fail("WGSL has no methods", "write `arrayLength(&...)`" if member.name == "length" else "")
        if self.kind == tokens.LESS and self.find_template_end() >= 0:
            self.fail("this `<` and a later `>` read as a template list", "put the comparison in parentheses")
        return member


def _prefixed(start: i64, operator: i64, operand: Expression) -> Expression:
    """Tables of numbers are much of real shaders, so an abstract literal takes its sign here."""
    value = operand.value
    if (
        operator != tokens.MINUS
        or value is None
        or not (operand.type is ABSTRACT_FLOAT or operand.type is ABSTRACT_INT)
    ):
        return Unary(start, operator, operand)
    value.real = -value.real if operand.type is ABSTRACT_FLOAT else 0.0
    value.integer = -value.integer
    operand.start = start
    return operand
