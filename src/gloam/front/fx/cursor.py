"""What all of the parser needs: matching tokens, qualified names, and getting back on track after a syntax error."""

from collections.abc import Mapping
from typing import NoReturn

from mypy_extensions import mypyc_attr

from gloam.front.fx.calls import CallChecker
from gloam.front.fx.origins import Origins
from gloam.front.fx.preprocessor import Preprocessor
from gloam.front.fx.scopes import Scopes
from gloam.front.fx.tokens import (
    CLOSE_BRACE,
    ELSE,
    END,
    NAME,
    OPEN_BRACE,
    SCOPE,
    SEMICOLON,
    STRAY,
    Symbol,
    describe,
)
from gloam.source.files import SourceFile


@mypyc_attr(native_class=False)
class Derailed(Exception):
    """A syntax error has been reported, and the statement or declaration that holds it is given up."""


class Cursor(Preprocessor):
    """`qualifier` is what `qualify` has read of the current name. `braces` counts those that are open."""

    def __init__(self, origins: Origins, file: SourceFile, folders: list[str], defines: Mapping[str, str]) -> None:
        super().__init__(origins, file, folders, defines)
        self.scopes = Scopes(origins)
        self.checker = CallChecker(origins, self.scopes)
        self.qualifier = ""
        self.braces = 0

    def accept(self, kind: int) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: int, wanted: str) -> None:
        if self.kind != kind:
            self.unexpected(wanted)
        self.advance()

    def open_brace(self) -> None:
        self.expect(OPEN_BRACE, "`{`")
        self.braces += 1

    def closes_brace(self) -> bool:
        """Whether a list in braces ends here."""
        if self.kind == END:
            self.unexpected("`}`")
        if self.kind != CLOSE_BRACE:
            return False
        self.braces -= 1
        self.advance()
        return True

    def end_statement(self) -> None:
        """A `;` that was forgotten at the end of a line is reported there, and does not derail the next line."""
        if self.accept(SEMICOLON):
            return
        before, after = self.origins.place(self.previous), self.origins.place(self.span)
        if self.kind == STRAY or (before.line == after.line and self.kind != CLOSE_BRACE):
            self.unexpected("`;`")
        self.origins.error(
            self.previous, "syntax", f"expected `;`, found {describe(self.symbol)}", "add `;` after this"
        )

    def unexpected(self, wanted: str) -> NoReturn:
        message = f"expected {wanted}, found {describe(self.symbol)}"
        if self.kind == STRAY and self.symbol.text[0] == '"':
            message = "this string is not closed on its line"
        elif self.kind == END:
            message = "the file ends too soon" if self.braces == 0 else "the file ends with a `{` still open"
        self.origins.error(self.previous if self.kind == END else self.span, "syntax", message)
        raise Derailed

    def limit(self, count: int, most: int, what: str) -> None:
        if count > most:
            self.origins.stop(self.span, "limit", f"there are more than {most:,} {what}")

    def recover(self, braces: int) -> None:
        """Skips to the end of the statement that began when this many braces were open."""
        self.qualifier = ""
        while self.kind != END:
            kind = self.kind
            if kind == CLOSE_BRACE and self.braces == braces and braces > 0:
                return
            self.braces = max(0, self.braces + (1 if kind == OPEN_BRACE else -1 if kind == CLOSE_BRACE else 0))
            self.advance()
            if self.braces == braces and (kind == SEMICOLON or kind == CLOSE_BRACE) and self.kind != ELSE:
                return

    def name(self, wanted: str) -> Symbol:
        symbol = self.symbol
        self.expect(NAME, wanted)
        return symbol

    def qualify(self) -> None:
        """Reads past the namespaces of a name, so that its last part is the current token."""
        if self.kind == SCOPE:
            self.qualifier = "::"
            self.advance()
        while self.symbol.is_namespace and self.peek() == SCOPE:
            self.qualifier += self.symbol.text + "::"
            self.advance()
            self.advance()
        if self.qualifier and self.kind != NAME:
            self.unexpected("a name")

    def take_qualifier(self) -> str:
        qualifier = self.qualifier
        self.qualifier = ""
        return qualifier
