"""Runs the checks in order."""

from typing import Any, Final

from gloam.source.diagnostic import Diagnostic, ShaderError
from gloam.source.pause import compiling
from gloam.spirv.assembler import Tracer, encode, read_text
from gloam.spirv.binary import decode
from gloam.spirv.environment import DEFAULT, Environment, environment_named
from gloam.spirv.validator.blocks import check_blocks
from gloam.spirv.validator.built_ins import check_built_ins
from gloam.spirv.validator.calls import check_recursion
from gloam.spirv.validator.constructs import check_constructs
from gloam.spirv.validator.flow import build_graph
from gloam.spirv.validator.instructions import Pass
from gloam.spirv.validator.interfaces import check_interfaces
from gloam.spirv.validator.module import Module, Problem, Stop
from gloam.spirv.validator.options import Options
from gloam.spirv.validator.report import diagnostics, diagnostics_in_binary
from gloam.spirv.validator.rules import decorations
from gloam.spirv.validator.structure import read_structure
from gloam.spirv.validator.variable_pointers import check_variable_pointers

DEFAULT_OPTIONS: Final = Options()


def check_module(module: Module) -> None:
    read_structure(module)
    build_graph(module)
    check_constructs(module)
    Pass(module).run()
    decorations.check_annotations(module)
    check_interfaces(module)
    if module.logical and module.variable_pointers and not module.error_count:
        check_variable_pointers(module)
    if module.vulkan:
        check_recursion(module)
        check_built_ins(module)
        check_blocks(module)


def problems_in(module: Module) -> list[Problem]:
    try:
        check_module(module)
    except Stop:
        pass
    return module.problems


def check_binary(data: bytes, path: str, environment: Environment, options: Options) -> list[Diagnostic]:
    module = Module(decode(data, path), environment, options)
    return diagnostics_in_binary(module, path) if problems_in(module) else []


def validate(
    binary: bytes | bytearray | memoryview, env: str | None = None, *, path: str = "", **options: Any
) -> list[Diagnostic]:
    """All the independent errors in a module, and a warning for whatever went unchecked. It never raises on bad input.

    The options are spirv-val's flags, as keywords.
    """
    environment, settings = environment_named(env or DEFAULT), Options(**options) if options else DEFAULT_OPTIONS
    with compiling:
        try:
            return check_binary(binary if isinstance(binary, bytes) else bytes(binary), path, environment, settings)
        except ShaderError as error:
            return error.diagnostics


def validate_text(text: str | bytes, env: str | None = None, *, path: str = "", **options: Any) -> list[Diagnostic]:
    """Assembles and validates, with diagnostics that use the text's own lines and names."""
    environment, settings = environment_named(env or DEFAULT), Options(**options)
    with compiling:
        try:
            tracer = Tracer(read_text(text, path))
            module = Module(decode(encode(tracer.sources, env, tracer), path), environment, settings)
        except ShaderError as error:
            return error.diagnostics
        module.names = tracer.names()
        return diagnostics(module, path, tracer.place) if problems_in(module) else []
