"""Launches a kernel: chooses its variant and its workgroups, and turns Python's arguments into bindings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import prod
from numbers import Integral
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from gloam.core.textures import is_handle
from gloam.core.types import Array, Shaped, Type
from gloam.devices.arrays import DeviceArray
from gloam.devices.cpu.settings import Debug
from gloam.front.python.entry_points import Parameter
from gloam.front.python.markers import Typed, record_of
from gloam.front.python.program import Root
from gloam.front.python.stage_values import THREADS
from gloam.front.python.unit import HIDDEN
from gloam.lang.decorators import program_of
from gloam.lang.logs import Logs
from gloam.shader.reflection.dtypes import dtype_of, element_dtype
from gloam.source.diagnostic import refusal

if TYPE_CHECKING:
    from gloam.lang.decorators import Kernel

MOST_WORKGROUPS = 65535  # Along one axis, on every device.
MOST_THREADS = (1 << 31) - 1  # Ids are signed.

Extent = int | Sequence[int] | None


def launch(
    kernel: Kernel,
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    threads: Extent,
    workgroups: Extent,
    device: object,
    debug: bool | Debug,
) -> None:
    marked = kernel.__gloam_marked__
    size = marked.workgroup_size
    if (threads is None) == (workgroups is None):
        raise TypeError("`launch` needs either `threads=`, the number of invocations, or `workgroups=`")
    if threads is None:
        extent = [count * each for count, each in zip(_extent("workgroups", workgroups), size, strict=True)]
    else:
        extent = _extent("threads", threads)
    try:
        given = kernel.signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(f"{kernel.__name__}.launch(): {error}") from None
    given.apply_defaults()
    counts = [-(-total // each) for total, each in zip(extent, size, strict=True)]
    is_guarded = any(total % each for total, each in zip(extent, size, strict=True))
    is_folded = counts[0] > MOST_WORKGROUPS and counts[1:] == [1, 1]
    shader = kernel.compiled(is_guarded, is_folded, True)
    [(name, root)] = program_of(shader).roots.items()
    _check_extent(root, extent, is_guarded)
    if not prod(extent):
        return
    if is_folded:
        rows = -(-counts[0] // MOST_WORKGROUPS)
        counts = [-(-counts[0] // rows), rows, 1]
    logs = Logs(root.unit)
    bindings = {**_bindings(root, given.arguments), **logs.buffers}
    if is_guarded or is_folded:
        bindings[HIDDEN + THREADS] = np.array(extent, np.uint32)
    shader.run(name, bindings, counts, device=device, debug=_with_breakpoints(root, debug))
    logs.deliver()


def _extent(name: str, given: Extent) -> list[int]:
    counts: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not 1 <= len(counts) <= 3 or not all(isinstance(count, Integral) and int(count) >= 0 for count in counts):
        raise ValueError(f"`{name}` takes one to three whole numbers from 0 up, not {given!r}")
    return [*map(int, counts), 1, 1][:3]


def _refuse(root: Root, span: int, code: str, message: str, help: str) -> NoReturn:
    raise refusal(root.unit.place(span), code, message, help)


def _check_extent(root: Root, extent: list[int], is_guarded: bool) -> None:
    size, span = root.unit.workgroup_size, root.function.span
    if max(extent) > MOST_THREADS:
        message = f"an id holds at most {MOST_THREADS}, but there are {max(extent)} threads along one axis"
        _refuse(root, span, "workgroups", message, "spread them over more axes")
    if is_guarded and root.unit.hints.synchronises:
        filled = tuple(-(-total // each) * each for total, each in zip(extent, size, strict=True))
        message = f"`{root.function.name}` has barriers, so `threads` must fill its workgroups of {tuple(size)}"
        help = f"launch {filled} threads in place of {tuple(extent)}, and test the id wherever it must be in range"
        _refuse(root, span, "workgroups", message, help)


def _with_breakpoints(root: Root, debug: bool | Debug) -> bool | Debug:
    if not root.unit.breakpoints:
        return debug
    places = [root.unit.place(span) for span in root.unit.breakpoints]
    settings = debug if isinstance(debug, Debug) else Debug(checks=debug, follows_first=True)
    return replace(settings, break_at=[*settings.break_at, *[f"{each.path}:{each.line}" for each in places]])


def _bindings(root: Root, given: Mapping[str, Any]) -> dict[str, Any]:
    interface = root.interface
    assert interface is not None
    bindings: dict[str, Any] = {}
    for parameter in interface.parameters:
        name, value, rank = parameter.name, given[parameter.name], parameter.annotation.rank
        if rank:
            value = bindings[name] = _array(root, parameter, value)
            if rank > 1:
                bindings[interface.shape_variable(parameter).name] = tuple(value.shape[:rank])
        elif is_handle(parameter.stored):
            bindings[name] = value
        elif name in interface.gathered:
            bindings.setdefault(interface.gathered[name].name, {})[name] = host_value(value)
        else:
            bindings[name] = host_value(value)
    return bindings


def host_value(value: Any) -> Any:
    """A value as `Shader.run` and `Shader.call` take it."""
    if isinstance(value, Typed):
        return value.tolist()
    record = record_of(type(value))
    if record is not None:
        return {name: host_value(getattr(value, name)) for name in record.indices}
    return [host_value(each) for each in value] if isinstance(value, (list, tuple)) else value


def _array(root: Root, parameter: Parameter, value: Any) -> Any:
    """`Shader.run` checks the bytes, but only the kernel knows what the axes mean."""
    name, annotation, rank = parameter.name, parameter.annotation, parameter.annotation.rank
    variable = root.unit.globals[name]
    if isinstance(value, (list, tuple)) and rank == 1 and variable not in root.unit.written:
        return host_value(value)
    if not isinstance(value, (np.ndarray, DeviceArray)):
        if hasattr(value, "map_sync") and rank == 1:  # A buffer of wgpu.
            return value
        if not hasattr(value, "__array__") and not hasattr(value, "buffer_info") and not isinstance(value, memoryview):
            message = f"`{name}` is {annotation!r}, so it needs a numpy array, not {type(value).__name__}"
            _refuse(root, parameter.span, "binding", message, "make one with `np.array(..., dtype)`")
        value = np.asarray(value)
    element, wanted = _element_shape(annotation.type), dtype_of(annotation.type).base
    if value.dtype == np.uint8 and wanted != np.uint8 and (value.shape[1:] or wanted.names is None):
        message = f"`{name}` needs an array of {wanted}, not of uint8"
        _refuse(root, parameter.span, "binding", message, f"convert it with `array.astype(np.{wanted.name})`")
    if rank > 1 and len(value.shape) != rank + len(element) and value.dtype.names == wanted.names:
        message = f"`{name}` is {annotation!r}, so it needs {rank + len(element)} axes, but has the shape {value.shape}"
        _refuse(root, parameter.span, "binding", message, "reshape it")
    stored = variable.store_type
    if element and len(value.shape) > rank and value.dtype.names is None and isinstance(stored, Array):
        padded = element_dtype(stored).shape
        if tuple(value.shape[-len(element) :]) not in (element, padded):
            message = f"`{name}` is {annotation!r}, so its last axes must be {element}, but its shape is {value.shape}"
            _refuse(root, parameter.span, "binding", message, "reshape it")
    return value


def _element_shape(type: Type) -> tuple[int, ...]:
    return (type.count, *_element_shape(type.element)) if isinstance(type, (Array, Shaped)) else ()
