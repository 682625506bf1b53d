"""Reading, writing and reporting, as every command does them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError
from gloam.source.render import render_text


class UsageError(Exception):
    """The command is wrong, rather than its input: exit status 2."""


@contextmanager
def file_errors(verb: str, path: str) -> Iterator[None]:
    """Turns a failure to read or write `path` into a diagnostic."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ShaderError(
            [Diagnostic(ERROR, "file", f"cannot {verb} the file: {error.strerror}", Place(path))]
        ) from None


def read_input(path: str) -> bytes:
    with file_errors("read", path):
        if path == "-":
            return sys.stdin.buffer.read()
        with open(path, "rb") as file:
            return file.read()


def write_output(path: str, data: bytes) -> None:
    """Replaces the file in one step, so that a failure leaves what was there."""
    with file_errors("write", path):
        if path == "-":
            sys.stdout.buffer.write(data)
        elif os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe must not be replaced.
            with open(path, "wb") as file:
                file.write(data)
        else:
            _replace(os.path.realpath(path), data)


def _replace(path: str, data: bytes) -> None:
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def print_diagnostics(diagnostics: list[Diagnostic]) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    for diagnostic in diagnostics:
        print(render_text(diagnostic, colour), end="\n\n", file=sys.stderr)
