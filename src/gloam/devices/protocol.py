"""What every device does: a small WebGPU, whose names and conventions it keeps.

- A device makes buffers, textures, pipelines and batches, which live for as long as something refers to them.
  All else here is a plain value.
- Things happen in the order of the calls. `Batch.submit` may return early, but whatever follows sees its results, as
  each command sees those of the commands before it.
- Pipelines are made from the IR with every override frozen, and each device does its own translating.
- Clip space has y up and z from 0 to 1. Row 0 of a texture is the top.
- A device trusts its caller: sizes, formats and bindings are checked once, above it. It raises `DeviceError` for what
  it cannot do. One thread uses it at a time, holding its `lock` if there are others.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import RLock
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gloam.core.layout import round_up
from gloam.devices.formats import Format
from gloam.ir.module import EntryPoint, Global, Module
from gloam.source.diagnostic import ShaderError, refusal

Bytes = NDArray[np.uint8]  # Contiguous, with one axis.
Texels = NDArray[Any]  # Of `Format.dtype`, with the axes (depth or layer, row, column, `Format.components`).

Filter = Literal["nearest", "linear"]
AddressMode = Literal["clamp-to-edge", "repeat", "mirror-repeat", "clamp-to-border"]  # The border is all zeros.
Comparison = Literal["never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"]
Topology = Literal["point-list", "line-list", "line-strip", "triangle-list", "triangle-strip"]
BlendOperation = Literal["add", "subtract", "reverse-subtract", "min", "max"]  # The last two ignore the factors.
BlendFactor = Literal[
    "zero", "one", "src", "one-minus-src", "dst", "one-minus-dst",
    "src-alpha", "one-minus-src-alpha", "dst-alpha", "one-minus-dst-alpha",
]  # fmt: skip
StencilOperation = Literal[
    "keep", "zero", "replace", "increment-clamp", "decrement-clamp", "invert", "increment-wrap", "decrement-wrap"
]
# What a device may lack. `spirv` is inline SPIR-V that only a Vulkan driver can run.
Feature = Literal[
    "f16",
    "f64",
    "i8",
    "i16",
    "i64",
    "subgroups",
    "immediates",
    "clamp-to-border",
    "texture_external",
    "texel-atomics",
    "spirv",
]


class DeviceError(ShaderError):
    """A device is absent, or cannot do what was asked."""

    def __init__(self, device: str, message: str, help: str = "", note: str = "") -> None:
        super().__init__(refusal(f"the {device} device", "device", message, help, note).diagnostics)


@dataclass(frozen=True)
class Limits:
    """The most that a device takes. Sizes of memory are in bytes."""

    workgroups: tuple[int, int, int] = (65535, 65535, 65535)
    workgroup_size: tuple[int, int, int] = (1024, 1024, 1024)
    workgroup_invocations: int = 1024
    workgroup_memory: int = 1 << 16
    uniform_buffer: int = 1 << 16
    storage_buffer: int = (1 << 32) - 1
    immediates: int = 256
    texture_side: int = 16384
    texture_side_3d: int = 2048
    texture_layers: int = 2048

    def texture_size(self, dimension: str) -> tuple[int, int, int]:
        side = self.texture_side_3d if dimension == "3d" else self.texture_side
        return side, side, side if dimension == "3d" else self.texture_layers


# Resources


class Buffer(ABC):
    """`size` bytes that start as zeros. It can be bound as uniform or as storage."""

    def __init__(self, device: Device, size: int) -> None:
        self.device = device
        self.size = size
        self.padded_size = round_up(size, 16)  # A uniform buffer may be read in whole vectors of four words.

    @abstractmethod
    def write(self, data: Bytes) -> None:
        """Replaces the first bytes with a copy of `data`."""

    @abstractmethod
    def read(self, into: Bytes) -> None:
        """Fills `into` with the first bytes."""


@dataclass(frozen=True)
class TextureLayout:
    """`size` is the width, the height, and the depth of a 3d texture or the layers of a 2d one."""

    format: Format
    size: tuple[int, int, int]
    dimension: Literal["1d", "2d", "3d"] = "2d"
    levels: int = 1

    def size_at(self, level: int) -> tuple[int, int, int]:
        width, height, depth = (max(side >> level, 1) for side in self.size)
        return width, height, depth if self.dimension == "3d" else self.size[2]

    def shape_at(self, level: int) -> tuple[int, int, int, int]:
        """The shape of a level's `Texels`."""
        width, height, depth = self.size_at(level)
        return depth, height, width, self.format.components


class Texture(ABC):
    """It starts as zeros, and can be sampled, stored to, drawn on and copied, as far as its format allows."""

    def __init__(self, device: Device, layout: TextureLayout) -> None:
        self.device = device
        self.layout = layout

    @abstractmethod
    def write(self, texels: Texels, level: int = 0) -> None:
        """Replaces a level with a copy of `texels`, which need not be contiguous."""

    @abstractmethod
    def read(self, level: int = 0) -> Texels:
        """A new array with a level's texels."""


@dataclass(frozen=True)
class View:
    """A texture as a shader sees it, in the shape that the shader declares.

    It has the levels from `level` on; when stored to or drawn on, that one alone. With `srgb`, colours are decoded as
    they are read, before filtering or blending, and encoded as they are drawn.
    """

    texture: Texture
    level: int = 0
    srgb: bool = False


@dataclass(frozen=True)
class Sampler:
    """How a texture is read. A comparison sampler has `compare`."""

    mag_filter: Filter = "nearest"
    min_filter: Filter = "nearest"
    mipmap_filter: Filter = "nearest"
    address_mode_u: AddressMode = "clamp-to-edge"
    address_mode_v: AddressMode = "clamp-to-edge"
    address_mode_w: AddressMode = "clamp-to-edge"
    lod_min_clamp: float = 0.0
    lod_max_clamp: float = 32.0
    lod_bias: float = 0.0
    compare: Comparison | None = None


# Each resource variable in the `globals` of a pipeline's entry points has an item, and other items are ignored.
# A variable in the immediate space takes bytes.
Resource = Buffer | View | Sampler | bytes
Bindings = Mapping[Global, Resource]


# Pipelines


@dataclass(frozen=True)
class Blend:
    """What is stored is `operation(src * src_factor, dst * dst_factor)`."""

    operation: BlendOperation = "add"
    src_factor: BlendFactor = "one"
    dst_factor: BlendFactor = "zero"


@dataclass(frozen=True)
class ColorTarget:
    """What becomes of one output of the fragment stage. `blend` is for colour, then alpha; red is bit 0 of the mask."""

    format: Format
    srgb: bool = False
    blend: tuple[Blend, Blend] | None = None
    write_mask: int = 0xF


@dataclass(frozen=True)
class Stencil:
    """A fragment passes if `compare(reference & read_mask, stored & read_mask)`, whichever way it faces."""

    compare: Comparison = "always"
    pass_op: StencilOperation = "keep"
    fail_op: StencilOperation = "keep"
    read_mask: int = 0xFF
    write_mask: int = 0xFF
    reference: int = 0


@dataclass(frozen=True)
class RenderState:
    """`targets[n]` takes the output at location n, and is left alone if there is none. Nothing is culled."""

    targets: tuple[ColorTarget, ...]
    topology: Topology = "triangle-list"
    stencil: Stencil | None = None
    front_face: Literal["ccw", "cw"] = "ccw"


class Pipeline:
    """Entry points made ready to run. Only the device that made it looks inside."""


# Commands


@dataclass(frozen=True)
class Dispatch:
    pipeline: Pipeline
    bindings: Bindings
    workgroups: tuple[int, int, int]


@dataclass(frozen=True)
class Draw:
    """Draws over what is in `targets`, which are all of one size, are not also bound, and fill the viewport.

    There are no vertex buffers. `stencil` is a stencil8 texture of that size, given if the pipeline has a stencil test.
    """

    pipeline: Pipeline
    bindings: Bindings
    targets: tuple[View, ...]
    vertex_count: int = 3
    stencil: Texture | None = None


@dataclass(frozen=True)
class Copy:
    """Copies level 0 between textures of one format and size."""

    source: Texture
    destination: Texture


@dataclass(frozen=True)
class Clear:
    """Sets level 0 to zeros."""

    texture: Texture


@dataclass(frozen=True)
class GenerateMipmaps:
    """Each texel of each further level becomes a sample of the level above at its centre: linear, but for integers."""

    texture: Texture


Command = Dispatch | Draw | Copy | Clear | GenerateMipmaps


class Batch(ABC):
    """Commands that are recorded once and submitted together, any number of times: a launch, or a frame."""

    @abstractmethod
    def submit(self) -> None:
        """Runs the commands on what their buffers and textures hold now."""


class Device(ABC):
    """`name` is vulkan, wgpu or cpu, and `adapter` names what does the work."""

    def __init__(self, name: str, adapter: str, is_gpu: bool, features: frozenset[Feature], limits: Limits) -> None:
        self.name = name
        self.adapter = adapter
        self.is_gpu = is_gpu
        self.features = features
        self.limits = limits
        self.lock = RLock()

    @abstractmethod
    def buffer(self, size: int) -> Buffer: ...

    def adopt(self, buffer: Any) -> Buffer:
        """A buffer that the user made with wgpu-py, on the device that this one has adopted."""
        raise DeviceError(self.name, "only its own device can use a wgpu buffer", "pass that as `device`")

    def borrow(self, data: Bytes) -> Buffer | None:
        """A buffer that is `data` itself, if the device can work in the host's memory."""
        return None

    @abstractmethod
    def texture(self, layout: TextureLayout) -> Texture: ...

    @abstractmethod
    def compute_pipeline(self, module: Module, entry: EntryPoint, checks_bounds: bool = True) -> Pipeline:
        """The module may have other entry points too."""

    @abstractmethod
    def render_pipeline(self, module: Module, vertex: EntryPoint, fragment: EntryPoint, state: RenderState) -> Pipeline:
        """The module may have other entry points too."""

    @abstractmethod
    def record(self, commands: Sequence[Command]) -> Batch: ...

    def __repr__(self) -> str:
        return f"<{self.name} device: {self.adapter}>"
