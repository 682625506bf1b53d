"""Finds the best physical device, and opens it with every feature that a shader could ask for."""

from typing import Any

from gloam.devices.protocol import DeviceError, Feature, Limits
from gloam.devices.vulkan.api import DRIVER_HELP, VK, Handle, call, get, get_all, structure, text

VULKAN_1_1, VULKAN_1_2, VULKAN_1_3 = (1 << 22 | minor << 12 for minor in (1, 2, 3))

# Each structure of features, with the version and the extension that it needs.
FEATURE_STRUCTURES = [
    ("Vulkan11Features", VULKAN_1_2, ""),
    ("Vulkan12Features", VULKAN_1_2, ""),
    ("Vulkan13Features", VULKAN_1_3, ""),
    ("Maintenance5FeaturesKHR", VULKAN_1_3, "VK_KHR_maintenance5"),  # Points are one pixel unless told otherwise.
    ("ShaderAtomicFloatFeaturesEXT", VULKAN_1_1, "VK_EXT_shader_atomic_float"),
    ("ShaderClockFeaturesKHR", VULKAN_1_1, "VK_KHR_shader_clock"),
    ("PortabilitySubsetFeaturesKHR", VULKAN_1_1, "VK_KHR_portability_subset"),
]
# Our SPIR-V checks its own bounds, and a driver that did so too would hide any mistake in that.
FEATURES_LEFT_OFF = {"robustBufferAccess", "robustImageAccess", "protectedMemory", "bufferDeviceAddressCaptureReplay"}
FEATURES: dict[Feature, set[str]] = {
    "f16": {"shaderFloat16", "storageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"},
    "f64": {"shaderFloat64"},
    "i8": {"shaderInt8", "storageBuffer8BitAccess"},
    "i16": {"shaderInt16", "storageBuffer16BitAccess"},
    "i64": {"shaderInt64"},
    "subgroups": {
        f"subgroup-{kind}" for kind in ("vote", "arithmetic", "ballot", "shuffle", "shuffle-relative", "quad")
    },
    "immediates": set(),
    "clamp-to-border": set(),
    "texture_external": set(),
    "texel-atomics": set(),
    "spirv": set(),
}
KINDS_BY_PREFERENCE = [VK("PHYSICAL_DEVICE_TYPE", kind) for kind in ("discrete-gpu", "integrated-gpu", "virtual-gpu")]


class Driver:
    """A logical device with one queue. Like its instance, it lasts as long as the process."""

    def __init__(self) -> None:
        self.physical, self.queue_family = _best_physical_device(_instance())
        self.properties = get("GetPhysicalDeviceProperties", self.physical)
        self.memory = get("GetPhysicalDeviceMemoryProperties", self.physical)
        self.name = text(self.properties.deviceName)
        self.is_gpu = self.properties.deviceType in KINDS_BY_PREFERENCE
        self.enabled: set[str] = set()
        self.device = self._open()
        self.subgroup_sizes = self._read_subgroups()

    def _open(self) -> Handle:
        offered = _extension_names(get_all("EnumerateDeviceExtensionProperties", self.physical, None))
        chain = [structure("PhysicalDeviceFeatures2")]
        extensions = []
        for name, version, extension in FEATURE_STRUCTURES:
            if self.properties.apiVersion >= version and (not extension or extension in offered):
                chain.append(structure(f"PhysicalDevice{name}"))
                chain[-2].pNext = chain[-1]
                extensions += [extension] if extension else []
        call("GetPhysicalDeviceFeatures2", self.physical, chain[0])
        for features in (chain[0].features, *chain[1:]):
            for name in set(dir(features)) - {"sType", "pNext"}:
                if name in FEATURES_LEFT_OFF:
                    setattr(features, name, False)
                elif getattr(features, name):
                    self.enabled.add(name)
        queue = {"queueFamilyIndex": self.queue_family, "queueCount": 1, "pQueuePriorities": [1.0]}
        fields = {"pNext": chain[0], "pQueueCreateInfos": [queue], "ppEnabledExtensionNames": extensions}
        return get("CreateDevice", self.physical, fields, None)

    def _read_subgroups(self) -> range:
        """Notes the kinds of operation in `enabled`, and gives the sizes that a compute pipeline may ask for."""
        control = structure("PhysicalDeviceSubgroupSizeControlProperties")
        is_controlled = {"subgroupSizeControl", "computeFullSubgroups"} <= self.enabled
        subgroups = structure("PhysicalDeviceSubgroupProperties", pNext=control if is_controlled else None)
        call("GetPhysicalDeviceProperties2", self.physical, {"pNext": subgroups})
        for name in FEATURES["subgroups"]:
            if subgroups.supportedOperations & VK("SUBGROUP_FEATURE", name.removeprefix("subgroup-"), "BIT"):
                self.enabled.add(name)
        if control.requiredSubgroupSizeStages & VK.SHADER_STAGE_COMPUTE_BIT:
            return range(control.minSubgroupSize, control.maxSubgroupSize + 1)
        return range(0)

    def features(self) -> frozenset[Feature]:
        return frozenset(feature for feature, needed in FEATURES.items() if needed <= self.enabled)

    def limits(self) -> Limits:
        limits = self.properties.limits
        return Limits(
            workgroups=tuple(limits.maxComputeWorkGroupCount),
            workgroup_size=tuple(limits.maxComputeWorkGroupSize),
            workgroup_invocations=limits.maxComputeWorkGroupInvocations,
            workgroup_memory=limits.maxComputeSharedMemorySize,
            uniform_buffer=limits.maxUniformBufferRange,
            storage_buffer=limits.maxStorageBufferRange,
            immediates=limits.maxPushConstantsSize,
            texture_side=min(limits.maxImageDimension1D, limits.maxImageDimension2D),
            texture_side_3d=limits.maxImageDimension3D,
            texture_layers=limits.maxImageArrayLayers,
        )

    def format_features(self, format: int) -> int:
        return int(get("GetPhysicalDeviceFormatProperties", self.physical, format).optimalTilingFeatures)


def _extension_names(extensions: Any) -> set[str]:
    return {text(extension.extensionName) for extension in extensions}


def _instance() -> Handle:
    fields: dict[str, object] = {"pApplicationInfo": {"pEngineName": "Gloam", "apiVersion": VULKAN_1_3}}
    portability = "VK_KHR_portability_enumeration"  # Without it the loader hides MoltenVK.
    try:
        if portability in _extension_names(get_all("EnumerateInstanceExtensionProperties", None)):
            fields |= {
                "flags": VK.INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR,
                "ppEnabledExtensionNames": [portability],
            }
        return get("CreateInstance", fields, None)
    except DeviceError as error:
        raise DeviceError(
            "vulkan", f"there is no working driver: {error.diagnostics[0].message}", DRIVER_HELP
        ) from None


def _best_physical_device(instance: Handle) -> tuple[Handle, int]:
    """With the family of a queue that can both draw and compute."""
    work = VK.QUEUE_GRAPHICS_BIT | VK.QUEUE_COMPUTE_BIT
    candidates = []
    for physical in get_all("EnumeratePhysicalDevices", instance):
        properties = get("GetPhysicalDeviceProperties", physical)
        rank = [*KINDS_BY_PREFERENCE, properties.deviceType].index(properties.deviceType)
        for index, family in enumerate(get_all("GetPhysicalDeviceQueueFamilyProperties", physical)):
            if properties.apiVersion >= VULKAN_1_1 and family.queueFlags & work == work:
                candidates.append((rank, physical, index))
    if not candidates:
        raise DeviceError("vulkan", "no driver offers a device with Vulkan 1.1", DRIVER_HELP)
    return min(candidates, key=lambda candidate: candidate[0])[1:]
