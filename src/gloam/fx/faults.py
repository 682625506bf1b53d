"""How applying an effect goes wrong, and how it says what it did."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath

from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError
from gloam.source.render import printable

AnyPath = str | PathLike[str]
LOG = logging.getLogger("gloam")


def fault(where: AnyPath | Place, code: str, message: str, help: str = "", note: str = "") -> ShaderError:
    diagnostic = Diagnostic(ERROR, code, message, where if isinstance(where, Place) else Place(fspath(where)))
    if note:
        diagnostic.note(note)
    return ShaderError([diagnostic.help(help) if help else diagnostic])


def warn(message: str) -> None:
    LOG.warning("gloam: %s", printable(message))


def inform(message: str) -> None:
    LOG.info("gloam: %s", printable(message))


@contextmanager
def needing_extra(path: AnyPath) -> Iterator[None]:
    """Goes round the import of a module that reads or writes pictures."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"this needs the Python package `{error.name}`"
        raise fault(path, "file", message, "install it with `pip install 'gloam[fx]'`") from None
