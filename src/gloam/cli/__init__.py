"""The command line: arguments in, one library call, text out.

Each command is a module with `add_arguments(parser)` and `run(arguments) -> exit status`, imported only when used.
"""

import argparse
import io
import os
import sys
from functools import partial
from importlib import import_module

from gloam import __version__
from gloam.cli.reporting import UsageError, print_diagnostics
from gloam.source import files
from gloam.source.diagnostic import ShaderError
from gloam.source.render import printable

COMMANDS = {
    "check": "report the errors in shaders",
    "build": "compile a shader",
    "reflect": "list a shader's entry points, bindings and layouts",
    "run": "run a compute entry point on arrays",
    "fx": "apply a ReShade effect or preset to pictures or video",
    "spirv": "assemble, disassemble or validate SPIR-V",
}
# Left to find the terminal's width, argparse imports shutil, and that three compressors: a tenth of a short run.
HELP_FORMAT = partial(argparse.HelpFormatter, width=80)


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    build = "uncompiled" if files.__file__.endswith(".py") else "compiled"
    parser = argparse.ArgumentParser(prog="gloam", description="A shader compiler.", formatter_class=HELP_FORMAT)
    parser.add_argument("--version", action="version", version=f"gloam {__version__} ({build})")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, formatter_class=HELP_FORMAT)
        if words[:1] == [name]:
            import_module(f"gloam.cli.{name}").add_arguments(command)
    arguments = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has an encoding that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = import_module(f"gloam.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except ShaderError as error:
        print_diagnostics(error.diagnostics)
        return 1
    except UsageError as error:
        print(f"gloam {arguments.command}: error: {printable(str(error))}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains again as it exits.
        return 1
    except KeyboardInterrupt:
        return 130
    return status
