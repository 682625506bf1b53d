"""Checks the arrays and values that are given for buffers. Numbers in an array are never converted."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import prod
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gloam.core import types
from gloam.core.types import IMMEDIATE, WRITE, Array, Matrix, Member, Struct, Type, Vector
from gloam.devices.arrays import DeviceArray, bytes_of
from gloam.devices.protocol import Buffer, Bytes, Device, Resource
from gloam.ir.module import Global
from gloam.shader.arguments import Argument, Fixed, Mismatch, require_writable
from gloam.shader.reflection.dtypes import DType, dtype_of, pack


class HostBuffer(Argument):
    """`data` is what the device gets. `mirror`, if `data` is a copy, is the part of it that stands for the array."""

    def __init__(self, array: NDArray[Any], data: Bytes, mirror: NDArray[Any] | None, is_written: bool) -> None:
        self.data = data
        self.mirror = mirror
        self.leaves_spare = True
        self.size = len(data)
        self.memory = array if is_written else None

    def send(self, device: Device, spare: Resource | None) -> Resource:
        self.buffer = spare if isinstance(spare, Buffer) and spare.size == self.size else device.buffer(self.size)
        self.buffer.write(self.data)
        return self.buffer

    def lend(self, device: Device, others: Iterable[Argument]) -> Resource | None:
        buffer = device.borrow(self.data)
        rivals = (each.data for each in others if isinstance(each, HostBuffer) and each is not self)
        if buffer is None or any(np.may_share_memory(self.data, data) for data in rivals):
            return None
        self.buffer, self.leaves_spare = buffer, False
        return buffer

    def fetch(self) -> None:
        self.buffer.read(self.data)
        if self.mirror is not None:
            self.memory[...] = self.mirror.reshape(self.memory.shape)


class ResidentBuffer(Argument):
    def __init__(self, array: DeviceArray, is_written: bool) -> None:
        self.resident: DeviceArray = array
        self.size = array.nbytes
        self.memory = array if is_written else None

    def send(self, device: Device, spare: Resource | None) -> Resource:
        return self.resident.as_buffer(device)


class AdoptedBuffer(Argument):
    """A buffer of wgpu-py's, which is taken as raw bytes."""

    def __init__(self, buffer: Any) -> None:
        self.buffer = buffer
        self.size = buffer.size

    def send(self, device: Device, spare: Resource | None) -> Resource:
        return device.adopt(self.buffer)


def buffer_argument(variable: Global, value: Any) -> Argument:
    type, is_written = variable.store_type, bool(variable.access & WRITE)
    if isinstance(value, DeviceArray) and variable.space is not IMMEDIATE:
        _check_dtype(type, value.dtype)
        _check_extent(type, value.dtype, value.shape)
        return ResidentBuffer(value, is_written)
    if value.__class__.__name__ == "GPUBuffer" and variable.space is not IMMEDIATE:
        _check_extent(type, np.dtype(np.uint8), (value.size,))
        return AdoptedBuffer(value)
    array = _as_array(variable, value)
    _check_dtype(type, array.dtype)
    if is_written:
        require_writable(array)
    mirror: NDArray[Any] | None
    if padded := _padded(type, array):
        data, mirror = padded
    else:
        _check_extent(type, array.dtype, array.shape)
        data = bytes_of(array)
        mirror = None if array.flags.c_contiguous else data.view(array.dtype)
    return Fixed(data.tobytes()) if variable.space is IMMEDIATE else HostBuffer(array, data, mirror, is_written)


def _as_array(variable: Global, value: Any) -> NDArray[Any]:
    """A view of whatever has memory of its own, and otherwise a new array with the value in the shader's layout."""
    if isinstance(value, (bytes, bytearray)):
        return np.frombuffer(value, np.uint8)
    is_record_to_change = isinstance(value, np.void) and variable.access & WRITE  # It is a view of its array.
    if not is_record_to_change and isinstance(value, (Number, Mapping, list, tuple, range, str, np.generic)):
        try:
            return pack(variable.store_type, value, variable.name)
        except (TypeError, ValueError) as error:
            raise Mismatch(f"cannot take this value: {error}") from None
    return np.asarray(value)


def _leaves(type: Type) -> Iterator[Type]:
    """The scalar of each member, however deep."""
    seen, pending = set(), [type]
    while pending:
        scalar = pending.pop()
        while not isinstance(scalar, Struct) and scalar.element is not scalar:
            scalar = scalar.element
        if not isinstance(scalar, Struct):
            yield scalar
        elif scalar not in seen:
            seen.add(scalar)
            pending += [member.type for member in scalar.members]


def _check_dtype(type: Type, dtype: DType) -> None:
    if not dtype.hasobject and (dtype == np.uint8 or isinstance(type, types.Buffer) or _describes(dtype, type)):
        return
    wanted = {dtype_of(scalar) for scalar in _leaves(type)}
    if len(wanted) == 1 and dtype.names is None:
        name = wanted.pop().name
        raise Mismatch(f"needs an array of {name}, not of {dtype}", f"convert it with `array.astype(np.{name})`")
    raise Mismatch(
        f"needs an array laid out as `{type}`, not of {dtype}", "make it with the `dtype` in `shader.bindings[name]`"
    )


@lru_cache(256)
def _describes(dtype: DType, type: Type) -> bool:
    """Whether each number that the shader reads is where the array has one of that type. Padding may be anything."""
    dtype = dtype.base
    if dtype.fields is None:
        return all(dtype_of(scalar) == dtype for scalar in _leaves(type))
    if dtype == dtype_of(type).base:
        return True
    if isinstance(type, Array):
        return (isinstance(type.element, Array) or dtype.itemsize == type.stride) and _describes(dtype, type.element)
    by_offset = {field[1]: field for field in dtype.fields.values()}
    for member in type.members if isinstance(type, Struct) else [Member("", type, 0)]:
        field = dtype.fields.get(member.name) or by_offset.get(member.offset)
        if field is None or field[1] != member.offset:
            return False
        if field[0].itemsize < member.type.size or not _describes(field[0], member.type):
            return False
    return True


def _check_extent(type: Type, dtype: DType, shape: tuple[int, ...]) -> None:
    size = prod(shape) * dtype.itemsize
    if size < type.size:
        items = f" ({-(-type.size // dtype.itemsize)} of {dtype})" if dtype.names is None else ""
        raise Mismatch(f"needs at least {type.size} bytes{items}, but the array has {size}")
    if dtype == np.uint8 or not isinstance(type, Array):
        return
    rows = {prod(shape[axis:]) * dtype.itemsize for axis in range(1, len(shape) + 1)}
    has_odd_rows = len(shape) > 1 and _has_padding(type) and type.stride not in rows
    if has_odd_rows or (not type.count and size % type.stride):
        count = type.stride // dtype.itemsize
        raise Mismatch(
            f"has elements of {type.stride} bytes, padding included, which an array of shape {shape} does not fill",
            f"give it the shape (n, {count})",
        )


@lru_cache(256)
def _has_padding(type: Type) -> bool:
    if isinstance(type, Struct):
        parts = [member.type for member in type.members]
        return sum(part.size for part in parts) < type.size or any(map(_has_padding, parts))
    return isinstance(type, (Array, Matrix)) and (type.stride > type.element.size or _has_padding(type.element))


def _padded(type: Type, array: NDArray[Any]) -> tuple[Bytes, NDArray[Any]] | None:
    """Spreads out an array whose axes are the type's own, such as (n, 3) for `array<vec3f>`, if the type has padding.

    Gives the bytes, and the view of them that leaves the padding out.
    """
    if array.dtype.names is not None or array.dtype == np.uint8 or not _has_padding(type):
        return None
    shape, strides, part = [], [], type
    while isinstance(part, (Array, Matrix, Vector)):
        shape.append(part.count)
        strides.append(part.element.size if isinstance(part, Vector) else part.stride)
        part = part.element
    inner = tuple(shape[1:])
    if isinstance(part, Struct) or not 0 < len(inner) < array.ndim or array.shape[-len(inner) :] != inner:
        return None
    count = array.size // prod(inner)
    if count < max(shape[0], 1):
        raise Mismatch(f"needs at least {max(shape[0], 1)} elements, but the array has {count}")
    data = np.zeros(count * strides[0], np.uint8)
    mirror: NDArray[Any] = np.ndarray((count, *inner), array.dtype, data, strides=strides)
    mirror[...] = array.reshape(mirror.shape)
    return data, mirror
