"""The parser's second layer: braces, the scopes that give local names their declarations, and recovery.

Where braces do not match, only indentation shows which one is missing or extra. A parser that `trusts_indentation` goes
by that; it is used only on a file that has already failed to parse.
"""

from typing import Final

from mypy_extensions import i64

from gloam.front.wgsl import tokens
from gloam.front.wgsl.parse_expressions import ExpressionParser
from gloam.front.wgsl.tree import Declaration, Node, Symbol
from gloam.source.files import SourceFile, make_span
from gloam.source.limits import MAX_STATEMENT_DEPTH
from gloam.source.report import Reporter

MODULE_KEYWORDS: Final = (tokens.FN, tokens.STRUCT, tokens.END)  # Met in a function, they mean that a `}` is missing.
MAX_LINE: Final = 500  # How far back to look for the start of a line.


class BlockParser(ExpressionParser):
    def __init__(self, file: SourceFile, reporter: Reporter, trusts_indentation: bool) -> None:
        super().__init__(file, reporter)
        self.trusts_indentation = trusts_indentation
        self.owner: i64 = 0  # Where the statement, case or function starts that the next block belongs to.
        self.skipped: set[str] = set()  # The words of this function's broken statements, which may declare them.
        self.depth: i64 = 0
        self.locals: list[Declaration] = []
        self.declared: list[Symbol] = []  # Those of the locals in scope.
        self.scope_start: i64 = 0
        self.next_declaration: i64 = 0  # Where to go back to, if an unclosed function ran into its attributes.

    def open_scope(self) -> i64:
        self.depth += 1
        if self.depth > MAX_STATEMENT_DEPTH:
            message = f"statements may nest at most {MAX_STATEMENT_DEPTH} deep, counting each `else if`"
            self.reporter.stop(self.here(), "limit", message)
        outer_start = self.scope_start
        self.scope_start = self.base + self.start
        return outer_start

    def close_scope(self, outer_start: i64) -> None:
        self.forget_since(self.scope_start)
        self.depth -= 1
        self.scope_start = outer_start

    def forget_since(self, start: i64) -> None:
        while self.declared:
            local = self.declared[-1].local
            assert local is not None
            if local.start < start:
                return
            local.scope_end = self.base + self.start
            self.declared.pop().local = local.shadowed

    def declare(self, symbol: Symbol, declaration: Declaration) -> None:
        earlier = symbol.local
        if earlier is not None and earlier.start >= self.scope_start:
            self.redeclared(declaration, earlier)
        self.declared.append(symbol)
        declaration.shadowed = earlier
        self.locals.append(declaration)
        symbol.local = declaration

    def redeclared(self, declaration: Declaration, earlier: Declaration) -> None:
        error = self.reporter.error(declaration.span, "redeclared", f"`{declaration.name}` is already declared here")
        error.note("the first declaration", self.reporter.place(earlier.span))

    def end_statement(self) -> None:
        if self.accept(tokens.SEMICOLON):
            return
        if self.kind != tokens.CLOSE_BRACE and not self.starts_line():
            self.expected("`;`")
        self.report_missing(";")

    def report_missing(self, spelling: str) -> None:
        after = self.base + self.previous_end
        self.syntax_error(f"expected `{spelling}`", "add it here", make_span(after, after + 1))

    def starts_line(self) -> bool:
        between = self.data[self.previous_end : self.start]
        return b"\n" in between or b"\r" in between

    def indentation_at(self, position: i64) -> int:
        """Of the line that holds a position."""
        line = self.data[max(position - MAX_LINE, 0) : position + 1].splitlines()[-1].expandtabs(4)
        return len(line) - len(line.lstrip())

    def indentation(self) -> int:
        """Of the current token, or -1 if it is not the first on its line."""
        return self.indentation_at(self.start) if self.starts_line() else -1

    def expect_open_brace(self) -> None:
        if self.accept(tokens.OPEN_BRACE):
            return
        if not self.trusts_indentation or not self.starts_line():
            hint = (
                "to compare, write `==`"
                if self.kind == tokens.ASSIGN
                else "WGSL needs braces even around one statement"
            )
            self.expected("`{`", hint if self.kind == tokens.ASSIGN or self.depth > 1 else "")
        self.report_missing("{")

    def at_block_end(self, owner: i64) -> bool:
        if not self.trusts_indentation:
            return self.kind == tokens.CLOSE_BRACE or self.kind in MODULE_KEYWORDS
        level = self.indentation_at(owner)
        while self.kind == tokens.CLOSE_BRACE and self.indentation() > level:
            self.syntax_error("this `}` closes nothing", "remove it")
            self.advance()
        return (
            self.kind in (tokens.CLOSE_BRACE, tokens.ELSE)
            or self.kind in MODULE_KEYWORDS
            or 0 <= self.indentation() <= level
        )

    def close_brace(self, opening: Node) -> None:
        is_own = not self.trusts_indentation or not 0 <= self.indentation() < self.indentation_at(self.owner)
        if is_own and self.accept(tokens.CLOSE_BRACE):
            return
        if self.trusts_indentation or self.kind in MODULE_KEYWORDS:
            if self.data[opening.start - self.base] == ord("{"):  # If not, it was one statement without braces.
                self.syntax_error("this `{` is never closed", span=opening.span)
        else:
            self.expected("`}`")

    def restart(self, start: i64) -> None:
        self.nesting, self.template_end = 0, -1
        self.seek(start)

    def skip_statement(self, start: i64) -> None:
        """Moves past a statement that did not parse. What it declares is still declared, with no type."""
        self.restart(start)
        first = self.kind
        do_loop = self.token_text() == "do"
        if first in (tokens.LET, tokens.VAR, tokens.CONST):
            self.advance()
            if self.kind == tokens.IDENTIFIER:
                self.declare(self.symbol, Declaration(self.base + self.start, self.base + self.end, self.symbol.name))
        braces = 0
        while self.kind not in MODULE_KEYWORDS and (braces or self.kind != tokens.CLOSE_BRACE):
            kind = self.kind
            braces += (kind == tokens.OPEN_BRACE) - (kind == tokens.CLOSE_BRACE)
            if kind == tokens.IDENTIFIER:
                self.skipped.add(self.symbol.name)
            self.advance()
            ended = kind == tokens.CLOSE_BRACE or (kind == tokens.SEMICOLON and first != tokens.FOR)
            if ended and not braces and self.previous_end > self.last_error and not self._goes_on(do_loop):
                return

    def _goes_on(self, do_loop: bool) -> bool:
        return self.kind == tokens.ELSE or (do_loop and self.kind == tokens.WHILE)
