"""Reads and writes users' files. A failure is a diagnostic, and leaves no file half written."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from gloam.source.diagnostic import refusal


@contextmanager
def file_errors(verb: str, path: str) -> Iterator[None]:
    """Turns a failure to read or write `path` into a diagnostic."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise refusal(path, "file", f"cannot {verb} the file: {error.strerror}") from None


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
    write_outputs({path: data})


def write_outputs(contents: dict[str, bytes]) -> None:
    """No file is replaced until all are written, and the first is replaced last."""
    with ExitStack() as drafts:
        for path, data in contents.items():
            if path != "-":
                with open(drafts.enter_context(replacing(path)), "wb") as file:
                    file.write(data)
        if "-" in contents:
            with file_errors("write", "-"):
                sys.stdout.buffer.write(contents["-"])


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
