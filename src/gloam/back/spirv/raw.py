"""Writes inline SPIR-V, and reports what the validator finds in it at the user's own lines."""

from __future__ import annotations

from typing import NoReturn

from gloam.back.spirv.instructions import InstructionWriter
from gloam.back.spirv.words import put_list
from gloam.core.textures import is_handle
from gloam.core.types import Pointer
from gloam.ir.module import Form
from gloam.ir.raw import Operand, Raw
from gloam.source.diagnostic import ERROR, Diagnostic, ShaderError
from gloam.source.files import SourceMap, make_span
from gloam.source.report import place_of


def write_raw(writer: InstructionWriter, raw: Raw) -> int:
    declarations, form = writer.declarations, raw.form
    words = [
        _operand(writer, raw, word) if isinstance(word, Operand) else declarations.word(word) for word in form.words
    ]
    id = declarations.new_id() if form.has_result else 0
    put_list(writer.code, form.opcode, declarations.head(form, id) + words)
    return id


def _operand(writer: InstructionWriter, raw: Raw, operand: Operand) -> int:
    value = raw.operands[operand.position]
    if is_handle(value.type) and not operand.is_variable:
        return writer.handle(value)
    return writer.pointer(value) if isinstance(value.type, Pointer) else writer.id(value)


def errors_in(binary: bytes, environment: str) -> list[Diagnostic]:
    from gloam.spirv.validator.run import validate

    return [each for each in validate(binary, environment) if each.severity == ERROR]


def refuse(errors: list[Diagnostic], forms: list[Form], sources: SourceMap) -> NoReturn:
    """`errors` are those of a binary that has lines. What stands outside its functions has none, and goes by name."""
    placed = []
    for error in errors:
        words = error.place.excerpt.split()
        spans = [form.span for form in forms if form.name in words] + [forms[0].span]
        for note in error.notes:
            origin = note.place
            for file in sources.files:
                if origin is not None and file.path == origin.path and 0 < origin.line <= len(file.line_starts()):
                    start, end = file.line_range(origin.line)
                    spans.insert(0, make_span(file.base + start + origin.column - 1, file.base + end))
        diagnostic = Diagnostic(ERROR, error.code, error.message, place_of(sources, spans[0]))
        diagnostic.notes = [note for note in error.notes if note.place is None]
        placed.append(diagnostic.note(f"in the module, this is `{' '.join(words)}`") if words else diagnostic)
    raise ShaderError(placed)
