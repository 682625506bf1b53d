"""Records and submits commands, and moves bytes between the host and the device.

Synchronisation is kept simple enough to be plainly right: images stay in the general layout, a full barrier follows
each command, and one submission is in flight at a time.
"""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gloam.devices.protocol import Bytes
from gloam.devices.vulkan.api import VK, Handle, Owner, call, ffi, get
from gloam.devices.vulkan.driver import Driver

MAPPABLE = VK.MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK.MEMORY_PROPERTY_HOST_COHERENT_BIT
READABLE = MAPPABLE | VK.MEMORY_PROPERTY_HOST_CACHED_BIT  # The host reads other mappable memory very slowly.
LOCAL = VK.MEMORY_PROPERTY_DEVICE_LOCAL_BIT
BUFFER_USAGE = sum(
    VK("BUFFER_USAGE", use, "BIT") for use in ("transfer-src", "transfer-dst", "uniform-buffer", "storage-buffer")
)
ANY_ACCESS = VK.ACCESS_MEMORY_READ_BIT | VK.ACCESS_MEMORY_WRITE_BIT
PATIENCE = 100_000_000  # Nanoseconds of waiting, after which Python may handle an interrupt.


class Storage:
    """A Vulkan buffer in the first kind of memory that there is of those wished for. `mapped` is the host's view."""

    def __init__(self, driver: Driver, size: int, *wishes: int) -> None:
        self.owner = Owner(driver.device)
        self.size = size
        self.handle = self.owner.create("Buffer", size=size, usage=BUFFER_USAGE)
        self.mapped: Bytes | None = None
        memory, wish = bind_memory(driver, self.owner, "Buffer", self.handle, *wishes)
        if wish & MAPPABLE:
            self.mapped = np.frombuffer(ffi.buffer(get("MapMemory", driver.device, memory, 0, size, 0), size), np.uint8)


def bind_memory(driver: Driver, owner: Owner, kind: str, handle: Handle, *wishes: int) -> tuple[Handle, int]:
    """Gives a buffer or an image memory of its own. Returns that, and the wish that it meets."""
    needs = get(f"Get{kind}MemoryRequirements", driver.device, handle)
    index, wish = next(
        (index, wish)
        for wish in wishes
        for index in range(driver.memory.memoryTypeCount)
        if needs.memoryTypeBits >> index & 1 and driver.memory.memoryTypes[index].propertyFlags & wish == wish
    )
    memory = owner.allocate(needs.size, index)
    call(f"Bind{kind}Memory", driver.device, handle, memory, 0)
    return memory, wish


class Recording:
    """A command buffer. It keeps alive, in `uses`, all that its commands refer to."""

    def __init__(self, driver: Driver, *uses: object) -> None:
        self.owner = Owner(driver.device)
        self.uses = list(uses)
        pool = self.owner.create("CommandPool", queueFamilyIndex=driver.queue_family)
        self.handle = get("AllocateCommandBuffers", driver.device, {"commandPool": pool, "commandBufferCount": 1})
        self.submission = {"pCommandBuffers": [self.handle]}
        call("BeginCommandBuffer", self.handle, {})

    def add(self, name: str, *arguments: object) -> None:
        call(f"Cmd{name}", self.handle, *arguments)

    def barrier(self, *images: object) -> None:
        """Makes all that is written so far visible to later commands and to the host."""
        stages = VK.PIPELINE_STAGE_ALL_COMMANDS_BIT
        memory = {"srcAccessMask": VK.ACCESS_MEMORY_WRITE_BIT, "dstAccessMask": ANY_ACCESS | VK.ACCESS_HOST_READ_BIT}
        later = stages | VK.PIPELINE_STAGE_HOST_BIT
        self.add("PipelineBarrier", stages, later, 0, 1, memory, 0, None, len(images), list(images))

    def end(self) -> None:
        call("EndCommandBuffer", self.handle)


class Queue:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.owner = Owner(driver.device)
        self.handle = get("GetDeviceQueue", driver.device, driver.queue_family, 0)
        self.fences = ffi.new("VkFence[]", [self.owner.create("Fence")])
        self.in_flight: Recording | None = None
        self._staging: Storage | None = None
        atexit.register(self._settle)

    def submit(self, recording: Recording) -> None:
        self.wait()
        call("ResetFences", self.driver.device, 1, self.fences)
        try:
            self.in_flight = recording
            call("QueueSubmit", self.handle, 1, recording.submission, self.fences[0])
        except BaseException:  # After an interrupt there is no knowing whether the fence will ever be signalled.
            self.in_flight = None
            call("QueueWaitIdle", self.handle)
            raise

    def wait(self) -> None:
        while self.in_flight is not None:
            if call("WaitForFences", self.driver.device, 1, self.fences, True, PATIENCE) != VK.TIMEOUT:
                self.in_flight = None

    def _settle(self) -> None:
        """A driver can crash if the process ends under it, but a shader that never ends must not hold it up."""
        if self.in_flight is not None:
            call("WaitForFences", self.driver.device, 1, self.fences, True, 10 * PATIENCE)

    @contextmanager
    def once(self, *uses: object) -> Iterator[Recording]:
        """Submits the commands that are added within."""
        recording = Recording(self.driver, *uses)
        yield recording
        recording.barrier()
        recording.end()
        self.submit(recording)

    def staging(self, size: int) -> tuple[Handle, Bytes]:
        """An idle buffer for bytes on their way in or out, and the host's view of it."""
        self.wait()
        if self._staging is None or self._staging.size < size:
            self._staging = Storage(self.driver, size, READABLE, MAPPABLE)
        assert self._staging.mapped is not None
        return self._staging.handle, self._staging.mapped[:size]
