"""`gloam build`."""

import argparse
import os
import sys
from collections.abc import Callable

from gloam.back.spirv.writer import ENVIRONMENTS, vulkan_target
from gloam.cli.options import add_constant_option, add_source_options, load_shader
from gloam.cli.streams import UsageError, write_output
from gloam.shader.shader import Shader


def _spirv(shader: Shader, arguments: argparse.Namespace) -> bytes:
    return shader.to_spirv(
        arguments.entry,
        dict(arguments.set),
        freeze=arguments.freeze,
        bounds=arguments.bounds,
        target_env=arguments.target_env,
        debug=arguments.debug,
    )


def _assembly(shader: Shader, arguments: argparse.Namespace) -> bytes:
    from gloam.spirv import disassemble

    return disassemble(_spirv(shader, arguments)).encode()


def _ir(shader: Shader, arguments: argparse.Namespace) -> bytes:
    from gloam.ir.text import module_text
    from gloam.passes.legalise import legalise
    from gloam.source.pause import compiling

    with compiling:
        module = shader.lower(arguments.entry, dict(arguments.set), arguments.freeze, arguments.debug)
        if arguments.to == "legal-ir":
            module = legalise(
                module, vulkan_target(arguments.target_env, arguments.bounds == "checked"), arguments.debug
            )
        return module_text(module).encode()


TARGETS: dict[str, Callable[[Shader, argparse.Namespace], bytes]] = {
    "spirv": _spirv,
    "spvasm": _assembly,
    "ir": _ir,
    "legal-ir": _ir,
}
SUFFIXES = {".spv": "spirv", ".spvasm": "spvasm"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the source, or - for standard input")
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="the file to write, or - for standard output"
    )
    parser.add_argument("--to", choices=list(TARGETS), help="the target, if OUT's suffix does not tell")
    parser.add_argument("--entry", metavar="NAME", help="the only entry point to compile")
    add_constant_option(parser)
    parser.add_argument("--freeze", action="store_true", help="fix the other overrides at their defaults")
    parser.add_argument(
        "--bounds", choices=["checked", "unchecked"], default="checked", help="whether to keep indices in bounds"
    )
    parser.add_argument(
        "--target-env", choices=list(ENVIRONMENTS), default="vulkan1.1", help="for SPIR-V; vulkan1.1 by default"
    )
    parser.add_argument("-g", dest="debug", action="store_true", help="add names and lines")
    parser.add_argument("--depfile", metavar="FILE", help="write a Make rule that lists the files read")
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    target = arguments.to or SUFFIXES.get(os.path.splitext(output)[1].lower())
    if target is None:
        raise UsageError(
            f"cannot tell the target from {output}: give --to, or a name that ends in {' or '.join(SUFFIXES)}"
        )
    shader = load_shader(arguments, arguments.file)
    for written in filter(None, [output, arguments.depfile]):
        if os.path.isfile(written) and any(
            os.path.isfile(read) and os.path.samefile(read, written) for read in shader.program.paths
        ):
            raise UsageError(f"{written} is an input, and would be overwritten")
    write_output(output, TARGETS[target](shader, arguments))
    if shader.effect is not None:
        print("built for a {}x{} buffer (set with --size)".format(*shader.effect.size), file=sys.stderr)
    if arguments.depfile:
        rule = f"{_escaped(output)}: {' '.join(map(_escaped, shader.program.paths))}\n"
        write_output(arguments.depfile, os.fsencode(rule))
    return 0


def _escaped(path: str) -> str:
    return path.replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$")
