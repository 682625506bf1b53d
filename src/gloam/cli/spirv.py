"""`gloam spirv as|dis|val`, which take the arguments of spirv-as, spirv-dis and spirv-val."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Any

from gloam import __version__, spirv
from gloam.cli.reporting import print_diagnostics
from gloam.shader.files import read_input, write_output
from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError, has_errors
from gloam.spirv.environment import DEFAULT, ENVIRONMENTS

LISTING_SWITCHES = {
    "raw-id": "show ids as numbers, not as names",
    "nested-indent": "indent blocks by their nesting",
    "reorder-blocks": "put blocks in structured order",
    "offsets": "show the byte offset of each instruction",
    "comment": "add headings, and show each id's decorations",
    "handle-unknown-opcodes": "write what the grammar lacks as OpUnknown",
}
VALIDATION_SWITCHES = {
    "relax-logical-pointer": "allow variables and results that are logical pointers",
    "relax-block-layout": "as VK_KHR_relaxed_block_layout, which Vulkan has from 1.1",
    "uniform-buffer-standard-layout": "as the feature uniformBufferStandardLayout",
    "scalar-block-layout": "as the feature scalarBlockLayout",
    "workgroup-scalar-block-layout": "as the feature workgroupMemoryExplicitLayoutScalarBlockLayout",
    "skip-block-layout": "do not check offsets and strides",
    "relax-struct-store": "allow storing a struct as another with the same layout",
    "allow-localsizeid": "allow LocalSizeId before Vulkan 1.3",
    "allow-offset-texture-operand": "allow the image operand Offset outside gathers",
    "allow-vulkan-32-bit-bitwise": "allow bit fields of other widths than 32",
    "before-hlsl-legalization": "allow what spirv-opt's legalisation removes",
}
LIMITS = """struct-members struct-depth local-variables global-variables switch-branches function-args
    control-flow-nesting-depth access-chain-indexes id-bound""".split()
DESCRIPTORS = ["buffer", "image", "sampler", "tensor"]
HEX_MAGIC = re.compile(rb"[\s,]*(?:0?x)?0?(?:7230203|3022307|[37][\s,]+(?:0?x)?(?:0?2|23)[\s,])", re.IGNORECASE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tools = parser.add_subparsers(dest="tool", metavar="TOOL", required=True)
    for name, summary, add in [
        ("as", "assemble text into a binary", _add_assembler_arguments),
        ("dis", "disassemble a binary into text", _add_disassembler_arguments),
        ("val", "validate binaries", _add_validator_arguments),
    ]:
        tool = tools.add_parser(name, help=summary, allow_abbrev=False, argument_default=argparse.SUPPRESS)
        tool.add_argument("--version", action="version", version=f"gloam {__version__}")
        add(tool)


def _add_target(tool: argparse.ArgumentParser, default: str) -> None:
    names = sorted(ENVIRONMENTS)
    tool.add_argument("--target-env", dest="env", choices=names, metavar="ENV", help=f"{', '.join(names)}; {default}")


def _add_assembler_arguments(tool: argparse.ArgumentParser) -> None:
    tool.add_argument("file", nargs="?", default="-", metavar="FILE", help="standard input by default")
    tool.add_argument("-o", dest="output", default="out.spv", metavar="OUT", help="out.spv by default")
    tool.add_argument("--preserve-numeric-ids", action="store_true", help="give %%7 the id 7")
    _add_target(tool, f"by default that of the `; Version:` comment, or {DEFAULT}")


def _add_disassembler_arguments(tool: argparse.ArgumentParser) -> None:
    tool.add_argument("file", nargs="?", default="-", metavar="FILE", help="standard input by default")
    tool.add_argument("-o", dest="output", default="-", metavar="OUT", help="standard output by default")
    tool.add_argument("--color", action=argparse.BooleanOptionalAction, help="on for a terminal by default")
    tool.add_argument("--no-indent", dest="indent", action="store_false", help="do not line up the opcodes")
    tool.add_argument("--no-header", dest="header", action="store_false", help="leave out the header's comments")
    for name, summary in LISTING_SWITCHES.items():
        tool.add_argument(f"--{name}", action="store_true", help=summary)


def _add_validator_arguments(tool: argparse.ArgumentParser) -> None:
    tool.add_argument("paths", nargs="*", default=["-"], metavar="PATH", help="a file, or a folder of .spv files")
    _add_target(tool, f"{DEFAULT} by default")
    for name, summary in VALIDATION_SWITCHES.items():
        tool.add_argument(f"--{name}", action="store_true", help=summary)
    for name in LIMITS:
        tool.add_argument(f"--max-{name}", type=int, metavar="N")
    for name in DESCRIPTORS:
        tool.add_argument(f"--{name}-descriptor-layout", type=_descriptor_layout, metavar="SIZE:ALIGNMENT")


def run(arguments: argparse.Namespace) -> int:
    options = vars(arguments).copy()  # An option that was not given is absent, so the library's default holds.
    del options["command"]
    tool = options.pop("tool")
    if tool == "val":
        paths = [file for path in options.pop("paths") for file in _binaries(path)]
        return max([_validate(path, options) for path in paths], default=0)
    path, output = options.pop("file"), options.pop("output")
    if tool == "as":
        source = read_input(path)
        if not source:  # Most likely an earlier command in a pipe has failed.
            raise ShaderError([Diagnostic(ERROR, "assembly", "there is no text to assemble", Place(_shown(path)))])
        write_output(output, spirv.assemble(source, path=_shown(path), **options))
    else:
        options.setdefault("color", output == "-" and sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
        text = spirv.disassemble(_read_binary(path), path=_shown(path), **options)
        write_output(output, text.encode("utf-8", "surrogateescape"))
    return 0


def _validate(path: str, options: dict[str, Any]) -> int:
    try:
        found = spirv.validate(_read_binary(path), path=_shown(path), **options)
    except ShaderError as error:  # One unreadable file must not hide the errors in the others.
        found = error.diagnostics
    print_diagnostics(found)
    return int(has_errors(found))


def _descriptor_layout(text: str) -> str:
    from gloam.spirv.validator.options import parse_descriptor_layout

    try:
        parse_descriptor_layout(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None
    return text


def _shown(path: str) -> str:
    return "<stdin>" if path == "-" else path


def _binaries(path: str) -> list[str]:
    if path == "-" or not os.path.isdir(path):
        return [path]
    return sorted(str(file) for file in Path(path).rglob("*.spv") if file.is_file())


def _read_binary(path: str) -> bytes:
    """Also takes a dump in hexadecimal, of words or of bytes, as from a C array."""
    data = read_input(path)
    if HEX_MAGIC.match(data):
        numbers = [re.sub(rb"^0?[xX]", b"", each) for each in data.replace(b",", b" ").split()]
        digits = b"".join(number.zfill(8 if len(numbers[0]) > 2 else 2) for number in numbers)
        if re.fullmatch(rb"(?:[0-9a-fA-F]{2})*+", digits):
            return bytes.fromhex(digits.decode())
    return data
