"""Names the extra to install when a package that it brings is absent."""

from collections.abc import Iterator
from contextlib import contextmanager

from gloam.source.diagnostic import ShaderError, refusal


class MissingExtra(ShaderError, ImportError):
    pass


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Goes round an import."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        message = f"the Python package `{package}` is not installed"
        help = f"install it with `pip install 'gloam[{extra}]'`"
        raise MissingExtra(refusal("gloam", "missing-package", message, help).diagnostics) from None
