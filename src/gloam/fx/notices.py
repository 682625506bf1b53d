"""How applying an effect says what it did, what it left out, and which package it lacks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from gloam.source.diagnostic import refusal
from gloam.source.render import printable

AnyPath = str | PathLike[str]
LOG = logging.getLogger("gloam")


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
        raise refusal(path, "file", message, "install it with `pip install 'gloam[fx]'`") from None
