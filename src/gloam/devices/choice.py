"""Opens devices, each once, and chooses among them."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from threading import RLock
from weakref import WeakValueDictionary

from gloam.devices.protocol import Device, DeviceError, Feature

# The package of each has a module `device` with a function `open_device`.
NAMES = ("vulkan", "wgpu", "cpu")
_PACKAGES_NEEDED = {"vulkan": "gloam[run]", "wgpu": "gloam[wgpu]", "cpu": "gloam[run]"}

_lock = RLock()
_opened: dict[str, Device | DeviceError] = {}
_adopted: WeakValueDictionary[int, Device] = WeakValueDictionary()


def choose_device(wanted: object = None, needs: frozenset[Feature] = frozenset()) -> Device:
    """`wanted` is a name, a Device or the user's wgpu device. None means GLOAM_DEVICE, or else `auto`."""
    if wanted is None:
        wanted = os.environ.get("GLOAM_DEVICE") or "auto"
    with _lock:
        if wanted == "auto":
            return _best(needs)
        device = wanted if isinstance(wanted, Device) else _open(wanted) if isinstance(wanted, str) else _adopt(wanted)
    if not needs <= device.features:
        raise DeviceError(
            device.name, f"{device.adapter} lacks what the shader needs: {_list(needs - device.features)}"
        )
    return device


@cache
def _best(needs: frozenset[Feature]) -> Device:
    """A GPU if there is one, then software Vulkan, then numpy. On software, wgpu adds nothing to Vulkan."""
    fallbacks = []
    for device in _present():
        if needs <= device.features:
            if device.is_gpu:
                return device
            if device.name != "wgpu":
                fallbacks.append(device)
    if not fallbacks:
        raise DeviceError("auto", f"no device here has all that the shader needs: {_list(needs)}")
    _announce(fallbacks[0])
    return fallbacks[0]


@cache
def _announce(device: Device) -> None:
    logging.getLogger("gloam").warning("gloam: found no GPU for this, so using %s (%s)", device.name, device.adapter)


def _present() -> Iterator[Device]:
    for name in NAMES:
        with suppress(DeviceError):
            yield _open(name)


def _open(name: str) -> Device:
    if name not in NAMES:
        raise DeviceError(name, f"there is no device named `{name}`", f"use one of auto, {', '.join(NAMES)}")
    if name not in _opened:
        try:
            _opened[name] = import_module(f"gloam.devices.{name}.device").open_device()
        except ModuleNotFoundError as error:
            help = f"install it with `pip install '{_PACKAGES_NEEDED[name]}'`"
            _opened[name] = DeviceError(name, f"the Python package `{error.name}` is not installed", help)
        except DeviceError as error:
            _opened[name] = error
    found = _opened[name]
    if isinstance(found, DeviceError):
        raise found.with_traceback(None)
    return found


def _adopt(user_device: object) -> Device:
    if not hasattr(user_device, "create_shader_module"):
        raise TypeError(f"a device is a name or a wgpu device, not {type(user_device).__name__}")
    device = _adopted.get(id(user_device))  # The wrapper keeps the user's device alive, so its id is not reused.
    if device is None:
        device = _adopted[id(user_device)] = import_module("gloam.devices.wgpu.device").WgpuDevice(user_device)
    return device


def _list(features: frozenset[Feature]) -> str:
    return ", ".join(sorted(features))
