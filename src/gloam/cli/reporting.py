"""How every command reports what is wrong."""

import os
import sys

from gloam.source.diagnostic import Diagnostic
from gloam.source.render import render_text


class UsageError(Exception):
    """The command is wrong, rather than its input: exit status 2."""


def print_diagnostics(diagnostics: list[Diagnostic]) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    for diagnostic in diagnostics:
        print(render_text(diagnostic, colour), end="\n\n", file=sys.stderr)
