"""Reading, writing and reporting, as every command does them."""

import os
import sys

from gloam.shader.files import file_errors as file_errors
from gloam.shader.files import read_input as read_input
from gloam.shader.files import write_output as write_output
from gloam.source.diagnostic import Diagnostic
from gloam.source.render import render_text


class UsageError(Exception):
    """The command is wrong, rather than its input: exit status 2."""


def print_diagnostics(diagnostics: list[Diagnostic]) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    for diagnostic in diagnostics:
        print(render_text(diagnostic, colour), end="\n\n", file=sys.stderr)
