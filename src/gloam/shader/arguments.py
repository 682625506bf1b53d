"""What the user gives for one binding, once it has been checked: how it reaches a device, and how results come back."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numpy.typing import NDArray

from gloam.devices.arrays import DeviceArray
from gloam.devices.protocol import Device, Resource


class Mismatch(Exception):
    """A value does not suit its binding. `problem` completes a sentence that starts with the binding's name."""

    def __init__(self, problem: str, help: str = "") -> None:
        self.problem = problem
        self.help = help


def is_writable(array: NDArray[Any]) -> bool:
    """Numpy lets some broadcast arrays be written, though their items are all in one place."""
    repeats = 0 in array.strides and any(
        not step and side > 1 for step, side in zip(array.strides, array.shape, strict=True)
    )
    return not array.size or (not repeats and array.flags.writeable)


def require_writable(array: NDArray[Any]) -> None:
    if not is_writable(array):
        raise Mismatch(
            "is written by the shader, but the array is read-only or broadcast", "pass a copy: `array.copy()`"
        )


class Argument:
    """`size` counts its bytes on the device. `memory` is the array that the shader may change, if there is one.

    `resident` is the array, if it is one that stays on a device. An argument `leaves_spare` if what it binds is only a
    copy, which the next launch may overwrite.
    """

    size = 0
    memory: Any = None
    resident: DeviceArray | None = None
    leaves_spare = False

    def send(self, device: Device, spare: Resource | None) -> Resource:
        """`spare` is what the last launch bound here, if that is free to be used again."""
        raise NotImplementedError

    def lend(self, device: Device, others: Iterable["Argument"]) -> Resource | None:
        """As `send`, but with no copy, if the device can do that and none of the `others` would be changed by it."""
        return None

    def fetch(self) -> None:
        """Brings the results into `memory`."""


class Fixed(Argument):
    """A sampler, or the bytes of an immediate."""

    def __init__(self, resource: Resource) -> None:
        self.resource = resource

    def send(self, device: Device, spare: Resource | None) -> Resource:
        return self.resource


@contextmanager
def visiting(arguments: Iterable[Argument], device: Device) -> Iterator[None]:
    """Arrays that stay on a device are worked on as copies, so that they neither move nor keep half a result."""
    with ExitStack() as stack:
        for resident in {each.resident for each in arguments if each.resident}:
            stack.enter_context(resident.visiting(device))
        yield
