"""The options that several commands share."""

import argparse
import re
from typing import Any

from gloam.cli.reporting import UsageError, print_diagnostics
from gloam.shader.files import read_input
from gloam.shader.languages import LANGUAGES, SUFFIXES, language_of
from gloam.shader.shader import Shader, parse


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", choices=LANGUAGES, help="the source language, if the suffix does not tell")
    parser.add_argument("--features", type=_features, metavar="A,B", help="the only WGSL extensions to allow")
    add_effect_options(parser)
    parser.add_argument("--size", type=_size, metavar="WxH", help="of an effect's buffer; 1920x1080 by default")
    parser.add_argument(
        "--performance-mode", action="store_true", help="make an effect's settings specialisation constants"
    )


def add_effect_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-I", dest="include", action="append", default=[], metavar="DIR", help="a folder to search for FX includes"
    )
    parser.add_argument(
        "-D", dest="defines", type=_definition, action="append", default=[], metavar="NAME=VALUE", help="an FX macro"
    )


def _definition(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name.partition("(")[0].isidentifier():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME or NAME=VALUE")
    return name, value


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9][0-9]{0,5})[xX]([1-9][0-9]{0,5})", text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1280x720")
    return int(found[1]), int(found[2])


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
    options = {name: getattr(arguments, name) for name in ("features", "include", "size", "performance_mode")}
    return {
        "language": language,
        "path": "<stdin>" if path == "-" else path,
        "defines": dict(arguments.defines),
        **options,
    }


def load_shader(arguments: argparse.Namespace, path: str) -> Shader:
    keywords = source_keywords(arguments, path)
    shader = parse(read_input(path), **keywords)
    print_diagnostics(shader.warnings)
    return shader


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="fix an override"
    )
    parser.add_argument(
        "--bounds", choices=["checked", "unchecked"], default="checked", help="whether to keep indices in bounds"
    )


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=["auto", "vulkan", "wgpu", "cpu"], help="GLOAM_DEVICE by default, or else auto"
    )


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    if value in ("true", "false"):
        return name, value == "true"
    try:
        return name, int(value, 0) if "x" in value.lower() else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER, NAME=true or NAME=false") from None


def name_value(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def whole_numbers(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,20}(, ?\d{1,20}){0,2}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not one to three whole numbers, such as 64,1,1")
    return tuple(map(int, text.split(",")))
