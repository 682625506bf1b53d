"""The parser's top layer: directives and module-scope declarations."""

from typing import Final

from mypy_extensions import i64

from gloam.front.wgsl import tokens
from gloam.front.wgsl.parse_expressions import Abandoned
from gloam.front.wgsl.parse_statements import StatementParser
from gloam.front.wgsl.tree import (
    Alias,
    Assertion,
    Attribute,
    Declaration,
    Function,
    Structure,
    Symbol,
    Typed,
    Unit,
    Word,
)
from gloam.source.files import SourceFile, make_span
from gloam.source.limits import MAX_SOURCE_BYTES
from gloam.source.report import Reporter, did_you_mean

DECLARATION_WORDS: Final = "alias const const_assert fn override struct var enable requires diagnostic"
STARTERS: Final = {tokens.AT, tokens.LET} | {tokens.WORD_KINDS[word] for word in DECLARATION_WORDS.split()}


def parse(file: SourceFile, reporter: Reporter) -> Unit:
    """Reports the syntax errors, and gives a tree of the rest in which each module-scope use is resolved."""
    if len(file.data) > MAX_SOURCE_BYTES:
        reporter.stop(0, "limit", f"a source file may have at most {MAX_SOURCE_BYTES >> 20} MiB")
    null = file.data.find(b"\0")
    if null >= 0:
        cause = "this file seems to be UTF-16; save it as UTF-8" if null < 4 else "WGSL cannot contain a null character"
        reporter.stop(make_span(file.base + null, file.base + null + 1), "syntax", cause)
    return Parser(file, reporter).unit()


class Parser(StatementParser):
    def __init__(self, file: SourceFile, reporter: Reporter) -> None:
        super().__init__(file, reporter)
        self.result = Unit()
        self.globals: list[Symbol] = []

    def unit(self) -> Unit:
        self.advance()
        declared = False
        while self.kind != tokens.END:
            start = self.user = self.start
            self.uses = []
            is_directive = self.kind in (tokens.ENABLE, tokens.REQUIRES, tokens.DIAGNOSTIC)
            if is_directive and declared:
                self.syntax_error("a directive must come before all declarations", "move it to the top of the file")
            declared = declared or not is_directive
            try:
                if is_directive:
                    self._directive()
                elif not self.accept(tokens.SEMICOLON):
                    self._declaration()
                if self.next_declaration > start:
                    self.restart(self.next_declaration)
                elif self.last_error >= start and self._indentation() > self._indentation_at(start):
                    self._skip_to_declaration(start, 1)  # Braces do not match, and this is the rest of a function.
            except Abandoned:
                self.forget_since(0)
                self.depth = 0
                self.restart(start)
                self._skip_to_declaration(start, 0)
        for declaration in self.result.declarations:
            for use in declaration.uses:
                use.declaration = use.symbol.declaration
        self.result.symbols = self.globals
        return self.result

    def _skip_to_declaration(self, start: i64, braces: int) -> None:
        limit = self._indentation_at(start)
        ended = False
        while self.kind != tokens.END:
            if self.kind in STARTERS and self.start > start and self.start >= self.last_error:
                if (ended and braces <= 0) or 0 <= self._indentation() <= limit:
                    return
            braces += (self.kind == tokens.OPEN_BRACE) - (self.kind == tokens.CLOSE_BRACE)
            ended = self.kind == tokens.SEMICOLON or self.kind == tokens.CLOSE_BRACE
            self.skip_token()

    def _indentation(self) -> int:
        """Of the current token, or -1 if it is not the first on its line."""
        return self._indentation_at(self.start) if self.starts_line() else -1

    def _indentation_at(self, position: i64) -> int:
        return int(position) - self.data.rfind(b"\n", 0, position) - 1

    def _directive(self) -> None:
        if self.kind == tokens.DIAGNOSTIC:
            self.result.filters.append(self.attribute(self.base + self.start))
        else:
            names: list[Word] = self.result.enables if self.kind == tokens.ENABLE else self.result.requires
            self.advance()
            names.append(self.word())
            while self.accept(tokens.COMMA) and self.kind != tokens.SEMICOLON:
                names.append(self.word())
        self.end_statement()

    def _declaration(self) -> None:
        attributes = self.attributes()
        kind = self.kind
        declaration: Declaration
        if self.accept(tokens.CONST_ASSERT):
            self._add(Assertion(self.expression()), attributes)
            self.end_statement()
            return
        if kind not in (tokens.FN, tokens.VAR, tokens.CONST, tokens.OVERRIDE, tokens.STRUCT, tokens.ALIAS):
            hint = "at module scope, write `const`" if kind == tokens.LET else ""
            self.expected("a declaration", hint or did_you_mean(self.token_text(), DECLARATION_WORDS.split()))
        template = self.value_keyword()
        symbol = self.symbol
        if kind == tokens.FN:
            declaration = self._function(self.word())
        elif kind == tokens.STRUCT:
            declaration = self._structure(self.word())
        else:
            declaration = self._alias(self.word()) if kind == tokens.ALIAS else self.valued(kind, template)
            self.end_statement()
        self._add(declaration, attributes)
        if symbol.declaration is None:
            symbol.declaration = declaration
            self.globals.append(symbol)
        else:
            first = symbol.declaration
            self.redeclared(declaration, first)
            symbol.declaration = Declaration(first.start, first.end, first.name)  # Uses could mean either.

    def _add(self, declaration: Declaration, attributes: list[Attribute]) -> None:
        declaration.attributes = attributes
        declaration.uses = self.uses
        self.result.declarations.append(declaration)

    def _alias(self, name: Word) -> Alias:
        self.expect(tokens.ASSIGN)
        return Alias(name.start, name.end, name.text, self.name())

    def _structure(self, name: Word) -> Structure:
        self.expect(tokens.OPEN_BRACE)
        members = [self._typed([])]
        while self.more_items(tokens.CLOSE_BRACE):
            members.append(self._typed([]))
        self.advance()
        return Structure(name.start, name.end, name.text, members)

    def _typed(self, symbols: list[Symbol]) -> Typed:
        attributes = self.attributes()
        self.require_identifier("a name")
        symbols.append(self.symbol)
        name = self.word()
        self.expect(tokens.COLON)
        typed = Typed(name.start, name.end, name.text, self.name())
        typed.attributes = attributes
        return typed

    def _function(self, name: Word) -> Function:
        outer = self.open_scope()
        self.expect(tokens.OPEN_PAREN)
        parameters: list[Typed] = []
        symbols: list[Symbol] = []
        while self.more_items(tokens.CLOSE_PAREN) if parameters else self.kind != tokens.CLOSE_PAREN:
            parameters.append(self._typed(symbols))
        self.advance()
        result = None
        if self.accept(tokens.ARROW):
            attributes = self.attributes()
            type = self.name()
            result = Typed(type.start, type.end, "", type)
            result.attributes = attributes
        attributes = self.attributes()
        self.locals = []
        for symbol, parameter in zip(symbols, parameters, strict=True):
            self.declare(symbol, parameter)
        errors = self.reporter.error_count
        body = self.open_brace(attributes)
        self.close_brace(body)
        self.close_scope(outer)
        function = Function(name.start, name.end, name.text, parameters, result, body)
        function.locals = self.locals
        function.has_syntax_error = self.reporter.error_count > errors
        return function
