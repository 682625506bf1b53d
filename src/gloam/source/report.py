"""Collects the diagnostics of one compile, turning spans into places."""

from collections.abc import Iterable
from typing import Final, NoReturn

from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError
from gloam.source.files import NOWHERE, SourceMap, span_end, span_start
from gloam.source.limits import MAX_ERRORS, MAX_WARNINGS

EXCERPT_REACH: Final = 100  # How many bytes of a long line are shown on each side of the mark.
MAX_CANDIDATES: Final = 5000


class Reporter:
    """After MAX_ERRORS errors, and on `stop`, it raises ShaderError with all that it holds."""

    def __init__(self, sources: SourceMap) -> None:
        self.sources = sources
        self.diagnostics: list[Diagnostic] = []
        self.error_count = 0

    def error(self, span: int, code: str, message: str, label: str = "") -> Diagnostic:
        return self.report(ERROR, span, code, message, label)

    def report(self, severity: str, span: int, code: str, message: str, label: str = "") -> Diagnostic:
        if severity != ERROR and not self.takes_warnings():
            return Diagnostic(severity, code, message, Place(""))
        diagnostic = Diagnostic(severity, code, message, self.place(span), label)
        if severity == ERROR:
            if self.error_count == MAX_ERRORS:
                self.stop(span, "limit", f"stopped after {MAX_ERRORS} errors")
            self.error_count += 1
        self.diagnostics.append(diagnostic)
        return diagnostic

    def takes_warnings(self) -> bool:
        return len(self.diagnostics) - self.error_count < MAX_WARNINGS

    def stop(self, span: int, code: str, message: str) -> NoReturn:
        """Reports an error that leaves no way to go on."""
        raise ShaderError([*self.in_order(), Diagnostic(ERROR, code, message, self.place(span))])

    def in_order(self) -> list[Diagnostic]:
        """The diagnostics by file, in the order that the files were read, and then by position."""
        if len(self.diagnostics) < 2:
            return self.diagnostics
        rank = {file.path: file.base for file in reversed(self.sources.files)}
        return sorted(self.diagnostics, key=lambda found: (rank.get(found.path, 0), found.line, found.column))

    def raise_errors(self) -> None:
        if self.error_count:
            raise ShaderError(self.in_order())

    def place(self, span: int) -> Place:
        return place_of(self.sources, span)


def place_of(sources: SourceMap, span: int) -> Place:
    if span == NOWHERE:
        return Place(sources.files[0].path if sources.files else "")
    file = sources.file_of(span)
    line = file.line_of(span_start(span))
    line_start, line_end = file.line_range(line)
    start = span_start(span) - file.base
    end = min(span_end(span) - file.base, line_end, start + EXCERPT_REACH)
    first, last = max(line_start, start - EXCERPT_REACH), min(line_end, end + EXCERPT_REACH)
    before = ("..." if first > line_start else "") + _decode(file.data[first:start])
    marked = _decode(file.data[start:end]).rstrip("\r\n")
    after = _decode(file.data[end:last]).rstrip("\r\n") + ("..." if last < line_end else "")
    column = len(_decode(file.data[line_start:start])) + 1
    return Place(file.path, line, column, before + marked + after, len(before), len(before) + len(marked))


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A label that offers the candidate nearest to a misspelt name, or "" if none is near."""
    from difflib import get_close_matches

    by_folded = {each.lower(): each for each in sorted(candidates) if each != name and abs(len(each) - len(name)) < 8}
    nearest = get_close_matches(name.lower()[:100], list(by_folded)[:MAX_CANDIDATES], 1, 0.7)
    return f"did you mean `{by_folded[nearest[0]]}`?" if nearest else ""
