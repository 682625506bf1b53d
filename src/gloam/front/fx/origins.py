"""Where tokens came from, so that an error inside a macro or an include can say so.

A token out of a macro's body has a negative span. Each expansion takes a run of them, one for each token of the body.
"""

from typing import Final

from gloam.front.fx.tokens import Macro, Token
from gloam.source.diagnostic import ERROR, WARNING, Diagnostic, Place
from gloam.source.files import NOWHERE, SourceFile, SourceMap, span_start
from gloam.source.limits import MAX_ERRORS
from gloam.source.report import Reporter, place_of

MAX_NOTES: Final = 4
# What a missing include, or an `#error` in place of one, would cause all through the rest of the effect.
CONSEQUENCES: Final = ("syntax", "unknown-name", "no-overload")


class Expansion:
    def __init__(self, macro: Macro, body: list[Token], use: int, first: int) -> None:
        self.macro = macro
        self.body = body
        self.use = use
        self.first = first


class Origins(Reporter):
    """A reporter that knows the expansions and the includes. It says each thing once."""

    def __init__(self, sources: SourceMap) -> None:
        super().__init__(sources)
        self.expansions: list[Expansion] = []
        self.next_first = 1
        self.included_at: dict[SourceFile, int] = {}
        self.is_incomplete = False
        self.doubtful: dict[str, None] = {}  # Names in text that a syntax error hid, which may have declared them.
        self.unsaid = 0
        self.said: set[tuple[int, str]] = set()

    def expand(self, macro: Macro, body: list[Token], use: int) -> int:
        """Records an expansion, and gives the span of its first token. Those of the others count down from it."""
        first = self.next_first
        self.expansions.append(Expansion(macro, body, use, first))
        self.next_first += len(body)
        return -first

    def site(self, span: int) -> int:
        """The span itself, or that of the outermost macro call that led to it."""
        while span < 0:
            span = self._expansion(span).use
        return span

    def _written(self, span: int) -> int:
        """The span itself, or where its token stands in the body of a macro."""
        if span >= 0:
            return span
        expansion = self._expansion(span)
        return expansion.body[-span - expansion.first].span

    def _expansion(self, span: int) -> Expansion:
        low, high = 0, len(self.expansions)
        while high - low > 1:  # Compiled, this is ten times as quick as `bisect`.
            middle = low + high >> 1
            low, high = (middle, high) if self.expansions[middle].first <= -span else (low, middle)
        return self.expansions[low]

    def place(self, span: int) -> Place:
        return place_of(self.sources, self.site(span))

    def byte_at(self, span: int, offset: int) -> bytes:
        """The byte this far from the start of a token, or of the macro call that gave it."""
        site = self.site(span)
        file = self.sources.file_of(site)
        at = span_start(site) - file.base + offset
        return file.data[at : at + 1]

    def unknown(self, span: int, name: str, message: str, label: str) -> None:
        if name not in self.doubtful:
            self.error(span, "unknown-name", message, label)

    def warn(self, span: int, code: str, message: str, label: str = "") -> None:
        if self.takes_warnings():
            self.report(WARNING, span, code, message, label)

    def report(self, severity: str, span: int, code: str, message: str, label: str = "") -> Diagnostic:
        site = self.site(span)
        # A macro that is malformed is so wherever it is used.
        key = (self._written(span) if code == "syntax" else site, message)
        if key in self.said or (self.is_incomplete and code in CONSEQUENCES):
            self.unsaid += severity == ERROR
            if self.unsaid > MAX_ERRORS:
                self.raise_errors()
            return Diagnostic(severity, code, message, Place(""))
        self.said.add(key)
        diagnostic = super().report(severity, site, code, message, label)
        while span < 0 and len(diagnostic.notes) < MAX_NOTES:
            expansion = self._expansion(span)
            diagnostic.note(f"this comes from the macro `{expansion.macro.name}`", self.place(self._written(span)))
            span = expansion.use
        for _ in range(MAX_NOTES):
            site = NOWHERE if site == NOWHERE else self.included_at.get(self.sources.file_of(site), NOWHERE)
            if site != NOWHERE:
                diagnostic.note("in a file that is included here", self.place(site))
        return diagnostic
