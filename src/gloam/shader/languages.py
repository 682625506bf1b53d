"""The source languages, and how each is read."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError

if TYPE_CHECKING:
    from gloam.front.program import Program


class Options:
    """What a caller can say about how to read source. Each language takes what concerns it."""

    def __init__(self, features: Iterable[str] | None = None) -> None:
        self.features = None if features is None else frozenset(features)


def _read_wgsl(text: str | bytes, path: str, options: Options) -> "Program":
    from gloam.front.wgsl.program import analyse

    return analyse(text, path, options.features)


READERS: dict[str, Callable[[str | bytes, str, Options], "Program"]] = {"wgsl": _read_wgsl}
SUFFIXES = {".wgsl": "wgsl"}


def language_of(path: str) -> str | None:
    return SUFFIXES.get(os.path.splitext(path)[1].lower())


def choose_language(language: str | None, path: str) -> str:
    """The language that is named, or else that of the path's suffix, or else WGSL."""
    if language is not None and language not in READERS:
        raise ValueError(f"unknown language {language!r}: choose from {', '.join(READERS)}")
    return language or language_of(path) or "wgsl"


def refusal(path: str, code: str, message: str, advice: str = "") -> ShaderError:
    """An error about a file as a whole."""
    diagnostic = Diagnostic(ERROR, code, message, Place(path))
    return ShaderError([diagnostic.help(advice) if advice else diagnostic])
