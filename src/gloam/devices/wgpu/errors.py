"""Puts wgpu's complaints into Gloam's form."""

from collections.abc import Iterator
from contextlib import contextmanager

import wgpu

from gloam.devices.protocol import DeviceError


@contextmanager
def reporting(task: str) -> Iterator[None]:
    try:
        yield
    except (wgpu.GPUError, wgpu.GPUPipelineError) as error:
        help, note = "the vulkan or the cpu device may be able to", " ".join(str(error).split())
        raise DeviceError("wgpu", f"wgpu could not {task}", help, note) from None
