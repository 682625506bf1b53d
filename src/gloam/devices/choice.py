"""Opens devices, each once, and chooses among them."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from threading import RLock
from weakref import WeakValueDictionary

from gloam.devices.extras import MissingExtra, needing_extra
from gloam.devices.protocol import Device, DeviceError, Feature

# The package of each has a module `device` with a function `open_device`.
NAMES = ("vulkan", "wgpu", "cpu")

_lock = RLock()
_opened: dict[str, Device | DeviceError] = {}
_inherited: list[Device] = []  # Kept so that a forked child never destroys them.
_adopted: WeakValueDictionary[int, Device] = WeakValueDictionary()


def choose_device(wanted: object = None, needs: frozenset[Feature] = frozenset()) -> Device:
    """`wanted` is a name, a Device or the user's wgpu device. None means GLOAM_DEVICE, or else `auto`."""
    if wanted is None:
        wanted = os.environ.get("GLOAM_DEVICE") or "auto"
    if isinstance(wanted, Device) and wanted in _inherited:
        wanted = wanted.name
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
    """A GPU if there is one, then software Vulkan, then numpy."""
    fallbacks = []
    for device in _present():
        if needs <= device.features:
            if device.is_gpu:
                return device
            if device.name != "wgpu":  # On software it adds nothing to the other two.
                fallbacks.append(device)
    if not fallbacks:
        raise DeviceError("auto", f"no device here has all that the shader needs: {_list(needs)}")
    _announce(fallbacks[0])
    return fallbacks[0]


@cache
def _announce(device: Device) -> None:
    logging.getLogger("gloam").warning("gloam: found no GPU for this, so using %s: %s", device.name, device.adapter)


def _present() -> Iterator[Device]:
    for name in NAMES:
        # On Linux wgpu would take half a second to find what Vulkan has already shown.
        if not (name == "wgpu" and sys.platform == "linux" and isinstance(_opened["vulkan"], Device)):
            with suppress(DeviceError):
                yield _open(name)


def _open(name: str) -> Device:
    if name not in NAMES:
        raise DeviceError(name, f"there is no device named `{name}`", f"use one of auto, {', '.join(NAMES)}")
    if name not in _opened:
        try:
            with needing_extra("wgpu" if name == "wgpu" else "run"):
                _opened[name] = import_module(f"gloam.devices.{name}.device").open_device()
        except MissingExtra as error:
            [missing] = error.diagnostics
            _opened[name] = DeviceError(name, missing.message, missing.notes[0].message)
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


def _after_fork() -> None:
    """A driver's threads are not copied into a child, which would wait on them for ever."""
    help = 'use the cpu device, or start processes with `multiprocessing.get_context("spawn")`'
    _inherited.extend(device for device in _opened.values() if isinstance(device, Device) and device.name != "cpu")
    for name in ("vulkan", "wgpu") if _inherited else ():
        _opened[name] = DeviceError(name, "a driver was opened before this process forked", help)
    _best.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
