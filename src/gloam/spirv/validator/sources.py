"""The source that a module says it was compiled from."""

import re
from typing import Final

from gloam.source.diagnostic import Place
from gloam.spirv import op
from gloam.spirv.validator.model import MISSING, Instruction
from gloam.spirv.validator.module import Module

GLSLANG_PREAMBLE: Final = r"\A(?:// OpModuleProcessed .*\n)++#line 1\n"  # SPIR-V 1.0 has no other place for it.
LINE_DIRECTIVE: Final = r"(?m)^[ \t]*+#[ \t]*+line\b"  # After one, a line's number no longer tells where its text is.


def text_of(module: Module, id: int) -> str:
    string = module.find(id)
    return string.string(0) if string.opcode == op.String else ""


def source_lines(module: Module, source: Instruction) -> list[str]:
    """The text of an OpSource or a DebugSource, with what continues it. Without any text, there are no lines."""
    if source not in module.sources:
        is_core = source.opcode == op.Source
        parts = (
            [source.string(3) if source.operand_count > 3 else ""] if is_core else [text_of(module, source.operand(1))]
        )
        for number in range(source.number + 1, len(module.instructions)):
            following = module.instructions[number]
            if following.entry.name != ("OpSourceContinued" if is_core else "DebugSourceContinued"):
                break
            parts.append(following.string(0) if is_core else text_of(module, following.operand(0)))
        text = re.sub(GLSLANG_PREAMBLE, "", "".join(parts))
        is_quotable = text != "" and re.search(LINE_DIRECTIVE, text) is None
        module.sources[source] = re.split(r"\r\n?|\n", text) if is_quotable else []
    return module.sources[source]


def place_in(module: Module, path: str, source: Instruction, line: int, column: int) -> Place:
    lines = source_lines(module, source) if source is not MISSING else []
    excerpt = lines[line - 1] if 0 < line <= len(lines) else ""
    start = min(column - 1, len(excerpt)) if column > 0 else len(excerpt) - len(excerpt.lstrip())
    return Place(path, max(line, 0), start + 1 if excerpt else max(column, 1), excerpt, start, len(excerpt))


def origin_of(module: Module, instruction: Instruction) -> Place | None:
    """Where the OpLine or DebugLine in force at an instruction points."""
    for number in range(instruction.number - 1, 0, -1):
        earlier = module.instructions[number]
        if earlier.opcode == op.Line:
            named = [
                each
                for each in module.instructions
                if each.opcode == op.Source and each.operand(2) == earlier.operand(0)
            ]
            path = text_of(module, earlier.operand(0))
            return place_in(module, path, named[0] if named else MISSING, earlier.operand(1), earlier.operand(2))
        if earlier.entry.name == "DebugLine":
            source, line, column = module.argument(earlier, 0), earlier.operand(1), earlier.operand(3)
            return place_in(
                module, text_of(module, source.operand(0)), source, module.constant(line), module.constant(column)
            )
        if earlier.traits.is_terminator or earlier.entry.name in ("OpNoLine", "DebugNoLine"):
            break
    return None
