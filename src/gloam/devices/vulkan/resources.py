"""Buffers, textures and samplers."""

import numpy as np

from gloam.devices.formats import Format
from gloam.devices.protocol import Buffer, Bytes, Device, DeviceError, Sampler, Texels, Texture, TextureLayout
from gloam.devices.vulkan.api import VK, Fields, Handle, Owner, structure
from gloam.devices.vulkan.driver import Driver
from gloam.devices.vulkan.queue import ANY_ACCESS, LOCAL, READABLE, Queue, Recording, Storage, bind_memory

GENERAL = VK.IMAGE_LAYOUT_GENERAL
COMPARISONS = ["never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"]  # VkCompareOp
ADDRESS_MODES = ["repeat", "mirror-repeat", "clamp-to-edge", "clamp-to-border"]  # VkSamplerAddressMode
# The formats whose names do not follow from WebGPU's. A driver has at least one of those that hold a stencil.
IRREGULAR_FORMATS = {
    "bgra8unorm": ["B8G8R8A8_UNORM"],
    "rgb10a2unorm": ["A2B10G10R10_UNORM_PACK32"],
    "rgb10a2uint": ["A2B10G10R10_UINT_PACK32"],
    "rg11b10ufloat": ["B10G11R11_UFLOAT_PACK32"],
    "depth16unorm": ["D16_UNORM"],
    "depth32float": ["D32_SFLOAT"],
    "stencil8": ["S8_UINT", "D24_UNORM_S8_UINT", "D32_SFLOAT_S8_UINT"],
}
# The uses of an image, with the feature of its format that each needs.
IMAGE_USES = {
    "sampled": "sampled-image",
    "storage": "storage-image",
    "color-attachment": "color-attachment",
    "depth-stencil-attachment": "depth-stencil-attachment",
}


def format_name(driver: Driver, format: Format, srgb: bool = False) -> str:
    channels = "".join(f"{channel}{bits}" for channel, bits in zip("RGBA", format.bits, strict=False))
    regular = f"{channels}_{format.encoding.replace('float', 'sfloat').upper()}"
    for name in IRREGULAR_FORMATS.get(format.name, [regular]):
        if driver.format_features(VK("FORMAT", name)):
            return name.replace("UNORM", "SRGB") if srgb and format.has_srgb_view else name
    raise DeviceError("vulkan", f"{driver.name} has no {format.name} textures")


class VulkanBuffer(Buffer):
    """Where the device shares the host's memory it is mapped, and elsewhere its bytes go through the staging buffer."""

    def __init__(self, device: Device, queue: Queue, size: int, may_map: bool) -> None:
        super().__init__(device, size)
        self.queue = queue
        self.storage = Storage(queue.driver, self.padded_size, LOCAL | READABLE if may_map else LOCAL, LOCAL)
        self.handle = self.storage.handle
        if self.storage.mapped is not None:
            self.storage.mapped[:] = 0
        else:
            with queue.once(self) as commands:
                commands.add("FillBuffer", self.handle, 0, self.storage.size, 0)

    def write(self, data: Bytes) -> None:
        if self.storage.mapped is not None:
            self.queue.wait()
            self.storage.mapped[: len(data)] = data
        else:
            staging, mapped = self.queue.staging(len(data))
            mapped[:] = data
            self._copy(staging, self.handle, len(data))

    def read(self, into: Bytes) -> None:
        mapped = self.storage.mapped
        if mapped is None:
            staging, mapped = self.queue.staging(len(into))
            self._copy(self.handle, staging, len(into))
        self.queue.wait()
        into[:] = mapped[: len(into)]

    def _copy(self, source: Handle, destination: Handle, size: int) -> None:
        with self.queue.once(self) as commands:
            commands.add("CopyBuffer", source, destination, 1, {"size": size})


class VulkanTexture(Texture):
    def __init__(self, device: Device, queue: Queue, layout: TextureLayout) -> None:
        super().__init__(device, layout)
        self.queue = queue
        self.owner = Owner(queue.driver.device)
        self.views: dict[tuple[str, int, int, bool], Handle] = {}
        name = format_name(queue.driver, layout.format)
        self.features = queue.driver.format_features(VK("FORMAT", name))
        uses = ["transfer-src", "transfer-dst", *(use for use, need in IMAGE_USES.items() if self.allows(need))]
        self.usage = sum(VK("IMAGE_USAGE", use, "BIT") for use in uses)
        self.aspect = VK("IMAGE_ASPECT", layout.format.aspect, "BIT")
        self.all_aspects = self.aspect | (VK.IMAGE_ASPECT_DEPTH_BIT if name.startswith("D") else 0)
        self.layers = 1 if layout.dimension == "3d" else layout.size[2]
        width, height, _ = layout.size
        may_be_cube = layout.dimension == "2d" and width == height and self.layers % 6 == 0
        self.handle = self.owner.create(
            "Image",
            flags=VK.IMAGE_CREATE_MUTABLE_FORMAT_BIT * layout.format.has_srgb_view
            | VK.IMAGE_CREATE_CUBE_COMPATIBLE_BIT * may_be_cube,
            imageType=VK("IMAGE_TYPE", layout.dimension),
            format=VK("FORMAT", name),
            extent=self.extent(0),
            mipLevels=layout.levels,
            arrayLayers=self.layers,
            samples=1,
            usage=self.usage,
        )
        bind_memory(queue.driver, self.owner, "Image", self.handle, LOCAL)
        with queue.once(self) as commands:
            commands.barrier(self._first_use())
            self.clear(commands, layout.levels)

    def allows(self, feature: str) -> bool:
        return bool(self.features & VK("FORMAT_FEATURE", feature, "BIT"))

    def extent(self, level: int) -> tuple[int, int, int]:
        width, height, depth = self.layout.size_at(level)
        return width, height, depth // self.layers

    def level(self, level: int) -> Fields:
        return {"aspectMask": self.aspect, "mipLevel": level, "layerCount": self.layers}

    def _levels(self, first: int, count: int) -> Fields:
        return {"aspectMask": self.all_aspects, "baseMipLevel": first, "levelCount": count, "layerCount": self.layers}

    def _first_use(self) -> Fields:
        levels = self._levels(0, self.layout.levels)
        return {"image": self.handle, "newLayout": GENERAL, "dstAccessMask": ANY_ACCESS, "subresourceRange": levels}

    def view(self, shape: str, first: int, count: int, srgb: bool) -> Handle:
        key = (shape, first, count, srgb)
        if key not in self.views:
            usage = self.usage & ~VK.IMAGE_USAGE_STORAGE_BIT if srgb else self.usage
            self.views[key] = self.owner.create(
                "ImageView",
                pNext=structure("ImageViewUsageCreateInfo", usage=usage),
                image=self.handle,
                viewType=VK("IMAGE_VIEW_TYPE", shape),
                format=VK("FORMAT", format_name(self.queue.driver, self.layout.format, srgb)),
                subresourceRange=self._levels(first, count),
            )
        return self.views[key]

    def write(self, texels: Texels, level: int = 0) -> None:
        staging, staged = self._staged(level)
        staged[...] = texels
        with self.queue.once(self) as commands:
            commands.add("CopyBufferToImage", staging, self.handle, GENERAL, 1, self._region(level))

    def read(self, level: int = 0) -> Texels:
        staging, staged = self._staged(level)
        with self.queue.once(self) as commands:
            commands.add("CopyImageToBuffer", self.handle, GENERAL, staging, 1, self._region(level))
        self.queue.wait()
        return staged.copy()

    def _staged(self, level: int) -> tuple[Handle, Texels]:
        shape, dtype = self.layout.shape_at(level), self.layout.format.dtype
        staging, mapped = self.queue.staging(int(np.prod(shape)) * dtype.itemsize)
        return staging, mapped.view(dtype).reshape(shape)

    def _region(self, level: int) -> Fields:
        return {"imageSubresource": self.level(level), "imageExtent": self.extent(level)}

    def clear(self, commands: Recording, levels: int) -> None:
        kind = "Color" if self.layout.format.aspect == "color" else "DepthStencil"
        commands.add(f"Clear{kind}Image", self.handle, GENERAL, {}, 1, self._levels(0, levels))

    def copy_from(self, commands: Recording, source: "VulkanTexture") -> None:
        region = {"srcSubresource": source.level(0), "dstSubresource": self.level(0), "extent": self.extent(0)}
        commands.add("CopyImage", source.handle, GENERAL, self.handle, GENERAL, 1, region)

    def generate_mipmaps(self, commands: Recording) -> None:
        if not (self.allows("blit-src") and self.allows("blit-dst")):
            raise DeviceError("vulkan", f"{self.device.adapter} cannot make mipmaps of {self.layout.format.name}")
        is_smooth = self.allows("sampled-image-filter-linear") and self.layout.format.aspect == "color"
        for level in range(1, self.layout.levels):
            region = {
                "srcSubresource": self.level(level - 1),
                "srcOffsets": [(0, 0, 0), self.extent(level - 1)],
                "dstSubresource": self.level(level),
                "dstOffsets": [(0, 0, 0), self.extent(level)],
            }
            filter = VK.FILTER_LINEAR if is_smooth and not self.layout.format.is_integer else VK.FILTER_NEAREST
            commands.add("BlitImage", self.handle, GENERAL, self.handle, GENERAL, 1, region, filter)
            commands.barrier()


def create_sampler(driver: Driver, owner: Owner, sampler: Sampler) -> Handle:
    most_bias = driver.properties.limits.maxSamplerLodBias
    return owner.create(
        "Sampler",
        magFilter=VK("FILTER", sampler.mag_filter),
        minFilter=VK("FILTER", sampler.min_filter),
        mipmapMode=VK("SAMPLER_MIPMAP_MODE", sampler.mipmap_filter),
        addressModeU=ADDRESS_MODES.index(sampler.address_mode_u),
        addressModeV=ADDRESS_MODES.index(sampler.address_mode_v),
        addressModeW=ADDRESS_MODES.index(sampler.address_mode_w),
        mipLodBias=max(-most_bias, min(sampler.lod_bias, most_bias)),
        compareEnable=sampler.compare is not None,
        compareOp=COMPARISONS.index(sampler.compare or "never"),
        minLod=sampler.lod_min_clamp,
        maxLod=max(sampler.lod_max_clamp, sampler.lod_min_clamp),
        borderColor=VK.BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
    )
