"""Types as numpy dtypes with the same offsets and padding, and nested Python values packed into them.

numpy has no gaps between the items of an array, so where a stride is wider than a vector the vector gains lanes:
`mat3x3<f32>` has the shape (3, 4), and `array<vec3<f32>, 8>` has (8, 4).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gloam.core.types import Array, Atomic, Buffer, Matrix, Scalar, Struct, Type, Vector
from gloam.source.report import did_you_mean

DType = np.dtype[Any]


def dtype_of(type: Type, count: int = 1, matrix_stride: int = 0) -> DType:
    """`count` is the length of an array, or the size of a buffer, that the type leaves open."""
    if isinstance(type, Struct):
        formats = [dtype_of(member.type, count, member.matrix_stride) for member in type.members]
        offsets = [member.offset for member in type.members]
        size = max(type.size, offsets[-1] + formats[-1].itemsize) if formats else type.size
        return np.dtype({"names": list(type.indices), "formats": formats, "offsets": offsets, "itemsize": size})
    if isinstance(type, (Array, Matrix, Buffer)):
        return _repeated(element_dtype(type, matrix_stride), type.count or count)
    scalar = type.scalar
    kind = "f" if scalar.is_float else "i" if scalar.is_signed else "u"
    component = np.dtype(f"<{kind}{scalar.size}")
    return _repeated(component, type.count) if isinstance(type, Vector) else component


def element_dtype(type: Array | Matrix | Buffer, matrix_stride: int = 0) -> DType:
    """An element, with the padding that follows it."""
    if isinstance(type, Buffer):
        return np.dtype(np.uint8)
    element = dtype_of(type.element, 1, matrix_stride)
    stride = (matrix_stride or type.stride) if isinstance(type, Matrix) else type.stride
    if element.itemsize == stride:
        return element
    if isinstance(type.element, (Scalar, Vector)):
        return _repeated(element.base, stride // element.base.itemsize)
    fields = element.fields or {"value": (element, 0)}
    formats, offsets = [field[0] for field in fields.values()], [field[1] for field in fields.values()]
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": stride})


def _repeated(element: DType, count: int) -> DType:
    return np.dtype((element.base, (count, *element.shape)))


def zeros(type: Type, count: int) -> NDArray[Any]:
    dtype = dtype_of(type, count)
    return np.zeros(dtype.shape, dtype.base)  # Left to numpy, a shape of (0,) would be lost.


def pack(type: Type, value: object, path: str) -> NDArray[Any]:
    """A new array that holds `value`. `path` names it in errors."""
    if isinstance(type, Buffer) and isinstance(value, (bytes, bytearray, memoryview)):
        value = np.frombuffer(value, np.uint8)
    array = zeros(type, _open_length(type, value, path))
    _fill(array, type, value, path)
    return array


def _open_length(type: Type, value: object, path: str) -> int:
    if type.is_sized:
        return 1
    if isinstance(type, Struct):
        last = type.members[-1]
        members = _members(type, value, path)
        return _open_length(last.type, members[last.name], f"{path}.{last.name}") if last.name in members else 1
    return len(_items(type, value, path))


def _fill(target: NDArray[Any], type: Type, value: object, path: str) -> None:
    if isinstance(type, Struct):
        for name, part in _members(type, value, path).items():
            _fill(target[name], type.part(type.indices[name]), part, f"{path}.{name}")
    elif isinstance(type.scalar, Scalar) and not target.dtype.names:
        _fill_numbers(target, type, value, path)
    else:
        items = _items(type, value, path)
        if len(items) != len(target):
            raise ValueError(f"{path} is {type.name}, so it takes {len(target)} items, not {len(items)}")
        is_wrapped = not isinstance(type.element, Struct) and target.ndim == 1
        for index, item in enumerate(items):
            _fill((target["value"] if is_wrapped else target)[index, ...], type.element, item, f"{path}[{index}]")


def _items(type: Type, value: object, path: str) -> Sequence[object] | NDArray[Any]:
    if (isinstance(value, Sequence) and not isinstance(value, str)) or (isinstance(value, np.ndarray) and value.ndim):
        return value
    raise TypeError(f"{path} is {type.name}, so it takes a sequence, not {value!r}")


def _members(type: Struct, value: object, path: str) -> Mapping[str, object]:
    if isinstance(value, (np.ndarray, np.void)) and value.dtype.names and not value.shape:
        value = {name: value[name] for name in value.dtype.names}
    if not isinstance(value, Mapping):
        if not isinstance(value, (tuple, list)) or len(value) != type.count:
            raise TypeError(f"{path} is {type.name}, so it takes a dict or a tuple of {', '.join(type.indices)}")
        return dict(zip(type.indices, value, strict=True))
    for name in value.keys() - type.indices.keys():
        advice = did_you_mean(str(name), type.indices) or f"it has {', '.join(type.indices)}"
        raise ValueError(f"{path} is {type.name}, which has no member `{name}`: {advice}")
    return value


def _fill_numbers(target: NDArray[Any], type: Type, value: object, path: str) -> None:
    """Fills a scalar, a vector, a matrix or any array of them in one step, and leaves the lanes that are padding."""
    shape: list[int] = []
    level = type
    while not isinstance(level, (Scalar, Atomic)):
        shape.append(target.shape[len(shape)] if isinstance(level, Buffer) else level.count or len(target))
        level = level.element
    lanes: tuple[Any, ...] = (*map(slice, shape), *[0] * (target.ndim - len(shape)), ...)
    used = target[lanes]
    try:
        numbers = np.asarray(value)
    except ValueError:
        raise ValueError(f"{path} is {type.name}, so the items of its value must all have one length") from None
    if numbers.shape == target.shape:  # It has the padding too, as an array of this dtype does.
        numbers = numbers[lanes]
    elif isinstance(type, Matrix) and numbers.shape == (used.size,):
        numbers = numbers.reshape(used.shape)
    if numbers.shape != used.shape and (numbers.size or used.size):
        raise ValueError(f"{path} is {type.name}, so it takes the shape {used.shape}, not {numbers.shape}")
    if numbers.dtype.kind not in "biuf":
        raise TypeError(f"{path} is {type.name}, which cannot hold {value!r}")
    numbers = numbers.reshape(used.shape)
    with np.errstate(invalid="ignore", over="ignore"):
        used[...] = numbers
    lost = np.isinf(used) & np.isfinite(numbers) if type.scalar.is_float else used != numbers
    if lost.any():
        raise ValueError(f"{path} is {type.name}, which cannot hold {numbers[lost][0]}")
