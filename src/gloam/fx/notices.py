"""How applying an effect says what it did and what it left out."""

import logging
from os import PathLike

from gloam.source.render import printable

AnyPath = str | PathLike[str]
LOG = logging.getLogger("gloam")


def warn(message: str) -> None:
    LOG.warning("gloam: %s", printable(message))


def inform(message: str) -> None:
    LOG.info("gloam: %s", printable(message))
