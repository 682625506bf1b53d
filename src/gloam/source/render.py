"""Diagnostics as text for people, and as JSON and GitHub annotations for machines."""

import unicodedata
from typing import Final

from gloam.source.diagnostic import Diagnostic, Place

STYLES: Final = {"error": "1;31", "warning": "1;33", "info": "1;36", "note": "1", "help": "1;32", "margin": "34"}
GITHUB_LEVELS: Final = {"error": "error", "warning": "warning", "info": "notice"}
MAX_MESSAGE_LINE: Final = 400


def render_text(diagnostic: Diagnostic, colour: bool = False) -> str:
    severity = diagnostic.severity
    lines = [f"{_paint(f'{severity}[{diagnostic.code}]', severity, colour)}: {printable(diagnostic.message)}"]
    lines += _excerpt(diagnostic.place, diagnostic.label, severity, colour)
    for note in diagnostic.notes:
        message = "\n    ".join([_as_line(line) for line in note.message.split("\n")])
        lines.append(f"  {_paint(note.kind, note.kind, colour)}: {message}")
        if note.place is not None:
            lines += _excerpt(note.place, "", note.kind, colour)
    return "\n".join(lines)


def _excerpt(place: Place, label: str, style: str, colour: bool) -> list[str]:
    position = f":{place.line}:{place.column}" if place.line else ""
    indent = " " * max(2, len(str(place.line)))
    lines = [f"{indent}{_paint('-->', 'margin', colour)} {printable(place.path)}{position}"] if place.path else []
    if not place.excerpt:
        return lines + [f"{indent} {_as_line(label)}"] if label else lines
    bar = _paint("|", "margin", colour)
    offset = _width(place.excerpt[: place.mark_start])
    marks = "^" * max(1, _width(place.excerpt[place.mark_start : place.mark_end]))
    return lines + [
        f"{indent} {bar}",
        f"{_paint(str(place.line).rjust(len(indent)), 'margin', colour)} {bar} {printable(place.excerpt)}",
        f"{indent} {bar} {' ' * offset}{_paint(f'{marks} {printable(label)}'.rstrip(), style, colour)}",
    ]


def printable(text: str) -> str:
    """One short line in which nothing from the input can steer a terminal."""
    if len(text) > MAX_MESSAGE_LINE:
        text = f"{text[: MAX_MESSAGE_LINE // 2]}...{text[-MAX_MESSAGE_LINE // 2 :]}"
    text = text.replace("\t", "    ")
    return text if text.isprintable() else "".join([c if c.isprintable() else ascii(c)[1:-1] for c in text])


def _as_line(text: str) -> str:
    """GitHub Actions obeys a line of a log that starts with `::`, however far it is indented."""
    line = printable(text)
    return line.replace("::", "\\::", 1) if line.lstrip().startswith("::") else line


def _width(text: str) -> int:
    return sum(
        [0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in printable(text)]
    )


def _paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if colour else text


def render_record(diagnostic: Diagnostic) -> dict[str, object]:
    """The diagnostic as a JSON object."""
    notes = [{"kind": note.kind, "message": note.message, **_position(note.place)} for note in diagnostic.notes]
    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        **_position(diagnostic.place),
        "label": diagnostic.label,
        "notes": notes,
    }


def _position(place: Place | None) -> dict[str, object]:
    return {} if place is None else {"path": place.path, "line": place.line, "column": place.column}


def render_github(diagnostic: Diagnostic) -> str:
    """A workflow command that GitHub Actions shows beside the line."""
    remarks = [f"{note.kind}: {note.message}" for note in diagnostic.notes]
    lines = "\n".join([part for part in [diagnostic.message, diagnostic.label, *remarks] if part]).split("\n")
    message = "%0A".join([printable(line).replace("%", "%25") for line in lines])
    path = printable(diagnostic.path).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
    position = f",line={diagnostic.line},col={diagnostic.column}" if diagnostic.line else ""
    return f"::{GITHUB_LEVELS[diagnostic.severity]} file={path}{position},title={diagnostic.code}::{message}"
