"""Reads and writes users' files. A failure is a diagnostic, and leaves no file half written."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError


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


def make_folder(path: os.PathLike[str]) -> None:
    with file_errors("write", os.fspath(path)):
        os.makedirs(path, exist_ok=True)


def write_output(path: str, data: bytes) -> None:
    if path == "-":
        with file_errors("write", path):
            sys.stdout.buffer.write(data)
    else:
        with replacing(path) as draft, open(draft, "wb") as file:
            file.write(data)


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """Gives a path to write, which then replaces the file in one step, so that a failure leaves what was there."""
    with file_errors("write", path):
        if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe must not be replaced.
            yield path
            return
        target = os.path.realpath(path)
        draft = f"{target}.{os.getpid()}.tmp"
        try:
            yield draft
            os.replace(draft, target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)
