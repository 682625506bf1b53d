"""Arrays that stay on a device between launches."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gloam.devices.choice import choose_device
from gloam.devices.protocol import Buffer, Bytes, Device, Texture, TextureLayout


def bytes_of(array: NDArray[Any]) -> Bytes:
    """An array's items in row-major order. It is a view if the array is contiguous, and otherwise a copy."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


class DeviceArray:
    """Held in a buffer or a texture. It moves through the host when a launch needs it in another form or place."""

    def __init__(self, array: NDArray[Any], device: Device) -> None:
        self.shape: tuple[int, ...] = array.shape
        self.dtype: np.dtype[Any] = array.dtype
        self.nbytes: int = array.nbytes
        self._home: Buffer | Texture = self._uploaded(array, device)

    @property
    def device(self) -> Device:
        return self._home.device

    def numpy(self) -> NDArray[Any]:
        """A new array with what this holds now."""
        with self.device.lock:
            if isinstance(self._home, Texture):
                return bytes_of(self._home.read()).view(self.dtype).reshape(self.shape)
            array = np.empty(self.shape, self.dtype)
            self._home.read(bytes_of(array))
            return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<DeviceArray {self.dtype} {self.shape} on {self.device.name}>"

    def as_buffer(self, device: Device) -> Buffer:
        if not isinstance(self._home, Buffer) or self.device is not device:
            self._home = self._uploaded(self.numpy(), device)
        return self._home

    def as_texture(self, device: Device, layout: TextureLayout) -> Texture:
        if not isinstance(self._home, Texture) or self.device is not device or self._home.layout != layout:
            texture = device.texture(layout)
            texture.write(self.numpy().reshape(layout.shape_at(0)))
            self._home = texture
        return self._home

    @contextmanager
    def visiting(self, device: Device) -> Iterator[None]:
        """A copy on `device` stands in for this, and what it then holds comes home unless there was an error."""
        home = self._home
        self._home = self._uploaded(self.numpy(), device)
        try:
            yield
            home = self._uploaded(self.numpy(), home.device)
        finally:
            self._home = home

    @staticmethod
    def _uploaded(array: NDArray[Any], device: Device) -> Buffer:
        with device.lock:
            buffer = device.buffer(array.nbytes)
            buffer.write(bytes_of(array))
            return buffer


def to_device(array: ArrayLike, device: object = None) -> DeviceArray:
    """Copies an array to a device, where launches use it in place until `.numpy()` fetches it."""
    given = np.asarray(array)
    if given.dtype.hasobject or not prod(given.shape):
        raise ValueError(f"only an array of numbers, and not an empty one, can go to a device: {given!r}")
    return DeviceArray(given, choose_device(device))
