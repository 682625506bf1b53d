"""Gloam, a shader compiler."""

from importlib import import_module
from typing import TYPE_CHECKING

from gloam import spirv
from gloam.devices.extras import needing_extra
from gloam.shader.shader import Shader, check, load, parse
from gloam.source.diagnostic import Diagnostic, ShaderError

if TYPE_CHECKING:
    from gloam import fx as fx
    from gloam.devices.arrays import DeviceArray as DeviceArray
    from gloam.devices.arrays import to_device as to_device
    from gloam.devices.cpu.settings import Debug as Debug
    from gloam.devices.protocol import Sampler as Sampler
    from gloam.shader.texture_arguments import Texture as Texture

__version__ = "0.1.0"
__all__ = ["Diagnostic", "Shader", "ShaderError", "check", "load", "parse", "spirv"]

# These are for running shaders, which needs numpy, so their modules are imported on first use.
_HOMES = {
    "DeviceArray": "devices.arrays",
    "to_device": "devices.arrays",
    "Debug": "devices.cpu.settings",
    "Sampler": "devices.protocol",
    "Texture": "shader.texture_arguments",
}


def __getattr__(name: str) -> object:
    if name == "fx":
        return import_module("gloam.fx")
    if name not in _HOMES:
        raise AttributeError(f"module 'gloam' has no attribute {name!r}")
    with needing_extra("run"):
        return getattr(import_module(f"gloam.{_HOMES[name]}"), name)
