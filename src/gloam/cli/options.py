"""The options that several commands share."""

import argparse
from typing import Any

from gloam.cli.streams import UsageError, print_diagnostics, read_input
from gloam.shader.languages import READERS, SUFFIXES, language_of
from gloam.shader.shader import Shader, parse


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", choices=list(READERS), help="the source language, if the suffix does not tell")
    parser.add_argument("--features", type=_features, metavar="A,B", help="the only WGSL extensions to allow")


def _features(text: str) -> frozenset[str]:
    from gloam.front.wgsl.features import known_features

    try:
        return known_features(frozenset(text.replace(",", " ").split()))
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def source_keywords(arguments: argparse.Namespace, path: str) -> dict[str, Any]:
    """What `check` and `parse` take after the text."""
    language = arguments.language or language_of(path)
    if language is None and path != "-":
        raise UsageError(
            f"cannot tell the language of {path}: give --language, or a name that ends in {' or '.join(SUFFIXES)}"
        )
    return {"language": language, "path": "<stdin>" if path == "-" else path, "features": arguments.features}


def load_shader(arguments: argparse.Namespace, path: str) -> Shader:
    keywords = source_keywords(arguments, path)
    shader = parse(read_input(path), **keywords)
    print_diagnostics(shader.warnings)
    return shader


def add_constant_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="fix an override"
    )


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name, value == "true" if value in ("true", "false") else int(
            value, 0
        ) if "x" in value.lower() else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER, NAME=true or NAME=false") from None
