"""The source languages, and how each is read."""

import os
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from gloam.shader.deferred import fx_front, wgsl_front
from gloam.source.diagnostic import Diagnostic

if TYPE_CHECKING:
    from gloam.front.program import Program


class Options:
    """What a caller can say about how to read source. Each language takes what concerns it."""

    def __init__(
        self,
        *,
        features: Iterable[str] | None = None,
        include: Iterable[str | os.PathLike[str]] = (),
        defines: Mapping[str, object] | None = None,
        size: tuple[int, int] | None = None,
        performance_mode: bool = False,
        target_env: str | None = None,
    ) -> None:
        self.features = None if features is None else frozenset([features] if isinstance(features, str) else features)
        self.include = [os.fspath(each) for each in ([include] if isinstance(include, (str, os.PathLike)) else include)]
        self.defines = dict(defines or {})
        if size is not None:
            self.defines["BUFFER_WIDTH"], self.defines["BUFFER_HEIGHT"] = size
        self.performance_mode = performance_mode
        self.target_env = target_env


def _read_wgsl(text: str | bytes, path: str, options: Options) -> "Program":
    return wgsl_front.analyse(text, path, options.features)


def _read_fx(text: str | bytes, path: str, options: Options) -> "Program":
    return fx_front.analyse(text, path, options.include, options.defines, options.performance_mode)


def _read_python(text: str | bytes, path: str, options: Options) -> "Program":
    """The file imports `gloam.lang`, which stands above this package, so that is found by name as a plug-in is."""
    program: Program = import_module("gloam.lang.files").analyse(text, path)
    return program


def _validate_binary(data: str | bytes, path: str, options: Options) -> list[Diagnostic]:
    from gloam.spirv import validate

    return validate(data.encode("utf-8", "replace") if isinstance(data, str) else data, options.target_env, path=path)


def _validate_assembly(text: str | bytes, path: str, options: Options) -> list[Diagnostic]:
    from gloam.spirv import validate_text

    return validate_text(text, options.target_env, path=path)


READERS: dict[str, Callable[[str | bytes, str, Options], "Program"]] = {
    "wgsl": _read_wgsl,
    "fx": _read_fx,
    "python": _read_python,
}
VALIDATORS = {"spv": _validate_binary, "spvasm": _validate_assembly}  # These can be checked, but not compiled.
LANGUAGES = [*READERS, *VALIDATORS]
SUFFIXES = {".wgsl": "wgsl", ".fx": "fx", ".py": "python", ".spv": "spv", ".spvasm": "spvasm"}


def language_of(path: str) -> str | None:
    return SUFFIXES.get(path[path.rfind(".") :].lower())


def is_checked_unasked(path: str) -> bool:
    """Reading Python runs it, so such a file must be named, and is never taken from a folder."""
    return language_of(path) not in (None, "python")


def choose_language(language: str | None, path: str) -> str:
    """The language that is named, or else that of the path's suffix, or else WGSL."""
    if language is not None and language not in LANGUAGES:
        raise ValueError(f"unknown language {language!r}: choose from {', '.join(LANGUAGES)}")
    return language or language_of(path) or "wgsl"
