"""SPIR-V: its grammar, assembler, disassembler and validator.

Each function is imported on first use, so that a back end can read `op`, `glsl` and `enums` without the grammar.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gloam.spirv.assembler import assemble
    from gloam.spirv.disassembler import disassemble
    from gloam.spirv.validator.run import validate, validate_text

__all__ = ["assemble", "disassemble", "validate", "validate_text"]
_HOMES = {
    "assemble": "assembler",
    "disassemble": "disassembler",
    "validate": "validator.run",
    "validate_text": "validator.run",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = function = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return function
