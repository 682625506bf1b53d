"""The parser's top layer: directives and module-scope declarations."""

from contextlib import suppress
from typing import Final

from mypy_extensions import i64

from gloam.front.wgsl import tokens
from gloam.front.wgsl.attributes import ATTRIBUTES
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
from gloam.source.diagnostic import ShaderError
from gloam.source.files import SourceFile, make_span
from gloam.source.limits import MAX_WGSL_BYTES
from gloam.source.report import Reporter, did_you_mean

DECLARATION_WORDS: Final = "alias const const_assert fn override struct var enable requires diagnostic"
STARTERS: Final = {tokens.AT, tokens.LET} | {tokens.WORD_KINDS[word] for word in DECLARATION_WORDS.split()}


def parse(file: SourceFile, reporter: Reporter) -> Unit:
    """Reports the syntax errors, and gives a tree of the rest in which each module-scope use is resolved."""
    if len(file.data) > MAX_WGSL_BYTES:
        reporter.stop(0, "limit", f"a source file may have at most {MAX_WGSL_BYTES >> 20} MiB")
    if b"\0" in file.data:
        null = file.data.find(b"\0")
        cause = "this file seems to be UTF-16; save it as UTF-8" if null < 4 else "WGSL cannot contain a null character"
        reporter.stop(make_span(file.base + null, file.base + null + 1), "syntax", cause)
    unit = Parser(file, reporter, False).unit()
    if not reporter.error_count or file.data.count(b"{") == file.data.count(b"}"):
        return unit
    second = Reporter(reporter.sources)
    with suppress(ShaderError):
        indented = Parser(file, second, True).unit()
        if 0 < second.error_count <= reporter.error_count:
            reporter.diagnostics, reporter.error_count = second.diagnostics, second.error_count
            return indented
    return unit


class Parser(StatementParser):
    def __init__(self, file: SourceFile, reporter: Reporter, trusts_indentation: bool) -> None:
        super().__init__(file, reporter, trusts_indentation)
        self.result = Unit()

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
                elif self.last_error >= start and self.indentation() > self.indentation_at(start):
                    self._skip_to_declaration(start, 1)  # Braces do not match, and this is the rest of a function.
            except Abandoned:
                self.forget_since(0)
                self.depth = 0
                self.restart(start)
                self._skip_to_declaration(start, 0)
        for declaration in self.result.declarations:
            for use in declaration.uses:
                use.declaration = use.symbol.declaration
        return self.result

    def _skip_to_declaration(self, start: i64, braces: int) -> None:
        limit = self.indentation_at(start)
        in_attributes = self.kind == tokens.AT and not braces
        ended = False
        in_list = False
        while self.kind != tokens.END:
            kind = self.kind
            if kind in STARTERS and self.start > start and not in_attributes and (kind != tokens.AT or not in_list):
                if (ended and braces <= 0) or 0 <= self.indentation() <= limit:
                    return
            in_attributes = in_attributes and (kind == tokens.AT or kind not in STARTERS)
            braces += (kind == tokens.OPEN_BRACE) - (kind == tokens.CLOSE_BRACE)
            ended = kind == tokens.SEMICOLON or kind == tokens.CLOSE_BRACE
            in_list = (kind == tokens.COMMA or kind == tokens.OPEN_PAREN) and not braces
            if kind == tokens.IDENTIFIER:
                self.symbol.in_broken_text = True
            self.advance()

    def _attributes(self) -> list[Attribute]:
        """As `attributes`, where one that lacks its `@` can be told from anything else."""
        found = self.attributes()
        while self.kind == tokens.IDENTIFIER and self.data[self.end] != ord(":") and self.symbol.name in ATTRIBUTES:
            previous_end = self.previous_end
            self.advance()
            is_attribute = self.kind not in (tokens.COLON, tokens.OPEN_BRACE) and (
                self.kind != tokens.AT or not self.depth
            )
            self.seek(previous_end)
            if not is_attribute:
                break
            self.syntax_error(f"expected `@` before `{self.symbol.name}`")
            found = [*found, self.attribute(self.base + self.start), *self.attributes()]
        return found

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
        attributes = self._attributes()
        self.owner = self.start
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
            self.result.symbols.append(symbol)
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
        while self._more_members():
            members.append(self._typed([]))
        self.advance()
        return Structure(name.start, name.end, name.text, members)

    def _more_members(self) -> bool:
        if self.kind == tokens.SEMICOLON:
            self.syntax_error("members are separated by `,`, not by `;`")
            self.kind = tokens.COMMA
        return self.more_items(tokens.CLOSE_BRACE)

    def _typed(self, symbols: list[Symbol]) -> Typed:
        attributes = self._attributes()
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
            attributes = self._attributes()
            type = self.name()
            result = Typed(type.start, type.end, "", type)
            result.attributes = attributes
        attributes = self.attributes()
        self.locals, self.skipped = [], set()
        for symbol, parameter in zip(symbols, parameters):
            self.declare(symbol, parameter)
        errors = self.reporter.error_count
        body = self.open_brace(attributes)
        self.close_brace(body)
        self.close_scope(outer)
        function = Function(name.start, name.end, name.text, parameters, result, body)
        function.locals, function.doubtful = self.locals, self.skipped
        function.has_syntax_error = self.reporter.error_count > errors
        return function
