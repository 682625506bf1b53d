"""The parser's third layer: statements."""

from typing import Final

from mypy_extensions import i64

from gloam.front.wgsl import tokens
from gloam.front.wgsl.parse_blocks import MODULE_KEYWORDS, BlockParser
from gloam.front.wgsl.parse_expressions import Abandoned
from gloam.front.wgsl.tree import (
    Assertion,
    Assignment,
    Attribute,
    Block,
    Call,
    Case,
    Evaluation,
    Expression,
    If,
    Jump,
    Loop,
    Node,
    Statement,
    Switch,
    Valued,
)
from gloam.source.report import did_you_mean

STATEMENT_WORDS: Final = "let var const return if else for while loop switch break continue discard"


class StatementParser(BlockParser):
    def block(self) -> Block:
        attributes = self.attributes()
        outer = self.open_scope()
        block = self.open_brace(attributes)
        self.close_brace(block)
        self.close_scope(outer)
        return block

    def open_brace(self, attributes: list[Attribute], inside: i64 = 0) -> Block:
        """Reads `{` and statements, up to the `}` or to the tail that the keyword `inside` allows."""
        block = Block(self.base + self.start, self.base + self.end, [])
        block.attributes = attributes
        owner = self.owner
        self.expect_open_brace()
        while not self.at_block_end(owner):
            if (inside == tokens.LOOP and self.kind == tokens.CONTINUING) or (
                inside == tokens.CONTINUING and self._at_break_if()
            ):
                break
            start, depth, scope_start = self.start, self.depth, self.scope_start
            try:
                if not self.accept(tokens.SEMICOLON):
                    block.statements.append(self.statement())
            except Abandoned:
                self.forget_since(self.base + start)
                self.depth, self.scope_start = depth, scope_start
                self.skip_statement(start)
        self.owner = owner
        return block

    def _at_break_if(self) -> bool:
        if self.kind != tokens.BREAK:
            return False
        previous_end = self.previous_end
        self.advance()
        found = self.kind == tokens.IF
        self.seek(previous_end)
        return found

    def statement(self) -> Statement:
        kind = self.kind
        start = self.base + self.start
        self.owner = self.start
        statement: Statement
        if kind in (tokens.AT, tokens.OPEN_BRACE, tokens.IF, tokens.FOR, tokens.WHILE, tokens.LOOP, tokens.SWITCH):
            return self._compound_statement()
        if kind == tokens.RETURN or kind == tokens.BREAK or kind == tokens.CONTINUE or kind == tokens.DISCARD:
            end = self.base + self.end
            self.advance()
            if kind == tokens.BREAK and self.kind == tokens.IF:
                self.fail(
                    "`break if` must be the last statement of a `continuing` block",
                    "elsewhere, write `if ... { break; }`",
                )
            has_value = kind == tokens.RETURN and self.kind != tokens.SEMICOLON and self.kind != tokens.CLOSE_BRACE
            statement = Jump(start, end, kind, self.expression() if has_value else None)
        elif self.accept(tokens.CONST_ASSERT):
            statement = Assertion(self.expression())
        else:
            statement = self._simple_statement(True)
        self.end_statement()
        return statement

    def _compound_statement(self) -> Statement:
        attributes = self.attributes()
        kind = self.kind
        statement: Statement
        if kind == tokens.OPEN_BRACE:
            statement = self.block()
        elif kind == tokens.IF:
            statement = self._if()
        elif kind == tokens.SWITCH:
            statement = self._switch()
        elif kind == tokens.FOR:
            statement = self._for()
        elif kind == tokens.WHILE or kind == tokens.LOOP:
            statement = self._loop()
        elif kind in MODULE_KEYWORDS:
            self.next_declaration = attributes[0].start - self.base
            return Block(0, 0, [])
        else:
            self.expected("a block, `if`, `switch` or a loop after an attribute")
        statement.attributes = attributes
        return statement

    def _simple_statement(self, may_declare: bool) -> Statement:
        kind = self.kind
        start = self.base + self.start
        if may_declare and (kind == tokens.LET or kind == tokens.VAR or kind == tokens.CONST):
            template = self.value_keyword()
            symbol = self.symbol
            declaration = self.valued(kind, template)
            self.declare(symbol, declaration)
            return declaration
        if self.accept(tokens.UNDERSCORE):
            self.expect(tokens.ASSIGN)
            return Evaluation(start, self.expression(), True)
        if kind not in (tokens.IDENTIFIER, tokens.RESERVED, tokens.OPEN_PAREN, tokens.STAR, tokens.AMPERSAND):
            self.expected("a statement")
        first_word = self.symbol.name
        if kind == tokens.RESERVED and first_word == "do":
            self.fail("WGSL has no `do`", "write `loop { ... continuing { break if !condition; } }`")
        target = self.unary()
        operator = self.kind
        if operator == tokens.INCREMENT or operator == tokens.DECREMENT:
            self.advance()
            step = tokens.PLUS if operator == tokens.INCREMENT else tokens.MINUS
            return Assignment(target, step, None, self.base + self.previous_end)
        if operator == tokens.ASSIGN or tokens.STAR <= operator - tokens.COMPOUND <= tokens.CARET:
            self.advance()
            value = self.expression()
            return Assignment(target, operator - tokens.COMPOUND, value, value.end)
        if isinstance(target, Call) and kind != tokens.OPEN_PAREN:
            return Evaluation(start, target, False)
        hint = "a variable is declared as `var name: type`" if operator == tokens.IDENTIFIER else ""
        self.expected("an assignment or a call", did_you_mean(first_word, STATEMENT_WORDS.split()) or hint)

    def value_keyword(self) -> list[Expression] | None:
        """Moves from `var`, `let`, `const` or `override` to the name, and gives any template list between them."""
        is_var = self.kind == tokens.VAR
        self.advance()
        template = self.template_list() if is_var and self.kind == tokens.LESS else None
        self.require_identifier("a name")
        return template

    def valued(self, keyword: i64, template: list[Expression] | None) -> Valued:
        declaration = Valued(self.base + self.start, self.base + self.end, self.symbol.name, keyword)
        declaration.template = template
        self.advance()
        if self.accept(tokens.COLON):
            declaration.declared_type = self.name()
        if self.kind == tokens.ASSIGN or keyword == tokens.LET or keyword == tokens.CONST:
            self.expect(tokens.ASSIGN)
            declaration.initializer = self.expression()
        return declaration

    def _if(self) -> If:
        start = self.base + self.start
        self.advance()
        statement = If(start, self.expression(), self.block(), None)
        if self.accept(tokens.ELSE):
            if self.kind == tokens.IF:
                outer = self.open_scope()
                statement.otherwise = self._if()
                self.close_scope(outer)
            else:
                statement.otherwise = self.block()
        return statement

    def _switch(self) -> Switch:
        start = self.base + self.start
        self.advance()
        statement = Switch(start, self.expression(), self.attributes(), [])
        brace, owner = Node(self.base + self.start, self.base + self.end), self.owner
        self.expect_open_brace()
        while self.kind == tokens.CASE or self.kind == tokens.DEFAULT or not self.at_block_end(owner):
            statement.cases.append(self._case())
        self.owner = owner
        self.close_brace(brace)
        return statement

    def _case(self) -> Case:
        selectors: list[Expression] = []
        defaults: list[Node] = []
        self.owner = self.start
        is_list = self.accept(tokens.CASE)
        if not is_list and self.kind != tokens.DEFAULT:
            self.expected("`case` or `default`")
        while True:
            if self.kind == tokens.DEFAULT:
                defaults.append(self.word())
            else:
                selectors.append(self.expression())
            if (
                not is_list
                or not self.accept(tokens.COMMA)
                or self.kind in (tokens.COLON, tokens.OPEN_BRACE, tokens.AT)
            ):
                break
        self.accept(tokens.COLON)
        return Case(selectors, defaults, self.block())

    def _for(self) -> Statement:
        start, end = self.base + self.start, self.base + self.end
        outer = self.open_scope()
        self.advance()
        self.expect(tokens.OPEN_PAREN)
        initializer = None if self.kind == tokens.SEMICOLON else self._simple_statement(True)
        self.expect(tokens.SEMICOLON)
        loop_start = self.base + self.start
        condition = None if self.kind == tokens.SEMICOLON else self.expression()
        self.expect(tokens.SEMICOLON)
        update = None if self.kind == tokens.CLOSE_PAREN else self._simple_statement(False)
        self.expect(tokens.CLOSE_PAREN)
        self.depth -= 1  # The header and the body count as one level.
        loop = Loop(loop_start, self.base + self.previous_end, tokens.FOR, self.block())
        self.depth += 1
        loop.condition = condition
        loop.continuing = None if update is None else Block(update.start, update.end, [update])
        self.close_scope(outer)
        return loop if initializer is None else Block(start, end, [initializer, loop])

    def _loop(self) -> Loop:
        start, end = self.base + self.start, self.base + self.end
        if self.accept(tokens.WHILE):
            condition = self.expression()
            loop = Loop(start, end, tokens.WHILE, self.block())
            loop.condition = condition
            return loop
        self.advance()
        attributes = self.attributes()
        outer = self.open_scope()
        loop = Loop(start, end, tokens.LOOP, self.open_brace(attributes, tokens.LOOP))
        if self.kind == tokens.CONTINUING:
            owner, self.owner = self.owner, self.start
            self.advance()
            attributes = self.attributes()
            body_start = self.open_scope()
            loop.continuing = continuing = self.open_brace(attributes, tokens.CONTINUING)
            if self.accept(tokens.BREAK):
                self.advance()
                loop.break_if = self.expression()
                self.end_statement()
            self.close_brace(continuing)
            self.close_scope(body_start)
            self.owner = owner
        self.close_brace(loop.body)
        self.close_scope(outer)
        return loop
