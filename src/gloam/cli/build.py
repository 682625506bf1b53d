"""`gloam build`."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from gloam.cli.options import add_pipeline_options, add_source_options, load_shader
from gloam.cli.reporting import UsageError
from gloam.shader.files import read_input, write_outputs
from gloam.shader.shader import Shader
from gloam.source.diagnostic import refusal


def _environment(arguments: argparse.Namespace, choices: Iterable[str], prefix: str = "") -> str | None:
    """What `--target-env` chooses, without its prefix."""
    named = {prefix + choice: choice for choice in choices}
    if arguments.target_env is not None and arguments.target_env not in named:
        raise UsageError(
            f"--target-env cannot be {arguments.target_env} for this target: choose from {', '.join(named)}"
        )
    return named.get(arguments.target_env)


def _vulkan(arguments: argparse.Namespace) -> str:
    from gloam.back.spirv.writer import ENVIRONMENTS

    return _environment(arguments, ENVIRONMENTS) or "vulkan1.1"


def _common(arguments: argparse.Namespace) -> dict[str, Any]:
    """What every target takes, and the binding map if there is one."""
    options = {name: getattr(arguments, name) for name in ("entry", "freeze", "bounds")} | {
        "constants": dict(arguments.set)
    }
    if arguments.binding_map is not None:
        try:
            options["binding_map"] = json.loads(read_input(arguments.binding_map))
        except (ValueError, RecursionError) as error:
            raise refusal(arguments.binding_map, "binding", f"the binding map is not JSON: {error}") from None
        if not isinstance(options["binding_map"], dict):
            raise refusal(arguments.binding_map, "binding", 'the binding map must be an object, such as {"lights": 3}')
    return options


def _spirv(shader: Shader, arguments: argparse.Namespace) -> bytes:
    return shader.to_spirv(**_common(arguments), target_env=_vulkan(arguments), debug=arguments.debug)


def _assembly(shader: Shader, arguments: argparse.Namespace) -> str:
    from gloam.spirv import disassemble

    return disassemble(_spirv(shader, arguments))


def _wgsl(shader: Shader, arguments: argparse.Namespace) -> str:
    _environment(arguments, ["webgpu"])
    return shader.to_wgsl(**_common(arguments))


def _glsl(shader: Shader, arguments: argparse.Namespace) -> str:
    from gloam.back.text.glsl.tables import VERSIONS, VULKAN

    return shader.to_glsl(**_common(arguments), profile=_environment(arguments, VERSIONS) or VULKAN)


def _hlsl(shader: Shader, arguments: argparse.Namespace) -> str:
    from gloam.back.text.hlsl.tables import SHADER_MODELS

    return shader.to_hlsl(**_common(arguments), shader_model=_environment(arguments, SHADER_MODELS, "sm"))


def _msl(shader: Shader, arguments: argparse.Namespace) -> str:
    from gloam.back.text.msl.tables import VERSIONS

    version = _environment(arguments, VERSIONS, "metal")
    return shader.to_msl(**_common(arguments), version=version, argument_buffers=arguments.argument_buffers)


def _ir(shader: Shader, arguments: argparse.Namespace) -> str:
    from gloam.back.spirv.writer import VulkanTarget
    from gloam.ir.text import module_text
    from gloam.passes.legalise import legalise
    from gloam.source.pause import compiling

    with compiling:
        module = shader.lower(arguments.entry, dict(arguments.set), arguments.freeze, arguments.debug)
        if arguments.to == "legal-ir":
            module = legalise(module, VulkanTarget(_vulkan(arguments), arguments.bounds == "checked"), arguments.debug)
        return module_text(module)


Target = Callable[[Shader, argparse.Namespace], bytes | str]
TEXT_TARGETS: dict[str, Target] = {"wgsl": _wgsl, "glsl": _glsl, "hlsl": _hlsl, "msl": _msl}
TARGETS: dict[str, Target] = {"spirv": _spirv, "spvasm": _assembly, **TEXT_TARGETS, "ir": _ir, "legal-ir": _ir}
SUFFIXES = {".spv": "spirv", ".spvasm": "spvasm", ".wgsl": "wgsl", ".glsl": "glsl", ".hlsl": "hlsl", ".metal": "msl"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the source, or - for standard input")
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="the file to write, or - for standard output"
    )
    parser.add_argument("--to", choices=list(TARGETS), help="the target, if OUT's suffix does not tell")
    parser.add_argument("--entry", metavar="NAME", help="the only entry point to compile")
    add_pipeline_options(parser)
    parser.add_argument("--freeze", action="store_true", help="fix the other overrides at their defaults")
    parser.add_argument(
        "--target-env",
        metavar="ENV",
        help="for SPIR-V, vulkan1.1 (the default) to vulkan1.4; for GLSL, vulkan (the default), opengl or es; "
        "for HLSL, sm5.1 to sm6.8, and for MSL, metal2.3 to metal4.0 (by default, the oldest that will do)",
    )
    parser.add_argument("-g", dest="debug", action="store_true", help="add names and lines to SPIR-V")
    parser.add_argument("--binding-map", metavar="IN.json", help="where a text target is to bind each resource")
    parser.add_argument("--argument-buffers", action="store_true", help="in MSL, make each group an argument buffer")
    parser.add_argument("--reflect", metavar="OUT.json", help="write what a host needs to know about the output")
    parser.add_argument("--depfile", metavar="FILE", help="write a Make rule that lists the files read")
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> int:
    output, target = arguments.output, _target(arguments)
    _require_distinct_outputs(arguments)
    shader = load_shader(arguments, arguments.file)
    inputs = shader.program.paths + ([arguments.binding_map] if arguments.binding_map else [])
    for written in filter(None, [output, arguments.reflect, arguments.depfile]):
        if os.path.isfile(written) and any(os.path.isfile(read) and os.path.samefile(read, written) for read in inputs):
            raise UsageError(f"{written} is an input, and would be overwritten")
    result = TARGETS[target](shader, arguments)
    contents = {output: result.encode() if isinstance(result, str) else result}
    if arguments.reflect:
        contents[arguments.reflect] = _reflection(shader, arguments, result)
    if arguments.depfile:
        contents[arguments.depfile] = os.fsencode(f"{_escaped(output)}: {' '.join(map(_escaped, inputs))}\n")
    write_outputs(contents)
    if shader.effect is not None:
        print("built for a {}x{} buffer (set with --size)".format(*shader.effect.size), file=sys.stderr)
    return 0


def _target(arguments: argparse.Namespace) -> str:
    output = arguments.output
    target: str | None = arguments.to or SUFFIXES.get(os.path.splitext(output)[1].lower())
    if target is None:
        raise UsageError(
            f"cannot tell the target from {output}: give --to, or a name that ends in {' or '.join(SUFFIXES)}"
        )
    if arguments.binding_map is not None and target not in TEXT_TARGETS:
        raise UsageError(f"--binding-map is for {', '.join(TEXT_TARGETS)}; {target} keeps the source's bindings")
    if arguments.argument_buffers and target != "msl":
        raise UsageError("--argument-buffers is for msl")
    return target


def _require_distinct_outputs(arguments: argparse.Namespace) -> None:
    options: dict[str, str] = {}
    for option, path in (("-o", arguments.output), ("--reflect", arguments.reflect), ("--depfile", arguments.depfile)):
        if path:
            first = options.setdefault(path if path == "-" else os.path.normcase(os.path.realpath(path)), option)
            if first != option:
                raise UsageError(f"{first} and {option} would both write {path}")


def _reflection(shader: Shader, arguments: argparse.Namespace, result: bytes | str) -> bytes:
    """Of what was built: its entry points and their resources, with the overrides that are still open."""
    from gloam.cli.reflect import json_bytes
    from gloam.shader.reflection.document import document_of
    from gloam.shader.reflection.interface import Reflection
    from gloam.shader.translation import Translation

    has_entries = bool(shader.entry_points)
    built = (
        Reflection(shader.lower(arguments.entry, dict(arguments.set), arguments.freeze))
        if has_entries
        else shader.reflection
    )
    return json_bytes(document_of(built, shader.effect, result if isinstance(result, Translation) else None))


def _escaped(path: str) -> str:
    return path.replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$")
