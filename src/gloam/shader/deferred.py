"""The stages of the compiler, each imported when a name in it is first used.

An `import` within a function would do, but costs as much on every call as checking a line of source.
"""

from importlib import import_module
from typing import TYPE_CHECKING


class Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        value = getattr(import_module(self._module), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    from gloam.back.spirv import writer as spirv_writer
    from gloam.front import program as programs
    from gloam.front.fx import program as fx_front
    from gloam.front.wgsl import program as wgsl_front
else:
    spirv_writer = Deferred("gloam.back.spirv.writer")
    programs = Deferred("gloam.front.program")
    fx_front = Deferred("gloam.front.fx.program")
    wgsl_front = Deferred("gloam.front.wgsl.program")

__all__ = ["fx_front", "programs", "spirv_writer", "wgsl_front"]
