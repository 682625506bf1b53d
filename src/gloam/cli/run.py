"""`gloam run`."""

import argparse
import io
import json
import re
from typing import TYPE_CHECKING, Any

from gloam.cli.options import add_constant_option, add_source_options, load_shader
from gloam.cli.streams import UsageError, file_errors, write_output
from gloam.devices.cpu.settings import Debug
from gloam.shader.languages import refusal
from gloam.shader.reflection.interface import Binding
from gloam.shader.shader import Shader
from gloam.source.limits import MAX_DEBUGGED_LOOP_PASSES

if TYPE_CHECKING:
    from numpy.typing import NDArray

VALUES = "a .npy file, zeros:COUNT, a JSON value, or for a sampler linear or nearest"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the source, or - for standard input")
    # With nargs="*", argparse would take no binding that follows an option.
    bindings = parser.add_argument(
        "bindings", type=_pair, nargs="+", default=[], metavar="NAME=VALUE", help=f"{VALUES}; NAME may be GROUP,BINDING"
    )
    bindings.required = False
    parser.add_argument(
        "--workgroups", type=_triple, default=(1, 1, 1), metavar="X,Y,Z", help="how many to launch; one by default"
    )
    parser.add_argument(
        "--save",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=OUT.npy",
        help="write a binding's final contents; with no --save, results are printed",
    )
    parser.add_argument("--entry", metavar="NAME", help="the entry point, if there are several")
    add_constant_option(parser)
    parser.add_argument(
        "--device", choices=["auto", "vulkan", "wgpu", "cpu"], help="GLOAM_DEVICE by default, or else auto"
    )
    parser.add_argument(
        "--bounds", choices=["checked", "unchecked"], default="checked", help="whether to keep indices in bounds"
    )
    add_source_options(parser)
    debugging = parser.add_argument_group("debugging, on the cpu device")
    debugging.add_argument(
        "--debug", action="store_true", help="report accesses out of bounds, races, division by zero and NaN"
    )
    located: dict[str, Any] = {"type": _location, "action": "append", "default": [], "metavar": "LINE"}
    debugging.add_argument("--print-at", help="print the variables at a line, FILE:LINE or function", **located)
    debugging.add_argument("--break", dest="break_at", help="open a prompt there", **located)
    debugging.add_argument(
        "--invocation", type=_triple, default=(0,), metavar="X,Y,Z", help="the global id to follow; 0,0,0 by default"
    )
    debugging.add_argument(
        "--loop-limit",
        type=int,
        default=MAX_DEBUGGED_LOOP_PASSES,
        metavar="N",
        help="the passes after which a loop is stopped",
    )


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _triple(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,20}(, ?\d{1,20}){0,2}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not one to three whole numbers, such as 64,1,1")
    return tuple(map(int, text.split(",")))


def _location(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _debug(arguments: argparse.Namespace) -> Debug | bool:
    if not (arguments.debug or arguments.print_at or arguments.break_at):
        return False
    return Debug(arguments.debug, arguments.print_at, arguments.break_at, arguments.invocation, arguments.loop_limit)


def run(arguments: argparse.Namespace) -> int:
    try:
        import numpy as np
    except ModuleNotFoundError:
        raise refusal(arguments.file, "device", "running needs numpy", "`pip install 'gloam[run]'`") from None

    shader = load_shader(arguments, arguments.file)
    values: dict[str, Any] = {}
    for name, text in arguments.bindings:
        binding = _binding(shader, name)
        if binding.name in values:
            raise UsageError(f"`{binding.name}` is given twice")
        values[binding.name] = _value(binding, text)
    saved = {path: _binding(shader, name) for name, path in arguments.save}
    if len(saved) < len(arguments.save):
        raise UsageError("two bindings cannot be saved to one file")
    for binding in saved.values():
        if "write" not in binding.access:
            raise UsageError(f"`{binding.name}` cannot be saved, since the shader only reads it")
        if binding.name not in values and binding.size and binding.variable.store_type.is_sized:
            values[binding.name] = binding.zeros()
    results = shader.run(
        arguments.entry,
        values,
        arguments.workgroups,
        dict(arguments.set),
        arguments.device,
        bounds=arguments.bounds,
        debug=_debug(arguments),
    )
    for binding in saved.values():
        if binding.name not in results:
            raise UsageError(f"`{binding.name}` cannot be saved, since the entry point does not use it")
    for path, binding in saved.items():
        np.save(file := io.BytesIO(), results[binding.name])
        write_output(path, file.getvalue())
    if not saved:
        for name, array in results.items():
            print(f"{name} = {np.array2string(array, prefix=f'{name} = ')}")
    return 0


def _binding(shader: Shader, name: str) -> Binding:
    place = re.fullmatch(r"(\d{1,20}),(\d{1,20})", name)
    try:
        return shader.bindings[(int(place[1]), int(place[2])) if place else name]  # type: ignore[index]
    except KeyError as error:
        raise refusal(shader.path, "binding", error.args[0]) from None


def _value(binding: Binding, text: str) -> object:
    if binding.kind == "sampler" and text.isalpha():
        return text
    if (zeros := re.fullmatch(r"zeros(?::(\d{1,20}))?", text)) and binding.size:
        try:
            return binding.zeros(int(zeros[1] or 1))
        except (ValueError, MemoryError):
            raise UsageError(f"{text} is too large for `{binding.name}`") from None
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.startswith(("[", "{")) and not text.lower().endswith(".npy"):
            raise UsageError(f"the value of `{binding.name}` is not JSON: {error}") from None
    return _load(text)


def _load(path: str) -> "NDArray[Any]":
    import numpy as np

    with file_errors("read", path), open(path, "rb") as file:
        try:
            array: NDArray[Any] = np.lib.format.read_array(file)
        except (ValueError, MemoryError, SyntaxError) as error:
            raise refusal(path, "file", f"this is not an array that numpy saved: {error}", f"give {VALUES}") from None
    return array
