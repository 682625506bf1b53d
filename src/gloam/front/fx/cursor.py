"""What all of the parser needs: matching tokens, qualified names, and getting back on track after a syntax error."""

import unicodedata
from collections.abc import Mapping
from typing import Final, NoReturn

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
    NAMESPACE,
    OPEN_BRACE,
    QUALIFIER,
    SCOPE,
    SEMICOLON,
    STRAY,
    STRUCT,
    TECHNIQUE,
    TYPE,
    Symbol,
    describe,
)
from gloam.source.files import SourceFile

DECLARATION_STARTS: Final = (TYPE, QUALIFIER, STRUCT, NAMESPACE, TECHNIQUE)


@mypyc_attr(native_class=False)
class Derailed(Exception):
    """A syntax error has been reported, and the statement or declaration that holds it is given up."""


@mypyc_attr(native_class=False)
class Unclosed(Exception):
    """A missing `}` has been reported. The current token starts the next declaration of the top level."""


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
        elif self.kind == STRAY and not self.symbol.text.isascii():
            first = self.symbol.text[0]
            message = f"expected {wanted}, found U+{ord(first):04X} {unicodedata.name(first, '').lower()}".rstrip()
        elif self.kind == END:
            message = "the file ends too soon" if self.braces == 0 else "the file ends with a `{` still open"
        self.origins.error(self.previous if self.kind == END else self.span, "syntax", message)
        raise Derailed

    def unclosed(self) -> NoReturn:
        message = f"`{self.checker.function.name}` has not ended where this declaration starts"
        self.origins.error(self.span, "syntax", message, "a `}` is missing somewhere before it")
        raise Unclosed

    def is_at_declaration(self) -> bool:
        """After a syntax error, the best sign of the top level is a line that has no indentation."""
        return self.kind in DECLARATION_STARTS and self.origins.byte_at(self.span, -1) == b"\n"

    def skip(self, braces: int) -> None:
        """Passes over a token of a statement that will not be parsed, and that began with this many braces open."""
        if self.kind == NAME and self.braces == braces:
            self.origins.doubtful[self.symbol.text] = None
        self.braces = max(0, self.braces + (1 if self.kind == OPEN_BRACE else -1 if self.kind == CLOSE_BRACE else 0))
        self.advance()

    def limit(self, count: int, most: int, what: str) -> None:
        if count > most:
            self.origins.stop(self.span, "limit", f"there are more than {most:,} {what}")

    def recover(self, braces: int, is_top_level: bool = False) -> None:
        """Skips to the end of the statement that began when this many braces were open."""
        self.qualifier = ""
        while self.kind != END:
            kind = self.kind
            if kind == CLOSE_BRACE and self.braces == braces and braces > 0:
                return
            if is_top_level and self.braces == braces and self.is_at_declaration():
                return
            self.skip(braces)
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
