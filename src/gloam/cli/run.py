"""`gloam run`."""

import argparse
import json
import os
import re
from math import prod
from typing import TYPE_CHECKING, Any

from gloam.cli.debugging import add_debug_options, debug_settings
from gloam.cli.options import (
    add_device_option,
    add_pipeline_options,
    add_source_options,
    load_shader,
    name_value,
    whole_numbers,
)
from gloam.cli.reporting import UsageError
from gloam.core.textures import Texture
from gloam.devices.extras import needing_extra
from gloam.shader.reflection.interface import Binding
from gloam.shader.shader import Shader
from gloam.source.diagnostic import refusal

if TYPE_CHECKING:
    from numpy.typing import NDArray

VALUES = "a .npy file, zeros:COUNT or zeros:HEIGHT,WIDTH, a JSON value, or for a sampler linear or nearest"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the source, or - for standard input")
    # With nargs="*", argparse would take no binding that follows an option.
    bindings = parser.add_argument(
        "bindings",
        type=name_value,
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help=f"{VALUES}; NAME may be GROUP,BINDING",
    )
    bindings.required = False
    parser.add_argument(
        "--workgroups",
        type=whole_numbers,
        default=(1, 1, 1),
        metavar="X,Y,Z",
        help="how many to launch; one by default",
    )
    parser.add_argument(
        "--save",
        type=name_value,
        action="append",
        default=[],
        metavar="NAME=OUT.npy",
        help="write a binding's final contents; with no --save, results are printed",
    )
    parser.add_argument("--entry", metavar="NAME", help="the entry point, if there are several")
    add_pipeline_options(parser)
    add_device_option(parser)
    add_source_options(parser)
    add_debug_options(parser, "--invocation", "X,Y,Z", "the global id of the invocation")


def run(arguments: argparse.Namespace) -> int:
    with needing_extra("run"):
        import numpy as np

        from gloam.shader.array_files import write_arrays

    shader = load_shader(arguments, arguments.file)
    values, saved = _values(shader, arguments.bindings), _saved(shader, arguments.save)
    for binding in saved.values():
        if binding.name not in values and binding.size and binding.variable.store_type.is_sized:
            values[binding.name] = binding.zeros()
    results = shader.run(
        arguments.entry,
        values,
        arguments.workgroups,
        dict(arguments.set),
        arguments.device,
        bounds=arguments.bounds,
        debug=debug_settings(arguments),
    )
    for binding in saved.values():
        if binding.name not in results:
            raise UsageError(f"`{binding.name}` cannot be saved, since the entry point does not use it")
    write_arrays({path: results[binding.name] for path, binding in saved.items()})
    if not saved:
        for name, array in results.items():
            print(f"{name} = {np.array2string(array, prefix=f'{name} = ')}")
    return 0


def _values(shader: Shader, given: list[tuple[str, str]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, text in given:
        binding = _binding(shader, name)
        if binding.name in values:
            raise UsageError(f"`{binding.name}` is given twice")
        values[binding.name] = _value(binding, text)
    return values


def _saved(shader: Shader, wanted: list[tuple[str, str]]) -> dict[str, Binding]:
    """The binding to write to each path."""
    saved = {path: _binding(shader, name) for name, path in wanted}
    if len(set(map(os.path.realpath, saved))) < len(wanted):
        raise UsageError("two bindings cannot be saved to one file")
    for binding in saved.values():
        if "write" not in binding.access:
            raise UsageError(f"`{binding.name}` cannot be saved, since the shader only reads it")
    return saved


def _binding(shader: Shader, name: str) -> Binding:
    place = re.fullmatch(r"(\d{1,20}),(\d{1,20})", name)
    try:
        return shader.bindings[(int(place[1]), int(place[2])) if place else name]  # type: ignore[index]
    except KeyError as error:
        raise refusal(shader.path, "binding", error.args[0]) from None


def _value(binding: Binding, text: str) -> object:
    from gloam.shader.array_files import read_array

    if binding.kind == "sampler" and text.isalpha():
        return text
    if re.fullmatch(r"zeros(:\d{1,20}(,\d{1,20})*)?", text):
        try:
            return _zeros(binding, [int(side) for side in re.findall(r"\d+", text)])
        except (ValueError, MemoryError):
            raise UsageError(f"{text} is too large for `{binding.name}`") from None
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.startswith(("[", "{")) and not text.lower().endswith(".npy"):
            raise UsageError(f"the value of `{binding.name}` is not JSON: {error}") from None
    return read_array(text, f"give {VALUES}")


def _zeros(binding: Binding, shape: list[int]) -> "NDArray[Any]":
    import numpy as np

    from gloam.devices.formats import FORMATS

    type = binding.variable.store_type
    if isinstance(type, Texture) and type.format:
        return np.zeros((*shape, FORMATS[type.format].components), FORMATS[type.format].dtype)
    if binding.size is None:
        raise UsageError(f"`{binding.name}` is {type}, and only a buffer or a storage texture can start as zeros")
    return binding.zeros(prod(shape))
