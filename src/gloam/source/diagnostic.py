"""What Gloam has to say about its input. A diagnostic holds only text, so it outlives its compile."""

import os
from typing import Any, Final

from mypy_extensions import mypyc_attr

ERROR: Final = "error"
WARNING: Final = "warning"
INFO: Final = "info"


@mypyc_attr(serializable=True)
class Place:
    """Where something is. Lines and columns count characters from 1; a line of 0 means the file as a whole.

    `excerpt` is the source line, cut short if it is huge, and `excerpt[mark_start:mark_end]` is the part meant.
    """

    def __init__(
        self, path: str, line: int = 0, column: int = 0, excerpt: str = "", mark_start: int = 0, mark_end: int = 0
    ) -> None:
        self.path = path
        self.line = line
        self.column = column
        self.excerpt = excerpt
        self.mark_start = mark_start
        self.mark_end = mark_end


@mypyc_attr(serializable=True)
class Note:
    """A further remark on a diagnostic. `kind` is "note" for a cause and "help" for a way out."""

    def __init__(self, kind: str, message: str, place: Place | None = None) -> None:
        self.kind = kind
        self.message = message
        self.place = place


@mypyc_attr(serializable=True)
class Diagnostic:
    """One problem. `label` is written beside the marked source."""

    def __init__(self, severity: str, code: str, message: str, place: Place, label: str = "") -> None:
        self.severity = severity
        self.code = code
        self.message = message
        self.place = place
        self.label = label
        self.notes: list[Note] = []

    @property
    def path(self) -> str:
        return self.place.path

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column

    def note(self, message: str, place: Place | None = None) -> "Diagnostic":
        self.notes.append(Note("note", message, place))
        return self

    def help(self, message: str) -> "Diagnostic":
        self.notes.append(Note("help", message))
        return self

    def __str__(self) -> str:
        from gloam.source.render import render_text

        return render_text(self)

    def __repr__(self) -> str:
        return f"<{self.severity}[{self.code}] {self.path}:{self.line}:{self.column}: {self.message}>"


@mypyc_attr(native_class=False)
class ShaderError(Exception):
    """The input is wrong. `diagnostics` says how."""

    diagnostics: list[Diagnostic]

    # Compiled, a method would refuse an uncompiled subclass as its `self` unless that is Any.
    def __init__(self: Any, diagnostics: list[Diagnostic]) -> None:
        Exception.__init__(self, diagnostics)
        self.diagnostics = diagnostics

    def __str__(self: Any) -> str:
        return "\n\n".join([str(diagnostic) for diagnostic in self.diagnostics])


def has_errors(diagnostics: list[Diagnostic]) -> bool:
    return any(diagnostic.severity == ERROR for diagnostic in diagnostics)


def refusal(
    where: str | os.PathLike[str] | Place, code: str, message: str, help: str = "", note: str = ""
) -> ShaderError:
    """One error, at a place or about a file as a whole."""
    diagnostic = Diagnostic(ERROR, code, message, where if isinstance(where, Place) else Place(os.fspath(where)))
    if note:
        diagnostic.note(note)
    return ShaderError([diagnostic.help(help) if help else diagnostic])
