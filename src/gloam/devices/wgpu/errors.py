"""Puts wgpu's complaints into Gloam's form."""

from collections.abc import Iterator
from contextlib import contextmanager

import wgpu

from gloam.devices.protocol import DeviceError
from gloam.source.diagnostic import Note


@contextmanager
def reporting(task: str) -> Iterator[None]:
    try:
        yield
    except (wgpu.GPUError, wgpu.GPUPipelineError) as error:
        failure = DeviceError("wgpu", f"wgpu could not {task}", "the vulkan or the cpu device may be able to")
        failure.diagnostics[0].notes[:0] = [Note("note", " ".join(str(error).split()))]
        raise failure from None
